//! What tiny-skia also draws agrees with its float pipeline.

use skvm_blit::{BlendMode, Coverage, Filter, Image, Layout, Mask, Paint, Source, Tile, Transform};
use tiny_skia as peer;

use crate::{RGBA, STOPS, draw, noise, noisy_pixels, translucent, worst_difference};

const SIDE: u32 = 48;
const AREA: usize = (SIDE * SIDE) as usize;
/// In 8-bit steps.
const TOLERANCE: u8 = 1;

const TILES: [(Tile, peer::SpreadMode); 3] = [
    (Tile::Pad, peer::SpreadMode::Pad),
    (Tile::Repeat, peer::SpreadMode::Repeat),
    (Tile::Reflect, peer::SpreadMode::Reflect),
];

fn compare(what: &str, ours: &Paint, shader: peer::Shader, blend_mode: peer::BlendMode, mask: Option<&[u8]>) {
    let mut before = noisy_pixels(1, AREA);
    // tiny-skia's `ClipColor` tests the greatest channel for being negative, where the specification tests the
    // least. So the modes that use it are compared on colours too pale to clip.
    if blend_mode >= peer::BlendMode::Hue {
        before.iter_mut().for_each(|pixel| (0..3).for_each(|i| pixel[i] = pixel[i] / 4 + pixel[3] / 2));
    }
    let drawn = draw(&before, Layout::new(RGBA, SIDE, SIDE), |mut blitter, surface| {
        let mask = mask.map(|bytes| Mask::a8(bytes, surface.bounds(), SIDE as usize).unwrap());
        blitter
            .blit(surface, ours, surface.bounds(), mask.as_ref().map_or(Coverage::Full, Coverage::Mask))
            .unwrap();
    });

    let mut theirs = before.clone();
    let paint =
        peer::Paint { shader, blend_mode, anti_alias: false, force_hq_pipeline: true, ..Default::default() };
    let mask =
        mask.and_then(|bytes| peer::Mask::from_vec(bytes.to_vec(), peer::IntSize::from_wh(SIDE, SIDE)?));
    let rect = peer::Rect::from_xywh(0.0, 0.0, SIDE as f32, SIDE as f32).unwrap();
    let mut pixmap = peer::PixmapMut::from_bytes(theirs.as_flattened_mut(), SIDE, SIDE).unwrap();
    pixmap.fill_rect(rect, &paint, peer::Transform::identity(), mask.as_ref());

    let difference = worst_difference(&drawn, &theirs);
    assert!(difference <= TOLERANCE, "{what} differs by {difference}");
}

fn color([r, g, b, a]: [f32; 4]) -> peer::Color {
    peer::Color::from_rgba(r, g, b, a).unwrap()
}

#[test]
fn blend_modes() {
    use peer::BlendMode::*;
    let theirs = [
        Clear,
        Source,
        Destination,
        SourceOver,
        DestinationOver,
        SourceIn,
        DestinationIn,
        SourceOut,
        DestinationOut,
        SourceAtop,
        DestinationAtop,
        Xor,
        Plus,
        Modulate,
        Multiply,
        Screen,
        Overlay,
        Darken,
        Lighten,
        ColorDodge,
        ColorBurn,
        HardLight,
        SoftLight,
        Difference,
        Exclusion,
        Hue,
        Saturation,
        Color,
        Luminosity,
    ];
    assert_eq!(theirs.len(), BlendMode::ALL.len());
    for (&mode, their_mode) in BlendMode::ALL.iter().zip(theirs) {
        let rgba = [0.7, 0.55, 0.4, 0.6];
        let shader = peer::Shader::SolidColor(color(rgba));
        compare(
            &format!("{mode:?}"),
            &Paint::new(skvm_blit::Source::solid(rgba)).blend(mode),
            shader,
            their_mode,
            None,
        );
    }
}

#[test]
fn masks() {
    let shader = peer::Shader::SolidColor(color([1.0, 0.5, 0.25, 0.6]));
    compare("a mask", &translucent(), shader, peer::BlendMode::SourceOver, Some(&noise(2, AREA)));
}

#[test]
fn gradients() {
    let (near, far) = ([20.3, 17.1], [27.9, 30.7]);
    let [from, to] = [near, far].map(|[x, y]| peer::Point::from_xy(x, y));
    let stops = || STOPS.map(|stop| peer::GradientStop::new(stop.position, color(stop.color))).to_vec();
    let same = peer::Transform::identity();
    for (tile, spread) in TILES {
        for (what, ours, theirs) in [
            (
                "linear",
                Source::linear(near, far, &STOPS, tile),
                peer::LinearGradient::new(from, to, stops(), spread, same),
            ),
            (
                "radial",
                Source::radial(near, 13.37, &STOPS, tile),
                peer::RadialGradient::new(from, 0.0, from, 13.37, stops(), spread, same),
            ),
            (
                "conical",
                Source::conical((near, 2.0), (far, 21.0), &STOPS, tile),
                peer::RadialGradient::new(from, 2.0, to, 21.0, stops(), spread, same),
            ),
            (
                "sweep",
                Source::sweep(near, [30.0, 250.0], &STOPS, tile),
                peer::SweepGradient::new(from, 30.0, 250.0, stops(), spread, same),
            ),
        ] {
            compare(
                &format!("{what} {tile:?}"),
                &Paint::new(ours.unwrap()),
                theirs.unwrap(),
                peer::BlendMode::SourceOver,
                None,
            );
        }
    }
}

#[test]
fn images() {
    // Opaque, since tiny-skia lets the bicubic filter's overshoot take colour above alpha.
    let pixels: Vec<_> = noisy_pixels(3, 11 * 9).into_iter().map(|[r, g, b, _]| [r, g, b, 255]).collect();
    let image = Image::new(&pixels, Layout::new(RGBA, 11, 9)).unwrap();
    let pixmap = peer::PixmapRef::from_bytes(pixels.as_flattened(), 11, 9).unwrap();
    let transform = Transform::from_rows([[1.9, -0.7, 14.37], [0.6, 2.3, 5.21], [0.0, 0.0, 1.0]]);
    let their_transform = peer::Transform::from_row(1.9, 0.6, -0.7, 2.3, 14.37, 5.21);
    for (filter, quality) in [
        (Filter::Nearest, peer::FilterQuality::Nearest),
        (Filter::Bilinear, peer::FilterQuality::Bilinear),
        (Filter::Bicubic, peer::FilterQuality::Bicubic),
    ] {
        for (tile, spread) in TILES {
            let ours =
                Paint::new(Source::image(image, filter, [tile; 2]).unwrap().transform(transform).unwrap());
            let theirs = peer::Pattern::new(pixmap, spread, quality, 0.8, their_transform);
            compare(
                &format!("{filter:?} {tile:?}"),
                &ours.alpha(0.8),
                theirs,
                peer::BlendMode::SourceOver,
                None,
            );
        }
    }
}
