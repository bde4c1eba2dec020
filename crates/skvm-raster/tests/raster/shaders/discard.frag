#version 450
// Discards under nested conditions, from a loop in a function: where x and y are odd, and x is at least red.

layout(location = 2) flat in vec4 flat_color;
layout(location = 0) out vec4 color;

void sieve(ivec2 p) {
    for (int i = 0; i <= p.x; i++)
        if (i == int(flat_color.r) && p.y % 2 == 1) discard;
}

void main() {
    ivec2 p = ivec2(gl_FragCoord.xy);
    color = vec4(9);
    if (flat_color.g > 0) {
        if (p.x % 2 == 1) sieve(p);
        color = vec4(8);
    }
    color = flat_color;
}
