//! The bytes don't depend on the number of threads or on the back end.

use std::collections::BTreeSet;

use ash::vk;
use skvm_vulkan::Settings;

use crate::harness::canvas::{Canvas, Layout, RGBA32F};
use crate::harness::descriptor::{sampled, sampler, storage_image};
use crate::harness::gpu::Gpu;
use crate::harness::image::{COLOR, image_info, sampler_info};
use crate::harness::instance::Instance;
use crate::harness::shader::wgsl;
use crate::harness::state::{State, blending};
use crate::model::random::Random;

const SIZE: [u32; 2] = [150, 100];

/// Computes a texture, draws blended triangles with it into four samples, resolves them, and blits the result.
fn scene(settings: Settings) -> Vec<Vec<u8>> {
    let gpu = Gpu::on(Instance::linked(&settings), &["sampler_anisotropy"]);
    let texture = gpu.image(image_info(vk::Format::R16G16B16A16_SFLOAT, [40, 40]));
    let shader = wgsl(
        "@group(0) @binding(0) var image: texture_storage_2d<rgba16float, write>;
         @compute @workgroup_size(40) fn main(@builtin(workgroup_id) row: vec3u, @builtin(local_invocation_index) x: u32) {
             let p = vec2f(vec2(x, row.x)) / 7;
             textureStore(image, vec2(x, row.x), vec4(abs(sin(p.x * p.y)), exp(-p.x), pow(p.y / 6, 2.2), 0.7));
         }",
    );
    gpu.dispatch(&shader, &[storage_image(texture.view())], 40);

    let layout = Layout {
        samples: 4,
        size: SIZE,
        depth_stencil: Some(vk::Format::D32_SFLOAT),
        ..Layout::color(vk::Format::R8G8B8A8_SRGB)
    };
    let canvas = Canvas::new(&gpu, layout);
    let filter = gpu.sampler(&sampler_info(vk::Filter::LINEAR).anisotropy_enable(true).max_anisotropy(4.0));
    let mut state = State { set: gpu.set(&[sampled(texture.view()), sampler(filter)]), ..canvas.state() };
    state.test_depth(vk::CompareOp::LESS);
    state.blend =
        vec![blending(vk::BlendFactor::SRC_ALPHA, vk::BlendOp::ADD, vk::BlendFactor::ONE_MINUS_SRC_ALPHA)];
    state.fragment = Some(wgsl(
        "@group(0) @binding(0) var t: texture_2d<f32>;
         @group(0) @binding(1) var s: sampler;
         @fragment fn main(@location(0) color: vec4f) -> @location(0) vec4f { return textureSample(t, s, color.xy) * sqrt(color); }",
    ));
    let mut random = Random(9);
    let vertices = Vec::from_iter((0..36).map(|_| {
        let position =
            [(-2.0, 2.0), (-2.0, 2.0), (-0.1, 1.0), (0.8, 2.0)].map(|(low, high)| random.between(low, high));
        [position, [(); 4].map(|()| random.between(0.1, 1.0))]
    }));
    canvas.draw(&state, &vertices);

    let (resolved, small) = (canvas.colors[0].resolved(), gpu.image(image_info(RGBA32F, [47, 31])));
    resolved.blit_to(&small, vk::Filter::LINEAR);
    [&texture, &resolved, &small].map(|image| image.read(COLOR, 0)).to_vec()
}

#[test]
fn one_thread_two_threads_and_the_interpreter_give_the_same_bytes() {
    let first = scene(Settings::new().threads(1).interpreter(false));
    assert!(BTreeSet::from_iter(first[1].chunks(4)).len() > 1000, "the picture has little in it");
    assert!(first == scene(Settings::new().threads(2).interpreter(false)), "two threads differ from one");
    assert!(
        first == scene(Settings::new().threads(2).interpreter(true)),
        "the interpreter differs from the JIT"
    );
}
