#version 450

layout(binding = 0, input_attachment_index = 0) uniform subpassInput earlier;
layout(location = 0) out vec4 color;

void main() {
    color = subpassLoad(earlier);
}
