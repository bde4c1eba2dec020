//! Runs a program that has probes, a workgroup at a time, and turns its logs into messages and findings.

use std::collections::BTreeMap;

use super::clock::CLOCK_LIMIT;
use super::finding::{Finding, FindingKind, Invocation, Message, Party};
use super::probes::REPORT_WORDS;
use super::site::{Action, Site};
use super::storage::{Lent, Shared};
use super::{DebugPipeline, SourceLocation, format};
use crate::spirv::shader::Analyzed;
use crate::{EvalError, Runner, SUBGROUP_SIZE};

/// The names of an image's axes and of their lengths, in the order that the probes number them.
const AXES: [[&str; 2]; 6] = [
    ["the level", "level count"],
    ["the sample", "sample count"],
    ["the layer", "layer count"],
    ["z", "depth"],
    ["y", "height"],
    ["x", "width"],
];

type Report = [u32; REPORT_WORDS];

pub(super) struct Host<'a> {
    pipeline: &'a DebugPipeline,
    groups: [u32; 3],
    memory: Lent<'a>,
    /// The next workgroup's first stamp.
    clock: u32,
    /// The first stamp of each workgroup since the clock started.
    starts: Vec<u32>,
    /// The number of the first of those workgroups.
    first_workgroup: u64,
    /// Each with the counter that counts it.
    findings: Vec<(Finding, usize)>,
}

impl<'a> Host<'a> {
    pub fn new(pipeline: &'a DebugPipeline, groups: [u32; 3], memory: Lent<'a>) -> Self {
        Host {
            pipeline,
            groups,
            memory,
            clock: SUBGROUP_SIZE,
            starts: Vec::new(),
            first_workgroup: 0,
            findings: Vec::new(),
        }
    }

    fn shader(&self) -> &'a Analyzed {
        &self.pipeline.shader.0
    }

    fn site(&self, number: u32) -> Option<&'a Site> {
        self.pipeline.plan.sites.get(number.checked_sub(1)? as usize)
    }

    pub fn run_workgroup(&mut self, runner: &mut Runner<'_>, number: u64) -> Result<(), EvalError> {
        if self.clock > CLOCK_LIMIT {
            // The clock starts again, and shadow memory forgets the workgroups so far.
            self.memory.shadow.iter().copied().for_each(Shared::clear);
            (self.clock, self.starts, self.first_workgroup) = (SUBGROUP_SIZE, Vec::new(), number);
        }
        self.starts.push(self.clock);
        let (plan, [x, y, z]) = (&self.pipeline.plan, coordinates(number, self.groups));
        let outcome = runner.run(plan.invocations(), [x, y, z, self.clock / SUBGROUP_SIZE]);
        self.clock += (self.memory.last_epoch.take(0) + 1) * plan.epoch_length();
        self.add_findings(self.memory.reports.take_log().0.as_chunks().0);
        outcome
    }

    /// Invocations that wait at different barriers all report, and it takes one finding to say so. It blames the
    /// barrier that comes first.
    fn add_findings(&mut self, reports: &[Report]) {
        let is_barrier = |report: &&Report| {
            self.site(report[1]).is_some_and(|site| matches!(site.action, Action::Barrier))
        };
        let blamed = reports.iter().filter(is_barrier).min_by_key(|&&[_, site, ..]| site);
        let mut findings = Vec::new();
        for report in reports.iter().filter(|report| !is_barrier(report) || Some(*report) == blamed) {
            let Some(mut finding) = self.finding(report) else { continue };
            let others =
                reports.iter().filter(|other| is_barrier(&report) && is_barrier(other) && *other != report);
            finding.parties.extend(others.filter_map(|&[_, site, stamp, ..]| {
                Some(Party { verb: "reached instead", ..self.party(self.site(site)?, stamp) })
            }));
            findings.push((finding, report[0] as usize));
        }
        self.findings.append(&mut findings);
    }

    fn invocation(&self, stamp: u32) -> Invocation {
        let (plan, starts) = (&self.pipeline.plan, &self.starts);
        let position = starts.partition_point(|&start| start <= stamp).saturating_sub(1);
        let workgroup = coordinates(self.first_workgroup + position as u64, self.groups);
        let lane = stamp.wrapping_sub(starts[position]) % plan.epoch_length();
        let local = coordinates(lane.into(), plan.workgroup_size);
        let global = [0, 1, 2].map(|axis| workgroup[axis] * plan.workgroup_size[axis] + local[axis]);
        Invocation { workgroup, local, global, is_pixel: self.pipeline.is_fragment() }
    }

    /// Hands over what the last workgroup printed, in order of stamp.
    pub fn take_messages(&self, on_print: &mut dyn FnMut(Message)) {
        let (words, overflowed) = self.memory.messages.take_log();
        if words.is_empty() {
            return;
        }
        let (mut words, mut texts) = (words.into_iter(), BTreeMap::new());
        while let Some((stamp, text)) = self.message(&mut words) {
            texts.entry(stamp).or_insert_with(Vec::new).push(text);
        }
        if let Some(mut last) = texts.last_entry().filter(|_| overflowed) {
            last.get_mut().push("(this workgroup printed more, which didn't fit in the log)".into());
        }
        for (stamp, texts) in texts {
            texts.into_iter().for_each(|text| on_print(Message { invocation: self.invocation(stamp), text }));
        }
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

    fn finding(&self, report: &Report) -> Option<Finding> {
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
            Action::Texel(_, subject) => {
                let (path, [axis, extent]) =
                    (subject.path(shader, element, 0, None), AXES.get(offset as usize)?);
                let problem = format!("{axis} is {}, and the {extent} is {length}", index.cast_signed());
                (OutOfBounds, path.clone(), format!("a texel of `{path}` is out of bounds: {problem}"))
            }
            Action::Barrier => {
                parties.push(Party { verb: "not reached", ..self.party(site, other_stamp) });
                (DivergentBarrier, String::new(), "only some invocations reach a barrier".into())
            }
            Action::Print { .. } | Action::Rival(_) => return None,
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
