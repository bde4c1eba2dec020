//! The checker's model of a plan, and the proof that a location holds a value on every path to a point.
//!
//! The proof goes backward from the read. A move passes the question to its source, a phi to its input on each
//! edge, and a computed result answers it. A question that comes round a loop unchanged is already being answered.

use std::collections::{BTreeMap, BTreeSet};

use crate::backend::plan::Loc;
use crate::ir::{Class, Code, Op, Table, Val, dense_id};

dense_id! {
    /// A basic block. Blocks are numbered in the order of the code.
    BlockId "b"
}

/// What a write puts in its location.
#[derive(Clone, Copy)]
pub(super) enum Written {
    Result(Val),
    Copy(Class, Loc),
    Garbage,
}

/// A place in the plan: its block, and how many writes come before it in the whole plan.
#[derive(Clone, Copy)]
pub(super) struct Point {
    block: BlockId,
    time: usize,
}

struct BasicBlock {
    start_time: usize,
    /// The `End` or `Loop` whose phis it starts with.
    marker: Option<Val>,
    /// The end of each predecessor, in the order of the phis' inputs.
    edges: Vec<Point>,
    /// The end of its immediate dominator. The entry block and unreachable ones have none.
    dominator: Option<Point>,
}

/// All the paths from the end of a dominator to the start of a block. A claim can cross them in one step if they
/// leave its location and its value alone.
#[derive(Clone, Copy)]
struct Shortcut {
    from: Point,
    /// Every write on those paths is before this time.
    end_time: usize,
    /// The earliest marker on them. No value before it is one of their phis.
    first_marker: Option<Val>,
    /// How many levels of the dominator tree it spans.
    levels: usize,
}

impl Shortcut {
    /// `earlier` must lead to the block that this one starts from.
    fn after(self, earlier: Shortcut) -> Shortcut {
        Shortcut {
            from: earlier.from,
            end_time: self.end_time.max(earlier.end_time),
            first_marker: earlier.first_marker.or(self.first_marker),
            levels: self.levels + earlier.levels,
        }
    }
}

impl BasicBlock {
    fn shortcut_from_dominator(&self) -> Option<Shortcut> {
        // A loop's header is reached from the end of its body. A join is reached from any part of a loop before
        // it, even a part that comes after the last break.
        let end_time = self.edges.iter().map(|edge| edge.time).fold(self.start_time, usize::max);
        Some(Shortcut { from: self.dominator?, end_time, first_marker: self.marker, levels: 1 })
    }
}

/// That `loc` holds `val` at `point`.
#[derive(Clone, Copy)]
pub(super) struct Claim {
    pub point: Point,
    pub loc: Loc,
    pub val: Val,
}

pub(super) struct Dataflow<'a> {
    code: &'a Code,
    blocks: Table<BlockId, BasicBlock>,
    /// The writes to each location, with their times, in order.
    writes: BTreeMap<Loc, Vec<(usize, Written)>>,
    time: usize,
    /// The claims about the start of a join that are proved, or being proved.
    assumed: BTreeSet<(BlockId, Loc, Val)>,
    /// For each reachable block but the entry, a shortcut from some way up the dominator tree.
    long_shortcuts: Table<BlockId, Option<Shortcut>>,
}

const ENTRY: BlockId = BlockId(0);

impl<'a> Dataflow<'a> {
    pub fn new(code: &'a Code) -> Self {
        let entry = BasicBlock { start_time: 0, marker: None, edges: Vec::new(), dominator: None };
        let blocks = [entry].into_iter().collect();
        Dataflow {
            code,
            blocks,
            writes: BTreeMap::new(),
            time: 0,
            assumed: BTreeSet::new(),
            long_shortcuts: Table::default(),
        }
    }

    /// The end of what has been recorded.
    pub fn here(&self) -> Point {
        Point { block: BlockId::new(self.blocks.len() - 1), time: self.time }
    }

    pub fn write(&mut self, loc: Loc, written: Written) {
        self.writes.entry(loc).or_default().push((self.time, written));
        self.time += 1;
    }

    /// Each of `edges` must be the end of its block.
    pub fn start_block(&mut self, marker: Option<Val>, edges: Vec<Point>) -> BlockId {
        let reachable = edges.iter().copied().filter(|edge| self.is_reachable(edge.block));
        let dominator = reachable.reduce(|a, b| self.common_dominator(a, b));
        self.blocks.push(BasicBlock { start_time: self.time, marker, edges, dominator })
    }

    pub fn add_back_edge(&mut self, header: BlockId) {
        let here = self.here();
        self.blocks[header].edges.push(here);
    }

    fn is_reachable(&self, block: BlockId) -> bool {
        block == ENTRY || self.blocks[block].dominator.is_some()
    }

    fn common_dominator(&self, mut a: Point, mut b: Point) -> Point {
        while a.block != b.block {
            let later = if a.block > b.block { &mut a } else { &mut b };
            *later = self.blocks[later.block].dominator.expect("a reachable block has a dominator");
        }
        a
    }

    /// Call this once the whole plan is recorded.
    ///
    /// It makes the jump pointers of Myers's "An applicative random-access stack" (1983), with which a claim climbs
    /// the dominator tree in logarithmic time.
    pub fn finish(&mut self) {
        for block in self.blocks.values() {
            let long = block.shortcut_from_dominator().map(|short| {
                let second = self.long_shortcuts[short.from.block];
                let first = second.and_then(|second| self.long_shortcuts[second.from.block]);
                match (first, second) {
                    (Some(first), Some(second)) if first.levels == second.levels => {
                        short.after(second).after(first)
                    }
                    _ => short,
                }
            });
            self.long_shortcuts.push(long);
        }
    }

    /// Call this only after [`finish`](Self::finish), and not again once it has failed.
    pub fn prove(&mut self, claim: Claim) -> bool {
        let mut open = vec![claim];
        while let Some(Claim { point, loc, val }) = open.pop() {
            if let Loc::Const(bits) = loc {
                if self.code.constant_bits(val) != Some(bits) {
                    return false;
                }
                continue;
            }
            match self.last_write(loc, self.blocks[point.block].start_time, point.time) {
                Some((_, Written::Result(result))) if result == val => {}
                Some((time, Written::Copy(class, from))) if self.code[val].op.class() == Some(class) => {
                    open.push(Claim { point: Point { time, ..point }, loc: from, val });
                }
                Some(_) => return false,
                None if point.block == ENTRY => return false,
                None => self.pass_to_predecessors(point.block, loc, val, &mut open),
            }
        }
        true
    }

    /// Adds the claims that together show that `loc` holds `val` at the start of block `id`.
    fn pass_to_predecessors(&mut self, id: BlockId, loc: Loc, val: Val, open: &mut Vec<Claim>) {
        let block = &self.blocks[id];
        let Some(long) = self.long_shortcuts[id] else { return };
        let keeps_location =
            |shortcut: &Shortcut| self.last_write(loc, shortcut.from.time, shortcut.end_time).is_none();
        if long.first_marker.is_none_or(|marker| val < marker) && keeps_location(&long) {
            return open.push(Claim { point: long.from, loc, val });
        }
        let short = block.shortcut_from_dominator().filter(keeps_location);
        if !self.assumed.insert((id, loc, val)) {
            return;
        }
        if block.marker.is_some_and(|marker| self.is_phi_of(marker, val)) {
            // An edge with no input leaves the phi undefined, so any bits will do.
            let inputs = block.edges.iter().zip(self.code.inputs(val)).filter(|(_, input)| input.is_some());
            open.extend(inputs.map(|(&point, &val)| Claim { point, loc, val }));
            return;
        }
        match short {
            Some(short) => open.push(Claim { point: short.from, loc, val }),
            None => open.extend(block.edges.iter().map(|&point| Claim { point, loc, val })),
        }
    }

    fn is_phi_of(&self, marker: Val, val: Val) -> bool {
        val > marker
            && matches!(self.code[val].op, Op::Flow(_))
            && self.code.phis(marker).any(|phi| phi == val)
    }

    /// The last write to `loc` from time `start` up to, and not including, `end`.
    fn last_write(&self, loc: Loc, start: usize, end: usize) -> Option<(usize, Written)> {
        let writes = self.writes.get(&loc)?;
        let earlier = &writes[..writes.partition_point(|&(time, _)| time < end)];
        earlier.last().copied().filter(|&(time, _)| time >= start)
    }
}
