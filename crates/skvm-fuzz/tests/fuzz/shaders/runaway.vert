#version 450
#extension GL_GOOGLE_include_directive : require
#include "work.glsl"

// At 0 every triangle is degenerate, and at 4 it covers the framebuffer.
layout(constant_id = 1) const int SIDE = 0;

void main() {
    uint corner = work(uint(gl_VertexIndex)) % 3u;
    gl_Position = vec4(vec2(corner == 1u, corner == 2u) * float(SIDE) - 1.0, 0.0, 1.0);
}
