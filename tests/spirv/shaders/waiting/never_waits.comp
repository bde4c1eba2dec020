#version 450
// Loops with atomics in them that end whatever other invocations do.
#extension GL_EXT_shader_atomic_float : require
layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer Items { uint count; uint items[]; };
layout(binding = 1) buffer Sums { float total; uint largest; uint length; uint bins[16]; uint list[]; };

void main() {
    for (uint i = gl_GlobalInvocationID.x; i < count; i += gl_NumWorkGroups.x) {
        atomicAdd(bins[items[i] % 16], 1);
        atomicAdd(total, float(items[i]));

        uint slot = atomicAdd(length, 1);
        if (slot < 100) list[slot] = i;

        uint found = largest, expected;
        do {
            expected = found;
            found = atomicCompSwap(largest, expected, max(expected, items[i]));
        } while (found != expected);
    }
}
