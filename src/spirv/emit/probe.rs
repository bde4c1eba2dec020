//! Shows each instruction to the [`Probes`] of a [`DebugPipeline`](crate::spirv::DebugPipeline), before it is
//! recorded. The probes change nothing that the shader computes.

mod memory;

use std::ops::ControlFlow;

use spirv::Op;

use super::ShaderEmitter;
use super::image_binding::Handle;
use super::image_operands::ImageOperands;
use crate::image::Position;
use crate::spirv::analyze::types::Kind;
use crate::spirv::error::{Result, invalid};
use crate::spirv::instruction::{Id, Instruction, without_residency};
use crate::spirv::instrument::probes::{Probes, Spot, is_printf_import};
use crate::spirv::instrument::site::{AccessKind, SiteKind, Subject};

impl<'b> ShaderEmitter<'_, 'b> {
    /// Breaks if the probes have recorded the instruction itself.
    #[cold]
    pub(super) fn probe(&mut self, instruction: Instruction<'_>) -> Result<ControlFlow<()>> {
        let probes = self.probes.take().expect("the caller checked");
        probes.is_counted = self.may_write();
        let outcome = if self.globals.is_workgroup_barrier(instruction) {
            let site = probes.site(instruction, SiteKind::Barrier);
            probes.barrier(site);
            Ok(ControlFlow::Break(()))
        } else {
            self.probe_with(probes, instruction).map(ControlFlow::Continue)
        };
        self.probes = Some(probes);
        outcome
    }

    fn probe_with(&mut self, probes: &mut Probes<'b>, instruction: Instruction<'_>) -> Result<()> {
        match without_residency(instruction.op) {
            Op::ExtInst => self.probe_print(probes, instruction),
            _ if !probes.plan.sanitizes => Ok(()),
            Op::AccessChain | Op::InBoundsAccessChain => self.probe_indices(probes, instruction),
            Op::VectorExtractDynamic => self.probe_component(probes, instruction, instruction.id(4)),
            Op::VectorInsertDynamic => self.probe_component(probes, instruction, instruction.id(5)),
            Op::ImageFetch | Op::ImageRead => {
                self.probe_image(probes, instruction, [3, 4, 5], AccessKind::Read)
            }
            Op::ImageWrite => self.probe_image(probes, instruction, [1, 2, 4], AccessKind::Write),
            _ => {
                AccessKind::made_by(self.functions, instruction).iter().try_for_each(|&(operand, access)| {
                    let pointer = instruction.id(operand);
                    if self.is_texel_pointer(pointer)? {
                        let (image, position) = self.pointed_texel(pointer)?;
                        return self.probe_texel(probes, instruction, image, position, access);
                    }
                    let pointer = self.pointer(pointer)?;
                    self.probe_access(probes, instruction, &pointer, access)
                })
            }
        }
    }

    fn probe_print(&mut self, probes: &mut Probes<'b>, instruction: Instruction<'_>) -> Result<()> {
        let module = &self.globals.module;
        if !module.definition(instruction.id(3)).is_some_and(is_printf_import) {
            return Ok(());
        }
        let Some(format) = module.definition(instruction.id(5)).filter(|format| format.op == Op::String)
        else {
            invalid!("the format of a DebugPrintf must be an OpString")
        };
        let (mut arguments, mut words) = (Vec::new(), Vec::new());
        for id in instruction.ids_from(6) {
            let (scalar, own) = self.scalars(id)?;
            arguments.push((scalar, own.len() as u32 / scalar.words()));
            words.extend_from_slice(own);
        }
        let site = probes.site(instruction, SiteKind::Print { format: format.string(2), arguments });
        probes.print(site, &words);
        Ok(())
    }

    /// An index into a vector that is a value, and not in memory.
    fn probe_component(
        &mut self,
        probes: &mut Probes<'b>,
        instruction: Instruction<'_>,
        index: Id,
    ) -> Result<()> {
        let (vector, index) = (instruction.id(3), self.index(index)?);
        let ty = self.type_of(vector)?;
        if let Kind::Vector { count, .. } = self.types[ty].kind {
            let (length, zero) = (self.builder.u32(count), self.builder.u32(0));
            let site = probes
                .site(instruction, SiteKind::Index(ty, Subject { variable: vector, is_explicit: false }));
            probes.check_bounds(site, index.ge(length), [index, length], &|| Spot {
                element: zero,
                offset: zero,
            });
        }
        Ok(())
    }

    /// The numbers say which operands are the image, the coordinate and the image operands.
    fn probe_image(
        &mut self,
        probes: &mut Probes<'b>,
        instruction: Instruction<'_>,
        [image, coordinate, operands]: [usize; 3],
        access: AccessKind,
    ) -> Result<()> {
        let (image, operands) = (instruction.id(image), ImageOperands::new(instruction, operands)?);
        let (position, (_, image)) =
            (self.position(image, instruction.id(coordinate), operands)?, self.image(image)?);
        self.probe_texel(probes, instruction, image, position, access)
    }

    /// Reports the first axis along which `position` is outside the image.
    fn probe_texel(
        &mut self,
        probes: &mut Probes<'b>,
        instruction: Instruction<'_>,
        image @ [variable, element]: Handle<'b>,
        position: Position<'b>,
        access: AccessKind,
    ) -> Result<()> {
        let b = self.builder;
        let [is_outside, axis, index, length] = self.with_image(image, &|_| true, &|image| {
            (0..).zip(image.limits(position)).fold([b.u32(0); 4], |earlier, (axis, (index, limit))| {
                let is_first = index.ge(limit) & earlier[0].eq(0);
                let own = [b.u32(1), b.u32(axis), index, limit];
                std::array::from_fn(|word| is_first.select(own[word], earlier[word]))
            })
        });
        let subject = Subject { variable: variable.constant().map_or(Id::NONE, Id), is_explicit: false };
        let site = probes.site(instruction, SiteKind::Texel(access, subject));
        probes.check_bounds(site, is_outside.ne(0), [index, length], &|| Spot { element, offset: axis });
        self.check_size()
    }
}
