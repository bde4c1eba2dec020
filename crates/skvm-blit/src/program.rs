//! Records the program that draws one span: source, effects, blend, coverage and store, fused.
//!
//! Recording sees only a [`Key`], so a program can't come to depend on anything that its key lacks.
//!
//! The arguments are the surface's span, the [`Uniforms`], the spans of the mask and of the clip if there are
//! any, and then the source's. The parameters are the span's x, y and width, and a constant coverage.

mod dither;
mod fixed;
mod float;
mod lanes;

use std::mem::offset_of;

use bytemuck::{Pod, Zeroable};
use skvm::pixel::{BlendMode, Color, Factor, Format};
use skvm::{Builder, F32, Memory, Place, U32};

pub(crate) use fixed::{Fixed, Fraction};
pub(crate) use lanes::Lanes;

use crate::Shader;
use crate::coverage::MaskKind;
use crate::source::{SourceKey, SourceUniforms};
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
}

/// A paint's numbers. The source's come first, so that their offsets are the same in both.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Uniforms {
    pub source: SourceUniforms,
    pub alpha: f32,
    pub color_matrix: [[f32; 5]; 4],
}

/// What every stage can read.
pub(crate) struct Inputs<'b> {
    pub b: &'b Builder,
    pub lanes: Lanes<'b>,
    uniforms: Memory<'b>,
}

impl<'b> Inputs<'b> {
    /// The floats at an offset in the [`Uniforms`].
    pub fn floats<const N: usize>(&self, offset: usize) -> [F32<'b>; N] {
        load_floats(self.uniforms.at(0), offset)
    }

    /// Declares the next argument, a span of pixels, and returns this lane's.
    pub fn row(&self, format: Format) -> Place<'b> {
        self.lanes.declare_span(format)
    }

    /// The pixel's centre.
    pub fn center(&self) -> [F32<'b>; 2] {
        self.lanes.pixel.map(|coordinate| coordinate.as_i32().to_f32() + 0.5)
    }
}

pub(crate) fn load_floats<const N: usize>(place: Place<'_>, offset: usize) -> [F32<'_>; N] {
    place.offset(offset as u32).load_words().map(U32::as_f32)
}

/// One of the factors of a pixel's coverage.
#[derive(Clone, Copy)]
enum Cover<'b> {
    Byte(U32<'b>),
    Lcd(Color<'b>),
}

/// A program while it is recorded.
struct Pipeline<'a, 'b> {
    key: Key,
    shader: Option<&'a Shader>,
    inputs: Inputs<'b>,
    dst: Place<'b>,
    covers: Vec<Cover<'b>>,
}

impl Key {
    /// `shader` is the one that the key names, if it names one.
    pub fn record(self, shader: Option<&Shader>, allows_fixed_point: bool) -> Builder {
        let b = Builder::with_capacity(256);
        let mut pipeline = Pipeline::new(&b, self, shader);
        if self.is_copy() {
            self.surface.format.load_packed(pipeline.inputs.row(self.surface.format)).store(pipeline.dst);
        } else if allows_fixed_point && pipeline.has_fixed_form() {
            pipeline.record_fixed();
        } else {
            pipeline.record_float();
        }
        b
    }

    fn is_copy(self) -> bool {
        let replaces = match self.effects.blend {
            BlendMode::SrcOver => self.source.is_opaque(),
            mode => mode == BlendMode::Src,
        };
        let is_plain = self.effects == Effects { blend: self.effects.blend, ..Effects::default() };
        replaces
            && is_plain
            && !self.surface.sets_alpha()
            && self.coverage == CoverageKind::Full
            && self.source.is_sprite_of(self.surface)
    }
}

impl<'a, 'b> Pipeline<'a, 'b> {
    fn new(b: &'b Builder, key: Key, shader: Option<&'a Shader>) -> Self {
        let lanes = Lanes::new(b, key.source.uses_quads());
        let dst = lanes.declare_span(key.surface.format);
        let uniforms = b.uniforms(size_of::<Uniforms>() as u32);
        let inputs = Inputs { b, lanes, uniforms };
        let load_mask = |kind: MaskKind| match kind {
            MaskKind::A8 => Cover::Byte(inputs.row(kind.format()).load8()),
            MaskKind::Lcd => Cover::Lcd(kind.format().load_color(inputs.row(kind.format()))),
        };
        let coverage = match key.coverage {
            CoverageKind::Full => None,
            CoverageKind::Constant => Some(Cover::Byte(b.param(3))),
            CoverageKind::Mask(kind) => Some(load_mask(kind)),
        };
        let covers = coverage.into_iter().chain(key.effects.clip.map(load_mask)).collect();
        Pipeline { key, shader, inputs, dst, covers }
    }

    /// The source's premultiplied colour after the colour matrix, in the surface's range.
    ///
    /// A source that can discard pixels adds to the `covers`.
    fn source(&mut self) -> Color<'b> {
        let Key { source, effects, surface, .. } = self.key;
        let (mut color, is_kept) = source.record(&self.inputs, self.shader);
        if is_kept.constant() != Some(true) {
            self.covers.push(Cover::Byte(is_kept.as_u32() & 0xFF));
        }
        if effects.has_color_matrix {
            color = self.apply_color_matrix(color);
        }
        if surface.is_normalized() && (effects.has_color_matrix || !source.is_bounded()) {
            let a = color.a.clamp(0.0, 1.0);
            color = Color { a, ..color.map(|x| x.clamp(0.0, a)) };
        }
        color
    }

    fn apply_color_matrix(&self, color: Color<'b>) -> Color<'b> {
        let straight = color.unpremultiply().to_array();
        let mapped = Color::from_array([0, 1, 2, 3].map(|i| {
            let row: [F32; 5] =
                self.inputs.floats(offset_of!(Uniforms, color_matrix) + i * size_of::<[f32; 5]>());
            straight.into_iter().zip(row).fold(row[4], |sum, (x, weight)| x.mul_add(weight, sum))
        }));
        Color { a: mapped.a.clamp(0.0, 1.0), ..mapped }.premultiply()
    }

    fn paint_alpha(&self) -> F32<'b> {
        let [alpha] = self.inputs.floats(offset_of!(Uniforms, alpha));
        if self.key.effects.has_alpha { alpha } else { self.inputs.b.f32(1.0) }
    }

    /// Whether scaling the source by coverage gives what mixing afterwards would, for less.
    fn can_scale_source(&self) -> bool {
        let mode = self.key.effects.blend;
        let keeps_dst = match mode.porter_duff() {
            Some((_, dst_factor)) => matches!(dst_factor, Factor::One | Factor::OneMinusAlpha),
            None => !matches!(mode, BlendMode::Plus | BlendMode::Modulate),
        };
        keeps_dst && !self.has_lcd()
    }

    fn has_lcd(&self) -> bool {
        self.covers.iter().any(|cover| matches!(cover, Cover::Lcd(_)))
    }
}
