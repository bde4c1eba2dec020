//! The table of pixel formats. A Vulkan name spells out its layout, so the names are all that it lists.

use std::fmt;

use super::layout::{Channel, Component, Layout, Numeric};

macro_rules! formats {
    ($($number:literal: $first:ident $(, $next:ident)*;)*) => {
        /// How a pixel is laid out in memory. Names and meanings are Vulkan's, on a little-endian machine.
        ///
        /// [`G8_UNORM`](Self::G8_UNORM) is not Vulkan's: it is one byte of grey. Vulkan leaves the layout of
        /// combined depth and stencil open: here stencil follows depth, and the size is padded to a power of two.
        ///
        /// ```
        /// use skvm::pixel::{Component, Format};
        ///
        /// let format = Format::from_name("A2R10G10B10_UNORM_PACK32").unwrap();
        /// let red = format.channel(Component::Red).unwrap();
        /// assert_eq!((format.size(), red.offset(), red.bits()), (4, 20, 10));
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[allow(non_camel_case_types)]
        #[non_exhaustive]
        pub enum Format {
            $(
                #[doc = concat!("`", stringify!($first), "`")]
                $first = $number,
                $(#[doc = concat!("`", stringify!($next), "`")] $next,)*
            )*
        }

        impl Format {
            /// Every format.
            pub const ALL: &[Format] = &[$(Format::$first, $(Format::$next,)*)*];

            #[inline]
            fn layout(self) -> &'static Layout {
                match self {
                    $(
                        Format::$first => &const { Layout::parse(stringify!($first)) },
                        $(Format::$next => &const { Layout::parse(stringify!($next)) },)*
                    )*
                }
            }
        }
    };
}

// A row counts up from the `VkFormat` number at its start.
formats! {
    1: R4G4_UNORM_PACK8, R4G4B4A4_UNORM_PACK16, B4G4R4A4_UNORM_PACK16, R5G6B5_UNORM_PACK16;
    5: B5G6R5_UNORM_PACK16, R5G5B5A1_UNORM_PACK16, B5G5R5A1_UNORM_PACK16, A1R5G5B5_UNORM_PACK16;
    9: R8_UNORM, R8_SNORM, R8_USCALED, R8_SSCALED, R8_UINT, R8_SINT, R8_SRGB;
    16: R8G8_UNORM, R8G8_SNORM, R8G8_USCALED, R8G8_SSCALED, R8G8_UINT, R8G8_SINT, R8G8_SRGB;
    23: R8G8B8_UNORM, R8G8B8_SNORM, R8G8B8_USCALED, R8G8B8_SSCALED, R8G8B8_UINT, R8G8B8_SINT;
    29: R8G8B8_SRGB;
    30: B8G8R8_UNORM, B8G8R8_SNORM, B8G8R8_USCALED, B8G8R8_SSCALED, B8G8R8_UINT, B8G8R8_SINT;
    36: B8G8R8_SRGB;
    37: R8G8B8A8_UNORM, R8G8B8A8_SNORM, R8G8B8A8_USCALED, R8G8B8A8_SSCALED, R8G8B8A8_UINT, R8G8B8A8_SINT;
    43: R8G8B8A8_SRGB;
    44: B8G8R8A8_UNORM, B8G8R8A8_SNORM, B8G8R8A8_USCALED, B8G8R8A8_SSCALED, B8G8R8A8_UINT, B8G8R8A8_SINT;
    50: B8G8R8A8_SRGB;
    51: A8B8G8R8_UNORM_PACK32, A8B8G8R8_SNORM_PACK32, A8B8G8R8_USCALED_PACK32, A8B8G8R8_SSCALED_PACK32;
    55: A8B8G8R8_UINT_PACK32, A8B8G8R8_SINT_PACK32, A8B8G8R8_SRGB_PACK32;
    58: A2R10G10B10_UNORM_PACK32, A2R10G10B10_SNORM_PACK32, A2R10G10B10_USCALED_PACK32;
    61: A2R10G10B10_SSCALED_PACK32, A2R10G10B10_UINT_PACK32, A2R10G10B10_SINT_PACK32;
    64: A2B10G10R10_UNORM_PACK32, A2B10G10R10_SNORM_PACK32, A2B10G10R10_USCALED_PACK32;
    67: A2B10G10R10_SSCALED_PACK32, A2B10G10R10_UINT_PACK32, A2B10G10R10_SINT_PACK32;
    70: R16_UNORM, R16_SNORM, R16_USCALED, R16_SSCALED, R16_UINT, R16_SINT, R16_SFLOAT;
    77: R16G16_UNORM, R16G16_SNORM, R16G16_USCALED, R16G16_SSCALED, R16G16_UINT, R16G16_SINT;
    83: R16G16_SFLOAT;
    84: R16G16B16_UNORM, R16G16B16_SNORM, R16G16B16_USCALED, R16G16B16_SSCALED, R16G16B16_UINT;
    89: R16G16B16_SINT, R16G16B16_SFLOAT;
    91: R16G16B16A16_UNORM, R16G16B16A16_SNORM, R16G16B16A16_USCALED, R16G16B16A16_SSCALED;
    95: R16G16B16A16_UINT, R16G16B16A16_SINT, R16G16B16A16_SFLOAT;
    98: R32_UINT, R32_SINT, R32_SFLOAT;
    101: R32G32_UINT, R32G32_SINT, R32G32_SFLOAT;
    104: R32G32B32_UINT, R32G32B32_SINT, R32G32B32_SFLOAT;
    107: R32G32B32A32_UINT, R32G32B32A32_SINT, R32G32B32A32_SFLOAT;
    122: B10G11R11_UFLOAT_PACK32, E5B9G9R9_UFLOAT_PACK32;
    124: D16_UNORM, X8_D24_UNORM_PACK32, D32_SFLOAT, S8_UINT, D16_UNORM_S8_UINT, D24_UNORM_S8_UINT;
    130: D32_SFLOAT_S8_UINT;
    1_000_340_000: A4R4G4B4_UNORM_PACK16, A4B4G4R4_UNORM_PACK16;
    1_000_470_000: A1B5G5R5_UNORM_PACK16, A8_UNORM;
    -1: G8_UNORM;
}

/// In the order of SPIR-V's `Image Format` enumeration, from 1.
#[rustfmt::skip]
const SPIRV_FORMATS: [Format; 39] = {
    use Format::*;
    [
        R32G32B32A32_SFLOAT, R16G16B16A16_SFLOAT, R32_SFLOAT, R8G8B8A8_UNORM, R8G8B8A8_SNORM,
        R32G32_SFLOAT, R16G16_SFLOAT, B10G11R11_UFLOAT_PACK32, R16_SFLOAT,
        R16G16B16A16_UNORM, A2B10G10R10_UNORM_PACK32, R16G16_UNORM, R8G8_UNORM, R16_UNORM, R8_UNORM,
        R16G16B16A16_SNORM, R16G16_SNORM, R8G8_SNORM, R16_SNORM, R8_SNORM,
        R32G32B32A32_SINT, R16G16B16A16_SINT, R8G8B8A8_SINT, R32_SINT,
        R32G32_SINT, R16G16_SINT, R8G8_SINT, R16_SINT, R8_SINT,
        R32G32B32A32_UINT, R16G16B16A16_UINT, R8G8B8A8_UINT, R32_UINT, A2B10G10R10_UINT_PACK32,
        R32G32_UINT, R16G16_UINT, R8G8_UINT, R16_UINT, R8_UINT,
    ]
};

impl Format {
    /// The format with this name, which may start with `VK_FORMAT_`.
    pub fn from_name(name: &str) -> Option<Format> {
        let name = name.strip_prefix("VK_FORMAT_").unwrap_or(name);
        Self::ALL.iter().copied().find(|format| format.name() == name)
    }

    /// The format with this `VkFormat` number.
    pub fn from_vulkan(number: u32) -> Option<Format> {
        Self::ALL.iter().copied().find(|&format| format as i64 == i64::from(number))
    }

    /// Its `VkFormat` number, if Vulkan has the format.
    pub fn to_vulkan(self) -> Option<u32> {
        u32::try_from(self as i64).ok()
    }

    /// The format with this SPIR-V `Image Format` number. `Unknown` and the 64-bit formats have none.
    pub fn from_spirv(number: u32) -> Option<Format> {
        SPIRV_FORMATS.get(number.checked_sub(1)? as usize).copied()
    }

    /// Its name, such as `"B8G8R8A8_SRGB"`.
    pub fn name(self) -> &'static str {
        self.layout().name
    }

    /// The bytes in a pixel.
    #[inline]
    pub fn size(self) -> u32 {
        self.layout().size
    }

    /// Its channels, in the order of its name. Padding is left out.
    #[inline]
    pub fn channels(self) -> &'static [Channel] {
        self.layout().channels()
    }

    /// The channel that holds `component`.
    #[inline]
    pub fn channel(self, component: Component) -> Option<Channel> {
        self.channels().iter().copied().find(|channel| channel.component() == component)
    }

    /// Whether a channel holds `component`.
    #[inline]
    pub fn has(self, component: Component) -> bool {
        self.channel(component).is_some()
    }

    /// The numeric format in its name: depth's, if it names two.
    #[inline]
    pub fn numeric(self) -> Numeric {
        self.layout().numeric
    }

    /// Whether its [`Texel`](super::Texel)s hold integers, and not floats.
    #[inline]
    pub fn is_integer(self) -> bool {
        matches!(self.numeric(), Numeric::Uint | Numeric::Sint)
    }

    /// Whether its colour is stored sRGB-encoded.
    #[inline]
    pub fn is_srgb(self) -> bool {
        self.numeric() == Numeric::Srgb
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
