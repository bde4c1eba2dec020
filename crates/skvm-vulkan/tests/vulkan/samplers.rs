//! Samplers: address modes, borders, filters, levels of detail, comparison and gathering.

use ash::vk::{self, BorderColor, Filter, SamplerAddressMode as Mode, SamplerMipmapMode as Mipmap};

use crate::harness::canvas::{Canvas, Layout, RGBA8, RGBA32F};
use crate::harness::descriptor::{combined, sampled, sampler, storage};
use crate::harness::geometry::{shaded_rect, vertex};
use crate::harness::gpu::Gpu;
use crate::harness::image::{COLOR, Image, image_info, sampler_info};
use crate::harness::shader::{OPTIONAL_IMAGE_INSTRUCTIONS, spirv, wgsl};
use crate::model::format::Format;
use crate::model::random::Random;
use crate::model::sampling::{assert_near, compare, compare_ops};

const TEXTURE_2D: &str = "texture_2d<f32>";
const AT_LEVEL: &str = "textureSampleLevel(t, s, p.xy, p.z)";
const TOLERANCE: f64 = 2.5 / 255.0;

/// Points up to two sizes beyond an image, at odd sixteenths of a texel: never on the edge between two.
fn scattered(size: [u32; 3]) -> Vec<[f32; 4]> {
    let mut random = Random(7);
    let mut coordinate = |size: u32| {
        (random.between(-16.0, 24.0) * size as f32).floor().mul_add(2.0, 1.0) / 16.0 / size as f32
    };
    (0..100).map(|_| [coordinate(size[0]), coordinate(size[1]), coordinate(size[2]), 0.0]).collect()
}

fn in_texels(point: &[f32], size: [u32; 3]) -> Vec<f64> {
    point.iter().zip(size).map(|(&coordinate, size)| f64::from(coordinate) * f64::from(size)).collect()
}

fn reds(texels: Vec<[f64; 4]>) -> Vec<f64> {
    texels.iter().map(|texel| texel[0]).collect()
}

/// An image of 16 × 16 whose levels each hold their own number.
fn numbered_levels(gpu: &Gpu) -> Image<'_> {
    let image = gpu.image(image_info(vk::Format::R32_SFLOAT, [16, 16]).mip_levels(5));
    (0..5).for_each(|level| image.write(COLOR, level, &vec![level as f32; 256 >> (2 * level)]));
    image
}

#[track_caller]
fn assert_levels(found: Vec<[f64; 4]>, wanted: &[f64], tolerance: f64) {
    assert_near(&found, &Vec::from_iter(wanted.iter().map(|&level| [level, 0.0, 0.0, 1.0])), tolerance);
}

#[test]
fn each_address_mode_applies_to_its_own_axis() {
    let gpu = Gpu::with(&["VK_KHR_sampler_mirror_clamp_to_edge", "sampler_mirror_clamp_to_edge"]);
    let shapes = [
        (image_info(RGBA8, [5]), "texture_1d<f32>", "textureSampleLevel(t, s, p.x, 0)"),
        (image_info(RGBA8, [5, 4]), TEXTURE_2D, "textureSampleLevel(t, s, p.xy, 0)"),
        (image_info(RGBA8, [4, 3, 5]), "texture_3d<f32>", "textureSampleLevel(t, s, p.xyz, 0)"),
    ];
    for (axes, (info, texture, expression)) in (1..).zip(shapes) {
        let image = gpu.image(info);
        let (level, view) = (image.randomize(0), image.view());
        let points = scattered(level.size);
        for (first, filter) in (0..5).flat_map(|first| [(first, Filter::NEAREST), (first, Filter::LINEAR)]) {
            let modes = [0, 1, 2].map(|axis| Mode::from_raw((first + axis) % 5));
            let info = sampler_info(filter)
                .address_mode_u(modes[0])
                .address_mode_v(modes[1])
                .address_mode_w(modes[2]);
            let sampler = gpu.sampler(&info.border_color(BorderColor::FLOAT_OPAQUE_WHITE));
            let wanted = points
                .iter()
                .map(|point| level.filter(&in_texels(&point[..axes], level.size), filter, modes, [1.0; 4]));
            println!("{texture}, {filter:?}, {modes:?}:");
            assert_near(
                &gpu.look_up((texture, view), Some(sampler), expression, &points),
                &Vec::from_iter(wanted),
                TOLERANCE,
            );
        }
    }
}

fn border(gpu: &Gpu, format: vk::Format, info: vk::SamplerCreateInfo) -> [f64; 4] {
    let image = gpu.image(image_info(format, [2, 2]));
    let texture = format!("texture_2d<{}>", image.format.kind().wgsl());
    let sampler = gpu.sampler(&info.address_mode_u(Mode::CLAMP_TO_BORDER));
    // WGSL samples integers only by gathering them.
    let components = [0, 1, 2, 3].map(|component| format!("textureGather({component}, t, s, p.xy).x"));
    gpu.look_up(
        (&texture, image.view()),
        Some(sampler),
        &format!("vec4({})", components.join(", ")),
        &[[-2.0, 0.5, 0.0, 0.0]],
    )[0]
}

#[test]
fn each_standard_border_has_its_colour() {
    let gpu = Gpu::new();
    for raw in 0..6 {
        let format = [RGBA8, vk::Format::R8G8B8A8_UINT][raw % 2];
        let info = sampler_info(Filter::NEAREST).border_color(BorderColor::from_raw(raw as i32));
        assert_eq!(border(&gpu, format, info), [[0.0; 4], [0.0, 0.0, 0.0, 1.0], [1.0; 4]][raw / 2]);
    }
}

#[test]
fn a_border_can_have_any_colour() {
    let gpu = Gpu::with(&[
        "VK_EXT_custom_border_color",
        "custom_border_colors",
        "custom_border_color_without_format",
    ]);
    let cases = [
        (RGBA32F, BorderColor::FLOAT_CUSTOM_EXT, [0.25, -2.0, 7.5, 0.5]),
        (vk::Format::R16G16B16A16_SINT, BorderColor::INT_CUSTOM_EXT, [-3.0, 400.0, 0.0, 9.0]),
    ];
    for (format, kind, color) in cases {
        for named in [format, vk::Format::UNDEFINED] {
            let value = vk::ClearColorValue { uint32: Format::of(format).kind().bits(color) };
            let mut custom =
                vk::SamplerCustomBorderColorCreateInfoEXT::default().custom_border_color(value).format(named);
            assert_eq!(
                border(&gpu, format, sampler_info(Filter::NEAREST).border_color(kind).push_next(&mut custom)),
                color
            );
        }
    }
}

#[test]
fn a_border_is_swizzled_as_a_texel_is() {
    use vk::ComponentSwizzle as Swizzle;
    let gpu = Gpu::with(&[
        "VK_EXT_border_color_swizzle",
        "border_color_swizzle",
        "border_color_swizzle_from_image",
        "custom_border_colors",
    ]);
    let components = vk::ComponentMapping { r: Swizzle::A, g: Swizzle::R, b: Swizzle::ONE, a: Swizzle::B };
    let view = gpu.view(&gpu.image(image_info(RGBA32F, [2, 2])).view_info().components(components));
    let cases = [
        (BorderColor::FLOAT_OPAQUE_BLACK, [1.0, 0.0, 1.0, 0.0]),
        (BorderColor::FLOAT_CUSTOM_EXT, [0.5, 0.25, 1.0, 0.75]),
    ];
    for (color, wanted) in cases {
        // The sampler may repeat the view's swizzle, but needn't.
        for is_repeated in [false, true] {
            let mut custom = vk::SamplerCustomBorderColorCreateInfoEXT::default()
                .custom_border_color(vk::ClearColorValue { float32: [0.25, 0.125, 0.75, 0.5] })
                .format(RGBA32F);
            let mut mapping =
                vk::SamplerBorderColorComponentMappingCreateInfoEXT::default().components(components);
            let mut info = sampler_info(Filter::NEAREST)
                .address_mode_u(Mode::CLAMP_TO_BORDER)
                .border_color(color)
                .push_next(&mut custom);
            if is_repeated {
                info = info.push_next(&mut mapping);
            }
            let found =
                gpu.look_up((TEXTURE_2D, view), Some(gpu.sampler(&info)), AT_LEVEL, &[[-2.0, 0.5, 0.0, 0.0]]);
            assert_eq!(found, [wanted], "{color:?}");
        }
    }
}

#[test]
fn the_level_of_detail_chooses_between_the_two_filters() {
    let gpu = Gpu::new();
    let image = gpu.image_of(image_info(vk::Format::R8_UNORM, [2, 1]), &[0u8, 255]);
    let points = [-1.0, 0.0, 0.25].map(|lod| [0.375, 0.5, lod, 0.0]);
    for (info, wanted) in [
        (sampler_info(Filter::NEAREST).mag_filter(Filter::LINEAR), [0.25, 0.25, 0.0]),
        (sampler_info(Filter::NEAREST).min_filter(Filter::LINEAR), [0.0, 0.0, 0.25]),
    ] {
        assert_levels(
            gpu.look_up((TEXTURE_2D, image.view()), Some(gpu.sampler(&info)), AT_LEVEL, &points),
            &wanted,
            TOLERANCE,
        );
    }
}

#[test]
fn levels_are_picked_or_blended_after_the_bias_and_the_clamp() {
    let gpu = Gpu::new();
    let (view, lods) = (numbered_levels(&gpu).view(), [-3.0, 0.25, 0.75, 1.0, 2.375, 3.625, 9.0]);
    let points = lods.map(|lod| [0.5, 0.5, lod, 0.0]);
    for (bias, least, most) in [(0.0, 0.0, vk::LOD_CLAMP_NONE), (1.0, 0.0, 3.25), (-1.0, 0.75, 8.0)] {
        for mode in [Mipmap::NEAREST, Mipmap::LINEAR] {
            let info = sampler_info(Filter::NEAREST)
                .mipmap_mode(mode)
                .mip_lod_bias(bias)
                .min_lod(least)
                .max_lod(most);
            let exact = lods.map(|lod| f64::from((lod + bias).clamp(least, most).min(4.0)));
            let wanted = if mode == Mipmap::NEAREST { exact.map(f64::round) } else { exact };
            println!("{mode:?}, a bias of {bias}, from {least} to {most}:");
            assert_levels(
                gpu.look_up((TEXTURE_2D, view), Some(gpu.sampler(&info)), AT_LEVEL, &points),
                &wanted,
                0.01,
            );
        }
    }
}

#[test]
fn weights_and_biases_are_as_fine_and_as_large_as_the_limits_say() {
    let gpu = Gpu::new();
    let info = sampler_info(Filter::LINEAR).mipmap_mode(Mipmap::LINEAR);
    let (view, linear) = (numbered_levels(&gpu).view(), Some(gpu.sampler(&info)));
    let step = 0.5f32.powi(gpu.limits.mipmap_precision_bits as i32);
    let found = gpu.look_up((TEXTURE_2D, view), linear, AT_LEVEL, &[[0.5, 0.5, 1.0 + 3.0 * step, 0.0]]);
    assert_levels(found, &[f64::from(1.0 + 3.0 * step)], f64::from(step) / 2.0);

    let ramp = gpu.image_of(image_info(vk::Format::R32_SFLOAT, [2, 1]), &[0f32, 1.0]);
    let step = 0.5f32.powi(gpu.limits.sub_texel_precision_bits as i32);
    let found =
        gpu.look_up((TEXTURE_2D, ramp.view()), linear, AT_LEVEL, &[[0.25 + 1.5 * step, 0.5, 0.0, 0.0]]);
    assert_levels(found, &[f64::from(3.0 * step)], f64::from(step) / 2.0);

    let bias = gpu.limits.max_sampler_lod_bias;
    let biased = Some(gpu.sampler(&info.mip_lod_bias(bias)));
    assert_levels(
        gpu.look_up((TEXTURE_2D, view), biased, AT_LEVEL, &[[0.5, 0.5, 2.0 - bias, 0.0]]),
        &[2.0],
        0.01,
    );
}

#[test]
fn the_longer_gradient_sets_the_level() {
    let gpu = Gpu::new();
    let sampler = gpu.sampler(&sampler_info(Filter::NEAREST).mipmap_mode(Mipmap::LINEAR));
    let gradients = [[1.0, 0.0, 0.0, 1.0], [4.0, 0.0, 0.0, 1.0], [0.0, -2.0, 1.0, 0.0], [0.5, 0.0, 0.0, 8.0]];
    let expression = "textureSampleGrad(t, s, vec2(0.5), p.xy / 16, p.zw / 16)";
    let found =
        gpu.look_up((TEXTURE_2D, numbered_levels(&gpu).view()), Some(sampler), expression, &gradients);
    assert_levels(found, &[0.0, 2.0, 1.0, 3.0], 0.1);
}

#[test]
fn a_fragment_shader_finds_its_level_from_its_neighbours() {
    let gpu = Gpu::new();
    let canvas = Canvas::new(&gpu, Layout::color(RGBA32F));
    let mut state = canvas.state();
    let trilinear = gpu.sampler(&sampler_info(Filter::NEAREST).mipmap_mode(Mipmap::LINEAR));
    state.set = gpu.set(&[sampled(numbered_levels(&gpu).view()), sampler(trilinear)]);
    state.fragment = Some(wgsl(
        "@group(0) @binding(0) var t: texture_2d<f32>;
         @group(0) @binding(1) var s: sampler;
         @fragment fn main(@location(0) color: vec4f) -> @location(0) vec4f {
             let uv = color.xy;
             return vec4(textureSample(t, s, uv).r, textureSample(t, s, uv * 4).r, textureSampleBias(t, s, uv, 1.5).r, 1);
         }",
    ));
    // The pixels beside the diagonal have neighbours outside their own triangle.
    canvas.draw(
        &state,
        &shaded_rect([0.0, 0.0, 8.0, 8.0], |x, y| vertex([x, y, 0.5], [x / 8.0, y / 8.0, 0.0, 0.0])),
    );
    assert_near(&canvas.pixels(), &[[1.0, 3.0, 2.5, 1.0]; 64], 0.1);
}

#[test]
fn anisotropy_keeps_the_detail_across_the_long_gradient() {
    let gpu = Gpu::with(&["sampler_anisotropy"]);
    // Rows are black and white in turn, and every smaller level is grey.
    let image = gpu.image(image_info(vk::Format::R8_UNORM, [64, 64]).mip_levels(7));
    image.clear([0.5f32.to_bits(); 4]);
    image.write(COLOR, 0, &Vec::from_iter((0..64 * 64).map(|index| (index / 64 % 2 * 255) as u8)));
    let most = gpu.limits.max_sampler_anisotropy;
    let points = [32.5, 33.5].map(|y| [0.5, y / 64.0, most / 2.0 / 64.0, 1.0 / 64.0]);
    let expression = "textureSampleGrad(t, s, p.xy, vec2(p.z, 0), vec2(0, p.w))";
    for (is_enabled, wanted) in [(false, [0.5, 0.5]), (true, [0.0, 1.0])] {
        let info = sampler_info(Filter::LINEAR)
            .mipmap_mode(Mipmap::LINEAR)
            .anisotropy_enable(is_enabled)
            .max_anisotropy(most);
        assert_levels(
            gpu.look_up((TEXTURE_2D, image.view()), Some(gpu.sampler(&info)), expression, &points),
            &wanted,
            0.2,
        );
    }
}

#[test]
fn a_shader_can_set_the_least_level() {
    let gpu = Gpu::with(OPTIONAL_IMAGE_INSTRUCTIONS);
    let values = gpu.buffer(&[[2.0f32 / 16.0, 0.0, 0.0, 0.0], [2.0 / 16.0, 3.0, 0.0, 0.0]]);
    let image = combined(numbered_levels(&gpu).view(), gpu.sampler(&sampler_info(Filter::NEAREST)));
    gpu.dispatch(&spirv("images", "least_level"), &[storage(&values), image], 2);
    assert_eq!(values.read::<[f32; 4]>(), [[1.0, 0.0, 0.0, 1.0], [3.0, 0.0, 0.0, 1.0]]);
}

#[test]
fn unnormalized_coordinates_count_texels() {
    let gpu = Gpu::new();
    let image = gpu.image(image_info(RGBA8, [5, 3]));
    let (level, points) =
        (image.randomize(0), [[3.25, 1.75, 0.0, 0.0], [0.75, 2.25, 0.0, 0.0], [9.0, -4.0, 0.0, 0.0]]);
    for filter in [Filter::NEAREST, Filter::LINEAR] {
        let sampler = gpu.sampler(&sampler_info(filter).unnormalized_coordinates(true).max_lod(0.0));
        let wanted = points.map(|point| level.filter_clamped(&in_texels(&point[..2], [1; 3]), filter));
        assert_near(
            &gpu.look_up((TEXTURE_2D, image.view()), Some(sampler), AT_LEVEL, &points),
            &wanted,
            TOLERANCE,
        );
    }
}

#[test]
fn each_comparison_is_made_before_filtering() {
    let gpu = Gpu::new();
    let image = gpu.image_of(image_info(vk::Format::D32_SFLOAT, [2, 1]), &[0.25f32, 0.75]);
    let points = [0.125, 0.25, 0.5, 0.75, 0.875].map(|reference| [0.375, 0.5, reference, 0.0]);
    let expression = "vec4(textureSampleCompareLevel(t, s, p.xy, p.z), 0, 0, 1)";
    for op in compare_ops() {
        let sampler = gpu.sampler(&sampler_info(Filter::LINEAR).compare_enable(true).compare_op(op));
        let wanted = points.map(|[_, _, reference, _]| {
            0.75 * f64::from(compare(op, reference, 0.25)) + 0.25 * f64::from(compare(op, reference, 0.75))
        });
        assert_levels(
            gpu.look_up(("texture_depth_2d", image.view()), Some(sampler), expression, &points),
            &wanted,
            TOLERANCE,
        );
    }
}

#[test]
fn a_reduction_takes_the_least_or_the_greatest_of_the_footprint() {
    let gpu = Gpu::with(&["VK_EXT_sampler_filter_minmax", "sampler_filter_minmax"]);
    let limits = gpu.instance.extended_properties::<vk::PhysicalDeviceSamplerFilterMinmaxProperties>();
    assert_eq!(
        [limits.filter_minmax_single_component_formats, limits.filter_minmax_image_component_mapping],
        [vk::TRUE; 2]
    );
    let image = gpu.image_of(image_info(vk::Format::R32_SFLOAT, [2, 2]), &[3f32, 1.0, 4.0, 2.0]);
    let swizzle = vk::ComponentMapping::default().r(vk::ComponentSwizzle::ZERO).g(vk::ComponentSwizzle::R);
    let view = gpu.view(&image.view_info().components(swizzle));
    // A texel whose weight is zero takes no part.
    let points = [[0.5, 0.5, 0.0, 0.0], [0.25, 0.5, 0.0, 0.0]];
    for (mode, wanted) in
        [(vk::SamplerReductionMode::MIN, [1.0, 3.0]), (vk::SamplerReductionMode::MAX, [4.0, 4.0])]
    {
        let mut reduction = vk::SamplerReductionModeCreateInfo::default().reduction_mode(mode);
        let sampler = gpu.sampler(&sampler_info(Filter::LINEAR).push_next(&mut reduction));
        assert_eq!(
            gpu.look_up((TEXTURE_2D, view), Some(sampler), AT_LEVEL, &points),
            wanted.map(|green| [0.0, green, 0.0, 1.0])
        );
    }
}

/// An image of 128 × 128 whose texels hold `1000 × y + x`.
fn numbered_texels(gpu: &Gpu) -> vk::ImageView {
    let texels = Vec::from_iter((0..128 * 128).map(|index| (index / 128 * 1000 + index % 128) as f32));
    gpu.image_of(image_info(vk::Format::R32_SFLOAT, [128, 128]), &texels).view()
}

/// What a gather finds when the top left texel of its four is this one.
fn gathered(x: i32, y: i32) -> [f32; 4] {
    [(0, 1), (1, 1), (1, 0), (0, 0)].map(|(right, down)| (1000 * (y + down) + x + right) as f32)
}

#[test]
fn a_constant_offset_moves_a_lookup_by_whole_texels() {
    let gpu = Gpu::new();
    let (view, nearest) = (numbered_texels(&gpu), Some(gpu.sampler(&sampler_info(Filter::NEAREST))));
    let (least, most) = (gpu.limits.min_texel_offset, gpu.limits.max_texel_offset as i32);
    let expression = format!("textureSampleLevel(t, s, p.xy / 128, 0, vec2({least}, {most}))");
    let found = gpu.look_up((TEXTURE_2D, view), nearest, &expression, &[[64.5, 60.5, 0.0, 0.0]]);
    assert_eq!(reds(found), [f64::from(1000 * (60 + most) + 64 + least)]);

    let found = gpu.look_up(
        (TEXTURE_2D, view),
        nearest,
        "textureGather(0, t, s, p.xy / 128, vec2(2, -3))",
        &[[10.0, 20.0, 0.0, 0.0]],
    );
    assert_eq!(found, [gathered(11, 16).map(f64::from)]);
}

#[test]
fn a_gather_takes_a_computed_offset_or_four_constant_ones() {
    let gpu = Gpu::with(OPTIONAL_IMAGE_INSTRUCTIONS);
    let image = combined(numbered_texels(&gpu), gpu.sampler(&sampler_info(Filter::NEAREST)));
    let (least, most) = (gpu.limits.min_texel_gather_offset, gpu.limits.max_texel_gather_offset as i32);
    let values = gpu.buffer(&[[0.5, 0.5, least as f32, most as f32], [0.5, 0.5, most as f32, least as f32]]);
    gpu.dispatch(&spirv("images", "gather_at_offset"), &[storage(&values), image], 2);
    assert_eq!(values.read::<[f32; 4]>(), [gathered(63 + least, 63 + most), gathered(63 + most, 63 + least)]);

    let values = gpu.buffer(&[0.5f32; 4]);
    gpu.dispatch(&spirv("images", "gather_at_offsets"), &[storage(&values), image], 1);
    assert_eq!(
        values.read::<f32>(),
        [(-2, 0), (3, 1), (0, -4), (5, 5)].map(|(x, y)| gathered(63 + x, 63 + y)[3])
    );
}
