#version 450
// Integrates a pendulum. The twin stops if it blows up, which it never does.
layout(local_size_x = 64) in;
layout(binding = 0) buffer A { vec2 states[]; };
layout(push_constant) uniform P { uint steps; float dt; };
void main() {
    uint i = gl_GlobalInvocationID.x;
    vec2 state = states[i];
    for (uint n = 0; n < steps; n++) {
        state.y -= sin(state.x) * dt;
        state.x += state.y * dt;
#if TWIN
        if (abs(state.y) > 1e6) break;
#endif
    }
    states[i] = state;
}
