//! Programs are kept by structure, within a bound.

use skvm::Arg;
use skvm::pixel::Color;
use skvm_blit::{
    BlendMode, Blitter, Coverage, Filter, Image, Layout, Mask, Paint, Rect, Shader, Source, Stop, Surface,
    Tile, Transform,
};

use crate::{RGBA, noisy_pixels, translucent};

fn fill(blitter: &mut Blitter, paint: &Paint) -> [u32; 20] {
    let mut pixels = [0x8040_2010; 20];
    let mut surface = Surface::new(&mut pixels, Layout::new(RGBA, 10, 2)).unwrap();
    let mask = Mask::a8(&[200; 20], Rect::new(0, 0, 10, 2), 10).unwrap();
    blitter.blit(&mut surface, paint, mask.bounds(), Coverage::Mask(&mask)).unwrap();
    pixels
}

/// Paints of four structures, in which every number depends on `n`.
fn paints<'a>(n: u32, pixels: &'a [[u8; 4]], shader: &Shader) -> [Paint<'a>; 4] {
    let x = n as f32 / 10.0;
    let stops = [Stop::new(0.0, [x, 0.0, 1.0, 0.5]), Stop::new(x, [0.0, x, 0.0, x])];
    let image = Image::new(pixels, Layout::new(RGBA, 2 + n, 8 - n)).unwrap();
    let sources = [
        Source::solid([x, 0.5, 0.5, x]),
        Source::radial([x, 1.0], 20.0 * x, &stops, Tile::Reflect).unwrap(),
        Source::image(image, Filter::Bilinear, [Tile::Repeat; 2]).unwrap(),
        Source::shader(shader, &[Arg::read(&pixels[n as usize..])]),
    ];
    let matrix =
        [0, 1, 2, 3].map(|row| [0, 1, 2, 3, 4].map(|column| if row == column { 1.0 } else { x / 9.0 }));
    sources.map(|source| {
        Paint::new(source.transform(Transform::rotate(90.0 * x)).unwrap()).alpha(1.0 - x).color_matrix(matrix)
    })
}

fn first_pixel() -> Shader {
    Shader::new(|b, _, _| RGBA.load_color(b.uniforms(4).at(0))).unwrap()
}

#[test]
fn new_numbers_reuse_the_program_and_take_effect() {
    let (mut blitter, pixels, shader) = (Blitter::new(), noisy_pixels(1, 64), first_pixel());
    for paint in (1..6).flat_map(|n| paints(n, &pixels, &shader)) {
        assert_eq!(fill(&mut blitter, &paint), fill(&mut Blitter::new(), &paint));
    }
    assert_eq!(blitter.compilations(), 4);
}

#[test]
fn a_hit_allocates_nothing() {
    let (mut blitter, pixels, shader) = (Blitter::new(), noisy_pixels(1, 64), first_pixel());
    let mut allocations = |n| {
        let paints = paints(n, &pixels, &shader);
        allocation_counter::measure(|| {
            paints.iter().chain(&paints[3..]).for_each(|paint| _ = fill(&mut blitter, paint))
        })
        .count_total
    };
    assert_ne!(allocations(1), 0);
    assert_eq!(allocations(2), 0);
}

#[test]
fn nor_does_one_with_many_arguments() {
    let shader = Shader::new(|b, x, _| {
        Color::from_array([(0..100).fold(x, |sum, _| sum + b.uniforms(4).at(0).load32().as_f32()); 4])
    });
    let paint = Paint::new(Source::shader(&shader.unwrap(), &[Arg::read(&[0.5f32]); 100]));
    let mut blitter = Blitter::new();
    let mut allocations = || allocation_counter::measure(|| _ = fill(&mut blitter, &paint)).count_total;
    assert_ne!(allocations(), 0);
    assert_eq!(allocations(), 0);
}

#[test]
fn the_least_recently_used_program_goes() {
    use BlendMode::{Hue, Screen, Xor};
    let mut blitter = Blitter::new().capacity(2);
    let counts = [Xor, Hue, Xor, Screen, Xor, Hue].map(|mode| {
        fill(&mut blitter, &translucent().blend(mode));
        blitter.compilations()
    });
    assert_eq!(counts, [1, 2, 2, 3, 3, 4]);
}

#[test]
fn shaders_never_share_a_program() {
    let mut blitter = Blitter::new();
    let [dark, light] = [0.25, 0.75].map(|level| {
        let shader = Shader::new(|b, _, _| Color::splat(b, [level, level, level, 1.0])).unwrap();
        fill(&mut blitter, &Paint::new(Source::shader(&shader, &[])))
    });
    assert_ne!(dark, light);
}
