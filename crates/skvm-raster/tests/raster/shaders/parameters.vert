#version 460
#extension GL_EXT_multiview : require
// Each vertex is a point in a framebuffer of 16×16, in the column of its index and the row of its instance.

layout(location = 1) in float per_instance;
layout(location = 2) out vec4 flat_color;

void main() {
    gl_Position = vec4((vec2(gl_VertexIndex, gl_InstanceIndex) + 0.5) / 8 - 1, 0, 1);
    flat_color = vec4(gl_BaseVertex, gl_BaseInstance, 10 * gl_DrawID + gl_ViewIndex, per_instance);
}
