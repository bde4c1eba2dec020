//! The instructions that step from one subgroup to the next, and that suspend and resume one.

use dynasmrt::DynamicLabel;

use super::forms::*;
use super::operands::Condition;
use super::{FIRST_LANE, FRAME, RAX, SCRATCH, X86};
use crate::backend::emitter::{LaneLimit, SubgroupEmitter};
use crate::backend::header::offsets;

impl SubgroupEmitter for X86<'_> {
    fn go_to_first_subgroup(&mut self) {
        emit!(self, XOR, FIRST_LANE, FIRST_LANE);
        if self.plan.layout.has_barriers() {
            emit!(self, LEA_64, FRAME, SCRATCH.at(self.plan.layout.first_frame));
        }
    }

    fn advance_lanes(&mut self, lanes: u32) {
        emit!(self, ADD_IMM8, FIRST_LANE, lanes);
    }

    fn advance_frame(&mut self) {
        emit!(self, ADD_64_IMM, FRAME, self.plan.layout.frame_size);
    }

    fn branch_on_first_lane(&mut self, is_below: bool, limit: LaneLimit, label: DynamicLabel) {
        match limit {
            LaneLimit::Constant(count) => emit!(self, CMP_IMM, FIRST_LANE, count),
            LaneLimit::Field(field) => emit!(self, CMP, FIRST_LANE, SCRATCH.at(field.offset())),
        }
        self.asm.jump(if is_below { Condition::Below } else { Condition::AboveOrEqual }, label);
    }

    fn set_resume_point(&mut self, label: DynamicLabel) {
        self.asm.address_of(label);
        emit!(self, MOV_64_STORE, FRAME.at(0), RAX);
    }

    fn resume(&mut self) {
        emit!(self, JMP_INDIRECT, FRAME.at(0));
    }

    fn resume_as_first(&mut self) {
        emit!(self, JMP_INDIRECT, SCRATCH.at(self.plan.layout.first_frame));
    }

    fn count_down_unfinished(&mut self, all_ended: DynamicLabel) {
        emit!(self, ADD_IMM8, SCRATCH.at(offsets::UNFINISHED), -1);
        self.asm.jump(Condition::Equal, all_ended);
    }
}
