#version 450
#extension GL_EXT_debug_printf : enable
#extension GL_GOOGLE_include_directive : enable
layout(local_size_x = 2) in;
layout(constant_id = 0) const int MISTAKE = 0;
layout(binding = 0) buffer Data { uint data[]; };
layout(binding = 1, r32ui) uniform uimage2D counts;
layout(push_constant) uniform Push { float scale; } pc;
shared uint tile[2];
#include "library/store.glsl"

void main() {
    uint i = gl_LocalInvocationIndex;
    if (MISTAKE == 0) debugPrintfEXT("%v2f and %#x", vec2(i, pc.scale), 255u);
    if (MISTAKE == 1) atomicAdd(tile[i], 1u); else atomicExchange(tile[i], 1u);
    barrier();
    store(MISTAKE == 2 ? i + 1u : i, tile[1u - i]);
    imageAtomicAdd(counts, ivec2(0, MISTAKE == 3 ? -1 : 0), 1u);
}
