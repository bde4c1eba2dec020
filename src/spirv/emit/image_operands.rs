//! Reads the operands of image instructions, and shapes their results.

use smallvec::SmallVec;
use spirv::ImageOperands as Flags;

use super::image_binding::Handle;
use super::int::{Int, Sign};
use super::{ShaderEmitter, Words};
use crate::builder::{F32, I32};
use crate::pixel::Texel;
use crate::spirv::analyze::images::ImageType;
use crate::spirv::analyze::types::{Kind, Scalar, TypeId};
use crate::spirv::error::{Result, invalid, unsupported};
use crate::spirv::instruction::{Id, Instruction};

/// The optional operands at the end of an image instruction.
#[derive(Clone, Copy, Default)]
pub(super) struct ImageOperands {
    pub bias: Option<Id>,
    pub lod: Option<Id>,
    pub gradients: Option<(Id, Id)>,
    pub offset: Option<Id>,
    /// One for each texel of a gather.
    pub offsets: Option<Id>,
    pub sample: Option<Id>,
    pub min_lod: Option<Id>,
    /// Another thread may have written the texel since it was last read.
    pub is_volatile: bool,
}

impl ImageOperands {
    /// Reads the mask at word `at`, and the ids after it, which are in the order of its bits.
    pub fn new(instruction: Instruction<'_>, at: usize) -> Result<Self> {
        let Some(flags) = Flags::from_bits(instruction.word(at)) else {
            unsupported!("the image operands {:#x}", instruction.word(at))
        };
        let mut ids = instruction.ids_from(at + 1);
        let mut take = |flag| flags.contains(flag).then(|| ids.next().unwrap_or(Id::NONE));
        let (bias, lod, gradients) =
            (take(Flags::BIAS), take(Flags::LOD), take(Flags::GRAD).zip(take(Flags::GRAD)));
        let (offset, offsets) =
            (take(Flags::CONST_OFFSET).or(take(Flags::OFFSET)), take(Flags::CONST_OFFSETS));
        let (sample, min_lod) = (take(Flags::SAMPLE), take(Flags::MIN_LOD));
        let (_scope, visible_scope) = (take(Flags::MAKE_TEXEL_AVAILABLE), take(Flags::MAKE_TEXEL_VISIBLE));
        let is_volatile =
            visible_scope.is_some() || flags.intersects(Flags::VOLATILE_TEXEL | Flags::NON_PRIVATE_TEXEL);
        let offsets = offsets.or(take(Flags::OFFSETS));
        Ok(ImageOperands { bias, lod, gradients, offset, offsets, sample, min_lod, is_volatile })
    }
}

impl<'b> ShaderEmitter<'_, 'b> {
    /// The image in an image or a sampled image.
    pub(super) fn image(&mut self, id: Id) -> Result<(ImageType, Handle<'b>)> {
        let value = self.value(id)?;
        let (Kind::Image | Kind::SampledImage, &[variable, element, ..]) =
            (&self.types[value.ty].kind, self.words(value))
        else {
            invalid!("{id} is not an image")
        };
        Ok((ImageType::new(self.globals, value.ty)?, [variable, element]))
    }

    /// The sampler in a sampler or a sampled image.
    pub(super) fn sampler(&mut self, id: Id) -> Result<Handle<'b>> {
        let value = self.value(id)?;
        match (&self.types[value.ty].kind, self.words(value)) {
            (Kind::Sampler | Kind::SampledImage, &[.., variable, element]) => Ok([variable, element]),
            _ => invalid!("{id} has no sampler"),
        }
    }

    /// The components of `id`, of which there must be `least`, and then zeros.
    pub(super) fn padded_floats(&mut self, id: Id, least: usize) -> Result<[F32<'b>; 4]> {
        let floats: SmallVec<[F32<'b>; 4]> =
            self.floats(id)?.into_iter().map(|float| float.single()).collect();
        padded(id, &floats, least, self.builder.f32(0.0))
    }

    /// As [`padded_floats`](Self::padded_floats).
    pub(super) fn padded_ints(&mut self, id: Id, least: usize) -> Result<[I32<'b>; 4]> {
        let sign = Sign::signed_if(matches!(self.scalars(id)?.0, Scalar::Int { is_signed: true, .. }));
        self.padded_ints_as(id, least, sign)
    }

    fn padded_ints_as(&mut self, id: Id, least: usize, sign: Sign) -> Result<[I32<'b>; 4]> {
        let integers: SmallVec<[I32<'b>; 4]> =
            self.ints(id, sign)?.into_iter().map(Int::saturate_to_i32).collect();
        padded(id, &integers, least, self.builder.i32(0))
    }

    pub(super) fn optional_float(&mut self, id: Option<Id>) -> Result<Option<F32<'b>>> {
        id.map(|id| Ok(self.padded_floats(id, 1)?[0])).transpose()
    }

    /// A signed operand, such as an offset or a level. Zeros if there is none.
    pub(super) fn optional_ints(&mut self, id: Option<Id>, least: usize) -> Result<[I32<'b>; 4]> {
        id.map_or(Ok([self.builder.i32(0); 4]), |id| self.padded_ints_as(id, least, Sign::Signed))
    }

    /// The offset of each texel of a gather, from an array of four vectors.
    pub(super) fn gather_offsets(&mut self, id: Id) -> Result<[[I32<'b>; 2]; 4]> {
        let value = self.value(id)?;
        let component = self.types[self.types.without_arrays(value.ty)].scalar;
        let (Some(Scalar::Int { bits: bits @ ..=32, .. }), words @ [_, _, _, _, _, _, _, _]) =
            (component, self.words(value))
        else {
            invalid!("{id} is not an array of four offsets")
        };
        Ok([0, 2, 4, 6].map(|i| {
            [words[i], words[i + 1]].map(|word| Int::extend(word, bits, Sign::Signed).word().as_i32())
        }))
    }

    /// A value to be written to an image.
    pub(super) fn texel(&mut self, id: Id) -> Result<Texel<'b>> {
        Ok(match self.scalars(id)?.0 {
            Scalar::Float { .. } => self.padded_floats(id, 1)?.map(F32::as_u32),
            _ => self.padded_ints(id, 1)?.map(I32::as_u32),
        })
    }

    /// As many of a texel's components as `ty` has.
    pub(super) fn texel_words(&self, ty: TypeId, texel: Texel<'b>) -> Result<Words<'b>> {
        let scalar = self.scalar_of(ty)?;
        let components = texel.into_iter().take((self.types[ty].words / scalar.words()) as usize);
        match scalar {
            Scalar::Float { .. } => self.float_words(ty, components.map(|bits| bits.as_f32().into())),
            _ => self.int_words(ty, components.map(|word| Int::Word(word, Sign::Signed))),
        }
    }
}

fn padded<T: Copy>(id: Id, components: &[T], least: usize, zero: T) -> Result<[T; 4]> {
    if components.len() < least {
        invalid!("{id} has {} components, and the image needs {least}", components.len());
    }
    Ok(std::array::from_fn(|i| components.get(i).copied().unwrap_or(zero)))
}
