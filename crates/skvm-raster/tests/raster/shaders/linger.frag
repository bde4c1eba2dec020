#version 450
// Discards where x is even, in one of several ways, and then takes a derivative.

layout(constant_id = 0) const int WAY = 0;

layout(binding = 0) buffer Counts { uint survivors; };
layout(location = 0) out vec4 color;

float squared_unless_even(float x) {
    if (int(x) % 2 == 0) discard;
    return x * x;
}

float slope_unless_even(float x) {
    float slope = dFdxFine(x * x);
    if (int(x) % 2 == 0) discard;
    return slope;
}

void main() {
    float x = gl_FragCoord.x, slope = 0;
    bool is_even = int(x) % 2 == 0;
    if (WAY == 0) slope = dFdxFine(squared_unless_even(x));
    if (WAY == 1) {
        if (x != 1.5) {
            if (is_even) discard;
        }
        // A discarded lane would never leave this loop.
        for (int i = 0; i < 2 || is_even; i++)
            if (i < 2) slope += dFdxFine(x * x) / 2;
    }
    if (WAY == 2) {
        for (int i = 0; i < 2; i++) {
            slope = dFdxFine(x * x);
            if (is_even) discard;
        }
    }
    if (WAY == 3) {
        for (int i = 0; i < 2; i++) slope = slope_unless_even(x);
    }
    atomicAdd(survivors, 1);
    color = vec4(slope);
}
