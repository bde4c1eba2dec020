//! What a fragment shader sees, and what it can do.

use skvm::image::{Dim, ImageLayout, ImageView};
use skvm::pixel::Format;
use skvm::spirv::Bindings;
use skvm::{Arg, BackendChoice};
use skvm_raster::{Attachment, CompareOp, Pass, Samples};

use crate::canvas::*;

/// Red rises with x, from 0 on the left of the framebuffer to 16 on the right.
fn ramp() -> [Vertex; 3] {
    [(0.0, 0.0), (0.0, 32.0), (32.0, 0.0)].map(|(x, y)| at(x, y, [x, 0.0, 0.0, 0.0]))
}

#[test]
fn interpolation_is_perspective_correct_even_when_clipped() {
    // With a depth of 4 at the far corner, the far plane cuts the triangle in two.
    for far_depth in [0.5, 4.0] {
        let mut vertices = ramp().map(|[position, [red, ..]]| [position, [red + 5.0; 4]]);
        vertices[2][0][2] = far_depth;
        vertices[2][0] = vertices[2][0].map(|x| 3.0 * x);
        let t = 3.5 / 32.0;
        let inverse_w = 1.0 - t + t / 3.0;
        let got = CANVAS.render(&[draw(&probe(0), &vertices)]).pixel(3, 2);
        let want = [5.0 + 32.0 * t / 3.0 / inverse_w, 8.5, 5.0, inverse_w];
        // The clipper's vertices snap to a 256th of a pixel.
        assert!(got.iter().zip(want).all(|(got, want)| (got - want).abs() < 2e-3), "{got:?} is not {want:?}");
    }
}

#[test]
fn it_knows_its_position_and_facing_in_any_tile() {
    let mut vertices = everywhere(0.25, ONE);
    let canvas = Canvas { size: [140, 70], ..CANVAS };
    assert_eq!(canvas.render(&[draw(&probe(1), &vertices)]).pixel(133, 66), [133.5, 66.5, 0.25, 1.0]);
    vertices.reverse();
    assert_eq!(canvas.render(&[draw(&probe(1), &vertices)]).pixel(2, 1), [2.5, 1.5, 0.25, 0.0]);
}

#[test]
fn derivatives_work_in_a_quad_with_one_covered_pixel() {
    let pipeline = probe(3);
    let picture = CANVAS.render(&[draw(&pipeline, &ramp()).scissor(7..8, 5..6)]);
    assert_eq!(picture.pixel(7, 5), [5.5, 7.5, 4.5, 5.0]);
}

#[test]
fn interpolants_can_be_read_at_other_points() {
    let pipeline = probe(4);
    assert_near(MULTISAMPLED.render(&[draw(&pipeline, &ramp())]).pixel(2, 1), [2.5, 2.875, 2.75, 2.5]);
    // The left edge leaves samples 1 and 3, so the centroid moves to sample 1.
    let right = [(2.6, 0.0), (2.6, 32.0), (32.0, 0.0)].map(|(x, y)| at(x, y, [x, 0.0, 0.0, 0.0]));
    let picture = MULTISAMPLED.render(&[draw(&pipeline, &right)]);
    assert!((picture.sample(2, 1, 3)[0] - 2.875).abs() < 0.01);
    assert_eq!(MULTISAMPLED.render(&[draw(&probe(2), &right)]).sample(2, 1, 1)[3], 10.0);
}

#[test]
fn a_demoted_lane_still_helps_its_neighbour() {
    let picture = CANVAS.render(&[draw(&probe(5), &ramp())]);
    assert_eq!([picture.pixel(2, 0), picture.pixel(3, 0)], [[0.0; 4], [6.0, -1.0, 0.0, 1.0]]);
}

#[test]
fn a_killed_lane_helps_too_but_stores_nothing_and_keeps_no_loop_going() {
    for way in 0..4 {
        let (pipeline, vertices) = (specialized(spirv!("linger.frag"), way), everywhere(0.5, ONE));
        let (mut survivors, mut bindings) = ([0u32], Bindings::new());
        bindings.buffer(0, 0, Arg::write(&mut survivors));
        let picture = CANVAS.render(&[draw(&pipeline, &vertices).bindings(&bindings)]);
        assert_eq!(picture.digits(4, 2), [".2.6"; 2], "way {way}");
        assert_eq!(survivors, [128 * BackendChoice::available().len() as u32], "way {way}");
    }
}

/// Red is positive around the triangle, and negative further left, where a helper would never leave its loop.
#[test]
fn no_helper_runs_far_from_its_triangle() {
    let vertices =
        [(8.0, 2.0, 0.25), (8.0, 4.0, 0.25), (12.0, 2.0, 0.75)].map(|(x, y, red)| at(x, y, [red; 4]));
    let picture = CANVAS.render(&[draw(&pipeline(spirv!("doubling.frag")), &vertices)]);
    assert_eq!(picture.digits(12, 4)[2..], ["........221.", "........2..."]);
}

/// What is drawn behind afterwards shows only where neither colour nor depth was written.
#[test]
fn a_discarded_lane_writes_nothing_and_stays_discarded() {
    let [sieve, behind] =
        [pipeline(spirv!("discard.frag")), adding()].map(|p| p.depth_test(CompareOp::Less).depth_write(true));
    let render = |green| {
        let (near, far) = (everywhere(0.25, [2.0, green, 0.0, 0.0]), everywhere(0.5, ONE));
        CANVAS.render(&[draw(&sieve, &near), draw(&behind, &far)]).digits(6, 3)
    };
    assert_eq!(render(1.0), ["222222", "222121", "222222"]);
    assert_eq!(render(0.0), ["222222"; 3]);
}

#[test]
fn each_sample_is_shaded_afresh() {
    let picture = MULTISAMPLED.render(&[draw(&pipeline(spirv!("per_sample.frag")), &ramp())]);
    let want = [
        [1103.0, 0.125, 2.375, 1.0],
        [1104.0, 0.375, 2.875, 2.0],
        [2105.0, 0.625, 2.125, 4.0],
        [2106.0, 0.875, 2.625, 8.0],
    ];
    for (sample, want) in (0..).zip(want) {
        assert_near(picture.sample(2, 9, sample), want);
    }
}

#[test]
fn it_can_write_depth_the_sample_mask_and_several_attachments() {
    let pipeline = pipeline(spirv!("outputs.frag")).depth_test(CompareOp::Less).depth_write(true);
    // The triangle's own depth would fail the test.
    let vertices = everywhere(0.9, [0.25, 2.0, 0.0, 0.0]);
    let (depths, numbers, untouched) = on_every_backend(|renderer| {
        let (mut depths, mut numbers, mut untouched) = ([0.5f32; 2], [[9i8; 2]; 2], [7u8; 2]);
        let pass = Pass::new(1, 1)
            .samples(Samples::Two)
            .color(1, Attachment::new(Format::R8_UNORM, Arg::write(&mut untouched)))
            .color(3, Attachment::new(Format::R8G8_SINT, Arg::write(&mut numbers)))
            .depth_stencil(Attachment::new(Format::D32_SFLOAT, Arg::write(&mut depths)));
        renderer.render(&pass.draw(draw(&pipeline, &vertices))).unwrap();
        (depths, numbers, untouched)
    });
    assert_eq!((depths, numbers, untouched), ([0.5, 0.25], [[9, 9], [-2, -2]], [7, 7]));
}

#[test]
fn the_pipeline_and_alpha_can_mask_samples() {
    let (masked, by_alpha) = (flat().sample_mask(0b1010), flat().alpha_to_coverage(true));
    let reds = |pipeline| {
        let picture = MULTISAMPLED.render(&[draw(pipeline, &everywhere(0.5, [1.0, 0.0, 0.0, 0.75]))]);
        [0, 1, 2, 3].map(|sample| picture.sample(0, 0, sample)[0])
    };
    assert_eq!([reds(&masked), reds(&by_alpha)], [[0.0, 1.0, 0.0, 1.0], [1.0, 1.0, 1.0, 0.0]]);
}

/// The depth test fails everywhere, but comes too late to stop a shader that has effects.
#[test]
fn helper_lanes_never_store() {
    let (pipeline, vertices) =
        (pipeline(spirv!("count.frag")).depth_test(CompareOp::Never), everywhere(0.5, ONE));
    let words = on_every_backend(|renderer| {
        let mut words = [0u32; 1 + 32];
        let mut bindings = Bindings::new();
        bindings.buffer(0, 0, Arg::write(&mut words));
        let pass = Pass::new(16, 16).depth_stencil(Attachment::transient(Format::D16_UNORM));
        renderer
            .render(&pass.draw(draw(&pipeline, &vertices).scissor(1..4, 1..2).bindings(&bindings)))
            .unwrap();
        words
    });
    let marked = Vec::from_iter((0..32).filter(|&pixel| words[1 + pixel] == 1f32.to_bits()));
    assert_eq!((words[0], marked), (3, vec![17, 18, 19]));
}

#[test]
fn early_tests_spare_hidden_fragments_and_write_depth_for_discarded_ones() {
    let pipeline = pipeline(spirv!("early.frag")).depth_test(CompareOp::Less).depth_write(true);
    let vertices = everywhere(0.5, ONE);
    let after = on_every_backend(|renderer| {
        let (mut depths, mut invocations, mut bindings) = ([0.25f32, 0.75, 1.0], [0u32], Bindings::new());
        bindings.buffer(0, 0, Arg::write(&mut invocations));
        let pass =
            Pass::new(3, 1).depth_stencil(Attachment::new(Format::D32_SFLOAT, Arg::write(&mut depths)));
        renderer.render(&pass.draw(draw(&pipeline, &vertices).bindings(&bindings))).unwrap();
        (depths, invocations)
    });
    assert_eq!(after, ([0.25, 0.5, 0.5], [2]));
}

#[test]
fn a_hidden_fragment_still_stores_through_an_extended_instruction() {
    let (pipeline, vertices) =
        (pipeline(spirv!("modf.frag")).depth_test(CompareOp::Less), everywhere(0.5, ONE));
    let whole = on_every_backend(|renderer| {
        let (mut depths, mut whole, mut bindings) = ([0.25f32], [0f32], Bindings::new());
        bindings.buffer(0, 0, Arg::write(&mut whole));
        let pass =
            Pass::new(1, 1).depth_stencil(Attachment::new(Format::D32_SFLOAT, Arg::write(&mut depths)));
        renderer.render(&pass.draw(draw(&pipeline, &vertices).bindings(&bindings))).unwrap();
        whole
    });
    assert_eq!(whole, [7.0]);
}

#[test]
fn an_input_attachment_gives_the_layer_of_the_view_or_else_its_last() {
    let layout = ImageLayout::new(Format::R32_SFLOAT, Dim::D2, [2, 1, 1]).layers(2);
    let (attachment, mut bindings) =
        (ImageView::new(&layout, Arg::read(&[1f32, 2.0, 3.0, 4.0])).unwrap(), Bindings::new());
    bindings.image(0, 0, &attachment);
    let (pipeline, vertices) = (pipeline(spirv!("subpass.frag")), everywhere(0.5, ONE));
    for (view, row) in [(0, "12"), (1, "34"), (5, "34")] {
        let picture = CANVAS.render(&[draw(&pipeline, &vertices).bindings(&bindings).view_index(view)]);
        assert_eq!(picture.digits(2, 1), [row], "view {view}");
    }
}
