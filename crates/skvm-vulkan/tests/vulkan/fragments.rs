//! What fragment shaders are given, and what they can do.

use ash::vk;

use crate::harness::canvas::{Canvas, DEPTH_STENCIL, Layout, RGBA8, RGBA32F, assert_pixels};
use crate::harness::descriptor::{sampled, storage, storage_image};
use crate::harness::geometry::{
    BLUE, GREEN, NOTHING, RED, Vertex, WHITE, everywhere, is_inside, rect, rect_at, shaded_rect, vertex,
};
use crate::harness::gpu::Gpu;
use crate::harness::image::{COLOR, each_count, image_info};
use crate::harness::render_pass::Subpass;
use crate::harness::shader::{OPTIONAL_STAGE_INSTRUCTIONS, Shader, spirv, wgsl};
use crate::harness::state::{State, shade};
use crate::model::sampling::assert_near;

fn fragment(inputs: &str, body: &str) -> Option<Shader> {
    Some(wgsl(&format!("@fragment fn main({inputs}) -> @location(0) vec4f {{ {body} }}")))
}

fn each_pixel(wanted: impl Fn(f64, f64) -> [f64; 4]) -> Vec<[f64; 4]> {
    (0..64).map(|index| wanted(f64::from(index % 8) + 0.5, f64::from(index / 8) + 0.5)).collect()
}

/// A rectangle whose w is 1 at the left and 4 at the right, and whose red goes from 0 to 1.
fn receding() -> Vec<Vertex> {
    shaded_rect([0.0, 0.0, 8.0, 8.0], |x, y| {
        let [position, color] = vertex([x, y, x / 8.0], [x / 8.0, 0.0, 0.0, 1.0]);
        [position.map(|coordinate| coordinate * (1.0 + 3.0 * x / 8.0)), color]
    })
}

fn inverse_w(x: f64) -> f64 {
    1.0 - 0.75 * x / 8.0
}

#[test]
fn a_fragment_knows_where_it_is() {
    let gpu = Gpu::new();
    let canvas = Canvas::new(&gpu, Layout::color(RGBA32F));
    canvas.draw(&State { fragment: shade("position * color.a"), ..canvas.state() }, &receding());
    assert_near(&canvas.pixels(), &each_pixel(|x, y| [x, y, x / 8.0, inverse_w(x)]), 1e-4);
}

#[test]
fn inputs_are_interpolated_with_perspective_or_without() {
    let gpu = Gpu::new();
    let canvas = Canvas::new(&gpu, Layout::color(RGBA32F));
    canvas.draw(&canvas.state(), &receding());
    assert_near(&canvas.pixels(), &each_pixel(|x, _| [x / 8.0 / 4.0 / inverse_w(x), 0.0, 0.0, 1.0]), 1e-4);

    let fragment = fragment("@location(0) @interpolate(linear) color: vec4f", "return color;");
    canvas.draw(&State { fragment, ..canvas.state() }, &receding());
    assert_near(&canvas.pixels(), &each_pixel(|x, _| [x / 8.0, 0.0, 0.0, 1.0]), 1e-4);
}

#[test]
fn derivatives_are_differences_within_a_quad() {
    let gpu = Gpu::new();
    let canvas = Canvas::new(&gpu, Layout::color(RGBA32F));
    let expression = "vec4(dpdxFine(position.x * position.y), dpdyFine(position.x * position.y), dpdx(color.r), fwidth(color.r))";
    let vertices = shaded_rect([0.0, 0.0, 8.0, 8.0], |x, y| vertex([x, y, 0.5], [3.0 * x - 2.0 * y; 4]));
    canvas.draw(&State { fragment: shade(expression), ..canvas.state() }, &vertices);
    assert_near(&canvas.pixels(), &each_pixel(|x, y| [y, x, 3.0, 5.0]), 1e-4);
}

#[test]
fn a_dropped_fragment_writes_neither_colour_nor_depth_nor_stencil() {
    let needs = ["VK_EXT_shader_demote_to_helper_invocation", "VK_KHR_shader_terminate_invocation"];
    let gpu = Gpu::with(&[&needs, OPTIONAL_STAGE_INSTRUCTIONS].concat());
    let canvas = Canvas::new(&gpu, Layout { size: [4, 1], ..Layout::with_depth(DEPTH_STENCIL) });
    let discarding = fragment(
        "@location(0) color: vec4f, @builtin(position) position: vec4f",
        "if u32(position.x) % 2 == 0 { discard; } return color;",
    );
    for fragment in
        [discarding, Some(spirv("stages", "demote_left")), Some(spirv("stages", "terminate_left"))]
    {
        let mut state = State { fragment, ..canvas.state() };
        state.test_depth(vk::CompareOp::LESS);
        state.test_stencil(
            vk::StencilOpState::default()
                .compare_op(vk::CompareOp::ALWAYS)
                .pass_op(vk::StencilOp::INVERT)
                .write_mask(3),
        );
        canvas.clear();
        canvas.draw(&state, &everywhere(GREEN));
        canvas.assert_picture(".G.G");
        assert_eq!((canvas.depths(), canvas.stencils()), (vec![1.0, 0.5, 1.0, 0.5], vec![0, 3, 0, 3]));
    }
}

#[test]
fn a_shader_can_replace_the_depth_that_is_tested() {
    let gpu = Gpu::new();
    let canvas = Canvas::new(&gpu, Layout { size: [4, 1], ..Layout::with_depth(vk::Format::D32_SFLOAT) });
    let mut state = canvas.state();
    state.test_depth(vk::CompareOp::LESS);
    canvas.draw(&state, &everywhere(RED));
    state.fragment = Some(wgsl(
        "struct Output { @location(0) color: vec4f, @builtin(frag_depth) depth: f32 }
         @fragment fn main(@location(0) color: vec4f, @builtin(position) position: vec4f) -> Output {
             return Output(color, position.x / 4);
         }",
    ));
    canvas.draw(&state, &rect_at([0, 0, 8, 8], 0.9, GREEN));
    canvas.assert_picture("GGRR");
    assert_eq!(canvas.depths(), [0.125, 0.375, 0.5, 0.5]);
}

#[test]
fn stores_happen_once_for_each_fragment_unless_early_tests_fail_it() {
    let gpu = Gpu::with(&["fragment_stores_and_atomics"]);
    for (early, wanted) in [("", 15), ("@early_depth_test(force)", 9)] {
        let canvas = Canvas::new(&gpu, Layout::with_depth(vk::Format::D16_UNORM));
        let (mut state, count, image) =
            (canvas.state(), gpu.zeros(1), gpu.image_of(image_info(RGBA8, [8, 8]), &[0u32; 64]));
        state.test_depth(vk::CompareOp::LESS);
        canvas.draw(&state, &rect_at([0, 0, 3, 8], 0.25, RED));
        state.set = gpu.set(&[storage(&count), storage_image(image.view())]);
        state.fragment = Some(wgsl(&format!(
            "@group(0) @binding(0) var<storage, read_write> count: atomic<u32>;
             @group(0) @binding(1) var image: texture_storage_2d<rgba8unorm, write>;
             @fragment {early} fn main(@location(0) color: vec4f, @builtin(position) position: vec4f) -> @location(0) vec4f {{
                 atomicAdd(&count, 1u);
                 textureStore(image, vec2u(position.xy), color);
                 return color + dpdx(color);
             }}"
        )));
        // Its edges cut through quads, whose helper invocations must store nothing.
        canvas.draw(&state, &rect([1, 1, 6, 4], GREEN));
        assert_eq!(count.words(), [wanted]);
        assert_pixels(&image.values(COLOR), 8, |x, y| {
            if is_inside([6 - wanted / 3, 1, 6, 4], x, y) { GREEN } else { NOTHING }
        });
    }
}

#[test]
fn a_pass_with_no_attachments_still_runs_its_fragments() {
    let gpu = Gpu::with(&["fragment_stores_and_atomics"]);
    for samples in each_count(gpu.limits.framebuffer_no_attachments_sample_counts) {
        let (pass, count) =
            (gpu.framebuffer(gpu.render_pass(&[], &[Subpass::default()]), &[], [5, 3, 1]), gpu.zeros(1));
        let mut state = State { set: gpu.set(&[storage(&count)]), blend: Vec::new(), ..pass.state(&gpu, 0) };
        state.multisample.rasterization_samples = vk::SampleCountFlags::from_raw(samples);
        state.fragment = Some(spirv("drawing", "count_samples"));
        pass.run(&gpu, &[], |cmd| state.draw(&gpu, cmd, &everywhere(RED)));
        assert_eq!(count.words(), [15 * samples]);
    }
}

#[test]
fn a_later_pass_samples_what_an_earlier_one_drew() {
    let gpu = Gpu::new();
    let [first, second] = [(); 2].map(|()| Canvas::new(&gpu, Layout::plain()));
    let mut state = State { set: gpu.set(&[sampled(first.colors[0].view())]), ..second.state() };
    state.fragment = Some(wgsl(
        "@group(0) @binding(0) var t: texture_2d<f32>;
         @fragment fn main(@location(0) color: vec4f, @builtin(position) position: vec4f) -> @location(0) vec4f {
             return textureLoad(t, vec2u(position.yx), 0) * color;
         }",
    ));
    gpu.run(|cmd| {
        first.in_pass(cmd, || first.record_draw(cmd, &first.state(), &rect([0, 2, 1, 5], BLUE)));
        gpu.barrier(cmd);
        second.in_pass(cmd, || second.record_draw(cmd, &state, &everywhere(WHITE)));
    });
    second.assert_picture("..BBB...");
}
