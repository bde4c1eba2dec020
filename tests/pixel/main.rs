//! `skvm::pixel` against references in `f64`, on every back end.

mod blend;
mod color;
mod formats;
mod reference;

use skvm::pixel::{Color, Format};
use skvm::{Arg, BackendChoice, Builder, Options};

const FLOATS: Format = Format::R32G32B32A32_SFLOAT;

/// Runs a program whose last argument is its output, and checks that every back end writes the same.
fn run<T: bytemuck::Pod>(b: &Builder, lanes: usize, inputs: &[Arg], blank: &[T]) -> Vec<T> {
    let mut outputs = BackendChoice::available().into_iter().map(|backend| {
        let mut output = blank.to_vec();
        let args = [inputs, &[Arg::write(&mut output)]].concat();
        b.compile(&Options::new().backend(backend)).unwrap().eval(lanes, &args).unwrap();
        output
    });
    let first = outputs.next().unwrap();
    for other in outputs {
        assert!(bytemuck::cast_slice::<T, u8>(&first) == bytemuck::cast_slice::<T, u8>(&other));
    }
    first
}

fn map_colors(colors: &[[f32; 4]], f: impl Fn(Color) -> Color) -> Vec<[f32; 4]> {
    let b = Builder::new();
    let result = f(FLOATS.load_color(b.varying(16)));
    FLOATS.store_color(b.varying(16), result);
    run(&b, colors.len(), &[Arg::read(colors)], colors)
}

/// Seeded, evenly spread bits.
fn noise() -> impl Iterator<Item = u32> {
    let next = |x: &u64| Some(x.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1));
    std::iter::successors(Some(1), next).skip(2).map(|x| (x >> 32) as u32)
}
