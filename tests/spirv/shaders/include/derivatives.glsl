layout(local_size_x = 6, local_size_y = 4, local_size_z = 2) in;
layout(GROUP) in;
layout(binding = 0) buffer Results { vec4 results[][2]; };
layout(binding = 1) uniform sampler2D pyramid;

void main() {
    vec3 id = vec3(gl_GlobalInvocationID);
    float value = id.x * id.x * (id.y + 1) + 100 * id.y * id.y + 1000 * id.z;
    uint index = gl_WorkGroupID.x * 48 + gl_LocalInvocationIndex;
    results[index][0] = vec4(dFdxFine(value), dFdyFine(value), dFdxCoarse(value), dFdyCoarse(value));
    vec2 at = vec2(STEP) * 0.25;
    results[index][1] = vec4(value, texture(pyramid, at).x, texture(pyramid, at, 1).x, textureQueryLod(pyramid, at).y);
}
