//! The depth and stencil tests, and depth bias.

use skvm::Arg;
use skvm::pixel::Format;
use skvm_raster::{Attachment, CompareOp, Pass, Pipeline, Stencil, StencilOp, Viewport};

use crate::canvas::*;

const DEPTH_FORMATS: [Format; 4] =
    [Format::D16_UNORM, Format::D24_UNORM_S8_UINT, Format::D32_SFLOAT, Format::D32_SFLOAT_S8_UINT];

#[test]
fn every_comparison_works_in_every_format() {
    use CompareOp::*;
    let first = flat().depth_test(Always).depth_write(true);
    let base = everywhere(0.5, [0.0; 4]);
    let candidates = [(0.4, 1.0), (0.5, 2.0), (0.6, 4.0)].map(|(depth, bit)| everywhere(depth, [bit; 4]));
    // Vulkan numbers them so that the bits mean less, equal and greater.
    for (bits, compare) in
        (0u8..).zip([Never, Less, Equal, LessOrEqual, Greater, NotEqual, GreaterOrEqual, Always])
    {
        let second = adding().depth_test(compare);
        for depth_stencil in DEPTH_FORMATS {
            let picture = Canvas { depth_stencil, ..CANVAS }
                .render(&[draw(&first, &base), draw(&second, candidates.as_flattened())]);
            assert_eq!(picture.pixel(5, 5)[0], f32::from(bits), "{compare:?} in {depth_stencil}");
        }
    }
}

#[test]
fn a_bias_of_one_unit_is_resolved_in_every_format() {
    let pipeline = adding().depth_test(CompareOp::Less).depth_write(true);
    for (depth_stencil, depth) in
        DEPTH_FORMATS.into_iter().flat_map(|format| [0.01, 0.5, 0.9].map(|depth| (format, depth)))
    {
        let vertices = everywhere(depth, ONE);
        let draws = [0.0, 0.0, -1.0].map(|units| draw(&pipeline, &vertices).depth_bias(units, 0.0, 0.0));
        assert_eq!(
            Canvas { depth_stencil, ..CANVAS }.render(&draws).pixel(0, 0)[0],
            2.0,
            "{depth} in {depth_stencil}"
        );
    }
}

#[test]
fn the_slope_bias_takes_the_steeper_direction_and_is_clamped() {
    let (pipeline, mut vertices) = (probe(1), everywhere(0.1, ONE));
    (vertices[1][0][2], vertices[2][0][2]) = (0.1 + 32.0 * 0.02, 0.1 + 32.0 * 0.01);
    let depth = |slope, clamp| {
        CANVAS.render(&[draw(&pipeline, &vertices).depth_bias(0.0, slope, clamp)]).pixel(0, 0)[2]
    };
    assert_near(
        [depth(0.0, 0.0), depth(2.0, 0.0), depth(2.0, 0.01), depth(-2.0, -0.03)],
        [0.115, 0.155, 0.125, 0.085],
    );
}

/// What a front face at depth 0.5 leaves of four stencil values, of which the last is nearer.
fn stencil_after(front: Stencil, is_reversed: bool) -> [u8; 4] {
    let back = Stencil::new(CompareOp::Always).on_pass(StencilOp::Replace);
    let (pipeline, mut vertices) =
        (flat().depth_test(CompareOp::Less).stencil(front, back), everywhere(0.5, ONE));
    if is_reversed {
        vertices.reverse();
    }
    let texels = on_every_backend(|renderer| {
        let mut texels = [0x00FF_FFFFu32, 0x35FF_FFFF, 0xFFFF_FFFF, 0x3500_0001];
        let pass = Pass::new(4, 1)
            .depth_stencil(Attachment::new(Format::D24_UNORM_S8_UINT, Arg::write(&mut texels)));
        renderer.render(&pass.draw(draw(&pipeline, &vertices).stencil_reference(0x15, 0x77))).unwrap();
        texels
    });
    assert_eq!(texels.map(|texel| texel & 0xFF_FFFF), [0xFF_FFFF, 0xFF_FFFF, 0xFF_FFFF, 1]);
    texels.map(|texel| (texel >> 24) as u8)
}

#[test]
fn every_stencil_op_works() {
    for (op, want) in [
        (StencilOp::Keep, [0x00, 0x35, 0xFF]),
        (StencilOp::Zero, [0x00; 3]),
        (StencilOp::Replace, [0x15; 3]),
        (StencilOp::IncrementAndClamp, [0x01, 0x36, 0xFF]),
        (StencilOp::DecrementAndClamp, [0x00, 0x34, 0xFE]),
        (StencilOp::Invert, [0xFF, 0xCA, 0x00]),
        (StencilOp::IncrementAndWrap, [0x01, 0x36, 0x00]),
        (StencilOp::DecrementAndWrap, [0xFF, 0x34, 0xFE]),
    ] {
        assert_eq!(stencil_after(Stencil::new(CompareOp::Always).on_pass(op), false)[..3], want, "{op:?}");
    }
}

#[test]
fn the_stencil_op_depends_on_both_tests_the_masks_and_the_face() {
    let stencil = Stencil::new(CompareOp::Equal).compare_mask(0x0F).write_mask(0xF7);
    let stencil = stencil
        .on_pass(StencilOp::Zero)
        .on_fail(StencilOp::Invert)
        .on_depth_fail(StencilOp::IncrementAndWrap);
    assert_eq!(stencil_after(stencil, false), [0xF7, 0x00, 0x08, 0x36]);
    assert_eq!(stencil_after(stencil, true), [0x77, 0x77, 0x77, 0x35]);
}

#[test]
fn a_discarded_lane_leaves_the_stencil_even_where_it_fails() {
    let marks = Stencil::new(CompareOp::Never).on_fail(StencilOp::Replace);
    let marked = Stencil::new(CompareOp::Equal);
    let (sieve, show) =
        (pipeline(spirv!("discard.frag")).stencil(marks, marks), flat().stencil(marked, marked));
    let vertices = everywhere(0.5, ONE);
    let picture =
        CANVAS.render(&[&sieve, &show].map(|pipeline| draw(pipeline, &vertices).stencil_reference(1, 1)));
    assert_eq!(picture.digits(4, 2), ["1111", "1.1."]);
}

/// What the shader sees as `FragCoord.z`, and what is stored, for a depth range of 0.25 to 0.75.
fn depths(pipeline: Pipeline, z: f32) -> [f32; 2] {
    let (pipeline, vertices) = (pipeline.depth_test(CompareOp::Always).depth_write(true), everywhere(z, ONE));
    let viewport = Viewport::new([0.0; 2], [1.0; 2]).depth_range(0.25, 0.75);
    on_every_backend(|renderer| {
        let (mut color, mut depth) = ([9f32; 4], [9f32]);
        let pass = Pass::new(1, 1)
            .color(0, Attachment::new(Format::R32G32B32A32_SFLOAT, Arg::write(&mut color)))
            .depth_stencil(Attachment::new(Format::D32_SFLOAT, Arg::write(&mut depth)));
        renderer.render(&pass.draw(draw(&pipeline, &vertices).viewport(viewport))).unwrap();
        [color[2], depth[0]]
    })
}

#[test]
fn depth_is_clipped_and_clamped_independently_and_clamped_only_after_the_shader() {
    assert_eq!(depths(probe(1), 1.25), [9.0; 2]);
    assert_eq!(depths(probe(1).depth_clamp(true), 1.25), [0.875, 0.75]);
    assert_eq!(depths(probe(1).depth_clip(true).depth_clamp(true), 1.25), [9.0; 2]);
    assert_eq!(depths(probe(1).depth_clip(false), 1.25), [0.875; 2]);
    assert_eq!(depths(probe(1).depth_clip(false), -1.0), [-0.25, 0.0]);
}

#[test]
fn clip_space_depth_can_run_from_minus_one() {
    for (z, want) in [(-1.25, 9.0), (-1.0, 0.25), (-0.5, 0.375), (1.0, 0.75), (1.25, 9.0)] {
        assert_eq!(depths(probe(1).negative_one_to_one(true), z), [want; 2], "{z}");
    }
}
