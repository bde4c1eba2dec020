//! The state that a draw can override, and occlusion queries.

use std::sync::atomic::{AtomicU64, Ordering};

use skvm::Arg;
use skvm::pixel::Format;
use skvm::spirv::Bindings;
use skvm_raster::{
    Attachment, Clear, CompareOp, Cull, Draw, Indices, Pass, Pipeline, Samples, Stencil, StencilOp, Topology,
    Winding,
};

use crate::canvas::*;

#[test]
fn a_draw_overrides_culling_topology_and_discard() {
    let pipeline = adding().cull(Cull::Both).topology(Topology::LineList).rasterizer_discard(true);
    let vertices = everywhere(0.5, ONE);
    let visible = draw(&pipeline, &vertices)
        .topology(Topology::TriangleList)
        .rasterizer_discard(false)
        .cull(Cull::Back);
    let restarted =
        Draw::indexed(&pipeline, Indices::U8(&[0, 1, !0, 0, 1, 2])).vertex_buffers(&[Arg::read(&vertices)]);
    let restarted = restarted.topology(Topology::TriangleFan).rasterizer_discard(false).cull(Cull::None);
    for (case, (draw, want)) in [
        (visible.clone(), 1.0),
        (visible.clone().front_face(Winding::Clockwise), 0.0),
        (visible.clone().front_face(Winding::Clockwise).cull(Cull::Front), 1.0),
        (visible.rasterizer_discard(true), 0.0),
        (restarted.clone().primitive_restart(true), 1.0),
        (restarted.topology(Topology::TriangleStrip).primitive_restart(true).cull(Cull::Front), 0.0),
    ]
    .into_iter()
    .enumerate()
    {
        assert_eq!(CANVAS.render(&[draw]).pixel(8, 8)[0], want, "case {case}");
    }
}

#[test]
fn a_draw_overrides_the_depth_test() {
    let pipeline = adding().depth_test(CompareOp::Never);
    let [far, middle, near] = [(0.75, 1.0), (0.5, 2.0), (0.25, 4.0)].map(|(z, bit)| everywhere(z, [bit; 4]));
    let picture = CANVAS.render(&[
        draw(&pipeline, &middle).depth_test(Some(CompareOp::Less)).depth_write(true),
        draw(&pipeline, &near).depth_test(Some(CompareOp::Greater)),
        draw(&pipeline, &far).depth_test(None),
        draw(&pipeline, &near),
    ]);
    assert_eq!(picture.pixel(0, 0)[0], 3.0);
}

#[test]
fn a_draw_overrides_the_stencil_test_and_its_masks() {
    let invert = Stencil::new(CompareOp::Equal).on_pass(StencilOp::Invert).compare_mask(0x0F).write_mask(0);
    let replace = Stencil::new(CompareOp::Always).on_pass(StencilOp::Replace).write_mask(0x3C);
    let pipeline = flat().stencil(invert, invert);
    let front = everywhere(0.5, ONE);
    let back = [front[2], front[1], front[0]];
    let [front, back] =
        [&front, &back].map(|vertices| draw(&pipeline, vertices).stencil_reference(0x15, 0x15));
    for (draw, want) in [
        (front.clone(), [0x15, 0x25, 0x16]),
        (front.clone().stencil_write_mask(0xF0, 0x0F), [0xE5, 0xD5, 0x16]),
        (back.clone().stencil_write_mask(0xF0, 0x0F), [0x1A, 0x2A, 0x16]),
        (back.stencil_write_mask(0, 0xFF).stencil_compare_mask(0xFF, 0xF0), [0xEA, 0x25, 0xE9]),
        (front.clone().stencil(Some([replace, invert])), [0x15, 0x15, 0x16]),
        (front.clone().stencil_write_mask(3, 0).stencil(Some([replace, invert])), [0x15, 0x25, 0x15]),
        (front.stencil_write_mask(!0, !0).stencil(None), [0x15, 0x25, 0x16]),
    ] {
        let after = on_every_backend(|renderer| {
            let mut values = [0x15u8, 0x25, 0x16];
            let pass =
                Pass::new(3, 1).depth_stencil(Attachment::new(Format::S8_UINT, Arg::write(&mut values)));
            renderer.render(&pass.draw(draw.clone())).unwrap();
            values
        });
        assert_eq!(after, want);
    }
}

#[test]
fn a_draw_overrides_vertex_strides() {
    let pipeline = adding().topology(Topology::PointList);
    let points = [0.5, 1.5, 2.5, 3.5, 4.5].map(|x| at(x, 0.5, ONE));
    let render = |stride| {
        let draw = Draw::new(&pipeline, 0..3).vertex_buffers(&[Arg::read(&points)]);
        CANVAS.render(&[draw.vertex_strides(&[stride])]).digits(5, 1)
    };
    assert_eq!(render(64), ["1.1.1"]);
    assert_eq!(render(0), ["3...."]);
    assert_eq!(render(1 << 31), ["1...."], "an offset of 4 GiB doesn't wrap around to the first vertex");
}

/// The count of a draw over 70×3 pixels with four samples, whose first row is hidden.
fn count(draw: Draw<'_>) -> u64 {
    on_every_backend(|renderer| {
        let counter = AtomicU64::new(1 << 40);
        let depth = Attachment::transient(Format::D16_UNORM).clear_depth(1.0);
        let pass = Pass::new(70, 3).samples(Samples::Four).depth_stencil(depth);
        let pass = pass.clear_rect(Clear::Depth(0.0), 0..70, 0..1);
        renderer.render(&pass.draw(draw.clone().count_samples(&counter))).unwrap();
        counter.load(Ordering::Relaxed) - (1 << 40)
    })
}

#[test]
fn an_occlusion_query_counts_the_samples_that_pass_every_test() {
    let vertices = everywhere(0.5, [0.0, 1.0, 0.0, 0.75]);
    let tested = |pipeline: Pipeline| count(draw(&pipeline.depth_test(CompareOp::Less), &vertices));
    assert_eq!(count(draw(&flat(), &vertices).instances(0..100)), 100 * 70 * 3 * 4);
    assert_eq!(tested(flat()), 70 * 2 * 4);
    assert_eq!(tested(flat().sample_shading(true).sample_mask(0b0110)), 70 * 2 * 2);
    assert_eq!(tested(flat().alpha_to_coverage(true)), 70 * 2 * 3);
    assert_eq!(tested(pipeline(spirv!("discard.frag"))), (70 + 35) * 4);
    assert_eq!(tested(pipeline(spirv!("discard.frag")).depth_write(true)), (70 + 35) * 4);
    assert_eq!(
        tested(with_attributes(Pipeline::without_fragment_shader(&shader(spirv!("plain.vert"))).unwrap())),
        70 * 2 * 4
    );
}

#[test]
fn early_tests_count_samples_before_the_shader_discards_them() {
    let (pipeline, vertices) = (pipeline(spirv!("early.frag")), everywhere(0.5, ONE));
    let (mut invocations, mut bindings) = ([0u32], Bindings::new());
    bindings.buffer(0, 0, Arg::write(&mut invocations));
    let draw = draw(&pipeline, &vertices).bindings(&bindings);
    assert_eq!(count(draw.clone()), 70 * 3 * 4);
    assert_eq!(count(draw.depth_test(Some(CompareOp::Less))), 70 * 2 * 4);
}

#[test]
fn a_pass_with_no_attachments_can_count_samples() {
    let (pipeline, vertices) = (flat(), everywhere(0.5, ONE));
    let counted = on_every_backend(|renderer| {
        let counter = AtomicU64::new(0);
        let draw = draw(&pipeline, &vertices);
        let pass = Pass::new(70, 3).draw(draw.clone().count_samples(&counter)).draw(draw);
        renderer.render(&pass).unwrap();
        counter.into_inner()
    });
    assert_eq!(counted, 70 * 3);
}
