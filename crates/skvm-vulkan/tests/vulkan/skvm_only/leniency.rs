//! What isn't valid, but real programs rely on.

use ash::vk;

use crate::harness::canvas::{Canvas, DEPTH_STENCIL, Layout};
use crate::harness::geometry::{WHITE, everywhere, rect};
use crate::harness::gpu::Gpu;
use crate::harness::image::{DEPTH, STENCIL};
use crate::harness::shader::wgsl;
use crate::harness::state::State;

#[test]
fn a_clip_distance_clips_even_without_its_capability() {
    const CLIP_DISTANCE_CAPABILITY: [u32; 2] = [2 << 16 | 17, 32];
    let mut vertex = wgsl(
        "enable clip_distances;
         struct Vertex {
             @builtin(position) position: vec4f,
             @builtin(clip_distances) distances: array<f32, 1>,
             @location(0) color: vec4f,
         }
         @vertex fn main(@location(0) position: vec4f, @location(1) color: vec4f) -> Vertex {
             return Vertex(position, array(position.x), color);
         }",
    );
    let at = vertex.code.windows(2).position(|words| words == CLIP_DISTANCE_CAPABILITY).unwrap();
    vertex.code = [&vertex.code[..at], &vertex.code[at + 2..]].concat().into();

    let gpu = Gpu::linked(&["shader_clip_distance"]);
    let canvas = Canvas::new(&gpu, Layout::plain());
    canvas.draw(&State { vertex, ..canvas.state() }, &rect([0, 0, 8, 1], WHITE));
    canvas.assert_picture("....WWWW");
}

#[test]
fn a_buffer_gets_the_first_sample_of_a_multisampled_image() {
    let gpu = Gpu::linked(&[]);
    let canvas = Canvas::new(&gpu, Layout { samples: 4, size: [2, 2], ..Layout::with_depth(DEPTH_STENCIL) });
    let image = canvas.depth_stencil.as_ref().unwrap();
    image.clear_depth_stencil(1.0, 7);
    let mut state = State { sample_mask: 1, ..canvas.state() };
    state.test_depth(vk::CompareOp::LESS);
    canvas.draw(&state, &everywhere(WHITE));
    assert_eq!(image.read::<f32>(DEPTH, 0), [0.5; 4]);
    assert_eq!(image.read::<u8>(STENCIL, 0), [7; 4]);
}
