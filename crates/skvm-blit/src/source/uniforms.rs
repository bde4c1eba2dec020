//! The numbers that a source passes to its program.

use bytemuck::{Pod, Zeroable};

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct SourceUniforms {
    /// The rows of the matrix from the surface to the source's own coordinates.
    pub to_local: [[f32; 3]; 3],
    /// A solid colour, a gradient's geometry, or an image's size and its reciprocal.
    pub values: [f32; 4],
    /// The bytes from one row of an image to the next.
    pub stride: u32,
}
