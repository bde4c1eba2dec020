//! Records a tree on a Builder, one call for each node.

use std::cell::RefCell;
use std::collections::HashMap;

use skvm::math::U64;
use skvm::{Block, BufferTable, Builder, Mask, Place, Routine, U32, Var};

use super::tree::{Access, Action, Builtin, Case, Expr, LaneRule, Memory, Name, Statement, Style, Term};
use crate::ops::{Recorded, Type};

pub fn record(case: &Case) -> Builder {
    let b = Builder::new();
    match case.lane_rule {
        LaneRule::Any => {}
        LaneRule::SubgroupsInFours => b.require_subgroups_in_fours(),
        LaneRule::WholeSubgroups => b.require_whole_subgroups(),
        LaneRule::Exactly(count) => b.require_lane_count(count),
    }
    if case.style.is_replayed {
        let routine = Routine::record(|b, []| {
            record_on(b, case);
            []
        });
        let [] = routine.expect("the program is valid").replay(&b, []);
    } else {
        record_on(&b, case);
    }
    b
}

fn record_on(b: &Builder, case: &Case) {
    let recorder = Recorder { b, names: RefCell::default() };
    for (name, memory) in &case.memories {
        recorder.define(*name, recorder.declare(memory, case.style));
    }
    recorder.statements(&case.body);
}

struct Recorder<'b> {
    b: &'b Builder,
    names: RefCell<HashMap<Name, Named<'b>>>,
}

#[derive(Clone, Copy)]
enum Named<'b> {
    Value(Recorded<'b>),
    WordVariable(Var<'b, U32<'b>>),
    MaskVariable(Var<'b, Mask<'b>>),
    Label(Block<'b>),
    Varying(Place<'b>),
    Memory(skvm::Memory<'b>),
    Table(BufferTable<'b>),
}

impl<'b> Recorder<'b> {
    fn define(&self, name: Name, meaning: Named<'b>) {
        self.names.borrow_mut().insert(name, meaning);
    }

    fn look_up(&self, name: Name) -> Named<'b> {
        self.names.borrow()[&name]
    }

    fn declare(&self, memory: &Memory, style: Style) -> Named<'b> {
        Named::Memory(match *memory {
            Memory::Varying { element_size, .. } if style.has_no_varyings => {
                return Named::Varying(self.b.buffer().index(self.b.lane_id(), element_size));
            }
            Memory::Varying { element_size, .. } => return Named::Varying(self.b.varying(element_size)),
            Memory::Table(_) => return Named::Table(self.b.buffer_table()),
            Memory::Uniforms { min_size, .. } => self.b.uniforms(min_size),
            Memory::Buffer { min_size: 0, .. } => self.b.buffer(),
            Memory::Buffer { min_size, .. } => self.b.buffer_with_min_size(min_size),
            Memory::Constants(ref bytes) => self.b.constants(bytes),
            Memory::Workgroup { size } => self.b.workgroup_memory(size),
            Memory::Private { words } => self.b.private_memory(words),
        })
    }

    fn statements(&self, statements: &[Statement]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&self, statement: &Statement) {
        let b = self.b;
        let x = self.operands(&statement.operands);
        let body = |i: usize| self.statements(&statement.bodies[i]);
        let body_with = |name, meaning| {
            self.define(name, meaning);
            body(0);
        };
        match statement.action {
            Action::Let(name) => self.define(name, Named::Value(x[0])),
            Action::Declare(name) => match x[0] {
                Recorded::Mask(initial) => self.define(name, Named::MaskVariable(b.var(initial))),
                initial => self.define(name, Named::WordVariable(b.var(initial.word()))),
            },
            Action::Global(name, Type::Mask) => self.define(name, Named::MaskVariable(b.global_var())),
            Action::Global(name, _) => self.define(name, Named::WordVariable(b.global_var())),
            Action::Set(name) => match self.look_up(name) {
                Named::WordVariable(variable) => variable.set(x[0].word()),
                Named::MaskVariable(variable) => variable.set(x[0].mask()),
                _ => panic!("{name} is not a variable"),
            },
            Action::Store(access) => {
                let store = [Place::store8, Place::store16, Place::store32][access.width as usize / 2];
                store(self.place(access, &x), x[0].word());
            }
            Action::Atomic { op, access, result } => {
                let place = self.place(access, &x);
                let double = |i: usize| U64::from_words([x[2 * i].word(), x[2 * i + 1].word()]);
                let old = match (op, access.width) {
                    (Some(op), 8) => place.atomic64(op, double(0)).to_words(),
                    (None, 8) => place.compare_exchange64(double(1), double(0)).to_words(),
                    (Some(op), _) => [place.atomic(op, x[0].word()), b.u32(0)],
                    (None, _) => [place.compare_exchange(x[1].word(), x[0].word()), b.u32(0)],
                };
                for (name, word) in result.into_iter().flatten().zip(old) {
                    self.define(name, Named::Value(Recorded::Word(word)));
                }
            }
            Action::If if statement.bodies.len() == 1 => b.if_(x[0].mask(), || body(0)),
            Action::If => b.if_else(x[0].mask(), || body(0), || body(1)),
            Action::Block(label) => b.block(|block| body_with(label, Named::Label(block))),
            Action::Loop(label) => b.loop_(|exit| body_with(label, Named::Label(exit))),
            Action::BreakIf(label) => {
                let Named::Label(block) = self.look_up(label) else { panic!("{label} is not a label") };
                block.break_if(x[0].mask());
            }
            Action::With { table, window } => {
                let Named::Table(table) = self.look_up(table) else { panic!("{table} is not a table") };
                table.with(x[0].word(), |buffer| body_with(window, Named::Memory(buffer)));
            }
            Action::InOrder => b.in_order(|| body(0)),
            Action::Barrier => b.barrier(),
            Action::Fence => b.fence(),
            Action::Assert => b.assert_true(x[0].mask()),
        }
    }

    fn operands(&self, operands: &[Expr]) -> Vec<Recorded<'b>> {
        operands.iter().map(|operand| self.expr(operand)).collect()
    }

    fn expr(&self, expr: &Expr) -> Recorded<'b> {
        let b = self.b;
        let x = self.operands(&expr.operands);
        Recorded::Word(match expr.term {
            Term::Constant(bits) => return Recorded::constant(b, expr.ty, bits),
            Term::Op(op) => return (op.record)(&x),
            Term::Value(name) | Term::Get(name) | Term::Size(name) => match self.look_up(name) {
                Named::Value(value) => return value,
                Named::MaskVariable(variable) => return Recorded::Mask(variable.get()),
                Named::WordVariable(variable) => variable.get(),
                Named::Memory(memory) => memory.size(),
                Named::Table(table) => table.count(),
                _ => panic!("{name} has no value"),
            },
            Term::Builtin(Builtin::LaneId) => b.lane_id(),
            Term::Builtin(Builtin::LaneCount) => b.lane_count(),
            Term::Builtin(Builtin::Index) => b.index().as_u32(),
            Term::Builtin(Builtin::SubgroupLane) => b.subgroup_lane(),
            Term::Builtin(Builtin::FirstActiveLane) => b.first_active_lane(),
            Term::Builtin(Builtin::Param(i)) => b.param(i),
            Term::Load(access) => [Place::load8, Place::load16, Place::load32][access.width as usize / 2](
                self.place(access, &x),
            ),
            Term::Ballot => b.ballot(x[0].mask()),
            Term::Shuffle if expr.ty == Type::Mask => {
                return Recorded::Mask(b.shuffle(x[0].mask(), x[1].word()));
            }
            Term::Shuffle => b.shuffle(x[0].word(), x[1].word()),
            Term::Reduce(reduction, scope) => b.reduce(reduction, scope, x[0].word()),
        })
    }

    fn place(&self, access: Access, operands: &[Recorded<'b>]) -> Place<'b> {
        let place = match self.look_up(access.memory) {
            Named::Varying(place) => place,
            Named::Memory(memory) => memory.index(operands[operands.len() - 1].word(), access.stride),
            _ => panic!("{} is not a memory", access.memory),
        };
        place.offset(access.offset)
    }
}
