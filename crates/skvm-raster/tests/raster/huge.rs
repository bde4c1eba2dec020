//! Primitives whose coordinates are finite, but far larger than the viewport.

use skvm_raster::{LineMode, Topology};

use crate::canvas::*;

const SIZES: [f32; 7] = [1e3, 1e7, 1e12, 1e20, 1e30, 1e37, f32::MAX];

/// Its sides are no powers of two, so applying the viewport rounds.
const ODD: Canvas = Canvas { size: [21, 13], ..CANVAS };

/// Checks each pixel's red against a function of its centre in clip space. `None` accepts any value.
#[track_caller]
fn check(picture: &Picture, size: f32, want: impl Fn(f32, f32) -> Option<f32>) {
    for (x, y) in (0..21 * 13).map(|i| (i % 21, i / 21)) {
        let got = picture.pixel(x, y)[0];
        let want = want((x as f32 - 10.0) / 10.5, (y as f32 - 6.0) / 6.5).unwrap_or(got);
        assert!((got - want).abs() < 2e-3, "with a size of {size:e}, pixel {x}, {y} is {got}, not {want}");
    }
}

#[test]
fn an_edge_between_two_distant_vertices_is_in_the_right_place() {
    let pipeline = adding();
    for size in SIZES {
        for slope in [1.0, -0.5, 0.25] {
            let corner = |x: f32, y: f32, red| [[x * size, y * size, 0.5, 1.0], [red; 4]];
            let halves = [(-1.0, 1.0), (1.0, 2.0)].map(|(side, red)| {
                [corner(-1.0, -slope, red), corner(1.0, slope, red), corner(0.0, side, red)]
            });
            let picture = ODD.render(&[draw(&pipeline, halves.as_flattened())]);
            check(&picture, size, |x, y| {
                ((y - slope * x).abs() > 1e-3).then_some(if y < slope * x { 1.0 } else { 2.0 })
            });
            assert!(
                picture.samples.iter().all(|sample| [1.0, 2.0].contains(&sample[0])),
                "a gap or an overlap"
            );
        }
    }
}

#[test]
fn a_huge_triangle_interpolates_its_inputs_and_depth() {
    let (inputs, depth) = (probe(0), probe(1));
    for size in SIZES {
        // Both red and depth are x, so the near plane cuts the picture in half.
        let vertices = [[-size, -size], [size, -size], [0.0, size]].map(|[x, y]| [[x, y, x, 1.0], [x; 4]]);
        check(&ODD.render(&[draw(&inputs, &vertices)]), size, |x, _| Some(x.max(0.0)));
        let picture = ODD.render(&[draw(&depth, &vertices)]);
        assert!((picture.pixel(17, 3)[2] - 7.0 / 10.5).abs() < 2e-3, "{size:e}");
    }
}

#[test]
fn a_floor_reaches_from_the_near_plane_to_the_horizon() {
    let pipeline = probe(0);
    for size in SIZES {
        // It lies one unit below the eye, with reversed depth and no far plane. Red is the distance ahead.
        let vertices = [[-size, -size], [size, -size], [0.0, size]].map(|[x, w]| [[x, 1.0, 1.25, w], [w; 4]]);
        for first in 0..3 {
            let picture = ODD.render(&[draw(&pipeline, &[0, 1, 2].map(|i| vertices[(first + i) % 3]))]);
            // The middle row is exactly on the horizon, and near it a 256th of a pixel is a long way.
            check(&picture, size, |_, y| match y {
                0.0..0.4 => None,
                0.4..0.8 => Some(1.0 / y),
                _ => Some(0.0),
            });
            assert!((picture.pixel(0, 7)[0] - 6.5).abs() < 0.05, "{size:e}");
        }
    }
}

#[test]
fn scaling_all_four_coordinates_changes_nothing() {
    let corners = [(1.25, 2.25), (3.25, 14.75), (15.25, 6.75)].map(|(x, y)| at(x, y, [1.0, 0.0, 0.0, 3.0]));
    for topology in [Topology::PointList, Topology::LineStrip, Topology::TriangleList] {
        let pipeline = adding().topology(topology);
        let want = CANVAS.render(&[draw(&pipeline, &corners)]).digits(16, 16);
        for scales in [[1e20; 3], [1e36; 3], [3e38; 3], [1e-30; 3], [1.0, 3e38, 1e-20]] {
            let scaled = [0, 1, 2].map(|i| [corners[i][0].map(|x| x * scales[i]), corners[i][1]]);
            assert_eq!(
                CANVAS.render(&[draw(&pipeline, &scaled)]).digits(16, 16),
                want,
                "{topology:?}, {scales:?}"
            );
        }
    }
}

#[test]
fn a_line_between_two_distant_vertices_is_in_the_right_place() {
    for mode in [LineMode::Rectangular, LineMode::Bresenham] {
        let pipeline = adding().topology(Topology::LineList).line_mode(mode);
        let render = |size: f32| {
            let ends = [-size, size].map(|x| [[x, x / 2.0, 0.5, 1.0], ONE]);
            CANVAS.render(&[draw(&pipeline, &ends)]).digits(16, 16)
        };
        let want = render(2.0);
        assert!(want[8].contains('1'));
        for size in SIZES {
            assert_eq!(render(size), want, "{mode:?}, {size:e}");
        }
    }
}
