//! Floating-point contraction: turns a sum of a marked product into a fused multiply-add, where that is consistent.
//!
//! Requires: logical code in SSA form.
//! Leaves: no `MayFuse`. No value is renumbered.
//!
//! A product must not be seen both rounded and unrounded: `x * k - floor(x * k)` goes negative if only its first
//! copy is fused. So a sum is fused only if nothing reads any copy of its product rounded.
//!
//! Copies are found by optimistic value numbering, as in Simpson's "Value-Driven Redundancy Elimination" (1996).
//! Taking two values to be equal when they aren't only costs a fusion. So the numbering ignores signs, dominance,
//! the conditions that choose a phi's input, and stores to addresses that aren't plainly the same.

use std::borrow::Cow;
use std::collections::HashMap;

use ahash::RandomState;

use super::remarks::Remarks;
use crate::ir::{
    Access, Class, Code, Flow, Instruction, LaneOp, Logical, MemoryKind, Op, SIGN_BIT, Signature, Table, Val,
    WideOp,
};

fn is_marker(op: Op) -> bool {
    matches!(op, Op::Logical(Logical::MayFuse))
}

pub(super) fn run(code: &mut Cow<'_, Code>, signature: &Signature, remarks: &mut Remarks) {
    if !code.iter().any(|(_, instruction)| is_marker(instruction.op)) {
        return;
    }
    let code = code.to_mut();
    let Survey { is_live, products, sums } = Survey::of(code);
    if !sums.is_empty() && !products.is_empty() {
        let numbers = Numbering::of(code, signature, &is_live);
        let mut rounded: Vec<u64> = products.iter().map(|&product| numbers.get(product)).collect();
        rounded.sort_unstable();
        for &(sum, fused) in sums.iter().rev() {
            if rounded.binary_search(&numbers.of_product(fused.args[0], fused.args[1])).is_ok() {
                remarks.add(|| format!("{sum} is not fused, since a copy of its product is used rounded"));
            } else {
                code.instructions[sum] = fused;
            }
        }
    } else {
        sums.into_iter().for_each(|(sum, fused)| code.instructions[sum] = fused);
    }
    remove_markers(code);
}

fn is_product(op: Op) -> bool {
    matches!(op, Op::Lane(_, LaneOp::MulF32) | Op::Logical(Logical::Wide(WideOp::Mul)))
}

/// What `sum` becomes if it is fused. The first two operands are the factors.
#[inline]
fn fused_form(code: &Code, sum: Val) -> Option<Instruction> {
    let single = |op| Op::Lane(Class::Vector, op);
    let (with_left, with_right) = match code[sum].op {
        Op::Lane(_, LaneOp::AddF32) => (single(LaneOp::FmaF32), single(LaneOp::FmaF32)),
        Op::Lane(_, LaneOp::SubF32) => (single(LaneOp::FmsF32), single(LaneOp::FnmaF32)),
        Op::Logical(Logical::Wide(WideOp::Add)) => {
            (Logical::Wide(WideOp::Fma).into(), Logical::Wide(WideOp::Fma).into())
        }
        _ => return None,
    };
    let [left, right, ..] = code[sum].args;
    let fuse = |op: Op, marker: Val, addend| {
        let [_, x, y, ..] = code[marker].args;
        (is_marker(code[marker].op)).then(|| Instruction::new(op, &[x, y, addend]))
    };
    fuse(with_right, right, left).or_else(|| fuse(with_left, left, right))
}

/// The code as it would be if every marked sum were fused.
struct Survey {
    /// The values that are still needed. Every phi counts as needed.
    is_live: Table<Val, bool>,
    /// The products among them, which are used rounded.
    products: Vec<Val>,
    /// The marked sums among them, last first, and what each becomes.
    sums: Vec<(Val, Instruction)>,
}

impl Survey {
    fn of(code: &Code) -> Self {
        let mut is_live = Table::filled(code.len(), false);
        let (mut products, mut sums) =
            (Vec::with_capacity(code.len() / 4), Vec::with_capacity(code.len() / 4));
        for &input in code.phi_inputs.iter().filter(|input| input.is_some()) {
            is_live[input] = true;
        }
        for (val, instruction) in code.iter().rev() {
            if is_live[val] || instruction.op.effect().is_observable() {
                is_live[val] = true;
                let fused = fused_form(code, val);
                fused.as_ref().unwrap_or(instruction).for_each_operand(|_, operand| is_live[operand] = true);
                sums.extend(fused.map(|fused| (val, fused)));
                products.extend(is_product(instruction.op).then_some(val));
            }
        }
        Survey { is_live, products, sums }
    }
}

fn remove_markers(code: &mut Code) {
    let mut unmarked: Table<Val, Val> = code.instructions.ids().collect();
    for val in code.instructions.ids() {
        let instruction = &mut code.instructions[val];
        if is_marker(instruction.op) {
            unmarked[val] = unmarked[instruction.args[0]];
            *instruction = Instruction::new(Op::Undefined, &[]);
        }
        for arg in &mut instruction.args {
            *arg = unmarked.get(*arg).copied().unwrap_or(Val::NONE);
        }
    }
    code.phi_inputs.iter_mut().filter(|input| input.is_some()).for_each(|input| *input = unmarked[*input]);
}

/// A 64-bit hash of the expression that computes each live value. Zero is a value that hasn't been numbered.
struct Numbering(Table<Val, u64>);

/// Its output differs between hosts, but only the equality of two hashes matters.
const HASHER: RandomState = RandomState::with_seeds(1, 2, 3, 4);

impl Numbering {
    /// The first round takes each loop's phis to keep their initial values, and a second tells apart those that
    /// differ after one trip.
    fn of(code: &Code, signature: &Signature, is_live: &Table<Val, bool>) -> Self {
        let has_loops = code.iter().any(|(_, instruction)| matches!(instruction.op, Op::Flow(Flow::Loop(_))));
        let mut numbers = Numbering(Table::filled(code.len(), 0));
        for _ in 0..=u32::from(has_loops) {
            // The number of what was last stored at each address.
            let mut stored = HashMap::with_hasher(HASHER);
            for val in code.instructions.ids().filter(|&val| is_live[val]) {
                numbers.0[val] = numbers.number(code, signature, val, &mut stored);
            }
        }
        numbers
    }

    fn number(
        &self,
        code: &Code,
        signature: &Signature,
        val: Val,
        stored: &mut HashMap<u64, u64, RandomState>,
    ) -> u64 {
        let Instruction { op, args } = code[val];
        let (x, y, z) = (self.get(args[0]), self.get(args[1]), self.get(args[2]));
        match op {
            Op::Const(_, bits) => HASHER.hash_one(bits & !SIGN_BIT),
            Op::Lane(_, LaneOp::BitXor) if code.constant_bits(args[1]) == Some(SIGN_BIT) => x,
            // A half, or a double's low word, stands for the whole number.
            Op::Lane(_, LaneOp::ToF16 | LaneOp::FromF16) | Op::Logical(Logical::Join | Logical::Split(_)) => {
                x
            }
            _ if is_product(op) => self.of_product(args[0], args[1]),
            Op::Logical(Logical::MayFuse) => self.of_product(args[1], args[2]),
            Op::Lane(_, LaneOp::AddF32 | LaneOp::SubF32)
            | Op::Logical(Logical::Wide(WideOp::Add | WideOp::Sub)) => {
                let [x, y] = [0, 1].map(|i| self.through_marker(code, args[i]));
                HASHER.hash_one((op, x.min(y), x.max(y)))
            }
            Op::Lane(_, lane_op) if lane_op.commutes() => HASHER.hash_one((op, x.min(y), x.max(y), z)),
            Op::Logical(Logical::Load(access)) => {
                let address = address(signature, access, x);
                stored.get(&address).copied().unwrap_or(address)
            }
            Op::Logical(Logical::Store(access)) => {
                stored.insert(address(signature, access, x), y);
                0
            }
            Op::Flow(Flow::Phi { .. }) => self.of_phi(val, code.inputs(val)),
            _ if op.effect().is_observable() => HASHER.hash_one((op, val)),
            _ => HASHER.hash_one((op, x, y, z)),
        }
    }

    fn get(&self, val: Val) -> u64 {
        self.0.get(val).copied().unwrap_or(0)
    }

    /// A sum reads its marker's factors, so the marker itself may not be live, and have no number.
    fn through_marker(&self, code: &Code, val: Val) -> u64 {
        let Instruction { op, args } = code[val];
        if is_marker(op) { self.of_product(args[1], args[2]) } else { self.get(val) }
    }

    fn of_product(&self, x: Val, y: Val) -> u64 {
        let (x, y) = (self.get(x), self.get(y));
        HASHER.hash_one((x.min(y), x.max(y)))
    }

    /// A phi whose inputs are all equal is equal to them.
    fn of_phi(&self, phi: Val, inputs: &[Val]) -> u64 {
        let numbers = inputs
            .iter()
            .filter(|&&input| input != phi)
            .map(|&input| self.get(input))
            .filter(|&number| number != 0);
        let first = numbers.clone().next().unwrap_or(0);
        numbers
            .filter(|&number| number != first)
            .fold(first, |hash, number| HASHER.hash_one((hash, number, 0u8)))
    }
}

/// The number of an address. Every entry of a table counts as one memory.
fn address(signature: &Signature, access: Access, index: u64) -> u64 {
    let memory = match signature.memories[access.memory].kind {
        MemoryKind::TableEntry { table } => table,
        _ => access.memory,
    };
    HASHER.hash_one((Access { memory, ..access }, index))
}
