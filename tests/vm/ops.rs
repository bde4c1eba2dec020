//! Every arithmetic method of the Builder, beside what it means in plain Rust.
//!
//! The sign and payload of a computed NaN are unspecified, so the rows that show a float's bits replace a
//! NaN first. No other row can tell one NaN from another.

mod table;

use skvm::{Builder, F32, F64, I16x2, I32, Mask, U32};

pub use table::OPS;

/// What an operand or a result is. Signed, unsigned and paired integers are all words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Word,
    Float,
    Double,
    Mask,
    /// A Rust number, such as a shift count, that the method takes while recording.
    Immediate,
}

/// A method of the Builder and its meaning, which works on the bits of one lane.
pub struct Op {
    pub name: &'static str,
    pub operands: &'static [Type],
    pub result: Type,
    pub record: for<'b> fn(&[Recorded<'b>]) -> Recorded<'b>,
    pub meaning: fn(&[u64]) -> u64,
}

impl Op {
    pub fn named(name: &str) -> &'static Op {
        OPS.iter().find(|op| op.name == name).unwrap_or_else(|| panic!("there is no op {name}"))
    }
}

/// A Builder's value of any [`Type`]. Floats travel as words, since casts are free.
#[derive(Clone, Copy)]
pub enum Recorded<'b> {
    Word(U32<'b>),
    Double(F64<'b>),
    Mask(Mask<'b>),
    Immediate(u32),
}

impl<'b> Recorded<'b> {
    pub fn constant(b: &'b Builder, ty: Type, bits: u64) -> Self {
        match ty {
            Type::Word | Type::Float => Recorded::Word(b.u32(bits as u32)),
            Type::Double => Recorded::Double(b.f64(f64::from_bits(bits))),
            Type::Mask => Recorded::Mask(b.mask(bits != 0)),
            Type::Immediate => Recorded::Immediate(bits as u32),
        }
    }

    pub fn word(self) -> U32<'b> {
        let Recorded::Word(x) = self else { panic!("not a word") };
        x
    }

    pub fn double(self) -> F64<'b> {
        let Recorded::Double(x) = self else { panic!("not a double") };
        x
    }

    pub fn mask(self) -> Mask<'b> {
        let Recorded::Mask(x) = self else { panic!("not a mask") };
        x
    }

    fn immediate(self) -> u32 {
        let Recorded::Immediate(x) = self else { panic!("not an immediate") };
        x
    }
}

/// A Rust type that stands for one of the Builder's in the table.
trait Plain {
    const TYPE: Type;
    type Value<'b>;

    fn decode(bits: u64) -> Self;
    fn encode(self) -> u64;
    fn unwrap(value: Recorded<'_>) -> Self::Value<'_>;
    fn wrap(value: Self::Value<'_>) -> Recorded<'_>;
}

type Halves = [u16; 2];

struct Immediate(u32);

macro_rules! plain_types {
    ($($plain:ty, $type:ident, $value:ty: $decode:expr, $encode:expr, $unwrap:expr, $wrap:expr;)*) => {$(
        impl Plain for $plain {
            const TYPE: Type = Type::$type;
            type Value<'b> = $value;

            fn decode(bits: u64) -> Self {
                ($decode as fn(u64) -> Self)(bits)
            }

            fn encode(self) -> u64 {
                ($encode as fn(Self) -> u64)(self)
            }

            fn unwrap<'b>(value: Recorded<'b>) -> Self::Value<'b> {
                ($unwrap as fn(Recorded<'b>) -> $value)(value)
            }

            fn wrap<'b>(value: Self::Value<'b>) -> Recorded<'b> {
                ($wrap as fn($value) -> Recorded<'b>)(value)
            }
        }
    )*};
}

plain_types! {
    u32, Word, U32<'b>: |bits| bits as u32, |x| x.into(), |x| x.word(), |x| Recorded::Word(x);
    i32, Word, I32<'b>:
        |bits| bits as i32, |x| (x as u32).into(), |x| x.word().as_i32(), |x| Recorded::Word(x.as_u32());
    Halves, Word, I16x2<'b>:
        |bits| [bits as u16, (bits >> 16) as u16], |[low, high]| u64::from(low) | u64::from(high) << 16,
        |x| x.word().as_i16x2(), |x| Recorded::Word(x.as_u32());
    f32, Float, F32<'b>:
        |bits| f32::from_bits(bits as u32), |x| x.to_bits().into(),
        |x| x.word().as_f32(), |x| Recorded::Word(x.as_u32());
    f64, Double, F64<'b>: f64::from_bits, f64::to_bits, |x| x.double(), |x| Recorded::Double(x);
    bool, Mask, Mask<'b>: |bits| bits != 0, |x| x.into(), |x| x.mask(), |x| Recorded::Mask(x);
    Immediate, Immediate, u32:
        |bits| Immediate(bits as u32), |x| x.0.into(), |x| x.immediate(), |x| Recorded::Immediate(x);
}
