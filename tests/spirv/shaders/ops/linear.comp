#version 450
#extension GL_GOOGLE_include_directive : require
#include "cases.glsl"

void put(mat2 m) { put(m[0]); put(m[1]); }
void put(mat3x2 m) { put(m[0]); put(m[1]); put(m[2]); }

void main() {
    // The case is (1, 2, 3, 4), which keeps all this from being folded.
    vec4 v = vec4(c);
    mat2x3 tall = mat2x3(v.xyz, v.w, 5.0, 6.0);
    put(tall * v.xy); put(v.xyz * tall); put(transpose(tall)); put(transpose(tall) * tall); put(mat2(v) * v.y);
    put(outerProduct(v.xy, v.yzw));
    put(dot(v, v.wzyx)); put(cross(v.xyz, vec3(v.w, 5.0, 7.0)));
    put(length(v.zw)); put(length(-v.y)); put(distance(v.xy, vec2(v.w, 6.0))); put(normalize(v.zw));
    put(faceforward(v.xy, v.zw, -v.xx)); put(faceforward(v.xy, v.zw, v.xx));
    put(reflect(v.zw, vec2(0.0, v.x)));
    put(refract(vec2(0.8, -0.6), vec2(0.0, v.x), 0.75)); put(refract(vec2(0.8, -0.6), vec2(0.0, v.x), v.y));
    put(v.xyz / v.w);

    mat3 m3 = mat3(v.x, 0.0, 5.0, v.y, 1.0, 6.0, v.z, v.w, 0.0);
    mat4 m4 = mat4(v, 0.0, 1.0, 4.0, 2.0, 5.0, 6.0, 0.0, 1.0, 2.0, 0.0, 1.0, 3.0);
    put(determinant(mat2(v))); put(determinant(m3)); put(determinant(m4));
    put(inverse(mat2(v)));
    for (int i = 0; i < 3; i++) put(inverse(m3)[i]);
    for (int i = 0; i < 4; i++) put((inverse(m4) * m4)[i]);
}
