//! Finds the regions that might gain from a fast version, and what is available at the start of one.

use std::cell::OnceCell;
use std::fmt;
use std::ops::Range;

use crate::ir::{Effect, Flow, Label, LaneOp, Logical, Op, RECORD_BYTES, Table, Val, upper_bounds};
use crate::optimize::costs::{cost, loop_weight, savings};
use crate::optimize::rewrite::Source;
use crate::optimize::shapes::shape::Shape;

/// A second version takes time to compile and room in the cache. So it must save one part in this many of its
/// region's work, and one part in the second figure of the program's.
const MIN_SHARE_OF_REGION: u64 = 10;
const MIN_SHARE_OF_PROGRAM: u64 = 24;

/// Two versions of a longer region would push each other out of the instruction cache.
const MAX_WORK: u64 = 4096;

/// However short the region is, it must save this many instructions.
const MIN_SAVING: u64 = 3;

/// An innermost loop, or a *stretch*: code with no loop, which control enters at the top and leaves at the bottom.
/// Neither has a barrier or an atomic, since subgroups may take different versions.
#[derive(Clone, Copy)]
pub(super) struct Region {
    pub start: Val,
    /// The position after its last instruction.
    pub end: Val,
    /// The loop that it is.
    pub label: Option<Label>,
    /// About how many machine instructions it takes.
    pub work: u64,
    /// The least that a fast version must save of those.
    pub min_saving: u64,
}

impl Region {
    pub fn positions(self) -> impl Iterator<Item = Val> {
        (self.start.0..self.end.0).map(Val)
    }
}

impl fmt::Display for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.label {
            Some(label) => write!(f, "loop {label}"),
            None => write!(f, "the code from {} to {}", self.start, Val(self.end.0 - 1)),
        }
    }
}

/// What a block, a loop or a stretch contains.
#[derive(Clone, Copy, Default)]
struct Contents {
    work: u64,
    /// The most that a fast version could save.
    saving: u64,
    /// What it could save besides if it is a loop. Elsewhere lowering removes these checks.
    saving_in_loop: u64,
    /// The end of the outermost block that it breaks to.
    reach: Val,
    /// A loop, an op that synchronizes, or the selection of a buffer.
    has_obstacle: bool,
}

impl Contents {
    #[inline]
    fn of(source: Source<'_>, position: Val) -> Self {
        let instruction = &source.code[position];
        let shape = |operand: usize| source.shapes.values[instruction.args[operand]];
        let mut contents = Contents { work: cost(instruction.op).slots, ..Contents::default() };
        match instruction.op {
            Op::Logical(Logical::Load(access) | Logical::Store(access)) if access.stride != 0 => {
                let memory = &source.signature.memories[access.memory];
                // The words of a record have only one check between them.
                let is_first_word =
                    access.stride <= 4 || access.offset.is_multiple_of(access.stride.min(RECORD_BYTES));
                let check = savings::CHECK * u64::from(is_first_word);
                (contents.work, contents.saving) = match shape(0) {
                    _ if memory.is_varying() => (1, 0),
                    Shape::Varying => (savings::GATHER, 0),
                    Shape::Affine { step: 0 | 1, .. } if memory.fixed_size().is_some() => {
                        contents.saving_in_loop = check;
                        (1, 0)
                    }
                    Shape::Affine { step: 0 | 1, .. } => (1 + check, check),
                    // Neighbouring elements may turn out to be one record.
                    Shape::Affine { .. } if access.stride <= 4 => (savings::GATHER, savings::GATHER),
                    Shape::Affine { .. } => (savings::GATHER, check),
                    Shape::Likely { .. } => {
                        let tests = savings::CHECK + savings::STRIDE_TEST;
                        (1 + tests, tests)
                    }
                };
            }
            Op::Lane(_, LaneOp::DivU32) if source.shapes.values[position].step().is_none() => {
                (contents.work, contents.saving) = (savings::DIVISION, savings::DIVISION);
            }
            Op::Flow(Flow::Break(label, _)) => {
                contents.reach = source.shapes.regions[label].end;
                if instruction.args[0].is_some() {
                    contents.work =
                        if shape(0).is_uniform() { savings::CHECK } else { savings::MASK + savings::CHECK };
                    contents.saving = if shape(0) == Shape::Varying { 0 } else { contents.work };
                }
            }
            Op::Logical(Logical::SelectBuffer(_)) => contents.has_obstacle = true,
            op => contents.has_obstacle = op.effect() == Effect::Synchronizes,
        }
        contents
    }

    #[inline]
    fn add(&mut self, other: Contents) {
        self.work += other.work;
        self.saving += other.saving;
        self.saving_in_loop += other.saving_in_loop;
        self.reach = self.reach.max(other.reach);
        self.has_obstacle |= other.has_obstacle;
    }
}

/// A block or a loop that the search is inside.
#[derive(Default)]
struct Open {
    contents: Contents,
    /// The stretch that is growing at this level, and where it starts.
    stretch: (Val, Contents),
    /// How many candidates there were at its start. Those inside it go if it turns out to be part of one.
    first_candidate: usize,
}

struct Candidate {
    range: Range<Val>,
    label: Option<Label>,
    contents: Contents,
    loop_depth: u32,
}

/// The regions, in order.
pub(super) fn find(source: Source<'_>) -> Vec<Region> {
    let mut candidates: Vec<Candidate> = Vec::new();
    let (mut here, mut outer) = (Open::default(), Vec::new());
    let (mut loop_depth, mut total_work) = (0, 0);
    let stretch_to = |open: &Open, end: Val, loop_depth: u32| {
        let (start, contents) = open.stretch;
        (contents.saving > 0).then_some(Candidate { range: start..end, label: None, contents, loop_depth })
    };
    let after_phis = |marker: Val| Val::new(marker.index() + 1 + source.code.phis(marker).count());

    for (position, instruction) in source.code.iter().filter(|&(val, _)| source.is_live(val)) {
        match instruction.op {
            Op::Flow(flow @ (Flow::Block(_) | Flow::Loop(_))) => {
                // The stretch so far is a candidate, unless the block turns out to continue it.
                let first_candidate = candidates.len();
                candidates.extend(stretch_to(&here, position, loop_depth));
                let stretch = (after_phis(position), Contents::default());
                outer
                    .push(std::mem::replace(&mut here, Open { stretch, first_candidate, ..Open::default() }));
                loop_depth += u32::from(matches!(flow, Flow::Loop(_)));
            }
            Op::Flow(flow @ (Flow::End(label) | Flow::Repeat(label))) => {
                candidates.extend(stretch_to(&here, position, loop_depth));
                let inner = std::mem::replace(&mut here, outer.pop().expect("regions are ended in order"));
                let (mut contents, is_loop) = (inner.contents, flow == Flow::Repeat(label));
                if is_loop && !contents.has_obstacle {
                    let start = source.shapes.regions[label].start;
                    while candidates.pop_if(|last| last.range.start > start).is_some() {}
                    let range = start..Val(position.0 + 1);
                    contents.work += contents.saving_in_loop;
                    contents.saving += contents.saving_in_loop;
                    candidates.push(Candidate { range, label: Some(label), contents, loop_depth });
                }
                contents.has_obstacle |= is_loop;
                loop_depth -= u32::from(is_loop);
                here.contents.add(contents);
                if contents.has_obstacle || contents.reach > position {
                    here.stretch = (after_phis(position), Contents::default());
                } else {
                    candidates.truncate(inner.first_candidate);
                    here.stretch.1.add(contents);
                }
            }
            _ => {
                let contents = Contents::of(source, position);
                total_work += contents.work * loop_weight(loop_depth);
                here.contents.add(contents);
                if contents.has_obstacle || contents.reach > position {
                    candidates.extend(stretch_to(&here, position, loop_depth));
                    here.stretch = (Val(position.0 + 1), Contents::default());
                } else {
                    here.stretch.1.add(contents);
                }
            }
        }
    }
    candidates.extend(stretch_to(&here, source.code.instructions.next_id(), 0));

    let weigh = |Candidate { range, label, contents, loop_depth }| {
        let of_program = total_work / MIN_SHARE_OF_PROGRAM / loop_weight(loop_depth);
        let min_saving = (contents.work / MIN_SHARE_OF_REGION).max(of_program).max(MIN_SAVING);
        let region = Region { start: range.start, end: range.end, label, work: contents.work, min_saving };
        // The test costs a branch, which a loop gets back by unrolling.
        let test = if label.is_some() { 0 } else { savings::CHECK };
        (contents.saving >= min_saving + test && contents.work <= MAX_WORK).then_some(region)
    };
    candidates.into_iter().filter_map(weigh).collect()
}

/// What a region's plan needs to know about the code around it.
pub(super) struct Survey {
    facts: Table<Val, Facts>,
    /// Few regions need them.
    upper_bounds: OnceCell<Table<Val, u32>>,
    /// The stretches so far that have two versions, in order.
    versioned: Vec<Range<Val>>,
}

#[derive(Clone, Copy)]
struct Facts {
    /// The position after the last instruction that it depends on and that can't be computed again. Those are the
    /// ones that can't move, and the ones that aren't affine, which may be costly.
    earliest: Val,
    last_use: Val,
    use_count: u8,
    is_invariant: bool,
}

impl Survey {
    pub fn new(source: Source<'_>) -> Self {
        let mut facts: Table<Val, Facts> = Table::with_capacity(source.code.len());
        for (val, instruction) in source.code.iter() {
            let is_cheap = source.can_move(val) && source.shapes.values[val].step().is_some();
            let mut own = Facts {
                earliest: if is_cheap { Val(0) } else { Val(val.0 + 1) },
                last_use: val,
                use_count: 0,
                is_invariant: source.signature.is_invariant(instruction.op),
            };
            for operand in instruction.operands().filter(|_| source.is_live(val)) {
                let operand = &mut facts[operand];
                own.earliest = own.earliest.max(operand.earliest);
                own.is_invariant &= operand.is_invariant;
                operand.last_use = val;
                operand.use_count = operand.use_count.saturating_add(1);
            }
            facts.push(own);
        }
        for phi in source.code.instructions.ids().filter(|&val| source.is_live(val)) {
            for &input in source.code.inputs(phi) {
                facts[input].last_use = if input > phi { Val::NONE } else { facts[input].last_use.max(phi) };
                facts[input].use_count = u8::MAX;
            }
        }
        Survey { facts, upper_bounds: OnceCell::new(), versioned: Vec::new() }
    }

    pub fn note_versioned(&mut self, region: Region) {
        if region.label.is_none() {
            self.versioned.push(region.start..region.end);
        }
    }

    /// Whether a value that the region uses can be had at its start.
    pub fn is_available(&self, val: Val, region: Region) -> bool {
        self.facts[val].earliest <= region.start
    }

    /// Whether it depends on what an earlier stretch computes in each version, so that its operands may be gone.
    pub fn is_merged(&self, val: Val) -> bool {
        let earliest = self.facts[val].earliest;
        let stretch = self.versioned.get(self.versioned.partition_point(|stretch| stretch.end < earliest));
        stretch.is_some_and(|stretch| stretch.start < earliest)
    }

    /// Whether it is the same throughout a run.
    pub fn is_invariant(&self, val: Val) -> bool {
        self.facts[val].is_invariant
    }

    /// Whether a load or a store can't leave its memory, so that lowering gives it no check in any version.
    pub fn stays_in_bounds(&self, Source { code, signature, .. }: Source<'_>, position: Val) -> bool {
        let Op::Logical(Logical::Load(access) | Logical::Store(access)) = code[position].op else {
            return false;
        };
        let size = u64::from(signature.memories[access.memory].min_size);
        let fits = |index: u32| access.address(index) + u64::from(access.width.bytes()) <= size;
        fits(0)
            && fits(self.upper_bounds.get_or_init(|| upper_bounds(code, signature))[code[position].args[0]])
    }

    pub fn has_one_use(&self, val: Val) -> bool {
        self.facts[val].use_count == 1
    }

    /// A stretch's values that are used after it.
    pub fn used_after(&self, region: Region) -> impl Iterator<Item = Val> {
        region
            .positions()
            .filter(move |&val| region.label.is_none() && self.facts[val].last_use >= region.end)
    }
}
