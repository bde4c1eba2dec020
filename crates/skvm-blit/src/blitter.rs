//! Finds the program for a draw, by its structure.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use lru::LruCache;
use skvm::{Options, Program};

use crate::draw::{Draw, Extras};
use crate::program::Key;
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
    extras: Extras,
    compilations: u64,
}

impl Blitter {
    /// A blitter that keeps the 128 programs that it used last.
    pub fn new() -> Self {
        Self::with_options(&Options::new())
    }

    /// The same, compiling with these options. Every back end draws the same pixels.
    pub fn with_options(options: &Options) -> Self {
        let programs = LruCache::new(DEFAULT_CAPACITY);
        Blitter {
            programs,
            options: options.clone(),
            allows_fixed_point: true,
            extras: Extras::default(),
            compilations: 0,
        }
    }

    /// Sets how many programs it keeps, which is never less than one.
    #[must_use]
    pub fn capacity(mut self, programs: usize) -> Self {
        self.programs.resize(NonZeroUsize::new(programs).unwrap_or(NonZeroUsize::MIN));
        self
    }

    /// Sets whether 8-bit pixels may be blended as integers, as they are by default, and forgets its programs.
    ///
    /// That is faster, and within one step of blending them as floats.
    #[must_use]
    pub fn integer_path(mut self, allowed: bool) -> Self {
        self.programs.clear();
        Blitter { allows_fixed_point: allowed, ..self }
    }

    /// Makes a [`Shader`]'s draws end with [`Error::Cancelled`] while `flag` is set, even
    /// inside a loop. Some pixels may have been drawn.
    #[must_use]
    pub fn cancel_on(mut self, flag: Arc<AtomicBool>) -> Self {
        self.extras.cancel = flag;
        self
    }

    /// How many programs it has compiled. If this keeps growing, the capacity is too small.
    pub fn compilations(&self) -> u64 {
        self.compilations
    }

    /// Draws the whole surface.
    ///
    /// # Errors
    ///
    /// As for [`blit`](Self::blit).
    pub fn fill(&mut self, surface: &mut Surface<'_>, paint: &Paint<'_>) -> Result<(), Error> {
        self.blit(surface, paint, surface.bounds(), Coverage::Full)
    }

    /// Draws a rectangle or a [span](Rect::span): the part of it that is on the surface and in every mask.
    ///
    /// # Errors
    ///
    /// If the paint can't be compiled, a shader's arguments don't fit it, or the draw is cancelled.
    pub fn blit(
        &mut self,
        surface: &mut Surface<'_>,
        paint: &Paint<'_>,
        rect: Rect,
        coverage: Coverage<'_>,
    ) -> Result<(), Error> {
        let mut rect = rect.intersect(surface.bounds());
        if let Coverage::Mask(mask) = coverage {
            rect = rect.intersect(mask.bounds());
        }
        if let Some(clip) = &paint.clip {
            rect = rect.intersect(clip.bounds());
        }
        if rect.is_empty() || matches!(coverage, Coverage::Constant(0)) {
            return Ok(());
        }
        let mut draw = Draw { paint, rect, coverage, source: &paint.source.key, sprite: None };
        if let Some(sprite) = paint.source.as_sprite() {
            let inner = rect.intersect(sprite.pixels.bounds());
            if inner == rect {
                (draw.source, draw.sprite) = (&sprite.key, Some(&sprite.pixels));
            } else if !inner.is_empty() {
                // Each pixel then has the same program whatever rectangle it is drawn in.
                let mut parts = rect.around(inner).into_iter().chain([inner]);
                return parts.try_for_each(|part| self.blit(surface, paint, part, coverage));
            }
        }

        // A shape's spans come one after another, so most lookups need no hash.
        let encoding = surface.layout.encoding;
        if !self.programs.peek_mru().is_some_and(|(latest, _)| draw.has_key(latest, encoding)) {
            self.make_latest(draw.key(encoding), paint.source.code())?;
        }
        let (_, program) = self.programs.peek_mru().expect("it was just used");
        Ok(draw.run(program, surface, &mut self.extras)?)
    }

    #[inline(never)]
    fn make_latest(&mut self, key: Key, shader: Option<&Shader>) -> Result<(), Error> {
        self.programs.try_get_or_insert(key, || {
            self.compilations += 1;
            key.record(shader, self.allows_fixed_point).compile(&self.options)
        })?;
        Ok(())
    }
}

impl Default for Blitter {
    fn default() -> Self {
        Self::new()
    }
}
