//! The memory that the host lends to the probes.

use std::collections::BTreeMap;

use crate::backend::arg::Arg;
use crate::backend::storage::Storage;
use crate::ir::Width;
use crate::spirv::analyze::Analyzed;
use crate::spirv::analyze::resources::Argument;
use crate::spirv::instruction::Id;
use crate::spirv::instrument::conflicts::is_shadowed;
use crate::spirv::instrument::plan::ProbePlan;
use crate::spirv::instrument::probes::MAX_COUNTERS;

/// For one workgroup's messages, and for its findings. Pages that stay untouched cost nothing.
const LOG_WORDS: usize = 1 << 22;

/// How many fragments the log of pixels has room for. As with the other logs, only the part that is used costs.
pub(super) const LOGGED_PIXELS: usize = 1 << 26;

type Zeros = Box<dyn AsMut<[u8]> + Send>;

pub(super) struct Owned {
    directory: Vec<u32>,
    /// In the order of the fields of [`Lent`].
    written: Vec<Zeros>,
}

/// Words that the program and the host both change, taking turns.
#[derive(Clone, Copy)]
pub(super) struct Shared<'a>(Arg<'a>);

pub(super) struct Lent<'a> {
    directory: Arg<'a>,
    pub messages: Shared<'a>,
    pub reports: Shared<'a>,
    pub counters: Shared<'a>,
    pub last_epoch: Shared<'a>,
    pub pixels: Shared<'a>,
    pub shadow: Vec<Shared<'a>>,
}

impl Owned {
    /// `args` are what is passed for the shader's own `arguments`.
    pub fn new(shader: &Analyzed, plan: &ProbePlan, arguments: &[Argument], args: &[Arg<'_>]) -> Self {
        let (directory, cells) = directory(shader, plan, arguments, args);
        let counters = (plan.sites.len() + 1).saturating_mul(plan.conflict_sites as usize + 1);
        let pixels = if plan.logs_pixels { LOGGED_PIXELS } else { 1 };
        let sparse = [LOG_WORDS, LOG_WORDS, counters.min(MAX_COUNTERS as usize), 1, pixels]
            .map(|words| zeros(words, false));
        let shadow = (0..plan.shadow_planes).map(|_| zeros(cells, true));
        Owned { directory, written: sparse.into_iter().chain(shadow).collect() }
    }

    pub fn lend(&mut self) -> Lent<'_> {
        let mut written = self.written.iter_mut().map(|zeros| Shared(Arg::write((**zeros).as_mut())));
        let [messages, reports, counters, last_epoch, pixels] =
            std::array::from_fn(|_| written.next().expect("these five come first"));
        let directory = Arg::read(&self.directory);
        Lent { directory, messages, reports, counters, last_epoch, pixels, shadow: written.collect() }
    }
}

/// Zeroed pages, which cost nothing until they are touched. A dense mapping asks for huge pages, since faulting in
/// small ones takes as long as the checks do.
#[cfg_attr(not(all(feature = "jit", target_os = "linux")), expect(unused_variables))]
fn zeros(words: usize, is_dense: bool) -> Zeros {
    #[cfg(all(feature = "jit", target_os = "linux"))]
    if let Ok(pages) = memmap2::MmapMut::map_anon(4 * words) {
        if is_dense {
            _ = pages.advise(memmap2::Advice::HugePage);
        }
        return Box::new(pages);
    }
    Box::new(vec![0u8; 4 * words])
}

impl<'a> Lent<'a> {
    /// In the order that [`Probes`](crate::spirv::instrument::probes::Probes) declare them.
    pub fn args(&self) -> impl Iterator<Item = Arg<'a>> {
        let written = [self.messages, self.reports, self.counters, self.last_epoch, self.pixels];
        let written = written.into_iter().chain(self.shadow.iter().copied());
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
        if length == 0 {
            return (Vec::new(), false);
        }
        ((1..self.len()).take(length).map(|index| self.get(index)).collect(), length >= self.len())
    }
}

/// The directory that [`Probes`](crate::spirv::instrument::probes::Probes) reads, and how many cells of shadow
/// memory it refers to.
fn directory(
    shader: &Analyzed,
    plan: &ProbePlan,
    arguments: &[Argument],
    args: &[Arg<'_>],
) -> (Vec<u32>, usize) {
    let mut bound = vec![Vec::new(); shader.resources.len() + 1];
    for (argument, &arg) in arguments.iter().zip(args) {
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
    let (first_cells, cells) = place_in_shadow(plan, shadowed.flat_map(|(_, args)| args));

    let (mut words, mut first) = (Vec::new(), bound.len() as u32);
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
fn place_in_shadow<'a>(
    plan: &ProbePlan,
    buffers: impl Iterator<Item = &'a Arg<'a>>,
) -> (BTreeMap<usize, usize>, usize) {
    // Each entry holds the greatest length at its address, until it is placed.
    let mut placed = BTreeMap::new();
    for buffer in buffers {
        let length = placed.entry(buffer.base().addr()).or_default();
        *length = buffer.len().max(*length);
    }
    let (cell_bytes, mut cells, mut end) = (plan.cell_bytes as usize, plan.workgroup_cells as usize, 0usize);
    for (address, entry) in &mut placed {
        let (first, last) = (address / cell_bytes, (address + *entry).div_ceil(cell_bytes));
        *entry = cells - end.saturating_sub(first);
        (cells, end) = (cells.max(*entry + last - first), end.max(last));
    }
    (placed, cells)
}
