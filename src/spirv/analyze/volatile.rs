//! Finds the reads that must go to memory every time, because another invocation may have written it.
//!
//! A module says so with `Volatile` or `Coherent` decorations, or, in the Vulkan memory model, with operands of the
//! read. The emitter puts a fence before each such read, which keeps it from being hoisted or merged.

use std::collections::{BTreeMap, BTreeSet};

use spirv::{Decoration, MemoryAccess, Op, StorageClass};

use super::globals::Globals;
use super::types::{Kind, TypeId};
use crate::spirv::instruction::{Id, Instruction};

/// The variables that are decorated `Volatile` or `Coherent`, or that have such a member at any depth.
#[derive(Debug, Default)]
pub(crate) struct VolatileVariables {
    variables: BTreeSet<Id>,
    /// The module has such a decoration, so a pointer whose variable is unknown may reach one.
    has_any: bool,
    /// A function's parameter has one. Parameters aren't traced to their variables, so every variable counts.
    includes_all: bool,
}

impl VolatileVariables {
    pub fn find(globals: &Globals) -> Self {
        let module = &globals.module;
        let decorated: BTreeSet<Id> = [Decoration::Volatile, Decoration::Coherent]
            .into_iter()
            .flat_map(|kind| module.decorations.targets_of(kind))
            .collect();
        if decorated.is_empty() {
            return Self::default();
        }
        let mut known = BTreeMap::new();
        let variables = globals.variables.iter().filter(|variable| {
            decorated.contains(&variable.id)
                || has_decorated_part(globals, variable.pointee, &decorated, &mut known)
        });
        let is_parameter =
            |&id: &Id| module.definition(id).is_some_and(|found| found.op == Op::FunctionParameter);
        VolatileVariables {
            variables: variables.map(|variable| variable.id).collect(),
            has_any: true,
            includes_all: decorated.iter().any(is_parameter),
        }
    }

    /// Whether `variable` is one of them. [`Id::NONE`] stands for one that is only known at run time.
    pub fn may_include(&self, variable: Id) -> bool {
        self.has_any && (variable == Id::NONE || self.includes_all || self.variables.contains(&variable))
    }
}

/// `known` keeps each type from being walked twice. The limit on how deep types nest bounds the recursion.
fn has_decorated_part(
    globals: &Globals,
    ty: TypeId,
    decorated: &BTreeSet<Id>,
    known: &mut BTreeMap<Id, bool>,
) -> bool {
    let id = globals.types[ty].id;
    if let Some(&answer) = known.get(&id) {
        return answer;
    }
    let answer = decorated.contains(&id)
        || match globals.types[ty].kind {
            Kind::Array { element, .. } => has_decorated_part(globals, element, decorated, known),
            _ => globals
                .types
                .members(ty)
                .iter()
                .any(|member| has_decorated_part(globals, member.ty, decorated, known)),
        };
    known.insert(id, answer);
    answer
}

/// Whether the memory operands of an `OpLoad` or an `OpCopyMemory` ask for a fresh read from storage class `class`.
///
/// Compilers mark every access to workgroup memory as visible and non-private. A workgroup's subgroups take turns
/// on one thread, so only barriers can show one another's stores there, and just `Volatile` counts.
pub(crate) fn has_volatile_operand(read: Instruction<'_>, class: StorageClass) -> bool {
    let mut wanted = MemoryAccess::VOLATILE;
    if class != StorageClass::Workgroup {
        wanted |= MemoryAccess::MAKE_POINTER_VISIBLE | MemoryAccess::NON_PRIVATE_POINTER;
    }
    source_operands(read).intersects(wanted)
}

fn source_operands(read: Instruction<'_>) -> MemoryAccess {
    let mask = |word| MemoryAccess::from_bits_retain(read.word(word));
    if read.op == Op::Load {
        return mask(4);
    }
    // A copy has one mask for both pointers, or the target's and then the source's. Some bits add a word each.
    let with_a_word =
        MemoryAccess::ALIGNED | MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::MAKE_POINTER_VISIBLE;
    let second = 4 + (mask(3) & with_a_word).bits().count_ones() as usize;
    mask(if second < read.words.len() { second } else { 3 })
}
