//! What a back end is given: a flat list of steps on registers, with labels and jumps.

use std::fmt;

use super::layout::ScratchLayout;
use crate::ir::{Class, Label, LaneOp, MAX_OPERANDS, Machine, Op, Printed, Signature, Test};

/// What a back end has to offer the allocator. It keeps any temporaries that it needs for itself.
#[derive(Clone, Copy)]
pub(crate) struct RegisterFile {
    /// At most 32 of each.
    pub vectors: u8,
    pub scalars: u8,
    /// A temporary that its moves don't use, for breaking a cycle of parallel moves.
    pub spare_vector: Option<u8>,
    /// A bit for each vector operand that the step can read from memory. At most one is left there.
    pub memory_operands: fn(Action) -> u8,
    /// For a step with three operands, a bit for each that the instruction can overwrite with its result.
    pub overwritten_operands: fn(Action) -> u8,
    /// Whether the back end decides which constants stay in registers. Any number of them are then left where
    /// `memory_operands` allows, besides the one other value.
    pub places_constants: bool,
}

/// Where a value is.
///
/// - A result is in a register, which may be that of an operand whose last use this is. An atomic's is absent if
///   nothing reads it.
/// - A vector operand is in a register, unless the [`RegisterFile`] lets the step read it from memory.
/// - A scalar operand can be anywhere, and so can both ends of a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Loc {
    Absent,
    Vector(u8),
    Scalar(u8),
    Const(u32),
    /// A byte offset into the run's scratch memory.
    Shared(u32),
    /// A byte offset into the subgroup's frame.
    Frame(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Lane(Class, LaneOp),
    /// Never a `Field`, a `Fence` or a `Turn`. No register survives a `Barrier`.
    Machine(Machine),
    Move(Class),
    Label(Label),
    Jump(Label, Test),
    /// Jumps back, unless the run has been cancelled.
    Repeat(Label),
    /// Where each subgroup starts. The steps before it run once.
    LaneLoopStart,
    /// Where each subgroup ends. The steps after it are reached only by jumps.
    LaneLoopEnd,
}

#[cfg(feature = "jit")]
impl Action {
    /// Whether the floating-point mode can change its result.
    pub fn is_float(self) -> bool {
        match self {
            Action::Lane(_, op) | Action::Machine(Machine::LaneImm(op, _)) => op.is_float(),
            _ => matches!(self, Action::Machine(Machine::Wide(_) | Machine::FromHalves(_))),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub action: Action,
    pub result: Loc,
    /// A `ReadRecord` has its results where a `Write` has its values, from the third on.
    pub args: [Loc; MAX_OPERANDS],
}

impl Step {
    /// The words of a `ReadRecord` or a `Write`.
    #[cfg(feature = "jit")]
    pub fn record(&self) -> [Loc; crate::ir::RECORD_WORDS] {
        std::array::from_fn(|word| self.args[2 + word])
    }
}

/// A program with its registers and scratch memory assigned.
pub(crate) struct Plan {
    pub steps: Vec<Step>,
    pub label_count: usize,
    pub signature: Signature,
    pub layout: ScratchLayout,
    /// How many subgroups each trip of the lane loop runs. On x86 the steps already have a copy for each subgroup,
    /// and the interpreter repeats each step itself. It is one on AArch64.
    pub subgroups_per_trip: u32,
    /// The loops that are sure to end soon, in order. Their `Repeat` need not look at the cancel flag.
    #[cfg_attr(not(feature = "jit"), allow(dead_code))]
    pub short_loops: Vec<Label>,
}

impl Plan {
    #[cfg(feature = "jit")]
    pub fn is_short_loop(&self, label: Label) -> bool {
        self.short_loops.binary_search(&label).is_ok()
    }

    /// A bit for each vector register that a step writes, and for each scalar one.
    pub fn used_registers(&self) -> [u32; 2] {
        let (mut vectors, mut scalars) = (0, 0);
        let mut note = |loc: &Loc| match loc {
            Loc::Vector(index) => vectors |= 1 << index,
            Loc::Scalar(index) => scalars |= 1 << index,
            _ => {}
        };
        for step in &self.steps {
            note(&step.result);
            if let Action::Machine(Machine::ReadRecord(..)) = step.action {
                step.args.iter().for_each(&mut note);
            }
        }
        [vectors, scalars]
    }

    pub fn describe(&self, step: &Step) -> String {
        let names = |locs: &[Loc]| -> Vec<String> {
            locs.iter().filter(|&&loc| loc != Loc::Absent).map(Loc::to_string).collect()
        };
        let printed = |op, result, args| Printed {
            memory: self.signature.name_in(op),
            op,
            result,
            operands: names(args),
        };
        let result = (step.result != Loc::Absent).then(|| step.result.to_string());
        match (step.action, step.args[0]) {
            (Action::Lane(class, op), _) => printed(Op::Lane(class, op), result, &step.args).to_string(),
            (Action::Machine(op @ Machine::ReadRecord(..)), _) => {
                let fields: Vec<_> = step.args[2..].iter().map(Loc::to_string).collect();
                printed(op.into(), Some(fields.join(" ")), &step.args[..1]).to_string()
            }
            (Action::Machine(op), _) => printed(op.into(), result, &step.args).to_string(),
            (Action::Move(class), Loc::Const(bits)) => {
                printed(Op::Const(class, bits), result, &[]).to_string()
            }
            (Action::Move(_), source) => format!("{} = {source}", step.result),
            (Action::Label(label), _) => format!("{label}:"),
            (Action::Jump(label, test), _) => {
                format!("jump {label}{test} {}", names(&step.args).join(" ")).trim_end().into()
            }
            (Action::Repeat(label), _) => format!("repeat {label}"),
            (Action::LaneLoopStart, _) => "loop:".into(),
            (Action::LaneLoopEnd, _) => "out of line:".into(),
        }
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_heading = |step: &Step| {
            matches!(step.action, Action::Label(_) | Action::LaneLoopStart | Action::LaneLoopEnd)
        };
        let count = self.steps.iter().filter(|step| !is_heading(step)).count();
        let registers: u32 = self.used_registers().into_iter().map(u32::count_ones).sum();
        writeln!(f, "{registers} registers, {count} instructions:")?;
        let ends_here = self.steps.last().is_some_and(|step| step.action == Action::LaneLoopEnd);
        let (mut number, mut indent) = (0, "");
        for step in &self.steps[..self.steps.len() - usize::from(ends_here)] {
            if is_heading(step) {
                writeln!(f, "{}", self.describe(step))?;
                indent = "    ";
            } else {
                writeln!(f, "{number}\t{indent}{}", self.describe(step))?;
                number += 1;
            }
        }
        Ok(())
    }
}

impl fmt::Display for Loc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Loc::Absent => f.write_str("_"),
            Loc::Vector(index) => write!(f, "r{index}"),
            Loc::Scalar(index) => write!(f, "s{index}"),
            Loc::Const(bits) => write!(f, "#{bits:X}"),
            Loc::Shared(offset) => write!(f, "shared[{offset:X}]"),
            Loc::Frame(offset) => write!(f, "frame[{offset:X}]"),
        }
    }
}
