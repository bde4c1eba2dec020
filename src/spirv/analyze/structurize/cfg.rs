//! The control-flow graph of a function's reachable blocks, in a reverse postorder that keeps each construct whole.

mod switch;

use std::ops::Range;

use spirv::Op;

use crate::spirv::analyze::globals::Globals;
use crate::spirv::error::{Error, Result, invalid};
use crate::spirv::instruction::{Id, Instruction};
use crate::spirv::parse::module::Parsed;

/// When an edge is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Condition {
    Always,
    /// The branch's condition has this value.
    Is(bool),
    /// The switch's selector equals the literal at this word.
    Equals(u16),
    /// The switch's one-word selector is below the literal at the first word, or above that at the second.
    Outside(u16, u16),
}

/// Instructions are named by their positions in the module.
#[derive(Clone, Debug)]
pub(super) struct BasicBlock {
    label: u32,
    /// What lies between the label and the merge instruction or branch. It includes an op that ends the lane.
    pub body: Range<u32>,
    pub branch: u32,
    edges: Range<usize>,
}

#[derive(Clone, Debug)]
pub(super) enum Node {
    Block(BasicBlock),
    /// The end of a loop, from which lanes go back to the node `header`, whose `OpLabel` is at `label`.
    Repeat {
        header: usize,
        label: u32,
    },
    Exit,
}

/// Where an edge leads, in terms of blocks as the module lists them.
#[derive(Clone, Copy, Debug)]
enum Successor {
    Block(usize),
    Repeat(usize),
    Exit,
}

/// Something for each possible [`Successor`].
struct BySuccessor<T>(Vec<T>);

impl<T: Clone> BySuccessor<T> {
    fn new(blocks: usize, initial: T) -> Self {
        BySuccessor(vec![initial; 2 * blocks + 1])
    }

    fn at(&mut self, target: Successor) -> &mut T {
        &mut self.0[match target {
            Successor::Exit => 0,
            Successor::Block(block) => 2 * block + 1,
            Successor::Repeat(block) => 2 * block + 2,
        }]
    }
}

pub(super) struct Cfg {
    pub nodes: Vec<Node>,
    listing: SourceOrder,
    /// The node of each block in the listing, if it is reachable.
    block_nodes: Vec<Option<usize>>,
    /// The node that each edge of the listing leads to.
    edge_nodes: Vec<usize>,
}

/// The blocks in the module's order. A block takes the first of its edges whose condition holds.
struct SourceOrder {
    blocks: Vec<BasicBlock>,
    edges: Vec<(Condition, Successor)>,
}

impl Cfg {
    pub fn new(globals: &Globals, function: u32) -> Result<Self> {
        let module = &globals.module;
        let mut listing = SourceOrder::read(globals, function)?;
        let mut order = listing.structured_order(module)?;
        listing.split_large_switches(module, &mut order);
        listing.redirect_back_edges(module, &mut order)?;

        let mut numbers = BySuccessor::new(listing.blocks.len(), None);
        for (node, &target) in order.iter().enumerate() {
            *numbers.at(target) = Some(node);
        }
        let block_nodes: Vec<_> =
            (0..listing.blocks.len()).map(|block| *numbers.at(Successor::Block(block))).collect();
        let edge_nodes =
            listing.edges.iter().map(|&(_, target)| numbers.at(target).unwrap_or_default()).collect();
        let to_node = |&target| match target {
            Successor::Block(block) => Node::Block(listing.blocks[block].clone()),
            Successor::Repeat(block) => Node::Repeat {
                header: block_nodes[block].unwrap_or_default(),
                label: listing.blocks[block].label,
            },
            Successor::Exit => Node::Exit,
        };
        Ok(Cfg { nodes: order.iter().map(to_node).collect(), listing, block_nodes, edge_nodes })
    }

    pub fn first_label(&self) -> u32 {
        self.listing.blocks[0].label
    }

    pub fn instruction_count(&self) -> usize {
        self.listing.blocks.iter().map(|block| block.body.len() + 3).sum()
    }

    pub fn blocks(&self) -> impl Iterator<Item = (usize, &BasicBlock)> {
        self.nodes.iter().enumerate().filter_map(|(node, kind)| match kind {
            Node::Block(block) => Some((node, block)),
            _ => None,
        })
    }

    pub fn node_labelled(&self, module: &Parsed, label: Id) -> Option<usize> {
        self.block_nodes[self.listing.find(module, label).ok()?]
    }

    /// The jumps that end a node, to be tried in order. Lanes that take none go on to the next node.
    pub fn jumps(&self, node: usize) -> impl Iterator<Item = (Condition, usize)> {
        let edges = if let Node::Block(block) = &self.nodes[node] { block.edges.clone() } else { 0..0 };
        let is_inverted = !edges.is_empty()
            && self.listing.edges[edges.start].0 == Condition::Is(true)
            && self.edge_nodes[edges.start] == node + 1;
        edges.skip(is_inverted.into()).filter_map(move |edge| {
            match (self.listing.edges[edge].0, self.edge_nodes[edge]) {
                (Condition::Always, target) if target == node + 1 => None,
                (_, target) if is_inverted => Some((Condition::Is(false), target)),
                jump => Some(jump),
            }
        })
    }
}

impl SourceOrder {
    fn read(globals: &Globals, function: u32) -> Result<Self> {
        let module = &globals.module;
        let blocks =
            split_blocks(module, function).map_err(|error| error.at(module.instruction(function)))?;
        let mut listing = SourceOrder { edges: Vec::with_capacity(2 * blocks.len()), blocks };
        for block in 0..listing.blocks.len() {
            let (start, branch) = (listing.edges.len(), module.instruction(listing.blocks[block].branch));
            listing.read_edges(globals, branch).map_err(|error| error.at(branch))?;
            listing.blocks[block].edges = start..listing.edges.len();
        }
        Ok(listing)
    }

    fn read_edges(&mut self, globals: &Globals, branch: Instruction<'_>) -> Result<()> {
        let mut add = |when, word| {
            let block = self.find(&globals.module, branch.id(word))?;
            self.edges.push((when, Successor::Block(block)));
            Ok(())
        };
        match branch.op {
            Op::Branch => add(Condition::Always, 1),
            Op::BranchConditional => add(Condition::Is(true), 2).and_then(|()| add(Condition::Always, 3)),
            Op::Switch => {
                let Some(selector) = globals.module.definition(branch.id(1)) else {
                    invalid!("{} is undefined", branch.id(1))
                };
                let literal_words = globals.types[globals.ty(selector.id(1))?].words.min(2) as usize;
                for word in (3..branch.words.len()).step_by(literal_words + 1) {
                    add(Condition::Equals(word as u16), word + literal_words)?;
                }
                add(Condition::Always, 2)
            }
            Op::Kill | Op::TerminateInvocation => Ok(()),
            _ => {
                self.edges.push((Condition::Always, Successor::Exit));
                Ok(())
            }
        }
    }

    fn find(&self, module: &Parsed, label: Id) -> Result<usize> {
        let position = module.position_of(label);
        match position.map(|position| self.blocks.binary_search_by_key(&position, |block| block.label)) {
            Some(Ok(block)) => Ok(block),
            _ => invalid!("{label} is not a block of this function"),
        }
    }

    /// Reverse postorder, where a header's merge block is visited first so that it lands after the whole
    /// construct, and likewise the end of a loop and its continue target.
    fn structured_order(&self, module: &Parsed) -> Result<Vec<Successor>> {
        let mut order = Vec::with_capacity(2 * self.blocks.len() + 1);
        order.push(Successor::Exit);
        let mut is_visited = vec![false; self.blocks.len()];
        let mut stack = Vec::with_capacity(2 * self.blocks.len());
        stack.push((Successor::Block(0), false));
        while let Some((target, is_finished)) = stack.pop() {
            match target {
                _ if is_finished => order.push(target),
                Successor::Block(index) if !std::mem::replace(&mut is_visited[index], true) => {
                    let block = &self.blocks[index];
                    stack.push((target, true));
                    stack.extend(self.edges[block.edges.clone()].iter().map(|&(_, target)| (target, false)));
                    let merge = module.instruction(block.body.end);
                    let named = |word| match self.find(module, merge.id(word)) {
                        Ok(block) => Ok((Successor::Block(block), false)),
                        Err(error) => Err(error.at(merge)),
                    };
                    match merge.op {
                        Op::LoopMerge => {
                            stack.extend([named(2)?, (Successor::Repeat(index), true), named(1)?])
                        }
                        Op::SelectionMerge => stack.push(named(1)?),
                        _ => {}
                    }
                }
                _ => {}
            }
        }
        order.reverse();
        Ok(order)
    }

    /// Points each back edge at the end of its loop, and drops from `order` what no edge reaches.
    fn redirect_back_edges(&mut self, module: &Parsed, order: &mut Vec<Successor>) -> Result<()> {
        let mut ranks = BySuccessor::new(self.blocks.len(), 0);
        for (rank, &target) in order.iter().enumerate() {
            *ranks.at(target) = rank;
        }
        let mut is_reached = BySuccessor::new(self.blocks.len(), false);
        *is_reached.at(Successor::Block(0)) = true;
        for (rank, &source) in order.iter().enumerate() {
            let (Successor::Block(block), true) = (source, *is_reached.at(source)) else { continue };
            for (_, target) in &mut self.edges[self.blocks[block].edges.clone()] {
                if let Successor::Block(header) = *target
                    && *ranks.at(*target) <= rank
                {
                    *target = Successor::Repeat(header);
                    if *ranks.at(*target) <= rank || !*is_reached.at(Successor::Block(header)) {
                        let branch = module.instruction(self.blocks[block].branch);
                        return Err(Error::invalid("a branch goes back, but not to the header of its loop")
                            .at(branch));
                    }
                }
                *is_reached.at(*target) = true;
            }
        }
        order.retain(|&target| *is_reached.at(target));
        Ok(())
    }
}

/// A function's blocks, of which there is at least one, without their edges.
fn split_blocks(module: &Parsed, function: u32) -> Result<Vec<BasicBlock>> {
    let mut blocks = Vec::with_capacity(16);
    let (mut label, mut merge) = (None, None);
    for position in function + 1..module.positions().end {
        let op = module.op(position);
        let body_end = match (op, label) {
            (Op::FunctionEnd, None) if !blocks.is_empty() => return Ok(blocks),
            (Op::Label, None) => {
                label = Some(position);
                continue;
            }
            (Op::Label | Op::Function | Op::FunctionEnd, _) => break,
            (Op::LoopMerge | Op::SelectionMerge, Some(_)) => {
                merge = Some(position);
                continue;
            }
            (Op::Branch | Op::BranchConditional | Op::Switch, _) => merge.unwrap_or(position),
            (Op::Return | Op::ReturnValue | Op::Unreachable, _) => position,
            (Op::Kill | Op::TerminateInvocation, _) if position + 1 < module.positions().end => position + 1,
            _ => continue,
        };
        let Some(label) = label.take() else { break };
        blocks.push(BasicBlock { label, body: label + 1..body_end, branch: position, edges: 0..0 });
        merge = None;
    }
    invalid!("a function must be a list of blocks, each from an OpLabel to a branch, and then OpFunctionEnd")
}
