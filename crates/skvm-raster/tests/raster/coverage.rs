//! Which samples a triangle covers.

use proptest::prelude::*;
use skvm::Arg;
use skvm_raster::{Draw, Indices, PolygonMode, Samples, Topology, Viewport};

use crate::canvas::*;

fn canvases() -> impl Strategy<Value = Canvas> {
    let samples = prop::sample::select(&[Samples::One, Samples::Two, Samples::Four, Samples::Eight]);
    (1..150u32, 1..90u32, samples).prop_map(|(width, height, samples)| Canvas {
        size: [width, height],
        samples,
        ..CANVAS
    })
}

/// A grid of 6×6 cells whose rim is `reach` times as far out as the framebuffer's.
///
/// The inner points are nudged, but too little to fold a cell.
fn mesh(reach: f32, points: &[(i8, i8, f32)], diagonals: u64) -> (Vec<Vertex>, Vec<u16>) {
    let vertices = points.iter().enumerate().map(|(i, &(dx, dy, w))| {
        let is_on_rim = [i % 7, i / 7].iter().any(|line| line % 6 == 0);
        let [x, y] = [(i % 7, dx), (i / 7, dy)].map(|(line, nudge)| {
            let from_centre = line as f32 - 3.0;
            if is_on_rim { from_centre / 3.0 * reach } else { from_centre / 4.0 + f32::from(nudge) / 128.0 }
        });
        [[x * w, y * w, 0.5 * w, w], ONE]
    });
    let cells = (0..36u16).flat_map(|cell| {
        let [a, b, c, d] = [0, 1, 7, 8].map(|step| cell / 6 * 7 + cell % 6 + step);
        // In a corner, only the diagonal through the corner is sure to be inside the cell.
        let rises = if [0, 35].contains(&cell) {
            false
        } else {
            [5, 30].contains(&cell) || diagonals >> cell & 1 == 0
        };
        if rises { [a, b, c, b, c, d] } else { [a, b, d, a, d, c] }
    });
    (vertices.collect(), cells.collect())
}

fn wild_floats() -> impl Strategy<Value = f32> {
    let special =
        [f32::NAN, f32::INFINITY, -f32::INFINITY, f32::MAX, -1e30, 1e9, -3e4, 1e-40, 1e-20, 0.0, -0.0, 1.0];
    prop_oneof![-2.0f32..2.0, prop::sample::select(special.to_vec())]
}

proptest! {
    #![proptest_config(config(40))]

    /// On a side of 64 or 128 pixels, the nudges put vertices and edges exactly on samples.
    #[test]
    fn a_mesh_covers_each_sample_once(
        canvas in canvases(),
        is_aligned in any::<bool>(),
        reach in prop::sample::select(&[1.0f32, 300.0, 1e5]),
        points in prop::collection::vec((-3..=3i8, -3..=3i8, prop_oneof![Just(1.0), 0.1f32..10.0]), 49),
        diagonals in any::<u64>(),
    ) {
        let canvas = if is_aligned { Canvas { size: [128, 64], ..canvas } } else { canvas };
        let (vertices, indices) = mesh(reach, &points, diagonals);
        let pipeline = adding();
        let picture = canvas.render(&[Draw::indexed(&pipeline, Indices::U16(&indices)).vertex_buffers(&[Arg::read(&vertices)])]);
        prop_assert_eq!(picture.samples.iter().position(|&sample| sample != ONE), None);
    }

    /// Against the edge functions in 64 bits, with vertices anywhere in the guard band.
    #[test]
    fn coverage_is_exact(
        points in prop::array::uniform3(prop::array::uniform2(prop_oneof![-2000..35_000i64, -2_000_000..4_000_000i64])),
    ) {
        let vertices = points.map(|point| point.map(|x| x as f32 / 16384.0 - 1.0)).map(|[x, y]| [[x, y, 0.5, 1.0], ONE]);
        let picture = Canvas { size: [128, 128], ..MULTISAMPLED }.render(&[draw(&flat(), &vertices)]);
        let side = |[a, b]: [[i64; 2]; 2], p: [i64; 2]| (b[0] - a[0]) * (p[1] - a[1]) - (b[1] - a[1]) * (p[0] - a[0]);
        let winding = side([points[0], points[1]], points[2]).signum();
        for (index, sample) in (0..).zip(&picture.samples) {
            let [dx, dy] = [[96, 32], [224, 96], [32, 160], [160, 224]][index as usize >> 14];
            // A step right, and a smaller one down, settles ties as the top-left rule does.
            let p = [index % 128 * 256 + dx, index / 128 % 128 * 256 + dy];
            let is_inside = (0..3).map(|i| [points[i], points[(i + 1) % 3]]).all(|edge| {
                [p, [p[0] + 1, p[1]], [p[0], p[1] + 1]].map(|p| winding * side(edge, p)) > [0; 3]
            });
            prop_assert_eq!(*sample == ONE, is_inside, "sample {}", index);
        }
    }

    #[test]
    fn wild_vertices_and_indices_leave_other_primitives_alone(
        positions in prop::collection::vec(prop::array::uniform4(wild_floats()), 12),
        sizes in prop::array::uniform2(wild_floats()),
        indices in prop::collection::vec(prop_oneof![9 => 0..12u32, 1 => any::<u32>()], 60),
        topology in prop::sample::select(&[Topology::PointList, Topology::LineStrip, Topology::TriangleStrip]),
        mode in prop::sample::select(&[PolygonMode::Fill, PolygonMode::Line, PolygonMode::Point]),
        depth_clamp in any::<bool>(),
    ) {
        let vertices = Vec::from_iter(positions.into_iter().map(|position| [position, [0.0, 1.0, 0.0, sizes[0]]]));
        let (tame, wild) = (adding(), adding().topology(topology).polygon_mode(mode).depth_clamp(depth_clamp));
        let wild = wild.write_mask(0, [true, true, true, false]);
        let wild = Draw::indexed(&wild, Indices::U32(&indices));
        let wild = wild.vertex_buffers(&[Arg::read(&vertices)]).line_width(sizes[1]).depth_bias(sizes[0], sizes[1], 0.0);
        let picture = Canvas { size: [70, 20], ..CANVAS }.render(&[wild, draw(&tame, &everywhere(0.5, ONE))]);
        prop_assert!(picture.samples.iter().all(|sample| sample[0] == 1.0));
    }
}

#[test]
fn samples_on_an_edge_go_to_the_top_and_the_left() {
    let [upper, lower] = [[1.0; 4], [2.0; 4]];
    let square = [
        (0.5, 0.5, upper),
        (3.5, 0.5, upper),
        (0.5, 3.5, upper),
        (3.5, 3.5, lower),
        (3.5, 0.5, lower),
        (0.5, 3.5, lower),
    ];
    let picture = CANVAS.render(&[draw(&adding(), &square.map(|(x, y, color)| at(x, y, color)))]);
    assert_eq!(picture.digits(4, 4), ["111.", "112.", "122.", "...."]);
}

#[test]
fn a_vertex_that_is_nowhere_removes_its_primitive() {
    for nowhere in [[f32::NAN, 0.0, 0.5, 1.0], [0.0, f32::INFINITY, 0.5, 1.0], [0.0; 4]] {
        let mut vertices = everywhere(0.5, ONE);
        vertices[1][0] = nowhere;
        assert!(CANVAS.render(&[draw(&flat(), &vertices)]).samples.iter().all(|&sample| sample == [0.0; 4]));
    }
}

#[test]
fn the_scissor_and_the_viewport_cut_through_blocks() {
    let (pipeline, vertices) = (adding(), everywhere(0.5, ONE));
    let picture = CANVAS.render(&[
        draw(&pipeline, &vertices).scissor(1..6, 1..2),
        draw(&pipeline, &vertices).viewport(Viewport::new([5.0, 3.0], [2.0, -3.0])),
        draw(&pipeline, &vertices).scissor(20..30, 0..9),
    ]);
    assert_eq!(picture.digits(8, 4), [".....11.", ".111121.", ".....11.", "........"]);
}

#[test]
fn the_near_and_far_planes_clip_unless_depth_is_clamped() {
    let ramp = [(0.0, 0.0), (0.0, 32.0), (32.0, 0.0)].map(|(x, y)| {
        let [[clip_x, clip_y, ..], color] = at(x, y, ONE);
        [[clip_x, clip_y, (x - 2.0) / 3.0, 1.0], color]
    });
    assert_eq!(CANVAS.render(&[draw(&flat(), &ramp)]).digits(7, 1), ["..111.."]);
    let clamped = probe(1).depth_clamp(true);
    let picture = CANVAS.render(&[
        draw(&clamped, &ramp).viewport(Viewport::new([0.0; 2], [16.0; 2]).depth_range(0.25, 0.75))
    ]);
    assert_near([0, 2, 3, 9].map(|x| picture.pixel(x, 0)[2]), [0.0, 0.25 + 0.5 / 6.0, 0.5, 1.5]);
}

#[test]
fn clip_distances_cut_and_cull_distances_remove() {
    let pipeline = linked(&shader(spirv!("distances.vert")), &shader(spirv!("flat.frag")));
    let render = |cull: [f32; 3]| {
        let corners = [(0.0, 0.0, cull[0]), (0.0, 32.0, cull[1]), (32.0, 0.0, cull[2])];
        CANVAS
            .render(&[draw(
                &pipeline,
                &corners.map(|(x, y, cull)| at(x, y, [x - 1.0, 3.5 - x - y, cull, 0.0])),
            )])
            .digits(4, 3)
    };
    assert_eq!(render([-1.0, -1.0, 1.0]), [".11.", ".1..", "...."]);
    assert_eq!(render([-1.0; 3]), ["...."; 3]);
}
