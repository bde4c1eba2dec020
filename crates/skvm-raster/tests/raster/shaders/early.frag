#version 450
// Counts its invocations, and discards them all.

layout(early_fragment_tests) in;
layout(binding = 0) buffer Counts { uint invocations; };

void main() {
    atomicAdd(invocations, 1);
    discard;
}
