#version 450
// One invocation and one store, so that all the time is the dispatch's own.
layout(local_size_x = 1) in;
layout(binding = 0) writeonly buffer Out { uint word; };

void main() { word = 1; }
