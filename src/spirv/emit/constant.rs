//! Evaluates `OpSpecConstantOp` by recording the op on constants, which a Builder folds. So an op has one meaning,
//! in a constant or in a function.

use spirv::Op;

use super::Emitter;
use super::values::Values;
use crate::Builder;
use crate::spirv::error::{Result, invalid};
use crate::spirv::globals::Globals;
use crate::spirv::instruction::Instruction;
use crate::spirv::usage::Functions;

/// What carries over from one constant to the next. Each has an [`Emitter`] of its own, since the [`Globals`] grow.
pub(in crate::spirv) struct ConstantFolder<'b> {
    builder: &'b Builder,
    values: Values<'b>,
    spent: u64,
}

impl<'b> ConstantFolder<'b> {
    pub fn new(builder: &'b Builder, id_bound: u32) -> Self {
        ConstantFolder { builder, values: Values::new(id_bound), spent: 0 }
    }

    pub fn fold(&mut self, globals: &Globals, instruction: Instruction<'_>) -> Result<Vec<u32>> {
        let Some(op) = Op::from_u32(instruction.word(3)).filter(|&op| op != Op::FunctionCall) else {
            invalid!("opcode {} can't make a constant", instruction.word(3))
        };
        let words = [&[0, 1, 2].map(|i| instruction.word(i)), instruction.words_from(4)].concat();
        let functions = Functions::default();
        let values = std::mem::take(&mut self.values);
        let mut emitter =
            Emitter { spent: self.spent, ..Emitter::bare(globals, &functions, self.builder, values) };
        emitter.instruction(Instruction { op, words: &words, ..instruction })?;
        let result = emitter.value(instruction.id(2))?;
        let bits: Option<Vec<u32>> = emitter.words(result).iter().map(|word| word.constant()).collect();
        (self.values, self.spent) = (emitter.values, emitter.spent);
        let Some(bits) = bits else { invalid!("Op{op:?} can't make a constant") };
        Ok(bits)
    }
}
