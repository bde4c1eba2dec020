#version 450
// A vignette. The twin finds its row and column from a flat index.
layout(local_size_x = 64) in;
layout(binding = 0) buffer A { float a[]; };
layout(push_constant) uniform P { uint width, height; };
void main() {
    uvec2 p = gl_GlobalInvocationID.xy;
#if TWIN
    uint i = p.y * gl_NumWorkGroups.x * 64 + p.x;
    p = uvec2(i % width, i / width);
#endif
    vec2 d = vec2(p) / vec2(width, height) - 0.5;
    a[p.y * width + p.x] *= exp(-2. * dot(d, d));
}
