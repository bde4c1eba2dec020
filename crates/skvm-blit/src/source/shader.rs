//! The caller's own code as a source.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use skvm::pixel::Color;
use skvm::{Arg, Builder, F32, Routine};

use super::{Data, Kind, Source};
use crate::Error;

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
    id: u64,
    routine: Arc<Routine<2, 4>>,
}

impl Shader {
    /// Calls `body` once, to record the premultiplied colour at `(x, y)`.
    ///
    /// Whatever changes between draws belongs in the [`uniforms`](Builder::uniforms) and
    /// [`buffer`](Builder::buffer)s that it declares.
    pub fn new(
        body: impl for<'b> FnOnce(&'b Builder, F32<'b>, F32<'b>) -> Color<'b>,
    ) -> Result<Shader, Error> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let routine = Routine::record(|b, [x, y]| body(b, x.as_f32(), y.as_f32()).to_texel())?;
        Ok(Shader { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), routine: Arc::new(routine) })
    }

    pub(super) fn replay<'b>(&self, point: [F32<'b>; 2]) -> Color<'b> {
        Color::from_texel(self.routine.replay(point[0].builder(), point.map(F32::as_u32)))
    }
}

impl<'a> Source<'a> {
    /// A shader, with the arguments that it declared, in order. They are checked when it is drawn.
    pub fn shader(shader: &Shader, args: &[Arg<'a>]) -> Self {
        Source::new(Kind::Shader(shader.id), false, [0.0; 4], Data::Shader(shader.clone(), args.into()))
    }
}
