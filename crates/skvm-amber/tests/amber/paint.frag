#version 450
layout(binding = 1) uniform Paint { vec4 color; };
layout(location = 0) out vec4 result;

void main() {
    result = color;
}
