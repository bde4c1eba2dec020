//! The program cache: an entry for each structure of paint, with a program for each way that it has been drawn.

use std::num::NonZeroUsize;

use lru::LruCache;
use skvm::{Options, Program};

use crate::coverage::MaskKind;
use crate::error::Error;
use crate::paint::Paint;
use crate::program::key::{CoverageKind, Effects, Key};
use crate::source::key::SourceKey;
use crate::surface::Encoding;
use crate::{program, scan};

const DEFAULT_CAPACITY: NonZeroUsize = NonZeroUsize::new(128).unwrap();

#[derive(Debug)]
pub(crate) struct Cache {
    entries: LruCache<(SourceKey, Effects, Encoding), Entry>,
    compiler: Compiler,
}

#[derive(Debug)]
struct Compiler {
    options: Options,
    allows_fixed_point: bool,
    compilations: u64,
    /// The program that scans each kind of mask, for any paint.
    scanners: [Option<Program>; 2],
}

/// The programs, by whether the source is read as a sprite and then by the kind of coverage.
type Entry = [[Option<Program>; 7]; 2];

/// One paint's entry, on one surface.
#[derive(Debug)]
pub(crate) struct Programs<'a> {
    entry: &'a mut Entry,
    compiler: &'a mut Compiler,
}

impl Cache {
    pub fn new(options: &Options) -> Self {
        let compiler = Compiler {
            options: options.clone(),
            allows_fixed_point: true,
            compilations: 0,
            scanners: [None, None],
        };
        Cache { entries: LruCache::new(DEFAULT_CAPACITY), compiler }
    }

    pub fn resize(&mut self, capacity: NonZeroUsize) {
        self.entries.resize(capacity);
    }

    pub fn allow_fixed_point(&mut self, allowed: bool) {
        self.entries.clear();
        self.compiler.allows_fixed_point = allowed;
    }

    pub fn compilations(&self) -> u64 {
        self.compiler.compilations
    }

    #[inline(always)]
    pub fn programs(&mut self, paint: &Paint<'_>, surface: Encoding) -> Programs<'_> {
        // Draws with one structure come together, so the most recent entry is tried before hashing the key.
        let is_latest = self.entries.peek_mru().is_some_and(|((source, effects, encoding), _)| {
            *source == paint.source.key && *effects == paint.effects && *encoding == surface
        });
        if !is_latest {
            self.make_latest(paint, surface);
        }
        let (_, entry) = self.entries.iter_mut().next().expect("it was just used");
        Programs { entry, compiler: &mut self.compiler }
    }

    #[inline(never)]
    fn make_latest(&mut self, paint: &Paint<'_>, surface: Encoding) {
        self.entries.get_or_insert((paint.source.key, paint.effects, surface), Entry::default);
    }
}

impl Programs<'_> {
    /// Finds or compiles a program. `paint` and `surface` must be those that the entry was found with.
    #[inline(always)]
    pub fn get(
        &mut self,
        paint: &Paint<'_>,
        surface: &Encoding,
        coverage: CoverageKind,
        is_sprite: bool,
    ) -> Result<&Program, Error> {
        let index = match coverage {
            CoverageKind::Full => 0,
            CoverageKind::Constant => 1,
            CoverageKind::Mask(MaskKind::A8) => 2,
            CoverageKind::Mask(MaskKind::Lcd) => 3,
            CoverageKind::Blocks(MaskKind::A8) => 4,
            CoverageKind::Blocks(MaskKind::Lcd) => 5,
            CoverageKind::FullRuns => 6,
        };
        match &mut self.entry[usize::from(is_sprite)][index] {
            Some(program) => Ok(program),
            slot => self.compiler.fill(slot, paint, surface, coverage, is_sprite),
        }
    }

    pub fn scanner(&mut self, kind: MaskKind) -> Result<&Program, Error> {
        let Compiler { options, compilations, scanners, .. } = self.compiler;
        match &mut scanners[kind as usize] {
            Some(program) => Ok(program),
            slot => {
                *compilations += 1;
                Ok(slot.insert(scan::record(kind).compile(options)?))
            }
        }
    }
}

impl Compiler {
    #[cold]
    #[inline(never)]
    fn fill<'a>(
        &mut self,
        slot: &'a mut Option<Program>,
        paint: &Paint<'_>,
        &surface: &Encoding,
        coverage: CoverageKind,
        is_sprite: bool,
    ) -> Result<&'a Program, Error> {
        self.compilations += 1;
        let source = if is_sprite { paint.source.key.as_sprite() } else { paint.source.key };
        let key = Key { source, effects: paint.effects, coverage, surface };
        let b = program::record(key, paint.source.as_shader(), self.allows_fixed_point);
        Ok(slot.insert(b.compile(&self.options)?))
    }
}
