#version 450
// A filter of 16 taps. The twin takes that number from a push constant.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer K { float k[]; };
layout(binding = 2) writeonly buffer B { float b[]; };
layout(push_constant) uniform P { int taps; };
void main() {
    uint i = gl_GlobalInvocationID.x;
    float sum = 0.;
    for (int t = 0; t < (TWIN == 1 ? taps : 16); t++) sum += a[i + t] * k[t];
    b[i] = sum;
}
