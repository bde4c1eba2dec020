//! The idioms of shaders that stream through memory: guards, clamped and wrapped indices, and counted loops.

use super::{Declared, Generator, Kind, Shape, Sharing};
use crate::ops::Type;
use crate::random::generate::expr::COMPARISONS;
use crate::random::tree::{Access, Action, Builtin, Expr, Name, Statement, Term};

impl Generator {
    /// A few taps around a position, perhaps under a guard or in a loop.
    pub fn stream(&mut self) {
        if self.dice.percent(60) {
            let size = 4 * self.dice.below(4 * self.lanes + 200);
            self.declare_uniforms(size);
        }
        let position = self.position();
        let position = self.let_(position, Shape::Affine);
        match self.dice.below(5) {
            0 | 1 => self.taps(position),
            2 => self.guarded(position.clone(), |this| this.taps(position)),
            _ => self.counted_loop(position),
        }
    }

    fn position(&mut self) -> Expr {
        let lane = Expr::builtin(Builtin::LaneId);
        let id = Expr::op("add", [Expr::builtin(Builtin::Param(0)).with("mul", 8), lane.clone()]);
        match self.dice.below(10) {
            0..=2 => lane,
            3..=5 => id.with("and", 0x7FFF_FFFF),
            6 => Expr::op("sub", [self.limit(), lane]),
            7 => lane.with("mul", self.dice.between(2, 4)),
            8 => Expr::op("add", [lane, self.small_uniform()]),
            _ => self.affine(2),
        }
    }

    /// A uniform that is usually about as large as a run.
    fn limit(&mut self) -> Expr {
        match self.dice.below(10) {
            0..=2 => Expr::builtin(Builtin::Param(1)),
            3 | 4 => Expr::builtin(Builtin::Param(1)).with("add", self.dice.below(self.lanes + 40)),
            5 => Expr::builtin(Builtin::LaneCount).with("sub", self.dice.below(3)),
            6 => self.size().with("shr", 2).with("sub", self.dice.below(2)),
            7 | 8 => Expr::word(self.dice.below(self.lanes + 80)),
            _ => self.small_uniform(),
        }
    }

    fn comparison_with_a_limit(&mut self, value: Expr) -> Expr {
        let limit = if self.dice.percent(30) { Expr::word(self.dice.below(4)) } else { self.limit() };
        Expr::op(self.dice.pick(&COMPARISONS), self.in_any_order([value, limit]))
    }

    fn guarded(&mut self, position: Expr, body: impl FnOnce(&mut Self)) {
        let condition = match self.dice.below(4) {
            0 | 1 => Expr::op(self.dice.pick(&["lt", "lt_i32"]), [position, self.limit()]),
            _ => self.comparison_with_a_limit(position),
        };
        let bodies = vec![self.region(body)];
        self.statements.push(Statement { action: Action::If, operands: vec![condition], bodies });
    }

    fn taps(&mut self, position: Expr) {
        let is_open = |memory: &Declared| {
            memory.is_readable()
                && memory.kind != Kind::Varying
                && matches!(memory.sharing, Sharing::Free | Sharing::ReadOnly)
        };
        let last = self.memories.last().copied().filter(|last| is_open(last) && self.dice.percent(70));
        let memory = last.or_else(|| self.pick_memory(is_open)).expect("there are uniforms");
        let (stride, width) = match memory.kind {
            Kind::Private => (4, 4),
            _ => self.dice.pick(&[(4, 4), (4, 4), (4, 4), (8, 4), (12, 4), (1, 1), (2, 2), (2, 4)]),
        };
        let access = Access { memory: memory.name, stride, offset: 4 * self.dice.pick(&[0, 0, 1]), width };
        let (edge, limit, row) = (self.dice.below(12), self.limit(), self.dice.pick(&[0, 0, 1, 7]));
        let (first, period) = (self.dice.pick(&[0u32, 0, !0, !1]), self.dice.pick(&[64u32, 128, 1024]));
        let row = Expr::builtin(Builtin::Param(0)).with("mul", row);

        let mut total = Expr::word(0);
        for tap in 0..self.dice.between(1, 6) {
            let x = position.clone().with("add", first.wrapping_add(tap));
            let column = match edge {
                0 => Expr::op("min", [x, limit.clone()]),
                1 | 2 => Expr::op("clamp_i32", [x, Expr::word(0), limit.clone()]),
                3 => Expr::op("rem", [x, limit.clone()]),
                4 => Expr::op("rem_i32", [x, limit.clone()]),
                5 => Expr::op("add", ["div", "rem"].map(|op| Expr::op(op, [x.clone(), limit.clone()]))),
                6 => x.with("and", period - 1),
                7 => Expr::op("add", [x.clone().with("shr", period.ilog2()), x.with("and", period - 1)]),
                8 => Expr::op("select", [self.comparison_with_a_limit(x.clone()), x, limit.clone()]),
                _ => x,
            };
            let index = self.temporary(Expr::op("add", [column, row.clone()]));
            let loaded = self.temporary(Expr::new(Type::Word, Term::Load(access), [index.clone()]));
            if memory.is_writable() && self.dice.percent(30) {
                self.emit(Action::Store(access), [loaded.clone().with("add", 1), index]);
            }
            total = Expr::op(self.dice.pick(&["add", "sub", "xor"]), [total, loaded]);
        }
        self.let_(total, Shape::Varying);
    }

    /// A loop over a row, a column or a grid's stride, which counts up or down.
    fn counted_loop(&mut self, position: Expr) {
        let (limit, is_down) = (self.limit(), self.dice.percent(20));
        let limit = self.temporary(limit);
        let (start, shape) = match self.dice.below(6) {
            _ if is_down => (limit.clone(), Shape::Uniform),
            0 | 1 => (position.clone(), Shape::Affine),
            _ => (Expr::word(self.dice.pick(&[0, 0, 0, 1, !2])), Shape::Uniform),
        };
        let step = match self.dice.below(6) {
            0 => Expr::builtin(Builtin::Param(0)).with("add", 1),
            _ => Expr::word(self.dice.pick(&[1, 1, 1, 2, 3, 8])),
        };
        let counter = self.declare(start, shape);
        self.scope.pop();
        let countdown = self.dice.percent(25).then(|| self.countdown());
        let is_done = match is_down {
            true => counter.read().with(self.dice.pick(&["lt_i32", "le_i32"]), 0),
            false => Expr::op(self.dice.pick(&["ge", "gt", "ge_i32", "gt_i32"]), [counter.read(), limit]),
        };

        self.labelled(Action::Loop, |this, exit| {
            if let Some(countdown) = countdown {
                this.count_down(exit, countdown);
            }
            this.leave_if(exit, is_done);
            let index = match this.dice.below(5) {
                0 | 1 => counter.read(),
                2 => Expr::op("add", [Expr::op("mul", [counter.read(), this.small_uniform()]), position]),
                3 => position,
                _ => Expr::op("add", [counter.read(), position]),
            };
            match this.dice.below(6) {
                0 => this.guarded(index.clone(), |this| this.taps(index)),
                1 => {
                    this.taps(index);
                    this.statement();
                }
                _ => this.taps(index),
            }
            let next = Expr::op(if is_down { "sub" } else { "add" }, [counter.read(), step]);
            this.emit(Action::Set(counter.name), [next]);
        });
        if self.dice.percent(40) {
            self.let_(counter.read(), Shape::Varying);
        }
    }

    /// The two words of a countdown, which sometimes starts low enough to run out.
    fn countdown(&mut self) -> [Name; 2] {
        self.dice.pick(&[[!0, !0], [!0, !0], [!0, 2], [0, 5], [0, !0]]).map(|start| {
            let word = self.declare(Expr::word(start), Shape::Varying);
            self.scope.pop();
            word.name
        })
    }

    fn count_down(&mut self, exit: Name, words: [Name; 2]) {
        let [high, low] = words.map(|word| self.temporary(Expr::new(Type::Word, Term::Get(word), [])));
        self.leave_if(
            exit,
            Expr::op("select", [high.clone().with("eq", 0), low.clone(), Expr::word(1)]).with("eq", 0),
        );
        let borrow = Expr::op("select", [low.clone().with("eq", 0), Expr::word(1), Expr::word(0)]);
        self.emit(Action::Set(words[0]), [Expr::op("sub", [high, borrow])]);
        self.emit(Action::Set(words[1]), [low.with("sub", 1)]);
    }

    /// A branch whose sides both end by storing to one place, sometimes after touching the memory elsewhere.
    pub fn stores_on_both_sides(&mut self) {
        let address = self.shared_address(Declared::is_writable);
        let (fields, condition) = (self.fields(&address), self.balanced_condition(Shape::Varying));
        let side = |this: &mut Self| {
            match this.dice.below(6) {
                0 => this.load_fields(&address),
                1 => this.loads(),
                2 => this.stores(),
                _ => {}
            }
            this.observe_from(this.scope.len().saturating_sub(4));
            for &access in &fields {
                let value = this.constant_or_expr(Type::Word, Shape::Varying);
                this.emit(
                    Action::Store(access),
                    Vec::from_iter([value].into_iter().chain(address.index.clone())),
                );
            }
        };
        let bodies = vec![self.bare_region(side), self.bare_region(side)];
        self.statements.push(Statement { action: Action::If, operands: vec![condition], bodies });
    }
}
