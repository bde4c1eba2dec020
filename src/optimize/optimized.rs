//! The optimizer's result.

mod instruction;

use std::fmt;

pub use self::instruction::{Immediate, Opcode, OptimizedInstruction};
use super::interleave::Trips;
use super::lifetimes::deaths;
use crate::ir::{Code, Instruction, Printed, Signature, Val};

/// What the passes leave, and the register allocator takes.
#[derive(Clone, Debug)]
pub(crate) struct Scheduled {
    pub code: Code,
    pub signature: Signature,
    pub loop_start: Val,
    pub trips: Trips,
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
    code: Code,
    signature: Signature,
    instructions: Vec<OptimizedInstruction>,
    recorded_len: usize,
}

impl Optimized {
    pub(super) fn new(Scheduled { code, signature, loop_start, .. }: Scheduled, recorded_len: usize) -> Self {
        let deaths = deaths(&code);
        let annotate = |(val, &instruction): (Val, &Instruction)| OptimizedInstruction {
            instruction,
            position: val,
            memory: signature.name_in(instruction.op),
            death: deaths[val],
            can_hoist: val < loop_start,
            used_in_loop: deaths[val] > val && deaths[val] >= loop_start,
        };
        Optimized { instructions: code.iter().map(annotate).collect(), code, signature, recorded_len }
    }

    /// The instructions, in the order that they run.
    pub fn instructions(&self) -> &[OptimizedInstruction] {
        &self.instructions
    }

    /// The value that the phi at `position` takes on each edge, or `None` where no active lane reads it. Other
    /// instructions have no inputs.
    ///
    /// After an `end`, the edges are the breaks to that block in order, and then the code above if it falls through.
    /// After a `loop`, they are the code above and then the `repeat`.
    pub fn phi_inputs(&self, position: usize) -> Vec<Option<usize>> {
        let inputs = if position < self.code.len() { self.code.inputs(Val::new(position)) } else { &[] };
        inputs.iter().copied().map(instruction::position).collect()
    }
}

impl fmt::Display for Optimized {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} values (originally {}):", self.code.len(), self.recorded_len)?;
        self.instructions.iter().try_for_each(|instruction| {
            let mark = match (instruction.can_hoist, instruction.used_in_loop) {
                (true, true) => '↑',
                (true, false) => '↟',
                (false, _) => ' ',
            };
            writeln!(f, "{mark} {}", Printed::value(&self.code, &self.signature, instruction.position))
        })
    }
}
