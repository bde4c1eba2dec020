//! Vertex buffers, attributes, and what vertex shaders can do besides.

use std::ops::Range;

use ash::vk;

use crate::harness::canvas::{Canvas, Layout, RGBA8};
use crate::harness::descriptor::{sampled, sampler, storage, uniform};
use crate::harness::geometry::{BLUE, GREEN, NOTHING, RED, WHITE, everywhere, rect, rect_at};
use crate::harness::gpu::Gpu;
use crate::harness::image::{image_info, sampler_info};
use crate::harness::shader::wgsl;
use crate::harness::state::{State, attribute, vertex_binding};

const VEC4: vk::Format = vk::Format::R32G32B32A32_SFLOAT;

/// Takes positions from binding 0 and colours from binding 3, and moves each instance one pixel to the right.
fn instanced(canvas: &Canvas) -> State {
    let mut state = canvas.state();
    state.vertex_bindings.push(vertex_binding(3, 16).input_rate(vk::VertexInputRate::INSTANCE));
    state.attributes[1] = attribute(1, 3, VEC4, 0);
    state.vertex = wgsl(
        "struct Vertex { @builtin(position) position: vec4f, @location(0) color: vec4f }
         @vertex fn main(@location(0) position: vec4f, @location(1) color: vec4f, @builtin(instance_index) i: u32) -> Vertex {
             return Vertex(position + vec4(f32(i) / 4, 0, 0, 0), color);
         }",
    );
    state
}

fn draw_instances(gpu: &Gpu, canvas: &Canvas, state: &State, instances: Range<u32>) {
    canvas.clear();
    canvas.render(|cmd| unsafe {
        canvas.bind(cmd, state);
        gpu.bind_vertices(cmd, &rect([0, 0, 1, 1], NOTHING));
        gpu.cmd_bind_vertex_buffers(cmd, 3, &[gpu.buffer(&[NOTHING, RED, GREEN, BLUE, WHITE]).handle], &[16]);
        gpu.cmd_draw(cmd, 6, instances.len() as u32, 0, instances.start);
    });
}

#[test]
fn an_attribute_can_step_by_instance() {
    let gpu = Gpu::new();
    for canvas in Canvas::both(&gpu, Layout::plain()) {
        draw_instances(&gpu, &canvas, &instanced(&canvas), 1..4);
        canvas.assert_picture(".GBW....");
    }
}

#[test]
fn a_divisor_counts_from_the_first_instance() {
    let gpu = Gpu::with(&[
        "VK_EXT_vertex_attribute_divisor",
        "vertex_attribute_instance_rate_divisor",
        "vertex_attribute_instance_rate_zero_divisor",
    ]);
    let limits = gpu.instance.extended_properties::<vk::PhysicalDeviceVertexAttributeDivisorPropertiesEXT>();
    let canvas = Canvas::new(&gpu, Layout::plain());
    for (divisor, picture) in
        [(3, ".GGGBBBW"), (0, ".GGGGGGG"), (limits.max_vertex_attrib_divisor, ".GGGGGGG")]
    {
        let divisors = vec![vk::VertexInputBindingDivisorDescriptionKHR { binding: 3, divisor }];
        draw_instances(&gpu, &canvas, &State { divisors, ..instanced(&canvas) }, 1..8);
        canvas.assert_picture(picture);
    }
}

#[test]
fn a_stride_of_zero_repeats_one_element() {
    let gpu = Gpu::new();
    let canvas = Canvas::new(&gpu, Layout::plain());
    let mut state = instanced(&canvas);
    state.vertex_bindings[1] = vertex_binding(3, 0);
    draw_instances(&gpu, &canvas, &state, 0..2);
    canvas.assert_picture("RR......");
}

#[test]
fn missing_components_are_filled_in_and_spare_ones_ignored() {
    let gpu = Gpu::new();
    let canvas = Canvas::new(&gpu, Layout::plain());
    let mut state = canvas.state();
    state.attributes =
        vec![attribute(0, 0, vk::Format::R32G32_SFLOAT, 0), attribute(1, 0, vk::Format::R32_SFLOAT, 20)];
    canvas.draw(&state, &rect_at([0, 0, 2, 1], 7.0, [0.0, 1.0, 0.5, 0.5]));

    state = canvas.state();
    state.vertex = wgsl(
        "struct Vertex { @builtin(position) position: vec4f, @location(0) color: vec4f }
         @vertex fn main(@location(0) position: vec2f, @location(1) green: f32) -> Vertex {
             return Vertex(vec4(position, 0, 1), vec4(0, green, 0, 1));
         }",
    );
    canvas.draw(&state, &rect_at([2, 0, 4, 1], 7.0, [1.0, 0.5, 0.5, 0.5]));
    canvas.assert_picture("RRGG....");
}

#[test]
fn a_command_can_give_the_stride_and_the_size() {
    let gpu = Gpu::with(&["VK_EXT_extended_dynamic_state", "extended_dynamic_state"]);
    let canvas = Canvas::new(&gpu, Layout::plain());
    let mut state = canvas.state();
    state.vertex_bindings[0].stride = 4;
    state.dynamic = vec![vk::DynamicState::VERTEX_INPUT_BINDING_STRIDE];
    canvas.render(|cmd| {
        canvas.bind(cmd, &state);
        for (copies, color) in [(1, RED), (3, GREEN)] {
            let vertices = rect([copies as u32, 0, copies as u32 + 1, 1], color);
            let buffer =
                gpu.buffer(&Vec::from_iter(vertices.into_iter().flat_map(|vertex| vec![vertex; copies])));
            unsafe {
                gpu.cmd_bind_vertex_buffers2(
                    cmd,
                    0,
                    &[buffer.handle],
                    &[0],
                    Some(&[buffer.size]),
                    Some(&[32 * copies as u64]),
                );
                gpu.cmd_draw(cmd, 6, 1, 0, 0);
            }
        }
    });
    canvas.assert_picture(".R.G....");
}

#[test]
fn a_vertex_shader_reads_textures_and_uniforms() {
    let gpu = Gpu::new();
    let canvas = Canvas::new(&gpu, Layout::plain());
    let mut state = canvas.state();
    let image = gpu.image_of(image_info(RGBA8, [2, 1]), &[0xff00_00ffu32, 0xff00_ff00]);
    let nearest = gpu.sampler(&sampler_info(vk::Filter::NEAREST));
    state.set = gpu.set(&[sampled(image.view()), sampler(nearest), uniform(&gpu.buffer(&[0.75f32, 0.5]))]);
    state.attributes.truncate(1);
    state.vertex = wgsl(
        "@group(0) @binding(0) var t: texture_2d<f32>;
         @group(0) @binding(1) var s: sampler;
         @group(0) @binding(2) var<uniform> uv: vec2f;
         struct Vertex { @builtin(position) position: vec4f, @location(0) color: vec4f }
         @vertex fn main(@location(0) position: vec4f) -> Vertex { return Vertex(position, textureSampleLevel(t, s, uv, 0)); }",
    );
    canvas.draw(&state, &everywhere(NOTHING));
    canvas.assert_pixels(|_, _| GREEN);
}

#[test]
fn a_vertex_shader_stores_even_when_nothing_is_rasterized() {
    let gpu = Gpu::with(&[
        "vertex_pipeline_stores_and_atomics",
        "VK_EXT_extended_dynamic_state2",
        "extended_dynamic_state2",
    ]);
    for canvas in
        Canvas::both(&gpu, Layout { colors: Vec::new(), ..Layout::with_depth(vk::Format::D16_UNORM) })
    {
        let (mut state, seen) = (State { fragment: None, ..canvas.state() }, gpu.zeros(1));
        state.test_depth(vk::CompareOp::ALWAYS);
        state.set = gpu.set(&[storage(&seen)]);
        state.raster.rasterizer_discard_enable = vk::TRUE;
        state.vertex = wgsl(
            "@group(0) @binding(0) var<storage, read_write> seen: atomic<u32>;
             struct Vertex { @builtin(position) position: vec4f, @location(0) color: vec4f }
             @vertex fn main(@location(0) position: vec4f, @location(1) color: vec4f, @builtin(vertex_index) i: u32) -> Vertex {
                 atomicOr(&seen, 1u << i);
                 return Vertex(position, color);
             }",
        );
        canvas.draw(&state, &everywhere(RED));
        assert_eq!(seen.words(), [0b11_1111]);
        canvas.assert_depths(0.0, |_, _| 1.0);
    }
}
