//! From clip space to fragments: clipping, the viewport, culling, and the coverage of each kind of primitive.

use ash::vk::{self, CullModeFlags as Cull, PrimitiveTopology as Topology};

use crate::harness::canvas::{Canvas, Layout, is_near};
use crate::harness::geometry::{
    BLUE, GREEN, NOTHING, RED, Vertex, area, everywhere, is_inside, rect, reversed, shaded_rect, vertex,
};
use crate::harness::gpu::Gpu;
use crate::harness::shader::{OPTIONAL_STAGE_INSTRUCTIONS, spirv, wgsl};
use crate::harness::state::{State, blending, shade, viewport};
use crate::model::random::Random;

fn adding(canvas: &Canvas) -> State {
    State {
        blend: vec![blending(vk::BlendFactor::ONE, vk::BlendOp::ADD, vk::BlendFactor::ONE)],
        ..canvas.state()
    }
}

fn red_at(points: &[[f32; 2]]) -> Vec<Vertex> {
    points.iter().map(|&[x, y]| vertex([x, y, 0.5], RED)).collect()
}

fn points(canvas: &Canvas, size: f32) -> State {
    let mut state =
        State { vertex: spirv("drawing", "points").specialized(&[size.to_bits()]), ..canvas.state() };
    state.assembly.topology = Topology::POINT_LIST;
    state
}

fn lines(canvas: &Canvas, width: f32) -> State {
    let mut state = canvas.state();
    state.assembly.topology = Topology::LINE_LIST;
    state.raster.line_width = width;
    state
}

/// A row whose depth goes from `left` to `right` across the canvas.
fn sloping(left: f32, right: f32) -> Vec<Vertex> {
    shaded_rect([0.0, 0.0, 8.0, 1.0], |x, y| vertex([x, y, left + (right - left) * x / 8.0], RED))
}

#[test]
fn a_triangle_covers_the_centres_inside_it() {
    let gpu = Gpu::new();
    let (canvas, mut random) = (Canvas::new(&gpu, Layout::plain()), Random(3));
    let state = canvas.state();
    for _ in 0..20 {
        // Sixteenths are exact on every device, and some vertices are far off the canvas.
        let reach = [3.0, 100.0][random.word() as usize % 2];
        let corners =
            [(); 3].map(|()| [(); 2].map(|()| (random.between(-reach, 8.0 + reach) * 16.0).round() / 16.0));
        canvas.clear();
        canvas.draw(&state, &red_at(&corners));
        let letter = |index: u32| {
            let [x, y] = [index % 8, index / 8].map(|n| n as f32 + 0.5);
            let distances = [0, 1, 2].map(|edge| {
                let ([x0, y0], [x1, y1]) = (corners[edge], corners[(edge + 1) % 3]);
                ((x1 - x0) * (y - y0) - (y1 - y0) * (x - x0)) / (x1 - x0).hypot(y1 - y0)
            });
            match distances {
                _ if distances.iter().any(|distance| distance.abs() < 0.02) => '?',
                _ if distances.iter().all(|distance| distance.signum() == distances[0].signum()) => 'R',
                _ => '.',
            }
        };
        canvas.assert_picture(
            &Vec::from_iter((0..8).map(|y| String::from_iter((8 * y..8 * y + 8).map(letter)))).join(" "),
        );
    }
}

#[test]
fn a_centre_on_a_shared_edge_is_covered_once() {
    let gpu = Gpu::new();
    let canvas = Canvas::new(&gpu, Layout::plain());
    let rim = [
        [-4.5, -4.5],
        [3.5, -4.5],
        [11.5, -4.5],
        [11.5, 3.5],
        [11.5, 11.5],
        [3.5, 11.5],
        [-4.5, 11.5],
        [-4.5, 3.5],
    ];
    let corners = (0..8).flat_map(|index| [[3.5, 3.5], rim[index], rim[(index + 1) % 8]]);
    canvas.draw(&adding(&canvas), &Vec::from_iter(corners.map(|[x, y]| vertex([x, y, 0.5], [0.25; 4]))));
    canvas.assert_pixels(|_, _| [0.25; 4]);
}

#[test]
fn vertices_and_viewports_are_as_fine_as_the_limits_say() {
    let gpu = Gpu::new();
    let canvas = Canvas::new(&gpu, Layout::plain());
    let step = 0.5f32.powi(gpu.limits.sub_pixel_precision_bits as i32);
    let red = |x, y| vertex([x, y, 0.5], RED);
    canvas.draw(&canvas.state(), &shaded_rect([1.5 - step, 0.0, 3.5 + step, 1.0], red));
    canvas.draw(&canvas.state(), &shaded_rect([1.5 + step, 1.0, 3.5 - step, 2.0], red));

    let step = step.max(0.5f32.powi(gpu.limits.viewport_sub_pixel_bits as i32));
    let shifted = State { viewport: viewport([step, 0.0, 8.0, 8.0]), ..canvas.state() };
    canvas.draw(&shifted, &shaded_rect([1.5 - 2.0 * step, 2.0, 3.5, 3.0], red));
    canvas.assert_picture(".RRR.... ..R..... .RRR....");
}

#[test]
fn the_viewport_scales_moves_flips_and_clips() {
    let gpu = Gpu::with(&["VK_KHR_maintenance1"]);
    let (top, bottom) = (|x, y| vertex([x, y, 0.5], RED), |x, y| vertex([x, y, 0.5], GREEN));
    let halves =
        [shaded_rect([-9.0, -9.0, 20.0, 4.0], top), shaded_rect([-9.0, 4.0, 4.0, 20.0], bottom)].concat();
    for canvas in Canvas::both(&gpu, Layout::plain()) {
        canvas.render(|cmd| {
            for place in [[1.0, 0.0, 2.0, 2.0], [4.0, 2.0, 4.0, -2.0], [-4.0, 2.0, 10.0, 2.0]] {
                canvas.record_draw(cmd, &State { viewport: viewport(place), ..canvas.state() }, &halves);
            }
        });
        canvas.assert_picture(".RR.GG.. .G..RRRR RRRRRR.. G.......");
    }
}

#[test]
fn the_scissor_cuts_and_may_reach_past_the_framebuffer() {
    let gpu = Gpu::new();
    for canvas in Canvas::both(&gpu, Layout::plain()) {
        let state = canvas.state();
        canvas.render(|cmd| {
            for (edges, color) in [
                ([1, 0, 3, 2], RED),
                ([5, 1, i32::MAX as u32, 3], GREEN),
                ([2, 2, 2, 8], BLUE),
                ([9, 0, 20, 8], BLUE),
            ] {
                canvas.record_draw(cmd, &State { scissor: area(edges), ..state.clone() }, &everywhere(color));
            }
        });
        canvas.assert_picture(".RR..... .RR..GGG .....GGG");
    }
}

#[test]
fn dynamic_state_lasts_across_pipelines_and_passes() {
    let gpu = Gpu::new();
    let canvas = Canvas::new(&gpu, Layout::plain());
    let state =
        State { dynamic: vec![vk::DynamicState::SCISSOR, vk::DynamicState::VIEWPORT], ..canvas.state() };
    gpu.run(|cmd| {
        unsafe { gpu.cmd_set_viewport(cmd, 0, &[viewport([0.0, 0.0, 4.0, 8.0])]) };
        unsafe { gpu.cmd_set_scissor(cmd, 0, &[area([1, 0, 8, 1])]) };
        canvas.in_pass(cmd, || canvas.record_draw(cmd, &state, &everywhere(RED)));
        gpu.barrier(cmd);
        canvas.in_pass(cmd, || {
            canvas.record_draw(
                cmd,
                &State { fragment: shade("color.bgra"), ..state.clone() },
                &rect([0, 0, 4, 8], RED),
            );
            canvas.record_draw(cmd, &canvas.state(), &rect([0, 1, 8, 2], GREEN));
        });
    });
    canvas.assert_picture(".BRR.... GGGGGGGG");
}

#[test]
fn faces_are_told_apart_and_culled() {
    let gpu = Gpu::new();
    let vertices = [rect([0, 0, 1, 1], RED), reversed(rect([1, 0, 2, 1], RED))].concat();
    for canvas in Canvas::both(&gpu, Layout::plain()) {
        let mut state = canvas.state();
        state.fragment = Some(wgsl(
            "@fragment fn main(@location(0) color: vec4f, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
                 return select(color, color.grba, is_front);
             }",
        ));
        for (front_face, pictures) in [
            (vk::FrontFace::COUNTER_CLOCKWISE, ["GR", ".R", "G.", ".."]),
            (vk::FrontFace::CLOCKWISE, ["RG", "R.", ".G", ".."]),
        ] {
            for (cull, picture) in
                [Cull::NONE, Cull::FRONT, Cull::BACK, Cull::FRONT_AND_BACK].into_iter().zip(pictures)
            {
                state.raster = state.raster.front_face(front_face).cull_mode(cull);
                canvas.clear();
                canvas.draw(&state, &vertices);
                canvas.assert_picture(picture);
            }
        }
    }
}

#[test]
fn a_flipped_viewport_turns_faces_around_and_culling_spares_lines() {
    let gpu = Gpu::with(&["VK_KHR_maintenance1"]);
    for canvas in Canvas::both(&gpu, Layout::plain()) {
        let mut state = State { viewport: viewport([0.0, 8.0, 8.0, -8.0]), ..canvas.state() };
        state.raster.cull_mode = Cull::BACK;
        canvas.draw(&state, &[rect([0, 7, 1, 8], GREEN), reversed(rect([1, 7, 2, 8], BLUE))].concat());
        state = lines(&canvas, 1.0);
        state.raster.cull_mode = Cull::FRONT_AND_BACK;
        canvas.draw(&state, &red_at(&[[4.0, 0.5], [6.0, 0.5]]));
        canvas.assert_picture(".B..RR..");
    }
}

#[test]
fn depth_is_clipped_or_clamped() {
    let gpu = Gpu::with(&["depth_clamp", "VK_EXT_depth_clip_enable", "depth_clip_enable"]);
    for canvas in Canvas::both(&gpu, Layout::with_depth(vk::Format::D32_SFLOAT)) {
        for (clamps, depth_clip) in [(false, None), (true, None), (true, Some(true)), (true, Some(false))] {
            let mut state = State { depth_clip, ..canvas.state() };
            state.raster.depth_clamp_enable = clamps.into();
            state.viewport = state.viewport.min_depth(0.25).max_depth(0.75);
            state.test_depth(vk::CompareOp::ALWAYS);
            canvas.clear();
            canvas.draw(&state, &sloping(-0.5, 1.5));

            let clips = depth_clip.unwrap_or(!clamps);
            canvas.assert_picture(if clips { "..RRRR.." } else { "RRRRRRRR" });
            canvas.assert_depths(1e-3, |x, y| match (y > 0 || clips && !(2..6).contains(&x), f64::from(x)) {
                (true, _) => 1.0,
                (false, x) => (0.25 + 0.5 * ((x + 0.5) / 4.0 - 0.5)).clamp(0.25, 0.75),
            });
        }
        canvas.clear();
        canvas.draw(&State { depth_clip: Some(false), ..canvas.state() }, &sloping(-0.5, 1.5));
        canvas.assert_picture("RRRRRRRR");
    }
}

#[test]
fn clip_space_can_start_at_minus_one() {
    let gpu = Gpu::with(&["VK_EXT_depth_clip_control", "depth_clip_control"]);
    for canvas in Canvas::both(&gpu, Layout::with_depth(vk::Format::D32_SFLOAT)) {
        let mut state = State { depth_from_minus_one: true, ..canvas.state() };
        state.test_depth(vk::CompareOp::ALWAYS);
        canvas.draw(&state, &sloping(-2.0, 2.0));
        canvas.assert_picture("..RRRR..");
        canvas.assert_depths(1e-3, |x, y| {
            if is_inside([2, 0, 6, 1], x, y) { (f64::from(x) - 1.5) / 4.0 } else { 1.0 }
        });
    }
}

#[test]
fn what_lies_behind_the_eye_is_clipped() {
    let gpu = Gpu::new();
    let canvas = Canvas::new(&gpu, Layout::plain());
    // A floor below the eye, from far ahead to behind it. It fills the lower half, and not the upper.
    let floor = [[-500.0, 1.0, 50.0, 100.0], [500.0, 1.0, 50.0, 100.0], [0.0, 1.0, -50.0, -100.0]];
    canvas.draw(&canvas.state(), &floor.map(|position| [position, GREEN]));
    canvas.assert_pixels(|_, y| if y < 4 { NOTHING } else { GREEN });
}

#[test]
fn distances_clip_and_cull() {
    let gpu = Gpu::with(OPTIONAL_STAGE_INSTRUCTIONS);
    let limits = [
        gpu.limits.max_clip_distances,
        gpu.limits.max_cull_distances,
        gpu.limits.max_combined_clip_and_cull_distances,
    ];
    assert_eq!(limits, [8; 3], "the shaders use this many");
    // Red is the clip distance and green the cull distance. Only the second row has no vertex that is kept.
    let row = |top: f32, cull: f32| {
        shaded_rect([0.0, top, 8.0, top + 1.0], |x, y| vertex([x, y, 0.5], [x - 3.0, cull + x, 0.0, 0.0]))
    };
    let canvas = Canvas::new(&gpu, Layout::plain());
    for (name, picture) in [
        ("clip_by_color", "...WWWWW ...WWWWW"),
        ("cull_by_color", "WWWWWWWW ........"),
        ("clip_and_cull", "...WWWWW ........"),
    ] {
        canvas.clear();
        canvas.draw(
            &State { vertex: spirv("stages", name), ..canvas.state() },
            &[row(0.0, -7.0), row(1.0, -9.0)].concat(),
        );
        canvas.assert_picture(picture);
    }
}

#[test]
fn a_point_is_a_square_with_coordinates() {
    let gpu = Gpu::with(&["large_points"]);
    for canvas in Canvas::both(&gpu, Layout::plain()) {
        canvas.draw(&points(&canvas, 1.0), &red_at(&[[0.75, 0.25]]));
        canvas.draw(&points(&canvas, 3.0), &red_at(&[[4.25, 1.75]]));
        canvas.assert_picture("R..RRR.. ...RRR.. ...RRR..");

        canvas.clear();
        canvas.draw(
            &State { fragment: Some(spirv("drawing", "point_coord")), ..points(&canvas, 4.0) },
            &red_at(&[[3.0, 5.0]]),
        );
        canvas.assert_pixels(|x, y| match is_inside([1, 3, 5, 7], x, y) {
            true => [(x as f32 - 0.5) / 4.0, (y as f32 - 2.5) / 4.0, 0.0, 1.0],
            false => NOTHING,
        });
    }
}

#[test]
fn a_point_beyond_the_viewport_is_clipped_as_the_device_says() {
    let gpu = Gpu::with(&["VK_KHR_maintenance2", "large_points"]);
    let canvas = Canvas::new(&gpu, Layout::plain());
    canvas.draw(&points(&canvas, 4.0), &red_at(&[[-1.0, 0.0]]));
    let behavior = gpu
        .instance
        .extended_properties::<vk::PhysicalDevicePointClippingProperties>()
        .point_clipping_behavior;
    canvas.assert_picture(if behavior == vk::PointClippingBehavior::ALL_CLIP_PLANES {
        "........"
    } else {
        "R....... R......."
    });
}

#[test]
fn points_and_lines_are_as_large_and_as_fine_as_the_limits_say() {
    let gpu = Gpu::with(&["large_points", "wide_lines"]);
    let limits = gpu.limits;
    for (is_point, [least, most], step) in [
        (true, limits.point_size_range, limits.point_size_granularity),
        (false, limits.line_width_range, limits.line_width_granularity),
    ] {
        let width = most as u32 + 8;
        let canvas = Canvas::new(&gpu, Layout { size: [width.next_power_of_two(), 2], ..Layout::plain() });
        // Half of each lies left of the canvas. Four steps are the least that move an edge well past a centre.
        for (size, covered) in [
            (most.floor() - 0.5, most as usize / 2),
            (5.0 - 4.0 * step, 2),
            (5.0 + 4.0 * step, 3),
            (least.max(1.0) + 0.5, 1),
        ] {
            canvas.clear();
            match is_point {
                true => canvas.draw(&points(&canvas, size), &red_at(&[[0.0, 2.0]])),
                false => canvas.draw(&lines(&canvas, size), &red_at(&[[0.0, 0.0], [0.0, 8.0]])),
            }
            let found =
                canvas.pixels()[..width as usize].iter().filter(|&&pixel| is_near(pixel, RED)).count();
            // A line that isn't strict may have its width rounded.
            let slack = usize::from(!is_point && limits.strict_lines == vk::FALSE);
            assert!(found.abs_diff(covered) <= slack, "a size of {size} covers {found}");
        }
    }
}

#[test]
fn a_line_has_its_width() {
    let gpu = Gpu::with(&["wide_lines"]);
    for canvas in Canvas::both(&gpu, Layout::plain()) {
        canvas.render(|cmd| {
            canvas.record_draw(cmd, &lines(&canvas, 1.0), &red_at(&[[0.5, 3.0], [0.5, 0.0]]));
            canvas.record_draw(cmd, &lines(&canvas, 3.0), &red_at(&[[3.0, 1.5], [7.0, 1.5]]));
        });
        canvas.assert_picture("R..RRRR. R..RRRR. R..RRRR.");
    }
}

#[test]
fn lines_are_rectangles_or_follow_bresenham() {
    use vk::LineRasterizationModeKHR as Mode;
    let gpu = Gpu::with(&["VK_EXT_line_rasterization", "rectangular_lines", "bresenham_lines", "wide_lines"]);
    let canvas = Canvas::new(&gpu, Layout::plain());
    let draw = |line_mode, width, ends: [[f32; 2]; 2]| {
        canvas.clear();
        canvas.draw(&State { line_mode, ..lines(&canvas, width) }, &red_at(&ends));
    };
    draw(Some(Mode::BRESENHAM), 1.0, [[0.5, 0.5], [6.5, 2.5]]);
    canvas.assert_picture("RR...... ..RRR... .....R?.");
    draw(Some(Mode::BRESENHAM), 3.0, [[1.5, 1.5], [4.5, 2.5]]);
    canvas.assert_picture(".RR..... .RRR?... .RRR?... ...R?...");

    let is_strict = gpu.limits.strict_lines == vk::TRUE;
    for mode in [Some(Mode::RECTANGULAR)].into_iter().chain(is_strict.then_some(None)) {
        draw(mode, 2.0, [[1.25, 1.0], [4.25, 4.0]]);
        canvas.assert_picture("........ .RR..... .RRR.... ..RRR... ...R....");
    }
}

#[test]
fn a_polygon_can_be_drawn_as_its_edges_or_its_corners() {
    let gpu = Gpu::with(&["fill_mode_non_solid"]);
    let triangle = red_at(&[[0.5, 0.5], [0.5, 5.5], [5.5, 0.5]]);
    for canvas in Canvas::both(&gpu, Layout::plain()) {
        let mut state = State { vertex: spirv("drawing", "points"), ..canvas.state() };
        state.raster.cull_mode = Cull::BACK;
        for (mode, picture) in [
            (vk::PolygonMode::POINT, "R....R.. ........ ........ ........ ........ R......."),
            (vk::PolygonMode::LINE, "?RRRR?.. R...R... R..R.... R.R..... RR...... ?......."),
        ] {
            state.raster.polygon_mode = mode;
            canvas.clear();
            canvas.draw(&state, &reversed(triangle.clone()));
            canvas.assert_picture("........");
            canvas.draw(&state, &triangle);
            canvas.assert_picture(picture);
        }
    }
}
