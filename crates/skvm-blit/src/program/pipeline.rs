//! The stages that the float and integer paths share: the arguments, the source and its effects.

use std::mem::offset_of;

use skvm::pixel::{BlendMode, Color, Factor};
use skvm::{Builder, F32, Place, U32};

use super::key::{CoverageKind, Key, Uniforms};
use crate::coverage::MaskKind;
use crate::inputs::Inputs;
use crate::inputs::lanes::{Lanes, Plane};
use crate::source::shader::Shader;

/// One of the factors of a pixel's coverage.
#[derive(Clone, Copy)]
pub(super) enum Cover<'b> {
    Byte(U32<'b>),
    Lcd(Color<'b>),
}

/// A program that is being recorded.
pub(super) struct Pipeline<'a, 'b> {
    pub key: Key,
    shader: Option<&'a Shader>,
    pub inputs: Inputs<'b>,
    pub dst: Place<'b>,
    pub covers: Vec<Cover<'b>>,
}

impl<'a, 'b> Pipeline<'a, 'b> {
    pub fn new(b: &'b Builder, lanes: Lanes<'b>, key: Key, shader: Option<&'a Shader>) -> Self {
        let dst = lanes.declare(Plane::Surface, key.surface.format);
        let uniforms = b.uniforms(size_of::<Uniforms>() as u32);
        let inputs = Inputs { b, lanes, uniforms };
        let load_mask = |plane, kind: MaskKind| {
            let place = lanes.declare(plane, kind.format());
            match kind {
                MaskKind::A8 => Cover::Byte(place.load8()),
                MaskKind::Lcd => Cover::Lcd(kind.format().load_color(place)),
            }
        };
        let coverage = match key.coverage {
            CoverageKind::Full | CoverageKind::FullRuns => None,
            CoverageKind::Constant => Some(Cover::Byte(b.param(3))),
            CoverageKind::Mask(kind) | CoverageKind::Blocks(kind) => Some(load_mask(Plane::Mask, kind)),
        };
        let clip = key.effects.clip.map(|kind| load_mask(Plane::Clip, kind));
        let covers = coverage.into_iter().chain(clip).collect();
        Pipeline { key, shader, inputs, dst, covers }
    }

    /// The source's premultiplied colour after the colour matrix, in the surface's range.
    ///
    /// A source that can discard pixels adds to the `covers`.
    pub fn source(&mut self) -> Color<'b> {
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

    pub fn paint_alpha(&self) -> F32<'b> {
        let [alpha] = self.inputs.floats(offset_of!(Uniforms, alpha));
        if self.key.effects.has_alpha { alpha } else { self.inputs.b.f32(1.0) }
    }

    /// Whether `blend(src × coverage, dst)` equals `lerp(dst, blend(src, dst), coverage)`. The first is cheaper.
    pub fn can_scale_source(&self) -> bool {
        let mode = self.key.effects.blend;
        let keeps_dst = match mode.porter_duff() {
            Some((_, dst_factor)) => matches!(dst_factor, Factor::One | Factor::OneMinusAlpha),
            None => !matches!(mode, BlendMode::Plus | BlendMode::Modulate),
        };
        keeps_dst && !self.has_lcd()
    }

    pub fn has_lcd(&self) -> bool {
        self.covers.iter().any(|cover| matches!(cover, Cover::Lcd(_)))
    }
}
