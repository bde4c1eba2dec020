//! Random variables, and the ways of changing them that make awkward phis.

use super::{Binding, Generator, Shape};
use crate::ops::Type;
use crate::random::tree::{Action, Expr};

impl Generator {
    pub(super) fn new_variable(&mut self) {
        let (ty, shape) = (self.variable_type(), self.shape());
        let initial = self.constant_or_expr(ty, shape);
        self.declare(initial, shape);
    }

    fn variables(&self) -> Vec<Binding> {
        self.scope.iter().copied().filter(|binding| binding.is_variable).collect()
    }

    pub(super) fn assignment(&mut self) {
        let variables = self.variables();
        if variables.is_empty() {
            return self.new_variable();
        }
        let variable = self.dice.pick(&variables);
        let mut value = self.constant_or_expr(variable.ty, variable.shape);
        if self.dice.percent(50) {
            value = self.combined(variable.read(), value);
        }
        self.emit(Action::Set(variable.name), [value]);
    }

    /// Passes values round a ring of variables. In a loop, that makes phis that read each other.
    pub(super) fn rotation(&mut self) {
        let (ty, most) = (self.variable_type(), self.dice.between(2, 5));
        let variables = self.variables().into_iter().rev();
        let ring: Vec<_> = variables.filter(|variable| variable.ty == ty).take(most as usize).collect();
        let mut values: Vec<_> = ring.iter().map(|variable| self.temporary(variable.read())).collect();
        values.rotate_left(ring.len().min(1));
        for (variable, value) in ring.iter().zip(values) {
            self.emit(Action::Set(variable.name), [value]);
        }
    }

    /// A loop that moves a value along a row of uniform variables, so its shape takes many trips to arrive.
    pub(super) fn conveyor(&mut self) {
        let row: Vec<_> =
            (0..self.dice.between(2, 13)).map(|i| self.declare(Expr::word(8 * i), Shape::Uniform)).collect();
        self.loop_(|this| {
            this.some_statements();
            let shape = this.shape();
            let sources: Vec<_> =
                row[1..].iter().map(|next| next.read()).chain([this.input(shape)]).collect();
            row.iter()
                .zip(sources)
                .for_each(|(variable, source)| this.emit(Action::Set(variable.name), [source]));
        });
    }

    /// Keeps more values alive than there are registers, through a loop that changes some of them.
    pub(super) fn crowd(&mut self) {
        self.budget /= 2;
        let (size, uniform_share) = (self.dice.between(12, 40), self.dice.pick(&[0, 50, 100]));
        let member = |_| {
            let shape = if self.dice.percent(uniform_share) { Shape::Uniform } else { Shape::Varying };
            let (first, second) = (self.input(shape), self.leaf(Type::Word, shape));
            let initial = self.combined(first, second);
            self.declare(initial, shape)
        };
        let members: Vec<_> = (0..size).map(member).collect();
        self.loop_(|this| {
            for member in &members {
                let other = this.dice.pick(&members);
                if other.shape <= member.shape && this.dice.percent(75) {
                    let is_copy = this.dice.percent(20);
                    let value =
                        if is_copy { other.read() } else { this.combined(other.read(), member.read()) };
                    this.emit(Action::Set(member.name), [value]);
                }
                if this.dice.percent(8) {
                    this.statement();
                }
            }
        });
    }
}
