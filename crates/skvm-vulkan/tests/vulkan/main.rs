//! Tests the driver through Vulkan's own API, against values worked out from the specification.
//!
//! By default they call the driver that is linked into this program. If `SKVM_TEST_DEVICE` holds part of a device's
//! name, they find that device through the system's loader and run under the validation layer, any of whose messages
//! fails the test. Running them so on lavapipe shows that the tests themselves are right: see `.ci/steps/55-vulkan`.
//!
//! The tests in `skvm_only` can't apply to another driver, and always call the linked one. One of them checks that
//! each command, feature, extension, limit and format that it advertises has a test.

#![expect(
    clippy::undocumented_unsafe_blocks,
    reason = "each is a use of Vulkan, which is sound if it is valid, and the validation layer checks that"
)]

mod harness;
mod model;

mod blending;
mod blits;
mod clears;
mod command_buffers;
mod compute;
mod copies;
mod debug_utils;
mod depth_stencil;
mod descriptors;
mod draws;
mod dynamic_rendering;
mod formats;
mod fragments;
mod image_views;
mod instance;
mod limits;
mod memory;
mod multisampling;
mod multiview;
mod pipelines;
mod present;
mod push_constants;
mod queries;
mod rasterization;
mod render_passes;
mod requirements;
mod robustness;
mod samplers;
mod shader_features;
mod skvm_only;
mod synchronization;
mod version_1_3;
mod vertex_input;
