#version 450
// Red is the depth, and green the sample mask.

layout(location = 2) flat in vec4 flat_color;
layout(location = 0) out vec4 color;
layout(location = 3) out ivec2 numbers;

void main() {
    gl_FragDepth = flat_color.r;
    gl_SampleMask[0] = int(flat_color.g);
    color = flat_color;
    numbers = ivec2(gl_FragCoord.xy) - 2;
}
