//! Runs a program that has probes, a workgroup at a time, and turns its logs into messages and findings.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;

use super::finding::{Finding, FindingKind, Invocation, Message, Party};
use super::probes::{MAX_COUNTERS, REPORT_WORDS, epoch_length};
use super::races::{SHADOW_PLANES, is_shadowed};
use super::site::{Action, Site};
use super::{DebugPipeline, Plan, SourceLocation, format};
use crate::spirv::bindings::{Args, explain};
use crate::spirv::dispatch::count_workgroups;
use crate::spirv::instruction::Id;
use crate::spirv::resources::Argument;
use crate::spirv::shader::Analyzed;
use crate::spirv::{Bindings, DispatchError};
use crate::{Arg, Runner, SUBGROUP_SIZE};

/// For one workgroup's messages, and for all findings. Pages that stay untouched cost nothing.
const LOG_WORDS: usize = 1 << 22;

/// Past this stamp the clock starts again, and shadow memory forgets the workgroups so far.
const CLOCK_LIMIT: u32 = 1 << 31;

pub(super) struct Host<'a> {
    pipeline: &'a DebugPipeline,
    args: Args<'a>,
    groups: [u32; 3],
    pub workgroup_count: u64,
    directory: Vec<u32>,
    messages: Vec<u32>,
    reports: Vec<u32>,
    counters: Vec<u32>,
    shadow: [Vec<u32>; SHADOW_PLANES],
    /// The next workgroup's first stamp.
    clock: u32,
    /// The first stamp of each workgroup since the clock started, and the number of the first of them.
    starts: (Vec<u32>, u64),
    /// Each with the counter that counts it.
    findings: Vec<(Finding, usize)>,
}

impl<'a> Host<'a> {
    pub fn new(
        pipeline: &'a DebugPipeline,
        groups: [u32; 3],
        bindings: &'a Bindings<'_>,
    ) -> Result<Self, DispatchError> {
        let (shader, plan) = (&*pipeline.shader.0, &pipeline.plan);
        let args = bindings.args(shader, &pipeline.arguments)?;
        let (directory, cells) = directory(pipeline, &args);
        let pairs = (plan.sites.len() + 1).saturating_pow(2);
        Ok(Host {
            pipeline,
            args,
            groups,
            workgroup_count: count_workgroups(shader.workgroup_size, groups)?,
            directory,
            messages: vec![0; LOG_WORDS],
            reports: vec![0; LOG_WORDS],
            counters: vec![0; pairs.min(MAX_COUNTERS as usize)],
            shadow: std::array::from_fn(|_| vec![0; if plan.sanitizes { cells } else { 0 }]),
            clock: SUBGROUP_SIZE,
            starts: (Vec::new(), 0),
            findings: Vec::new(),
        })
    }

    fn shader(&self) -> &'a Analyzed {
        &self.pipeline.shader.0
    }

    fn site(&self, number: u32) -> Option<&'a Site> {
        self.pipeline.plan.sites.get(number.checked_sub(1)? as usize)
    }

    pub fn run_workgroup(&mut self, number: u64, cancel: Option<&AtomicBool>) -> Result<(), DispatchError> {
        if self.clock > CLOCK_LIMIT {
            self.shadow.iter_mut().for_each(|plane| *plane = vec![0; plane.len()]);
            (self.clock, self.starts) = (SUBGROUP_SIZE, (Vec::new(), number));
        }
        self.starts.0.push(self.clock);
        let (shader, [x, y, z]) = (self.shader(), coordinates(number, self.groups));
        let mut elapsed = [0u32];
        let own = [&mut elapsed[..], &mut self.messages, &mut self.reports, &mut self.counters];
        let written = own.into_iter().chain(self.shadow.iter_mut().map(Vec::as_mut_slice)).map(Arg::write);
        let read = [Arg::read(&self.groups), Arg::read(&self.directory)];
        let args: Vec<_> = self.args.iter().copied().chain(read).chain(written).collect();
        let outcome = self.pipeline.program.bind(&args).and_then(|runner| {
            let lanes = shader.workgroup_size.iter().product();
            cancel
                .into_iter()
                .fold(runner, Runner::cancel_on)
                .run(lanes, [x, y, z, self.clock / SUBGROUP_SIZE])
        });
        self.clock += elapsed[0] + epoch_length(shader);
        for report in take_log(&mut self.reports).0.as_chunks().0 {
            self.findings.extend(self.finding(report).map(|finding| (finding, report[0] as usize)));
        }
        outcome.map_err(|error| explain(shader, &self.pipeline.arguments, error))
    }

    fn invocation(&self, stamp: u32) -> Invocation {
        let (size, (starts, first)) = (self.shader().workgroup_size, &self.starts);
        let position = starts.partition_point(|&start| start <= stamp).saturating_sub(1);
        let workgroup = coordinates(first + position as u64, self.groups);
        let local =
            coordinates((stamp.wrapping_sub(starts[position]) % epoch_length(self.shader())).into(), size);
        Invocation {
            workgroup,
            local,
            global: [0, 1, 2].map(|axis| workgroup[axis] * size[axis] + local[axis]),
        }
    }

    /// What the last workgroup printed.
    pub fn take_messages(&mut self) -> Vec<Message> {
        let (words, overflowed) = take_log(&mut self.messages);
        let mut words = words.into_iter();
        let mut texts: Vec<_> = std::iter::from_fn(|| self.message(&mut words)).collect();
        texts.sort_by_key(|&(stamp, _)| stamp);
        if let Some(&(stamp, _)) = texts.last().filter(|_| overflowed) {
            texts.push((stamp, "(this workgroup printed more, which didn't fit in the log)".into()));
        }
        texts.into_iter().map(|(stamp, text)| Message { invocation: self.invocation(stamp), text }).collect()
    }

    /// The stamp and text of the next message in the log.
    fn message(&self, words: &mut impl Iterator<Item = u32>) -> Option<(u32, String)> {
        let (site, stamp) = (self.site(words.next()?)?, words.next()?);
        let Action::Print { format, arguments } = &site.action else { return None };
        let mut number = |bits| {
            Some(u64::from(words.next()?) | u64::from(if bits == 64 { words.next()? } else { 0 }) << 32)
        };
        let values = arguments.iter().map(|&(scalar, count)| {
            Some((scalar, (0..count).map(|_| number(scalar.bits())).collect::<Option<_>>()?))
        });
        Some((stamp, format::format(format, values.collect::<Option<Vec<_>>>()?.into_iter())))
    }

    fn party(&self, site: &Site, stamp: u32) -> Party {
        let location = SourceLocation::of(&self.shader().globals, site.word);
        Party { verb: site.action.verb(), invocation: self.invocation(stamp), location }
    }

    fn finding(&self, report: &[u32; REPORT_WORDS]) -> Option<Finding> {
        use FindingKind::*;
        let [_, site, stamp, other_site, other_stamp, element, offset, index, length] = *report;
        let (site, other_site, shader) = (self.site(site)?, self.site(other_site), self.shader());
        let mut parties: Vec<_> =
            other_site.map(|other| self.party(other, other_stamp)).into_iter().collect();
        parties.push(self.party(site, stamp));
        let (kind, variable, summary) = match site.action {
            Action::Access(_, subject) => match (subject.path(shader, element, offset, None), other_site) {
                (path, Some(_)) => (Race, path.clone(), format!("data race on `{path}`")),
                (path, None) => {
                    (UninitializedRead, path.clone(), format!("`{path}` is read before anything writes it"))
                }
            },
            Action::Index(ty, subject) => {
                let (path, index) = (subject.path(shader, element, offset, Some(ty)), index.cast_signed());
                (
                    OutOfBounds,
                    format!("{path}[{index}]"),
                    format!("`{path}[{index}]` is out of bounds: the length is {length}"),
                )
            }
            Action::Reach(subject) => {
                let path = subject.path(shader, element, offset, None);
                (
                    OutOfBounds,
                    path.clone(),
                    format!("`{path}` is out of bounds: it ends at byte {index} of {length}"),
                )
            }
            Action::Barrier => {
                parties.push(Party { verb: "not reached", ..self.party(site, other_stamp) });
                (DivergentBarrier, String::new(), "only some invocations reach a barrier".into())
            }
            Action::Print { .. } => return None,
        };
        Some(Finding { kind, variable, summary, parties, count: 0 })
    }

    pub fn into_findings(self) -> Vec<Finding> {
        let mut merged: Vec<Finding> = Vec::new();
        for (finding, counter) in self.findings {
            let count = self.counters[counter].into();
            match merged.iter_mut().find(|earlier| finding.repeats(earlier)) {
                Some(earlier) => earlier.count += count,
                None => merged.push(Finding { count, ..finding }),
            }
        }
        merged
    }
}

fn coordinates(number: u64, size: [u32; 3]) -> [u32; 3] {
    let [width, height, _] = size.map(u64::from);
    [number % width, number / width % height, number / width / height].map(|coordinate| coordinate as u32)
}

/// Empties a log, and says whether it had overflowed.
fn take_log(log: &mut [u32]) -> (Vec<u32>, bool) {
    let length = std::mem::take(&mut log[0]) as usize;
    (log[1..].iter().copied().take(length).collect(), length >= log.len())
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
