//! The integer path: blends 8-bit pixels in fixed point.

use std::mem::offset_of;

use skvm::pixel::{Component, Packed};

use super::key::{Key, Uniforms};
use super::pipeline::{Cover, Pipeline};
use crate::fixed::{Fixed, Fraction};

impl<'b> Pipeline<'_, 'b> {
    pub(super) fn has_fixed_form(&self) -> bool {
        let Key { surface, effects, .. } = self.key;
        let can_store = Fixed::can_load(surface) && !surface.format.has(Component::Gray);
        can_store && Fixed::can_blend(effects.blend) && !effects.dithers && !self.has_lcd()
    }

    pub(super) fn record_fixed(&mut self) {
        let Key { surface, effects, .. } = self.key;
        let src = self.fixed_source();
        let coverage = self.covers.iter().fold(Fraction::one(self.inputs.b), |product, cover| match *cover {
            Cover::Byte(byte) => product * Fraction::from_byte(byte),
            Cover::Lcd(_) => unreachable!("LCD coverage has no fixed form"),
        });
        let dst = Fixed::load(surface, self.dst);
        let [new, old] = if self.can_scale_source() || coverage.is_one() {
            src.covered(coverage).blend(effects.blend, dst)
        } else {
            let [first, second] = src.blend(effects.blend, dst);
            [(first + second).covered(coverage), dst * !coverage]
        };
        // The half is added to the source's term, so that for a solid colour the addition is loop-invariant.
        let mut word = (new.plus_half() + old).to_word(surface);
        if surface.sets_alpha() {
            word = coverage.is_nonzero().select(word, surface.format.load_packed(self.dst).words()[0]);
        }
        Packed::from_words(surface.format, [word; 4]).store(self.dst);
    }

    /// The source's colour after the paint's effects.
    fn fixed_source(&mut self) -> Fixed<'b> {
        let Key { source, effects, .. } = self.key;
        let inputs = &self.inputs;
        if !effects.has_color_matrix {
            if source.is_solid() {
                let color =
                    Fixed::decode([0, 4, 8].map(|i| inputs.word(offset_of!(Uniforms, fixed_solid) + i)));
                return if source.is_opaque() && !effects.has_alpha { color.known_opaque() } else { color };
            }
            if let Some(color) = source.record_fixed(inputs) {
                let alpha = Fraction::decode(inputs.word(offset_of!(Uniforms, fixed_alpha)));
                return if effects.has_alpha { color * alpha } else { color };
            }
        }
        Fixed::from_color(self.source() * self.paint_alpha())
    }
}
