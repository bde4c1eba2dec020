//! The largest images and buffers, and the most objects.

use ash::vk;

use crate::harness::canvas::{RGBA8, assert_picture};
use crate::harness::descriptor::{Descriptor, storage};
use crate::harness::geometry::GREEN;
use crate::harness::gpu::Gpu;
use crate::harness::image::{COLOR, GENERAL, extent, image_info, layers, offset, sampler_info};
use crate::harness::shader::{spirv, wgsl};

const R8: vk::Format = vk::Format::R8_UINT;

/// Writes the last texel of an image, and checks that a shader finds it.
fn check_far_corner(gpu: &Gpu, info: vk::ImageCreateInfo<'static>, texture: &str, expression: &str) {
    gpu.scope(|| {
        let image = gpu.image(info);
        let ([x, y, z], layer) = (image.size(0).map(|size| size as i32 - 1), info.array_layers - 1);
        let region = vk::BufferImageCopy::default().image_subresource(layers(COLOR, 0, layer..layer + 1));
        let region = region.image_offset(offset([x, y, z])).image_extent(extent([1; 3]));
        gpu.run(|cmd| unsafe {
            gpu.cmd_copy_buffer_to_image(cmd, gpu.buffer(&[77u8]).handle, image.handle, GENERAL, &[region])
        });
        let found = gpu.look_up(
            (texture, image.view()),
            None,
            expression,
            &[[x, y, z, layer as i32].map(|n| n as f32)],
        );
        assert_eq!(found[0][0], 77.0, "{:?}", info.extent);
    });
}

#[test]
fn images_reach_the_greatest_size_on_each_axis() {
    let gpu = Gpu::new();
    let (limits, in_layer) = (gpu.limits, "textureLoad(t, vec2i(p.xy), i32(p.w), 0)");
    check_far_corner(
        &gpu,
        image_info(R8, [limits.max_image_dimension1_d]),
        "texture_1d<u32>",
        "textureLoad(t, i32(p.x), 0)",
    );
    let side = limits.max_image_dimension2_d;
    for info in [
        image_info(R8, [side, 2]).array_layers(2),
        image_info(R8, [2, side]).array_layers(2).mip_levels(side.ilog2() + 1),
        image_info(R8, [2, 2]).array_layers(limits.max_image_array_layers),
    ] {
        check_far_corner(&gpu, info, "texture_2d_array<u32>", in_layer);
    }
    let side = limits.max_image_dimension3_d;
    for size in [[side, 2, 2], [2, side, 2], [2, 2, side]] {
        check_far_corner(&gpu, image_info(R8, size), "texture_3d<u32>", "textureLoad(t, vec3i(p.xyz), 0)");
    }
    // It takes up to 1.5 GiB of addresses, but only one page is touched.
    let side = gpu.reachable(limits.max_image_dimension_cube, 4096);
    let cube = image_info(R8, [side, side]).array_layers(6).flags(vk::ImageCreateFlags::CUBE_COMPATIBLE);
    check_far_corner(&gpu, cube, "texture_2d_array<u32>", in_layer);
}

#[test]
fn shaders_reach_the_end_of_the_largest_ranges() {
    let gpu = Gpu::with(&["VK_KHR_maintenance3"]);
    let allocation = gpu
        .instance
        .extended_properties::<vk::PhysicalDeviceMaintenance3Properties>()
        .max_memory_allocation_size;
    let buffer =
        gpu.instance.extended_properties::<vk::PhysicalDeviceMaintenance4Properties>().max_buffer_size;
    let size = u64::from(gpu.reachable(allocation.min(buffer).try_into().unwrap_or(u32::MAX), 1 << 28));
    let handle = gpu.unbound_buffer(size);
    let memory = gpu.memory(size, unsafe { gpu.get_buffer_memory_requirements(handle) }.memory_type_bits);
    unsafe { gpu.bind_buffer_memory(handle, memory, 0) }.unwrap();
    let mapped = gpu.map(memory);
    let mark = |range: u64, word: u32| unsafe { mapped.add(range as usize - 4).cast::<u32>().write(word) };

    let ranges = [gpu.limits.max_uniform_buffer_range, gpu.limits.max_storage_buffer_range]
        .map(|limit| size.min(limit.into()) & !15);
    let shader = wgsl(&format!(
        "@group(0) @binding(0) var<storage, read_write> words: array<u32>;
         @group(0) @binding(1) var<uniform> uniforms: array<vec4u, {0}>;
         @group(0) @binding(2) var<storage> large: array<u32>;
         @compute @workgroup_size(1) fn main() {{
             words[0] = uniforms[{0} - 1 + words[0]].w;
             words[1] = large[arrayLength(&large) - 1];
         }}",
        ranges[0] / 16
    ));
    let types = [vk::DescriptorType::UNIFORM_BUFFER, vk::DescriptorType::STORAGE_BUFFER];
    let descriptors = [0, 1].map(|index| {
        mark(ranges[index], 10 + index as u32);
        Descriptor::Buffer(
            types[index],
            vk::DescriptorBufferInfo { buffer: handle, offset: 0, range: ranges[index] },
        )
    });
    assert_eq!(gpu.output(&shader, 2, &descriptors), [10, 11]);

    let texels = gpu.limits.max_texel_buffer_elements.min((size / 4) as u32);
    let info = vk::BufferViewCreateInfo::default()
        .buffer(handle)
        .format(vk::Format::R32_UINT)
        .range(4 * u64::from(texels));
    let (view, words) =
        (gpu.own(unsafe { gpu.create_buffer_view(&info, None) }), gpu.buffer(&[texels - 1, 0]));
    mark(info.range, 12);
    gpu.dispatch(
        &spirv("core", "fetch_at"),
        &[storage(&words), Descriptor::Texels(vk::DescriptorType::UNIFORM_TEXEL_BUFFER, view)],
        1,
    );
    assert_eq!(words.words(), [12, texels]);
}

#[test]
fn the_most_allocations_exist_at_once() {
    let gpu = Gpu::new();
    let count = gpu.reachable(gpu.limits.max_memory_allocation_count, 4096);
    let words = Vec::from_iter((0..count).map(|_| gpu.map(gpu.memory(4, u32::MAX)).cast::<u32>()));
    (0..).zip(&words).for_each(|(index, word)| unsafe { word.write(index) });
    assert!((0..).zip(&words).all(|(index, word)| unsafe { word.read() } == index));
}

#[test]
fn the_most_samplers_exist_at_once() {
    let gpu = Gpu::with(&["custom_border_colors"]);
    let custom = gpu.instance.extended_properties::<vk::PhysicalDeviceCustomBorderColorPropertiesEXT>();
    let count = gpu.reachable(gpu.limits.max_sampler_allocation_count, 4000);
    let custom_count = gpu.reachable(custom.max_custom_border_color_samplers, 32).min(count);
    let plain = sampler_info(vk::Filter::NEAREST).address_mode_u(vk::SamplerAddressMode::CLAMP_TO_BORDER);
    let mut color = vk::SamplerCustomBorderColorCreateInfoEXT::default()
        .format(RGBA8)
        .custom_border_color(vk::ClearColorValue { float32: GREEN });
    let green = plain.border_color(vk::BorderColor::FLOAT_CUSTOM_EXT).push_next(&mut color);
    let samplers = Vec::from_iter(
        (0..count).map(|index| gpu.sampler(if index < count - custom_count { &plain } else { &green })),
    );

    let view = ("texture_2d<f32>", gpu.image(image_info(RGBA8, [1, 1])).view());
    assert_picture(
        &gpu.look_up(view, samplers.last().copied(), "textureSampleLevel(t, s, p.xy, 0)", &[[5.0; 4]]),
        "G",
    );
}
