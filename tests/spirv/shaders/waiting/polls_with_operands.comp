#version 450
// In the Vulkan memory model, `volatile` and `coherent` are operands of each access.
#pragma use_vulkan_memory_model
#extension GL_KHR_memory_scope_semantics : require
#extension GL_GOOGLE_include_directive : require
#include "polls.glsl"
