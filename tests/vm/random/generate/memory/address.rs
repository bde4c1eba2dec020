//! Random addresses that keep to a memory's sharing rule.

use std::ops::Range;

use super::{Declared, Generator, Kind, Shape, Sharing};
use crate::ops::Type;
use crate::random::tree::{Access, Builtin, Expr, Name};

/// An index, and a record at it whose fields can be accessed.
pub struct Address {
    pub memory: Name,
    pub index: Option<Expr>,
    pub stride: u32,
    /// The offsets that may be touched.
    pub extent: Range<u32>,
    pub is_aligned: bool,
}

impl Generator {
    pub(super) fn address(
        &mut self,
        memory: Declared,
        shape: Shape,
        depth: u32,
        needs_alignment: bool,
    ) -> Address {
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
            Sharing::Free
            | Sharing::ReadOnly
            | Sharing::Counters { .. }
            | Sharing::Tickets
            | Sharing::InOrder => {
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
    pub(super) fn index(&mut self, count: u32, shape: Shape, depth: u32) -> Expr {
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
        if self.dice.percent(10) {
            return Expr::op("add", [limited, self.small_uniform()]);
        }
        limited.with("add", self.dice.pick(&[0, 0, 0, 0, 0, 0, 1, 2, !0]))
    }

    /// One access within the record, or several to neighbouring words.
    pub(super) fn fields(&mut self, address: &Address) -> Vec<Access> {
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

    pub(super) fn index_shape(&mut self) -> Shape {
        self.dice.pick(&[Shape::Uniform, Shape::Affine, Shape::Affine, Shape::Varying])
    }
}
