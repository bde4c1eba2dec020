#version 450
// Each invocation takes several elements. The twin is a grid-stride loop, which needs no count of them.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) buffer B { float b[]; };
layout(push_constant) uniform P { uint count, each; };
void main() {
    uint first = gl_GlobalInvocationID.x, invocations = gl_NumWorkGroups.x * 64;
#if TWIN
    for (uint i = first; i < count; i += invocations) {
#else
    for (uint k = 0, i = first; k < each; k++, i += invocations) {
#endif
        b[i] += a[i] * a[i];
    }
}
