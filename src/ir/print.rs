//! Instructions as text, in the same form at every tier.

use std::fmt::{self, Display, Formatter};

use super::code::Code;
use super::instruction::Val;
use super::lane_op::LaneOp;
use super::memory::{Access, Addressing, Edge, MemoryId, MemoryKind, Signature};
use super::op::{Class, Effect, Flow, Logical, Machine, Op, ReductionKind, Test};

/// What listings call a memory.
#[derive(Clone, Copy, Debug)]
pub(crate) enum MemoryName {
    Argument(u32),
    /// An argument, and the column and row where the memory starts, from the lane's own.
    Neighbours(u32, [i32; 2], Edge),
    Constants(MemoryId),
    Workgroup(MemoryId),
    Private(MemoryId),
    TableEntry(MemoryId),
}

impl Signature {
    pub fn name_of(&self, id: MemoryId) -> MemoryName {
        let memory = &self.memories[id];
        if let Some(row) = memory.neighbours {
            return MemoryName::Neighbours(row.argument, [row.first, row.dy], row.edge);
        }
        match (memory.argument, &memory.kind) {
            (Some(position), _) => MemoryName::Argument(position),
            (None, MemoryKind::Constants(_)) => MemoryName::Constants(id),
            (None, MemoryKind::Workgroup) => MemoryName::Workgroup(id),
            (None, MemoryKind::Private) => MemoryName::Private(id),
            (None, _) => MemoryName::TableEntry(id),
        }
    }

    /// The memory that `op` uses, if any.
    pub fn name_in(&self, op: Op) -> Option<MemoryName> {
        match (op, op.effect()) {
            (Op::Logical(Logical::Atomic(_, access)) | Op::Machine(Machine::Atomic(_, access)), _) => {
                Some(self.name_of(access.memory))
            }
            (_, Effect::Reads(memory) | Effect::Writes(memory)) => Some(self.name_of(memory)),
            _ => None,
        }
    }
}

impl Display for MemoryName {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            MemoryName::Argument(position) => write!(f, "arg({position})"),
            MemoryName::Neighbours(position, [dx, dy], edge) => {
                write!(f, "arg({position})[{dx:+},{dy:+},{}]", word(edge))
            }
            MemoryName::Constants(id) => write!(f, "constants({id})"),
            MemoryName::Workgroup(id) => write!(f, "workgroup({id})"),
            MemoryName::Private(id) => write!(f, "private({id})"),
            MemoryName::TableEntry(id) => write!(f, "window({id})"),
        }
    }
}

/// An instruction with its result and operands already named.
pub(crate) struct Printed {
    pub memory: Option<MemoryName>,
    pub op: Op,
    pub result: Option<String>,
    pub operands: Vec<String>,
}

impl Printed {
    pub fn value(code: &Code, signature: &Signature, val: Val) -> Self {
        let op = code[val].op;
        let operands = code[val].operands().chain(code.inputs(val).iter().copied());
        Printed::new(val, op, signature.name_in(op), operands)
    }

    pub fn new(val: Val, op: Op, memory: Option<MemoryName>, operands: impl Iterator<Item = Val>) -> Self {
        let has_result = op.class().is_some() || matches!(op, Op::Machine(Machine::ReadRecord(..)));
        Printed {
            memory,
            op,
            result: has_result.then(|| val.to_string()),
            operands: operands.map(|val| if val.is_some() { val.to_string() } else { "_".into() }).collect(),
        }
    }

    /// The op's name, without its memory or any immediate.
    pub fn mnemonic(&self) -> String {
        match self.op {
            Op::Flow(Flow::Break(_, test)) => format!("break{test}"),
            _ => self.head_and_tail().0.split(' ').take(1).collect(),
        }
    }

    /// What comes before the memory and the operands, and what comes after.
    fn head_and_tail(&self) -> (String, String) {
        match self.op {
            Op::Const(Class::Vector, bits) => ("splat".into(), bits_and_float(bits)),
            Op::Const(Class::Scalar, bits) => ("scalar".into(), format!("{bits:X}")),
            Op::Lane(Class::Vector, op) => (op.name().into(), String::new()),
            Op::Lane(Class::Scalar, op) => (format!("scalar_{}", op.name()), String::new()),
            Op::Undefined => ("undefined".into(), String::new()),
            Op::Flow(op) => (flow(op), String::new()),
            Op::Logical(op) => self.logical(op),
            Op::Machine(op) => self.machine(op),
        }
    }

    /// The op's name, and what follows its operands.
    fn access(&self, verb: &str, access: Access, addressing: Option<Addressing>) -> (String, String) {
        let Access { stride, offset, width, .. } = access;
        let mut details = Vec::new();
        if stride != width.bytes() && stride != 0 {
            details.push(format!("stride {stride:X}"));
        }
        match addressing {
            Some(Addressing::Strided(step @ (..0 | 2..))) => details.push(format!("step {step}")),
            Some(Addressing::SpeculatedStride(step)) => details.push(format!("likely step {step}")),
            _ => {}
        }
        if offset != 0 || stride == 0 {
            details.push(format!("{offset:X}"));
        }
        if access.prefetch_lines > 0 {
            details.push("prefetched".into());
        }
        (format!("{verb}{}", width.bits()), details.join(" "))
    }

    fn logical(&self, op: Logical) -> (String, String) {
        let name = match op {
            Logical::Load(access) => return self.access("load", access, None),
            Logical::Store(access) => return self.access("store", access, None),
            Logical::Atomic(op, access) => return self.access(&format!("atomic_{}", word(op)), access, None),
            Logical::Param(index) => format!("param {index}"),
            Logical::Length(_) => "length".into(),
            Logical::SelectBuffer(_) => "aim".into(),
            Logical::Declare(variable) => format!("declare {variable}"),
            Logical::Get(variable) => format!("get {variable}"),
            Logical::Set(variable) => format!("set {variable}"),
            Logical::Reduce(op, ReductionKind::Cluster(lanes)) => format!("reduce{lanes} {}", op.name()),
            Logical::Reduce(op, kind) => format!("{}_scan {}", word(kind), op.name()),
            Logical::Split(half) => word(half),
            Logical::Wide(op) => op.name().into(),
            Logical::Assert => "assert_true".into(),
            _ => word(op),
        };
        (name, String::new())
    }

    fn machine(&self, op: Machine) -> (String, String) {
        let read = |addressing| match addressing {
            Addressing::Strided(0) if !matches!(self.memory, Some(MemoryName::Private(_))) => "uniform",
            Addressing::PerLane | Addressing::Strided(_) => "load",
            Addressing::Gather | Addressing::SpeculatedStride(_) => "gather",
        };
        let write = |addressing| {
            if matches!(addressing, Addressing::PerLane | Addressing::Strided(_)) {
                "store"
            } else {
                "scatter"
            }
        };
        let name = match op {
            Machine::LaneImm(op, bits) => return (op.name().into(), immediate(op, bits)),
            Machine::Read(access, addressing) => {
                return self.access(read(addressing), access, Some(addressing));
            }
            Machine::ReadRecord(access, addressing) => {
                return self.access(&format!("record_{}", read(addressing)), access, Some(addressing));
            }
            Machine::ReadScalar(access) => return self.access("scalar_load", access, None),
            Machine::Write(access, addressing) => {
                return self.access(write(addressing), access, Some(addressing));
            }
            Machine::Atomic(op, access) => return self.access(&format!("atomic_{}", word(op)), access, None),
            Machine::Field(index) => format!("field {index}"),
            Machine::Param(index) => format!("param {index}"),
            Machine::Iota(step) => format!("ramp {}", step.cast_signed()),
            Machine::Length(_) => "length".into(),
            Machine::SelectBuffer(_) => "aim".into(),
            Machine::Swizzle(picks) => {
                let [a, b, c, d] = [0, 2, 4, 6].map(|bit| picks >> bit & 3);
                format!("swizzle_{a}{b}{c}{d}")
            }
            Machine::SortHalves => "sort_halves".into(),
            Machine::FromHalves(half) => format!("from_{}_halves", word(half)),
            Machine::Zip(half) => format!("zip_{}", word(half)),
            Machine::Unzip(half) => format!("unzip_{}", word(half)),
            Machine::Wide(op) => op.name().into(),
            Machine::SkipLanes(count) => format!("skip_lanes {count}"),
            Machine::Splat => "broadcast".into(),
            _ => word(op),
        };
        (name, String::new())
    }
}

impl Display for Printed {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (head, tail) = self.head_and_tail();
        if let Some(result) = &self.result {
            write!(f, "{result} = ")?;
        }
        f.write_str(&head)?;
        if let Some(memory) = self.memory {
            write!(f, " {memory}")?;
        }
        self.operands
            .iter()
            .chain([&tail])
            .filter(|part| !part.is_empty())
            .try_for_each(|part| write!(f, " {part}"))
    }
}

fn flow(op: Flow) -> String {
    match op {
        Flow::Block(label) => format!("block {label}"),
        Flow::Break(label, test) => format!("break {label}{test}"),
        Flow::End(label) => format!("end {label}"),
        Flow::Loop(label) => format!("loop {label}"),
        Flow::Repeat(label) => format!("repeat {label}"),
        Flow::Phi { class: Class::Vector, .. } => "phi".into(),
        Flow::Phi { class: Class::Scalar, .. } => "scalar_phi".into(),
        Flow::Nop => "nop".into(),
    }
}

/// Follows a break or a jump, so it starts with a space.
impl Display for Test {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Test::Always => Ok(()),
            Test::Mask(true) => f.write_str(" if"),
            Test::Mask(false) => f.write_str(" unless"),
            Test::Compare(op, true) => write!(f, " if {}", op.name()),
            Test::Compare(op, false) => write!(f, " unless {}", op.name()),
            Test::NoLane => f.write_str(" if none"),
        }
    }
}

fn immediate(op: LaneOp, bits: u32) -> String {
    match op {
        _ if op.is_float() => bits_and_float(bits),
        _ if op.is_shift() || op == LaneOp::Pack => bits.to_string(),
        _ => format!("{bits:X}"),
    }
}

/// The bits, then the float that they spell, as C's `%.8g` prints it.
fn bits_and_float(bits: u32) -> String {
    let x = f32::from_bits(bits);
    let trim = |digits: &str| {
        if digits.contains('.') {
            digits.trim_end_matches('0').trim_end_matches('.').into()
        } else {
            digits.to_owned()
        }
    };
    let scientific = format!("{x:.7e}");
    let float = match scientific
        .split_once('e')
        .and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?)))
    {
        Some((_, power @ -4..8)) => trim(&format!("{x:.*}", (7 - power) as usize)),
        Some((digits, power)) => format!("{}e{power:+03}", trim(digits)),
        None => scientific.to_lowercase(),
    };
    format!("{bits:X} ({float})")
}

/// A variant's name in snake case.
fn word(variant: impl fmt::Debug) -> String {
    let mut name = String::new();
    for letter in format!("{variant:?}").chars() {
        if letter.is_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}
