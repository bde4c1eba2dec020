#version 450
layout(location = 0) out vec3 color;
layout(binding = 0) buffer Counter { uint shaded; };

void main() {
    vec2 square = gl_FragCoord.xy * gl_FragCoord.xy;
    color = vec3(dFdx(square.x), dFdy(square.y), gl_FragCoord.x);
    atomicAdd(shaded, 1);
}
