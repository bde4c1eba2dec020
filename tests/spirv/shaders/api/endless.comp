#version 450
#extension GL_GOOGLE_include_directive : require
layout(local_size_x = 16) in;
layout(binding = 0) buffer Flags { uint stop; uint started; };

void main() {
    started = 1;
    while (stop == 0) barrier();
}
