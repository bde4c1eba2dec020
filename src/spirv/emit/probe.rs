//! Shows each instruction to the [`Probes`] of a [`DebugPipeline`](crate::spirv::DebugPipeline), before it is
//! recorded. The probes change nothing that the shader computes.

use spirv::{Op, StorageClass};

use super::Emitter;
use super::pointer::{Pointer, Storage};
use crate::U32;
use crate::spirv::debug::{Access, Action, Probes, Region, Spot, Subject, is_printf_import};
use crate::spirv::error::{Result, invalid};
use crate::spirv::instruction::{Id, Instruction};
use crate::spirv::layout::{Layout, Pieces};
use crate::spirv::types::Kind;

impl<'s, 'b> Emitter<'s, 'b> {
    #[cold]
    pub(super) fn probe(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let mut probes = self.probes.take().expect("the caller checked");
        let outcome = self.probe_with(&mut probes, instruction);
        self.probes = Some(probes);
        outcome
    }

    fn probe_with(&mut self, probes: &mut Probes<'s, 'b>, instruction: Instruction<'_>) -> Result<()> {
        let accesses: &[_] = match (instruction.op, Access::of_atomic(instruction.op)) {
            (Op::ExtInst, _) => return self.probe_print(probes, instruction),
            (Op::ControlBarrier, _) => return self.probe_barrier(probes, instruction),
            _ if !probes.plan.sanitizes => &[],
            (Op::AccessChain | Op::InBoundsAccessChain, _) => return self.probe_indices(probes, instruction),
            (Op::Load, _) => &[(3, Access::Read)],
            (Op::Store, _) => &[(1, Access::Write)],
            (Op::CopyMemory, _) => &[(2, Access::Read), (1, Access::Write)],
            (Op::AtomicStore, _) => &[(1, Access::AtomicStore)],
            (_, Some(atomic)) => &[(3, atomic)],
            _ => &[],
        };
        accesses.iter().try_for_each(|&(operand, access)| {
            let pointer = self.pointer(instruction.id(operand))?;
            self.probe_access(probes, instruction, &pointer, access)
        })
    }

    fn probe_print(&mut self, probes: &mut Probes<'s, 'b>, instruction: Instruction<'_>) -> Result<()> {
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
            arguments.push((scalar, own.len() as u32 / scalar.bits().div_ceil(32)));
            words.extend_from_slice(own);
        }
        let site = probes.site(instruction, Action::Print { format: format.string(2), arguments });
        probes.print(site, &words);
        Ok(())
    }

    fn probe_barrier(&mut self, probes: &mut Probes<'s, 'b>, instruction: Instruction<'_>) -> Result<()> {
        if self.globals.integer_constant(instruction.id(1))? < spirv::Scope::Subgroup as u64 {
            let site = probes.site(instruction, Action::Barrier);
            probes.barrier(site);
        }
        Ok(())
    }

    fn probe_indices(&mut self, probes: &mut Probes<'s, 'b>, instruction: Instruction<'_>) -> Result<()> {
        let mut pointer = self.pointer(instruction.id(3))?;
        for index in instruction.ids_from(4) {
            let index = self.index(index)?;
            let length = self.length(probes, &pointer)?;
            if let Some(length) = length.filter(|&length| index.lt(length).constant() != Some(true)) {
                let site = probes.site(instruction, Action::Index(pointer.layout.ty, subject(&pointer)));
                probes.check_bounds(site, index.ge(length), [index, length], || self.spot(&pointer));
            }
            self.descend(&mut pointer, index)?;
        }
        Ok(())
    }

    /// How many elements `pointer` points to, if it can be indexed and that is known.
    fn length(&self, probes: &Probes<'s, 'b>, pointer: &Pointer<'b>) -> Result<Option<U32<'b>>> {
        Ok(match self.types[pointer.layout.ty].kind {
            Kind::Vector { count, .. }
            | Kind::Matrix { count, .. }
            | Kind::Array { length: Some(count), .. } => Some(self.builder.u32(count)),
            _ if is_roaming(pointer) || matches!(pointer.storage, Storage::Opaque) => None,
            Kind::Array { .. } if pointer.awaits_element => Some(probes.descriptor_count(pointer.variable)),
            Kind::Array { .. } => {
                let size = probes.buffer_region(pointer.variable, self.element(pointer)).size;
                Some(
                    (size.max(pointer.offset) - pointer.offset)
                        / pointer.layout.elements(self.types)?.stride.max(1),
                )
            }
            _ => None,
        })
    }

    fn element(&self, pointer: &Pointer<'b>) -> U32<'b> {
        pointer.element.unwrap_or_else(|| self.builder.u32(0))
    }

    fn spot(&self, pointer: &Pointer<'b>) -> Spot<'b> {
        let indexed = pointer.index.map_or(self.builder.u32(0), |index| index.value * index.stride);
        Spot { element: self.element(pointer), offset: indexed + pointer.offset }
    }

    fn probe_access(
        &mut self,
        probes: &mut Probes<'s, 'b>,
        instruction: Instruction<'_>,
        pointer: &Pointer<'b>,
        access: Access,
    ) -> Result<()> {
        let Storage::Chosen(variable) = pointer.storage else {
            return self.probe_variable(probes, instruction, pointer, access, is_roaming(pointer));
        };
        for pointee in self.variables.pointees.clone().iter().filter(|pointee| pointee.class == pointer.class)
        {
            let mut case = Pointer { variable: pointee.variable, storage: pointee.storage, ..*pointer };
            case.require(variable.eq(pointee.variable.0));
            self.probe_variable(probes, instruction, &case, access, true)?;
        }
        Ok(())
    }

    fn region(&self, probes: &mut Probes<'s, 'b>, pointer: &Pointer<'b>) -> Option<Region<'b>> {
        match (pointer.class, pointer.storage) {
            (StorageClass::Workgroup, Storage::Memory(memory)) => {
                let variable =
                    self.globals.variables.iter().find(|variable| variable.id == pointer.variable)?;
                let key = if pointer.layout.is_explicit { Id::NONE } else { variable.id };
                Some(probes.workgroup_region(key, memory.size().constant()?, variable.initializer.is_none()))
            }
            (_, Storage::Buffers { .. } | Storage::Table(_)) if !pointer.awaits_element => {
                Some(probes.buffer_region(pointer.variable, self.element(pointer)))
            }
            _ => None,
        }
    }

    /// `is_roaming` says that no check of an index has kept the pointer within its memory.
    fn probe_variable(
        &mut self,
        probes: &mut Probes<'s, 'b>,
        instruction: Instruction<'_>,
        pointer: &Pointer<'b>,
        access: Access,
        is_roaming: bool,
    ) -> Result<()> {
        let Some(region) = self.region(probes, pointer) else { return Ok(()) };
        self.spend(self.types[pointer.layout.ty].parts.into())?;
        let mut pieces = Pieces::new();
        pointer.layout.pieces(self.types, 0, &mut pieces)?;
        let extent =
            pieces.iter().map(|piece| piece.offset.saturating_add(piece.bytes.into())).max().unwrap_or(0);
        let (b, spot, end) = (self.builder, self.spot(pointer), pointer.offset.saturating_add(extent));
        let (index, stride) = pointer.index.map_or((b.u32(0), 1), |index| (index.value, index.stride.max(1)));
        let is_valid = pointer.is_valid.unwrap_or(b.mask(true));
        let is_inside = region.size.ge(end) & index.le((region.size - end) / stride);

        // The indices of other pointers have been checked, which leaves a buffer that is too small for its type.
        let own_size = self.fixed_size(pointer);
        if is_roaming || !region.is_workgroup && end <= own_size {
            let is_cut_off = (spot.offset + extent).le(own_size) | is_roaming;
            let site = probes.site(instruction, Action::Reach(subject(pointer)));
            let is_short = region.size.lt(own_size) | is_roaming;
            probes.check_bounds(
                site,
                is_short & is_valid & !is_inside & is_cut_off,
                [spot.offset + extent, region.size],
                || spot,
            );
        }
        if region.is_workgroup || probes.is_shadowed(pointer.variable) {
            let bytes = probes.plan.cell_bytes;
            let cell = if stride % bytes == 0 {
                index * (stride / bytes) + pointer.offset / bytes
            } else {
                spot.offset / bytes
            };
            let site = probes.site(instruction, Action::Access(access, subject(pointer)));
            let offsets: Vec<_> = pieces.iter().map(|piece| piece.offset).collect();
            b.if_(is_valid & is_inside, || probes.check_access(site, access, region, cell, spot, &offsets));
        }
        Ok(())
    }

    /// The size of the block that `pointer` points into, with a runtime array as empty.
    fn fixed_size(&self, pointer: &Pointer<'b>) -> u32 {
        let variable = self.globals.variables.iter().find(|variable| variable.id == pointer.variable);
        let block = variable.map(|variable| match self.types[variable.pointee].kind {
            Kind::Array { element, .. } => element,
            _ => variable.pointee,
        });
        block.and_then(|ty| Layout::new(ty, true).size(self.types).ok()).unwrap_or(0)
    }
}

fn subject(pointer: &Pointer<'_>) -> Subject {
    Subject { variable: pointer.variable, is_explicit: pointer.layout.is_explicit }
}

/// Whether it was made from an address or chosen at run time, so that its variable isn't known.
fn is_roaming(pointer: &Pointer<'_>) -> bool {
    pointer.class == StorageClass::PhysicalStorageBuffer || matches!(pointer.storage, Storage::Chosen(_))
}
