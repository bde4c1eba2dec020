#version 460
// Morph targets and linear blend skinning for instanced meshes, with a clip plane and motion vectors.

struct Instance { mat4 model; mat4 previous_model; uint first_joint; uint material; };

layout(set = 0, binding = 0) uniform Frame { mat4 view_projection; mat4 previous_view_projection; vec4 clip_plane; };
layout(set = 1, binding = 0) readonly buffer Instances { Instance instances[]; };
layout(set = 1, binding = 1, row_major) readonly buffer Joints { mat4x3 joints[]; };
layout(set = 1, binding = 2) uniform sampler2DArray morph_targets;
layout(push_constant) uniform Morph { uint morph_count; float morph_weights[8]; };

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 tangent;
layout(location = 3) in vec2 uv;
layout(location = 4) in uvec4 joint_indices;
layout(location = 5) in vec4 joint_weights;

invariant gl_Position;
layout(location = 0) out Surface {
    vec3 position;
    mat3 frame;
    centroid vec2 uv;
    flat uint material;
    noperspective vec2 motion;
} surface;

void main() {
    Instance instance = instances[gl_InstanceIndex - gl_BaseInstance + gl_DrawID];
    vec3 morphed = position;
    int width = textureSize(morph_targets, 0).x;
    for (uint i = 0; i < morph_count; i++)
        morphed += morph_weights[i] * texelFetch(morph_targets, ivec3(gl_VertexIndex % width, gl_VertexIndex / width, i), 0).xyz;

    mat4x3 skin = mat4x3(0);
    for (int i = 0; i < 4; i++) skin += joint_weights[i] * joints[instance.first_joint + joint_indices[i]];
    vec4 skinned = vec4(skin * vec4(morphed, 1), 1), world = instance.model * skinned;
    mat3 rotation = transpose(inverse(mat3(instance.model) * mat3(skin)));
    vec3 n = normalize(rotation * normal), t = normalize(rotation * tangent.xyz);

    gl_Position = view_projection * world;
    gl_ClipDistance[0] = dot(world, clip_plane);
    vec4 previous = previous_view_projection * instance.previous_model * skinned;
    surface.position = world.xyz;
    surface.frame = mat3(t, cross(n, t) * tangent.w, n);
    surface.uv = uv;
    surface.material = instance.material;
    surface.motion = gl_Position.xy / gl_Position.w - previous.xy / previous.w;
}
