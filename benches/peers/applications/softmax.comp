#version 450
// Machine learning: the softmax of each row of a matrix. A workgroup strides along a row and reduces it twice.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Logits { float logits[]; };
layout(binding = 1) writeonly buffer Shares { float shares[]; };
layout(push_constant) uniform Push { uint columns; float total; };
shared float partial[64];

float reduce(float mine, bool is_sum) {
    uint lane = gl_LocalInvocationID.x;
    partial[lane] = mine;
    barrier();
    for (uint gap = 32; gap > 0; gap /= 2) {
        if (lane < gap)
            partial[lane] = is_sum ? partial[lane] + partial[lane + gap] : max(partial[lane], partial[lane + gap]);
        barrier();
    }
    float result = partial[0];
    barrier();
    return result;
}

void main() {
    uint row = gl_WorkGroupID.x * columns, first = gl_LocalInvocationID.x;
    float highest = -1e30, sum = 0.0;
    for (uint i = first; i < columns; i += 64) highest = max(highest, logits[row + i]);
    highest = reduce(highest, false);
    for (uint i = first; i < columns; i += 64) sum += exp(logits[row + i] - highest);
    float scale = total / reduce(sum, true);
    for (uint i = first; i < columns; i += 64) shares[row + i] = exp(logits[row + i] - highest) * scale;
}
