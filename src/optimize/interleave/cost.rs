//! Decides how many subgroups to interleave and where, by estimating the time that each takes.
//!
//! A basic block takes about as long as its critical path or as long as issuing its instructions, whichever is more.
//! Copies that take turns overlap their paths, and share the instructions that don't differ. Against that, values
//! that no longer fit the registers go through memory, and a jammed region runs while any subgroup needs it.

use super::differences::Differences;
use super::regions::{RegionId, Regions, Span, has_any};
use super::{Body, Declined, Tail};
use crate::ir::{Class, Flow, Machine, Op, Table, Val};
use crate::optimize::costs::{Cost, cost, loop_weight};

/// Time is counted in issue slots, of which a cycle has this many.
const SLOTS_PER_CYCLE: u64 = 3;

/// Times are multiplied by this, so that dividing them among copies loses nothing.
const SCALE: u64 = 16;

/// The vector registers that values can have.
const REGISTERS: u64 = 14;

/// How far ahead a core looks for work, in slots. It overlaps trips that are shorter than this by itself.
const WINDOW: u64 = 64;

/// About the size of the decoded-instruction cache. Longer code is issued a third more slowly.
const CACHED_LEN: usize = 5000;

/// Each copy adds to the back end's work. So `n` more must save `n + 1` times this many hundredths of the time.
const GAIN_PERCENT_PER_COPY: u64 = 5;

/// Copies of long code take many milliseconds to compile, and often gain less than the estimate says. So they must save
/// that much again for each [`CACHED_LEN`] of the code, up to this many times in all.
const MAX_GAIN_FACTOR: usize = 3;

/// How many hundredths longer code would take if all its values were in memory.
const SPILL_PERCENT: u64 = 50;

/// A jammed divergent region takes this many hundredths longer for each doubling of its subgroups.
const DIVERGENCE_PERCENT: u64 = 8;

/// Straight-line code, with what ends it. Times are in slots, for one subgroup.
#[derive(Clone, Copy, Default)]
struct Block {
    last: Val,
    region: RegionId,
    weight: u64,
    critical_path: u64,
    /// The instructions that each copy repeats.
    own: u64,
    /// Those that the copies share.
    shared: u64,
    /// The most vectors of a subgroup's own that want a register at once.
    pressure: u64,
    /// How many of those its loop carries, which stay live while other copies run.
    carried: u64,
    /// The slots of the straight code between barriers that it is part of, or zero if it is in a loop.
    stretch: u64,
    /// Its time without copies, in code that is cached.
    alone: u64,
}

impl Block {
    /// The time for each subgroup of `copies`, if `width` of them take turns at each instruction.
    fn time(&self, copies: u64, width: u64, is_cached: bool) -> u64 {
        let demand = (width * self.pressure + (copies - width) * self.carried).max(1);
        let spilled_percent = 100 * demand.saturating_sub(REGISTERS) / demand;
        let with_spills = |time: u64| SCALE * time * (100 + spilled_percent * SPILL_PERCENT / 100) / 100;
        let in_window = SCALE * WINDOW / self.own.max(1);
        let by_trips = (SCALE * WINDOW).checked_div(self.stretch).unwrap_or(0);
        let overlap = in_window.clamp(SCALE * width, SCALE * copies).max(by_trips);
        let waiting = with_spills(self.critical_path) * SCALE / overlap;
        let issuing = with_spills(self.own) + SCALE * self.shared / copies;
        let issuing = if is_cached { issuing } else { issuing * 4 / 3 };
        // The two never overlap perfectly.
        self.weight * (waiting.max(issuing) + waiting.min(issuing) / 4)
    }

    /// The best width, and its time.
    fn best(&self, copies: u64, is_cached: bool) -> (u64, u64) {
        if copies == 1 && is_cached || self.own + self.shared == 0 {
            return (copies, self.alone);
        }
        let widths = [4, 2, 1].into_iter().filter(|&width| width <= copies);
        let times = widths.map(|width| (width, self.time(copies, width, is_cached)));
        times.min_by_key(|&(_, time)| time).expect("a width of one is always possible")
    }
}

pub(super) struct Estimate {
    blocks: Vec<Block>,
    regions: Table<RegionId, RegionFacts>,
    len: usize,
}

/// The best that can be done with some number of copies.
pub(super) struct Choice {
    pub copies: usize,
    /// For each subgroup.
    time: u64,
    /// The regions that may be jammed, but are quicker serial.
    pub better_serial: Vec<RegionId>,
    /// Where each block ends, and how many copies should take turns at each of its instructions.
    pub blocks: Vec<(Val, usize)>,
}

#[derive(Clone, Copy)]
struct RegionFacts {
    parent: RegionId,
    is_serial: bool,
    /// It is a loop with no barrier.
    may_be_serial: bool,
    is_divergent: bool,
}

impl Estimate {
    pub fn new(body: Body<'_>, differences: &Differences<'_>, barriers: &[Val]) -> Self {
        let regions = body.regions.all.iter().map(|(id, region)| RegionFacts {
            parent: region.parent,
            is_serial: differences.is_region_serial(id),
            may_be_serial: region.has_loop && !has_any(barriers, region.span),
            is_divergent: differences.has_differing_skip(id),
        });
        let blocks = measure_blocks(body, &differences.differs, barriers);
        Estimate { blocks, regions: regions.collect(), len: body.code.len() - body.start.index() }
    }

    /// Two or four, of those that have a `tail`, or why one is best.
    pub fn best_copies(&self, tail: impl Fn(usize) -> Option<Tail>) -> Result<Choice, Declined> {
        let mut best = Err("one already keeps the core busy");
        let (mut best_time, mut best_size) = (self.choose(1).time, 1);
        let gain_per_copy = GAIN_PERCENT_PER_COPY * (1 + self.len / CACHED_LEN).min(MAX_GAIN_FACTOR) as u64;
        for copies in [2, 4] {
            let choice = self.choose(copies);
            let time = choice.time;
            let pays = |size: u64| time * 100 < best_time * (100 - gain_per_copy * (1 + size - best_size));
            if !pays(copies as u64) {
                continue;
            }
            let size = match tail(copies) {
                Some(Tail::Never | Tail::Repeat) => copies as u64,
                Some(Tail::Remainder) if self.is_short() => {
                    return Err("its trips are short enough to overlap");
                }
                Some(Tail::Remainder) => copies as u64 + 1,
                None => {
                    best = best.or(Err("the last trip may be short"));
                    continue;
                }
            };
            if pays(size) {
                (best, best_time, best_size) = (Ok(choice), time, size);
            }
        }
        best
    }

    /// A remainder slows the runs that are too short for a whole trip, which such a program can't make up for.
    fn is_short(&self) -> bool {
        self.blocks.iter().all(|block| (1..2 * WINDOW).contains(&block.stretch))
    }

    fn choose(&self, count: usize) -> Choice {
        let (is_cached, copies) = (self.len * count <= CACHED_LEN, count as u64);
        let mut jammed = Table::<RegionId, u64>::filled(self.regions.len(), 0);
        let mut serial = jammed.clone();
        let mut blocks = Vec::with_capacity(self.blocks.len());
        for block in &self.blocks {
            let (width, time) = block.best(copies, is_cached);
            blocks.push((block.last, width as usize));
            jammed[block.region] += time;
            serial[block.region] += if is_cached { block.alone } else { block.time(1, 1, false) };
        }
        let mut chosen = Vec::new();
        for (id, region) in self.regions.iter().rev().filter(|&(id, _)| id != Regions::ROOT) {
            let mut time = jammed[id];
            if region.is_divergent {
                time = time.saturating_add(time / 100 * DIVERGENCE_PERCENT * u64::from(copies.ilog2()));
            }
            if region.is_serial {
                time = serial[id];
            } else if region.may_be_serial && serial[id] < time {
                time = serial[id];
                chosen.push(id);
            }
            // Waste compounds in a deep nest, but no region runs more often than for each subgroup.
            jammed[region.parent] += time.min(copies * serial[id]);
            serial[region.parent] += serial[id];
        }
        Choice { copies: count, time: jammed[Regions::ROOT], better_serial: chosen, blocks }
    }
}

/// A loop that the walk is in.
struct OpenLoop {
    has_barrier: bool,
    /// How many vectors were live as it started. Those that it reads can stay in memory.
    live_outside: u64,
    carried: u64,
}

fn measure_blocks(body: Body<'_>, differs: &Table<Val, bool>, barriers: &[Val]) -> Vec<Block> {
    let Body { code, regions, uses, .. } = body;
    let ends = code.region_ends();
    let is_own_vector = |val: Val| differs[val] && code[val].op.class() == Some(Class::Vector);
    let (mut blocks, mut block) =
        (Vec::with_capacity(3 * code.label_count + barriers.len() + 1), Block::default());
    let mut loops: Vec<OpenLoop> = Vec::new();
    let mut ready_at = Table::filled(code.len(), 0);
    let mut dying = Table::filled(code.len(), 0u32);
    // When the block starts, and how many vectors are live: now, and the fewest and most in the block.
    let (mut start_time, mut live, mut fewest, mut most) = (0, 0u64, 0, 0);
    for (val, instruction) in code.iter().skip(body.start.index()) {
        let Cost { slots, latency, .. } = cost(instruction.op);
        let is_jump = matches!(instruction.op, Op::Flow(Flow::Break(..) | Flow::Repeat(_)));
        let slots = slots + u64::from(is_jump);
        let mut ready = start_time;
        instruction.for_each_operand(|_, operand| ready = ready_at[operand].max(ready));
        if differs[val] {
            ready += SLOTS_PER_CYCLE * latency;
            block.own += slots;
        } else {
            block.shared += slots;
        }
        ready_at[val] = ready;
        block.critical_path = block.critical_path.max(ready - start_time);
        live -= u64::from(dying[val]);
        fewest = live.min(fewest);
        if is_own_vector(val) && uses.last[val] > val {
            live += 1;
            dying[uses.last[val]] += 1;
        }
        most = live.max(most);

        let is_last = regions.owner.get(Val(val.0 + 1)) != Some(&regions.owner[val]);
        let ends_block = match instruction.op {
            Op::Flow(flow) => !matches!(flow, Flow::Phi { .. }),
            op => matches!(op, Op::Machine(Machine::Barrier)),
        };
        if is_last || ends_block {
            let tight_loop = loops.last().filter(|open| !open.has_barrier);
            block.last = val;
            block.region = regions.owner[val];
            block.weight = loop_weight(loops.len() as u32);
            block.pressure = most - tight_loop.map_or(fewest, |open| open.live_outside.min(fewest));
            block.carried = tight_loop.map_or(0, |open| open.carried);
            block.stretch = u64::from(tight_loop.is_none());
            start_time += block.critical_path;
            (fewest, most) = (live, live);
            blocks.push(std::mem::take(&mut block));
        }
        match instruction.op {
            Op::Flow(Flow::Loop(label)) => loops.push(OpenLoop {
                has_barrier: has_any(barriers, Span { first: val, last: ends[label] }),
                live_outside: live,
                carried: code.phis(val).filter(|&phi| is_own_vector(phi)).count() as u64,
            }),
            Op::Flow(Flow::Repeat(_)) => _ = loops.pop(),
            _ => {}
        }
    }

    for stretch in blocks.split_inclusive_mut(|block| code[block.last].op == Op::Machine(Machine::Barrier)) {
        let slots = |block: &Block| if block.stretch == 0 { WINDOW } else { block.own + block.shared };
        let total: u64 = stretch.iter().map(slots).sum();
        stretch.iter_mut().for_each(|block| block.stretch *= total.max(1));
    }
    blocks.iter_mut().for_each(|block| block.alone = block.time(1, 1, true));
    blocks
}
