//! Adds the likely cause to an error: a specialization constant, or a feature that the module declares.

use std::collections::{BTreeMap, BTreeSet};

use spirv::{Decoration, Op};

use super::globals::Globals;
use crate::spirv::error::{Error, ErrorKind};
use crate::spirv::instruction::{Id, Instruction};
use crate::spirv::parse::support::unsupported_feature;

/// A note names no more than this many constants or features.
const MOST_NAMES: usize = 16;

impl Globals {
    /// Places `error` at the instruction that defines `id`, unless it has a place, and [explains](Self::explain) it.
    #[cold]
    pub fn blame(&self, error: Error, id: Id) -> Error {
        match self.module.definition(id) {
            Some(definition) => self.explain(error.at(definition)),
            None => self.explain(error),
        }
    }

    #[cold]
    pub fn explain(&self, error: Error) -> Error {
        let at_fault = error.word().and_then(|word| self.module.instruction_at_word(word));
        let on_constants = || self.describe_spec_constants(at_fault?);
        let note = match error.kind() {
            ErrorKind::Unsupported(_) => self.describe_unsupported_features(),
            // A feature that isn't known can relax a rule.
            ErrorKind::Invalid(_) => on_constants().or_else(|| self.describe_unsupported_features()),
            ErrorKind::LimitExceeded { .. } => on_constants(),
            _ => None,
        };
        match note {
            Some(note) => error.with_note(note),
            None => error,
        }
    }

    fn describe_unsupported_features(&self) -> Option<String> {
        // `spirv-link` repeats an extension for each module that declared it.
        let mut seen = BTreeSet::new();
        let features = self.module.declarations().filter_map(unsupported_feature);
        let features = Vec::from_iter(features.filter(|name| seen.insert(name.clone())).take(MOST_NAMES));
        (!features.is_empty()).then(|| format!("the module declares the unsupported {}", features.join(", ")))
    }

    fn describe_spec_constants(&self, instruction: Instruction<'_>) -> Option<String> {
        let describe = |(spec_id, id): (u32, Id)| {
            let name = match self.module.name(id, None) {
                name if name.is_empty() => name,
                name => format!(" (`{name}`)"),
            };
            match self.specialization.get(spec_id) {
                Some(value) => format!("specialization constant {spec_id}{name}, which is set to {value}"),
                None => format!("specialization constant {spec_id}{name}, which is left at its default"),
            }
        };
        let constants = Vec::from_iter(
            self.spec_constants_behind(instruction).into_iter().take(MOST_NAMES).map(describe),
        );
        (!constants.is_empty()).then(|| format!("it depends on {}", constants.join(", and on ")))
    }

    /// The constants that an instruction reaches through types, variables and other constants, by their `SpecId`s.
    fn spec_constants_behind(&self, instruction: Instruction<'_>) -> BTreeMap<u32, Id> {
        let (mut found, mut seen) = (BTreeMap::new(), BTreeSet::new());
        let mut pending = dependencies(instruction);
        pending.extend(instruction.result());
        while let Some(id) = pending.pop() {
            let Some(definition) = self.module.definition(id).filter(|_| seen.insert(id)) else { continue };
            if let Some(spec_id) = self.module.decorations.get(id, Decoration::SpecId) {
                found.insert(spec_id, id);
            } else if definition.op.is_type() || definition.op.is_constant() || definition.op == Op::Variable
            {
                pending.extend(dependencies(definition));
            }
        }
        found
    }
}

/// The types and values that an instruction refers to.
fn dependencies(instruction: Instruction<'_>) -> Vec<Id> {
    use Op::*;
    match instruction.op {
        TypeArray | TypeRuntimeArray | TypeStruct => instruction.ids_from(2).collect(),
        TypePointer | ExecutionModeId => instruction.ids_from(3).collect(),
        SpecConstantOp => {
            let op = spirv::Op::from_u32(instruction.word(3)).unwrap_or(Nop);
            Instruction { op, ..instruction.shifted(1) }.operands().collect()
        }
        Constant | SpecConstant | ExecutionMode | Function => Vec::new(),
        op if op.is_type() => Vec::new(),
        _ => instruction.operands().chain(instruction.result().map(|_| instruction.id(1))).collect(),
    }
}
