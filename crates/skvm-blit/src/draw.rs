//! One rectangle, cut to size, and the loop that runs its program over each row.

use std::sync::atomic::AtomicBool;

use skvm::{Arg, EvalError, Program};
use smallvec::SmallVec;

use crate::coverage::Placed;
use crate::program::{CoverageKind, Key, Lanes};
use crate::source::SourceKey;
use crate::surface::Encoding;
use crate::{Coverage, Paint, Rect, Surface};

pub(crate) struct Draw<'a> {
    pub paint: &'a Paint<'a>,
    /// Not empty, and inside the surface, the masks and the sprite.
    pub rect: Rect,
    pub coverage: Coverage<'a>,
    pub source: &'a SourceKey,
    pub sprite: Option<&'a Placed<'a>>,
}

impl<'a> Draw<'a> {
    #[inline]
    pub fn key(&self, surface: Encoding) -> Key {
        Key { source: *self.source, effects: self.paint.effects, coverage: self.coverage_kind(), surface }
    }

    /// Compares in place, which for a short span is much quicker than assembling its [`key`](Self::key).
    #[inline]
    pub fn has_key(&self, key: &Key, on: Encoding) -> bool {
        let Key { source, effects, coverage, surface } = key;
        source == self.source
            && *effects == self.paint.effects
            && *coverage == self.coverage_kind()
            && *surface == on
    }

    #[inline]
    fn coverage_kind(&self) -> CoverageKind {
        match self.coverage {
            Coverage::Full | Coverage::Constant(u8::MAX) => CoverageKind::Full,
            Coverage::Constant(_) => CoverageKind::Constant,
            Coverage::Mask(mask) => CoverageKind::Mask(mask.kind),
        }
    }

    #[inline]
    pub fn run(
        &self,
        program: &Program,
        surface: &mut Surface<'_>,
        cancel: &AtomicBool,
    ) -> Result<(), EvalError> {
        let Rect { x, width, .. } = self.rect;
        let (level, mask) = match self.coverage {
            Coverage::Full => (u8::MAX, None),
            Coverage::Constant(level) => (level, None),
            Coverage::Mask(mask) => (u8::MAX, Some(&mask.pixels)),
        };
        let clip = self.paint.clip.as_ref().map(|clip| &clip.pixels);
        let (data, shader_args) = self.paint.source.args();
        for y in self.rect.y..self.rect.y + self.rect.height.cast_signed() {
            let (column, row) = (x.cast_unsigned(), y.cast_unsigned());
            let span = |pixels: &'a Placed<'a>| pixels.span(x, y, width);
            let dst = Arg::write(&mut surface.bytes[surface.layout.span(column, row, width)]);
            let uniforms = Arg::read(std::slice::from_ref(&self.paint.uniforms));
            let params = [column, row, width, level.into()];
            // Building a list of any length would cost as much as drawing a short span.
            match (mask.map(span), clip.map(span), self.sprite.map(span).or(data), shader_args) {
                (None, None, None, None) => program.bind(&[dst, uniforms])?.run(width, params)?,
                (Some(only), None, None, None) | (None, None, Some(only), None) => {
                    program.bind(&[dst, uniforms, Arg::read(only)])?.run(width, params)?;
                }
                (Some(mask), None, Some(source), None) => {
                    program.bind(&[dst, uniforms, Arg::read(mask), Arg::read(source)])?.run(width, params)?;
                }
                (mask, clip, source, _) => {
                    let mut args = SmallVec::<[Arg; 32]>::new();
                    args.extend([dst, uniforms]);
                    args.extend([mask, clip, source].into_iter().flatten().map(Arg::read));
                    args.extend_from_slice(shader_args.unwrap_or_default());
                    let lanes = Lanes::count(self.rect, self.source.uses_quads());
                    program.bind(&args)?.cancel_on(cancel).run(lanes, params)?;
                }
            }
        }
        Ok(())
    }
}
