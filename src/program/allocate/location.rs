//! Registers, and the other places that the allocator can put a value.
//!
//! No offset in scratch memory is known until the walk is over. Until `spill_slots` fills them in, the steps have
//! [`slot_of`] a value and [`STAGING`] in their place.

use crate::backend::plan::Loc;
use crate::ir::Val;

/// The temporary that breaks a cycle of parallel moves, if no register does.
pub(super) const STAGING: Loc = Loc::Shared(0);

/// The slot that `owner` is spilled to.
pub(super) fn slot_of(owner: Val) -> Loc {
    Loc::Frame(owner.0)
}

/// A register of either class, numbered so that a set of them is one `u64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Reg(pub u8);

impl Reg {
    pub const COUNT: usize = 64;
    pub const FIRST_VECTOR: Reg = Reg(0);
    pub const FIRST_SCALAR: Reg = Reg(32);

    pub fn index(self) -> usize {
        usize::from(self.0) % Reg::COUNT
    }

    pub fn bit(self) -> u64 {
        1 << self.index()
    }

    pub fn at(loc: Loc) -> Option<Reg> {
        match loc {
            Loc::Vector(index) => Some(Reg(Reg::FIRST_VECTOR.0 + index)),
            Loc::Scalar(index) => Some(Reg(Reg::FIRST_SCALAR.0 + index)),
            _ => None,
        }
    }

    pub fn loc(self) -> Loc {
        self.0.checked_sub(Reg::FIRST_SCALAR.0).map_or(Loc::Vector(self.0), Loc::Scalar)
    }

    pub fn each(mut set: u64) -> impl Iterator<Item = Reg> {
        std::iter::from_fn(move || {
            let lowest = (set != 0).then(|| Reg(set.trailing_zeros() as u8));
            set &= set.wrapping_sub(1);
            lowest
        })
    }
}

/// What each register holds.
#[derive(Clone, Copy)]
pub(super) struct Registers {
    pub occupied: u64,
    values: [Val; Reg::COUNT],
}

impl Registers {
    pub const EMPTY: Self = Registers { occupied: 0, values: [Val::NONE; Reg::COUNT] };

    pub fn iter(&self) -> impl Iterator<Item = (Reg, Val)> {
        Reg::each(self.occupied).map(|reg| (reg, self.values[reg.index()]))
    }

    pub fn put(&mut self, reg: Reg, val: Val) {
        self.occupied |= reg.bit();
        self.values[reg.index()] = val;
    }

    /// The value in an occupied register.
    pub fn get(&self, reg: Reg) -> Val {
        self.values[reg.index()]
    }

    pub fn is_free(&self, reg: Reg) -> bool {
        self.occupied & reg.bit() == 0
    }

    pub fn holds(&self, reg: Reg, val: Val) -> bool {
        !self.is_free(reg) && self.values[reg.index()] == val
    }

    pub fn find(&self, val: Val) -> Option<Reg> {
        self.iter().find(|&(_, held)| held == val).map(|(reg, _)| reg)
    }
}
