//! Turns a function's graph of blocks into a list of steps, nested as the Builder wants them.
//!
//! Blocks are laid out so that every jump goes forward and each construct comes whole before its merge block,
//! which is therefore where lanes reconverge. A back edge is a forward jump to the end of its loop, and a return
//! is one to the end of the function. A jump then becomes a break from a region that ends at its target, and
//! regions start as early as they must in order to nest.

mod graph;

use std::ops::Range;

use spirv::Op;

use self::graph::{Graph, Node};
use super::error::{Error, Result};
use super::globals::Globals;
use super::instruction::Id;
use crate::sort::sort_by_key;

#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
    /// The instruction at this position of the module.
    Instruction(u32),
    /// Gives the `OpPhi` or the `OpFunction` at a position the value that it takes if this block jumps there.
    ///
    /// A block does this for all its successors before it branches. That is safe, since a phi is read just
    /// once, at the top of its block; and so phis that read each other see the old values.
    Offer {
        to: u32,
        value: Id,
    },
    BeginBlock,
    BeginLoop,
    /// Ends the innermost block or loop.
    End,
    /// Leaves the open region that has `depth` others of this function around it. `branch` is a position.
    Break {
        depth: u32,
        when: Condition,
        branch: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Condition {
    Always,
    /// The branch's condition has this value.
    Is(bool),
    /// The switch's selector equals the literal at this word.
    Equals(u16),
}

#[derive(Debug)]
pub(super) struct Plan {
    /// The position of the `OpFunction`.
    pub function: u32,
    pub parameters: Vec<Id>,
    pub steps: Vec<Step>,
    /// The positions of everything that is offered values, in increasing order.
    pub joins: Vec<u32>,
    /// What it returns, if it returns a value and has only one way out.
    pub sole_result: Option<Id>,
}

/// A block or a loop. Node `n` starts at point `2n`, and its branch at point `2n + 1`.
#[derive(Clone, Debug)]
struct Region {
    points: Range<usize>,
    is_loop: bool,
}

impl Plan {
    pub fn new(globals: &Globals, function: u32) -> Result<Self> {
        let graph = Graph::new(globals, function)?;
        let parameters = (function + 1..graph.first_label())
            .map(|position| globals.module.instruction(position))
            .filter(|instruction| instruction.op == Op::FunctionParameter);
        let mut plan = Plan {
            function,
            parameters: parameters.map(|parameter| parameter.id(2)).collect(),
            steps: Vec::with_capacity(graph.instruction_count()),
            joins: Vec::new(),
            sole_result: None,
        };
        let offers = plan.collect_offers(globals, &graph);
        let regions = nest(&graph).map_err(|header| {
            Error::invalid("a branch enters this loop other than at its header")
                .at(globals.module.instruction(header))
        })?;
        plan.lay_out(&graph, &regions, &offers);
        Ok(plan)
    }

    /// Every [`Step::Offer`], with the node that makes it, in the order of the nodes.
    fn collect_offers(&mut self, globals: &Globals, graph: &Graph) -> Vec<(usize, Step)> {
        let module = &globals.module;
        let (mut offers, mut returns, mut exits) = (Vec::new(), Vec::new(), 0);
        for (node, block) in graph.blocks() {
            for position in block.body.clone().filter(|&position| module.op(position) == Op::Phi) {
                self.joins.push(position);
                for &[value, parent] in module.instruction(position).words_from(3).as_chunks().0 {
                    let offer = Step::Offer { to: position, value: Id(value) };
                    offers.extend(graph.node_labelled(module, Id(parent)).map(|parent| (parent, offer)));
                }
            }
            let branch = module.instruction(block.branch);
            exits += usize::from(matches!(branch.op, Op::Return | Op::ReturnValue | Op::Unreachable));
            if branch.op == Op::ReturnValue {
                returns.push((node, branch.id(1)));
            }
        }
        if exits == 1 {
            self.sole_result = returns.pop().map(|(_, value)| value);
        } else if !returns.is_empty() {
            self.joins.push(self.function);
            offers.extend(
                returns.into_iter().map(|(node, value)| (node, Step::Offer { to: self.function, value })),
            );
        }
        self.joins.sort_unstable();
        sort_by_key(&mut offers, |&(node, _)| node as u64);
        offers
    }

    fn lay_out(&mut self, graph: &Graph, regions: &[Region], offers: &[(usize, Step)]) {
        let (mut regions, mut offers) = (regions.iter().peekable(), offers.iter().peekable());
        let mut open_until = Vec::new();
        // For each node, the depth of the block that ends there.
        let mut depths = vec![0; graph.nodes.len()];
        for point in 0..2 * graph.nodes.len() {
            while open_until.pop_if(|end| *end == point).is_some() {
                self.steps.push(Step::End);
            }
            while let Some(region) = regions.next_if(|region| region.points.start == point) {
                if !region.is_loop {
                    depths[region.points.end / 2] = open_until.len() as u32;
                }
                open_until.push(region.points.end);
                self.steps.push(if region.is_loop { Step::BeginLoop } else { Step::BeginBlock });
            }
            let node = point / 2;
            let Node::Block(block) = &graph.nodes[node] else { continue };
            if point % 2 == 0 {
                self.steps.extend(block.body.clone().map(Step::Instruction));
                while let Some(&(_, offer)) = offers.next_if(|&&(parent, _)| parent == node) {
                    self.steps.push(offer);
                }
            } else {
                let to_step = |(when, target): (_, usize)| Step::Break {
                    depth: depths[target],
                    when,
                    branch: block.branch,
                };
                self.steps.extend(graph.jumps(node).map(to_step));
            }
        }
    }
}

/// The regions that the jumps and loops need, in the order that they open; or the label of a loop that can't nest.
fn nest(graph: &Graph) -> std::result::Result<Vec<Region>, u32> {
    let mut first_jump_to = vec![None; graph.nodes.len()];
    let mut regions = Vec::new();
    let mut outermost: Vec<Range<usize>> = Vec::new();
    let mut add = |mut points: Range<usize>, is_loop| {
        while let Some(inner) = outermost.pop_if(|inner| inner.end > points.start) {
            points.start = points.start.min(inner.start);
        }
        outermost.push(points.clone());
        regions.push(Region { points: points.clone(), is_loop });
        points.start
    };
    for (node, kind) in graph.nodes.iter().enumerate() {
        if let Some(source) = first_jump_to[node] {
            add(2 * source + 1..2 * node, false);
        }
        if let &Node::Repeat { header, label } = kind
            && add(2 * header..2 * node + 1, true) < 2 * header
        {
            return Err(label);
        }
        for (_, target) in graph.jumps(node) {
            first_jump_to[target].get_or_insert(node);
        }
    }
    // Of two that start together, the one that ends later was added later, and must open first.
    regions.reverse();
    sort_by_key(&mut regions, |region| region.points.start as u64);
    Ok(regions)
}
