#version 450
// Five octaves of noise make a material, which sixteen lights shade with a GGX microfacet model.

layout(push_constant) uniform Camera { mat4 view_projection; vec3 eye; };

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 0) out vec4 color;

const float PI = 3.14159265;

float hash(ivec2 cell) {
    uint h = uint(cell.x) * 0x9E3779B1u ^ uint(cell.y) * 0x85EBCA77u;
    h = (h ^ h >> 15) * 0x2C1B3C6Du;
    return float(h >> 8) / 16777216.0;
}

float noise(vec2 p) {
    ivec2 cell = ivec2(floor(p));
    vec2 t = smoothstep(0, 1, fract(p));
    return mix(mix(hash(cell), hash(cell + ivec2(1, 0)), t.x),
               mix(hash(cell + ivec2(0, 1)), hash(cell + ivec2(1, 1)), t.x), t.y);
}

float octaves(vec2 p) {
    float sum = 0, amplitude = 0.5;
    for (int i = 0; i < 5; i++) {
        sum += amplitude * noise(p);
        p = mat2(1.6, 1.2, -1.2, 1.6) * p;
        amplitude *= 0.5;
    }
    return sum;
}

vec3 reflectance(vec3 n, vec3 v, vec3 l, vec3 albedo, float roughness, float metalness) {
    vec3 h = normalize(v + l);
    float nl = max(dot(n, l), 0), nv = max(dot(n, v), 1e-3), nh = max(dot(n, h), 0);
    float a2 = roughness * roughness * roughness * roughness;
    float d = nh * nh * (a2 - 1) + 1;
    float k = (roughness + 1) * (roughness + 1) / 8;
    float visibility = 0.25 / ((nl * (1 - k) + k) * (nv * (1 - k) + k));
    vec3 f0 = mix(vec3(0.04), albedo, metalness);
    vec3 fresnel = f0 + (1 - f0) * pow(clamp(1 - dot(h, v), 0, 1), 5);
    return ((1 - fresnel) * (1 - metalness) * albedo / PI + fresnel * visibility * a2 / (PI * d * d)) * nl;
}

void main() {
    float pattern = octaves(position.xy + position.z);
    vec3 albedo = mix(vec3(0.7, 0.3, 0.1), vec3(0.2, 0.5, 0.7), smoothstep(0.3, 0.7, pattern));
    vec3 n = normalize(normal), v = normalize(eye - position);
    vec3 radiance = 0.02 * albedo;
    for (int i = 0; i < 16; i++) {
        float angle = float(i) * 2.4;
        vec3 to_light = vec3(vec2(cos(angle), sin(angle)) * (2 + 0.4 * i), 2.5) - position;
        vec3 power = (3 + 2 * cos(angle + vec3(0, 2, 4))) / dot(to_light, to_light);
        radiance += power * reflectance(n, v, normalize(to_light), albedo, 0.3 + 0.5 * pattern, pattern);
    }
    color = vec4(pow(radiance / (radiance + 1), vec3(1 / 2.2)), 1);
}
