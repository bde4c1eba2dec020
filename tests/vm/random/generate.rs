//! Makes a random case from a seed.
//!
//! Purely random programs are dull: their conditions never vary, their addresses miss and their values are
//! dead. So this one knows the shape of each value in scope, builds the idioms that the optimizer looks for,
//! and stores what would otherwise go unused.

mod expr;
mod flow;
mod integers;
mod memory;
mod variables;

use self::memory::Declared;
use super::tree::{Action, Case, Expr, LaneRule, Name, Run, Statement, Style, Term};
use crate::dice::Dice;
use crate::ops::Type;

/// How often each kind of statement appears, beside arithmetic at a weight of 10.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mix {
    pub variables: u32,
    pub branches: u32,
    pub loops: u32,
    pub memory: u32,
    pub atomics: u32,
    pub barriers: u32,
    pub cross_lane: u32,
    /// More live values than there are registers.
    pub crowds: u32,
    /// Short code that can gain from a fast version.
    pub streams: u32,
}

/// How a value differs from lane to lane, at most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Shape {
    Uniform,
    Affine,
    Varying,
}

/// A value or variable in scope.
#[derive(Clone, Copy)]
struct Binding {
    name: Name,
    ty: Type,
    shape: Shape,
    is_variable: bool,
    is_read: bool,
}

impl Binding {
    fn read(self) -> Expr {
        Expr::new(self.ty, if self.is_variable { Term::Get(self.name) } else { Term::Value(self.name) }, [])
    }
}

struct Generator {
    dice: Dice,
    mix: Mix,
    case: Case,
    /// The most lanes that any run has.
    lanes: u32,
    name_count: u32,
    /// About how many more statements to make.
    budget: u32,
    /// The region being filled.
    statements: Vec<Statement>,
    scope: Vec<Binding>,
    labels: Vec<Name>,
    memories: Vec<Declared>,
    last_constant: u32,
    /// Whether conditions and trip counts are all uniform.
    is_coherent: bool,
    /// Whether bounds are so small that values often reach them.
    has_small_bounds: bool,
    checksum: Name,
}

pub fn generate(seed: u64, mix: Mix) -> Case {
    let mut dice = Dice(seed);
    let (lane_rule, runs) = runs(&mut dice);
    let style = Style { has_no_varyings: dice.percent(50), is_replayed: dice.percent(10) };
    let most_statements = if mix.streams > 10 { dice.pick(&[2, 3, 6]) } else { dice.pick(&[4, 12, 30, 60]) };
    let mut generator = Generator {
        mix: mix.varied(&mut dice),
        lanes: runs.iter().map(|run| run.lanes).max().unwrap_or(0),
        case: Case { lane_rule, style, runs, memories: Vec::new(), body: Vec::new(), arena_size: 0 },
        name_count: 0,
        budget: dice.between(2, most_statements),
        statements: Vec::new(),
        scope: Vec::new(),
        labels: Vec::new(),
        memories: Vec::new(),
        last_constant: 0,
        is_coherent: dice.percent(15),
        has_small_bounds: dice.percent(60),
        checksum: Name(0),
        dice,
    };
    generator.program();
    Case { body: generator.statements, ..generator.case }
}

fn runs(dice: &mut Dice) -> (LaneRule, Vec<Run>) {
    let most = dice.weighted(&[(6, 8), (8, 24), (5, 70), (1, 200)]);
    let lane_count = |dice: &mut Dice| if dice.percent(50) { most } else { dice.between(0, most) };
    let rule = match dice.below(4) {
        0 => LaneRule::WholeSubgroups,
        1 => LaneRule::Exactly(lane_count(dice).max(1)),
        2 if dice.percent(25) => LaneRule::SubgroupsInFours,
        2 if dice.percent(50) => LaneRule::Exactly(dice.pick(&[16, 32, 48, 61, 64, 96])),
        _ => LaneRule::Any,
    };
    let run = |_| {
        let lanes = match rule {
            LaneRule::Any => lane_count(dice),
            LaneRule::WholeSubgroups => lane_count(dice).next_multiple_of(8),
            LaneRule::SubgroupsInFours => lane_count(dice).next_multiple_of(32),
            LaneRule::Exactly(count) => count,
        };
        Run {
            lanes,
            params: [dice.below(4), dice.below(40), dice.word(), dice.word()],
            data_seed: dice.bits(),
        }
    };
    (rule, (0..3).map(run).collect())
}

impl Mix {
    /// Drops some features and stresses others, since one feature often hides another's faults.
    fn varied(self, dice: &mut Dice) -> Mix {
        let mut vary = |weight: u32| weight * dice.pick(&[0, 1, 1, 1, 3]);
        Mix {
            variables: vary(self.variables),
            branches: vary(self.branches),
            loops: vary(self.loops),
            memory: vary(self.memory),
            atomics: vary(self.atomics),
            barriers: vary(self.barriers),
            cross_lane: vary(self.cross_lane),
            crowds: vary(self.crowds),
            streams: self.streams,
        }
    }
}

impl Generator {
    fn program(&mut self) {
        self.declare_memories();
        self.checksum = self.new_name();
        self.emit(Action::Global(self.checksum, Type::Word), []);
        for _ in 0..self.dice.below(self.mix.variables.min(4)) {
            let (name, ty) = (self.new_name(), self.variable_type());
            self.emit(Action::Global(name, ty), []);
            self.bind(name, ty, Shape::Varying, true);
        }
        if self.mix.branches > 0 && self.dice.percent(30) {
            // Lanes that break from this block have all but ended.
            self.block(Self::spend_budget);
        } else {
            self.spend_budget();
        }
        if self.dice.percent(50) {
            self.latency();
        }
        self.observe_from(0);
        self.observe_own_memories();
        self.output(Expr::new(Type::Word, Term::Get(self.checksum), []));
    }

    fn spend_budget(&mut self) {
        while self.budget > 0 {
            self.statement();
        }
    }

    fn some_statements(&mut self) {
        for _ in 0..self.dice.between(1, 5).min(self.budget + 1) {
            self.statement();
        }
    }

    fn statement(&mut self) {
        self.budget = self.budget.saturating_sub(1);
        let mix = self.mix;
        let if_roomy = |weight| if self.budget > 0 && self.labels.len() < 8 { weight } else { 0 };
        let kinds = [
            (10, Self::new_value as fn(&mut Self)),
            (mix.variables.div_ceil(2), Self::new_variable),
            (mix.variables, Self::assignment),
            (mix.variables.div_ceil(6), Self::rotation),
            (if_roomy(mix.branches), Self::branch),
            (mix.branches.div_ceil(2), Self::break_),
            (mix.branches.div_ceil(8), Self::assertion),
            (if_roomy(mix.loops), |this| this.loop_(Self::some_statements)),
            (mix.memory, Self::loads),
            (mix.memory, Self::stores),
            (if_roomy(mix.memory.div_ceil(4)), Self::visit_table),
            (mix.atomics, Self::atomic),
            (mix.barriers, Self::barrier),
            (if_roomy(mix.loops.div_ceil(8)), Self::conveyor),
            (if_roomy(mix.crowds), Self::crowd),
            (if self.labels.len() < 3 { mix.streams } else { 0 }, Self::stream),
            (if_roomy(mix.branches.min(mix.memory).div_ceil(3)), Self::stores_on_both_sides),
            (mix.branches.div_ceil(4), Self::switch_of_constants),
        ];
        self.dice.weighted(&kinds)(self);
    }

    fn new_name(&mut self) -> Name {
        self.name_count += 1;
        Name(self.name_count)
    }

    fn emit(&mut self, action: Action, operands: impl Into<Vec<Expr>>) {
        self.statements.push(Statement::new(action, operands));
    }

    fn bind(&mut self, name: Name, ty: Type, shape: Shape, is_variable: bool) -> Binding {
        self.scope.push(Binding { name, ty, shape, is_variable, is_read: false });
        self.scope[self.scope.len() - 1]
    }

    fn let_(&mut self, value: Expr, shape: Shape) -> Expr {
        let (name, ty) = (self.new_name(), value.ty);
        self.emit(Action::Let(name), [value]);
        self.bind(name, ty, shape, false).read()
    }

    /// Like [`let_`](Self::let_), but nothing else will read or observe it.
    fn temporary(&mut self, value: Expr) -> Expr {
        let value = self.let_(value, Shape::Varying);
        self.scope.pop();
        value
    }

    fn declare(&mut self, initial: Expr, shape: Shape) -> Binding {
        let (name, ty) = (self.new_name(), initial.ty);
        self.emit(Action::Declare(name), [initial]);
        self.bind(name, ty, shape, true)
    }

    fn shape(&mut self) -> Shape {
        self.dice.weighted(&[(3, Shape::Uniform), (1, Shape::Affine), (5, Shape::Varying)])
    }

    fn variable_type(&mut self) -> Type {
        self.dice.weighted(&[(5, Type::Word), (2, Type::Float), (3, Type::Mask)])
    }

    fn new_value(&mut self) {
        let ty = if self.dice.percent(6) { Type::Double } else { self.variable_type() };
        let (shape, depth) = (self.shape(), self.dice.between(1, 3));
        let value = self.compound(ty, shape, depth);
        self.let_(value, shape);
    }

    /// Fills a new region. What it binds is observed at its end, and then goes out of scope.
    fn region(&mut self, fill: impl FnOnce(&mut Self)) -> Vec<Statement> {
        let (outer, scope_start, memories) =
            (std::mem::take(&mut self.statements), self.scope.len(), self.memories.clone());
        fill(self);
        // Nothing after a final break would run.
        let last_break = self.statements.pop_if(|last| matches!(last.action, Action::BreakIf(_)));
        self.observe_from(scope_start);
        self.restore_sharing(memories);
        self.statements.extend(last_break);
        self.scope.truncate(scope_start);
        std::mem::replace(&mut self.statements, outer)
    }

    /// Like [`region`](Self::region), but nothing is added at its end.
    fn bare_region(&mut self, fill: impl FnOnce(&mut Self)) -> Vec<Statement> {
        let (outer, scope_start) = (std::mem::take(&mut self.statements), self.scope.len());
        fill(self);
        self.scope.truncate(scope_start);
        std::mem::replace(&mut self.statements, outer)
    }

    /// Makes nearly all the variables and unread values from `scope_start` on affect the output.
    fn observe_from(&mut self, scope_start: usize) {
        for index in scope_start..self.scope.len() {
            let binding = self.scope[index];
            if (binding.is_variable || !binding.is_read) && self.dice.percent(92) {
                self.observe(binding.read());
            }
        }
    }

    fn observe(&mut self, value: Expr) {
        let bits = match value.ty {
            Type::Float => Expr::op("f32_bits", [value]),
            Type::Mask => Expr::op("mask_bits", [value]),
            Type::Double => {
                Expr::op("xor", ["f64_low_word", "f64_high_word"].map(|half| Expr::op(half, [value.clone()])))
            }
            Type::Word | Type::Immediate => value,
        };
        if self.case.memories.len() < 20 && self.dice.percent(if self.labels.is_empty() { 80 } else { 30 }) {
            return self.output(bits);
        }
        let scrambled = Expr::new(Type::Word, Term::Get(self.checksum), []).with("mul", 0x0100_0193);
        self.emit(Action::Set(self.checksum), [Expr::op("add", [scrambled, bits])]);
    }
}
