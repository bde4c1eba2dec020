//! What a name such as `0:1`, `lights[2].color` or `push` refers to.

use anyhow::{Context, Result, bail, ensure};
use skvm::spirv::{Binding, BindingCount, DataKind, DataType, Interface};

use crate::data::layout::{Elements, describe, fixed_size};
use crate::data::print::label;

/// No shader has a use for a longer array of descriptors.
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
    /// The type of all of the slot. There is none if the shader doesn't use it.
    pub block: Option<DataType<'a>>,
    /// A member or element, and its offset in the block.
    pub part: Option<(usize, DataType<'a>)>,
    /// The descriptor, if it is one that the shader uses.
    pub binding: Option<Binding<'a>>,
    /// It is an array of descriptors, so an index chooses among slots.
    awaits_element: bool,
}

impl<'a> Target<'a> {
    pub fn find(interface: Interface<'a>, path: &str) -> Result<Self> {
        let mut steps = path.split(['.', '[', ']']).filter(|step| !step.is_empty());
        let root = Target::root(interface, steps.next().unwrap_or_default())?;
        steps.try_fold(root, Target::step)
    }

    /// Its offset and type, if the shader uses it.
    pub fn typed(self) -> Option<(usize, DataType<'a>)> {
        self.part.or(self.block.map(|block| (0, block)))
    }

    fn whole(slot: Slot, block: Option<DataType<'a>>) -> Self {
        Target { slot, block, part: None, binding: None, awaits_element: false }
    }

    /// Everything that the shader uses, with the names of its variable and of its block.
    fn all(interface: Interface<'a>) -> Vec<([String; 2], Self)> {
        let descriptors = interface.bindings().map(|binding| {
            let slot = Slot::Descriptor { set: binding.set(), binding: binding.binding(), element: 0 };
            let awaits_element = binding.count() != BindingCount::One;
            (
                [binding.name(), binding.ty().name()],
                Target { awaits_element, binding: Some(binding), ..Target::whole(slot, Some(binding.ty())) },
            )
        });
        let push = interface.push_constants().map(|block| {
            ([interface.push_constants_name(), block.name()], Target::whole(Slot::PushConstants, Some(block)))
        });
        descriptors.chain(push).collect()
    }

    /// The variables called `name`, or else the blocks, or else the members.
    pub fn named(interface: Interface<'a>, name: &str) -> Vec<Self> {
        let all = Target::all(interface);
        let find = |rank: usize| {
            let matching = all.iter().filter_map(|(names, target)| match names.get(rank) {
                Some(own) => (own == name && !name.is_empty()).then_some(*target),
                None => target.member(name),
            });
            Vec::from_iter(matching)
        };
        (0..3).map(find).find(|found| !found.is_empty()).unwrap_or_default()
    }

    pub fn of_slot(interface: Interface<'a>, slot: Slot) -> Self {
        let used =
            Target::all(interface).into_iter().map(|(_, target)| target).find(|target| target.slot == slot);
        used.unwrap_or(Target::whole(slot, None))
    }

    fn root(interface: Interface<'a>, name: &str) -> Result<Self> {
        let numbered = name.split_once(':').and_then(|(set, binding)| {
            Some(Slot::Descriptor { set: set.parse().ok()?, binding: binding.parse().ok()?, element: 0 })
        });
        match (numbered, &Target::named(interface, name)[..]) {
            (Some(slot), _) => Ok(Target::of_slot(interface, slot)),
            (None, [target]) => Ok(*target),
            (None, []) if name == "push" => Ok(Target::of_slot(interface, Slot::PushConstants)),
            (None, []) => {
                bail!("the shader uses nothing called `{name}`. It is a {}", interface.to_string().trim_end())
            }
            (None, _) => bail!(
                "`{name}` is in several blocks; put the block's name or SET:BINDING and a dot before it"
            ),
        }
    }

    /// Whether they have a byte in common.
    pub fn overlaps(self, other: Self) -> bool {
        let bytes =
            |target: Self| target.part.map_or(0..usize::MAX, |(offset, ty)| offset..offset + fixed_size(ty));
        let (x, y) = (bytes(self), bytes(other));
        self.slot == other.slot && x.start < y.end && y.start < x.end
    }

    fn member(self, name: &str) -> Option<Self> {
        let (offset, ty) = self.typed()?;
        let found = ty.fields().enumerate().find(|&(index, field)| label(index, field.name()) == name);
        match found {
            Some((_, field)) => Some(self.inner(offset + field.offset() as usize, field.ty())),
            None => self.through_wrapper()?.member(name),
        }
    }

    /// Compilers wrap a variable in a struct with one member and no names.
    fn through_wrapper(self) -> Option<Self> {
        let (offset, ty) = self.typed()?;
        let [only] = ty.fields().collect::<Vec<_>>()[..] else { return None };
        (only.name().is_empty() || only.ty().kind() != DataKind::Struct)
            .then(|| self.inner(offset + only.offset() as usize, only.ty()))
    }

    fn inner(self, offset: usize, ty: DataType<'a>) -> Self {
        Target { part: Some((offset, ty)), awaits_element: false, ..self }
    }

    fn step(self, step: &str) -> Result<Self> {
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
