//! Refuses an unsupported feature only for the entry points that use it.
//!
//! Compilers such as rust-gpu and Slang put many entry points in one module, and declare more than any of them
//! needs. So an unsupported declaration is recorded against its id, and so is each declaration that depends on it.
//! The error is reported when a function that the entry point calls mentions one of those ids.

use spirv::{Decoration, Op};

use super::globals::{Globals, InstructionSet};
use crate::spirv::error::{Error, ErrorKind, Result, unsupported};
use crate::spirv::instruction::{Id, Instruction};
use crate::spirv::parse::support::{name_or_number, supports_decoration};

impl Globals {
    /// Fails if `id` depends on something unsupported.
    pub fn check_supported(&self, id: Id) -> Result<()> {
        self.refusals.get(&id).map_or(Ok(()), |error| Err(error.clone()))
    }

    pub(super) fn refuse_unsupported_decorations(&mut self) {
        for (id, kind) in self.module.decorations.kinds().filter(|&(_, kind)| !supports_decoration(kind)) {
            if let Some(definition) = self.module.definition(id) {
                let name = name_or_number(Decoration::from_u32(kind), kind);
                self.refusals
                    .insert(id, Error::unsupported(format_args!("decoration {name}")).at(definition));
            }
        }
    }

    /// Records the `error` of a declaration against the id that it concerns. Fails if it concerns the whole module.
    pub(super) fn defer(&mut self, declaration: Instruction<'_>, error: Error) -> Result<()> {
        let first = declaration.id(1);
        let is_type =
            |id| self.ty(id).is_ok() || self.refusals.contains_key(&id) && declaration.words.len() > 2;
        let id = match declaration.result() {
            Some(result) => result,
            None if !declaration.is_unknown() => Id::NONE,
            // A constant starts with its type. A type, a decoration or a mode starts with the id that it is about.
            None if is_type(first) && self.module.position_of(declaration.id(2)).is_none() => {
                declaration.id(2)
            }
            None => first,
        };
        let is_unsupported = matches!(error.kind(), ErrorKind::Unsupported(_));
        if !is_unsupported || id == Id::NONE || id.0 >= self.module.id_bound || self.is_declared(id) {
            return Err(error);
        }
        self.refusals.entry(id).or_insert(error);
        Ok(())
    }

    /// Refuses the function at `position` if it has an unknown opcode, or mentions an id that was refused.
    pub(super) fn check_function(&self, position: u32) -> Result<()> {
        if self.refusals.is_empty() && !self.module.has_unknown_opcodes {
            return Ok(());
        }
        for instruction in self.module.function(position) {
            self.check_instruction(instruction).map_err(|error| error.at(instruction))?;
        }
        Ok(())
    }

    fn check_instruction(&self, instruction: Instruction<'_>) -> Result<()> {
        match instruction.op {
            _ if instruction.is_unknown() => unsupported!("opcode {}", instruction.opcode()),
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR
                if self.instruction_set(instruction.id(3))? == InstructionSet::NonSemantic =>
            {
                return Ok(());
            }
            // Their operands include literals, and their ids are checked where they are defined.
            Op::LoopMerge | Op::SelectionMerge | Op::BranchConditional | Op::Switch => return Ok(()),
            _ => {}
        }
        if let Some(result) = instruction.result() {
            self.check_supported(instruction.id(1))?;
            self.check_supported(result)?;
        }
        if instruction.op == Op::Function {
            return Ok(());
        }
        instruction.operands().try_for_each(|id| self.check_supported(id))
    }
}
