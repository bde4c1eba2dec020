//! Rendering with no render pass object. Every test that uses `Canvas::both` also draws this way.

use ash::vk::{self, AttachmentLoadOp as Load, RenderingFlags as Flags};

use crate::harness::canvas::{DEPTH_STENCIL, RGBA8, assert_picture, assert_pixels};
use crate::harness::geometry::{BLUE, GREEN, RED, WHITE, area, everywhere, rect};
use crate::harness::gpu::Gpu;
use crate::harness::image::{COLOR, DEPTH, GENERAL, Image, STENCIL, image_info};
use crate::harness::render_pass::{clear_color, clear_depth_stencil};
use crate::harness::shader::wgsl;
use crate::harness::state::{State, Target, no_blending};

fn gpu() -> Gpu {
    Gpu::with(&["VK_KHR_dynamic_rendering", "dynamic_rendering", "multiview"])
}

fn attach(view: vk::ImageView) -> vk::RenderingAttachmentInfo<'static> {
    vk::RenderingAttachmentInfo::default().image_view(view).image_layout(GENERAL)
}

fn over<'a>(edges: [u32; 4], colors: &'a [vk::RenderingAttachmentInfo]) -> vk::RenderingInfo<'a> {
    vk::RenderingInfo::default().render_area(area(edges)).layer_count(1).color_attachments(colors)
}

fn state(gpu: &Gpu, colors: &[vk::Format], view_mask: u32) -> State {
    let (depth, stencil) = (vk::Format::UNDEFINED, vk::Format::UNDEFINED);
    let target = Target::Rendering { colors: colors.to_vec(), depth, stencil, view_mask };
    State { blend: vec![no_blending(); colors.len()], ..State::new(gpu, target, [8, 1]) }
}

fn render(gpu: &Gpu, cmd: vk::CommandBuffer, info: vk::RenderingInfo, record: impl FnOnce()) {
    unsafe { gpu.cmd_begin_rendering(cmd, &info) };
    record();
    unsafe { gpu.cmd_end_rendering(cmd) };
}

fn rows(gpu: &Gpu, layers: u32) -> Image<'_> {
    gpu.image_of(image_info(RGBA8, [8, 1]).array_layers(layers), &vec![0u32; 8 * layers as usize])
}

#[test]
fn a_clear_covers_the_area_in_each_layer_or_view() {
    let gpu = gpu();
    for (layers, views, picture) in
        [(2, 0, ".BRRB... .BBBB... ........"), (0, 0b110, "........ .BRRB... .BRRB...")]
    {
        let image = rows(&gpu, 3);
        let colors = [attach(image.view()).load_op(Load::CLEAR).clear_value(clear_color(BLUE))];
        let state = State { scissor: area([2, 0, 4, 1]), ..state(&gpu, &[RGBA8], views) };
        let info = over([1, 0, 5, 1], &colors).layer_count(layers).view_mask(views);
        gpu.run(|cmd| render(&gpu, cmd, info, || state.draw(&gpu, cmd, &everywhere(RED))));
        assert_picture(&image.values(COLOR), picture);
    }
}

#[test]
fn an_attachment_can_be_left_out() {
    let (gpu, unused) = (gpu(), attach(vk::ImageView::null()).load_op(Load::CLEAR));
    let image = rows(&gpu, 1);
    let fragment =
        Some(wgsl("@fragment fn main(@location(0) color: vec4f) -> @location(1) vec4f { return color; }"));
    let state = State { fragment, ..state(&gpu, &[vk::Format::UNDEFINED, RGBA8], 0) };
    let colors = [unused, attach(image.view())];
    let info = over([0, 0, 8, 1], &colors).depth_attachment(&unused).stencil_attachment(&unused);
    gpu.run(|cmd| render(&gpu, cmd, info, || state.draw(&gpu, cmd, &rect([0, 0, 2, 8], GREEN))));
    assert_picture(&image.values(COLOR), "GG......");
}

#[test]
fn one_aspect_can_be_attached_without_the_other() {
    let gpu = gpu();
    let image = gpu.image(image_info(DEPTH_STENCIL, [2, 1]));
    image.clear_depth_stencil(0.25, 1);
    let cleared = attach(image.view()).load_op(Load::CLEAR).clear_value(clear_depth_stencil(0.75, 2));
    gpu.run(|cmd| {
        render(&gpu, cmd, over([0, 0, 1, 1], &[]).depth_attachment(&cleared), || ());
        gpu.barrier(cmd);
        render(&gpu, cmd, over([1, 0, 2, 1], &[]).stencil_attachment(&cleared), || ());
    });
    assert_eq!((image.read::<f32>(DEPTH, 0), image.read::<u8>(STENCIL, 0)), (vec![0.75, 0.25], vec![1, 2]));
}

#[test]
fn colour_depth_and_stencil_are_resolved() {
    let gpu = gpu();
    let [color, depth] = [RGBA8, DEPTH_STENCIL]
        .map(|format| gpu.image(image_info(format, [8, 1]).samples(vk::SampleCountFlags::TYPE_4)));
    let (resolved, resolved_depth) = (rows(&gpu, 1), gpu.image(image_info(DEPTH_STENCIL, [8, 1])));
    let resolving = |from: &Image, to: &Image, mode, clear| {
        let cleared = attach(from.view())
            .load_op(Load::CLEAR)
            .store_op(vk::AttachmentStoreOp::DONT_CARE)
            .clear_value(clear);
        cleared.resolve_mode(mode).resolve_image_view(to.view()).resolve_image_layout(GENERAL)
    };
    let colors = [resolving(&color, &resolved, vk::ResolveModeFlags::AVERAGE, clear_color(BLUE))];
    let depth_stencil =
        resolving(&depth, &resolved_depth, vk::ResolveModeFlags::SAMPLE_ZERO, clear_depth_stencil(1.0, 9));

    let target =
        Target::Rendering { colors: vec![RGBA8], depth: DEPTH_STENCIL, stencil: DEPTH_STENCIL, view_mask: 0 };
    let mut state = State { sample_mask: 1, ..State::new(&gpu, target, [8, 1]) };
    state.multisample.rasterization_samples = vk::SampleCountFlags::TYPE_4;
    state.test_depth(vk::CompareOp::LESS);
    let info =
        over([0, 0, 8, 1], &colors).depth_attachment(&depth_stencil).stencil_attachment(&depth_stencil);
    gpu.run(|cmd| render(&gpu, cmd, info, || state.draw(&gpu, cmd, &everywhere(RED))));
    assert_pixels(&resolved.values(COLOR), 8, |_, _| [0.25, 0.0, 0.75, 1.0]);
    assert_eq!(
        (resolved_depth.read::<f32>(DEPTH, 0), resolved_depth.read::<u8>(STENCIL, 0)),
        (vec![0.5; 8], vec![9; 8])
    );
}

#[test]
fn a_pass_is_resumed_in_another_buffer_without_a_second_clear() {
    let gpu = gpu();
    let image = rows(&gpu, 1);
    let colors = [attach(image.view()).load_op(Load::CLEAR).clear_value(clear_color(BLUE))];
    let parts =
        [(Flags::SUSPENDING, RED), (Flags::RESUMING | Flags::SUSPENDING, GREEN), (Flags::RESUMING, WHITE)];
    let mut commands = Vec::from_iter((0..).zip(parts).map(|(x, (flags, color))| {
        let cmd = gpu.command_buffer(gpu.pool, vk::CommandBufferLevel::PRIMARY);
        unsafe { gpu.begin_command_buffer(cmd, &Default::default()) }.unwrap();
        let draw = || state(&gpu, &[RGBA8], 0).draw(&gpu, cmd, &rect([x, 0, x + 1, 8], color));
        render(&gpu, cmd, over([0, 0, 8, 1], &colors).flags(flags), draw);
        unsafe { gpu.end_command_buffer(cmd) }.unwrap();
        cmd
    }));
    commands.push(gpu.record(|_| ()));
    gpu.submit_and_wait(&commands).unwrap();
    assert_picture(&image.values(COLOR), "RGWBBBBB");
}

#[test]
fn a_secondary_buffer_inherits_the_attachments() {
    let gpu = gpu();
    let image = rows(&gpu, 1);
    let mut formats = vk::CommandBufferInheritanceRenderingInfo::default()
        .color_attachment_formats(&[RGBA8])
        .rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let inheritance = vk::CommandBufferInheritanceInfo::default().push_next(&mut formats);
    let secondary =
        gpu.record_secondary(vk::CommandBufferUsageFlags::RENDER_PASS_CONTINUE, &inheritance, |cmd| {
            state(&gpu, &[RGBA8], 0).draw(&gpu, cmd, &rect([1, 0, 3, 8], GREEN));
        });
    let colors = [attach(image.view())];
    let info = over([0, 0, 8, 1], &colors).flags(Flags::CONTENTS_SECONDARY_COMMAND_BUFFERS);
    gpu.run(|cmd| render(&gpu, cmd, info, || unsafe { gpu.cmd_execute_commands(cmd, &[secondary]) }));
    assert_picture(&image.values(COLOR), ".GG.....");
}
