#version 450
// Passes on a position and a colour. The colour's alpha is the size of a point.

layout(location = 0) in vec4 position;
layout(location = 1) in vec4 color;

layout(location = 0) out vec4 smooth_color;
layout(location = 1) out vec4 linear_color;
layout(location = 2) out vec4 flat_color;

void main() {
    gl_Position = position;
    gl_PointSize = color.a;
    smooth_color = linear_color = flat_color = color;
}
