#version 460
#extension GL_AMD_texture_gather_bias_lod : require
layout(location = 0) in vec2 at;
layout(location = 0) out vec4 levels;
layout(location = 1) out vec4 square;
layout(binding = 0) uniform sampler2D pyramid;
layout(binding = 1) uniform sampler2D counting;

void main() {
    levels.x = textureGather(pyramid, at).x;
    levels.y = textureGather(pyramid, at, 0, -1.2).y;
    levels.z = textureGatherLodAMD(pyramid, at, at.x * 8 + 0.6).z;
    levels.w = textureGatherLodAMD(pyramid, at, 99).w;
    square = textureGatherLodOffsetAMD(counting, vec2(0.5), 1, ivec2(1, 0));
}
