#version 450
// Its only store is a second result.

layout(binding = 0) buffer Parts { float whole; };
layout(location = 0) out vec4 color;

void main() {
    color = vec4(modf(gl_FragCoord.x + 7, whole));
}
