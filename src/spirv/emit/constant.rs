//! Constant folding of `OpSpecConstantOp`. The op is recorded on a Builder, which folds it, so it has the same
//! meaning in a constant as in a function.

use spirv::Op;

use super::ShaderEmitter;
use super::values::Values;
use crate::builder::Builder;
use crate::spirv::analyze::globals::Globals;
use crate::spirv::analyze::usage::Functions;
use crate::spirv::error::{Result, invalid, unsupported};
use crate::spirv::instruction::Instruction;

/// What carries over from one constant to the next. Each has an [`ShaderEmitter`] of its own, since the [`Globals`] grow.
pub(crate) struct ConstantFolder<'b> {
    builder: &'b Builder,
    values: Values<'b>,
    spent: u64,
}

impl<'b> ConstantFolder<'b> {
    pub fn new(builder: &'b Builder, id_bound: u32) -> Self {
        ConstantFolder { builder, values: Values::new(id_bound), spent: 0 }
    }

    pub fn fold(&mut self, globals: &Globals, instruction: Instruction<'_>) -> Result<Vec<u32>> {
        let op = match Op::from_u32(instruction.word(3)) {
            None => unsupported!("opcode {}", instruction.word(3)),
            Some(Op::FunctionCall) => invalid!("a call can't make a constant"),
            Some(op) => op,
        };
        let words = [&[0, 1, 2].map(|i| instruction.word(i)), instruction.words_from(4)].concat();
        let functions = Functions::default();
        let values = std::mem::take(&mut self.values);
        let mut emitter = ShaderEmitter {
            spent: self.spent,
            ..ShaderEmitter::bare(globals, &functions, self.builder, values)
        };
        emitter.instruction(Instruction { op, words: &words, ..instruction })?;
        let result = emitter.value(instruction.id(2))?;
        let bits: Option<Vec<u32>> = emitter.words(result).iter().map(|word| word.constant()).collect();
        (self.values, self.spent) = (emitter.values, emitter.spent);
        let Some(bits) = bits else { invalid!("Op{op:?} can't make a constant") };
        Ok(bits)
    }
}
