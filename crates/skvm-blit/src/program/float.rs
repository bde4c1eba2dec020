//! The general path: every mode and format, with a float for each channel.

use skvm::F32;
use skvm::pixel::Color;

use super::dither::dither;
use super::pipeline::{Cover, Pipeline};
use crate::surface::Alpha;

impl<'b> Pipeline<'_, 'b> {
    pub(super) fn record_float(&mut self) {
        let src = self.source() * self.paint_alpha();
        let coverage = self.coverage();
        let surface = self.key.surface;
        // A pixel with no coverage must keep its bits. On these surfaces a load and a store could change them, so
        // the store is skipped. On the others, they give back the same bits.
        if surface.alpha == Alpha::Straight || surface.sets_alpha() || !surface.is_normalized() {
            self.inputs.b.if_(greatest(coverage).gt(0.0), || self.draw(src, coverage));
        } else {
            self.draw(src, coverage);
        }
    }

    fn draw(&self, src: Color<'b>, coverage: [F32<'b>; 3]) {
        let surface = self.key.surface;
        let mode = self.key.effects.blend;
        let dst = surface.load(self.dst);
        let result = if self.covers.is_empty() || self.can_scale_source() {
            mode.apply(src * coverage[0], dst)
        } else {
            mix(dst, mode.apply(src, dst), coverage)
        };
        let mut stored = surface.stored(result);
        if self.key.effects.dithers && surface.is_normalized() {
            stored = dither(stored, surface, self.inputs.lanes.pixel);
        }
        surface.format.store_color(self.dst, stored);
    }

    /// The product of the covers, for red, green and blue.
    fn coverage(&self) -> [F32<'b>; 3] {
        self.covers.iter().fold([self.inputs.b.f32(1.0); 3], |product, cover| {
            let factors = match *cover {
                Cover::Byte(byte) => [byte.unorm_to_f32(8); 3],
                Cover::Lcd(color) => color.rgb(),
            };
            [0, 1, 2].map(|i| product[i] * factors[i])
        })
    }
}

fn greatest([r, g, b]: [F32<'_>; 3]) -> F32<'_> {
    r.max(g).max(b)
}

fn mix<'b>(old: Color<'b>, new: Color<'b>, coverage @ [r, g, b]: [F32<'b>; 3]) -> Color<'b> {
    // Alpha takes whichever coverage leaves it highest, so that no channel ends above it.
    let a = new.a.lt(old.a).select(r.min(g).min(b), greatest(coverage));
    let (old, new, coverage) = (old.to_array(), new.to_array(), [r, g, b, a]);
    // This form gives exactly `old` with no coverage, and exactly `new` with full coverage.
    Color::from_array(
        [0, 1, 2, 3].map(|i| new[i].mul_add(coverage[i], (-old[i]).mul_add(coverage[i], old[i]))),
    )
}
