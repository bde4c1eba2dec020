#version 450
// The optional ways to lay out a block.
// entry points: tight_blocks.comp
#extension GL_EXT_scalar_block_layout : require
layout(binding = 0) buffer Output { uint words[]; };
layout(binding = 1, std430) uniform Standard { uint array[4]; };
layout(binding = 2, scalar) readonly buffer Scalar { uint first; uvec3 triples[3]; };

void main() {
    words[0] = array[1];
    words[1] = array[3];
    words[2] = triples[1].x;
    words[3] = triples[2].z;
}
