//! A loop's back edge. It polls the cancel flag, unless the loop is short. A short loop is rotated, so that each trip
//! takes one branch:
//!
//! ```text
//! top:   if done goto exit
//! body:  …
//!        if not done goto body
//!        goto exit
//! ```

use dynasmrt::DynamicLabel;

use super::Codegen;
use crate::backend::abi::Stop;
use crate::backend::emitter::Emitter;
use crate::backend::plan::{Action, Step};
use crate::ir::{Label, Test};

/// What has been seen of the short loop that is being emitted. None has another loop inside it.
pub(super) enum Rotation {
    None,
    AtTop,
    /// Its first step is this test, and the rest starts at `body`.
    Tested {
        test: Step,
        body: DynamicLabel,
    },
}

impl<E: Emitter> Codegen<'_, E> {
    /// Follows each step.
    #[inline]
    pub(super) fn watch_for_header(&mut self, step: &Step) {
        match (&self.rotation, step.action) {
            (Rotation::None, Action::Label(label)) if self.plan.is_short_loop(label) => {
                self.rotation = Rotation::AtTop
            }
            (Rotation::AtTop, Action::Jump(_, Test::Compare(..))) => {
                let body = self.emitter.new_label();
                self.begin_block(body);
                self.rotation = Rotation::Tested { test: *step, body };
            }
            (Rotation::AtTop, _) => self.rotation = Rotation::None,
            _ => {}
        }
    }

    pub(super) fn repeat(&mut self, top: Label) {
        match std::mem::replace(&mut self.rotation, Rotation::None) {
            // The back edge has put every value where the top expects it, so the test has the same operands.
            Rotation::Tested {
                test: step @ Step { action: Action::Jump(exit, Test::Compare(op, wanted)), .. },
                body,
            } => {
                self.emitter.branch(Test::Compare(op, !wanted), &step, body);
                self.emitter.jump(self.labels[exit]);
            }
            _ if self.plan.is_short_loop(top) => self.emitter.jump(self.labels[top]),
            _ => {
                let cancelled = self.stop(Stop::Cancelled);
                self.emitter.branch_on_cancel_flag(false, self.labels[top]);
                self.emitter.jump(cancelled);
            }
        }
    }
}
