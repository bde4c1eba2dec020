//! SPIR-V fragment shaders as sources. Each `shaders/NAME.spv` is glslang's output for `NAME.frag`.

use skvm::Arg;
use skvm::image::{Dim, ImageLayout, ImageView, Sampler};
use skvm::spirv::{self, Bindings, Module};
use skvm_blit::{
    Alpha, BlendMode, Blitter, Coverage, Error, Format, Layout, Mask, Paint, Rect, Shader, Source, Surface,
    Transform,
};

use crate::{FLOATS, RGBA, draw, render};

fn load(bytes: &[u8], bindings: &Bindings) -> Result<Shader, Error> {
    Shader::fragment(&spirv::Shader::new(&Module::parse(bytes)?)?, bindings, Alpha::Straight)
}

#[test]
fn discarded_pixels_are_left_alone_even_by_a_mode_that_replaces() {
    let mut bindings = Bindings::new();
    bindings.push_constants(&0.4f32);
    let shader = load(include_bytes!("shaders/holes.spv"), &bindings).unwrap();
    let source = Source::fragment(&shader, &bindings).unwrap().transform(Transform::scale(3.0, 1.0)).unwrap();
    let paint = Paint::new(source).blend(BlendMode::Src);
    for allowed in [true, false] {
        let pixels = draw(&[[9u8; 4]; 3], Layout::new(RGBA, 3, 1), |blitter, surface| {
            blitter.integer_path(allowed).fill(surface, &paint).unwrap()
        });
        assert_eq!(pixels, [[17, 51, 102, 102], [9; 4], [85, 51, 102, 102]]);
    }
}

#[test]
fn the_sample_mask_keeps_or_drops_a_pixel() {
    let nothing = Bindings::new();
    let shader = load(include_bytes!("shaders/masked.spv"), &nothing).unwrap();
    let pixels = render(&Paint::new(Source::fragment(&shader, &nothing).unwrap()), 4);
    assert_eq!(pixels[..4], [[0.0; 4], [1.0; 4], [0.0; 4], [1.0; 4]]);
}

#[test]
fn derivatives_come_from_quads_on_even_pixels_and_helpers_write_nothing() {
    let shader = load(include_bytes!("shaders/slopes.spv"), &Bindings::new()).unwrap();
    for rect in [Rect::new(0, 0, 12, 4), Rect::new(1, 1, 10, 2), Rect::new(3, 2, 1, 1), Rect::new(2, 3, 5, 1)]
    {
        let coverage: Vec<_> = (0..48).map(|i| if i == 20 { 0 } else { 255 }).collect();
        let mask = Mask::a8(&coverage, Rect::new(0, 0, 12, 4), 12).unwrap();
        let pixels = draw(&[[0f32; 4]; 48], Layout::new(FLOATS, 12, 4), |mut blitter, surface| {
            let (mut shaded, mut bindings) = ([0u32], Bindings::new());
            bindings.buffer(0, 0, Arg::write(&mut shaded));
            blitter
                .blit(
                    surface,
                    &Paint::new(Source::fragment(&shader, &bindings).unwrap()),
                    rect,
                    Coverage::Mask(&mask),
                )
                .unwrap();
            drop(bindings);
            assert_eq!(shaded, [rect.width * rect.height]);
        });
        for (i, got) in (0i32..).zip(pixels) {
            let (x, y) = (i % 12, i / 12);
            let is_drawn = i != 20
                && (0..rect.width as i32).contains(&(x - rect.x))
                && (0..rect.height as i32).contains(&(y - rect.y));
            // From the centre of pixel 2n to the next, a square grows by 4n + 2.
            let [dx, dy] = [x, y].map(|v| (v / 2 * 4 + 2) as f32);
            assert_eq!(
                got,
                if is_drawn { [dx, dy, x as f32 + 0.5, 1.0] } else { [0.0; 4] },
                "{x}, {y} of {rect:?}"
            );
        }
    }
}

#[test]
fn a_texture_s_level_follows_the_transform() {
    let layout = ImageLayout::new(Format::R32_SFLOAT, Dim::D2, [2, 2, 1]).levels(2);
    let mut bindings = Bindings::new();
    let view = ImageView::new(&layout, Arg::read(&[1.0f32, 2.0, 3.0, 4.0, 9.0])).unwrap();
    bindings.image(0, 0, &view).sampler(0, 0, Sampler::new().mipmap(skvm::image::Filter::Nearest));
    let shader = load(include_bytes!("shaders/textured.spv"), &bindings).unwrap();
    for (side, want) in [(2.0, [1.0, 2.0, 3.0, 4.0]), (1.0, [9.0; 4])] {
        let source =
            Source::fragment(&shader, &bindings).unwrap().transform(Transform::scale(side, side)).unwrap();
        assert_eq!(render(&Paint::new(source), 2), want.map(|red| [red, 0.0, 0.0, 1.0]));
    }
}

#[test]
fn what_a_blit_cannot_supply_is_refused_by_name() {
    let nothing = Bindings::new();
    let error = load(include_bytes!("shaders/normal.spv"), &nothing).unwrap_err();
    assert!(error.to_string().contains("location: 1"), "{error}");
    for spirv in [&include_bytes!("shaders/integer_in.spv")[..], include_bytes!("shaders/integer_out.spv")] {
        let error = load(spirv, &nothing).unwrap_err();
        assert!(error.to_string().contains("location 0 must be 16- or 32-bit floats"), "{error}");
    }
    let shader = load(include_bytes!("shaders/holes.spv"), &nothing).unwrap();
    assert!(matches!(Source::fragment(&shader, &nothing), Err(Error::Bindings(_))));
    let mut pixel = [0u32];
    let mut surface = Surface::new(&mut pixel, Layout::new(RGBA, 1, 1)).unwrap();
    assert!(matches!(
        Blitter::new().fill(&mut surface, &Paint::new(Source::shader(&shader, &[]))),
        Err(Error::Eval(_))
    ));
}
