//! Running one check on every format that has a feature.

use std::fmt::Debug;
use std::panic::AssertUnwindSafe;

use ash::vk;

use crate::harness::gpu::Gpu;
use crate::harness::image::{Image, image_info};
use crate::model::blocks::{assert_decoded, blocks, decode_image};
use crate::model::format::{Format, Kind};

/// The size of the images that are checked. It is odd, so that rows have ragged ends.
pub const SIZE: [u32; 2] = [5, 3];
pub const COUNT: usize = 15;

/// What lavapipe reports but gets wrong, as a test's name and part of a format's.
const LAVAPIPE_FAULTS: &[(&str, &str)] = &[
    // It writes negative values a step too low.
    ("outputs_and_clears_are_converted_to_each_format", "10_SNORM"),
    ("each_format_is_multisampled_and_resolved", "10_SNORM"),
    // It doesn't clamp the least SNORM value to -1, and it fetches nonsense from the others.
    ("attributes_decode_each_format", "_SNORM"),
    ("attributes_decode_each_format", "_PACK16"),
    ("attributes_decode_each_format", "E5B9G9R9"),
];

/// Checks each format in each tiling that has `feature`, and can be copied to and from a buffer.
pub fn each_image_format(
    gpu: &Gpu,
    feature: vk::FormatFeatureFlags2,
    check: impl Fn(&Format, vk::ImageTiling),
) {
    let copies = vk::FormatFeatureFlags2::TRANSFER_SRC | vk::FormatFeatureFlags2::TRANSFER_DST;
    let mut cases = Vec::new();
    for format in Format::all() {
        let features = gpu.instance.format_features(format.raw);
        let tilings = [
            (vk::ImageTiling::OPTIMAL, features.optimal_tiling_features),
            (vk::ImageTiling::LINEAR, features.linear_tiling_features),
        ];
        // To save time, lavapipe is asked only about optimal images.
        let tilings = &tilings[..if gpu.instance.is_lavapipe() { 1 } else { 2 }];
        cases.extend(
            tilings
                .iter()
                .filter(|(_, has)| has.contains(feature | copies))
                .map(|&(tiling, _)| (format.clone(), tiling)),
        );
    }
    each_case(gpu, cases, |format, &tiling| check(format, tiling));
}

pub fn each_buffer_format(gpu: &Gpu, feature: vk::FormatFeatureFlags2, check: impl Fn(&Format)) {
    let formats = Format::all()
        .filter(|format| gpu.instance.format_features(format.raw).buffer_features.contains(feature));
    each_case(gpu, formats.map(|format| (format, "buffer")).collect(), |format, _| check(format));
}

/// Goes on after a failure, so as to name all the formats that fail.
fn each_case<T: Debug>(gpu: &Gpu, mut cases: Vec<(Format, T)>, check: impl Fn(&Format, &T)) {
    if gpu.instance.is_lavapipe() {
        let test = std::thread::current().name().unwrap().to_owned();
        cases.retain(|(format, _)| {
            !LAVAPIPE_FAULTS.iter().any(|(name, part)| test.ends_with(name) && format.name.contains(part))
        });
    }
    assert!(!cases.is_empty(), "no format has the feature");
    let fails = |(format, case): &&(Format, T)| {
        std::panic::catch_unwind(AssertUnwindSafe(|| gpu.scope(|| check(format, case)))).is_err()
    };
    let failures = Vec::from_iter(
        cases.iter().filter(fails).map(|(format, case)| format!("{} ({case:?})", format.name)),
    );
    assert!(failures.is_empty(), "these failed: {}", failures.join(", "));
}

/// An image with the data of [`contents`] in each of its aspects.
pub fn filled<'a>(gpu: &'a Gpu, format: &Format, tiling: vk::ImageTiling) -> Image<'a> {
    let image = gpu.image(image_info(format.raw, SIZE).tiling(tiling));
    format.each_aspect().into_iter().for_each(|aspect| image.write(aspect, 0, &contents(format, aspect).0));
    image
}

/// Texels or blocks for an image of [`SIZE`], and what they mean.
pub fn contents(format: &Format, aspect: vk::ImageAspectFlags) -> (Vec<u8>, Vec<[f64; 4]>) {
    if format.is_compressed() {
        let data = blocks(format, 2, 1);
        return (data.clone(), decode_image(format, &data, SIZE));
    }
    let part = format.aspect(aspect);
    let data = part.texels(COUNT, 1);
    (data.clone(), part.decode_all(&data))
}

/// Checks what was read from an image of any format.
#[track_caller]
pub fn assert_texels(format: &Format, found: &[[f64; 4]], wanted: &[[f64; 4]]) {
    if format.is_compressed() {
        assert_decoded(format, found, wanted)
    } else {
        format.assert_read(found, wanted, 0.5)
    }
}

/// Values to store: some that the format holds exactly, and for floats one between its steps and two beyond 0 to 1.
pub fn to_store(format: &Format) -> Vec<[f64; 4]> {
    let mut values = format.decode_all(&format.texels(COUNT, 2));
    if format.kind() == Kind::Float && format.is_color() {
        values[COUNT - 3..].copy_from_slice(&[[0.3, 0.55, 0.8, 0.95], [-2.0; 4], [2.0; 4]]);
    }
    values
}

/// Checks an image or a buffer into which [`to_store`] was stored. Vulkan lets only the inexact value round either way.
#[track_caller]
pub fn assert_holds_stored(format: &Format, found: &[[f64; 4]]) {
    let (written, inexact) = (to_store(format), COUNT - 3);
    format.assert_stored(found, &written, 1.0);
    let exact = |values: &[[f64; 4]]| [&values[..inexact], &values[inexact + 1..]].concat();
    format.assert_stored(&exact(found), &exact(&written), 0.25);
}

/// The widest format of this kind, which holds every value of the others.
pub fn widest(kind: Kind) -> vk::Format {
    [vk::Format::R32G32B32A32_SFLOAT, vk::Format::R32G32B32A32_UINT, vk::Format::R32G32B32A32_SINT]
        [kind as usize]
}

pub fn kind_name(kind: Kind) -> &'static str {
    ["float", "uint", "int"][kind as usize]
}
