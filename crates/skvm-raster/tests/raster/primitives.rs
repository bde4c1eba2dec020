//! Topologies, indices, instances, culling, points and lines.

use skvm::Arg;
use skvm::pixel::Format;
use skvm_raster::{
    Attribute, Cull, Draw, IndexType, Indices, Pipeline, PolygonMode, ProvokingVertex, Topology, Viewport,
    Winding,
};

use crate::canvas::*;

/// Each vertex's colour is one more than its index.
fn numbered<const N: usize>(points: [(f32, f32); N]) -> [Vertex; N] {
    std::array::from_fn(|i| at(points[i].0, points[i].1, [i as f32 + 1.0; 4]))
}

#[test]
fn strips_and_fans_keep_their_winding_and_provoke_as_vulkan_says() {
    let strip = numbered([(0.0, 0.0), (0.0, 2.0), (2.0, 0.0), (2.0, 2.0), (4.0, 0.0), (4.0, 2.0)]);
    let pipeline = flat().topology(Topology::TriangleStrip).cull(Cull::Back);
    assert_eq!(CANVAS.render(&[draw(&pipeline, &strip)]).digits(4, 2), ["1234", "2244"]);

    let fan = numbered([(0.0, 0.0), (0.0, 2.0), (2.0, 2.0), (2.0, 0.0)]);
    let pipeline = pipeline.topology(Topology::TriangleFan);
    assert_eq!(CANVAS.render(&[draw(&pipeline, &fan)]).digits(2, 2), ["33", "23"]);
}

#[test]
fn the_last_vertex_can_provoke() {
    let render = |topology, vertices: &[Vertex], [columns, rows]: [u32; 2]| {
        let pipeline = flat().provoking_vertex(ProvokingVertex::Last).cull(Cull::Back).topology(topology);
        CANVAS.render(&[draw(&pipeline, vertices)]).digits(columns, rows)
    };
    let strip = numbered([(0.0, 0.0), (0.0, 2.0), (2.0, 0.0), (2.0, 2.0), (4.0, 0.0), (4.0, 2.0)]);
    assert_eq!(render(Topology::TriangleStrip, &strip, [4, 2]), ["3456", "4466"]);
    assert_eq!(render(Topology::TriangleList, &strip[..3], [2, 1]), ["3."]);
    let fan = numbered([(0.0, 0.0), (0.0, 2.0), (2.0, 2.0), (2.0, 0.0)]);
    assert_eq!(render(Topology::TriangleFan, &fan, [2, 2]), ["44", "34"]);
    let line = numbered([(0.0, 0.5), (1.0, 0.5), (2.0, 0.5), (3.0, 0.5)]);
    assert_eq!(render(Topology::LineStrip, &line, [3, 1]), ["234"]);
    assert_eq!(render(Topology::LineList, &line, [3, 1]), ["2.4"]);
}

/// Only its last triangle has any area, and that is in its third batch.
#[test]
fn a_long_fan_keeps_its_hub() {
    let corners = numbered([(0.0, 0.0), (0.0, 4.0), (4.0, 0.0)]);
    let indices = [&[2, !0, 0][..], &[1; 5000], &[2]].concat();
    let pipeline = flat().topology(Topology::TriangleFan).primitive_restart(true);
    let draw = Draw::indexed(&pipeline, Indices::U16(&indices)).vertex_buffers(&[Arg::read(&corners)]);
    assert_eq!(CANVAS.render(&[draw]).digits(4, 1), ["222."]);
}

#[test]
fn an_index_buffer_can_be_misaligned_and_reads_zero_past_its_end() {
    let points = [0.5, 1.5, 2.5, 3.5].map(|x| at(x, 0.5, ONE));
    let pipeline = adding().topology(Topology::PointList).primitive_restart(true);
    for (index_type, size) in [(IndexType::U8, 1), (IndexType::U16, 2), (IndexType::U32, 4)] {
        let indices = [1, 2, !0, 3, 3].map(u32::to_le_bytes);
        let mut bytes = vec![0u8];
        bytes.extend(indices.iter().flat_map(|index| &index[..size]));
        let buffer = Arg::write(&mut bytes).slice(1..).unwrap();
        let render = |elements| {
            let draw = Draw::from_index_buffer(&pipeline, buffer, index_type, elements);
            CANVAS.render(&[draw.vertex_buffers(&[Arg::read(&points)])]).digits(4, 1)
        };
        assert_eq!(render(1..4), ["..11"]);
        assert_eq!(render(1..8), ["3.12"]);
        assert_eq!(render(u32::MAX - 2..u32::MAX), ["2..."]);
    }
}

/// The search for restarts copies a limited number of indices at a time.
#[test]
fn restarts_are_found_throughout_a_long_draw_in_every_instance() {
    let corners = [(0.0, 0.0), (0.0, 2.0), (2.0, 0.0)].map(|(x, y)| at(x, y, ONE));
    let indices = [[0, 1, 2, !0, !0].repeat(500), vec![0; 1500], vec![1, 2]].concat();
    let pipeline = adding().topology(Topology::TriangleStrip).primitive_restart(true);
    let draw = Draw::indexed(&pipeline, Indices::U32(&indices)).vertex_buffers(&[Arg::read(&corners)]);
    assert_eq!(CANVAS.render(&[draw.instances(0..2)]).pixel(0, 0)[0], 2.0 * 501.0);
}

#[test]
fn a_divisor_counts_from_the_first_instance() {
    for (divisor, want) in [(0, [51.0; 4]), (1, [51.0, 52.0, 53.0, 54.0]), (3, [51.0, 51.0, 51.0, 52.0])] {
        let pipeline =
            Pipeline::new(&shader(spirv!("parameters.vert")), &shader(spirv!("flat.frag"))).unwrap();
        let pipeline = pipeline
            .topology(Topology::PointList)
            .attribute(1, Attribute::new(Format::R8_USCALED).divisor(divisor));
        let draw =
            Draw::new(&pipeline, 0..1).instances(1..5).vertex_buffers(&[Arg::read(&[50u8, 51, 52, 53, 54])]);
        let picture = CANVAS.render(&[draw]);
        assert_eq!([1, 2, 3, 4].map(|y| picture.pixel(0, y)[3]), want, "{divisor}");
    }
}

#[test]
fn culling_follows_the_front_face() {
    let pair = numbered([(0.0, 0.0), (0.0, 2.0), (2.0, 0.0), (2.0, 0.0), (4.0, 0.0), (2.0, 2.0)]);
    for (cull, winding, want) in [
        (Cull::None, Winding::CounterClockwise, "1.4"),
        (Cull::Back, Winding::CounterClockwise, "1.."),
        (Cull::Front, Winding::CounterClockwise, "..4"),
        (Cull::Back, Winding::Clockwise, "..4"),
        (Cull::Both, Winding::Clockwise, "..."),
    ] {
        assert_eq!(
            CANVAS.render(&[draw(&flat().cull(cull).front_face(winding), &pair)]).digits(3, 1),
            [want]
        );
    }
}

#[test]
fn an_index_of_all_ones_restarts_at_every_width() {
    let vertices = numbered([(9.0, 9.0), (0.0, 0.5), (2.0, 0.5), (3.0, 0.5), (4.0, 0.5), (6.0, 0.5)]);
    let pipeline = flat().topology(Topology::LineStrip).primitive_restart(true);
    for indices in [
        Indices::U8(&[!0, 0, 1, !0, 4, !0, !0, 2, 3, 4]),
        Indices::U16(&[0, 1, !0, 2, 3, 4, !0]),
        Indices::U32(&[0, 1, !0, 2, 3, 4]),
    ] {
        let draw = Draw::indexed(&pipeline, indices).base_vertex(1).vertex_buffers(&[Arg::read(&vertices)]);
        assert_eq!(CANVAS.render(&[draw]).digits(7, 1), ["22.455."]);
    }
}

/// They collide in the cache that shares scattered vertices.
#[test]
fn indices_that_are_far_apart_find_their_own_vertices() {
    let mut vertices = vec![[[f32::NAN; 4]; 2]; 5000];
    for (index, vertex) in [0, 1024, 4096].into_iter().zip(numbered([(0.5, 0.5), (1.5, 0.5), (2.5, 0.5)])) {
        vertices[index] = vertex;
        vertices[index][1][3] = 1.0;
    }
    let pipeline = adding().topology(Topology::PointList);
    let draw = Draw::indexed(&pipeline, Indices::U16(&[0, 0, 1024, 4096, 0, 4096]));
    assert_eq!(CANVAS.render(&[draw.vertex_buffers(&[Arg::read(&vertices)])]).digits(4, 1), ["326."]);
}

#[test]
fn a_vertex_shader_sees_its_draw_parameters() {
    let pipeline = Pipeline::new(&shader(spirv!("parameters.vert")), &shader(spirv!("flat.frag"))).unwrap();
    let per_instance = Attribute::new(Format::R8_USCALED).buffer(1).per_instance();
    let pipeline = pipeline.topology(Topology::PointList).attribute(1, per_instance);
    let buffers = [Arg::read(&[0u8]), Arg::read(&[50u8, 51, 52, 53])];
    let picture = CANVAS.render(&[
        Draw::new(&pipeline, 2..4).instances(3..5).draw_index(7).view_index(1).vertex_buffers(&buffers),
        Draw::indexed(&pipeline, Indices::U16(&[20])).base_vertex(-11).vertex_buffers(&buffers),
    ]);
    assert_eq!(picture.pixel(2, 3), [2.0, 3.0, 71.0, 53.0]);
    assert_eq!(picture.pixel(3, 4), [2.0, 3.0, 71.0, 0.0], "past the end of a buffer is zero");
    assert_eq!(picture.pixel(9, 0), [-11.0, 0.0, 0.0, 50.0]);
    assert_eq!(picture.samples.iter().filter(|&&sample| sample != [0.0; 4]).count(), 5);
}

#[test]
fn a_draw_with_no_primitives_ends_at_once() {
    let (pipeline, vertices) = (flat(), everywhere(0.5, ONE));
    let picture = CANVAS.render(&[
        draw(&pipeline, &vertices[..2]).instances(0..u32::MAX),
        draw(&pipeline, &vertices).instances(1..1),
    ]);
    assert_eq!(picture.pixel(0, 0), [0.0; 4]);
}

#[test]
fn a_point_is_a_square_with_coordinates() {
    let points = [at(9.0, 9.0, ONE), at(3.0, 3.0, [0.0, 0.0, 0.0, 4.0])];
    let picture = CANVAS.render(&[draw(&probe(2).topology(Topology::PointList), &points)]);
    assert_eq!(
        [picture.pixel(1, 1), picture.pixel(4, 2)],
        [[0.125, 0.125, 1.0, 1.0], [0.875, 0.375, 1.0, 1.0]]
    );
    assert_eq!(picture.samples.iter().filter(|sample| sample[3] == 1.0).count(), 16 + 1);
}

#[test]
fn a_line_is_a_rectangle_and_is_clipped() {
    let pipeline = adding().topology(Topology::LineList);
    let mut line = [at(1.0, 2.0, ONE), at(7.0, 2.0, ONE)];
    line[1][0][2] = -0.5;
    let picture = CANVAS.render(&[draw(&pipeline, &line).line_width(2.0)]);
    assert_eq!(picture.digits(6, 4), ["......", ".111..", ".111..", "......"]);
}

#[test]
fn points_and_wide_lines_are_cut_at_the_viewport_wherever_their_centres_are() {
    // The viewport is the top left 4×4 pixels, so each of those is four units of `at`.
    let render = |topology, vertices: &[Vertex]| {
        let (pipeline, viewport) = (adding().topology(topology), Viewport::new([0.0; 2], [4.0; 2]));
        CANVAS.render(&[draw(&pipeline, vertices).viewport(viewport).line_width(4.0)]).digits(7, 3)
    };
    let wide = [1.0, 0.0, 0.0, 4.0];
    assert_eq!(render(Topology::PointList, &[at(12.0, 0.0, wide)]), [".111...", ".111...", "......."]);
    assert_eq!(render(Topology::PointList, &[at(20.0, 0.0, wide)]), ["...1...", "...1...", "......."]);
    assert_eq!(
        render(Topology::LineList, &[at(20.0, 4.0, ONE), at(20.0, 40.0, ONE)]),
        [".......", "...1...", "...1..."]
    );
}

#[test]
fn polygon_modes_draw_edges_or_vertices() {
    let triangle =
        [at(0.5, 0.5, ONE), at(0.5, 12.5, [2.0, 0.0, 0.0, 1.0]), at(4.5, 0.5, [3.0, 0.0, 0.0, 1.0])];
    let render = |mode| CANVAS.render(&[draw(&flat().polygon_mode(mode), &triangle)]).digits(5, 4);
    assert_eq!(render(PolygonMode::Point), ["1...1", ".....", ".....", "....."]);
    assert_eq!(render(PolygonMode::Line)[1..], ["1...1", "1..1.", "1..1."]);
}

/// The triangles fill several batches, and with the instances several rounds.
#[test]
fn a_long_draw_keeps_its_order_and_its_primitive_ids() {
    let vertices = Vec::from_iter((0..5003).map(|i| at([0.0, 0.0, 2.0][i % 3], [0.0, 2.0, 0.0][i % 3], ONE)));
    let pipeline = probe(2).topology(Topology::TriangleStrip);
    assert_eq!(CANVAS.render(&[draw(&pipeline, &vertices)]).pixel(0, 0)[2], 5000.0);
    let pipeline = adding().topology(Topology::TriangleStrip);
    assert_eq!(CANVAS.render(&[draw(&pipeline, &vertices).instances(0..40)]).pixel(0, 0), [40.0 * 5001.0; 4]);
}
