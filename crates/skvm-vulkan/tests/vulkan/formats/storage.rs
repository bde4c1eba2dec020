//! Loads, stores and atomics in each format, in images and in texel buffers.

use ash::vk::{self, FormatFeatureFlags2 as Feature};

use crate::formats::sweep::{
    COUNT, assert_holds_stored, assert_texels, contents, each_buffer_format, each_image_format, filled,
    kind_name, to_store,
};
use crate::harness::descriptor::{Descriptor, storage, storage_image};
use crate::harness::gpu::Gpu;
use crate::harness::image::{COLOR, image_info};
use crate::harness::shader::{Shader, spirv, wgsl};
use crate::model::format::{Format, Kind};

const WITHOUT_FORMAT: Feature = Feature::from_raw(
    Feature::STORAGE_READ_WITHOUT_FORMAT.as_raw() | Feature::STORAGE_WRITE_WITHOUT_FORMAT.as_raw(),
);

fn gpu() -> Gpu {
    Gpu::with(&[
        "shader_storage_image_extended_formats",
        "shader_storage_image_read_without_format",
        "shader_storage_image_write_without_format",
    ])
}

/// Runs a shader that stores [`to_store`], and checks that it loaded [`contents`] first.
fn exchange(gpu: &Gpu, format: &Format, shader: &Shader, texels: Descriptor) {
    let values =
        gpu.buffer(&Vec::from_iter(to_store(format).into_iter().map(|value| format.kind().bits(value))));
    gpu.dispatch(shader, &[storage(&values), texels], COUNT);
    let loaded = Vec::from_iter(values.read().into_iter().map(|bits| format.kind().values(bits)));
    assert_texels(format, &loaded, &contents(format, COLOR).1);
}

/// The name of a format that a shader can declare, in WGSL.
fn declared(format: &Format) -> Option<String> {
    let (layout, numeric) = format.name.trim_end_matches("_PACK32").split_once('_')?;
    let numeric = numeric.to_lowercase().replace("sfloat", "float");
    let layout = match (layout, numeric.as_str()) {
        ("A2B10G10R10", "unorm" | "uint") => "rgb10a2".to_owned(),
        ("B10G11R11", _) => "rg11b10".to_owned(),
        _ if layout.starts_with('R') && format.channels.len() != 3 && format.channels[0].bits >= 8 => {
            format!("{}{}", &"rgba"[..format.channels.len()], format.channels[0].bits)
        }
        _ => return None,
    };
    (!numeric.contains("scaled") && numeric != "srgb").then(|| layout + &numeric)
}

#[test]
fn images_are_loaded_and_stored_with_no_declared_format() {
    let gpu = gpu();
    each_image_format(&gpu, Feature::STORAGE_IMAGE | WITHOUT_FORMAT, |format, tiling| {
        let (image, shader) = (filled(&gpu, format, tiling), format!("image_{}", kind_name(format.kind())));
        exchange(&gpu, format, &spirv("unformatted", &shader), storage_image(image.view()));
        assert_holds_stored(format, &image.values(COLOR));
    });
}

#[test]
fn images_are_loaded_and_stored_in_a_declared_format() {
    let gpu = gpu();
    each_image_format(&gpu, Feature::STORAGE_IMAGE, |format, tiling| {
        let Some(name) = declared(format) else {
            let features = gpu.instance.format_features(format.raw).optimal_tiling_features;
            return assert!(
                features.contains(WITHOUT_FORMAT) || gpu.instance.is_lavapipe(),
                "no shader can use it"
            );
        };
        let shader = wgsl(&format!(
            "@group(0) @binding(0) var<storage, read_write> values: array<vec4<{}>>;
             @group(0) @binding(1) var image: texture_storage_2d<{name}, read_write>;
             @compute @workgroup_size(1) fn main(@builtin(workgroup_id) id: vec3u) {{
                 let old = textureLoad(image, vec2(id.x % 5, id.x / 5));
                 textureStore(image, vec2(id.x % 5, id.x / 5), values[id.x]);
                 values[id.x] = old;
             }}",
            format.kind().wgsl()
        ));
        let image = filled(&gpu, format, tiling);
        exchange(&gpu, format, &shader, storage_image(image.view()));
        assert_holds_stored(format, &image.values(COLOR));
    });
}

#[test]
fn texel_buffers_are_loaded_and_stored() {
    let gpu = gpu();
    each_buffer_format(&gpu, Feature::STORAGE_TEXEL_BUFFER, |format| {
        if !gpu.instance.format_features(format.raw).buffer_features.contains(WITHOUT_FORMAT) {
            return assert!(gpu.instance.is_lavapipe(), "the test's shader declares no format");
        }
        let (buffer, shader) = (
            gpu.buffer_for(vk::BufferUsageFlags::STORAGE_TEXEL_BUFFER, &contents(format, COLOR).0),
            format!("buffer_{}", kind_name(format.kind())),
        );
        let texels = Descriptor::Texels(
            vk::DescriptorType::STORAGE_TEXEL_BUFFER,
            buffer.view(format.raw, 0, vk::WHOLE_SIZE),
        );
        exchange(&gpu, format, &spirv("unformatted", &shader), texels);
        assert_holds_stored(format, &format.decode_all(&buffer.read()));
    });
}

#[test]
fn each_atomic_operation_works_on_images_and_texel_buffers() {
    let gpu = gpu();
    each_image_format(&gpu, Feature::STORAGE_IMAGE_ATOMIC, |format, tiling| {
        let buffer_features = gpu.instance.format_features(format.raw).buffer_features;
        assert!(buffer_features.contains(Feature::STORAGE_TEXEL_BUFFER_ATOMIC), "the test's shader has both");
        if format.kind() == Kind::Float {
            return assert!(gpu.instance.is_lavapipe(), "the test's shaders are for integers");
        }
        let before = [1i32, 5, 5, 7, 1, 9, 0, 40];
        let (image, buffer) =
            (gpu.image_of(image_info(format.raw, [8, 1]).tiling(tiling), &before), gpu.buffer(&before));
        let texels = Descriptor::Texels(
            vk::DescriptorType::STORAGE_TEXEL_BUFFER,
            buffer.view(format.raw, 0, vk::WHOLE_SIZE),
        );
        let shader = spirv("core", &format!("atomics_{}", kind_name(format.kind())));
        gpu.dispatch(&shader, &[storage_image(image.view()), texels], 103);

        let (sum, parity) = ((-3..100).sum::<i32>() + 1, (-3..100).fold(9, |bits, operand| bits ^ operand));
        let (least, most) = if format.kind() == Kind::Sint { (-3, 99) } else { (0, -1) };
        let wanted = [sum, least, most, 4, 0x31, parity, 77, 1000];
        assert_eq!([image.read::<i32>(COLOR, 0), buffer.read()], [wanted; 2]);
    });
}
