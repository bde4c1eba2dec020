#version 450
layout(location = 0) out vec4 color;

void main() {
    gl_SampleMask[0] = int(gl_FragCoord.x) & (gl_SampleMaskIn[0] | 2);
    color = vec4(1);
}
