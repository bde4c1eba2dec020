//! Image views: their types, ranges, swizzles and formats.

use std::ops::Range;

use ash::vk::{self, ComponentSwizzle as Swizzle, ImageCreateFlags as Flags, ImageViewType as Type};

use crate::harness::canvas::{DEPTH_STENCIL, RGBA8, assert_picture};
use crate::harness::descriptor::{storage, storage_image};
use crate::harness::geometry::{BLUE, GREEN, NOTHING, RED, everywhere};
use crate::harness::gpu::Gpu;
use crate::harness::image::{COLOR, Image, STENCIL, image_info, sampler_info};
use crate::harness::render_pass::{Subpass, attachment};
use crate::harness::shader::wgsl;
use crate::model::blocks::{assert_decoded, blocks, decode_image};
use crate::model::format::Format;
use crate::model::sampling::assert_near;

const R32: vk::Format = vk::Format::R32_UINT;

/// An image in which each texel holds `1000 × level + its index in the level`.
fn numbered<'a>(gpu: &'a Gpu, info: vk::ImageCreateInfo<'static>) -> Image<'a> {
    let image = gpu.image(info);
    for level in 0..info.mip_levels {
        let count = image.size(level).iter().product::<u32>() * info.array_layers;
        image.write(COLOR, level, &Vec::from_iter((0..count).map(|index| 1000 * level + index)));
    }
    image
}

fn part(gpu: &Gpu, image: &Image, ty: Type, levels: Range<u32>, layers: Range<u32>) -> vk::ImageView {
    let range = image.whole().base_mip_level(levels.start).level_count(levels.len() as u32);
    let range = range.base_array_layer(layers.start).layer_count(layers.len() as u32);
    gpu.view(&image.view_info().view_type(ty).subresource_range(range))
}

fn evaluate(gpu: &Gpu, texture: (&str, vk::ImageView), expression: &str) -> [u32; 4] {
    gpu.look_up(texture, None, expression, &[[0.0; 4]])[0].map(|value| value as u32)
}

#[test]
fn a_view_starts_at_its_first_level_and_layer() {
    let gpu = Gpu::new();
    let image = numbered(&gpu, image_info(R32, [16, 8]).mip_levels(4).array_layers(5));
    let array = ("texture_2d_array<u32>", part(&gpu, &image, Type::TYPE_2D_ARRAY, 1..3, 2..5));
    assert_eq!(
        evaluate(&gpu, array, "vec4u(textureDimensions(t), textureNumLayers(t), textureNumLevels(t))"),
        [8, 4, 3, 2]
    );
    assert_eq!(evaluate(&gpu, array, "textureLoad(t, vec2(3, 1), 2, 1)"), [2000 + 4 * 8 + 4 + 3, 0, 0, 1]);

    let single = ("texture_2d<u32>", part(&gpu, &image, Type::TYPE_2D, 2..4, 3..4));
    assert_eq!(
        evaluate(&gpu, single, "vec4u(textureDimensions(t, 1), textureLoad(t, vec2(1, 0), 1).x, 0)"),
        [2, 1, 3007, 0]
    );

    let rest = image.whole().base_mip_level(3).base_array_layer(1);
    let rest = ("texture_2d_array<u32>", gpu.view(&image.view_info().subresource_range(rest)));
    assert_eq!(
        evaluate(&gpu, rest, "vec4u(textureDimensions(t), textureNumLayers(t), textureNumLevels(t))"),
        [2, 1, 4, 1]
    );
}

#[test]
fn rows_and_volumes_have_levels_too() {
    let gpu = Gpu::new();
    let rows = numbered(&gpu, image_info(R32, [10]).mip_levels(2).array_layers(3));
    let row = ("texture_1d<u32>", part(&gpu, &rows, Type::TYPE_1D, 1..2, 2..3));
    assert_eq!(evaluate(&gpu, row, "vec4u(textureDimensions(t), textureLoad(t, 4, 0).xyz)"), [5, 1014, 0, 0]);

    let volume = numbered(&gpu, image_info(R32, [9, 6, 5]).mip_levels(3));
    let volume = ("texture_3d<u32>", part(&gpu, &volume, Type::TYPE_3D, 1..3, 0..1));
    assert_eq!(
        evaluate(&gpu, volume, "vec4u(textureDimensions(t), textureLoad(t, vec3(3, 2, 1), 0).x)"),
        [4, 3, 2, 1023]
    );
}

#[test]
fn a_shader_stores_into_the_level_and_layers_of_its_view() {
    let gpu = Gpu::new();
    let image = gpu.image(image_info(R32, [4, 2]).mip_levels(2).array_layers(3));
    let volume = gpu.image(image_info(R32, [4, 2, 6]).mip_levels(2));
    image.clear([0; 4]);
    volume.clear([0; 4]);
    let shader = wgsl(
        "@group(0) @binding(0) var layers: texture_storage_2d_array<r32uint, write>;
         @group(0) @binding(1) var slices: texture_storage_3d<r32uint, write>;
         @compute @workgroup_size(1) fn main() {
             textureStore(layers, vec2(1, 0), 1, vec4u(textureDimensions(layers).x));
             textureStore(slices, vec3(0, 0, 2), vec4u(textureDimensions(slices).z));
         }",
    );
    let views =
        [part(&gpu, &image, Type::TYPE_2D_ARRAY, 1..2, 1..3), part(&gpu, &volume, Type::TYPE_3D, 1..2, 0..1)];
    gpu.dispatch(&shader, &views.map(storage_image), 1);
    assert_eq!((image.words(), image.read::<u32>(COLOR, 1)), (vec![0; 24], vec![0, 0, 0, 0, 0, 2]));
    assert_eq!(volume.read::<u32>(COLOR, 1), [0, 0, 0, 0, 3, 0]);
}

#[test]
fn a_layer_is_rounded_and_clamped() {
    let gpu = Gpu::new();
    let image =
        gpu.image_of(image_info(vk::Format::R32_SFLOAT, [1, 1]).array_layers(4), &[0f32, 1.0, 2.0, 3.0]);
    let view = ("texture_2d_array<f32>", part(&gpu, &image, Type::TYPE_2D_ARRAY, 0..1, 1..3));
    let nearest = Some(gpu.sampler(&sampler_info(vk::Filter::NEAREST)));
    let points = [-1.0, 0.0, 1.0, 2.0].map(|layer| [0.5, 0.5, layer, 0.0]);
    let found = gpu.look_up(view, nearest, "textureSampleLevel(t, s, p.xy, i32(p.z), 0)", &points);
    assert_eq!(Vec::from_iter(found.iter().map(|texel| texel[0])), [1.0, 1.0, 2.0, 2.0]);
}

/// The direction to a point of a face, whose coordinates go from -1 to 1.
fn direction(face: u32, s: f32, t: f32) -> [f32; 3] {
    [[1.0, -t, -s], [-1.0, -t, s], [s, 1.0, t], [s, -1.0, -t], [s, -t, 1.0], [-s, -t, -1.0]][face as usize]
}

#[test]
fn each_texel_of_a_cube_lies_in_its_direction() {
    let gpu = Gpu::with(&["image_cube_array"]);
    let info = image_info(vk::Format::R32_SFLOAT, [2, 2]).array_layers(13).flags(Flags::CUBE_COMPATIBLE);
    let image = gpu.image_of(info, &Vec::from_iter((0..13 * 4).map(|index| index as f32)));
    let nearest = Some(gpu.sampler(&sampler_info(vk::Filter::NEAREST)));
    let points = Vec::from_iter((0..48u32).map(|index| {
        let [x, y, z] = direction(index / 4 % 6, (index % 2) as f32 - 0.5, (index / 2 % 2) as f32 - 0.5);
        [3.0 * x, 3.0 * y, 3.0 * z, (index / 24) as f32]
    }));
    let reds = |texture, expression, points| {
        Vec::from_iter(gpu.look_up(texture, nearest, expression, points).iter().map(|texel| texel[0] as u32))
    };

    let cube = ("texture_cube<f32>", part(&gpu, &image, Type::CUBE, 0..1, 2..8));
    assert_eq!(reds(cube, "textureSampleLevel(t, s, p.xyz, 0)", &points[..24]), Vec::from_iter(8..32));
    let cubes = ("texture_cube_array<f32>", part(&gpu, &image, Type::CUBE_ARRAY, 0..1, 1..13));
    assert_eq!(reds(cubes, "textureSampleLevel(t, s, p.xyz, i32(p.w), 0)", &points), Vec::from_iter(4..52));
    assert_eq!(reds(cubes, "vec4f(f32(textureNumLayers(t)))", &points[..1]), [2]);
}

#[test]
fn a_cube_is_filtered_across_its_edges() {
    let gpu = Gpu::new();
    let faces =
        [RED, NOTHING, GREEN, NOTHING, BLUE, NOTHING].map(|color| [color.map(|value| value as u8 * 255); 4]);
    let image = gpu.image_of(image_info(RGBA8, [2, 2]).array_layers(6).flags(Flags::CUBE_COMPATIBLE), &faces);
    let cube = ("texture_cube<f32>", part(&gpu, &image, Type::CUBE, 0..1, 0..6));
    let linear = Some(gpu.sampler(&sampler_info(vk::Filter::LINEAR)));
    let points = [[1.0, 0.75, 0.0, 0.0], [0.75, 0.0, 1.0, 0.0]];
    let found = gpu.look_up(cube, linear, "textureSampleLevel(t, s, p.xyz, 0)", &points);
    assert_near(&found, &[[0.75, 0.25, 0.0, 1.0], [0.25, 0.0, 0.75, 1.0]], 2.0 / 255.0);
}

#[test]
fn each_component_can_come_from_anywhere() {
    let gpu = Gpu::new();
    let sources =
        [Swizzle::IDENTITY, Swizzle::ZERO, Swizzle::ONE, Swizzle::R, Swizzle::G, Swizzle::B, Swizzle::A];
    for format in [vk::Format::B8G8R8A8_UNORM, vk::Format::R8G8_UNORM, vk::Format::R16G16B16A16_SINT] {
        let image = gpu.image(
            image_info(format, [1, 1])
                .usage(vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST),
        );
        let (texel, texture) =
            (image.randomize(0).texels[0], format!("texture_2d<{}>", image.format.kind().wgsl()));
        for first in 0..sources.len() {
            let picks = [0, 1, 2, 3].map(|i| (first + 2 * i) % sources.len());
            let [r, g, b, a] = picks.map(|pick| sources[pick]);
            let view = gpu.view(&image.view_info().components(vk::ComponentMapping { r, g, b, a }));
            let wanted =
                [0, 1, 2, 3].map(|i| [texel[i], 0.0, 1.0, texel[0], texel[1], texel[2], texel[3]][picks[i]]);
            assert_near(
                &gpu.look_up((&texture, view), None, "textureLoad(t, vec2(0), 0)", &[[0.0; 4]]),
                &[wanted],
                1e-6,
            );
        }
    }
}

#[test]
fn a_view_in_another_format_reads_the_same_bits() {
    let gpu = Gpu::with(&["VK_KHR_image_format_list"]);
    let formats =
        [RGBA8, vk::Format::B8G8R8A8_SRGB, vk::Format::R16G16_SINT, vk::Format::A2B10G10R10_UNORM_PACK32];
    let list = vk::ImageFormatListCreateInfo::default().view_formats(&formats);
    let usage = vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST;
    let mut info = image_info(RGBA8, [1, 1]).flags(Flags::MUTABLE_FORMAT).usage(usage);
    info.p_next = std::ptr::from_ref(&list).cast();
    let bytes = [0x12u8, 0x9a, 0x56, 0xde];
    let image = gpu.image_of(info, &bytes);
    for format in formats.map(Format::of) {
        let (texture, view) = (
            format!("texture_2d<{}>", format.kind().wgsl()),
            gpu.view(&image.view_info().format(format.raw)),
        );
        let found = gpu.look_up((&texture, view), None, "textureLoad(t, vec2(0), 0)", &[[0.0; 4]]);
        format.assert_read(&found, &[format.decode(&bytes)], 0.5);
    }
}

#[test]
fn a_view_can_have_a_usage_that_the_images_format_lacks() {
    let gpu = Gpu::with(&["VK_KHR_maintenance2"]);
    let usage = vk::ImageUsageFlags::STORAGE | vk::ImageUsageFlags::SAMPLED;
    let flags = Flags::MUTABLE_FORMAT | Flags::EXTENDED_USAGE;
    let image = gpu.image(image_info(vk::Format::R8G8B8A8_SRGB, [1, 1]).flags(flags).usage(usage));
    let shader = wgsl(
        "@group(0) @binding(0) var image: texture_storage_2d<rgba8unorm, write>;
         @compute @workgroup_size(1) fn main() { textureStore(image, vec2(0), vec4(0.6)); }",
    );
    gpu.dispatch(&shader, &[storage_image(gpu.view(&image.view_info().format(RGBA8)))], 1);

    let mut sampled_only = vk::ImageViewUsageCreateInfo::default().usage(vk::ImageUsageFlags::SAMPLED);
    let view = gpu.view(&image.view_info().push_next(&mut sampled_only));
    let found = gpu.look_up(("texture_2d<f32>", view), None, "textureLoad(t, vec2(0), 0)", &[[0.0; 4]]);
    image.format.assert_read(&found, &[image.format.decode(&[153; 4])], 0.5);
}

#[test]
fn a_shader_writes_compressed_blocks_as_texels() {
    let gpu = Gpu::with(&["VK_KHR_maintenance2", "texture_compression_bc"]);
    let format = Format::of(vk::Format::BC1_RGBA_UNORM_BLOCK);
    let flags = Flags::MUTABLE_FORMAT | Flags::EXTENDED_USAGE | Flags::BLOCK_TEXEL_VIEW_COMPATIBLE;
    let usage =
        vk::ImageUsageFlags::STORAGE | vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_SRC;
    let (image, data) =
        (gpu.image(image_info(format.raw, [8, 8]).flags(flags).usage(usage)), blocks(&format, 4, 3));
    let shader = wgsl(
        "@group(0) @binding(0) var image: texture_storage_2d<rg32uint, write>;
         @group(0) @binding(1) var<storage> blocks: array<vec2u>;
         @compute @workgroup_size(4) fn main(@builtin(local_invocation_index) i: u32) {
             textureStore(image, vec2(i % 2, i / 2), blocks[i].xyxy);
         }",
    );
    let texels = gpu.view(&image.view_info().format(vk::Format::R32G32_UINT));
    gpu.dispatch(&shader, &[storage_image(texels), storage(&gpu.buffer(&data))], 1);
    assert_eq!(image.read::<u8>(COLOR, 0), data);

    let mut sampled_only = vk::ImageViewUsageCreateInfo::default().usage(vk::ImageUsageFlags::SAMPLED);
    let view = gpu.view(&image.view_info().push_next(&mut sampled_only));
    let points = Vec::from_iter((0..64).map(|index| [index % 8, index / 8, 0, 0].map(|n| n as f32)));
    let found = gpu.look_up(("texture_2d<f32>", view), None, "textureLoad(t, vec2i(p.xy), 0)", &points);
    assert_decoded(&format, &found, &decode_image(&format, &data, [8, 8]));
}

#[test]
fn a_pass_draws_into_one_layer_or_slice_of_one_level() {
    let gpu = Gpu::with(&["VK_KHR_maintenance1"]);
    let volume = image_info(RGBA8, [4, 2, 6]).flags(Flags::TYPE_2D_ARRAY_COMPATIBLE);
    for info in [image_info(RGBA8, [4, 2]).array_layers(3), volume] {
        let image = gpu.image(info.mip_levels(2));
        image.clear([0; 4]);
        let render_pass = gpu.render_pass(&[attachment(&image)], &[Subpass::drawing(&[0])]);
        let pass = gpu.framebuffer(render_pass, &[part(&gpu, &image, Type::TYPE_2D, 1..2, 1..2)], [2, 1, 1]);
        pass.run(&gpu, &[], |cmd| pass.state(&gpu, 0).draw(&gpu, cmd, &everywhere(GREEN)));
        assert_picture(&image.values(COLOR), "....");
        assert_picture(&image.format.decode_all(&image.read(COLOR, 1)), ".. GG ..");
    }
}

#[test]
fn stencil_can_have_a_usage_of_its_own() {
    let gpu = Gpu::with(&["VK_EXT_separate_stencil_usage"]);
    // An image can have views only if its own usage calls for them, whatever its stencil's usage is.
    let usage = vk::ImageUsageFlags::TRANSFER_DST | vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT;
    let stencil =
        vk::ImageStencilUsageCreateInfo::default().stencil_usage(usage | vk::ImageUsageFlags::SAMPLED);
    let mut info = image_info(DEPTH_STENCIL, [1, 1]).usage(usage);
    info.p_next = std::ptr::from_ref(&stencil).cast();
    let image = gpu.image(info);
    image.clear_depth_stencil(0.5, 42);
    assert_eq!(gpu.fetch_all(&image, STENCIL)[0][0], 42.0);
}
