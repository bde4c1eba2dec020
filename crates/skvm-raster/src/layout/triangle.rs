//! A triangle as binning leaves it for the setup kernel.

use bytemuck::{Pod, Zeroable};

/// A snapped window position, in units of one [`SUBPIXELS`](crate::grid::SUBPIXELS)th of a pixel.
pub(crate) type Point = [i32; 2];

/// What the setup program needs to know about a triangle, beside its vertices.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Triangle {
    /// Its vertices, clockwise on the screen.
    pub corners: [u32; 3],
    /// The vertex that gives flat inputs their values. The top bits are the flags below.
    pub provoking: u32,
    /// The first pixel that it may cover, inside the scissor.
    pub first: [u16; 2],
    /// The last such pixel.
    pub last: [u16; 2],
    pub primitive_id: u32,
    pub depth_bias: f32,
}

impl Triangle {
    pub const BACK_FACING: u32 = 1 << 31;
    /// It covers all of a pixel's samples if it covers the centre, and otherwise none. Bresenham lines do that.
    pub const WHOLE_PIXELS: u32 = 1 << 30;
    pub const FLAGS: u32 = Self::BACK_FACING | Self::WHOLE_PIXELS;
}
