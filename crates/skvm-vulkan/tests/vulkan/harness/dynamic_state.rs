//! Setting a `State` with commands.

use ash::vk::{self, DynamicState as Dynamic, PrimitiveTopology as Topology};

use super::geometry::area;
use super::gpu::Gpu;
use super::state::{State, viewport};

/// Makes dynamic all that the device allows, and puts values there that would spoil any picture.
pub fn made_dynamic(gpu: &Gpu, state: &State) -> State {
    let mut state = state.clone();
    state.dynamic = vec![
        Dynamic::LINE_WIDTH,
        Dynamic::DEPTH_BIAS,
        Dynamic::BLEND_CONSTANTS,
        Dynamic::DEPTH_BOUNDS,
        Dynamic::STENCIL_COMPARE_MASK,
        Dynamic::STENCIL_WRITE_MASK,
        Dynamic::STENCIL_REFERENCE,
    ];
    state.viewport = viewport([1.0; 4]);
    state.scissor = area([0; 4]);
    state.blend_constants = [0.9; 4];
    state.raster = state.raster.line_width(5.0).depth_bias_constant_factor(1e6);
    state.raster = state.raster.depth_bias_slope_factor(9.0).depth_bias_clamp(0.0);
    state.depth_stencil = state.depth_stencil.min_depth_bounds(1.0).max_depth_bounds(1.0);
    for face in [&mut state.depth_stencil.front, &mut state.depth_stencil.back] {
        *face = face.compare_mask(0x80).write_mask(0x80).reference(0x99);
    }

    if gpu.has("extended_dynamic_state") {
        state.dynamic.extend([
            Dynamic::VIEWPORT_WITH_COUNT,
            Dynamic::SCISSOR_WITH_COUNT,
            Dynamic::CULL_MODE,
            Dynamic::FRONT_FACE,
            Dynamic::PRIMITIVE_TOPOLOGY,
            Dynamic::DEPTH_TEST_ENABLE,
            Dynamic::DEPTH_WRITE_ENABLE,
            Dynamic::DEPTH_COMPARE_OP,
            Dynamic::DEPTH_BOUNDS_TEST_ENABLE,
            Dynamic::STENCIL_TEST_ENABLE,
            Dynamic::STENCIL_OP,
        ]);
        state.raster =
            state.raster.cull_mode(vk::CullModeFlags::FRONT_AND_BACK).front_face(vk::FrontFace::CLOCKWISE);
        state.depth_stencil = Default::default();
        // The class of primitive stays the pipeline's.
        state.assembly.topology = match state.assembly.topology {
            Topology::POINT_LIST => Topology::POINT_LIST,
            Topology::LINE_LIST | Topology::LINE_STRIP => Topology::LINE_STRIP,
            _ => Topology::TRIANGLE_STRIP,
        };
    } else {
        state.dynamic.extend([Dynamic::VIEWPORT, Dynamic::SCISSOR]);
    }

    if gpu.has("extended_dynamic_state2") {
        state.dynamic.extend([
            Dynamic::RASTERIZER_DISCARD_ENABLE,
            Dynamic::DEPTH_BIAS_ENABLE,
            Dynamic::PRIMITIVE_RESTART_ENABLE,
        ]);
        state.raster = state.raster.rasterizer_discard_enable(true).depth_bias_enable(true);
        state.assembly.primitive_restart_enable = vk::FALSE;
    }
    state
}

/// Sets all that [`made_dynamic`] leaves out.
pub fn set_dynamic(gpu: &Gpu, cmd: vk::CommandBuffer, state: &State) {
    let State { raster, depth_stencil, assembly, .. } = state;
    let faces = [
        (vk::StencilFaceFlags::FRONT, depth_stencil.front),
        (vk::StencilFaceFlags::BACK, depth_stencil.back),
    ];
    let is_on = |flag: vk::Bool32| flag == vk::TRUE;
    unsafe {
        let (constant, slope) = (raster.depth_bias_constant_factor, raster.depth_bias_slope_factor);
        gpu.cmd_set_line_width(cmd, raster.line_width);
        gpu.cmd_set_depth_bias(cmd, constant, raster.depth_bias_clamp, slope);
        gpu.cmd_set_blend_constants(cmd, &state.blend_constants);
        gpu.cmd_set_depth_bounds(cmd, depth_stencil.min_depth_bounds, depth_stencil.max_depth_bounds);
        for (face, stencil) in faces {
            gpu.cmd_set_stencil_compare_mask(cmd, face, stencil.compare_mask);
            gpu.cmd_set_stencil_write_mask(cmd, face, stencil.write_mask);
            gpu.cmd_set_stencil_reference(cmd, face, stencil.reference);
        }

        if gpu.has("extended_dynamic_state") {
            gpu.cmd_set_viewport_with_count(cmd, &[state.viewport]);
            gpu.cmd_set_scissor_with_count(cmd, &[state.scissor]);
            gpu.cmd_set_cull_mode(cmd, raster.cull_mode);
            gpu.cmd_set_front_face(cmd, raster.front_face);
            gpu.cmd_set_primitive_topology(cmd, assembly.topology);
            gpu.cmd_set_depth_test_enable(cmd, is_on(depth_stencil.depth_test_enable));
            gpu.cmd_set_depth_write_enable(cmd, is_on(depth_stencil.depth_write_enable));
            gpu.cmd_set_depth_compare_op(cmd, depth_stencil.depth_compare_op);
            gpu.cmd_set_depth_bounds_test_enable(cmd, is_on(depth_stencil.depth_bounds_test_enable));
            gpu.cmd_set_stencil_test_enable(cmd, is_on(depth_stencil.stencil_test_enable));
            for (face, ops) in faces {
                gpu.cmd_set_stencil_op(
                    cmd,
                    face,
                    ops.fail_op,
                    ops.pass_op,
                    ops.depth_fail_op,
                    ops.compare_op,
                );
            }
        } else {
            gpu.cmd_set_viewport(cmd, 0, &[state.viewport]);
            gpu.cmd_set_scissor(cmd, 0, &[state.scissor]);
        }

        if gpu.has("extended_dynamic_state2") {
            gpu.cmd_set_rasterizer_discard_enable(cmd, is_on(raster.rasterizer_discard_enable));
            gpu.cmd_set_depth_bias_enable(cmd, is_on(raster.depth_bias_enable));
            gpu.cmd_set_primitive_restart_enable(cmd, is_on(assembly.primitive_restart_enable));
        }
    }
}
