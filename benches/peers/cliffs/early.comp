#version 450
// The twin returns early past the end of the data, as a shader must once its size isn't a multiple of 64.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) buffer B { float b[]; };
layout(push_constant) uniform P { uint count; float gain; };
void main() {
    uint i = gl_GlobalInvocationID.x;
#if TWIN
    if (i >= count) return;
#endif
    b[i] = clamp(a[i] * gain + b[i], 0., 1.);
}
