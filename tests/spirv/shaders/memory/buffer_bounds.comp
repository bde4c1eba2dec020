#version 450
#extension GL_GOOGLE_include_directive : require
layout(local_size_x = 1) in;
struct Row { uint cells[4]; };
layout(binding = 0) readonly buffer Indices { uvec4 indices[]; };
layout(binding = 1) buffer Results { uvec2 results[]; };
layout(binding = 2) buffer Rows { uint header; Row rows[]; };

void main() {
    uint id = gl_GlobalInvocationID.x;
    uvec4 index = indices[id];
    results[id] = uvec2(rows[index.x].cells[index.y], atomicAdd(rows[index.x].cells[index.y], 100));
    rows[index.x].cells[index.y] += 1000;
}
