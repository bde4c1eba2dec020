//! Tier 2: turns what one lane does into what a subgroup does on a given target.
//!
//! The result depends only on the Builder and the [`Target`], never on the host. Each pass takes time in
//! proportion to the code that it reads and writes, and none recurses on the program's depth.

mod demand;
mod lifetimes;
mod lower;
mod planes;
mod schedule;
mod shapes;
mod simplify;
mod specialize;
mod ssa;
mod stalls;
mod unroll;
mod verify;
mod widen;

use std::borrow::{Borrow, Cow};
use std::fmt;

use crate::builder::{BuildError, Builder, Mistake};
use crate::ir::{Code, Instruction, Printed, Signature, Val};
use verify::verify;
pub(crate) use widen::MAX_SUBGROUPS_PER_TRIP;

/// The kind of machine that a program is specialized for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// x86-64 with AVX2 and FMA.
    X86_64,
    /// AArch64 with NEON.
    Aarch64,
    /// The interpreter.
    Portable,
}

impl Builder {
    /// Optimizes the program for `target`, on any host.
    ///
    /// # Errors
    ///
    /// If a [`Mistake`](crate::Mistake) was made while recording.
    pub fn optimize(&self, target: Target) -> Result<Optimized, BuildError> {
        let recorded = self.finished()?;
        let recorded_len = recorded.code.len();

        let at_the_end = |mistake| BuildError::new(Val::new(recorded_len - 1), mistake);
        let (code, mut signature) =
            linearize(&recorded.code, &recorded.signature, target).map_err(at_the_end)?;

        let (mut code, mut loop_start) = schedule::run(code, &signature);
        verify("schedule", &code, &signature);

        let subgroups_per_trip = widen::run(&mut code, &mut loop_start, &mut signature, target);
        verify("widen", &code, &signature);

        let code = lifetimes::annotate(code, loop_start);
        Ok(Optimized { code, signature, loop_start, subgroups_per_trip, recorded_len })
    }
}

/// From what one lane does to what a subgroup does.
fn linearize(recorded: &Code, signature: &Signature, target: Target) -> Result<(Code, Signature), Mistake> {
    let (mut logical, mut signature) = match simplify::run(recorded, signature)? {
        Some((code, signature)) => (Cow::Owned(code), Cow::Owned(signature)),
        None => (Cow::Borrowed(recorded), Cow::Borrowed(signature)),
    };
    verify("simplify", &logical, &signature);

    let shapes = shapes::analyze(&logical, &signature)?;
    planes::run(&mut logical, &mut signature, &shapes);
    verify("planes", &logical, &signature);

    let demand = demand::analyze(&logical, &signature, &shapes);
    let (mut code, signature) = lower::run(&logical, &signature, &shapes, &demand, target)?;
    verify("lower", &code, &signature);

    specialize::run(&mut code, target);
    verify("specialize", &code, &signature);
    Ok((code, signature))
}

/// The values that edges carry can grow as the square of the code, so every pass that adds some counts them.
fn check_edge_values(count: usize) -> Result<(), Mistake> {
    // Each costs a blend or a move later, so this many already take about a second.
    const LIMIT: usize = 1 << 20;
    if count <= LIMIT { Ok(()) } else { Err(Mistake::TooManyJoins { limit: LIMIT }) }
}

/// A program after optimization. It prints as a listing.
///
/// The instructions that can be hoisted come first, and run once. The rest are the lane loop, and run once
/// for each subgroup, or for several at a time.
///
/// ```
/// use skvm::{Builder, Target};
///
/// let b = Builder::new();
/// let (io, scale) = (b.varying(4), b.uniforms(4).at(0).load32().as_f32());
/// io.store32(io.load32().as_f32() * scale.sqrt());
///
/// let optimized = b.optimize(Target::Aarch64)?;
/// assert!(optimized.instructions().iter().any(|root| root.can_hoist() && root.used_in_loop()));
/// println!("{optimized}");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Optimized {
    pub(crate) code: Code<OptimizedInstruction>,
    pub(crate) signature: Signature,
    pub(crate) loop_start: Val,
    pub(crate) subgroups_per_trip: u32,
    recorded_len: usize,
}

impl Optimized {
    /// The instructions, in the order that they run.
    pub fn instructions(&self) -> &[OptimizedInstruction] {
        self.code.instructions.as_slice()
    }
}

/// An instruction for a whole subgroup, and the lifetime of its value.
#[derive(Clone, Copy, Debug)]
pub struct OptimizedInstruction {
    instruction: Instruction,
    death: Val,
    can_hoist: bool,
    used_in_loop: bool,
}

impl OptimizedInstruction {
    /// The position of the last instruction that needs the value, or its own if none does.
    ///
    /// A loop needs the values from outside it until its end.
    pub fn death(&self) -> usize {
        self.death.index()
    }

    /// Whether it is the same for every subgroup, and so runs before the lane loop.
    pub fn can_hoist(&self) -> bool {
        self.can_hoist
    }

    /// Whether the lane loop reads the value. If it is hoisted, it then outlives its `death`, to the last subgroup.
    pub fn used_in_loop(&self) -> bool {
        self.used_in_loop
    }
}

impl Borrow<Instruction> for OptimizedInstruction {
    fn borrow(&self) -> &Instruction {
        &self.instruction
    }
}

impl fmt::Display for Optimized {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} values (originally {}):", self.code.len(), self.recorded_len)?;
        self.code.instructions.iter().try_for_each(|(val, instruction)| {
            let mark = match (instruction.can_hoist, instruction.used_in_loop) {
                (true, true) => '↑',
                (true, false) => '↟',
                (false, _) => ' ',
            };
            writeln!(f, "{mark} {}", Printed::value(&self.code, &self.signature, val))
        })
    }
}
