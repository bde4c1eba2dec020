#version 450
layout(location = 0) in vec2 point;
layout(location = 0) out vec4 color;
layout(push_constant) uniform Settings { float alpha; };

void main() {
    if (int(gl_FragCoord.x) % 3 == 1) discard;
    color = vec4(point, 1, alpha);
}
