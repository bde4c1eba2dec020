#version 450
// Machine learning: a dense layer with 4-bit weights, then GELU. Each invocation walks its own row.
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer Weights { uvec4 blocks[]; };  // 32 weights each
layout(binding = 1) readonly buffer Scales { float scales[]; };   // one for each block
layout(binding = 2) readonly buffer Inputs { vec4 inputs[]; };
layout(binding = 3) writeonly buffer Outputs { float outputs[]; };
layout(push_constant) uniform Push { uint blocks_per_row; };

vec4 weights(uint word, int first_bit) {
    return vec4(uvec4(word) >> (first_bit + ivec4(0, 4, 8, 12)) & 15u) - 7.5;
}

void main() {
    uint row = gl_GlobalInvocationID.x;
    float sum = 0.0;
    for (uint i = 0; i < blocks_per_row; i++) {
        uvec4 block = blocks[row * blocks_per_row + i];
        float partial = 0.0;
        for (int word = 0; word < 4; word++) {
            partial += dot(weights(block[word], 0), inputs[8 * i + 2 * word]);
            partial += dot(weights(block[word], 16), inputs[8 * i + 2 * word + 1]);
        }
        sum += partial * scales[row * blocks_per_row + i];
    }
    outputs[row] = 0.5 * sum * (1.0 + tanh(0.7978846 * (sum + 0.044715 * sum * sum * sum)));
}
