//! Sampler state: a kind, which is compiled into the program, and some numbers, which a shader reads as it runs.

use std::fmt;

use super::layout::MAX_LEVELS;
use crate::builder::{Builder, F32, Mask, U32};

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
    fn bits(self, one: u32) -> [u32; 4] {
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

/// All that a shader knows of a sampler while it compiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SamplerKind {
    pub(super) mag_filter: Filter,
    pub(super) min_filter: Filter,
    pub(super) mipmap: Filter,
    pub(super) reduction: FilterReduction,
    pub(super) address: [AddressMode; 3],
    /// A custom colour is among the numbers instead.
    border: Option<Border>,
    pub(super) compare: CompareOp,
    has_bias: bool,
    pub(super) lod_range: LodRange,
    is_anisotropic: bool,
    pub(super) is_unnormalized: bool,
}

/// What a sampler's limits leave of the levels of detail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum LodRange {
    All,
    /// Those of zero and below, which all mean the same: magnify the first level.
    Magnified,
    /// Those between two of its numbers.
    Limited,
}

/// The bits of a sampler's numbers.
pub(crate) type SamplerNumbers = [u32; 8];

const LOD_BIAS: usize = 0;
const MIN_LOD: usize = 1;
const MAX_LOD: usize = 2;
const ANISOTROPY: usize = 3;
/// The first of four.
const BORDER: usize = 4;

impl SamplerKind {
    /// Whether code for this kind reads any numbers.
    #[cfg(feature = "spirv")]
    pub fn has_numbers(self) -> bool {
        self.has_bias || self.lod_range == LodRange::Limited || self.is_anisotropic || self.border.is_none()
    }
}

/// A sampler as a program sees it.
#[derive(Clone, Copy)]
pub(crate) struct SamplerState<'b> {
    pub kind: SamplerKind,
    pub numbers: [U32<'b>; 8],
}

impl<'b> SamplerState<'b> {
    pub(super) fn lod_bias(&self) -> Option<F32<'b>> {
        self.kind.has_bias.then(|| self.numbers[LOD_BIAS].as_f32())
    }

    /// The least and the greatest level of detail, if its range is [`LodRange::Limited`].
    pub(super) fn lod_limits(&self) -> [F32<'b>; 2] {
        [MIN_LOD, MAX_LOD].map(|word| self.numbers[word].as_f32())
    }

    pub(super) fn anisotropy(&self) -> Option<F32<'b>> {
        self.kind.is_anisotropic.then(|| self.numbers[ANISOTROPY].as_f32())
    }

    /// The border's components, given the bits of one that is 1.
    pub(super) fn border(&self, one: u32) -> [U32<'b>; 4] {
        match self.kind.border {
            Some(border) => border.bits(one).map(|bits| self.numbers[0].builder().u32(bits)),
            None => std::array::from_fn(|component| self.numbers[BORDER + component]),
        }
    }

    pub(super) fn isotropic(mut self) -> Self {
        self.kind.is_anisotropic = false;
        self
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
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[must_use]
pub struct Sampler {
    pub(crate) kind: SamplerKind,
    pub(crate) numbers: SamplerNumbers,
}

impl Sampler {
    /// The nearest texel of the nearest level, repeating, with transparent black for a border.
    pub fn new() -> Self {
        let kind = SamplerKind {
            mag_filter: Filter::Nearest,
            min_filter: Filter::Nearest,
            mipmap: Filter::Nearest,
            reduction: FilterReduction::Average,
            address: [AddressMode::Repeat; 3],
            border: Some(Border::TransparentBlack),
            compare: CompareOp::LessOrEqual,
            has_bias: false,
            lod_range: LodRange::All,
            is_anisotropic: false,
            is_unnormalized: false,
        };
        Sampler { kind, numbers: SamplerNumbers::default() }.lod_range(f32::MIN, f32::MAX).anisotropy(1.0)
    }

    /// Sets the filter within a level, whether the image is magnified or minified.
    pub fn filter(self, filter: Filter) -> Self {
        self.mag_filter(filter).min_filter(filter)
    }

    /// Sets the filter for a level of detail of zero or less.
    pub fn mag_filter(self, mag_filter: Filter) -> Self {
        Sampler { kind: SamplerKind { mag_filter, ..self.kind }, ..self }
    }

    /// Sets the filter for a level of detail above zero.
    pub fn min_filter(self, min_filter: Filter) -> Self {
        Sampler { kind: SamplerKind { min_filter, ..self.kind }, ..self }
    }

    /// Sets the filter between levels.
    pub fn mipmap(self, mipmap: Filter) -> Self {
        Sampler { kind: SamplerKind { mipmap, ..self.kind }, ..self }
    }

    /// Sets what linear filters make of their texels.
    pub fn reduction(self, reduction: FilterReduction) -> Self {
        Sampler { kind: SamplerKind { reduction, ..self.kind }, ..self }
    }

    /// Sets the address mode of every axis.
    pub fn address(self, mode: AddressMode) -> Self {
        self.address_by_axis([mode; 3])
    }

    /// Sets the address mode of each axis.
    pub fn address_by_axis(self, address: [AddressMode; 3]) -> Self {
        Sampler { kind: SamplerKind { address, ..self.kind }, ..self }
    }

    /// Sets the border colour.
    pub fn border(mut self, border: Border) -> Self {
        let (fixed, bits) =
            if let Border::Custom(bits) = border { (None, bits) } else { (Some(border), [0; 4]) };
        self.kind.border = fixed;
        self.numbers[BORDER..].copy_from_slice(&bits);
        self
    }

    /// Sets the test for lookups that have a [reference](super::Lookup::compare). By default it is `<=`.
    pub fn compare(self, compare: CompareOp) -> Self {
        Sampler { kind: SamplerKind { compare, ..self.kind }, ..self }
    }

    /// Adds to every level of detail.
    pub fn lod_bias(mut self, bias: f32) -> Self {
        self.kind.has_bias = self.set(LOD_BIAS, bias) != 0.0;
        self
    }

    /// Limits the level of detail, after any bias.
    pub fn lod_range(mut self, min: f32, max: f32) -> Self {
        self.kind.lod_range = match (self.set(MIN_LOD, min), self.set(MAX_LOD, max)) {
            (_, ..=0.0) => LodRange::Magnified,
            (..=0.0, max) if max >= MAX_LEVELS as f32 => LodRange::All,
            _ => LodRange::Limited,
        };
        self
    }

    /// Averages up to this many lookups, at most 16, along a stretched footprint. 1 turns that off.
    pub fn anisotropy(mut self, most: f32) -> Self {
        self.kind.is_anisotropic = self.set(ANISOTROPY, most.clamp(1.0, 16.0)) > 1.0;
        self
    }

    /// Takes coordinates in texels, and not from 0 to 1. Only the first level is used.
    pub fn unnormalized(self) -> Self {
        Sampler { kind: SamplerKind { is_unnormalized: true, ..self.kind }, ..self }
    }

    /// Sets a number and returns it. NaN counts as zero.
    fn set(&mut self, word: usize, x: f32) -> f32 {
        let x = if x.is_nan() { 0.0 } else { x };
        self.numbers[word] = x.to_bits();
        x
    }

    /// Its state, with constants for its numbers.
    pub(super) fn constant<'b>(&self, b: &'b Builder) -> SamplerState<'b> {
        SamplerState { kind: self.kind, numbers: self.numbers.map(|bits| b.u32(bits)) }
    }
}

impl fmt::Debug for Sampler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = |word: usize| f32::from_bits(self.numbers[word]);
        f.debug_struct("Sampler")
            .field("kind", &self.kind)
            .field("lod_bias", &number(LOD_BIAS))
            .field("lod_range", &(number(MIN_LOD)..=number(MAX_LOD)))
            .field("anisotropy", &number(ANISOTROPY))
            .field("custom_border", &&self.numbers[BORDER..])
            .finish()
    }
}

impl Default for Sampler {
    fn default() -> Self {
        Self::new()
    }
}
