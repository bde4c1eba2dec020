//! Runs a program that has probes, a workgroup at a time, and turns its logs into messages and findings.

use super::finding::{Finding, FindingKind, Invocation, Message, Party};
use super::probes::{REPORT_WORDS, epoch_length};
use super::site::{Action, Site};
use super::storage::{Lent, Shared};
use super::{DebugPipeline, SourceLocation, format};
use crate::spirv::shader::Analyzed;
use crate::{EvalError, Runner, SUBGROUP_SIZE};

/// Past this stamp the clock starts again, and shadow memory forgets the workgroups so far.
const CLOCK_LIMIT: u32 = 1 << 31;

pub(super) struct Host<'a> {
    pipeline: &'a DebugPipeline,
    groups: [u32; 3],
    memory: Lent<'a>,
    /// The next workgroup's first stamp.
    clock: u32,
    /// The first stamp of each workgroup since the clock started, and the number of the first of them.
    starts: (Vec<u32>, u64),
    /// Each with the counter that counts it.
    findings: Vec<(Finding, usize)>,
}

impl<'a> Host<'a> {
    pub fn new(pipeline: &'a DebugPipeline, groups: [u32; 3], memory: Lent<'a>) -> Self {
        Host { pipeline, groups, memory, clock: SUBGROUP_SIZE, starts: (Vec::new(), 0), findings: Vec::new() }
    }

    fn shader(&self) -> &'a Analyzed {
        &self.pipeline.shader.0
    }

    fn site(&self, number: u32) -> Option<&'a Site> {
        self.pipeline.plan.sites.get(number.checked_sub(1)? as usize)
    }

    pub fn run_workgroup(&mut self, runner: &mut Runner<'_>, number: u64) -> Result<(), EvalError> {
        if self.clock > CLOCK_LIMIT {
            self.memory.shadow.into_iter().for_each(Shared::clear);
            (self.clock, self.starts) = (SUBGROUP_SIZE, (Vec::new(), number));
        }
        self.starts.0.push(self.clock);
        let (shader, [x, y, z]) = (self.shader(), coordinates(number, self.groups));
        let outcome =
            runner.run(shader.workgroup_size.iter().product(), [x, y, z, self.clock / SUBGROUP_SIZE]);
        self.clock += self.memory.elapsed.take(0) + epoch_length(shader);
        for report in self.memory.reports.take_log().0.as_chunks().0 {
            self.findings.extend(self.finding(report).map(|finding| (finding, report[0] as usize)));
        }
        outcome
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
        let (words, overflowed) = self.memory.messages.take_log();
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
            let count = self.memory.counters.get(counter).into();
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
