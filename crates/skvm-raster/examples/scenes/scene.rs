//! The four scenes that are compared with other renderers. Each is one indexed draw.

use bytemuck::{Pod, Zeroable};
use glam::{EulerRot, Mat4, Quat, Vec3};
use skvm::Arg;
use skvm::image::{Dim, Filter, ImageLayout, ImageView, Sampler};
use skvm::pixel::Format;
use skvm::spirv::Bindings;
use skvm_raster::{Attachment, Blend, CompareOp, Cull, Draw, Indices, Pass, Pipeline, Samples};

use crate::common::{self, Mesh, Result};

pub const NAMES: [&str; 4] = ["triangles", "overdraw", "shader", "multisample"];
pub const VERTEX_SHADER: &[u8] = include_bytes!("mesh.vert.spv");
const TEXTURE_SIDE: u32 = 1024;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Camera {
    view_projection: Mat4,
    eye: Vec3,
}

pub struct Scene {
    pub fragment_shader: &'static [u8],
    pub mesh: Mesh,
    pub camera: Camera,
    pub samples: Samples,
    /// With a texture, the triangles are blended. Without, they are culled and depth-tested.
    pub texture: Option<Vec<[u8; 4]>>,
}

impl Scene {
    pub fn named(name: &str) -> Result<Scene> {
        let eye = Vec3::new(0.0, -5.0, 9.0);
        let camera = Camera { view_projection: common::camera(eye, Vec3::ZERO, 16.0 / 9.0), eye };
        let fragment_shader = include_bytes!("lit.frag.spv");
        let lit = |mesh| Scene { fragment_shader, mesh, camera, samples: Samples::One, texture: None };
        Ok(match name {
            "triangles" => lit(rings([14, 9], [64, 32])),
            "overdraw" => Scene {
                fragment_shader: include_bytes!("textured.frag.spv"),
                texture: Some(plaid()),
                ..lit(veils(8))
            },
            "shader" => Scene {
                fragment_shader: include_bytes!("heavy.frag.spv"),
                ..lit(on_floor(rings([5, 3], [48, 24])))
            },
            "multisample" => Scene { samples: Samples::Four, ..lit(on_floor(rings([9, 6], [24, 12]))) },
            _ => return Err(format!("no scene is named `{name}`; there are {}", NAMES.join(", ")).into()),
        })
    }

    pub fn pipeline(&self) -> Result<Pipeline> {
        let pipeline =
            Pipeline::new(&common::shader(VERTEX_SHADER)?, &common::shader(self.fragment_shader)?)?;
        Ok(common::with_vertex_attributes(match self.texture {
            Some(_) => pipeline.blend(0, Blend::ALPHA),
            None => pipeline.cull(Cull::Back).depth_test(CompareOp::Less).depth_write(true),
        }))
    }

    /// Gives `action` the pass that draws the scene on `pixels`. With no pipeline, it only clears them.
    pub fn with_pass(
        &self,
        pipeline: Option<&Pipeline>,
        [width, height]: [u32; 2],
        pixels: &mut [[u8; 4]],
        action: impl FnOnce(&Pass<'_>) -> std::result::Result<(), skvm_raster::Error>,
    ) -> Result<()> {
        let (format, pixels) = (Format::R8G8B8A8_UNORM, Arg::write(pixels));
        let color = match self.samples {
            Samples::One => Attachment::new(format, pixels),
            _ => Attachment::transient(format).resolve_to(pixels),
        };
        let mut pass =
            Pass::new(width, height).samples(self.samples).color(0, color.clear([0.0, 0.0, 0.0, 1.0]));
        let mut bindings = Bindings::new();
        bindings.push_constants(&self.camera);
        if let Some(texels) = &self.texture {
            let layout = ImageLayout::new(format, Dim::D2, [TEXTURE_SIDE, TEXTURE_SIDE, 1])
                .levels(TEXTURE_SIDE.ilog2() + 1);
            let trilinear = Sampler::new().filter(Filter::Linear).mipmap(Filter::Linear);
            bindings.image(0, 0, &ImageView::new(&layout, Arg::read(texels))?).sampler(0, 0, trilinear);
        } else {
            pass = pass.depth_stencil(Attachment::transient(Format::D32_SFLOAT).clear_depth_stencil(1.0, 0));
        }
        pass.extend(pipeline.map(|pipeline| {
            let draw = Draw::indexed(pipeline, Indices::U32(&self.mesh.indices));
            draw.vertex_buffers(&[Arg::read(&self.mesh.vertices)]).bindings(&bindings)
        }));
        Ok(action(&pass)?)
    }
}

/// A field of tilted rings that fills the view.
fn rings([columns, rows]: [u32; 2], cells: [u32; 2]) -> Mesh {
    let (mut mesh, spacing) = (Mesh::default(), 15.0 / columns as f32);
    for i in 0..columns * rows {
        let place = Vec3::new(
            (i % columns) as f32 - (columns - 1) as f32 / 2.0,
            (i / columns) as f32 - (rows - 2) as f32 / 2.0,
            0.0,
        );
        let tilt = Quat::from_euler(EulerRot::ZXZ, i as f32 * 2.4, 0.5, 0.0);
        let transform =
            Mat4::from_scale_rotation_translation(Vec3::splat(spacing * 0.62), tilt, place * spacing);
        mesh.add(transform, cells, common::torus);
    }
    mesh
}

fn on_floor(mut mesh: Mesh) -> Mesh {
    mesh.add(Mat4::from_translation(-Vec3::Z) * Mat4::from_scale(Vec3::splat(14.0)), [8, 8], common::square);
    mesh
}

/// Tilted sheets one above another, each of which fills the view.
fn veils(count: u32) -> Mesh {
    let mut mesh = Mesh::default();
    for layer in (0..count).map(|layer| layer as f32) {
        let tilt = Quat::from_euler(EulerRot::ZXZ, layer * 0.9, 0.12, layer);
        let place = Vec3::Z * (layer * 0.6 - 3.0);
        mesh.add(
            Mat4::from_scale_rotation_translation(Vec3::splat(20.0), tilt, place),
            [4, 4],
            common::square,
        );
    }
    mesh
}

fn plaid() -> Vec<[u8; 4]> {
    let wave = |x: u32, period: u32| ((x % period * 510 / period).abs_diff(255)) as u8;
    common::mipmapped(TEXTURE_SIDE, |x, y| {
        [wave(x, 256), wave(y, 128), wave(x + y, 32), wave(x, 512) / 4 + wave(y, 512) / 4]
    })
}
