//! Keeps the lane loop's constants and base addresses in the registers that the plan leaves idle.
//!
//! As memory operands they cost no register, which suits large programs; but a small loop is bound by its
//! loads. Idle registers go to whatever asks first, and the function's entry, emitted last, fills them.

use super::assembler::{Gpr, Operand, Ymm};
use super::forms::{MOV_64, VMOVUPS};
use super::{FIRST_CALLEE_SAVED, FRAME, SCALARS, SCRATCH, T0, X86};
use crate::ir::{Lanes, MemoryId, MemoryKind};
use crate::program::jit::offsets;
use crate::program::{Loc, Plan};

pub(super) struct Residents {
    /// Whether the code being emitted runs often enough to be given a register.
    pub is_hot: bool,
    /// How many registers of each class the plan uses.
    planned_vectors: usize,
    planned_scalars: usize,
    constants: Vec<Operand>,
    bases: Vec<MemoryId>,
}

impl Residents {
    pub fn new(plan: &Plan) -> Self {
        let (mut planned_vectors, mut planned_scalars) = (0, 0);
        for step in &plan.steps {
            let fields = if step.result == Loc::Absent { &step.args[2..] } else { &[] };
            for &loc in fields.iter().chain([&step.result]) {
                match loc {
                    Loc::Vector(index) if index < T0.0 => {
                        planned_vectors = planned_vectors.max(usize::from(index) + 1)
                    }
                    Loc::Scalar(index) => planned_scalars = planned_scalars.max(usize::from(index) + 1),
                    _ => {}
                }
            }
        }
        Residents {
            is_hot: false,
            planned_vectors,
            planned_scalars,
            constants: Vec::new(),
            bases: Vec::new(),
        }
    }
}

/// The position of `wanted` in `residents`, which takes it in if it has fewer than `room`.
fn lodge<T: PartialEq>(residents: &mut Vec<T>, wanted: T, room: usize) -> Option<usize> {
    residents.iter().position(|resident| *resident == wanted).or_else(|| {
        (residents.len() < room).then(|| {
            residents.push(wanted);
            residents.len() - 1
        })
    })
}

impl X86<'_> {
    pub(super) fn constant(&mut self, lanes: Lanes) -> Operand {
        let in_pool = self.asm.constant(lanes);
        let Residents { is_hot, planned_vectors, ref mut constants, .. } = self.residents;
        let room = if is_hot { usize::from(T0.0) - planned_vectors } else { 0 };
        lodge(constants, in_pool, room).map_or(in_pool, |index| Ymm((planned_vectors + index) as u8).into())
    }

    pub(super) fn resident_base(&mut self, memory: MemoryId) -> Option<Gpr> {
        let is_window = matches!(self.plan.signature.memories[memory].kind, MemoryKind::Window { .. });
        let Residents { is_hot, planned_scalars, ref mut bases, .. } = self.residents;
        let room = if is_hot && !is_window { SCALARS.len() - planned_scalars } else { 0 };
        lodge(bases, memory, room).map(|index| SCALARS[planned_scalars + index])
    }

    /// The registers that the function must preserve. It is final once the lane loop has been emitted.
    pub(super) fn saved_registers(&self) -> Vec<Gpr> {
        let used = SCALARS.into_iter().take(self.residents.planned_scalars + self.residents.bases.len());
        used.skip(FIRST_CALLEE_SAVED).chain(self.plan.layout.has_barriers.then_some(FRAME)).collect()
    }

    pub(super) fn load_residents(&mut self) {
        let Residents { planned_vectors, planned_scalars, constants, bases, .. } = &self.residents;
        for (register, &constant) in (*planned_vectors as u8..).zip(constants) {
            emit!(self, VMOVUPS, Ymm(register), constant);
        }
        for (&register, &memory) in SCALARS[*planned_scalars..].iter().zip(bases) {
            emit!(self, MOV_64, register, SCRATCH.at(offsets::base(memory)));
        }
    }
}
