//! The graphics state that either a pipeline or a command can set.

use ash::vk;
use skvm_raster::{CompareOp, Cull, Stencil, Topology, Viewport, Winding};

use crate::error::{Result, unsupported};

macro_rules! dynamic_state {
    ($($(#[$doc:meta])* $field:ident: $type:ty = $initial:expr, $($state:ident)|+;)*) => {
        /// Pairs are for front faces, and then back faces.
        #[derive(Clone)]
        pub struct DynamicState {
            $($(#[$doc])* pub $field: $type,)*
        }

        impl Default for DynamicState {
            fn default() -> Self {
                DynamicState { $($field: $initial,)* }
            }
        }

        /// Which fields of a [`DynamicState`] a pipeline leaves to commands.
        #[derive(Default)]
        pub struct DynamicFields {
            $(pub $field: bool,)*
            pub vertex_strides: bool,
        }

        impl DynamicFields {
            pub fn new(states: &[vk::DynamicState]) -> Result<Self> {
                let mut fields = DynamicFields::default();
                for &state in states {
                    match state {
                        $($(vk::DynamicState::$state)|+ => fields.$field = true,)*
                        vk::DynamicState::VERTEX_INPUT_BINDING_STRIDE => fields.vertex_strides = true,
                        // These can be named even though their features are off.
                        vk::DynamicState::DEPTH_BOUNDS
                        | vk::DynamicState::DEPTH_BOUNDS_TEST_ENABLE
                        | vk::DynamicState::LINE_STIPPLE_KHR => {}
                        _ => return unsupported("dynamic state", state),
                    }
                }
                Ok(fields)
            }
        }

        impl DynamicState {
            /// Takes a pipeline's values for the fields that aren't `dynamic`.
            pub fn bind(&mut self, fixed: &DynamicState, dynamic: &DynamicFields) {
                $(if !dynamic.$field {
                    self.$field = fixed.$field;
                })*
            }
        }
    };
}

dynamic_state! {
    topology: Topology = Topology::TriangleList, PRIMITIVE_TOPOLOGY;
    primitive_restart: bool = false, PRIMITIVE_RESTART_ENABLE;
    viewport: Viewport = Viewport::new([0.0; 2], [0.0; 2]), VIEWPORT | VIEWPORT_WITH_COUNT;
    scissor: vk::Rect2D = vk::Rect2D::default(), SCISSOR | SCISSOR_WITH_COUNT;
    rasterizer_discard: bool = false, RASTERIZER_DISCARD_ENABLE;
    cull: Cull = Cull::None, CULL_MODE;
    front_face: Winding = Winding::CounterClockwise, FRONT_FACE;
    line_width: f32 = 1.0, LINE_WIDTH;
    has_depth_bias: bool = false, DEPTH_BIAS_ENABLE;
    depth_bias: DepthBias = DepthBias::default(), DEPTH_BIAS;
    has_depth_test: bool = false, DEPTH_TEST_ENABLE;
    depth_compare: CompareOp = CompareOp::Always, DEPTH_COMPARE_OP;
    depth_write: bool = false, DEPTH_WRITE_ENABLE;
    has_stencil_test: bool = false, STENCIL_TEST_ENABLE;
    /// Only the operations and the comparison. The masks follow.
    stencil: [Stencil; 2] = [Stencil::new(CompareOp::Always); 2], STENCIL_OP;
    stencil_compare_mask: [u8; 2] = [0; 2], STENCIL_COMPARE_MASK;
    stencil_write_mask: [u8; 2] = [0; 2], STENCIL_WRITE_MASK;
    stencil_reference: [u8; 2] = [0; 2], STENCIL_REFERENCE;
    blend_constant: [f32; 4] = [0.0; 4], BLEND_CONSTANTS;
}

#[derive(Clone, Copy, Default)]
pub struct DepthBias {
    pub constant: f32,
    pub slope: f32,
    pub clamp: f32,
}
