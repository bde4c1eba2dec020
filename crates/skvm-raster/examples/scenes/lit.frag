#version 450

layout(push_constant) uniform Camera { mat4 view_projection; vec3 eye; };

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 0) out vec4 color;

void main() {
    const vec3 light = normalize(vec3(-0.4, -0.5, 0.8));
    vec3 n = normalize(normal);
    vec3 halfway = normalize(light + normalize(eye - position));
    vec3 albedo = vec3(abs(2 * uv - 1), 0.6);
    float highlight = pow(max(dot(n, halfway), 0), 32);
    color = vec4(albedo * (0.15 + max(dot(n, light), 0)) + 0.4 * highlight, 1);
}
