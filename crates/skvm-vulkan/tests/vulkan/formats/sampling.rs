//! Sampling each format.

use ash::vk::{self, FormatFeatureFlags2 as Feature};

use crate::formats::sweep::{COUNT, assert_texels, contents, each_image_format, filled};
use crate::harness::gpu::Gpu;
use crate::harness::image::{COLOR, DEPTH, Image, image_info, sampler_info};
use crate::model::blocks::{assert_decoded, blocks, decode_image};
use crate::model::format::{Format, Kind};
use crate::model::sampling::Level;

const AT_POINT: &str = "textureSampleLevel(t, s, p.xy, 0)";

fn gpu() -> Gpu {
    Gpu::with(&[
        "texture_compression_bc",
        "format_a4r4g4b4",
        "format_a4b4g4r4",
        "VK_KHR_format_feature_flags2",
    ])
}

/// Points a quarter of a texel right of each centre and three eighths below it, in texels and normalized.
fn between_texels() -> (Vec<[f64; 2]>, Vec<[f32; 4]>) {
    let in_texels = Vec::from_iter(
        (0..COUNT as u32).map(|index| [f64::from(index % 5) + 0.75, f64::from(index / 5) + 0.875]),
    );
    let normalized = in_texels.iter().map(|&[x, y]| [x as f32 / 5.0, y as f32 / 3.0, 0.0, 0.0]).collect();
    (in_texels, normalized)
}

/// Samples between the texels of a colour or a depth, and checks that against `combine` of each component's footprint.
fn check_filter(gpu: &Gpu, image: &Image, sampler: vk::Sampler, combine: impl Fn(Vec<(f64, f64)>) -> f64) {
    let (aspect, (in_texels, points)) = (image.format.each_aspect()[0], between_texels());
    // The fetched texels have been checked, and already have whatever error a decoder may have.
    let level = Level { size: image.size(0), texels: gpu.fetch_all(image, aspect) };
    let found = gpu.look_up(("texture_2d<f32>", image.aspect_view(aspect)), Some(sampler), AT_POINT, &points);
    for (point, found) in in_texels.iter().zip(found) {
        let footprint =
            level.footprint(point, vk::Filter::LINEAR, [vk::SamplerAddressMode::CLAMP_TO_EDGE; 3]);
        let components = if aspect == COLOR { 4 } else { 1 };
        for (i, found) in found.into_iter().enumerate().take(components) {
            let taps = Vec::from_iter(footprint.iter().map(|(texel, weight)| (texel.unwrap()[i], *weight)));
            let scale = taps.iter().fold(1.0f64, |scale, (value, _)| scale.max(value.abs()));
            let wanted = combine(taps);
            assert!(
                (found - wanted).abs() <= scale / 100.0,
                "component {i} at {point:?} is {found}, not {wanted}"
            );
        }
    }
}

#[test]
fn fetches_decode_each_format() {
    let gpu = gpu();
    each_image_format(&gpu, Feature::SAMPLED_IMAGE, |format, tiling| {
        let image = filled(&gpu, format, tiling);
        for aspect in format.each_aspect() {
            assert_texels(
                &format.aspect(aspect),
                &gpu.fetch_all(&image, aspect),
                &contents(format, aspect).1,
            );
        }
    });
}

#[test]
fn many_random_blocks_decode_in_each_layer_and_slice() {
    let gpu = gpu();
    let points = Vec::from_iter((0..16 * 16).map(|index| [index % 16, index / 16, 0, 0].map(|n| n as f32)));
    for format in Format::all().filter(Format::is_compressed) {
        let data = blocks(&format, 32, 2);
        let wanted = decode_image(&format, &data[16 * format.size..], [16, 16]);
        let layered = gpu.image_of(image_info(format.raw, [16, 16]).array_layers(2), &data);
        let found = gpu.look_up(
            ("texture_2d_array<f32>", layered.view()),
            None,
            "textureLoad(t, vec2i(p.xy), 1, 0)",
            &points,
        );
        assert_decoded(&format, &found, &wanted);
        let volume = gpu.image_of(image_info(format.raw, [16, 16, 2]), &data);
        let found = gpu.look_up(
            ("texture_3d<f32>", volume.view()),
            None,
            "textureLoad(t, vec3(vec2i(p.xy), 1), 0)",
            &points,
        );
        assert_decoded(&format, &found, &wanted);
    }
}

#[test]
fn linear_filters_blend_each_format() {
    let gpu = gpu();
    let linear = gpu.sampler(&sampler_info(vk::Filter::LINEAR));
    each_image_format(&gpu, Feature::SAMPLED_IMAGE_FILTER_LINEAR, |format, tiling| {
        if format.kind() != Kind::Float {
            return assert!(gpu.instance.is_lavapipe(), "integers can't be blended");
        }
        check_filter(&gpu, &filled(&gpu, format, tiling), linear, |taps| {
            taps.iter().map(|(value, weight)| value * weight).sum()
        });
    });
}

#[test]
fn reductions_pick_from_each_format() {
    let gpu = gpu();
    let mut reduction =
        vk::SamplerReductionModeCreateInfo::default().reduction_mode(vk::SamplerReductionMode::MAX);
    let greatest = gpu.sampler(&sampler_info(vk::Filter::LINEAR).push_next(&mut reduction));
    each_image_format(&gpu, Feature::SAMPLED_IMAGE_FILTER_MINMAX, |format, tiling| {
        if format.kind() != Kind::Float {
            return assert!(gpu.instance.is_lavapipe(), "WGSL can't sample integers");
        }
        check_filter(&gpu, &filled(&gpu, format, tiling), greatest, |taps| {
            taps.iter().fold(f64::MIN, |most, tap| most.max(tap.0))
        });
    });
}

#[test]
fn comparisons_test_each_depth_format() {
    let gpu = gpu();
    let less =
        gpu.sampler(&sampler_info(vk::Filter::NEAREST).compare_enable(true).compare_op(vk::CompareOp::LESS));
    let points = Vec::from_iter(between_texels().1.into_iter().map(|[x, y, ..]| [x, y, 0.4, 0.0]));
    each_image_format(&gpu, Feature::SAMPLED_IMAGE_DEPTH_COMPARISON, |format, tiling| {
        if !format.aspects().contains(DEPTH) {
            return assert!(gpu.instance.is_lavapipe(), "it has no depth");
        }
        let view = ("texture_depth_2d", filled(&gpu, format, tiling).aspect_view(DEPTH));
        let found =
            gpu.look_up(view, Some(less), "vec4(textureSampleCompareLevel(t, s, p.xy, p.z))", &points);
        assert_eq!(
            found,
            Vec::from_iter(contents(format, DEPTH).1.iter().map(|depth| [f64::from(0.4 < depth[0]); 4]))
        );
    });
}
