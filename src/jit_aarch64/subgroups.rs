//! The instructions that step from one subgroup to the next, and that suspend and resume one.

use dynasmrt::DynamicLabel;

use super::Neon;
use super::assembler::{Assembler as A, When};
use super::operands::{Cond, imm};
use super::registers::{FIRST_LANE, FRAME, JUMP_TARGET, SCRATCH, TEMPS};
use crate::backend::emitter::{LaneLimit, SubgroupEmitter};
use crate::backend::header::offsets;
use crate::backend::layout::CELL;

impl SubgroupEmitter for Neon<'_> {
    fn go_to_first_subgroup(&mut self) {
        let layout = &self.plan.layout;
        self.asm.set(FIRST_LANE, 0);
        // A frame's first cell has no slots and no private memory.
        if layout.has_barriers() || layout.frame_size > CELL {
            self.asm.point_at(FRAME, SCRATCH.plus(layout.first_frame));
        }
    }

    fn advance_lanes(&mut self, lanes: u32) {
        self.asm.add_w_imm(FIRST_LANE, FIRST_LANE, imm(lanes));
    }

    fn advance_frame(&mut self) {
        self.asm.point_at(FRAME, FRAME.plus(self.plan.layout.frame_size));
    }

    fn branch_on_first_lane(&mut self, is_below: bool, limit: LaneLimit, label: DynamicLabel) {
        match limit {
            LaneLimit::Constant(count) => self.asm.compare_word(FIRST_LANE, count),
            LaneLimit::Field(field) => {
                let count = self.field(field, TEMPS[0]);
                self.asm.cmp_w(FIRST_LANE, count);
            }
        }
        self.asm.branch(if is_below { Cond::Lo } else { Cond::Hs }, label);
    }

    fn set_resume_point(&mut self, label: DynamicLabel) {
        self.asm.adr(TEMPS[0], label);
        self.asm.at(A::str_x, TEMPS[0], FRAME.plus(0));
    }

    fn resume(&mut self) {
        self.asm.at(A::ldr_x, JUMP_TARGET, FRAME.plus(0));
        self.asm.br(JUMP_TARGET);
    }

    fn resume_as_first(&mut self) {
        self.asm.at(A::ldr_x, JUMP_TARGET, SCRATCH.plus(self.plan.layout.first_frame));
        self.asm.br(JUMP_TARGET);
    }

    fn count_down_unfinished(&mut self, all_ended: DynamicLabel) {
        let (unfinished, address) = (TEMPS[0], SCRATCH.plus(offsets::UNFINISHED));
        self.asm.at(A::ldr_w, unfinished, address);
        self.asm.sub_w_imm(unfinished, unfinished, imm(1));
        self.asm.branch(When::Zero(unfinished), all_ended);
        self.asm.at(A::str_w, unfinished, address);
    }
}
