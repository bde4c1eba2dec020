#version 450
// Uses the bindings that docs/images.md makes.

layout(binding = 0) buffer Results { vec4 results[]; };
layout(binding = 1) uniform sampler2D combined;
layout(binding = 2) uniform texture2D textures[2];
layout(binding = 3) uniform sampler separate;

void main() {
    results[0] = textureLod(combined, vec2(0.5), 0);
    results[1] = textureLod(sampler2D(textures[1], separate), vec2(0.5), 0);
}
