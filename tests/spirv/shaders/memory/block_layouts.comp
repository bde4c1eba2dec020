#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 1) in;
struct Item { float a; vec3 b; float c[2]; };
layout(binding = 0, std140) uniform Std140 { Item items[2]; } padded;
layout(binding = 1, std430) buffer Std430 { Item items[2]; } aligned;
layout(binding = 2, scalar) buffer Scalar { uint count; Item items[]; } packed;
layout(binding = 3, scalar) buffer Narrow { uint8_t bytes[4]; int16_t negative; float16_t halved; double wide; } narrow;
layout(push_constant) uniform Push { uint8_t index; int16_t value; } push;

void main() {
    aligned.items = padded.items;
    packed.items[1] = padded.items[uint(push.index)];
    packed.count = packed.items.length();
    narrow.bytes[uint(push.index)] += uint8_t(0xF0);
    narrow.negative = -push.value;
    narrow.halved *= 0.5hf;
    narrow.wide += 1.0lf;
}
