#version 450
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 1) in;
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint words[]; };
layout(binding = 0) readonly buffer Source { uint source[]; };
layout(push_constant) uniform Constants { Words target; };

void main() {
    target.words[0] = source[1] + 1;
    target.words[1] = source[1] * 10;
}
