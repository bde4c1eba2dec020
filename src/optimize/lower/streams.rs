//! Marks the loads to prefetch for, in a program that walks more arrays than the hardware follows.
//!
//! A *stream* is the contiguous accesses that share a memory and an index, which the lane loop moves along. A core
//! prefetches a few by itself, and there a hint only gets in its way. With a structure of many arrays it loses track.

use crate::ir::{Access, Addressing, Code, Flow, Instruction, Machine, MemoryId, Op, Signature, Val};

/// With this many streams, prefetching measured as slow as not doing so. With twice as many it saves a quarter.
const STREAMS_FOLLOWED: usize = 12;

/// The search for an equal stream is linear, and so it stops at this many.
const MAX_STREAMS: usize = 64;

struct Stream {
    /// The two versions of a stretch never run together, so their streams are told apart, and counted apart.
    is_in_fast_version: bool,
    memory: MemoryId,
    index: Val,
    first_access: Val,
}

pub(super) fn mark(code: &mut Code, signature: &Signature) {
    let streams = find(code, signature);
    for is_fast in [true, false] {
        let together = || streams.iter().filter(|stream| stream.is_in_fast_version == is_fast);
        if together().count() <= STREAMS_FOLLOWED {
            continue;
        }
        for stream in together() {
            if let Op::Machine(Machine::Read(access, _)) = &mut code.instructions[stream.first_access].op {
                access.is_prefetched = true;
            }
        }
    }
}

fn find(code: &Code, signature: &Signature) -> Vec<Stream> {
    let (mut streams, mut loop_depth) = (Vec::<Stream>::new(), 0);
    for (position, &Instruction { op, args: [index, ..] }) in code.iter() {
        match op {
            Op::Flow(Flow::Loop(_)) => loop_depth += 1,
            Op::Flow(Flow::Repeat(_)) => loop_depth -= 1,
            Op::Machine(
                Machine::Read(access, Addressing::PerLane | Addressing::Strided(1))
                | Machine::Write(access, Addressing::PerLane | Addressing::Strided(1)),
            ) if loop_depth == 0 && streams.len() < MAX_STREAMS => {
                let Access { memory, stride, width, is_guarded, .. } = access;
                let is_new = streams.iter().all(|stream| (stream.memory, stream.index) != (memory, index));
                if is_new && stride == width.bytes() && !signature.memories[memory].is_scratch() {
                    streams.push(Stream {
                        is_in_fast_version: is_guarded,
                        memory,
                        index,
                        first_access: position,
                    });
                }
            }
            _ => {}
        }
    }
    streams
}
