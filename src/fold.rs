//! Constant folding, algebraic simplification and strength reduction, applied to every instruction that the
//! Builder or a pass records.
//!
//! Every rule is exact, up to the sign and payload of a NaN. A rule may record other instructions only if
//! they are simpler, which is why folding ends.

use crate::float_mode::with_ieee_mode;
use crate::ir::LaneOp::*;
use crate::ir::{
    Access, Class, Graph, Half, INFINITY, Instruction, LaneCount, LaneOp, Logical, Machine, MemoryKind, Op,
    SIGN_BIT, SUBGROUP_SIZE, TRUE, Val, WideOp,
};

/// The bits of a lane's position that are zero in a subgroup's first lane.
const LANE_BITS: u32 = SUBGROUP_SIZE - 1;
/// How many levels of an index are searched for constants to move to its offset.
const ADDRESS_DEPTH: u32 = 4;

const ONE: u32 = 1f32.to_bits();
const NEGATIVE_ZERO: u32 = SIGN_BIT;

impl Graph {
    /// The value of `op(args)`: a constant, an existing value, or a new one.
    #[inline]
    pub fn push(&mut self, op: impl Into<Op>, args: &[Val]) -> Val {
        self.push_instruction(Instruction::new(op, args))
    }

    #[inline]
    pub fn push_instruction(&mut self, instruction: Instruction) -> Val {
        let [x, y, z, ..] = instruction.args;
        match instruction.op {
            Op::Lane(class, op) => self.lane(class, op, [x, y, z]),
            Op::Logical(op) => self.fold_logical(op, instruction),
            Op::Machine(op) => self.fold_machine(op, x, y).unwrap_or_else(|| self.record(instruction)),
            Op::Const(class, bits) => self.constant(class, bits),
            Op::Undefined | Op::Flow(_) => self.record(instruction),
        }
    }

    #[inline]
    pub fn binary(&mut self, class: Class, op: LaneOp, x: Val, y: Val) -> Val {
        self.lane(class, op, [x, y, Val::NONE])
    }

    #[inline]
    pub fn with_constant(&mut self, class: Class, op: LaneOp, x: Val, bits: u32) -> Val {
        let y = self.constant(class, bits);
        self.binary(class, op, x, y)
    }

    /// Operands pass to the rules one by one, since an array would go through memory.
    #[inline(always)]
    pub fn lane(&mut self, class: Class, op: LaneOp, [x, y, z]: [Val; 3]) -> Val {
        self.fold_lane(class, op, x, y, z)
    }

    fn fold_lane(&mut self, class: Class, op: LaneOp, x: Val, y: Val, z: Val) -> Val {
        let mut args = [x, y, z];
        let mut bits = [self.code.constant_bits(x), self.code.constant_bits(y), self.code.constant_bits(z)];
        if bits[0].is_some() && (bits[1].is_some() || op.arity() < 2) && (bits[2].is_some() || op.arity() < 3)
        {
            let eval = || op.eval_one(bits.map(Option::unwrap_or_default));
            return self.constant(class, if op.is_float() { with_ieee_mode(eval) } else { eval() });
        }
        // A constant goes last; otherwise the older value goes first.
        if op.commutes() && (bits[0].is_some(), args[0]) > (bits[1].is_some(), args[1]) {
            (args, bits) = ([y, x, z], [bits[1], bits[0], bits[2]]);
        }
        let [x, y, z] = args;
        let folded = match (op, bits[1]) {
            (Select, _) => self.fold_select(class, args, bits),
            (Pack, _) => self.fold_pack(args, bits),
            _ if op.is_float() => self.fold_float(op, args, bits),
            (_, Some(constant)) => self.fold_integer_and_constant(class, op, x, constant),
            (_, None) => self.fold_integers(class, op, x, y, bits[0]),
        };
        folded.unwrap_or_else(|| self.intern(Instruction::new(Op::Lane(class, op), &[x, y, z])))
    }

    fn fold_float(&mut self, op: LaneOp, [x, y, z]: [Val; 3], bits: [Option<u32>; 3]) -> Option<Val> {
        let class = Class::Vector;
        let negated =
            |val| self.code.with_constant(val, BitXor).filter(|&(_, c)| c == SIGN_BIT).map(|(x, _)| x);
        let (op, args) = match (op, bits[1], bits[2]) {
            // Adding +0.0 is no identity: it turns -0.0 into +0.0.
            (AddF32, Some(NEGATIVE_ZERO), _) | (SubF32, Some(0), _) | (MulF32 | DivF32, Some(ONE), _) => {
                return Some(x);
            }
            // A clamp of a value that is known to be in range.
            (MaxF32, Some(0), _) if self.max(x) <= INFINITY => return Some(x),
            (MinF32, Some(limit @ ..=INFINITY), _) if self.max(x) <= limit => return Some(x),
            (DivF32, Some(divisor), _) => {
                return Some(self.with_constant(class, MulF32, x, exact_reciprocal(divisor)?));
            }
            (FmaF32, Some(ONE), _) => (AddF32, [x, z, Val::NONE]),
            (FmsF32, Some(ONE), _) => (SubF32, [x, z, Val::NONE]),
            (FnmaF32, Some(ONE), _) => (SubF32, [z, x, Val::NONE]),
            (FmaF32, _, Some(NEGATIVE_ZERO)) => (MulF32, [x, y, Val::NONE]),
            (FmaF32, ..) => match (negated(x), negated(y), negated(z)) {
                (Some(x), ..) => (FnmaF32, [x, y, z]),
                (_, Some(y), _) => (FnmaF32, [x, y, z]),
                (.., Some(z)) => (FmsF32, [x, y, z]),
                _ => return None,
            },
            (AddF32, ..) => match (negated(x), negated(y)) {
                (_, Some(y)) => (SubF32, [x, y, Val::NONE]),
                (Some(x), _) => (SubF32, [y, x, Val::NONE]),
                _ => return None,
            },
            _ => return None,
        };
        Some(self.lane(class, op, args))
    }

    fn fold_integer_and_constant(&mut self, class: Class, op: LaneOp, x: Val, c: u32) -> Option<Val> {
        let max = self.max(x);
        let is_positive = max < SIGN_BIT;
        let is_first_lane = matches!(self.code[x].op, Op::Machine(Machine::FirstLane));
        let (op, x, c) = match (op, c) {
            (AddI32 | BitOr | BitXor | MaxU32 | AddI16x2 | SubI16x2 | AddSatU16x2 | AddSatU8x4, 0) => {
                return Some(x);
            }
            (MulI32, 1) | (DivU32, 0 | 1) | (MulI16x2, 0x0001_0001) | (Bytes, 0x4321) => return Some(x),
            (_, 0) if op.is_shift() => return Some(x),
            (BitAnd, _) if self.possible_bits(x) & !c == 0 => return Some(x),
            (BitAnd, _) if is_first_lane && c & LANE_BITS != 0 => (op, x, c & !LANE_BITS),
            (BitAnd, _) if is_first_lane && c == !LANE_BITS => return Some(x),
            (MinU32, _) if max <= c => return Some(x),
            (MinI32, _) if max <= c && c < SIGN_BIT => return Some(x),
            (MaxI32, _) if is_positive && c.cast_signed() <= 0 => return Some(x),

            (MulI32 | MulHighU32 | MinU32 | MulI16x2 | MulHighU16x2, 0) => {
                return Some(self.constant(class, 0));
            }
            (BitAnd, _) if self.possible_bits(x) & c == 0 => return Some(self.constant(class, 0)),
            (BitAnd, ..SUBGROUP_SIZE) if self.code[x].op == Machine::FirstLane.into() => {
                return Some(self.constant(class, 0));
            }
            (ShrI32, _) if max.wrapping_shr(c) == 0 => return Some(self.constant(class, 0)),
            (EqI32, _) if max < c => return Some(self.constant(class, 0)),
            (GtI32, _) if max <= c && c < SIGN_BIT => return Some(self.constant(class, 0)),
            (GtI32, _) if is_positive && c >= SIGN_BIT => return Some(self.constant(class, TRUE)),
            (LeU32, _) if max <= c => return Some(self.constant(class, TRUE)),
            (BitOr, TRUE) => return Some(self.constant(class, TRUE)),

            (ShlI32 | ShrI32 | SraI32, 32..) => (op, x, c % 32),
            (SraI32, _) if is_positive => (ShrI32, x, c),
            // Xor with a constant that isn't negative keeps the sign.
            (SraI32, 31) => (op, self.code.with_constant(x, BitXor).filter(|&(_, c)| c < SIGN_BIT)?.0, c),
            (SubI32, _) => (AddI32, x, c.wrapping_neg()),
            (BitClear, _) => (BitAnd, x, !c),
            (LeU32, 0) => (EqI32, x, 0),
            (MulI32, _) if c.is_power_of_two() => (ShlI32, x, c.ilog2()),
            (DivU32, _) if c.is_power_of_two() => (ShrI32, x, c.ilog2()),
            (DivU32, _) => return Some(self.divide_by_constant(class, x, c)),

            (AddI32 | MulI32 | BitAnd | BitOr | BitXor, _) => {
                let (x, inner) = self.code.with_constant(x, op)?;
                (op, x, op.eval_one([inner, c, 0]))
            }
            (ShlI32 | ShrI32, _) => {
                let (x, inner) = self.code.with_constant(x, op).filter(|&(_, inner)| inner + c < 32)?;
                (op, x, inner + c)
            }
            _ => return None,
        };
        Some(self.with_constant(class, op, x, c))
    }

    /// Granlund and Montgomery, "Division by invariant integers using multiplication" (1994).
    fn divide_by_constant(&mut self, class: Class, x: Val, divisor: u32) -> Val {
        let shift = divisor.ilog2();
        let scale = 1u128 << (32 + shift);
        let multiplier = scale.div_ceil(divisor.into());
        let error = multiplier * u128::from(divisor) - scale;
        let quotient = if error * u128::from(self.max(x)) < scale {
            self.with_constant(class, MulHighU32, x, multiplier as u32)
        } else {
            // The multiplier needs 33 bits. Its top bit adds `x` to the product, and `high + (x - high) / 2` is half
            // that sum without overflow.
            let high = self.with_constant(class, MulHighU32, x, (2 * scale).div_ceil(divisor.into()) as u32);
            let gap = self.binary(class, SubI32, x, high);
            let half_gap = self.with_constant(class, ShrI32, gap, 1);
            self.binary(class, AddI32, high, half_gap)
        };
        self.with_constant(class, ShrI32, quotient, shift)
    }

    fn fold_integers(
        &mut self,
        class: Class,
        op: LaneOp,
        x: Val,
        y: Val,
        x_bits: Option<u32>,
    ) -> Option<Val> {
        let (op, x, y) = match (op, x_bits) {
            (BitAnd | BitOr | MinI32 | MaxI32 | MinU32 | MaxU32, _) if x == y => return Some(x),
            (SubI32 | BitXor | BitClear | GtI32, _) if x == y => return Some(self.constant(class, 0)),
            (EqI32 | LeU32, _) if x == y => return Some(self.constant(class, TRUE)),
            (BitClear | ShlI32 | ShrI32 | SraI32 | DivU32, Some(0)) => return Some(x),
            // A remainder and its multiple add up to the dividend again.
            (AddI32, _) => return self.minuend(x, y).or_else(|| self.minuend(y, x)),
            (BitClear, Some(TRUE)) => (BitXor, y, x),
            (LeU32, Some(0)) => return Some(self.constant(class, TRUE)),
            (LeU32, Some(c)) if self.max(y) < c => return Some(self.constant(class, 0)),
            (GtI32, Some(0)) if self.max(y) < SIGN_BIT => return Some(self.constant(class, 0)),
            (GtI32, Some(c)) if self.max(y) < c && c < SIGN_BIT => return Some(self.constant(class, TRUE)),
            (BitAnd, _) => match (self.code.complement_of(x), self.code.complement_of(y)) {
                (_, Some(y)) => (BitClear, x, y),
                (Some(x), _) => (BitClear, y, x),
                _ => return None,
            },
            (BitClear, _) => (BitAnd, x, self.code.complement_of(y)?),
            _ => return None,
        };
        Some(self.binary(class, op, x, y))
    }

    /// `x`, if `difference` is `x - subtrahend`.
    fn minuend(&self, difference: Val, subtrahend: Val) -> Option<Val> {
        let Instruction { op, args: [x, y, ..] } = self.code[difference];
        (matches!(op, Op::Lane(_, SubI32)) && y == subtrahend).then_some(x)
    }

    /// These rules are what shrinks a divergent boolean phi, `(old & !mask) | (new & mask)`.
    fn fold_select(&mut self, class: Class, [mask, x, y]: [Val; 3], bits: [Option<u32>; 3]) -> Option<Val> {
        let is_undefined = |val: Val| self.code[val].op == Op::Undefined;
        Some(match bits {
            [Some(0), ..] => y,
            [Some(_), ..] => x,
            _ if x == y || is_undefined(y) => x,
            _ if is_undefined(x) => y,
            _ if y == mask => self.binary(class, BitAnd, mask, x),
            _ if x == mask => self.binary(class, BitOr, mask, y),
            [_, _, Some(0)] => self.binary(class, BitAnd, mask, x),
            [_, Some(0), _] => self.binary(class, BitClear, y, mask),
            [_, Some(TRUE), _] => self.binary(class, BitOr, mask, y),
            [_, _, Some(TRUE)] => {
                let cleared = self.binary(class, BitClear, mask, x);
                self.with_constant(class, BitXor, cleared, TRUE)
            }
            _ => self.lane(class, Select, [self.code.complement_of(mask)?, y, x]),
        })
    }

    fn fold_pack(&mut self, [x, y, shift]: [Val; 3], bits: [Option<u32>; 3]) -> Option<Val> {
        let is_simpler_apart = bits[0] == Some(0) || bits[1].is_some() || bits[2] == Some(0);
        is_simpler_apart.then(|| {
            let shifted = self.binary(Class::Vector, ShlI32, y, shift);
            self.binary(Class::Vector, BitOr, x, shifted)
        })
    }

    fn fold_logical(&mut self, op: Logical, mut instruction: Instruction) -> Val {
        let [x, y, z, ..] = instruction.args;
        let folded = match op {
            Logical::LaneCount => match self.signature.lane_count {
                LaneCount::Exactly(count) => Some(self.constant(Class::Vector, count)),
                _ => None,
            },
            Logical::Load(access) => {
                let (access, index) = self.fold_address(access, x);
                instruction = Instruction::new(Logical::Load(access), &[index]);
                self.fold_load(access)
            }
            Logical::Store(access) => {
                let (access, index) = self.fold_address(access, x);
                instruction = Instruction::new(Logical::Store(access), &[index, y]);
                None
            }
            Logical::Split(half) => {
                let wide = self.code[x];
                (wide.op == Logical::Join.into()).then(|| wide.args[half as usize])
            }
            Logical::Join => {
                self.common_source([x, y], |half| Logical::Split(half).into()).map(|args| args[0])
            }
            Logical::MayFuse => {
                // A constant product has been rounded, and so has any copy of it.
                let is_constant = |val| self.code.constant_bits(val).is_some();
                let is_wide_constant =
                    self.code[x].op == Logical::Join.into() && self.code[x].operands().all(is_constant);
                (is_constant(x) || is_wide_constant).then_some(x)
            }
            Logical::Greatest => self.code.constant_bits(x).map(|_| x),
            Logical::Wide(op) => self.fold_wide(op, [x, y, z]),
            _ => None,
        };
        folded.unwrap_or_else(|| self.record(instruction))
    }

    /// Moves constants from the index to the offset, so that neighbouring accesses share an index.
    /// An access at a constant address has stride zero.
    fn fold_address(&mut self, access: Access, index: Val) -> (Access, Val) {
        let offset_by =
            |elements| u32::try_from(access.address(elements)).ok().filter(|&offset| offset < SIGN_BIT);
        if access.stride == 0 || self.code.constant_bits(index).is_some() {
            // Memories are under 2 GiB, so an offset that saturates is still out of bounds.
            let offset = offset_by(self.code.constant_bits(index).unwrap_or(0)).unwrap_or(SIGN_BIT - 4);
            return (Access { stride: 0, offset, ..access }, self.constant(Class::Vector, 0));
        }
        match self.constant_term(index, ADDRESS_DEPTH) {
            0 => (access, index),
            elements => match offset_by(elements) {
                Some(offset) => {
                    (Access { offset, ..access }, self.without_constant_term(index, ADDRESS_DEPTH))
                }
                None => (access, index),
            },
        }
    }

    /// The sum or the multiple that an index is, unless it may wrap. An index wraps and an address doesn't, so a
    /// constant moves out of no other.
    fn unwrapped_parts(&self, index: Val) -> Option<(LaneOp, Val, Val)> {
        let Instruction { op: Op::Lane(_, op), args: [x, y, ..] } = self.code[index] else { return None };
        let highest = match (op, self.code.constant_bits(y)) {
            (AddI32, _) => self.max(x).checked_add(self.max(y)),
            (MulI32, Some(factor)) => self.max(x).checked_mul(factor),
            (ShlI32, Some(shift)) => self.max(x).checked_mul(1 << (shift % 32)),
            _ => None,
        };
        highest.map(|_| (op, x, y))
    }

    /// The constant that is left when `depth` levels of an index are multiplied out.
    fn constant_term(&self, index: Val, depth: u32) -> u32 {
        match self.unwrapped_parts(index).filter(|_| depth > 0) {
            Some((AddI32, x, y)) => self.constant_term(x, depth - 1) + self.constant_term(y, depth - 1),
            Some((op, x, y)) => op.eval_one([self.constant_term(x, depth - 1), self.max(y), 0]),
            None => self.code.constant_bits(index).unwrap_or(0),
        }
    }

    fn without_constant_term(&mut self, index: Val, depth: u32) -> Val {
        if self.constant_term(index, depth) == 0 {
            return index;
        }
        let Some((op, x, y)) = self.unwrapped_parts(index) else { return self.constant(Class::Vector, 0) };
        let x = self.without_constant_term(x, depth - 1);
        let y = if op == AddI32 { self.without_constant_term(y, depth - 1) } else { y };
        self.binary(Class::Vector, op, x, y)
    }

    fn fold_load(&mut self, access: Access) -> Option<Val> {
        let MemoryKind::Constants(bytes) = &self.signature.memories[access.memory].kind else { return None };
        if access.stride != 0 {
            return None;
        }
        let start = access.offset as usize;
        let found = bytes.get(start..start + access.width.bytes() as usize).unwrap_or_default();
        let bits = found.iter().rev().fold(0, |bits, &byte| bits << 8 | u32::from(byte));
        Some(self.constant(Class::Vector, bits))
    }

    fn fold_wide(&mut self, op: WideOp, args: [Val; 3]) -> Option<Val> {
        let mut operands = [0; 3];
        for (operand, &arg) in operands.iter_mut().zip(&args[..op.arity()]) {
            let Instruction { op: Op::Logical(Logical::Join), args: [low, high, ..] } = self.code[arg] else {
                return None;
            };
            *operand =
                u64::from(self.code.constant_bits(high)?) << 32 | u64::from(self.code.constant_bits(low)?);
        }
        let [bits] = with_ieee_mode(|| op.eval(|i| [operands[i]]));
        let halves = [bits as u32, (bits >> 32) as u32].map(|half| self.constant(Class::Vector, half));
        Some(self.push(Logical::Join, &halves))
    }

    fn fold_machine(&mut self, op: Machine, x: Val, y: Val) -> Option<Val> {
        let bits = self.code.constant_bits(x);
        match op {
            Machine::FirstLane if self.signature.lane_count.last_subgroup() == 0 => {
                Some(self.constant(Class::Scalar, 0))
            }
            Machine::Iota(0) => Some(self.constant(Class::Vector, 0)),
            Machine::Splat => Some(self.constant(Class::Vector, bits?)),
            Machine::Extract if self.code[x].op == Machine::Splat.into() => Some(self.code[x].args[0]),
            Machine::Extract => Some(self.constant(Class::Scalar, bits?)),
            Machine::Greatest => bits.map(|_| x),
            Machine::MaskBits => Some(self.constant(Class::Scalar, bits? & 0xFF)),
            Machine::Permute | Machine::Swizzle(_) => bits.map(|_| x),
            Machine::Zip(_) if bits.is_some() && x == y => Some(x),
            Machine::Zip(Half::High) if bits.is_some() && self.code.constant_bits(y).is_some() => {
                Some(self.push(Machine::Zip(Half::Low), &[x, y]))
            }
            Machine::Zip(half) => {
                self.common_source([x, y], |half| Machine::Unzip(half).into()).map(|args| args[half as usize])
            }
            _ => None,
        }
    }

    /// The operands that `low` and `high` share, if they are the two halves of one `op`.
    fn common_source(&self, [low, high]: [Val; 2], op: impl Fn(Half) -> Op) -> Option<[Val; 2]> {
        let (low, high) = (self.code[low], self.code[high]);
        (low.op == op(Half::Low) && high.op == op(Half::High) && low.args == high.args)
            .then(|| [low.args[0], low.args[1]])
    }
}

/// `1 / x`, if `x` is a power of two and both are normal, so that multiplying by it is dividing by `x`.
fn exact_reciprocal(bits: u32) -> Option<u32> {
    let exponent = bits >> 23 & 0xFF;
    (bits << 9 == 0 && (1..254).contains(&exponent)).then(|| bits & SIGN_BIT | (254 - exponent) << 23)
}
