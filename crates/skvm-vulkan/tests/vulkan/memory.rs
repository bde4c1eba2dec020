//! Allocating, mapping, binding and aliasing memory.

use ash::vk;

use crate::harness::buffer::Buffer;
use crate::harness::canvas::RGBA8;
use crate::harness::descriptor::storage;
use crate::harness::geometry::{RED, WHITE, everywhere};
use crate::harness::gpu::Gpu;
use crate::harness::image::{COLOR, GENERAL, Image, image_info};
use crate::harness::instance::Instance;
use crate::harness::render_pass::{Subpass, attachment};
use crate::harness::shader::spirv;

fn copy_word(gpu: &Gpu, from: (vk::Buffer, u64), to: (vk::Buffer, u64)) {
    let region = vk::BufferCopy { src_offset: from.1, dst_offset: to.1, size: 4 };
    gpu.run(|cmd| unsafe { gpu.cmd_copy_buffer(cmd, from.0, to.0, &[region]) });
}

fn fill(gpu: &Gpu, buffer: vk::Buffer, word: u32) {
    gpu.run(|cmd| unsafe { gpu.cmd_fill_buffer(cmd, buffer, 0, vk::WHOLE_SIZE, word) });
}

#[test]
fn there_is_memory_for_the_host_and_for_the_device() {
    let instance = Instance::new();
    let properties = unsafe { instance.get_physical_device_memory_properties(instance.physical) };
    let (types, heaps) = (properties.memory_types_as_slice(), properties.memory_heaps_as_slice());
    let has = |flags| types.iter().any(|ty| ty.property_flags.contains(flags));
    assert!(has(vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT));
    assert!(has(vk::MemoryPropertyFlags::DEVICE_LOCAL));
    for ty in types {
        let heap = heaps[ty.heap_index as usize];
        let is_local = ty.property_flags.contains(vk::MemoryPropertyFlags::DEVICE_LOCAL);
        assert_eq!(heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL), is_local);
        assert!(heap.size > 0);
    }
}

#[test]
fn memory_keeps_its_contents_between_mappings() {
    let gpu = Gpu::new();
    let memory = gpu.memory(1000, u32::MAX);
    unsafe {
        let start = gpu.map(memory);
        assert_eq!(start.addr() % gpu.limits.min_memory_map_alignment, 0);
        (0..1000).for_each(|index| start.add(index).write((index % 251) as u8));
        gpu.unmap_memory(memory);

        let part = gpu.map_memory(memory, 301, 3, vk::MemoryMapFlags::empty()).unwrap();
        assert_eq!((part.addr() - 301) % gpu.limits.min_memory_map_alignment, 0);
        assert_eq!(part.cast::<[u8; 3]>().read(), [50, 51, 52]);
    }
}

#[test]
fn flushed_writes_reach_the_device_and_invalidated_ones_the_host() {
    let gpu = Gpu::new();
    let atom = gpu.limits.non_coherent_atom_size;
    let buffer = gpu.unbound_buffer(3 * atom);
    unsafe {
        let needs = gpu.get_buffer_memory_requirements(buffer);
        let memory = gpu.memory(needs.size, needs.memory_type_bits);
        gpu.bind_buffer_memory(buffer, memory, 0).unwrap();
        let (mapped, range) = (gpu.map(memory), vk::MappedMemoryRange::default().memory(memory));

        mapped.add(atom as usize).cast::<u32>().write(0xfeed);
        gpu.flush_mapped_memory_ranges(&[range.offset(atom).size(atom)]).unwrap();
        copy_word(&gpu, (buffer, atom), (buffer, 2 * atom));
        gpu.invalidate_mapped_memory_ranges(&[range.offset(2 * atom).size(vk::WHOLE_SIZE)]).unwrap();
        assert_eq!(mapped.add(2 * atom as usize).cast::<u32>().read(), 0xfeed);
    }
}

#[test]
fn requirements_cover_the_resource_and_agree_however_they_are_asked_for() {
    let gpu = Gpu::with(&["VK_KHR_get_memory_requirements2", "VK_KHR_maintenance4", "maintenance4"]);
    let parts = |needs: vk::MemoryRequirements| (needs.size, needs.alignment, needs.memory_type_bits);
    let [mut newer, mut ahead] = [vk::MemoryRequirements2::default(); 2];
    unsafe {
        let info = vk::BufferCreateInfo::default().size(1001).usage(vk::BufferUsageFlags::from_raw(0x1ff));
        let buffer = gpu.own(gpu.create_buffer(&info, None));
        let needs = gpu.get_buffer_memory_requirements(buffer);
        gpu.get_buffer_memory_requirements2(
            &vk::BufferMemoryRequirementsInfo2::default().buffer(buffer),
            &mut newer,
        );
        gpu.get_device_buffer_memory_requirements(
            &vk::DeviceBufferMemoryRequirements::default().create_info(&info),
            &mut ahead,
        );
        assert_eq!([parts(newer.memory_requirements), parts(ahead.memory_requirements)], [parts(needs); 2]);
        assert!(needs.size >= 1001 && needs.alignment.is_power_of_two());
        assert!(needs.alignment >= gpu.limits.min_uniform_buffer_offset_alignment);
        assert!(needs.alignment >= gpu.limits.min_storage_buffer_offset_alignment);
        assert!(needs.alignment >= gpu.limits.min_texel_buffer_offset_alignment);

        let image = gpu.unbound_image(image_info(RGBA8, [10, 7]).array_layers(3).mip_levels(2));
        let needs = gpu.get_image_memory_requirements(image.handle);
        let described = vk::DeviceImageMemoryRequirements::default().create_info(&image.info);
        gpu.get_image_memory_requirements2(
            &vk::ImageMemoryRequirementsInfo2::default().image(image.handle),
            &mut newer,
        );
        gpu.get_device_image_memory_requirements(&described, &mut ahead);
        assert_eq!([parts(newer.memory_requirements), parts(ahead.memory_requirements)], [parts(needs); 2]);
        assert!(needs.size >= 4 * 3 * (10 * 7 + 5 * 3) && needs.alignment.is_power_of_two());
    }
}

#[test]
fn buffers_that_overlap_share_their_bytes() {
    let gpu = Gpu::with(&["VK_KHR_bind_memory2"]);
    let step = unsafe { gpu.get_buffer_memory_requirements(gpu.unbound_buffer(4)) }.alignment;
    let (whole, middle) = (gpu.unbound_buffer(3 * step), gpu.unbound_buffer(step));
    let needs = unsafe { gpu.get_buffer_memory_requirements(whole) };
    let memory = gpu.memory(needs.size, needs.memory_type_bits);
    let bind = vk::BindBufferMemoryInfo::default().memory(memory);
    unsafe { gpu.bind_buffer_memory2(&[bind.buffer(whole), bind.buffer(middle).memory_offset(step)]) }
        .unwrap();

    fill(&gpu, whole, 1);
    fill(&gpu, middle, 2);
    let output = gpu.zeros(4);
    for (index, at) in (0..).zip([step - 4, step, 2 * step - 4, 2 * step]) {
        copy_word(&gpu, (whole, at), (output.handle, 4 * index));
    }
    assert_eq!(output.words(), [1, 2, 2, 1]);
}

#[test]
fn images_made_alike_share_their_texels() {
    let gpu = Gpu::with(&["VK_KHR_bind_memory2"]);
    let info = image_info(vk::Format::R32_UINT, [5, 3]).flags(vk::ImageCreateFlags::ALIAS);
    let images = [(); 2].map(|()| gpu.unbound_image(info));
    let needs = unsafe { gpu.get_image_memory_requirements(images[0].handle) };
    let memory = gpu.memory(needs.size, needs.memory_type_bits);
    let bind = |image: &Image| vk::BindImageMemoryInfo::default().image(image.handle).memory(memory);
    unsafe { gpu.bind_image_memory2(&images.each_ref().map(bind)) }.unwrap();
    gpu.run(|cmd| images.iter().for_each(|image| image.transition(cmd, vk::ImageLayout::UNDEFINED, GENERAL)));

    let texels = Vec::from_iter(0..15u32);
    images[0].write(COLOR, 0, &texels);
    assert_eq!(images[1].words(), texels);
}

#[test]
fn neighbours_in_one_allocation_leave_each_other_alone() {
    let gpu = Gpu::new();
    let (before, after) = (gpu.unbound_buffer(256), gpu.unbound_buffer(256));
    let image = gpu.unbound_image(image_info(RGBA8, [13, 7]).mip_levels(4).array_layers(2));
    let (buffer_needs, image_needs) = unsafe {
        (gpu.get_buffer_memory_requirements(before), gpu.get_image_memory_requirements(image.handle))
    };
    let align =
        |at: u64, alignment: u64| at.next_multiple_of(alignment.max(gpu.limits.buffer_image_granularity));
    let image_at = align(buffer_needs.size, image_needs.alignment);
    let after_at = align(image_at + image_needs.size, buffer_needs.alignment);
    let memory = gpu
        .memory(after_at + buffer_needs.size, buffer_needs.memory_type_bits & image_needs.memory_type_bits);
    unsafe {
        gpu.bind_buffer_memory(before, memory, 0).unwrap();
        gpu.bind_image_memory(image.handle, memory, image_at).unwrap();
        gpu.bind_buffer_memory(after, memory, after_at).unwrap();
    }

    [before, after].into_iter().for_each(|buffer| fill(&gpu, buffer, 7));
    gpu.run(|cmd| image.transition(cmd, vk::ImageLayout::UNDEFINED, GENERAL));
    image.clear(WHITE.map(f32::to_bits));
    let mapped = gpu.map(memory);
    for at in [0, after_at] {
        assert_eq!(unsafe { mapped.add(at as usize).cast::<[u32; 64]>().read() }, [7; 64]);
    }
}

#[test]
fn an_allocation_can_be_dedicated() {
    let gpu = Gpu::with(&["VK_KHR_dedicated_allocation"]);
    let image = gpu.unbound_image(image_info(vk::Format::R32_UINT, [2, 2]));
    let mut dedicated = vk::MemoryDedicatedRequirements::default().requires_dedicated_allocation(true);
    let mut needs = vk::MemoryRequirements2::default().push_next(&mut dedicated);
    unsafe {
        gpu.get_image_memory_requirements2(
            &vk::ImageMemoryRequirementsInfo2::default().image(image.handle),
            &mut needs,
        )
    };
    let needs = needs.memory_requirements;
    assert_eq!(dedicated.requires_dedicated_allocation, vk::FALSE, "only an external image can require it");

    let mut owner = vk::MemoryDedicatedAllocateInfo::default().image(image.handle);
    let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).push_next(&mut owner);
    let info = info.memory_type_index(gpu.memory_type(needs.memory_type_bits));
    unsafe { gpu.bind_image_memory(image.handle, gpu.own(gpu.allocate_memory(&info, None)), 0) }.unwrap();
    gpu.run(|cmd| image.transition(cmd, vk::ImageLayout::UNDEFINED, GENERAL));
    image.clear([3; 4]);
    assert_eq!(image.words(), [3; 4]);
}

#[test]
fn a_linear_image_lies_in_memory_as_its_layout_says() {
    let gpu = Gpu::new();
    let info = image_info(RGBA8, [5, 3])
        .tiling(vk::ImageTiling::LINEAR)
        .initial_layout(vk::ImageLayout::PREINITIALIZED);
    let image = gpu.unbound_image(info);
    let needs = unsafe { gpu.get_image_memory_requirements(image.handle) };
    let memory = gpu.memory(needs.alignment + needs.size, needs.memory_type_bits);
    unsafe { gpu.bind_image_memory(image.handle, memory, needs.alignment) }.unwrap();
    let layout = unsafe {
        gpu.get_image_subresource_layout(image.handle, vk::ImageSubresource::default().aspect_mask(COLOR))
    };
    assert!(
        layout.row_pitch >= 20
            && layout.size >= 2 * layout.row_pitch + 20
            && layout.offset + layout.size <= needs.size
    );

    let mapped = gpu.map(memory);
    let texel = |index: u32| {
        let at = needs.alignment
            + layout.offset
            + u64::from(index / 5) * layout.row_pitch
            + u64::from(index % 5) * 4;
        unsafe { mapped.add(at as usize).cast::<u32>() }
    };
    (0..15).for_each(|index| unsafe { texel(index).write(index) });
    gpu.run(|cmd| image.transition(cmd, vk::ImageLayout::PREINITIALIZED, GENERAL));
    assert_eq!(image.words(), Vec::from_iter(0..15));

    let pass = gpu.pass(&[(&image, attachment(&image))], &[Subpass::drawing(&[0])]);
    pass.run(&gpu, &[], |cmd| pass.state(&gpu, 0).draw(&gpu, cmd, &everywhere(RED)));
    assert!((0..15).all(|index| unsafe { texel(index).read() } == 0xff00_00ff));
}

#[test]
fn shaders_follow_device_addresses() {
    let gpu = Gpu::with(&["VK_KHR_buffer_device_address", "buffer_device_address"]);
    let (near, far, output) = (gpu.zeros(16), gpu.zeros(16), gpu.zeros(3));
    let address = |buffer: &Buffer| unsafe {
        gpu.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(buffer.handle))
    };
    // A node is the address of the next, and a value.
    near.write_at(0, &[address(&far) + 32, 10]);
    far.write_at(32, &[address(&near) + 48, 20]);
    near.write_at(48, &[0, 30u64]);

    let set = gpu.set(&[storage(&output)]);
    gpu.run(|cmd| {
        gpu.bind_compute(cmd, &spirv("addresses", "follow_list"), &set);
        gpu.push(cmd, set.pipeline_layout, 0, &[address(&near)]);
        unsafe { gpu.cmd_dispatch(cmd, 1, 1, 1) };
    });
    assert_eq!(output.words(), [10, 20, 30]);
    assert_eq!([near.words()[2], far.words()[10], near.words()[14]], [20, 40, 60]);
}
