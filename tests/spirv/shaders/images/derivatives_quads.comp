#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_NV_compute_shader_derivatives : require
#define GROUP derivative_group_quadsNV
#define STEP gl_LocalInvocationID.xy
#include "derivatives.glsl"
