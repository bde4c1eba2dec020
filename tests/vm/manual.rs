//! Every Rust snippet of the manual is run: as a doctest, or by a test that has it word for word.
//!
//! A fragment needs code around it that its page is better without. That is in a `manual.rs` among the tests of its
//! crate. Those of the VM and its libraries are here.

use std::error::Error;
use std::path::{Path, PathBuf};

use skvm::image::{Dim, Filter, Image, ImageLayout, ImageView, Lookup, Sampler, generate_mipmaps};
use skvm::pixel::Format;
use skvm::{Arg, Builder, math};

/// The files under `folder` that have this extension.
fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
    let within = |path: PathBuf| match path.extension() {
        _ if path.is_dir() => files(&path, extension),
        Some(found) if found == extension => vec![path],
        _ => Vec::new(),
    };
    paths.flat_map(within).collect()
}

fn without_spaces(text: &str) -> String {
    text.split_whitespace().collect()
}

#[test]
fn every_snippet_is_run() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    // The package has all the pages, and the tests of this crate alone.
    if !root.join("crates").exists() {
        return;
    }
    let read = |path: &PathBuf| std::fs::read_to_string(path).unwrap();
    let sources = ["src", "tests", "crates"].map(|folder| files(&root.join(folder), "rs")).concat();
    let code: String = sources.iter().map(|path| without_spaces(&read(path))).collect();

    let mut pages = [files(&root.join("docs"), "md"), files(&root.join("crates"), "md")].concat();
    pages.push(root.join("README.md"));
    let mut count = 0;
    for page in &pages {
        let name = page.file_name().unwrap().display();
        let is_doctest = |up: &str| code.contains(&format!("#[doc=include_str!(\"{up}docs/{name}\")]"));
        if is_doctest("../") || is_doctest("../../") {
            continue;
        }
        for rest in read(page).split("```rust").skip(1) {
            let snippet = rest.split("```").next().unwrap();
            assert!(code.contains(&without_spaces(snippet)), "no test has this code of {page:?}:{snippet}");
            count += 1;
        }
    }
    assert!(count > 0, "no snippet was found");
}

#[test]
#[rustfmt::skip]
fn readme() -> Result<(), Box<dyn Error>> {
    use skvm::{Arg, Builder};

    let b = Builder::new();
    let (pixel, threshold) = (b.varying(1), b.uniforms(1).at(0).load8());
    let grey = pixel.load8();
    b.if_(grey.gt(threshold), || pixel.store8(grey / 2));
    let program = b.done()?;

    let mut pixels = [10u8, 200, 90, 255];
    program.eval(pixels.len(), &[Arg::write(&mut pixels), Arg::read(&[100u8])])?;
    assert_eq!(pixels, [10, 100, 90, 127]);
    Ok(())
}

#[test]
#[rustfmt::skip]
fn math() {
    let b = Builder::new();
    let x = b.f32(0.5);

    let wave = math::sin(x * 2.0) * math::exp(-x);

    assert!((wave.constant().unwrap() - 0.510_378).abs() < 1e-6);
}

#[test]
#[rustfmt::skip]
fn pixels() -> Result<(), Box<dyn Error>> {
    let b = Builder::new();

    use skvm::pixel::{BlendMode, Format};

    let (from, to) = (Format::R8G8B8A8_UNORM, Format::R5G6B5_UNORM_PACK16);
    let (src, dst) = (b.varying(from.size()), b.varying(to.size()));
    to.store_color(dst, BlendMode::SrcOver.apply(from.load_color(src), to.load_color(dst)));

    // A red that covers two fifths, over blue.
    let mut pixels = [0x001Fu16];
    b.done()?.eval(1, &[Arg::read(&[102u8, 0, 0, 102]), Arg::write(&mut pixels)])?;
    assert_eq!(pixels, [12 << 11 | 19]);
    Ok(())
}

#[test]
#[rustfmt::skip]
fn describing_an_image() -> Result<(), Box<dyn Error>> {
    let layout = ImageLayout::new(Format::R8G8B8A8_SRGB, Dim::D2, [512, 512, 1]).levels(10);
    let texels = vec![0u8; layout.byte_size()?];
    let view = ImageView::new(&layout, Arg::read(&texels))?;
    let sampler = Sampler::new().filter(Filter::Linear).mipmap(Filter::Linear);

    let b = Builder::new();
    let texel = Image::new(&b, view.kind()).sample(&sampler, Lookup::at([b.f32(0.5); 2]).level(b.f32(8.5)));
    b.varying(16).store_words(&texel);
    let ([descriptor, memory], mut color) = (view.args(), [1.0f32; 4]);
    b.done()?.eval(1, &[descriptor, memory, Arg::write(&mut color)])?;
    assert_eq!(color, [0.0; 4]);
    Ok(())
}

#[test]
#[rustfmt::skip]
fn making_mipmaps() -> Result<(), Box<dyn Error>> {
    let mut texels = vec![200u8; 640 * 480 * 4];

    let layout = ImageLayout::new(Format::R8G8B8A8_SRGB, Dim::D2, [640, 480, 1]).mipmapped(); // Ten levels.
    texels.resize(layout.byte_size()?, 0);
    generate_mipmaps(&layout, &mut texels)?;

    assert_eq!(texels.last_chunk(), Some(&[200; 4]));
    Ok(())
}
