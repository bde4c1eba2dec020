//! Prefetching for scattered loads, from memory that has a [`Sweep`].
//!
//! A tile's texels are many short runs, which end before the hardware's prefetcher has found them.

use super::address::LaneAddresses;
use super::forms::*;
use super::{RAX, RCX, X86};
use crate::ir::{LANES, MemoryId, Sweep};

/// How many of a program's loads from one memory prefetch. The rest mostly read the same lines.
const MAX_LOADS: u8 = 4;

/// Along a row, it is this many bytes ahead. That reaches into the next tile.
const BYTES_AHEAD: i32 = 256;

/// Downward, it is this many rows of pixels below a quad. An address can scale by it.
const ROWS_AHEAD: u32 = 4;

impl X86<'_> {
    /// It may use `rax` and `rcx`.
    pub(super) fn prefetch(&mut self, memory: MemoryId, addresses: LaneAddresses) {
        let sweep = self.plan.signature.memories[memory].sweep;
        let (Some(sweep), LaneAddresses::Staged { base, indices, scale }) = (sweep, addresses) else {
            return;
        };
        if self.prefetching_loads[memory] == MAX_LOADS {
            return;
        }
        self.prefetching_loads[memory] += 1;
        match sweep {
            Sweep::AlongRows => {
                for lane in [0, LANES - 1] {
                    emit!(self, PREFETCHT0, self.lane_address(addresses, lane).plus(BYTES_AHEAD));
                }
            }
            Sweep::BelowQuads => {
                for [upper, lower] in [[0, 2], [5, 7]] {
                    emit!(self, MOV, RCX, indices.plus(4 * lower));
                    emit!(self, MOV, RAX, RCX);
                    emit!(self, SUB, RAX, indices.plus(4 * upper));
                    emit!(self, LEA, RAX, RCX.at(0).indexed(RAX.0, ROWS_AHEAD));
                    emit!(self, PREFETCHT0, base.indexed(RAX.0, scale));
                }
            }
        }
    }
}
