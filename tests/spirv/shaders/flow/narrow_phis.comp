#version 450
#extension GL_GOOGLE_include_directive : require
#include "cases.glsl"

void main() {
    u8vec4 bytes = unpack8(c.y);
    f16vec2 halves = f16vec2(1.0, 2.0);
    uint64_t wide = 0xFFFFFFFEul;
    double real = 1.0lf;
    for (uint i = 0; i < c.x; i++) {
        if (i % 2 == 0) { bytes.y += uint8_t(200); halves.x += 0.5hf; } else { wide += 1; real *= 3.0lf; }
    }
    put(pack32(bytes)); put(vec2(halves)); put_long(wide); put_double(real);
    switch (int(int8_t(c.x * 85))) { case -1: put(1u); break; default: put(0u); }
}
