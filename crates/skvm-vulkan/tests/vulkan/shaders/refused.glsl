#version 450
// Shaders that skvm refuses, since it has no clock.
// entry points: compute.comp vertex.vert fragment.frag
#extension GL_ARB_shader_clock : require

#ifdef compute
layout(binding = 0) buffer Output { uvec2 time; };
void main() { time = clock2x32ARB(); }
#else
layout(location = 0) out vec4 result;
void main() { result = vec4(clock2x32ARB(), 0, 1); }
#endif
