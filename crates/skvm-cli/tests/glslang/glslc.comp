#version 450
#include <scale.glsl>
#ifdef UNUSED
#include "absent.glsl"
#endif
layout(constant_id = 0) const uint COUNT = 1;
layout(binding = 0) buffer Values { TYPE values[]; };
void main() {
    TYPE copies[COUNT];
    for (uint i = 0; i < COUNT; i++) copies[i] = scaled(values[i]);
    for (uint i = 0; i < COUNT; i++) values[i] = copies[COUNT - 1 - i];
}
