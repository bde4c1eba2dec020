#version 450
// The workgroup's size is specialized, and that applies to every entry point of a module.
// entry points: report.comp fill_workgroup.comp
layout(binding = 0) buffer Output { uint words[]; };

#ifdef report
layout(constant_id = 10) const bool FLAG = false;
layout(constant_id = 11) const int NUMBER = 5;
layout(constant_id = 12) const float FACTOR = 1.5;
const int DERIVED = NUMBER * 3 - 1;

void main() {
    words[0] = uint(FLAG);
    words[1] = NUMBER;
    words[2] = floatBitsToUint(FACTOR);
    words[3] = DERIVED;
}
#endif

#ifdef fill_workgroup
// Fills workgroup memory with the numbers from 1, and adds up the words that other invocations wrote.
layout(local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;
layout(constant_id = 3) const uint WORDS = 1;
shared uint memory[WORDS];

void main() {
    uint invocations = gl_WorkGroupSize.x * gl_WorkGroupSize.y * gl_WorkGroupSize.z;
    for (uint i = gl_LocalInvocationIndex; i < WORDS; i += invocations) memory[i] = i + 1;
    barrier();
    for (uint i = gl_LocalInvocationIndex; i < WORDS; i += invocations) atomicAdd(words[0], memory[WORDS - 1 - i]);
    for (int axis = 0; axis < 3; axis++) atomicMax(words[1 + axis], gl_LocalInvocationID[axis] + 1);
}
#endif
