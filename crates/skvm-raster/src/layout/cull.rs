//! What the program that culls triangles is told, and what it says of each one that is left.

use bytemuck::{Pod, Zeroable};

use crate::depth_stencil::BiasTerms;

/// The state of a draw that culling reads. A word that holds a truth is all ones or all zeros.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct CullUniforms {
    /// The length of a vertex's record.
    pub vertex_words: u32,
    pub tile_columns: u32,
    /// The first pixel inside the scissor, and the last.
    pub scissor: [[i32; 2]; 2],
    pub sample_margin: i32,
    pub last_vertex_provokes: u32,
    /// Each of these has a value for clockwise triangles, and then one for the others.
    pub is_culled: [u32; 2],
    pub flags: [u32; 2],
    pub bias: BiasTerms,
}

/// The words before the first destination. Each is the number of triangles that are left.
pub(crate) const HEADER_WORDS: usize = skvm::SUBGROUP_SIZE as usize;

// A triangle's destination is the number of the only tile that its bounding box touches, or one of these.

/// It may touch several tiles.
pub(crate) const SEVERAL_TILES: u32 = u32::MAX - 1;
/// It has a vertex with an outcode. It has only its corners, in their first order, and its primitive id.
pub(crate) const CLIPPER: u32 = u32::MAX;
