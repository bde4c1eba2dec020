#version 450
// A leaky rectifier. The twin stores on each side of a branch.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) writeonly buffer B { float b[]; };
layout(push_constant) uniform P { float leak; };
void main() {
    uint i = gl_GlobalInvocationID.x;
    float x = a[i];
#if TWIN
    if (x > 0.)
        b[i] = x;
    else
        b[i] = x * leak;
#else
    b[i] = x > 0. ? x : x * leak;
#endif
}
