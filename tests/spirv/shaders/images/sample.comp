#version 460
// Every form of explicit-level sampling, on images whose values say where they are.
layout(binding = 0) buffer Results { vec4 results[]; };
layout(binding = 1) uniform sampler2D plane;
layout(binding = 2) uniform sampler1DArray rows;
layout(binding = 3) uniform sampler3D volume;
layout(binding = 4) uniform samplerCubeArray cubes;
layout(binding = 5) uniform sampler2DShadow shadow;

void main() {
    vec2 at = vec2(0.375, 0.625);
    results[0] = vec4(
        textureLod(plane, at, 0).x,
        textureLod(plane, at, 1).x,
        textureLodOffset(plane, at, 0, ivec2(2, -1)).x,
        textureProjLod(plane, vec3(at * 4, 4), 0).x);
    results[1] = vec4(
        textureGrad(plane, at, vec2(0.5, 0), vec2(0, 0.25)).x,
        textureProjGradOffset(plane, vec4(at * 2, 9, 2), vec2(0), vec2(0, 0.5), ivec2(1, 0)).x,
        texelFetch(plane, ivec2(1, 1), 1).x,
        texelFetchOffset(plane, ivec2(1, 1), 0, ivec2(2, 1)).x);
    results[2] = vec4(
        textureLod(rows, vec2(0.9, 1.6), 0).x,
        textureLod(volume, vec3(0.1, 0.9, 0.9), 0).x,
        textureLod(cubes, vec4(0, -1, 0.1, 1), 0).x,
        texelFetch(rows, ivec2(1, 1), 0).x);
    results[3] = textureGather(plane, vec2(0.5));
    results[4] = textureGatherOffset(plane, vec2(0.5), ivec2(gl_GlobalInvocationID.x) - 1);
    const ivec2 offsets[4] = {ivec2(0, 0), ivec2(2, 0), ivec2(-1, 1), ivec2(0, -1)};
    results[5] = textureGatherOffsets(plane, vec2(0.5), offsets);
    results[6] = textureGather(plane, vec2(0.5), 3);
    results[7] = textureGather(shadow, vec2(0.5), 7);
    results[8] = vec4(
        textureLod(shadow, vec3(at, 8), 0),
        textureLod(shadow, vec3(at, 10), 0),
        textureProjLod(shadow, vec4(at * 2, 16, 2), 0),
        textureGrad(shadow, vec3(at, 10), vec2(0.5), vec2(0)));
    results[9] = vec4(textureSize(plane, 1), textureSize(rows, 0));
    results[10] = vec4(textureSize(cubes, 0), textureQueryLevels(plane));
    results[11] = vec4(textureSize(volume, 0), 0);
}
