#version 450
// Simulation: a step of a lattice Boltzmann fluid (D2Q9) on a torus, with walls. Nine planes in, nine out.
layout(local_size_x = 32, local_size_y = 4) in;
layout(binding = 0) readonly buffer Before { float before[]; };
layout(binding = 1) readonly buffer Walls { uint walls[]; };
layout(binding = 2) writeonly buffer After { float after[]; };
layout(push_constant) uniform Push { ivec2 size; float relaxation; };
// Direction i is opposite to direction 8 - i.
const ivec2 directions[9] = ivec2[](
    ivec2(-1, -1), ivec2(0, -1), ivec2(1, -1), ivec2(-1, 0), ivec2(0, 0), ivec2(1, 0),
    ivec2(-1, 1), ivec2(0, 1), ivec2(1, 1));
const float weights[9] = float[](1.0, 4.0, 1.0, 4.0, 16.0, 4.0, 1.0, 4.0, 1.0);

int slot(int direction, ivec2 p) {
    return (direction * size.y + p.y) * size.x + p.x;
}

void main() {
    ivec2 p = ivec2(gl_GlobalInvocationID.xy);
    float arriving[9], density = 0.0;
    vec2 velocity = vec2(0.0);
    for (int i = 0; i < 9; i++) {
        arriving[i] = before[slot(i, (p - directions[i] + size) % size)];
        density += arriving[i];
        velocity += vec2(directions[i]) * arriving[i];
    }
    if (walls[slot(0, p)] % 64 == 0) {
        for (int i = 0; i < 9; i++) after[slot(i, p)] = arriving[8 - i];
        return;
    }
    velocity /= density;
    for (int i = 0; i < 9; i++) {
        float along = 3.0 * dot(vec2(directions[i]), velocity);
        float at_rest = weights[i] / 36.0 * density * (1.0 + along + 0.5 * along * along - 1.5 * dot(velocity, velocity));
        after[slot(i, p)] = mix(arriving[i], at_rest, relaxation);
    }
}
