//! The public view of an optimized instruction.

use std::fmt;

use crate::ir::{Access, Addressing, Class, Edge, Flow, Instruction, Machine, MemoryName, Op, Printed, Val};

/// An instruction for a whole subgroup, and the lifetime of its value.
///
/// It prints as its line of the listing, less a phi's [inputs](super::Optimized::phi_inputs).
///
/// ```
/// use skvm::{Builder, Immediate, Target};
///
/// let b = Builder::new();
/// let io = b.varying(4);
/// io.store32(io.load32() << 3);
///
/// let optimized = b.optimize(Target::Portable)?;
/// let shift = optimized.instructions()[1];
/// assert_eq!(shift.op().name(), "shl_i32");
/// assert_eq!((shift.operands(), shift.immediates()), (vec![Some(0)], vec![Immediate::Bits(3)]));
/// assert_eq!(shift.to_string(), "v1 = shl_i32 v0 3");
/// # Ok::<(), skvm::BuildError>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct OptimizedInstruction {
    pub(super) instruction: Instruction,
    pub(super) position: Val,
    pub(super) memory: Option<MemoryName>,
    pub(super) death: Val,
    pub(super) can_hoist: bool,
    pub(super) used_in_loop: bool,
}

/// What an [`OptimizedInstruction`] does.
///
/// Any release can add ops, or choose others for the same program. So match on [`name`](Self::name), and refuse
/// the names that you don't know.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Opcode {
    name: String,
}

/// A constant that is part of an [`OptimizedInstruction`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Immediate {
    /// A constant's value, the last operand of arithmetic, or a number that the op takes, such as a parameter's.
    Bits(u32),
    /// A block or a loop.
    Label(usize),
    /// The argument that is accessed, by its position.
    Argument(usize),
    /// Follows an argument, and moves the access by this many columns and rows. Its offset may then reach further
    /// elements on the right, which have the same edge.
    Neighbour(i32, i32, Edge),
    /// Other memory that is accessed, by its number in the listing.
    Memory(usize),
    /// The bytes that an access's index is multiplied by.
    Stride(u32),
    /// The bytes that are then added.
    Offset(u32),
    /// What each lane adds to the lane before it. An access with a step has a scalar index, for the first lane.
    Step(i32),
}

impl OptimizedInstruction {
    /// What it does.
    pub fn op(&self) -> Opcode {
        Opcode { name: self.printed().mnemonic() }
    }

    /// The positions of the instructions whose values it reads.
    ///
    /// A store takes an index, a mask and its values. The mask is `None` if every lane of the run stores. A load takes
    /// an index, and a gather may also take the number of indices that are in bounds. An absent index is the lane's
    /// position where the argument is varying, and otherwise zero.
    pub fn operands(&self) -> Vec<Option<usize>> {
        let args = &self.instruction.args;
        let count = args.iter().rposition(|arg| arg.is_some()).map_or(0, |last| last + 1);
        args[..count].iter().copied().map(position).collect()
    }

    /// The constants that are part of it. An access has its memory, a stride, an offset, and perhaps a step.
    pub fn immediates(&self) -> Vec<Immediate> {
        let memory = match self.memory {
            None => vec![],
            Some(MemoryName::Argument(position)) => vec![Immediate::Argument(position as usize)],
            Some(MemoryName::Neighbours(position, [dx, dy], edge)) => {
                vec![Immediate::Argument(position as usize), Immediate::Neighbour(dx, dy, edge)]
            }
            Some(
                MemoryName::Constants(id)
                | MemoryName::Workgroup(id)
                | MemoryName::Private(id)
                | MemoryName::TableEntry(id),
            ) => vec![Immediate::Memory(id.index())],
        };
        memory.into_iter().chain(immediates(self.instruction.op)).collect()
    }

    /// Whether its value is one word for the whole subgroup.
    pub fn is_scalar(&self) -> bool {
        self.instruction.op.class() == Some(Class::Scalar)
    }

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

    fn printed(&self) -> Printed {
        Printed::new(self.position, self.instruction.op, self.memory, self.instruction.operands())
    }
}

pub(super) fn position(val: Val) -> Option<usize> {
    val.is_some().then(|| val.index())
}

fn immediates(op: Op) -> Vec<Immediate> {
    use Machine::*;
    let address = |access: Access| vec![Immediate::Stride(access.stride), Immediate::Offset(access.offset)];
    match op {
        Op::Const(_, bits) | Op::Machine(LaneImm(_, bits) | SkipLanes(bits)) => vec![Immediate::Bits(bits)],
        Op::Machine(Param(bits) | Field(bits) | Swizzle(bits)) => vec![Immediate::Bits(bits.into())],
        Op::Machine(Iota(step)) => vec![Immediate::Step(step.cast_signed())],
        Op::Machine(
            Read(access, addressing) | ReadRecord(access, addressing) | Write(access, addressing),
        ) => {
            let mut immediates = address(access);
            if let Addressing::Strided(step) = addressing {
                immediates.push(Immediate::Step(step.into()));
            }
            immediates
        }
        Op::Machine(ReadScalar(access) | Atomic(_, access)) => address(access),
        Op::Flow(
            Flow::Block(label)
            | Flow::Break(label, _)
            | Flow::End(label)
            | Flow::Loop(label)
            | Flow::Repeat(label),
        ) => vec![Immediate::Label(label.index())],
        _ => Vec::new(),
    }
}

impl Opcode {
    /// Its name in listings, such as `add_f32`, `load32` or `break if none`.
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl fmt::Display for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.name)
    }
}

impl fmt::Display for OptimizedInstruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.printed().to_string())
    }
}
