//! Makes a fragment shader of a Shadertoy `mainImage`.

const UNIFORMS: &str = "#version 450
layout(set = 1, binding = 0) uniform Shadertoy { \
vec3 iResolution; float iTime; vec4 iMouse; vec4 iDate; float iTimeDelta; float iFrameRate; int iFrame; \
float iSampleRate; vec3 iChannelResolution[4]; float iChannelTime[4]; };
layout(location = 0) out vec4 shadertoy_color;
";

const MAIN: &str = "
void main() {
    vec4 color = vec4(0.0);
    mainImage(color, gl_FragCoord.xy);
    shadertoy_color = vec4(color.rgb, 1.0);
}
";

pub fn is_shadertoy(text: &str) -> bool {
    text.contains("mainImage") && !text.contains("#version")
}

/// For glslang, which reports lines as they are in `text`.
pub fn wrap(text: &str) -> String {
    let channel = |n| format!("layout(binding = {n}) uniform sampler2D iChannel{n};\n");
    format!("{UNIFORMS}{}#line 1\n{text}{MAIN}", (0..4).map(channel).collect::<String>())
}

/// For naga, which has no combined samplers and no `#line`. Also returns how many lines come before `text`.
pub fn wrap_for_naga(text: &str) -> (String, usize) {
    let channel = |n| {
        format!(
            "layout(binding = {n}) uniform texture2D iChannel{n};\n\
             #define iChannel{n}_ sampler2D(iChannel{n}, shadertoy_sampler)\n"
        )
    };
    let channels: String = (0..4).map(channel).collect();
    let prelude = format!("{UNIFORMS}layout(binding = 4) uniform sampler shadertoy_sampler;\n{channels}");
    let text = (0..4)
        .fold(text.to_owned(), |text, n| text.replace(&format!("iChannel{n}"), &format!("iChannel{n}_")));
    (format!("{prelude}{text}{MAIN}"), prelude.lines().count())
}
