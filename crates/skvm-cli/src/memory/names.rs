//! Looks up a name such as `0:1`, `lights[2].color` or `push` in a shader's interface.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Result, bail};
use skvm::spirv::Interface;

use super::target::{Slot, Target};

/// An index of everything that a shader uses, so that a look-up doesn't scan its bindings.
#[derive(Clone)]
pub struct Names<'a> {
    interface: Interface<'a>,
    slots: BTreeMap<Slot, Target<'a>>,
    variables: HashMap<String, Vec<Target<'a>>>,
    blocks: HashMap<String, Vec<Target<'a>>>,
    members: HashMap<String, Vec<Target<'a>>>,
}

impl<'a> Names<'a> {
    pub fn new(interface: Interface<'a>) -> Self {
        let (slots, variables, blocks, members) = Default::default();
        let mut names = Names { interface, slots, variables, blocks, members };
        for binding in interface.bindings() {
            names.add(binding.name(), binding.ty().name(), Target::of_binding(binding));
        }
        if let Some(block) = interface.push_constants() {
            let target = Target::whole(Slot::PushConstants, Some(block));
            names.add(interface.push_constants_name(), block.name(), target);
        }
        names
    }

    fn add(&mut self, variable_name: String, block_name: String, target: Target<'a>) {
        self.slots.entry(target.slot).or_insert(target);
        self.variables.entry(variable_name).or_default().push(target);
        self.blocks.entry(block_name).or_default().push(target);
        for (name, member) in target.members() {
            self.members.entry(name).or_default().push(member);
        }
    }

    pub fn find(&self, path: &str) -> Result<Target<'a>> {
        // `m_col1` is naga's name for column 1 of a WGSL uniform matrix `m` with two rows.
        self.follow(path).or_else(|error| match path.rsplit_once("_col") {
            Some((matrix, column)) if column.starts_with(['0', '1', '2', '3']) => {
                self.follow(&format!("{matrix}.{column}")).map_err(|_| error)
            }
            _ => Err(error),
        })
    }

    fn follow(&self, path: &str) -> Result<Target<'a>> {
        let mut steps = path.split(['.', '[', ']']).filter(|step| !step.is_empty());
        let root = self.root(steps.next().unwrap_or_default())?;
        steps.try_fold(root, Target::step)
    }

    /// The variables called `name`, or else the blocks, or else the members.
    pub fn all_called(&self, name: &str) -> &[Target<'a>] {
        let found =
            [&self.variables, &self.blocks, &self.members].into_iter().find_map(|table| table.get(name));
        found.filter(|_| !name.is_empty()).map_or(&[], Vec::as_slice)
    }

    /// The whole of `slot`. It has no type if the shader doesn't use it.
    pub fn of_slot(&self, slot: Slot) -> Target<'a> {
        self.slots.get(&slot).copied().unwrap_or(Target::whole(slot, None))
    }

    fn root(&self, name: &str) -> Result<Target<'a>> {
        let numbered = name.split_once(':').and_then(|(set, binding)| {
            Some(Slot::Descriptor { set: set.parse().ok()?, binding: binding.parse().ok()?, element: 0 })
        });
        match (numbered, self.all_called(name)) {
            (Some(slot), _) => Ok(self.of_slot(slot)),
            (None, [target]) => Ok(*target),
            (None, []) if name == "push" => Ok(self.of_slot(Slot::PushConstants)),
            (None, []) => {
                let interface = self.interface.to_string();
                bail!("the shader uses nothing called `{name}`. It is a {}", interface.trim_end())
            }
            (None, _) => bail!(
                "`{name}` is in several blocks; put the block's name or SET:BINDING and a dot before it"
            ),
        }
    }
}
