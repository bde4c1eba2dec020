//! Vulkan's blend equations and logic ops.

use skvm::pixel::{Color, Format, Numeric};
use skvm::{F32, U32};

/// What a colour is multiplied by. The source is the shader's output, and the destination the attachment's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BlendFactor {
    /// Zero.
    Zero,
    /// One.
    One,
    /// The source's colour.
    SrcColor,
    /// One minus the source's colour.
    OneMinusSrcColor,
    /// The destination's colour.
    DstColor,
    /// One minus the destination's colour.
    OneMinusDstColor,
    /// The source's alpha.
    SrcAlpha,
    /// One minus the source's alpha.
    OneMinusSrcAlpha,
    /// The destination's alpha.
    DstAlpha,
    /// One minus the destination's alpha.
    OneMinusDstAlpha,
    /// The [constant](crate::Draw::blend_constant)'s colour.
    ConstantColor,
    /// One minus the [constant](crate::Draw::blend_constant)'s colour.
    OneMinusConstantColor,
    /// The [constant](crate::Draw::blend_constant)'s alpha.
    ConstantAlpha,
    /// One minus the [constant](crate::Draw::blend_constant)'s alpha.
    OneMinusConstantAlpha,
    /// The lesser of the source's alpha and one minus the destination's; for alpha itself, one.
    SrcAlphaSaturate,
    /// The colour of the second source: the shader's output with `Index` 1.
    Src1Color,
    /// One minus the second source's colour.
    OneMinusSrc1Color,
    /// The second source's alpha.
    Src1Alpha,
    /// One minus the second source's alpha.
    OneMinusSrc1Alpha,
}

/// How the source and the destination are combined, once multiplied by their factors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BlendOp {
    /// Source plus destination.
    Add,
    /// Source minus destination.
    Subtract,
    /// Destination minus source.
    ReverseSubtract,
    /// The lesser, ignoring the factors.
    Min,
    /// The greater, ignoring the factors.
    Max,
}

/// How a shader's colour is combined with the attachment's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Blend {
    color: Equation,
    alpha: Equation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Equation {
    source: BlendFactor,
    op: BlendOp,
    destination: BlendFactor,
}

/// The colours that an equation can name, already clamped to the range of the attachment's format.
pub(crate) struct Operands<'b> {
    pub format: Format,
    pub source: Color<'b>,
    /// The shader's output with index 1.
    pub second_source: Color<'b>,
    pub destination: Color<'b>,
    pub constant: Color<'b>,
}

impl Blend {
    /// Lays a colour with straight alpha over the attachment.
    pub const ALPHA: Blend = Blend::new(BlendFactor::SrcAlpha, BlendOp::Add, BlendFactor::OneMinusSrcAlpha)
        .alpha(BlendFactor::One, BlendOp::Add, BlendFactor::OneMinusSrcAlpha);

    /// Lays a premultiplied colour over the attachment.
    pub const PREMULTIPLIED: Blend =
        Blend::new(BlendFactor::One, BlendOp::Add, BlendFactor::OneMinusSrcAlpha);

    /// Adds a colour to the attachment.
    pub const ADD: Blend = Blend::new(BlendFactor::One, BlendOp::Add, BlendFactor::One);

    /// The same equation for all four channels.
    pub const fn new(source: BlendFactor, op: BlendOp, destination: BlendFactor) -> Self {
        let equation = Equation { source, op, destination };
        Blend { color: equation, alpha: equation }
    }

    /// Gives alpha an equation of its own.
    pub const fn alpha(self, source: BlendFactor, op: BlendOp, destination: BlendFactor) -> Self {
        Blend { alpha: Equation { source, op, destination }, ..self }
    }

    /// Whether a source with an alpha of one leaves nothing of a finite destination.
    pub(crate) fn hides_under_opaque(self) -> bool {
        use BlendFactor::*;
        [self.color, self.alpha].iter().all(|equation| {
            matches!(
                (equation.source, equation.op, equation.destination),
                (Zero | One | SrcAlpha, BlendOp::Add, Zero | OneMinusSrcAlpha)
            )
        })
    }

    pub(crate) fn apply<'b>(self, operands: &Operands<'b>) -> Color<'b> {
        let equations = [self.color, self.color, self.color, self.alpha];
        Color::from_array(std::array::from_fn(|channel| equations[channel].apply(operands, channel)))
    }
}

impl Equation {
    fn apply<'b>(self, operands: &Operands<'b>, channel: usize) -> F32<'b> {
        let (source, destination) =
            (operands.source.to_array()[channel], operands.destination.to_array()[channel]);
        // A factor of zero removes its term, even an infinite one.
        let term = |x, factor: BlendFactor| {
            (factor != BlendFactor::Zero).then(|| (x, factor.value(operands, channel)))
        };
        let sum = |source, destination| match (term(source, self.source), term(destination, self.destination))
        {
            (Some((x, f)), Some((y, g))) => F32::mul_add(y, g, x * f),
            (Some((x, f)), None) | (None, Some((x, f))) => x * f,
            (None, None) => F32::builder(source).f32(0.0),
        };
        match self.op {
            BlendOp::Add => sum(source, destination),
            BlendOp::Subtract => sum(source, -destination),
            BlendOp::ReverseSubtract => sum(-source, destination),
            BlendOp::Min => source.min(destination),
            BlendOp::Max => source.max(destination),
        }
    }
}

impl BlendFactor {
    fn value<'b>(self, operands: &Operands<'b>, channel: usize) -> F32<'b> {
        let Operands { source, second_source, destination, constant, format } = *operands;
        // Vulkan clamps factors to the range of a normalized format. The operands are in that range, so a factor
        // can leave it only as one minus a negative value.
        let one_minus =
            |x: F32<'b>| if format.numeric() == Numeric::Snorm { (1.0 - x).min(1.0) } else { 1.0 - x };
        let own = |color: Color<'b>| color.to_array()[channel];
        match self {
            BlendFactor::Zero => source.a.builder().f32(0.0),
            BlendFactor::SrcAlphaSaturate if channel < 3 => source.a.min(1.0 - destination.a),
            BlendFactor::One | BlendFactor::SrcAlphaSaturate => source.a.builder().f32(1.0),
            BlendFactor::SrcColor => own(source),
            BlendFactor::OneMinusSrcColor => one_minus(own(source)),
            BlendFactor::DstColor => own(destination),
            BlendFactor::OneMinusDstColor => one_minus(own(destination)),
            BlendFactor::SrcAlpha => source.a,
            BlendFactor::OneMinusSrcAlpha => one_minus(source.a),
            BlendFactor::DstAlpha => destination.a,
            BlendFactor::OneMinusDstAlpha => one_minus(destination.a),
            BlendFactor::ConstantColor => own(constant),
            BlendFactor::OneMinusConstantColor => one_minus(own(constant)),
            BlendFactor::ConstantAlpha => constant.a,
            BlendFactor::OneMinusConstantAlpha => one_minus(constant.a),
            BlendFactor::Src1Color => own(second_source),
            BlendFactor::OneMinusSrc1Color => one_minus(own(second_source)),
            BlendFactor::Src1Alpha => second_source.a,
            BlendFactor::OneMinusSrc1Alpha => one_minus(second_source.a),
        }
    }
}

/// How the bits of the shader's colour, `s`, are combined with the bits in the attachment, `d`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LogicOp {
    /// `0`
    Clear,
    /// `s & d`
    And,
    /// `s & !d`
    AndReverse,
    /// `s`
    Copy,
    /// `!s & d`
    AndInverted,
    /// `d`
    NoOp,
    /// `s ^ d`
    Xor,
    /// `s | d`
    Or,
    /// `!(s | d)`
    Nor,
    /// `!(s ^ d)`
    Equivalent,
    /// `!d`
    Invert,
    /// `s | !d`
    OrReverse,
    /// `!s`
    CopyInverted,
    /// `!s | d`
    OrInverted,
    /// `!(s & d)`
    Nand,
    /// `!0`
    Set,
}

impl LogicOp {
    /// Whether logic ops apply to a format: they do to integers, and to normalized integers other than sRGB.
    pub(crate) fn applies_to(format: Format) -> bool {
        format.is_integer() || matches!(format.numeric(), Numeric::Unorm | Numeric::Snorm)
    }

    pub(crate) fn apply<'b>(self, s: U32<'b>, d: U32<'b>) -> U32<'b> {
        match self {
            LogicOp::Clear => s.builder().u32(0),
            LogicOp::And => s & d,
            LogicOp::AndReverse => s & !d,
            LogicOp::Copy => s,
            LogicOp::AndInverted => !s & d,
            LogicOp::NoOp => d,
            LogicOp::Xor => s ^ d,
            LogicOp::Or => s | d,
            LogicOp::Nor => !(s | d),
            LogicOp::Equivalent => !(s ^ d),
            LogicOp::Invert => !d,
            LogicOp::OrReverse => s | !d,
            LogicOp::CopyInverted => !s,
            LogicOp::OrInverted => !s | d,
            LogicOp::Nand => !(s & d),
            LogicOp::Set => s.builder().u32(!0),
        }
    }
}
