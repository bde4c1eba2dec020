#version 450
#extension GL_GOOGLE_include_directive : require
#define WORKGROUP_SIZE 24
#include "cases.glsl"
shared uint slots[WORKGROUP_SIZE];
shared bool flag;

void main() {
    uint lane = gl_LocalInvocationIndex, neighbour = (lane + 9) % WORKGROUP_SIZE;
    put(slots[lane]); put(flag);
    barrier();
    slots[lane] = gl_GlobalInvocationID.x;
    if (lane == 20) flag = true;
    barrier();
    uint before = slots[neighbour];
    barrier();
    slots[lane] += 1000;
    barrier();
    put(before); put(slots[neighbour]); put(flag);

    // The address is fixed, and this invocation never stores to it.
    uint sum = 0;
    for (uint trip = 0; trip < gl_NumWorkGroups.y + 2; trip++) {
        barrier();
        if (lane == 23) slots[0] = trip + 1;
        barrier();
        sum = sum * 10 + slots[0];
    }
    put(sum);
}
