#version 450
// Subgroup operations. The compute shaders have 32 invocations, each of which writes a row of 16 words.
// entry points: operations.comp extended_types.comp quads.frag
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require

#ifndef quads
layout(local_size_x = 32) in;
layout(binding = 0) buffer Output { uint rows[32][16]; };
#define ROW rows[gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID]
#endif

#ifdef operations
void main() {
    uint lane = gl_SubgroupInvocationID;
    uint value = lane * lane + gl_SubgroupID;
    ROW[0] = gl_SubgroupSize;
    ROW[1] = gl_NumSubgroups;
    ROW[2] = uint(subgroupElect());
    ROW[3] = uint(subgroupAll(lane < 2)) + 2 * uint(subgroupAny(lane == 2)) + 4 * uint(subgroupAllEqual(gl_SubgroupID));
    ROW[4] = subgroupAdd(value);
    ROW[5] = subgroupExclusiveAdd(value);
    ROW[6] = subgroupInclusiveMax(value % 7);
    ROW[7] = subgroupBallot(lane % 3 == 0).x;
    ROW[8] = subgroupBroadcast(value, 3);
    ROW[9] = subgroupShuffle(value, (lane * 3 + 1) % gl_SubgroupSize);
    ROW[10] = subgroupShuffleXor(value, 1);
    uint above = subgroupShuffleUp(value, 1);
    ROW[11] = lane == 0 ? 0 : above;
    ROW[12] = subgroupClusteredAdd(value, 4);
    ROW[13] = subgroupQuadSwapDiagonal(value);
    ROW[14] = gl_SubgroupLtMask.x;
    if (lane % 2 == 1) ROW[15] = subgroupAdd(value);
}
#endif

#ifdef extended_types
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_subgroup_extended_types_int8 : require
#extension GL_EXT_shader_subgroup_extended_types_int16 : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
#extension GL_EXT_shader_subgroup_extended_types_float16 : require
void main() {
    uint lane = gl_SubgroupInvocationID;
    ROW[0] = uint(subgroupAdd(uint8_t(lane + 100)));
    ROW[1] = uint(subgroupAdd(uint16_t(lane + 30000)));
    ROW[2] = uint(subgroupAdd(uint64_t(lane) + 0xffffffffUL) >> 32);
    ROW[3] = uint(subgroupAdd(float16_t(lane)));
}
#endif

#ifdef quads
layout(location = 0) in vec4 color;
layout(location = 0) out vec4 result;

void main() {
    vec2 across = vec2(subgroupQuadSwapHorizontal(gl_FragCoord.x), subgroupQuadSwapVertical(gl_FragCoord.y));
    result = vec4(across, gl_SubgroupSize, subgroupMax(color.a));
}
#endif
