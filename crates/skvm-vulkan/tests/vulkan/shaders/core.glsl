#version 450
// Shaders that read descriptors, and need no optional feature.
// entry points: each_descriptor.comp pick_from_arrays.comp relaxed_layout.comp device_index.comp
// entry points: fetch_float.comp fetch_uint.comp fetch_int.comp fetch_at.comp
// entry points: atomics_uint.comp atomics_int.comp
// entry points: add_inputs.frag depth_stencil_inputs.frag multisampled_input.frag fourth_input.frag
#extension GL_EXT_samplerless_texture_functions : require

#ifdef each_descriptor
// Reports a word from both elements of each array.
layout(binding = 0) buffer Output { uint words[]; };
layout(binding = 1) uniform sampler samplers[2];
layout(binding = 2) uniform usampler2D combined[2];
layout(binding = 3) uniform utexture2D textures[2];
layout(binding = 4, r32ui) readonly uniform uimage2D images[2];
layout(binding = 5) uniform utextureBuffer uniform_texels[2];
layout(binding = 6, r32ui) readonly uniform uimageBuffer storage_texels[2];
layout(binding = 7) uniform Uniform { uint word; } uniforms[2];
layout(binding = 8) readonly buffer Storage { uint word; } buffers[2];

// Beyond the right edge, where samplers differ.
const vec2 outside = vec2(1.25, 0.5);

#define REPORT(i) \
    words[0 + i] = textureLod(usampler2D(textures[0], samplers[i]), outside, 0).x; \
    words[2 + i] = textureLod(combined[i], outside, 0).x; \
    words[4 + i] = texelFetch(textures[i], ivec2(0), 0).x; \
    words[6 + i] = imageLoad(images[i], ivec2(0)).x; \
    words[8 + i] = texelFetch(uniform_texels[i], 0).x; \
    words[10 + i] = imageLoad(storage_texels[i], 0).x; \
    words[12 + i] = uniforms[i].word; \
    words[14 + i] = buffers[i].word;

void main() {
    REPORT(0)
    REPORT(1)
}
#endif

#ifdef pick_from_arrays
// Reports a word from the element of each array that a push constant names.
layout(constant_id = 0) const int COUNT = 2;
layout(constant_id = 1) const int BUFFER_COUNT = 2;
layout(push_constant) uniform Push { int index; int buffer_index; };
layout(binding = 0) buffer Output { uint words[]; };
layout(binding = 1) uniform sampler samplers[COUNT];
layout(binding = 2) uniform utexture2D textures[COUNT];
layout(binding = 3, r32ui) readonly uniform uimage2D images[COUNT];
layout(binding = 4) uniform Uniform { uint word; } uniforms[COUNT];
layout(binding = 5) readonly buffer Storage { uint word; } buffers[BUFFER_COUNT];

void main() {
    words[0] = textureLod(usampler2D(textures[index], samplers[index]), vec2(1.25, 0.5), 0).x;
    words[1] = imageLoad(images[index], ivec2(0)).x;
    words[2] = uniforms[index].word;
    words[3] = buffers[buffer_index].word;
}
#endif

#ifdef relaxed_layout
#extension GL_EXT_scalar_block_layout : require
layout(binding = 0) buffer Output { uint words[]; };
layout(binding = 1, scalar) readonly buffer Input { uint first; uvec3 rest; };

void main() {
    words[0] = first;
    words[1] = rest.x;
    words[2] = rest.z;
}
#endif

#ifdef device_index
#extension GL_EXT_device_group : require
layout(binding = 0) buffer Output { uint words[]; };

void main() { words[0] = 100 + gl_DeviceIndex; }
#endif

#if defined(fetch_float) || defined(fetch_uint) || defined(fetch_int)
// Copies a texel of a buffer for each workgroup, and the buffer's size after them.
#if defined(fetch_float)
layout(binding = 1) uniform textureBuffer texels;
#define BITS floatBitsToUint
#elif defined(fetch_uint)
layout(binding = 1) uniform utextureBuffer texels;
#define BITS uvec4
#else
layout(binding = 1) uniform itextureBuffer texels;
#define BITS uvec4
#endif
layout(binding = 0) buffer Output { uvec4 values[]; };

void main() {
    values[gl_WorkGroupID.x] = BITS(texelFetch(texels, int(gl_WorkGroupID.x)));
    if (gl_WorkGroupID.x == 0) values[gl_NumWorkGroups.x] = uvec4(textureSize(texels));
}
#endif

#ifdef fetch_at
// Replaces an index with the texel there, and reports the buffer's size.
layout(binding = 0) buffer Output { uint words[]; };
layout(binding = 1) uniform utextureBuffer texels;

void main() {
    words[0] = texelFetch(texels, int(words[0])).x;
    words[1] = textureSize(texels);
}
#endif

#if defined(atomics_uint) || defined(atomics_int)
// Each workgroup applies its own operand to eight texels, with a different operation for each.
#ifdef atomics_uint
#define T uint
layout(binding = 0, r32ui) uniform uimage2D image;
layout(binding = 1, r32ui) uniform uimageBuffer texels;
#else
#define T int
layout(binding = 0, r32i) uniform iimage2D image;
layout(binding = 1, r32i) uniform iimageBuffer texels;
#endif

#define BOTH(operation, x, operand) operation(image, ivec2(x, 0), operand); operation(texels, x, operand);

void main() {
    T operand = T(gl_WorkGroupID.x) - T(3);
    BOTH(imageAtomicAdd, 0, operand)
    BOTH(imageAtomicMin, 1, operand)
    BOTH(imageAtomicMax, 2, operand)
    BOTH(imageAtomicAnd, 3, operand | T(4))
    BOTH(imageAtomicOr, 4, operand & T(0x30))
    BOTH(imageAtomicXor, 5, operand)
    BOTH(imageAtomicExchange, 6, T(77))
    imageAtomicCompSwap(image, ivec2(7, 0), operand, T(1000));
    imageAtomicCompSwap(texels, 7, operand, T(1000));
}
#endif

#ifdef add_inputs
layout(binding = 0, input_attachment_index = 0) uniform subpassInput first;
layout(binding = 1, input_attachment_index = 1) uniform subpassInput second;
layout(location = 0) in vec4 color;
layout(location = 0) out vec4 result;

void main() { result = (subpassLoad(first) + subpassLoad(second)) * color; }
#endif

#ifdef depth_stencil_inputs
layout(binding = 0, input_attachment_index = 0) uniform subpassInput depth;
layout(binding = 1, input_attachment_index = 1) uniform usubpassInput stencil;
layout(location = 0) in vec4 color;
layout(location = 0) out vec4 result;

void main() { result = vec4(subpassLoad(depth).x, subpassLoad(stencil).x / 255.0, color.ba); }
#endif

#ifdef multisampled_input
layout(binding = 0, input_attachment_index = 0) uniform subpassInputMS samples;
layout(location = 0) in vec4 color;
layout(location = 0) out vec4 result;

void main() {
    for (int i = 0; i < 4; i++) result[i] = subpassLoad(samples, i).r * color[i];
}
#endif

#ifdef fourth_input
layout(binding = 0, input_attachment_index = 0) uniform subpassInput inputs[4];
layout(location = 0) in vec4 color;
layout(location = 0) out vec4 result;

void main() { result = subpassLoad(inputs[3]) * color; }
#endif
