//! Sampler state. All of it is compiled into the program.

use std::fmt;

use crate::{F32, Mask, U32};

/// How neighbouring texels, or neighbouring levels, are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// Takes the nearest.
    Nearest,
    /// Weights those on either side by their nearness. Integer formats take the nearest instead.
    Linear,
}

/// What [`Filter::Linear`] makes of the texels that have any weight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FilterReduction {
    /// Their weighted average.
    Average,
    /// The least of each component.
    Min,
    /// The greatest of each component.
    Max,
}

/// What lies beyond an image's edge. Cubes ignore it: beyond a face lies the next face.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AddressMode {
    /// Copies of the image.
    Repeat,
    /// Copies of the image, every other one mirrored.
    MirroredRepeat,
    /// The nearest texel of the edge.
    ClampToEdge,
    /// The [`Border`] colour.
    ClampToBorder,
    /// One mirrored copy below zero, and then the edge.
    MirrorClampToEdge,
}

/// The texel that [`AddressMode::ClampToBorder`] finds outside the image, as the image's format would store it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Border {
    /// 0, 0, 0, 0.
    TransparentBlack,
    /// 0, 0, 0, 1.
    OpaqueBlack,
    /// 1, 1, 1, 1.
    OpaqueWhite,
    /// The bits of four floats; or four integers, for an integer format.
    Custom([u32; 4]),
}

impl Border {
    pub(super) fn bits(self, one: u32) -> [u32; 4] {
        match self {
            Border::TransparentBlack => [0; 4],
            Border::OpaqueBlack => [0, 0, 0, one],
            Border::OpaqueWhite => [one; 4],
            Border::Custom(bits) => bits,
        }
    }
}

/// A test of a reference, on the left, against a stored value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CompareOp {
    /// False.
    Never,
    /// `<`
    Less,
    /// `==`
    Equal,
    /// `<=`
    LessOrEqual,
    /// `>`
    Greater,
    /// `!=`
    NotEqual,
    /// `>=`
    GreaterOrEqual,
    /// True.
    Always,
}

macro_rules! tests {
    ($($(#[$doc:meta])* $method:ident: $type:ident;)*) => {
        impl CompareOp {$(
            $(#[$doc])*
            pub fn $method<'b>(self, reference: $type<'b>, stored: $type<'b>) -> Mask<'b> {
                match self {
                    CompareOp::Never | CompareOp::Always => stored.builder().mask(self == CompareOp::Always),
                    CompareOp::Less => reference.lt(stored),
                    CompareOp::Equal => reference.eq(stored),
                    CompareOp::LessOrEqual => reference.le(stored),
                    CompareOp::Greater => reference.gt(stored),
                    CompareOp::NotEqual => reference.ne(stored),
                    CompareOp::GreaterOrEqual => reference.ge(stored),
                }
            }
        )*}
    };
}

tests! {
    /// Applies it to floats.
    test: F32;
    /// Applies it to unsigned integers.
    test_u32: U32;
}

/// A float that can be part of a cache key.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Setting(u32);

impl Setting {
    /// NaN counts as zero.
    fn new(x: f32) -> Self {
        Setting(if x.is_nan() { 0 } else { x.to_bits() })
    }

    pub fn get(self) -> f32 {
        f32::from_bits(self.0)
    }
}

impl fmt::Debug for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

/// How an image is filtered and addressed.
///
/// ```
/// use skvm::image::{AddressMode, Filter, Sampler};
///
/// let trilinear = Sampler::new().filter(Filter::Linear).mipmap(Filter::Linear);
/// let decal = trilinear.address(AddressMode::ClampToBorder).anisotropy(4.0);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Sampler {
    pub(super) mag_filter: Filter,
    pub(super) min_filter: Filter,
    pub(super) mipmap: Filter,
    pub(super) reduction: FilterReduction,
    pub(super) address: [AddressMode; 3],
    pub(super) border: Border,
    pub(super) compare: CompareOp,
    pub(super) lod_bias: Setting,
    pub(super) min_lod: Setting,
    pub(super) max_lod: Setting,
    pub(super) anisotropy: Setting,
    pub(super) is_unnormalized: bool,
}

impl Sampler {
    /// The nearest texel of the nearest level, repeating, with transparent black for a border.
    pub fn new() -> Self {
        Sampler {
            mag_filter: Filter::Nearest,
            min_filter: Filter::Nearest,
            mipmap: Filter::Nearest,
            reduction: FilterReduction::Average,
            address: [AddressMode::Repeat; 3],
            border: Border::TransparentBlack,
            compare: CompareOp::LessOrEqual,
            lod_bias: Setting::new(0.0),
            min_lod: Setting::new(f32::MIN),
            max_lod: Setting::new(f32::MAX),
            anisotropy: Setting::new(1.0),
            is_unnormalized: false,
        }
    }

    /// Sets the filter within a level, whether the image is magnified or minified.
    pub fn filter(self, filter: Filter) -> Self {
        self.mag_filter(filter).min_filter(filter)
    }

    /// Sets the filter for a level of detail of zero or less.
    pub fn mag_filter(self, mag_filter: Filter) -> Self {
        Sampler { mag_filter, ..self }
    }

    /// Sets the filter for a level of detail above zero.
    pub fn min_filter(self, min_filter: Filter) -> Self {
        Sampler { min_filter, ..self }
    }

    /// Sets the filter between levels.
    pub fn mipmap(self, mipmap: Filter) -> Self {
        Sampler { mipmap, ..self }
    }

    /// Sets what linear filters make of their texels.
    pub fn reduction(self, reduction: FilterReduction) -> Self {
        Sampler { reduction, ..self }
    }

    /// Sets the address mode of every axis.
    pub fn address(self, mode: AddressMode) -> Self {
        self.address_by_axis([mode; 3])
    }

    /// Sets the address mode of each axis.
    pub fn address_by_axis(self, address: [AddressMode; 3]) -> Self {
        Sampler { address, ..self }
    }

    /// Sets the border colour.
    pub fn border(self, border: Border) -> Self {
        Sampler { border, ..self }
    }

    /// Sets the test for lookups that have a [reference](super::Lookup::compare). By default it is `<=`.
    pub fn compare(self, compare: CompareOp) -> Self {
        Sampler { compare, ..self }
    }

    /// Adds to every level of detail.
    pub fn lod_bias(self, bias: f32) -> Self {
        Sampler { lod_bias: Setting::new(bias), ..self }
    }

    /// Limits the level of detail, after any bias.
    pub fn lod_range(self, min: f32, max: f32) -> Self {
        Sampler { min_lod: Setting::new(min), max_lod: Setting::new(max), ..self }
    }

    /// Averages up to this many lookups, at most 16, along a stretched footprint. 1 turns that off.
    pub fn anisotropy(self, most: f32) -> Self {
        Sampler { anisotropy: Setting::new(most.clamp(1.0, 16.0)), ..self }
    }

    /// Takes coordinates in texels, and not from 0 to 1. Only the first level is used.
    pub fn unnormalized(self) -> Self {
        Sampler { is_unnormalized: true, ..self }
    }
}

impl Default for Sampler {
    fn default() -> Self {
        Self::new()
    }
}
