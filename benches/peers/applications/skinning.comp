#version 450
// Games: blends four of a skeleton's matrices for each vertex. Wide records, and matrices by computed index.
layout(local_size_x = 64) in;
struct Vertex { vec4 position, normal, weights; };
struct Skinned { vec4 position, normal; };
layout(binding = 0) readonly buffer Vertices { Vertex vertices[]; };
layout(binding = 1) readonly buffer Joints { uint joints[]; };
layout(binding = 2) readonly buffer Bones { mat4 bones[]; };
layout(binding = 3) writeonly buffer Output { Skinned skinned[]; };
layout(push_constant) uniform Push { uint vertex_count, bone_count; };

void main() {
    uint id = gl_GlobalInvocationID.x;
    if (id >= vertex_count) return;
    Vertex vertex = vertices[id];
    uvec4 joint = ((uvec4(joints[id]) >> uvec4(0, 8, 16, 24)) & 0xFFu) % bone_count;
    vec4 weight = vertex.weights / dot(vertex.weights, vec4(1.0));
    mat4 skin = bones[joint.x] * weight.x + bones[joint.y] * weight.y
              + bones[joint.z] * weight.z + bones[joint.w] * weight.w;
    skinned[id].position = skin * vec4(vertex.position.xyz, 1.0);
    skinned[id].normal = vec4(normalize(mat3(skin) * vertex.normal.xyz), 0.0);
}
