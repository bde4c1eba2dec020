//! Accesses outside what is bound, with the results that `VK_EXT_robustness2` asks for.

use ash::vk;

use super::canvas::{Canvas, Layout, RGBA8, RGBA32F};
use super::descriptor::{Descriptor, sampled, storage, storage_image};
use super::geometry::{GREEN, NOTHING, RED, everywhere, rect};
use super::gpu::Gpu;
use super::image::{COLOR, image_info};
use super::shader::{spirv, wgsl};
use super::state::{attribute, vertex_binding};

/// Buffers read as zero and ignore writes beyond their range, even where there is more of the buffer.
pub fn check_buffers(gpu: &Gpu) {
    let limits = gpu.instance.extended_properties::<vk::PhysicalDeviceRobustness2PropertiesEXT>();
    assert!(limits.robust_storage_buffer_access_size_alignment <= 4);
    let range = limits.robust_uniform_buffer_access_size_alignment.max(16);
    let shader = wgsl(
        "@group(0) @binding(0) var<storage, read_write> words: array<u32>;
         @group(0) @binding(1) var<uniform> uniforms: array<vec4u, 64>;
         @group(0) @binding(2) var<storage, read_write> values: array<u32>;
         @group(0) @binding(3) var<storage, read_write> counters: array<atomic<u32>>;
         @compute @workgroup_size(1) fn main() {
             let index = words[0];
             words[0] = uniforms[min(index / 4, 63)].x;
             words[1] = values[index];
             values[index] = 1;
             atomicAdd(&counters[index], 1u);
         }",
    );
    let around = gpu.buffer(&[7u32; 512]);
    let part = |ty| Descriptor::Buffer(ty, around.range(256, range));
    let (uniforms, values) =
        (part(vk::DescriptorType::UNIFORM_BUFFER), part(vk::DescriptorType::STORAGE_BUFFER));
    let texels = Descriptor::Texels(
        vk::DescriptorType::UNIFORM_TEXEL_BUFFER,
        around.view(vk::Format::R32_UINT, 256, range),
    );
    for index in [range as u32 / 4, 100, 1 << 28, u32::MAX >> 2] {
        let words = gpu.buffer(&[index, 9]);
        gpu.dispatch(&shader, &[storage(&words), uniforms, values, values], 1);
        assert_eq!(words.words(), [0, 0], "at {index}");
        words.write_at(0, &[index]);
        gpu.dispatch(&spirv("core", "fetch_at"), &[storage(&words), texels], 1);
        assert_eq!(words.words()[0], 0, "at texel {index}");
    }
    assert_eq!(around.words(), [7; 512]);
}

/// Images read as zero and ignore writes beyond their view, even where there is more of the image.
pub fn check_images(gpu: &Gpu) {
    let image = gpu.image(image_info(RGBA8, [4, 4]).array_layers(3).mip_levels(2));
    image.clear(GREEN.map(f32::to_bits));
    let view = gpu.view(
        &image.view_info().subresource_range(image.whole().level_count(1).base_array_layer(1).layer_count(1)),
    );
    let shader = wgsl(
        "@group(0) @binding(0) var<storage, read_write> values: array<vec4i>;
         @group(0) @binding(1) var fetched: texture_2d_array<f32>;
         @group(0) @binding(2) var stored: texture_storage_2d_array<rgba8unorm, read_write>;
         @compute @workgroup_size(1) fn main(@builtin(workgroup_id) id: vec3u) {
             let at = values[id.x];
             var found = textureLoad(fetched, at.xy, at.z, at.w);
             if at.w == 0 {
                 found += textureLoad(stored, at.xy, at.z);
                 textureStore(stored, at.xy, at.z, vec4(1.0));
             }
             values[id.x] = bitcast<vec4i>(found);
         }",
    );
    let places = [0, 1, 2, 3].map(|axis| {
        [-1, [4, 4, 1, 1][axis], i32::MAX, i32::MIN]
            .map(|far| [0, 1, 2, 3].map(|other| if other == axis { far } else { 0 }))
    });
    let values = gpu.buffer(&places);
    gpu.dispatch(&shader, &[storage(&values), sampled(view), storage_image(view)], 16);
    assert_eq!(values.read::<[f32; 4]>(), [NOTHING; 16]);
    assert!(
        [0, 1].iter().flat_map(|&level| image.read::<u32>(COLOR, level)).all(|texel| texel == 0xff00_ff00)
    );
}

/// An attribute beyond its buffer is zero.
pub fn check_attributes(gpu: &Gpu) {
    let canvas = Canvas::new(gpu, Layout::plain());
    canvas.draw(&canvas.state(), &everywhere(RED));
    let mut state = canvas.state();
    state.vertex_bindings.push(vertex_binding(1, 16).input_rate(vk::VertexInputRate::INSTANCE));
    state.attributes[1] = attribute(1, 1, RGBA32F, 0);
    canvas.render(|cmd| unsafe {
        canvas.bind(cmd, &state);
        gpu.cmd_bind_vertex_buffers(cmd, 1, &[gpu.buffer(&[GREEN; 2]).handle], &[16]);
        for (x, instance) in (0..).zip([0, 1, 1000, 1 << 27]) {
            gpu.bind_vertices(cmd, &rect([x, 0, x + 1, 8], RED));
            gpu.cmd_draw(cmd, 6, 1, 0, instance);
        }
    });
    canvas.assert_picture(&"G...RRRR ".repeat(8));
}
