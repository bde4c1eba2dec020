//! A source, and everything that happens to its colour on the way to the surface.

use bytemuck::Zeroable;
use skvm::pixel::BlendMode;

use crate::coverage::Mask;
use crate::program::key::{Effects, Uniforms};
use crate::source::{Source, finite};

/// What to draw with. The source's colour goes through the colour matrix, the alpha and the blend mode, in
/// that order; then coverage and the clip mix the result into the surface.
///
/// ```
/// use skvm_blit::{BlendMode, Paint, Source};
///
/// let shadow = Paint::new(Source::solid([0.1, 0.1, 0.3, 1.0])).alpha(0.4).blend(BlendMode::Multiply);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Paint<'a> {
    pub(crate) source: Source<'a>,
    pub(crate) clip: Option<Mask<'a>>,
    pub(crate) effects: Effects,
    pub(crate) uniforms: Uniforms,
}

impl<'a> Paint<'a> {
    /// Draws `source` over the surface.
    pub fn new(source: Source<'a>) -> Self {
        let mut uniforms = Uniforms { source: source.uniforms, ..Uniforms::zeroed() };
        uniforms.set_alpha(1.0);
        Paint { source, clip: None, effects: Effects::default(), uniforms }
    }

    /// Sets how the source combines with the surface.
    pub fn blend(mut self, mode: BlendMode) -> Self {
        self.effects.blend = mode;
        self
    }

    /// Scales the source by `alpha`, which is clamped from 0 to 1. NaN counts as 0.
    pub fn alpha(mut self, alpha: f32) -> Self {
        self.uniforms.set_alpha(finite(alpha).clamp(0.0, 1.0));
        self.effects.has_alpha = self.uniforms.alpha < 1.0;
        self
    }

    /// Maps the source's straight colour. Each row gives one of red, green, blue and alpha, from the weights of
    /// those four and an offset. NaN counts as 0.
    pub fn color_matrix(mut self, rows: [[f32; 5]; 4]) -> Self {
        self.uniforms.color_matrix = rows.map(|row| row.map(finite));
        self.effects.has_color_matrix = true;
        self
    }

    /// Hides banding with an 8×8 ordered dither. It has no effect on float surfaces.
    pub fn dither(mut self, dither: bool) -> Self {
        self.effects.dithers = dither;
        self
    }

    /// Multiplies every coverage by `mask`.
    pub fn clip(mut self, mask: Mask<'a>) -> Self {
        self.effects.clip = Some(mask.kind);
        self.clip = Some(mask);
        self
    }
}
