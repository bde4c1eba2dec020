//! Random memories, addresses, loads, stores, atomics and barriers.
//!
//! Between two barriers each memory is under one [`Sharing`] rule, which keeps subgroups from racing. A
//! break or a divergent barrier can still put them out of step; the oracle then sets the run aside.

use std::ops::Range;

use skvm::AtomicOp;

use super::{Generator, Shape};
use crate::ops::Type;
use crate::random::tree::{Access, Action, Builtin, Expr, Memory, Name, Statement, Term};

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
    Counters(AtomicOp),
}

impl Declared {
    fn is_shared(&self) -> bool {
        matches!(self.kind, Kind::Buffer | Kind::Table | Kind::Window | Kind::Workgroup)
    }

    fn is_readable(&self) -> bool {
        self.kind != Kind::Table && !matches!(self.sharing, Sharing::Counters(_))
    }

    fn is_writable(&self) -> bool {
        self.is_readable() && self.sharing != Sharing::ReadOnly
    }
}

/// An index, and a record at it whose fields can be accessed.
struct Address {
    memory: Name,
    index: Option<Expr>,
    stride: u32,
    /// The offsets that may be touched.
    extent: Range<u32>,
    is_aligned: bool,
}

impl Generator {
    pub(super) fn declare_memories(&mut self) {
        let input_size = self.dice.pick(&[4, 8, 12, 16]);
        self.declare_varying(input_size);
        self.declare_uniforms(32);
        for _ in 0..self.dice.between(1, 4) * u32::from(self.mix.memory + self.mix.atomics > 0) {
            let size = self.memory_size();
            let prefers_workgroup = self.dice.percent(8 * self.mix.barriers.min(6));
            match self.dice.below(12) {
                _ if prefers_workgroup => self.add(Memory::Workgroup { size }, Kind::Workgroup, size),
                0 | 1 => {
                    let element_size = self.dice.pick(&[1, 2, 3, 4, 4, 6, 8, 12, 16, 20, 32]);
                    self.declare_varying(element_size);
                }
                2 => self.declare_uniforms(size),
                3 => {
                    let bytes = (0..size.min(48)).map(|_| self.dice.bits() as u8).collect();
                    self.add(Memory::Constants(bytes), Kind::Immutable, size.min(48));
                }
                4 => self.add(Memory::Workgroup { size }, Kind::Workgroup, size),
                5 | 6 => {
                    let words = self.dice.below(10);
                    self.add(Memory::Private { words }, Kind::Private, 4 * words);
                }
                7 => {
                    let buffers =
                        (0..self.dice.below(5)).map(|i| self.buffer_range(size / (1 + i % 2))).collect();
                    self.add(Memory::Table(buffers), Kind::Table, size);
                }
                _ => {
                    let range = self.buffer_range(size);
                    self.add(Memory::Buffer(range), Kind::Buffer, size);
                }
            }
        }
    }

    fn memory_size(&mut self) -> u32 {
        match self.dice.below(10) {
            0 => self.dice.below(9),
            1 | 2 => self.dice.below(16 * self.lanes + 64),
            3 | 4 => self.lanes * self.dice.pick(&[1, 2, 4, 8, 12, 16]),
            5 => 32 << self.dice.below(5),
            _ => 4 * self.dice.below(4 * self.lanes + 40),
        }
    }

    fn declare_varying(&mut self, element_size: u32) {
        let start = self.allocate(element_size * self.lanes, false).start;
        self.add(Memory::Varying { start, element_size }, Kind::Varying, element_size);
    }

    fn declare_uniforms(&mut self, size: u32) {
        let (range, min_size) = (self.allocate(size, false), self.dice.pick(&[0, size / 2, size, size]));
        self.add(Memory::Uniforms { range, min_size }, Kind::Immutable, size);
    }

    fn add(&mut self, memory: Memory, kind: Kind, size: u32) {
        let name = self.new_name();
        let mut declared = Declared { name, kind, size, sharing: Sharing::Free };
        declared.sharing = self.sharing_for(declared);
        self.case.memories.push((name, memory));
        self.memories.push(declared);
    }

    /// Takes a new range of the arena, with a gap on each side where a stray store would show.
    fn allocate(&mut self, size: u32, needs_alignment: bool) -> Range<usize> {
        let skew = if needs_alignment || self.dice.percent(80) {
            4 * self.dice.below(8)
        } else {
            self.dice.below(32)
        };
        let start = self.case.arena_size.next_multiple_of(4) + 32 + skew as usize;
        self.case.arena_size = start + size as usize + 32;
        start..start + size as usize
    }

    /// A new range, or one that overlaps the previous buffer.
    fn buffer_range(&mut self, size: u32) -> Range<usize> {
        let previous = self.case.memories.iter().rev().find_map(|(_, memory)| match memory {
            Memory::Buffer(range) => Some(range.clone()),
            _ => None,
        });
        match previous {
            Some(range) if self.dice.percent(if self.lanes > 8 { 5 } else { 60 }) => {
                range.start + 4 * self.dice.below(3).min(range.len() as u32 / 4) as usize..range.end
            }
            _ => self.allocate(size, self.mix.atomics > 0),
        }
    }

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
            (5, Sharing::PerLane { stride, base, step }),
            (3, Sharing::PerSubgroup { stride, elements: self.dice.pick(&[1, 4, 8, 11, 16]) }),
            (self.mix.atomics.min(4), Sharing::Counters(self.dice.pick(&COMMUTATIVE_OPS))),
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

    fn address(&mut self, memory: Declared, shape: Shape, depth: u32, needs_alignment: bool) -> Address {
        let is_aligned = needs_alignment || memory.kind == Kind::Private;
        let lane = Expr::builtin(Builtin::LaneId);
        let (index, stride, extent) = match memory.sharing {
            _ if memory.kind == Kind::Varying => (None, 0, 0..memory.size),
            Sharing::PerLane { stride, base, step } => {
                let base = Expr::builtin(Builtin::Param(0)).with("add", base);
                (Some(Expr::op("add", [base, lane.with("mul", step)])), stride, 0..stride)
            }
            Sharing::PerSubgroup { stride, elements } => {
                let within = self.index(elements, shape, depth).with("rem", elements);
                (
                    Some(Expr::op("add", [lane.with("shr", 3).with("mul", elements), within])),
                    stride,
                    0..stride,
                )
            }
            Sharing::Free | Sharing::ReadOnly | Sharing::Counters(_) => {
                let (stride, start) = self.stride_and_offset(memory.size, is_aligned);
                let index = self.index(memory.size / stride.max(1), shape, depth);
                (Some(index), stride, start..start + stride.clamp(4, 24) + self.dice.pick(&[0, 0, 0, 8]))
            }
        };
        Address { memory: memory.name, index, stride, extent, is_aligned }
    }

    fn stride_and_offset(&mut self, size: u32, is_aligned: bool) -> (u32, u32) {
        let stride = match self.dice.below(20) {
            0 => self.dice.pick(&[0, 1 << 16, 1 << 28, 1 << 30, 0x7FFF_FFFC]),
            1..=6 if !is_aligned => self.dice.pick(&[1, 1, 1, 2, 2, 3, 5, 6]),
            1..=12 => 4,
            _ => self.dice.pick(&[8, 8, 12, 16, 16, 20, 32]),
        };
        let offset = match self.dice.below(30) {
            0 => 0x7FFF_FF00,
            1..=6 => self.dice.below(size + 8),
            _ => 0,
        };
        (stride, if is_aligned || self.dice.percent(60) { offset & !3 } else { offset })
    }

    /// An index into `count` elements, which is mostly inside them.
    fn index(&mut self, count: u32, shape: Shape, depth: u32) -> Expr {
        let raw = match shape {
            Shape::Uniform if self.dice.percent(50) => return Expr::word(self.dice.below(count + 2)),
            Shape::Affine => {
                let depth = self.dice.below(3);
                self.affine(depth)
            }
            _ => self.expr(Type::Word, shape, depth.saturating_sub(1)),
        };
        let last = (count + self.dice.pick(&[0, 0, 0, 1, 2])).saturating_sub(1);
        let limited = match self.dice.below(if shape == Shape::Affine { 14 } else { 7 }) {
            0 => raw.with("min", last),
            1 => Expr::op("clamp_i32", [raw, Expr::word(0), Expr::word(last)]),
            2 => Expr::op("clamp_i32", [raw, Expr::word(0), self.small_uniform()]),
            3 | 4 => raw.with("rem", last + 1),
            5 => raw.with("and", (last + 1).next_power_of_two() - 1),
            _ => raw,
        };
        limited.with("add", self.dice.pick(&[0, 0, 0, 0, 0, 0, 1, 2, !0]))
    }

    /// One access within the record, or several to neighbouring words.
    fn fields(&mut self, address: &Address) -> Vec<Access> {
        let Address { memory, stride, ref extent, is_aligned, .. } = *address;
        let room = extent.end - extent.start;
        let field = |offset, width| Access { memory, stride, offset: extent.start + offset, width };
        if room >= 8 && self.dice.percent(60) {
            let mut words: Vec<_> =
                (0..room / 4).filter(|_| self.dice.percent(90)).map(|i| field(4 * i, 4)).collect();
            if self.dice.percent(20) {
                words.reverse();
            }
            return if words.is_empty() { vec![field(0, 4)] } else { words };
        }
        let natural = if stride == 1 || stride == 2 { stride } else { 4 };
        let width = if is_aligned { 4 } else { self.dice.pick(&[1, 2, 4, natural, natural, natural]) };
        let width = width.min(1 << room.ilog2());
        let offset = if self.dice.percent(60) { 0 } else { self.dice.below(room - width + 1) };
        vec![field(if is_aligned || self.dice.percent(70) { offset / width * width } else { offset }, width)]
    }

    fn index_shape(&mut self) -> Shape {
        self.dice.pick(&[Shape::Uniform, Shape::Affine, Shape::Affine, Shape::Varying])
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
            Sharing::Counters(op) => (Some(op), false),
            Sharing::ReadOnly => (Some(AtomicOp::Load), true),
            _ => (any_op[self.dice.below(6).min(3) as usize], self.dice.percent(70)),
        };
        let (shape, value_shape) = (self.index_shape(), self.shape());
        let address = self.address(memory, shape, 2, true);
        let (access, index) = (self.fields(&address)[0], address.index.expect("it is no varying"));
        let mut operands = vec![self.constant_or_expr(Type::Word, value_shape)];
        if op.is_none() {
            let current = Expr::new(Type::Word, Term::Load(access), [index.clone()]);
            operands.push(if self.dice.percent(70) { current } else { self.leaf(Type::Word, value_shape) });
        }
        operands.push(index);
        let result = has_result.then(|| self.new_name());
        self.emit(Action::Atomic { op, access, result }, operands);
        if let Some(name) = result {
            self.bind(name, Type::Word, Shape::Varying, false);
        }
    }

    pub(super) fn visit_table(&mut self) {
        let Some(table) = self.pick_memory(|memory| memory.kind == Kind::Table) else { return self.loads() };
        let (window, shape) = (self.new_name(), self.shape());
        let operands = vec![self.index(4, shape, 1)];
        self.memories.push(Declared { name: window, kind: Kind::Window, ..table });
        let body = self.region(|this| {
            this.dice.pick(&[Self::loads, Self::stores])(this);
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
