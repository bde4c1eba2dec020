//! [`Source`] and its constructors. Each splits a source into a key, uniforms and the memory that it reads. The
//! submodules record the code for a key.

mod conical;
#[cfg(feature = "spirv")]
mod fragment;
pub(crate) mod gradient;
pub(crate) mod image;
pub(crate) mod key;
pub(crate) mod mipmaps;
pub(crate) mod shader;
pub(crate) mod tile;
pub(crate) mod uniforms;

use std::sync::Arc;

use skvm::Arg;

use crate::coverage::Placed;
use crate::error::{Error, check_finite, check_limit};
use crate::geometry::Transform;
use crate::surface::{Alpha, Image, MAX_ARGUMENT_SIZE};
use conical::Cone;
use gradient::{Shape, Stop};
use image::Filter;
use key::{Kind, SourceKey};
use mipmaps::Mipmaps;
use shader::Shader;
use tile::Tile;
use uniforms::SourceUniforms;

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

/// The memory that a source reads.
#[derive(Clone, Debug)]
enum Data<'a> {
    None,
    Gradient {
        ramps: Arc<[gradient::Ramp]>,
        first_color: [f32; 4],
    },
    Image {
        /// The image, or all of its mipmaps while the key uses them.
        bytes: &'a [u8],
        image: Image<'a>,
        mipmaps: Option<&'a Mipmaps>,
        /// The image, if its pixels line up with the surface's. Inside its bounds it is read with no sampling.
        sprite: Option<Placed<'a>>,
    },
    Shader(Shader, Arc<[Arg<'a>]>),
}

impl Source<'static> {
    /// One colour. Alpha is clamped from 0 to 1, and NaN counts as 0.
    pub fn solid(color: [f32; 4]) -> Self {
        let [r, g, b, a] = color.map(finite);
        let a = a.clamp(0.0, 1.0);
        Source::new(Kind::Solid, a == 1.0, [r * a, g * a, b * a, a], Data::None)
    }

    /// A gradient along the line from `start` to `end`.
    ///
    /// # Errors
    ///
    /// If a number is not finite, there are no stops or too many, or the ends coincide.
    pub fn linear(start: [f32; 2], end: [f32; 2], stops: &[Stop], tile: Tile) -> Result<Self, Error> {
        check_geometry([start, end].as_flattened(), start != end, "a linear gradient's ends coincide")?;
        let axis = [0, 1].map(|i| f64::from(end[i]) - f64::from(start[i]));
        gradient(Shape::Linear, [0.0; 4], stops, tile)?.transform(Transform::from_axis(start, axis))
    }

    /// A gradient from `center` out to a circle.
    ///
    /// # Errors
    ///
    /// If a number is not finite, there are no stops or too many, or the radius is not positive.
    pub fn radial(center: [f32; 2], radius: f32, stops: &[Stop], tile: Tile) -> Result<Self, Error> {
        check_geometry(
            &[center[0], center[1], radius],
            radius > 0.0,
            "a radial gradient's radius must be positive",
        )?;
        gradient(Shape::Radial, [0.0; 4], stops, tile)?
            .transform(Transform::from_axis(center, [radius.into(), 0.0]))
    }

    /// A gradient between two circles, each a centre and a radius, as HTML's canvas draws it.
    ///
    /// It is transparent outside the cone that they sweep. If one circle is inside the other, it covers the plane.
    ///
    /// # Errors
    ///
    /// If a number is not finite, there are no stops or too many, or the circles coincide or have a negative
    /// radius.
    pub fn conical(
        start: ([f32; 2], f32),
        end: ([f32; 2], f32),
        stops: &[Stop],
        tile: Tile,
    ) -> Result<Self, Error> {
        let (([x0, y0], r0), ([x1, y1], r1)) = (start, end);
        check_geometry(
            &[x0, y0, r0, x1, y1, r1],
            start != end && r0 >= 0.0 && r1 >= 0.0,
            "a conical gradient needs two different circles, with no negative radius",
        )?;
        let Cone { values, is_nested, placement } = Cone::new(start, end);
        gradient(Shape::Conical { is_nested }, values, stops, tile)?.transform(placement)
    }

    /// A gradient around `center`, from one angle to another. Angles run from 0 to 360 degrees, starting at the
    /// x axis and turning toward the y axis.
    ///
    /// # Errors
    ///
    /// If a number is not finite, there are no stops or too many, or the angles are equal.
    pub fn sweep(
        center: [f32; 2],
        [start, end]: [f32; 2],
        stops: &[Stop],
        tile: Tile,
    ) -> Result<Self, Error> {
        let values = [360.0 / (end - start), start / (start - end), 0.0, 0.0];
        check_geometry(
            &[center[0], center[1], start, end],
            values[0].is_finite(),
            "a sweep's angles coincide",
        )?;
        gradient(Shape::Sweep, values, stops, tile)?.transform(Transform::translate(center[0], center[1]))
    }
}

impl<'a> Source<'a> {
    fn new(kind: Kind, is_opaque: bool, values: [f32; 4], data: Data<'a>) -> Self {
        let to_local = Transform::IDENTITY;
        let uniforms = SourceUniforms { to_local: to_local.to_rows(), values, stride: 0 };
        Source { key: SourceKey { kind, is_opaque, has_perspective: false }, uniforms, data, to_local }
    }

    /// An image, with its top left corner at the origin. `tiles` are for x and for y.
    ///
    /// # Errors
    ///
    /// If the image is empty or too large.
    pub fn image(image: Image<'a>, filter: Filter, tiles: [Tile; 2]) -> Result<Self, Error> {
        if image.layout.bounds().is_empty() {
            return Err(Error::Degenerate("an image with no pixels cannot be a source"));
        }
        check_limit("a source image's size in bytes", image.bytes.len(), MAX_ARGUMENT_SIZE)?;
        Ok(Source::sampled(image, None, filter, tiles))
    }

    /// An [`image`](Self::image) that doesn't alias when it is drawn small. There, `filter` reads the two levels that
    /// are nearest to the size that it is drawn at, and they are mixed.
    pub fn mipmapped(mipmaps: &'a Mipmaps, filter: Filter, tiles: [Tile; 2]) -> Self {
        Source::sampled(mipmaps.first_level(), Some(mipmaps), filter, tiles)
    }

    fn sampled(image: Image<'a>, mipmaps: Option<&'a Mipmaps>, filter: Filter, mut tiles: [Tile; 2]) -> Self {
        let layout = image.layout;
        let size = [layout.width, layout.height];
        for (tile, side) in tiles.iter_mut().zip(size) {
            // Bilinear padding reads two adjacent pixels. With only one, repeating gives the same colours.
            if (*tile, side) == (Tile::Pad, 1) {
                *tile = Tile::Repeat;
            }
        }
        let key = image::Key { encoding: layout.encoding, filter, tiles, uses_mipmaps: false };
        let is_opaque = key.encoding.alpha == Alpha::Opaque && !tiles.contains(&Tile::Decal);
        let [width, height] = size.map(|side| side as f32);
        let values = [width, height, 1.0 / width, 1.0 / height];
        let data = Data::Image { bytes: image.bytes, image, mipmaps, sprite: None };
        let mut source = Source::new(Kind::Image(key), is_opaque, values, data);
        // The image is under 2 GiB, so the stride fits unless there is only one row, whose index is 0.
        source.uniforms.stride = layout.stride as u32;
        source.specialize_image();
        source
    }

    /// An image with its top left pixel at `(x, y)`, and nothing around it.
    ///
    /// # Errors
    ///
    /// As for [`image`](Self::image).
    pub fn sprite(image: Image<'a>, x: i32, y: i32) -> Result<Self, Error> {
        let shift = Transform::translate(x as f32, y as f32);
        Source::image(image, Filter::Nearest, [Tile::Decal; 2])?.transform(shift)
    }

    /// A shader, with the arguments that it declared, in order. They are checked when it is drawn.
    pub fn shader(shader: &Shader, args: &[Arg<'a>]) -> Self {
        let kind = Kind::Shader { id: shader.id, uses_quads: shader.uses_quads };
        Source::new(kind, false, [0.0; 4], Data::Shader(shader.clone(), args.into()))
    }

    /// A shader made by [`Shader::fragment`], with its buffers, images and push constants.
    ///
    /// # Errors
    ///
    /// If `shader` wasn't made that way, or `bindings` don't fit it.
    #[cfg(feature = "spirv")]
    pub fn fragment(shader: &Shader, bindings: &'a skvm::spirv::Bindings<'_>) -> Result<Self, Error> {
        let fragment = shader
            .fragment
            .as_ref()
            .ok_or(Error::UnsupportedShader("only a SPIR-V shader takes bindings"))?;
        Ok(Source::shader(shader, &fragment.args(bindings)?))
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
        self.specialize_image();
        Ok(self)
    }

    /// Makes a gradient interpolate premultiplied colour, as CSS does. A transparent stop then adds no colour of its
    /// own. Other sources are left as they are.
    #[must_use]
    pub fn interpolate_premultiplied(mut self) -> Self {
        if let (Kind::Gradient(key), Data::Gradient { ramps, first_color }) =
            (&mut self.key.kind, &mut self.data)
            && !key.is_premultiplied
        {
            *ramps = gradient::premultiply(ramps, *first_color).collect();
            key.is_premultiplied = true;
        }
        self
    }

    /// Chooses how an image is read under its transform. It is a sprite if that is a translation by whole pixels and
    /// its filter doesn't blur. Its mipmaps are used if it may be shrunk.
    fn specialize_image(&mut self) {
        let (Kind::Image(key), Data::Image { bytes, image, mipmaps, sprite }) =
            (&mut self.key.kind, &mut self.data)
        else {
            return;
        };
        let rows = self.uniforms.to_local;
        let [x, y] = [rows[0][2], rows[1][2]].map(|shift| -shift as i32);
        let is_aligned = rows == [[1.0, 0.0, -(x as f32)], [0.0, 1.0, -(y as f32)], [0.0, 0.0, 1.0]];
        *sprite = (is_aligned && key.filter != Filter::Bicubic).then_some(Placed { image: *image, x, y });

        let shrinks = |axis: usize| rows[0][axis] * rows[0][axis] + rows[1][axis] * rows[1][axis] > 1.0;
        let used = mipmaps.filter(|_| self.key.has_perspective || shrinks(0) || shrinks(1));
        key.uses_mipmaps = used.is_some();
        *bytes = used.map_or(image.bytes, |mipmaps| &mipmaps.bytes);
    }

    /// The source as a sprite, if it is one.
    #[inline]
    pub(crate) fn as_sprite(&self) -> Option<&Placed<'a>> {
        if let Data::Image { sprite, .. } = &self.data { sprite.as_ref() } else { None }
    }

    /// The arguments that [`SourceKey::record`] declares, unless it is drawn as a sprite: a built-in source's
    /// bytes, or a shader's list.
    #[inline]
    pub(crate) fn args(&self) -> (Option<&[u8]>, Option<&[Arg<'_>]>) {
        match &self.data {
            Data::None => (None, None),
            Data::Gradient { ramps, .. } => (Some(bytemuck::cast_slice(ramps)), None),
            Data::Image { bytes, .. } => (Some(bytes), None),
            Data::Shader(_, args) => (None, Some(args)),
        }
    }

    #[inline]
    pub(crate) fn as_shader(&self) -> Option<&Shader> {
        if let Data::Shader(shader, _) = &self.data { Some(shader) } else { None }
    }
}

fn check_geometry(numbers: &[f32], has_extent: bool, otherwise: &'static str) -> Result<(), Error> {
    check_finite("a gradient's geometry", numbers)?;
    if has_extent { Ok(()) } else { Err(Error::Degenerate(otherwise)) }
}

fn gradient(shape: Shape, values: [f32; 4], stops: &[Stop], tile: Tile) -> Result<Source<'static>, Error> {
    let ramps = gradient::ramps(stops)?;
    let key = gradient::Key::new(shape, tile, stops, ramps.len());
    let is_opaque = !key.has_gaps() && stops.iter().all(|stop| stop.color[3] >= 1.0);
    let data = Data::Gradient { ramps: ramps.into(), first_color: stops[0].color };
    Ok(Source::new(Kind::Gradient(key), is_opaque, values, data))
}

/// The nearest finite number, or 0 for NaN.
pub(crate) fn finite(x: f32) -> f32 {
    if x.is_nan() { 0.0 } else { x.clamp(f32::MIN, f32::MAX) }
}
