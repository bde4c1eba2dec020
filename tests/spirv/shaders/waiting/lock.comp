#version 450
// The first invocation of each workgroup takes a lock, and adds to a counter under it.
layout(local_size_x_id = 0) in;
layout(binding = 0) coherent buffer State { uint lock; uint counter; };

void main() {
    if (gl_LocalInvocationIndex != 0) return;
    while (atomicCompSwap(lock, 0, 1) != 0) {}
    memoryBarrierBuffer();
    counter += 3;
    memoryBarrierBuffer();
    atomicExchange(lock, 0);
}
