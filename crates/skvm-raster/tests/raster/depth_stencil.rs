//! The depth and stencil tests, and depth bias.

use skvm::Arg;
use skvm::pixel::Format;
use skvm_raster::{Attachment, CompareOp, Pass, Stencil, StencilOp};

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
