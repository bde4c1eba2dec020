//! The op tables: each row gives an op's name, types, properties and meaning.
//!
//! Constant folding and the interpreter both run these rows, and every JIT must give the same bits, up to
//! the sign and payload of a NaN. Every op is total. A `bool` is a mask: all ones or all zeros. `U` is a
//! [`FloatUnit`].

use half::f16;

use super::rounding::{FloatUnit, Software};

/// A type that an op can read from, or write as, the bits of a lane.
trait Bits<W> {
    fn decode(bits: W) -> Self;
    fn encode(self) -> W;
}

macro_rules! bits {
    ($($word:ty => $type:ty: $decode:expr, $encode:expr;)*) => {$(
        impl Bits<$word> for $type {
            #[inline(always)]
            fn decode(bits: $word) -> Self {
                $decode(bits)
            }

            #[inline(always)]
            fn encode(self) -> $word {
                $encode(self)
            }
        }
    )*};
}

bits! {
    u32 => u32: u32::from, u32::from;
    u32 => i32: u32::cast_signed, i32::cast_unsigned;
    u32 => f32: f32::from_bits, f32::to_bits;
    u32 => bool: |bits| bits != 0, |x| u32::from(x).wrapping_neg();
    u64 => f64: f64::from_bits, f64::to_bits;
    u64 => f32: |bits| f32::from_bits(bits as u32), |x: f32| u64::from(x.to_bits());
    u64 => bool: |bits| bits != 0, |x| u64::from(x).wrapping_neg();
}

/// Swapping the first two operands changes nothing.
const COMMUTES: u8 = 1;
/// Back ends can also run it on the scalar class.
const SCALAR: u8 = 2;
/// The last operand is always a constant.
const CONSTANT_LAST: u8 = 4;
/// The floating-point mode can change its result.
const FLOAT: u8 = 8;

macro_rules! ops {
    (
        $(#[$table_doc:meta])*
        $table:ident on $word:ty;
        $($(#[$doc:meta])* $op:ident $name:literal ($($arg:ident: $type:ty),+) -> $result:ty
            [$($property:ident)*] => $meaning:expr;)*
    ) => {
        $(#[$table_doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum $table {
            $($(#[$doc])* $op,)*
        }

        impl $table {
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$op => $name,)*
                }
            }

            #[inline]
            pub fn arity(self) -> usize {
                match self {
                    $(Self::$op => [$(stringify!($arg)),+].len(),)*
                }
            }

            #[inline]
            fn has(self, property: u8) -> bool {
                property & match self {
                    $(Self::$op => 0 $(| $property)*,)*
                } != 0
            }

            #[inline]
            pub fn commutes(self) -> bool {
                self.has(COMMUTES)
            }

            /// Applies the op to `N` lanes. `operand(i)` is called only for the operands that it takes.
            #[inline(always)]
            pub fn eval<const N: usize>(self, operand: impl Fn(usize) -> [$word; N]) -> [$word; N] {
                self.eval_on::<Software, N>(operand)
            }

            /// As [`eval`](Self::eval), on a unit that may be faster.
            #[inline(always)]
            pub fn eval_on<U: FloatUnit, const N: usize>(self, operand: impl Fn(usize) -> [$word; N]) -> [$word; N] {
                let mut result = [0; N];
                match self {
                    $(Self::$op => {
                        let mut position = 0..;
                        $(let $arg = operand(position.next().unwrap_or(0));)+
                        for lane in 0..N {
                            $(let $arg = <$type as Bits<$word>>::decode($arg[lane]);)+
                            result[lane] = <$result as Bits<$word>>::encode($meaning);
                        }
                    })*
                }
                result
            }
        }
    };
}

ops! {
    /// Arithmetic on 32-bit lanes.
    LaneOp on u32;

    AddF32 "add_f32" (x: f32, y: f32) -> f32 [FLOAT COMMUTES] => x + y;
    SubF32 "sub_f32" (x: f32, y: f32) -> f32 [FLOAT] => x - y;
    MulF32 "mul_f32" (x: f32, y: f32) -> f32 [FLOAT COMMUTES] => x * y;
    DivF32 "div_f32" (x: f32, y: f32) -> f32 [FLOAT] => x / y;
    /// `y`, bit for bit, if either is NaN or they compare equal.
    MinF32 "min_f32" (x: f32, y: f32) -> f32 [FLOAT] => if x < y { x } else { y };
    /// `y`, bit for bit, if either is NaN or they compare equal.
    MaxF32 "max_f32" (x: f32, y: f32) -> f32 [FLOAT] => if x > y { x } else { y };
    FmaF32 "fma_f32" (x: f32, y: f32, z: f32) -> f32 [FLOAT COMMUTES] => U::mul_add(x, y, z);
    FmsF32 "fms_f32" (x: f32, y: f32, z: f32) -> f32 [FLOAT COMMUTES] => U::mul_add(x, y, -z);
    FnmaF32 "fnma_f32" (x: f32, y: f32, z: f32) -> f32 [FLOAT COMMUTES] => U::mul_add(-x, y, z);
    SqrtF32 "sqrt_f32" (x: f32) -> f32 [FLOAT] => x.sqrt();
    FloorF32 "floor_f32" (x: f32) -> f32 [FLOAT] => U::floor(x);
    CeilF32 "ceil_f32" (x: f32) -> f32 [FLOAT] => U::ceil(x);
    TruncF32 "trunc_f32" (x: f32) -> f32 [FLOAT] => U::trunc(x);
    RoundF32 "round_f32" (x: f32) -> f32 [FLOAT] => U::round_ties_even(x);
    EqF32 "eq_f32" (x: f32, y: f32) -> bool [FLOAT COMMUTES] => x == y;
    LtF32 "lt_f32" (x: f32, y: f32) -> bool [FLOAT] => x < y;
    LeF32 "le_f32" (x: f32, y: f32) -> bool [FLOAT] => x <= y;

    ToF32 "to_f32" (x: i32) -> f32 [FLOAT] => x as f32;
    /// `i32::MIN` if `x` is NaN or out of range.
    TruncToI32 "trunc" (x: f32) -> i32 [FLOAT] => to_i32(x);
    /// `i32::MIN` if `x` is NaN or out of range.
    RoundToI32 "round" (x: f32) -> i32 [FLOAT] => to_i32(U::round_ties_even(x));
    ToF16 "to_fp16" (x: f32) -> u32 [FLOAT] => f16::from_f32_const(x).to_bits().into();
    /// Ignores the high half.
    FromF16 "from_fp16" (x: u32) -> f32 [FLOAT] => f16::from_bits(x as u16).to_f32_const();

    AddI32 "add_i32" (x: u32, y: u32) -> u32 [SCALAR COMMUTES] => x.wrapping_add(y);
    SubI32 "sub_i32" (x: u32, y: u32) -> u32 [SCALAR] => x.wrapping_sub(y);
    MulI32 "mul_i32" (x: u32, y: u32) -> u32 [SCALAR COMMUTES] => x.wrapping_mul(y);
    MulHighU32 "mul_high_u32" (x: u32, y: u32) -> u32 [SCALAR COMMUTES] => mul_high(x, y, 32);
    /// `x` if `y` is zero. Back ends see it only on scalars.
    DivU32 "div_u32" (x: u32, y: u32) -> u32 [SCALAR] => x / y.max(1);
    MinI32 "min_i32" (x: i32, y: i32) -> i32 [SCALAR COMMUTES] => x.min(y);
    MaxI32 "max_i32" (x: i32, y: i32) -> i32 [SCALAR COMMUTES] => x.max(y);
    MinU32 "min_u32" (x: u32, y: u32) -> u32 [SCALAR COMMUTES] => x.min(y);
    MaxU32 "max_u32" (x: u32, y: u32) -> u32 [SCALAR COMMUTES] => x.max(y);
    /// Shifts count modulo 32. Back ends may assume that a vector's counts are below 32.
    ShlI32 "shl_i32" (x: u32, y: u32) -> u32 [SCALAR] => x.wrapping_shl(y);
    ShrI32 "shr_i32" (x: u32, y: u32) -> u32 [SCALAR] => x.wrapping_shr(y);
    SraI32 "sra_i32" (x: i32, y: u32) -> i32 [SCALAR] => x.wrapping_shr(y);
    EqI32 "eq_i32" (x: u32, y: u32) -> bool [SCALAR COMMUTES] => x == y;
    GtI32 "gt_i32" (x: i32, y: i32) -> bool [SCALAR] => x > y;
    LeU32 "le_u32" (x: u32, y: u32) -> bool [SCALAR] => x <= y;

    BitAnd "bit_and" (x: u32, y: u32) -> u32 [SCALAR COMMUTES] => x & y;
    BitOr "bit_or" (x: u32, y: u32) -> u32 [SCALAR COMMUTES] => x | y;
    BitXor "bit_xor" (x: u32, y: u32) -> u32 [SCALAR COMMUTES] => x ^ y;
    BitClear "bit_clear" (x: u32, y: u32) -> u32 [SCALAR] => x & !y;
    Select "select" (mask: bool, x: u32, y: u32) -> u32 [SCALAR] => if mask { x } else { y };
    Pack "pack" (x: u32, y: u32, shift: u32) -> u32 [CONSTANT_LAST] => x | y.wrapping_shl(shift);
    /// Nibble `i` of `control` picks byte `i`: 1 to 4 are the bytes of `x`, low first, and the rest are zero.
    Bytes "bytes" (x: u32, control: u32) -> u32 [CONSTANT_LAST] => pick_bytes(x, control);

    AddI16x2 "add_i16x2" (x: u32, y: u32) -> u32 [COMMUTES] => halves(x, y, u16::wrapping_add);
    SubI16x2 "sub_i16x2" (x: u32, y: u32) -> u32 [] => halves(x, y, u16::wrapping_sub);
    MulI16x2 "mul_i16x2" (x: u32, y: u32) -> u32 [COMMUTES] => halves(x, y, u16::wrapping_mul);
    MulHighU16x2 "mul_high_u16x2" (x: u32, y: u32) -> u32 [COMMUTES] =>
        halves(x, y, |x, y| mul_high(x.into(), y.into(), 16) as u16);
    AddSatU16x2 "add_sat_u16x2" (x: u32, y: u32) -> u32 [COMMUTES] => halves(x, y, u16::saturating_add);
    MinU16x2 "min_u16x2" (x: u32, y: u32) -> u32 [COMMUTES] => halves(x, y, u16::min);
    MaxU16x2 "max_u16x2" (x: u32, y: u32) -> u32 [COMMUTES] => halves(x, y, u16::max);
    ShlI16x2 "shl_i16x2" (x: u32, shift: u32) -> u32 [CONSTANT_LAST] => halves(x, x, |x, _| x.wrapping_shl(shift));
    ShrI16x2 "shr_i16x2" (x: u32, shift: u32) -> u32 [CONSTANT_LAST] => halves(x, x, |x, _| x.wrapping_shr(shift));
    SraI16x2 "sra_i16x2" (x: u32, shift: u32) -> u32 [CONSTANT_LAST] =>
        halves(x, x, |x, _| (x as i16).wrapping_shr(shift) as u16);
    EqI16x2 "eq_i16x2" (x: u32, y: u32) -> u32 [COMMUTES] => halves(x, y, |x, y| u16::from(x == y).wrapping_neg());
    GtI16x2 "gt_i16x2" (x: u32, y: u32) -> u32 [] =>
        halves(x, y, |x, y| u16::from(x as i16 > y as i16).wrapping_neg());
    AddSatU8x4 "add_sat_u8x4" (x: u32, y: u32) -> u32 [COMMUTES] =>
        u32::from_le_bytes([0, 8, 16, 24].map(|shift| ((x >> shift) as u8).saturating_add((y >> shift) as u8)));
}

ops! {
    /// Arithmetic on 64-bit lanes. An `f32` is the low word; the high word is ignored, and unspecified in results.
    WideOp on u64;

    Add "add_f64" (x: f64, y: f64) -> f64 [COMMUTES] => x + y;
    Sub "sub_f64" (x: f64, y: f64) -> f64 [] => x - y;
    Mul "mul_f64" (x: f64, y: f64) -> f64 [COMMUTES] => x * y;
    Div "div_f64" (x: f64, y: f64) -> f64 [] => x / y;
    Fma "fma_f64" (x: f64, y: f64, z: f64) -> f64 [COMMUTES] => U::mul_add(x, y, z);
    Sqrt "sqrt_f64" (x: f64) -> f64 [] => x.sqrt();
    Floor "floor_f64" (x: f64) -> f64 [] => U::floor(x);
    Ceil "ceil_f64" (x: f64) -> f64 [] => U::ceil(x);
    Trunc "trunc_f64" (x: f64) -> f64 [] => U::trunc(x);
    Round "round_f64" (x: f64) -> f64 [] => U::round_ties_even(x);
    Eq "eq_f64" (x: f64, y: f64) -> bool [COMMUTES] => x == y;
    Lt "lt_f64" (x: f64, y: f64) -> bool [] => x < y;
    Le "le_f64" (x: f64, y: f64) -> bool [] => x <= y;
    FromF32 "f32_to_f64" (x: f32) -> f64 [] => x.into();
    ToF32 "f64_to_f32" (x: f64) -> f32 [] => x as f32;
}

impl LaneOp {
    pub fn has_scalar_form(self) -> bool {
        self.has(SCALAR)
    }

    pub fn needs_constant(self) -> bool {
        self.has(CONSTANT_LAST)
    }

    pub fn is_float(self) -> bool {
        self.has(FLOAT)
    }

    /// What an inactive lane contributes when this op combines a subgroup's lanes.
    pub fn identity(self) -> u32 {
        use LaneOp::*;
        match self {
            AddI32 | AddF32 | MaxU32 | BitOr | BitXor => 0,
            MulI32 => 1,
            MinI32 => i32::MAX.cast_unsigned(),
            MaxI32 => i32::MIN.cast_unsigned(),
            MinU32 | BitAnd => u32::MAX,
            MulF32 => 1f32.to_bits(),
            MinF32 => f32::INFINITY.to_bits(),
            MaxF32 => f32::NEG_INFINITY.to_bits(),
            _ => unreachable!("{self:?} combines no lanes"),
        }
    }

    pub fn is_shift(self) -> bool {
        use LaneOp::*;
        matches!(self, ShlI32 | ShrI32 | SraI32 | ShlI16x2 | ShrI16x2 | SraI16x2)
    }

    /// Applies the op to one lane.
    pub fn eval_one(self, operands: [u32; 3]) -> u32 {
        self.eval(|i| [operands[i]])[0]
    }
}

#[inline(always)]
fn to_i32(x: f32) -> i32 {
    if x < 2_147_483_648.0 { x as i32 } else { i32::MIN }
}

#[inline(always)]
fn mul_high(x: u32, y: u32, width: u32) -> u32 {
    ((u64::from(x) * u64::from(y)) >> width) as u32
}

#[inline(always)]
fn halves(x: u32, y: u32, op: impl Fn(u16, u16) -> u16) -> u32 {
    u32::from(op(x as u16, y as u16)) | u32::from(op((x >> 16) as u16, (y >> 16) as u16)) << 16
}

#[inline(always)]
fn pick_bytes(x: u32, control: u32) -> u32 {
    let pick = |i: u32| {
        let source = (control >> (4 * i) & 0xF).wrapping_sub(1);
        if source < 4 { (x >> (8 * source) & 0xFF) << (8 * i) } else { 0 }
    };
    pick(0) | pick(1) | pick(2) | pick(3)
}
