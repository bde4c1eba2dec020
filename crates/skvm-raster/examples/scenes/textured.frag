#version 450

layout(binding = 0) uniform sampler2D image;

layout(location = 2) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    color = texture(image, uv * 5);
}
