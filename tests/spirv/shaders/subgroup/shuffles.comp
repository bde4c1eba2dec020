#version 450
#extension GL_GOOGLE_include_directive : require
#include "subgroups.glsl"

void main() {
    uint lane = gl_SubgroupInvocationID, x = c.x;
    put(subgroupBroadcast(x, 5)); put(subgroupShuffle(uvec2(x, x + 1), 7 - lane)); put(subgroupShuffleXor(x, 3));
    uint up = subgroupShuffleUp(x, 2), down = subgroupShuffleDown(x, 3);
    put(lane >= 2 ? up : 0); put(lane < 5 ? down : 0);
    put(subgroupQuadBroadcast(x, 2)); put(subgroupQuadSwapHorizontal(x)); put(subgroupQuadSwapVertical(x)); put(subgroupQuadSwapDiagonal(x));
    put_long(subgroupShuffleXor(uint64_t(x) << 20, 4)); put(subgroupShuffleXor(x % 2 == 1, 1));
}
