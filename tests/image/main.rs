//! `skvm::image` on every back end: values worked out on paper, and random lookups against a plain model.

mod access;
mod layout;
mod mipmaps;
mod model;
mod sampling;
#[cfg(feature = "spirv")]
mod shaders;

use bytemuck::Pod;
use skvm::image::{Image, ImageLayout, ImageView};
use skvm::pixel::Texel;
use skvm::{Arg, BackendChoice, Builder, F32, Options, U32};

/// Runs a program whose last two arguments are `inputs` and its results. All back ends must agree.
fn run<const N: usize>(b: &Builder, first_args: &[Arg], inputs: &[[f32; N]]) -> Vec<[u32; 4]> {
    let mut results = BackendChoice::available().into_iter().map(|backend| {
        let mut outputs = vec![[0; 4]; inputs.len()];
        let args = [first_args, &[Arg::read(inputs.as_flattened()), Arg::write(&mut outputs)]].concat();
        b.compile(&Options::new().backend(backend)).unwrap().eval(inputs.len(), &args).unwrap();
        outputs
    });
    let first = results.next().unwrap();
    results.for_each(|other| assert_eq!(first, other, "back ends differ"));
    first
}

/// Declares the arguments that [`run`] adds, and maps one to the other.
fn map_inputs<'b, const N: usize>(b: &'b Builder, body: impl FnOnce([F32<'b>; N]) -> Texel<'b>) {
    let (input, output) = (b.varying(4 * N as u32), b.varying(16));
    output.store_words(&body(input.load_words().map(U32::as_f32)));
}

/// What `body` makes of an image and of each input.
fn probe<T: Pod, const N: usize>(
    layout: &ImageLayout,
    texels: &[T],
    inputs: &[[f32; N]],
    body: impl for<'b> Fn(Image<'b>, [F32<'b>; N]) -> Texel<'b>,
) -> Vec<[u32; 4]> {
    let view = ImageView::new(layout, Arg::read(texels)).unwrap();
    let b = Builder::new();
    let image = Image::new(&b, view.kind());
    map_inputs(&b, |input| body(image, input));
    run(&b, &view.args(), inputs)
}

fn floats(texels: Vec<[u32; 4]>) -> Vec<[f32; 4]> {
    texels.into_iter().map(|texel| texel.map(f32::from_bits)).collect()
}

fn reds(texels: Vec<[u32; 4]>) -> Vec<f32> {
    floats(texels).into_iter().map(|texel| texel[0]).collect()
}

#[track_caller]
fn assert_near(got: &[f32], want: &[f32], tolerance: f32) {
    let is_near = got.len() == want.len() && got.iter().zip(want).all(|(x, y)| (x - y).abs() <= tolerance);
    assert!(is_near, "got {got:?}, not {want:?}");
}
