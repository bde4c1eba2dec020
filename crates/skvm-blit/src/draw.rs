//! Passes a paint's programs their arguments, and runs them: over a span, or over a list of blocks.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use skvm::pixel::BlendMode;
use skvm::{Arg, EvalError, Program};

use crate::blocks::{Addresses, Batch, BlockList};
use crate::cache::Programs;
use crate::coverage::{Mask, MaskKind, Placed};
use crate::error::Error;
use crate::geometry::Rect;
use crate::inputs::lanes::Lanes;
use crate::paint::Paint;
use crate::program::key::{CoverageKind, Effects};
use crate::surface::{Alpha, Layout, MAX_ARGUMENT_SIZE, Surface};

/// Rows are joined only on a surface up to this size, whose pixels one run can certainly take.
const MAX_JOINED_SIZE: usize = 1 << 30;

/// A paint, a surface, and the programs that draw the one on the other.
pub(crate) struct Draw<'a> {
    pub paint: &'a Paint<'a>,
    pixels: &'a mut [u8],
    layout: &'a Layout,
    pub programs: Programs<'a>,
    slow_path: &'a mut SlowPath,
    /// The source's argument, unless it is read as a sprite.
    data: Option<&'a [u8]>,
    /// Whether there is a clip or a shader.
    is_slow: bool,
    /// Whether full coverage only copies a sprite's pixels.
    is_copy: bool,
}

/// State for the spans that have a clip or a shader.
#[derive(Debug, Default)]
pub(crate) struct SlowPath {
    pub cancel: Arc<AtomicBool>,
    /// Empty between draws. Its allocation is reused, so that a draw allocates nothing.
    args: Vec<Arg<'static>>,
}

impl<'a> Draw<'a> {
    #[inline(always)]
    pub fn new(
        surface: &'a mut Surface<'_>,
        paint: &'a Paint<'a>,
        programs: Programs<'a>,
        slow_path: &'a mut SlowPath,
    ) -> Self {
        let (encoding, effects) = (surface.layout.encoding, paint.effects);
        let is_copy = paint.source.as_sprite().is_some_and(|sprite| {
            let replaces = match effects.blend {
                BlendMode::SrcOver => encoding.alpha == Alpha::Opaque,
                mode => mode == BlendMode::Src,
            };
            replaces
                && effects == Effects { blend: effects.blend, ..Effects::default() }
                && sprite.image.layout.encoding == encoding
                && !encoding.sets_alpha()
        });
        let (data, shader_args) = paint.source.args();
        let is_slow = paint.clip.is_some() || shader_args.is_some();
        Draw {
            paint,
            pixels: surface.bytes,
            layout: &surface.layout,
            programs,
            slow_path,
            data,
            is_slow,
            is_copy,
        }
    }

    /// `rect` must not be empty, and must be inside the surface and the clip. If there is a `sprite`, it is inside
    /// that too, and the source is read from there.
    #[inline(never)]
    pub fn constant_rows(
        &mut self,
        mut rect: Rect,
        level: u8,
        sprite: Option<&Placed<'_>>,
    ) -> Result<(), Error> {
        // Rows with no gap between them are one long span, if a pixel's position makes no difference.
        let is_gapless = |layout: &Layout| layout.span(0, 0, rect.width).len() == layout.stride;
        let is_uniform =
            sprite.map_or(self.paint.source.key.is_solid(), |sprite| is_gapless(&sprite.image.layout));
        let is_plain = !self.is_slow && !self.paint.effects.dithers && self.pixels.len() <= MAX_JOINED_SIZE;
        if is_uniform && is_gapless(self.layout) && is_plain {
            rect = Rect::span(rect.x, rect.y, rect.width * rect.height);
        }
        for y in rect.rows() {
            self.constant_span(rect.x, y, rect.width, level, sprite)?;
        }
        Ok(())
    }

    /// The same, inside a mask.
    #[inline(never)]
    pub fn masked_rows(
        &mut self,
        rect: Rect,
        mask: &Mask<'_>,
        sprite: Option<&Placed<'_>>,
    ) -> Result<(), Error> {
        for y in rect.rows() {
            self.masked_span(rect.x, y, rect.width, mask, sprite)?;
        }
        Ok(())
    }

    /// One row of [`constant_rows`](Self::constant_rows).
    #[inline(always)]
    pub fn constant_span(
        &mut self,
        x: i32,
        y: i32,
        width: u32,
        level: u8,
        sprite: Option<&Placed<'_>>,
    ) -> Result<(), Error> {
        let params = [x.cast_unsigned(), y.cast_unsigned(), width, level.into()];
        let sprite = sprite.map(|sprite| sprite.span(x, y, width));
        if let (Some(sprite), true, u8::MAX) = (sprite, self.is_copy, level) {
            self.pixels[self.layout.span(params[0], params[1], width)].copy_from_slice(sprite);
            return Ok(());
        }
        let kind = if level == u8::MAX { CoverageKind::Full } else { CoverageKind::Constant };
        self.span(params, kind, None, sprite)
    }

    /// One row of [`masked_rows`](Self::masked_rows).
    #[inline(always)]
    pub fn masked_span(
        &mut self,
        x: i32,
        y: i32,
        width: u32,
        mask: &Mask<'_>,
        sprite: Option<&Placed<'_>>,
    ) -> Result<(), Error> {
        let params = [x.cast_unsigned(), y.cast_unsigned(), width, 0];
        let sprite = sprite.map(|sprite| sprite.span(x, y, width));
        self.span(params, CoverageKind::Mask(mask.kind), Some(mask.pixels.span(x, y, width)), sprite)
    }

    #[inline(always)]
    fn span(
        &mut self,
        params: [u32; 4],
        kind: CoverageKind,
        mask: Option<&[u8]>,
        sprite: Option<&[u8]>,
    ) -> Result<(), Error> {
        let [x, y, width, level] = params;
        let program = self.programs.get(self.paint, &self.layout.encoding, kind, sprite.is_some())?;
        let pixels = &mut self.pixels[self.layout.span(x, y, width)];
        let source = sprite.or(self.data);
        if self.is_slow {
            return Ok(self.slow_path.run(
                program,
                self.paint,
                (x, y),
                (width, level),
                pixels,
                mask,
                source,
            )?);
        }
        let (dst, uniforms) = (Arg::write(pixels), Arg::read(std::slice::from_ref(&self.paint.uniforms)));
        let lanes = width as usize;
        // Each case passes an array, because filling a `Vec` costs as much as drawing a short span.
        Ok(match (mask.map(Arg::read), source.map(Arg::read)) {
            (None, None) => program.eval_with_params(lanes, params, &[dst, uniforms]),
            (Some(only), None) | (None, Some(only)) => {
                program.eval_with_params(lanes, params, &[dst, uniforms, only])
            }
            (Some(mask), Some(source)) => {
                program.eval_with_params(lanes, params, &[dst, uniforms, mask, source])
            }
        }?)
    }

    /// Whether [`batch`](Self::batch) may be used. A block can reach past what the caller asked to draw, where a
    /// shader must not be run. And each plane is passed whole.
    #[inline]
    pub fn takes_blocks(&self) -> bool {
        let clip_size = self.paint.clip.as_ref().map_or(0, |clip| clip.pixels.image.bytes.len());
        self.paint.source.as_shader().is_none() && self.pixels.len().max(clip_size) <= MAX_ARGUMENT_SIZE
    }

    /// Whether a coverage of 255 in an A8 mask gives the very bits that [`Coverage::Full`] does, so that either
    /// program can draw such a pixel. A second factor of coverage rounds differently, and on the surfaces that are
    /// ruled out here, mixing a pixel can change what storing or copying it would not.
    #[inline]
    pub fn is_full_mask_exact(&self) -> bool {
        let encoding = self.layout.encoding;
        !self.is_slow && encoding.is_normalized() && encoding.alpha != Alpha::Straight
    }

    /// Draws the batch and empties it. Each block must be inside the surface, the clip and the `sprite`.
    #[inline(never)]
    pub fn batch(
        &mut self,
        batch: &mut Batch,
        kind: MaskKind,
        sprite: Option<&Placed<'_>>,
    ) -> Result<(), Error> {
        // A shape's edges go first. They load their pixels, and loads wait for memory side by side, where stores don't.
        let edges =
            self.blocks(&mut batch.partial, CoverageKind::Blocks(kind), Some(&batch.coverage), sprite);
        edges.and(self.blocks(&mut batch.full, CoverageKind::FullRuns, None, sprite))
    }

    fn blocks(
        &mut self,
        list: &mut BlockList,
        kind: CoverageKind,
        coverage: Option<&[u8]>,
        sprite: Option<&Placed<'_>>,
    ) -> Result<(), Error> {
        let (paint, lanes) = (self.paint, list.take_lane_count());
        if lanes == 0 {
            return Ok(());
        }
        let program = self.programs.get(paint, &self.layout.encoding, kind, sprite.is_some())?;
        let clip = paint.clip.as_ref().map(|clip| &clip.pixels);
        // A stride fits unless its plane has only one row, and then it cancels out.
        list.places.surface.stride = self.layout.stride as u32;
        [list.places.clip, list.places.sprite] =
            [clip, sprite].map(|plane| plane.map(addresses).unwrap_or_default());

        let mut args = [Arg::write(self.pixels); 6];
        args[0] = Arg::read(std::slice::from_ref(&list.places));
        args[2] = Arg::read(std::slice::from_ref(&paint.uniforms));
        let mut count = 3;
        let source = sprite.map(|sprite| sprite.image.bytes).or(self.data);
        for bytes in [coverage, clip.map(|clip| clip.image.bytes), source].into_iter().flatten() {
            args[count] = Arg::read(bytes);
            count += 1;
        }
        Ok(program.eval(lanes, &args[..count])?)
    }
}

fn addresses(plane: &Placed<'_>) -> Addresses {
    let layout = &plane.image.layout;
    let (stride, size) = (layout.stride as u32, layout.encoding.format.size());
    let [x, y] = [plane.x, plane.y].map(i32::cast_unsigned);
    Addresses { origin: y.wrapping_mul(stride).wrapping_add(x.wrapping_mul(size)).wrapping_neg(), stride }
}

impl SlowPath {
    /// The parameters come in pairs, because an array would have to be in memory on the quick path too.
    #[inline(never)]
    #[expect(clippy::too_many_arguments)]
    fn run(
        &mut self,
        program: &Program,
        paint: &Paint<'_>,
        (x, y): (u32, u32),
        (width, level): (u32, u32),
        pixels: &mut [u8],
        mask: Option<&[u8]>,
        source: Option<&[u8]>,
    ) -> Result<(), EvalError> {
        let clip = paint.clip.as_ref().map(|clip| clip.pixels.span(x.cast_signed(), y.cast_signed(), width));
        let mut list: Vec<Arg<'_>> = std::mem::take(&mut self.args);
        list.extend([Arg::write(pixels), Arg::read(std::slice::from_ref(&paint.uniforms))]);
        list.extend([mask, clip, source].into_iter().flatten().map(Arg::read));
        list.extend(paint.source.args().1.unwrap_or_default());
        let lanes = Lanes::count(x, width, paint.source.key.uses_quads());
        let outcome = program
            .bind(&list)
            .and_then(|runner| runner.cancel_on(&self.cancel).run(lanes, [x, y, width, level]));
        list.clear();
        // `collect` reuses the empty vector's allocation, which changes its lifetime to `'static` without `unsafe`.
        self.args = list.into_iter().map(|_| unreachable!()).collect();
        outcome
    }
}
