//! The blitter against references in `f64` and against tiny-skia, on every back end.

mod bad_input;
mod blending;
mod cache;
mod coverage;
mod edges;
#[cfg(feature = "spirv")]
mod fragments;
mod manual;
mod mipmaps;
mod peer;
#[path = "../../../../tests/pixel/reference.rs"]
#[allow(dead_code)]
mod reference;
mod shaders;
mod sources;

use skvm::{Arg, BackendChoice, Builder, Options};
use skvm_blit::{Blitter, Format, Layout, Paint, Source, Stop, Surface};

const RGBA: Format = Format::R8G8B8A8_UNORM;
const FLOATS: Format = Format::R32G32B32A32_SFLOAT;

const STOPS: [Stop; 3] = [
    Stop::new(0.1, [1.0, 0.2, 0.0, 0.9]),
    Stop::new(0.4, [0.1, 0.9, 0.3, 0.3]),
    Stop::new(1.0, [0.2, 0.0, 1.0, 0.7]),
];

/// Draws on a copy of `pixels` with each back end, and checks that all give the same bytes.
fn draw<T: bytemuck::Pod>(pixels: &[T], layout: Layout, body: impl Fn(Blitter, &mut Surface)) -> Vec<T> {
    let mut results = BackendChoice::available().into_iter().map(|backend| {
        let mut pixels = pixels.to_vec();
        body(
            Blitter::with_options(&Options::new().backend(backend)),
            &mut Surface::new(&mut pixels, layout).unwrap(),
        );
        pixels
    });
    let first = results.next().unwrap();
    for other in results {
        assert!(
            bytemuck::cast_slice::<T, u8>(&first) == bytemuck::cast_slice::<T, u8>(&other),
            "back ends differ"
        );
    }
    first
}

/// A paint over a transparent square of floats.
fn render(paint: &Paint, side: u32) -> Vec<[f32; 4]> {
    let blank = vec![[0.0; 4]; (side * side) as usize];
    draw(&blank, Layout::new(FLOATS, side, side), |mut blitter, surface| {
        blitter.fill(surface, paint).unwrap()
    })
}

fn translucent() -> Paint<'static> {
    Paint::new(Source::solid([1.0, 0.5, 0.25, 0.6]))
}

/// Converts with `skvm::pixel`, whose own tests check it against `f64`.
fn convert(bytes: &[u8], from: Format, to: Format) -> Vec<u8> {
    let b = Builder::new();
    let color = from.load_color(b.varying(from.size()));
    to.store_color(b.varying(to.size()), color);
    let count = bytes.len() / from.size() as usize;
    let mut converted = vec![0; count * to.size() as usize];
    b.done().unwrap().eval(count, &[Arg::read(bytes), Arg::write(&mut converted)]).unwrap();
    converted
}

/// Seeded bytes, a quarter of them 0 or 255.
fn noise(seed: u64, count: usize) -> Vec<u8> {
    let next = |x: &u64| Some(x.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
    let byte = |x: u64| match x >> 40 & 7 {
        0 => 0,
        1 => 255,
        _ => (x >> 56) as u8,
    };
    std::iter::successors(Some(seed), next).skip(2).map(byte).take(count).collect()
}

/// Seeded, premultiplied `RGBA` pixels.
fn noisy_pixels(seed: u64, count: usize) -> Vec<[u8; 4]> {
    let premultiply =
        |c: &[u8]| [c[0], c[1], c[2], 255].map(|x| (u32::from(x) * u32::from(c[3]) / 255) as u8);
    noise(seed, 4 * count).chunks(4).map(premultiply).collect()
}

fn worst_difference(x: &[[u8; 4]], y: &[[u8; 4]]) -> u8 {
    x.as_flattened().iter().zip(y.as_flattened()).map(|(x, y)| x.abs_diff(*y)).max().unwrap()
}
