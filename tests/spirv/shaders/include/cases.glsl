// Each invocation reads one case as `c`, and lists its results with `put`.
#extension GL_EXT_shader_explicit_arithmetic_types : require
#ifndef WORKGROUP_SIZE
#define WORKGROUP_SIZE 8
#endif
layout(local_size_x = WORKGROUP_SIZE) in;
// At 8, a whole subgroup has one case, so that everything is uniform.
layout(constant_id = 100) const uint LANES_PER_CASE = 1;
layout(binding = 0) readonly buffer Cases { uvec4 cases[]; };
layout(binding = 1) writeonly buffer Results { uint results[]; };

#define c cases[gl_GlobalInvocationID.x / LANES_PER_CASE]
uint cursor = 0;

void put(uint x) { results[cursor++ * gl_NumWorkGroups.x * WORKGROUP_SIZE + gl_GlobalInvocationID.x] = x; }
void put(int x) { put(uint(x)); }
void put(bool x) { put(uint(x)); }
void put(float x) { put(floatBitsToUint(x)); }
void put(vec2 x) { put(x.x); put(x.y); }
void put(vec3 x) { put(x.xy); put(x.z); }
void put(vec4 x) { put(x.xy); put(x.zw); }
void put(uvec2 x) { put(x.x); put(x.y); }
void put(uvec3 x) { put(x.xy); put(x.z); }
void put(uvec4 x) { put(x.xy); put(x.zw); }
#define put_long(x) put(unpack32(uint64_t(x)))
#define put_double(x) put(unpackDouble2x32(x))
