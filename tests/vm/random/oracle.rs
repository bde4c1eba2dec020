//! The plainest evaluator of a tree. It shares no code with the crate.
//!
//! Eight lanes go through the tree in lockstep. Each subgroup is a coroutine that yields at a barrier.

mod memory;

use std::array::from_fn;
use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::task::{Context, Poll, Waker};

use skvm::{AtomicOp, Reduction, Scope};

use self::memory::{SharedMemory, Use};
use super::tree::{Access, Action, Builtin, Case, Expr, Memory, Name, Run, Statement, Term};
use crate::ops::Op;

/// How many statements a subgroup may execute.
const FUEL: u32 = 20_000;

/// What a run must do.
pub enum Verdict {
    /// Finish, and leave the arena like this.
    Leaves(Vec<u8>),
    FailsAssertion,
    /// Anything: subgroups touch the same byte between barriers, in ways whose order matters.
    Races,
    /// The oracle gave up.
    TakesTooLong,
}

pub fn judge(case: &Case, run: &Run) -> Verdict {
    let workgroup = Workgroup {
        case,
        run,
        memory: RefCell::new(SharedMemory::new(case, run)),
        has_failed_assertion: Cell::new(false),
        is_out_of_fuel: Cell::new(false),
    };
    let start = |first_lane| Box::pin(Subgroup::new(&workgroup, first_lane).run_to_end());
    let mut waiting: Vec<_> = (0..run.lanes).step_by(8).map(start).collect();
    while !waiting.is_empty() {
        waiting.retain_mut(|subgroup| {
            subgroup.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending()
        });
        workgroup.memory.borrow_mut().pass_barrier();
    }
    match workgroup.memory.borrow().arena_unless_raced() {
        _ if workgroup.is_out_of_fuel.get() => Verdict::TakesTooLong,
        None => Verdict::Races,
        Some(_) if workgroup.has_failed_assertion.get() => Verdict::FailsAssertion,
        Some(arena) => Verdict::Leaves(arena),
    }
}

struct Workgroup<'a> {
    case: &'a Case,
    run: &'a Run,
    memory: RefCell<SharedMemory>,
    has_failed_assertion: Cell<bool>,
    is_out_of_fuel: Cell<bool>,
}

/// The bits of a value in each lane.
type Lanes = [u64; 8];

/// A bit for each lane.
type LaneSet = u8;

struct Subgroup<'a> {
    workgroup: &'a Workgroup<'a>,
    first_lane: u32,
    active: LaneSet,
    /// The lanes that have broken to each label.
    broken: HashMap<Name, LaneSet>,
    values: HashMap<Name, Lanes>,
    /// The table that each window looks into, and at which buffer.
    windows: HashMap<Name, (Name, u64)>,
    fuel: u32,
    is_in_order: bool,
}

impl<'a> Subgroup<'a> {
    fn new(workgroup: &'a Workgroup<'a>, first_lane: u32) -> Self {
        let active = lanes_where(|lane| first_lane + (lane as u32) < workgroup.run.lanes);
        let (broken, values, windows) = Default::default();
        Subgroup { workgroup, first_lane, active, broken, values, windows, fuel: FUEL, is_in_order: false }
    }

    async fn run_to_end(mut self) {
        self.run(&self.workgroup.case.body).await;
    }

    async fn run(&mut self, statements: &[Statement]) {
        for statement in statements {
            if self.may_go_on() {
                Box::pin(self.execute(statement)).await;
            }
        }
    }

    fn may_go_on(&mut self) -> bool {
        self.fuel = self.fuel.saturating_sub(1);
        if self.fuel == 0 {
            self.workgroup.is_out_of_fuel.set(true);
        }
        self.active != 0 && self.fuel > 0
    }

    async fn execute(&mut self, Statement { action, operands, bodies }: &Statement) {
        let x = self.operands(operands);
        match *action {
            Action::Let(name) | Action::Declare(name) | Action::Set(name) => self.assign(name, x[0]),
            Action::Global(name, _) => self.assign(name, [0; 8]),
            Action::Store(access) => {
                self.update(access, &x, Use::Exclusive, |lane, _| x[0][lane]);
            }
            Action::Atomic { op, access, result } => {
                let usage = if op == Some(AtomicOp::Load) { Use::Read } else { Use::Atomic };
                let old = self.update(access, &x, usage, |lane, old| {
                    let integer = |i: usize| match access.width {
                        8 => x[2 * i + 1][lane] << 32 | x[2 * i][lane],
                        _ => x[i][lane],
                    };
                    match op {
                        Some(op) => after_atomic(op, access.width, old, integer(0)),
                        None if old == integer(1) => integer(0),
                        None => old,
                    }
                });
                if let Some([low, high]) = result {
                    self.assign(low, old.map(|old| old & 0xFFFF_FFFF));
                    self.assign(high, old.map(|old| old >> 32));
                }
            }
            Action::If => {
                let then = self.active_where(x[0]);
                let groups = [(then, bodies.first()), (self.active & !then, bodies.get(1))];
                let mut arrived = 0;
                for (lanes, body) in groups {
                    self.active = lanes;
                    self.run(body.map_or(&[], Vec::as_slice)).await;
                    arrived |= self.active;
                }
                self.active = arrived;
            }
            Action::Block(label) => {
                self.run(&bodies[0]).await;
                self.active |= self.broken.remove(&label).unwrap_or(0);
            }
            Action::Loop(label) => {
                while self.may_go_on() {
                    self.run(&bodies[0]).await;
                }
                self.active = self.broken.remove(&label).unwrap_or(0);
            }
            Action::BreakIf(label) => {
                let leaving = self.active_where(x[0]);
                *self.broken.entry(label).or_default() |= leaving;
                self.active &= !leaving;
            }
            Action::With { table, window } => {
                let (mut unvisited, mut arrived) = (self.active, 0);
                while let Some(lowest) = members(unvisited).next() {
                    self.windows.insert(window, (table, x[0][lowest]));
                    self.active = unvisited & lanes_where(|lane| x[0][lane] == x[0][lowest]);
                    unvisited &= !self.active;
                    self.run(&bodies[0]).await;
                    arrived |= self.active;
                }
                self.active = arrived;
            }
            Action::InOrder => {
                let was_in_order = std::mem::replace(&mut self.is_in_order, true);
                self.run(&bodies[0]).await;
                self.is_in_order = was_in_order;
            }
            Action::Barrier => yield_once().await,
            Action::Fence => {}
            Action::Assert => {
                if self.active_where(x[0]) != self.active {
                    self.workgroup.has_failed_assertion.set(true);
                }
            }
        }
    }

    fn assign(&mut self, name: Name, value: Lanes) {
        let lanes = self.values.entry(name).or_default();
        members(self.active).for_each(|lane| lanes[lane] = value[lane]);
    }

    fn active_where(&self, condition: Lanes) -> LaneSet {
        self.active & lanes_where(|lane| condition[lane] != 0)
    }

    /// `x` in the active lanes, and `filler` in the others.
    fn active_or(&self, x: Lanes, filler: u64) -> Lanes {
        from_fn(|lane| if self.active >> lane & 1 == 1 { x[lane] } else { filler })
    }

    fn operands(&self, operands: &[Expr]) -> Vec<Lanes> {
        operands.iter().map(|operand| self.evaluate(operand)).collect()
    }

    fn evaluate(&self, expr: &Expr) -> Lanes {
        let x = self.operands(&expr.operands);
        match expr.term {
            Term::Constant(bits) => [bits; 8],
            Term::Value(name) | Term::Get(name) => self.values[&name],
            Term::Builtin(builtin) => from_fn(|lane| self.builtin(builtin, lane as u32).into()),
            Term::Size(name) => match self.workgroup.case.memory(name) {
                Some(Memory::Table(buffers)) => [buffers.len() as u64; 8],
                _ => [self.bytes_of(name, 0).len() as u64; 8],
            },
            Term::Load(access) => self.update(access, &x, Use::Read, |_, old| old),
            Term::Op(op) => from_fn(|lane| {
                let operands: [u64; 3] = from_fn(|i| x.get(i).map_or(0, |operand| operand[lane]));
                (op.meaning)(&operands[..x.len()])
            }),
            Term::Ballot => [self.active_where(x[0]).into(); 8],
            Term::Shuffle => x[1].map(|source| self.active_or(x[0], 0)[source as usize % 8]),
            Term::Reduce(reduction, scope) => self.reduce(reduction, scope, x[0]),
        }
    }

    fn builtin(&self, builtin: Builtin, lane: u32) -> u32 {
        let run = self.workgroup.run;
        match builtin {
            Builtin::LaneId => self.first_lane + lane,
            Builtin::LaneCount => run.lanes,
            Builtin::Index => run.lanes.wrapping_sub(self.first_lane + lane),
            Builtin::SubgroupLane => lane,
            Builtin::FirstActiveLane => self.active.trailing_zeros(),
            Builtin::Param(i) => run.params[i],
        }
    }

    fn reduce(&self, reduction: Reduction, scope: Scope, x: Lanes) -> Lanes {
        let (op, identity) = op_and_identity(reduction);
        let x = self.active_or(x, identity);
        let ignores_nan = matches!(reduction, Reduction::MinF32 | Reduction::MaxF32);
        let x = x.map(|x| if ignores_nan && f32::from_bits(x as u32).is_nan() { identity } else { x });
        from_fn(|lane| {
            let span = match scope {
                Scope::Subgroup => 0..8,
                Scope::Cluster(size) => {
                    let start = lane - lane % size as usize;
                    start..start + size as usize
                }
                Scope::Inclusive => 0..lane + 1,
                Scope::Exclusive => 0..lane,
                _ => panic!("{scope:?} is new to the oracle"),
            };
            combine(op, &x[span]).unwrap_or(identity)
        })
    }

    /// Where a lane's view of a memory lies in the shared memory.
    fn bytes_of(&self, name: Name, lane: usize) -> std::ops::Range<usize> {
        let (name, buffer) = self.windows.get(&name).copied().unwrap_or((name, 0));
        self.workgroup.memory.borrow().locate(name, buffer as usize, self.first_lane as usize + lane)
    }

    /// Each active lane in turn replaces what `access` finds by `change(lane, old)`. Returns the old values.
    fn update(&self, access: Access, x: &[Lanes], usage: Use, change: impl Fn(usize, u64) -> u64) -> Lanes {
        let is_varying = matches!(self.workgroup.case.memory(access.memory), Some(Memory::Varying { .. }));
        let usage = if self.is_in_order { Use::InOrder } else { usage };
        let mut old = [0; 8];
        for lane in members(self.active) {
            let bytes = self.bytes_of(access.memory, lane);
            let index = if is_varying { 0 } else { x[x.len() - 1][lane] };
            let address = index * u64::from(access.stride) + u64::from(access.offset);
            if address + u64::from(access.width) <= bytes.len() as u64 {
                let start = bytes.start + address as usize;
                let (bytes, mut memory) =
                    (start..start + access.width as usize, self.workgroup.memory.borrow_mut());
                old[lane] = memory.update(bytes, self.first_lane, usage, |old| change(lane, old));
            }
        }
        old
    }
}

fn lanes_where(test: impl Fn(usize) -> bool) -> LaneSet {
    (0..8).filter(|&lane| test(lane)).map(|lane| 1 << lane).sum()
}

fn members(lanes: LaneSet) -> impl Iterator<Item = usize> {
    (0..8).filter(move |lane| lanes >> lane & 1 == 1)
}

async fn yield_once() {
    let mut has_yielded = false;
    std::future::poll_fn(|_| {
        if std::mem::replace(&mut has_yielded, true) { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
}

/// Only the low `width` bytes of the result are stored.
fn after_atomic(op: AtomicOp, width: u32, old: u64, operand: u64) -> u64 {
    let signed = |integer: u64| if width == 8 { integer as i64 } else { i64::from(integer as i32) };
    match op {
        AtomicOp::Load => old,
        AtomicOp::Exchange => operand,
        AtomicOp::Add => old.wrapping_add(operand),
        AtomicOp::And => old & operand,
        AtomicOp::Or => old | operand,
        AtomicOp::Xor => old ^ operand,
        AtomicOp::MinI32 => signed(old).min(signed(operand)) as u64,
        AtomicOp::MaxI32 => signed(old).max(signed(operand)) as u64,
        AtomicOp::MinU32 => old.min(operand),
        AtomicOp::MaxU32 => old.max(operand),
        _ => panic!("{op:?} is new to the oracle"),
    }
}

fn op_and_identity(reduction: Reduction) -> (&'static Op, u64) {
    let (name, identity) = match reduction {
        Reduction::AddI32 => ("add", 0),
        Reduction::MulI32 => ("mul", 1),
        Reduction::MinI32 => ("min_i32", 0x7FFF_FFFF),
        Reduction::MaxI32 => ("max_i32", 0x8000_0000),
        Reduction::MinU32 => ("min", u32::MAX),
        Reduction::MaxU32 => ("max", 0),
        Reduction::AddF32 => ("add_f32", 0),
        Reduction::MulF32 => ("mul_f32", 1f32.to_bits()),
        Reduction::MinF32 => ("min_f32", f32::INFINITY.to_bits()),
        Reduction::MaxF32 => ("max_f32", f32::NEG_INFINITY.to_bits()),
        Reduction::And => ("and", u32::MAX),
        Reduction::Or => ("or", 0),
        Reduction::Xor => ("xor", 0),
        _ => panic!("{reduction:?} is new to the oracle"),
    };
    (Op::named(name), identity.into())
}

/// Combines neighbours, then pairs, then fours. Of two zeros, a minimum or maximum keeps the higher lane's.
fn combine(op: &Op, lanes: &[u64]) -> Option<u64> {
    if lanes.len() < 2 {
        return lanes.first().copied();
    }
    let (low, high) = lanes.split_at(lanes.len().next_power_of_two() / 2);
    Some((op.meaning)(&[combine(op, high)?, combine(op, low)?]))
}
