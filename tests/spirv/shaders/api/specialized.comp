#version 450
#extension GL_GOOGLE_include_directive : require
// target: vulkan1.3
#include "cases.glsl"
layout(constant_id = 0) const int LENGTH = 2;
layout(constant_id = 1) const float SCALE = 1.5;
layout(constant_id = 2) const bool IS_ON = false;
layout(constant_id = 3) const uint64_t WIDE = 1;
layout(constant_id = 4) const int8_t NARROW = int8_t(-2);
const ivec2 PAIR = ivec2(LENGTH, -LENGTH / 2);
const int TOTAL = IS_ON && LENGTH > 2 ? PAIR.x * 2 + 1 : PAIR.yx.y;

void main() {
    uint array[TOTAL];
    for (int i = 0; i < TOTAL; i++) array[i] = i + 1;
    put(array[c.x]); put(PAIR.y); put(SCALE); put_long(WIDE * 3); put(int(NARROW));
    if (IS_ON) put(7u);
}
