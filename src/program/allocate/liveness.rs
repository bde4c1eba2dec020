//! Liveness, as the allocator needs it: each value's last use and next use, and each loop's register pressure.

use crate::ir::{Class, Code, Flow, Label, Machine, Op, Table, Val};
use crate::optimize::OptimizedInstruction;

const NO_READ: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
pub(super) struct LoopSummary {
    pub end: Val,
    /// The most values of each class, of those defined inside it, that are live at once.
    pub own_pressure: [u32; 2],
    pub first_barrier: Option<Val>,
}

pub(super) struct Liveness {
    /// The end of each value's live range. A hoisted value that the lane loop reads lives to the end of the code.
    pub last_use: Table<Val, Val>,
    /// A phi that each value is an input of.
    pub phi_user: Table<Val, Option<Val>>,
    pub lane_loop: LoopSummary,
    pub loops: Table<Label, LoopSummary>,
    /// For each value, the index in `reads` of its first read that the walk hasn't passed.
    first_read: Table<Val, u32>,
    /// The position of each read, and the index of the same value's next one.
    reads: Vec<(Val, u32)>,
}

impl Liveness {
    pub fn new(code: &Code<OptimizedInstruction>, loop_start: Val) -> Self {
        let death = |instruction: &OptimizedInstruction| {
            let outlives_the_loop = instruction.can_hoist() && instruction.used_in_loop();
            Val::new(if outlives_the_loop { code.len() } else { instruction.death() })
        };
        let mut liveness = Liveness {
            last_use: code.instructions.values().map(death).collect(),
            phi_user: Table::filled(code.len(), None),
            lane_loop: LoopSummary::default(),
            loops: Table::filled(code.label_count, LoopSummary::default()),
            first_read: Table::filled(code.len(), NO_READ),
            reads: Vec::with_capacity(2 * code.len()),
        };
        liveness.link_reads(code);
        liveness.summarize_loops(code, loop_start);
        liveness
    }

    fn link_reads(&mut self, code: &Code<OptimizedInstruction>) {
        // Each link first holds the value that is read. The backward pass replaces it.
        code.for_each_read(|position, val| self.reads.push((position, val.0)));
        for (index, (_, link)) in self.reads.iter_mut().enumerate().rev() {
            *link = std::mem::replace(&mut self.first_read[Val(*link)], index as u32);
        }
    }

    fn summarize_loops(&mut self, code: &Code<OptimizedInstruction>, loop_start: Val) {
        /// An open loop: how many values were live at its start, and the most since.
        #[derive(Default)]
        struct Open {
            outside: [u32; 2],
            peak: [u32; 2],
            first_barrier: Option<Val>,
        }
        let summary = |open: &Open, end: Val| LoopSummary {
            end,
            own_pressure: [0, 1].map(|class| open.peak[class].saturating_sub(open.outside[class])),
            first_barrier: open.first_barrier,
        };

        let mut dying = Table::filled(code.len() + 1, [0u32; 2]);
        let mut live = [0u32; 2];
        let mut innermost = Open::default();
        let mut outer = Vec::new();
        for (position, instruction) in code.iter() {
            if position == loop_start {
                innermost = Open { outside: live, ..Open::default() };
            }
            live = [0, 1].map(|class| live[class] - dying[position][class]);
            if let Some(class) = instruction.op.class().filter(|_| self.last_use[position] > position) {
                let class = usize::from(class == Class::Scalar);
                live[class] += 1;
                dying[self.last_use[position]][class] += 1;
                innermost.peak[class] = innermost.peak[class].max(live[class]);
            }
            match instruction.op {
                Op::Machine(Machine::Barrier) => _ = innermost.first_barrier.get_or_insert(position),
                Op::Flow(Flow::Phi { .. }) => {
                    for &input in code.inputs(position).iter().filter(|input| input.is_some()) {
                        self.phi_user[input].get_or_insert(position);
                    }
                }
                Op::Flow(Flow::Loop(_)) => {
                    outer.push(std::mem::replace(&mut innermost, Open { outside: live, ..Open::default() }));
                }
                Op::Flow(Flow::Repeat(label)) => {
                    self.loops[label] = summary(&innermost, position);
                    let inner = std::mem::replace(&mut innermost, outer.pop().unwrap_or_default());
                    innermost.peak = [0, 1].map(|class| innermost.peak[class].max(inner.peak[class]));
                    innermost.first_barrier = innermost.first_barrier.or(inner.first_barrier);
                }
                _ => {}
            }
        }
        self.lane_loop = summary(&innermost, code.instructions.next_id());
    }

    /// The positions that read `val`, from the first that [`next_use`](Self::next_use) hasn't passed.
    pub fn reads_left(&self, val: Val) -> impl Iterator<Item = Val> + '_ {
        let read = |index: u32| self.reads.get(index as usize);
        std::iter::successors(read(self.first_read[val]), move |&&(_, next)| read(next))
            .map(|&(position, _)| position)
    }

    /// The first read at or after `position`. If there is none, the value is needed only by a loop's next trip,
    /// and this is the end of that loop. Calls must come in order of `position`.
    pub fn next_use(&mut self, val: Val, position: Val) -> Val {
        while let Some(&(read_at, next)) = self.reads.get(self.first_read[val] as usize) {
            if read_at >= position {
                return read_at;
            }
            self.first_read[val] = next;
        }
        self.last_use[val]
    }
}
