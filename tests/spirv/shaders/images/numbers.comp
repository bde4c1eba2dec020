#version 450
#extension GL_EXT_nonuniform_qualifier : require

layout(local_size_x = 2) in;

layout(binding = 0) buffer Results { vec4 results[]; };
layout(binding = 1) uniform texture2D image;
layout(binding = 2) uniform sampler one;
layout(binding = 3) uniform sampler several[2];

void main() {
    uint lane = gl_LocalInvocationIndex;
    results[lane] = vec4(
        textureLod(sampler2D(image, one), vec2(0.5), 1).r,
        textureLod(sampler2D(image, one), vec2(4), 1).r,
        textureLod(sampler2D(image, several[nonuniformEXT(lane)]), vec2(0.5), 1).r,
        textureLod(sampler2D(image, several[nonuniformEXT(lane)]), vec2(4), 1).r);
}
