//! The formats, and what can be done with each.

use ash::vk::{self, FormatFeatureFlags2 as Feature};
use skvm::pixel::{Component, Format, Numeric};
use skvm_raster::MAX_SIZE;

use super::limits::{MAX_3D_SIZE, MAX_LAYERS, SAMPLE_COUNTS};
use crate::error::{Error, Result};

/// The side of a compressed block, in texels.
pub const BLOCK_SIDE: u32 = 4;

/// A way to decode a compressed block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    Bc1,
    Bc2,
    Bc3,
    Bc4 { is_signed: bool },
    Bc5 { is_signed: bool },
    Bc6h { is_signed: bool },
    Bc7,
}

impl Codec {
    /// The other reading of the same blocks, which a view of a mutable image may ask for.
    pub fn with_other_sign(self) -> Option<Codec> {
        match self {
            Codec::Bc4 { is_signed } => Some(Codec::Bc4 { is_signed: !is_signed }),
            Codec::Bc5 { is_signed } => Some(Codec::Bc5 { is_signed: !is_signed }),
            Codec::Bc6h { is_signed } => Some(Codec::Bc6h { is_signed: !is_signed }),
            Codec::Bc1 | Codec::Bc2 | Codec::Bc3 | Codec::Bc7 => None,
        }
    }
}

/// A supported `VkFormat`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageFormat {
    /// What shaders read. For a compressed format, it is what the blocks are decoded to.
    pub texel: Format,
    pub codec: Option<Codec>,
    /// `texel` has an alpha channel that the `VkFormat` lacks, and that must read as one.
    pub hides_alpha: bool,
}

impl ImageFormat {
    pub fn new(format: vk::Format) -> Result<Self> {
        Self::find(format).ok_or_else(|| {
            Error::new(vk::Result::ERROR_FORMAT_NOT_SUPPORTED, format_args!("{format:?} is not supported"))
        })
    }

    fn find(format: vk::Format) -> Option<Self> {
        use {Codec::*, Format::*, vk::Format as Vk};
        let (codec, texel) = match format {
            Vk::BC1_RGB_UNORM_BLOCK | Vk::BC1_RGBA_UNORM_BLOCK => (Bc1, R8G8B8A8_UNORM),
            Vk::BC1_RGB_SRGB_BLOCK | Vk::BC1_RGBA_SRGB_BLOCK => (Bc1, R8G8B8A8_SRGB),
            Vk::BC2_UNORM_BLOCK => (Bc2, R8G8B8A8_UNORM),
            Vk::BC2_SRGB_BLOCK => (Bc2, R8G8B8A8_SRGB),
            Vk::BC3_UNORM_BLOCK => (Bc3, R8G8B8A8_UNORM),
            Vk::BC3_SRGB_BLOCK => (Bc3, R8G8B8A8_SRGB),
            Vk::BC4_UNORM_BLOCK => (Bc4 { is_signed: false }, R16_UNORM),
            Vk::BC4_SNORM_BLOCK => (Bc4 { is_signed: true }, R16_SNORM),
            Vk::BC5_UNORM_BLOCK => (Bc5 { is_signed: false }, R16G16_UNORM),
            Vk::BC5_SNORM_BLOCK => (Bc5 { is_signed: true }, R16G16_SNORM),
            Vk::BC6H_UFLOAT_BLOCK => (Bc6h { is_signed: false }, R16G16B16A16_SFLOAT),
            Vk::BC6H_SFLOAT_BLOCK => (Bc6h { is_signed: true }, R16G16B16A16_SFLOAT),
            Vk::BC7_UNORM_BLOCK => (Bc7, R8G8B8A8_UNORM),
            Vk::BC7_SRGB_BLOCK => (Bc7, R8G8B8A8_SRGB),
            // skvm has these two, but they belong to `VK_KHR_maintenance5`.
            Vk::A8_UNORM_KHR | Vk::A1B5G5R5_UNORM_PACK16_KHR => return None,
            // These two are optional and rare. Given them, Zink 22.3 keeps luminance and alpha there, and gets the
            // first's channels swapped and the second's alpha decoded as a colour.
            Vk::R4G4_UNORM_PACK8 | Vk::R8G8_SRGB => return None,
            _ => {
                let texel = Format::from_vulkan(format.as_raw().try_into().ok()?)?;
                return Some(ImageFormat { texel, codec: None, hides_alpha: false });
            }
        };
        let hides_alpha = matches!(format, Vk::BC1_RGB_UNORM_BLOCK | Vk::BC1_RGB_SRGB_BLOCK)
            || matches!(codec, Bc6h { .. });
        Some(ImageFormat { texel, codec: Some(codec), hides_alpha })
    }

    /// The bytes in a block. An uncompressed format's blocks are single texels.
    pub fn block_bytes(self) -> usize {
        match self.codec {
            None => self.texel.size() as usize,
            Some(Codec::Bc1 | Codec::Bc4 { .. }) => 8,
            Some(_) => 16,
        }
    }

    /// A position or a size in texels, as one in blocks. A partial block counts.
    pub fn to_blocks(self, [x, y, z]: [u32; 3]) -> [u32; 3] {
        let side = if self.codec.is_some() { BLOCK_SIDE } else { 1 };
        [x.div_ceil(side), y.div_ceil(side), z]
    }

    pub fn aspects(self) -> vk::ImageAspectFlags {
        match (self.texel.has(Component::Depth), self.texel.has(Component::Stencil)) {
            (false, false) => vk::ImageAspectFlags::COLOR,
            (true, false) => vk::ImageAspectFlags::DEPTH,
            (false, true) => vk::ImageAspectFlags::STENCIL,
            (true, true) => vk::ImageAspectFlags::DEPTH | vk::ImageAspectFlags::STENCIL,
        }
    }

    fn is_color(self) -> bool {
        self.aspects() == vk::ImageAspectFlags::COLOR
    }

    fn is_scaled(self) -> bool {
        matches!(self.texel.numeric(), Numeric::Uscaled | Numeric::Sscaled)
    }

    /// Whether shaders can store it, in an image or a texel buffer.
    fn is_storable(self) -> bool {
        let texel = self.texel;
        let has_whole_word = texel.size().is_power_of_two() && !texel.has(Component::Exponent);
        let has_small_channel = texel.channel(Component::Red).is_none_or(|red| red.bits() < 8);
        self.codec.is_none() && has_whole_word && !has_small_channel && !texel.is_srgb() && !self.is_scaled()
    }

    fn takes_atomics(self) -> bool {
        matches!(self.texel, Format::R32_UINT | Format::R32_SINT)
    }

    /// Both tilings are laid out alike, so they have the same features, except that compressed images are optimal.
    fn image_features(self, tiling: vk::ImageTiling) -> Feature {
        // Texels of three whole channels are slow to address. Applications fall back to four, as on any GPU.
        let is_for_buffers = self.is_scaled() || !self.texel.size().is_power_of_two();
        if is_for_buffers || self.codec.is_some() && tiling != vk::ImageTiling::OPTIMAL {
            return Feature::empty();
        }
        let is_filterable = !self.texel.is_integer();
        let is_renderable = self.codec.is_none() && !self.texel.has(Component::Exponent);
        union([
            (
                true,
                Feature::SAMPLED_IMAGE | Feature::BLIT_SRC | Feature::TRANSFER_SRC | Feature::TRANSFER_DST,
            ),
            (is_filterable, Feature::SAMPLED_IMAGE_FILTER_LINEAR | Feature::SAMPLED_IMAGE_FILTER_MINMAX),
            (self.texel.has(Component::Depth), Feature::SAMPLED_IMAGE_DEPTH_COMPARISON),
            (is_renderable, Feature::BLIT_DST),
            (is_renderable && self.is_color(), Feature::COLOR_ATTACHMENT),
            (is_renderable && self.is_color() && is_filterable, Feature::COLOR_ATTACHMENT_BLEND),
            (!self.is_color(), Feature::DEPTH_STENCIL_ATTACHMENT),
            (self.is_storable(), Feature::STORAGE_IMAGE | WITHOUT_FORMAT),
            (self.takes_atomics(), Feature::STORAGE_IMAGE_ATOMIC),
        ])
    }

    fn buffer_features(self) -> Feature {
        let is_plain = self.codec.is_none() && self.is_color() && !self.texel.is_srgb();
        union([
            (is_plain, Feature::VERTEX_BUFFER),
            (is_plain && !self.is_scaled(), Feature::UNIFORM_TEXEL_BUFFER),
            (self.is_storable(), Feature::STORAGE_TEXEL_BUFFER | WITHOUT_FORMAT),
            (self.takes_atomics(), Feature::STORAGE_TEXEL_BUFFER_ATOMIC),
        ])
    }
}

const WITHOUT_FORMAT: Feature = Feature::from_raw(
    Feature::STORAGE_READ_WITHOUT_FORMAT.as_raw() | Feature::STORAGE_WRITE_WITHOUT_FORMAT.as_raw(),
);

fn union<const N: usize>(rows: [(bool, Feature); N]) -> Feature {
    rows.into_iter().filter(|row| row.0).fold(Feature::empty(), |all, row| all | row.1)
}

pub fn properties(format: vk::Format) -> vk::FormatProperties3<'static> {
    let Some(format) = ImageFormat::find(format) else { return Default::default() };
    vk::FormatProperties3::default()
        .linear_tiling_features(format.image_features(vk::ImageTiling::LINEAR))
        .optimal_tiling_features(format.image_features(vk::ImageTiling::OPTIMAL))
        .buffer_features(format.buffer_features())
}

/// Each usage, and the features of which it needs one.
fn usages() -> [(vk::ImageUsageFlags, Feature); 5] {
    use vk::ImageUsageFlags as Usage;
    [
        (Usage::SAMPLED, Feature::SAMPLED_IMAGE),
        (Usage::STORAGE, Feature::STORAGE_IMAGE),
        (Usage::COLOR_ATTACHMENT, Feature::COLOR_ATTACHMENT),
        (Usage::DEPTH_STENCIL_ATTACHMENT, Feature::DEPTH_STENCIL_ATTACHMENT),
        (Usage::INPUT_ATTACHMENT, Feature::COLOR_ATTACHMENT | Feature::DEPTH_STENCIL_ATTACHMENT),
    ]
}

/// The largest image of a kind, if the kind is supported.
pub fn image_limits(kind: &vk::PhysicalDeviceImageFormatInfo2<'_>) -> Option<vk::ImageFormatProperties> {
    use vk::ImageCreateFlags as Flag;
    let known_flags = Flag::MUTABLE_FORMAT
        | Flag::CUBE_COMPATIBLE
        | Flag::ALIAS
        | Flag::TYPE_2D_ARRAY_COMPATIBLE
        | Flag::BLOCK_TEXEL_VIEW_COMPATIBLE
        | Flag::EXTENDED_USAGE;
    let format = ImageFormat::find(kind.format)?;
    let features = format.image_features(kind.tiling);
    // With extended usage, it is enough that the format of some view has the usage.
    let is_usable = kind.flags.contains(Flag::EXTENDED_USAGE) && format.is_color()
        || usages().iter().all(|&(usage, needs)| !kind.usage.contains(usage) || features.intersects(needs));
    if features.is_empty() || !is_usable || !known_flags.contains(kind.flags) {
        return None;
    }

    let ([width, height, depth], max_array_layers) = match kind.ty {
        vk::ImageType::TYPE_1D if format.codec.is_none() => ([MAX_SIZE, 1, 1], MAX_LAYERS),
        vk::ImageType::TYPE_2D => ([MAX_SIZE, MAX_SIZE, 1], MAX_LAYERS),
        vk::ImageType::TYPE_3D if format.is_color() => ([MAX_3D_SIZE; 3], 1),
        _ => return None,
    };
    let is_multisampled = kind.ty == vk::ImageType::TYPE_2D
        && kind.tiling == vk::ImageTiling::OPTIMAL
        && !kind.flags.contains(Flag::CUBE_COMPATIBLE)
        && features.intersects(Feature::COLOR_ATTACHMENT | Feature::DEPTH_STENCIL_ATTACHMENT);
    Some(vk::ImageFormatProperties {
        max_extent: vk::Extent3D { width, height, depth },
        max_mip_levels: width.ilog2() + 1,
        max_array_layers,
        sample_counts: if is_multisampled { SAMPLE_COUNTS } else { vk::SampleCountFlags::TYPE_1 },
        // The least that Vulkan allows. Creating an image within a page of it is out of memory.
        max_resource_size: 1 << 31,
    })
}
