#version 450
// Each workgroup exchanges its value with a texel whose format the shader doesn't declare.
// entry points: image_float.comp image_uint.comp image_int.comp buffer_float.comp buffer_uint.comp buffer_int.comp
#extension GL_EXT_shader_image_load_formatted : require

#if defined(image_float) || defined(buffer_float)
#define PREFIXED(name) name
#elif defined(image_uint) || defined(buffer_uint)
#define PREFIXED(name) u##name
#else
#define PREFIXED(name) i##name
#endif

layout(binding = 0) buffer Values { PREFIXED(vec4) values[]; };

#if defined(image_float) || defined(image_uint) || defined(image_int)
layout(binding = 1) uniform PREFIXED(image2D) texels;
#define PLACE ivec2(gl_WorkGroupID.x % imageSize(texels).x, gl_WorkGroupID.x / imageSize(texels).x)
#else
layout(binding = 1) uniform PREFIXED(imageBuffer) texels;
#define PLACE int(gl_WorkGroupID.x)
#endif

void main() {
    PREFIXED(vec4) old = imageLoad(texels, PLACE);
    imageStore(texels, PLACE, values[gl_WorkGroupID.x]);
    values[gl_WorkGroupID.x] = old;
}
