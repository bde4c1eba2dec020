//! Integer expressions about which the compiler can prove something: a bound, a step or an alignment.

use super::expr::COMPARISONS;
use super::{Generator, Shape};
use crate::ops::Type;
use crate::random::tree::{Builtin, Expr};

/// Ops whose results have an upper bound when their operands do.
const BOUNDED_OPS: [&str; 16] = [
    "add",
    "mul",
    "mul_high",
    "shl",
    "shr",
    "shr_i32",
    "div",
    "rem",
    "bit_clear",
    "and",
    "or",
    "xor",
    "min",
    "max",
    "min_i32",
    "max_i32",
];

impl Generator {
    /// A word with an upper bound that the Builder can work out.
    pub(super) fn bounded(&mut self, shape: Shape, depth: u32) -> Expr {
        if depth == 0 || self.dice.percent(30) {
            let name = self.dice.pick(&["and", "min", "shr", "rem"]);
            return Expr::op(name, [self.leaf(Type::Word, shape), self.bound()]);
        }
        let first = self.bounded(shape, depth - 1);
        let second = match self.dice.below(5) {
            0..=2 => self.bound(),
            3 => self.bounded(shape, 0),
            _ => self.leaf(Type::Word, shape),
        };
        let [x, y] = self.in_any_order([first, second]);
        if self.dice.percent(10) {
            return Expr::op("select", [self.leaf(Type::Mask, shape), x, y]);
        }
        Expr::op(self.dice.pick(&BOUNDED_OPS), [x, y])
    }

    fn bound(&mut self) -> Expr {
        if self.has_small_bounds { Expr::word(self.dice.below(12)) } else { self.constant(Type::Word) }
    }

    pub(super) fn comparison_near_a_bound(&mut self, shape: Shape, depth: u32) -> Expr {
        let operands = [self.bounded(shape, depth), self.bound()];
        Expr::op(self.dice.pick(&COMPARISONS), self.in_any_order(operands))
    }

    /// A rotation or an extraction, which is often of whole bytes.
    pub(super) fn bit_field(&mut self, shape: Shape) -> Expr {
        let (x, any_shift) = (self.leaf(Type::Word, shape), self.dice.below(32));
        let shift = self.dice.pick(&[8, 16, 24, any_shift]);
        let low = x.clone().with(self.dice.pick(&["shr", "shr", "shr_i32"]), shift);
        if self.dice.percent(40) {
            return low.with("and", self.dice.pick(&[0xFF, 0xFF, 0xFFFF, 0xFF00, 15]));
        }
        let high = x.with("shl", self.dice.pick(&[32, 32, 32, 40]) - shift);
        Expr::op(self.dice.pick(&["or", "or", "xor", "add"]), self.in_any_order([low, high]))
    }

    /// A uniform plus a multiple of the lane, or something that looks nearly like one.
    pub(super) fn affine(&mut self, depth: u32) -> Expr {
        if depth == 0 {
            return self.leaf(Type::Word, Shape::Affine);
        }
        let x = self.affine(depth - 1);
        match self.dice.below(16) {
            0..=3 => {
                let operands = [x, self.small_uniform()];
                Expr::op("add", self.in_any_order(operands))
            }
            4 => {
                let operands = [x, self.small_uniform()];
                Expr::op("sub", self.in_any_order(operands))
            }
            5 => Expr::op(
                self.dice.pick(&["add", "sub", "or", "xor"]),
                [x, self.leaf(Type::Word, Shape::Affine)],
            ),
            6 => {
                x.with("mul", self.dice.pick(&[2, 3, 4, 5, 8, u32::MAX, 0x8000, 0x1_0001, 1 << 29, 1 << 31]))
            }
            7 => x.with("shl", self.dice.pick(&[1, 2, 3, 16, 30])),
            8 => x.with(self.dice.pick(&["shr", "shr_i32"]), self.dice.between(1, 5)),
            9 => x.with(
                self.dice.pick(&["div", "rem", "div_i32", "rem_i32"]),
                self.dice.pick(&[2, 4, 8, 12, 16, 32]),
            ),
            10 => x.with(
                self.dice.pick(&["and", "or", "xor"]),
                self.dice.pick(&[1, 3, 7, 8, 15, 31, !3, !7, !15]),
            ),
            11 => Expr::op("select", [self.leaf(Type::Mask, Shape::Uniform), x, self.affine(depth - 1)]),
            12 => Expr::op("add", [self.multiple(2), x]),
            _ => {
                // Whether the lanes straddle a multiple of this depends on how the base is aligned.
                let (x, size) = (Expr::op("add", [self.multiple(2), x]), 8 << self.dice.below(3));
                let (name, operand) = self.dice.pick(&[("div", size), ("rem", size), ("and", !(size - 1))]);
                x.with(name, operand)
            }
        }
    }

    /// A uniform that is visibly a multiple of some power of two.
    fn multiple(&mut self, depth: u32) -> Expr {
        let size = 1 << self.dice.between(1, 5);
        match self.dice.below(if depth == 0 { 4 } else { 10 }) {
            0 => Expr::word(size * self.dice.below(4)),
            1 => self.leaf(Type::Word, Shape::Uniform).with("and", 63 & !(size - 1)),
            2 | 3 => Expr::builtin(Builtin::Param(self.dice.below(2) as usize)).with("mul", size),
            4 | 5 => self.multiple(depth - 1).with("shr", self.dice.between(1, 3)),
            6 | 7 => Expr::op(
                "select",
                [self.leaf(Type::Mask, Shape::Uniform), self.multiple(0), self.multiple(0)],
            ),
            _ => Expr::op(
                self.dice.pick(&["add", "sub", "mul", "and"]),
                [self.multiple(depth - 1), self.multiple(0)],
            ),
        }
    }

    /// A uniform that is usually a good base for an index, and sometimes makes one wrap.
    pub(super) fn small_uniform(&mut self) -> Expr {
        match self.dice.below(12) {
            0..=2 => Expr::word(self.dice.below(18)),
            3 => Expr::word(self.dice.pick(&[0, 0, 1 << 30, 1 << 31])).with("sub", self.dice.below(10)),
            4..=6 => Expr::builtin(Builtin::Param(self.dice.below(2) as usize)),
            7 => Expr::builtin(Builtin::Param(0)).with("sub", self.dice.pick(&[2, 5, 8, (1 << 31) + 5])),
            8 => self.leaf(Type::Word, Shape::Uniform).with("and", self.dice.pick(&[3, 15, 24])),
            9 | 10 => self.multiple(1),
            _ => self.leaf(Type::Word, Shape::Uniform),
        }
    }
}
