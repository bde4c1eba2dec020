//! Random expressions of a given type and shape.

use skvm::{Reduction, Scope};

use super::{Generator, Shape};
use crate::ops::{OPS, Op, Type};
use crate::random::tree::{Builtin, Expr, Term};

const WORD_REDUCTIONS: [Reduction; 9] = {
    use Reduction::*;
    [AddI32, MulI32, MinI32, MaxI32, MinU32, MaxU32, And, Or, Xor]
};
const FLOAT_REDUCTIONS: [Reduction; 4] =
    [Reduction::AddF32, Reduction::MulF32, Reduction::MinF32, Reduction::MaxF32];

pub(super) const COMPARISONS: [&str; 10] =
    ["eq", "ne", "lt", "le", "gt", "ge", "lt_i32", "le_i32", "gt_i32", "ge_i32"];

impl Generator {
    pub(super) fn expr(&mut self, ty: Type, shape: Shape, depth: u32) -> Expr {
        if depth == 0 || ty == Type::Immediate || self.dice.percent(25) {
            self.leaf(ty, shape)
        } else {
            self.compound(ty, shape, depth)
        }
    }

    pub(super) fn constant_or_expr(&mut self, ty: Type, shape: Shape) -> Expr {
        if self.dice.percent(35) { self.constant(ty) } else { self.expr(ty, shape, 2) }
    }

    pub(super) fn compound(&mut self, ty: Type, shape: Shape, depth: u32) -> Expr {
        match ty {
            Type::Word if shape == Shape::Affine => self.affine(depth),
            _ if ty != Type::Double && self.dice.percent(4 * self.mix.cross_lane) => {
                self.cross_lane(ty, shape, depth)
            }
            Type::Word if self.dice.percent(15) => self.bounded(shape, depth),
            Type::Word if self.dice.percent(6) => self.bit_field(shape),
            Type::Float if self.dice.percent(6) => {
                let operands = [0; 3].map(|_| match self.dice.below(3) {
                    0 => self.constant(ty),
                    1 => negated(self.leaf(ty, shape)),
                    _ => self.leaf(ty, shape),
                });
                Expr::op("mul_add_f32", operands)
            }
            Type::Word if self.dice.percent(2 * self.mix.memory) => self.load(shape, depth),
            Type::Mask if self.dice.percent(25) => self.balanced_condition(shape),
            Type::Mask if self.dice.percent(25) => self.comparison_near_a_bound(shape, depth),
            _ => {
                let op = self.op_yielding(ty);
                self.application(op, shape, depth)
            }
        }
    }

    /// Picks an op, but seldom one that needs doubles, which would soon be most of the program.
    fn op_yielding(&mut self, ty: Type) -> &'static Op {
        let weight = |op: &Op| match op.name {
            "select" | "select_mask" | "and_mask" | "or_mask" | "not_mask" | "mul_add_f32" | "add_f32" => 12,
            "f32_bits" | "add" | "and" | "xor" | "mul" => 8,
            _ if op.operands.contains(&Type::Double) => 1,
            _ => 3,
        };
        let choices: Vec<_> = OPS.iter().filter(|op| op.result == ty).map(|op| (weight(op), op)).collect();
        self.dice.weighted(&choices)
    }

    /// Gives `op` the operands that fold rules look for: constants, repeats, negations, and the same op again.
    fn application(&mut self, op: &'static Op, shape: Shape, depth: u32) -> Expr {
        let mut operands: Vec<Expr> = Vec::new();
        for &ty in op.operands {
            let repeat =
                operands.iter().rfind(|earlier| earlier.ty == ty && earlier.operands.is_empty()).cloned();
            let operand_shape = if self.dice.percent(20) { shape.min(self.shape()) } else { shape };
            let operand = match (self.dice.below(100), repeat) {
                (0..8, Some(repeat)) => repeat,
                (8..18, _) if op.operands.len() > 1 => self.constant(ty),
                (18..45, _) if !operands.is_empty() => self.constant(ty),
                (45..53, _) if ty == op.result && depth > 0 => self.application(op, shape, depth - 1),
                (53..63, _) => negated(self.leaf(ty, operand_shape)),
                (63..70, _) if ty == Type::Word => self.bounded(operand_shape, 0),
                _ => self.expr(ty, operand_shape, depth.saturating_sub(1)),
            };
            operands.push(operand);
        }
        Expr::new(op.result, Term::Op(op), operands)
    }

    /// A lane for each lane that is known while compiling, and often in its own quad.
    fn pattern_of_lanes(&mut self) -> Expr {
        (0..self.dice.between(1, 3)).fold(Expr::builtin(Builtin::LaneId), |lanes, _| {
            let bits = self.dice.pick(&[1, 2, 3, 3, 4, 9]);
            match self.dice.pick(&["xor", "xor", "or", "and", "add"]) {
                "and" => lanes.with("and", !bits),
                name => lanes.with(name, bits),
            }
        })
    }

    /// Mixes two values of one type, losing little of either.
    pub(super) fn combined(&mut self, x: Expr, y: Expr) -> Expr {
        let names: &[&str] = match x.ty {
            Type::Float => &["add_f32", "sub_f32", "mul_f32"],
            Type::Mask => &["and_mask", "or_mask", "xor_mask"],
            _ => &["add", "sub", "xor"],
        };
        Expr::op(self.dice.pick(names), [x, y])
    }

    pub(super) fn in_any_order(&mut self, [x, y]: [Expr; 2]) -> [Expr; 2] {
        if self.dice.percent(30) { [y, x] } else { [x, y] }
    }

    pub(super) fn constant(&mut self, ty: Type) -> Expr {
        let bits = match ty {
            Type::Word => {
                // A neighbour of the previous constant lands on either side of a bound that it set.
                let neighbour = self.last_constant.wrapping_add(self.dice.below(3)).wrapping_sub(1);
                self.last_constant = if self.dice.percent(25) { neighbour } else { self.dice.word() };
                self.last_constant.into()
            }
            Type::Float => self.dice.float().to_bits().into(),
            Type::Double => self.dice.double().to_bits(),
            Type::Mask => self.dice.below(2).into(),
            Type::Immediate => match self.dice.below(8) {
                0 => self.dice.pick(&[0, 0x4321, 0x0404, 0x1234]),
                1..=3 => (0..4).fold(0, |control, _| control << 4 | u64::from(self.dice.below(6))),
                _ => self.dice.below(34).into(),
            },
        };
        Expr::constant(ty, bits)
    }

    /// Something in scope, or else an input.
    pub(super) fn leaf(&mut self, ty: Type, shape: Shape) -> Expr {
        let fits = |&index: &usize| self.scope[index].ty == ty && self.scope[index].shape <= shape;
        let candidates: Vec<_> = (0..self.scope.len()).rev().filter(fits).collect();
        if !candidates.is_empty() && self.dice.percent(70) {
            let reach = if self.dice.percent(50) { candidates.len().min(3) } else { candidates.len() };
            let binding = &mut self.scope[self.dice.pick(&candidates[..reach])];
            binding.is_read = true;
            return binding.read();
        }
        match ty {
            Type::Word => self.input(shape),
            Type::Float if self.dice.percent(70) => Expr::op("as_f32", [self.input(shape)]),
            Type::Float => Expr::op("i32_to_f32", [self.input(shape)]),
            Type::Double if self.dice.percent(70) => Expr::op("f32_to_f64", [self.leaf(Type::Float, shape)]),
            Type::Double => Expr::op("f64_from_words", [self.input(shape), self.input(shape)]),
            Type::Mask => self.balanced_condition(shape),
            Type::Immediate => self.constant(ty),
        }
    }

    /// A word that the program can't know before it runs.
    pub(super) fn input(&mut self, shape: Shape) -> Expr {
        match (shape, self.dice.below(20)) {
            (Shape::Uniform, 0) => Expr::builtin(Builtin::LaneCount),
            (Shape::Uniform, 1) => self.size(),
            (Shape::Uniform, 2) => Expr::builtin(Builtin::LaneId).with("shr", 3),
            (Shape::Uniform, 3..12) => Expr::builtin(Builtin::Param(self.dice.below(4) as usize)),
            (Shape::Uniform, _) => self.uniform_input(),
            (Shape::Affine, 0..2) | (_, 0) => Expr::builtin(Builtin::Index),
            (Shape::Affine, 2..4) | (_, 1) => Expr::builtin(Builtin::SubgroupLane),
            (Shape::Affine, _) | (_, 2 | 3) => Expr::builtin(Builtin::LaneId),
            (Shape::Varying, _) => self.varying_input(),
        }
    }

    /// A condition that is likely to go both ways.
    pub(super) fn balanced_condition(&mut self, shape: Shape) -> Expr {
        let comparison = self.dice.pick(&COMPARISONS);
        if shape > Shape::Uniform && self.dice.percent(25) {
            let depth = self.dice.below(3);
            let operands = [self.affine(depth), self.small_uniform()];
            return Expr::op(comparison, self.in_any_order(operands));
        }
        let x = self.leaf(Type::Word, shape);
        match self.dice.below(3) {
            0 => x.with("and", 1 << self.dice.below(4)).with(self.dice.pick(&["eq", "ne"]), 0),
            1 => x.with("and", 7).with(comparison, self.dice.below(8)),
            _ => Expr::op(comparison, [x, self.leaf(Type::Word, shape)]),
        }
    }

    fn cross_lane(&mut self, ty: Type, shape: Shape, depth: u32) -> Expr {
        let operand_shape = if self.dice.percent(25) { self.shape() } else { Shape::Varying };
        let operand = |this: &mut Self, ty| match this.dice.percent(8) {
            true => this.constant(ty),
            false => this.expr(ty, operand_shape, depth.saturating_sub(1)),
        };
        match (ty, self.dice.below(7)) {
            (Type::Word, 0) => Expr::builtin(Builtin::FirstActiveLane),
            (Type::Word, 1 | 2) => Expr::new(ty, Term::Ballot, [operand(self, Type::Mask)]),
            (Type::Mask, _) | (_, 3 | 4) => {
                let lane = if shape == Shape::Varying && self.dice.percent(40) {
                    self.pattern_of_lanes()
                } else {
                    self.constant_or_expr(Type::Word, shape)
                };
                Expr::new(ty, Term::Shuffle, [operand(self, ty), lane])
            }
            _ => {
                let x = operand(self, ty);
                self.reduction(x, shape)
            }
        }
    }

    fn reduction(&mut self, x: Expr, shape: Shape) -> Expr {
        let cluster = Scope::Cluster(1 << self.dice.below(4));
        let scopes = [Scope::Subgroup, cluster, Scope::Inclusive, Scope::Exclusive];
        let scope = if shape == Shape::Uniform { Scope::Subgroup } else { self.dice.pick(&scopes) };
        let reductions: &[_] = if x.ty == Type::Word { &WORD_REDUCTIONS } else { &FLOAT_REDUCTIONS };
        Expr::new(x.ty, Term::Reduce(self.dice.pick(reductions), scope), [x])
    }
}

fn negated(x: Expr) -> Expr {
    match x.ty {
        Type::Word => Expr::op("not", [x]),
        Type::Float => Expr::op("neg_f32", [x]),
        Type::Double => Expr::op("neg_f64", [x]),
        Type::Mask => Expr::op("not_mask", [x]),
        Type::Immediate => x,
    }
}
