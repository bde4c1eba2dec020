//! What the driver lacks is refused with Vulkan's own error, and it says what it is.

use std::collections::BTreeSet;

use ash::vk;
use skvm_vulkan::{ApiVersion, Settings};

use crate::harness::canvas::{Canvas, Layout, RGBA8, RGBA32F};
use crate::harness::descriptor::storage;
use crate::harness::features::Features;
use crate::harness::geometry::{RED, vertex};
use crate::harness::gpu::{Gpu, create_device};
use crate::harness::image::image_info;
use crate::harness::instance::{Instance, linked_entry, text};
use crate::harness::shader::{spirv, wgsl};
use crate::harness::state::State;

fn instance() -> Instance {
    Instance::linked(&Settings::new())
}

#[test]
fn the_driver_says_that_it_is_not_certified() {
    let instance = Instance::linked(&Settings::new().api_version(ApiVersion::V1_3));
    let driver = instance.extended_properties::<vk::PhysicalDeviceDriverProperties>();
    let version = driver.conformance_version;
    assert_eq!([version.major, version.minor, version.subminor, version.patch], [0; 4]);
    assert!(text(driver.driver_info_as_c_str().unwrap()).contains("not certified"));
    assert_eq!(text(driver.driver_name_as_c_str().unwrap()), "skvm");
    assert_eq!(instance.properties.device_type, vk::PhysicalDeviceType::CPU);

    let ids = instance.extended_properties::<vk::PhysicalDeviceIDProperties>();
    assert!(ids.device_uuid != [0; 16] && ids.driver_uuid != [0; 16] && ids.device_luid_valid == vk::FALSE);
}

#[test]
fn vulkan_1_1_lacks_only_the_extension_that_says_so() {
    let [old, new] = [ApiVersion::V1_1, ApiVersion::V1_3].map(|version| {
        BTreeSet::from_iter(Instance::linked(&Settings::new().api_version(version)).device_extensions())
    });
    assert_eq!(Vec::from_iter(new.symmetric_difference(&old)), ["VK_KHR_driver_properties"]);
}

#[test]
fn an_unknown_layer_or_extension_is_not_present() {
    let (entry, instance, name) = (linked_entry(), instance(), [c"VK_KHR_ray_query".as_ptr()]);
    let (no_layer, no_extension) =
        (Some(vk::Result::ERROR_LAYER_NOT_PRESENT), Some(vk::Result::ERROR_EXTENSION_NOT_PRESENT));
    unsafe {
        assert!(entry.enumerate_instance_layer_properties().unwrap().is_empty());
        assert!(instance.enumerate_device_layer_properties(instance.physical).unwrap().is_empty());
        assert_eq!(entry.enumerate_instance_extension_properties(Some(c"VK_LAYER_none")).err(), no_layer);
        assert_eq!(
            entry.create_instance(&vk::InstanceCreateInfo::default().enabled_layer_names(&name), None).err(),
            no_layer
        );
        assert_eq!(
            entry
                .create_instance(&vk::InstanceCreateInfo::default().enabled_extension_names(&name), None)
                .err(),
            no_extension
        );
    }
    assert_eq!(
        create_device(&instance, &["VK_KHR_ray_query".to_owned()], &mut Features::query(&instance)).err(),
        no_extension
    );
    instance.take_messages();
}

#[test]
fn each_feature_that_is_off_is_not_present() {
    let instance = Instance::linked(&Settings::new().api_version(ApiVersion::V1_3));
    for query in [Features::query, Features::query_by_extension] {
        for (lacking, _) in query(&instance).all().filter(|&(_, is_on)| !is_on) {
            let mut features = query(&instance);
            features.choose(|name, _| name == lacking);
            let made = create_device(&instance, &instance.device_extensions(), &mut features);
            assert_eq!(made, Err(vk::Result::ERROR_FEATURE_NOT_PRESENT), "{lacking}");
        }
    }
    let (features, queues) = (
        vk::PhysicalDeviceFeatures::default().geometry_shader(true),
        [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])],
    );
    let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_features(&features);
    assert_eq!(
        unsafe { instance.create_device(instance.physical, &info, None) }.err(),
        Some(vk::Result::ERROR_FEATURE_NOT_PRESENT)
    );
    instance.take_messages();
}

#[test]
fn images_that_are_sparse_protected_shared_or_in_other_formats_are_not_supported() {
    let (instance, unsupported) = (instance(), Some(vk::Result::ERROR_FORMAT_NOT_SUPPORTED));
    let plain = image_info(RGBA8, [4, 4]).usage(vk::ImageUsageFlags::SAMPLED);
    for info in [
        plain.flags(vk::ImageCreateFlags::SPARSE_BINDING),
        plain.flags(vk::ImageCreateFlags::PROTECTED),
        plain.format(vk::Format::ETC2_R8G8B8_UNORM_BLOCK),
        plain.format(vk::Format::G8_B8R8_2PLANE_420_UNORM),
        plain.format(vk::Format::R64_SFLOAT),
        plain.format(vk::Format::R4G4_UNORM_PACK8),
        plain.format(vk::Format::R8G8_SRGB),
    ] {
        assert_eq!(instance.image_limits(&info).err(), unsupported, "{info:?}");
    }
    let mut shared = vk::PhysicalDeviceExternalImageFormatInfo::default()
        .handle_type(vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD);
    let info = vk::PhysicalDeviceImageFormatInfo2::default()
        .format(RGBA8)
        .ty(plain.image_type)
        .usage(plain.usage)
        .push_next(&mut shared);
    let found = unsafe {
        instance.get_physical_device_image_format_properties2(
            instance.physical,
            &info,
            &mut Default::default(),
        )
    };
    assert_eq!(found.err(), unsupported);
    instance.take_messages();
}

#[test]
fn nothing_is_sparse_lazy_or_on_another_device() {
    let gpu = Gpu::linked(&[]);
    let (instance, image) = (&gpu.instance, gpu.image(image_info(RGBA8, [4, 4])));
    let vk::ImageCreateInfo { format, image_type: ty, samples, usage, tiling, .. } = image.info;
    let sparse =
        vk::PhysicalDeviceSparseImageFormatInfo2 { format, ty, samples, usage, tiling, ..Default::default() };
    unsafe {
        assert!(
            instance
                .get_physical_device_sparse_image_format_properties(
                    instance.physical,
                    format,
                    ty,
                    samples,
                    usage,
                    tiling
                )
                .is_empty()
        );
        assert_eq!(
            instance.get_physical_device_sparse_image_format_properties2_len(instance.physical, &sparse),
            0
        );
        assert!(gpu.get_image_sparse_memory_requirements(image.handle).is_empty());
        assert_eq!(
            gpu.get_image_sparse_memory_requirements2_len(
                &vk::ImageSparseMemoryRequirementsInfo2::default().image(image.handle)
            ),
            0
        );
        assert_eq!(
            gpu.get_device_image_sparse_memory_requirements_len(
                &vk::DeviceImageMemoryRequirements::default().create_info(&image.info)
            ),
            0
        );
        assert!(gpu.get_device_memory_commitment(gpu.memory(4096, u32::MAX)) <= 4096);
        assert!(
            gpu.get_device_group_peer_memory_features(0, 0, 0).contains(vk::PeerMemoryFeatureFlags::COPY_DST)
        );
    }
}

#[test]
fn a_stipple_that_no_pipeline_enables_changes_nothing() {
    let gpu = Gpu::linked(&[]);
    let (canvas, lines) =
        (Canvas::new(&gpu, Layout::plain()), ash::ext::line_rasterization::Device::new(&gpu.instance, &gpu));
    let mut state = canvas.state();
    state.assembly.topology = vk::PrimitiveTopology::LINE_LIST;
    canvas.render(|cmd| {
        unsafe { (lines.fp().cmd_set_line_stipple_ext)(cmd, 1, 0x5555) };
        canvas.record_draw(cmd, &state, &[0.0, 4.0].map(|x| vertex([x, 0.5, 0.5], RED)));
    });
    canvas.assert_picture("RRRR....");
}

#[test]
fn a_huge_allocation_is_out_of_device_memory() {
    let (gpu, out_of_memory) = (Gpu::linked(&[]), Some(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY));
    let most = gpu
        .instance
        .extended_properties::<vk::PhysicalDeviceMaintenance3Properties>()
        .max_memory_allocation_size;
    for size in [most + 1, 1 << 46, u64::MAX] {
        assert_eq!(
            unsafe { gpu.allocate_memory(&vk::MemoryAllocateInfo::default().allocation_size(size), None) }
                .err(),
            out_of_memory
        );
        let info = vk::BufferCreateInfo::default().size(size).usage(vk::BufferUsageFlags::STORAGE_BUFFER);
        assert_eq!(unsafe { gpu.create_buffer(&info, None) }.err(), out_of_memory);
    }
    let side = gpu.limits.max_image_dimension2_d;
    let info = image_info(RGBA32F, [side, side])
        .array_layers(gpu.limits.max_image_array_layers)
        .usage(vk::ImageUsageFlags::SAMPLED);
    assert_eq!(unsafe { gpu.create_image(&info, None) }.err(), out_of_memory);
    gpu.instance.take_messages();
    assert_eq!(gpu.image_of(image_info(RGBA8, [1, 1]), &[5u32]).words(), [5]);
}

#[test]
fn a_refused_shader_fails_its_own_pipeline_and_says_why() {
    let gpu = Gpu::linked(&[]);
    let good = wgsl("@compute @workgroup_size(1) fn main() {}");
    let mut truncated = good.clone();
    truncated.code = good.code[..good.code.len() - 3].into();
    let mut misnamed = good.clone();
    misnamed.entry_point = c"absent".to_owned();

    let layout = gpu.set(&[storage(&gpu.zeros(2))]).pipeline_layout;
    for (bad, reason) in [(spirv("refused", "compute"), "Clock"), (truncated, ""), (misnamed, "absent")] {
        let stages = [&bad, &good].map(|shader| shader.stage(&gpu, vk::ShaderStageFlags::COMPUTE));
        let infos = stages.map(|stage| vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout));
        let (pipelines, error) =
            unsafe { gpu.create_compute_pipelines(vk::PipelineCache::null(), &infos, None) }.unwrap_err();
        assert_eq!((error, pipelines[0]), (vk::Result::ERROR_UNKNOWN, vk::Pipeline::null()));
        assert_ne!(gpu.own(Ok(pipelines[1])), vk::Pipeline::null());
        let messages = gpu.instance.take_messages();
        assert!(messages.len() == 1 && messages[0].contains(reason), "{messages:?}");
    }

    let state = Canvas::new(&gpu, Layout::plain()).state();
    for state in [
        State { vertex: spirv("refused", "vertex"), ..state.clone() },
        State { fragment: Some(spirv("refused", "fragment")), ..state },
    ] {
        assert_eq!(
            state.try_pipeline(&gpu, vk::PipelineCache::null(), |_| ()),
            Err(vk::Result::ERROR_UNKNOWN)
        );
        assert!(gpu.instance.take_messages().concat().contains("Clock"));
    }
}
