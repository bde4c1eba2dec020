#version 460
#extension GL_ARB_sparse_texture_clamp : require
// Implicit levels, an input attachment, and writes that helper lanes must not make.
layout(binding = 1) uniform sampler2D levels;
layout(binding = 2, input_attachment_index = 0) uniform subpassInput earlier;
layout(binding = 3, r32ui) uniform uimage2D marks;
layout(location = 0) in vec2 at;
layout(location = 0) out vec4 sampled;
layout(location = 1) out vec4 others;

void main() {
    sampled = vec4(texture(levels, at).x, texture(levels, at, 0.5).x, textureProj(levels, vec3(at, 2)).x, textureClampARB(levels, at, 3).x);
    others = vec4(textureQueryLod(levels, at * 16), subpassLoad(earlier).x, 0);
    imageStore(marks, ivec2(at * 4), uvec4(5));
    imageAtomicAdd(marks, ivec2(2, 0), 1);
}
