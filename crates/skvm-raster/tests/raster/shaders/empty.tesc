#version 460
layout(vertices = 3) out;

void main() {}
