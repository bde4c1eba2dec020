//! Clearing images, and attachments within a pass.

use ash::vk;

use crate::harness::canvas::{Canvas, DEPTH_STENCIL, Layout, RGBA8, assert_picture};
use crate::harness::geometry::{BLUE, Color, GREEN, RED, area, everywhere, rect, rect_at};
use crate::harness::gpu::Gpu;
use crate::harness::image::{COLOR, DEPTH, GENERAL, STENCIL, image_info};
use crate::harness::render_pass::{Subpass, UNUSED, attachment, clear_color, clear_depth_stencil};

fn range(aspect: vk::ImageAspectFlags, levels: [u32; 2], layers: [u32; 2]) -> vk::ImageSubresourceRange {
    let ([base_mip_level, level_count], [base_array_layer, layer_count]) = (levels, layers);
    vk::ImageSubresourceRange {
        aspect_mask: aspect,
        base_mip_level,
        level_count,
        base_array_layer,
        layer_count,
    }
}

fn clear_rect(edges: [u32; 4]) -> vk::ClearRect {
    vk::ClearRect { rect: area(edges), base_array_layer: 0, layer_count: 1 }
}

fn color_attachment(index: u32, color: Color) -> vk::ClearAttachment {
    vk::ClearAttachment { aspect_mask: COLOR, color_attachment: index, clear_value: clear_color(color) }
}

#[test]
fn a_layer_of_long_rows_is_cleared_whole_and_alone() {
    let gpu = Gpu::new();
    let texels = Vec::from_iter(0..3 * 1024u32);
    let image = gpu.image_of(image_info(vk::Format::R32_UINT, [256, 4]).array_layers(3), &texels);
    let (value, ranges) = (vk::ClearColorValue { uint32: [7; 4] }, [range(COLOR, [0, 1], [1, 1])]);
    gpu.run(|cmd| unsafe { gpu.cmd_clear_color_image(cmd, image.handle, GENERAL, &value, &ranges) });
    assert_eq!(image.words(), [&texels[..1024], &[7; 1024], &texels[2048..]].concat());
}

#[test]
fn a_colour_clear_covers_only_its_ranges() {
    let gpu = Gpu::new();
    let image = gpu.image(image_info(vk::Format::R32_UINT, [4, 1]).mip_levels(3).array_layers(3));
    image.clear([1; 4]);
    let ranges = [
        range(COLOR, [0, 1], [0, 1]),
        range(COLOR, [1, vk::REMAINING_MIP_LEVELS], [1, vk::REMAINING_ARRAY_LAYERS]),
    ];
    let value = vk::ClearColorValue { uint32: [2; 4] };
    gpu.run(|cmd| unsafe { gpu.cmd_clear_color_image(cmd, image.handle, GENERAL, &value, &ranges) });
    assert_eq!(image.words(), [[2; 4], [1; 4], [1; 4]].concat());
    assert_eq!(image.read::<u32>(COLOR, 1), [1, 1, 2, 2, 2, 2]);
    assert_eq!(image.read::<u32>(COLOR, 2), [1, 2, 2]);
}

#[test]
fn a_colour_clear_covers_every_slice_and_sample() {
    let gpu = Gpu::new();
    let volume = gpu.image(image_info(vk::Format::R32_UINT, [3, 2, 5]).mip_levels(2));
    volume.clear([7; 4]);
    assert_eq!((volume.words(), volume.read::<u32>(COLOR, 1)), (vec![7; 30], vec![7; 2]));

    let multisampled = gpu.image(image_info(RGBA8, [2, 1]).samples(vk::SampleCountFlags::TYPE_4));
    multisampled.clear(GREEN.map(f32::to_bits));
    assert_picture(&gpu.fetch_all(&multisampled, COLOR), "GGGG GGGG");
}

#[test]
fn depth_and_stencil_are_cleared_apart() {
    let gpu = Gpu::new();
    let image = gpu.image(image_info(DEPTH_STENCIL, [1, 1]).array_layers(3));
    image.clear_depth_stencil(1.0, 1);
    let ranges = [range(DEPTH, [0, 1], [0, 1]), range(STENCIL, [0, 1], [1, 1])];
    // Only the low bits of the stencil value are kept.
    let value = vk::ClearDepthStencilValue { depth: 0.25, stencil: 0x102 };
    gpu.run(|cmd| unsafe { gpu.cmd_clear_depth_stencil_image(cmd, image.handle, GENERAL, &value, &ranges) });
    assert_eq!(
        (image.read::<f32>(DEPTH, 0), image.read::<u8>(STENCIL, 0)),
        (vec![0.25, 1.0, 1.0], vec![1, 2, 1])
    );
}

#[test]
fn an_attachment_is_cleared_between_draws_whatever_the_state() {
    let gpu = Gpu::new();
    for canvas in Canvas::both(&gpu, Layout::plain()) {
        let mut state = canvas.state();
        state.scissor = area([0, 0, 8, 1]);
        state.blend[0].color_write_mask = !vk::ColorComponentFlags::G & vk::ColorComponentFlags::RGBA;
        canvas.render(|cmd| {
            canvas.record_draw(cmd, &state, &everywhere(RED));
            let rects = [[1, 0, 4, 2], [6, 1, 8, 3]].map(clear_rect);
            unsafe { gpu.cmd_clear_attachments(cmd, &[color_attachment(0, GREEN)], &rects) };
            canvas.record_draw(cmd, &canvas.state(), &rect([3, 1, 7, 2], BLUE));
        });
        canvas.assert_picture("RGGGRRRR .GGBBBBG ......GG");
    }
}

#[test]
fn attachments_are_named_by_their_place_in_the_subpass() {
    let gpu = Gpu::new();
    let images = [(); 2].map(|()| gpu.image_of(image_info(RGBA8, [2, 1]), &[0u32; 2]));
    let pass = gpu.pass(
        &images.each_ref().map(|image| (image, attachment(image))),
        &[Subpass::drawing(&[1, UNUSED, 0])],
    );
    let clears = [color_attachment(0, RED), color_attachment(1, GREEN), color_attachment(2, BLUE)];
    pass.run(&gpu, &[], |cmd| unsafe {
        gpu.cmd_clear_attachments(cmd, &clears, &[clear_rect([1, 0, 2, 1])])
    });
    assert_picture(&images[0].values(COLOR), ".B");
    assert_picture(&images[1].values(COLOR), ".R");
}

#[test]
fn depth_and_stencil_attachments_are_cleared_apart_in_every_sample() {
    let gpu = Gpu::new();
    for samples in [1, 4] {
        for canvas in
            Canvas::both(&gpu, Layout { samples, size: [4, 1], ..Layout::with_depth(DEPTH_STENCIL) })
        {
            canvas.render(|cmd| {
                for (x, aspect) in (0..).zip([DEPTH, STENCIL, DEPTH | STENCIL]) {
                    let clear = vk::ClearAttachment::default()
                        .aspect_mask(aspect)
                        .clear_value(clear_depth_stencil(0.5, 3));
                    unsafe { gpu.cmd_clear_attachments(cmd, &[clear], &[clear_rect([x, 0, x + 1, 1])]) };
                }
            });
            assert_eq!(
                canvas.depths(),
                [0.5, 1.0, 0.5, 1.0].map(|depth| vec![depth; samples as usize]).concat()
            );
            assert_eq!(
                canvas.stencils(),
                [0, 3, 3, 0].map(|stencil| vec![stencil; samples as usize]).concat()
            );
        }
    }
}

#[test]
fn a_pass_clears_every_layer_and_a_command_those_it_names() {
    let gpu = Gpu::new();
    let image = gpu.image_of(image_info(RGBA8, [2, 1]).array_layers(5), &[0u32; 10]);
    let view = gpu.view(&image.view_info().subresource_range(range(COLOR, [0, 1], [1, 4])));
    let render_pass = gpu
        .render_pass(&[attachment(&image).load_op(vk::AttachmentLoadOp::CLEAR)], &[Subpass::drawing(&[0])]);
    let pass = gpu.framebuffer(render_pass, &[view], [2, 1, 3]);
    pass.run(&gpu, &[clear_color(RED)], |cmd| {
        let rect = clear_rect([1, 0, 2, 1]).base_array_layer(1).layer_count(2);
        unsafe { gpu.cmd_clear_attachments(cmd, &[color_attachment(0, GREEN)], &[rect]) };
        // With nothing to say otherwise, a draw goes to the first layer.
        pass.state(&gpu, 0).draw(&gpu, cmd, &rect_at([0, 0, 4, 8], 0.5, BLUE));
    });
    assert_picture(&image.values(COLOR), ".. BR RG RG ..");
}
