//! The values that a caller gives to specialization constants.

use std::collections::BTreeMap;
use std::fmt;

use super::types::Scalar;

/// Values for specialization constants. Those left out keep their defaults, and ids that a module lacks are
/// ignored, as in Vulkan.
///
/// ```
/// let constants = skvm::spirv::Specialization::new().set(0, 64).set(1, 0.5).set(2, true);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Specialization(BTreeMap<u32, SpecValue>);

impl Specialization {
    /// Leaves every constant at its default.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives a value to the constant whose `SpecId` is `id`.
    #[must_use]
    pub fn set(mut self, id: u32, value: impl Into<SpecValue>) -> Self {
        self.0.insert(id, value.into());
        self
    }

    pub(super) fn get(&self, id: u32) -> Option<SpecValue> {
        self.0.get(&id).copied()
    }
}

/// The value of a specialization constant, which is converted to the constant's type.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum SpecValue {
    /// For a boolean.
    Bool(bool),
    /// For an integer that it fits, signed or not; for a float; or, if it is 0 or 1, for a boolean.
    Int(i128),
    /// For a float, to which it is rounded.
    Float(f64),
    /// For any type, which takes as many of the low bits as it has. A boolean is true if any is set.
    Bits(u64),
}

impl SpecValue {
    /// Its bits as a `scalar`, if that can hold it. True is all ones.
    pub(super) fn to_bits(self, scalar: Scalar) -> Option<u64> {
        let all_ones = u64::MAX >> (64 - scalar.bits());
        let bits = match (self, scalar) {
            (SpecValue::Bool(x), Scalar::Bool) => all_ones * u64::from(x),
            (SpecValue::Bits(x), Scalar::Bool) => all_ones * u64::from(x != 0),
            (SpecValue::Int(x @ (0 | 1)), Scalar::Bool) => all_ones * x as u64,
            (SpecValue::Bits(x), _) => x,
            (SpecValue::Int(x), Scalar::Int { bits, .. }) if (-1 << (bits - 1)..1 << bits).contains(&x) => {
                x as u64
            }
            (SpecValue::Int(x), Scalar::Float { .. }) => return SpecValue::Float(x as f64).to_bits(scalar),
            (SpecValue::Float(x), Scalar::Float { bits: 16 }) => half::f16::from_f64(x).to_bits().into(),
            (SpecValue::Float(x), Scalar::Float { bits: 32 }) => (x as f32).to_bits().into(),
            (SpecValue::Float(x), Scalar::Float { .. }) => x.to_bits(),
            _ => return None,
        };
        Some(bits & all_ones)
    }
}

macro_rules! spec_value_from {
    ($($number:ty => $variant:ident),*) => {$(
        impl From<$number> for SpecValue {
            fn from(x: $number) -> Self {
                SpecValue::$variant(x.into())
            }
        }
    )*};
}

spec_value_from!(bool => Bool, i32 => Int, u32 => Int, i64 => Int, u64 => Int, f32 => Float, f64 => Float);

impl fmt::Display for SpecValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            SpecValue::Bool(x) => write!(f, "{x}"),
            SpecValue::Int(x) => write!(f, "{x}"),
            SpecValue::Float(x) => write!(f, "{x:?}"),
            SpecValue::Bits(x) => write!(f, "{x:#x}"),
        }
    }
}
