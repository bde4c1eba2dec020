#version 450
// The colour's red and green are clip distances, and its blue is a cull distance.

layout(location = 0) in vec4 position;
layout(location = 1) in vec4 color;

out gl_PerVertex { vec4 gl_Position; float gl_ClipDistance[2]; float gl_CullDistance[1]; };
layout(location = 2) out vec4 flat_color;

void main() {
    gl_Position = position;
    for (int i = 0; i < 2; i++) gl_ClipDistance[i] = color[i];
    gl_CullDistance[0] = color.b;
    flat_color = vec4(1);
}
