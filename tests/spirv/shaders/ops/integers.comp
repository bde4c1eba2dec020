#version 450
#extension GL_GOOGLE_include_directive : require
#include "cases.glsl"

#define TEST(U, S, BITS) { \
    U x = U(pack64(c.xy)), y = U(pack64(c.zw)); \
    S sx = S(x), sy = S(y); \
    uint shift = c.z % BITS; \
    put_long(U(x + y)); put_long(U(x - y)); put_long(U(x * y)); put_long(U(-sx)); \
    if (y != U(0)) { put_long(U(x / y)); put_long(U(x % y)); put_long(U(sx / sy)); put_long(U(sx % sy)); } \
    put_long(U(sx % S(4))); put_long(U(sx / S(-3))); \
    put_long(U(x & y)); put_long(U(x | y)); put_long(U(x ^ y)); put_long(U(~x)); \
    put_long(U(x << shift)); put_long(U(x >> shift)); put_long(U(sx >> shift)); \
    put(x == y); put(x != y); put(x < y); put(x <= y); put(x > y); put(x >= y); \
    put(sx < sy); put(sx <= sy); put(sx > sy); put(sx >= sy); \
    put_long(min(x, y)); put_long(max(x, y)); put_long(U(min(sx, sy))); put_long(U(max(sx, sy))); \
    put_long(clamp(x, U(3), U(100))); put_long(U(clamp(sx, S(-3), S(100)))); \
    put_long(U(abs(sx))); put_long(U(sign(sx))); put_long(int64_t(sx)); \
    put(float(x)); put(float(sx)); put_double(double(x)); put_double(double(sx)); \
}

void main() {
    TEST(uint8_t, int8_t, 8)
    TEST(uint16_t, int16_t, 16)
    TEST(uint, int, 32)
    TEST(uint64_t, int64_t, 64)
}
