//! Instructions as text, in the same form at every tier.

use std::borrow::Borrow;
use std::fmt::{self, Display, Formatter};

use super::{
    Access, Class, Code, Flow, Instruction, LaneOp, Logical, Machine, MemoryId, MemoryKind, Op, Signature,
    Span, Spread, Test, Val,
};

/// An instruction with its result and operands already named.
pub(crate) struct Printed<'a> {
    pub signature: &'a Signature,
    pub op: Op,
    pub result: Option<String>,
    pub operands: Vec<String>,
}

impl<'a> Printed<'a> {
    pub fn value(code: &Code<impl Borrow<Instruction>>, signature: &'a Signature, val: Val) -> Self {
        let op = code[val].op;
        let operands = code[val].operands().chain(code.inputs(val).iter().copied());
        let has_result = op.class().is_some() || matches!(op, Op::Machine(Machine::ReadRecord(..)));
        Printed {
            signature,
            op,
            result: has_result.then(|| val.to_string()),
            operands: operands.map(|val| if val.is_some() { val.to_string() } else { "_".into() }).collect(),
        }
    }

    fn memory(&self, id: MemoryId) -> String {
        let memory = &self.signature.memories[id];
        match (memory.argument, &memory.kind) {
            (Some(position), _) => format!("arg({position})"),
            (None, MemoryKind::Constants(_)) => format!("constants({id})"),
            (None, MemoryKind::Workgroup) => format!("workgroup({id})"),
            (None, MemoryKind::Private) => format!("private({id})"),
            (None, _) => format!("window({id})"),
        }
    }

    /// The op's name and memory, and what follows its operands.
    fn access(&self, verb: &str, access: Access, spread: Option<Spread>) -> (String, String) {
        let Access { stride, offset, width, .. } = access;
        let mut details = Vec::new();
        if stride != width.bytes() && stride != 0 {
            details.push(format!("stride {stride:X}"));
        }
        match spread {
            Some(Spread::Step(step @ (..0 | 2..))) => details.push(format!("step {step}")),
            Some(Spread::Likely(step)) => details.push(format!("likely step {step}")),
            _ => {}
        }
        if offset != 0 || stride == 0 {
            details.push(format!("{offset:X}"));
        }
        (format!("{verb}{} {}", width.bits(), self.memory(access.memory)), details.join(" "))
    }

    fn logical(&self, op: Logical) -> (String, String) {
        let name = match op {
            Logical::Load(access) => return self.access("load", access, None),
            Logical::Store(access) => return self.access("store", access, None),
            Logical::Atomic(op, access) => return self.access(&format!("atomic_{}", word(op)), access, None),
            Logical::Param(index) => format!("param {index}"),
            Logical::Length(memory) => format!("length {}", self.memory(memory)),
            Logical::Aim(memory) => format!("aim {}", self.memory(memory)),
            Logical::Declare(variable) => format!("declare {variable}"),
            Logical::Get(variable) => format!("get {variable}"),
            Logical::Set(variable) => format!("set {variable}"),
            Logical::Combine(op, Span::Cluster(lanes)) => format!("reduce{lanes} {}", op.name()),
            Logical::Combine(op, span) => format!("{}_scan {}", word(span), op.name()),
            Logical::Split(half) => word(half),
            Logical::Wide(op) => op.name().into(),
            Logical::Assert => "assert_true".into(),
            _ => word(op),
        };
        (name, String::new())
    }

    fn machine(&self, op: Machine) -> (String, String) {
        let read = |access: Access, spread| match spread {
            Spread::Step(0) if !self.signature.memories[access.memory].is_private() => "uniform",
            Spread::Own | Spread::Step(_) => "load",
            Spread::Any | Spread::Likely(_) => "gather",
        };
        let write =
            |spread| if matches!(spread, Spread::Own | Spread::Step(_)) { "store" } else { "scatter" };
        let name = match op {
            Machine::LaneImm(op, bits) => return (op.name().into(), immediate(op, bits)),
            Machine::Read(access, spread) => return self.access(read(access, spread), access, Some(spread)),
            Machine::ReadRecord(access, spread) => {
                return self.access(&format!("record_{}", read(access, spread)), access, Some(spread));
            }
            Machine::ReadScalar(access) => return self.access("scalar_load", access, None),
            Machine::Gather(access) => return self.access("masked_gather", access, None),
            Machine::Write(access, spread) => return self.access(write(spread), access, Some(spread)),
            Machine::Atomic(op, access) => return self.access(&format!("atomic_{}", word(op)), access, None),
            Machine::Field(index) => format!("field {index}"),
            Machine::Param(index) => format!("param {index}"),
            Machine::Ramp(step) => format!("ramp {}", step.cast_signed()),
            Machine::Length(memory) => format!("length {}", self.memory(memory)),
            Machine::Aim(memory) => format!("aim {}", self.memory(memory)),
            Machine::Zip(half) => format!("zip_{}", word(half)),
            Machine::Unzip(half) => format!("unzip_{}", word(half)),
            Machine::Wide(op) => op.name().into(),
            Machine::Splat => "broadcast".into(),
            _ => word(op),
        };
        (name, String::new())
    }
}

impl Display for Printed<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (head, tail) = match self.op {
            Op::Const(Class::Vector, bits) => ("splat".into(), bits_and_float(bits)),
            Op::Const(Class::Scalar, bits) => ("scalar".into(), format!("{bits:X}")),
            Op::Lane(Class::Vector, op) => (op.name().into(), String::new()),
            Op::Lane(Class::Scalar, op) => (format!("scalar_{}", op.name()), String::new()),
            Op::Undefined => ("undefined".into(), String::new()),
            Op::Flow(op) => (flow(op), String::new()),
            Op::Logical(op) => self.logical(op),
            Op::Machine(op) => self.machine(op),
        };
        if let Some(result) = &self.result {
            write!(f, "{result} = ")?;
        }
        f.write_str(&head)?;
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
