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
        let lanes = Lanes::count(self.rect, self.source.uses_quads());
        let (data, shader_args) = self.paint.source.args();
        for y in self.rect.y..self.rect.y + self.rect.height.cast_signed() {
            let (column, row) = (x.cast_unsigned(), y.cast_unsigned());
            let span = |pixels: &'a Placed<'a>| pixels.span(x, y, width);
            let mut args = Args::default();
            args.push(Arg::write(&mut surface.bytes[surface.layout.span(column, row, width)]));
            args.push(Arg::read(std::slice::from_ref(&self.paint.uniforms)));
            args.read(mask.map(span));
            args.read(clip.map(span));
            args.read(self.sprite.map(span).or(data));
            let mut joined = None;
            let args = match shader_args {
                [] => args.as_slice(),
                _ => joined.insert(join(args.as_slice(), shader_args)),
            };
            program.bind(args)?.cancel_on(cancel).run(lanes, [column, row, width, level.into()])?;
        }
        Ok(())
    }
}

/// The arguments of a row, but for a shader's. Filling a `SmallVec` would cost as much as drawing a short span.
struct Args<'a> {
    list: [Arg<'a>; 5],
    count: usize,
}

impl Default for Args<'_> {
    #[inline]
    fn default() -> Self {
        Args { list: [Arg::read::<u8>(&[]); 5], count: 0 }
    }
}

impl<'a> Args<'a> {
    #[inline]
    fn push(&mut self, arg: Arg<'a>) {
        self.list[self.count] = arg;
        self.count += 1;
    }

    #[inline]
    fn read(&mut self, bytes: Option<&'a [u8]>) {
        if let Some(bytes) = bytes {
            self.push(Arg::read(bytes));
        }
    }

    #[inline]
    fn as_slice(&self) -> &[Arg<'a>] {
        &self.list[..self.count]
    }
}

#[inline(never)]
fn join<'a>(first: &[Arg<'a>], rest: &[Arg<'a>]) -> SmallVec<[Arg<'a>; 32]> {
    first.iter().chain(rest).copied().collect()
}
