#version 450
// Games: casts rays into a sparse voxel octree. Each ray has its own stack and its own path.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) readonly buffer Nodes { uint nodes[]; };
layout(binding = 1) writeonly buffer Depths { float depths[]; };
layout(push_constant) uniform Push { int size, leaf_level; };
const float FAR = 8.0;

// The children of node n are 8n + 1 to 8n + 8. Its word decides which exist: about three of them.
uint children(uint node) {
    uint bits = nodes[node];
    return node == 0 ? 0xFFu : bits & (bits >> 8 | bits >> 16) & 0xFFu;
}

// How far along the ray it enters a cube, or FAR.
float enter(vec3 origin, vec3 inverse_direction, vec3 corner, float side) {
    vec3 a = (corner - origin) * inverse_direction, b = (corner + side - origin) * inverse_direction;
    vec3 near = min(a, b), far = max(a, b);
    float t = max(near.x, max(near.y, near.z));
    return t <= min(far.x, min(far.y, far.z)) ? t : FAR;
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    vec3 origin = vec3(0.43, 0.61, -1.2);
    vec3 inverse_direction = 1.0 / normalize(vec3((vec2(pixel) + 0.5) / float(size) - 0.5, 1.3));
    // A node, and its cell: x, y, z and level, a byte each.
    uvec2 stack[40];
    stack[0] = uvec2(0);
    float nearest = FAR;
    for (int top = 1; top > 0;) {
        uvec2 entry = stack[--top];
        uint level = (entry.y >> 24) + 1;
        float side = 1.0 / float(1u << level);
        for (uint rest = children(entry.x); rest != 0; rest &= rest - 1) {
            uint child = findLSB(rest);
            uvec3 cell = (uvec3(entry.y) >> uvec3(0, 8, 16) & 0xFFu) * 2 + (uvec3(child) >> uvec3(0, 1, 2) & 1u);
            float t = enter(origin, inverse_direction, vec3(cell) * side, side);
            if (t >= nearest) continue;
            if (level == leaf_level)
                nearest = t;
            else
                stack[top++] = uvec2(8 * entry.x + 1 + child, cell.x | cell.y << 8 | cell.z << 16 | level << 24);
        }
    }
    depths[pixel.y * size + pixel.x] = nearest;
}
