#version 450
#extension GL_GOOGLE_include_directive : require
#include "cases.glsl"
// Each product has a factor of its own, and is computed twice. Fusing one copy alone would give a negative fraction.
shared float slots[8];

float whole(float x, float k) { return floor(x * k); }
float chosen(float x, bool is_doubled) { if (is_doubled) return x + x; return x; }
float summed(float x, uint count) { float sum = 0; for (uint i = 0; i < count; i++) sum += x; return sum; }

void main() {
    float x = uintBitsToFloat(c.x);
    put(x * 0.7 - floor(x * 0.7));
    put(0.9 * x - whole(x, 0.9));
    put(-(-x * 1.3 + floor(x * 1.3)));
    put(chosen(x, c.z == 0) * 1.4 - floor(chosen(x, c.z == 0) * 1.4));
    put(summed(x, c.z) * 1.8 - floor(summed(x, c.z) * 1.8));

    float elsewhere = 0;
    if (c.z != 0) elsewhere = floor(x * 1.9);
    put(x * 1.9 - elsewhere);

    float wholes[2];
    for (int i = 0; i < 2; i++) wholes[i] = floor(x * (i == 0 ? 2.1 : 2.3));
    put(x * 2.3 - wholes[1]);

    slots[gl_LocalInvocationIndex] = x;
    barrier();
    float before = floor(slots[gl_LocalInvocationIndex] * 2.6);
    barrier();
    put(x * 2.6 - before);

    double wide = double(c.y);
    put(float(wide * 0.7lf - floor(wide * 0.7lf)));
    float16_t narrow = float16_t(c.y + c.y);
    put(float(narrow * 0.45hf - floor(narrow * 0.45hf)));

    float y = uintBitsToFloat(c.w);
    put((x * 3.1 + y * 0.3) - (y * 0.3 + x * 3.1));
    // These have no rounded copy, and are fused.
    put(x * 4.1 - 41); put(float(3 - wide * 0.3lf)); put(float(narrow * 0.1hf - 2.0hf));
}
