#version 450
// Counts the doublings that take red to 1, which never end if it is negative. The derivative needs helpers.

layout(location = 0) in vec4 smooth_color;
layout(location = 0) out vec4 color;

void main() {
    float doublings = 0;
    for (float level = smooth_color.r; level < 1; level *= 2) doublings++;
    color = vec4(doublings, dFdx(smooth_color.r), 0, 1);
}
