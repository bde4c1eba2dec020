//! Shadertoy's rules, through naga. `tests/glslang/README.md` checks them through glslang.

use png::{BitDepth, ColorType};

use crate::Folder;
use crate::pictures::{decode, encode};

/// The red of the one pixel that `toy.glsl` draws.
#[track_caller]
fn red(folder: &Folder, flags: &str) -> u8 {
    folder.warns_of_naga(format!("render toy.glsl -o out.png --size 1x1 {flags}").trim_end());
    decode(folder.read("out.png"))[0]
}

fn toy(before: &str, body: &str) -> Folder {
    Folder::with("toy.glsl", format!("{before}\nvoid mainImage(out vec4 O, in vec2 p) {{\n{body}\n}}"))
}

fn grey(size: [u32; 2], samples: &[u8]) -> Vec<u8> {
    encode(size, ColorType::Grayscale, BitDepth::Eight, samples)
}

#[test]
fn locals_are_zero_each_time_they_are_declared() {
    let before = "struct S { float m; }; float f() { float a[2]; a[1] += 1.; return a[1]; }";
    let body = "O = vec4(0); for (int j = 0; j < 3; j++) {
        float a, b = 1.; S s; a += b; s.m += 1.; O += a + s.m + f();
        for (int k; k < 2; k++) O += 1.;
    } O /= 255.;";
    assert_eq!(red(&toy(before, body), ""), 15);
}

#[test]
fn names_and_macros_are_those_of_webgl() {
    let before = "// There is no #version here.
        #define color 1.
        #define rgb 2.
        float fma(float a, float b, float c) { return a + b + c; }
        #if defined(GL_ES) && __VERSION__ == 300 && HW_PERFORMANCE == 1
        const float buffer = 4.;
        #endif";
    let body =
        "float sampler = EXTRA, shared = 16.; O = vec4(fma(color, rgb, buffer) + sampler + shared) / 255.;";
    assert_eq!(red(&toy(before, body), "-D EXTRA=8. --set iMouse=1,2,3,4"), 31);
    assert_eq!(red(&Folder::with("toy.glsl", "#define mainImage(O, u) O = vec4(u.x * .4)"), ""), 51);
    // What only Vulkan's GLSL has still compiles.
    assert_eq!(red(&toy("", "O = vec4(fma(.1, 1., .1));"), ""), 51);
}

#[test]
fn channels_may_be_empty_or_unused() {
    let folder =
        toy("", "vec4 t = texture(iChannel1, p); O = vec4(t.r + 8. * t.a + iChannelResolution[2].y) / 255.;");
    folder.write("in.png", grey([1, 2], &[0, 0]));
    assert_eq!(red(&folder, "--texture iChannel2=in.png"), 10);
}

#[test]
fn channels_have_mipmaps_unless_another_filter_is_chosen() {
    let folder = toy("", "O = textureLod(iChannel0, vec2(.125), 2.);");
    folder.write("in.png", grey([4, 1], &[200, 0, 0, 40]));
    assert_eq!(red(&folder, "--texture iChannel0=in.png"), 60);
    assert_eq!(red(&folder, "--texture iChannel0=in.png --filter linear"), 200);
}

#[test]
fn a_channel_that_is_read_by_direction_is_a_cube() {
    let body =
        "O = texture(iChannel1, vec3(0, -1, 0)) + texture(iChannel0, p) + texture(iChannel3, vec3(1));";
    let (folder, faces) = (toy("", body), [10, 20, 30, 40, 50, 60]);
    let row = faces.map(|face| [face; 2]).concat().repeat(2);
    for picture in [grey([2, 12], &faces.map(|face| [face; 4]).concat()), grey([12, 2], &row)] {
        folder.write("in.png", picture);
        assert_eq!(red(&folder, "--texture iChannel1=in.png"), 40);
    }
    folder.write("in.png", grey([2, 3], &faces));
    folder.fails("render toy.glsl -o out.png --texture iChannel1=in.png", "six square faces");
}

#[test]
fn the_common_tab_comes_first_and_keeps_its_own_lines() {
    let folder = toy("", "O = vec4(shade());");
    folder.write("common.glsl", "// Common\nfloat shade() { return .2; }");
    assert_eq!(red(&folder, "--common common.glsl"), 51);
    folder.write("common.glsl", "// Common\nfloat shade() { return tint; }");
    folder.fails("check toy.glsl --common common.glsl", "    2 | float shade() { return tint; }");
    folder.write("common.glsl", "// Common\nfloat shadow() { return .2; }");
    folder.fails("render toy.glsl -o out.png --common common.glsl", "toy.glsl:3: Unknown function 'shade'");
}
