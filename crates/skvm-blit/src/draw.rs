//! One rectangle, cut to size, and the loop that runs its program over each row.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use skvm::{Arg, EvalError, Program};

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

/// What only the draws with a clip or a shader need.
#[derive(Debug, Default)]
pub(crate) struct Extras {
    pub cancel: Arc<AtomicBool>,
    /// Always empty: it is kept for its memory.
    args: Vec<Arg<'static>>,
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
        extras: &mut Extras,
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
            let eval = |args: &[Arg<'_>]| program.eval_with_params(width as usize, params, args);
            // Building a list of any length would cost as much as drawing a short span.
            match (mask.map(span), clip.map(span), self.sprite.map(span).or(data), shader_args) {
                (None, None, None, None) => eval(&[dst, uniforms]),
                (Some(only), None, None, None) | (None, None, Some(only), None) => {
                    eval(&[dst, uniforms, Arg::read(only)])
                }
                (Some(mask), None, Some(source), None) => {
                    eval(&[dst, uniforms, Arg::read(mask), Arg::read(source)])
                }
                (mask, clip, source, _) => {
                    let spans = [mask, clip, source].into_iter().flatten().map(Arg::read);
                    let args = [dst, uniforms]
                        .into_iter()
                        .chain(spans)
                        .chain(shader_args.unwrap_or_default().iter().copied());
                    extras.run(program, Lanes::count(self.rect, self.source.uses_quads()), params, args)
                }
            }?;
        }
        Ok(())
    }
}

impl Extras {
    #[inline(never)]
    fn run<'a>(
        &mut self,
        program: &Program,
        lanes: u32,
        params: [u32; 4],
        args: impl Iterator<Item = Arg<'a>>,
    ) -> Result<(), EvalError> {
        let mut list: Vec<Arg<'a>> = std::mem::take(&mut self.args);
        list.extend(args);
        let outcome =
            program.bind(&list).and_then(|runner| runner.cancel_on(&self.cancel).run(lanes, params));
        list.clear();
        // Collecting in place gives the same memory another lifetime.
        self.args = list.into_iter().map(|_| unreachable!()).collect();
        outcome
    }
}
