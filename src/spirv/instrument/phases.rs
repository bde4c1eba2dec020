//! Barrier intervals: cuts a shader's code at its workgroup barriers, and groups the pieces into *phases*.
//!
//! Instructions of different phases never run in the same epoch, unless a barrier is divergent. The division errs
//! on the side of joining: every branch may be taken, and all calls of a function are alike.

use std::collections::BTreeMap;

use spirv::Op;

use crate::spirv::analyze::Analyzed;
use crate::spirv::analyze::structurize::cfg::Condition;
use crate::spirv::analyze::structurize::{FlowStep, StructuredFunction};
use crate::spirv::instruction::{Id, Instruction};

/// A stretch of code with no barrier in it. A phase is named by its representative in the union-find forest.
pub(super) type Interval = usize;

/// The phase of each instruction that `is_wanted`, by its word.
pub(super) fn phases(
    shader: &Analyzed,
    is_wanted: &dyn Fn(Instruction<'_>) -> bool,
) -> BTreeMap<usize, Interval> {
    let mut walk = Walk { shader, is_wanted, leaders: Vec::new(), ends: BTreeMap::new(), found: Vec::new() };
    shader.functions.all.iter().for_each(|structured| walk.function(structured));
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
    leaders: Vec<Interval>,
    /// The first and last stretch of each function with a barrier or a wanted instruction. Calling any other
    /// joins nothing.
    ends: BTreeMap<Id, [Interval; 2]>,
    found: Vec<(usize, Interval)>,
}

impl Walk<'_> {
    fn fresh(&mut self) -> Interval {
        self.leaders.push(self.leaders.len());
        self.leaders.len() - 1
    }

    fn leader(&mut self, mut stretch: Interval) -> Interval {
        while self.leaders[stretch] != stretch {
            self.leaders[stretch] = self.leaders[self.leaders[stretch]];
            stretch = self.leaders[stretch];
        }
        stretch
    }

    fn join(&mut self, x: Interval, y: Interval) {
        let (x, y) = (self.leader(x), self.leader(y));
        self.leaders[x] = y;
    }

    /// Its callees must have been walked.
    fn function(&mut self, structured: &StructuredFunction) {
        let (module, first) = (&self.shader.globals.module, self.fresh());
        let (mut current, mut matters) = (first, false);
        // For each open region, where its end leads, and what comes after it.
        let mut open: Vec<[Interval; 2]> = Vec::new();
        for &step in &structured.steps {
            match step {
                FlowStep::BeginBlock => open.push([self.fresh(); 2]),
                FlowStep::BeginLoop => open.push([current, self.fresh()]),
                FlowStep::End => {
                    let [target, after] = open.pop().expect("a structured function's regions nest");
                    self.join(current, target);
                    current = after;
                }
                FlowStep::Break { depth, when, .. } => {
                    self.join(current, open[depth as usize][1]);
                    if when == Condition::Always {
                        current = self.fresh();
                    }
                }
                FlowStep::Instruction(position) => {
                    if let Some(next) = self.instruction(module.instruction(position), current) {
                        (current, matters) = (next, true);
                    }
                }
                FlowStep::PhiCopy { .. } => {}
            }
        }
        if matters {
            self.ends.insert(module.instruction(structured.function).id(2), [first, current]);
        }
    }

    /// The stretch that follows a barrier, a wanted instruction or a call that has either. `None` for any other.
    fn instruction(&mut self, instruction: Instruction<'_>, current: Interval) -> Option<Interval> {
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
