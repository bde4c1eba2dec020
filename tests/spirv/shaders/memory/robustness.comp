#version 450
#extension GL_GOOGLE_include_directive : require
#include "cases.glsl"
struct Pair { uint first[2]; uint second; };
shared uint grid[8][2][3];
const uint TABLE[3] = uint[](11, 22, 33);
Pair initialized = Pair(uint[](1, 2), 3);
uint sometimes[2];

void main() {
    uint i = c.x, j = c.y, lane = gl_LocalInvocationIndex;
    put(TABLE[i]);
    if (j == 1) sometimes = uint[](5, 6);
    put(sometimes[i]);

    initialized.first[i] = 9;
    put(initialized.first[0]); put(initialized.first[1]); put(initialized.second); put(initialized.first[j]);

    uint own[2][3] = uint[][](uint[](1, 2, 3), uint[](4, 5, 6));
    for (uint k = 0; k < 6; k++) grid[lane][k / 3][k % 3] = k + 1;
    put(own[i][j]); put(grid[lane][i][j]);
    own[i][j] = 0;
    grid[lane][i][j] = 0;
    barrier();
    uint own_sum = 0, shared_sum = 0;
    for (uint k = 0; k < 6; k++) { own_sum += own[k / 3][k % 3]; shared_sum += grid[lane][k / 3][k % 3]; }
    put(own_sum); put(shared_sum);
}
