//! Each type of descriptor, and each way to put one in a set.

use ash::vk::{self, DescriptorType as Type};

use crate::harness::buffer::Buffer;
use crate::harness::compute::COMPUTE;
use crate::harness::descriptor::{
    Descriptor, Set, binding, bindings_for, combined, sampled, sampler, storage, storage_image, uniform,
};
use crate::harness::gpu::Gpu;
use crate::harness::image::{image_info, sampler_info};
use crate::harness::shader::{Shader, spirv, wgsl};
use crate::harness::state::GRAPHICS;

const R32: vk::Format = vk::Format::R32_UINT;

/// What the shader `each_descriptor` reports from the arrays of [`each_type`].
const REPORT: [u32; 16] = [30, 31, 20, 23, 30, 32, 40, 41, 50, 51, 60, 61, 70, 71, 80, 81];

/// Samplers that find the first and the second texel of two at 1.25.
fn samplers(gpu: &Gpu) -> [vk::Sampler; 2] {
    let clamping = sampler_info(vk::Filter::NEAREST);
    [clamping.address_mode_u(vk::SamplerAddressMode::REPEAT), clamping].map(|info| gpu.sampler(&info))
}

fn two_texels(gpu: &Gpu, first: u32) -> vk::ImageView {
    gpu.image_of(image_info(R32, [2, 1]), &[first, first + 1]).view()
}

/// A buffer with a word at each multiple of 256 bytes, which any descriptor can start at.
fn spaced<'a>(gpu: &'a Gpu, words: &[u32]) -> Buffer<'a> {
    gpu.buffer(&Vec::from_iter(words.iter().flat_map(|&word| std::iter::once(word).chain([0; 63]))))
}

/// The output, and then two descriptors of each type.
fn each_type(gpu: &Gpu, output: &Buffer) -> Vec<Vec<Descriptor>> {
    let [repeating, clamping] = samplers(gpu);
    let words = spaced(gpu, &[50, 51, 60, 61, 70, 71, 80, 81]);
    let texels = |ty, index: u64| Descriptor::Texels(ty, words.view(R32, 256 * index, 4));
    let buffer = |ty, index: u64| Descriptor::Buffer(ty, words.range(256 * index, 16));
    vec![
        vec![storage(output)],
        vec![sampler(repeating), sampler(clamping)],
        vec![combined(two_texels(gpu, 20), repeating), combined(two_texels(gpu, 22), clamping)],
        [30, 32].map(|first| sampled(two_texels(gpu, first))).to_vec(),
        [40, 41].map(|first| storage_image(two_texels(gpu, first))).to_vec(),
        [0, 1].map(|index| texels(Type::UNIFORM_TEXEL_BUFFER, index)).to_vec(),
        [2, 3].map(|index| texels(Type::STORAGE_TEXEL_BUFFER, index)).to_vec(),
        [4, 5].map(|index| buffer(Type::UNIFORM_BUFFER, index)).to_vec(),
        [6, 7].map(|index| buffer(Type::STORAGE_BUFFER, index)).to_vec(),
    ]
}

fn report(gpu: &Gpu, set: &Set, output: &Buffer) -> Vec<u32> {
    gpu.dispatch_set(&spirv("core", "each_descriptor"), set, 1);
    output.words()
}

/// Copies the first word of each of three uniform buffers in set 1 to the buffer in set 0.
fn three_uniforms(bindings: [u32; 3]) -> Shader {
    let [a, b, c] = bindings;
    wgsl(&format!(
        "@group(0) @binding(0) var<storage, read_write> words: array<u32>;
         @group(1) @binding({a}) var<uniform> a: u32;
         @group(1) @binding({b}) var<uniform> b: u32;
         @group(1) @binding({c}) var<uniform> c: u32;
         @compute @workgroup_size(1) fn main() {{ words[0] = a; words[1] = b; words[2] = c; }}"
    ))
}

fn run_with_second_set(gpu: &Gpu, shader: &Shader, second: &Set, offsets: &[u32]) -> Vec<u32> {
    let output = gpu.zeros(3);
    let first = gpu.set(&[storage(&output)]);
    let layout = gpu.pipeline_layout(&[first.layout, second.layout]);
    gpu.run(|cmd| unsafe {
        gpu.cmd_bind_pipeline(cmd, COMPUTE, gpu.compute_pipeline(shader, layout));
        gpu.cmd_bind_descriptor_sets(cmd, COMPUTE, layout, 0, &[first.handle, second.handle], offsets);
        gpu.cmd_dispatch(cmd, 1, 1, 1);
    });
    output.words()
}

#[test]
fn each_type_reaches_the_shader() {
    let gpu = Gpu::new();
    let output = gpu.zeros(16);
    assert_eq!(report(&gpu, &gpu.set_of_arrays(&each_type(&gpu, &output)), &output), REPORT);
}

#[test]
fn each_type_can_be_copied() {
    let gpu = Gpu::new();
    let output = gpu.zeros(16);
    let mut arrays = each_type(&gpu, &output);
    let (to, from) = (gpu.unwritten_set(&bindings_for(&arrays)), {
        arrays.iter_mut().for_each(|array| array.reverse());
        gpu.set_of_arrays(&arrays)
    });
    let copy = |binding, from_element, to_element| {
        let copy =
            vk::CopyDescriptorSet::default().src_set(from.handle).dst_set(to.handle).descriptor_count(1);
        copy.src_binding(binding)
            .dst_binding(binding)
            .src_array_element(from_element)
            .dst_array_element(to_element)
    };
    let swaps = (1..9).flat_map(|binding| [copy(binding, 0, 1), copy(binding, 1, 0)]);
    unsafe { gpu.update_descriptor_sets(&[], &Vec::from_iter(swaps.chain([copy(0, 0, 0)]))) };
    assert_eq!(report(&gpu, &to, &output), REPORT);
}

/// A template's entries and data, in which the descriptors are further apart than their size.
fn template_data(arrays: &[Vec<Descriptor>]) -> (Vec<vk::DescriptorUpdateTemplateEntry>, Vec<[u64; 5]>) {
    let (mut entries, mut data) = (Vec::new(), vec![[0; 5]]);
    for (dst_binding, array) in (0..).zip(arrays) {
        entries.push(vk::DescriptorUpdateTemplateEntry {
            dst_binding,
            dst_array_element: 0,
            descriptor_count: array.len() as u32,
            descriptor_type: array[0].ty(),
            offset: size_of_val(data.as_slice()),
            stride: size_of_val(&data[0]),
        });
        for &descriptor in array {
            let mut slot = [u64::MAX; 5];
            match descriptor {
                Descriptor::Buffer(_, info) => unsafe {
                    slot.as_mut_ptr().cast::<vk::DescriptorBufferInfo>().write(info)
                },
                Descriptor::Image(_, info) => unsafe {
                    slot.as_mut_ptr().cast::<vk::DescriptorImageInfo>().write(info)
                },
                Descriptor::Texels(_, view) => unsafe {
                    slot.as_mut_ptr().cast::<vk::BufferView>().write(view)
                },
            }
            data.push(slot);
        }
    }
    (entries, data)
}

#[test]
fn each_type_can_be_written_by_a_template() {
    let gpu = Gpu::with(&["VK_KHR_descriptor_update_template"]);
    let output = gpu.zeros(16);
    let arrays = each_type(&gpu, &output);
    let (set, (entries, data)) = (gpu.unwritten_set(&bindings_for(&arrays)), template_data(&arrays));
    let info = vk::DescriptorUpdateTemplateCreateInfo::default().descriptor_update_entries(&entries);
    let template = gpu
        .own(unsafe { gpu.create_descriptor_update_template(&info.descriptor_set_layout(set.layout), None) });
    unsafe { gpu.update_descriptor_set_with_template(set.handle, template, data.as_ptr().cast()) };
    assert_eq!(report(&gpu, &set, &output), REPORT);
}

fn push_layout(gpu: &Gpu, bindings: &[vk::DescriptorSetLayoutBinding]) -> vk::PipelineLayout {
    let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(bindings);
    let info = info.flags(vk::DescriptorSetLayoutCreateFlags::PUSH_DESCRIPTOR_KHR);
    gpu.pipeline_layout(&[gpu.own(unsafe { gpu.create_descriptor_set_layout(&info, None) })])
}

#[test]
fn each_type_can_be_pushed() {
    let gpu = Gpu::with(&["VK_KHR_push_descriptor"]);
    let pusher = ash::khr::push_descriptor::Device::new(&gpu.instance, &gpu);
    let outputs = [(); 3].map(|()| gpu.zeros(16));
    let mut arrays = each_type(&gpu, &outputs[0]);
    let most = gpu
        .instance
        .extended_properties::<vk::PhysicalDevicePushDescriptorPropertiesKHR>()
        .max_push_descriptors;
    arrays.push(vec![arrays[1][0]; most as usize - 17]);
    let layout = push_layout(&gpu, &bindings_for(&arrays));

    let (entries, data) = template_data(&arrays);
    let info = vk::DescriptorUpdateTemplateCreateInfo::default()
        .descriptor_update_entries(&entries)
        .template_type(vk::DescriptorUpdateTemplateType::PUSH_DESCRIPTORS_KHR)
        .pipeline_bind_point(COMPUTE)
        .pipeline_layout(layout);
    let template = gpu.own(unsafe { gpu.create_descriptor_update_template(&info, None) });
    let null = vk::DescriptorSet::null();
    gpu.run(|cmd| unsafe {
        gpu.cmd_bind_pipeline(cmd, COMPUTE, gpu.compute_pipeline(&spirv("core", "each_descriptor"), layout));
        pusher.cmd_push_descriptor_set_with_template(cmd, template, layout, 0, data.as_ptr().cast());
        gpu.cmd_dispatch(cmd, 1, 1, 1);

        // A push keeps the descriptors that it doesn't write.
        pusher.cmd_push_descriptor_set(cmd, COMPUTE, layout, 0, &[storage(&outputs[1]).write(null, 0, 0)]);
        gpu.cmd_dispatch(cmd, 1, 1, 1);

        let output = storage(&outputs[2]);
        let swaps = (4..9)
            .flat_map(|binding| [0, 1].map(|i| arrays[binding][i].write(null, binding as u32, 1 - i as u32)));
        pusher.cmd_push_descriptor_set(
            cmd,
            COMPUTE,
            layout,
            0,
            &Vec::from_iter(swaps.chain([output.write(null, 0, 0)])),
        );
        gpu.cmd_dispatch(cmd, 1, 1, 1);
    });
    assert_eq!([outputs[0].words(), outputs[1].words()], [REPORT; 2]);
    assert_eq!(outputs[2].words(), [30, 31, 20, 23, 30, 32, 41, 40, 51, 50, 61, 60, 71, 70, 81, 80]);
}

#[test]
fn immutable_samplers_come_from_the_layout() {
    let gpu = Gpu::new();
    let output = gpu.zeros(16);
    let (arrays, mut swapped) = (each_type(&gpu, &output), samplers(&gpu));
    swapped.reverse();
    let mut bindings: Vec<vk::DescriptorSetLayoutBinding> = bindings_for(&arrays);
    bindings[1] = bindings[1].immutable_samplers(&swapped);
    bindings[2] = bindings[2].immutable_samplers(&swapped);
    let set = gpu.unwritten_set(&bindings);
    for (binding, array) in (0..).zip(&arrays).filter(|&(binding, _)| binding != 1) {
        let writes =
            (0..).zip(array).map(|(element, descriptor)| descriptor.write(set.handle, binding, element));
        unsafe { gpu.update_descriptor_sets(&Vec::from_iter(writes), &[]) };
    }
    assert_eq!(report(&gpu, &set, &output)[..4], [31, 30, 21, 22]);
}

#[test]
fn dynamic_offsets_add_to_those_in_the_set() {
    let gpu = Gpu::new();
    let (output, words) = (gpu.zeros(16), spaced(&gpu, &[0, 1, 2, 3, 4, 5, 6, 7]));
    let mut arrays = each_type(&gpu, &output);
    arrays[7] =
        [0, 256].map(|at| Descriptor::Buffer(Type::UNIFORM_BUFFER_DYNAMIC, words.range(at, 16))).to_vec();
    arrays[8] =
        [512, 0].map(|at| Descriptor::Buffer(Type::STORAGE_BUFFER_DYNAMIC, words.range(at, 16))).to_vec();
    let set = gpu.set_of_arrays(&arrays);
    for (offsets, wanted) in [([0, 0, 0, 0], [0, 1, 2, 0]), ([3, 1, 5, 4], [3, 2, 7, 4])] {
        gpu.run(|cmd| unsafe {
            gpu.cmd_bind_pipeline(
                cmd,
                COMPUTE,
                gpu.compute_pipeline(&spirv("core", "each_descriptor"), set.pipeline_layout),
            );
            gpu.cmd_bind_descriptor_sets(
                cmd,
                COMPUTE,
                set.pipeline_layout,
                0,
                &[set.handle],
                &offsets.map(|n| n * 256),
            );
            gpu.cmd_dispatch(cmd, 1, 1, 1);
        });
        assert_eq!(output.words()[12..], wanted);
    }
}

#[test]
fn dynamic_offsets_go_in_order_of_binding_number() {
    let gpu = Gpu::new();
    let words = spaced(&gpu, &[10, 11, 12, 13]);
    // Binding 4 is one that the shader doesn't use, but it takes an offset all the same.
    let numbers = [9, 2, 4, 700];
    let set = gpu.unwritten_set(&numbers.map(|number| binding(number, Type::UNIFORM_BUFFER_DYNAMIC, 1)));
    let start = Descriptor::Buffer(Type::UNIFORM_BUFFER_DYNAMIC, words.range(0, 16));
    unsafe { gpu.update_descriptor_sets(&numbers.map(|number| start.write(set.handle, number, 0)), &[]) };
    assert_eq!(
        run_with_second_set(&gpu, &three_uniforms([2, 9, 700]), &set, &[768, 0, 256, 512]),
        [13, 11, 12]
    );
}

#[test]
fn writes_and_copies_run_on_into_the_next_bindings() {
    let gpu = Gpu::new();
    let words = spaced(&gpu, &[10, 11, 12]);
    let bindings =
        [(0, 1), (1, 0), (2, 1), (3, 1)].map(|(number, count)| binding(number, Type::UNIFORM_BUFFER, count));
    let [written, copied] = [(); 2].map(|()| gpu.unwritten_set(&bindings));
    let ranges = [0, 256, 512].map(|at| words.range(at, 16));
    let write =
        vk::WriteDescriptorSet::default().dst_set(written.handle).descriptor_type(Type::UNIFORM_BUFFER);
    let copy =
        vk::CopyDescriptorSet::default().src_set(written.handle).dst_set(copied.handle).descriptor_count(3);
    unsafe { gpu.update_descriptor_sets(&[write.buffer_info(&ranges)], &[copy]) };
    for set in [written, copied] {
        assert_eq!(run_with_second_set(&gpu, &three_uniforms([0, 2, 3]), &set, &[]), [10, 11, 12]);
    }
}

#[test]
fn a_range_sets_the_length_of_a_runtime_array() {
    let gpu = Gpu::new();
    let shader = wgsl(
        "@group(0) @binding(0) var<storage, read_write> words: array<u32>;
         @group(0) @binding(1) var<storage> part: array<vec2u>;
         @group(0) @binding(2) var<storage> rest: array<u32>;
         @compute @workgroup_size(1) fn main() { words[0] = arrayLength(&part); words[1] = arrayLength(&rest); }",
    );
    let buffer = gpu.zeros(100);
    let ranges =
        [44, vk::WHOLE_SIZE].map(|range| Descriptor::Buffer(Type::STORAGE_BUFFER, buffer.range(256, range)));
    assert_eq!(gpu.output(&shader, 2, &ranges), [5, 36]);
}

#[test]
fn offsets_can_be_as_fine_as_the_limits_say() {
    let gpu = Gpu::new();
    let (output, words) = (gpu.zeros(16), gpu.buffer(&Vec::from_iter((0..256u32).map(|index| index * 4))));
    let (texel, uniform, storage) = (
        gpu.limits.min_texel_buffer_offset_alignment.max(4),
        gpu.limits.min_uniform_buffer_offset_alignment.max(4),
        gpu.limits.min_storage_buffer_offset_alignment.max(4),
    );
    let mut arrays = each_type(&gpu, &output);
    arrays[6][1] = Descriptor::Texels(Type::STORAGE_TEXEL_BUFFER, words.view(R32, texel, vk::WHOLE_SIZE));
    arrays[7][1] = Descriptor::Buffer(Type::UNIFORM_BUFFER, words.range(uniform, 4));
    arrays[8][1] = Descriptor::Buffer(Type::STORAGE_BUFFER, words.range(storage, 4));
    let found = report(&gpu, &gpu.set_of_arrays(&arrays), &output);
    assert_eq!([found[11], found[13], found[15]].map(u64::from), [texel, uniform, storage]);
}

#[test]
fn a_texel_buffer_can_start_at_any_texel() {
    let gpu = Gpu::with(&["VK_EXT_texel_buffer_alignment", "texel_buffer_alignment"]);
    let limits = gpu.instance.extended_properties::<vk::PhysicalDeviceTexelBufferAlignmentProperties>();
    let finest = |bytes: u64, is_one_texel| if is_one_texel == vk::TRUE { 4 } else { bytes.max(4) };
    let offsets = [
        finest(
            limits.uniform_texel_buffer_offset_alignment_bytes,
            limits.uniform_texel_buffer_offset_single_texel_alignment,
        ),
        finest(
            limits.storage_texel_buffer_offset_alignment_bytes,
            limits.storage_texel_buffer_offset_single_texel_alignment,
        ),
    ];
    let (output, words) = (gpu.zeros(16), gpu.buffer(&Vec::from_iter((0..256u32).map(|index| index * 4))));
    let mut arrays = each_type(&gpu, &output);
    arrays[5][0] = Descriptor::Texels(Type::UNIFORM_TEXEL_BUFFER, words.view(R32, offsets[0], 4));
    arrays[6][0] = Descriptor::Texels(Type::STORAGE_TEXEL_BUFFER, words.view(R32, offsets[1], 4));
    let found = report(&gpu, &gpu.set_of_arrays(&arrays), &output);
    assert_eq!([found[8], found[10]].map(u64::from), offsets);
}

#[test]
fn a_set_stays_bound_while_later_sets_and_pipelines_change() {
    let gpu = Gpu::new();
    let (output, words) = (gpu.zeros(1), spaced(&gpu, &[1, 20]));
    let first = gpu.set(&[storage(&output)]);
    let seconds =
        [Type::UNIFORM_BUFFER, Type::STORAGE_BUFFER].into_iter().zip([("uniform", 0), ("storage", 256)]);
    gpu.run(|cmd| unsafe {
        gpu.bind_set(cmd, COMPUTE, &first);
        // What is bound for drawing is apart from what is bound for computing.
        gpu.bind_set(cmd, GRAPHICS, &gpu.set(&[storage(&gpu.zeros(1))]));
        for (ty, (space, at)) in seconds {
            let second = gpu.set(&[Descriptor::Buffer(ty, words.range(at, 16))]);
            let layout = gpu.pipeline_layout(&[first.layout, second.layout]);
            let shader = wgsl(&format!(
                "@group(0) @binding(0) var<storage, read_write> sum: u32;
                 @group(1) @binding(0) var<{space}> term: u32;
                 @compute @workgroup_size(1) fn main() {{ sum += term; }}"
            ));
            gpu.cmd_bind_descriptor_sets(cmd, COMPUTE, layout, 1, &[second.handle], &[]);
            gpu.cmd_bind_pipeline(cmd, COMPUTE, gpu.compute_pipeline(&shader, layout));
            gpu.cmd_dispatch(cmd, 1, 1, 1);
            gpu.barrier(cmd);
        }
    });
    assert_eq!(output.words(), [21]);
}

#[test]
fn a_descriptor_that_the_shader_ignores_may_be_unwritten_or_stale() {
    let gpu = Gpu::new();
    let output = gpu.zeros(1);
    let types = [Type::STORAGE_BUFFER, Type::SAMPLED_IMAGE, Type::UNIFORM_BUFFER];
    let set = gpu.unwritten_set(&[0, 1, 2].map(|number| binding(number, types[number as usize], 1)));
    gpu.scope(|| {
        let (kept, stale) = (storage(&output), uniform(&gpu.zeros(4)));
        unsafe {
            gpu.update_descriptor_sets(&[kept.write(set.handle, 0, 0), stale.write(set.handle, 2, 0)], &[])
        };
    });
    let shader = "@group(0) @binding(0) var<storage, read_write> word: u32;
                  @compute @workgroup_size(1) fn main() { word = 5; }";
    gpu.dispatch_set(&wgsl(shader), &set, 1);
    assert_eq!(output.words(), [5]);
}

#[test]
fn one_buffer_can_be_bound_twice() {
    let gpu = Gpu::new();
    let buffer = gpu.buffer(&[1u32, 2, 3, 4, 0, 0, 0, 0]);
    let shader = wgsl(
        "@group(0) @binding(0) var<storage> source: array<u32>;
         @group(0) @binding(1) var<storage, read_write> destination: array<u32>;
         @compute @workgroup_size(4) fn main(@builtin(local_invocation_index) i: u32) {
             destination[4 + i] = 10 * source[i];
         }",
    );
    gpu.dispatch(&shader, &[storage(&buffer), storage(&buffer)], 1);
    assert_eq!(buffer.words(), [1, 2, 3, 4, 10, 20, 30, 40]);
}

#[test]
fn arrays_take_an_index_that_is_known_only_at_run_time() {
    let gpu = Gpu::with(&[
        "shader_sampled_image_array_dynamic_indexing",
        "shader_storage_buffer_array_dynamic_indexing",
        "shader_storage_image_array_dynamic_indexing",
        "shader_uniform_buffer_array_dynamic_indexing",
    ]);
    let output = gpu.zeros(4);
    let arrays = each_type(&gpu, &output);
    let set = gpu.set_of_arrays(&[0, 1, 3, 4, 7, 8].map(|binding| arrays[binding].clone()));
    for (indices, wanted) in [([0, 1], [30, 40, 70, 81]), ([1, 0], [33, 41, 71, 80])] {
        gpu.run(|cmd| {
            gpu.bind_compute(cmd, &spirv("core", "pick_from_arrays"), &set);
            gpu.push::<u32>(cmd, set.pipeline_layout, 0, &indices);
            unsafe { gpu.cmd_dispatch(cmd, 1, 1, 1) };
        });
        assert_eq!(output.words(), wanted);
    }
}

#[test]
fn a_pool_can_be_used_again_after_a_free_or_a_reset() {
    let gpu = Gpu::with(&["VK_KHR_maintenance1"]);
    let words = spaced(&gpu, &[10, 11, 12]);
    let layouts = [gpu.set_layout(&[0, 1, 2].map(|number| binding(number, Type::UNIFORM_BUFFER, 1))); 2];
    let sizes = [vk::DescriptorPoolSize { ty: Type::UNIFORM_BUFFER, descriptor_count: 6 }];
    let info = vk::DescriptorPoolCreateInfo::default().max_sets(2).pool_sizes(&sizes);
    let pool = gpu.own(unsafe {
        gpu.create_descriptor_pool(&info.flags(vk::DescriptorPoolCreateFlags::FREE_DESCRIPTOR_SET), None)
    });
    for round in 0..3 {
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        let sets = unsafe { gpu.allocate_descriptor_sets(&info) }.unwrap();
        let descriptor = Descriptor::Buffer(Type::UNIFORM_BUFFER, words.range(256 * u64::from(round), 16));
        unsafe {
            gpu.update_descriptor_sets(&[0, 1, 2].map(|number| descriptor.write(sets[1], number, 0)), &[])
        };
        let set = Set { handle: sets[1], layout: layouts[1], pipeline_layout: vk::PipelineLayout::null() };
        assert_eq!(run_with_second_set(&gpu, &three_uniforms([0, 1, 2]), &set, &[]), [10 + round; 3]);
        match round {
            0 => unsafe { gpu.free_descriptor_sets(pool, &[sets[0], vk::DescriptorSet::null(), sets[1]]) }
                .unwrap(),
            _ => unsafe { gpu.reset_descriptor_pool(pool, vk::DescriptorPoolResetFlags::empty()) }.unwrap(),
        }
    }
}

#[test]
fn inline_blocks_are_written_and_copied_by_the_byte() {
    let gpu = Gpu::with(&["VK_EXT_inline_uniform_block", "inline_uniform_block"]);
    let bindings = [0, 1, 2].map(|number| binding(number, Type::INLINE_UNIFORM_BLOCK, 16));
    let (set, ty) = (gpu.unwritten_set(&bindings), Type::INLINE_UNIFORM_BLOCK);
    let mut data =
        vk::WriteDescriptorSetInlineUniformBlock::default().data(bytemuck::cast_slice(&[1u32, 2, 3, 4]));
    let write =
        vk::WriteDescriptorSet::default().dst_set(set.handle).descriptor_type(ty).descriptor_count(16);
    let copy = vk::CopyDescriptorSet::default().src_set(set.handle).dst_set(set.handle).descriptor_count(8);
    let entries = [vk::DescriptorUpdateTemplateEntry::default()
        .dst_binding(2)
        .descriptor_type(ty)
        .descriptor_count(8)
        .offset(4)];
    let info = vk::DescriptorUpdateTemplateCreateInfo::default().descriptor_update_entries(&entries);
    unsafe {
        gpu.update_descriptor_sets(
            &[write.push_next(&mut data)],
            &[copy.src_array_element(8).dst_binding(1)],
        );
        let template =
            gpu.own(gpu.create_descriptor_update_template(&info.descriptor_set_layout(set.layout), None));
        gpu.update_descriptor_set_with_template(set.handle, template, [7u32, 8, 9].as_ptr().cast());
    }
    assert_eq!(run_with_second_set(&gpu, &three_uniforms([0, 1, 2]), &set, &[]), [1, 3, 8]);
}
