#version 450

layout(binding = 0) uniform Lighting { mat4 sun_view_projection; vec4 to_sun; vec4 eye; vec4 haze; };
layout(binding = 1) uniform sampler2DShadow shadow_map;
layout(binding = 2) uniform sampler2D pattern;
layout(binding = 3) uniform Material { vec4 dark; vec4 light; vec2 repeats; float gloss; };

layout(location = 0) in Surface { vec3 position; vec3 normal; vec2 uv; } surface;
layout(location = 0) out vec4 color;

// The share of the sun that reaches a point, softened over 3×3 filtered taps.
float sunlight(vec3 position) {
    vec3 seen = (sun_view_projection * vec4(position, 1)).xyz;
    vec2 texel = 1.5 / vec2(textureSize(shadow_map, 0));
    float sum = 0;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++)
            sum += texture(shadow_map, vec3(seen.xy * 0.5 + 0.5 + vec2(x, y) * texel, min(seen.z, 1)));
    return sum / 9;
}

void main() {
    vec3 n = normalize(surface.normal), to_eye = eye.xyz - surface.position, v = normalize(to_eye);
    vec3 albedo = mix(dark.rgb, light.rgb, texture(pattern, surface.uv * repeats).r);
    vec3 sun = vec3(1.0, 0.88, 0.7) * sunlight(surface.position + 0.02 * n) * max(dot(n, to_sun.xyz), 0);
    vec3 sky = mix(vec3(0.16, 0.14, 0.12), vec3(0.17, 0.23, 0.34), n.z * 0.5 + 0.5);
    float highlight = gloss * pow(max(dot(n, normalize(to_sun.xyz + v)), 0), 90);
    float rim = gloss * pow(1 - clamp(dot(n, v), 0, 1), 5);
    vec3 lit = albedo * (1.2 * sun + sky) + 2 * highlight * sun + 0.5 * rim * haze.rgb;
    color = vec4(mix(lit, haze.rgb, smoothstep(10, 45, length(to_eye))), 1);
}
