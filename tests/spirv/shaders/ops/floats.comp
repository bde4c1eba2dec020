#version 450
#extension GL_GOOGLE_include_directive : require
#include "cases.glsl"

// Only what IEEE arithmetic defines to the bit.
#define TEST(T, PUT) { \
    T x = T(packDouble2x32(c.xy)), y = T(packDouble2x32(c.zw)), whole; \
    PUT(x + y); PUT(x - y); PUT(x * y); PUT(x / y); PUT(-x); PUT(abs(x)); PUT(sqrt(x)); \
    PUT(floor(x)); PUT(ceil(x)); PUT(trunc(x)); PUT(roundEven(x)); PUT(fract(x)); \
    put(x == y); put(x != y); put(x < y); put(x <= y); put(x > y); put(x >= y); put(isnan(x)); put(isinf(x)); \
    put(int(x)); put(uint(x)); put_long(int64_t(x)); put_long(uint64_t(x)); put(int(int16_t(x))); put(uint(uint8_t(x))); \
    if (!isnan(x) && !isnan(y)) { \
        PUT(abs(min(x, y))); PUT(abs(max(x, y))); PUT(clamp(x, T(-1.5), T(2.0))); PUT(sign(x)); PUT(step(y, x)); \
        PUT(modf(x, whole)); PUT(whole); \
    } \
}
#define put_half(x) put_double(double(x))

void main() {
    TEST(float16_t, put_half)
    TEST(float, put_half)
    TEST(double, put_double)
}
