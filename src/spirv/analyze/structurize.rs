//! Structurizing: turns a function's control-flow graph into nested blocks, loops and breaks, and its phis into copies.
//!
//! It is the stackifier that WebAssembly compilers use. Blocks are ordered so that every jump goes forward and each
//! construct comes whole before its merge block, which is therefore where lanes reconverge. A back edge is a forward
//! jump to the end of its loop, and a return is one to the end of the function. Each jump then becomes a break from
//! a region that ends at its target, and regions start as early as they must in order to nest.
//!
//! ```text
//! A: branch c ? B : C        block { block { A; break 1 if !c
//! B: branch D                                B; break 0 }
//! C: branch D                        C }
//! D: return                  D
//! ```

pub(crate) mod cfg;

use std::ops::Range;

use spirv::Op;

use self::cfg::{Cfg, Condition, Node};
use super::globals::Globals;
use crate::spirv::error::{Error, Result};
use crate::spirv::instruction::Id;

#[derive(Clone, Copy, Debug)]
pub(crate) enum FlowStep {
    /// The instruction at this position of the module.
    Instruction(u32),
    /// Gives the `OpPhi` or the `OpFunction` at a position the value that it takes if this block jumps there.
    ///
    /// A block does this for all its successors before it branches. That is safe, since a phi is read just
    /// once, at the top of its block; and so phis that read each other see the old values.
    PhiCopy {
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

#[derive(Debug)]
pub(crate) struct StructuredFunction {
    /// The position of the `OpFunction`.
    pub function: u32,
    pub parameters: Vec<Id>,
    pub steps: Vec<FlowStep>,
    /// The positions of every destination of a [`FlowStep::PhiCopy`], in increasing order.
    pub joins: Vec<u32>,
    /// What it returns, if it returns a value and has only one way out.
    pub sole_result: Option<Id>,
}

/// A block or a loop. Node `n` starts at point `2n`, and its branch at point `2n + 1`.
#[derive(Clone, Debug)]
struct RegionSpan {
    points: Range<usize>,
    is_loop: bool,
}

impl StructuredFunction {
    pub fn new(globals: &Globals, function: u32) -> Result<Self> {
        let cfg = Cfg::new(globals, function)?;
        let parameters = (function + 1..cfg.first_label())
            .map(|position| globals.module.instruction(position))
            .filter(|instruction| instruction.op == Op::FunctionParameter);
        let mut structured = StructuredFunction {
            function,
            parameters: parameters.map(|parameter| parameter.id(2)).collect(),
            steps: Vec::with_capacity(cfg.instruction_count()),
            joins: Vec::new(),
            sole_result: None,
        };
        let copies = structured.collect_phi_copies(globals, &cfg);
        let regions = nest(&cfg).map_err(|header| {
            Error::invalid("a branch enters this loop other than at its header")
                .at(globals.module.instruction(header))
        })?;
        structured.lay_out(&cfg, &regions, &copies);
        Ok(structured)
    }

    /// Every [`FlowStep::PhiCopy`], with the node that makes it, in the order of the nodes.
    fn collect_phi_copies(&mut self, globals: &Globals, cfg: &Cfg) -> Vec<(usize, FlowStep)> {
        let module = &globals.module;
        let (mut copies, mut returns, mut exits) = (Vec::new(), Vec::new(), 0);
        for (node, block) in cfg.blocks() {
            for position in block.body.clone().filter(|&position| module.op(position) == Op::Phi) {
                self.joins.push(position);
                for &[value, parent] in module.instruction(position).words_from(3).as_chunks().0 {
                    let copy = FlowStep::PhiCopy { to: position, value: Id(value) };
                    copies.extend(cfg.node_labelled(module, Id(parent)).map(|parent| (parent, copy)));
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
            copies.extend(
                returns
                    .into_iter()
                    .map(|(node, value)| (node, FlowStep::PhiCopy { to: self.function, value })),
            );
        }
        self.joins.sort_unstable();
        copies.sort_by_key(|&(node, _)| node);
        copies
    }

    fn lay_out(&mut self, cfg: &Cfg, regions: &[RegionSpan], copies: &[(usize, FlowStep)]) {
        let (mut regions, mut copies) = (regions.iter().peekable(), copies.iter().peekable());
        let mut open_until = Vec::new();
        // For each node, the depth of the block that ends there.
        let mut depths = vec![0; cfg.nodes.len()];
        for point in 0..2 * cfg.nodes.len() {
            while open_until.pop_if(|end| *end == point).is_some() {
                self.steps.push(FlowStep::End);
            }
            while let Some(region) = regions.next_if(|region| region.points.start == point) {
                if !region.is_loop {
                    depths[region.points.end / 2] = open_until.len() as u32;
                }
                open_until.push(region.points.end);
                self.steps.push(if region.is_loop { FlowStep::BeginLoop } else { FlowStep::BeginBlock });
            }
            let node = point / 2;
            let Node::Block(block) = &cfg.nodes[node] else { continue };
            if point % 2 == 0 {
                self.steps.extend(block.body.clone().map(FlowStep::Instruction));
                while let Some(&(_, copy)) = copies.next_if(|&&(parent, _)| parent == node) {
                    self.steps.push(copy);
                }
            } else {
                let to_step = |(when, target): (_, usize)| FlowStep::Break {
                    depth: depths[target],
                    when,
                    branch: block.branch,
                };
                self.steps.extend(cfg.jumps(node).map(to_step));
            }
        }
    }
}

/// The regions that the jumps and loops need, in the order that they open; or the label of a loop that can't nest.
fn nest(cfg: &Cfg) -> std::result::Result<Vec<RegionSpan>, u32> {
    let mut first_jump_to = vec![None; cfg.nodes.len()];
    let mut regions = Vec::new();
    let mut outermost: Vec<Range<usize>> = Vec::new();
    let mut add = |mut points: Range<usize>, is_loop| {
        while let Some(inner) = outermost.pop_if(|inner| inner.end > points.start) {
            points.start = points.start.min(inner.start);
        }
        outermost.push(points.clone());
        regions.push(RegionSpan { points: points.clone(), is_loop });
        points.start
    };
    for (node, kind) in cfg.nodes.iter().enumerate() {
        if let Some(source) = first_jump_to[node] {
            add(2 * source + 1..2 * node, false);
        }
        if let &Node::Repeat { header, label } = kind
            && add(2 * header..2 * node + 1, true) < 2 * header
        {
            return Err(label);
        }
        for (_, target) in cfg.jumps(node) {
            first_jump_to[target].get_or_insert(node);
        }
    }
    // Of two that start together, the one that ends later was added later, and must open first.
    regions.reverse();
    regions.sort_by_key(|region| region.points.start);
    Ok(regions)
}
