//! The stencil and depth tests, and depth bias.

use skvm::pixel::{Component, Format, Numeric, Packed};
use skvm::{F32, Mask, U32};

use crate::CompareOp;
use crate::pipeline::State;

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
    pass: StencilOp,
    fail: StencilOp,
    depth_fail: StencilOp,
    compare_mask: u8,
    write_mask: u8,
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
    fn apply<'b>(self, old: U32<'b>, reference: U32<'b>, passes_depth: Mask<'b>) -> (Mask<'b>, U32<'b>) {
        let compare_mask = u32::from(self.compare_mask);
        let passes = self.compare.test_u32(reference & compare_mask, old & compare_mask);
        let [pass, depth_fail, fail] =
            [self.pass, self.depth_fail, self.fail].map(|op| op.apply(old, reference));
        let new = passes.select(passes_depth.select(pass, depth_fail), fail);
        (passes, old.builder().u32(self.write_mask.into()).select_bits(new, old))
    }

    fn writes_with(self, op: StencilOp) -> bool {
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

/// The tests of a pipeline that an attachment's format allows.
#[derive(Clone, Copy)]
pub(crate) struct Tests {
    format: Format,
    depth: Option<CompareOp>,
    writes_depth: bool,
    stencil: Option<[Stencil; 2]>,
}

/// What a sample brings to the tests.
pub(crate) struct Candidate<'b> {
    pub depth: F32<'b>,
    pub is_back_facing: Mask<'b>,
    /// For front faces, then back faces.
    pub references: [U32<'b>; 2],
}

impl Tests {
    pub fn new(state: &State, format: Format) -> Option<Self> {
        let depth = state.depth_test.filter(|_| format.has(Component::Depth));
        let stencil = state.stencil.filter(|_| format.has(Component::Stencil));
        let writes_depth = depth.is_some() && state.depth_write;
        (depth.is_some() || stencil.is_some()).then_some(Tests { format, depth, writes_depth, stencil })
    }

    pub fn writes(self) -> bool {
        let mut faces = self.stencil.iter().flatten();
        self.writes_depth || self.writes_on_failure() || faces.any(|face| face.writes_with(face.pass))
    }

    /// Whether a sample that fails still leaves a trace.
    pub fn writes_on_failure(self) -> bool {
        self.stencil
            .iter()
            .flatten()
            .any(|face| face.writes_with(face.fail) || face.writes_with(face.depth_fail))
    }

    /// Which of the covered lanes pass, and what the attachment should hold afterwards in every lane.
    pub fn apply<'b>(
        self,
        old: Packed<'b>,
        covered: Mask<'b>,
        candidate: &Candidate<'b>,
    ) -> (Mask<'b>, Packed<'b>) {
        let depth = self.format.encode([candidate.depth.as_u32(); 4]).field(Component::Depth);
        let (mut new, old_depth) = (old, old.field(Component::Depth));
        let mut passes = match self.depth {
            None => covered.builder().mask(true),
            Some(compare) if self.format.numeric() == Numeric::Float => {
                compare.test(depth.as_f32(), old_depth.as_f32())
            }
            Some(compare) => compare.test_u32(depth, old_depth),
        };
        if let Some(faces) = self.stencil {
            let stencil = old.field(Component::Stencil);
            let [front, back] =
                [0, 1].map(|face| faces[face].apply(stencil, candidate.references[face], passes));
            passes &= candidate.is_back_facing.select(back.0, front.0);
            let changed = candidate.is_back_facing.select(back.1, front.1);
            new = new.with_field(Component::Stencil, covered.select(changed, stencil));
        }
        passes &= covered;
        if self.writes_depth {
            new = new.with_field(Component::Depth, passes.select(depth, old_depth));
        }
        (passes, new)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct DepthBias {
    pub constant: f32,
    pub slope: f32,
    pub clamp: f32,
}

impl DepthBias {
    /// What is added to the depth of a polygon with this steepest slope, and this greatest depth.
    pub fn evaluate(self, slope: f32, farthest: f32, format: Format) -> f32 {
        const EXPONENT: u32 = f32::INFINITY.to_bits();
        let resolution = match format.channel(Component::Depth) {
            // Two steps, because one can be lost when a depth is rounded to a float and then to the format.
            Some(depth) if depth.numeric() == Numeric::Unorm => 2.0 / (1u32 << depth.bits()) as f32,
            _ => f32::from_bits(farthest.to_bits() & EXPONENT) * f32::EPSILON,
        };
        let bias = self.slope * slope + self.constant * resolution;
        match self.clamp {
            limit if limit > 0.0 => bias.min(limit),
            limit if limit < 0.0 => bias.max(limit),
            _ => bias,
        }
    }
}
