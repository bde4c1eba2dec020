#version 460
layout(points) in;
layout(points, max_vertices = 1) out;

void main() {}
