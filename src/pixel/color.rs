//! A colour as four floats in each lane.

use std::ops;

use crate::builder::{Builder, F32, Operand, U32};

/// A pixel as a shader sees it: red, green, blue and alpha, as the bits of floats, or as integers if the format
/// [`is_integer`](crate::pixel::Format::is_integer).
///
/// Components that the format lacks are 0, 0, 0, 1. Depth is the first component, and so is the stencil of a format
/// with no depth. In a format with both, only [`Packed::field`](crate::pixel::Packed::field) reaches stencil.
pub type Texel<'b> = [U32<'b>; 4];

/// Red, green, blue and alpha in each lane. The type doesn't record whether it is premultiplied.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Color<'b> {
    /// Red.
    pub r: F32<'b>,
    /// Green.
    pub g: F32<'b>,
    /// Blue.
    pub b: F32<'b>,
    /// Alpha.
    pub a: F32<'b>,
}

impl<'b> Color<'b> {
    /// A constant.
    pub fn splat(builder: &'b Builder, rgba: [f32; 4]) -> Self {
        Self::from_array(rgba.map(|x| builder.f32(x)))
    }

    /// From red, green, blue and alpha.
    pub fn from_array([r, g, b, a]: [F32<'b>; 4]) -> Self {
        Color { r, g, b, a }
    }

    /// Red, green, blue and alpha.
    pub fn to_array(self) -> [F32<'b>; 4] {
        [self.r, self.g, self.b, self.a]
    }

    /// The same bits, from a texel that holds floats.
    pub fn from_texel(texel: Texel<'b>) -> Self {
        Self::from_array(texel.map(|x| x.as_f32()))
    }

    /// The same bits, as a texel.
    pub fn to_texel(self) -> Texel<'b> {
        self.to_array().map(F32::as_u32)
    }

    /// Red, green and blue.
    pub fn rgb(self) -> [F32<'b>; 3] {
        [self.r, self.g, self.b]
    }

    /// Applies `f` to all four channels.
    pub fn map(self, f: impl FnMut(F32<'b>) -> F32<'b>) -> Self {
        Self::from_array(self.to_array().map(f))
    }

    /// Applies `f` to red, green and blue.
    pub fn map_rgb(self, f: impl FnMut(F32<'b>) -> F32<'b>) -> Self {
        let [r, g, b] = self.rgb().map(f);
        Color { r, g, b, ..self }
    }

    /// Applies `f` to all four channels of this colour and another.
    pub fn zip(self, other: Self, mut f: impl FnMut(F32<'b>, F32<'b>) -> F32<'b>) -> Self {
        let (x, y) = (self.to_array(), other.to_array());
        Self::from_array(std::array::from_fn(|i| f(x[i], y[i])))
    }

    /// `self + (to - self) * t`. A channel that is one constant in both stays that constant.
    #[track_caller]
    pub fn lerp(self, to: Self, t: impl Operand<'b, F32<'b>>) -> Self {
        let _call = self.a.builder().blame_caller();
        self.zip(
            to,
            |x, y| if x.constant().is_some() && x.constant() == y.constant() { x } else { x.lerp(y, t) },
        )
    }

    /// Multiplies red, green and blue by alpha. It records nothing if alpha is the constant 1.
    #[track_caller]
    pub fn premultiply(self) -> Self {
        let _call = self.a.builder().blame_caller();
        self.map_rgb(|x| times(x, self.a))
    }

    /// Divides red, green and blue by alpha, giving zero if alpha is too small to divide by.
    ///
    /// It records no arithmetic if alpha is the constant 1.
    #[track_caller]
    pub fn unpremultiply(self) -> Self {
        let _call = self.a.builder().blame_caller();
        let inverse = reciprocal_or_zero(self.a);
        self.map_rgb(|x| times(x, inverse))
    }

    /// The Rec. 709 weighted sum of red, green and blue.
    #[track_caller]
    pub fn luma(self) -> F32<'b> {
        self.r.mul_add(0.2126, self.g.mul_add(0.7152, self.b * 0.0722))
    }
}

/// Scales all four channels. Colours are taken to be finite, so one that is the constant 0 stays so.
impl<'b, T: Operand<'b, F32<'b>>> ops::Mul<T> for Color<'b> {
    type Output = Self;

    #[track_caller]
    fn mul(self, factor: T) -> Self {
        let _call = self.a.builder().blame_caller();
        let factor = factor.into_value(self.a.builder());
        self.map(|x| times(x, factor))
    }
}

pub(super) fn reciprocal_or_zero(x: F32<'_>) -> F32<'_> {
    let inverse = 1.0 / x;
    inverse.is_finite().select(inverse, 0.0)
}

fn is_zero(x: F32<'_>) -> bool {
    x.constant() == Some(0.0)
}

/// `x * y` for finite operands, which lets a constant zero fold. The Builder can't assume that.
pub(super) fn times<'b>(x: F32<'b>, y: F32<'b>) -> F32<'b> {
    if is_zero(x) || is_zero(y) { x.builder().f32(0.0) } else { x * y }
}

/// `x * y + z` for finite operands, which lets constant zeros fold.
pub(super) fn times_plus<'b>(x: F32<'b>, y: F32<'b>, z: F32<'b>) -> F32<'b> {
    if is_zero(x) || is_zero(y) {
        z
    } else if is_zero(z) {
        x * y
    } else {
        x.mul_add(y, z)
    }
}
