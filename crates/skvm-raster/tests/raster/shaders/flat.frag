#version 450

layout(location = 2) flat in vec4 flat_color;
layout(location = 0) out vec4 color;

void main() {
    color = flat_color;
}
