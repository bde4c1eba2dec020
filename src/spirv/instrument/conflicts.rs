//! A static may-happen-in-parallel analysis, which finds the accesses that could race with each other.
//!
//! An access can race only with those in its *conflict class*. All written buffers are one class, since they may
//! overlap and other workgroups may be at any instruction. A workgroup variable has a class for each
//! [phase](super::phases). Most shaders read a variable in some phases and write it in others, so few checks remain.

use std::collections::BTreeMap;

use spirv::StorageClass;

use super::phases::{Interval, phases};
use super::site::{AccessKind, Site, SiteKind};
use crate::spirv::analyze::Analyzed;
use crate::spirv::analyze::resources::Resource;
use crate::spirv::instruction::{Id, Instruction};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ConflictClass {
    Buffers,
    /// If pointers may lead into any variable, they all go by [`Id::NONE`].
    Workgroup {
        variable: Id,
        phase: Interval,
    },
}

#[derive(Default)]
pub(super) struct Conflicts {
    /// One for each access that can race, however often it is inlined. They are the first sites of a program.
    pub sites: Vec<Site>,
    /// The site and the conflict class of each, by its instruction's word.
    members: BTreeMap<(usize, AccessKind), (u32, ConflictClass)>,
    classes: BTreeMap<(ConflictClass, AccessKind), Vec<u32>>,
    /// The kinds of access that give values to workgroup memory.
    pub initializers: Vec<AccessKind>,
}

impl Conflicts {
    pub fn of(shader: &Analyzed) -> Self {
        let in_workgroup = |instruction: Instruction<'_>| {
            targets(shader, instruction).any(|(_, class, _)| class == StorageClass::Workgroup)
        };
        let phases = phases(shader, &in_workgroup);
        let all = || {
            shader
                .functions
                .instructions(&shader.globals)
                .flat_map(|at| targets(shader, at).map(move |target| (at.offset, target)))
        };
        let are_distinct =
            all().all(|(_, (_, class, root))| class != StorageClass::Workgroup || is_distinct(shader, root));

        let mut conflicts = Conflicts::default();
        for (word, (access, class, root)) in all() {
            if class == StorageClass::Workgroup {
                let variable = if are_distinct { root } else { Id::NONE };
                conflicts.add(word, access, ConflictClass::Workgroup { variable, phase: phases[&word] });
            } else if is_shadowed(shader, root) {
                conflicts.add(word, access, ConflictClass::Buffers);
            }
        }
        conflicts
    }

    fn add(&mut self, word: usize, access: AccessKind, conflict_class: ConflictClass) {
        self.sites.push(Site { word, kind: SiteKind::Conflicting(access) });
        let site = self.sites.len() as u32;
        self.members.insert((word, access), (site, conflict_class));
        self.classes.entry((conflict_class, access)).or_default().push(site);
        if conflict_class != ConflictClass::Buffers && access.writes() && !self.initializers.contains(&access)
        {
            self.initializers.push(access);
        }
    }

    /// The site and the conflict class of an access, unless it is to memory that can have no races.
    pub fn find(&self, word: usize, access: AccessKind) -> Option<(u32, ConflictClass)> {
        self.members.get(&(word, access)).copied()
    }

    /// The sites that make one kind of access in a conflict class.
    pub fn making(&self, access: AccessKind, conflict_class: ConflictClass) -> &[u32] {
        self.classes.get(&(conflict_class, access)).map_or(&[], Vec::as_slice)
    }
}

/// Each access that `instruction` makes to shared memory, with the variable or parameter that it goes through.
fn targets<'a>(
    shader: &'a Analyzed,
    instruction: Instruction<'a>,
) -> impl Iterator<Item = (AccessKind, StorageClass, Id)> {
    use StorageClass::{PhysicalStorageBuffer, StorageBuffer, Uniform, Workgroup};
    AccessKind::made_by(&shader.functions, instruction).iter().filter_map(move |&(operand, access)| {
        let (globals, pointer) = (&shader.globals, instruction.id(operand));
        let (class, _) = globals.pointee(globals.ty(globals.module.definition(pointer)?.id(1)).ok()?).ok()?;
        let is_shared = matches!(class, Workgroup | Uniform | StorageBuffer | PhysicalStorageBuffer);
        is_shared.then(|| (access, class, shader.functions.usage.get(pointer).root))
    })
}

/// Whether `root` is a workgroup variable with memory of its own. Those that are blocks overlap.
fn is_distinct(shader: &Analyzed, root: Id) -> bool {
    let globals = &shader.globals;
    globals.variable_with_id(root).is_some_and(|variable| !globals.is_block(variable.pointee))
}

/// Whether anything may write the buffers of `variable`. It is true if `variable` isn't a resource.
pub(crate) fn is_shadowed(shader: &Analyzed, variable: Id) -> bool {
    let Some(own) = shader.resource_index(variable).map(|index| &shader.resources[index]) else {
        return true;
    };
    let place = |resource: &Resource| (resource.set, resource.binding);
    let first = shader.resources.partition_point(|other| place(other) < place(own));
    let mut aliases = shader.resources[first..].iter().take_while(|other| place(other) == place(own));
    aliases.any(|alias| shader.may_write(alias))
}
