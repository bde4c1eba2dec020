// A Shadertoy source: the picture in iChannel0, seen through rings that spread from its centre.
void mainImage(out vec4 color, in vec2 pixel) {
    vec2 outward = (pixel - 0.5 * iResolution.xy) / iResolution.y;
    float wave = sin(40.0 * length(outward) - 4.0 * iTime);
    color = texture(iChannel0, pixel / iResolution.xy + 0.02 * wave * outward);
}
