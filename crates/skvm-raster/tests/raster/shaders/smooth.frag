#version 450
// Depends on all that a lane can know without a flat input.

layout(location = 0) in vec4 smooth_color;
layout(location = 1) noperspective centroid in vec4 linear_color;
layout(location = 0) out vec4 color;

void main() {
    float slopes = dFdx(smooth_color.r) + 3 * dFdy(smooth_color.g);
    float place = dot(gl_FragCoord, vec4(1, 100, 7, 3)) + gl_SampleMaskIn[0];
    color = vec4(slopes + linear_color.b, gl_FrontFacing ? place : -place, smooth_color.ba);
}
