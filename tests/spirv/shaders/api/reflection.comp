#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 2, local_size_y = 3) in;
struct Light { vec3 direction; float power; };
layout(set = 1, binding = 4) uniform Scene { mat4 view; layout(row_major) mat2x3 skew; Light lights[2]; } scene;
layout(set = 0, binding = 7) buffer Output { int count; vec2 values[]; } outputs[];
layout(set = 0, binding = 2) readonly buffer Unused { uint unused; };
layout(push_constant) uniform Push { layout(offset = 8) uint index; };

void main() {
    outputs[nonuniformEXT(index)].values[gl_LocalInvocationIndex] = scene.lights[1].direction.xy;
}
