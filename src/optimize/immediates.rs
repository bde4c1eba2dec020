//! Peephole optimization for the target: constants become immediate operands, and shifts by whole bytes become
//! byte shuffles. Instructions are rewritten in place.
//!
//! Requires: lowered code.
//! Leaves: operands that nothing reads any more, for `schedule` to remove.

use super::target::Capabilities;
use crate::ir::LaneOp::{self, *};
use crate::ir::{Class, Code, Instruction, Machine, Op, Val};

pub(super) fn run(code: &mut Code, target: Capabilities) {
    // Users first, so that patterns find their operands as lowering left them.
    for val in code.instructions.ids().rev() {
        let Instruction { op: Op::Lane(Class::Vector, op), args } = code[val] else { continue };
        let last = op.arity() - 1;
        if let Some((x, control)) = byte_shuffle(code, val).filter(|_| target.has_byte_shuffle) {
            code.instructions[val] = Instruction::new(Machine::LaneImm(Bytes, control), &[x]);
        } else if let Some(bits) = code.constant_bits(args[last]).filter(|_| takes_immediate(op, target)) {
            code.instructions[val] = Instruction::new(Machine::LaneImm(op, bits), &args[..last]);
        }
    }
}

fn takes_immediate(op: LaneOp, target: Capabilities) -> bool {
    op.needs_constant() || op.is_shift() || target.has_memory_operands && op.arity() == 2
}

/// The operand and control of a `Bytes` that does the work of several ops.
fn byte_shuffle(code: &Code, val: Val) -> Option<(Val, u32)> {
    let whole_bytes = |val, shift| code.with_constant(val, shift).filter(|&(_, bits)| bits % 8 == 0);
    let Instruction { op: Op::Lane(_, op), args: [x, y, ..] } = code[val] else { return None };
    match op {
        BitAnd if code.constant_bits(y) == Some(0xFF) => {
            whole_bytes(x, ShrI32).map(|(x, bits)| (x, 1 + bits / 8))
        }
        BitOr => [(x, y), (y, x)].into_iter().find_map(|(left, right)| {
            let ((x, left), (same, right)) = (whole_bytes(left, ShlI32)?, whole_bytes(right, ShrI32)?);
            (x == same && left + right == 32).then(|| (x, 0x4321u16.rotate_left(left / 2).into()))
        }),
        _ => None,
    }
}
