//! Arithmetic on pairs of NEON registers.
//!
//! The result may be any operand's pair, so a sequence writes it only once it has read that half's operands.

use super::Neon;
use super::assembler::{Assembler as A, When};
use super::constants::{Quad, byte_picks, lane_picks};
use super::float_ranges::OnNan;
use super::forms::{Binary, ByElement, Unary};
use super::operands::{Cond, Element, Imm, V, X, imm};
use super::registers::{Pair, TEMP_PAIR, TEMPS, VECTOR_TEMPS, WORK, pair, slot};
use crate::backend::plan::{Action, Loc, Step};
use crate::backend::transfer::Direction;
use crate::ir::LaneOp::{self, *};
use crate::ir::{Class, Machine, SIGN_BIT, WideOp};

/// The least positive float that no `i32` can hold, and what the IR converts it to.
pub(super) const BEYOND_I32: u32 = 2_147_483_648f32.to_bits();
pub(super) const OUT_OF_RANGE: u32 = SIGN_BIT;

/// Eight 16-bit elements, of which element `i` is `1 << i`.
pub(super) const LANE_BITS: Quad = [1 | 2 << 16, 4 | 8 << 16, 16 | 32 << 16, 64 | 128 << 16];

/// NEON has no memory operands. Arithmetic loads such an operand into a temporary, so the allocator needn't evict a
/// value to make room for it.
pub(super) fn memory_operands(action: Action) -> u8 {
    use Machine::*;
    match action {
        Action::Lane(Class::Vector, _) | Action::Machine(LaneImm(..) | Zip(_) | Unzip(_) | Wide(_)) => 0b111,
        _ => 0,
    }
}

/// A multiply-add overwrites its addend, and a select whichever operand is convenient.
pub(super) fn overwritten_operands(action: Action) -> u8 {
    match action {
        Action::Lane(Class::Vector, FmaF32 | FmsF32 | FnmaF32)
        | Action::Machine(Machine::Wide(WideOp::Fma)) => 0b100,
        Action::Lane(Class::Vector, Select) => 0b111,
        _ => 0,
    }
}

/// Where a step's operands can be put, if they aren't in registers.
///
/// A constant takes one register, and an operand in a slot takes a pair. At most one operand is in a slot. It
/// gets the result's pair, unless that holds another operand, which then needs no temporary. So three are enough.
struct OperandTemps {
    free_pair: Option<Pair>,
    temps: std::ops::Range<usize>,
}

impl OperandTemps {
    const TEMPS_ONLY: OperandTemps = OperandTemps { free_pair: None, temps: 0..3 };

    fn for_step(step: &Step) -> OperandTemps {
        OperandTemps {
            free_pair: (!step.args[..3].contains(&step.result)).then(|| pair(step.result)),
            ..OperandTemps::TEMPS_ONLY
        }
    }

    fn one(&mut self) -> V {
        VECTOR_TEMPS[self.temps.next().expect("three temporaries hold any step's operands")]
    }

    fn pair(&mut self) -> Pair {
        self.free_pair.take().unwrap_or_else(|| [self.one(), self.one()])
    }
}

/// A multiplication's second operand, with the form that takes it.
#[derive(Clone, Copy)]
enum Factor {
    Lanes(Binary, Pair),
    Element(ByElement, Element),
}

impl Factor {
    fn apply(self, asm: &mut A, d: V, x: V, half: usize) {
        match self {
            Factor::Lanes(form, y) => form(asm, d, x, y[half]),
            Factor::Element(form, y) => form(asm, d, x, y),
        }
    }
}

impl Neon<'_> {
    pub(super) fn lane_op(&mut self, op: LaneOp, step: &Step) {
        let form: Binary = match op {
            AddF32 => A::fadd,
            SubF32 => A::fsub,
            MulF32 => return self.multiply(A::fmul, A::fmul_by, step),
            DivF32 => A::fdiv,
            MinF32 => match self.floats.extremum(op, step) {
                Some(OnNan::Ignore) => A::fminnm,
                Some(OnNan::PassOn) => A::fmin,
                None => |asm, d, x, y| first_if_greater(asm, d, [x, y], [y, x]),
            },
            MaxF32 => match self.floats.extremum(op, step) {
                Some(OnNan::Ignore) => A::fmaxnm,
                Some(OnNan::PassOn) => A::fmax,
                None => |asm, d, x, y| first_if_greater(asm, d, [x, y], [x, y]),
            },
            FmaF32 | FmsF32 => return self.multiply_add(A::fmla, Some(A::fmla_by), op == FmsF32, step),
            FnmaF32 => return self.multiply_add(A::fmls, Some(A::fmls_by), false, step),
            SqrtF32 => return self.unary(A::fsqrt, step),
            FloorF32 => return self.unary(A::frintm, step),
            CeilF32 => return self.unary(A::frintp, step),
            TruncF32 => return self.unary(A::frintz, step),
            RoundF32 => return self.unary(A::frintn, step),
            EqF32 => A::fcmeq,
            LtF32 => |asm, d, x, y| asm.fcmgt(d, y, x),
            LeF32 => |asm, d, x, y| asm.fcmge(d, y, x),

            ToF32 => return self.unary(A::scvtf, step),
            TruncToI32 => return self.convert_to_i32(A::fcvtzs, step),
            RoundToI32 => return self.convert_to_i32(A::fcvtns, step),
            ToF16 => return self.narrow_then_widen(A::fcvtn_4h, A::uxtl, step),
            FromF16 => return self.narrow_then_widen(A::xtn_4h, A::fcvtl, step),

            AddI32 => A::add,
            SubI32 => A::sub,
            MulI32 => return self.multiply(A::mul, A::mul_by, step),
            MulHighU32 => |asm, d, x, y| multiply_high(asm, [A::umull_2d, A::umull2_2d, A::uzp2], d, x, y),
            MinI32 => A::smin,
            MaxI32 => A::smax,
            MinU32 => A::umin,
            MaxU32 => A::umax,
            ShlI32 => A::ushl,
            ShrI32 => |asm, d, x, y| shift_right(asm, A::ushl, d, x, y),
            SraI32 => |asm, d, x, y| shift_right(asm, A::sshl, d, x, y),
            EqI32 => A::cmeq,
            GtI32 => A::cmgt,
            LeU32 => |asm, d, x, y| asm.cmhs(d, y, x),

            BitAnd => A::and,
            BitOr => A::orr,
            BitXor => A::eor,
            BitClear => A::bic,
            Select => return self.each_half(step, select),

            AddI16x2 => A::add_8h,
            SubI16x2 => A::sub_8h,
            MulI16x2 => A::mul_8h,
            MulHighU16x2 => |asm, d, x, y| multiply_high(asm, [A::umull, A::umull2, A::uzp2_8h], d, x, y),
            AddSatU16x2 => A::uqadd_8h,
            MinU16x2 => A::umin_8h,
            MaxU16x2 => A::umax_8h,
            EqI16x2 => A::cmeq_8h,
            GtI16x2 => A::cmgt_8h,
            AddSatU8x4 => A::uqadd_16b,
            DivU32 | Pack | Bytes | ShlI16x2 | ShrI16x2 | SraI16x2 => {
                unreachable!("{op:?} after specializing")
            }
        };
        self.binary(form, step);
    }

    /// An op whose last operand is the constant `bits`.
    pub(super) fn lane_op_with(&mut self, op: LaneOp, bits: u32, step: &Step) {
        match op {
            ShlI32 => self.shift(A::shl, bits % 32, step),
            ShrI32 => self.shift(A::ushr, bits % 32, step),
            SraI32 => self.shift(A::sshr, bits % 32, step),
            ShlI16x2 => self.shift(A::shl_8h, bits % 16, step),
            ShrI16x2 => self.shift(A::ushr_8h, bits % 16, step),
            SraI16x2 => self.shift(A::sshr_8h, bits % 16, step),
            Pack => self.each_half(step, |asm, d, [x, y]| {
                asm.shl(WORK, y, imm(bits % 32));
                asm.orr(d, x, WORK);
            }),
            Bytes => {
                let picks = self.constant(byte_picks(bits), WORK);
                self.each_half(step, |asm, d, [x]| asm.tbl(d, x, picks));
            }
            _ => unreachable!("{op:?} takes no immediate on AArch64"),
        }
    }

    pub(super) fn wide_op(&mut self, op: WideOp, step: &Step) {
        match op {
            WideOp::Add => self.binary(A::fadd_2d, step),
            WideOp::Sub => self.binary(A::fsub_2d, step),
            WideOp::Mul => self.binary(A::fmul_2d, step),
            WideOp::Div => self.binary(A::fdiv_2d, step),
            WideOp::Fma => self.multiply_add(A::fmla_2d, None, false, step),
            WideOp::Sqrt => self.unary(A::fsqrt_2d, step),
            WideOp::Floor => self.unary(A::frintm_2d, step),
            WideOp::Ceil => self.unary(A::frintp_2d, step),
            WideOp::Trunc => self.unary(A::frintz_2d, step),
            WideOp::Round => self.unary(A::frintn_2d, step),
            WideOp::Eq => self.binary(A::fcmeq_2d, step),
            WideOp::Lt => self.binary(|asm, d, x, y| asm.fcmgt_2d(d, y, x), step),
            WideOp::Le => self.binary(|asm, d, x, y| asm.fcmge_2d(d, y, x), step),
            WideOp::FromF32 => self.narrow_then_widen(A::xtn_2s, A::fcvtl_2d, step),
            WideOp::ToF32 => self.narrow_then_widen(A::fcvtn_2s, A::uxtl_2d, step),
        }
    }

    fn fetch(&mut self, loc: Loc, temps: &mut OperandTemps) -> Pair {
        match loc {
            Loc::Vector(_) => pair(loc),
            Loc::Const(bits) => [self.constant([bits; 4], temps.one()); 2],
            _ => {
                let pair = temps.pair();
                self.load(pair, loc);
                pair
            }
        }
    }

    fn load(&mut self, d: Pair, from: Loc) {
        match from {
            Loc::Vector(_) => d.into_iter().zip(pair(from)).for_each(|(d, from)| self.asm.copy(d, from)),
            Loc::Const(bits) => self.load_splat(d, bits),
            _ => self.asm.move_pair(Direction::Load, d, slot(from)),
        }
    }

    pub(super) fn copy_vector(&mut self, to: Loc, from: Loc) {
        if let Loc::Vector(_) = to {
            return self.load(pair(to), from);
        }
        let source = self.fetch(from, &mut { OperandTemps::TEMPS_ONLY });
        self.asm.move_pair(Direction::Store, source, slot(to));
    }

    fn each_half<const N: usize>(&mut self, step: &Step, emit: impl Fn(&mut A, V, [V; N])) {
        let mut temps = OperandTemps::for_step(step);
        let operands: [Pair; N] = std::array::from_fn(|i| self.fetch(step.args[i], &mut temps));
        for (half, d) in pair(step.result).into_iter().enumerate() {
            emit(&mut self.asm, d, operands.map(|operand| operand[half]));
        }
    }

    fn unary(&mut self, form: Unary, step: &Step) {
        self.each_half(step, |asm, d, [x]| form(asm, d, x));
    }

    pub(super) fn binary(&mut self, form: Binary, step: &Step) {
        self.each_half(step, |asm, d, [x, y]| form(asm, d, x, y));
    }

    fn narrow_then_widen(&mut self, narrow: Unary, widen: Unary, step: &Step) {
        self.each_half(step, |asm, d, [x]| {
            narrow(asm, d, x);
            widen(asm, d, d);
        });
    }

    fn shift<const MIN: u32, const MAX: u32>(
        &mut self,
        form: fn(&mut A, V, V, Imm<MIN, MAX>),
        count: u32,
        step: &Step,
    ) {
        match Imm::new(count) {
            Some(count) => self.each_half(step, |asm, d, [x]| form(asm, d, x, count)),
            None => self.unary(A::copy, step),
        }
    }

    fn convert_to_i32(&mut self, convert: Unary, step: &Step) {
        if self.floats.converts_exactly(step.args[0]) {
            return self.unary(convert, step);
        }
        let beyond = self.constant([BEYOND_I32; 4], VECTOR_TEMPS[1]);
        let out_of_range = self.constant([OUT_OF_RANGE; 4], VECTOR_TEMPS[2]);
        self.each_half(step, |asm, d, [x]| {
            asm.fcmgt(WORK, beyond, x);
            convert(asm, d, x);
            asm.bif(d, out_of_range, WORK);
        });
    }

    fn factors(
        &mut self,
        form: Binary,
        by: Option<ByElement>,
        step: &Step,
        mut temps: OperandTemps,
    ) -> (Pair, Factor) {
        let [x, y, ..] = step.args;
        let (x, y) = if let Loc::Const(_) = x { (y, x) } else { (x, y) };
        let element = if let Loc::Const(bits) = y { by.zip(self.pinned.element(bits)) } else { None };
        let y = match element {
            Some((by, (register, lane))) => Factor::Element(by, Element { register: V(register), lane }),
            None => Factor::Lanes(form, self.fetch(y, &mut temps)),
        };
        (self.fetch(x, &mut temps), y)
    }

    fn multiply(&mut self, form: Binary, by: ByElement, step: &Step) {
        let (x, y) = self.factors(form, Some(by), step, OperandTemps::for_step(step));
        (0..2).for_each(|half| y.apply(&mut self.asm, pair(step.result)[half], x[half], half));
    }

    fn multiply_add(&mut self, form: Binary, by: Option<ByElement>, subtracts: bool, step: &Step) {
        let (x, y) = self.factors(form, by, step, OperandTemps::TEMPS_ONLY);
        let (d, addend, subtracts) = match step.args[2] {
            Loc::Const(bits) if subtracts => (pair(step.result), Loc::Const(bits ^ SIGN_BIT), false),
            addend => (pair(step.result), addend, subtracts),
        };
        let is_in_place = addend == step.result && !subtracts;
        let spoils_a_factor = !is_in_place && step.args[..2].contains(&step.result);
        let is_preloaded = !spoils_a_factor && !matches!(addend, Loc::Vector(_));
        if is_preloaded {
            self.load(d, addend);
        }
        for half in 0..2 {
            let sum = if spoils_a_factor { WORK } else { d[half] };
            let start = if is_preloaded { sum } else { self.fetch_half(addend, half, sum) };
            (if subtracts { A::fneg } else { A::copy })(&mut self.asm, sum, start);
            y.apply(&mut self.asm, sum, x[half], half);
            self.asm.copy(d[half], sum);
        }
    }

    fn fetch_half(&mut self, loc: Loc, half: usize, temp: V) -> V {
        match loc {
            Loc::Vector(_) => pair(loc)[half],
            Loc::Const(bits) => self.constant([bits; 4], temp),
            _ => {
                self.asm.at(A::ldr_q, temp, slot(loc).plus(16 * half as u32));
                temp
            }
        }
    }

    /// `tbl` picks bytes, so each lane number becomes the indices of that lane's four bytes.
    pub(super) fn permute(&mut self, step: &Step) {
        self.load(TEMP_PAIR, step.args[0]);
        let times_four = self.constant([0x0404_0404; 4], VECTOR_TEMPS[2]);
        let bytes = self.constant([0x0302_0100; 4], VECTOR_TEMPS[3]);
        for (d, lanes) in pair(step.result).into_iter().zip(pair(step.args[1])) {
            self.asm.mul(d, lanes, times_four);
            self.asm.add(d, d, bytes);
            self.asm.tbl_two(d, TEMP_PAIR[0], d);
        }
    }

    pub(super) fn swizzle(&mut self, picks: u8, step: &Step) {
        let picks = self.constant(lane_picks(picks), WORK);
        self.each_half(step, |asm, d, [x]| asm.tbl(d, x, picks));
    }

    pub(super) fn mask_bits(&mut self, d: X, [low, high]: Pair) {
        let bit_of_each_lane = self.constant(LANE_BITS, TEMP_PAIR[0]);
        self.asm.uzp1_8h(WORK, low, high);
        self.asm.and(WORK, WORK, bit_of_each_lane);
        self.asm.addv_8h(WORK, WORK);
        self.asm.fmov_w(d, WORK);
    }

    /// The sum of two mask words is 0, -1 or -2. `addhn` keeps its high 16 bits, which are zero only if both words are.
    pub(super) fn any_lane(&mut self, [low, high]: Pair) -> When {
        self.asm.addhn_4h(WORK, low, high);
        self.asm.fmov_x(TEMPS[0], WORK);
        When::NotZero(TEMPS[0])
    }

    pub(super) fn every_lane(&mut self, [low, high]: Pair) -> Cond {
        self.asm.and(WORK, low, high);
        self.asm.xtn_4h(WORK, WORK);
        self.asm.fmov_x(TEMPS[0], WORK);
        self.asm.cmn_x_imm(TEMPS[0], imm(1));
        Cond::Eq
    }
}

/// `bit`, `bif` and `bsl` each overwrite a different operand, so one of them usually needs no copy.
fn select(asm: &mut A, d: V, [mask, x, y]: [V; 3]) {
    if d == y {
        asm.bit(d, x, mask);
    } else if d == x {
        asm.bif(d, y, mask);
    } else {
        asm.copy(d, mask);
        asm.bsl(d, x, y);
    }
}

fn first_if_greater(asm: &mut A, d: V, [first, second]: [V; 2], [left, right]: [V; 2]) {
    let mask = if d == first || d == second { WORK } else { d };
    asm.fcmgt(mask, left, right);
    select(asm, d, [mask, first, second]);
}

fn multiply_high(asm: &mut A, [lower_lanes, upper_lanes, high_halves]: [Binary; 3], d: V, x: V, y: V) {
    lower_lanes(asm, WORK, x, y);
    upper_lanes(asm, d, x, y);
    high_halves(asm, d, WORK, d);
}

/// NEON shifts right by a negative count.
fn shift_right(asm: &mut A, shift_left: Binary, d: V, x: V, count: V) {
    asm.neg(WORK, count);
    shift_left(asm, d, x, WORK);
}
