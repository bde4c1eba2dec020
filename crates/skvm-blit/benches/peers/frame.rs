//! Times the generated drawing: its blits alone, and then its whole frame beside tiny-skia's and vello_cpu's.

use skvm::{Arg, Builder, F32, I16x2, Program, U32};
use skvm_blit::{Blitter, Coverage, Format, Layout, Mask, Paint, Rect, Source, Span, Surface};

use crate::TOLERANCE;
use crate::scene::Pixel;
use crate::shapes::{self, SIDE, Shape};
use crate::timing::{best_times, time};

/// The rasterizers flatten curves and antialias differently, so only their mean difference is small.
const MEAN_TOLERANCE: f64 = 1.0;
const WHITE: Pixel = [255; 4];

/// Clears the pixels to white, and draws every shape.
type Renderer<'a> = Box<dyn FnMut(&mut [Pixel]) + 'a>;

/// A shape's coverage, in the forms that a rasterizer could give it in.
struct Rasterized {
    bounds: Rect,
    mask: Vec<u8>,
    spans: Vec<Span>,
}

pub fn compare() {
    let shapes = shapes::generate();
    compare_blits(&shapes);
    #[cfg(with_vello)]
    compare_frames([ours(&shapes), tiny_skia(&shapes), vello(&shapes)]);
}

fn compare_blits(shapes: &[Shape]) {
    let mut rasterizer = Rasterizer::default();
    let coverages = Vec::from_iter(shapes.iter().map(|shape| Rasterized::new(&mut rasterizer, shape)));
    let levels = Vec::from_iter(coverages.iter().flat_map(|coverage| coverage.mask.iter().copied()));
    let [empty, full] =
        [0, 255].map(|level| 100 * levels.iter().filter(|&&x| x == level).count() / levels.len());
    println!("\n{} shapes at {SIDE}×{SIDE}, whose masks are {empty}% empty and {full}% full", shapes.len());

    let mut blitter = Blitter::new();
    let (program, mut pictures) = (blend_every_pixel(), [(); 3].map(|()| blank()));
    let [every_pixel, masks, spans] = best_times(|i| {
        let pixels = &mut pictures[i];
        pixels.fill(WHITE);
        time(|| {
            for (shape, Rasterized { bounds, mask, spans }) in shapes.iter().zip(&coverages) {
                match i {
                    0 => blit_every_pixel(&program, pixels, shape, mask, *bounds),
                    1 => blit(&mut blitter, &mut surface(pixels), shape, mask, *bounds),
                    _ => blitter.bind(&mut surface(pixels), &paint(shape)).blit_spans(spans).unwrap(),
                }
            }
        })
    });
    assert!(pictures[1] == pictures[2] && pictures[1] != blank(), "masks and spans differ, or drew nothing");
    let mut channels = pictures[0].as_flattened().iter().zip(pictures[1].as_flattened());
    assert!(channels.all(|(x, y)| x.abs_diff(*y) <= TOLERANCE), "skipping pixels changed the picture");
    println!("{:<34}{:>11}{:>11}", "blits alone", "ms", "share");
    for (title, seconds) in
        [("every pixel of each mask", every_pixel), ("masks", masks), ("lists of spans", spans)]
    {
        println!("{title:<34}{:>11.2}{:>11.2}", seconds * 1e3, seconds / every_pixel);
    }
}

fn compare_frames(mut renderers: [Renderer<'_>; 3]) {
    let mut pictures = [(); 3].map(|()| blank());
    let times: [f64; 3] = best_times(|i| time(|| renderers[i](&mut pictures[i])));
    println!("{:<34}{:>11}{:>19}", "whole frame", "ms", "mean difference");
    for (i, name) in ["zeno and skvm-blit", "tiny-skia", "vello_cpu"].into_iter().enumerate() {
        let [got, want] = [i, 0].map(|i| pictures[i].as_flattened());
        let steps: f64 = got.iter().zip(want).map(|(x, y)| f64::from(x.abs_diff(*y))).sum();
        let difference = steps / want.len() as f64;
        assert!(difference <= MEAN_TOLERANCE, "{name} differs by {difference}");
        println!("{name:<34}{:>11.2}{difference:>19.2}", times[i] * 1e3);
    }
}

fn blank() -> Vec<Pixel> {
    vec![WHITE; (SIDE * SIDE) as usize]
}

fn surface(pixels: &mut [Pixel]) -> Surface<'_> {
    Surface::new(pixels, Layout::new(Format::R8G8B8A8_UNORM, SIDE, SIDE)).unwrap()
}

fn paint(shape: &Shape) -> Paint<'static> {
    Paint::new(Source::solid(shape.color.map(|x| f32::from(x) / 255.0)))
}

fn blit(blitter: &mut Blitter, surface: &mut Surface<'_>, shape: &Shape, mask: &[u8], bounds: Rect) {
    let mask = Mask::a8(mask, bounds, bounds.width as usize).unwrap();
    blitter.blit(surface, &paint(shape), bounds, Coverage::Mask(&mask)).unwrap();
}

/// What a mask costs when nothing is skipped: the blitter's integer `SrcOver` of a colour, for one row.
fn blend_every_pixel() -> Program {
    let b = Builder::new();
    let (dst, color, mask) = (b.varying(4), b.uniforms(16), b.varying(1));
    let [red, green, blue, alpha] = color.at(0).load_words().map(U32::as_f32);
    let fixed = |x, full: f32| (F32::clamp(x, 0.0, 1.0) * full).round_to_i32().as_u32();
    let pair = |low, high| fixed(low, 65280.0).pack(fixed(high, 65280.0), 16).as_i16x2();
    let (coverage, old) = (mask.load8().bytes(0x1111).as_i16x2(), dst.load32());
    let kept = !fixed(alpha, 65535.0).bytes(0x2121).as_i16x2().mul_high_unsigned(coverage);
    let blend = |src, channels: u16| {
        let new = I16x2::mul_high_unsigned(src, coverage).saturating_add_unsigned(0x81);
        new.saturating_add_unsigned(old.bytes(channels).as_i16x2().mul_high_unsigned(kept)).as_u32()
    };
    dst.store32(
        blend(pair(red, blue), 0x3010).bytes(0x0402) | blend(pair(green, alpha), 0x4020).bytes(0x4020),
    );
    b.done().unwrap()
}

fn blit_every_pixel(program: &Program, pixels: &mut [Pixel], shape: &Shape, mask: &[u8], bounds: Rect) {
    let [r, g, b, a] = shape.color.map(|x| f32::from(x) / 255.0);
    let color = [r * a, g * a, b * a, a];
    let [left, right] = [bounds.x, bounds.x + bounds.width as i32].map(|x| x.clamp(0, SIDE as i32));
    let rows = (bounds.y..).zip(mask.chunks(bounds.width as usize));
    for (y, row) in rows.filter(|&(y, _)| (0..SIDE as i32).contains(&y)) {
        let dst = Arg::write(&mut pixels[(y * SIDE as i32 + left) as usize..]);
        let args = [dst, Arg::read(&color), Arg::read(&row[(left - bounds.x) as usize..])];
        program.eval((right - left) as usize, &args).unwrap();
    }
}

/// zeno, with its memory kept from one shape to the next.
#[derive(Default)]
struct Rasterizer {
    scratch: zeno::Scratch,
    mask: Vec<u8>,
}

impl Rasterizer {
    fn rasterize(&mut self, shape: &Shape, path: &[zeno::Command]) -> (&[u8], Rect) {
        let mut mask = zeno::Mask::with_scratch(path, &mut self.scratch);
        if let Some(width) = shape.stroke_width {
            mask.style(zeno::Stroke::new(width));
        }
        self.mask.clear();
        mask.inspect(|format, width, height| self.mask.resize(format.buffer_size(width, height), 0));
        let at = mask.render_into(&mut self.mask, None);
        (&self.mask, Rect::new(at.left, at.top, at.width, at.height))
    }
}

fn zeno_path(shape: &Shape) -> Vec<zeno::Command> {
    let curves = shape.cubics.iter().map(|&[a, b, c]| zeno::Command::CurveTo(a.into(), b.into(), c.into()));
    [zeno::Command::MoveTo(shape.start.into())].into_iter().chain(curves).collect()
}

impl Rasterized {
    fn new(rasterizer: &mut Rasterizer, shape: &Shape) -> Self {
        let (mask, bounds) = rasterizer.rasterize(shape, &zeno_path(shape));
        let mut spans = Vec::new();
        for (y, row) in (bounds.y..).zip(mask.chunks(bounds.width as usize)) {
            let mut x = bounds.x;
            for run in row.chunk_by(|a, b| a == b) {
                spans.extend((run[0] > 0).then(|| Span::new(x, y, run.len() as u32, run[0])));
                x += run.len() as i32;
            }
        }
        Rasterized { bounds, mask: mask.to_vec(), spans }
    }
}

fn ours(shapes: &[Shape]) -> Renderer<'_> {
    let paths = Vec::from_iter(shapes.iter().map(zeno_path));
    let (mut blitter, mut rasterizer) = (Blitter::new(), Rasterizer::default());
    Box::new(move |pixels| {
        let mut surface = surface(pixels);
        blitter.fill(&mut surface, &Paint::new(Source::solid([1.0; 4]))).unwrap();
        for (shape, path) in shapes.iter().zip(&paths) {
            let (mask, bounds) = rasterizer.rasterize(shape, path);
            blit(&mut blitter, &mut surface, shape, mask, bounds);
        }
    })
}

fn tiny_skia(shapes: &[Shape]) -> Renderer<'_> {
    use tiny_skia::{Color, FillRule, Paint, PathBuilder, PixmapMut, Stroke, Transform};
    let paths = Vec::from_iter(shapes.iter().map(|shape| {
        let mut path = PathBuilder::new();
        path.move_to(shape.start[0], shape.start[1]);
        shape.cubics.iter().for_each(|&[a, b, c]| path.cubic_to(a[0], a[1], b[0], b[1], c[0], c[1]));
        path.finish().unwrap()
    }));
    Box::new(move |pixels| {
        let mut pixmap = PixmapMut::from_bytes(pixels.as_flattened_mut(), SIDE, SIDE).unwrap();
        pixmap.fill(Color::WHITE);
        for (shape, path) in shapes.iter().zip(&paths) {
            let (mut paint, [r, g, b, a]) = (Paint::default(), shape.color);
            paint.set_color_rgba8(r, g, b, a);
            match shape.stroke_width.map(|width| Stroke { width, ..Stroke::default() }) {
                Some(stroke) => pixmap.stroke_path(path, &paint, &stroke, Transform::identity(), None),
                None => pixmap.fill_path(path, &paint, FillRule::Winding, Transform::identity(), None),
            }
        }
    })
}

#[cfg(with_vello)]
fn vello(shapes: &[Shape]) -> Renderer<'_> {
    use vello_cpu::color::AlphaColor;
    use vello_cpu::kurbo::{BezPath, Cap, Point, Rect, Stroke};
    use vello_cpu::{PixmapMut, RenderContext, Resources};
    let point = |[x, y]: shapes::Point| Point::new(x.into(), y.into());
    let paths = Vec::from_iter(shapes.iter().map(|shape| {
        let mut path = BezPath::new();
        path.move_to(point(shape.start));
        shape.cubics.iter().for_each(|&[a, b, c]| path.curve_to(point(a), point(b), point(c)));
        path
    }));
    let (mut context, mut resources) = (RenderContext::new(SIDE as u16, SIDE as u16), Resources::new());
    Box::new(move |pixels| {
        context.reset();
        context.set_paint(AlphaColor::from_rgb8(255, 255, 255));
        context.fill_rect(&Rect::new(0.0, 0.0, SIDE.into(), SIDE.into()));
        for (shape, path) in shapes.iter().zip(&paths) {
            let [r, g, b, a] = shape.color;
            context.set_paint(AlphaColor::from_rgba8(r, g, b, a));
            if let Some(width) = shape.stroke_width {
                context.set_stroke(Stroke::new(width.into()).with_caps(Cap::Butt));
                context.stroke_path(path);
            } else {
                context.fill_path(path);
            }
        }
        context.flush();
        context.render(
            PixmapMut::new(SIDE as u16, SIDE as u16, pixels.as_flattened_mut()).unwrap(),
            &mut resources,
        );
    })
}
