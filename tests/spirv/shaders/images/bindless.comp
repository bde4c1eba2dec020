#version 460
#extension GL_EXT_nonuniform_qualifier : require
// Each lane picks its own image and sampler. One array is declared under two types.
layout(local_size_x = 6) in;
layout(binding = 0) buffer Results { vec4 results[]; };
layout(binding = 1) uniform texture2D planes[];
layout(binding = 1) uniform texture3D volumes[];
layout(binding = 2) uniform sampler samplers[2];
layout(binding = 3) uniform sampler2D combined[2];

float fetch(texture2D image, sampler state) {
    return textureLod(sampler2D(image, state), vec2(1.25), 0).x;
}

void main() {
    uint i = gl_LocalInvocationID.x;
    results[i] = vec4(
        fetch(planes[nonuniformEXT(i / 2)], samplers[nonuniformEXT(i % 2)]),
        texelFetch(sampler3D(volumes[nonuniformEXT(i)], samplers[0]), ivec3(1), 0).x,
        textureLod(combined[nonuniformEXT(i)], vec2(1.25), 0).x,
        textureSize(sampler2D(planes[1], samplers[0]), 0).x);
}
