#version 460
#extension GL_EXT_shader_image_load_formatted : require
// Reads, writes and atomics on each shape of storage image.
layout(local_size_x = 4) in;
layout(binding = 0) buffer Results { vec4 results[]; };
layout(binding = 1) uniform image2D unformatted;
layout(binding = 2, r32i) uniform iimage2DMSArray samples;
layout(binding = 3, r32f) uniform imageCube cube;
layout(binding = 4, r32ui) uniform uimageBuffer counters;
layout(binding = 5) uniform isamplerBuffer texels;

void main() {
    int x = int(gl_LocalInvocationID.x);
    imageStore(unformatted, ivec2(x, 0), imageLoad(unformatted, ivec2(x, 0)).gbar);
    imageAtomicMin(samples, ivec3(0, 0, 1), x + 60, -x);
    imageStore(cube, ivec3(0, 0, x + 1), vec4(texelFetch(texels, x).y));
    uint ticket = imageAtomicAdd(counters, 0, 10);
    imageAtomicCompSwap(counters, x + 1, 7, ticket);
    results[x] = vec4(imageLoad(samples, ivec3(0, 0, 1), x + 60).x, imageSamples(samples), imageSize(samples).z, imageSize(counters));
}
