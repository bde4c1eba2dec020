//! The stencil and depth tests, as part of the program that runs them early or of the fragment program.

use std::mem::offset_of;

use skvm::image::CompareOp;
use skvm::pixel::{Component, Format, Numeric, Packed};
use skvm::{F32, Mask};

use crate::depth_stencil::{Stencil, StencilValues};
use crate::layout::tile::SiteTexels;
use crate::layout::uniforms::{DrawUniforms, Uniforms};
use crate::state::DrawKey;

/// The tests of a draw, less those whose aspect the attachment lacks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tests {
    format: Format,
    depth: Option<CompareOp>,
    writes_depth: bool,
    stencil: Option<[Stencil; 2]>,
    has_dynamic_masks: bool,
}

/// The inputs of the tests for one sample.
pub(crate) struct Candidate<'b> {
    depth: F32<'b>,
    is_back_facing: Mask<'b>,
    /// For front faces, then back faces.
    stencil: [StencilValues<'b>; 2],
}

impl Tests {
    pub fn new(key: DrawKey, format: Format) -> Option<Self> {
        let DrawKey { tests: state, has_dynamic_masks, .. } = key;
        let depth = state.depth_test.filter(|_| format.has(Component::Depth));
        let stencil = state.stencil.filter(|_| format.has(Component::Stencil));
        let writes_depth = depth.is_some() && state.depth_write;
        Tests { format, depth, writes_depth, stencil, has_dynamic_masks }.unless_empty()
    }

    fn unless_empty(self) -> Option<Self> {
        (self.depth.is_some() || self.stencil.is_some()).then_some(self)
    }

    /// Tests that write nothing, and fail only samples that these would fail with no effect, even after some more
    /// of the draw's triangles have been written.
    pub fn conservative(self) -> Option<Self> {
        if self.writes_on_failure() {
            return None;
        }
        // Under any other comparison, a write can only make the test harder to pass.
        let depth = self.depth.filter(|&compare| !(self.writes_depth && compare == CompareOp::NotEqual));
        let stencil = self.stencil.filter(|faces| !faces.iter().any(|face| face.writes_with(face.pass)));
        Tests { depth, writes_depth: false, stencil, ..self }.unless_empty()
    }

    pub fn writes(self) -> bool {
        let mut faces = self.stencil.iter().flatten();
        self.writes_depth || self.writes_on_failure() || faces.any(|face| face.writes_with(face.pass))
    }

    /// Whether a sample that fails a test can still change the stencil value.
    fn writes_on_failure(self) -> bool {
        self.stencil
            .iter()
            .flatten()
            .any(|face| face.writes_with(face.fail) || face.writes_with(face.depth_fail))
    }

    /// `depth` is not yet clamped.
    pub fn candidate<'b>(
        self,
        depth: F32<'b>,
        is_back_facing: Mask<'b>,
        uniforms: Uniforms<'b>,
    ) -> Candidate<'b> {
        let stencil = [0, 1].map(|face| self.stencil_values(face, uniforms));
        Candidate { depth: uniforms.clamp_depth(depth), is_back_facing, stencil }
    }

    fn stencil_values(self, face: usize, uniforms: Uniforms<'_>) -> StencilValues<'_> {
        let uniform = |offset: usize| uniforms.word(offset + 4 * face);
        let [compare_mask, write_mask] = match self.stencil {
            Some(faces) if !self.has_dynamic_masks => [faces[face].compare_mask, faces[face].write_mask]
                .map(|mask| uniforms.builder().u32(mask.into())),
            _ => [
                offset_of!(DrawUniforms, stencil_compare_masks),
                offset_of!(DrawUniforms, stencil_write_masks),
            ]
            .map(uniform),
        };
        StencilValues {
            reference: uniform(offset_of!(DrawUniforms, stencil_references)),
            compare_mask,
            write_mask,
        }
    }

    /// Tests and updates a sample of each lane, and returns the covered lanes that pass.
    pub fn run<'b>(
        self,
        texels: SiteTexels<'b>,
        sample: usize,
        covered: Mask<'b>,
        candidate: &Candidate<'b>,
    ) -> Mask<'b> {
        let (passes, new) = self.apply(texels.load(sample), covered, candidate);
        if self.writes() {
            texels.store(sample, new);
        }
        passes
    }

    /// Which of the covered lanes pass, and what the attachment should hold afterwards in every lane.
    fn apply<'b>(
        self,
        old: Packed<'b>,
        covered: Mask<'b>,
        candidate: &Candidate<'b>,
    ) -> (Mask<'b>, Packed<'b>) {
        let depth = self.format.encode([candidate.depth.as_u32(); 4]).field(Component::Depth);
        let old_depth = old.field(Component::Depth);
        let mut new = old;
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
                [0, 1].map(|face| faces[face].apply(stencil, candidate.stencil[face], passes));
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
