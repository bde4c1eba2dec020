#version 460
#extension GL_ARB_sparse_texture2 : require
#extension GL_ARB_sparse_texture_clamp : require
layout(location = 0) in vec2 at;
layout(location = 0) out vec4 texels[2];
layout(location = 2) out float resident;
layout(binding = 0) uniform sampler2D pyramid;
layout(binding = 1) uniform sampler2DShadow shadow;
layout(binding = 1) uniform sampler2D counting;
layout(binding = 2, r32f) uniform readonly image2D plane;

#define COUNT(call) resident += float(sparseTexelsResidentARB(call))

void main() {
    vec4 texel;
    resident = 0;
    COUNT(sparseTextureARB(pyramid, at, texel)); texels[0].x = texel.x;
    COUNT(sparseTextureLodARB(pyramid, at, 1, texel)); texels[0].y = texel.x;
    COUNT(sparseTextureClampARB(pyramid, at, 3, texel)); texels[0].z = texel.x;
    COUNT(sparseTexelFetchOffsetARB(counting, ivec2(1), 0, ivec2(1, 0), texel)); texels[0].w = texel.x;
    COUNT(sparseTextureGatherARB(counting, vec2(0.5), texel)); texels[1].x = texel.y;
    COUNT(sparseTextureGatherARB(shadow, vec2(0.5), 7, texel)); texels[1].y = texel.x + texel.z / 2;
    COUNT(sparseTextureLodARB(shadow, vec3(0.9, 0.9, 7), 0, texels[1].z));
    COUNT(sparseImageLoadARB(plane, ivec2(3, 1), texel)); texels[1].w = texel.x;
}
