//! Loads. Each has a fast path for when every lane is in bounds; otherwise it starts over, checking each.

use smallvec::SmallVec;

use super::address::{LaneAddresses, Site};
use super::assembler::{Gpr, Mem, Ymm};
use super::forms::*;
use super::lanewise::load_form;
use super::vector::{UNZIP, register};
use super::{FIRST_LANE, RAX, SlowPath, T0, T1, X86};
use crate::ir::{Access, LANES, RECORD_WORDS, Spread, Width};
use crate::program::{Loc, Step};

/// The `vshufps` controls that take the low pair of words from each side, and the high pair.
pub(super) const PAIRS: [i32; 2] = [0b01_00_01_00, 0b11_10_11_10];

/// The words to load, counted from the first that is wanted, and where each goes.
type Fields = SmallVec<[(u32, Ymm); RECORD_WORDS]>;

impl X86<'_> {
    pub(super) fn read(
        &mut self,
        mut access: Access,
        spread: Spread,
        index: Loc,
        results: [Loc; RECORD_WORDS],
    ) {
        let wanted = (0..).zip(results).filter(|&(_, result)| result != Loc::Absent);
        let skipped = wanted.clone().next().map_or(0, |(word, _)| word);
        let fields: Fields = wanted.map(|(word, result)| (word - skipped, register(result))).collect();
        access.offset += 4 * skipped;
        let site = Site { access, spread, index };

        if let Spread::Likely(step) = spread {
            let all_fields = fields.clone();
            return self.with_slow_path(
                |this, slow| {
                    let site = this.confirm_step(site, step, slow);
                    this.read_in_bounds(site, &fields, slow);
                },
                move |this| match (all_fields.len(), access.width) {
                    (1, Width::Word) => this.read_anywhere(site, &all_fields),
                    _ => this.read_or_start_over(site, all_fields),
                },
            );
        }
        match (self.pitch(site), &fields[..]) {
            (Some(0), &[(_, dst)]) => self.with_slow_path(
                |this, slow| this.broadcast(site, &fields, slow),
                move |this| this.load_vector(dst, Loc::Const(0)),
            ),
            (Some(4), &[(_, dst)]) if spread == Spread::Own && access.width == Width::Word => self
                .with_slow_path(
                    |this, slow| this.read_consecutive(site, dst, slow),
                    move |this| {
                        this.lanes_in_run();
                        emit!(this, VPMASKMOVD, dst, T0, this.address(access, Some(FIRST_LANE), 4, None));
                    },
                ),
            _ => self.read_or_start_over(site, fields),
        }
    }

    fn read_in_bounds(&mut self, site: Site, fields: &Fields, slow: &mut SlowPath) {
        let width = site.access.width;
        match (self.pitch(site), &fields[..]) {
            (Some(0), _) => self.broadcast(site, fields, slow),
            (Some(pitch), &[(_, dst)]) if pitch == width.bytes() => self.read_consecutive(site, dst, slow),
            (Some(8), &[.., (0 | 1, _)]) if width == Width::Word => self.read_pairs(site, fields, slow),
            (_, &[(_, dst)]) => self.read_scattered(site, dst, slow),
            _ => self.read_transposed(site, fields, slow),
        }
    }

    fn read_or_start_over(&mut self, site: Site, fields: Fields) {
        let all_fields = fields.clone();
        self.with_slow_path(
            |this, slow| this.read_in_bounds(site, &fields, slow),
            move |this| this.read_anywhere(site, &all_fields),
        );
    }

    /// Checks each word of each lane.
    fn read_anywhere(&mut self, site: Site, fields: &Fields) {
        if let (&[(_, dst)], Width::Byte | Width::Half) = (&fields[..], site.access.width) {
            self.stage_indices(site);
            return self.read_each_lane(site.access, dst);
        }
        self.byte_offsets(site);
        for &(word, dst) in fields {
            let access = Access { stride: 1, offset: site.access.offset + 4 * word, ..site.access };
            self.lanes_inside(access, 4);
            self.gather_under_t1(access, T0, dst);
        }
    }

    fn broadcast(&mut self, site: Site, fields: &Fields, slow: &mut SlowPath) {
        let width = site.access.width;
        let first = self.first_address(site, 4 * last_word(fields) + width.bytes(), slow);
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

    fn read_consecutive(&mut self, site: Site, dst: Ymm, slow: &mut SlowPath) {
        let width = site.access.width;
        emit!(self, widening_form(width), dst, self.first_address(site, LANES as u32 * width.bytes(), slow));
    }

    /// Packed records of two words.
    fn read_pairs(&mut self, site: Site, fields: &Fields, slow: &mut SlowPath) {
        let first = self.first_address(reading(2, site, fields), 8 * LANES as u32, slow);
        for (half, offset) in [(T0, 0), (T1, 16)] {
            emit!(self, VMOVUPS_128, half, first.plus(offset));
            emit!(self, VINSERTF128, half, half, first.plus(offset + 32), 1);
        }
        for &(word, dst) in fields {
            emit!(self, VSHUFPS, dst, T0, T1, UNZIP[word as usize]);
        }
    }

    /// One element for each lane, inserted in turn.
    fn read_scattered(&mut self, site: Site, dst: Ymm, slow: &mut SlowPath) {
        let width = site.access.width;
        let addresses = self.lane_addresses(site, width.bytes(), slow);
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
            }
        }
        match width {
            Width::Word => emit!(self, VINSERTF128, dst, T0, T1, 1),
            _ => emit!(self, widening_form(width), dst, T0),
        }
    }

    /// Four words for each lane, transposed. The first and last results hold partial ones on the way.
    fn read_transposed(&mut self, site: Site, fields: &Fields, slow: &mut SlowPath) {
        let addresses = self.lane_addresses(reading(4, site, fields), 16, slow);
        let (low, high) = (fields[0].1, fields[fields.len() - 1].1);
        let needs_high = last_word(fields) >= 2;
        self.load_rows(addresses, 0);
        emit!(self, VUNPCKLPS, low, T0, T1);
        if needs_high {
            emit!(self, VUNPCKHPS, high, T0, T1);
        }
        self.load_rows(addresses, 2);
        if needs_high {
            // With both temporaries in use, one row goes by way of memory.
            emit!(self, VMOVUPS_STORE, self.staged(1), T1);
            emit!(self, VUNPCKHPS, T1, T0, T1);
            emit!(self, VUNPCKLPS, T0, T0, self.staged(1));
        } else {
            emit!(self, VUNPCKLPS, T0, T0, T1);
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

    pub(super) fn read_scalar(&mut self, access: Access, index: Loc, dst: Gpr) {
        let site = Site { access, spread: Spread::Step(0), index };
        self.with_slow_path(
            |this, slow| {
                emit!(
                    this,
                    load_form(access.width),
                    dst,
                    this.first_address(site, access.width.bytes(), slow)
                )
            },
            move |this| this.asm.move_immediate(dst, 0),
        );
    }

    pub(super) fn gather(&mut self, access: Access, step: &Step) {
        self.load_vector(T1, step.args[1]);
        self.gather_under_t1(access, register(step.args[0]), register(step.result));
    }

    fn gather_under_t1(&mut self, access: Access, indices: Ymm, dst: Ymm) {
        // The instruction consumes its mask, and its three registers must differ.
        let gathered = if dst == indices { T0 } else { dst };
        self.load_vector(gathered, Loc::Const(0));
        let base: Mem = self.address(access, None, 0, None);
        let base = if base.index.is_some() {
            emit!(self, LEA_64, RAX, base);
            RAX.at(0)
        } else {
            base
        };
        emit!(self, VPGATHERDD, gathered, base.indexed(indices.0, access.stride), T1);
        if gathered != dst {
            emit!(self, VMOVUPS, dst, gathered);
        }
    }
}

fn last_word(fields: &Fields) -> u32 {
    fields.last().map_or(0, |&(word, _)| word)
}

/// The site for a fast path that reads `words` words a lane. Any beyond the fields aren't known to be in bounds.
fn reading(words: u32, mut site: Site, fields: &Fields) -> Site {
    site.access.in_bounds &= last_word(fields) + 1 == words;
    site
}

fn widening_form(width: Width) -> &'static Form {
    match width {
        Width::Byte => VPMOVZXBD,
        Width::Half => VPMOVZXWD,
        Width::Word => VMOVUPS,
    }
}
