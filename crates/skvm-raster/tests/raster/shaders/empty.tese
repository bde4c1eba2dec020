#version 460
layout(triangles) in;

void main() {}
