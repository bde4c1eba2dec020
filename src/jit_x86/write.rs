//! Stores.

use smallvec::SmallVec;

use super::address::LaneAddresses;
use super::each_lane::store_form;
use super::forms::*;
use super::operands::{Mem, Operand, Ymm};
use super::read::PAIRS;
use super::vector::register;
use super::{R11, T0, T1, X86};
use crate::backend::emitter::{Guard, StagingCell};
use crate::backend::plan::Loc;
use crate::backend::transfer::{AccessForm, Transfer};
use crate::ir::{Addressing, LANES, RECORD_WORDS, Width};

type RecordRegisters = SmallVec<[Ymm; RECORD_WORDS]>;

impl X86<'_> {
    pub(super) fn write(&mut self, transfer: Transfer, form: AccessForm, guard: Guard) {
        use AccessForm::*;
        let Transfer { site, mask, .. } = transfer;
        let words: RecordRegisters = transfer.used_fields().map(|(_, field)| register(field)).collect();
        match (form, &words[..]) {
            (Contiguous, &[x]) => {
                let address = self.first_address(site, guard);
                self.write_contiguous(address, transfer.width(), x);
            }
            (Packed { .. }, &[x, y]) => {
                let first = self.first_address(site, guard);
                self.write_pairs(first, x, y);
            }
            (Strided { .. }, &[x, y, z, w]) => {
                let addresses = self.lane_addresses(site, form, guard);
                self.write_quads(addresses, [x, y, z, w]);
            }
            (Strided { .. } | Scattered, _) => {
                let addresses = self.lane_addresses(site, form, guard);
                self.write_scattered(addresses, transfer.width(), &words);
            }
            (Masked, &[x]) if site.addressing == Addressing::PerLane => {
                self.lanes_in_run();
                if mask != Loc::Absent {
                    emit!(self, VPAND, T0, T0, register(mask));
                }
                emit!(self, VPMASKMOVD_STORE, self.first_address(site, guard), T0, x);
            }
            (Masked, &[x]) => {
                emit!(self, VPMASKMOVD_STORE, self.first_address(site, guard), register(mask), x)
            }
            (Blend, &[x]) => {
                let address = self.first_address(site, guard);
                emit!(self, VMOVUPS, T0, address);
                emit!(self, VBLENDVPS, T0, T0, x, register(mask));
                emit!(self, VMOVUPS_STORE, address, T0);
            }
            (Sink, [_]) => {
                let addresses = self.addresses_or_sink(site, register(mask));
                self.write_scattered(addresses, transfer.width(), &words);
            }
            _ => unreachable!("{form:?} as a store of {} words", words.len()),
        }
    }

    fn write_contiguous(&mut self, address: Mem, width: Width, x: Ymm) {
        if width == Width::Word {
            return emit!(self, VMOVUPS_STORE, address, x);
        }
        self.narrow_into_t0(x, width);
        emit!(self, if width == Width::Byte { VMOVQ_STORE } else { VMOVUPS_128_STORE }, address, T0);
    }

    /// Packed records of two words.
    fn write_pairs(&mut self, first: Mem, x: Ymm, y: Ymm) {
        for (interleave, offset) in [(VUNPCKLPS, 0), (VUNPCKHPS, 16)] {
            emit!(self, interleave, T0, x, y);
            emit!(self, VMOVUPS_128_STORE, first.plus(offset), T0);
            emit!(self, VEXTRACTF128, first.plus(offset + 32), T0, 1);
        }
    }

    /// Evenly spaced records of four words. They are apart or all at one address, so lane 7 need only come last.
    fn write_quads(&mut self, addresses: LaneAddresses, words: [Ymm; 4]) {
        for lane in 0..LANES / 2 {
            self.transpose_row(words, lane);
            emit!(self, VMOVUPS_128_STORE, self.lane_address(addresses, lane), T0);
            emit!(self, VEXTRACTF128, self.lane_address(addresses, lane + 4), T0, 1);
        }
    }

    /// Puts the records of lanes `lane` and `lane + 4` in `T0`. It must be called for each lane in order.
    fn transpose_row(&mut self, [x, y, z, w]: [Ymm; 4], lane: usize) {
        let interleave = [VUNPCKLPS, VUNPCKHPS][lane / 2];
        if lane.is_multiple_of(2) {
            emit!(self, interleave, T1, z, w);
        }
        emit!(self, interleave, T0, x, y);
        emit!(self, VSHUFPS, T0, T0, T1, PAIRS[lane % 2]);
    }

    /// Any records anywhere, copied in lane order from the staging area.
    fn write_scattered(&mut self, addresses: LaneAddresses, width: Width, words: &RecordRegisters) {
        let single = self.staged(StagingCell::field(0));
        if let [x] = words[..] {
            emit!(self, VMOVUPS_STORE, single, x);
        } else {
            for lane in 0..LANES / 2 {
                self.transpose_row([0, 1, 2, 3].map(|word| words[word % words.len()]), lane);
                emit!(self, VMOVUPS_STORE, self.staged(StagingCell::field(lane as u32)), T0);
            }
        }
        for lane in 0..LANES {
            let to = self.lane_address(addresses, lane);
            let record = self.staged(StagingCell::field(lane as u32 % 4)).plus(lane as i32 / 4 * 16);
            let mut copy = |(load, store): (&Form, &Form), through: Operand, from: Mem, offset: i32| {
                emit!(self, load, through, from.plus(offset));
                emit!(self, store, to.plus(offset), through);
            };
            match words.len() {
                1 => copy((MOV, store_form(width)), R11.into(), single.plus(4 * lane as i32), 0),
                4 => copy((VMOVUPS_128, VMOVUPS_128_STORE), T0.into(), record, 0),
                _ => copy((VMOVQ, VMOVQ_STORE), T0.into(), record, 0),
            }
            if words.len() == 3 {
                copy((MOV, MOV_STORE), R11.into(), record, 8);
            }
        }
    }
}
