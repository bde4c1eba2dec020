//! The structure of a source, and the code that is recorded for it.

use std::mem::offset_of;

use skvm::pixel::Color;
use skvm::{F32, Mask};

use super::shader::{self, Shader};
use super::uniforms::SourceUniforms;
use super::{gradient, image, mipmaps};
use crate::fixed::Fixed;
use crate::inputs::Inputs;
use crate::inputs::lanes::Plane;
use crate::surface::{Alpha, Encoding, opaque};

/// A source's structure: everything that its part of the program depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SourceKey {
    pub(super) kind: Kind,
    pub(super) is_opaque: bool,
    pub(super) has_perspective: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Solid,
    Gradient(gradient::Key),
    Image(image::Key),
    /// An image whose pixels line up with the surface's, and cover the whole rectangle that is drawn.
    Sprite(Encoding),
    /// `id` is unique in the process.
    Shader {
        id: u64,
        uses_quads: bool,
    },
}

impl SourceKey {
    /// Records the premultiplied colour at each pixel, and whether the pixel is to be drawn at all.
    pub fn record<'b>(self, inputs: &Inputs<'b>, shader: Option<&Shader>) -> (Color<'b>, Mask<'b>) {
        let values = inputs.floats(offset_of!(SourceUniforms, values));
        let color = match self.kind {
            Kind::Solid => Color::from_array(values),
            Kind::Gradient(gradient) => gradient.record(self.point(inputs), values, self.is_opaque),
            Kind::Image(image) => self.taps(image, inputs).filter(),
            Kind::Sprite(encoding) => encoding.load(inputs.lanes.declare(Plane::Sprite, encoding.format)),
            Kind::Shader { .. } => {
                let sample = shader::Sample {
                    center: inputs.center(),
                    point: self.point(inputs),
                    is_drawn: inputs.lanes.is_drawn,
                };
                return shader.expect("a shader source has a shader").replay(sample);
            }
        };
        (if self.is_opaque { opaque(color) } else { color }, inputs.b.mask(true))
    }

    /// Records the same in fixed point, if the source is an image with 8-bit channels.
    pub fn record_fixed<'b>(self, inputs: &Inputs<'b>) -> Option<Fixed<'b>> {
        let color = match self.kind {
            Kind::Image(image) if image.has_fixed_form() => self.taps(image, inputs).filter_fixed(),
            Kind::Sprite(encoding) if Fixed::can_load(encoding) => {
                Fixed::load(encoding, inputs.lanes.declare(Plane::Sprite, encoding.format))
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

    pub fn is_solid(self) -> bool {
        self.kind == Kind::Solid
    }

    /// The key of this image where it is read as a sprite.
    pub fn as_sprite(self) -> SourceKey {
        let Kind::Image(image::Key { encoding, .. }) = self.kind else {
            unreachable!("only an image is a sprite")
        };
        SourceKey {
            kind: Kind::Sprite(encoding),
            is_opaque: encoding.alpha == Alpha::Opaque,
            has_perspective: false,
        }
    }

    /// Declares the image's argument, and finds the pixels of it that the filter reads.
    fn taps<'b>(self, image: image::Key, inputs: &Inputs<'b>) -> image::Taps<'b> {
        let (b, point) = (inputs.b, self.point(inputs));
        if image.uses_mipmaps {
            let pixels = mipmaps::declare(b);
            return image.taps(pixels, &mipmaps::nearest_levels(pixels, point, self.slopes(inputs)));
        }
        let size = inputs.floats(offset_of!(SourceUniforms, values));
        let stride = inputs.word(offset_of!(SourceUniforms, stride));
        image.taps(
            b.uniforms(0),
            &[mipmaps::Level { point, size, offset: b.u32(0), stride, weight: b.f32(1.0) }],
        )
    }

    /// The pixel's centre, in the source's own coordinates.
    fn point<'b>(self, inputs: &Inputs<'b>) -> [F32<'b>; 2] {
        let [u, v, w] = homogeneous_point(inputs);
        if self.has_perspective { [u / w, v / w] } else { [u, v] }
    }

    /// The derivatives of the [`point`](Self::point), along x and along y.
    fn slopes<'b>(self, inputs: &Inputs<'b>) -> [[F32<'b>; 2]; 2] {
        let (rows, point, [.., w]) = (to_local(inputs), self.point(inputs), homogeneous_point(inputs));
        let slope = |axis: usize, i: usize| {
            let affine = rows[i][axis];
            if self.has_perspective { (-point[i]).mul_add(rows[2][axis], affine) * (1.0 / w) } else { affine }
        };
        [0, 1].map(|axis| [slope(axis, 0), slope(axis, 1)])
    }
}

fn to_local<'b>(inputs: &Inputs<'b>) -> [[F32<'b>; 3]; 3] {
    [0, 1, 2].map(|row| inputs.floats(offset_of!(SourceUniforms, to_local) + row * size_of::<[f32; 3]>()))
}

fn homogeneous_point<'b>(inputs: &Inputs<'b>) -> [F32<'b>; 3] {
    let [x, y] = inputs.center();
    to_local(inputs).map(|[a, b, c]| x.mul_add(a, y.mul_add(b, c)))
}
