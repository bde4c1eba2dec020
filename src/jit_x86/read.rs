//! Loads.

use smallvec::SmallVec;

use super::address::LaneAddresses;
use super::each_lane::load_form;
use super::forms::*;
use super::operands::{Mem, Ymm};
use super::vector::{UNZIP, register};
use super::{RAX, T0, T1, X86, scalar};
use crate::backend::emitter::{Guard, StagingCell};
use crate::backend::plan::Loc;
use crate::backend::transfer::{AccessForm, AccessSite, Transfer};
use crate::ir::{Access, LANES, RECORD_WORDS, Width};

/// The `vshufps` controls that take the low pair of words from each side, and the high pair.
pub(super) const PAIRS: [i32; 2] = [0b01_00_01_00, 0b11_10_11_10];

const CACHE_LINE: i32 = 64;

/// The words to load, and where each goes.
type Fields = SmallVec<[(u32, Ymm); RECORD_WORDS]>;

impl X86<'_> {
    pub(super) fn read(&mut self, transfer: Transfer, form: AccessForm, guard: Guard) {
        use AccessForm::*;
        let (site, width) = (transfer.site, transfer.width());
        if form == Scalar {
            let dst = scalar::register(transfer.fields[0]);
            return emit!(self, load_form(width), dst, self.first_address(site, guard));
        }
        let fields: Fields = transfer.used_fields().map(|(word, field)| (word, register(field))).collect();
        let dst = fields[0].1;
        match form {
            Broadcast => {
                let first = self.first_address(site, guard);
                self.broadcast(first, width, &fields);
            }
            Contiguous => {
                let first = self.first_address(site, guard);
                if let lines @ 1.. = site.access.prefetch_lines {
                    emit!(self, PREFETCHT0, first.plus(CACHE_LINE * i32::from(lines)));
                }
                emit!(self, widening_form(width), dst, first);
            }
            Packed { words: 2 } => {
                let first = self.first_address(site, guard);
                self.read_pairs(first, &fields);
            }
            Strided { .. } | Scattered => {
                let addresses = self.lane_addresses(site, form, guard);
                self.prefetch(site.access.memory, addresses);
                match transfer.word_count() {
                    1 => self.read_inserted(addresses, width, dst),
                    2 => self.read_scattered_pairs(addresses, [dst, fields[1].1]),
                    _ => self.read_transposed(addresses, &fields),
                }
            }
            Masked => {
                self.lanes_in_run();
                emit!(self, VPMASKMOVD, dst, T0, self.first_address(site, guard));
            }
            Clipped => self.read_clipped(site, dst),
            Gather => self.gather(site, &fields),
            Scalar | Packed { .. } | Blend | Sink => unreachable!("{form:?} as a vector load"),
        }
    }

    fn broadcast(&mut self, first: Mem, width: Width, fields: &Fields) {
        for &(word, dst) in fields {
            if width == Width::Word {
                emit!(self, VPBROADCASTD, dst, first.plus(4 * word as i32));
            } else {
                emit!(self, load_form(width), RAX, first);
                emit!(self, VMOVD, dst, RAX);
                emit!(self, VPBROADCASTD, dst, dst);
            }
        }
    }

    /// Packed records of two words.
    fn read_pairs(&mut self, first: Mem, fields: &Fields) {
        for (half, offset) in [(T0, 0), (T1, 16)] {
            emit!(self, VMOVUPS_128, half, first.plus(offset));
            emit!(self, VINSERTF128, half, half, first.plus(offset + 32), 1);
        }
        for &(word, dst) in fields {
            emit!(self, VSHUFPS, dst, T0, T1, UNZIP[word as usize]);
        }
    }

    /// One element for each lane, inserted in turn.
    fn read_inserted(&mut self, addresses: LaneAddresses, width: Width, dst: Ymm) {
        if width != Width::Word {
            self.load_vector(T0, Loc::Const(0));
        }
        for lane in 0..LANES {
            let (address, half) = (self.lane_address(addresses, lane), [T0, T1][lane / 4]);
            match (width, lane as i32) {
                (Width::Byte, lane) => emit!(self, VPINSRB, T0, T0, address, lane),
                (Width::Half, lane) => emit!(self, VPINSRW, T0, T0, address, lane),
                (Width::Word, 0 | 4) => emit!(self, VMOVD, half, address),
                (Width::Word, lane) => emit!(self, VPINSRD, half, half, address, lane % 4),
                (Width::Double, _) => unreachable!("only atomics are that wide"),
            }
        }
        match width {
            Width::Word => emit!(self, VINSERTF128, dst, T0, T1, 1),
            _ => emit!(self, widening_form(width), dst, T0),
        }
    }

    /// Two words for each lane. The first one's register serves as a temporary.
    fn read_scattered_pairs(&mut self, addresses: LaneAddresses, [first, second]: [Ymm; 2]) {
        for (pairs, lane) in [(first, 0), (T0, 2)] {
            for (half, lane) in [(pairs, lane), (T1, lane + 4)] {
                emit!(self, VMOVQ, half, self.lane_address(addresses, lane));
                emit!(self, VMOVHPS, half, half, self.lane_address(addresses, lane + 1));
            }
            emit!(self, VINSERTF128, pairs, pairs, T1, 1);
        }
        emit!(self, VSHUFPS, second, first, T0, UNZIP[1]);
        emit!(self, VSHUFPS, first, first, T0, UNZIP[0]);
    }

    /// Four words for each lane, transposed. The registers of the first and last fields serve as temporaries.
    fn read_transposed(&mut self, addresses: LaneAddresses, fields: &Fields) {
        let (low, high) = (fields[0].1, fields[fields.len() - 1].1);
        self.load_rows(addresses, 0);
        emit!(self, VUNPCKLPS, low, T0, T1);
        emit!(self, VUNPCKHPS, high, T0, T1);
        self.load_rows(addresses, 2);
        // Both temporaries are in use, so one result waits in another field's register, or else in the staging area.
        if let [_, (_, spare), _, ..] = fields[..] {
            emit!(self, VUNPCKLPS, spare, T0, T1);
            emit!(self, VUNPCKHPS, T1, T0, T1);
            emit!(self, VMOVUPS, T0, spare);
        } else {
            emit!(self, VMOVUPS_STORE, self.staged(StagingCell::field(0)), T1);
            emit!(self, VUNPCKHPS, T1, T0, T1);
            emit!(self, VUNPCKLPS, T0, T0, self.staged(StagingCell::field(0)));
        }
        for &(word, dst) in fields[1..].iter().chain(&fields[..1]) {
            let (early, late) = if word < 2 { (low, T0) } else { (high, T1) };
            emit!(self, VSHUFPS, dst, early, late, PAIRS[word as usize % 2]);
        }
    }

    /// Loads the records of lanes `lane` and `lane + 4` into `T0`, and of the lanes after those into `T1`.
    fn load_rows(&mut self, addresses: LaneAddresses, lane: usize) {
        for (row, lane) in [(T0, lane), (T1, lane + 1)] {
            emit!(self, VMOVUPS_128, row, self.lane_address(addresses, lane));
            emit!(self, VINSERTF128, row, row, self.lane_address(addresses, lane + 4), 1);
        }
    }

    /// It checks each lane, which suits a slow path. For an inline one it is no faster than inserting the lanes in
    /// turn, and on Zen 5 it is several times slower when it misses the cache.
    fn gather(&mut self, site: AccessSite, fields: &Fields) {
        self.byte_offsets(site);
        for &(word, dst) in fields {
            self.lanes_inside(site.access.memory, site.end((4 * word + 4).into()));
            self.load_vector(dst, Loc::Const(0));
            let first = self.first_element(Access { offset: site.access.offset + 4 * word, ..site.access });
            emit!(self, VPGATHERDD, dst, first.indexed(T0.0, 1), T1);
        }
    }

    fn read_clipped(&mut self, site: AccessSite, dst: Ymm) {
        self.byte_offsets(site);
        self.lanes_inside(site.access.memory, site.end(4));
        // The later lanes' indices may have wrapped to zero, so the first is taken as signed.
        self.load_scalar(RAX, if site.index == Loc::Absent { Loc::Const(0) } else { site.index });
        emit!(self, MOVSXD, RAX, RAX);
        emit!(self, VPMASKMOVD, dst, T1, self.first_element(site.access).indexed(RAX.0, 4));
    }
}

fn widening_form(width: Width) -> &'static Form {
    match width {
        Width::Byte => VPMOVZXBD,
        Width::Half => VPMOVZXWD,
        Width::Word | Width::Double => VMOVUPS,
    }
}
