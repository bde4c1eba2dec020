#version 450
// The optional image instructions.
// entry points: gather_at_offset.comp gather_at_offsets.comp least_level.comp store_samples.comp
#extension GL_ARB_sparse_texture_clamp : require
layout(binding = 0) buffer Values { vec4 values[]; };

#ifdef gather_at_offset
layout(binding = 1) uniform sampler2D image;

void main() {
    vec4 point = values[gl_WorkGroupID.x];
    values[gl_WorkGroupID.x] = textureGatherOffset(image, point.xy, ivec2(point.zw));
}
#endif

#ifdef gather_at_offsets
layout(binding = 1) uniform sampler2D image;

void main() {
    const ivec2 offsets[4] = {{-2, 0}, {3, 1}, {0, -4}, {5, 5}};
    values[0] = textureGatherOffsets(image, values[0].xy, offsets);
}
#endif

#ifdef least_level
// A value holds a gradient and the least level of detail.
layout(binding = 1) uniform sampler2D image;

void main() {
    vec4 point = values[gl_WorkGroupID.x];
    values[gl_WorkGroupID.x] = textureGradClampARB(image, vec2(0.5), vec2(point.x, 0), vec2(0, point.x), point.y);
}
#endif

#ifdef store_samples
// Each workgroup exchanges its value with one sample of texel (1, 0).
layout(binding = 1, rgba8) uniform image2DMS image;

void main() {
    int index = int(gl_WorkGroupID.x);
    vec4 old = imageLoad(image, ivec2(1, 0), index);
    imageStore(image, ivec2(1, 0), index, values[index]);
    values[index] = old;
}
#endif
