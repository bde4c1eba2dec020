#version 450
#extension GL_GOOGLE_include_directive : require
#include "cases.glsl"

void main() {
    float x = uintBitsToFloat(c.x), y = uintBitsToFloat(c.y);
    put(sin(x)); put(cos(x)); put(tan(x)); put(asin(x)); put(acos(x)); put(atan(x));
    put(sinh(x)); put(cosh(x)); put(tanh(x)); put(asinh(x)); put(acosh(y)); put(atanh(x));
    put(exp(x)); put(exp2(x)); put(log(y)); put(log2(y)); put(inversesqrt(y));
    put(atan(x, y)); put(pow(y, x)); put(radians(x)); put(degrees(x)); put(mod(x, y)); put(round(y));
    put(mix(y, 10.0, x)); put(smoothstep(-0.5, 0.75, x)); put(fma(x, y, 3.0)); put(ldexp(x, int(c.z)));
    int exponent;
    put(frexp(y, exponent)); put(exponent);
    put(float(inversesqrt(double(y)))); put(float(ldexp(double(x), int(c.z))));
    put(float(frexp(double(y), exponent))); put(exponent);
}
