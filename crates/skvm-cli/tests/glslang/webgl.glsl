// The site adds the #version line.
#extension GL_EXT_debug_printf : enable
#define F float
#define color 1.
struct Pair { F low, buffer; };
F fma(F a, F b, F c) { return a + b + c; }
F max3(vec3 v) { return max(v.x, max(v.y, v.z)); }
F count() { F tally[64]; return ++tally[iFrame]; }
void mainImage(out vec4 O, vec2 at) {
    F sampler;
    for (F i; i++ < 3.;) {
        F half, one = color;
        Pair pair;
        sampler += (half += one) + ++pair.buffer + count();
        for (int j; j < 2; j++) sampler++;
    }
    O = 255. * texture(iChannel1, vec3(0, 0, -1));
    debugPrintfEXT("%g %g %g %d", sampler, fma(1., 2., 3.), max3(vec3(1, 5, 2)), HW_PERFORMANCE);
    debugPrintfEXT("%v4g %g", texture(iChannel0, at), shared(O.a));
}
