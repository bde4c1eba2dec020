#version 450
layout(local_size_x = 2) in;
layout(constant_id = 3) const uint FACTOR = 1;
layout(push_constant) uniform Push { uint bias; };
layout(binding = 0) buffer Values { uint values[]; };

void main() {
    values[gl_GlobalInvocationID.x] = values[gl_GlobalInvocationID.x] * FACTOR + bias;
}
