#version 450
#extension GL_GOOGLE_include_directive : require
#include "cases.glsl"

void main() {
    uint flat_count = 0, nested_count = 0;
    for (uint i = 0; i < c.x * c.y; i++) flat_count++;
    for (uint i = 0; i < c.x; i++)
        for (uint j = 0; j < c.y; j++) nested_count++;
    put(flat_count); put(nested_count);
}
