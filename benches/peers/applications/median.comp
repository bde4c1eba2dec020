#version 450
// Image processing: a 3x3 median filter. A tile with a border in shared memory, then a sorting network.
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) readonly buffer Src { uint src[]; };
layout(binding = 1) writeonly buffer Dst { uint dst[]; };
layout(push_constant) uniform Push { ivec2 size; };
const int SIDE = 18;
shared vec3 tile[SIDE][SIDE];

void order(inout vec3 low, inout vec3 high) {
    vec3 least = min(low, high);
    high = max(low, high);
    low = least;
}

void order(inout vec3 low, inout vec3 middle, inout vec3 high) {
    order(low, middle);
    order(middle, high);
    order(low, middle);
}

void main() {
    ivec2 corner = ivec2(gl_WorkGroupID.xy * gl_WorkGroupSize.xy) - 1;
    for (int i = int(gl_LocalInvocationIndex); i < SIDE * SIDE; i += 256) {
        ivec2 cell = ivec2(i % SIDE, i / SIDE), p = corner + cell;
        bool is_inside = all(greaterThanEqual(p, ivec2(0))) && all(lessThan(p, size));
        tile[cell.y][cell.x] = is_inside ? unpackUnorm4x8(src[p.y * size.x + p.x]).rgb : vec3(0.0);
    }
    barrier();

    vec3 v[9];
    for (int i = 0; i < 9; i++) v[i] = tile[gl_LocalInvocationID.y + i / 3][gl_LocalInvocationID.x + i % 3];
    // With the rows and the columns in order, the median is the middle of the other diagonal.
    for (int row = 0; row < 9; row += 3) order(v[row], v[row + 1], v[row + 2]);
    for (int column = 0; column < 3; column++) order(v[column], v[column + 3], v[column + 6]);
    order(v[2], v[4], v[6]);
    dst[gl_GlobalInvocationID.y * size.x + gl_GlobalInvocationID.x] = packUnorm4x8(vec4(v[4], 1.0));
}
