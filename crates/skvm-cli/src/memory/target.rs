//! A buffer or an image, or a part of a buffer, and the steps from there to a member or an element.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use skvm::spirv::{Binding, BindingCount, DataKind, DataType};

use crate::data::layout::{Elements, describe, fixed_size};
use crate::data::print::label;

/// This bounds the memory that an index into an array of descriptors can ask for.
const MAX_DESCRIPTORS: usize = 1 << 16;

/// One buffer or image that a caller binds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    Descriptor { set: u32, binding: u32, element: usize },
    PushConstants,
}

/// All or part of a slot.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub slot: Slot,
    /// The type of all of the slot. None if the shader doesn't use the slot.
    pub block: Option<DataType<'a>>,
    /// A member or element, and its offset in the block.
    pub part: Option<(usize, DataType<'a>)>,
    /// The descriptor, if it is one that the shader uses.
    pub binding: Option<Binding<'a>>,
    /// It is an array of descriptors, so an index chooses among slots.
    awaits_element: bool,
}

impl<'a> Target<'a> {
    /// Its offset and type, if the shader uses it.
    pub fn typed(self) -> Option<(usize, DataType<'a>)> {
        self.part.or(self.block.map(|block| (0, block)))
    }

    pub fn whole(slot: Slot, block: Option<DataType<'a>>) -> Self {
        Target { slot, block, part: None, binding: None, awaits_element: false }
    }

    pub fn of_binding(binding: Binding<'a>) -> Self {
        let slot = Slot::Descriptor { set: binding.set(), binding: binding.binding(), element: 0 };
        let awaits_element = binding.count() != BindingCount::One;
        Target { awaits_element, binding: Some(binding), ..Target::whole(slot, Some(binding.ty())) }
    }

    /// Whether they have a byte in common.
    pub fn overlaps(self, other: Self) -> bool {
        let bytes =
            |target: Self| target.part.map_or(0..usize::MAX, |(offset, ty)| offset..offset + fixed_size(ty));
        let (x, y) = (bytes(self), bytes(other));
        self.slot == other.slot && x.start < y.end && y.start < x.end
    }

    /// Every member that [`member`](Self::member) finds, by name.
    pub fn members(self) -> HashMap<String, Self> {
        let mut members = self.through_wrapper().map(Target::members).unwrap_or_default();
        if let Some((offset, ty)) = self.typed() {
            members.extend(ty.fields().enumerate().map(|(index, field)| {
                (label(index, field.name()), self.inner(offset + field.offset() as usize, field.ty()))
            }));
        }
        members
    }

    fn member(self, name: &str) -> Option<Self> {
        let (offset, ty) = self.typed()?;
        let found = ty.fields().enumerate().find(|&(index, field)| label(index, field.name()) == name);
        match found {
            Some((_, field)) => Some(self.inner(offset + field.offset() as usize, field.ty())),
            None => self.through_wrapper()?.member(name),
        }
    }

    /// The only member, if this is the kind of struct that compilers wrap a variable in.
    fn through_wrapper(self) -> Option<Self> {
        let (offset, ty) = self.typed()?;
        let [only] = ty.fields().collect::<Vec<_>>()[..] else { return None };
        (only.name().is_empty() || only.ty().kind() != DataKind::Struct)
            .then(|| self.inner(offset + only.offset() as usize, only.ty()))
    }

    fn inner(self, offset: usize, ty: DataType<'a>) -> Self {
        Target { part: Some((offset, ty)), awaits_element: false, ..self }
    }

    pub fn step(self, step: &str) -> Result<Self> {
        let (offset, ty) = self.typed().context("the shader doesn't use it, so it has no parts")?;
        match (step.parse::<usize>(), self.slot, Elements::of(ty)) {
            (Ok(element), Slot::Descriptor { set, binding, .. }, _) if self.awaits_element => {
                ensure!(element < MAX_DESCRIPTORS, "an array has at most {MAX_DESCRIPTORS} descriptors");
                Ok(Target { slot: Slot::Descriptor { set, binding, element }, awaits_element: false, ..self })
            }
            (Ok(index), _, Some(Elements { ty: element, stride, length })) => {
                ensure!(
                    index < length.unwrap_or(crate::files::SIZE_LIMIT / stride),
                    "{ty} has no element {index}"
                );
                Ok(self.inner(offset + index * stride, element))
            }
            _ => match self.through_wrapper().filter(|_| step.parse::<usize>().is_ok()) {
                Some(inner) => inner.step(step),
                None => self.member(step).with_context(|| format!("{} has no member `{step}`", describe(ty))),
            },
        }
    }
}
