//! Setting dynamic state.

use ash::vk::{self, CommandBuffer, StencilFaceFlags as Faces};

use crate::entry::convert::{self, is_true};
use crate::entry::guard::record;
use crate::entry::raw::array;
use crate::objects::dynamic_state::DepthBias;

/// Each row is a command, the field that it sets, and the field's new value.
macro_rules! setters {
    ($(fn $name:ident($($parameter:ident: $type:ty),*) { $field:ident = $value:expr })*) => {$(
        pub unsafe extern "system" fn $name(buffer: CommandBuffer, $($parameter: $type),*) {
            record(buffer, |recorder| {
                recorder.dynamic_state().$field = $value;
                Ok(())
            });
        }
    )*};
}

/// As `setters!`, for the fields that have a value for each face.
macro_rules! face_setters {
    ($(fn $name:ident($($parameter:ident: $type:ty),*) { $field:ident = $value:expr })*) => {$(
        pub unsafe extern "system" fn $name(buffer: CommandBuffer, faces: Faces, $($parameter: $type),*) {
            record(buffer, |recorder| {
                for (index, face) in [Faces::FRONT, Faces::BACK].into_iter().enumerate() {
                    if faces.contains(face) {
                        recorder.dynamic_state().$field[index] = $value;
                    }
                }
                Ok(())
            });
        }
    )*};
}

setters! {
    fn topology(topology: vk::PrimitiveTopology) { topology = convert::topology(topology)? }
    fn primitive_restart(enable: vk::Bool32) { primitive_restart = is_true(enable) }
    fn viewports(_first: u32, count: u32, all: *const vk::Viewport) {
        viewport = convert::viewport(&array(all, count)[0])
    }
    fn viewports_with_count(count: u32, all: *const vk::Viewport) {
        viewport = convert::viewport(&array(all, count)[0])
    }
    fn scissors(_first: u32, count: u32, all: *const vk::Rect2D) { scissor = array(all, count)[0] }
    fn scissors_with_count(count: u32, all: *const vk::Rect2D) { scissor = array(all, count)[0] }
    fn rasterizer_discard(enable: vk::Bool32) { rasterizer_discard = is_true(enable) }
    fn cull(mode: vk::CullModeFlags) { cull = convert::cull(mode)? }
    fn front_face(face: vk::FrontFace) { front_face = convert::front_face(face)? }
    fn line_width(width: f32) { line_width = width }
    fn depth_bias_enable(enable: vk::Bool32) { has_depth_bias = is_true(enable) }
    fn depth_bias(constant: f32, clamp: f32, slope: f32) { depth_bias = DepthBias { constant, slope, clamp } }
    fn depth_test(enable: vk::Bool32) { has_depth_test = is_true(enable) }
    fn depth_compare(op: vk::CompareOp) { depth_compare = convert::compare_op(op)? }
    fn depth_write(enable: vk::Bool32) { depth_write = is_true(enable) }
    fn stencil_test(enable: vk::Bool32) { has_stencil_test = is_true(enable) }
    fn blend_constants(rgba: *const [f32; 4]) { blend_constant = *rgba }
}

face_setters! {
    fn stencil_op(fail: vk::StencilOp, pass: vk::StencilOp, depth_fail: vk::StencilOp, compare: vk::CompareOp) {
        stencil = convert::stencil(fail, pass, depth_fail, compare)?
    }
    fn stencil_compare_mask(mask: u32) { stencil_compare_mask = mask as u8 }
    fn stencil_write_mask(mask: u32) { stencil_write_mask = mask as u8 }
    fn stencil_reference(reference: u32) { stencil_reference = reference as u8 }
}

// The features that would give this state an effect aren't supported.

pub unsafe extern "system" fn depth_bounds(_: CommandBuffer, _min: f32, _max: f32) {}

pub unsafe extern "system" fn depth_bounds_test(_: CommandBuffer, _: vk::Bool32) {}

pub unsafe extern "system" fn line_stipple(_: CommandBuffer, _factor: u32, _pattern: u16) {}

pub unsafe extern "system" fn logic_op(_: CommandBuffer, _: vk::LogicOp) {}

pub unsafe extern "system" fn patch_control_points(_: CommandBuffer, _count: u32) {}
