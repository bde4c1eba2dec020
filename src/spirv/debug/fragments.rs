//! Probes for a fragment shader that a renderer emits into a program of its own.
//!
//! The renderer records with [`FragmentProbes`], keeps the resulting [`FragmentDebugger`] beside its program, and
//! runs the program through a [`FragmentSession`] for each draw.

use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;

use super::finding::{Finding, Invocation, Message};
use super::logs::{Counted, Logs, merge};
use super::storage::{LOGGED_PIXELS, Owned, Shared};
use crate::backend::arg::Arg;
use crate::builder::{Builder, Mask, U32};
use crate::ir::SUBGROUP_SIZE;
use crate::spirv::analyze::ports::{Port, SamplePoint};
use crate::spirv::bindings::Bindings;
use crate::spirv::error::{DispatchError, Error};
use crate::spirv::instrument::plan::ProbePlan;
use crate::spirv::instrument::probes::Probes;
use crate::spirv::stage::fragment::FragmentShader;
use crate::spirv::stage::{Outputs, Resources};

/// Takes the place of [`FragmentShader::declare`] and [`FragmentShader::emit`], and records probes too.
///
/// It declares the shader's resources and then the probes' arguments, which must be the Builder's last. Each run of
/// the program must have [`SUBGROUP_SIZE`] lanes, and may shade any number of fragments in a loop.
pub struct FragmentProbes<'b> {
    shader: FragmentShader,
    resources: Resources<'b>,
    probes: RefCell<Probes<'b>>,
}

impl<'b> FragmentProbes<'b> {
    /// Probes that carry out `debugPrintfEXT`.
    pub fn printing(shader: &FragmentShader, builder: &'b Builder) -> Self {
        Self::new(shader, builder, false)
    }

    /// Probes that print, and also look for races and for accesses that are out of bounds.
    pub fn sanitizing(shader: &FragmentShader, builder: &'b Builder) -> Self {
        Self::new(shader, builder, true)
    }

    fn new(shader: &FragmentShader, builder: &'b Builder, sanitizes: bool) -> Self {
        builder.require_lane_count(SUBGROUP_SIZE);
        let (resources, analyzed) = (shader.declare(builder), &shader.shader().0);
        let probes = Probes::new(analyzed, builder, ProbePlan::new(analyzed, sanitizes));
        FragmentProbes { shader: shader.clone(), resources, probes: RefCell::new(probes) }
    }

    /// As [`FragmentShader::emit`]. `input` must also give the x and y of [`Port::FragCoord`], which are below 65,536.
    ///
    /// # Errors
    ///
    /// As for [`FragmentShader::emit`].
    pub fn emit(
        &self,
        is_covered: Mask<'b>,
        input: &dyn Fn(Port, SamplePoint<'b>) -> U32<'b>,
    ) -> Result<Outputs<'b>, Error> {
        let position = [0, 1].map(|axis| input(Port::FragCoord(axis), SamplePoint::Own).as_f32());
        let mut probes = self.probes.borrow_mut();
        probes.start_fragments(position.map(|coordinate| coordinate.saturate_to_i32().as_u32()));
        self.shader.emit_probed(&self.resources, is_covered, input, Some(&mut probes))
    }

    /// Ends the recording.
    pub fn finish(self) -> FragmentDebugger {
        FragmentDebugger { shader: self.shader, plan: Arc::new(self.probes.into_inner().finish()) }
    }
}

/// What it takes to run a program that has [`FragmentProbes`]. Clones share it.
#[derive(Clone)]
pub struct FragmentDebugger {
    shader: FragmentShader,
    plan: Arc<ProbePlan>,
}

impl FragmentDebugger {
    /// Starts a draw. Any two of its fragments can race.
    ///
    /// # Errors
    ///
    /// As for [`FragmentShader::args`].
    pub fn start(&self, bindings: &Bindings<'_>) -> Result<FragmentSession, DispatchError> {
        let (shader, args) = (&self.shader, self.shader.args(bindings)?);
        let storage = Owned::new(&shader.shader().0, &self.plan, shader.arguments(), &args);
        Ok(FragmentSession { debugger: self.clone(), storage, findings: Vec::new() })
    }
}

/// The probes' logs and shadow memory for one draw, from [`FragmentDebugger::start`].
pub struct FragmentSession {
    debugger: FragmentDebugger,
    storage: Owned,
    findings: Vec<Counted>,
}

impl FragmentSession {
    /// Lends the probes' arguments to `run`, which runs the program with them after its others. Then it gives what
    /// was printed to `on_print`.
    ///
    /// A call may shade up to 2²⁵ lanes. Races between fragments that are further apart than that may be missed.
    pub fn run<T>(&mut self, run: impl FnOnce(&[Arg<'_>]) -> T, mut on_print: impl FnMut(Message)) -> T {
        let (FragmentDebugger { shader, plan }, memory) = (&self.debugger, self.storage.lend());
        let outcome = run(&Vec::from_iter(memory.args()));

        let invocation = |stamp: u32| {
            let pixel = memory.pixels.get(stamp as usize);
            Invocation::of_pixel([pixel & 0xffff, pixel >> 16])
        };
        let logs = Logs { shader: &shader.shader().0, plan, memory: &memory, invocation: &invocation };
        logs.take_messages(&mut on_print);
        self.findings.extend(logs.take_findings());

        // Only shadow memory refers to old stamps. Without any, the clock can start again for each call.
        let stamps = memory.pixels.get(0) as usize * SUBGROUP_SIZE as usize;
        if memory.shadow.is_empty() || stamps >= LOGGED_PIXELS / 2 {
            memory.pixels.take(0);
            memory.shadow.iter().copied().for_each(Shared::clear);
        }
        outcome
    }

    /// Takes what the sanitizer has found, in the order found. A mistake is in only the first call's result.
    pub fn take_findings(&mut self) -> Vec<Finding> {
        merge(std::mem::take(&mut self.findings), self.storage.lend().counters)
    }
}

impl fmt::Debug for FragmentProbes<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FragmentProbes").field("shader", self.shader.shader()).finish_non_exhaustive()
    }
}

impl fmt::Debug for FragmentDebugger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FragmentDebugger").field("shader", self.shader.shader()).finish_non_exhaustive()
    }
}

impl fmt::Debug for FragmentSession {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FragmentSession").field("debugger", &self.debugger).finish_non_exhaustive()
    }
}
