//! Where colours come from. Each kind of source has its constructors and its part of the program in one file.

#[cfg(feature = "spirv")]
mod fragment;
mod gradient;
mod image;
mod shader;

use std::mem::offset_of;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use skvm::pixel::Color;
use skvm::{Arg, F32, Mask};

pub use gradient::Stop;
pub use image::Filter;
pub use shader::Shader;

use crate::coverage::Placed;
use crate::error::check_finite;
use crate::program::{Fixed, Inputs};
use crate::surface::{Encoding, opaque};
use crate::{Error, Image, Transform};

/// A colour for every point of the plane. Each pixel takes the one at its centre.
///
/// Colours given as `[f32; 4]` are red, green, blue and alpha, and are not premultiplied.
#[derive(Clone, Debug)]
pub struct Source<'a> {
    pub(crate) key: SourceKey,
    pub(crate) uniforms: SourceUniforms,
    data: Data<'a>,
    /// From the surface to the source's own coordinates.
    to_local: Transform,
}

/// What lies beyond the ends of a gradient or the edges of an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Tile {
    /// The nearest colour.
    #[default]
    Pad,
    /// Copies.
    Repeat,
    /// Copies, every other one mirrored.
    Reflect,
    /// Nothing: it is transparent.
    Decal,
}

/// A source's structure: all that its part of the program depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SourceKey {
    kind: Kind,
    is_opaque: bool,
    has_perspective: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Kind {
    Solid,
    Gradient(gradient::Key),
    Image(image::Key),
    /// A [`Sprite`] that reaches over all that is drawn.
    Sprite(Encoding),
    /// No two shaders ever have the same number.
    Shader {
        id: u64,
        uses_quads: bool,
    },
}

/// The memory that a source reads.
#[derive(Clone, Debug)]
enum Data<'a> {
    None,
    Ramps(Arc<[gradient::Ramp]>),
    Image(Image<'a>, Option<Sprite<'a>>),
    Shader(Shader, Arc<[Arg<'a>]>),
}

/// An image whose pixels line up with the surface's. Within its bounds it needs no coordinates.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sprite<'a> {
    pub key: SourceKey,
    pub pixels: Placed<'a>,
}

/// A source's numbers.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct SourceUniforms {
    to_local: [[f32; 3]; 3],
    /// Each kind of source has its own use for these.
    values: [f32; 4],
    stride: u32,
}

impl Source<'static> {
    /// One colour. Alpha is clamped from 0 to 1, and NaN counts as 0.
    pub fn solid(color: [f32; 4]) -> Self {
        let [r, g, b, a] = color.map(finite);
        let a = a.clamp(0.0, 1.0);
        Source::new(Kind::Solid, a == 1.0, [r * a, g * a, b * a, a], Data::None)
    }
}

impl<'a> Source<'a> {
    fn new(kind: Kind, is_opaque: bool, values: [f32; 4], data: Data<'a>) -> Self {
        let to_local = Transform::IDENTITY;
        let uniforms = SourceUniforms { to_local: to_local.to_rows(), values, stride: 0 };
        Source { key: SourceKey { kind, is_opaque, has_perspective: false }, uniforms, data, to_local }
    }

    /// Moves the source by `transform`, after any that it already has.
    ///
    /// # Errors
    ///
    /// If the transform is not finite, or has no inverse.
    pub fn transform(mut self, transform: Transform) -> Result<Self, Error> {
        check_finite("the transform", transform.to_rows().as_flattened())?;
        self.to_local = transform.inverse().then(self.to_local);
        let rows = self.to_local.to_rows();
        check_finite("its inverse", rows.as_flattened()).or(Err(Error::SingularTransform))?;
        self.uniforms.to_local = rows;
        self.key.has_perspective = rows[2] != [0.0, 0.0, 1.0];
        self.align_sprite();
        Ok(self)
    }

    /// Its pixels, if they line up with the surface's.
    #[inline]
    pub(crate) fn as_sprite(&self) -> Option<&Sprite<'a>> {
        if let Data::Image(_, sprite) = &self.data { sprite.as_ref() } else { None }
    }

    /// The arguments that [`SourceKey::record`] declares, unless it is drawn as a sprite: a built-in source's
    /// bytes, or a shader's list.
    #[inline]
    pub(crate) fn args(&self) -> (Option<&[u8]>, Option<&[Arg<'_>]>) {
        match &self.data {
            Data::None => (None, None),
            Data::Ramps(ramps) => (Some(bytemuck::cast_slice(ramps)), None),
            Data::Image(image, _) => (Some(image.bytes), None),
            Data::Shader(_, args) => (None, Some(args)),
        }
    }

    pub(crate) fn code(&self) -> Option<&Shader> {
        if let Data::Shader(shader, _) = &self.data { Some(shader) } else { None }
    }
}

impl SourceKey {
    /// Records the premultiplied colour at each pixel, and whether the pixel is to be drawn at all.
    pub fn record<'b>(self, inputs: &Inputs<'b>, shader: Option<&Shader>) -> (Color<'b>, Mask<'b>) {
        let values = inputs.floats(offset_of!(SourceUniforms, values));
        let color = match self.kind {
            Kind::Solid => Color::from_array(values),
            Kind::Gradient(gradient) => gradient.record(self.point(inputs), values, self.is_opaque),
            Kind::Image(image) => image.taps(inputs, self.point(inputs), values).filter(),
            Kind::Sprite(encoding) => encoding.load(inputs.row(encoding.format)),
            Kind::Shader { .. } => {
                let sample = shader::Sample {
                    center: inputs.center(),
                    point: self.point(inputs),
                    is_drawn: inputs.lanes.is_drawn,
                };
                return shader.expect("a shader's key comes with it").replay(sample);
            }
        };
        (if self.is_opaque { opaque(color) } else { color }, inputs.b.mask(true))
    }

    /// Records the same in fixed point, if the source's pixels are bytes to start with.
    pub fn record_fixed<'b>(self, inputs: &Inputs<'b>) -> Option<Fixed<'b>> {
        let color = match self.kind {
            Kind::Image(image) if image.has_fixed_form() => {
                let values = inputs.floats(offset_of!(SourceUniforms, values));
                image.taps(inputs, self.point(inputs), values).filter_fixed()
            }
            Kind::Sprite(encoding) if Fixed::can_load(encoding) => {
                Fixed::load(encoding, inputs.row(encoding.format))
            }
            _ => return None,
        };
        Some(if self.is_opaque { color.known_opaque() } else { color })
    }

    /// Whether every channel is known to be from 0 to 1.
    pub fn is_bounded(self) -> bool {
        match self.kind {
            Kind::Solid | Kind::Shader { .. } => false,
            Kind::Gradient(gradient) => gradient.is_bounded,
            Kind::Image(image::Key { encoding, .. }) | Kind::Sprite(encoding) => encoding.is_normalized(),
        }
    }

    pub fn is_opaque(self) -> bool {
        self.is_opaque
    }

    #[inline]
    pub fn uses_quads(self) -> bool {
        matches!(self.kind, Kind::Shader { uses_quads: true, .. })
    }

    pub fn is_sprite_of(self, encoding: Encoding) -> bool {
        self.kind == Kind::Sprite(encoding)
    }

    /// The pixel's centre, in the source's own coordinates.
    fn point<'b>(self, inputs: &Inputs<'b>) -> [F32<'b>; 2] {
        let [x, y] = inputs.center();
        let [u, v, w] = [0, 1, 2].map(|row| {
            let [a, b, c] = inputs.floats(offset_of!(SourceUniforms, to_local) + row * size_of::<[f32; 3]>());
            x.mul_add(a, y.mul_add(b, c))
        });
        if self.has_perspective { [u / w, v / w] } else { [u, v] }
    }
}

/// The nearest finite number, or 0 for NaN.
pub(crate) fn finite(x: f32) -> f32 {
    if x.is_nan() { 0.0 } else { x.clamp(f32::MIN, f32::MAX) }
}
