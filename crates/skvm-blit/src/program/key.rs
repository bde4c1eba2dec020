//! A draw, split into its structure, which selects a program, and its numbers, which are that program's uniforms.

use bytemuck::{Pod, Zeroable};
use skvm::pixel::BlendMode;

use crate::coverage::MaskKind;
use crate::fixed::{Fixed, Fraction};
use crate::source::key::SourceKey;
use crate::source::uniforms::SourceUniforms;
use crate::surface::Encoding;

/// The structure of a draw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    pub source: SourceKey,
    pub effects: Effects,
    pub coverage: CoverageKind,
    pub surface: Encoding,
}

/// The structure of a paint, apart from its source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Effects {
    pub has_color_matrix: bool,
    pub has_alpha: bool,
    pub blend: BlendMode,
    pub clip: Option<MaskKind>,
    pub dithers: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum CoverageKind {
    Full,
    Constant,
    Mask(MaskKind),
    /// The draw is a list of blocks, with this kind of coverage.
    Blocks(MaskKind),
    /// The draw is a list of runs of blocks, with full coverage.
    FullRuns,
}

/// A paint's numbers. `source` comes first, so an offset in [`SourceUniforms`] is also an offset in this struct.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Uniforms {
    pub source: SourceUniforms,
    pub alpha: f32,
    pub color_matrix: [[f32; 5]; 4],
    /// `alpha` in fixed point. Converting it here lets a program run without floats, and start sooner.
    pub fixed_alpha: u32,
    /// Likewise a solid source's colour, times `alpha`.
    pub fixed_solid: [u32; 3],
}

impl Uniforms {
    #[inline]
    pub fn set_alpha(&mut self, alpha: f32) {
        self.alpha = alpha;
        self.fixed_alpha = Fraction::encode(alpha);
        let color @ [.., a] = self.source.values;
        self.fixed_solid = Fixed::encode(color.map(|x| x.min(a).max(0.0) * alpha));
    }
}
