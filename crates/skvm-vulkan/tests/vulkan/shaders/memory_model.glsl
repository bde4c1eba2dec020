#version 450
// The Vulkan memory model, which a module can't mix with GLSL's.
// entry points: last_one_sums.comp
#pragma use_vulkan_memory_model
#extension GL_KHR_memory_scope_semantics : require
layout(binding = 0) buffer Output { uint finished; uint sum; nonprivate uint values[]; };

// Each workgroup publishes a value, and the last to finish adds them all up.
void main() {
    values[gl_WorkGroupID.x] = gl_WorkGroupID.x + 1;
    const int semantics = gl_SemanticsAcquireRelease | gl_SemanticsMakeAvailable | gl_SemanticsMakeVisible;
    if (atomicAdd(finished, 1, gl_ScopeDevice, gl_StorageSemanticsBuffer, semantics) + 1 == gl_NumWorkGroups.x) {
        for (uint i = 0; i < gl_NumWorkGroups.x; i++) sum += values[i];
    }
}
