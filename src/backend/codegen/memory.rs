//! Lays out a load or a store: one inline path for the usual case, and slow paths for when its tests fail.
//!
//! ```text
//!            test the mask, the speculated stride and the bounds; inline path
//! back:      …
//!
//! scattered: test each lane's bounds; move each lane; goto back     the stride was wrong
//! masked:    test the bounds; one masked instruction; goto back     some lanes are inactive
//! general:   check and move each active lane; goto back             anything else
//! ```
//!
//! A slow path is emitted only if something branches to it. No path stores to an inactive lane's bytes in an
//! argument, where another thread may own them.

use dynasmrt::DynamicLabel;

use super::Codegen;
use crate::backend::emitter::Emitter;
use crate::backend::plan::Loc;
use crate::backend::transfer::{AccessPath, BoundsCheck, Transfer};
use crate::ir::Class;

#[derive(Clone, Copy)]
enum SlowCase {
    Scattered,
    Masked,
    General,
}

/// The label of each [`SlowCase`] that something branches to.
type Entries = [Option<DynamicLabel>; 3];

/// A transfer's out-of-line code, still to be emitted.
pub(super) struct SlowPath {
    transfer: Transfer,
    /// The inline path under a mask, if there is such a form.
    masked: Option<AccessPath>,
    entries: Entries,
    back: DynamicLabel,
}

impl<E: Emitter> Codegen<'_, E> {
    pub(super) fn transfer(&mut self, transfer: Transfer) {
        let inline = transfer.inline_path(&E::CAPABILITIES);
        let masked = inline.masked(&E::CAPABILITIES);
        let mut entries = Entries::default();

        // A masked form relies on the stride, so then the stride is tested first. Otherwise the mask is.
        let mut on_failure = SlowCase::General;
        if masked.is_none() {
            self.test_mask(&inline, SlowCase::General, &mut entries);
        }
        if let Some(step) = transfer.speculated_step(&inline) {
            // For one field, a scattered path would gain too little over a form that checks itself to pay for its code.
            let is_one_field = transfer.used_fields().count() == 1;
            if !is_one_field || transfer.self_checking_path(&E::CAPABILITIES).is_none() {
                on_failure = SlowCase::Scattered;
            }
            let wrong_stride = self.entry(on_failure, &mut entries);
            self.emitter.branch_unless_step(transfer.site.index, step, wrong_stride);
        }
        if masked.is_some() {
            on_failure = SlowCase::Masked;
            self.test_mask(&inline, SlowCase::Masked, &mut entries);
        }
        self.path(inline, on_failure, &mut entries);

        if entries != Entries::default() {
            let back = self.here();
            self.slow_paths.push(SlowPath { transfer, masked, entries, back });
        }
    }

    pub(super) fn slow_path(&mut self, SlowPath { transfer, masked, mut entries, back }: SlowPath) {
        if let Some(entry) = entries[SlowCase::Scattered as usize] {
            let scattered = transfer.scattered_path(&E::CAPABILITIES);
            self.emitter.bind(entry);
            if masked.is_some() {
                self.test_mask(&scattered, SlowCase::General, &mut entries);
            }
            self.path(scattered, SlowCase::General, &mut entries);
            self.emitter.jump(back);
        }
        if let (Some(entry), Some(masked)) = (entries[SlowCase::Masked as usize], masked) {
            self.emitter.bind(entry);
            self.path(masked, SlowCase::General, &mut entries);
            self.emitter.jump(back);
        }
        if let Some(entry) = entries[SlowCase::General as usize] {
            self.emitter.bind(entry);
            self.general_path(transfer);
            self.emitter.jump(back);
        }
    }

    /// Is right for any mask and indices, except that a load of one element comes here only if it is out of bounds.
    fn general_path(&mut self, transfer: Transfer) {
        if transfer.loads_one_element() {
            for (_, field) in transfer.used_fields() {
                let class = if let Loc::Scalar(_) = field { Class::Scalar } else { Class::Vector };
                self.emitter.copy(class, field, Loc::Const(0));
            }
        } else if let Some(path) = transfer.self_checking_path(&E::CAPABILITIES) {
            self.emitter.transfer(path.transfer, path.form, None);
        } else {
            self.transfer_each_lane(transfer);
        }
    }

    fn test_mask(&mut self, path: &AccessPath, on_failure: SlowCase, entries: &mut Entries) {
        if path.needs_full_mask() {
            let partial = self.entry(on_failure, entries);
            self.emitter.branch_unless_all_lanes(path.transfer.mask, partial);
        }
    }

    fn path(&mut self, path: AccessPath, on_failure: SlowCase, entries: &mut Entries) {
        let is_known_to_pass = self.is_whole_subgroup && path.check == Some(BoundsCheck::WholeSubgroup);
        let check = if is_known_to_pass { None } else { path.check };
        let guard = check.map(|check| (check, self.entry(on_failure, entries)));
        self.emitter.transfer(path.transfer, path.form, guard);
    }

    fn entry(&mut self, case: SlowCase, entries: &mut Entries) -> DynamicLabel {
        *entries[case as usize].get_or_insert_with(|| self.emitter.new_label())
    }
}
