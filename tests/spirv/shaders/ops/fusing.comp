#version 450
#extension GL_GOOGLE_include_directive : require
#include "cases.glsl"
// spirv-opt would turn division by a literal into one multiplication.
layout(constant_id = 0) const float SEVEN = 7.0;
layout(constant_id = 1) const float MINUS_41 = -41.0;

void main() {
    vec4 v = uintBitsToFloat(c);
    put(v.x * v.y + v.z); put(v.z - v.x * -v.y);
    put(vec2(v.w, v.y * v.y) + vec2(1.0, v.z));
    precise float unfused = v.x * v.x + v.z;
    put(unfused);
    float product = v.x * v.w;
    put(product - floor(product));
    put(vec3(41.0, 82.0, 123.0) / (v.z + 42.0));
    put(v.w / SEVEN); put(v.w / MINUS_41); put(mod(v.w, 7.0));
}
