//! Random branches, loops and breaks.

use super::{Generator, Shape};
use crate::ops::Type;
use crate::random::tree::{Action, Builtin, Expr, Name, Statement};

impl Generator {
    fn control_shape(&mut self) -> Shape {
        if self.is_coherent || self.dice.percent(40) { Shape::Uniform } else { Shape::Varying }
    }

    fn condition(&mut self) -> Expr {
        let shape = self.control_shape();
        match self.dice.below(20) {
            0 => self.constant(Type::Mask),
            1..=9 => self.balanced_condition(shape),
            _ => self.expr(Type::Mask, shape, 1),
        }
    }

    pub(super) fn branch(&mut self) {
        if self.dice.percent(25) {
            return self.block(Self::some_statements);
        }
        let operands = vec![self.condition()];
        let bodies = (0..self.dice.between(1, 2)).map(|_| self.region(Self::arm)).collect();
        self.statements.push(Statement { action: Action::If, operands, bodies });
    }

    fn arm(&mut self) {
        if self.dice.percent(30) {
            self.assignment()
        } else {
            self.some_statements()
        }
        if !self.labels.is_empty() && self.dice.percent(25) {
            let label = self.label();
            self.emit(Action::BreakIf(label), [Expr::constant(Type::Mask, 1)]);
        }
    }

    pub(super) fn block(&mut self, fill: impl FnOnce(&mut Self)) {
        self.labelled(Action::Block, |this, _| fill(this));
    }

    pub(super) fn labelled(&mut self, action: fn(Name) -> Action, fill: impl FnOnce(&mut Self, Name)) {
        let label = self.new_name();
        self.labels.push(label);
        let body = self.region(|this| fill(this, label));
        self.labels.pop();
        self.statements.push(Statement { action: action(label), operands: Vec::new(), bodies: vec![body] });
    }

    /// Any enclosing block or loop, but most often the nearest.
    fn label(&mut self) -> Name {
        if self.dice.percent(50) { self.labels[self.labels.len() - 1] } else { self.dice.pick(&self.labels) }
    }

    pub(super) fn break_(&mut self) {
        if self.labels.is_empty() {
            return self.block(|this| {
                this.statement();
                this.break_();
                this.some_statements();
            });
        }
        let (label, condition) = (self.label(), self.condition());
        self.emit(Action::BreakIf(label), [condition]);
    }

    /// A loop with a counter, which ends it if nothing else does.
    pub(super) fn loop_(&mut self, body: impl FnOnce(&mut Self)) {
        let start_shape =
            if self.is_coherent || self.dice.percent(80) { Shape::Uniform } else { Shape::Affine };
        let start = match start_shape {
            Shape::Uniform if self.dice.percent(70) => Expr::word(self.dice.pick(&[0, 0, 0, 1, !1])),
            _ => self.leaf(Type::Word, start_shape),
        };
        let step = self.dice.pick(&[1, 1, 1, 1, 2, 8, u32::MAX]);
        let end = Expr::op("add", [start.clone(), self.trip_count().with("mul", step)]);
        let end = self.temporary(end);
        // Only its copies are in scope, so nothing else can set it.
        let counter = self.declare(start, start_shape);
        self.scope.pop();

        let exit_test =
            self.dice.pick(if step == u32::MAX { &["eq", "le_i32"] } else { &["ge", "ge_i32", "eq"] });
        let is_done = Expr::op(exit_test, [counter.read(), end]);
        let tests_first = exit_test == "eq" || self.dice.percent(60);
        self.labelled(Action::Loop, |this, exit| {
            if tests_first {
                this.leave_if(exit, is_done.clone());
            }
            this.let_(counter.read(), start_shape);
            // A break from this block is a `continue`.
            if this.dice.percent(50) {
                this.block(body)
            } else {
                body(this)
            }
            this.emit(Action::Set(counter.name), [counter.read().with("add", step)]);
            if !tests_first {
                this.leave_if(exit, is_done);
            }
        });
        if self.dice.percent(50) {
            self.let_(counter.read(), start_shape);
        }
    }

    /// A nest of loops that wait on their own results, which makes interleaving the whole program worth while.
    pub(super) fn latency(&mut self) {
        let x = self.declare(Expr::builtin(Builtin::LaneId), Shape::Varying);
        let square = |this: &mut Self| {
            for _ in 0..6 {
                this.emit(Action::Set(x.name), [Expr::op("mul", [x.read(), x.read()]).with("add", 3)]);
            }
        };
        let was_coherent = std::mem::replace(&mut self.is_coherent, true);
        self.loop_(|this| this.loop_(square));
        self.is_coherent = was_coherent;
    }

    /// A conditional break, or an unconditional one inside an `if`.
    pub(super) fn leave_if(&mut self, label: Name, condition: Expr) {
        if self.dice.percent(70) {
            return self.emit(Action::BreakIf(label), [condition]);
        }
        self.emit_if(condition, Statement::new(Action::BreakIf(label), [Expr::constant(Type::Mask, 1)]));
    }

    fn emit_if(&mut self, condition: Expr, then: Statement) {
        self.statements.push(Statement {
            action: Action::If,
            operands: vec![condition],
            bodies: vec![vec![then]],
        });
    }

    /// Sets a variable by a chain of comparisons, which now and then has a link that no table can stand for.
    pub(super) fn switch_of_constants(&mut self) {
        let (shape, lowest) = (self.control_shape(), self.dice.pick(&[0u32, 0, 3, !2, 0x7FFF_FFFC]));
        let selector = self.leaf(Type::Word, shape).with("and", 15).with("add", lowest).with("sub", 1);
        let (selector, default) = (self.temporary(selector), self.constant(Type::Word));
        let result = self.declare(default, Shape::Varying);
        self.labelled(Action::Block, |this, done| {
            for _ in 0..this.dice.between(4, 10) {
                let case = lowest.wrapping_add(this.dice.below(12));
                let condition = match this.dice.below(40) {
                    0 => this.condition(),
                    1..=4 => selector.clone().with("sub", case).with("le", this.dice.below(3)),
                    _ => selector.clone().with("eq", case),
                };
                let value = if this.dice.percent(2) { selector.clone() } else { this.constant(Type::Word) };
                let mut body = vec![Statement::new(Action::Set(result.name), [value])];
                if this.dice.percent(80) {
                    body.push(Statement::new(Action::BreakIf(done), [Expr::constant(Type::Mask, 1)]));
                }
                this.statements.push(Statement {
                    action: Action::If,
                    operands: vec![condition],
                    bodies: vec![body],
                });
            }
        });
    }

    fn trip_count(&mut self) -> Expr {
        let most = if self.labels.is_empty() { self.dice.pick(&[3, 7, 7, 31]) } else { 3 };
        if self.dice.percent(35) {
            return Expr::word(self.dice.between(0, most + 1));
        }
        let shape = self.control_shape();
        self.leaf(Type::Word, shape).with("and", most).with("add", self.dice.below(2))
    }

    /// An assertion that mostly holds, though not in the lanes that skip it.
    pub(super) fn assertion(&mut self) {
        let condition = self.condition();
        if self.dice.percent(10) {
            return self.emit(Action::Assert, [condition]);
        }
        let condition = self.temporary(condition);
        self.emit_if(condition.clone(), Statement::new(Action::Assert, [condition]));
    }
}
