#version 450
// Appends each fragment to its pixel's linked list, in half precision.
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_KHR_shader_subgroup_ballot : require

layout(early_fragment_tests) in;

struct Node { f16vec4 color; float depth; uint coverage; uint next; };

layout(binding = 0, r32ui) uniform coherent uimage2D heads;
layout(binding = 1) buffer Nodes { uint count; Node nodes[]; };

layout(location = 0) in f16vec3 color;
layout(location = 0, component = 3) in float16_t opacity;

void main() {
    if (gl_HelperInvocation) return;
    uvec4 lanes = subgroupBallot(true);
    uint first = subgroupElect() ? atomicAdd(count, subgroupBallotBitCount(lanes)) : 0;
    uint index = subgroupBroadcastFirst(first) + subgroupBallotExclusiveBitCount(lanes);
    if (index < nodes.length()) {
        uint next = imageAtomicExchange(heads, ivec2(gl_FragCoord.xy), index);
        nodes[index] = Node(f16vec4(color, opacity), gl_FragCoord.z, gl_SampleMaskIn[0], next);
    }
}
