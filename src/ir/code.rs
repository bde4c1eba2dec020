//! A list of instructions, and the patterns that passes look for in it.

use super::constants::TRUE;
use super::instruction::{Instruction, Val};
use super::lane_op::LaneOp;
use super::op::{Flow, Label, Machine, Op};
use super::table::Table;

/// A list of instructions.
#[derive(Clone, Debug)]
pub(crate) struct Code {
    pub instructions: Table<Val, Instruction>,
    pub phi_inputs: Vec<Val>,
    pub label_count: usize,
}

impl Code {
    pub fn with_capacity(capacity: usize) -> Self {
        Code {
            instructions: Table::with_capacity(capacity),
            phi_inputs: Vec::with_capacity(capacity / 4),
            label_count: 0,
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.instructions.len()
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Val, &Instruction)> {
        self.instructions.iter()
    }

    pub fn new_label(&mut self) -> Label {
        self.label_count += 1;
        Label::new(self.label_count - 1)
    }

    /// Where each block or loop ends.
    pub fn region_ends(&self) -> Table<Label, Val> {
        let mut ends = Table::filled(self.label_count, Val::NONE);
        if self.label_count > 0 {
            for (val, instruction) in self.iter() {
                if let Op::Flow(Flow::End(label) | Flow::Repeat(label)) = instruction.op {
                    ends[label] = val;
                }
            }
        }
        ends
    }

    /// A phi's input on each edge. Other values have none.
    #[inline]
    pub fn inputs(&self, val: Val) -> &[Val] {
        match self[val].op {
            Op::Flow(Flow::Phi { first_input, input_count, .. }) => {
                &self.phi_inputs[first_input as usize..][..input_count as usize]
            }
            _ => &[],
        }
    }

    /// The phis of the `End` or `Loop` at `marker`.
    pub fn phis(&self, marker: Val) -> impl Iterator<Item = Val> + '_ {
        (marker.index() + 1..self.len())
            .map(Val::new)
            .take_while(|&val| matches!(self[val].op, Op::Flow(Flow::Phi { .. })))
    }

    /// The fields that follow a scheduled record, and which word each is.
    #[inline]
    pub fn fields(&self, record: Val) -> impl Iterator<Item = (Val, u8)> + '_ {
        (record.index() + 1..self.len()).map(Val::new).map_while(|val| match self[val].op {
            Op::Machine(Machine::Field(index)) => Some((val, index)),
            _ => None,
        })
    }

    /// Calls `visit(position, value)` for each read, in order. A phi reads each input where that edge leaves from.
    #[inline]
    pub fn for_each_read(&self, mut visit: impl FnMut(Val, Val)) {
        let mut joins = Joins::new(self);
        for (position, instruction) in self.iter() {
            instruction.for_each_operand(|_, operand| visit(position, operand));
            if let Op::Flow(flow) = instruction.op {
                joins.leave(position, flow).for_each(|input| visit(position, input));
            }
        }
    }

    #[inline]
    pub fn constant_bits(&self, val: Val) -> Option<u32> {
        match self.instructions.get(val)?.op {
            Op::Const(_, bits) => Some(bits),
            _ => None,
        }
    }

    /// `(x, c)`, if `val` is `op(x, c)` for a constant `c`.
    #[inline]
    pub fn with_constant(&self, val: Val, op: LaneOp) -> Option<(Val, u32)> {
        let Instruction { op: found, args: [x, y, ..] } = *self.instructions.get(val)?;
        matches!(found, Op::Lane(_, found) if found == op).then(|| Some((x, self.constant_bits(y)?)))?
    }

    /// `x`, if `val` is `!x`.
    #[inline]
    pub fn complement_of(&self, val: Val) -> Option<Val> {
        self.with_constant(val, LaneOp::BitXor).filter(|&(_, bits)| bits == TRUE).map(|(x, _)| x)
    }
}

impl std::ops::Index<Val> for Code {
    type Output = Instruction;

    #[inline]
    fn index(&self, val: Val) -> &Instruction {
        &self.instructions[val]
    }
}

/// Follows a forward walk, and tells which values the phis read on each edge.
pub(crate) struct Joins<'a> {
    code: &'a Code,
    /// Where each label's phis are, and how many of its edges have been seen. A loop's is its end until it starts.
    markers: Table<Label, (Val, usize)>,
}

impl<'a> Joins<'a> {
    pub fn new(code: &'a Code) -> Self {
        Joins { code, markers: code.region_ends().values().map(|&end| (end, 0)).collect() }
    }

    /// Where a loop ends, if the walk has not yet entered it.
    pub fn end_of(&self, label: Label) -> Val {
        self.markers[label].0
    }

    /// The inputs on the edge that leaves from `flow`, if one does.
    #[inline]
    pub fn leave(&mut self, position: Val, flow: Flow) -> impl Iterator<Item = Val> + use<'a> {
        let label = match flow {
            Flow::Break(label, _) | Flow::End(label) | Flow::Repeat(label) => Some(label),
            Flow::Loop(label) => {
                self.markers[label].0 = position;
                Some(label)
            }
            Flow::Block(_) | Flow::Phi { .. } | Flow::Nop => None,
        };
        let code = self.code;
        let join = label.map(|label| {
            let (marker, edge) = self.markers[label];
            self.markers[label].1 += 1;
            code.phis(marker).filter_map(move |phi| code.inputs(phi).get(edge).copied())
        });
        join.into_iter().flatten().filter(|input| input.is_some())
    }
}
