//! The instructions for accesses that go one lane at a time.

use dynasmrt::DynamicLabel;

use super::Neon;
use super::address::{ADDRESS, INDEX, Position, ROOM};
use super::assembler::{Assembler as A, When};
use super::float_ranges::FloatRange;
use super::operands::{Address, Cond, X, imm};
use super::registers::{FIRST_LANE, Pair, SCRATCH, SPARE, TEMP_PAIR, TEMPS, WORK, pair};
use crate::backend::emitter::{Atomic, Guard, LaneEmitter, StagingCell, WhichLane};
use crate::backend::plan::Loc;
use crate::backend::spacing::known_step;
use crate::backend::transfer::{AccessSite, Direction, Transfer};
use crate::ir::{Addressing, AtomicOp, SUBGROUP_SIZE, Width};

/// A bit for each lane that is still to do.
const LANES_LEFT: X = TEMPS[4];
/// [`SCRATCH`] plus four bytes for each lane before this one.
const LANE_SCRATCH: X = TEMPS[5];
const WORD: X = INDEX;

/// The lane whose turn it is.
#[derive(Clone, Copy)]
pub(super) struct SelectedLane {
    address: Address,
    /// The bytes from `index × stride` to the end of the memory, unless the access is known to be in bounds.
    room: Option<X>,
    /// The start of scratch memory, plus four bytes for each lane before this one.
    scratch: Address,
}

impl LaneEmitter for Neon<'_> {
    type Lane = SelectedLane;

    fn stage(&mut self, cell: StagingCell, values: Loc) {
        self.move_cell(Direction::Store, cell, pair(values));
    }

    fn stage_indices(&mut self, site: AccessSite) {
        let indices = self.indices(site);
        self.move_cell(Direction::Store, StagingCell::INDICES, indices);
    }

    fn clear(&mut self, cell: StagingCell) {
        let zero = self.constant([0; 4], WORK);
        self.move_cell(Direction::Store, cell, [zero; 2]);
    }

    fn unstage(&mut self, cell: StagingCell, to: Loc) {
        self.move_cell(Direction::Load, cell, pair(to));
        self.floats.set(to, FloatRange::Unknown);
    }

    fn begin_lanes(&mut self, mask: Loc, none: DynamicLabel) {
        if mask == Loc::Absent {
            return self.asm.set(LANES_LEFT, (1 << SUBGROUP_SIZE) - 1);
        }
        self.mask_bits(LANES_LEFT, pair(mask));
        self.asm.branch_near(When::Zero(LANES_LEFT), none);
    }

    fn next_lane(&mut self, top: DynamicLabel) {
        self.asm.sub_w_imm(WORD, LANES_LEFT, imm(1));
        self.asm.and_w(LANES_LEFT, LANES_LEFT, WORD);
        self.asm.branch_near(When::NotZero(LANES_LEFT), top);
    }

    fn select_lane(
        &mut self,
        which: WhichLane,
        AccessSite { access, interleave, .. }: AccessSite,
    ) -> SelectedLane {
        let scratch = match which {
            WhichLane::Known(lane) => SCRATCH.plus(4 * lane),
            WhichLane::Lowest => {
                self.asm.rbit_w(WORD, LANES_LEFT);
                self.asm.clz_w(WORD, WORD);
                self.asm.add_index(LANE_SCRATCH, SCRATCH, WORD, imm(2));
                LANE_SCRATCH.plus(0)
            }
        };
        self.asm.at(A::ldr_w, INDEX, self.cell(scratch, StagingCell::INDICES));
        let mut position = Position::Scaled { index: INDEX, stride: access.stride };
        let room = (!access.in_bounds).then(|| self.room(access.memory, &mut position));
        let mut address = self.locate(access, position);
        match which {
            _ if interleave == 0 => {}
            WhichLane::Known(lane) => address = address.plus(lane * interleave),
            // Lanes are a word apart in private memory, as they are in a cell.
            WhichLane::Lowest => {
                self.asm.sub_x(WORD, LANE_SCRATCH, SCRATCH);
                self.asm.add_x(address.base, address.base, WORD);
            }
        }
        SelectedLane { address, room, scratch }
    }

    fn transfer_lane(&mut self, lane: SelectedLane, transfer: &Transfer, word: u32, guard: Guard<u32>) {
        self.check_lane(lane, guard);
        let address = lane.address.plus(4 * word);
        let staged = self.cell(lane.scratch, StagingCell::field(word));
        if transfer.is_load() {
            self.asm.move_scalar(Direction::Load, transfer.width(), WORD, address);
            self.asm.at(A::str_w, WORD, staged);
        } else {
            self.asm.at(A::ldr_w, WORD, staged);
            self.asm.move_scalar(Direction::Store, transfer.width(), WORD, address);
        }
    }

    fn update_lane(&mut self, lane: SelectedLane, atomic: Atomic, guard: Guard<u32>) {
        self.check_lane(lane, guard);
        self.asm.point_at(ADDRESS, lane.address);
        self.update(atomic, lane);
        if atomic.wants_result {
            let old = self.cell(lane.scratch, StagingCell::OLD);
            self.asm.move_scalar(Direction::Store, atomic.site.access.width, WORD, old);
        }
    }
}

impl Neon<'_> {
    fn check_lane(&mut self, lane: SelectedLane, guard: Guard<u32>) {
        if let Some((end, outside)) = guard {
            self.asm.compare_size(lane.room.expect("an access that is in bounds has no guard"), end);
            self.asm.branch_near(Cond::Lt, outside);
        }
    }

    /// Applies the op to the integer at [`ADDRESS`], and leaves what it held in [`WORD`].
    fn update(&mut self, Atomic { op, site, constant, is_contended, .. }: Atomic, lane: SelectedLane) {
        let (operand, other, failed) = (ROOM, TEMPS[3], SPARE);
        let operand_cell = self.cell(lane.scratch, StagingCell::OPERAND);
        let expected_cell = self.cell(lane.scratch, StagingCell::EXPECTED);
        let width = site.access.width;
        let forms = if width == Width::Double { &DOUBLE_FORMS } else { &WORD_FORMS };
        let asm = &mut self.asm;
        if op == AtomicOp::Load {
            return if is_contended {
                (forms.load_acquire)(asm, WORD, ADDRESS)
            } else {
                asm.move_scalar(Direction::Load, width, WORD, ADDRESS.plus(0))
            };
        }
        // These loads come first: an access between the exclusive load and store could make the store always fail.
        match constant {
            Some(bits) => asm.set(operand, bits),
            None => asm.move_scalar(Direction::Load, width, operand, operand_cell),
        }
        if op == AtomicOp::CompareExchange {
            asm.move_scalar(Direction::Load, width, other, expected_cell);
        }

        let (retry, done) = (asm.here(), asm.new_label());
        if is_contended {
            (forms.load_exclusive)(asm, WORD, ADDRESS);
        } else {
            asm.move_scalar(Direction::Load, width, WORD, ADDRESS.plus(0));
        }
        let new = match op {
            AtomicOp::Exchange => operand,
            AtomicOp::CompareExchange => {
                (forms.compare)(asm, WORD, other);
                asm.branch_near(Cond::Ne, done);
                operand
            }
            _ => {
                forms.combine(asm, op, other, WORD, operand);
                other
            }
        };
        if is_contended {
            (forms.store_exclusive)(asm, failed, new, ADDRESS);
            asm.branch_near(When::NotZero(failed), retry);
        } else {
            asm.move_scalar(Direction::Store, width, new, ADDRESS.plus(0));
        }
        asm.bind(done);
    }

    /// Every lane's index.
    fn indices(&mut self, site: AccessSite) -> Pair {
        let Some(step) = known_step(site.addressing) else { return pair(site.index) };
        let first =
            if site.addressing == Addressing::PerLane { FIRST_LANE } else { self.scalar(site.index, INDEX) };
        self.asm.dup_w(WORK, first);
        if step == 0 {
            return [WORK; 2];
        }
        self.load_iota(TEMP_PAIR, i32::from(step).cast_unsigned());
        TEMP_PAIR.into_iter().for_each(|half| self.asm.add(half, half, WORK));
        TEMP_PAIR
    }

    fn cell(&self, scratch: Address, cell: StagingCell) -> Address {
        scratch.plus(self.plan.layout.staging_cell(cell.0))
    }

    fn move_cell(&mut self, direction: Direction, cell: StagingCell, values: Pair) {
        self.asm.move_pair(direction, values, self.cell(SCRATCH.plus(0), cell));
    }
}

/// The instructions that an atomic of one width is made of.
struct AtomicForms {
    load_acquire: fn(&mut A, X, X),
    load_exclusive: fn(&mut A, X, X),
    store_exclusive: fn(&mut A, X, X, X),
    compare: fn(&mut A, X, X),
    select: fn(&mut A, X, X, X, Cond),
    add: fn(&mut A, X, X, X),
    and: fn(&mut A, X, X, X),
    or: fn(&mut A, X, X, X),
    xor: fn(&mut A, X, X, X),
}

const WORD_FORMS: AtomicForms = AtomicForms {
    load_acquire: A::ldar_w,
    load_exclusive: A::ldaxr_w,
    store_exclusive: A::stlxr_w,
    compare: A::cmp_w,
    select: A::csel_w,
    add: A::add_w,
    and: A::and_w,
    or: A::orr_w,
    xor: A::eor_w,
};

const DOUBLE_FORMS: AtomicForms = AtomicForms {
    load_acquire: A::ldar_x,
    load_exclusive: A::ldaxr_x,
    store_exclusive: A::stlxr_x,
    compare: A::cmp_x,
    select: A::csel_x,
    add: A::add_x,
    and: A::and_x,
    or: A::orr_x,
    xor: A::eor_x,
};

impl AtomicForms {
    /// `d = op(x, y)`
    fn combine(&self, asm: &mut A, op: AtomicOp, d: X, x: X, y: X) {
        let mut x_if = |cond| {
            (self.compare)(asm, x, y);
            (self.select)(asm, d, x, y, cond);
        };
        match op {
            AtomicOp::MinI32 => x_if(Cond::Lt),
            AtomicOp::MaxI32 => x_if(Cond::Gt),
            AtomicOp::MinU32 => x_if(Cond::Lo),
            AtomicOp::MaxU32 => x_if(Cond::Hi),
            AtomicOp::Add => (self.add)(asm, d, x, y),
            AtomicOp::And => (self.and)(asm, d, x, y),
            AtomicOp::Or => (self.or)(asm, d, x, y),
            AtomicOp::Xor => (self.xor)(asm, d, x, y),
            AtomicOp::Load | AtomicOp::Exchange | AtomicOp::CompareExchange => {
                unreachable!("{op:?} has no arithmetic")
            }
        }
    }
}
