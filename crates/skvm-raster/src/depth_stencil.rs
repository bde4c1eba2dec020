//! The state of the stencil test, and depth bias.

use bytemuck::{Pod, Zeroable};
use skvm::image::CompareOp;
use skvm::pixel::{Component, Format, Numeric};
use skvm::{Mask, U32};

/// What becomes of a stencil value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum StencilOp {
    /// It stays.
    Keep,
    /// It becomes zero.
    Zero,
    /// It becomes the draw's [reference](crate::Draw::stencil_reference).
    Replace,
    /// It goes up by one, as far as 255.
    IncrementAndClamp,
    /// It goes down by one, as far as zero.
    DecrementAndClamp,
    /// Its bits flip.
    Invert,
    /// It goes up by one, and from 255 to zero.
    IncrementAndWrap,
    /// It goes down by one, and from zero to 255.
    DecrementAndWrap,
}

/// The stencil test for primitives that face one way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Stencil {
    compare: CompareOp,
    pub(crate) pass: StencilOp,
    pub(crate) fail: StencilOp,
    pub(crate) depth_fail: StencilOp,
    pub(crate) compare_mask: u8,
    pub(crate) write_mask: u8,
}

/// The values that the stencil test of one face uses, which are constants or uniforms.
#[derive(Clone, Copy)]
pub(crate) struct StencilValues<'b> {
    pub reference: U32<'b>,
    pub compare_mask: U32<'b>,
    pub write_mask: U32<'b>,
}

impl Stencil {
    /// Keeps a sample only if the draw's reference compares this way with the attachment, which stays as it is.
    pub fn new(compare: CompareOp) -> Self {
        let keep = StencilOp::Keep;
        Stencil { compare, pass: keep, fail: keep, depth_fail: keep, compare_mask: !0, write_mask: !0 }
    }

    /// Sets what happens if both this test and the depth test pass.
    pub fn on_pass(self, pass: StencilOp) -> Self {
        Stencil { pass, ..self }
    }

    /// Sets what happens if this test fails.
    pub fn on_fail(self, fail: StencilOp) -> Self {
        Stencil { fail, ..self }
    }

    /// Sets what happens if this test passes and the depth test fails.
    pub fn on_depth_fail(self, depth_fail: StencilOp) -> Self {
        Stencil { depth_fail, ..self }
    }

    /// Compares only these bits.
    pub fn compare_mask(self, compare_mask: u8) -> Self {
        Stencil { compare_mask, ..self }
    }

    /// Changes only these bits.
    pub fn write_mask(self, write_mask: u8) -> Self {
        Stencil { write_mask, ..self }
    }

    /// Whether the test passes, and the value that it leaves.
    pub(crate) fn apply<'b>(
        self,
        old: U32<'b>,
        values: StencilValues<'b>,
        passes_depth: Mask<'b>,
    ) -> (Mask<'b>, U32<'b>) {
        let StencilValues { reference, compare_mask, write_mask } = values;
        let passes = self.compare.test_u32(reference & compare_mask, old & compare_mask);
        let [pass, depth_fail, fail] =
            [self.pass, self.depth_fail, self.fail].map(|op| op.apply(old, reference));
        let new = passes.select(passes_depth.select(pass, depth_fail), fail);
        (passes, write_mask.select_bits(new, old))
    }

    pub(crate) fn writes_with(self, op: StencilOp) -> bool {
        self.write_mask != 0 && op != StencilOp::Keep
    }
}

impl StencilOp {
    fn apply<'b>(self, old: U32<'b>, reference: U32<'b>) -> U32<'b> {
        match self {
            StencilOp::Keep => old,
            StencilOp::Zero => old.builder().u32(0),
            StencilOp::Replace => reference,
            StencilOp::IncrementAndClamp => (old + 1).min(u32::from(u8::MAX)),
            StencilOp::DecrementAndClamp => old.max(1) - 1,
            StencilOp::Invert => !old,
            StencilOp::IncrementAndWrap => old + 1,
            StencilOp::DecrementAndWrap => old - 1,
        }
    }
}

/// Vulkan's depth bias, which OpenGL calls polygon offset.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DepthBias {
    pub constant: f32,
    pub slope: f32,
    pub clamp: f32,
}

/// A depth bias for one format.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct BiasTerms {
    pub constant: f32,
    pub slope: f32,
    /// The unit of `constant`. It is zero for a float format, whose unit is an ulp of a polygon's greatest depth.
    pub fixed_unit: f32,
    /// The least and the greatest bias.
    pub limits: [f32; 2],
}

/// The bits of a float's exponent.
pub(crate) const EXPONENT: u32 = f32::INFINITY.to_bits();

impl DepthBias {
    pub fn terms(self, format: Format) -> BiasTerms {
        let fixed_unit = match format.channel(Component::Depth) {
            // Two steps, because one can be lost when a depth is rounded to a float and then to the format.
            Some(depth) if depth.numeric() == Numeric::Unorm => 2.0 / (1u32 << depth.bits()) as f32,
            _ => 0.0,
        };
        let limits = match self.clamp {
            limit if limit > 0.0 => [f32::NEG_INFINITY, limit],
            limit if limit < 0.0 => [limit, f32::INFINITY],
            _ => [f32::NEG_INFINITY, f32::INFINITY],
        };
        BiasTerms { constant: self.constant, slope: self.slope, fixed_unit, limits }
    }
}

impl BiasTerms {
    /// What is added to the depth of a polygon with this steepest slope, and this greatest depth.
    pub fn evaluate(self, slope: f32, farthest: f32) -> f32 {
        let ulp = f32::from_bits(farthest.to_bits() & EXPONENT) * f32::EPSILON;
        let unit = if self.fixed_unit > 0.0 { self.fixed_unit } else { ulp };
        (self.slope * slope + self.constant * unit).clamp(self.limits[0], self.limits[1])
    }
}
