//! Stores. Most have a fast path for when every lane is active and in bounds, and otherwise start over lane by
//! lane. No path touches an inactive lane's bytes in an argument, where another thread may own them.

use smallvec::SmallVec;

use super::address::{LaneAddresses, Site};
use super::assembler::{Mem, Operand, Ymm};
use super::forms::*;
use super::lanewise::store_form;
use super::read::PAIRS;
use super::vector::register;
use super::{FIRST_LANE, R11, SlowPath, T0, T1, X86};
use crate::ir::{Access, LANES, RECORD_WORDS, Spread, Width};
use crate::program::{Loc, Step};

type Words = SmallVec<[Ymm; RECORD_WORDS]>;

impl X86<'_> {
    pub(super) fn write(&mut self, access: Access, spread: Spread, step: &Step) {
        let (site, mask) = (Site { access, spread, index: step.args[0] }, step.args[1]);
        let words: Words =
            step.record().into_iter().take_while(|&word| word != Loc::Absent).map(register).collect();
        if self.plan.signature.memories[access.memory].is_scratch() && mask != Loc::Absent && words.len() == 1
        {
            return self.write_whatever_the_mask(site, register(mask), words);
        }
        let Spread::Likely(likely_step @ 1..) = spread else {
            return self.write_or_start_over(site, mask, words);
        };
        let all_words = words.clone();
        self.with_slow_path(
            |this, slow| {
                let site = this.confirm_step(site, likely_step, slow);
                this.write_or_start_over(site, mask, words);
            },
            move |this| this.write_or_start_over(site, mask, all_words),
        );
    }

    /// Only this thread sees scratch memory, so there an inactive lane's store can be made harmless, which
    /// saves a branch that divergent code would mispredict.
    fn write_whatever_the_mask(&mut self, site: Site, mask: Ymm, words: Words) {
        let (width, x) = (site.access.width, words[0]);
        let scatter = move |this: &mut Self| {
            let addresses = this.addresses_or_sink(site, mask);
            this.write_scattered(addresses, width, &words);
        };
        let guess = if let Spread::Likely(step) = site.spread { Some(step) } else { None };
        let hoped = Site { spread: guess.map_or(site.spread, |step| Spread::Step(step.into())), ..site };
        if self.pitch(hoped) != Some(4) || width != Width::Word {
            return scatter(self);
        }
        let blend = |this: &mut Self, slow: &mut SlowPath| {
            let site = guess.map_or(site, |step| this.confirm_step(site, step, slow));
            let address = this.first_address(site, 4 * LANES as u32, slow);
            emit!(this, VMOVUPS, T0, address);
            emit!(this, VBLENDVPS, T0, T0, x, mask);
            emit!(this, VMOVUPS_STORE, address, T0);
        };
        self.with_slow_path(blend, scatter);
    }

    fn write_or_start_over(&mut self, site @ Site { access, spread, .. }: Site, mask: Loc, words: Words) {
        let pitch = self.pitch(site);
        let is_one_vector = pitch == Some(4) && access.width == Width::Word && words.len() == 1;
        let fast = |this: &mut Self, slow: &mut SlowPath| {
            if mask != Loc::Absent {
                this.unless_all_lanes(register(mask), slow);
            }
            match (pitch, &words[..]) {
                (Some(pitch), &[x]) if pitch == access.width.bytes() => this.write_consecutive(site, x, slow),
                (Some(8), &[x, y]) => this.write_pairs(site, x, y, slow),
                (Some(_), &[x, y, z, w]) => this.write_quads(site, [x, y, z, w], slow),
                _ => {
                    let addresses =
                        this.lane_addresses(site, words.len() as u32 * access.width.bytes(), slow);
                    this.write_scattered(addresses, access.width, &words)
                }
            }
        };
        let all_words = words.clone();
        self.with_slow_path(fast, move |this| match all_words[..] {
            [x] if is_one_vector && spread == Spread::Own => this.write_own_masked(access, mask, x),
            [x] if is_one_vector && mask != Loc::Absent => this.with_slow_path(
                |this, slow| {
                    emit!(this, VPMASKMOVD_STORE, this.first_address(site, 32, slow), register(mask), x)
                },
                move |this| this.write_lanewise(site, mask, &all_words),
            ),
            _ => this.write_lanewise(site, mask, &all_words),
        });
    }

    fn write_own_masked(&mut self, access: Access, mask: Loc, x: Ymm) {
        self.lanes_in_run();
        if mask != Loc::Absent {
            emit!(self, VPAND, T0, T0, register(mask));
        }
        emit!(self, VPMASKMOVD_STORE, self.address(access, Some(FIRST_LANE), 4, None), T0, x);
    }

    fn write_lanewise(&mut self, site: Site, mask: Loc, words: &Words) {
        self.stage_indices(site);
        for (word, value) in (0..).zip(words) {
            self.write_each_lane(
                Access { offset: site.access.offset + 4 * word, ..site.access },
                mask,
                Loc::Vector(value.0),
            );
        }
    }

    fn write_consecutive(&mut self, site: Site, x: Ymm, slow: &mut SlowPath) {
        let width = site.access.width;
        let address = self.first_address(site, LANES as u32 * width.bytes(), slow);
        if width == Width::Word {
            return emit!(self, VMOVUPS_STORE, address, x);
        }
        self.narrow_into_t0(x, width);
        emit!(self, if width == Width::Byte { VMOVQ_STORE } else { VMOVUPS_128_STORE }, address, T0);
    }

    /// Packed records of two words.
    fn write_pairs(&mut self, site: Site, x: Ymm, y: Ymm, slow: &mut SlowPath) {
        let first = self.first_address(site, 8 * LANES as u32, slow);
        for (interleave, offset) in [(VUNPCKLPS, 0), (VUNPCKHPS, 16)] {
            emit!(self, interleave, T0, x, y);
            emit!(self, VMOVUPS_128_STORE, first.plus(offset), T0);
            emit!(self, VEXTRACTF128, first.plus(offset + 32), T0, 1);
        }
    }

    /// Records of four words, evenly spaced, so that their order doesn't matter.
    fn write_quads(&mut self, site: Site, words: [Ymm; 4], slow: &mut SlowPath) {
        let addresses = self.lane_addresses(site, 16, slow);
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
    fn write_scattered(&mut self, addresses: LaneAddresses, width: Width, words: &Words) {
        let single = self.staged(1);
        if let [x] = words[..] {
            emit!(self, VMOVUPS_STORE, single, x);
        } else {
            for lane in 0..LANES / 2 {
                self.transpose_row([0, 1, 2, 3].map(|word| words[word % words.len()]), lane);
                emit!(self, VMOVUPS_STORE, self.staged(1 + lane), T0);
            }
        }
        for lane in 0..LANES {
            let (to, record) =
                (self.lane_address(addresses, lane), self.staged(1 + lane % 4).plus(lane as i32 / 4 * 16));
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
