//! The tree of single-entry, single-exit regions: the stretches of code that can be copied on their own.
//!
//! A break spans the code up to its block's end, and a loop spans its body. Spans that cross, such as a loop and its
//! exits or the two arms of a branch, make up one region. A span that lies wholly within another is a child.

use std::collections::BTreeSet;

use crate::ir::{Code, Flow, Label, Op, Table, Val, dense_id};

dense_id! {
    /// Regions are numbered in the order that they start, so a parent comes before its children.
    RegionId "R"
}

/// Instructions from `first` to `last`, inclusive.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub first: Val,
    pub last: Val,
}

impl Span {
    pub fn len(self) -> usize {
        self.last.index() + 1 - self.first.index()
    }

    pub fn positions(self) -> impl Iterator<Item = Val> {
        (self.first.0..=self.last.0).map(Val)
    }
}

/// Whether any of `positions`, which are sorted, is in `span`.
pub(super) fn has_any(positions: &[Val], span: Span) -> bool {
    positions.get(positions.partition_point(|&val| val < span.first)).is_some_and(|&val| val <= span.last)
}

#[derive(Clone, Copy)]
pub(super) struct Region {
    /// It includes the phis of its last join.
    pub span: Span,
    pub parent: RegionId,
    /// One of the spans that it is made of is a loop.
    pub has_loop: bool,
    /// One of them keeps atomics in order.
    pub is_ordered: bool,
}

pub(super) struct Regions {
    pub all: Table<RegionId, Region>,
    /// The innermost region of each instruction.
    pub owner: Table<Val, RegionId>,
}

impl Regions {
    /// The whole lane loop.
    pub const ROOT: RegionId = RegionId(0);

    pub fn new(code: &Code, loop_start: Val, ordered: &[Span]) -> Self {
        let mut found = find(code, ordered);
        found.sort_unstable_by_key(|region| region.span.first);
        let mut all = Table::with_capacity(found.len() + 1);
        let mut innermost = all.push(Region::of(Span { first: loop_start, last: Val::new(code.len()) }));
        let mut upcoming = found.into_iter().peekable();
        let owner = code.instructions.ids().map(|position| {
            while all[innermost].span.last < position {
                innermost = all[innermost].parent;
            }
            if let Some(region) = upcoming.next_if(|region| region.span.first == position) {
                innermost = all.push(Region { parent: innermost, ..region });
            }
            innermost
        });
        Regions { owner: owner.collect(), all }
    }
}

impl Region {
    fn of(span: Span) -> Self {
        Region { span, parent: Regions::ROOT, has_loop: false, is_ordered: false }
    }

    fn absorb(&mut self, other: Region) {
        self.span.first = self.span.first.min(other.span.first);
        self.span.last = self.span.last.max(other.span.last);
        self.has_loop |= other.has_loop;
        self.is_ordered |= other.is_ordered;
    }
}

/// Every region but the root, in no order and without its parent. No two start at the same place.
fn find(code: &Code, ordered: &[Span]) -> Vec<Region> {
    let mut found = Vec::new();
    if code.label_count == 0 && ordered.is_empty() {
        return found;
    }
    let ends = code.region_ends();
    let mut first_breaks = Table::<Label, Val>::filled(code.label_count, Val::NONE);
    let mut ordered = ordered.iter().peekable();
    let (mut open, mut span_ends) = (Vec::new(), BTreeSet::new());
    for (position, instruction) in code.iter() {
        while let Some(&span) = ordered.next_if(|span| span.first == position) {
            enter(&mut open, &mut span_ends, Region { is_ordered: true, ..Region::of(span) });
        }
        match instruction.op {
            Op::Flow(Flow::Break(label, _)) if first_breaks[label].is_some() => {
                leave(&mut open, first_breaks[label]);
            }
            Op::Flow(Flow::Break(label, _)) => {
                first_breaks[label] = position;
                let last = code.phis(ends[label]).last().unwrap_or(ends[label]);
                enter(&mut open, &mut span_ends, Region::of(Span { first: position, last }));
            }
            Op::Flow(Flow::Loop(label)) => {
                let span = Span { first: position, last: ends[label] };
                enter(&mut open, &mut span_ends, Region { has_loop: true, ..Region::of(span) });
            }
            _ => {}
        }
        found.extend(std::iter::from_fn(|| open.pop_if(|region| region.span.last == position)));
    }
    found
}

/// Adds a span that starts here, merged with each open region that has a span which ends within it. That region's
/// own end may be later, as when a loop has one exit that goes further than this one.
///
/// `span_ends` has the end of every span so far. Those of an open region all come before its parent's.
fn enter(open: &mut Vec<Region>, span_ends: &mut BTreeSet<Val>, mut new: Region) {
    let Span { first, last } = new.span;
    let mut unmerged = first;
    let is_crossed = |from: Val| span_ends.range(from..).next().is_some_and(|&end| end <= last);
    while let Some(top) = open.pop_if(|top| top.span.first == first || is_crossed(unmerged)) {
        unmerged = Val(top.span.last.0 + 1);
        new.absorb(top);
    }
    span_ends.insert(last);
    open.push(new);
}

/// A further break to a block leaves the regions that have opened since its first, at `first_break`.
fn leave(open: &mut Vec<Region>, first_break: Val) {
    while let Some(top) = open.pop_if(|top| top.span.first > first_break) {
        open.last_mut().expect("the first break's region is still open").absorb(top);
    }
}
