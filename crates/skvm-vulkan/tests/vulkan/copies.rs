//! Copies between buffers and images, and fills and updates of buffers.
//!
//! Each copy is tested in its first form and in the one from `VK_KHR_copy_commands2`.

use ash::vk;

use crate::harness::buffer::Buffer;
use crate::harness::canvas::{Canvas, DEPTH_STENCIL, Layout};
use crate::harness::geometry::{BLUE, GREEN, RED, WHITE, everywhere};
use crate::harness::gpu::Gpu;
use crate::harness::image::{COLOR, DEPTH, GENERAL, Image, STENCIL, extent, image_info, layers, offset};
use crate::harness::state::State;
use crate::model::blocks::{assert_decoded, blocks, decode_image};
use crate::model::format::Format;

const R32: vk::Format = vk::Format::R32_UINT;
const UNTOUCHED: u32 = 9999;

#[derive(Clone, Copy, Debug)]
enum Form {
    First,
    Second,
}

fn each_form(test: impl Fn(&Gpu, Form)) {
    let gpu = Gpu::with(&["VK_KHR_copy_commands2", "VK_KHR_maintenance1", "texture_compression_bc"]);
    for form in [Form::First, Form::Second] {
        println!("In the {form:?} form:");
        test(&gpu, form);
    }
}

fn second_form(region: &vk::BufferImageCopy) -> vk::BufferImageCopy2<'static> {
    vk::BufferImageCopy2::default()
        .buffer_offset(region.buffer_offset)
        .buffer_row_length(region.buffer_row_length)
        .buffer_image_height(region.buffer_image_height)
        .image_subresource(region.image_subresource)
        .image_offset(region.image_offset)
        .image_extent(region.image_extent)
}

fn upload(gpu: &Gpu, form: Form, from: &Buffer, to: &Image, regions: &[vk::BufferImageCopy]) {
    let second = Vec::from_iter(regions.iter().map(second_form));
    let info = vk::CopyBufferToImageInfo2::default().src_buffer(from.handle).dst_image(to.handle);
    gpu.run(|cmd| match form {
        Form::First => unsafe { gpu.cmd_copy_buffer_to_image(cmd, from.handle, to.handle, GENERAL, regions) },
        Form::Second => unsafe {
            gpu.cmd_copy_buffer_to_image2(cmd, &info.dst_image_layout(GENERAL).regions(&second))
        },
    });
}

fn download(gpu: &Gpu, form: Form, from: &Image, to: &Buffer, regions: &[vk::BufferImageCopy]) {
    let second = Vec::from_iter(regions.iter().map(second_form));
    let info = vk::CopyImageToBufferInfo2::default().src_image(from.handle).dst_buffer(to.handle);
    gpu.run(|cmd| match form {
        Form::First => unsafe { gpu.cmd_copy_image_to_buffer(cmd, from.handle, GENERAL, to.handle, regions) },
        Form::Second => unsafe {
            gpu.cmd_copy_image_to_buffer2(cmd, &info.src_image_layout(GENERAL).regions(&second))
        },
    });
}

fn copy(gpu: &Gpu, form: Form, from: &Image, to: &Image, region: vk::ImageCopy) {
    let second = [vk::ImageCopy2::default()
        .src_subresource(region.src_subresource)
        .src_offset(region.src_offset)
        .dst_subresource(region.dst_subresource)
        .dst_offset(region.dst_offset)
        .extent(region.extent)];
    let info = vk::CopyImageInfo2::default().src_image(from.handle).dst_image(to.handle).regions(&second);
    gpu.run(|cmd| match form {
        Form::First => unsafe {
            gpu.cmd_copy_image(cmd, from.handle, GENERAL, to.handle, GENERAL, &[region])
        },
        Form::Second => unsafe {
            gpu.cmd_copy_image2(cmd, &info.src_image_layout(GENERAL).dst_image_layout(GENERAL))
        },
    });
}

/// A copy of this much from the corner of the first level and layer.
fn corner(aspect: vk::ImageAspectFlags, size: [u32; 3]) -> vk::ImageCopy {
    let first = layers(aspect, 0, 0..1);
    vk::ImageCopy::default().src_subresource(first).dst_subresource(first).extent(extent(size))
}

/// The indices of the texels of a box, in an array of planes of this size.
fn indices([width, height]: [u32; 2], [left, top, front]: [u32; 3], size: [u32; 3]) -> Vec<usize> {
    let index = |i: u32| {
        let [x, y, z] = [i % size[0], i / size[0] % size[1], i / size[0] / size[1]];
        (left + x + width * (top + y + height * (front + z))) as usize
    };
    (0..size.iter().product()).map(index).collect()
}

/// What is left of `count` untouched words, when those at `to` are copied from those at `from` in 0, 1, 2 and so on.
fn copied(count: usize, from: Vec<usize>, to: Vec<usize>) -> Vec<u32> {
    let mut words = vec![UNTOUCHED; count];
    from.into_iter().zip(to).for_each(|(from, to)| words[to] = from as u32);
    words
}

fn counting(count: u32) -> Vec<u32> {
    (0..count).collect()
}

fn untouched<'a>(gpu: &'a Gpu, info: vk::ImageCreateInfo<'static>) -> Image<'a> {
    let image = gpu.image(info);
    image.clear([UNTOUCHED; 4]);
    image
}

#[test]
fn buffers_are_copied_by_the_byte() {
    each_form(|gpu, form| {
        let (from, to) = (gpu.buffer(b"abcdefghijk"), gpu.buffer(b"..........."));
        let regions = [[1, 3, 5], [10, 0, 1], [0, 9, 2]];
        let first =
            regions.map(|[src_offset, dst_offset, size]| vk::BufferCopy { src_offset, dst_offset, size });
        let second = regions
            .map(|[from, to, size]| vk::BufferCopy2::default().src_offset(from).dst_offset(to).size(size));
        let info =
            vk::CopyBufferInfo2::default().src_buffer(from.handle).dst_buffer(to.handle).regions(&second);
        gpu.run(|cmd| match form {
            Form::First => unsafe { gpu.cmd_copy_buffer(cmd, from.handle, to.handle, &first) },
            Form::Second => unsafe { gpu.cmd_copy_buffer2(cmd, &info) },
        });
        assert_eq!(to.read::<u8>(), b"k..bcdef.ab");
    });
}

#[test]
fn a_fill_writes_whole_words() {
    let gpu = Gpu::new();
    let buffer = gpu.buffer(b"......................");
    gpu.run(|cmd| unsafe {
        gpu.cmd_fill_buffer(cmd, buffer.handle, 4, 4, u32::from_ne_bytes(*b"abcd"));
        gpu.cmd_fill_buffer(cmd, buffer.handle, 12, vk::WHOLE_SIZE, u32::from_ne_bytes(*b"wxyz"));
    });
    assert_eq!(buffer.read::<u8>(), b"....abcd....wxyzwxyz..");
}

#[test]
fn a_fill_of_zeros_finds_a_lone_byte_that_is_not_zero() {
    let gpu = Gpu::new();
    let mut bytes = vec![0u8; 6 * 4096];
    for position in [3, 4, 2 * 4096 + 3, 3 * 4096 + 2000, 6 * 4096 - 1] {
        bytes[position] = 1;
    }
    let buffer = gpu.buffer(&bytes);
    gpu.run(|cmd| unsafe { gpu.cmd_fill_buffer(cmd, buffer.handle, 4, vk::WHOLE_SIZE, 0) });
    bytes[4..].fill(0);
    assert_eq!(buffer.read::<u8>(), bytes);
}

#[test]
fn an_update_takes_its_data_when_it_is_recorded() {
    let gpu = Gpu::new();
    let (buffer, mut data) = (gpu.zeros(16384 + 2), counting(16384));
    gpu.run(|cmd| {
        unsafe { gpu.cmd_update_buffer(cmd, buffer.handle, 4, bytemuck::cast_slice(&data)) };
        data.fill(UNTOUCHED);
    });
    assert_eq!(buffer.words(), [&[0], &counting(16384)[..], &[0]].concat());
}

/// Images whose second level is 6 × 5 × 4, in layers or in depth, and a part of it of 3 × 2 × 2 at (1, 2, 1).
fn parts() -> [(vk::ImageCreateInfo<'static>, vk::BufferImageCopy); 2] {
    let region = vk::BufferImageCopy::default().buffer_offset(8).buffer_row_length(5).buffer_image_height(3);
    let in_layers = region.image_subresource(layers(COLOR, 1, 1..3)).image_offset(offset([1, 2, 0]));
    let in_depth = region.image_subresource(layers(COLOR, 1, 0..1)).image_offset(offset([1, 2, 1]));
    [
        (image_info(R32, [13, 10]).array_layers(4).mip_levels(3), in_layers.image_extent(extent([3, 2, 1]))),
        (image_info(R32, [13, 10, 9]).mip_levels(3), in_depth.image_extent(extent([3, 2, 2]))),
    ]
}

#[test]
fn part_of_a_buffer_goes_to_part_of_an_image() {
    each_form(|gpu, form| {
        for (info, region) in parts() {
            let image = untouched(gpu, info);
            upload(gpu, form, &gpu.buffer(&counting(25)), &image, &[region]);
            let wanted =
                copied(120, indices([5, 3], [2, 0, 0], [3, 2, 2]), indices([6, 5], [1, 2, 1], [3, 2, 2]));
            assert_eq!(image.read::<u32>(COLOR, 1), wanted);
            assert!(
                [0, 2]
                    .iter()
                    .flat_map(|&level| image.read::<u32>(COLOR, level))
                    .all(|word| word == UNTOUCHED)
            );
        }
    });
}

#[test]
fn part_of_an_image_goes_to_part_of_a_buffer() {
    each_form(|gpu, form| {
        for (info, region) in parts() {
            let (image, buffer) = (untouched(gpu, info), gpu.buffer(&[UNTOUCHED; 30]));
            image.write(COLOR, 1, &counting(120));
            download(gpu, form, &image, &buffer, &[region]);
            assert_eq!(
                buffer.words(),
                copied(30, indices([6, 5], [1, 2, 1], [3, 2, 2]), indices([5, 3], [2, 0, 0], [3, 2, 2]))
            );
        }
    });
}

#[test]
fn one_command_copies_several_regions_at_the_preferred_alignment() {
    each_form(|gpu, form| {
        let start = gpu.limits.optimal_buffer_copy_offset_alignment.max(4);
        let row = gpu.limits.optimal_buffer_copy_row_pitch_alignment.max(8) as u32 / 4;
        let image = untouched(gpu, image_info(R32, [2]).array_layers(2).mip_levels(2));
        let regions = [0, 1].map(|level| image.level_copy(COLOR, level).buffer_row_length(row));
        let buffer = gpu.buffer(&counting(start as u32 + 2 * row));
        upload(gpu, form, &buffer, &image, &[regions[0], regions[1].buffer_offset(start)]);
        assert_eq!(image.words(), [0, 1, row, row + 1]);
        assert_eq!(image.read::<u32>(COLOR, 1), [start as u32 / 4, start as u32 / 4 + row]);
    });
}

#[test]
fn layers_and_slices_are_copied_to_each_other() {
    each_form(|gpu, form| {
        for ((from_info, from_part), (to_info, to_part)) in
            [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(a, b)| (parts()[a], parts()[b]))
        {
            let (from, to) = (gpu.image(from_info), untouched(gpu, to_info));
            from.write(COLOR, 1, &counting(120));
            let region = vk::ImageCopy {
                src_subresource: from_part.image_subresource,
                src_offset: from_part.image_offset,
                dst_subresource: to_part.image_subresource,
                dst_offset: to_part.image_offset.x(3).y(0),
                extent: extent([3, 2, from_part.image_extent.depth.max(to_part.image_extent.depth)]),
            };
            copy(gpu, form, &from, &to, region);
            let wanted =
                copied(120, indices([6, 5], [1, 2, 1], [3, 2, 2]), indices([6, 5], [3, 0, 1], [3, 2, 2]));
            assert_eq!(to.read::<u32>(COLOR, 1), wanted);
        }
    });
}

#[test]
fn an_image_is_copied_within_itself() {
    each_form(|gpu, form| {
        let image = gpu.image_of(image_info(R32, [4, 2]), &counting(8));
        copy(gpu, form, &image, &image, corner(COLOR, [2, 2, 1]).dst_offset(offset([2, 0, 0])));
        assert_eq!(image.words(), [0, 1, 0, 1, 4, 5, 4, 5]);
    });
}

#[test]
fn a_copy_between_formats_keeps_the_bits() {
    each_form(|gpu, form| {
        // As floats, these are a signalling NaN, a denormal and a negative zero.
        let bits = [0x7f80_0001u32, 1, 0x8000_0000, 0x1234_5678];
        let from = gpu.image_of(image_info(vk::Format::R32_SFLOAT, [2, 2]), &bits);
        let to = gpu.image(image_info(vk::Format::B8G8R8A8_SRGB, [2, 2]));
        copy(gpu, form, &from, &to, corner(COLOR, [2, 2, 1]));
        assert_eq!(to.words(), bits);
    });
}

#[test]
fn depth_and_stencil_are_copied_apart() {
    each_form(|gpu, form| {
        let [from, to] = [(); 2].map(|()| gpu.image(image_info(DEPTH_STENCIL, [3, 1])));
        from.write(DEPTH, 0, &[0.25f32, 0.5, 0.75]);
        from.write(STENCIL, 0, &[1u8, 2, 3]);
        to.clear_depth_stencil(1.0, 9);
        copy(gpu, form, &from, &to, corner(DEPTH, [1, 1, 1]));
        copy(gpu, form, &from, &to, corner(STENCIL, [1, 1, 1]).dst_offset(offset([1, 0, 0])));
        copy(
            gpu,
            form,
            &from,
            &to,
            corner(DEPTH | STENCIL, [1, 1, 1]).src_offset(offset([1, 0, 0])).dst_offset(offset([2, 0, 0])),
        );
        assert_eq!(
            (to.read::<f32>(DEPTH, 0), to.read::<u8>(STENCIL, 0)),
            (vec![0.25, 1.0, 0.5], vec![9, 1, 2])
        );
    });
}

#[test]
fn every_sample_is_copied() {
    each_form(|gpu, form| {
        let [from, to] =
            [(); 2].map(|()| Canvas::new(gpu, Layout { samples: 4, size: [2, 1], ..Layout::plain() }));
        for (sample, color) in [RED, GREEN, BLUE, WHITE].into_iter().enumerate() {
            from.draw(&State { sample_mask: 1 << sample, ..from.state() }, &everywhere(color));
        }
        copy(
            gpu,
            form,
            &from.colors[0],
            &to.colors[0],
            corner(COLOR, [1, 1, 1]).dst_offset(offset([1, 0, 0])),
        );
        to.assert_picture(".... RGBW");
    });
}

#[test]
fn blocks_are_copied_to_and_from_texels_of_their_size() {
    each_form(|gpu, form| {
        let format = Format::of(vk::Format::BC3_UNORM_BLOCK);
        let data = blocks(&format, 4, 1);
        let texels = gpu.image_of(image_info(vk::Format::R32G32B32A32_UINT, [2, 2]), &data);
        let compressed = gpu.image_of(image_info(format.raw, [12, 8]), &[0u8; 6 * 16]);
        copy(gpu, form, &texels, &compressed, corner(COLOR, [2, 2, 1]).dst_offset(offset([4, 0, 0])));
        let wanted = [&[0; 16], &data[..32], &[0; 16], &data[32..]].concat();
        assert_eq!(compressed.read::<u8>(COLOR, 0), wanted);
        assert_decoded(&format, &gpu.fetch_all(&compressed, COLOR), &decode_image(&format, &wanted, [12, 8]));

        copy(gpu, form, &compressed, &texels, corner(COLOR, [4, 4, 1]).src_offset(offset([8, 4, 0])));
        assert_eq!(texels.read::<u8>(COLOR, 0), [&data[48..], &data[16..]].concat());
    });
}

#[test]
fn part_of_a_buffer_goes_to_the_ragged_edge_of_a_compressed_level() {
    each_form(|gpu, form| {
        let format = Format::of(vk::Format::BC1_RGBA_UNORM_BLOCK);
        let (image, data) =
            (gpu.image(image_info(format.raw, [20, 12]).mip_levels(2)), blocks(&format, 6, 2));
        image.write(COLOR, 1, &[0u8; 6 * 8]);
        let region =
            image.level_copy(COLOR, 1).image_offset(offset([4, 0, 0])).image_extent(extent([6, 6, 1]));
        upload(gpu, form, &gpu.buffer(&data), &image, &[region.buffer_offset(8).buffer_row_length(12)]);

        let wanted = [&[0; 8], &data[8..24], &[0; 8], &data[32..]].concat();
        assert_eq!(image.read::<u8>(COLOR, 1), wanted);
        let points = Vec::from_iter((0..60).map(|index| [index % 10, index / 10, 0, 0].map(|n| n as f32)));
        let found =
            gpu.look_up(("texture_2d<f32>", image.view()), None, "textureLoad(t, vec2i(p.xy), 1)", &points);
        assert_decoded(&format, &found, &decode_image(&format, &wanted, [10, 6]));
    });
}
