//! Side-effect analysis: whether a shader may write memory, discard, loop or take derivatives.

use std::collections::HashMap;

use spirv::{GlslStd450Op, Op, StorageClass};

use super::Analyzed;
use super::structurize::FlowStep;
use crate::spirv::instruction::{Instruction, is_atomic_update, is_derivative, is_subgroup_op};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Effects {
    pub writes_memory: bool,
    pub loops: bool,
    pub compares_floats: bool,
    kills: bool,
    demotes: bool,
    has_derivatives: bool,
    has_derivatives_after_kill: bool,
    has_subgroup_ops: bool,
}

impl Effects {
    pub fn of(shader: &Analyzed) -> Self {
        let (mut of_function, mut effects) = (HashMap::new(), Effects::default());
        // Callees come first, and the entry point last.
        for structured in &shader.functions.all {
            let of_step = |&step| match step {
                FlowStep::BeginLoop => Effects { loops: true, ..Effects::default() },
                FlowStep::Instruction(position) => match shader.globals.module.instruction(position) {
                    call if call.op == Op::FunctionCall => shader
                        .functions
                        .get(call.id(3))
                        .map_or_else(Effects::default, |callee| of_function[&callee.function]),
                    instruction => Effects::of_instruction(shader, instruction),
                },
                _ => Effects::default(),
            };
            effects = structured.steps.iter().map(of_step).fold(Effects::default(), Effects::followed_by);
            of_function.insert(structured.function, effects);
        }
        effects
    }

    pub fn discards(self) -> bool {
        self.kills || self.demotes
    }

    pub fn uses_quads(self) -> bool {
        self.has_derivatives || self.has_subgroup_ops
    }

    /// Whether a killed lane should go on as a helper. It must not if a subgroup op would then see it as active.
    pub fn killed_lanes_linger(self) -> bool {
        self.has_derivatives_after_kill && !self.has_subgroup_ops
    }

    fn of_instruction(shader: &Analyzed, instruction: Instruction<'_>) -> Self {
        let op = instruction.op;
        Effects {
            writes_memory: writes_memory(shader, instruction),
            compares_floats: (Op::FOrdEqual as u32..=Op::FUnordGreaterThanEqual as u32)
                .contains(&(op as u32)),
            kills: matches!(op, Op::Kill | Op::TerminateInvocation),
            demotes: op == Op::DemoteToHelperInvocation,
            has_derivatives: shader.modes.takes_level_from_quad(instruction) || is_derivative(op),
            has_subgroup_ops: is_subgroup_op(op),
            ..Effects::default()
        }
    }

    /// The effects of this code followed by the `next`.
    fn followed_by(self, next: Self) -> Self {
        let may_derive_again = self.loops && (self.has_derivatives || next.has_derivatives);
        Effects {
            writes_memory: self.writes_memory || next.writes_memory,
            loops: self.loops || next.loops,
            compares_floats: self.compares_floats || next.compares_floats,
            kills: self.kills || next.kills,
            demotes: self.demotes || next.demotes,
            has_derivatives: self.has_derivatives || next.has_derivatives,
            has_derivatives_after_kill: self.has_derivatives_after_kill
                || next.has_derivatives_after_kill
                || self.kills && next.has_derivatives
                || may_derive_again && next.kills,
            has_subgroup_ops: self.has_subgroup_ops || next.has_subgroup_ops,
        }
    }
}

fn writes_memory(shader: &Analyzed, instruction: Instruction<'_>) -> bool {
    use StorageClass::{Function, Output, Private};
    let module = &shader.globals.module;
    let class_of = |operand: usize| {
        let ty = module.definition(module.definition(instruction.id(operand))?.id(1))?;
        StorageClass::from_u32(ty.word(2)).filter(|_| ty.op == Op::TypePointer)
    };
    let is_own = |class| matches!(class, Function | Private | Output);
    let has_a_second_result = || {
        matches!(GlslStd450Op::from_u32(instruction.word(4)), Some(GlslStd450Op::Modf | GlslStd450Op::Frexp))
    };
    match instruction.op {
        Op::Store | Op::CopyMemory => !class_of(1).is_some_and(is_own),
        Op::ExtInst => has_a_second_result() && class_of(6).is_some_and(|class| !is_own(class)),
        Op::ImageWrite | Op::AtomicStore => true,
        op => is_atomic_update(op),
    }
}
