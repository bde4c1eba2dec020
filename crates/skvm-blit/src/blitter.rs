//! Finds the program for a draw, and runs it over each row.

use std::num::NonZeroUsize;

use lru::LruCache;
use skvm::{Arg, Options, Program};
use smallvec::SmallVec;

use crate::program::{CoverageKind, Key, Lanes};
use crate::source::SourceKey;
use crate::{Coverage, Error, Paint, Rect, Shader, Surface};

const DEFAULT_CAPACITY: NonZeroUsize = NonZeroUsize::new(128).unwrap();

/// Draws, and keeps the programs that it compiles. Give each thread its own.
///
/// Programs are keyed by a paint's structure, never by its colours or its matrix. Drawing with a structure
/// that is in the cache records nothing and allocates nothing.
#[derive(Debug)]
pub struct Blitter {
    programs: LruCache<Key, Program>,
    options: Options,
    allows_fixed_point: bool,
    compilations: u64,
}

impl Blitter {
    /// A blitter that keeps the 128 programs that it used last.
    pub fn new() -> Self {
        let programs = LruCache::new(DEFAULT_CAPACITY);
        Blitter { programs, options: Options::new(), allows_fixed_point: true, compilations: 0 }
    }

    /// Sets how many programs it keeps, which is never less than one.
    #[must_use]
    pub fn capacity(mut self, programs: usize) -> Self {
        self.programs.resize(NonZeroUsize::new(programs).unwrap_or(NonZeroUsize::MIN));
        self
    }

    /// Sets how programs are compiled, and forgets those that it has.
    #[must_use]
    pub fn options(mut self, options: Options) -> Self {
        self.programs.clear();
        Blitter { options, ..self }
    }

    /// Sets whether 8-bit pixels may be blended as integers, as they are by default, and forgets its programs.
    ///
    /// That is faster, and within one step of blending them as floats.
    #[must_use]
    pub fn integer_path(mut self, allowed: bool) -> Self {
        self.programs.clear();
        Blitter { allows_fixed_point: allowed, ..self }
    }

    /// How many programs it has compiled. If this keeps growing, the capacity is too small.
    pub fn compilations(&self) -> u64 {
        self.compilations
    }

    /// Draws the whole surface.
    pub fn fill(&mut self, surface: &mut Surface<'_>, paint: &Paint<'_>) -> Result<(), Error> {
        self.blit(surface, paint, surface.bounds(), Coverage::Full)
    }

    /// Draws a rectangle or a [span](Rect::span): the part of it that is on the surface and in every mask.
    pub fn blit(
        &mut self,
        surface: &mut Surface<'_>,
        paint: &Paint<'_>,
        rect: Rect,
        coverage: Coverage<'_>,
    ) -> Result<(), Error> {
        let (kind, level, mask) = match coverage {
            Coverage::Constant(0) => return Ok(()),
            Coverage::Full | Coverage::Constant(u8::MAX) => (CoverageKind::Full, u8::MAX, None),
            Coverage::Constant(level) => (CoverageKind::Constant, level, None),
            Coverage::Mask(mask) => (CoverageKind::Mask(mask.kind), u8::MAX, Some(&mask.pixels)),
        };
        let clip = paint.clip.as_ref().map(|clip| &clip.pixels);
        let mut rect = rect.intersect(surface.bounds());
        for pixels in [mask, clip].into_iter().flatten() {
            rect = rect.intersect(pixels.bounds());
        }
        if rect.is_empty() {
            return Ok(());
        }

        let sprite = paint.source.as_sprite().filter(|sprite| !rect.intersect(sprite.bounds()).is_empty());
        if let Some(inner) =
            sprite.map(|sprite| rect.intersect(sprite.bounds())).filter(|&inner| inner != rect)
        {
            // Each pixel then has the same program whatever rectangle it is drawn in.
            let mut parts = rect.around(inner).into_iter().chain([inner]);
            return parts.try_for_each(|part| self.blit(surface, paint, part, coverage));
        }
        let source =
            sprite.map_or(paint.source.key, |sprite| SourceKey::sprite(sprite.image.layout.encoding));
        let key = Key { source, effects: paint.effects, coverage: kind, surface: surface.layout.encoding };
        let program = self.program(key, paint.source.code())?;

        let Rect { x, width, .. } = rect;
        let lanes = Lanes::count(rect, source.uses_quads());
        for y in rect.y..rect.y + rect.height.cast_signed() {
            let (column, row) = (x.cast_unsigned(), y.cast_unsigned());
            let mut args = SmallVec::<[Arg; 16]>::new();
            args.push(Arg::write(&mut surface.bytes[surface.layout.span(column, row, width)]));
            args.push(Arg::read(std::slice::from_ref(&paint.uniforms)));
            for pixels in [mask, clip, sprite].into_iter().flatten() {
                args.push(Arg::read(pixels.span(x, y, width)));
            }
            if sprite.is_none() {
                paint.source.push_args(&mut args);
            }
            program.bind(&args)?.run(lanes, [column, row, width, level.into()])?;
        }
        Ok(())
    }

    #[inline]
    fn program(&mut self, key: Key, shader: Option<&Shader>) -> Result<&Program, Error> {
        // A shape's spans come one after another, so most lookups need no hash.
        if self.programs.peek_mru().is_none_or(|(latest, _)| *latest != key) {
            self.programs.try_get_or_insert(key, || {
                self.compilations += 1;
                key.record(shader, self.allows_fixed_point).compile(&self.options)
            })?;
        }
        Ok(self.programs.peek_mru().expect("it was just used").1)
    }
}

impl Default for Blitter {
    fn default() -> Self {
        Self::new()
    }
}
