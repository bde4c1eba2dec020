#version 450

layout(push_constant) uniform Frame { mat4 view_projection; };

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;

layout(location = 0) out Surface { vec3 position; vec3 normal; vec2 uv; } surface;

void main() {
    gl_Position = view_projection * vec4(position, 1);
    surface.position = position;
    surface.normal = normal;
    surface.uv = uv;
}
