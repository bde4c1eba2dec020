//! Meshes, textures and pictures for the examples. They come out the same on every machine.

#![allow(dead_code, reason = "each example uses a part")]

use std::error::Error;
use std::f32::consts::{PI, TAU};
use std::path::Path;

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec2, Vec3};
use skvm::pixel::Format;
use skvm::spirv::{Module, Shader};
use skvm_raster::{Attribute, Pipeline};

pub type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    pub position: Vec3,
    pub normal: Vec3,
    pub uv: Vec2,
}

/// Feeds locations 0, 1 and 2 from a buffer of [`Vertex`].
pub fn with_vertex_attributes(pipeline: Pipeline) -> Pipeline {
    let attribute = |format, offset| Attribute::new(format).offset(offset).stride(size_of::<Vertex>() as u32);
    pipeline
        .attribute(0, attribute(Format::R32G32B32_SFLOAT, 0))
        .attribute(1, attribute(Format::R32G32B32_SFLOAT, 12))
        .attribute(2, attribute(Format::R32G32_SFLOAT, 24))
}

pub fn shader(spirv: &[u8]) -> Result<Shader> {
    Ok(Shader::new(&Module::parse(spirv)?)?)
}

/// A list of triangles, counter-clockwise from outside.
#[derive(Default)]
pub struct Mesh {
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u32>,
}

impl Mesh {
    /// Adds a grid of cells over a surface, which gives a position and a normal for each point of the unit square.
    pub fn add(
        &mut self,
        transform: Mat4,
        [columns, rows]: [u32; 2],
        surface: impl Fn(Vec2) -> (Vec3, Vec3),
    ) {
        let first = self.vertices.len() as u32;
        for (row, column) in (0..=rows).flat_map(|row| (0..=columns).map(move |column| (row, column))) {
            let uv = Vec2::new(column as f32 / columns as f32, row as f32 / rows as f32);
            let (position, normal) = surface(uv);
            let (position, normal) =
                (transform.transform_point3(position), transform.transform_vector3(normal));
            self.vertices.push(Vertex { position, normal: normal.normalize(), uv });
            if row < rows && column < columns {
                let [here, above] = [row, row + 1].map(|row| first + row * (columns + 1) + column);
                self.indices.extend([here, here + 1, above, above, here + 1, above + 1]);
            }
        }
    }
}

/// From -1 to 1 in x and y, facing z.
pub fn square(uv: Vec2) -> (Vec3, Vec3) {
    ((uv * 2.0 - 1.0).extend(0.0), Vec3::Z)
}

/// Of radius 1.
pub fn sphere(uv: Vec2) -> (Vec3, Vec3) {
    let latitude = Vec2::from_angle((uv.y - 0.5) * PI);
    let normal = (Vec2::from_angle(uv.x * TAU) * latitude.x).extend(latitude.y);
    (normal, normal)
}

/// Of outer radius 1, around z.
pub fn torus(uv: Vec2) -> (Vec3, Vec3) {
    let (around, tube) = (Vec2::from_angle(uv.x * TAU), Vec2::from_angle(uv.y * TAU));
    let normal = (around * tube.x).extend(tube.y);
    (around.extend(0.0) * 0.7 + normal * 0.3, normal)
}

/// A perspective view with z up, in Vulkan's clip space.
pub fn camera(eye: Vec3, target: Vec3, aspect: f32) -> Mat4 {
    let y_down = Mat4::from_scale(Vec3::new(1.0, -1.0, 1.0));
    y_down * Mat4::perspective_rh(0.7, aspect, 0.5, 100.0) * Mat4::look_at_rh(eye, target, Vec3::Z)
}

/// A square texture whose side is a power of two, followed by all its smaller levels.
pub fn mipmapped(side: u32, texel: impl Fn(u32, u32) -> [u8; 4]) -> Vec<[u8; 4]> {
    let mut texels = Vec::from_iter((0..side * side).map(|i| texel(i % side, i / side)));
    for side in (1..=side.ilog2()).rev().map(|level| 1usize << level) {
        let start = texels.len() - side * side;
        for (x, y) in (0..side).step_by(2).flat_map(|y| (0..side).step_by(2).map(move |x| (x, y))) {
            let four = [0, 1, side, side + 1].map(|step| texels[start + y * side + x + step]);
            let mean =
                |channel: usize| (four.iter().map(|texel| u32::from(texel[channel])).sum::<u32>() + 2) / 4;
            texels.push(std::array::from_fn(|channel| mean(channel) as u8));
        }
    }
    texels
}

pub fn write_png(path: &Path, [width, height]: [u32; 2], pixels: &[[u8; 4]]) -> Result<()> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::High);
    let rgb = Vec::from_iter(pixels.iter().flat_map(|&[r, g, b, _]| [r, g, b]));
    encoder.write_header()?.write_image_data(&rgb)?;
    Ok(std::fs::write(path, file)?)
}
