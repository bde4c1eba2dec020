//! The shapes of images, and samplers.

use super::keyword::keywords;

/// A plain buffer is an image with one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    pub dimensions: u32,
    /// Width, height and depth of the largest level. Zero until an attachment's pipeline sizes it.
    pub size: [u32; 3],
    pub mip_levels: u32,
    pub samples: u32,
}

impl Shape {
    pub const UNSIZED: Shape = Shape { dimensions: 2, size: [0, 1, 1], mip_levels: 1, samples: 1 };

    /// Whether it is a plain buffer: one row, with one level and one sample.
    pub fn is_row(&self) -> bool {
        self.size[1..] == [1, 1] && self.mip_levels == 1 && self.samples == 1
    }

    /// The number of texels in the largest level.
    pub fn texels(&self) -> usize {
        self.size.iter().fold(1, |texels: usize, &side| texels.saturating_mul(side as usize))
    }
}

keywords! {
    Filter {
        Nearest = "nearest",
        Linear = "linear",
    }
    AddressMode {
        Repeat = "repeat",
        MirroredRepeat = "mirrored_repeat",
        ClampToEdge = "clamp_to_edge",
        ClampToBorder = "clamp_to_border",
        MirrorClampToEdge = "mirror_clamp_to_edge" | "mirrored_clamp_to_edge",
    }
    BorderColor {
        TransparentBlack = "float_transparent_black" | "int_transparent_black",
        OpaqueBlack = "float_opaque_black" | "int_opaque_black",
        OpaqueWhite = "float_opaque_white" | "int_opaque_white",
    }
    CompareOp {
        Never = "never",
        Less = "less",
        Equal = "equal",
        LessOrEqual = "less_or_equal",
        Greater = "greater",
        NotEqual = "not_equal",
        GreaterOrEqual = "greater_or_equal",
        Always = "always",
    }
}

/// There is no mipmap mode, because Amber always uses the nearest level.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sampler {
    pub mag_filter: Filter,
    pub min_filter: Filter,
    pub address_modes: [AddressMode; 3],
    pub border_color: BorderColor,
    pub min_lod: f32,
    pub max_lod: f32,
    pub normalized: bool,
    pub compare: bool,
    pub compare_op: CompareOp,
}

impl Default for Sampler {
    fn default() -> Self {
        Sampler {
            mag_filter: Filter::Nearest,
            min_filter: Filter::Nearest,
            address_modes: [AddressMode::Repeat; 3],
            border_color: BorderColor::TransparentBlack,
            min_lod: 0.0,
            max_lod: 1.0,
            normalized: true,
            compare: false,
            compare_op: CompareOp::Never,
        }
    }
}
