//! The most descriptors and sets.

use ash::vk::{self, DescriptorType as Type};

use crate::harness::compute::COMPUTE;
use crate::harness::descriptor::{
    Descriptor, Set, binding, sampled, sampler, storage, storage_image, uniform,
};
use crate::harness::gpu::Gpu;
use crate::harness::image::{image_info, sampler_info};
use crate::harness::shader::{spirv, wgsl};

/// Runs a shader that reports the last word of `var<space> last: array<vec4u, vectors>` in a set and binding.
fn last_word(gpu: &Gpu, sets: &[Set], offsets: &[u32], (binding, space, vectors): (u32, &str, u32)) -> u32 {
    let output = gpu.zeros(1);
    let sets = [&[gpu.set(&[storage(&output)])], sets].concat();
    let shader = wgsl(&format!(
        "@group(0) @binding(0) var<storage, read_write> word: u32;
         @group({}) @binding({binding}) var<{space}> last: array<vec4u, {vectors}>;
         @compute @workgroup_size(1) fn main() {{ word = last[{vectors} - 1].w; }}",
        sets.len() - 1
    ));
    let layout = gpu.pipeline_layout(&Vec::from_iter(sets.iter().map(|set| set.layout)));
    gpu.run(|cmd| unsafe {
        gpu.cmd_bind_pipeline(cmd, COMPUTE, gpu.compute_pipeline(&shader, layout));
        gpu.cmd_bind_descriptor_sets(
            cmd,
            COMPUTE,
            layout,
            0,
            &Vec::from_iter(sets.iter().map(|set| set.handle)),
            offsets,
        );
        gpu.cmd_dispatch(cmd, 1, 1, 1);
    });
    output.words()[0]
}

#[test]
fn the_most_sets_are_bound() {
    let gpu = Gpu::new();
    let sets = Vec::from_iter(
        (1..gpu.limits.max_bound_descriptor_sets).map(|index| gpu.set(&[uniform(&gpu.buffer(&[index; 4]))])),
    );
    assert_eq!(last_word(&gpu, &sets, &[], (0, "uniform", 1)), sets.len() as u32);
}

#[test]
fn a_stage_reaches_the_last_of_the_most_descriptors() {
    let gpu = Gpu::with(&[
        "shader_sampled_image_array_dynamic_indexing",
        "shader_storage_buffer_array_dynamic_indexing",
        "shader_storage_image_array_dynamic_indexing",
        "shader_uniform_buffer_array_dynamic_indexing",
    ]);
    let limits = gpu.limits;
    let per_stage = [
        limits.max_per_stage_descriptor_samplers,
        limits.max_per_stage_descriptor_sampled_images,
        limits.max_per_stage_descriptor_storage_images,
        limits.max_per_stage_descriptor_uniform_buffers,
        limits.max_per_stage_descriptor_storage_buffers,
    ];
    let count = gpu.reachable(per_stage[0], 64);
    assert_eq!(
        per_stage.map(|limit| gpu.reachable(limit, 64)),
        [count; 5],
        "the shader's arrays have one length"
    );
    assert!(4 * count <= limits.max_per_stage_resources);

    let [others, lasts] = [1u32, 2].map(|word| {
        let (image, buffer) =
            (gpu.image_of(image_info(vk::Format::R32_UINT, [1, 1]), &[word]).view(), gpu.buffer(&[word]));
        [
            sampler(gpu.sampler(&sampler_info(vk::Filter::NEAREST))),
            sampled(image),
            storage_image(image),
            uniform(&buffer),
            storage(&buffer),
        ]
    });
    // The output is one of the storage buffers.
    let (output, lengths) = (gpu.zeros(4), [count, count, count, count, count - 1]);
    let mut arrays = vec![vec![storage(&output)]];
    arrays.extend(
        (0..5).map(|index| [vec![others[index]; lengths[index] as usize - 1], vec![lasts[index]]].concat()),
    );
    let set = gpu.set_of_arrays(&arrays);
    gpu.run(|cmd| {
        gpu.bind_compute(cmd, &spirv("core", "pick_from_arrays").specialized(&lengths[3..]), &set);
        gpu.push(cmd, set.pipeline_layout, 0, &[count - 1, count - 2]);
        unsafe { gpu.cmd_dispatch(cmd, 1, 1, 1) };
    });
    assert_eq!(output.words(), [2; 4]);
}

#[test]
fn a_set_holds_the_most_descriptors_of_each_type() {
    let gpu = Gpu::with(&["VK_KHR_maintenance3"]);
    let limits = gpu.limits;
    let counts = [
        (Type::SAMPLER, limits.max_descriptor_set_samplers),
        (Type::SAMPLED_IMAGE, limits.max_descriptor_set_sampled_images),
        (Type::STORAGE_IMAGE, limits.max_descriptor_set_storage_images),
        (Type::INPUT_ATTACHMENT, limits.max_descriptor_set_input_attachments),
        (Type::STORAGE_BUFFER, limits.max_descriptor_set_storage_buffers - 1),
        (Type::UNIFORM_BUFFER, limits.max_descriptor_set_uniform_buffers - 1),
    ];
    // No stage sees them, since a stage has lower limits. The one after them is the one that is used.
    let unseen = |(number, (ty, count))| {
        binding(number, ty, gpu.reachable(count, 100)).stage_flags(vk::ShaderStageFlags::empty())
    };
    let bindings = Vec::from_iter((0..).zip(counts).map(unseen).chain([binding(6, Type::UNIFORM_BUFFER, 1)]));
    let set = gpu.unwritten_set(&bindings);
    unsafe { gpu.update_descriptor_sets(&[uniform(&gpu.buffer(&[5u32; 4])).write(set.handle, 6, 0)], &[]) };
    assert_eq!(last_word(&gpu, &[set], &[], (6, "uniform", 1)), 5);

    let most = gpu
        .instance
        .extended_properties::<vk::PhysicalDeviceMaintenance3Properties>()
        .max_per_set_descriptors;
    let (bindings, mut support) =
        ([binding(0, Type::SAMPLED_IMAGE, most)], vk::DescriptorSetLayoutSupport::default());
    unsafe {
        gpu.get_descriptor_set_layout_support(
            &vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings),
            &mut support,
        )
    };
    assert_eq!(support.supported, vk::TRUE);
}

#[test]
fn the_most_dynamic_offsets_are_given() {
    let gpu = Gpu::new();
    let words = gpu.buffer(&Vec::from_iter(0..68u32));
    for (ty, space, limit) in [
        (Type::UNIFORM_BUFFER_DYNAMIC, "uniform", gpu.limits.max_descriptor_set_uniform_buffers_dynamic),
        (Type::STORAGE_BUFFER_DYNAMIC, "storage", gpu.limits.max_descriptor_set_storage_buffers_dynamic),
    ] {
        let count = gpu.reachable(limit, 100);
        let set = gpu.unwritten_set(&[
            binding(0, ty, count - 1).stage_flags(vk::ShaderStageFlags::VERTEX),
            binding(1, ty, 1).stage_flags(vk::ShaderStageFlags::COMPUTE),
        ]);
        unsafe {
            gpu.update_descriptor_sets(
                &[Descriptor::Buffer(ty, words.range(0, 16)).write(set.handle, 1, 0)],
                &[],
            )
        };
        let offsets = [vec![0; count as usize - 1], vec![256]].concat();
        assert_eq!(last_word(&gpu, &[set], &offsets, (1, space, 1)), 67);
    }
}

#[test]
fn the_most_inline_blocks_have_the_greatest_size() {
    let gpu = Gpu::with(&["inline_uniform_block"]);
    let limits = gpu.instance.extended_properties::<vk::PhysicalDeviceInlineUniformBlockProperties>();
    let count = limits
        .max_per_stage_descriptor_inline_uniform_blocks
        .min(limits.max_descriptor_set_inline_uniform_blocks);
    let (count, size) = (gpu.reachable(count, 4), limits.max_inline_uniform_block_size);
    if gpu.instance.version() >= vk::API_VERSION_1_3 {
        let limits = gpu.instance.extended_properties::<vk::PhysicalDeviceVulkan13Properties>();
        assert!(count * size <= limits.max_inline_uniform_total_size);
    }
    let set = gpu.unwritten_set(&Vec::from_iter(
        (0..count).map(|number| binding(number, Type::INLINE_UNIFORM_BLOCK, size)),
    ));
    let mut data = vk::WriteDescriptorSetInlineUniformBlock::default().data(&[9; 4]);
    let write = vk::WriteDescriptorSet::default()
        .dst_set(set.handle)
        .dst_binding(count - 1)
        .dst_array_element(size - 4);
    let write = write.descriptor_type(Type::INLINE_UNIFORM_BLOCK).descriptor_count(4).push_next(&mut data);
    unsafe { gpu.update_descriptor_sets(&[write], &[]) };
    assert_eq!(last_word(&gpu, &[set], &[], (count - 1, "uniform", size / 16)), 0x0909_0909);
}
