#version 450
// Shows one thing that a fragment shader can see, or does one thing that it can do.
#extension GL_EXT_demote_to_helper_invocation : require

layout(constant_id = 0) const int PROBE = 0;

layout(location = 0) in vec4 smooth_color;
layout(location = 1) noperspective in vec4 linear_color;
layout(location = 2) flat in vec4 flat_color;
layout(location = 0) out vec4 color;

void main() {
    vec2 p = gl_FragCoord.xy;
    if (PROBE == 0) color = vec4(smooth_color.r, linear_color.r, flat_color.r, gl_FragCoord.w);
    if (PROBE == 1) color = vec4(p, gl_FragCoord.z, gl_FrontFacing);
    if (PROBE == 2) color = vec4(gl_PointCoord, gl_PrimitiveID, gl_SampleMaskIn[0]);
    if (PROBE == 3) color = vec4(dFdxFine(p.x * p.y), dFdyFine(p.x * p.y), dFdxCoarse(p.x * p.y), fwidth(2 * p.x - 3 * p.y));
    if (PROBE == 4) {
        color.xy = vec2(interpolateAtCentroid(smooth_color.r), interpolateAtSample(smooth_color, 1).r);
        color.zw = vec2(interpolateAtOffset(smooth_color[int(flat_color.a)], vec2(0.25, 0)), smooth_color.r);
    }
    if (PROBE == 5) {
        if (int(p.x) % 2 == 0) demote;
        color = vec4(dFdxFine(p.x * p.x), dFdxFine(float(helperInvocationEXT())), 0, 1);
    }
}
