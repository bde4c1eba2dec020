#version 450
#extension GL_EXT_shader_image_load_formatted : require
layout(binding = 0) uniform image2D heights;
void main() {
    imageStore(heights, ivec2(0), imageLoad(heights, ivec2(0)) - 1000.0);
}
