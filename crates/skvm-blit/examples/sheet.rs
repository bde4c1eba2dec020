//! Draws a sheet of paints and blend modes, with coverage from the `zeno` path rasterizer.
//!
//! `cargo run --release -p skvm-blit --example sheet -- sheet.png`

use std::error::Error;
use std::fs::File;

use skvm::pixel::{Color, Hsla};
use skvm::{Arg, Builder, F32};
use skvm_blit::{
    BlendMode, Blitter, Coverage, Filter, Format, Image, Layout, Mask, Paint, Rect, Shader, Source, Stop,
    Surface, Tile, Transform,
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const RGBA: Format = Format::R8G8B8A8_UNORM;
const CELL: u32 = 96;
const COLUMNS: u32 = 10;
const ROWS: u32 = 5;

const CARD: &str = "M16,6 h64 q10,0 10,10 v64 q0,10 -10,10 h-64 q-10,0 -10,-10 v-64 q0,-10 10,-10 z";
const DISC: &str = "M6,48 a42,42 0 0 0 84,0 a42,42 0 0 0 -84,0 z";
const STAR: &str = "M48,5 L62,32 L92,37 L70,59 L75,89 L48,75 L21,89 L26,59 L4,37 L34,32 z";
const BELOW: &str = "M16,8 h42 q8,0 8,8 v42 q0,8 -8,8 h-42 q-8,0 -8,-8 v-42 q0,-8 8,-8 z";
const ABOVE: &str = "M28,58 a30,30 0 0 0 60,0 a30,30 0 0 0 -60,0 z";

const SUNSET: [Stop; 3] = [
    Stop::new(0.0, [1.0, 0.85, 0.2, 1.0]),
    Stop::new(0.5, [0.95, 0.25, 0.35, 1.0]),
    Stop::new(1.0, [0.25, 0.1, 0.6, 1.0]),
];
const SEA: [Stop; 2] = [Stop::new(0.0, [0.3, 0.95, 0.7, 1.0]), Stop::new(1.0, [0.05, 0.25, 0.85, 1.0])];

fn main() -> Result<()> {
    let path = std::env::args().nth(1).unwrap_or_else(|| "sheet.png".into());
    let (width, height) = (COLUMNS * CELL, ROWS * CELL);
    let mut pixels = vec![0u8; (4 * width * height) as usize];
    let mut sheet = Surface::new(&mut pixels, Layout::new(RGBA, width, height))?;
    let mut blitter = Blitter::new();

    let grays = [255u8, 232, 232, 255];
    let checks = Source::image(
        Image::new(&grays, Layout::new(Format::G8_UNORM, 2, 2))?,
        Filter::Nearest,
        [Tile::Repeat; 2],
    )?;
    blitter.fill(&mut sheet, &Paint::new(checks.transform(Transform::scale(8.0, 8.0))?))?;

    let mut cells = Vec::new();
    let (texture, star, julia) = (texture(&mut blitter)?, rasterize(STAR), Shader::new(julia)?);
    let texture = Image::new(&texture, Layout::new(RGBA, 12, 12))?;
    for (shape, paint) in
        gradients()?.into_iter().chain(images_and_effects(texture, cell_mask(&star)?, &julia)?)
    {
        cells.push(cell(&mut blitter, &[(shape, paint)])?);
    }
    for &mode in BlendMode::ALL {
        let below = Source::linear([8.0, 8.0], [66.0, 66.0], &SUNSET, Tile::Pad)?;
        let above = Source::linear([80.0, 36.0], [36.0, 80.0], &SEA, Tile::Pad)?;
        cells.push(cell(
            &mut blitter,
            &[(BELOW, Paint::new(below)), (ABOVE, Paint::new(above).alpha(0.9).blend(mode))],
        )?);
    }
    for (i, cell) in (0..).zip(&cells) {
        let (x, y) = ((i % COLUMNS * CELL) as i32, (i / COLUMNS * CELL) as i32);
        let sprite = Source::sprite(Image::new(cell, Layout::new(RGBA, CELL, CELL))?, x, y)?;
        blitter.blit(&mut sheet, &Paint::new(sprite), Rect::new(x, y, CELL, CELL), Coverage::Full)?;
    }

    let mut encoder = png::Encoder::new(File::create(&path)?, width, height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header()?.write_image_data(&pixels)?;
    println!("wrote {path}, with {} programs", blitter.compilations());
    Ok(())
}

fn rasterize(shape: &str) -> Vec<u8> {
    zeno::Mask::new(shape).size(CELL, CELL).render().0
}

fn cell_mask(coverage: &[u8]) -> Result<Mask<'_>> {
    Ok(Mask::a8(coverage, Rect::new(0, 0, CELL, CELL), CELL as usize)?)
}

/// Fills shapes on a transparent layer, so that blend modes meet only what is in the cell.
fn cell(blitter: &mut Blitter, fills: &[(&str, Paint)]) -> Result<Vec<u32>> {
    let mut pixels = vec![0; (CELL * CELL) as usize];
    let mut layer = Surface::new(&mut pixels, Layout::new(RGBA, CELL, CELL))?;
    for (shape, paint) in fills {
        let coverage = rasterize(shape);
        let mask = cell_mask(&coverage)?;
        blitter.blit(&mut layer, paint, mask.bounds(), Coverage::Mask(&mask))?;
    }
    Ok(pixels)
}

fn gradients() -> Result<Vec<(&'static str, Paint<'static>)>> {
    let middle = [48.0, 48.0];
    let sources = [
        (STAR, Source::solid([0.9, 0.2, 0.3, 0.7])),
        (CARD, Source::linear([20.0, 20.0], [76.0, 76.0], &SUNSET, Tile::Pad)?),
        (CARD, Source::linear([0.0, 0.0], [24.0, 0.0], &SUNSET, Tile::Repeat)?),
        (STAR, Source::linear([0.0, 0.0], [10.0, 16.0], &SUNSET, Tile::Reflect)?),
        (DISC, Source::radial([36.0, 34.0], 60.0, &SEA, Tile::Pad)?),
        (CARD, Source::radial(middle, 12.0, &SEA, Tile::Reflect)?),
        (DISC, Source::conical(([34.0, 34.0], 4.0), (middle, 42.0), &SUNSET, Tile::Pad)?),
        (CARD, Source::conical(([28.0, 68.0], 6.0), ([56.0, 40.0], 20.0), &SUNSET, Tile::Reflect)?),
        (DISC, Source::sweep(middle, [0.0, 360.0], &SUNSET, Tile::Pad)?),
        (STAR, Source::sweep([48.0, 52.0], [18.0, 54.0], &SEA, Tile::Reflect)?),
    ];
    Ok(sources.map(|(shape, source)| (shape, Paint::new(source))).into())
}

/// 12×12 pixels: few enough to tell the filters apart.
fn texture(blitter: &mut Blitter) -> Result<[u32; 144]> {
    let mut pixels = [0; 144];
    let mut surface = Surface::new(&mut pixels, Layout::new(RGBA, 12, 12))?;
    blitter.fill(&mut surface, &Paint::new(Source::radial([3.0, 3.0], 11.0, &SUNSET, Tile::Pad)?))?;
    for stroke in [Rect::new(3, 2, 2, 8), Rect::new(3, 2, 6, 2), Rect::new(3, 6, 5, 1)] {
        blitter.blit(
            &mut surface,
            &Paint::new(Source::solid([0.05, 0.1, 0.3, 1.0])),
            stroke,
            Coverage::Full,
        )?;
    }
    Ok(pixels)
}

fn images_and_effects<'a>(
    texture: Image<'a>,
    clip: Mask<'a>,
    julia: &Shader,
) -> Result<Vec<(&'static str, Paint<'a>)>> {
    let centered = |scale, degrees| {
        Transform::scale(scale, scale).then(Transform::rotate(degrees)).then(Transform::translate(48.0, 48.0))
    };
    let image = |filter, tile, transform| -> Result<Paint<'a>> {
        let source = Source::image(texture, filter, [tile; 2])?;
        Ok(Paint::new(source.transform(Transform::translate(-6.0, -6.0).then(transform))?))
    };
    let floor =
        Transform::from_rows([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, -0.022, 1.0]]).then(centered(2.0, 0.0));
    let sepia = [
        [0.39, 0.77, 0.19, 0.0, 0.0],
        [0.35, 0.69, 0.17, 0.0, 0.0],
        [0.27, 0.53, 0.13, 0.0, 0.0],
        [0.0, 0.0, 0.0, 1.0, 0.0],
    ];
    let fractal = Source::shader(julia, &[Arg::read(&[-0.4f32, 0.6])]).transform(centered(34.0, 0.0))?;
    Ok(vec![
        (CARD, image(Filter::Nearest, Tile::Pad, centered(7.0, 0.0))?),
        (CARD, image(Filter::Bilinear, Tile::Pad, centered(7.0, 0.0))?),
        (CARD, image(Filter::Bicubic, Tile::Pad, centered(7.0, 0.0))?),
        (DISC, image(Filter::Bilinear, Tile::Repeat, centered(2.0, 20.0))?),
        (DISC, image(Filter::Bilinear, Tile::Reflect, centered(2.0, -20.0))?),
        (CARD, image(Filter::Bilinear, Tile::Decal, centered(4.5, 30.0))?),
        (CARD, image(Filter::Bilinear, Tile::Repeat, floor)?),
        (CARD, image(Filter::Bicubic, Tile::Pad, centered(7.0, 0.0))?.color_matrix(sepia)),
        (DISC, image(Filter::Bilinear, Tile::Reflect, centered(2.0, 0.0))?.alpha(0.6).clip(clip)),
        (CARD, Paint::new(fractal)),
    ])
}

/// A source of our own, with a loop that each pixel leaves in its own time.
fn julia<'b>(b: &'b Builder, x: F32<'b>, y: F32<'b>) -> Color<'b> {
    let [cx, cy] = b.uniforms(8).at(0).load_words().map(|word| word.as_f32());
    let (zx, zy, time) = (b.var(x), b.var(y), b.var(b.f32(0.0)));
    b.loop_(|exit| {
        let (x, y) = (zx.get(), zy.get());
        exit.break_if((x * x + y * y).gt(16.0) | time.get().ge(1.0));
        zx.set(x * x - y * y + cx);
        zy.set(2.0 * x * y + cy);
        time.set(time.get() + 1.0 / 64.0);
    });
    Hsla { h: 0.62 + 0.55 * time.get(), s: b.f32(0.9), l: 0.7 * time.get().sqrt(), a: b.f32(1.0) }.to_color()
}
