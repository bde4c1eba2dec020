#version 450
#extension GL_GOOGLE_include_directive : require
#include "cases.glsl"

struct Mixed { bool flag; u64vec2 wide; uint tail[2]; };

Mixed make(uint x) { return Mixed(x > 1, u64vec2(x, uint64_t(x) << 40), uint[2](x + 1, x + 2)); }

void main() {
    uvec4 v = uvec4(10, 20, 30, 40) + c.y;
    put(v[c.x]); put((v + 1)[c.x]);
    v[c.x] = 7;
    put(v.wzyx);
    mat3x2 m = mat3x2(1, 2, 3, 4, 5, 6);
    m[c.x][c.y] = 9.0;
    put(m[0]); put(m[1]); put(m[2]); put(m[c.x]);

    bvec3 low = lessThan(c.xyz, uvec3(2));
    put(any(low)); put(all(low)); put(not(low).x); put(low.x == low.y); put(low.x ^^ low.z);
    put(mix(uvec3(1, 2, 3), uvec3(4, 5, 6), low));

    Mixed chosen = c.y == 0 ? make(c.x) : make(5);
    put(chosen.flag); put_long(chosen.wide.yx.x); put(chosen.tail[1]);
}
