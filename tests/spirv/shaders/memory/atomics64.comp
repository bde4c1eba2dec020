#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_atomic_int64 : require
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x = 20) in;

layout(binding = 0) buffer Totals {
    uint64_t sum, least, greatest, cleared, set, flipped, swapped, claimed, stored, from_workgroups;
    int64_t signed_least, signed_greatest;
    uint64_t tickets[];
};

// With this set, one invocation also makes a plain store to the high word of `sum`.
layout(constant_id = 0) const bool RACES = false;
layout(binding = 1) buffer Words { uint words[]; };

// The word before it leaves this `sum` at an address that isn't a multiple of eight.
struct Tally { uint count; uint64_t sum; };
shared Tally tally;

void main() {
    uint64_t id = gl_GlobalInvocationID.x;
    if (gl_LocalInvocationIndex == 0) tally = Tally(0, 0ul);
    barrier();

    // Each addition carries into the high word, and each invocation draws a different total.
    uint64_t ticket = atomicAdd(sum, 0xFFFFFFFFul) / 0xFFFFFFFFul;
    atomicAdd(tickets[uint(ticket)], 1ul << 40);
    atomicMin(least, (id + 1) << 32 | (200 - id));
    atomicMax(greatest, id << 56 | (200 - id));
    atomicMin(signed_least, (int64_t(id) - 5) << 32);
    atomicMax(signed_greatest, (int64_t(id) - 5) << 32);
    atomicAnd(cleared, ~(1ul << (id % 40)));
    atomicOr(set, 1ul << (id % 40));
    atomicXor(flipped, id * id << 24);
    atomicExchange(swapped, 77ul << 32);
    atomicCompSwap(claimed, 1ul << 32, 5ul);
    atomicCompSwap(claimed, 0ul, 3ul << 32);
    atomicStore(stored, 9ul << 33, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsRelaxed);

    if (RACES && id == 30) words[1] = 0;

    atomicAdd(tally.count, 1);
    atomicAdd(tally.sum, id << 28);
    barrier();
    if (gl_LocalInvocationIndex == 0) {
        uint64_t total = atomicLoad(tally.sum, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsRelaxed);
        atomicAdd(from_workgroups, total + tally.count);
    }
}
