//! The memory that the host lends to the probes.

use std::collections::BTreeMap;

use super::probes::MAX_COUNTERS;
use super::races::{SHADOW_PLANES, is_shadowed};
use super::{DebugPipeline, Plan};
use crate::Arg;
use crate::ir::Width;
use crate::program::Storage;
use crate::spirv::instruction::Id;
use crate::spirv::resources::Argument;

/// For one workgroup's messages, and for its findings. Pages that stay untouched cost nothing.
const LOG_WORDS: usize = 1 << 22;

pub(super) struct Owned {
    directory: Vec<u32>,
    elapsed: [u32; 1],
    messages: Vec<u32>,
    reports: Vec<u32>,
    counters: Vec<u32>,
    shadow: [Box<dyn AsMut<[u8]>>; SHADOW_PLANES],
}

/// Words that the program and the host both change, taking turns.
#[derive(Clone, Copy)]
pub(super) struct Shared<'a>(Arg<'a>);

#[derive(Clone, Copy)]
pub(super) struct Lent<'a> {
    directory: Arg<'a>,
    pub elapsed: Shared<'a>,
    pub messages: Shared<'a>,
    pub reports: Shared<'a>,
    pub counters: Shared<'a>,
    pub shadow: [Shared<'a>; SHADOW_PLANES],
}

impl Owned {
    /// `args` are the shader's own.
    pub fn new(pipeline: &DebugPipeline, args: &[Arg<'_>]) -> Self {
        let (directory, cells) = directory(pipeline, args);
        let pairs = (pipeline.plan.sites.len() + 1).saturating_pow(2);
        Owned {
            directory,
            elapsed: [0],
            messages: vec![0; LOG_WORDS],
            reports: vec![0; LOG_WORDS],
            counters: vec![0; pairs.min(MAX_COUNTERS as usize)],
            shadow: std::array::from_fn(|_| zeros(if pipeline.plan.sanitizes { 4 * cells } else { 0 })),
        }
    }

    pub fn lend(&mut self) -> Lent<'_> {
        let words = [&mut self.elapsed[..], &mut self.messages, &mut self.reports, &mut self.counters];
        let [elapsed, messages, reports, counters] = words.map(|words| Shared(Arg::write(words)));
        let shadow = self.shadow.each_mut().map(|plane| Shared(Arg::write((**plane).as_mut())));
        Lent { directory: Arg::read(&self.directory), elapsed, messages, reports, counters, shadow }
    }
}

/// With small pages, first touching shadow memory takes as long as the checks do.
fn zeros(bytes: usize) -> Box<dyn AsMut<[u8]>> {
    #[cfg(all(feature = "jit", target_os = "linux"))]
    if let Ok(pages) = memmap2::MmapMut::map_anon(bytes) {
        _ = pages.advise(memmap2::Advice::HugePage);
        return Box::new(pages);
    }
    Box::new(vec![0u8; bytes])
}

impl<'a> Lent<'a> {
    /// In the order that [`Probes`](super::Probes) declare them.
    pub fn args(self) -> impl Iterator<Item = Arg<'a>> {
        let written =
            [self.elapsed, self.messages, self.reports, self.counters].into_iter().chain(self.shadow);
        std::iter::once(self.directory).chain(written.map(|shared| shared.0))
    }
}

impl Shared<'_> {
    fn len(self) -> usize {
        self.0.len() / 4
    }

    pub fn get(self, index: usize) -> u32 {
        self.0.load(4 * index as u64, Width::Word)
    }

    /// Leaves zero in its place.
    pub fn take(mut self, index: usize) -> u32 {
        let word = self.get(index);
        if word != 0 {
            self.0.store(4 * index as u64, Width::Word, 0);
        }
        word
    }

    pub fn clear(self) {
        (0..self.len()).for_each(|index| _ = self.take(index));
    }

    /// Empties a log, and says whether it had overflowed.
    pub fn take_log(self) -> (Vec<u32>, bool) {
        let length = self.take(0) as usize;
        ((1..self.len()).take(length).map(|index| self.get(index)).collect(), length >= self.len())
    }
}

/// The directory that [`Probes`](super::Probes) reads, and how many cells of shadow memory it refers to.
fn directory(pipeline: &DebugPipeline, args: &[Arg<'_>]) -> (Vec<u32>, usize) {
    let shader = &pipeline.shader.0;
    let mut bound = vec![Vec::new(); shader.resources.len() + 1];
    for (argument, &arg) in pipeline.arguments.iter().zip(args) {
        let entry = match *argument {
            Argument::Buffer { resource, .. } | Argument::Table { resource } => resource,
            Argument::Addressable => shader.resources.len(),
            _ => continue,
        };
        bound[entry].extend_from_slice(arg.entries().unwrap_or(&[arg]));
    }
    let variable =
        |entry: usize| shader.resources.get(entry).map_or(Id::NONE, |resource| resource.variable.id);
    let shadowed = bound.iter().enumerate().filter(|&(entry, _)| is_shadowed(shader, variable(entry)));
    let (first_cells, cells) =
        place_in_shadow(&pipeline.plan, shadowed.flat_map(|(_, args)| args).copied().collect());

    let mut words = vec![pipeline.plan.sites.len() as u32 + 1, 0, 0, 0];
    let mut first = 2 + bound.len() as u32;
    for buffers in &bound {
        words.extend([first, buffers.len() as u32]);
        first += buffers.len() as u32;
    }
    for buffer in bound.iter().flatten() {
        words.extend([
            first_cells.get(&buffer.base().addr()).copied().unwrap_or(0) as u32,
            buffer.len() as u32,
        ]);
    }
    (words, cells)
}

/// The first cell of the buffer at each address, and the cells in all. Buffers that overlap share cells.
fn place_in_shadow(plan: &Plan, mut buffers: Vec<Arg<'_>>) -> (BTreeMap<usize, usize>, usize) {
    buffers.sort_by_key(|buffer| buffer.base().addr());
    let (cell_bytes, mut cells, mut end) = (plan.cell_bytes as usize, plan.workgroup_cells as usize, 0usize);
    let placed = buffers.iter().map(|buffer| {
        let address = buffer.base().addr();
        let (first, last) = (address / cell_bytes, (address + buffer.len()).div_ceil(cell_bytes));
        let first_cell = cells - end.saturating_sub(first);
        (cells, end) = (cells.max(first_cell + last - first), end.max(last));
        (address, first_cell)
    });
    (placed.collect(), cells)
}
