#version 460
// The optional built-ins and instructions of vertex and fragment shaders.
// entry points: clip_by_color.vert cull_by_color.vert clip_and_cull.vert draw_parameters.vert
// entry points: sample_position.frag interpolate_at.frag demote_left.frag terminate_left.frag

#if defined(clip_by_color) || defined(cull_by_color) || defined(clip_and_cull)
// The last distance of each kind comes from the colour, and the others keep everything.
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 color;
layout(location = 0) out vec4 varying_color;
out gl_PerVertex {
    vec4 gl_Position;
#if defined(clip_by_color)
    float gl_ClipDistance[8];
#elif defined(cull_by_color)
    float gl_CullDistance[8];
#else
    float gl_ClipDistance[4];
    float gl_CullDistance[4];
#endif
};

#define FILL(distances, last) \
    for (int i = 0; i < distances.length(); i++) distances[i] = i + 1 == distances.length() ? last : 1;

void main() {
    gl_Position = position;
    varying_color = vec4(1);
#ifndef cull_by_color
    FILL(gl_ClipDistance, color.r)
#endif
#ifndef clip_by_color
    FILL(gl_CullDistance, color.g)
#endif
}
#endif

#ifdef draw_parameters
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 color;
layout(location = 0) out vec4 varying_color;
out gl_PerVertex { vec4 gl_Position; };

void main() {
    gl_Position = position;
    varying_color = vec4(gl_BaseVertex, gl_BaseInstance, gl_DrawID, color.a);
}
#endif

#if defined(sample_position) || defined(interpolate_at) || defined(demote_left) || defined(terminate_left)
layout(location = 0) in vec4 color;
layout(location = 0) out vec4 result;
#endif

#ifdef sample_position
void main() { result = vec4(gl_SamplePosition, gl_SampleID, color.a); }
#endif

#ifdef interpolate_at
layout(push_constant) uniform Push { vec2 offset; };

void main() { result = vec4(interpolateAtOffset(color, offset).xy, interpolateAtSample(color, 2).xy); }
#endif

#ifdef demote_left
#extension GL_EXT_demote_to_helper_invocation : require
void main() {
    if (int(gl_FragCoord.x) % 2 == 0) demote;
    // The left pixel of the quad goes on, so the right one sees that it is now a helper.
    result = color * -dFdxFine(float(helperInvocationEXT()));
}
#endif

#ifdef terminate_left
#extension GL_EXT_terminate_invocation : require
void main() {
    if (int(gl_FragCoord.x) % 2 == 0) terminateInvocation;
    result = color;
}
#endif
