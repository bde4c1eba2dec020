#version 450
// Shaders for points and sample masks, which need no optional feature.
// entry points: plot_indices.vert points.vert point_coord.frag
// entry points: color_and_mask.frag position_and_mask.frag drop_two_samples.frag count_samples.frag

#ifdef plot_indices
// A white point in the column of the vertex's index and the row of its instance's, modulo 8.
layout(location = 0) out vec4 color;
out gl_PerVertex { vec4 gl_Position; float gl_PointSize; };

void main() {
    gl_Position = vec4((vec2(gl_VertexIndex & 7, gl_InstanceIndex & 7) + 0.5) / 4 - 1, 0.5, 1);
    gl_PointSize = 1;
    color = vec4(1);
}
#endif

#ifdef points
layout(constant_id = 0) const float SIZE = 1;
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 color;
layout(location = 0) out vec4 varying_color;
out gl_PerVertex { vec4 gl_Position; float gl_PointSize; };

void main() {
    gl_Position = position;
    gl_PointSize = SIZE;
    varying_color = color;
}
#endif

#ifdef point_coord
layout(location = 0) in vec4 color;
layout(location = 0) out vec4 result;

void main() { result = vec4(gl_PointCoord, color.ba); }
#endif

#if defined(color_and_mask) || defined(position_and_mask) || defined(drop_two_samples)
layout(location = 0) in vec4 color;
layout(location = 0) out vec4 result;
#endif

#ifdef color_and_mask
void main() { result = vec4(color.xy, gl_SampleMaskIn[0], 1); }
#endif

#ifdef position_and_mask
void main() { result = vec4(gl_FragCoord.xy, gl_SampleMaskIn[0], color.a); }
#endif

#ifdef drop_two_samples
void main() {
    result = color;
    gl_SampleMask[0] = ~3;
}
#endif

#ifdef count_samples
layout(binding = 0) buffer Output { uint count; };
layout(location = 0) in vec4 color;

void main() { atomicAdd(count, color.a > 0 ? bitCount(gl_SampleMaskIn[0]) : 0); }
#endif
