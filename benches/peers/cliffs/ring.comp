#version 450
// An echo. The twin keeps its samples in a ring buffer.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) writeonly buffer B { float b[]; };
layout(push_constant) uniform P { uint size, delay; };
float at(uint i) {
#if TWIN
    i %= size;
#endif
    return a[i];
}
void main() {
    uint i = gl_GlobalInvocationID.x;
    b[i] = tanh(at(i) + 0.5 * at(i + delay) + 0.25 * at(i + 2 * delay));
}
