//! Turns what the probes have logged into messages and findings.

use std::collections::BTreeMap;

use super::finding::{Finding, FindingKind, Invocation, Message, Party};
use super::format::format;
use super::location::SourceLocation;
use super::storage::{Lent, Shared};
use crate::spirv::analyze::Analyzed;
use crate::spirv::instrument::plan::ProbePlan;
use crate::spirv::instrument::probes::REPORT_WORDS;
use crate::spirv::instrument::site::{Site, SiteKind};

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

/// A finding, with the counter that counts its repeats.
pub(super) type Counted = (Finding, usize);

pub(super) struct Logs<'a> {
    pub shader: &'a Analyzed,
    pub plan: &'a ProbePlan,
    pub memory: &'a Lent<'a>,
    /// Says who has a stamp.
    pub invocation: &'a dyn Fn(u32) -> Invocation,
}

impl<'a> Logs<'a> {
    fn site(&self, number: u32) -> Option<&'a Site> {
        self.plan.sites.get(number.checked_sub(1)? as usize)
    }

    /// Empties the log of findings.
    ///
    /// Invocations that wait at different barriers each make a report. Those become one finding, which blames the
    /// first of the barriers.
    pub fn take_findings(&self) -> Vec<Counted> {
        let (words, _) = self.memory.reports.take_log();
        let reports: &[Report] = words.as_chunks().0;
        let is_barrier = |report: &&Report| {
            self.site(report[1]).is_some_and(|site| matches!(site.kind, SiteKind::Barrier))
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
        findings
    }

    /// Hands over what has been printed, in order of stamp.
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
            last.get_mut().push(format!("({} printed more, which didn't fit in the log)", self.printers()));
        }
        for (stamp, texts) in texts {
            texts
                .into_iter()
                .for_each(|text| on_print(Message { invocation: (self.invocation)(stamp), text }));
        }
    }

    fn printers(&self) -> &'static str {
        if self.plan.logs_pixels { "these fragments" } else { "this workgroup" }
    }

    /// The stamp and text of the next message in the log.
    fn message(&self, words: &mut impl Iterator<Item = u32>) -> Option<(u32, String)> {
        let (site, stamp) = (self.site(words.next()?)?, words.next()?);
        let SiteKind::Print { format: template, arguments } = &site.kind else { return None };
        let mut number = |bits| {
            Some(u64::from(words.next()?) | u64::from(if bits == 64 { words.next()? } else { 0 }) << 32)
        };
        let values = arguments.iter().map(|&(scalar, count)| {
            Some((scalar, (0..count).map(|_| number(scalar.bits())).collect::<Option<_>>()?))
        });
        Some((stamp, format(template, values.collect::<Option<Vec<_>>>()?.into_iter())))
    }

    fn party(&self, site: &Site, stamp: u32) -> Party {
        let location = SourceLocation::of(&self.shader.globals, site.word);
        Party { verb: site.kind.verb(), invocation: (self.invocation)(stamp), location }
    }

    fn finding(&self, report: &Report) -> Option<Finding> {
        use FindingKind::*;
        let [_, site, stamp, other_site, other_stamp, element, offset, index, length] = *report;
        let (site, other_site, shader) = (self.site(site)?, self.site(other_site), self.shader);
        let mut parties: Vec<_> =
            other_site.map(|other| self.party(other, other_stamp)).into_iter().collect();
        parties.push(self.party(site, stamp));
        let (kind, variable, summary) = match site.kind {
            SiteKind::Access(_, subject) => match (subject.path(shader, element, offset, None), other_site) {
                (path, Some(_)) => (Race, path.clone(), format!("data race on `{path}`")),
                (path, None) => {
                    (UninitializedRead, path.clone(), format!("`{path}` is read before anything writes it"))
                }
            },
            SiteKind::Index(ty, subject) => {
                let (path, index) = (subject.path(shader, element, offset, Some(ty)), index.cast_signed());
                (
                    OutOfBounds,
                    format!("{path}[{index}]"),
                    format!("`{path}[{index}]` is out of bounds: the length is {length}"),
                )
            }
            SiteKind::Reach(subject) => {
                let path = subject.path(shader, element, offset, None);
                (
                    OutOfBounds,
                    path.clone(),
                    format!("`{path}` is out of bounds: it ends at byte {index} of {length}"),
                )
            }
            SiteKind::Texel(_, subject) => {
                let (path, [axis, extent]) =
                    (subject.path(shader, element, 0, None), AXES.get(offset as usize)?);
                let problem = format!("{axis} is {}, and the {extent} is {length}", index.cast_signed());
                (OutOfBounds, path.clone(), format!("a texel of `{path}` is out of bounds: {problem}"))
            }
            SiteKind::Barrier => {
                parties.push(Party { verb: "not reached", ..self.party(site, other_stamp) });
                (DivergentBarrier, String::new(), "only some invocations reach a barrier".into())
            }
            SiteKind::Print { .. } | SiteKind::Conflicting(_) => return None,
        };
        let resource = site.kind.subject().and_then(|subject| shader.resource_index(subject.variable));
        let descriptor = resource.map(|index| &shader.resources[index]);
        let descriptor = descriptor.map(|resource| (resource.set, resource.binding, element));
        Some(Finding { kind, variable, descriptor, summary, parties, count: 0 })
    }
}

/// Gives each finding its count, and makes one of those that repeat each other.
pub(super) fn merge(findings: Vec<Counted>, counters: Shared<'_>) -> Vec<Finding> {
    let mut merged: Vec<Finding> = Vec::new();
    for (finding, counter) in findings {
        let count = counters.get(counter).into();
        match merged.iter_mut().find(|earlier| finding.repeats(earlier)) {
            Some(earlier) => earlier.count += count,
            None => merged.push(Finding { count, ..finding }),
        }
    }
    merged
}
