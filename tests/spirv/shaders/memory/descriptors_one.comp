#version 450
#extension GL_GOOGLE_include_directive : require
#define COUNT 1
#include "descriptors.glsl"
