// Ways for one invocation to take long. `runaways.rs` has the same list.
layout(constant_id = 0) const int WORK = 0;
const int NOTHING = 0, ENDLESS_LOOP = 1, NO_LOOP = 2, LARGE_ARRAY = 3, ENDLESS_BARRIERS = 4, MANY_BARRIERS = 5;

layout(binding = 0) readonly buffer Zeros { uint zeros[]; };

uint once(uint x) {
#ifdef COMPUTE
    if (WORK == MANY_BARRIERS) barrier();
#endif
    return zeros[x % 13u] + x / (zeros[x & 1u] + 1u);
}

#define EIGHT_TIMES(name, f) uint name(uint x) { return f(f(f(f(f(f(f(f(x)))))))); }
EIGHT_TIMES(times8, once)
EIGHT_TIMES(times64, times8)
EIGHT_TIMES(times512, times64)

uint through_large_array(uint x) {
    uint large[250000];
    large[x] = x;
    return large[zeros[0]];
}

uint work(uint x) {
    if (WORK == NO_LOOP || WORK == MANY_BARRIERS) return times512(times512(times512(times512(x))));
    if (WORK == LARGE_ARRAY) return through_large_array(x);
    while (WORK == ENDLESS_LOOP && zeros[x & 1u] == 0u) x = once(x);
#ifdef COMPUTE
    while (WORK == ENDLESS_BARRIERS && zeros[0] == 0u) barrier();
#endif
    return x;
}
