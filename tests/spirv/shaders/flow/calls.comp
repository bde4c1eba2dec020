#version 450
#extension GL_GOOGLE_include_directive : require
#include "cases.glsl"

uint calls = 0;

uint first_factor(uint n) {
    calls++;
    for (uint d = 2; d * d <= n; d++)
        if (n % d == 0) return d;
    return n;
}

void swap(inout uint x, inout uint y) { uint t = x; x = y; y = t; }

bool bump(inout uint counter) { return ++counter % 2 == 0; }

uint classify(uint n) {
    uint score = 0;
    switch (int(n) - 3) {
    case -3: return 50;
    case -1: score += 1;
    default: score += 10;
    case 1: score += 100; break;
    case 2: case 4: score = 7;
    }
    return score;
}

void main() {
    uint n = c.x, digits = 0;
    while (n > 1) {
        uint factor = first_factor(n);
        n /= factor;
        if (factor == 3) continue;
        digits = digits * 100 + factor;
    }
    put(digits); put(calls); put(classify(c.x));

    uint a = c.x, b = 5, counter = c.x;
    do swap(a, b); while (bump(counter) && bump(counter) == false && counter < 9);
    put(a); put(b); put(counter);

    // Assigned once, but read outside the region that does it.
    uint sometimes;
    if (c.x > 4) sometimes = 9;
    if (c.x > 4) put(sometimes);
}
