//! The values that a caller gives to specialization constants.

use std::collections::BTreeMap;
use std::fmt;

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

    pub(crate) fn get(&self, id: u32) -> Option<SpecValue> {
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
    /// For a float, to which it is rounded. A finite value that would round to infinity doesn't fit.
    Float(f64),
    /// For any type, which takes as many of the low bits as it has. A boolean is true if any is set.
    Bits(u64),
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
