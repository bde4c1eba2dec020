//! Prints a case as pseudo-code. The ops are the rows of `ops/table.rs`.

use std::fmt::{self, Debug, Display, Formatter};

use super::tree::{Access, Action, Case, Expr, Name, Statement, Term};
use crate::ops::Type;

impl Display for Name {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "t{}", self.0)
    }
}

impl Debug for Case {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "lanes: {:?}, {:?}", self.lane_rule, self.style)?;
        self.runs.iter().try_for_each(|run| writeln!(f, "{run:?}"))?;
        self.memories.iter().try_for_each(|(name, memory)| writeln!(f, "{name}: {memory:?}"))?;
        print_statements(f, &self.body, 0)
    }
}

fn print_statements(f: &mut Formatter<'_>, statements: &[Statement], indent: usize) -> fmt::Result {
    for statement in statements {
        write!(f, "{:indent$}{}", "", heading(statement))?;
        for (body, opening) in statement.bodies.iter().zip([" {", " else {"]) {
            writeln!(f, "{opening}")?;
            print_statements(f, body, indent + 4)?;
            write!(f, "{:indent$}}}", "")?;
        }
        writeln!(f)?;
    }
    Ok(())
}

fn heading(Statement { action, operands: x, .. }: &Statement) -> String {
    match *action {
        Action::Let(name) => format!("let {name} = {}", x[0]),
        Action::Declare(name) => format!("var {name} = {}", x[0]),
        Action::Global(name, ty) => format!("global {name}: {ty:?}"),
        Action::Set(name) => format!("{name} = {}", x[0]),
        Action::Store(access) => format!("{} = {}", place(access, x.get(1)), x[0]),
        Action::Atomic { op, access, result } => {
            let binding = result.map_or(String::new(), |[low, high]| format!("let [{low}, {high}] = "));
            let place = place(access, x.last());
            let integer = |i: usize| match access.width {
                8 => format!("[{}, {}]", x[2 * i], x[2 * i + 1]),
                _ => x[i].to_string(),
            };
            match op {
                Some(op) => format!("{binding}atomic {op:?} {place}, {}", integer(0)),
                None => format!("{binding}exchange {place} for {} if it is {}", integer(0), integer(1)),
            }
        }
        Action::If => format!("if {}", x[0]),
        Action::Block(label) => format!("block {label}"),
        Action::Loop(label) => format!("loop {label}"),
        Action::BreakIf(label) => format!("break {label} if {}", x[0]),
        Action::With { table, window } => format!("with {window} = {table}[{}]", x[0]),
        Action::InOrder => "in order".into(),
        Action::Barrier => "barrier".into(),
        Action::Fence => "fence".into(),
        Action::Assert => format!("assert {}", x[0]),
    }
}

fn place(Access { memory, stride, offset, width }: Access, index: Option<&Expr>) -> String {
    let start = index.map_or("own".into(), |index| format!("{index} * {stride}"));
    format!("{memory}.u{}[{start} + {offset}]", 8 * width)
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let operands = || self.operands.iter().map(Expr::to_string).collect::<Vec<_>>().join(", ");
        match self.term {
            Term::Constant(bits) => match self.ty {
                Type::Float => write!(f, "{:?}", f32::from_bits(bits as u32)),
                Type::Double => write!(f, "{:?}f64", f64::from_bits(bits)),
                Type::Mask => write!(f, "{}", bits != 0),
                _ if bits < 256 => write!(f, "{bits}"),
                _ => write!(f, "{bits:#X}"),
            },
            Term::Value(name) | Term::Get(name) => write!(f, "{name}"),
            Term::Builtin(builtin) => write!(f, "{builtin:?}"),
            Term::Size(name) => write!(f, "size({name})"),
            Term::Load(access) => write!(f, "{}", place(access, self.operands.first())),
            Term::Op(op) => write!(f, "{}({})", op.name, operands()),
            Term::Ballot => write!(f, "ballot({})", operands()),
            Term::Shuffle => write!(f, "shuffle({})", operands()),
            Term::Reduce(reduction, scope) => write!(f, "reduce({reduction:?}, {scope:?}, {})", operands()),
        }
    }
}
