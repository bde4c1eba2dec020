#version 450
// Screen-space ambient occlusion over a multisampled depth buffer, with normals from the previous subpass.

layout(constant_id = 0) const int TAPS = 32;

layout(binding = 0) uniform sampler2DMS depths;
layout(binding = 1, input_attachment_index = 0) uniform subpassInput normals;
layout(binding = 2) uniform sampler2D noise;
layout(binding = 3) uniform Settings { mat4 projection; mat4 inverse_projection; vec4 kernel[TAPS]; };

layout(location = 0) in vec2 uv;
layout(location = 0) out float visibility;

vec3 view_position(vec2 at) {
    float depth = 1;
    for (int i = 0; i < textureSamples(depths); i++)
        depth = min(depth, texelFetch(depths, ivec2(at * textureSize(depths)), i).r);
    vec4 p = inverse_projection * vec4(at * 2 - 1, depth, 1);
    return p.xyz / p.w;
}

void main() {
    vec3 p = view_position(uv), n = subpassLoad(normals).xyz * 2 - 1;
    if (n == vec3(-1)) n = normalize(cross(dFdyFine(p), dFdxFine(p)));
    vec3 random = texture(noise, gl_FragCoord.xy / textureSize(noise, 0)).xyz;
    vec3 t = normalize(random - n * dot(random, n));
    mat3 frame = mat3(t, cross(n, t), n);
    float hidden = 0;
    for (int i = 0; i < TAPS; i++) {
        vec3 tap = p + frame * kernel[i].xyz;
        vec4 clip = projection * vec4(tap, 1);
        float z = view_position(clip.xy / clip.w * 0.5 + 0.5).z;
        hidden += step(tap.z + 0.02, z) * smoothstep(0, 1, kernel[i].w / abs(p.z - z));
    }
    visibility = 1 - hidden / TAPS;
}
