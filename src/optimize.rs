//! Tier 2: turns what one lane does into what a subgroup does on a given target.
//!
//! The result depends only on the Builder and the [`Target`], never on the host. Each pass takes time in
//! proportion to the code that it reads and writes, and none recurses on the program's depth.

mod contract;
mod costs;
mod edge_limit;
mod immediates;
mod interleave;
mod lifetimes;
mod lower;
mod optimized;
mod pass;
mod remarks;
mod rewrite;
mod scalarize;
mod schedule;
mod shapes;
mod simplify;
mod sink;
mod soa;
mod speculate;
mod ssa;
mod switches;
mod target;
mod trace;
mod verify;
mod waiting;
mod worklist;

use std::borrow::Cow;

use crate::builder::{BuildError, Builder, Mistake};
use crate::ir::{Code, Signature, Val};
pub(crate) use interleave::{MAX_SUBGROUPS_PER_TRIP, Trips};
pub(crate) use lifetimes::deaths;
pub(crate) use optimized::Scheduled;
pub use optimized::{Immediate, Opcode, Optimized, OptimizedInstruction};
pub use pass::Pass;
use rewrite::{Rewrite, Source};
use target::Capabilities;
pub use target::Target;
use trace::{Facts, Trace};

impl Builder {
    /// Optimizes the program for `target`, on any host.
    ///
    /// # Errors
    ///
    /// If a [`Mistake`](crate::Mistake) was made while recording.
    pub fn optimize(&self, target: Target) -> Result<Optimized, BuildError> {
        Ok(Optimized::new(self.scheduled(target)?, self.instruction_count()))
    }

    pub(crate) fn scheduled(&self, target: Target) -> Result<Scheduled, BuildError> {
        self.optimize_traced(target, &mut Trace::silent())
    }

    /// Lists the program as `pass` leaves it, with each value's shape, and then that pass's
    /// [remarks](Self::dump_remarks). The format is for people, and may change.
    ///
    /// ```
    /// use skvm::{Builder, Pass, Target};
    ///
    /// let b = Builder::new();
    /// b.buffer().scatter32(b.lane_id() * 3, b.param(0));
    /// assert!(b.dump_after(Pass::Shapes, Target::X86_64)?.contains("; affine, step 3"));
    /// # Ok::<(), skvm::BuildError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If a [`Mistake`](crate::Mistake) was made while recording, or stops this pass or an earlier one.
    pub fn dump_after(&self, pass: Pass, target: Target) -> Result<String, BuildError> {
        let mut trace = Trace::recording(Some(pass));
        let outcome = self.optimize_traced(target, &mut trace);
        trace.listing.ok_or_else(|| outcome.expect_err("every pass runs unless one fails"))
    }

    /// Says what each pass did or declined to do, and why, a line at a time. The wording may change.
    ///
    /// A remark names values, loops and memories as the listing before its pass does.
    ///
    /// # Errors
    ///
    /// As for [`optimize`](Self::optimize).
    pub fn dump_remarks(&self, target: Target) -> Result<String, BuildError> {
        let mut trace = Trace::recording(None);
        self.optimize_traced(target, &mut trace)?;
        Ok(trace.log)
    }

    /// Whether the program has a loop that may end only once another lane has stored something.
    ///
    /// A program with a mistake can't, since it never runs.
    #[cfg(feature = "spirv")]
    pub(crate) fn can_wait(&self) -> bool {
        let Ok(recorded) = self.finished() else { return false };
        if !waiting::has_synchronizing_loop(&recorded.code) {
            return false;
        }
        match simplify::run(&recorded.code, &recorded.signature, &mut remarks::Remarks::new(false)) {
            Ok(Some((code, signature))) => waiting::can_wait(&code, &signature),
            _ => false,
        }
    }

    fn optimize_traced(&self, target: Target, trace: &mut Trace) -> Result<Scheduled, BuildError> {
        let recorded = self.finished()?;
        run_passes(&recorded.code, &recorded.signature, target.capabilities(), trace)
            .map_err(|mistake| BuildError::new(Val::new(recorded.code.len() - 1), mistake))
    }
}

fn run_passes(
    recorded: &Code,
    signature: &Signature,
    target: Capabilities,
    trace: &mut Trace,
) -> Result<Scheduled, Mistake> {
    let Lowered { mut code, mut signature, can_wait } = linearize(recorded, signature, target, trace)?;

    immediates::run(&mut code, target);
    trace.after(Pass::Immediates, &code, &signature, Facts::Machine { loop_start: None });

    let (mut code, mut loop_start) = schedule::run(code, &signature, &mut trace.remarks);
    trace.after(Pass::Schedule, &code, &signature, Facts::Machine { loop_start: Some(loop_start) });

    let trips =
        interleave::run(&mut code, &mut loop_start, &mut signature, target, can_wait, &mut trace.remarks);
    trace.after(Pass::Interleave, &code, &signature, Facts::Machine { loop_start: Some(loop_start) });

    Ok(Scheduled { code, signature, loop_start, trips })
}

struct Lowered {
    code: Code,
    signature: Signature,
    can_wait: bool,
}

/// The passes on logical code, which is freed once it has been lowered.
fn linearize(
    recorded: &Code,
    signature: &Signature,
    target: Capabilities,
    trace: &mut Trace,
) -> Result<Lowered, Mistake> {
    let (mut code, mut signature) = match simplify::run(recorded, signature, &mut trace.remarks)? {
        Some((code, signature)) => (Cow::Owned(code), Cow::Owned(signature)),
        None => (Cow::Borrowed(recorded), Cow::Borrowed(signature)),
    };
    trace.after(Pass::Simplify, &code, &signature, Facts::Logical);

    contract::run(&mut code, &signature, &mut trace.remarks);
    trace.after(Pass::Contract, &code, &signature, Facts::Logical);

    switches::run(&mut code, &mut signature, &mut trace.remarks);
    trace.after(Pass::Switches, &code, &signature, Facts::Logical);

    let mut shapes = shapes::analyze(&code, &signature)?;
    trace.after(Pass::Shapes, &code, &signature, Facts::Shapes(&shapes));

    soa::run(&mut code, &mut signature, &shapes, &mut trace.remarks);
    trace.after(Pass::Soa, &code, &signature, Facts::Shapes(&shapes));

    let mut demand = scalarize::analyze(&code, &signature, &shapes);
    trace.after(Pass::Scalarize, &code, &signature, Facts::Demand(&shapes, &demand));

    let can_wait = waiting::can_wait(&code, &signature);
    for (pass, rewrite) in [(Pass::Sink, sink::run as Rewrite), (Pass::Speculate, speculate::run)] {
        let source = Source { code: &code, signature: &signature, shapes: &shapes, demand: &demand };
        if let Some(rewritten) = rewrite(source, &mut trace.remarks)? {
            code = Cow::Owned(rewritten);
            shapes = shapes::analyze(&code, &signature)?;
            demand = scalarize::analyze(&code, &signature, &shapes);
        }
        trace.after(pass, &code, &signature, Facts::Demand(&shapes, &demand));
    }

    let (code, signature) = lower::run(&code, &signature, &shapes, &demand, target)?;
    trace.after(Pass::Lower, &code, &signature, Facts::Machine { loop_start: None });
    Ok(Lowered { code, signature, can_wait })
}
