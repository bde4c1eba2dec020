//! Marks the loads to prefetch for, where the hardware doesn't foresee what later subgroups will read.
//!
//! A *stream* is the contiguous accesses that share a memory and an index. A core prefetches a few that move steadily,
//! and there a hint only gets in its way. It loses track in two cases:
//!
//! - The lane loop moves many streams along at once, as with a structure of arrays.
//! - A subgroup goes down a column, as in a grid-stride loop, and the next ones then go down the columns beside it.

use crate::ir::{Access, Addressing, Code, Flow, Instruction, Machine, MemoryId, Op, Signature, Val};

/// With this many streams, prefetching measured as slow as not doing so. With twice as many it saves a quarter.
const STREAMS_FOLLOWED: usize = 12;

/// How many cache lines ahead to look. Further hides more latency, and holds more of the first-level cache. A whole
/// loop runs before the next column is needed, so that takes only the lines that the next trip starts at.
const LINES_ALONG_STREAM: u8 = 8;
const LINES_TO_NEXT_COLUMN: u8 = 2;

/// The search for an equal stream is linear, and so it stops at this many.
const MAX_STREAMS: usize = 64;

struct Stream {
    memory: MemoryId,
    index: Val,
    first_access: Val,
    /// The two versions of a stretch never run together, so their streams are counted apart.
    is_in_fast_version: bool,
}

/// The lane loop, or a loop inside it.
struct Level {
    start: Val,
    streams: Vec<Stream>,
    has_barrier: bool,
}

pub(super) fn mark(code: &mut Code, signature: &Signature) {
    let (mut level, mut outer) = (Level::new(Val(0)), Vec::new());
    for position in code.instructions.ids() {
        let Instruction { op, args: [index, ..] } = code[position];
        match op {
            Op::Flow(Flow::Loop(_)) => outer.push(std::mem::replace(&mut level, Level::new(position))),
            Op::Flow(Flow::Repeat(_)) => {
                let mut inner = std::mem::replace(&mut level, outer.pop().expect("loops are ended in order"));
                level.has_barrier |= inner.has_barrier;
                // With a barrier in the loop, every subgroup reads its part of a row before the next row is begun.
                if !inner.has_barrier {
                    inner.streams.retain(|stream| stream.index.is_some() && stream.index > inner.start);
                    prefetch(code, &inner.streams, LINES_TO_NEXT_COLUMN);
                }
            }
            Op::Machine(Machine::Barrier) => level.has_barrier = true,
            Op::Machine(
                Machine::Read(access, Addressing::PerLane | Addressing::Strided(1))
                | Machine::Write(access, Addressing::PerLane | Addressing::Strided(1)),
            ) if !signature.memories[access.memory].is_scratch() => level.add(position, access, index),
            _ => {}
        }
    }
    if level.streams.len() > STREAMS_FOLLOWED {
        let (fast, general): (Vec<_>, Vec<_>) =
            level.streams.into_iter().partition(|stream| stream.is_in_fast_version);
        for streams in [fast, general].iter().filter(|streams| streams.len() > STREAMS_FOLLOWED) {
            prefetch(code, streams, LINES_ALONG_STREAM);
        }
    }
}

impl Level {
    fn new(start: Val) -> Self {
        Level { start, streams: Vec::new(), has_barrier: false }
    }

    fn add(&mut self, position: Val, access: Access, index: Val) {
        let Access { memory, stride, width, is_guarded, .. } = access;
        let is_new = || self.streams.iter().all(|stream| (stream.memory, stream.index) != (memory, index));
        if stride == width.bytes() && self.streams.len() < MAX_STREAMS && is_new() {
            self.streams.push(Stream {
                memory,
                index,
                first_access: position,
                is_in_fast_version: is_guarded,
            });
        }
    }
}

fn prefetch(code: &mut Code, streams: &[Stream], lines: u8) {
    for stream in streams {
        if let Op::Machine(Machine::Read(access, _)) = &mut code.instructions[stream.first_access].op {
            access.prefetch_lines = lines;
        }
    }
}
