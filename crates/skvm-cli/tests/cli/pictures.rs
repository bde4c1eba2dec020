//! PNG files, images and `skvm render`.

use png::{BitDepth, ColorType};

use crate::Folder;

const COPY: &str = "@group(0) @binding(0) var source: texture_2d<f32>;
    @group(0) @binding(1) var copy: texture_storage_2d<rgba8unorm, write>;
    @compute @workgroup_size(2) fn main(@builtin(global_invocation_id) id: vec3u) {
        textureStore(copy, id.xy, textureLoad(source, id.xy, 0));
    }";

pub fn encode(size: [u32; 2], color: ColorType, depth: BitDepth, samples: &[u8]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, size[0], size[1]);
    encoder.set_color(color);
    encoder.set_depth(depth);
    if color == ColorType::Indexed {
        encoder.set_palette(&[255, 255, 255, 51, 51, 51][..]);
    }
    encoder.write_header().unwrap().write_image_data(samples).unwrap();
    file
}

pub fn decode(file: Vec<u8>) -> Vec<u8> {
    let mut reader = png::Decoder::new(std::io::Cursor::new(file)).read_info().unwrap();
    let mut rgba = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut rgba).unwrap();
    rgba
}

#[test]
fn every_kind_of_png_loads() {
    let folder = Folder::with("s.wgsl", COPY);
    for file in [
        encode([2, 1], ColorType::Grayscale, BitDepth::Four, &[0x3f]),
        encode([2, 1], ColorType::Indexed, BitDepth::One, &[0x80]),
        encode([2, 1], ColorType::GrayscaleAlpha, BitDepth::Sixteen, &[51, 51, 255, 255, 255, 255, 255, 255]),
        encode([2, 1], ColorType::Rgb, BitDepth::Eight, &[51, 51, 51, 255, 255, 255]),
        include_bytes!("interlaced.png").to_vec(),
    ] {
        folder.write("in.png", file);
        folder.succeeds("run s.wgsl --image source=in.png --image copy=zeros:2x1 --out copy=out.png");
        assert_eq!(decode(folder.read("out.png")), [51, 51, 51, 255, 255, 255, 255, 255]);
    }
    for name in ["download", "photo.jpg", "in.npy"] {
        folder.write(name, folder.read("in.png"));
        folder.succeeds(&format!("run s.wgsl --image source={name} --image copy=zeros:2x1"));
    }
    folder.write("in.png", "GIF89a, or anything else");
    folder.fails("run s.wgsl --image source=in.png", "can't read in.png: Invalid PNG signature");
}

#[test]
fn a_picture_goes_through_a_buffer_of_any_pixel_type() {
    let rgba = [10, 20, 30, 40, 50, 60, 70, 80];
    for (ty, expected) in [
        ("u32", rgba),
        ("vec4f", rgba),
        ("vec3f", [10, 20, 30, 255, 50, 60, 70, 255]),
        ("f32", [10, 10, 10, 255, 50, 50, 50, 255]),
    ] {
        let text = format!(
            "@group(0) @binding(0) var<storage, read_write> v: array<{ty}>;
            @compute @workgroup_size(1) fn main() {{ v[0] = v[0]; }}"
        );
        let folder = Folder::with("s.wgsl", text);
        folder.write("in.png", encode([1, 2], ColorType::Rgba, BitDepth::Eight, &rgba));
        folder.succeeds("run s.wgsl --buffer v=in.png --out v=out.png");
        assert_eq!(decode(folder.read("out.png")), expected, "{ty}");
    }
}

#[test]
fn the_readmes_picture_needs_nothing_installed() {
    let folder = Folder::with("lake.wgsl", include_str!("../../../../examples/shaders/lake.wgsl"));
    folder.succeeds("render lake.wgsl -o lake.png --size 32x18");
    let rgba = decode(folder.read("lake.png"));
    let colors = std::collections::HashSet::<&[u8]>::from_iter(rgba.chunks(4));
    assert!(rgba.len() == 4 * 32 * 18 && colors.len() > 100, "{} colours", colors.len());
}

#[test]
fn a_fragment_shader_covers_an_odd_size() {
    let text = "@group(0) @binding(0) var<uniform> resolution: vec2f;
        @fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {
            let slope = dpdy(at.y * 7.0);
            if at.x > 2.0 && at.y > 2.0 { discard; }
            return vec4f(floor(at.xy), slope, resolution.x) / 255.0;
        }";
    let folder = Folder::with("s.wgsl", text);
    folder.succeeds("render s.wgsl -o out.png --size 3x3");
    let expected = (0..8).flat_map(|pixel| [pixel % 3, pixel / 3, 7, 3]).chain([0; 4]);
    assert_eq!(decode(folder.read("out.png")), expected.collect::<Vec<u8>>());
}

#[test]
fn a_shadertoy_has_its_origin_at_the_bottom_and_textures_upright() {
    let text = "void mainImage(out vec4 color, in vec2 at) {
        color = vec4(texture(iChannel0, at / iResolution.xy).r, floor(at.y), iTime + iChannelTime[1], 0.0);
        color *= iSampleRate / 44100.0;
    }";
    let folder = Folder::with("toy.v2.glsl", text);
    folder.write("in.png", encode([1, 2], ColorType::Grayscale, BitDepth::Eight, &[10, 20]));
    folder.warns_of_naga("render toy.v2.glsl -o out.png --size 1x2 --time 0.2 --texture iChannel0=in.png");
    assert_eq!(decode(folder.read("out.png")), [10, 255, 51, 255, 20, 0, 51, 255]);
}

#[test]
fn a_resolution_is_filled_in_or_asked_for() {
    let shader = |ty: &str| {
        let text = format!(
            "struct U {{ resolution: {ty}, speed: f32 }} @group(0) @binding(0) var<uniform> u: U;
            @fragment fn main() -> @location(0) vec4f {{ return vec4f(vec2f(u.resolution.xy), 0, 0) / 255; }}"
        );
        Folder::with("s.wgsl", text)
    };
    for (ty, flags) in [("vec3f", ""), ("vec2u", ""), ("vec4f", " --set resolution=1,2,0,0")] {
        let folder = shader(ty);
        folder.succeeds(&format!("render s.wgsl -o out.png --size 1x2{flags}"));
        assert_eq!(decode(folder.read("out.png"))[..2], [1, 2]);
    }
    shader("vec4f").fails("render s.wgsl -o out.png --set speed=1", "give it a value with --set resolution=");
}

#[test]
fn pixels_print_and_helpers_do_not() {
    let text = r#"enable wgpu_debug_printf;
        @group(0) @binding(0) var<storage, read_write> visits: array<u32>;
        @fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {
            debugPrintf("%g %g", at.x, dpdy(at.y * 7));
            visits[u32(at.x)] += 1;
            return vec4f(f32(visits[u32(at.x)]) / 255);
        }"#;
    let (folder, render) = (Folder::with("s.wgsl", text), "render s.wgsl -o out.png --size 3x1");
    let printed = folder.succeeds(&format!("{render} --buffer visits=0,0,0 --sanitize"));
    assert_eq!(printed, "(0, 0) 0.5 7\n(1, 0) 1.5 7\n(2, 0) 2.5 7\n");
    assert_eq!(decode(folder.read("out.png")), [1; 12]);

    let outside =
        "`visits[2]` is out of bounds: the length is 2 (2 times)\n  s.wgsl:5: accessed by pixel (2, 0)";
    folder.fails(&format!("{render} --buffer visits=0,0 --sanitize"), outside);
    folder.fails(
        "render s.wgsl -o out.png --size 1x3 --buffer visits=0 --sanitize",
        "data race on `visits[0]`",
    );
    assert_eq!(decode(folder.read("out.png")), [1; 12]);
}

#[test]
fn texels_out_of_bounds_are_reported() {
    let folder = Folder::with("s.wgsl", COPY);
    let run = |source, copy| {
        format!("run s.wgsl --groups 1,2 --image source=zeros:{source} --image copy=zeros:{copy} --sanitize")
    };
    folder.succeeds(&run("2x2", "2x2"));
    folder.fails(
        &run("1x2", "2x2"),
        "`source` is out of bounds: x is 1, and the width is 1 (2 times)\n  s.wgsl:4: read",
    );
    folder.fails(
        &run("2x2", "2x1"),
        "`copy` is out of bounds: y is 1, and the height is 1 (2 times)\n  s.wgsl:4: written",
    );
}

#[test]
fn a_number_that_its_image_cannot_hold_is_refused() {
    let folder = Folder::with("s.wgsl", COPY.replace("rgba8unorm", "rgba16float"));
    folder.succeeds("run s.wgsl --image source=zeros:1x1 --image copy=f32:65504,inf");
    folder.fails("run s.wgsl --image source=zeros:1x1 --image copy=f32:70000", "70000.0 is too large for");
}
