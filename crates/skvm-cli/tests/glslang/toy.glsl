#extension GL_EXT_debug_printf : enable
void mainImage(out vec4 color, in vec2 at) {
    debugPrintfEXT("%v3g %g %g %g %v3g", iResolution, iTime, iChannelTime[0], iSampleRate, iChannelResolution[0]);
    color = texture(iChannel0, at / iResolution.xy);
}
