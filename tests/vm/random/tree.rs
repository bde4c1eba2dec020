//! A test case: a program as a tree, the memory that it works on, and the runs to make.

use std::ops::Range;

use skvm::{AtomicOp, Reduction, Scope};

use crate::dice::Dice;
use crate::ops::{Op, Type};

/// A value, variable, label or memory. Each is defined once.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Name(pub u32);

#[derive(Clone)]
pub struct Case {
    pub lane_rule: LaneRule,
    pub style: Style,
    pub memories: Vec<(Name, Memory)>,
    pub body: Vec<Statement>,
    pub runs: Vec<Run>,
    /// Every argument is a range of one arena, so buffers can overlap and a stray store shows.
    pub arena_size: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneRule {
    Any,
    WholeSubgroups,
    SubgroupsInFours,
    Exactly(u32),
}

/// Ways of recording a program that don't change what it means.
#[derive(Clone, Copy, Debug, Default)]
pub struct Style {
    /// A varying is declared as a buffer and indexed by the lane, as in a shader.
    pub has_no_varyings: bool,
    /// The program is recorded as a `Routine` and replayed.
    pub is_replayed: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub lanes: u32,
    pub params: [u32; 4],
    pub data_seed: u64,
}

#[derive(Clone, Debug)]
pub enum Memory {
    Varying { start: usize, element_size: u32 },
    Uniforms { range: Range<usize>, min_size: u32 },
    Buffer { range: Range<usize>, min_size: u32 },
    Table(Vec<Range<usize>>),
    Constants(Vec<u8>),
    Workgroup { size: u32 },
    Private { words: u32 },
}

/// `width` bytes at `index × stride + offset`. The index is the last operand; a varying has none.
#[derive(Clone, Copy)]
pub struct Access {
    pub memory: Name,
    pub stride: u32,
    pub offset: u32,
    pub width: u32,
}

#[derive(Clone)]
pub struct Expr {
    pub ty: Type,
    pub term: Term,
    pub operands: Vec<Expr>,
}

#[derive(Clone, Copy)]
pub enum Term {
    Constant(u64),
    Value(Name),
    Get(Name),
    Builtin(Builtin),
    Size(Name),
    Load(Access),
    Op(&'static Op),
    Ballot,
    Shuffle,
    Reduce(Reduction, Scope),
}

#[derive(Clone, Copy, Debug)]
pub enum Builtin {
    LaneId,
    LaneCount,
    Index,
    SubgroupLane,
    FirstActiveLane,
    Param(usize),
}

#[derive(Clone)]
pub struct Statement {
    pub action: Action,
    pub operands: Vec<Expr>,
    /// One for a region, and two for an `if` with an `else`.
    pub bodies: Vec<Vec<Statement>>,
}

#[derive(Clone, Copy)]
pub enum Action {
    Let(Name),
    Declare(Name),
    /// Declares a variable that starts the program as zero.
    Global(Name, Type),
    Set(Name),
    Store(Access),
    /// `None` is a compare-exchange, whose operands are the value and what is expected. Each takes two operands,
    /// low word first, if the access is 8 bytes wide.
    Atomic {
        op: Option<AtomicOp>,
        access: Access,
        /// The low and the high word of what the memory held. A word's high word is zero.
        result: Option<[Name; 2]>,
    },
    If,
    Block(Name),
    Loop(Name),
    BreakIf(Name),
    With {
        table: Name,
        window: Name,
    },
    InOrder,
    Barrier,
    Fence,
    Assert,
}

impl Expr {
    pub fn new(ty: Type, term: Term, operands: impl Into<Vec<Expr>>) -> Self {
        Expr { ty, term, operands: operands.into() }
    }

    pub fn constant(ty: Type, bits: u64) -> Self {
        Expr::new(ty, Term::Constant(bits), [])
    }

    pub fn word(x: u32) -> Self {
        Expr::constant(Type::Word, x.into())
    }

    pub fn builtin(builtin: Builtin) -> Self {
        Expr::new(Type::Word, Term::Builtin(builtin), [])
    }

    pub fn op(name: &str, operands: impl Into<Vec<Expr>>) -> Self {
        let op = Op::named(name);
        Expr::new(op.result, Term::Op(op), operands)
    }

    /// `name(self, constant)`
    pub fn with(self, name: &str, constant: u32) -> Self {
        Expr::op(name, [self, Expr::word(constant)])
    }
}

impl Statement {
    pub fn new(action: Action, operands: impl Into<Vec<Expr>>) -> Self {
        Statement { action, operands: operands.into(), bodies: Vec::new() }
    }
}

impl Case {
    pub fn memory(&self, name: Name) -> Option<&Memory> {
        self.memories.iter().find(|(declared, _)| *declared == name).map(|(_, memory)| memory)
    }

    /// The width of its widest atomic, or 4 if it has none.
    pub fn atomic_alignment(&self) -> usize {
        fn widest(statements: &[Statement]) -> usize {
            let within = |statement: &Statement| match statement.action {
                Action::Atomic { access, .. } => access.width as usize,
                _ => statement.bodies.iter().map(|body| widest(body)).fold(4, usize::max),
            };
            statements.iter().map(within).fold(4, usize::max)
        }
        widest(&self.body)
    }

    /// What the arena holds before `run`.
    pub fn arena(&self, run: &Run) -> Vec<u32> {
        let mut dice = Dice(run.data_seed);
        let mut word = || if dice.percent(35) { dice.float().to_bits() } else { dice.word() };
        (0..self.arena_size.div_ceil(4)).map(|_| word()).collect()
    }
}

impl Memory {
    /// The parts of the arena that it names in a run of this many lanes.
    pub fn ranges(&self, lanes: u32) -> Vec<Range<usize>> {
        let range = match self {
            &Memory::Varying { start, element_size } => start..start + (element_size * lanes) as usize,
            Memory::Uniforms { range, .. } | Memory::Buffer { range, .. } => range.clone(),
            Memory::Table(ranges) => return ranges.clone(),
            Memory::Constants(_) | Memory::Workgroup { .. } | Memory::Private { .. } => return Vec::new(),
        };
        Vec::from([range])
    }
}
