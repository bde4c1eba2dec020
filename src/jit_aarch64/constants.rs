//! Vector constants: from a pinned register, as an immediate, or from the pool after the code.

use std::collections::HashMap;

use ahash::RandomState;
use dynasmrt::DynamicLabel;

use super::Neon;
use super::assembler::Assembler;
use super::operands::{Address, Pattern, V};
use super::registers::{POOL, Pair};
use crate::backend::layout::CELL;
use crate::backend::transfer::Direction;
use crate::ir::{LANES, Lanes};

/// What one NEON register holds.
pub(super) type Quad = [u32; 4];

/// The indices that make `tbl` do the work of `Bytes`. One that is out of range gives zero.
pub(super) fn byte_picks(control: u32) -> Quad {
    [0, 4, 8, 12].map(|first| {
        u32::from_le_bytes([0, 4, 8, 12].map(|shift| match (control >> shift & 0xF) as u8 {
            byte @ 1..=4 => first + byte - 1,
            _ => u8::MAX,
        }))
    })
}

/// The indices that make `tbl` do the work of `Swizzle`.
pub(super) fn lane_picks(picks: u8) -> Quad {
    [0, 2, 4, 6].map(|shift| 0x0302_0100 + 0x0404_0404 * u32::from(picks >> shift & 3))
}

/// Each entry fills a pair, so that one `ldp` loads it.
pub(super) struct Pool {
    pub label: DynamicLabel,
    entries: Vec<Lanes>,
    offsets: HashMap<Lanes, u32, RandomState>,
}

impl Pool {
    pub fn new(label: DynamicLabel) -> Self {
        Pool { label, entries: Vec::new(), offsets: HashMap::default() }
    }

    fn address(&mut self, lanes: Lanes) -> Address {
        POOL.plus(*self.offsets.entry(lanes).or_insert_with(|| {
            self.entries.push(lanes);
            CELL * (self.entries.len() as u32 - 1)
        }))
    }

    pub fn emit(&self, asm: &mut Assembler) {
        if !self.entries.is_empty() {
            asm.align(CELL as usize);
        }
        asm.bind(self.label);
        self.entries.iter().for_each(|lanes| asm.data(lanes));
    }
}

impl Neon<'_> {
    /// A register that holds `quad`: its own if it is pinned, and otherwise `temp`.
    pub(super) fn constant(&mut self, quad: Quad, temp: V) -> V {
        self.pinned.constant(quad).map(V).unwrap_or_else(|| {
            self.load_constant(temp, quad);
            temp
        })
    }

    pub(super) fn load_constant(&mut self, d: V, quad: Quad) {
        if let Some(pattern) = Pattern::new(quad[0]).filter(|_| quad == [quad[0]; 4]) {
            return self.asm.movi(d, pattern);
        }
        let address = self.pool.address(std::array::from_fn(|lane| quad[lane % 4]));
        self.asm.at(Assembler::ldr_q, d, address);
    }

    pub(super) fn load_splat(&mut self, d: Pair, bits: u32) {
        match Pattern::new(bits) {
            Some(pattern) => d.into_iter().for_each(|half| self.asm.movi(half, pattern)),
            None => self.load_lanes(d, [bits; LANES]),
        }
    }

    pub(super) fn load_iota(&mut self, d: Pair, step: u32) {
        self.load_lanes(d, std::array::from_fn(|lane| step.wrapping_mul(lane as u32)));
    }

    fn load_lanes(&mut self, d: Pair, lanes: Lanes) {
        let address = self.pool.address(lanes);
        self.asm.move_pair(Direction::Load, d, address);
    }
}
