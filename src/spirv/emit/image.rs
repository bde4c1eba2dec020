//! The image instructions, in terms of [`crate::image`].

use smallvec::smallvec;
use spirv::{Op, StorageClass};

use super::atomic::apply;
use super::image_binding::Handle;
use super::image_operands::ImageOperands;
use super::{ShaderEmitter, Words};
use crate::builder::{F32, I32, U32};
use crate::image::sampler::SamplerState;
use crate::image::{Dim, Image, Lookup, Position};
use crate::pixel::Texel;
use crate::spirv::analyze::images::ImageType;
use crate::spirv::analyze::types::{Kind, TypeId};
use crate::spirv::error::{Result, invalid};
use crate::spirv::instruction::{Id, Instruction, without_residency};

/// Whether [`ShaderEmitter::image_op`] handles `op`.
pub(super) fn is_image_op(op: Op) -> bool {
    op == Op::ImageTexelPointer || (Op::SampledImage..=Op::ImageQuerySamples).contains(&without_residency(op))
}

fn has_reference(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        ImageSampleDrefImplicitLod
            | ImageSampleDrefExplicitLod
            | ImageSampleProjDrefImplicitLod
            | ImageSampleProjDrefExplicitLod
            | ImageDrefGather
    )
}

fn is_projective(op: Op) -> bool {
    (Op::ImageSampleProjImplicitLod..=Op::ImageSampleProjDrefExplicitLod).contains(&op)
}

/// The first `count` of some components, and then zeros.
fn first<T: Copy>(components: [T; 4], count: usize, zero: T) -> [T; 3] {
    [0, 1, 2].map(|i| if i < count { components[i] } else { zero })
}

/// A texel's x, y, z and layer, from an instruction's coordinate.
type Coordinates<'b> = [I32<'b>; 4];

fn position<'b>([x, y, z, layer]: Coordinates<'b>, sample: I32<'b>) -> Position<'b> {
    Position::at([x, y, z]).layer(layer.as_u32()).sample(sample.as_u32())
}

impl<'b> ShaderEmitter<'_, 'b> {
    pub(super) fn image_op(&mut self, instruction: Instruction<'_>, ty: TypeId) -> Result<Words<'b>> {
        use Op::*;
        let plain = without_residency(instruction.op);
        if plain != instruction.op {
            // The result is a residency code and a texel. Every texel is resident, so there is only one code.
            let mut words: Words<'b> = self.zeros(self.types[self.types.part(ty, 0)?.0].words).collect();
            words.extend(self.image_op(Instruction { op: plain, ..instruction }, self.types.part(ty, 1)?.0)?);
            return Ok(words);
        }
        let subject = instruction.id(3);
        let texel = match instruction.op {
            SampledImage => {
                return Ok(self
                    .image(subject)?
                    .1
                    .into_iter()
                    .chain(self.sampler(instruction.id(4))?)
                    .collect());
            }
            Image => return Ok(Words::from_slice(&self.image(subject)?.1)),
            ImageTexelPointer => return self.texel_pointer(instruction),
            ImageFetch | ImageRead => self.read_image(instruction)?,
            ImageGather | ImageDrefGather => self.gather(instruction)?,
            ImageQuerySizeLod | ImageQuerySize | ImageQueryLevels | ImageQuerySamples => {
                self.query(instruction)?
            }
            ImageQueryFormat | ImageQueryOrder => invalid!("this query is only for kernels"),
            ImageQueryLod => {
                let lookup = self.lookup(instruction, ImageOperands::default())?;
                self.with_texture(subject, &|image, sampler| {
                    let [level, lambda] = image.level_of_detail_with(sampler, lookup).map(F32::as_u32);
                    [level, lambda, level, lambda]
                })?
            }
            op => {
                let operands = ImageOperands::new(instruction, 5 + usize::from(has_reference(op)))?;
                let lookup = self.lookup(instruction, operands)?;
                self.with_texture(subject, &|image, sampler| image.sample_with(sampler, lookup))?
            }
        };
        self.texel_words(ty, texel)
    }

    fn with_texture(
        &mut self,
        id: Id,
        body: &dyn Fn(Image<'b>, &SamplerState<'b>) -> Texel<'b>,
    ) -> Result<Texel<'b>> {
        let ((ty, image), sampler) = (self.image(id)?, self.sampler(id)?);
        let texel = self.with_sampler(sampler, &|sampler| {
            self.with_image(image, &|other| other.is_like(ty), &|image| {
                if self.fragment.is_some() {
                    image.expect_quads();
                }
                body(image, sampler)
            })
        });
        self.check_size().map(|()| texel)
    }

    fn with_plain_image(&mut self, id: Id, body: &dyn Fn(Image<'b>) -> Texel<'b>) -> Result<Texel<'b>> {
        let (ty, image) = self.image(id)?;
        let texel = self.with_image(image, &|other| other.is_like(ty), body);
        self.check_size().map(|()| texel)
    }

    fn lookup(&mut self, instruction: Instruction<'_>, operands: ImageOperands) -> Result<Lookup<'b>> {
        let (op, ty, zero) = (instruction.op, self.image(instruction.id(3))?.0, self.builder.f32(0.0));
        let count = if ty.dim == Dim::Cube { 3 } else { ty.dim.axes() };
        let has_layer = ty.is_arrayed && op != Op::ImageQueryLod;
        let coordinates =
            self.padded_floats(instruction.id(4), count + usize::from(has_layer || is_projective(op)))?;
        let project = |x: F32<'b>| if is_projective(op) { x / coordinates[count] } else { x };

        let mut lookup = Lookup::at(first(coordinates.map(project), count, zero));
        if has_layer {
            lookup = lookup.layer(coordinates[count]);
        }
        if has_reference(op) {
            lookup = lookup.compare(project(self.padded_floats(instruction.id(5), 1)?[0]));
        }
        if let Some((along_x, along_y)) = operands.gradients {
            let (along_x, along_y) =
                (self.padded_floats(along_x, count)?, self.padded_floats(along_y, count)?);
            lookup = lookup.gradients(first(along_x, count, zero), first(along_y, count, zero));
        } else if self.modes.takes_level_from_quad(instruction) {
            lookup = lookup.implicit_level();
        }
        let setters = [
            (operands.lod, Lookup::level as fn(_, _) -> _),
            (operands.bias, Lookup::bias),
            (operands.min_lod, Lookup::min_level),
        ];
        for (id, set) in setters {
            lookup = self.optional_float(id)?.map_or(lookup, |value| set(lookup, value));
        }
        let [x, y, z, _] = self.optional_ints(operands.offset, ty.dim.axes())?;
        Ok(lookup.offset([x, y, z]))
    }

    fn gather(&mut self, instruction: Instruction<'_>) -> Result<Texel<'b>> {
        let operands = ImageOperands::new(instruction, 6)?;
        // glslang gives HLSL's `GatherCmp` a bias, which means nothing to a depth gather.
        let has_bias = operands.bias.is_some() && !has_reference(instruction.op);
        let picks_level = has_bias || operands.lod.is_some() || self.modes.takes_level_from_quad(instruction);
        let lookup = self.lookup(instruction, operands)?;
        let component = if has_reference(instruction.op) {
            0
        } else {
            self.globals.integer_constant(instruction.id(5))?
        };
        if component > 3 || self.image(instruction.id(3))?.0.dim.axes() != 2 {
            invalid!("a gather takes a component from 0 to 3 of a 2D or cube image");
        }
        let offsets = operands.offsets.map(|id| self.gather_offsets(id)).transpose()?;
        self.with_texture(instruction.id(3), &|image, sampler| {
            let level = if picks_level { image.nearest_level(sampler, &lookup) } else { self.builder.u32(0) };
            let gather = |lookup| image.gather_in_level(sampler, lookup, level, component as usize);
            // Each offset takes the top left texel of its own square.
            offsets.map_or_else(
                || gather(lookup),
                |offsets| offsets.map(|offset| gather(lookup.offset(offset))[3]),
            )
        })
    }

    fn coordinates(&mut self, ty: ImageType, id: Id) -> Result<Coordinates<'b>> {
        let (axes, zero) = (ty.dim.axes(), self.builder.i32(0));
        let has_layer = ty.is_arrayed || ty.dim == Dim::Cube;
        let given = self.padded_ints(id, axes + usize::from(has_layer))?;
        let [x, y, z] = first(given, axes, zero);
        Ok([x, y, z, if has_layer { given[axes] } else { zero }])
    }

    /// Where a fetch, a read or a write is.
    pub(super) fn position(
        &mut self,
        image: Id,
        coordinate: Id,
        operands: ImageOperands,
    ) -> Result<Position<'b>> {
        let ty = self.image(image)?.0;
        let mut coordinates = self.coordinates(ty, coordinate)?;
        let offset = if ty.is_input_attachment {
            self.fragment_position()?
        } else {
            self.optional_ints(operands.offset, ty.dim.axes())?
        };
        coordinates.iter_mut().zip(offset).for_each(|(x, offset)| *x += offset);
        let ([sample, ..], [level, ..]) =
            (self.optional_ints(operands.sample, 1)?, self.optional_ints(operands.lod, 1)?);
        Ok(position(coordinates, sample).level(level.as_u32()))
    }

    fn read_image(&mut self, instruction: Instruction<'_>) -> Result<Texel<'b>> {
        let operands = ImageOperands::new(instruction, 5)?;
        let position = self.position(instruction.id(3), instruction.id(4), operands)?;
        let (_, [variable, _]) = self.image(instruction.id(3))?;
        if operands.is_volatile
            || self.variables.volatile.may_include(variable.constant().map_or(Id::NONE, Id))
        {
            self.builder.fence();
        }
        let view =
            self.image(instruction.id(3))?.0.is_input_attachment.then(|| self.view_index()).transpose()?;
        self.with_plain_image(instruction.id(3), &|image| {
            image.fetch(view.map_or(position, |view| position.layer(view.min(image.layer_count() - 1))))
        })
    }

    pub(super) fn write_image(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let position =
            self.position(instruction.id(1), instruction.id(2), ImageOperands::new(instruction, 4)?)?;
        let (texel, may_write, b) = (self.texel(instruction.id(3))?, self.may_write(), self.builder);
        let write = |image: Image<'b>| {
            b.if_(may_write, || image.write(position, texel));
            [b.u32(0); 4]
        };
        self.with_plain_image(instruction.id(1), &write).map(drop)
    }

    fn query(&mut self, instruction: Instruction<'_>) -> Result<Texel<'b>> {
        let (op, axes) = (instruction.op, self.image(instruction.id(3))?.0.dim.axes());
        let [level, ..] = self.optional_ints((op == Op::ImageQuerySizeLod).then(|| instruction.id(4)), 1)?;
        self.with_plain_image(instruction.id(3), &|image| match op {
            Op::ImageQueryLevels => [image.level_count(); 4],
            Op::ImageQuerySamples => [image.sample_count(); 4],
            _ => {
                let size = image.size(level.as_u32());
                [0, 1, 2, 3].map(|i| if i < axes { size[i] } else { image.layer_count() })
            }
        })
    }

    /// As words, a texel pointer is an image, its [`Coordinates`] and a sample.
    fn texel_pointer(&mut self, instruction: Instruction<'_>) -> Result<Words<'b>> {
        let pointer = self.pointer(instruction.id(3))?;
        let coordinates =
            self.coordinates(ImageType::new(self.globals, pointer.layout.ty)?, instruction.id(4))?;
        let [sample, ..] = self.padded_ints(instruction.id(5), 1)?;
        let mut words = self.load(&pointer)?;
        words.extend(coordinates.into_iter().chain([sample]).map(I32::as_u32));
        Ok(words)
    }

    pub(super) fn is_texel_pointer(&mut self, id: Id) -> Result<bool> {
        let ty = self.type_of(id)?;
        Ok(matches!(self.types[ty].kind, Kind::Pointer { class: StorageClass::Image, .. }))
    }

    pub(super) fn pointed_texel(&mut self, pointer: Id) -> Result<(Handle<'b>, Position<'b>)> {
        let pointer = self.value(pointer)?;
        let &[variable, element, x, y, z, layer, sample] = self.words(pointer) else {
            invalid!("this is not a texel pointer")
        };
        Ok(([variable, element], position([x, y, z, layer].map(U32::as_i32), sample.as_i32())))
    }

    pub(super) fn image_atomic(&mut self, op: Op, pointer: Id, operands: [U32<'b>; 2]) -> Result<Words<'b>> {
        let (image, position) = self.pointed_texel(pointer)?;
        let (b, may_write) = (self.builder, self.may_write());
        let [old, ..] = self.with_image(image, &ImageType::takes_atomics, &|image| {
            let old = b.var(b.u32(0));
            b.if_(may_write, || old.set(image.atomic(position, |place| apply(op, place, operands))));
            [old.get(); 4]
        });
        self.check_size().map(|()| smallvec![old])
    }
}
