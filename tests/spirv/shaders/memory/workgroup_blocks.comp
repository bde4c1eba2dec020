#version 450
#extension GL_GOOGLE_include_directive : require
// target: spirv1.4
#extension GL_EXT_shared_memory_block : require
#include "cases.glsl"
shared Words { uint words[8]; };
shared Bytes { uint8_t bytes[32]; };

void main() {
    uint lane = gl_LocalInvocationIndex;
    words[lane] = c.x;
    barrier();
    put(uint(bytes[4 * lane + 2]));
    bytes[4 * lane + 1] = uint8_t(0xAB);
    barrier();
    put(words[lane]);
}
