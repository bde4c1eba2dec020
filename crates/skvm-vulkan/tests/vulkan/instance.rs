//! Instances, physical devices and devices: what they report, and what they refuse.

use std::ffi::CStr;
use std::fmt::Debug;

use ash::vk;

use crate::harness::canvas::RGBA8;
use crate::harness::descriptor::storage;
use crate::harness::gpu::Gpu;
use crate::harness::image::{extent, image_info};
use crate::harness::instance::{INSTANCE_EXTENSIONS, Instance, names, text};
use crate::harness::owned::Owned;
use crate::harness::shader::spirv;

#[test]
#[ignore = "needs the validation layer"]
fn the_validation_layer_is_listening() {
    let gpu = Gpu::new();
    let info = vk::FenceCreateInfo::default().flags(vk::FenceCreateFlags::from_raw(0x100));
    gpu.own(unsafe { gpu.create_fence(&info, None) });
    assert!(gpu.instance.take_messages().concat().contains("VUID-VkFenceCreateInfo-flags-parameter"));
}

#[test]
fn the_instance_is_at_least_vulkan_1_1() {
    let instance = Instance::new();
    assert!(unsafe { instance.entry.try_enumerate_instance_version() }.unwrap() >= Some(vk::API_VERSION_1_1));
    assert!(instance.version() >= vk::API_VERSION_1_1);
    let listed = names(&unsafe { instance.entry.enumerate_instance_extension_properties(None) }.unwrap());
    for name in INSTANCE_EXTENSIONS {
        assert!(listed.contains(&text(name)), "{name:?}");
    }
}

#[test]
fn a_short_list_is_incomplete() {
    let instance = Instance::new();
    let (enumerate, all) =
        (instance.fp_v1_0().enumerate_device_extension_properties, instance.device_extensions());
    let (mut count, mut found) = (2, [vk::ExtensionProperties::default(); 3]);
    let result = unsafe { enumerate(instance.physical, std::ptr::null(), &mut count, found.as_mut_ptr()) };
    assert_eq!((result, count), (vk::Result::INCOMPLETE, 2));
    assert_eq!(names(&found), [all[0].as_str(), all[1].as_str(), ""]);

    let (mut count, mut devices) = (0, [vk::PhysicalDevice::null()]);
    let enumerate = instance.fp_v1_0().enumerate_physical_devices;
    assert_eq!(
        unsafe { enumerate(instance.handle(), &mut count, devices.as_mut_ptr()) },
        vk::Result::INCOMPLETE
    );
    assert_eq!(devices, [vk::PhysicalDevice::null()]);
}

#[test]
fn a_long_list_gets_its_true_length() {
    let instance = Instance::new();
    let all = instance.device_extensions();
    let mut found = vec![vk::ExtensionProperties::default(); all.len() + 5];
    let (enumerate, mut count) =
        (instance.fp_v1_0().enumerate_device_extension_properties, found.len() as u32);
    let result = unsafe { enumerate(instance.physical, std::ptr::null(), &mut count, found.as_mut_ptr()) };
    assert_eq!((result, count as usize), (vk::Result::SUCCESS, all.len()));
}

#[test]
fn commands_are_found_only_where_they_belong() {
    let gpu = Gpu::new();
    let (entry, instance) = (&gpu.instance.entry, gpu.instance.handle());
    let from_instance =
        |instance, name: &CStr| unsafe { entry.get_instance_proc_addr(instance, name.as_ptr()) }.is_some();
    let from_device =
        |name: &CStr| unsafe { gpu.instance.get_device_proc_addr(gpu.handle(), name.as_ptr()) }.is_some();

    assert!(from_instance(vk::Instance::null(), c"vkCreateInstance"));
    assert!(from_instance(vk::Instance::null(), c"vkEnumerateInstanceVersion"));
    assert!(!from_instance(vk::Instance::null(), c"vkCreateDevice"));
    assert!(from_instance(instance, c"vkCreateDevice") && from_instance(instance, c"vkCmdDraw"));
    assert!(from_device(c"vkCmdDraw") && from_device(c"vkGetDeviceProcAddr"));
    assert!(!from_instance(instance, c"vkNoSuchCommand") && !from_device(c"vkNoSuchCommand"));
    assert!(!from_device(c"vkCmdDrawMeshTasksEXT"), "its extension isn't enabled");
}

#[test]
fn the_newer_queries_agree_with_the_older() {
    let instance = Instance::new();
    let same = |old: &dyn Debug, new: &dyn Debug| assert_eq!(format!("{old:?}"), format!("{new:?}"));
    let physical = instance.physical;
    unsafe {
        let mut properties = vk::PhysicalDeviceProperties2::default();
        instance.get_physical_device_properties2(physical, &mut properties);
        same(&instance.get_physical_device_properties(physical), &properties.properties);

        let mut features = vk::PhysicalDeviceFeatures2::default();
        instance.get_physical_device_features2(physical, &mut features);
        same(&instance.get_physical_device_features(physical), &features.features);

        let mut memory = vk::PhysicalDeviceMemoryProperties2::default();
        instance.get_physical_device_memory_properties2(physical, &mut memory);
        same(&instance.get_physical_device_memory_properties(physical), &memory.memory_properties);

        let families = instance.get_physical_device_queue_family_properties(physical);
        let mut newer =
            vec![Default::default(); instance.get_physical_device_queue_family_properties2_len(physical)];
        instance.get_physical_device_queue_family_properties2(physical, &mut newer);
        same(&families, &Vec::from_iter(newer.iter().map(|family| family.queue_family_properties)));

        let info = image_info(RGBA8, [1, 1]).usage(vk::ImageUsageFlags::SAMPLED);
        let query =
            vk::PhysicalDeviceImageFormatInfo2::default().format(RGBA8).ty(info.image_type).usage(info.usage);
        let mut limits = vk::ImageFormatProperties2::default();
        instance.get_physical_device_image_format_properties2(physical, &query, &mut limits).unwrap();
        same(&instance.image_limits(&info).unwrap(), &limits.image_format_properties);
    }
}

#[test]
fn the_first_queue_family_does_everything() {
    let gpu = Gpu::new();
    let family =
        unsafe { gpu.instance.get_physical_device_queue_family_properties(gpu.instance.physical) }[0];
    assert!(family.queue_flags.contains(vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE));
    assert_eq!(family.min_image_transfer_granularity, extent([1; 3]));
    assert_eq!(unsafe { gpu.get_device_queue2(&vk::DeviceQueueInfo2::default()) }, gpu.queue);
}

#[test]
fn a_device_can_be_made_from_its_group() {
    let instance = Instance::new();
    let mut groups =
        vec![Default::default(); unsafe { instance.enumerate_physical_device_groups_len() }.unwrap()];
    unsafe { instance.enumerate_physical_device_groups(&mut groups) }.unwrap();
    let group = groups.iter().find(|group| group.physical_devices[0] == instance.physical).unwrap();
    assert_eq!(group.physical_devices_as_slice(), [instance.physical]);

    let mut members =
        vk::DeviceGroupDeviceCreateInfo::default().physical_devices(group.physical_devices_as_slice());
    let lowest_priority = [1.0 / instance.properties.limits.discrete_queue_priorities as f32];
    let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&lowest_priority)];
    let features = vk::PhysicalDeviceFeatures::default().robust_buffer_access(true);
    let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_features(&features);
    unsafe {
        let device = instance.create_device(instance.physical, &info.push_next(&mut members), None).unwrap();
        device.queue_wait_idle(device.get_device_queue(0, 0)).unwrap();
        device.destroy_device(None);
    }
}

#[test]
fn a_group_of_one_runs_everything_on_device_0() {
    let gpu = Gpu::with(&["VK_KHR_device_group"]);
    let output = gpu.zeros(1);
    let cmd = gpu.record(|cmd| unsafe {
        gpu.cmd_set_device_mask(cmd, 1);
        gpu.bind_compute(cmd, &spirv("core", "device_index"), &gpu.set(&[storage(&output)]));
        gpu.cmd_dispatch(cmd, 1, 1, 1);
    });
    let (commands, mut group) =
        ([cmd], vk::DeviceGroupSubmitInfo::default().command_buffer_device_masks(&[1]));
    let submit = vk::SubmitInfo::default().command_buffers(&commands).push_next(&mut group);
    unsafe { gpu.queue_submit(gpu.queue, &[submit], vk::Fence::null()).and(gpu.queue_wait_idle(gpu.queue)) }
        .unwrap();
    assert_eq!(output.words(), [100]);
}

#[test]
fn a_handle_type_of_another_system_is_not_shared() {
    let gpu = Gpu::with(&["VK_KHR_external_fence", "VK_KHR_external_memory", "VK_KHR_external_semaphore"]);
    let (instance, physical) = (&gpu.instance, gpu.instance.physical);
    let memory_handle = vk::ExternalMemoryHandleTypeFlags::D3D12_HEAP;
    // Each result starts with every bit set, to show that the driver writes it.
    unsafe {
        let info = vk::PhysicalDeviceExternalBufferInfo::default().usage(vk::BufferUsageFlags::TRANSFER_SRC);
        let mut buffer = vk::ExternalBufferProperties::default();
        buffer.external_memory_properties.external_memory_features =
            vk::ExternalMemoryFeatureFlags::from_raw(7);
        instance.get_physical_device_external_buffer_properties(
            physical,
            &info.handle_type(memory_handle),
            &mut buffer,
        );
        assert!(buffer.external_memory_properties.external_memory_features.is_empty());

        let info = vk::PhysicalDeviceExternalFenceInfo::default()
            .handle_type(vk::ExternalFenceHandleTypeFlags::OPAQUE_WIN32);
        let mut fence = vk::ExternalFenceProperties::default()
            .external_fence_features(vk::ExternalFenceFeatureFlags::from_raw(3));
        instance.get_physical_device_external_fence_properties(physical, &info, &mut fence);
        assert!(fence.external_fence_features.is_empty());

        let info = vk::PhysicalDeviceExternalSemaphoreInfo::default()
            .handle_type(vk::ExternalSemaphoreHandleTypeFlags::D3D12_FENCE);
        let mut semaphore = vk::ExternalSemaphoreProperties::default()
            .external_semaphore_features(vk::ExternalSemaphoreFeatureFlags::from_raw(3));
        instance.get_physical_device_external_semaphore_properties(physical, &info, &mut semaphore);
        assert!(semaphore.external_semaphore_features.is_empty());
    }
}

#[test]
fn there_are_no_tools_but_the_layers() {
    let gpu = Gpu::with(&["VK_EXT_tooling_info"]);
    let tooling = ash::ext::tooling_info::Instance::new(&gpu.instance.entry, &gpu.instance);
    let tools = unsafe { tooling.get_physical_device_tool_properties(gpu.instance.physical) }.unwrap();
    assert!(tools.iter().all(|tool| !tool.layer_as_c_str().unwrap().is_empty()));
}

#[test]
fn private_data_belongs_to_a_slot_and_an_object() {
    let gpu = Gpu::with(&["VK_EXT_private_data", "private_data"]);
    let slots = [(); 2].map(|()| gpu.own(unsafe { gpu.create_private_data_slot(&Default::default(), None) }));
    let fences = [gpu.fence(), gpu.fence()];
    unsafe {
        gpu.set_private_data(fences[0], slots[0], 5).unwrap();
        gpu.set_private_data(fences[0], slots[0], u64::MAX).unwrap();
        gpu.set_private_data(fences[1], slots[1], 6).unwrap();
        gpu.set_private_data(gpu.handle(), slots[1], 7).unwrap();
        assert_eq!(
            fences.map(|fence| slots.map(|slot| gpu.get_private_data(fence, slot))),
            [[u64::MAX, 0], [0, 6]]
        );
        assert_eq!(gpu.get_private_data(gpu.handle(), slots[1]), 7);

        // A new object has no data, even if it has the handle of one that had.
        gpu.scope(|| gpu.set_private_data(gpu.fence(), slots[0], 8).unwrap());
        assert_eq!(gpu.get_private_data(gpu.fence(), slots[0]), 0);
    }
}

#[test]
fn destroying_a_null_handle_does_nothing() {
    let gpu = Gpu::new();
    macro_rules! destroy_null {
        ($($handle:ident)*) => { $(unsafe { Owned::destroy(vk::$handle::null(), &gpu) };)* };
    }
    destroy_null!(Buffer BufferView CommandPool DescriptorPool DescriptorSetLayout DescriptorUpdateTemplate);
    destroy_null!(DeviceMemory Event Fence Framebuffer Image ImageView Pipeline PipelineCache PipelineLayout);
    destroy_null!(QueryPool RenderPass Sampler Semaphore ShaderModule);
    unsafe { gpu.free_command_buffers(gpu.pool, &[vk::CommandBuffer::null()]) };
    assert_eq!(gpu.submit_and_wait(&[]), Ok(()));
}
