//! Draws a lit, textured scene in two passes: a shadow map, and then the picture with four samples in a pixel.
//!
//! `cargo run --release -p skvm-raster --example shadows -- shadows.png`

#[path = "../common/mod.rs"]
mod common;

use std::f32::consts::{FRAC_PI_2, TAU};

use bytemuck::{Pod, Zeroable};
use common::{Mesh, Result};
use glam::{Mat4, Quat, Vec2, Vec3, Vec4, vec3};
use skvm::Arg;
use skvm::image::{AddressMode, Border, Dim, Filter, ImageLayout, ImageView, Sampler};
use skvm::pixel::Format;
use skvm::spirv::Bindings;
use skvm_raster::{Attachment, CompareOp, Cull, Draw, Indices, Pass, Pipeline, Renderer, Samples};

const SIZE: [u32; 2] = [880, 440];
const SHADOW_SIDE: u32 = 2048;
const PATTERN_SIDE: u32 = 256;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Lighting {
    sun_view_projection: Mat4,
    to_sun: Vec4,
    eye: Vec4,
    haze: Vec4,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Material {
    dark: Vec4,
    light: Vec4,
    repeats: Vec2,
    gloss: f32,
}

struct Object {
    mesh: Mesh,
    material: Material,
}

fn main() -> Result<()> {
    let path = std::env::args().nth(1).unwrap_or("shadows.png".into());
    let to_sun = vec3(-0.75, -0.3, 0.6).normalize();
    let sun_view = Mat4::look_at_rh(to_sun * 20.0, Vec3::ZERO, Vec3::Z);
    let lighting = Lighting {
        sun_view_projection: Mat4::orthographic_rh(-7.0, 7.0, 7.0, -7.0, 10.0, 35.0) * sun_view,
        to_sun: to_sun.extend(0.0),
        eye: Vec4::new(1.5, -8.6, 3.6, 1.0),
        haze: Vec4::new(0.55, 0.66, 0.8, 1.0),
    };
    let (objects, mut renderer) = (objects(), Renderer::new());
    let shadow_map = draw_shadow_map(&mut renderer, &objects, &lighting)?;
    let pixels = draw_picture(&mut renderer, &objects, &lighting, &shadow_map)?;
    common::write_png(path.as_ref(), SIZE, &pixels)
}

fn draw_shadow_map(renderer: &mut Renderer, objects: &[Object], lighting: &Lighting) -> Result<Vec<f32>> {
    let pipeline =
        solid(Pipeline::without_fragment_shader(&common::shader(include_bytes!("scene.vert.spv"))?)?);
    let mut bindings = Bindings::new();
    bindings.push_constants(&lighting.sun_view_projection);

    let mut depths = vec![0.0; (SHADOW_SIDE * SHADOW_SIDE) as usize];
    let attachment = Attachment::new(Format::D32_SFLOAT, Arg::write(&mut depths)).clear_depth_stencil(1.0, 0);
    let mut pass = Pass::new(SHADOW_SIDE, SHADOW_SIDE).depth_stencil(attachment);
    pass.extend(objects.iter().map(|object| object.draw(&pipeline, &bindings).depth_bias(4.0, 2.0, 0.0)));
    renderer.render(&pass)?;
    Ok(depths)
}

fn draw_picture(
    renderer: &mut Renderer,
    objects: &[Object],
    lighting: &Lighting,
    shadow_map: &[f32],
) -> Result<Vec<[u8; 4]>> {
    let vertex = common::shader(include_bytes!("scene.vert.spv"))?;
    let pipeline = solid(Pipeline::new(&vertex, &common::shader(include_bytes!("scene.frag.spv"))?)?);

    let shadow_layout = ImageLayout::new(Format::D32_SFLOAT, Dim::D2, [SHADOW_SIDE, SHADOW_SIDE, 1]);
    let compare = Sampler::new()
        .filter(Filter::Linear)
        .address(AddressMode::ClampToBorder)
        .border(Border::OpaqueWhite)
        .compare(CompareOp::LessOrEqual);
    let checks =
        common::mipmapped(PATTERN_SIDE, |x, y| [if (x ^ y) < PATTERN_SIDE / 2 { 255 } else { 0 }; 4]);
    let pattern_layout = ImageLayout::new(Format::R8G8B8A8_UNORM, Dim::D2, [PATTERN_SIDE, PATTERN_SIDE, 1])
        .levels(PATTERN_SIDE.ilog2() + 1);
    let anisotropic = Sampler::new().filter(Filter::Linear).mipmap(Filter::Linear).anisotropy(8.0);
    let camera =
        common::camera(lighting.eye.truncate(), vec3(0.0, 0.0, 0.7), SIZE[0] as f32 / SIZE[1] as f32);

    let mut shared = Bindings::new();
    shared.push_constants(&camera).buffer(0, 0, Arg::read(std::slice::from_ref(lighting)));
    shared.image(0, 1, &ImageView::new(&shadow_layout, Arg::read(shadow_map))?).sampler(0, 1, compare);
    shared.image(0, 2, &ImageView::new(&pattern_layout, Arg::read(&checks))?).sampler(0, 2, anisotropic);
    let bindings = Vec::from_iter(objects.iter().map(|object| {
        let mut bindings = shared.clone();
        bindings.buffer(0, 3, Arg::read(std::slice::from_ref(&object.material)));
        bindings
    }));

    let mut pixels = vec![[0; 4]; (SIZE[0] * SIZE[1]) as usize];
    let color = Attachment::transient(Format::R8G8B8A8_SRGB).clear(lighting.haze.into());
    let mut pass = Pass::new(SIZE[0], SIZE[1])
        .samples(Samples::Four)
        .color(0, color.resolve_to(Arg::write(&mut pixels)))
        .depth_stencil(Attachment::transient(Format::D32_SFLOAT).clear_depth_stencil(1.0, 0));
    pass.extend(objects.iter().zip(&bindings).map(|(object, bindings)| object.draw(&pipeline, bindings)));
    renderer.render(&pass)?;
    Ok(pixels)
}

fn solid(pipeline: Pipeline) -> Pipeline {
    common::with_vertex_attributes(pipeline).cull(Cull::Back).depth_test(CompareOp::Less).depth_write(true)
}

impl Object {
    fn new(dark: [f32; 3], light: [f32; 3], repeats: [f32; 2], gloss: f32) -> Self {
        let [dark, light] = [dark, light].map(|color| Vec3::from(color).extend(1.0));
        Object { mesh: Mesh::default(), material: Material { dark, light, repeats: repeats.into(), gloss } }
    }

    fn draw<'a>(&'a self, pipeline: &'a Pipeline, bindings: &'a Bindings<'a>) -> Draw<'a> {
        let draw = Draw::indexed(pipeline, Indices::U32(&self.mesh.indices));
        draw.vertex_buffers(&[Arg::read(&self.mesh.vertices)]).bindings(bindings)
    }
}

/// Two linked rings in a circle of balls, on a tiled floor.
fn objects() -> [Object; 4] {
    let place = |scale, rotation, position| {
        Mat4::from_scale_rotation_translation(Vec3::splat(scale), rotation, position)
    };
    let mut standing = Object::new([0.75, 0.1, 0.04], [0.9, 0.75, 0.55], [9.0, 4.0], 1.0);
    standing.mesh.add(
        place(1.5, Quat::from_rotation_x(FRAC_PI_2), vec3(-0.55, 0.0, 1.5)),
        [96, 48],
        common::torus,
    );
    let mut leaning = Object::new([0.85, 0.5, 0.05], [0.85, 0.5, 0.05], [1.0, 1.0], 1.0);
    leaning.mesh.add(place(1.5, Quat::from_rotation_y(0.5), vec3(0.45, 0.0, 0.95)), [96, 48], common::torus);

    let mut balls = Object::new([0.02, 0.2, 0.45], [0.15, 0.6, 0.7], [4.0, 2.0], 1.0);
    for i in (0..9).map(|i| i as f32) {
        let (position, radius) = (Vec2::from_angle(i / 9.0 * TAU + 0.2) * 3.7, 0.35 + i % 3.0 * 0.13);
        balls.mesh.add(
            place(radius, Quat::from_rotation_x(i), position.extend(radius)),
            [48, 24],
            common::sphere,
        );
    }
    let mut floor = Object::new([0.3, 0.3, 0.3], [0.62, 0.6, 0.56], [30.0, 30.0], 0.1);
    floor.mesh.add(place(60.0, Quat::from_rotation_z(0.4), Vec3::ZERO), [1, 1], common::square);
    [standing, leaning, balls, floor]
}
