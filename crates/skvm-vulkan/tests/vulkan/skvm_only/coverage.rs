//! Everything that the driver advertises has a test.
//!
//! A test has to ask for a feature or an extension by name, call a command, and read a limit. So these look for each
//! name in the tests' own source.

use std::collections::BTreeSet;
use std::ffi::CStr;
use std::ffi::CString;
use std::path::Path;

use ash::vk::{self, FormatFeatureFlags2 as Feature};
use skvm_vulkan::{ApiVersion, Settings};

use crate::harness::features::{EXTENSIONS, Features, fields};
use crate::harness::gpu::Gpu;
use crate::harness::instance::{INSTANCE_EXTENSIONS, Instance, names, text};
use crate::model::format::Format;

/// Commands that only a feature that the driver lacks makes valid.
const UNREACHABLE_COMMANDS: &[(&str, &str)] = &[
    ("vkQueueBindSparse", "sparse_binding"),
    ("vkCreateSamplerYcbcrConversion", "sampler_ycbcr_conversion"),
    ("vkDestroySamplerYcbcrConversion", "sampler_ycbcr_conversion"),
    ("vkGetBufferOpaqueCaptureAddress", "buffer_device_address_capture_replay"),
    ("vkGetDeviceMemoryOpaqueCaptureAddress", "buffer_device_address_capture_replay"),
    ("vkCmdSetLogicOpEXT", "extended_dynamic_state2_logic_op"),
    ("vkCmdSetPatchControlPointsEXT", "extended_dynamic_state2_patch_control_points"),
];

fn highest() -> Instance {
    Instance::linked(&Settings::new().api_version(ApiVersion::V1_3))
}

/// The code of every file but those that only list names.
fn source() -> String {
    fn read(path: &Path) -> String {
        let lists_names =
            ["coverage.rs", "requirements.rs", "features.rs"].iter().any(|name| path.ends_with(name));
        match std::fs::read_dir(path) {
            Ok(entries) => entries.map(|entry| read(&entry.unwrap().path())).collect(),
            Err(_) if lists_names || path.extension() != Some("rs".as_ref()) => String::new(),
            Err(_) => std::fs::read_to_string(path).unwrap(),
        }
    }
    let text = read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/vulkan"));
    text.lines().filter(|line| !line.trim_start().starts_with("//")).collect()
}

#[track_caller]
fn assert_none(untested: impl IntoIterator<Item = String>) {
    let untested = Vec::from_iter(untested);
    assert!(untested.is_empty(), "these have no test: {untested:?}");
}

/// The commands of Vulkan 1.3, each with the minor version that has it.
fn core_commands() -> Vec<(String, u32)> {
    let mut commands = Vec::new();
    macro_rules! list {
        ($($minor:literal: $($table:ident)*;)*) => {$($(
            ash::$table::load(|name| {
                commands.push((text(name), $minor));
                std::ptr::null()
            });
        )*)*};
    }
    list! {
        0: EntryFnV1_0 InstanceFnV1_0 DeviceFnV1_0;
        1: EntryFnV1_1 InstanceFnV1_1 DeviceFnV1_1;
        2: DeviceFnV1_2;
        3: InstanceFnV1_3 DeviceFnV1_3;
    }
    commands
}

/// The commands of the extensions that are not wholly in a version that the driver has.
fn extension_commands() -> Vec<String> {
    let mut commands = Vec::new();
    let mut list = |name: &CStr| {
        commands.push(text(name));
        std::ptr::null()
    };
    ash::ext::debug_utils::InstanceFn::load(&mut list);
    ash::ext::debug_utils::DeviceFn::load(&mut list);
    ash::ext::extended_dynamic_state2::DeviceFn::load(&mut list);
    ash::ext::line_rasterization::DeviceFn::load(&mut list);
    ash::khr::push_descriptor::DeviceFn::load(&mut list);
    ash::ext::headless_surface::InstanceFn::load(&mut list);
    ash::khr::get_surface_capabilities2::InstanceFn::load(&mut list);
    ash::khr::surface::InstanceFn::load(&mut list);
    ash::khr::swapchain::InstanceFn::load(&mut list);
    ash::khr::swapchain::DeviceFn::load(&mut list);
    if cfg!(x11) {
        ash::khr::xcb_surface::InstanceFn::load(&mut list);
        ash::khr::xlib_surface::InstanceFn::load(&mut list);
    }
    commands
}

/// The numbers from which an extension takes its formats, structure types and other enumerants.
fn extension_enumerants() -> impl Iterator<Item = i32> {
    (0..700).flat_map(|extension| (0..40).map(move |index| 1_000_000_000 + 1000 * extension + index))
}

/// Vulkan can't list a driver's commands, so this reads the driver's table of them.
#[test]
fn every_command_is_known() {
    let known =
        BTreeSet::from_iter(core_commands().into_iter().map(|(name, _)| name).chain(extension_commands()));
    let rows = include_str!("../../../src/entry/table.rs")
        .lines()
        .filter_map(|line| line.trim().strip_prefix("PFN_"));
    // A row starts with `PFN_name:`, or with `PFN_type as "name":`.
    let names =
        Vec::from_iter(rows.map(|row| row.split('"').nth(1).or(row.split(':').next()).unwrap().to_owned()));
    assert!(names.len() >= core_commands().len(), "the table wasn't understood");
    let is_missing_here = |name: &str| !cfg!(x11) && (name.contains("Xcb") || name.contains("Xlib"));
    assert_none(names.into_iter().filter(|name| !known.contains(name) && !is_missing_here(name)));
}

#[test]
fn every_command_is_called() {
    let (source, features) = (source(), Features::query(&highest()));
    let words = BTreeSet::from_iter(
        source
            .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
            .map(|word| word.replace('_', "")),
    );
    let is_called = |command: &str| {
        let name = command[2..].trim_end_matches("KHR").trim_end_matches("EXT").to_lowercase();
        [format!("try{name}"), format!("{name}len"), format!("{name}ext"), format!("{name}khr"), name]
            .iter()
            .any(|word| words.contains(word))
    };
    let is_unreachable = |command: &str| {
        UNREACHABLE_COMMANDS.iter().any(|&(name, feature)| name == command && !features.has(feature))
    };
    let commands = core_commands().into_iter().map(|(name, _)| name).chain(extension_commands());
    assert_none(commands.filter(|command| !is_called(command) && !is_unreachable(command)));
}

#[test]
fn every_command_is_found_by_each_of_its_names() {
    for version in [ApiVersion::V1_1, ApiVersion::V1_2, ApiVersion::V1_3] {
        let gpu = Gpu::on(Instance::linked(&Settings::new().api_version(version)), &[]);
        assert_eq!(gpu.instance.version(), version.packed());
        let is_found = |name: &str| {
            let (name, entry) = (CString::new(name).unwrap(), &gpu.instance.entry);
            let find = |instance| unsafe { entry.get_instance_proc_addr(instance, name.as_ptr()) };
            find(gpu.instance.handle()).or(find(vk::Instance::null())).is_some()
        };
        for (name, minor) in core_commands() {
            assert!(is_found(&name) || minor > vk::api_version_minor(version.packed()), "{name}");
            // These came from no extension, or from one that the driver lacks.
            let has_alias = minor > 0
                && !["Ycbcr", "InstanceVersion", "DeviceQueue2"].iter().any(|part| name.contains(part));
            assert!(
                !has_alias || is_found(&format!("{name}KHR")) || is_found(&format!("{name}EXT")),
                "{name} has no alias"
            );
        }
        extension_commands().iter().for_each(|name| assert!(is_found(name), "{name}"));
    }
}

#[test]
fn every_structure_of_features_is_known() {
    let instance = highest();
    let known = [Features::query(&instance), Features::query_by_extension(&instance)];
    let types = (0..100).chain(extension_enumerants()).map(vk::StructureType::from_raw);
    let filled = Vec::from_iter(types.filter(|&ty| Features::has_any_in(&instance, ty)));
    assert!(filled.contains(&vk::StructureType::PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT));
    let unknown = filled.into_iter().filter(|&ty| !known.iter().any(|features| features.has_structure(ty)));
    assert_none(unknown.map(|ty| format!("{ty:?}")));
}

#[test]
fn every_feature_is_asked_for() {
    let (source, instance) = (source(), highest());
    let features = Features::query(&instance);
    assert_none(
        features
            .all()
            .filter(|&(name, is_on)| is_on && !source.contains(&format!("{name:?}")))
            .map(|(name, _)| name.to_owned()),
    );
}

#[test]
fn every_extension_is_known_and_asked_for() {
    let (source, instance) = (source(), highest());
    let is_tested = |name: &String| {
        EXTENSIONS.iter().any(|(known, _)| known == name) && source.contains(&format!("{name:?}"))
    };
    assert_none(instance.device_extensions().into_iter().filter(|name| !is_tested(name)));

    let listed = names(&unsafe { instance.entry.enumerate_instance_extension_properties(None) }.unwrap());
    assert_none(listed.into_iter().filter(|name| !INSTANCE_EXTENSIONS.map(text).contains(name)));
}

#[test]
fn every_limit_is_used() {
    let (source, instance) = (source(), highest());
    let limits = [
        fields(&instance.properties.limits),
        fields(&instance.extended_properties::<vk::PhysicalDeviceVulkan11Properties>()),
        fields(&instance.extended_properties::<vk::PhysicalDeviceVulkan12Properties>()),
        fields(&instance.extended_properties::<vk::PhysicalDeviceVulkan13Properties>()),
        fields(&instance.extended_properties::<vk::PhysicalDeviceCustomBorderColorPropertiesEXT>()),
        fields(&instance.extended_properties::<vk::PhysicalDevicePushDescriptorPropertiesKHR>()),
        fields(&instance.extended_properties::<vk::PhysicalDeviceRobustness2PropertiesEXT>()),
        fields(&instance.extended_properties::<vk::PhysicalDeviceVertexAttributeDivisorPropertiesEXT>()),
    ];
    // Zero promises nothing. Nor does a limit on updating after binding, which no feature allows, or the independence
    // of float modes, while there is only one mode of each kind.
    let promises = |(name, value): &(String, String)| {
        value != "0" && !name.contains("update_after_bind") && !name.ends_with("_independence")
    };
    let is_read =
        |name: &str| source.contains(&format!(".{}", name.replace("subgroup_supported", "supported")));
    assert_none(
        limits.concat().into_iter().filter(promises).map(|(name, _)| name).filter(|name| !is_read(name)),
    );
}

#[test]
fn every_format_and_format_feature_is_known() {
    let instance = highest();
    let without_format = Feature::STORAGE_READ_WITHOUT_FORMAT | Feature::STORAGE_WRITE_WITHOUT_FORMAT;
    let of_images = Feature::TRANSFER_SRC
        | Feature::TRANSFER_DST
        | Feature::BLIT_SRC
        | Feature::BLIT_DST
        | Feature::SAMPLED_IMAGE
        | Feature::SAMPLED_IMAGE_FILTER_LINEAR
        | Feature::SAMPLED_IMAGE_FILTER_MINMAX
        | Feature::SAMPLED_IMAGE_DEPTH_COMPARISON
        | Feature::STORAGE_IMAGE
        | Feature::STORAGE_IMAGE_ATOMIC
        | Feature::COLOR_ATTACHMENT
        | Feature::COLOR_ATTACHMENT_BLEND
        | Feature::DEPTH_STENCIL_ATTACHMENT;
    let of_buffers = Feature::VERTEX_BUFFER
        | Feature::UNIFORM_TEXEL_BUFFER
        | Feature::STORAGE_TEXEL_BUFFER
        | Feature::STORAGE_TEXEL_BUFFER_ATOMIC;
    let known = BTreeSet::from_iter(Format::all().map(|format| format.raw));

    for format in (0..300).chain(extension_enumerants()).map(vk::Format::from_raw) {
        let has = instance.format_features(format);
        let (images, buffers) =
            (has.linear_tiling_features | has.optimal_tiling_features, has.buffer_features);
        assert!(known.contains(&format) || (images | buffers).is_empty(), "{format:?} has no model");
        assert!((of_images | without_format).contains(images), "{format:?} has {images:?}");
        assert!((of_buffers | without_format).contains(buffers), "{format:?} has {buffers:?}");
        // The sweeps rely on these.
        for features in [has.linear_tiling_features, has.optimal_tiling_features] {
            assert!(features.is_empty() || features.contains(Feature::TRANSFER_SRC | Feature::TRANSFER_DST));
            assert_eq!(features.intersects(without_format), features.contains(without_format), "{format:?}");
        }
        assert_eq!(
            images.contains(Feature::STORAGE_IMAGE_ATOMIC),
            buffers.contains(Feature::STORAGE_TEXEL_BUFFER_ATOMIC)
        );
    }
}
