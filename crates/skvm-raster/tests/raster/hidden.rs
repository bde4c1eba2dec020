//! Skipping what is hidden, and pairing the quads of small triangles, change no picture.

use std::sync::atomic::AtomicU64;

use proptest::prelude::*;
use skvm::Arg;
use skvm_raster::{Blend, CompareOp, Draw, Pipeline, Samples};

use crate::canvas::*;

/// Opaque ones, and one for each way of not being opaque. All but the last two can pair their quads.
fn pipelines() -> [Pipeline; 9] {
    let smooth = || pipeline(spirv!("smooth.frag"));
    let tested = |pipeline: Pipeline| pipeline.depth_test(CompareOp::Less).depth_write(true);
    [
        smooth(),
        tested(smooth()),
        smooth().depth_test(CompareOp::Greater),
        tested(smooth()).blend(0, Blend::ALPHA),
        smooth().write_mask(0, [true, false, true, true]),
        smooth().sample_mask(0b1010_1010),
        tested(smooth()).alpha_to_coverage(true),
        tested(flat()),
        adding(),
    ]
}

/// Mostly small, and around the corner where four tiles meet.
fn triangles() -> impl Strategy<Value = [Vertex; 3]> {
    let corners = prop::array::uniform3((prop::array::uniform3(0.0f32..1.0), 0.5f32..2.0));
    let size = prop::sample::select(&[0.05f32, 0.1, 0.1, 0.2, 1.5]);
    (prop::array::uniform2(0.5f32..0.9), size, corners).prop_map(|([left, top], size, corners)| {
        corners.map(|([x, y, z], w)| {
            let position = [left + (x - 0.5) * size, top + (y - 0.5) * size, z, 1.0];
            [position.map(|coordinate| coordinate * w), [x, y, w, z]]
        })
    })
}

proptest! {
    #![proptest_config(config(6))]

    /// A draw of one triangle isn't paired, and one that counts its samples is shaded at once.
    #[test]
    fn draws_give_what_their_triangles_do_one_by_one(
        samples in prop::sample::select(&[Samples::One, Samples::Four, Samples::Eight]),
        draws in prop::collection::vec((0..9usize, prop::collection::vec(triangles(), 1..90)), 8..30),
    ) {
        let (pipelines, counter) = (pipelines(), AtomicU64::new(0));
        let (mut together, mut one_by_one) = (Vec::new(), Vec::new());
        for (pipeline, triangles) in &draws {
            let (pipeline, vertices) = (&pipelines[*pipeline], triangles.as_flattened());
            together.push(draw(pipeline, vertices));
            one_by_one.extend((0..vertices.len() as u32).step_by(3).map(|first| {
                Draw::new(pipeline, first..first + 3).vertex_buffers(&[Arg::read(vertices)]).count_samples(&counter)
            }));
        }
        let canvas = Canvas { size: [76, 72], samples, ..CANVAS };
        let [got, want] = [together, one_by_one].map(|draws| canvas.render(&draws).samples);
        prop_assert_eq!(got.iter().zip(&want).position(|(got, want)| got != want), None);
    }
}

#[test]
fn a_discarding_draw_sees_what_its_own_earlier_triangles_wrote() {
    // The second triangle has the attachment's first depth, so it passes only once the first has changed that.
    let pipeline = flat().alpha_to_coverage(true).depth_test(CompareOp::NotEqual).depth_write(true);
    let triangles = [everywhere(0.5, ONE), everywhere(1.0, [2.0; 4])];
    assert_eq!(CANVAS.render(&[draw(&pipeline, triangles.as_flattened())]).digits(2, 1), ["22"]);
}
