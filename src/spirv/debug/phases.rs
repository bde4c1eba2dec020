//! Divides a shader's code into *phases*: the pieces that are left when it is cut at its workgroup barriers.
//!
//! Instructions of different phases never run in the same epoch, unless a barrier is divergent. The division errs
//! on the side of joining: every branch may be taken, and all calls of a function are alike.

use std::collections::BTreeMap;

use spirv::Op;

use crate::spirv::instruction::{Id, Instruction};
use crate::spirv::plan::{Condition, Plan, Step};
use crate::spirv::shader::Analyzed;

/// A stretch of code with no barrier in it. One of them stands for each phase.
pub(super) type Stretch = usize;

/// The phase of each instruction that `is_wanted`, by its word.
pub(super) fn phases(
    shader: &Analyzed,
    is_wanted: &dyn Fn(Instruction<'_>) -> bool,
) -> BTreeMap<usize, Stretch> {
    let mut walk = Walk { shader, is_wanted, leaders: Vec::new(), ends: BTreeMap::new(), found: Vec::new() };
    shader.functions.plans.iter().for_each(|plan| walk.function(plan));
    let mut phases = BTreeMap::new();
    for (word, stretch) in std::mem::take(&mut walk.found) {
        phases.insert(word, walk.leader(stretch));
    }
    phases
}

struct Walk<'a> {
    shader: &'a Analyzed,
    is_wanted: &'a dyn Fn(Instruction<'_>) -> bool,
    /// A union-find forest.
    leaders: Vec<Stretch>,
    /// The first and last stretch of each function with a barrier or a wanted instruction. Calling any other
    /// joins nothing.
    ends: BTreeMap<Id, [Stretch; 2]>,
    found: Vec<(usize, Stretch)>,
}

impl Walk<'_> {
    fn fresh(&mut self) -> Stretch {
        self.leaders.push(self.leaders.len());
        self.leaders.len() - 1
    }

    fn leader(&mut self, mut stretch: Stretch) -> Stretch {
        while self.leaders[stretch] != stretch {
            self.leaders[stretch] = self.leaders[self.leaders[stretch]];
            stretch = self.leaders[stretch];
        }
        stretch
    }

    fn join(&mut self, x: Stretch, y: Stretch) {
        let (x, y) = (self.leader(x), self.leader(y));
        self.leaders[x] = y;
    }

    /// Its callees must have been walked.
    fn function(&mut self, plan: &Plan) {
        let (module, first) = (&self.shader.globals.module, self.fresh());
        let (mut current, mut matters) = (first, false);
        // For each open region, where its end leads, and what comes after it.
        let mut open: Vec<[Stretch; 2]> = Vec::new();
        for &step in &plan.steps {
            match step {
                Step::BeginBlock => open.push([self.fresh(); 2]),
                Step::BeginLoop => open.push([current, self.fresh()]),
                Step::End => {
                    let [target, after] = open.pop().expect("a plan's regions nest");
                    self.join(current, target);
                    current = after;
                }
                Step::Break { depth, when, .. } => {
                    self.join(current, open[depth as usize][1]);
                    if when == Condition::Always {
                        current = self.fresh();
                    }
                }
                Step::Instruction(position) => {
                    if let Some(next) = self.instruction(module.instruction(position), current) {
                        (current, matters) = (next, true);
                    }
                }
                Step::Offer { .. } => {}
            }
        }
        if matters {
            self.ends.insert(module.instruction(plan.function).id(2), [first, current]);
        }
    }

    /// The stretch that follows `instruction`, if it matters.
    fn instruction(&mut self, instruction: Instruction<'_>, current: Stretch) -> Option<Stretch> {
        if instruction.op == Op::FunctionCall {
            let [first, last] = *self.ends.get(&instruction.id(3))?;
            self.join(current, first);
            Some(last)
        } else if (self.is_wanted)(instruction) {
            self.found.push((instruction.offset, current));
            Some(current)
        } else {
            self.shader.globals.is_workgroup_barrier(instruction).then(|| self.fresh())
        }
    }
}
