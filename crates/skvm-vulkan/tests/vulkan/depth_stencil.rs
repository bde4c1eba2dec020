//! The depth and stencil tests, and depth bias.

use ash::vk::{self, CompareOp, StencilOp};

use crate::harness::canvas::{Canvas, DEPTH_STENCIL, Layout};
use crate::harness::geometry::{
    GREEN, NOTHING, RED, everywhere, rect, rect_at, reversed, shaded_rect, vertex,
};
use crate::harness::gpu::Gpu;
use crate::harness::image::{DEPTH, STENCIL};
use crate::harness::state::State;
use crate::model::sampling::{compare, compare_ops};

fn stencil(compare_op: CompareOp, pass_op: StencilOp, reference: u32) -> vk::StencilOpState {
    vk::StencilOpState {
        compare_op,
        pass_op,
        reference,
        compare_mask: 0xff,
        write_mask: 0xff,
        ..Default::default()
    }
}

fn one_row(format: vk::Format, width: u32) -> Layout {
    Layout { size: [width, 1], ..Layout::with_depth(format) }
}

#[test]
fn each_depth_comparison() {
    let gpu = Gpu::new();
    let stored = [0.25f32, 0.5, 0.75];
    for canvas in Canvas::both(&gpu, one_row(vk::Format::D32_SFLOAT, 3)) {
        let mut state = canvas.state();
        for op in compare_ops() {
            canvas.clear();
            canvas.depth_stencil.as_ref().unwrap().write(DEPTH, 0, &stored);
            state.test_depth(op);
            canvas.draw(&state, &everywhere(GREEN));
            let passes = |x: u32| compare(op, 0.5, stored[x as usize]);
            canvas.assert_pixels(|x, _| if passes(x) { GREEN } else { NOTHING });
            canvas.assert_depths(0.0, |x, _| if passes(x) { 0.5 } else { stored[x as usize].into() });
        }
    }
}

#[test]
fn depth_is_written_only_if_it_is_tested_and_writable() {
    let gpu = Gpu::new();
    for canvas in Canvas::both(&gpu, one_row(vk::Format::D32_SFLOAT, 4)) {
        let mut state = canvas.state();
        canvas.render(|cmd| {
            for (x, (tests, writes)) in
                (0..).zip([(true, true), (true, false), (false, true), (false, false)])
            {
                let op = if tests { CompareOp::LESS } else { CompareOp::NEVER };
                state.depth_stencil = state
                    .depth_stencil
                    .depth_test_enable(tests)
                    .depth_write_enable(writes)
                    .depth_compare_op(op);
                canvas.record_draw(cmd, &state, &rect([2 * x, 0, 2 * x + 2, 8], GREEN));
            }
        });
        canvas.assert_picture("GGGG");
        assert_eq!(canvas.depths(), [0.5, 1.0, 1.0, 1.0]);
    }
}

#[test]
fn a_test_with_nothing_to_test_against_passes() {
    let gpu = Gpu::new();
    for (format, tests_depth, tests_stencil) in [
        (None, true, true),
        (Some(vk::Format::D16_UNORM), false, true),
        (Some(vk::Format::S8_UINT), true, false),
    ] {
        let canvas = Canvas::new(&gpu, Layout { depth_stencil: format, ..Layout::plain() });
        let mut state = canvas.state();
        state.test_depth(CompareOp::NEVER);
        state.test_stencil(stencil(CompareOp::NEVER, StencilOp::KEEP, 0));
        state.depth_stencil =
            state.depth_stencil.depth_test_enable(tests_depth).stencil_test_enable(tests_stencil);
        canvas.draw(&state, &everywhere(GREEN));
        canvas.assert_pixels(|_, _| GREEN);
    }
}

#[test]
fn the_viewport_maps_depth_either_way_with_no_fragment_shader() {
    let gpu = Gpu::new();
    for canvas in Canvas::both(&gpu, Layout { colors: Vec::new(), ..one_row(vk::Format::D32_SFLOAT, 1) }) {
        let mut state = State { fragment: None, ..canvas.state() };
        state.test_depth(CompareOp::ALWAYS);
        for (near, far, wanted) in [(0.5, 1.0, 0.625), (1.0, 0.0, 0.75), (0.25, 0.25, 0.25)] {
            state.viewport = state.viewport.min_depth(near).max_depth(far);
            canvas.draw(&state, &rect_at([0, 0, 8, 8], 0.25, RED));
            canvas.assert_depths(1e-6, |_, _| wanted);
        }
    }
}

#[test]
fn a_bias_has_a_slope_a_constant_and_a_clamp() {
    let gpu = Gpu::with(&["depth_bias_clamp"]);
    let vertices = shaded_rect([0.0, 0.0, 8.0, 8.0], |x, y| vertex([x, y, 0.5 + y / 64.0], RED));
    // A constant's unit is at most two steps of a fixed-point format, and one of a float at the primitive's depth.
    for (format, least_unit, most_unit) in [
        (vk::Format::D16_UNORM, 1.0 / 65536.0, 2.0 / 65535.0),
        (vk::Format::D32_SFLOAT, 2f64.powi(-24), 2f64.powi(-24)),
    ] {
        for canvas in Canvas::both(&gpu, Layout::with_depth(format)) {
            let check = |is_enabled, [constant, slope, clamp]: [f32; 3], least: f64, most: f64| {
                let mut state = canvas.state();
                state.test_depth(CompareOp::ALWAYS);
                state.raster =
                    state.raster.depth_bias_enable(is_enabled).depth_bias_constant_factor(constant);
                state.raster = state.raster.depth_bias_slope_factor(slope).depth_bias_clamp(clamp);
                canvas.draw(&state, &vertices);
                canvas.assert_depths((most - least) / 2.0 + 2.0 * most_unit, |_, y| {
                    0.5 + (f64::from(y) + 0.5) / 64.0 + (least + most) / 2.0
                });
            };
            check(false, [1000.0, 4.0, 0.0], 0.0, 0.0);
            check(true, [1000.0, 0.0, 0.0], 1000.0 * least_unit, 1000.0 * most_unit);
            check(true, [0.0, -4.0, 0.0], -0.0625, -0.0625);
            check(true, [0.0, 4.0, 0.03125], 0.03125, 0.03125);
            check(true, [0.0, -4.0, -0.03125], -0.03125, -0.03125);
            check(true, [0.0, -4.0, 0.03125], -0.0625, -0.0625);
        }
    }
}

#[test]
fn each_stencil_comparison_is_made_under_the_mask() {
    let gpu = Gpu::new();
    let stored = [0xf4u8, 0x05, 0x16];
    for canvas in Canvas::both(&gpu, one_row(DEPTH_STENCIL, 3)) {
        let mut state = canvas.state();
        for op in compare_ops() {
            canvas.clear();
            canvas.depth_stencil.as_ref().unwrap().write(STENCIL, 0, &stored);
            state.test_stencil(stencil(op, StencilOp::KEEP, 0x185).compare_mask(0x10f));
            canvas.draw(&state, &everywhere(GREEN));
            canvas
                .assert_pixels(|x, _| if compare(op, 5, stored[x as usize] & 0xf) { GREEN } else { NOTHING });
        }
    }
}

#[test]
fn each_stencil_operation_is_written_under_the_mask() {
    let gpu = Gpu::new();
    let stored = [0u8, 0x0f, 0x5a, 0xff];
    let results = |value: u8| {
        [
            value,
            0,
            0x33,
            value.saturating_add(1),
            value.saturating_sub(1),
            !value,
            value.wrapping_add(1),
            value.wrapping_sub(1),
        ]
    };
    for canvas in Canvas::both(&gpu, one_row(DEPTH_STENCIL, 4)) {
        let mut state = canvas.state();
        for (op, mask) in (0..8).flat_map(|op| [(op, 0xff), (op, 0x3c)]) {
            canvas.depth_stencil.as_ref().unwrap().write(STENCIL, 0, &stored);
            state.test_stencil(
                stencil(CompareOp::ALWAYS, StencilOp::from_raw(op), 0x133).write_mask(mask.into()),
            );
            canvas.draw(&state, &everywhere(GREEN));
            let wanted = stored.map(|value| results(value)[op as usize] & mask | value & !mask);
            assert_eq!(canvas.stencils(), wanted, "{:?}", StencilOp::from_raw(op));
        }
    }
}

#[test]
fn the_outcome_of_the_two_tests_picks_the_operation() {
    let gpu = Gpu::new();
    for canvas in Canvas::both(&gpu, one_row(DEPTH_STENCIL, 4)) {
        let (image, mut state) = (canvas.depth_stencil.as_ref().unwrap(), canvas.state());
        image.write(STENCIL, 0, &[9u8, 9, 5, 5]);
        image.write(DEPTH, 0, &[0f32, 1.0, 0.0, 1.0]);
        state.test_depth(CompareOp::LESS);
        let ops = stencil(CompareOp::EQUAL, StencilOp::INCREMENT_AND_WRAP, 5);
        state.test_stencil(ops.fail_op(StencilOp::ZERO).depth_fail_op(StencilOp::DECREMENT_AND_WRAP));
        canvas.draw(&state, &everywhere(GREEN));
        canvas.assert_picture("...G");
        assert_eq!((canvas.stencils(), canvas.depths()), (vec![0, 0, 4, 6], vec![0.0, 1.0, 0.0, 0.5]));
    }
}

#[test]
fn each_face_has_its_own_stencil_state() {
    let gpu = Gpu::new();
    for canvas in Canvas::both(&gpu, one_row(DEPTH_STENCIL, 2)) {
        let mut state = canvas.state();
        state.test_stencil(stencil(CompareOp::ALWAYS, StencilOp::REPLACE, 0x77).write_mask(0x0f));
        state.depth_stencil.back =
            stencil(CompareOp::EQUAL, StencilOp::INVERT, 0x10).compare_mask(0x0f).write_mask(0xf0);
        canvas.draw(&state, &[rect([0, 0, 4, 8], RED), reversed(rect([4, 0, 8, 8], RED))].concat());
        assert_eq!(canvas.stencils(), [0x07, 0xf0]);
    }
}
