#version 450

layout(location = 2) flat in vec4 flat_color;
layout(location = 0, index = 0) out vec4 color;
layout(location = 0, index = 1) out vec4 second;

void main() {
    color = flat_color;
    second = flat_color.abgr;
}
