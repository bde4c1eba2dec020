#version 450
#extension GL_GOOGLE_include_directive : require
#pragma use_vulkan_memory_model
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_atomic_float : require
#extension GL_EXT_shader_atomic_float2 : require
layout(local_size_x = 20) in;
layout(binding = 0) buffer Totals {
    uint sum, least, greatest, all_bits, any_bits, odd_bits, swapped, winners, owner, published;
    int signed_least, signed_greatest;
    float float_sum, float_least, float_greatest;
    uint tickets[];
};
shared uint local_sum;

void main() {
    uint id = gl_GlobalInvocationID.x;
    atomicAdd(tickets[atomicAdd(sum, 1)], 1);
    atomicMin(least, id - 5); atomicMax(greatest, id - 5);
    atomicMin(signed_least, int(id) - 5); atomicMax(signed_greatest, int(id) - 5);
    atomicAnd(all_bits, id | 0x300); atomicOr(any_bits, id); atomicXor(odd_bits, id * id);
    atomicExchange(swapped, 77);
    if (atomicCompSwap(owner, 0, 42) == 0) atomicAdd(winners, 1);
    atomicAdd(float_sum, float(id) * 0.5); atomicMin(float_least, 3.0 - float(id)); atomicMax(float_greatest, float(id));

    atomicAdd(local_sum, id);
    controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);
    if (id == 25) {
        uint total = atomicLoad(local_sum, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsAcquire);
        memoryBarrier(gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsRelease);
        atomicStore(published, total, gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsRelease);
    }
}
