//! What the allocator needs to know about the code ahead of it.

use crate::ir::{Class, Code, Flow, Label, Machine, Op, Table, Val};
use crate::optimize::OptimizedInstruction;

const NO_READ: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
pub(super) struct LoopSummary {
    pub end: Val,
    /// The most values of each class, of those defined inside it, that are live at once.
    pub own_pressure: [u32; 2],
    pub has_barrier: bool,
}

pub(super) struct Foresight {
    /// As the optimizer found them, except that what the lane loop needs outlives it.
    pub deaths: Table<Val, Val>,
    /// A phi that each value is an input of.
    pub feeds: Table<Val, Option<Val>>,
    pub lane_loop: LoopSummary,
    pub loops: Table<Label, LoopSummary>,
    /// Each value's reads, as a list through `reads`, less those already passed.
    first_read: Table<Val, u32>,
    reads: Vec<(Val, u32)>,
}

impl Foresight {
    pub fn new(code: &Code<OptimizedInstruction>, loop_start: Val) -> Self {
        let death = |instruction: &OptimizedInstruction| {
            let outlives_the_loop = instruction.can_hoist() && instruction.used_in_loop();
            Val::new(if outlives_the_loop { code.len() } else { instruction.death() })
        };
        let mut foresight = Foresight {
            deaths: code.instructions.values().map(death).collect(),
            feeds: Table::filled(code.len(), None),
            lane_loop: LoopSummary::default(),
            loops: Table::filled(code.label_count, LoopSummary::default()),
            first_read: Table::filled(code.len(), NO_READ),
            reads: Vec::with_capacity(2 * code.len()),
        };
        foresight.link_reads(code);
        foresight.summarize_loops(code, loop_start);
        foresight
    }

    fn link_reads(&mut self, code: &Code<OptimizedInstruction>) {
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
            has_barrier: bool,
        }
        let summary = |open: &Open, end: Val| LoopSummary {
            end,
            own_pressure: [0, 1].map(|class| open.peak[class].saturating_sub(open.outside[class])),
            has_barrier: open.has_barrier,
        };

        let mut dying = Table::filled(code.len() + 1, [0u32; 2]);
        let (mut live, mut innermost, mut outer) = ([0u32; 2], Open::default(), Vec::new());
        for (position, instruction) in code.iter() {
            if position == loop_start {
                innermost = Open { outside: live, ..Open::default() };
            }
            live = [0, 1].map(|class| live[class] - dying[position][class]);
            if let Some(class) = instruction.op.class().filter(|_| self.deaths[position] > position) {
                let class = usize::from(class == Class::Scalar);
                live[class] += 1;
                dying[self.deaths[position]][class] += 1;
                innermost.peak[class] = innermost.peak[class].max(live[class]);
            }
            match instruction.op {
                Op::Machine(Machine::Barrier) => innermost.has_barrier = true,
                Op::Flow(Flow::Phi { .. }) => {
                    for &input in code.inputs(position).iter().filter(|input| input.is_some()) {
                        self.feeds[input].get_or_insert(position);
                    }
                }
                Op::Flow(Flow::Loop(_)) => {
                    outer.push(std::mem::replace(&mut innermost, Open { outside: live, ..Open::default() }));
                }
                Op::Flow(Flow::Repeat(label)) => {
                    self.loops[label] = summary(&innermost, position);
                    let inner = std::mem::replace(&mut innermost, outer.pop().unwrap_or_default());
                    innermost.peak = [0, 1].map(|class| innermost.peak[class].max(inner.peak[class]));
                    innermost.has_barrier |= inner.has_barrier;
                }
                _ => {}
            }
        }
        self.lane_loop = summary(&innermost, code.instructions.next_id());
    }

    /// The first read at or after `position`, which never goes back; or the loop end that leads round to one.
    pub fn next_use(&mut self, val: Val, position: Val) -> Val {
        while let Some(&(read_at, next)) = self.reads.get(self.first_read[val] as usize) {
            if read_at >= position {
                return read_at;
            }
            self.first_read[val] = next;
        }
        self.deaths[val]
    }
}
