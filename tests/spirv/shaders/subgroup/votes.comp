#version 450
#extension GL_GOOGLE_include_directive : require
#include "subgroups.glsl"

void main() {
    put(gl_SubgroupSize); put(gl_NumSubgroups); put(gl_SubgroupID); put(gl_SubgroupInvocationID);
    put(gl_SubgroupEqMask); put(gl_SubgroupLtMask.x); put(gl_SubgroupLeMask.x); put(gl_SubgroupGtMask.x); put(gl_SubgroupGeMask);
    if (c.y != 0) {
        bool is_odd = c.x % 2 == 1;
        uvec4 odd = subgroupBallot(is_odd);
        put(subgroupElect()); put(subgroupAll(is_odd)); put(subgroupAny(is_odd)); put(subgroupAllEqual(c.y));
        put(subgroupAllEqual(c.x % 2 == 1 ? 0.0 : -0.0));
        put(odd); put(subgroupInverseBallot(odd)); put(subgroupBallotBitExtract(odd, 2));
        put(subgroupBallotBitCount(odd | 0xFF00)); put(subgroupBallotInclusiveBitCount(odd)); put(subgroupBallotExclusiveBitCount(odd));
        uvec4 voters = subgroupBallot(true);
        put(subgroupBallotFindLSB(voters)); put(subgroupBallotFindMSB(voters)); put(subgroupBroadcastFirst(c.x));
    }
    subgroupBarrier();
    put(subgroupBallot(true).x);
}
