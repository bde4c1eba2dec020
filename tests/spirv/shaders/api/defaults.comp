#version 450
layout(local_size_x_id = 2) in;
layout(constant_id = 0) const int HEAD = 2;
layout(constant_id = 1) const int UNRELATED = 3;
layout(binding = 0) buffer Values { float values[]; };
shared float tile[HEAD / 4];

void main() {
    tile[0] = values[UNRELATED];
    values[gl_WorkGroupSize.x] = tile[0];
}
