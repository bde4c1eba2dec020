#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_NV_compute_shader_derivatives : require
#define GROUP derivative_group_linearNV
#define STEP gl_LocalInvocationIndex % 2, gl_LocalInvocationIndex / 2
#include "derivatives.glsl"
