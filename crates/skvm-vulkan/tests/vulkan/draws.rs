//! Direct, indexed and indirect draws, and the primitives that their vertices make.

use ash::vk::{self, IndexType, PrimitiveTopology as Topology};

use crate::harness::canvas::{Canvas, Layout, RGBA32F};
use crate::harness::geometry::{BLUE, GREEN, NOTHING, RED, Vertex, WHITE, rect, vertex};
use crate::harness::gpu::Gpu;
use crate::harness::shader::{OPTIONAL_STAGE_INSTRUCTIONS, spirv, wgsl};
use crate::harness::state::State;
use crate::model::random::Random;
use crate::model::sampling::assert_near;

/// Draws each vertex as a point in the column of its index and the row of its instance, modulo 8.
fn plotting(canvas: &Canvas) -> State {
    let mut state = canvas.state();
    state.vertex_bindings.clear();
    state.attributes.clear();
    state.vertex = spirv("drawing", "plot_indices");
    state.assembly.topology = Topology::POINT_LIST;
    state
}

fn plot(gpu: &Gpu, picture: &str, draw: impl Fn(vk::CommandBuffer)) {
    for canvas in Canvas::both(gpu, Layout::plain()) {
        canvas.render(|cmd| {
            canvas.bind(cmd, &plotting(&canvas));
            draw(cmd);
        });
        canvas.assert_picture(picture);
    }
}

fn bind_indices(gpu: &Gpu, cmd: vk::CommandBuffer, ty: IndexType, indices: &[u32]) {
    let size = match ty {
        IndexType::UINT32 => 4,
        IndexType::UINT16 => 2,
        _ => 1,
    };
    // The first is skipped by the offset.
    let bytes =
        [&[5], indices].concat().into_iter().flat_map(|index| index.to_le_bytes().into_iter().take(size));
    unsafe { gpu.cmd_bind_index_buffer(cmd, gpu.buffer(&Vec::from_iter(bytes)).handle, size as u64, ty) };
}

const INDEX_TYPES: [IndexType; 3] = [IndexType::UINT8_KHR, IndexType::UINT16, IndexType::UINT32];

#[test]
fn a_draw_counts_from_its_first_vertex_and_instance() {
    let gpu = Gpu::new();
    plot(&gpu, "W....... ..WWW... ..WWW...", |cmd| unsafe {
        gpu.cmd_draw(cmd, 1, 1, 0, 0);
        gpu.cmd_draw(cmd, 3, 2, 2, 1);
        gpu.cmd_draw(cmd, 0, 8, 0, 0);
        gpu.cmd_draw(cmd, 8, 0, 0, 0);
    });
}

#[test]
fn indices_of_each_type_are_offset() {
    let gpu = Gpu::with(&["VK_EXT_index_type_uint8", "index_type_uint8"]);
    for ty in INDEX_TYPES {
        plot(&gpu, "W..W.... ..W....W ..W....W W....W..", |cmd| unsafe {
            bind_indices(&gpu, cmd, ty, &[0, 3, 6, 1, 254, 7, 2]);
            gpu.cmd_draw_indexed(cmd, 2, 1, 0, 0, 0);
            gpu.cmd_draw_indexed(cmd, 3, 2, 2, 1, 1);
            gpu.cmd_draw_indexed(cmd, 2, 1, 5, -2, 3);
        });
    }
}

#[test]
fn an_index_can_be_as_large_as_the_limit() {
    let gpu = Gpu::with(&["full_draw_index_uint32"]);
    assert_eq!(gpu.limits.max_draw_indexed_index_value, u32::MAX);
    plot(&gpu, ".W....WW", |cmd| {
        bind_indices(&gpu, cmd, IndexType::UINT32, &[1 << 24 | 1, u32::MAX - 1, u32::MAX]);
        unsafe { gpu.cmd_draw_indexed(cmd, 3, 1, 0, 0, 0) };
    });
}

#[test]
fn indirect_draws_read_records_at_a_stride() {
    let gpu = Gpu::with(&["multi_draw_indirect", "draw_indirect_first_instance"]);
    let records = gpu.buffer(&[9u32, 2, 1, 1, 0, 9, 0, 1, 0, 1, 9, 3, 2, 5, 2]);
    plot(&gpu, ".WW..... ........ .....WWW .....WWW", |cmd| unsafe {
        gpu.cmd_draw_indirect(cmd, records.handle, 4, 3, 20);
        gpu.cmd_draw_indirect(cmd, records.handle, 0, 0, 16);
    });

    let records = gpu.buffer(&[9i32, 2, 1, 0, 0, 0, 9, 2, 1, 1, -1, 2]);
    plot(&gpu, "W..W.... ........ ..W..W..", |cmd| {
        bind_indices(&gpu, cmd, IndexType::UINT16, &[0, 3, 6]);
        unsafe { gpu.cmd_draw_indexed_indirect(cmd, records.handle, 4, 2, 24) };
    });
}

#[test]
fn a_count_in_a_buffer_limits_the_draws_and_is_limited_itself() {
    let gpu = Gpu::with(&["VK_KHR_draw_indirect_count", "draw_indirect_count", "multi_draw_indirect"]);
    let counts = gpu.buffer(&[0u32, 2, 100]);
    let direct = gpu.buffer(&[0, 1, 2, 3].map(|vertex: u32| [1, 1, vertex, 0]));
    let indexed = gpu.buffer(&[0, 1, 2, 3].map(|offset: u32| [1, 1, 0, offset, 0]));
    for (at, picture) in [(0, "........"), (4, "WW..WW.."), (8, "WWW.WWW.")] {
        plot(&gpu, picture, |cmd| unsafe {
            gpu.cmd_draw_indirect_count(cmd, direct.handle, 0, counts.handle, at, 3, 16);
            bind_indices(&gpu, cmd, IndexType::UINT32, &[4]);
            gpu.cmd_draw_indexed_indirect_count(cmd, indexed.handle, 0, counts.handle, at, 3, 20);
        });
    }
}

#[test]
fn a_draw_reads_its_buffers_when_it_runs() {
    let gpu = Gpu::new();
    let canvas = Canvas::new(&gpu, Layout::plain());
    let (record, indices, vertices) = (gpu.zeros(5), gpu.zeros(6), gpu.zeros(48));
    gpu.run(|cmd| unsafe {
        for (x, color) in [(0, RED), (4, GREEN)] {
            gpu.cmd_update_buffer(cmd, record.handle, 0, bytemuck::cast_slice(&[6u32, 1, 0, 0, 0]));
            gpu.cmd_update_buffer(cmd, indices.handle, 0, bytemuck::cast_slice(&[0u32, 1, 2, 3, 4, 5]));
            gpu.cmd_update_buffer(
                cmd,
                vertices.handle,
                0,
                bytemuck::cast_slice(&rect([x, 0, x + 3, 1], color)),
            );
            gpu.barrier(cmd);
            canvas.in_pass(cmd, || {
                canvas.bind(cmd, &canvas.state());
                gpu.cmd_bind_vertex_buffers(cmd, 0, &[vertices.handle], &[0]);
                gpu.cmd_bind_index_buffer(cmd, indices.handle, 0, IndexType::UINT32);
                gpu.cmd_draw_indexed_indirect(cmd, record.handle, 0, 1, 0);
            });
            gpu.barrier(cmd);
            gpu.cmd_fill_buffer(cmd, record.handle, 0, vk::WHOLE_SIZE, 0);
            gpu.barrier(cmd);
        }
    });
    canvas.assert_picture("RRR.GGG.");
}

#[test]
fn a_shader_sees_the_parameters_of_its_draw() {
    let needs = ["VK_KHR_shader_draw_parameters", "multi_draw_indirect", "draw_indirect_first_instance"];
    let gpu = Gpu::with(&[&needs, OPTIONAL_STAGE_INSTRUCTIONS].concat());
    let canvas = Canvas::new(&gpu, Layout::color(RGBA32F));
    let state = State { vertex: spirv("stages", "draw_parameters"), ..canvas.state() };
    let records = gpu.buffer(&[[6u32, 1, 12, 5], [6, 1, 18, 0]]);
    canvas.render(|cmd| unsafe {
        canvas.bind(cmd, &state);
        gpu.bind_vertices(cmd, &[0, 1, 2, 3].map(|x| rect([x, 0, x + 1, 1], WHITE)).concat());
        bind_indices(&gpu, cmd, IndexType::UINT16, &[2, 3, 4, 5, 6, 7]);
        gpu.cmd_draw_indirect(cmd, records.handle, 0, 2, 16);
        gpu.cmd_draw(cmd, 6, 1, 6, 3);
        gpu.cmd_draw_indexed(cmd, 6, 1, 0, -2, 7);
    });
    let wanted = [[-2.0, 7.0, 0.0, 1.0], [6.0, 3.0, 0.0, 1.0], [12.0, 5.0, 0.0, 1.0], [18.0, 0.0, 1.0, 1.0]];
    assert_near(&canvas.pixels()[..4], &wanted, 1e-4);
}

/// Gives each primitive the colour of its provoking vertex, and culls those that face away.
fn flat(canvas: &Canvas, topology: Topology) -> State {
    let mut state = canvas.state();
    state.assembly.topology = topology;
    state.raster.cull_mode = vk::CullModeFlags::BACK;
    state.fragment = Some(wgsl(
        "@fragment fn main(@location(0) @interpolate(flat) color: vec4f) -> @location(0) vec4f { return color; }",
    ));
    state
}

fn colored(points: &[[f32; 2]]) -> Vec<Vertex> {
    points
        .iter()
        .zip([RED, GREEN, BLUE, WHITE].into_iter().cycle())
        .map(|(&[x, y], color)| vertex([x, y, 0.5], color))
        .collect()
}

/// Each topology, its vertices, and its pictures when the first vertex provokes and when the last does.
fn topologies() -> [(Topology, Vec<Vertex>, [&'static str; 2]); 5] {
    let line = [[0.0, 0.5], [2.0, 0.5], [4.0, 0.5], [6.0, 0.5], [7.0, 0.5]];
    let list =
        [[0.0, 0.0], [0.0, 1.0], [8.0, 0.0], [8.0, 0.0], [0.0, 1.0], [8.0, 1.0], [0.0, 8.0], [8.0, 8.0]];
    let strip = [[0.0, 0.0], [0.0, 1.0], [4.0, 0.0], [4.0, 1.0], [8.0, 0.0]];
    let fan = [[4.0, 0.0], [0.0, 0.0], [0.0, 1.0], [8.0, 1.0], [8.0, 0.0]];
    [
        (Topology::LINE_LIST, colored(&line), ["RR..BB..", "GG..WW.."]),
        (Topology::LINE_STRIP, colored(&line), ["RRGGBBW.", "GGBBWWR."]),
        (Topology::TRIANGLE_LIST, colored(&list), ["RRRRWWWW", "BBBBGGGG"]),
        (Topology::TRIANGLE_STRIP, colored(&strip), ["RRGGBB..", "BBWWRR.."]),
        (Topology::TRIANGLE_FAN, colored(&fan), ["GGBBBBWW", "BBWWWWRR"]),
    ]
}

#[test]
fn each_topology_makes_its_primitives_and_drops_what_is_left_over() {
    let gpu = Gpu::new();
    for canvas in Canvas::both(&gpu, Layout::plain()) {
        for (topology, vertices, [picture, _]) in topologies() {
            canvas.clear();
            canvas.draw(&flat(&canvas, topology), &vertices);
            canvas.assert_picture(picture);
        }
    }
}

#[test]
fn the_last_vertex_can_provoke() {
    let gpu = Gpu::with(&["VK_EXT_provoking_vertex", "provoking_vertex_last"]);
    for canvas in Canvas::both(&gpu, Layout::plain()) {
        for (topology, vertices, [_, picture]) in topologies() {
            canvas.clear();
            canvas.draw(&State { last_vertex_provokes: true, ..flat(&canvas, topology) }, &vertices);
            canvas.assert_picture(picture);
        }
    }
}

#[test]
fn the_greatest_index_restarts_a_strip_before_the_offset_is_added() {
    let gpu = Gpu::with(&["index_type_uint8"]);
    let columns = [9.0, 0.0, 2.0, 5.0, 7.0].map(|x| [vertex([x, 0.0, 0.5], RED), vertex([x, 1.0, 0.5], RED)]);
    for canvas in Canvas::both(&gpu, Layout::plain()) {
        let mut state = flat(&canvas, Topology::TRIANGLE_STRIP);
        state.assembly.primitive_restart_enable = vk::TRUE;
        for ty in INDEX_TYPES {
            canvas.clear();
            canvas.render(|cmd| {
                canvas.bind(cmd, &state);
                gpu.bind_vertices(cmd, columns.as_flattened());
                // The first strip has one triangle, so the second is culled unless its winding starts afresh.
                bind_indices(&gpu, cmd, ty, &[0, 1, 2, u32::MAX, 4, 5, 6, 7, u32::MAX, u32::MAX, 2]);
                unsafe { gpu.cmd_draw_indexed(cmd, 11, 1, 0, 2, 0) };
            });
            canvas.assert_picture("R....RR.");
        }
    }
}

#[test]
fn thousands_of_primitives_are_drawn_in_order() {
    let gpu = Gpu::new();
    let canvas = Canvas::new(&gpu, Layout { size: [160, 96], ..Layout::plain() });
    let (mut random, mut vertices, mut wanted) = (Random(5), Vec::new(), [NOTHING; 64]);
    for _ in 0..3000 {
        let (x, y, color) =
            (random.word() % 8, random.word() % 8, [(); 4].map(|()| random.between(0.0, 1.0)));
        vertices.extend(rect([x, y, x + 1, y + 1], color));
        wanted[(8 * y + x) as usize] = color;
    }
    canvas.draw(&canvas.state(), &vertices);
    canvas.assert_pixels(|x, y| wanted[(y / 12 * 8 + x / 20) as usize]);
}
