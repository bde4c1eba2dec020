//! Blending, write masks, and the way that pixels get from and to the caller's memory.

use skvm::Arg;
use skvm::pixel::{Component, Format};
use skvm_raster::{
    Attachment, Attribute, Blend, BlendFactor, BlendOp, Draw, LogicOp, Pass, Renderer, Samples,
};

use crate::canvas::*;

const SOURCE: Color = [0.5, 2.0, 3.0, 0.25];
const DESTINATION: Color = [4.0, 1.0, 8.0, 0.875];

fn blended(blend: Blend) -> Color {
    let (under, over) = (flat(), pipeline(spirv!("dual.frag")).blend(0, blend));
    let vertices = [DESTINATION, SOURCE].map(|color| everywhere(0.5, color));
    let draws = [draw(&under, &vertices[0]), draw(&over, &vertices[1]).blend_constant([5.0, 6.0, 7.0, 9.0])];
    Canvas { size: [1, 1], ..CANVAS }.render(&draws).pixel(0, 0)
}

#[test]
fn every_blend_factor_works() {
    use BlendFactor::*;
    let scaled = |factor: Color| [0, 1, 2, 3].map(|i| SOURCE[i] * factor[i]);
    let by = |factor| blended(Blend::new(factor, BlendOp::Add, Zero));
    for (factor, complement, value) in [
        (One, Zero, ONE),
        (SrcColor, OneMinusSrcColor, SOURCE),
        (DstColor, OneMinusDstColor, DESTINATION),
        (SrcAlpha, OneMinusSrcAlpha, [0.25; 4]),
        (DstAlpha, OneMinusDstAlpha, [0.875; 4]),
        (ConstantColor, OneMinusConstantColor, [5.0, 6.0, 7.0, 9.0]),
        (ConstantAlpha, OneMinusConstantAlpha, [9.0; 4]),
        (Src1Color, OneMinusSrc1Color, [0.25, 3.0, 2.0, 0.5]),
        (Src1Alpha, OneMinusSrc1Alpha, [0.5; 4]),
    ] {
        assert_eq!(
            [by(factor), by(complement)],
            [scaled(value), scaled(value.map(|x| 1.0 - x))],
            "{factor:?}"
        );
    }
    assert_eq!(by(SrcAlphaSaturate), scaled([0.125, 0.125, 0.125, 1.0]));
}

#[test]
fn every_blend_op_works() {
    for (op, want) in [
        (BlendOp::Add, [1.5, 2.25, 5.0]),
        (BlendOp::Subtract, [-0.5, 1.75, 1.0]),
        (BlendOp::ReverseSubtract, [0.5, -1.75, -1.0]),
        (BlendOp::Min, [0.5, 1.0, 3.0]),
        (BlendOp::Max, [4.0, 2.0, 8.0]),
    ] {
        let blend = Blend::new(BlendFactor::One, op, BlendFactor::SrcAlpha);
        let [red, green, blue, alpha] =
            blended(blend.alpha(BlendFactor::Zero, BlendOp::Add, BlendFactor::One));
        assert_eq!(([red, green, blue], alpha), (want, 0.875), "{op:?}");
    }
}

fn render_pixel(format: Format, before: [u8; 4], draw: &Draw<'_>) -> [u8; 4] {
    on_every_backend(|renderer| {
        let mut pixel = before;
        renderer
            .render(
                &Pass::new(1, 1).color(0, Attachment::new(format, Arg::write(&mut pixel))).draw(draw.clone()),
            )
            .unwrap();
        pixel
    })
}

#[test]
fn fixed_point_blending_clamps_first_and_srgb_blends_in_linear_light() {
    let (pipeline, vertices) = (flat().blend(0, Blend::ALPHA), everywhere(0.5, [7.0, -3.0, 0.0, 0.5]));
    assert_eq!(
        render_pixel(Format::R8G8B8A8_UNORM, [1, 200, 0, 255], &draw(&pipeline, &vertices)),
        [128, 100, 0, 255]
    );
    assert_eq!(
        render_pixel(Format::R8G8B8A8_SRGB, [0, 255, 0, 255], &draw(&pipeline, &vertices)),
        [188, 188, 0, 255]
    );
}

#[test]
fn srgb_shows_through_an_opaque_source_only_if_the_blend_says_so() {
    use BlendFactor::*;
    let over_green = |blend, alpha| {
        let (pipeline, vertices) = (flat().blend(0, blend), everywhere(0.5, [1.0, 0.0, 0.0, alpha]));
        render_pixel(Format::R8G8B8A8_SRGB, [0, 255, 0, 51], &draw(&pipeline, &vertices))
    };
    assert_eq!(over_green(Blend::ALPHA, 1.0), [255, 0, 0, 255]);
    assert_eq!(over_green(Blend::PREMULTIPLIED, 0.999), [255, 3, 0, 255]);
    assert_eq!(over_green(Blend::ADD, 1.0), [255, 255, 0, 255]);
    assert_eq!(over_green(Blend::ALPHA.alpha(Zero, BlendOp::Add, One), 1.0), [255, 0, 0, 51]);
    assert_eq!(over_green(Blend::new(DstAlpha, BlendOp::Add, OneMinusSrcAlpha), 1.0), [124, 0, 0, 51]);
}

#[test]
fn opaque_and_translucent_fragments_in_one_block_blend_with_srgb_as_each_does_alone() {
    let pipeline = pipeline(spirv!("smooth.frag")).blend(0, Blend::ALPHA);
    let (format, red) = (Format::R8G8B8A8_SRGB, [255u8, 0, 0, 51]);
    // Alpha is 0.25, 0.75, 1.25 and 1.75 at the pixels' centres.
    let mut ramp = everywhere(0.5, [0.0; 4]);
    ramp[2][1][3] = 4.0;
    let got = on_every_backend(|renderer| {
        let mut pixels = [red; 4];
        let pass = Pass::new(4, 1).color(0, Attachment::new(format, Arg::write(&mut pixels)));
        renderer.render(&pass.draw(draw(&pipeline, &ramp))).unwrap();
        pixels
    });
    let alone = |alpha| render_pixel(format, red, &draw(&pipeline, &everywhere(0.5, [0.0, 0.0, 0.0, alpha])));
    assert_eq!(got, [0.25, 0.75, 1.0, 1.0].map(alone));
    assert_eq!(got.map(|[red, ..]| red), [225, 137, 0, 0]);
}

#[test]
fn snorm_blend_factors_are_clamped() {
    use BlendFactor::*;
    let vertices = everywhere(0.5, [-3.0; 4]);
    // Each factor is 2 or 1.25 before it is clamped to 1.
    let before = [(-32i8).cast_unsigned(); 4];
    for factor in [
        OneMinusSrcColor,
        OneMinusSrcAlpha,
        OneMinusDstColor,
        OneMinusDstAlpha,
        OneMinusConstantColor,
        OneMinusConstantAlpha,
        OneMinusSrc1Color,
        OneMinusSrc1Alpha,
    ] {
        let pipeline = pipeline(spirv!("dual.frag")).blend(0, Blend::new(Zero, BlendOp::Add, factor));
        let draw = draw(&pipeline, &vertices).blend_constant([-3.0; 4]);
        assert_eq!(render_pixel(Format::R8G8B8A8_SNORM, before, &draw), before, "{factor:?}");
    }
}

#[test]
fn sources_and_constants_are_clamped_to_a_normalized_format() {
    use BlendFactor::*;
    let color = [3.0, -3.0, f32::NAN, 1.0];
    let (vertices, reversed) = (everywhere(0.5, color), everywhere(0.5, [1.0, f32::NAN, -3.0, 3.0]));
    for (factor, vertices) in [(SrcColor, &vertices), (ConstantColor, &vertices), (Src1Color, &reversed)] {
        let pipeline = pipeline(spirv!("dual.frag")).blend(0, Blend::new(Zero, BlendOp::Add, factor));
        let draw = draw(&pipeline, vertices).blend_constant(color);
        assert_eq!(render_pixel(Format::R8G8B8A8_UNORM, [20; 4], &draw), [20, 0, 0, 20], "{factor:?}");
        assert_eq!(render_pixel(Format::R8G8B8A8_SNORM, [20; 4], &draw), [20, 236, 0, 20], "{factor:?}");
    }
}

#[test]
fn every_logic_op_works_and_turns_blending_off() {
    use LogicOp::*;
    let vertices = everywhere(0.5, [3.0 / 255.0; 4]);
    // With a source of 0b0011 and a destination of 0b0101, the low bits are the op's number in Vulkan.
    for (number, op) in (0u8..).zip([
        Clear,
        And,
        AndReverse,
        Copy,
        AndInverted,
        NoOp,
        Xor,
        Or,
        Nor,
        Equivalent,
        Invert,
        OrReverse,
        CopyInverted,
        OrInverted,
        Nand,
        Set,
    ]) {
        let pipeline = adding().logic_op(op).write_mask(0, [true, true, false, true]);
        let want = number | if number >= 8 { 0xF0 } else { 0 };
        assert_eq!(
            render_pixel(Format::R8G8B8A8_UNORM, [5; 4], &draw(&pipeline, &vertices)),
            [want, want, 5, want],
            "{op:?}"
        );
    }
}

#[test]
fn logic_ops_apply_to_integers_but_not_to_floats_or_srgb() {
    let pipeline = adding().logic_op(LogicOp::Xor);
    for (format, color, want) in [
        (Format::R8G8B8A8_UINT, f32::from_bits(3), [6; 4]),
        (Format::R8G8B8A8_SNORM, 1.0, [0x7A; 4]),
        (Format::R8G8B8A8_SRGB, 0.0, [0; 4]),
        (Format::R32_SFLOAT, 0.0, [0; 4]),
    ] {
        assert_eq!(
            render_pixel(format, [5; 4], &draw(&pipeline, &everywhere(0.5, [color; 4]))),
            want,
            "{format}"
        );
    }
}

#[test]
fn alpha_becomes_one_after_it_has_decided_coverage() {
    let pipeline = flat().alpha_to_coverage(true).alpha_to_one(true);
    let picture = MULTISAMPLED.render(&[draw(&pipeline, &everywhere(0.5, [0.5; 4]))]);
    assert_eq!([0, 1, 2, 3].map(|sample| picture.sample(0, 0, sample)[3]), [1.0, 1.0, 0.0, 0.0]);
}

/// Each format feeds a colour to the vertex shader, and receives it from the fragment shader.
#[test]
fn every_colour_format_works_as_an_attribute_and_as_an_attachment() {
    let positions = everywhere(0.5, ONE);
    let shaders = [shader(spirv!("plain.vert")), shader(spirv!("flat.frag"))];
    let mut renderer = Renderer::new();
    for &format in
        Format::ALL.iter().filter(|format| !format.has(Component::Depth) && !format.has(Component::Stencil))
    {
        // These bits are a finite value in every format, and the only way to write that value.
        let texel = &[0x35u8, 0x33, 0x37, 0x3C].repeat(4)[..format.size() as usize];
        let pipeline =
            linked(&shaders[0], &shaders[1]).attribute(1, Attribute::new(format).buffer(1).per_instance());
        let draw = Draw::new(&pipeline, 0..3).vertex_buffers(&[Arg::read(&positions), Arg::read(texel)]);
        let mut pixel = vec![0u8; texel.len()];
        renderer
            .render(&Pass::new(1, 1).color(0, Attachment::new(format, Arg::write(&mut pixel))).draw(draw))
            .unwrap();
        assert_eq!(pixel, texel, "{format}");
    }
}

#[test]
fn a_write_mask_names_channels_and_not_bytes() {
    let (pipeline, vertices) = (flat().write_mask(0, [true, false, false, true]), everywhere(0.5, ONE));
    assert_eq!(
        render_pixel(Format::B8G8R8A8_UNORM, [1, 2, 3, 4], &draw(&pipeline, &vertices)),
        [1, 2, 255, 255]
    );
}

/// Texels of 1 to 16 bytes, at an odd address, in a buffer that ends with the last of them.
#[test]
fn only_drawn_pixels_change_whatever_their_size() {
    use Format::*;
    let (width, height) = (67, 66);
    let (pipeline, vertices) = (flat(), everywhere(0.5, [0.0; 4]));
    for format in
        [R8_UNORM, R5G6B5_UNORM_PACK16, R8G8B8_UNORM, R16G16B16_UNORM, R32G32B32_SFLOAT, R32G32B32A32_SFLOAT]
    {
        let (size, stride) = (format.size(), width * format.size() + 5);
        let before =
            Vec::from_iter((0..1 + stride * (height - 1) + width * size).map(|i| (i % 250 + 1) as u8));
        let after = on_every_backend(|renderer| {
            let mut bytes = before.clone();
            let pass = Pass::new(width, height)
                .color(0, Attachment::new(format, Arg::write(&mut bytes[1..])).row_stride(stride as usize));
            renderer.render(&pass.draw(draw(&pipeline, &vertices).scissor(3..999, 61..999))).unwrap();
            bytes
        });
        for (i, (&before, &after)) in (0..).zip(before[1..].iter().zip(&after[1..])) {
            let is_drawn = (3..width).contains(&(i % stride / size)) && i / stride >= 61;
            assert_eq!(after, if is_drawn { 0 } else { before }, "byte {i} of {format}");
        }
    }
}

#[test]
fn a_resolve_averages_colours_and_takes_the_first_of_integers() {
    let resolved = |format| {
        on_every_backend(|renderer| {
            let (mut samples, mut resolved) = ([[10u8, 7], [20, 7], [30, 7], [60, 7]], [0u8; 3]);
            let attachment =
                Attachment::new(format, Arg::write(&mut samples)).resolve_to(Arg::write(&mut resolved));
            renderer
                .render(&Pass::new(1, 2).samples(Samples::Four).color(0, attachment.resolve_row_stride(2)))
                .unwrap();
            (samples[0], resolved)
        })
    };
    assert_eq!(resolved(Format::R8_UNORM), ([10, 7], [30, 0, 7]));
    assert_eq!(resolved(Format::R8_UINT), ([10, 7], [10, 0, 7]));
}
