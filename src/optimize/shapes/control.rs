//! The control-flow half of divergence analysis: which breaks are partial, and where their lanes are parked.

use std::collections::{BinaryHeap, HashSet};
use std::ops::Range;

use smallvec::SmallVec;

use crate::builder::Mistake;
use crate::ir::{Code, Flow, Label, Op, Table, Val};
use crate::optimize::edge_limit::check_edge_values;

/// A block or a loop.
#[derive(Clone, Debug, Default)]
pub(in crate::optimize) struct Region {
    pub start: Val,
    pub end: Val,
    /// Lanes may be parked at this block.
    pub is_divergent: bool,
    /// A partial break leaves this block for one around it.
    pub loses_lanes: bool,
    /// The blocks outside this loop that it parks lanes at.
    pub parks_at: SmallVec<[Label; 2]>,
    /// The innermost loop around it.
    outer_loop: Option<Label>,
    /// How many loops are around it.
    loop_depth: usize,
    break_count: u32,
}

/// What is known of a `Break` or an `End`.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::optimize) struct Edge {
    /// Which of its block's edges it is. At an `End`, the one that falls through.
    pub index: u32,
    pub is_partial: bool,
    /// The innermost block that has parked lanes after this instruction. If no lane is active, control goes there.
    pub resume_at: Option<Label>,
}

#[derive(Clone, Copy)]
struct Break {
    position: Val,
    target: Label,
    innermost_loop: Option<Label>,
    /// If it is partial, lanes are parked from here on. Those that left a loop on an earlier trip are parked
    /// throughout the next.
    parks_from: Val,
}

pub(super) struct Control {
    pub regions: Table<Label, Region>,
    pub edges: Table<Val, Edge>,
    /// Every instruction of control flow but the phis.
    markers: Vec<(Val, Flow)>,
    breaks: Vec<Break>,
    /// Where each break that isn't known to be partial goes to.
    whole_breaks: MaxTree,
}

impl Control {
    /// Finds the regions, and takes every break to be whole.
    pub fn new(code: &Code) -> Self {
        let len = if code.label_count > 0 { code.len() } else { 0 };
        let mut regions = Table::filled(code.label_count, Region::default());
        let mut edges = Table::filled(len, Edge::default());
        let (mut markers, mut breaks, mut loops) = (Vec::new(), Vec::new(), Vec::new());
        for (position, instruction) in code.iter().take(len) {
            let Op::Flow(flow) = instruction.op else { continue };
            let (outer_loop, loop_depth) = (loops.last().copied(), loops.len());
            match flow {
                Flow::Block(label) | Flow::Loop(label) => {
                    regions[label] = Region { start: position, outer_loop, loop_depth, ..Region::default() };
                    loops.extend((flow == Flow::Loop(label)).then_some(label));
                }
                Flow::Break(target, _) => {
                    edges[position].index = regions[target].break_count;
                    regions[target].break_count += 1;
                    let outermost_left = loops.get(regions[target].loop_depth);
                    let parks_from = outermost_left.map_or(position, |&left| regions[left].start);
                    breaks.push(Break { position, target, innermost_loop: outer_loop, parks_from });
                }
                Flow::End(label) | Flow::Repeat(label) => {
                    regions[label].end = position;
                    edges[position].index = regions[label].break_count;
                    loops.truncate(regions[label].loop_depth);
                }
                Flow::Phi { .. } | Flow::Nop => continue,
            }
            markers.push((position, flow));
        }
        let whole_breaks = MaxTree::new(breaks.iter().map(|jump| regions[jump.target].end.0));
        Control { regions, edges, markers, breaks, whole_breaks }
    }

    /// Makes a break partial, and with it each break that would jump over its parked lanes. It reports the `End`
    /// of each block that becomes divergent.
    pub fn split_at(&mut self, position: Val, mut on_divergence: impl FnMut(Val)) {
        if self.edges[position].is_partial {
            return;
        }
        let index_at = |position: Val| self.breaks.partition_point(|jump| jump.position < position);
        let mut pending: SmallVec<[usize; 8]> = smallvec::smallvec![index_at(position)];
        self.whole_breaks.remove(pending[0]);
        while let Some(index) = pending.pop() {
            let Break { position, target, parks_from, .. } = self.breaks[index];
            self.edges[position].is_partial = true;
            let block = &mut self.regions[target];
            if !std::mem::replace(&mut block.is_divergent, true) {
                on_divergence(block.end);
            }
            let while_parked = index_at(parks_from)..index_at(block.end);
            while let Some(jumper) = self.whole_breaks.find_above(block.end.0, &while_parked) {
                self.whole_breaks.remove(jumper);
                pending.push(jumper);
            }
        }
    }

    /// Fills in what follows from which breaks are partial.
    pub fn finish(&mut self) -> Result<(), Mistake> {
        self.find_loop_exits()?;
        // The open blocks, each with the furthest that a partial break inside it goes.
        let mut furthest: Vec<Val> = Vec::new();
        // The open blocks that have parked lanes, by where they start. One may be listed more than once.
        let mut parked: BinaryHeap<(Val, Label)> = BinaryHeap::new();
        for &(position, flow) in &self.markers {
            match flow {
                Flow::Block(_) => furthest.push(position),
                Flow::Loop(label) => {
                    let blocks = self.regions[label].parks_at.iter();
                    parked.extend(blocks.map(|&block| (self.regions[block].start, block)));
                }
                Flow::Break(label, _) if self.edges[position].is_partial => {
                    parked.push((self.regions[label].start, label));
                    let innermost = furthest.last_mut().expect("a break is in a block");
                    *innermost = self.regions[label].end.max(*innermost);
                }
                Flow::End(label) => {
                    let reach = furthest.pop().expect("blocks are ended in order");
                    self.regions[label].loses_lanes = reach > position;
                    if let Some(outer) = furthest.last_mut() {
                        *outer = reach.max(*outer);
                    }
                    while parked.peek().is_some_and(|&(_, innermost)| innermost == label) {
                        parked.pop();
                    }
                }
                _ => {}
            }
            self.edges[position].resume_at = parked.peek().map(|&(_, innermost)| innermost);
        }
        Ok(())
    }

    fn find_loop_exits(&mut self) -> Result<(), Mistake> {
        let mut exits: HashSet<(Label, Label), ahash::RandomState> = HashSet::default();
        for jump in self.breaks.iter().filter(|jump| self.edges[jump.position].is_partial) {
            let mut next = jump.innermost_loop;
            while let Some(left) = next
                && self.regions[left].start >= jump.parks_from
                && exits.insert((left, jump.target))
            {
                self.regions[left].parks_at.push(jump.target);
                next = self.regions[left].outer_loop;
            }
            // Lowering gives a loop a phi, with two inputs, for the lanes parked at each of its exits.
            check_edge_values(2 * exits.len())?;
        }
        Ok(())
    }
}

/// A segment tree: node `i` holds the greater of nodes `2i` and `2i + 1`, and the second half are the leaves.
struct MaxTree(Vec<u32>);

impl MaxTree {
    fn new(leaves: impl ExactSizeIterator<Item = u32>) -> Self {
        let mut nodes = vec![0; leaves.len()];
        nodes.extend(leaves);
        for node in (1..nodes.len() / 2).rev() {
            nodes[node] = nodes[2 * node].max(nodes[2 * node + 1]);
        }
        MaxTree(nodes)
    }

    fn remove(&mut self, leaf: usize) {
        let mut node = self.0.len() / 2 + leaf;
        self.0[node] = 0;
        while node > 1 {
            node /= 2;
            self.0[node] = self.0[2 * node].max(self.0[2 * node + 1]);
        }
    }

    /// One of `leaves` that is greater than `limit`.
    fn find_above(&self, limit: u32, leaves: &Range<usize>) -> Option<usize> {
        let first_leaf = self.0.len() / 2;
        let (mut start, mut end) = (first_leaf + leaves.start, first_leaf + leaves.end);
        let mut node = loop {
            if start >= end {
                return None;
            } else if start % 2 == 1 && self.0[start] > limit {
                break start;
            } else if end % 2 == 1 && self.0[end - 1] > limit {
                break end - 1;
            }
            (start, end) = (start.div_ceil(2), end / 2);
        };
        while node < first_leaf {
            node = 2 * node + usize::from(self.0[2 * node] <= limit);
        }
        Some(node - first_leaf)
    }
}
