#version 450
// A 3x3 box filter. The twin clamps its coordinates, so that the picture needs no border.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) writeonly buffer B { float b[]; };
layout(push_constant) uniform P { ivec2 size; };
float at(ivec2 p) {
#if TWIN
    p = clamp(p, ivec2(0), size - 1);
#else
    p += 1;
#endif
    return a[p.y * (size.x + 2) + p.x];
}
void main() {
    ivec2 p = ivec2(gl_GlobalInvocationID.xy);
    float sum = 0.;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++) sum += at(p + ivec2(x, y));
    b[p.y * size.x + p.x] = sum / 9.;
}
