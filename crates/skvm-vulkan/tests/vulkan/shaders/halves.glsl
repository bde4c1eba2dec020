#version 450
// Inputs and outputs of 16 bits.
// entry points: pass_halves.vert show_halves.frag
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_16bit_storage : require

#ifdef pass_halves
layout(location = 0) in vec4 position;
layout(location = 1) in f16vec4 color;
layout(location = 0) out f16vec4 varying_color;
layout(location = 1) flat out int16_t number;
out gl_PerVertex { vec4 gl_Position; };

void main() {
    gl_Position = position;
    varying_color = color;
    number = -300s;
}
#endif

#ifdef show_halves
layout(location = 0) in f16vec4 color;
layout(location = 1) flat in int16_t number;
layout(location = 0) out f16vec4 result;

void main() { result = f16vec4(color.rgb, number); }
#endif
