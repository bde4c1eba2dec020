#version 460
// Bindless materials, clustered lights, shadow cascades and image-based lighting.
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_scalar_block_layout : require

layout(constant_id = 0) const int CASCADES = 4;
layout(constant_id = 1) const bool ALPHA_TEST = true;

struct Material { vec4 tint; float cutoff; uint albedo; uint normal; uint roughness; uint filtering; };
struct Light { vec3 position; float radius; vec3 color; int shadow; };

layout(buffer_reference, scalar) readonly buffer Lights { Light at[]; };
layout(set = 0, binding = 1) uniform View { mat4 cascades[CASCADES]; vec4 splits; vec3 eye; vec3 to_sun; };
layout(set = 0, binding = 2) uniform sampler2DArrayShadow sun_shadows;
layout(set = 0, binding = 3) uniform samplerCubeArrayShadow point_shadows;
layout(set = 0, binding = 4) uniform samplerCube environment;
layout(set = 0, binding = 5) uniform sampler2D brdf;
layout(set = 0, binding = 6) uniform usampler3D clusters;
layout(set = 0, binding = 7) uniform usamplerBuffer light_indices;
layout(set = 2, binding = 0) readonly buffer Materials { Material materials[]; };
layout(set = 2, binding = 1) uniform sampler samplers[4];
layout(set = 2, binding = 2) uniform texture2D textures[];
layout(push_constant) uniform Scene { Lights lights; };

layout(location = 0) in Surface {
    vec3 position;
    mat3 frame;
    centroid vec2 uv;
    flat uint material;
    noperspective vec2 motion;
} surface;

layout(location = 0) out vec4 color;
layout(location = 1) out vec2 motion;
layout(location = 2) out uint id;

vec4 look_up(uint image, uint filtering) {
    return texture(nonuniformEXT(sampler2D(textures[image], samplers[filtering])), surface.uv);
}

float sunlight(float depth) {
    int cascade = 0;
    for (int i = 0; i < CASCADES - 1; i++)
        if (depth > splits[i]) cascade = i + 1;
    vec4 p = cascades[cascade] * vec4(surface.position, 1);
    if (any(greaterThan(abs(p.xy), p.ww))) return 1;
    vec3 at = vec3(p.xy / p.w * 0.5 + 0.5, cascade);
    vec4 wide = textureGatherOffsets(sun_shadows, at, p.z, ivec2[](ivec2(-2, 0), ivec2(2, 0), ivec2(0, -2), ivec2(0, 2)));
    return 0.5 * texture(sun_shadows, vec4(at, p.z)) + dot(wide, vec4(0.125));
}

vec3 reflected(vec3 n, vec3 v, vec3 l, vec3 albedo, float roughness) {
    vec3 h = normalize(v + l);
    float a2 = pow(roughness, 4), d = pow(max(dot(n, h), 0), 2) * (a2 - 1) + 1;
    return (albedo + mix(0.04, 1, exp2(-9.3 * dot(v, h))) * a2 / (4 * d * d)) * max(dot(n, l), 0);
}

void main() {
    Material material = materials[surface.material];
    vec4 albedo = material.tint * look_up(material.albedo, material.filtering);
    if (ALPHA_TEST && albedo.a < material.cutoff) discard;
    vec3 n = normalize(surface.frame * (look_up(material.normal, 0).xyz * 2 - 1)) * (gl_FrontFacing ? 1 : -1);
    vec3 v = normalize(eye - surface.position);
    float roughness = min(look_up(material.roughness, 0).g + length(fwidth(n)), 1), depth = 1 / gl_FragCoord.w;

    vec3 sum = sunlight(depth) * reflected(n, v, to_sun, albedo.rgb, roughness);
    uvec2 range = texelFetch(clusters, ivec3(gl_FragCoord.xy / 64, log2(depth) * 4), 0).xy;
    for (uint i = range.x; i < range.y; i++) {
        Light light = lights.at[texelFetch(light_indices, int(i)).x];
        vec3 l = light.position - surface.position;
        float reach = length(l) / light.radius;
        if (reach >= 1) continue;
        float lit = light.shadow < 0 ? 1 : texture(point_shadows, vec4(-l, light.shadow), reach);
        sum += lit * light.color * smoothstep(1, 0, reach) * reflected(n, v, normalize(l), albedo.rgb, roughness);
    }
    vec2 split = texture(brdf, vec2(dot(n, v), roughness)).xy;
    sum += textureLod(environment, reflect(-v, n), roughness * (textureQueryLevels(environment) - 1)).rgb * (0.04 * split.x + split.y);
    color = vec4(sum, albedo.a);
    motion = surface.motion;
    id = surface.material << 20 | gl_PrimitiveID;
}
