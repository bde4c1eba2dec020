#version 450
// SPIR-V 1.6, which gives the workgroup's size with LocalSizeId.
// entry points: broadcast_from.comp
// target: vulkan1.3
#extension GL_KHR_shader_subgroup_ballot : require
layout(local_size_x_id = 0) in;
layout(binding = 0) buffer Output { uint words[]; };
layout(binding = 1) uniform Lane { uint lane; };

void main() { words[gl_LocalInvocationIndex] = subgroupBroadcast(gl_SubgroupInvocationID * 10, lane); }
