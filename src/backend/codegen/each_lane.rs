//! Accesses that take the active lanes one at a time, lowest first, and check each one's bounds: atomics, and the
//! most general path of a load or a store.
//!
//! Indices, operands and results wait in the staging area. Results start as zero, which is what a lane that is
//! out of bounds yields.

use dynasmrt::DynamicLabel;

use super::Codegen;
use crate::backend::emitter::{Atomic, Emitter, Guard, StagingCell, WhichLane};
use crate::backend::plan::{Loc, Step};
use crate::backend::transfer::{AccessSite, Transfer};
use crate::ir::{Access, Addressing, AtomicOp, SUBGROUP_SIZE};

impl<E: Emitter> Codegen<'_, E> {
    pub(super) fn transfer_each_lane(&mut self, transfer: Transfer) {
        let site = transfer.site;
        self.emitter.stage_indices(site);
        for (word, field) in transfer.used_fields() {
            if transfer.is_load() {
                self.emitter.clear(StagingCell::field(word));
            } else {
                self.emitter.stage(StagingCell::field(word), field);
            }
        }
        self.loop_over_lanes(site, transfer.mask, |emitter, lane, skip| {
            // Once a word is out of bounds, so are those after it.
            for (word, _) in transfer.used_fields() {
                emitter.transfer_lane(lane, &transfer, word, guard(site, word, skip));
            }
        });
        if transfer.is_load() {
            for (word, field) in transfer.used_fields() {
                self.emitter.unstage(StagingCell::field(word), field);
            }
        }
    }

    pub(super) fn atomic(&mut self, op: AtomicOp, access: Access, step: &Step) {
        let [indices, mask, operand, expected, ..] = step.args;
        let signature = &self.plan.signature;
        let site = AccessSite::new(signature, access, Addressing::Gather, indices);
        // One thread runs a whole workgroup, so nothing can come between a load and a store in its memory.
        let is_contended = !signature.memories[access.memory].is_scratch();
        let constant = if let Loc::Const(bits) = operand { Some(bits) } else { None };
        let atomic = Atomic { op, site, constant, is_contended, wants_result: step.result != Loc::Absent };

        self.emitter.stage_indices(site);
        for (cell, values) in [(StagingCell::OPERAND, operand), (StagingCell::EXPECTED, expected)] {
            if let Loc::Vector(_) = values {
                self.emitter.stage(cell, values);
            }
        }
        if atomic.wants_result {
            self.emitter.clear(StagingCell::OLD);
        }
        let update = |emitter: &mut E, lane, skip| emitter.update_lane(lane, atomic, guard(site, 0, skip));
        if mask == Loc::Absent {
            // This is inline code, so it is worth unrolling.
            for lane in 0..SUBGROUP_SIZE {
                self.visit_lane(WhichLane::Known(lane), site, update);
            }
        } else {
            self.loop_over_lanes(site, mask, update);
        }
        if atomic.wants_result {
            self.emitter.unstage(StagingCell::OLD, step.result);
        }
    }

    fn loop_over_lanes(&mut self, site: AccessSite, mask: Loc, body: impl FnOnce(&mut E, E::Lane, Skip)) {
        let done = self.emitter.new_label();
        self.emitter.begin_lanes(mask, done);
        let top = self.here();
        self.visit_lane(WhichLane::Lowest, site, body);
        self.emitter.next_lane(top);
        self.emitter.bind(done);
    }

    fn visit_lane(&mut self, which: WhichLane, site: AccessSite, body: impl FnOnce(&mut E, E::Lane, Skip)) {
        let skip = (!site.access.in_bounds).then(|| self.emitter.new_label());
        let lane = self.emitter.select_lane(which, site);
        body(&mut self.emitter, lane, skip);
        if let Some(skip) = skip {
            self.emitter.bind(skip);
        }
    }
}

/// Where a lane that is out of bounds goes, unless none can be.
type Skip = Option<DynamicLabel>;

/// Checks one word of a lane's record. Private memory is whole rows of eight words, so there a lane is in bounds
/// if its row's first word is.
fn guard(site: AccessSite, word: u32, skip: Skip) -> Guard<u32> {
    skip.map(|skip| (site.end((4 * word + site.access.width.bytes()).into()), skip))
}
