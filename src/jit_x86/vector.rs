//! Vector arithmetic. Each op reads all its operands before it writes its result, which may be one of them.

use super::forms::*;
use super::operands::{Operand, Ymm};
use super::{RAX, T0, T1, X86};
use crate::backend::plan::{Action, Loc};
use crate::ir::{Addressing, Class, Half, LaneOp, Lanes, Machine, TRUE, WideOp, Width};

/// The `vshufps` controls that take the even words, and the odd.
pub(super) const UNZIP: [i32; 2] = [0b10_00_10_00, 0b11_01_11_01];

/// The `vroundps` controls, with the inexact exception suppressed.
const NEAREST: i32 = 8;
const DOWN: i32 = 9;
const UP: i32 = 10;
const TOWARD_ZERO: i32 = 11;

/// The `vcmpps` predicates, each with the one that takes its operands the other way round.
const EQUAL: [i32; 2] = [0, 0];
const LESS: [i32; 2] = [1, 14];
const LESS_OR_EQUAL: [i32; 2] = [2, 13];

/// A `vpshufb` index that gives zero.
const ZERO_BYTE: u8 = 0x80;

/// A bit for each operand that the instruction can read from memory.
pub(super) fn memory_operands(action: Action) -> u8 {
    use LaneOp::*;
    match action {
        Action::Lane(_, FmaF32 | FmsF32 | FnmaF32) | Action::Machine(Machine::Wide(WideOp::Fma)) => 0b111,
        Action::Lane(_, LtF32 | LeF32 | LeU32) => 0b11,
        Action::Lane(_, MulHighU32 | ToF16) => 0,
        Action::Lane(_, op) if op.commutes() => 0b11,
        Action::Machine(Machine::Wide(op)) if op.commutes() => 0b11,
        Action::Lane(_, op) if op == BitClear || op.arity() == 1 => 0b01,
        Action::Lane(..) | Action::Machine(Machine::Wide(_) | Machine::Zip(_) | Machine::Unzip(_)) => 0b10,
        Action::Machine(
            Machine::Read(_, Addressing::Gather) | Machine::ReadRecord(_, Addressing::Gather),
        ) => 0b01,
        Action::Machine(Machine::Permute) => 0b01,
        _ => 0,
    }
}

pub(super) fn register(loc: Loc) -> Ymm {
    let Loc::Vector(index) = loc else { unreachable!("{loc} is no vector register") };
    Ymm(index)
}

fn is_register(loc: Loc) -> bool {
    matches!(loc, Loc::Vector(_))
}

impl X86<'_> {
    pub(super) fn lane_op(&mut self, op: LaneOp, result: Loc, [x, y, z]: [Loc; 3]) {
        use LaneOp::*;
        let (x, y) = if op.commutes() && !is_register(x) { (y, x) } else { (x, y) };
        let dst = register(result);
        let mut plain = |form| self.binary(form, result, x, y, None);
        match op {
            AddF32 => plain(VADDPS),
            SubF32 => plain(VSUBPS),
            MulF32 => plain(VMULPS),
            DivF32 => plain(VDIVPS),
            MinF32 => plain(VMINPS),
            MaxF32 => plain(VMAXPS),
            FmaF32 => self.fused([VFMADD132PS, VFMADD213PS, VFMADD231PS], result, [x, y, z]),
            FmsF32 => self.fused([VFMSUB132PS, VFMSUB213PS, VFMSUB231PS], result, [x, y, z]),
            FnmaF32 => self.fused([VFNMADD132PS, VFNMADD213PS, VFNMADD231PS], result, [x, y, z]),
            SqrtF32 => emit!(self, VSQRTPS, dst, self.vector(x)),
            FloorF32 => emit!(self, VROUNDPS, dst, self.vector(x), DOWN),
            CeilF32 => emit!(self, VROUNDPS, dst, self.vector(x), UP),
            TruncF32 => emit!(self, VROUNDPS, dst, self.vector(x), TOWARD_ZERO),
            RoundF32 => emit!(self, VROUNDPS, dst, self.vector(x), NEAREST),
            EqF32 => self.compare_floats(VCMPPS, EQUAL, result, x, y),
            LtF32 => self.compare_floats(VCMPPS, LESS, result, x, y),
            LeF32 => self.compare_floats(VCMPPS, LESS_OR_EQUAL, result, x, y),

            ToF32 => emit!(self, VCVTDQ2PS, dst, self.vector(x)),
            TruncToI32 => emit!(self, VCVTTPS2DQ, dst, self.vector(x)),
            RoundToI32 => emit!(self, VCVTPS2DQ, dst, self.vector(x)),
            ToF16 => {
                emit!(self, VCVTPS2PH, T0, register(x), 0);
                emit!(self, VPMOVZXWD, dst, T0);
            }
            FromF16 => unreachable!("half floats are sorted first"),

            AddI32 => plain(VPADDD),
            SubI32 => plain(VPSUBD),
            MulI32 => plain(VPMULLD),
            MulHighU32 => self.mul_high(dst, register(x), y),
            DivU32 => unreachable!("vector division is lowered"),
            MinI32 => plain(VPMINSD),
            MaxI32 => plain(VPMAXSD),
            MinU32 => plain(VPMINUD),
            MaxU32 => plain(VPMAXUD),
            ShlI32 => self.shift(VPSLLD, Some(VPSLLVD), result, x, y),
            ShrI32 => self.shift(VPSRLD, Some(VPSRLVD), result, x, y),
            SraI32 => self.shift(VPSRAD, Some(VPSRAVD), result, x, y),
            EqI32 => plain(VPCMPEQD),
            GtI32 => plain(VPCMPGTD),
            LeU32 => {
                let (form, kept, other) = if is_register(x) { (VPMINUD, x, y) } else { (VPMAXUD, y, x) };
                emit!(self, form, T0, register(kept), self.vector(other));
                emit!(self, VPCMPEQD, dst, T0, register(kept));
            }

            BitAnd => plain(VPAND),
            BitOr => plain(VPOR),
            BitXor => plain(VPXOR),
            BitClear => self.binary(VPANDN, result, y, x, None),
            Select => emit!(self, VBLENDVPS, dst, register(z), self.vector(y), register(x)),
            Pack => {
                self.shift(VPSLLD, None, Loc::Vector(T0.0), y, z);
                emit!(self, VPOR, dst, T0, self.vector(x));
            }
            Bytes => {
                let Loc::Const(control) = y else { unreachable!("{op:?} takes a constant") };
                emit!(self, VPSHUFB, dst, register(x), self.constant(bytes_control(control)));
            }

            AddI16x2 => plain(VPADDW),
            SubI16x2 => plain(VPSUBW),
            MulI16x2 => plain(VPMULLW),
            MulHighU16x2 => plain(VPMULHUW),
            AddSatU16x2 => plain(VPADDUSW),
            MinU16x2 => plain(VPMINUW),
            MaxU16x2 => plain(VPMAXUW),
            ShlI16x2 => self.shift(VPSLLW, None, result, x, y),
            ShrI16x2 => self.shift(VPSRLW, None, result, x, y),
            SraI16x2 => self.shift(VPSRAW, None, result, x, y),
            EqI16x2 => plain(VPCMPEQW),
            GtI16x2 => plain(VPCMPGTW),
            AddSatU8x4 => plain(VPADDUSB),
        }
    }

    pub(super) fn wide_op(&mut self, op: WideOp, result: Loc, [x, y, z]: [Loc; 3]) {
        let (x, y) = if op.commutes() && !is_register(x) { (y, x) } else { (x, y) };
        let dst = register(result);
        match op {
            WideOp::Add => self.binary(VADDPD, result, x, y, None),
            WideOp::Sub => self.binary(VSUBPD, result, x, y, None),
            WideOp::Mul => self.binary(VMULPD, result, x, y, None),
            WideOp::Div => self.binary(VDIVPD, result, x, y, None),
            WideOp::Fma => self.fused([VFMADD132PD, VFMADD213PD, VFMADD231PD], result, [x, y, z]),
            WideOp::Sqrt => emit!(self, VSQRTPD, dst, self.vector(x)),
            WideOp::Floor => emit!(self, VROUNDPD, dst, self.vector(x), DOWN),
            WideOp::Ceil => emit!(self, VROUNDPD, dst, self.vector(x), UP),
            WideOp::Trunc => emit!(self, VROUNDPD, dst, self.vector(x), TOWARD_ZERO),
            WideOp::Round => emit!(self, VROUNDPD, dst, self.vector(x), NEAREST),
            WideOp::Eq => self.compare_floats(VCMPPD, EQUAL, result, x, y),
            WideOp::Lt => self.compare_floats(VCMPPD, LESS, result, x, y),
            WideOp::Le => self.compare_floats(VCMPPD, LESS_OR_EQUAL, result, x, y),
            WideOp::FromF32 => {
                self.narrow_into_t0(register(x), Width::Word);
                emit!(self, VCVTPS2PD, dst, T0);
            }
            WideOp::ToF32 => {
                emit!(self, VCVTPD2PS, T0, self.vector(x));
                emit!(self, VPMOVZXDQ, dst, T0);
            }
        }
    }

    /// `result = form(x, y)`, with a control byte if the form takes one.
    pub(super) fn binary(&mut self, form: &Form, result: Loc, x: Loc, y: Loc, control: Option<i32>) {
        let (dst, x, y) = (register(result), self.vector_register(x, T1), self.vector(y));
        match control {
            Some(control) => emit!(self, form, dst, x, y, control),
            None => emit!(self, form, dst, x, y),
        }
    }

    fn compare_floats(&mut self, form: &Form, [forward, backward]: [i32; 2], result: Loc, x: Loc, y: Loc) {
        let (x, y, predicate) = if is_register(x) { (x, y, forward) } else { (y, x, backward) };
        self.binary(form, result, x, y, Some(predicate));
    }

    /// `x × y ± z`. Each form overwrites its first operand, and can read only its last from memory.
    fn fused(&mut self, [form_132, form_213, form_231]: [&Form; 3], result: Loc, mut args: [Loc; 3]) {
        let dst = register(result);
        if !args.contains(&result) {
            let overwritten = args.iter().position(|&arg| !is_register(arg)).unwrap_or(2);
            self.load_vector(dst, std::mem::replace(&mut args[overwritten], result));
        }
        let [x, y, z] = args;
        let (x, y) = if x != result && (y == result || !is_register(x)) { (y, x) } else { (x, y) };
        if x != result {
            emit!(self, form_231, dst, register(x), self.vector(y));
        } else if is_register(y) {
            emit!(self, form_213, dst, register(y), self.vector(z));
        } else {
            emit!(self, form_132, dst, register(z), self.vector(y));
        }
    }

    fn shift(&mut self, by_constant: &Form, by_vector: Option<&Form>, result: Loc, x: Loc, count: Loc) {
        match (count, by_vector) {
            (Loc::Const(count), _) => {
                emit!(self, by_constant, register(result), self.vector_register(x, T1), count % 32)
            }
            (_, Some(form)) => self.binary(form, result, x, count, None),
            (_, None) => unreachable!("{} takes a constant", by_constant.name),
        }
    }

    /// `vpmuludq` multiplies only the even lanes, so the odd ones are shifted down for a second one.
    fn mul_high(&mut self, dst: Ymm, x: Ymm, y: Loc) {
        let mut factor = self.vector(y);
        emit!(self, VPMULUDQ, T0, x, factor);
        emit!(self, VPSRLQ, T0, T0, 32);
        emit!(self, VPSRLQ, T1, x, 32);
        if !matches!(y, Loc::Const(_)) {
            emit!(self, VPSRLQ, dst, register(y), 32);
            factor = dst.into();
        }
        emit!(self, VPMULUDQ, T1, T1, factor);
        emit!(self, VPBLENDD, dst, T0, T1, 0b1010_1010);
    }

    pub(super) fn sort_halves(&mut self, dst: Ymm, x: Ymm) {
        emit!(self, VPSHUFB, dst, x, self.constant(sorting_control()));
        emit!(self, VPERMQ, dst, dst, 0b11_01_10_00);
    }

    pub(super) fn convert_halves(&mut self, dst: Ymm, mut sorted: Ymm, half: Half) {
        if half == Half::High {
            emit!(self, VEXTRACTF128, T0, sorted, 1);
            sorted = T0;
        }
        emit!(self, VCVTPH2PS, dst, sorted);
    }

    /// Packs the low part of each lane into the low end of `T0`. For `Width::Word` the lanes are 64 bits.
    pub(super) fn narrow_into_t0(&mut self, x: Ymm, width: Width) {
        emit!(self, VPSHUFB, T0, x, self.constant(narrowing_control(width)));
        if width == Width::Byte {
            emit!(self, VEXTRACTF128, T1, T0, 1);
            emit!(self, VUNPCKLPS, T0, T0, T1);
        } else {
            emit!(self, VPERMQ, T0, T0, 0b10_00);
        }
    }

    pub(super) fn iota(&mut self, step: u32) -> Operand {
        self.constant(iota(step))
    }

    pub(super) fn splat(&mut self, dst: Ymm, scalar: Loc) {
        match scalar {
            Loc::Shared(_) | Loc::Frame(_) => {
                emit!(self, VPBROADCASTD, dst, self.operand(Class::Scalar, scalar))
            }
            _ => {
                emit!(self, VMOVD, dst, self.scalar_register(scalar, RAX));
                emit!(self, VPBROADCASTD, dst, dst);
            }
        }
    }

    pub(super) fn vector(&mut self, loc: Loc) -> Operand {
        self.operand(Class::Vector, loc)
    }

    /// The register that holds `loc`, which is `temporary` if it has to be loaded.
    pub(super) fn vector_register(&mut self, loc: Loc, temporary: Ymm) -> Ymm {
        if is_register(loc) {
            return register(loc);
        }
        self.load_vector(temporary, loc);
        temporary
    }

    pub(super) fn load_vector(&mut self, dst: Ymm, from: Loc) {
        match from {
            Loc::Const(0) => emit!(self, VPXOR, dst, dst, dst),
            Loc::Const(TRUE) => emit!(self, VPCMPEQD, dst, dst, dst),
            _ => emit!(self, VMOVUPS, dst, self.vector(from)),
        }
    }
}

/// `lane × step` in each lane.
pub(super) fn iota(step: u32) -> Lanes {
    std::array::from_fn(|lane| step.wrapping_mul(lane as u32))
}

/// The `vpshufb` control that does the work of `Bytes`.
pub(super) fn bytes_control(control: u32) -> Lanes {
    shuffle_control(|byte| match control >> (byte % 4 * 4) & 0xF {
        choice @ 1..=4 => byte / 4 * 4 + choice as u8 - 1,
        _ => ZERO_BYTE,
    })
}

/// The `vpshufb` control that packs the low `width` of each lane into the low end of its half of the register.
pub(super) fn narrowing_control(width: Width) -> Lanes {
    let kept = width.bytes() as u8;
    let lane_size = if width == Width::Word { 8 } else { 4 };
    let packed = 16 / lane_size * kept;
    shuffle_control(|byte| if byte < packed { byte / kept * lane_size + byte % kept } else { ZERO_BYTE })
}

/// The `vpshufb` control that puts the low 16 bits of four lanes before their high 16 bits.
pub(super) fn sorting_control() -> Lanes {
    shuffle_control(|byte| byte % 8 / 2 * 4 + byte / 8 * 2 + byte % 2)
}

/// A `vpshufb` control that does the same in both halves. `source` says where each of 16 bytes comes from.
fn shuffle_control(source: impl Fn(u8) -> u8) -> Lanes {
    std::array::from_fn(|word| u32::from_le_bytes([0, 1, 2, 3].map(|byte| source(word as u8 % 4 * 4 + byte))))
}
