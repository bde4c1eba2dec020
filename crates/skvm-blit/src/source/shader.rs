//! The caller's own code as a source.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use skvm::pixel::Color;
use skvm::{Builder, F32, Mask, Routine, U32};

use crate::error::Error;

/// Code that gives each point a colour. It is compiled into the same loop as the blend and the store.
///
/// Make it once and keep it: programs are cached by handle, and clones are the same handle.
///
/// ```
/// use skvm::{Arg, pixel::Color};
/// use skvm_blit::{Blitter, Coverage, Format, Layout, Paint, Shader, Source, Surface};
///
/// let stripes = Shader::new(|b, x, _y| {
///     let period = b.uniforms(4).at(0).load32().as_f32();
///     let level = (x / period).fract().lt(0.5).select(b.f32(1.0), 0.0);
///     Color { r: level, g: level, b: level, a: b.f32(1.0) }
/// })?;
///
/// let mut pixels = [7u8; 6];
/// let mut surface = Surface::new(&mut pixels, Layout::new(Format::G8_UNORM, 6, 1))?;
/// let paint = Paint::new(Source::shader(&stripes, &[Arg::read(&[4.0f32])]));
/// Blitter::new().fill(&mut surface, &paint)?;
/// assert_eq!(pixels, [255, 255, 0, 0, 255, 255]);
/// # Ok::<(), skvm_blit::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Shader {
    pub(super) id: u64,
    /// From the words of a [`Sample`] to a colour, and whether to keep it.
    routine: Arc<Routine<5, 5>>,
    pub(super) uses_quads: bool,
    #[cfg(feature = "spirv")]
    pub(super) fragment: Option<skvm::spirv::FragmentShader>,
}

/// A shader's inputs for one pixel.
#[derive(Clone, Copy)]
pub(super) struct Sample<'b> {
    /// The pixel's centre on the surface.
    pub center: [F32<'b>; 2],
    /// The same point in the source's own coordinates.
    pub point: [F32<'b>; 2],
    /// False in a lane that only completes a quad.
    pub is_drawn: Mask<'b>,
}

impl Shader {
    /// Calls `body` once, to record the premultiplied colour at `(x, y)`.
    ///
    /// Whatever changes between draws belongs in the [`uniforms`](Builder::uniforms) and
    /// [`buffer`](Builder::buffer)s that it declares. It can't declare a [`varying`](Builder::varying), since lanes
    /// have no fixed relation to pixels.
    ///
    /// # Errors
    ///
    /// If `body` misuses its Builder, or declares a varying.
    pub fn new(
        body: impl for<'b> FnOnce(&'b Builder, F32<'b>, F32<'b>) -> Color<'b>,
    ) -> Result<Shader, Error> {
        Shader::record(false, |b, Sample { point: [x, y], .. }| Ok((body(b, x, y), b.mask(true))))
    }

    pub(super) fn record(
        uses_quads: bool,
        body: impl for<'b> FnOnce(&'b Builder, Sample<'b>) -> Result<(Color<'b>, Mask<'b>), Error>,
    ) -> Result<Shader, Error> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let mut outcome = Ok(());
        let routine = Routine::record(|builder, words: [U32; 5]| {
            let [x, y, u, v, _] = words.map(U32::as_f32);
            match body(builder, Sample { center: [x, y], point: [u, v], is_drawn: words[4].ne(0) }) {
                Ok((color, is_kept)) => {
                    let [r, g, b, a] = color.to_texel();
                    [r, g, b, a, is_kept.as_u32()]
                }
                Err(error) => {
                    outcome = Err(error);
                    words
                }
            }
        });
        outcome?;
        let routine = routine?;
        if routine.has_varyings() {
            return Err(Error::UnsupportedShader("it declares a varying; index a buffer by x and y instead"));
        }
        Ok(Shader {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            routine: Arc::new(routine),
            uses_quads,
            #[cfg(feature = "spirv")]
            fragment: None,
        })
    }

    pub(super) fn replay<'b>(&self, sample: Sample<'b>) -> (Color<'b>, Mask<'b>) {
        let [x, y] = sample.center.map(F32::as_u32);
        let [u, v] = sample.point.map(F32::as_u32);
        let [r, g, b, a, is_kept] = self.routine.replay(x.builder(), [x, y, u, v, sample.is_drawn.as_u32()]);
        (Color::from_texel([r, g, b, a]), is_kept.ne(0))
    }
}
