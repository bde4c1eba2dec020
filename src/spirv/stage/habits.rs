//! What a fragment shader's code may do, on any path through it.

use std::collections::HashMap;

use spirv::{GlslStd450Op, Op, StorageClass};

use crate::spirv::instruction::{
    Instruction, has_implicit_level, is_atomic_update, is_derivative, is_subgroup_op,
};
use crate::spirv::plan::Step;
use crate::spirv::shader::Analyzed;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Habits {
    pub writes_memory: bool,
    pub loops: bool,
    kills: bool,
    demotes: bool,
    derives: bool,
    derives_after_killing: bool,
    has_subgroup_ops: bool,
}

impl Habits {
    pub fn of(shader: &Analyzed) -> Self {
        let (mut of_function, mut habits) = (HashMap::new(), Habits::default());
        // Callees come first, and the entry point last.
        for plan in &shader.functions.plans {
            let of_step = |&step| match step {
                Step::BeginLoop => Habits { loops: true, ..Habits::default() },
                Step::Instruction(position) => match shader.globals.module.instruction(position) {
                    call if call.op == Op::FunctionCall => shader
                        .functions
                        .plan(call.id(3))
                        .map_or_else(Habits::default, |callee| of_function[&callee.function]),
                    instruction => Habits::of_instruction(shader, instruction),
                },
                _ => Habits::default(),
            };
            habits = plan.steps.iter().map(of_step).fold(Habits::default(), Habits::then);
            of_function.insert(plan.function, habits);
        }
        habits
    }

    pub fn discards(self) -> bool {
        self.kills || self.demotes
    }

    pub fn uses_quads(self) -> bool {
        self.derives || self.has_subgroup_ops
    }

    /// Whether a killed lane should go on as a helper. A subgroup op could tell that it had.
    pub fn killed_lanes_linger(self) -> bool {
        self.derives_after_killing && !self.has_subgroup_ops
    }

    fn of_instruction(shader: &Analyzed, instruction: Instruction<'_>) -> Self {
        let op = instruction.op;
        Habits {
            writes_memory: writes_memory(shader, instruction),
            kills: matches!(op, Op::Kill | Op::TerminateInvocation),
            demotes: op == Op::DemoteToHelperInvocation,
            derives: has_implicit_level(op) || is_derivative(op),
            has_subgroup_ops: is_subgroup_op(op),
            ..Habits::default()
        }
    }

    /// The habits of this code followed by the `next`.
    fn then(self, next: Self) -> Self {
        let may_derive_again = self.loops && (self.derives || next.derives);
        Habits {
            writes_memory: self.writes_memory || next.writes_memory,
            loops: self.loops || next.loops,
            kills: self.kills || next.kills,
            demotes: self.demotes || next.demotes,
            derives: self.derives || next.derives,
            derives_after_killing: self.derives_after_killing
                || next.derives_after_killing
                || self.kills && next.derives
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
