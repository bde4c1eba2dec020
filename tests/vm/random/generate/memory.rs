//! Random loads, stores, atomics and barriers.
//!
//! Between two barriers each memory is under one [`Sharing`] rule, which keeps subgroups from racing. A
//! break or a divergent barrier can still put them out of step; the oracle then sets the run aside.

mod address;
mod declare;
mod streams;

use skvm::AtomicOp;

use self::address::Address;
use super::{Generator, Shape};
use crate::ops::Type;
use crate::random::tree::{Access, Action, Builtin, Expr, Name, Statement, Term};

const COMMUTATIVE_OPS: [AtomicOp; 8] = {
    use AtomicOp::*;
    [Add, And, Or, Xor, MinI32, MaxI32, MinU32, MaxU32]
};

#[derive(Clone, Copy)]
pub(super) struct Declared {
    name: Name,
    kind: Kind,
    /// In bytes; for a varying, those of an element.
    size: u32,
    /// Whether it can have 64-bit atomics.
    is_aligned_to_8: bool,
    sharing: Sharing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Varying,
    Immutable,
    Buffer,
    Table,
    Window,
    Workgroup,
    Private,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sharing {
    /// No other subgroup can see it.
    Free,
    ReadOnly,
    /// A lane touches only element `param(0) + base + lane × step`.
    PerLane {
        stride: u32,
        base: u32,
        step: u32,
    },
    /// A subgroup touches only its own run of elements, in any way.
    PerSubgroup {
        stride: u32,
        elements: u32,
    },
    /// Only this atomic, with its result unused.
    Counters {
        op: AtomicOp,
        are_64_bits: bool,
    },
    /// Any atomics that store, whose results show their order.
    Tickets,
    /// Only loads and stores that subgroups do in order.
    InOrder,
}

impl Declared {
    fn is_shared(&self) -> bool {
        matches!(self.kind, Kind::Buffer | Kind::Table | Kind::Window | Kind::Workgroup)
    }

    fn is_readable(&self) -> bool {
        self.kind != Kind::Table
            && !matches!(self.sharing, Sharing::Counters { .. } | Sharing::Tickets | Sharing::InOrder)
    }

    fn is_writable(&self) -> bool {
        self.is_readable() && self.sharing != Sharing::ReadOnly
    }
}

impl Generator {
    fn sharing_for(&mut self, memory: Declared) -> Sharing {
        if memory.kind == Kind::Immutable {
            return Sharing::ReadOnly;
        }
        if !memory.is_shared() || self.lanes <= 8 {
            return Sharing::Free;
        }
        let stride = self.dice.pick(&[1, 2, 4, 4, 4, 4, 8, 12, 16, 20]);
        let (base, step) =
            self.dice.pick(&[(0, 1), (0, 1), (0, 1), (!4, 1), (1, 2), (0, 3), (self.lanes, !0)]);
        let choices = [
            (3, Sharing::ReadOnly),
            (self.mix.atomics.min(4), Sharing::Tickets),
            (self.mix.atomics.min(3), Sharing::InOrder),
            (5, Sharing::PerLane { stride, base, step }),
            (3, Sharing::PerSubgroup { stride, elements: self.dice.pick(&[1, 4, 8, 11, 16]) }),
            (
                self.mix.atomics.min(4),
                Sharing::Counters {
                    op: self.dice.pick(&COMMUTATIVE_OPS),
                    are_64_bits: self.dice.percent(50),
                },
            ),
        ];
        self.dice.weighted(&choices)
    }

    fn pick_memory(&mut self, fits: impl Fn(&Declared) -> bool) -> Option<Declared> {
        let weight = |index, memory: Declared| match memory.kind {
            Kind::Window => 12,
            _ if index < 2 => 1,
            _ => 4,
        };
        let weighted =
            self.memories.iter().enumerate().map(|(index, &memory)| (weight(index, memory), memory));
        let choices: Vec<_> = weighted.filter(|(_, memory)| fits(memory)).collect();
        (!choices.is_empty()).then(|| self.dice.weighted(&choices))
    }

    /// Stores a word to an argument of its own.
    pub(super) fn output(&mut self, value: Expr) {
        self.declare_varying(4);
        let memory = self.memories.pop().expect("it was just declared").name;
        self.emit(Action::Store(Access { memory, stride: 0, offset: 0, width: 4 }), [value]);
    }

    pub(super) fn varying_input(&mut self) -> Expr {
        self.word_of(self.memories[0], [])
    }

    pub(super) fn uniform_input(&mut self) -> Expr {
        self.word_of(self.memories[1], [Expr::word(0)])
    }

    fn word_of(&mut self, memory: Declared, index: impl Into<Vec<Expr>>) -> Expr {
        let offset = 4 * self.dice.below(memory.size / 4);
        Expr::new(Type::Word, Term::Load(Access { memory: memory.name, stride: 0, offset, width: 4 }), index)
    }

    pub(super) fn size(&mut self) -> Expr {
        let memory = self.pick_memory(|memory| memory.kind != Kind::Varying).expect("there are uniforms");
        Expr::new(Type::Word, Term::Size(memory.name), [])
    }

    pub(super) fn load(&mut self, shape: Shape, depth: u32) -> Expr {
        let can_be_uniform = |memory: &Declared| {
            memory.kind != Kind::Varying && !matches!(memory.sharing, Sharing::PerLane { .. })
        };
        let fits =
            |memory: &Declared| memory.is_readable() && (shape > Shape::Uniform || can_be_uniform(memory));
        let memory = self.pick_memory(fits).expect("there are uniforms");
        let shape = shape.min(self.index_shape());
        let address = self.address(memory, shape, depth, false);
        Expr::new(Type::Word, Term::Load(self.fields(&address)[0]), Vec::from_iter(address.index))
    }

    /// An address whose index is computed once, here.
    fn shared_address(&mut self, fits: impl Fn(&Declared) -> bool) -> Address {
        let (memory, shape) = (self.pick_memory(fits).expect("there is a varying"), self.index_shape());
        let address = self.address(memory, shape, 2, false);
        Address { index: address.index.map(|index| self.temporary(index)), ..address }
    }

    pub(super) fn loads(&mut self) {
        let address = self.shared_address(Declared::is_readable);
        self.load_fields(&address);
    }

    fn load_fields(&mut self, address: &Address) {
        for access in self.fields(address) {
            self.let_(Expr::new(Type::Word, Term::Load(access), address.index.as_slice()), Shape::Varying);
        }
    }

    /// Stores, perhaps with loads of the same record before and after.
    pub(super) fn stores(&mut self) {
        let address = self.shared_address(Declared::is_writable);
        if self.dice.percent(25) {
            self.load_fields(&address);
        }
        let computes_first = self.dice.percent(70);
        let value = |this: &mut Self| {
            let shape = this.shape();
            let value = this.expr(Type::Word, shape, 1);
            if computes_first { this.temporary(value) } else { value }
        };
        let stores: Vec<_> = self.fields(&address).into_iter().map(|access| (access, value(self))).collect();
        for (access, value) in stores {
            if !self.labels.is_empty() && self.dice.percent(6) {
                self.break_();
            }
            self.emit(
                Action::Store(access),
                Vec::from_iter([value].into_iter().chain(address.index.clone())),
            );
        }
        if self.dice.percent(25) {
            self.load_fields(&address);
        }
    }

    pub(super) fn atomic(&mut self) {
        let has_whole_words = |memory: &Declared| match memory.sharing {
            Sharing::PerLane { stride, .. } | Sharing::PerSubgroup { stride, .. } => stride % 4 == 0,
            _ => true,
        };
        let fits =
            |memory: &Declared| memory.is_shared() && memory.kind != Kind::Table && has_whole_words(memory);
        let Some(memory) = self.pick_memory(fits) else { return self.stores() };
        let any_op =
            [None, Some(AtomicOp::Load), Some(AtomicOp::Exchange), Some(self.dice.pick(&COMMUTATIVE_OPS))];
        let (op, has_result) = match memory.sharing {
            Sharing::Counters { op, .. } => (Some(op), false),
            Sharing::ReadOnly => (Some(AtomicOp::Load), true),
            Sharing::Tickets => (any_op[self.dice.between(2, 3) as usize], self.dice.percent(70)),
            Sharing::InOrder => return self.update_in_order(memory),
            _ => (any_op[self.dice.below(6).min(3) as usize], self.dice.percent(70)),
        };
        let (shape, value_shape) = (self.index_shape(), self.shape());
        let address = self.address(memory, shape, 2, true);
        let access = self.fields(&address)[0];
        let access = self.perhaps_64_bits(memory, access);
        let index = address.index.expect("it is no varying");
        let words = 0..access.width / 4;
        let mut operands: Vec<_> =
            words.clone().map(|_| self.constant_or_expr(Type::Word, value_shape)).collect();
        if op.is_none() {
            for word in words {
                let field = Access { offset: access.offset + 4 * word, width: 4, ..access };
                let current = Expr::new(Type::Word, Term::Load(field), [index.clone()]);
                operands.push(if self.dice.percent(70) {
                    current
                } else {
                    self.leaf(Type::Word, value_shape)
                });
            }
        }
        operands.push(index);
        let result = has_result.then(|| [self.new_name(), self.new_name()]);
        self.emit(Action::Atomic { op, access, result }, operands);
        for name in result.into_iter().flatten().take(access.width as usize / 4) {
            self.bind(name, Type::Word, Shape::Varying, false);
        }
    }

    /// Loads a word that other subgroups change too, and stores a function of it whose order matters.
    fn update_in_order(&mut self, memory: Declared) {
        let access = Access { memory: memory.name, stride: 4, offset: 0, width: 4 };
        let index = self.leaf(Type::Word, Shape::Varying).with("and", 7);
        let addend = self.leaf(Type::Word, Shape::Varying);
        let (index, addend) = (self.temporary(index), self.temporary(addend));
        let old = Expr::new(Type::Word, Term::Load(access), [index.clone()]);
        let store =
            Statement::new(Action::Store(access), [Expr::op("add", [old.with("mul", 31), addend]), index]);
        self.statements.push(Statement {
            action: Action::InOrder,
            operands: Vec::new(),
            bodies: vec![vec![store]],
        });
    }

    /// Sometimes widens an atomic's access, where the memory's alignment and its sharing rule allow that.
    fn perhaps_64_bits(&mut self, memory: Declared, access: Access) -> Access {
        let widens = match memory.sharing {
            Sharing::Counters { are_64_bits, .. } => are_64_bits,
            Sharing::PerLane { stride, .. } | Sharing::PerSubgroup { stride, .. } if stride % 8 != 0 => false,
            _ => self.dice.percent(50),
        };
        if !widens || !memory.is_aligned_to_8 {
            return access;
        }
        // Workgroup memory needs only a word's alignment, so there neighbouring lanes' integers can overlap.
        if memory.kind == Kind::Workgroup && memory.sharing == Sharing::Free {
            return Access { width: 8, ..access };
        }
        let stride = if access.stride == 4 { 8 } else { access.stride & !7 };
        Access { stride, offset: access.offset & !7, width: 8, ..access }
    }

    pub(super) fn visit_table(&mut self) {
        let Some(table) = self.pick_memory(|memory| memory.kind == Kind::Table) else { return self.loads() };
        let (window, shape) = (self.new_name(), self.shape());
        let operands = vec![self.index(4, shape, 1)];
        self.memories.push(Declared { name: window, kind: Kind::Window, ..table });
        let body = self.region(|this| {
            this.dice.pick::<fn(&mut Self)>(&[Self::loads, Self::stores])(this);
            this.some_statements();
        });
        self.memories.pop();
        let action = Action::With { table: table.name, window };
        self.statements.push(Statement { action, operands, bodies: vec![body] });
    }

    /// A barrier, after which each memory may come under another rule.
    pub(super) fn barrier(&mut self) {
        if self.memories.iter().any(|memory| memory.kind == Kind::Window) || self.dice.percent(10) {
            return self.emit(Action::Fence, []);
        }
        if self.dice.percent(40) {
            return self.exchange();
        }
        if self.dice.percent(50) {
            self.stores();
        }
        self.emit(Action::Barrier, []);
        for index in 0..self.memories.len() {
            self.memories[index].sharing = self.sharing_for(self.memories[index]);
        }
        if self.dice.percent(50) {
            self.loads();
        }
    }

    /// Lanes store to words of their own, and after a barrier load those of other subgroups.
    fn exchange(&mut self) {
        let Some(memory) = self.pick_memory(|memory| matches!(memory.kind, Kind::Buffer | Kind::Workgroup))
        else {
            return self.emit(Action::Barrier, []);
        };
        let access = Access { memory: memory.name, stride: 4, offset: 0, width: 4 };
        let lane = Expr::builtin(Builtin::LaneId);
        let value = self.expr(Type::Word, Shape::Varying, 1);
        let value = self.temporary(value);
        self.emit(Action::Barrier, []);
        self.emit(Action::Store(access), [value, lane.clone()]);
        self.emit(Action::Barrier, []);
        let neighbour = match self.dice.below(4) {
            0 => Expr::word(self.dice.below(self.lanes)),
            1 => Expr::builtin(Builtin::Index).with("sub", 1),
            _ => lane.with(self.dice.pick(&["add", "sub", "xor"]), self.dice.pick(&[1, 4, 8, 9])),
        };
        self.let_(Expr::new(Type::Word, Term::Load(access), [neighbour]), Shape::Varying);
        self.emit(Action::Barrier, []);
    }

    /// Returns to the rules that held when the region began, as the code after it and its next trip expect.
    pub(super) fn restore_sharing(&mut self, before: Vec<Declared>) {
        if before.iter().zip(&self.memories).any(|(before, now)| before.sharing != now.sharing) {
            self.emit(Action::Barrier, []);
        }
        self.memories = before;
    }

    /// Reads back some of the memory that vanishes with the run.
    pub(super) fn observe_own_memories(&mut self) {
        for memory in self.memories.clone() {
            let index = match memory.kind {
                Kind::Private => Expr::word(0),
                Kind::Workgroup => Expr::builtin(Builtin::LaneId),
                _ => continue,
            };
            if memory.kind == Kind::Workgroup && self.lanes > 8 {
                self.emit(Action::Barrier, []);
            }
            for word in 0..self.dice.below(6) {
                let offset = 4 * word * if memory.kind == Kind::Workgroup { self.lanes } else { 1 };
                let access = Access { memory: memory.name, stride: 4, offset, width: 4 };
                self.observe(Expr::new(Type::Word, Term::Load(access), [index.clone()]));
            }
        }
    }
}
