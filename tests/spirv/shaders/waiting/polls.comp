#version 450
// `Volatile` and `Coherent` are decorations.
#extension GL_GOOGLE_include_directive : require
#include "polls.glsl"
