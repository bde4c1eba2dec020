//! Tells the probes what a pointer points to: the length of what it indexes, and the cells that it touches.

use spirv::StorageClass;

use crate::builder::U32;
use crate::spirv::analyze::layout::{Pieces, TypeLayout};
use crate::spirv::analyze::types::Kind;
use crate::spirv::emit::ShaderEmitter;
use crate::spirv::emit::pointer::{Pointer, VariableStorage};
use crate::spirv::error::Result;
use crate::spirv::instruction::{Id, Instruction};
use crate::spirv::instrument::probes::{Probes, ShadowRegion, Spot};
use crate::spirv::instrument::races::Touch;
use crate::spirv::instrument::site::{AccessKind, SiteKind, Subject};

impl<'b> ShaderEmitter<'_, 'b> {
    pub(super) fn probe_indices(
        &mut self,
        probes: &mut Probes<'b>,
        instruction: Instruction<'_>,
    ) -> Result<()> {
        let mut pointer = self.pointer(instruction.id(3))?;
        for index in instruction.ids_from(4) {
            let index = self.chain_index(index)?;
            let length = self.length(probes, &pointer)?;
            if let Some(length) = length.filter(|&length| index.lt(length).constant() != Some(true)) {
                let site = probes.site(instruction, SiteKind::Index(pointer.layout.ty, subject(&pointer)));
                probes.check_bounds(site, index.ge(length), [index, length], &|| self.spot(&pointer));
            }
            self.descend(&mut pointer, index)?;
        }
        Ok(())
    }

    /// How many elements `pointer` points to, if it can be indexed and that is known.
    fn length(&self, probes: &Probes<'b>, pointer: &Pointer<'b>) -> Result<Option<U32<'b>>> {
        Ok(match self.types[pointer.layout.ty].kind {
            Kind::Vector { count, .. }
            | Kind::Matrix { count, .. }
            | Kind::Array { length: Some(count), .. } => Some(self.builder.u32(count)),
            _ if has_unknown_base(pointer) || matches!(pointer.storage, VariableStorage::Opaque) => None,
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

    pub(super) fn probe_access(
        &mut self,
        probes: &mut Probes<'b>,
        instruction: Instruction<'_>,
        pointer: &Pointer<'b>,
        access: AccessKind,
    ) -> Result<()> {
        let VariableStorage::Chosen(variable) = pointer.storage else {
            return self.probe_variable(probes, instruction, pointer, access, has_unknown_base(pointer));
        };
        for pointee in self.variables.pointees.clone().iter().filter(|pointee| pointee.class == pointer.class)
        {
            let mut case = Pointer { variable: pointee.variable, storage: pointee.storage, ..*pointer };
            case.require(variable.eq(pointee.variable.0));
            self.probe_variable(probes, instruction, &case, access, true)?;
        }
        Ok(())
    }

    fn region(&self, probes: &mut Probes<'b>, pointer: &Pointer<'b>) -> Option<ShadowRegion<'b>> {
        match (pointer.class, pointer.storage) {
            (StorageClass::Workgroup, VariableStorage::Memory(memory)) => {
                let variable = self.globals.variable_with_id(pointer.variable)?;
                let key = if pointer.layout.is_explicit { Id::NONE } else { variable.id };
                Some(probes.workgroup_region(key, memory.size().constant()?, variable.initializer.is_none()))
            }
            (_, VariableStorage::Buffers { .. } | VariableStorage::Table(_)) if !pointer.awaits_element => {
                Some(probes.buffer_region(pointer.variable, self.element(pointer)))
            }
            _ => None,
        }
    }

    /// `has_unknown_base` says that no check of an index has kept the pointer within its memory.
    fn probe_variable(
        &mut self,
        probes: &mut Probes<'b>,
        instruction: Instruction<'_>,
        pointer: &Pointer<'b>,
        access: AccessKind,
        has_unknown_base: bool,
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

        // `probe_indices` has checked any other pointer, so it is out of bounds only if the buffer is smaller than
        // its type.
        let own_size = self.fixed_size(pointer);
        if has_unknown_base || !region.is_workgroup && end <= own_size {
            let is_cut_off = (spot.offset + extent).le(own_size) | has_unknown_base;
            let site = probes.site(instruction, SiteKind::Reach(subject(pointer)));
            let is_short = region.size.lt(own_size) | has_unknown_base;
            probes.check_bounds(
                site,
                is_short & is_valid & !is_inside & is_cut_off,
                [spot.offset + extent, region.size],
                &|| spot,
            );
        }
        let bytes = probes.plan.cell_bytes;
        let cell = if stride % bytes == 0 {
            index * (stride / bytes) + pointer.offset / bytes
        } else {
            spot.offset / bytes
        };
        let touch =
            Touch { access, subject: subject(pointer), region, cell, spot, is_made: is_valid & is_inside };
        probes.check_access(instruction, touch, &Vec::from_iter(pieces.iter().map(|piece| piece.offset)));
        Ok(())
    }

    /// The size of the block that `pointer` points into, with a runtime array as empty.
    fn fixed_size(&self, pointer: &Pointer<'b>) -> u32 {
        let variable = self.globals.variable_with_id(pointer.variable);
        let block = variable.map(|variable| match self.types[variable.pointee].kind {
            Kind::Array { element, .. } => element,
            _ => variable.pointee,
        });
        block.and_then(|ty| TypeLayout::new(ty, true).size(self.types).ok()).unwrap_or(0)
    }
}

fn subject(pointer: &Pointer<'_>) -> Subject {
    Subject { variable: pointer.variable, is_explicit: pointer.layout.is_explicit }
}

/// Whether it was made from an address or chosen at run time, so that its variable isn't known.
fn has_unknown_base(pointer: &Pointer<'_>) -> bool {
    pointer.class == StorageClass::PhysicalStorageBuffer
        || matches!(pointer.storage, VariableStorage::Chosen(_))
}
