//! Samples: where they are, which are covered, how they are shaded, and how they are resolved.

use ash::vk;

use crate::harness::canvas::{
    Canvas, DEPTH_STENCIL, Layout, RGBA8, RGBA32F, assert_picture, assert_pixels, is_near,
};
use crate::harness::descriptor::{input_attachment, storage, storage_image};
use crate::harness::geometry::{
    BLUE, Color, GREEN, NOTHING, RED, Vertex, WHITE, area, everywhere, is_inside, rect_at, shaded_rect,
    vertex,
};
use crate::harness::gpu::Gpu;
use crate::harness::image::{COLOR, GENERAL, each_count, extent, image_info, layers, offset};
use crate::harness::render_pass::{Subpass, attachment, clear_color};
use crate::harness::shader::{OPTIONAL_IMAGE_INSTRUCTIONS, OPTIONAL_STAGE_INSTRUCTIONS, Shader, spirv, wgsl};
use crate::harness::state::{State, shade};
use crate::model::sampling::assert_near;

/// The standard locations, in sixteenths of a pixel.
fn locations(samples: u32) -> Vec<[f64; 2]> {
    let sixteenths: &[[u8; 2]] = match samples {
        1 => &[[8, 8]],
        2 => &[[12, 12], [4, 4]],
        4 => &[[6, 2], [14, 6], [2, 10], [10, 14]],
        8 => &[[9, 5], [7, 11], [13, 9], [5, 3], [3, 13], [1, 7], [11, 15], [15, 1]],
        _ => panic!("the locations of {samples} samples aren't known"),
    };
    sixteenths.iter().map(|location| location.map(|n| f64::from(n) / 16.0)).collect()
}

fn one_pixel(samples: u32) -> Layout {
    Layout { samples, size: [1, 1], ..Layout::color(RGBA32F) }
}

/// Part of a canvas of one pixel. Its red and green are x and y, and so is its depth, x.
fn part(edges: [f32; 4]) -> Vec<Vertex> {
    shaded_rect(edges, |x, y| vertex([8.0 * x, 8.0 * y, x], [x, y, 0.0, 1.0]))
}

/// A triangle over the whole pixel, coloured as [`part`] is, with no edge inside it.
fn whole() -> Vec<Vertex> {
    [[0.0, 0.0], [0.0, 3.0], [3.0, 0.0]]
        .map(|[x, y]| vertex([8.0 * x, 8.0 * y, 0.5], [x, y, 0.0, 1.0]))
        .to_vec()
}

fn covered(canvas: &Canvas) -> Vec<bool> {
    canvas.pixels().iter().map(|sample| sample != &[0.0; 4]).collect()
}

fn fragment(inputs: &str, expression: &str) -> Option<Shader> {
    Some(wgsl(&format!("@fragment fn main({inputs}) -> @location(0) vec4f {{ return {expression}; }}")))
}

#[test]
fn samples_are_covered_at_the_standard_locations() {
    let gpu = Gpu::new();
    assert_eq!(gpu.limits.standard_sample_locations, vk::TRUE);
    for samples in
        each_count(gpu.limits.framebuffer_color_sample_counts & gpu.limits.sampled_image_color_sample_counts)
    {
        let canvas = Canvas::new(&gpu, one_pixel(samples));
        let state = canvas.state();
        for (index, [x, y]) in locations(samples).into_iter().enumerate() {
            canvas.clear();
            canvas.draw(&state, &part([x - 0.03, y - 0.03, x + 0.03, y + 0.04].map(|edge| edge as f32)));
            assert_eq!(covered(&canvas), Vec::from_iter((0..samples as usize).map(|other| other == index)));
        }
    }
}

#[test]
fn each_sample_has_its_own_depth_and_stencil() {
    let gpu = Gpu::new();
    let limits = gpu.limits;
    let drawn = limits.framebuffer_depth_sample_counts & limits.framebuffer_stencil_sample_counts;
    let sampled = limits.sampled_image_depth_sample_counts & limits.sampled_image_stencil_sample_counts;
    for samples in each_count(drawn & sampled) {
        let canvas = Canvas::new(&gpu, Layout { depth_stencil: Some(DEPTH_STENCIL), ..one_pixel(samples) });
        let mut state = canvas.state();
        state.test_depth(vk::CompareOp::LESS);
        let ops = vk::StencilOpState::default().compare_op(vk::CompareOp::ALWAYS).write_mask(0xff);
        state.test_stencil(ops.pass_op(vk::StencilOp::INCREMENT_AND_CLAMP));
        canvas.draw(&state, &[rect_at([0, 0, 8, 8], 0.6, RED), part([0.0, 0.0, 1.0, 1.0])].concat());
        for (([x, _], depth), stencil) in
            locations(samples).into_iter().zip(canvas.depths()).zip(canvas.stencils())
        {
            assert!((depth - x.min(0.6)).abs() < 1e-4, "{depth} at {x}");
            assert_eq!(stencil, 1 + u8::from(x < 0.6));
        }
    }
}

#[test]
fn a_pixel_is_shaded_at_its_centre_or_within_its_coverage() {
    let gpu = Gpu::new();
    let canvas = Canvas::new(&gpu, one_pixel(4));
    let left = [[0.25, -1.0], [0.25, 2.0], [-5.0, 0.5]]
        .map(|[x, y]| vertex([8.0 * x, 8.0 * y, 0.5], [x, y, 0.0, 1.0]));
    canvas.draw(&State { fragment: Some(spirv("drawing", "color_and_mask")), ..canvas.state() }, &left);
    assert_near(&canvas.pixels(), &[[0.0; 4], [0.0; 4], [0.5, 0.5, 4.0, 1.0], [0.0; 4]], 1e-4);

    let centroid = fragment("@location(0) @interpolate(perspective, centroid) color: vec4f", "color");
    canvas.draw(&State { fragment: centroid, ..canvas.state() }, &left);
    let [x, y, ..] = canvas.pixels()[2];
    assert!((0.0..=0.25).contains(&x) && (0.0..=1.0).contains(&y), "{x}, {y}");
}

#[test]
fn each_way_to_ask_for_it_shades_every_sample() {
    let gpu = Gpu::with(OPTIONAL_STAGE_INSTRUCTIONS);
    for samples in each_count(gpu.limits.framebuffer_color_sample_counts) {
        let canvas = Canvas::new(&gpu, one_pixel(samples));
        let check = |state: State, blue: fn(f64) -> f64| {
            canvas.draw(&state, &whole());
            let wanted = (0..).zip(locations(samples)).map(|(index, [x, y])| [x, y, blue(index.into()), 1.0]);
            assert_near(&canvas.pixels(), &Vec::from_iter(wanted), 1e-4);
        };
        check(State { fragment: Some(spirv("stages", "sample_position")), ..canvas.state() }, |index| index);
        let qualified = "@location(0) @interpolate(perspective, sample) color: vec4f";
        check(State { fragment: fragment(qualified, "color"), ..canvas.state() }, |_| 0.0);

        let mut state = State { fragment: Some(spirv("drawing", "position_and_mask")), ..canvas.state() };
        state.multisample = state.multisample.sample_shading_enable(true).min_sample_shading(1.0);
        check(state, f64::exp2);
    }
}

#[test]
fn an_input_is_interpolated_at_an_offset_or_a_sample() {
    let gpu = Gpu::with(OPTIONAL_STAGE_INSTRUCTIONS);
    let canvas = Canvas::new(&gpu, one_pixel(4));
    let state = State { fragment: Some(spirv("stages", "interpolate_at")), ..canvas.state() };
    let step = 0.5f32.powi(gpu.limits.sub_pixel_interpolation_offset_bits as i32);
    for [x, y] in
        [[gpu.limits.min_interpolation_offset, gpu.limits.max_interpolation_offset], [step, -3.0 * step]]
    {
        canvas.render(|cmd| {
            gpu.push(cmd, state.set.pipeline_layout, 0, &[x, y]);
            canvas.record_draw(cmd, &state, &whole());
        });
        let wanted = [0.5 + f64::from(x), 0.5 + f64::from(y), 0.125, 0.625];
        assert_near(&canvas.pixels()[..1], &[wanted], f64::from(step) / 2.0);
    }
}

#[test]
fn the_pipeline_and_the_shader_both_mask_samples() {
    let gpu = Gpu::new();
    assert_eq!(gpu.limits.max_sample_mask_words, 1);
    let masking = Some(spirv("drawing", "drop_two_samples"));
    let canvas = Canvas::new(&gpu, one_pixel(4));
    canvas.draw(&State { sample_mask: 0b0110, fragment: masking.clone(), ..canvas.state() }, &whole());
    assert_eq!(covered(&canvas), [false, false, true, false]);

    let canvas = Canvas::new(&gpu, one_pixel(1));
    canvas.draw(&State { sample_mask: 0b0110, ..canvas.state() }, &whole());
    canvas.draw(&State { fragment: masking, ..canvas.state() }, &whole());
    assert_eq!(covered(&canvas), [false]);
}

#[test]
fn alpha_becomes_coverage_and_then_one() {
    let gpu = Gpu::with(&["alpha_to_one"]);
    let canvas = Canvas::new(&gpu, Layout { samples: 4, ..Layout::color(RGBA32F) });
    let mut state = canvas.state();
    state.multisample = state.multisample.alpha_to_coverage_enable(true).alpha_to_one_enable(true);
    for (alpha, allowed) in [(0.0, 0..=0), (0.5, 64..=192), (1.0, 256..=256)] {
        canvas.clear();
        canvas.draw(&state, &everywhere([0.0, 1.0, 0.0, alpha]));
        let samples = Vec::from_iter(canvas.pixels().into_iter().filter(|sample| sample != &[0.0; 4]));
        assert!(allowed.contains(&samples.len()), "an alpha of {alpha} covers {}", samples.len());
        assert!(samples.iter().all(|&sample| is_near(sample, GREEN)));
    }
}

/// Draws the four samples of each pixel in red, green, green and blue, which resolve to [`MIXED`].
fn draw_samples(gpu: &Gpu, cmd: vk::CommandBuffer, mut state: State) {
    state.multisample.rasterization_samples = vk::SampleCountFlags::TYPE_4;
    for (sample_mask, color) in [(0b0001, RED), (0b0110, GREEN), (0b1000, BLUE)] {
        State { sample_mask, ..state.clone() }.draw(gpu, cmd, &everywhere(color));
    }
}

const MIXED: Color = [0.25, 0.5, 0.25, 1.0];

#[test]
fn a_subpass_resolves_its_render_area() {
    let gpu = Gpu::new();
    let usage = vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSIENT_ATTACHMENT;
    let samples = gpu.image(image_info(RGBA8, [8, 8]).samples(vk::SampleCountFlags::TYPE_4).usage(usage));
    let resolved = gpu.image_of(image_info(RGBA8, [8, 8]), &[u32::MAX; 64]);
    let transient = attachment(&samples)
        .load_op(vk::AttachmentLoadOp::DONT_CARE)
        .store_op(vk::AttachmentStoreOp::DONT_CARE);
    let subpass = Subpass { resolves: vec![1], ..Subpass::drawing(&[0]) };
    let pass = gpu.pass(&[(&samples, transient), (&resolved, attachment(&resolved))], &[subpass]);
    let edges = [1, 2, 6, 5];
    let state = State { scissor: area(edges), ..pass.state(&gpu, 0) };
    gpu.run(|cmd| {
        gpu.in_pass(cmd, &pass.begin_info().render_area(area(edges)), || draw_samples(&gpu, cmd, state))
    });
    assert_pixels(&resolved.values(COLOR), 8, |x, y| if is_inside(edges, x, y) { MIXED } else { WHITE });
}

#[test]
fn a_subpass_that_draws_nothing_still_resolves() {
    let gpu = Gpu::new();
    let samples = gpu.image(image_info(RGBA8, [2, 1]).samples(vk::SampleCountFlags::TYPE_4));
    let resolved = gpu.image(image_info(RGBA8, [2, 1]));
    samples.clear(BLUE.map(f32::to_bits));
    let overwritten = attachment(&resolved).load_op(vk::AttachmentLoadOp::CLEAR);
    let subpass = Subpass { resolves: vec![1], ..Subpass::drawing(&[0]) };
    gpu.pass(&[(&samples, attachment(&samples)), (&resolved, overwritten)], &[subpass]).run(
        &gpu,
        &[clear_color(RED); 2],
        |_| (),
    );
    assert_picture(&resolved.values(COLOR), "BB");
}

#[test]
fn a_command_resolves_a_region_into_a_level_and_layer() {
    let gpu = Gpu::with(&["VK_KHR_copy_commands2"]);
    let canvas = Canvas::new(&gpu, Layout { samples: 4, ..Layout::plain() });
    canvas.render(|cmd| draw_samples(&gpu, cmd, State { scissor: area([4, 4, 8, 8]), ..canvas.state() }));
    let (from, to) = (&canvas.colors[0], gpu.image(image_info(RGBA8, [8, 4]).mip_levels(2).array_layers(2)));
    let (src_subresource, src_offset) = (layers(COLOR, 0, 0..1), offset([3, 4, 0]));
    let (dst_subresource, dst_offset, extent) =
        (layers(COLOR, 1, 1..2), offset([1, 1, 0]), extent([2, 1, 1]));
    let first = [vk::ImageResolve { src_subresource, src_offset, dst_subresource, dst_offset, extent }];
    let second = [vk::ImageResolve2 {
        src_subresource,
        src_offset,
        dst_subresource,
        dst_offset,
        extent,
        ..Default::default()
    }];
    let info = vk::ResolveImageInfo2::default().src_image(from.handle).dst_image(to.handle).regions(&second);
    for is_second_form in [false, true] {
        to.clear(WHITE.map(f32::to_bits));
        gpu.run(|cmd| match is_second_form {
            false => unsafe { gpu.cmd_resolve_image(cmd, from.handle, GENERAL, to.handle, GENERAL, &first) },
            true => unsafe {
                gpu.cmd_resolve_image2(cmd, &info.src_image_layout(GENERAL).dst_image_layout(GENERAL))
            },
        });
        assert_pixels(&to.format.decode_all(&to.read(COLOR, 1)), 4, |x, y| match (x, y) {
            (1, 3) => NOTHING,
            (2, 3) => MIXED,
            _ => WHITE,
        });
    }
}

#[test]
fn a_later_subpass_reads_each_sample() {
    let gpu = Gpu::new();
    let samples = gpu.image(image_info(RGBA8, [2, 2]).samples(vk::SampleCountFlags::TYPE_4));
    let result = gpu.image(image_info(RGBA8, [2, 2]));
    let subpasses = [Subpass::drawing(&[0]), Subpass { inputs: vec![0], ..Subpass::drawing(&[1]) }];
    let pass = gpu.pass(&[&samples, &result].map(|image| (image, attachment(image))), &subpasses);
    let (fragment, set) =
        (Some(spirv("core", "multisampled_input")), gpu.set(&[input_attachment(samples.view())]));
    pass.run(&gpu, &[], |cmd| {
        draw_samples(&gpu, cmd, State { fragment: shade("color.grba"), ..pass.state(&gpu, 0) });
        unsafe { gpu.cmd_next_subpass(cmd, vk::SubpassContents::INLINE) };
        State { fragment, set, ..pass.state(&gpu, 1) }.draw(&gpu, cmd, &everywhere(WHITE));
    });
    assert_pixels(&result.values(COLOR), 2, |_, _| [0.0, 1.0, 1.0, 0.0]);
}

#[test]
fn a_shader_loads_and_stores_each_sample() {
    let gpu = Gpu::with(OPTIONAL_IMAGE_INSTRUCTIONS);
    for samples in each_count(gpu.limits.storage_image_sample_counts).skip(1) {
        let image = gpu.image(image_info(RGBA8, [2, 1]).samples(vk::SampleCountFlags::from_raw(samples)));
        image.clear(WHITE.map(f32::to_bits));
        let colors = Vec::from_iter((0..samples).map(|sample| [sample as f32 / 8.0, 0.0, 0.0, 1.0]));
        let values = gpu.buffer(&colors);
        gpu.dispatch(
            &spirv("images", "store_samples"),
            &[storage(&values), storage_image(image.view())],
            colors.len(),
        );
        assert_eq!(values.read::<Color>(), vec![WHITE; colors.len()]);
        assert_pixels(&gpu.fetch_all(&image, COLOR), samples, |sample, x| {
            if x == 0 { WHITE } else { colors[sample as usize] }
        });
    }
}
