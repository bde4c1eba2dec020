//! Works out, before anything runs, which instructions could race with which.
//!
//! An access can meet only those in its *arena*. All written buffers are one arena, since they may overlap and
//! other workgroups may be anywhere. A workgroup variable is a separate arena in each [phase](super::phases).
//! Well-formed shaders mostly read a variable in some phases and write it in others, which leaves little to check.

use std::collections::BTreeMap;

use spirv::StorageClass;

use super::phases::{Stretch, phases};
use super::site::{Access, Action, Site};
use crate::spirv::instruction::{Id, Instruction};
use crate::spirv::plan::Step;
use crate::spirv::shader::Analyzed;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Arena {
    Buffers,
    /// If pointers may lead into any variable, they all go by [`Id::NONE`].
    Workgroup {
        variable: Id,
        phase: Stretch,
    },
}

#[derive(Default)]
pub(super) struct Rivals {
    /// One for each access that can race, however often it is inlined. They are the first sites of a program.
    pub sites: Vec<Site>,
    /// The site and the arena of each, by its instruction's word.
    members: BTreeMap<(usize, Access), (u32, Arena)>,
    arenas: BTreeMap<(Arena, Access), Vec<u32>>,
    /// The kinds of access that give values to workgroup memory.
    pub initializers: Vec<Access>,
}

impl Rivals {
    pub fn of(shader: &Analyzed) -> Self {
        let in_workgroup = |instruction: Instruction<'_>| {
            targets(shader, instruction).any(|(_, class, _)| class == StorageClass::Workgroup)
        };
        let phases = phases(shader, &in_workgroup);
        let all = || code(shader).flat_map(|at| targets(shader, at).map(move |target| (at.offset, target)));
        let are_distinct =
            all().all(|(_, (_, class, root))| class != StorageClass::Workgroup || is_distinct(shader, root));

        let mut rivals = Rivals::default();
        for (word, (access, class, root)) in all() {
            if class == StorageClass::Workgroup {
                let variable = if are_distinct { root } else { Id::NONE };
                rivals.add(word, access, Arena::Workgroup { variable, phase: phases[&word] });
            } else if is_shadowed(shader, root) {
                rivals.add(word, access, Arena::Buffers);
            }
        }
        rivals
    }

    fn add(&mut self, word: usize, access: Access, arena: Arena) {
        self.sites.push(Site { word, action: Action::Rival(access) });
        let site = self.sites.len() as u32;
        self.members.insert((word, access), (site, arena));
        self.arenas.entry((arena, access)).or_default().push(site);
        if arena != Arena::Buffers && access.writes() && !self.initializers.contains(&access) {
            self.initializers.push(access);
        }
    }

    /// The site and the arena of an access, unless it is to memory that can have no races.
    pub fn find(&self, word: usize, access: Access) -> Option<(u32, Arena)> {
        self.members.get(&(word, access)).copied()
    }

    /// The sites that make one kind of access in an arena.
    pub fn making(&self, access: Access, arena: Arena) -> &[u32] {
        self.arenas.get(&(arena, access)).map_or(&[], Vec::as_slice)
    }
}

/// The instructions that the entry point reaches.
pub(super) fn code(shader: &Analyzed) -> impl Iterator<Item = Instruction<'_>> {
    shader.functions.plans.iter().flat_map(|plan| &plan.steps).filter_map(|&step| match step {
        Step::Instruction(position) => Some(shader.globals.module.instruction(position)),
        _ => None,
    })
}

/// Each access that `instruction` makes to shared memory, with the variable or parameter that it goes through.
fn targets<'a>(
    shader: &'a Analyzed,
    instruction: Instruction<'a>,
) -> impl Iterator<Item = (Access, StorageClass, Id)> {
    use StorageClass::{PhysicalStorageBuffer, StorageBuffer, Uniform, Workgroup};
    Access::made_by(shader, instruction).iter().filter_map(move |&(operand, access)| {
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

/// Whether anything may write the buffers of `variable`. It may be no resource at all, and then anything may.
pub(super) fn is_shadowed(shader: &Analyzed, variable: Id) -> bool {
    let Some(own) = shader.resource_index(variable).map(|index| &shader.resources[index]) else {
        return true;
    };
    let mut aliases =
        shader.resources.iter().filter(|other| (other.set, other.binding) == (own.set, own.binding));
    aliases.any(|alias| !alias.is_read_only && shader.functions.usage.get(alias.variable.id).is_written())
}
