#version 450
// Sums each column. The twin keeps the sum in the output, not in a variable.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) buffer B { float b[]; };
layout(push_constant) uniform P { uint rows, width; };
void main() {
    uint i = gl_GlobalInvocationID.x;
#if TWIN
    b[i] = 0.;
    for (uint y = 0; y < rows; y++) b[i] += a[y * width + i];
#else
    float sum = 0.;
    for (uint y = 0; y < rows; y++) sum += a[y * width + i];
    b[i] = sum;
#endif
}
