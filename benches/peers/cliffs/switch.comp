#version 450
// The twin writes a table of constants as a switch.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer A { uint kinds[]; };
layout(binding = 1) buffer B { float b[]; };
float density(uint kind) {
#if TWIN
    switch (kind) {
    case 0: return 0.001;
    case 1: return 1.0;
    case 2: return 0.92;
    case 3: return 1.6;
    case 4: return 2.7;
    case 5: return 7.9;
    case 6: return 19.3;
    case 7: return 0.7;
    case 8: return 2.5;
    case 9: return 1.2;
    case 10: return 8.9;
    case 11: return 11.3;
    case 12: return 0.24;
    case 13: return 3.5;
    case 14: return 13.5;
    default: return 2.2;
    }
#else
    const float densities[16] = float[](0.001, 1.0, 0.92, 1.6, 2.7, 7.9, 19.3, 0.7, 2.5, 1.2, 8.9, 11.3, 0.24, 3.5, 13.5, 2.2);
    return densities[kind];
#endif
}
void main() {
    uint i = gl_GlobalInvocationID.x;
    b[i] *= density(kinds[i] & 15u);
}
