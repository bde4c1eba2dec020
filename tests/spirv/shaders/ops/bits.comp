#version 450
#extension GL_GOOGLE_include_directive : require
#include "cases.glsl"

void main() {
    uint x = c.x, y = c.y, low, high;
    int offset = int(c.z), count = int(c.w), signed_low, signed_high;
    put(bitCount(x)); put(bitfieldReverse(x)); put(findLSB(x)); put(findMSB(x)); put(findMSB(int(x)));
    put(bitfieldExtract(x, offset, count)); put(bitfieldExtract(int(x), offset, count));
    put(bitfieldInsert(x, y, offset, count));
    put(uaddCarry(x, y, high)); put(high);
    put(usubBorrow(x, y, high)); put(high);
    umulExtended(x, y, high, low); put(low); put(high);
    imulExtended(int(x), int(y), signed_high, signed_low); put(signed_low); put(signed_high);
    put(uvec4(unpack8(x))); put(uvec2(unpack16(x)));
    put(pack32(u8vec4(c))); put_long(pack64(u16vec4(c)));
}
