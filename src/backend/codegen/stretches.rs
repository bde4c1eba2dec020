//! Finds where the stretch of code that ends at each barrier starts.

use crate::backend::plan::{Action, Plan};
use crate::ir::{Label, Machine, Table, Test};

/// The barrier that control has passed last. Zero is the start of the lane loop, and the others count from one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Unreachable,
    Barrier(usize),
    Several,
}

impl Origin {
    fn join(self, other: Origin) -> Origin {
        match (self, other) {
            (Origin::Unreachable, origin) | (origin, Origin::Unreachable) => origin,
            _ if self == other => self,
            _ => Origin::Several,
        }
    }
}

/// The origin at each barrier in order, and then at the end of the lane loop.
pub(super) fn origins(plan: &Plan) -> Vec<Origin> {
    // Backward, to find the loops that have a barrier, and where each edge with moves out of line really goes.
    let mut at_label = Table::<Label, Origin>::filled(plan.label_count, Origin::Unreachable);
    let mut targets: Table<Label, Label> = at_label.ids().collect();
    let mut barriers_after_loop = Table::<Label, Option<usize>>::filled(plan.label_count, None);
    let (mut barriers_after, mut edge_target) = (0, None);
    for step in plan.steps.iter().rev() {
        match step.action {
            Action::Machine(Machine::Barrier) => barriers_after += 1,
            Action::Repeat(label) => barriers_after_loop[label] = Some(barriers_after),
            Action::Label(label)
                if barriers_after_loop[label].is_some_and(|count| count < barriers_after) =>
            {
                at_label[label] = Origin::Several;
            }
            _ => {}
        }
    }
    for step in plan.steps.iter().rev().take_while(|step| step.action != Action::LaneLoopEnd) {
        match step.action {
            Action::Jump(label, _) => edge_target = Some(label),
            Action::Label(label) => targets[label] = edge_target.expect("an edge's moves end in a jump"),
            _ => {}
        }
    }

    let (mut origins, mut current) = (Vec::new(), Origin::Barrier(0));
    for step in &plan.steps {
        match step.action {
            Action::Machine(Machine::Barrier) => {
                origins.push(current);
                current = Origin::Barrier(origins.len());
            }
            Action::Label(label) => current = current.join(at_label[label]),
            Action::Jump(label, test) => {
                at_label[targets[label]] = current.join(at_label[targets[label]]);
                if test == Test::Always {
                    current = Origin::Unreachable;
                }
            }
            Action::Repeat(_) => current = Origin::Unreachable,
            Action::LaneLoopEnd => break,
            _ => {}
        }
    }
    origins.push(current);
    origins
}
