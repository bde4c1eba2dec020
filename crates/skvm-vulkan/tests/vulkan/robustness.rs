//! Accesses out of bounds and null descriptors, for an application that asks for robustness.

use ash::vk;

use crate::harness::canvas::{Canvas, Layout, RGBA32F};
use crate::harness::descriptor::{Descriptor, combined, sampled, sampler, storage, storage_image};
use crate::harness::geometry::{RED, rect};
use crate::harness::gpu::Gpu;
use crate::harness::image::{image_info, sampler_info};
use crate::harness::out_of_bounds::{check_attributes, check_buffers, check_images};
use crate::harness::shader::{spirv, wgsl};
use crate::harness::state::{State, attribute, shade, vertex_binding};

#[test]
fn buffers_end_at_their_range() {
    check_buffers(&Gpu::with(&["VK_EXT_robustness2", "robust_buffer_access", "robust_buffer_access2"]));
}

#[test]
fn vertex_buffers_end_at_their_size() {
    check_attributes(&Gpu::with(&["robust_buffer_access", "robust_buffer_access2"]));
}

#[test]
fn images_end_at_their_view() {
    check_images(&Gpu::with(&["VK_EXT_image_robustness", "robust_image_access", "robust_image_access2"]));
}

#[test]
fn beyond_an_image_that_has_no_alpha_it_is_one() {
    let gpu = Gpu::with(&["robust_image_access2"]);
    let image = gpu.image_of(image_info(vk::Format::R8G8_UNORM, [1, 1]), &[255u8; 2]);
    let found =
        gpu.look_up(("texture_2d<f32>", image.view()), None, "textureLoad(t, vec2i(p.xy), 0)", &[[1.0; 4]]);
    assert_eq!(found, [[0.0, 0.0, 0.0, 1.0]]);
}

#[test]
fn null_descriptors_are_empty_and_read_as_zero() {
    use vk::DescriptorType as Type;
    let gpu = Gpu::with(&["null_descriptor"]);
    let (output, view) = (gpu.buffer(&[9u32; 16]), vk::ImageView::null());
    let (nearest, buffer) = (
        gpu.sampler(&sampler_info(vk::Filter::NEAREST)),
        vk::DescriptorBufferInfo::default().range(vk::WHOLE_SIZE),
    );
    let nulls = [
        sampler(nearest),
        combined(view, nearest),
        sampled(view),
        storage_image(view),
        Descriptor::Texels(Type::UNIFORM_TEXEL_BUFFER, vk::BufferView::null()),
        Descriptor::Texels(Type::STORAGE_TEXEL_BUFFER, vk::BufferView::null()),
        Descriptor::Buffer(Type::UNIFORM_BUFFER, buffer),
        Descriptor::Buffer(Type::STORAGE_BUFFER, buffer),
    ];
    let arrays = Vec::from_iter([vec![storage(&output)]].into_iter().chain(nulls.map(|null| vec![null; 2])));
    gpu.dispatch_set(&spirv("core", "each_descriptor"), &gpu.set_of_arrays(&arrays), 1);
    assert_eq!(output.words(), [0; 16]);

    let shader = wgsl(
        "@group(0) @binding(0) var<storage, read_write> words: vec4u;
         @group(0) @binding(1) var texture: texture_cube<f32>;
         @group(0) @binding(2) var image: texture_storage_3d<rgba8sint, write>;
         @group(0) @binding(3) var<storage, read_write> values: array<u32>;
         @compute @workgroup_size(1) fn main() {
             values[0] = 1;
             textureStore(image, vec3(0), vec4(1));
             words = 5 + vec4(textureDimensions(texture).x, textureNumLevels(texture), textureDimensions(image).z, arrayLength(&values));
         }",
    );
    assert_eq!(gpu.output(&shader, 4, &[nulls[2], nulls[3], nulls[7]]), [5; 4]);
}

#[test]
fn a_null_vertex_buffer_reads_as_zero() {
    let gpu = Gpu::with(&["null_descriptor"]);
    let canvas = Canvas::new(&gpu, Layout::plain());
    let mut state = State { fragment: shade("vec4(color.rgb + vec3(0, 1, 0), 1)"), ..canvas.state() };
    state.vertex_bindings.push(vertex_binding(1, 16));
    state.attributes[1] = attribute(1, 1, RGBA32F, 0);
    canvas.render(|cmd| {
        unsafe { gpu.cmd_bind_vertex_buffers(cmd, 1, &[vk::Buffer::null()], &[0]) };
        canvas.record_draw(cmd, &state, &rect([0, 0, 2, 1], RED));
    });
    canvas.assert_picture("GG......");
}
