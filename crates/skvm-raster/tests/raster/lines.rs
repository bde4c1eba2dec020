//! Bresenham lines, against Vulkan's diamond-exit rule.

use proptest::prelude::*;
use skvm_raster::{LineMode, Pipeline, Topology};

use crate::canvas::*;

fn bresenham(pipeline: Pipeline) -> Pipeline {
    pipeline.topology(Topology::LineStrip).line_mode(LineMode::Bresenham)
}

/// The least of `|x| + |y|` along a segment. It is at an end, or where the segment crosses an axis.
fn least_distance(from: [f64; 2], to: [f64; 2]) -> f64 {
    let crossings = [0, 1].map(|axis| from[axis] / (from[axis] - to[axis]));
    let distance = |t: f64| (0..2).map(|axis| (from[axis] + t * (to[axis] - from[axis])).abs()).sum();
    crossings
        .into_iter()
        .chain([0.0, 1.0])
        .filter(|t| (0.0..=1.0).contains(t))
        .map(distance)
        .fold(f64::MAX, f64::min)
}

proptest! {
    #![proptest_config(config(60))]

    #[test]
    fn a_line_covers_the_pixels_whose_diamonds_it_exits(ends in prop::array::uniform2(prop::array::uniform2(0..4096u16))) {
        let ends = ends.map(|end| end.map(|x| f32::from(x) / 256.0));
        let picture = MULTISAMPLED.render(&[draw(&bresenham(adding()), &ends.map(|[x, y]| at(x, y, ONE)))]);
        for (x, y) in (0..256).map(|i| (i % 16, i / 16)) {
            let [from, to] = ends.map(|end| [f64::from(end[0]) - f64::from(x) - 0.5, f64::from(end[1]) - f64::from(y) - 0.5]);
            let distances = [least_distance(from, to), least_distance(to, to)];
            // A line that only grazes a diamond can go either way.
            if distances.iter().all(|distance| (distance - 0.5).abs() > 1.0 / 256.0) {
                let want = f32::from(distances[0] < 0.5 && distances[1] > 0.5);
                prop_assert_eq!([0, 1, 2, 3].map(|sample| picture.sample(x, y, sample)[0]), [want; 4], "at {}, {}", x, y);
            }
        }
    }
}

#[test]
fn a_loop_through_pixel_centres_draws_each_pixel_once_in_either_direction() {
    let mut corners =
        [(0.5, 0.5), (4.5, 0.5), (4.5, 3.5), (3.5, 3.5), (0.5, 0.5)].map(|(x, y)| at(x, y, ONE));
    for _ in 0..2 {
        let picture = CANVAS.render(&[draw(&bresenham(adding()), &corners)]);
        assert_eq!(picture.digits(6, 4), ["11111.", ".1..1.", "..1.1.", "...11."]);
        corners.reverse();
    }
}

#[test]
fn a_wide_line_has_a_column_of_whole_pixels_for_each_step() {
    let line = [at(0.5, 1.5, ONE), at(3.5, 4.5, ONE)];
    let picture = CANVAS.render(&[draw(&bresenham(adding()), &line).line_width(2.6)]);
    assert_eq!(picture.digits(4, 6), ["1...", "11..", "111.", ".11.", "..1.", "...."]);
}

#[test]
fn inputs_are_interpolated_between_the_true_ends() {
    let mut line = [at(0.75, 0.5, [0.75; 4]), at(4.75, 0.5, [4.75; 4])];
    line[1][0] = line[1][0].map(|x| 2.0 * x);
    let picture = CANVAS.render(&[draw(&bresenham(probe(0)), &line)]);
    for x in 0..4 {
        let t = (x as f32 - 0.25) / 4.0;
        let inverse_w = 1.0 - t / 2.0;
        assert_near(picture.pixel(x, 0), [0.75 + 4.0 * t / 2.0 / inverse_w, x as f32 + 0.5, 0.75, inverse_w]);
    }
    assert_eq!(picture.pixel(4, 0), [0.0; 4]);
}
