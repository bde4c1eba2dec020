#ifndef SCALE_GLSL
#define SCALE_GLSL
#include "scale.glsl"
TYPE scaled(TYPE value) { return value * 2; }
#endif
