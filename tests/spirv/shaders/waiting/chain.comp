#version 450
// Each workgroup's first invocation waits for a word from the last invocation of the workgroup before.
// WAY chooses how that word is read. No way uses a barrier.
layout(local_size_x_id = 0, local_size_y_id = 1) in;
layout(constant_id = 2) const uint WAY = 0;
layout(binding = 0) buffer Plain { uint plain[]; };
layout(binding = 0) volatile buffer Volatile { uint all_volatile[]; };
layout(binding = 0) coherent buffer Coherent { uint all_coherent[]; };
layout(binding = 0) buffer Member { uint first; volatile uint volatile_member[]; };
layout(binding = 0) readonly volatile buffer ReadOnly { uint read_only[]; };
layout(binding = 1) buffer Seen { uint seen[]; };

uint read(uint i) {
    switch (WAY) {
    case 0: return all_volatile[i];
    case 1: return all_coherent[i];
    case 2: return volatile_member[i - 1];
    case 3: return read_only[i];
    case 4: return atomicOr(plain[i], 0);
    default: memoryBarrierBuffer(); return plain[i];
    }
}

void main() {
    uint group = gl_WorkGroupID.x;
    if (gl_LocalInvocationIndex == 0 && group > 0) {
        bool is_ready = false;
        while (!is_ready) {
            if (read(group) != 0) is_ready = true;
        }
        seen[group] = read(group);
    }
    if (gl_LocalInvocationIndex == gl_WorkGroupSize.x * gl_WorkGroupSize.y - 1) all_volatile[group + 1] = group + 10;
}
