//! The most attributes, varyings, attachments and draws, and the largest framebuffers and viewports.

use ash::vk;

use crate::harness::canvas::{Canvas, Layout, RGBA8, RGBA32F, assert_picture, assert_pixels};
use crate::harness::descriptor::{input_attachment, storage};
use crate::harness::geometry::{GREEN, RED, WHITE, everywhere, rect};
use crate::harness::gpu::Gpu;
use crate::harness::image::{COLOR, Image, image_info};
use crate::harness::render_pass::{Subpass, attachment, clear_color};
use crate::harness::shader::{spirv, wgsl};
use crate::harness::state::{State, attribute, vertex_binding, viewport};
use crate::model::sampling::assert_near;

/// One piece of WGSL for each index, joined by `separator`.
fn repeat(count: u32, separator: &str, piece: impl Fn(u32) -> String) -> String {
    Vec::from_iter((0..count).map(piece)).join(separator)
}

/// A triangle over the whole canvas, from the vertex index `v`.
const COVER: &str = "vec4(f32(v / 2) * 4 - 1, f32(v % 2) * 4 - 1, 0, 1)";

fn one_pixel() -> Layout {
    Layout { size: [1, 1], ..Layout::color(RGBA32F) }
}

#[test]
fn the_most_attributes_come_from_the_most_buffers_at_the_greatest_stride_and_offset() {
    let gpu = Gpu::new();
    let (canvas, limits) = (Canvas::new(&gpu, one_pixel()), gpu.limits);
    let (count, buffers) = (limits.max_vertex_input_attributes, limits.max_vertex_input_bindings);
    let (stride, offset) = (limits.max_vertex_input_binding_stride, limits.max_vertex_input_attribute_offset);
    let mut state = canvas.state();
    state.vertex_bindings = (0..buffers)
        .map(|index| vertex_binding(index, stride).input_rate(vk::VertexInputRate::INSTANCE))
        .collect();
    state.attributes =
        (0..count).map(|index| attribute(index, index % buffers, vk::Format::R8_UINT, offset)).collect();
    state.vertex = wgsl(&format!(
        "struct Vertex {{ @builtin(position) position: vec4f, @location(0) color: vec4f }}
         @vertex fn main(@builtin(vertex_index) v: u32, {}) -> Vertex {{ return Vertex({COVER}, vec4f(f32({}))); }}",
        repeat(count, ", ", |index| format!("@location({index}) a{index}: u32")),
        repeat(count, " + ", |index| format!("a{index} * {index}")),
    ));
    // Buffer `n` starts `n` bytes in, so that its second element holds `n`.
    let bytes = gpu.buffer(&[vec![0; (stride + offset) as usize], Vec::from_iter(0..buffers as u8)].concat());
    canvas.render(|cmd| unsafe {
        canvas.bind(cmd, &state);
        gpu.cmd_bind_vertex_buffers(
            cmd,
            0,
            &vec![bytes.handle; buffers as usize],
            &Vec::from_iter(0..buffers.into()),
        );
        gpu.cmd_draw(cmd, 3, 1, 0, 1);
    });
    assert_near(
        &canvas.pixels(),
        &[[(0..count).map(|index| f64::from(index % buffers * index)).sum(); 4]],
        0.01,
    );
}

#[test]
fn the_most_components_pass_between_the_stages() {
    let gpu = Gpu::new();
    let canvas = Canvas::new(&gpu, one_pixel());
    // The position counts as four.
    let count =
        (gpu.limits.max_vertex_output_components - 4).min(gpu.limits.max_fragment_input_components) / 4;
    let varyings = repeat(count, ", ", |index| format!("@location({index}) v{index}: vec4f"));
    let mut state = State { vertex_bindings: Vec::new(), attributes: Vec::new(), ..canvas.state() };
    state.vertex = wgsl(&format!(
        "struct Vertex {{ @builtin(position) position: vec4f, {varyings} }}
         @vertex fn main(@builtin(vertex_index) v: u32) -> Vertex {{ return Vertex({COVER}, {}); }}",
        repeat(count, ", ", |index| format!("vec4f(1, 2, 3, {index})")),
    ));
    let sum = repeat(count, " + ", |index| format!("v{index} * {index}"));
    state.fragment =
        Some(wgsl(&format!("@fragment fn main({varyings}) -> @location(0) vec4f {{ return {sum}; }}")));
    canvas.render(|cmd| {
        canvas.bind(cmd, &state);
        unsafe { gpu.cmd_draw(cmd, 3, 1, 0, 0) };
    });
    let total = |term: fn(f64) -> f64| (0..count).map(f64::from).map(term).sum::<f64>();
    assert_near(
        &canvas.pixels(),
        &[[total(|n| n), total(|n| 2.0 * n), total(|n| 3.0 * n), total(|n| n * n)]],
        0.01,
    );
}

#[test]
fn a_fragment_shader_writes_the_most_attachments_and_a_buffer() {
    let gpu = Gpu::with(&["fragment_stores_and_atomics"]);
    let count = gpu.limits.max_color_attachments.min(gpu.limits.max_fragment_output_attachments);
    assert!(count < gpu.limits.max_fragment_combined_output_resources);
    let (canvas, word) =
        (Canvas::new(&gpu, Layout { colors: vec![RGBA32F; count as usize], ..one_pixel() }), gpu.zeros(1));
    let fragment = Some(wgsl(&format!(
        "@group(0) @binding(0) var<storage, read_write> word: u32;
         struct Output {{ {} }}
         @fragment fn main(@location(0) color: vec4f) -> Output {{ word = 1; return Output({}); }}",
        repeat(count, ", ", |index| format!("@location({index}) c{index}: vec4f")),
        repeat(count, ", ", |index| format!("color + {index}")),
    )));
    canvas.draw(&State { fragment, set: gpu.set(&[storage(&word)]), ..canvas.state() }, &everywhere(WHITE));
    let found = Vec::from_iter(canvas.colors.iter().flat_map(|image| image.values(COLOR)));
    assert_near(&found, &Vec::from_iter((1..=count).map(|value| [value.into(); 4])), 1e-4);
    assert_eq!(word.words(), [1]);
}

#[test]
fn a_subpass_has_the_most_inputs() {
    let gpu = Gpu::new();
    let count = gpu.reachable(gpu.limits.max_per_stage_descriptor_input_attachments, 8) as usize;
    let [red, green, result] =
        [0xff00_00ffu32, 0xff00_ff00, 0].map(|texel| gpu.image_of(image_info(RGBA8, [1, 1]), &[texel]));
    let (images, inputs) =
        ([&red, &green, &result], Vec::from_iter((0..count).map(|index| u32::from(index == 3))));
    let views = images.map(Image::view);
    let set =
        gpu.set_of_arrays(&[inputs.iter().map(|&index| input_attachment(views[index as usize])).collect()]);
    let render_pass =
        gpu.render_pass(&images.map(attachment), &[Subpass { inputs, ..Subpass::drawing(&[2]) }]);
    let pass = gpu.framebuffer(render_pass, &views, [1; 3]);
    let state = State { fragment: Some(spirv("core", "fourth_input")), set, ..pass.state(&gpu, 0) };
    pass.run(&gpu, &[], |cmd| state.draw(&gpu, cmd, &everywhere(WHITE)));
    assert_picture(&result.values(COLOR), "G");
}

#[test]
fn a_framebuffer_is_as_wide_as_tall_and_as_deep_as_can_be() {
    let gpu = Gpu::new();
    let limits = gpu.limits;
    for [width, height] in [[limits.max_framebuffer_width, 2], [2, limits.max_framebuffer_height]] {
        let canvas =
            Canvas::new(&gpu, Layout { size: [width, height], ..Layout::color(vk::Format::R8_UNORM) });
        canvas.draw(&canvas.state(), &rect([4, 4, 8, 8], RED));
        canvas.assert_pixels(|x, y| [f32::from(x >= width / 2 && y >= height / 2), 0.0, 0.0, 1.0]);
    }

    let image = gpu.image(image_info(RGBA8, [1, 1]).array_layers(limits.max_framebuffer_layers));
    let render_pass = gpu
        .render_pass(&[attachment(&image).load_op(vk::AttachmentLoadOp::CLEAR)], &[Subpass::drawing(&[0])]);
    gpu.framebuffer(render_pass, &[image.view()], [1, 1, limits.max_framebuffer_layers]).run(
        &gpu,
        &[clear_color(GREEN)],
        |_| (),
    );
    assert_pixels(&image.values(COLOR), 1, |_, _| GREEN);
}

#[test]
fn a_viewport_is_as_large_and_as_far_off_as_can_be() {
    let gpu = Gpu::new();
    assert!(gpu.limits.max_viewports >= 1);
    let canvas = Canvas::new(&gpu, Layout::plain());
    let ([width, height], [least, most]) =
        (gpu.limits.max_viewport_dimensions.map(|size| size as f32), gpu.limits.viewport_bounds_range);
    for ([x, y], color) in
        [([2.0 - width, 1.0 - height], GREEN), ([least, least], RED), ([most - width, most - height], RED)]
    {
        canvas
            .draw(&State { viewport: viewport([x, y, width, height]), ..canvas.state() }, &everywhere(color));
    }
    canvas.assert_picture("GG......");
}

#[test]
fn one_command_makes_as_many_draws_as_every_device_must() {
    const DRAWS: u32 = 65535;
    let gpu = Gpu::with(&["multi_draw_indirect"]);
    assert!(gpu.limits.max_draw_indirect_count >= DRAWS);
    let (canvas, records) = (Canvas::new(&gpu, Layout::plain()), gpu.zeros(4 * DRAWS as usize));
    records.write_at(records.size - 16, &[6u32, 1, 0, 0]);
    canvas.render(|cmd| {
        canvas.bind(cmd, &canvas.state());
        gpu.bind_vertices(cmd, &rect([0, 0, 1, 1], GREEN));
        unsafe { gpu.cmd_draw_indirect(cmd, records.handle, 0, DRAWS, 16) };
    });
    canvas.assert_picture("G.......");
}
