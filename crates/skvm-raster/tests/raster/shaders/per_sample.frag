#version 450
// Its variables and its array must start afresh for each sample.

layout(location = 0) sample in vec4 smooth_color;
layout(location = 0) out vec4 color;

int total = 100;
int marks[4] = int[](0, 0, 0, 0);

void main() {
    for (int i = 0; i <= gl_SampleID + int(gl_FragCoord.x); i++) {
        total++;
        marks[i % 4]++;
    }
    color = vec4(total + 1000 * marks[0], gl_SamplePosition.y, smooth_color.r, gl_SampleMaskIn[0]);
}
