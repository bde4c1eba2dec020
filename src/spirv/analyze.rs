//! What is known of one entry point before any code is recorded: types, control flow, uses and descriptors.

mod declare_type;
mod diagnose;
pub(crate) mod effects;
pub(crate) mod globals;
pub(crate) mod images;
pub(crate) mod layout;
pub(crate) mod modes;
pub(crate) mod ports;
mod refusals;
pub(crate) mod resources;
pub(crate) mod structurize;
pub(crate) mod types;
pub(crate) mod usage;
pub(crate) mod volatile;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use spirv::{BuiltIn, Decoration, StorageClass};

use self::globals::{Globals, Variable};
use self::images::ImageKey;
use self::modes::Modes;
use self::resources::{BindingKind, Resource};
use self::usage::Functions;
use super::error::Result;
use super::instruction::Id;
use super::parse::module::EntryPoint;

/// An entry point, with everything that the emitter needs to know about it.
#[derive(Clone)]
pub(crate) struct Analyzed {
    pub entry_point: EntryPoint,
    pub globals: Arc<Globals>,
    pub functions: Arc<Functions>,
    /// The descriptors that it uses, by set and binding.
    pub resources: Vec<Resource>,
    resource_indices: Arc<BTreeMap<Id, usize>>,
    /// Built on first use, since compiling needs no names.
    resource_names: Arc<OnceLock<BTreeMap<String, usize>>>,
    /// What each resource is specialized on.
    pub images: ImageKey,
    pub modes: Modes,
}

impl Analyzed {
    pub fn new(globals: Arc<Globals>, entry_point: &EntryPoint) -> Result<Self> {
        let functions = Functions::new(&globals, entry_point.function)?;
        let modes = Modes::new(&globals, &functions, entry_point)?;
        let resources = Resource::list(&globals, &functions)?;
        let images = ImageKey::assumed(&globals, &resources)?;
        Ok(Analyzed {
            entry_point: entry_point.clone(),
            globals,
            functions: Arc::new(functions),
            resource_indices: Arc::new(
                resources.iter().map(|resource| resource.variable.id).zip(0..).collect(),
            ),
            resource_names: Arc::default(),
            resources,
            images,
            modes,
        })
    }

    /// The module's variables that the entry point uses.
    pub fn variables(&self) -> impl Iterator<Item = &Variable> {
        self.functions.variables(&self.globals)
    }

    pub fn variables_in(&self, class: StorageClass) -> impl Iterator<Item = &Variable> {
        self.variables().filter(move |variable| variable.class == class)
    }

    /// Which of the [`resources`](Self::resources) a variable is.
    pub fn resource_index(&self, variable: Id) -> Option<usize> {
        self.resource_indices.get(&variable).copied()
    }

    /// The first of the [`resources`](Self::resources) whose variable or block has this name.
    pub fn resource_named(&self, name: &str) -> Option<&Resource> {
        let names = self.resource_names.get_or_init(|| {
            let mut names = BTreeMap::new();
            for (index, resource) in self.resources.iter().enumerate() {
                let block_name = self.globals.module.name(self.globals.types[resource.element].id, None);
                names.entry(resource.name(&self.globals)).or_insert(index);
                names.entry(block_name).or_insert(index);
            }
            names
        });
        names.get(name).map(|&index| &self.resources[index])
    }

    /// Whether the shader may write a resource's memory through that resource's own variable.
    pub fn may_write(&self, resource: &Resource) -> bool {
        match resource.kind {
            BindingKind::StorageBuffer => {
                !resource.is_read_only && self.functions.usage.get(resource.variable.id).is_written()
            }
            kind => matches!(kind, BindingKind::StorageImage | BindingKind::StorageTexelBuffer),
        }
    }

    pub fn built_in(&self, variable: &Variable) -> Option<BuiltIn> {
        self.globals.module.decorations.get(variable.id, Decoration::BuiltIn).and_then(BuiltIn::from_u32)
    }
}
