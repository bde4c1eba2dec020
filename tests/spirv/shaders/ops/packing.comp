#version 450
#extension GL_GOOGLE_include_directive : require
#include "cases.glsl"

void main() {
    vec4 v = uintBitsToFloat(c);
    put(packUnorm4x8(v)); put(packSnorm4x8(v)); put(packUnorm2x16(v.xy)); put(packSnorm2x16(v.zw)); put(packHalf2x16(v.xy));
    put(unpackUnorm4x8(c.x)); put(unpackSnorm4x8(c.x)); put(unpackUnorm2x16(c.x)); put(unpackSnorm2x16(c.x));
    put(unpackHalf2x16(c.x));
}
