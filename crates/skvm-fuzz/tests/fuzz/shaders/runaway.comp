#version 450
#extension GL_GOOGLE_include_directive : require
#define COMPUTE
#include "work.glsl"

layout(local_size_x_id = 1) in;
layout(binding = 1) buffer Results { uint results[]; };

void main() {
    results[gl_GlobalInvocationID.x] = work(gl_GlobalInvocationID.x);
}
