#version 450
// Counts its invocations, and marks the pixel of each. It takes a derivative, so helper lanes run too.

layout(binding = 0) buffer Counts { uint invocations; float marks[]; };
layout(location = 2) flat in vec4 flat_color;
layout(location = 0) out vec4 color;

void main() {
    atomicAdd(invocations, 1);
    marks[int(gl_FragCoord.y) * 16 + int(gl_FragCoord.x)] = dFdx(gl_FragCoord.x);
    while (flat_color.a < 0 && invocations > 0) {}
    color = flat_color;
}
