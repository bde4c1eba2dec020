//! Liveness, as the allocator needs it: each value's last use and next use, and each loop's register pressure.

use crate::ir::{Class, Code, Flow, Label, Machine, Op, Table, Val};
use crate::optimize::deaths;

const NO_READ: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
pub(super) struct LoopSummary {
    pub start: Val,
    pub end: Val,
    pub has_inner_loop: bool,
    /// The most values of each class, of those defined inside it, that are live at once.
    pub own_pressure: [u32; 2],
    pub first_barrier: Option<Val>,
}

pub(super) struct Liveness<'a> {
    pub code: &'a Code,
    pub classes: Table<Val, Option<Class>>,
    /// The end of each value's live range. A hoisted value that the lane loop reads lives to the end of the code.
    pub last_use: Table<Val, Val>,
    /// A phi that each value is an input of.
    pub phi_user: Table<Val, Option<Val>>,
    pub lane_loop: LoopSummary,
    /// A label that is no loop's has the default.
    pub loops: Table<Label, LoopSummary>,
    /// Found when first needed, since many programs never run out of registers.
    reads: Option<Reads>,
}

/// A linked list for each value, of the reads that the walk hasn't passed.
struct Reads {
    first: Table<Val, u32>,
    /// The position of each read, and the index of the same value's next one.
    links: Vec<(Val, u32)>,
}

impl Reads {
    #[inline(never)]
    fn find(code: &Code) -> Self {
        let (mut first, mut links) = (Table::filled(code.len(), NO_READ), Vec::with_capacity(2 * code.len()));
        // Each link first holds the value that is read. The backward pass replaces it.
        code.for_each_read(|position, val| links.push((position, val.0)));
        for (index, (_, link)) in links.iter_mut().enumerate().rev() {
            *link = std::mem::replace(&mut first[Val(*link)], index as u32);
        }
        Reads { first, links }
    }
}

impl<'a> Liveness<'a> {
    pub fn new(code: &'a Code, loop_start: Val) -> Self {
        let mut last_use = deaths(code);
        for hoisted in (0..loop_start.0).map(Val) {
            if last_use[hoisted] >= loop_start {
                last_use[hoisted] = Val::new(code.len());
            }
        }
        let mut liveness = Liveness {
            code,
            classes: Table::with_capacity(code.len()),
            last_use,
            phi_user: Table::filled(code.len(), None),
            lane_loop: LoopSummary::default(),
            loops: Table::filled(code.label_count, LoopSummary::default()),
            reads: None,
        };
        liveness.summarize_loops(code, loop_start);
        liveness
    }

    fn summarize_loops(&mut self, code: &Code, loop_start: Val) {
        /// An open loop: how many values were live at its start, and the most since.
        #[derive(Default)]
        struct Open {
            start: Val,
            has_inner_loop: bool,
            outside: [u32; 2],
            peak: [u32; 2],
            first_barrier: Option<Val>,
        }
        let summary = |open: &Open, end: Val| LoopSummary {
            start: open.start,
            end,
            has_inner_loop: open.has_inner_loop,
            own_pressure: [0, 1].map(|class| open.peak[class].saturating_sub(open.outside[class])),
            first_barrier: open.first_barrier,
        };

        let mut dying = Table::filled(code.len() + 1, [0u32; 2]);
        let mut live = [0u32; 2];
        let mut innermost = Open::default();
        let mut outer = Vec::new();
        for (position, instruction) in code.iter() {
            if position == loop_start {
                innermost = Open { start: position, outside: live, ..Open::default() };
            }
            live = [0, 1].map(|class| live[class] - dying[position][class]);
            self.classes.push(instruction.op.class());
            if let Some(class) = self.classes[position].filter(|_| self.last_use[position] > position) {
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
                    innermost.has_inner_loop = true;
                    outer.push(std::mem::replace(
                        &mut innermost,
                        Open { start: position, outside: live, ..Open::default() },
                    ));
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
    pub fn reads_left(&mut self, val: Val) -> impl Iterator<Item = Val> + '_ {
        let reads = &*self.reads.get_or_insert_with(|| Reads::find(self.code));
        let read = |index: u32| reads.links.get(index as usize);
        std::iter::successors(read(reads.first[val]), move |&&(_, next)| read(next))
            .map(|&(position, _)| position)
    }

    /// The first read at or after `position`. If there is none, the value is needed only by a loop's next trip,
    /// and this is the end of that loop. Calls must come in order of `position`.
    #[inline]
    pub fn next_use(&mut self, val: Val, position: Val) -> Val {
        let reads = self.reads.get_or_insert_with(|| Reads::find(self.code));
        let first = &mut reads.first[val];
        while let Some(&(read_at, next)) = reads.links.get(*first as usize) {
            if read_at >= position {
                return read_at;
            }
            *first = next;
        }
        self.last_use[val]
    }
}
