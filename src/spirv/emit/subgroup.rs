//! Ops between the eight lanes of a subgroup, and the built-ins that describe it.

use smallvec::smallvec;
use spirv::{BuiltIn, GroupOperation, Op};

use super::float::Float;
use super::int::{Int, Sign};
use super::{ShaderEmitter, Words};
use crate::builder::{Builder, F32, F64, Mask, Reduction, Scope, U32};
use crate::ir::SUBGROUP_SIZE;
use crate::math;
use crate::spirv::analyze::types::{Scalar, TypeId};
use crate::spirv::error::{Result, invalid, unsupported};
use crate::spirv::instruction::{Id, Instruction, is_group_arithmetic};

const ALL_LANES: u32 = (1 << SUBGROUP_SIZE) - 1;

impl<'b> ShaderEmitter<'_, 'b> {
    pub(super) fn subgroup(&mut self, instruction: Instruction<'_>, ty: TypeId) -> Result<Words<'b>> {
        use Op::*;
        let (op, b) = (instruction.op, self.builder);
        // The ops of the older extensions have no scope before their operands.
        let has_scope =
            (GroupNonUniformElect..=GroupNonUniformQuadSwap).contains(&op) || op == GroupNonUniformRotateKHR;
        if has_scope && self.globals.integer_constant(instruction.id(3))? != spirv::Scope::Subgroup as u64 {
            unsupported!("a group op whose scope isn't the subgroup");
        }
        let operands = instruction.shifted(3 + usize::from(has_scope));
        let answer = match op {
            GroupNonUniformElect => b.subgroup_lane().eq(b.first_active_lane()),
            GroupNonUniformAll | SubgroupAllKHR => b.ballot(!self.mask(operands.id(0))?).eq(0),
            GroupNonUniformAny | SubgroupAnyKHR => b.ballot(self.mask(operands.id(0))?).ne(0),
            GroupNonUniformAllEqual | SubgroupAllEqualKHR => {
                b.ballot(!self.equals_first(operands.id(0))?).eq(0)
            }
            GroupNonUniformQuadAllKHR => quad_ballot(b, !self.mask(operands.id(0))?).eq(0),
            GroupNonUniformQuadAnyKHR => quad_ballot(b, self.mask(operands.id(0))?).ne(0),
            GroupNonUniformInverseBallot => has_bit(self.ballot(operands.id(0))?, b.subgroup_lane()),
            GroupNonUniformBallotBitExtract => {
                has_bit(self.ballot(operands.id(0))?, self.index(operands.id(1))?)
            }
            GroupNonUniformBallot
            | SubgroupBallotKHR
            | GroupNonUniformBallotBitCount
            | GroupNonUniformBallotFindLSB
            | GroupNonUniformBallotFindMSB => return self.ballot_op(operands, ty),
            op if is_group_arithmetic(op) => return self.reduce(operands, ty),
            _ => {
                let (value, lane) =
                    (self.components(operands.id(0), self.scalar_of(ty)?)?, self.source_lane(operands)?);
                return Ok(self.words(value).iter().map(|&word| b.shuffle(word, lane)).collect());
            }
        };
        Ok(smallvec![answer.as_u32()])
    }

    /// The bits of a ballot that stand for lanes.
    fn ballot(&mut self, id: Id) -> Result<U32<'b>> {
        Ok(self.int(id, Sign::Unsigned)?.word() & ALL_LANES)
    }

    fn ballot_op(&mut self, operands: Instruction<'_>, ty: TypeId) -> Result<Words<'b>> {
        let b = self.builder;
        let int = |word| Int::Word(word, Sign::Unsigned);
        let result = match operands.op {
            Op::GroupNonUniformBallotBitCount => {
                let counted = self.ballot(operands.id(1))? & lanes_in(b, self.scope(operands)?);
                int(counted.count_ones())
            }
            Op::GroupNonUniformBallotFindLSB => int(self.ballot(operands.id(0))?).lowest_one(),
            Op::GroupNonUniformBallotFindMSB => int(self.ballot(operands.id(0))?).highest_one(),
            _ => {
                let bits = b.ballot(self.mask(operands.id(0))?);
                return self.int_words(ty, std::iter::once(bits).chain(self.zeros(3)).map(int));
            }
        };
        self.int_words(ty, [result])
    }

    fn equals_first(&mut self, id: Id) -> Result<Mask<'b>> {
        let b = self.builder;
        let (first, all) = (b.first_active_lane(), b.mask(true));
        Ok(match self.scalars(id)? {
            (Scalar::Float { .. }, _) => {
                self.floats(id)?.iter().fold(all, |all, &x| all & x.eq(shuffle_float(x, first)))
            }
            (_, words) => words.iter().fold(all, |all, &word| all & word.eq(b.shuffle(word, first))),
        })
    }

    /// The lane that a broadcast or a shuffle reads.
    fn source_lane(&mut self, operands: Instruction<'_>) -> Result<U32<'b>> {
        use Op::*;
        if matches!(operands.op, GroupNonUniformBroadcastFirst | SubgroupFirstInvocationKHR) {
            return Ok(self.builder.first_active_lane());
        }
        let (own, operand) = (self.builder.subgroup_lane(), self.index(operands.id(1))?);
        Ok(match operands.op {
            GroupNonUniformShuffleXor => own ^ operand,
            GroupNonUniformShuffleUp => own - operand,
            GroupNonUniformShuffleDown => own + operand,
            GroupNonUniformQuadBroadcast => own & !3 | operand & 3,
            GroupNonUniformQuadSwap => own ^ (operand + 1),
            GroupNonUniformRotateKHR => {
                let cluster =
                    if operands.words.len() > 2 { self.cluster_size(operands.id(2))? } else { SUBGROUP_SIZE };
                // The distance wraps, so its low bits count however large it is.
                let distance = self.int(operands.id(1), Sign::Unsigned)?.word();
                own & !(cluster - 1) | (own + distance) & (cluster - 1)
            }
            _ => operand,
        })
    }

    fn cluster_size(&self, id: Id) -> Result<u32> {
        match self.globals.integer_constant(id)? {
            // A larger cluster is accepted, since a shader may have code for larger subgroups that it doesn't run.
            size if size.is_power_of_two() => Ok(size.min(SUBGROUP_SIZE.into()) as u32),
            size => invalid!("a cluster of {size} lanes"),
        }
    }

    /// Reads the operands of an op that has a group operation, a value and perhaps a cluster size.
    fn scope(&self, operands: Instruction<'_>) -> Result<Scope> {
        Ok(match GroupOperation::from_u32(operands.word(0)) {
            Some(GroupOperation::Reduce) => Scope::Subgroup,
            Some(GroupOperation::InclusiveScan) => Scope::Inclusive,
            Some(GroupOperation::ExclusiveScan) => Scope::Exclusive,
            Some(GroupOperation::ClusteredReduce) => Scope::Cluster(self.cluster_size(operands.id(2))?),
            _ => unsupported!("group operation {}", operands.word(0)),
        })
    }

    fn reduce(&mut self, operands: Instruction<'_>, ty: TypeId) -> Result<Words<'b>> {
        let (b, id) = (self.builder, operands.id(1));
        let (reduction, scope, scalar) = (reduction(operands.op), self.scope(operands)?, self.scalar_of(ty)?);
        match (scalar, reduction) {
            (Scalar::Bool, Reduction::And | Reduction::Or | Reduction::Xor) => {
                Ok(self.masks(id)?.iter().map(|x| b.reduce(reduction, scope, x.as_u32())).collect())
            }
            (Scalar::Float { .. }, _) => {
                let floats = self.floats(id)?;
                self.float_words(
                    ty,
                    floats.into_iter().map(|x| reduce_float(b, reduction, scope, x, self.modes.orders_zeros)),
                )
            }
            _ => {
                let ints = self
                    .ints(id, Sign::signed_if(matches!(reduction, Reduction::MinI32 | Reduction::MaxI32)))?;
                self.int_words(
                    ty,
                    ints.into_iter().map(|x| reduce_int(b, reduction, scope, x, scalar.bits())),
                )
            }
        }
    }
}

/// The first word of a built-in that means the same in every stage. Its other words are zero.
pub(crate) fn lane_built_in(b: &Builder, built_in: BuiltIn) -> Option<U32<'_>> {
    use BuiltIn::*;
    let below = || (b.u32(1) << b.subgroup_lane()) - 1;
    Some(match built_in {
        SubgroupSize => b.u32(SUBGROUP_SIZE),
        SubgroupLocalInvocationId => b.subgroup_lane(),
        SubgroupEqMask => below() + 1,
        SubgroupLtMask => below(),
        SubgroupLeMask => below() * 2 + 1,
        SubgroupGeMask => below() ^ ALL_LANES,
        SubgroupGtMask => (below() * 2 + 1) ^ ALL_LANES,
        DeviceIndex => b.u32(0),
        _ => return None,
    })
}

fn reduction(op: Op) -> Reduction {
    use Op::*;
    match op {
        GroupNonUniformIAdd => Reduction::AddI32,
        GroupNonUniformFAdd => Reduction::AddF32,
        GroupNonUniformIMul => Reduction::MulI32,
        GroupNonUniformFMul => Reduction::MulF32,
        GroupNonUniformSMin => Reduction::MinI32,
        GroupNonUniformUMin => Reduction::MinU32,
        GroupNonUniformFMin => Reduction::MinF32,
        GroupNonUniformSMax => Reduction::MaxI32,
        GroupNonUniformUMax => Reduction::MaxU32,
        GroupNonUniformFMax => Reduction::MaxF32,
        GroupNonUniformBitwiseAnd | GroupNonUniformLogicalAnd => Reduction::And,
        GroupNonUniformBitwiseOr | GroupNonUniformLogicalOr => Reduction::Or,
        _ => Reduction::Xor,
    }
}

/// A bit for each active lane of this lane's quad where `condition` holds.
pub(super) fn quad_ballot<'b>(b: &'b Builder, condition: Mask<'b>) -> U32<'b> {
    b.ballot(condition) & lanes_in(b, Scope::Cluster(4))
}

fn has_bit<'b>(ballot: U32<'b>, lane: U32<'b>) -> Mask<'b> {
    (ballot >> lane.min(SUBGROUP_SIZE) & 1).ne(0)
}

/// A bit for each lane that is in `scope` for this one, active or not.
fn lanes_in(b: &Builder, scope: Scope) -> U32<'_> {
    let own = b.subgroup_lane();
    match scope {
        Scope::Subgroup => b.u32(ALL_LANES),
        Scope::Cluster(size) => b.u32((1 << size) - 1) << (own & !(size - 1)),
        Scope::Inclusive => (b.u32(2) << own) - 1,
        Scope::Exclusive => (b.u32(1) << own) - 1,
    }
}

/// Each lane's number, and whether its value counts toward this lane's result. [`Builder::reduce`] has no 64-bit form,
/// so wide reductions fold over these.
fn contributors(b: &Builder, scope: Scope) -> impl Iterator<Item = (U32<'_>, Mask<'_>)> {
    let lanes = b.ballot(b.mask(true)) & lanes_in(b, scope);
    (0..SUBGROUP_SIZE).map(move |lane| (b.u32(lane), has_bit(lanes, b.u32(lane))))
}

fn shuffle_float<'b>(x: Float<'b>, lane: U32<'b>) -> Float<'b> {
    match x {
        Float::Single(x) => lane.builder().shuffle(x, lane).into(),
        Float::Double(x) => {
            F64::from_words(x.to_words().map(|word| lane.builder().shuffle(word, lane))).into()
        }
    }
}

fn reduce_float<'b>(
    b: &'b Builder,
    reduction: Reduction,
    scope: Scope,
    x: Float<'b>,
    orders_zeros: bool,
) -> Float<'b> {
    let (identity, combine): (f64, fn(Float<'b>, Float<'b>) -> Float<'b>) = match (x, reduction) {
        (Float::Single(x), Reduction::MinF32 | Reduction::MaxF32) if orders_zeros => {
            return reduce_in_total_order(reduction, scope, x).into();
        }
        (Float::Single(x), _) => return b.reduce(reduction, scope, x.as_u32()).as_f32().into(),
        (_, Reduction::MulF32) => (1.0, |x, y| x * y),
        (_, Reduction::MinF32) => (f64::INFINITY, Float::ordered_min),
        (_, Reduction::MaxF32) => (f64::NEG_INFINITY, Float::ordered_max),
        _ => (0.0, |x, y| x + y),
    };
    contributors(b, scope).fold(x.like(identity), |total, (lane, contributes)| {
        Float::select(contributes, combine(total, shuffle_float(x, lane)), total)
    })
}

/// A minimum or a maximum that ignores NaNs and takes -0 to be less than +0, done on integers that sort that way.
fn reduce_in_total_order(reduction: Reduction, scope: Scope, x: F32<'_>) -> F32<'_> {
    let b = x.builder();
    // It inverts the magnitude of a negative number, so it is its own inverse.
    let flip = |bits| -> U32<'_> { bits ^ (U32::as_i32(bits) >> 31).as_u32() >> 1 };
    let (reduction, identity) = match reduction {
        Reduction::MinF32 => (Reduction::MinI32, f32::INFINITY),
        _ => (Reduction::MaxI32, f32::NEG_INFINITY),
    };
    let keys = flip(x.is_nan().select(b.f32(identity), x).as_u32());
    // An exclusive scan starts with the integers' identity, which is beyond infinity.
    let [least, greatest] = [f32::NEG_INFINITY, f32::INFINITY].map(|end| flip(b.f32(end).as_u32()).as_i32());
    flip(b.reduce(reduction, scope, keys).as_i32().max(least).min(greatest).as_u32()).as_f32()
}

fn reduce_int<'b>(b: &'b Builder, reduction: Reduction, scope: Scope, x: Int<'b>, bits: u32) -> Int<'b> {
    let (least, greatest) = x.range(bits);
    let (identity, combine): (Int<'b>, fn(Int<'b>, Int<'b>) -> Int<'b>) = match (x, reduction) {
        // The identity of a signed minimum or maximum is out of a narrow type's range.
        (Int::Word(word, Sign::Signed), _) if bits < 32 => {
            return Int::Word(b.reduce(reduction, scope, word), Sign::Signed).clamp(least, greatest);
        }
        (Int::Word(word, sign), _) => return Int::Word(b.reduce(reduction, scope, word), sign),
        (_, Reduction::MulI32) => (x.like(1), |x, y| x * y),
        (_, Reduction::MinI32 | Reduction::MinU32) => (greatest, Int::min),
        (_, Reduction::MaxI32 | Reduction::MaxU32) => (least, Int::max),
        (_, Reduction::And) => (greatest, |x, y| x & y),
        (_, Reduction::Or) => (least, |x, y| x | y),
        (_, Reduction::Xor) => (least, |x, y| x ^ y),
        _ => (least, |x, y| x + y),
    };
    contributors(b, scope).fold(identity, |total, (lane, contributes)| {
        let other = math::U64::from_words(x.long().to_words().map(|word| b.shuffle(word, lane)));
        Int::select(contributes, combine(total, Int::Long(other, x.sign())), total)
    })
}
