//! Drawing several views at once.

use ash::vk;

use crate::harness::canvas::{RGBA8, assert_picture, assert_pixels};
use crate::harness::descriptor::input_attachment;
use crate::harness::geometry::{BLUE, GREEN, NOTHING, RED, WHITE, area, everywhere, rect, rect_at};
use crate::harness::gpu::Gpu;
use crate::harness::image::{COLOR, Image, image_info};
use crate::harness::render_pass::{Subpass, attachment, clear_color, clear_depth_stencil};
use crate::harness::shader::{spirv, wgsl};
use crate::harness::state::State;

fn layered(gpu: &Gpu, layers: u32) -> Image<'_> {
    let image = gpu.image(image_info(RGBA8, [8, 1]).array_layers(layers));
    image.clear([0; 4]);
    image
}

fn viewing(view_mask: u32, color: u32) -> Subpass {
    Subpass { view_mask, ..Subpass::drawing(&[color]) }
}

/// Moves each view one pixel further right, and turns the odd views' red to green.
fn by_view(state: State) -> State {
    let vertex = wgsl(
        "struct Vertex { @builtin(position) position: vec4f, @location(0) color: vec4f }
         @vertex fn main(@location(0) position: vec4f, @location(1) color: vec4f, @builtin(view_index) view: u32) -> Vertex {
             return Vertex(position + vec4(f32(view % 8) / 4, 0, 0, 0), color);
         }",
    );
    let fragment = wgsl(
        "@fragment fn main(@location(0) color: vec4f, @builtin(view_index) view: u32) -> @location(0) vec4f {
             return select(color, color.grba, view % 2 == 1);
         }",
    );
    State { vertex, fragment: Some(fragment), ..state }
}

#[test]
fn clears_and_draws_go_to_the_layers_in_the_mask() {
    let gpu = Gpu::with(&["VK_KHR_multiview", "multiview"]);
    let image = layered(&gpu, 5);
    let pass =
        gpu.pass(&[(&image, attachment(&image).load_op(vk::AttachmentLoadOp::CLEAR))], &[viewing(0b1101, 0)]);
    pass.run(&gpu, &[clear_color(BLUE)], |cmd| {
        by_view(pass.state(&gpu, 0)).draw(&gpu, cmd, &rect([0, 0, 1, 8], RED));
        let white =
            vk::ClearAttachment { aspect_mask: COLOR, color_attachment: 0, clear_value: clear_color(WHITE) };
        unsafe {
            gpu.cmd_clear_attachments(
                cmd,
                &[white],
                &[vk::ClearRect::default().rect(area([7, 0, 8, 1])).layer_count(1)],
            )
        };
    });
    assert_picture(&image.values(COLOR), "RBBBBBBW ........ BBRBBBBW BBBGBBBW ........");
}

#[test]
fn each_view_of_an_attachment_is_cleared_at_its_own_first_use() {
    let gpu = Gpu::with(&["multiview"]);
    let image = layered(&gpu, 3);
    let pass = gpu.pass(
        &[(&image, attachment(&image).load_op(vk::AttachmentLoadOp::CLEAR))],
        &[viewing(0b011, 0), viewing(0b110, 0)],
    );
    pass.run(&gpu, &[clear_color(BLUE)], |cmd| {
        pass.state(&gpu, 0).draw(&gpu, cmd, &rect([0, 0, 1, 8], RED));
        unsafe { gpu.cmd_next_subpass(cmd, vk::SubpassContents::INLINE) };
        pass.state(&gpu, 1).draw(&gpu, cmd, &rect([1, 0, 2, 8], GREEN));
    });
    assert_picture(&image.values(COLOR), "RBBBBBBB RGBBBBBB BGBBBBBB");
}

#[test]
fn each_view_reads_its_own_layer_of_an_input() {
    let gpu = Gpu::with(&["multiview"]);
    let (first, second) = (layered(&gpu, 2), layered(&gpu, 2));
    let subpasses = [viewing(0b11, 0), Subpass { inputs: vec![0, 0], ..viewing(0b11, 1) }];
    let pass = gpu.pass(&[&first, &second].map(|image| (image, attachment(image))), &subpasses);
    let (fragment, set) = (Some(spirv("core", "add_inputs")), gpu.set(&[input_attachment(first.view()); 2]));
    pass.run(&gpu, &[], |cmd| {
        by_view(pass.state(&gpu, 0)).draw(&gpu, cmd, &rect([0, 0, 1, 8], RED));
        unsafe { gpu.cmd_next_subpass(cmd, vk::SubpassContents::INLINE) };
        State { fragment, set, ..pass.state(&gpu, 1) }.draw(&gpu, cmd, &everywhere(WHITE));
    });
    assert_picture(&second.values(COLOR), "R....... .G......");
}

#[test]
fn each_view_has_its_own_depth_and_is_resolved() {
    let gpu = Gpu::with(&["multiview"]);
    let [samples, depth] = [RGBA8, vk::Format::D16_UNORM].map(|format| {
        gpu.image(image_info(format, [8, 1]).array_layers(2).samples(vk::SampleCountFlags::TYPE_4))
    });
    let resolved = layered(&gpu, 2);
    let subpass = Subpass { depth_stencil: Some(1), resolves: vec![2], ..viewing(0b11, 0) };
    let attachments = [&samples, &depth, &resolved]
        .map(|image| (image, attachment(image).load_op(vk::AttachmentLoadOp::CLEAR)));
    let pass = gpu.pass(&attachments, &[subpass]);
    let mut state = by_view(pass.state(&gpu, 0));
    state.multisample.rasterization_samples = vk::SampleCountFlags::TYPE_4;
    state.test_depth(vk::CompareOp::LESS);
    pass.run(&gpu, &[clear_color(NOTHING), clear_depth_stencil(1.0, 0), clear_color(WHITE)], |cmd| {
        state.draw(&gpu, cmd, &[rect_at([1, 0, 2, 8], 0.25, RED), rect([0, 0, 4, 8], BLUE)].concat());
    });
    assert_picture(&resolved.values(COLOR), "BRBB.... .BGBB...");
}

#[test]
fn views_and_instances_go_up_to_the_limits() {
    let gpu = Gpu::with(&["multiview"]);
    let limits = gpu.instance.extended_properties::<vk::PhysicalDeviceMultiviewProperties>();
    let count = limits.max_multiview_view_count;
    let image = layered(&gpu, count);
    let pass = gpu.pass(&[(&image, attachment(&image))], &[viewing(u32::MAX >> (32 - count), 0)]);
    pass.run(&gpu, &[], |cmd| {
        by_view(pass.state(&gpu, 0)).bind(&gpu, cmd);
        gpu.bind_vertices(cmd, &rect([0, 0, 1, 8], RED));
        unsafe { gpu.cmd_draw(cmd, 6, 1, 0, limits.max_multiview_instance_index - 1) };
    });
    assert_pixels(&image.values(COLOR), 8, |x, view| {
        if x == view % 8 { [RED, GREEN][view as usize % 2] } else { NOTHING }
    });
}
