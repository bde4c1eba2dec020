//! The snippets of `docs/blitting.md`, word for word.

use std::error::Error;

use skvm::Arg;
use skvm::pixel::Color;
use skvm_blit::{
    Blitter, Coverage, Filter, Image, Layout, Mipmaps, Paint, Rect, Shader, Source, Span, Surface, Tile,
    Transform,
};

use crate::{RGBA, draw};

/// What `paint` makes of a row of transparent pixels.
fn row<const N: usize>(paint: &Paint<'_>) -> Vec<[u8; 4]> {
    draw(&[[0u8; 4]; N], Layout::new(RGBA, N as u32, 1), |mut blitter, surface| {
        blitter.fill(surface, paint).unwrap()
    })
}

#[test]
#[rustfmt::skip]
fn drawing() -> Result<(), Box<dyn Error>> {
    let (width, height, row_bytes) = (128, 64, 512);
    let (mut pixels, coverage) = (vec![[0u8; 4]; 128 * 64], [255; 16 * 16]);

    use skvm_blit::{Blitter, Coverage, Format, Layout, Mask, Paint, Rect, Source, Stop, Surface, Tile};

    let layout = Layout::new(Format::B8G8R8A8_UNORM, width, height).row_stride(row_bytes);
    let mut surface = Surface::new(&mut pixels, layout)?;

    let stops = [Stop::new(0.0, [1.0, 0.8, 0.2, 1.0]), Stop::new(1.0, [0.2, 0.1, 0.6, 1.0])];
    let paint = Paint::new(Source::radial([64.0, 64.0], 50.0, &stops, Tile::Pad)?).alpha(0.8);

    let mut blitter = Blitter::new(); // Keep it: it holds the programs.
    blitter.blit(&mut surface, &paint, Rect::span(10, 20, 100), Coverage::Constant(128))?;

    let glyph = Mask::a8(&coverage, Rect::new(30, 40, 16, 16), 16)?;
    blitter.blit(&mut surface, &paint, glyph.bounds(), Coverage::Mask(&glyph))?;

    let alpha = |x: usize, y: usize| pixels[128 * y + x][3];
    assert_eq!([alpha(9, 20), alpha(10, 20), alpha(30, 40)], [0, 102, 204]);
    Ok(())
}

#[test]
#[rustfmt::skip]
fn your_own_code() -> Result<(), Box<dyn Error>> {
    let rings = Shader::new(|b, x, y| {
        let period = b.uniforms(4).at(0).load32().as_f32();
        let level = ((x * x + y * y).sqrt() / period).fract();
        Color { r: level, g: level, b: level, a: b.f32(1.0) }
    })?;
    let paint = Paint::new(Source::shader(&rings, &[Arg::read(&[12.0f32])]));

    assert_eq!(row::<1>(&paint), [[15, 15, 15, 255]]);
    Ok(())
}

#[test]
#[rustfmt::skip]
#[cfg(feature = "spirv")]
fn a_fragment_shader() -> Result<(), Box<dyn Error>> {
    use skvm::spirv::{self, Bindings, Module};
    use skvm_blit::Alpha;

    let module = Module::parse(include_bytes!("../../../../tests/spirv/shaders/api/ramp.spv"))?;
    let bindings = Bindings::new();

    let shader = Shader::fragment(&spirv::Shader::new(&module)?, &bindings, Alpha::Straight)?;
    let paint = Paint::new(Source::fragment(&shader, &bindings)?);

    assert_eq!(row::<1>(&paint), [[4, 4, 4, 32]]);
    Ok(())
}

#[test]
#[rustfmt::skip]
fn binding_a_paint() -> Result<(), Box<dyn Error>> {
    let mut pixels = vec![[0u8; 4]; 128 * 22];
    let mut surface = Surface::new(&mut pixels, Layout::new(RGBA, 128, 22))?;
    let (mut blitter, paint) = (Blitter::new(), Paint::new(Source::solid([1.0; 4])));

    {
    let mut bound = blitter.bind(&mut surface, &paint);
    bound.blit(Rect::span(10, 20, 100), Coverage::Full)?;
    bound.blit_spans(&[Span::new(9, 21, 1, 40), Span::new(10, 21, 100, 255), Span::new(110, 21, 1, 90)])?;
    }

    let alpha = |x: usize, y: usize| pixels[128 * y + x][3];
    assert_eq!([alpha(9, 20), alpha(10, 20), alpha(9, 21), alpha(10, 21), alpha(110, 21)], [0, 255, 40, 255, 90]);
    Ok(())
}

#[test]
#[rustfmt::skip]
fn drawing_small() -> Result<(), Box<dyn Error>> {
    let stripes = [[[200u8, 200, 200, 255], [0, 0, 0, 255]]; 8 * 16];
    let image = Image::new(&stripes, Layout::new(RGBA, 16, 16))?;

    let mipmaps = Mipmaps::new(image)?; // A copy, with its smaller levels. Keep it.
    let thumbnail = Source::mipmapped(&mipmaps, Filter::Bilinear, [Tile::Pad; 2]).transform(Transform::scale(0.1, 0.1))?;

    assert_eq!(row::<1>(&Paint::new(thumbnail)), [[100, 100, 100, 255]]);
    Ok(())
}
