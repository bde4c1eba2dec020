//! The lattice of shapes: how a value varies across the lanes of a subgroup.

use std::fmt;

use crate::ir::SUBGROUP_SIZE;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::optimize) enum Shape {
    /// Lane `l` holds `base + l × step`, modulo 2³², even if it is inactive. The base is a multiple of
    /// `2^alignment`.
    Affine {
        step: u32,
        alignment: u8,
    },
    /// Most subgroups have this step: the value has been clamped, wrapped or divided. It is only a guess.
    Likely {
        step: u32,
    },
    Varying,
}

impl Shape {
    pub(super) const UNIFORM: Shape = Shape::Affine { step: 0, alignment: 0 };

    pub fn step(self) -> Option<u32> {
        if let Shape::Affine { step, .. } = self { Some(step) } else { None }
    }

    pub fn is_uniform(self) -> bool {
        self.step() == Some(0)
    }

    pub(super) fn uniform_if(condition: bool) -> Shape {
        if condition { Shape::UNIFORM } else { Shape::Varying }
    }

    pub fn likely_step(self) -> Option<u32> {
        if let Shape::Affine { step, .. } | Shape::Likely { step } = self { Some(step) } else { None }
    }

    pub(super) fn likely(step: Option<u32>) -> Shape {
        step.map_or(Shape::Varying, |step| Shape::Likely { step })
    }

    /// The lattice's join: the shape of a value that all lanes take from the same one of two sources.
    pub(super) fn either(self, other: Shape) -> Shape {
        match (self, other) {
            (Shape::Affine { step, alignment: x }, Shape::Affine { alignment: y, .. })
                if Some(step) == other.step() =>
            {
                Shape::Affine { step, alignment: x.min(y) }
            }
            _ => Shape::likely(self.likely_step().filter(|&step| Some(step) == other.likely_step())),
        }
    }

    /// How many low bits hold `lane × step`, if those are zero in the base. All lanes then share the other bits.
    pub(super) fn varying_bits(self) -> Option<u32> {
        let Shape::Affine { step, alignment } = self else { return None };
        let bits = 32 - step.checked_mul(SUBGROUP_SIZE - 1)?.leading_zeros();
        (bits <= u32::from(alignment).min(31)).then_some(bits)
    }

    pub(super) fn alignment(self) -> u32 {
        if let Shape::Affine { alignment, .. } = self { alignment.into() } else { 0 }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Shape::Affine { step: 0, .. } => f.write_str("uniform"),
            Shape::Affine { step, .. } => write!(f, "affine, step {}", step.cast_signed()),
            Shape::Likely { step } => write!(f, "likely step {}", step.cast_signed()),
            Shape::Varying => f.write_str("varying"),
        }
    }
}
