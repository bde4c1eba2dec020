//! [`Blitter`]: what is kept from one draw to the next.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use skvm::Options;

use crate::blocks::Batch;
use crate::bound::BoundPaint;
use crate::cache::Cache;
use crate::coverage::Coverage;
use crate::draw::{Draw, SlowPath};
use crate::error::Error;
use crate::geometry::Rect;
use crate::paint::Paint;
use crate::surface::Surface;

/// Draws, and keeps the programs that it compiles. Give each thread its own.
///
/// Programs are keyed by a paint's structure, never by its colours or its matrix. A draw whose programs are in the
/// cache records nothing and allocates nothing.
#[derive(Debug)]
pub struct Blitter {
    cache: Cache,
    slow_path: SlowPath,
    batch: Box<Batch>,
}

impl Blitter {
    /// A blitter that keeps the programs of the 128 structures that it used last.
    pub fn new() -> Self {
        Self::with_options(&Options::new())
    }

    /// The same, compiling with these options. Every back end draws the same pixels.
    pub fn with_options(options: &Options) -> Self {
        Blitter { cache: Cache::new(options), slow_path: SlowPath::default(), batch: Box::new(Batch::new()) }
    }

    /// Sets how many structures of paint it keeps programs for, which is never less than one.
    #[must_use]
    pub fn capacity(mut self, programs: usize) -> Self {
        self.cache.resize(NonZeroUsize::new(programs).unwrap_or(NonZeroUsize::MIN));
        self
    }

    /// Sets whether 8-bit pixels may be blended as integers, as they are by default, and forgets its programs.
    ///
    /// That is faster, and within one step of blending them as floats.
    #[must_use]
    pub fn integer_path(mut self, allowed: bool) -> Self {
        self.cache.allow_fixed_point(allowed);
        self
    }

    /// Makes a [`Shader`](crate::Shader)'s draws end with [`Error::Cancelled`] while `flag` is set, even
    /// inside a loop. Some pixels may have been drawn.
    #[must_use]
    pub fn cancel_on(mut self, flag: Arc<AtomicBool>) -> Self {
        self.slow_path.cancel = flag;
        self
    }

    /// How many programs it has compiled. If this keeps growing, the capacity is too small.
    pub fn compilations(&self) -> u64 {
        self.cache.compilations()
    }

    /// Looks the paint up once, for any number of draws on `surface`.
    #[inline(always)]
    pub fn bind<'a>(&'a mut self, surface: &'a mut Surface<'_>, paint: &'a Paint<'_>) -> BoundPaint<'a> {
        let (bounds, programs) = (surface.bounds(), self.cache.programs(paint, surface.layout.encoding));
        BoundPaint::new(Draw::new(surface, paint, programs, &mut self.slow_path), bounds, &mut self.batch)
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
    /// For many small draws with one paint, [`bind`](Self::bind) is quicker.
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
        self.bind(surface, paint).blit(rect, coverage)
    }
}

impl Default for Blitter {
    fn default() -> Self {
        Self::new()
    }
}
