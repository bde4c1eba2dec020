#version 450
#extension GL_GOOGLE_include_directive : require
layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) buffer Target { uint target[]; };

void main() {
    uint before = source[1];
    target[0] = before + 1;
    target[1] = source[1] * 10;
}
