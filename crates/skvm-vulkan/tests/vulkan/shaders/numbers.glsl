#version 450
// Numbers of 8, 16 and 64 bits.
// entry points: small_storage.comp integers.comp floats.comp
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require

#ifdef small_storage
struct Small { uint8_t a; int8_t b; uint16_t c; int16_t d; float16_t e; };
layout(binding = 0) buffer Output { Small from_uniform; Small from_push; Small from_storage; uint8_t last; };
layout(binding = 1) uniform Uniform { Small small; } uniforms;
layout(binding = 2) readonly buffer Storage { Small small; } buffers;
layout(push_constant) uniform Push { Small small; } push;

#define ADD_ONE(to, from) \
    to.a = from.a + uint8_t(1); to.b = from.b + int8_t(1); to.c = from.c + 1us; to.d = from.d + 1s; to.e = from.e + 1.0hf;

void main() {
    ADD_ONE(from_uniform, uniforms.small)
    ADD_ONE(from_push, push.small)
    ADD_ONE(from_storage, buffers.small)
    last = uint8_t(0x5a);
}
#endif

#ifdef integers
layout(binding = 0) buffer Values { int64_t values[]; };

void main() {
    int64_t x = values[0], y = values[1];
    values[0] = x * y;
    values[1] = x / y;
    values[2] = int16_t(x) * int16_t(y);
    values[3] = int8_t(x) * int8_t(y);
    values[4] = uint8_t(x) + uint8_t(y);
    values[5] = int64_t(uint64_t(x) >> 37);
}
#endif

#ifdef floats
layout(binding = 0) buffer Values { double values[]; };

void main() {
    double x = values[0], y = values[1];
    values[0] = x * y;
    values[1] = x + y;
    values[2] = double(float16_t(values[2]) * float16_t(values[3]));
}
#endif
