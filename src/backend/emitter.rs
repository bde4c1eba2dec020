//! What a JIT must provide: the instructions for each small job that [`codegen`](super::codegen) asks for.
//!
//! An emitter decides nothing about control flow, bounds or barriers. Its temporaries hold nothing from one call
//! to the next, unless a method says otherwise.

use dynasmrt::DynamicLabel;

use super::Backend;
use super::header::HeaderField;
use super::plan::{Loc, Plan, RegisterFile, Step};
use super::transfer::{AccessCapabilities, AccessForm, AccessSite, BoundsCheck, Transfer};
use crate::ir::{AtomicOp, Class, LaneOp, Machine, Test};
use crate::optimize::Target;

/// A JIT back end.
pub(crate) struct Generator {
    pub backend: Backend,
    pub target: Target,
    pub registers: RegisterFile,
    /// The flag asks for a listing.
    pub generate: fn(&Plan, bool) -> Generated,
}

/// One position-independent function, which starts at its first byte. It takes the address of the scratch memory,
/// which starts with a [`Header`](super::header::Header), and returns zero or a [`Stop`](super::abi::Stop).
pub(crate) struct Generated {
    pub bytes: Vec<u8>,
    /// Empty unless it was asked for.
    pub listing: String,
}

/// The function's entry and exit, arithmetic, and branches.
pub(crate) trait Emitter: SubgroupEmitter + AccessEmitter + LaneEmitter {
    type Output;

    /// Saves the callee-saved registers that the code uses, and loads the pinned ones.
    fn prologue(&mut self);
    /// Sets what the function will return.
    fn set_status(&mut self, status: u32);
    fn epilogue(&mut self);
    /// Adds the constant pool.
    fn finish(self) -> Self::Output;
    /// Adds a line to the listing.
    fn comment(&mut self, text: &str);

    fn vector_op(&mut self, op: LaneOp, step: &Step);
    fn scalar_op(&mut self, op: LaneOp, step: &Step);
    /// Never a `Read` of any kind, a `Write`, an `Atomic`, a `Barrier`, a `Greatest`, a `SkipLanes` or a `Trap`.
    fn machine_op(&mut self, op: Machine, step: &Step);
    fn copy(&mut self, class: Class, to: Loc, from: Loc);

    fn new_label(&mut self) -> DynamicLabel;
    fn bind(&mut self, label: DynamicLabel);
    /// Notes that other steps can jump here, so that nothing is known of the values in the plan's registers.
    fn forget_values(&mut self) {}
    fn jump(&mut self, label: DynamicLabel);
    /// Branches if the step's operands pass `test`, which isn't `Always`.
    fn branch(&mut self, test: Test, step: &Step, label: DynamicLabel);
    fn branch_if_any_lane(&mut self, mask: Loc, label: DynamicLabel);
    fn branch_on_cancel_flag(&mut self, is_set: bool, label: DynamicLabel);
}

/// A position among the run's lanes.
#[derive(Clone, Copy)]
pub(crate) enum LaneLimit {
    Constant(u32),
    Field(HeaderField),
}

/// The current subgroup: the position of its first lane, and its frame.
pub(crate) trait SubgroupEmitter {
    fn go_to_first_subgroup(&mut self);
    /// Adds `lanes` to the first lane's position.
    fn advance_lanes(&mut self, lanes: u32);
    fn advance_frame(&mut self);
    /// Branches if whether the first lane is below `limit` equals `is_below`.
    fn branch_on_first_lane(&mut self, is_below: bool, limit: LaneLimit, label: DynamicLabel);
    /// Stores the address of `label`, which is a few instructions away, at the start of the frame.
    fn set_resume_point(&mut self, label: DynamicLabel);
    /// Jumps to the address at the start of the frame.
    fn resume(&mut self);
    /// Jumps to the address at the start of the first frame.
    fn resume_as_first(&mut self);
    /// Takes one from the header's count of unfinished subgroups, and branches if none is left.
    fn count_down_unfinished(&mut self, all_ended: DynamicLabel);
}

/// A check, and where to branch if it fails.
pub(crate) type Guard<C = BoundsCheck> = Option<(C, DynamicLabel)>;

/// Loads and stores for a whole subgroup.
pub(crate) trait AccessEmitter {
    const CAPABILITIES: AccessCapabilities;

    fn branch_unless_all_lanes(&mut self, mask: Loc, label: DynamicLabel);
    /// Branches unless each lane's index is `step` more than that of the lane before.
    fn branch_unless_step(&mut self, indices: Loc, step: u8, label: DynamicLabel);
    /// If the guard fails, it must have changed neither memory nor any of the plan's registers.
    fn transfer(&mut self, transfer: Transfer, form: AccessForm, guard: Guard);
}

/// A vector's room in the staging area, where a lane's number can index it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct StagingCell(pub u32);

impl StagingCell {
    pub const INDICES: Self = StagingCell(0);
    /// An atomic's operand, what a compare-exchange expects, and what each lane found.
    pub const OPERAND: Self = StagingCell(1);
    pub const EXPECTED: Self = StagingCell(2);
    pub const OLD: Self = StagingCell(3);

    /// A word of a load's or a store's record.
    pub fn field(word: u32) -> Self {
        StagingCell(1 + word)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum WhichLane {
    Known(u32),
    /// The lowest of the lanes that are left.
    Lowest,
}

#[derive(Clone, Copy)]
pub(crate) struct Atomic {
    pub op: AtomicOp,
    pub site: AccessSite,
    /// Every lane's operand, which then isn't staged.
    pub constant: Option<u32>,
    /// Whether another thread can reach the memory. If not, a plain load and store will do.
    pub is_contended: bool,
    /// Whether to put what the memory held in [`StagingCell::OLD`].
    pub wants_result: bool,
}

/// Accesses that take one lane at a time, with their operands in the staging area.
///
/// The check in each guard is an `end`, and passes if `index × stride + end ≤ length`.
pub(crate) trait LaneEmitter {
    /// The registers that `select_lane` has filled.
    type Lane: Copy;

    fn stage(&mut self, cell: StagingCell, values: Loc);
    /// Puts every lane's index in [`StagingCell::INDICES`].
    fn stage_indices(&mut self, site: AccessSite);
    fn clear(&mut self, cell: StagingCell);
    fn unstage(&mut self, cell: StagingCell, to: Loc);

    /// Makes the lanes of `mask` those that are left, and branches if there are none. An absent mask has them all.
    fn begin_lanes(&mut self, mask: Loc, none: DynamicLabel);
    /// Drops the lowest lane that is left, and branches if there are more.
    fn next_lane(&mut self, top: DynamicLabel);
    fn select_lane(&mut self, which: WhichLane, site: AccessSite) -> Self::Lane;

    /// Moves one word of the lane's record between memory and [`StagingCell::field`].
    fn transfer_lane(&mut self, lane: Self::Lane, transfer: &Transfer, word: u32, guard: Guard<u32>);
    /// A 64-bit atomic's values take the lane's word of each cell, and the word after it.
    fn update_lane(&mut self, lane: Self::Lane, atomic: Atomic, guard: Guard<u32>);
}
