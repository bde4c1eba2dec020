//! Formats, blend modes, coverage and effects, each within one step of `f64`.

use skvm::pixel::{Component, Numeric};
use skvm_blit::Format::*;
use skvm_blit::{Alpha, BlendMode, Coverage, Format, Image, Layout, Mask, Paint, Rect, Source};

use crate::{FLOATS, RGBA, convert, draw, noise, noisy_pixels, reference, translucent, worst_difference};

const COUNT: usize = 301;
const SPAN: Rect = Rect::span(0, 0, COUNT as u32);

type Rgba = [f64; 4];

/// A row of pixels, and the premultiplied colours that they stand for.
struct Row {
    format: Format,
    alpha: Alpha,
    bytes: Vec<u8>,
    colors: Vec<Rgba>,
}

impl Row {
    fn new(seed: u64, format: Format, alpha: Alpha) -> Row {
        let alpha = if format.has(Component::Alpha) { alpha } else { Alpha::Opaque };
        // Alpha rounds first, so that colour can be kept under it.
        let mut colors = decode(&convert(&noise(seed, 4 * COUNT), RGBA, format), format);
        if alpha == Alpha::Premultiplied {
            colors
                .iter_mut()
                .for_each(|c| *c = [c[0] * c[3] * 0.99, c[1] * c[3] * 0.99, c[2] * c[3] * 0.99, c[3]]);
        }
        let bytes = encode(&colors, format);
        let premultiplied = |[r, g, b, a]: Rgba| match alpha {
            Alpha::Opaque => [r, g, b, 1.0],
            Alpha::Straight => [r * a, g * a, b * a, a],
            _ => [r, g, b, a],
        };
        let colors = decode(&bytes, format).into_iter().map(premultiplied).collect();
        Row { format, alpha, bytes, colors }
    }

    fn layout(&self) -> Layout {
        Layout::new(self.format, COUNT as u32, 1).alpha(self.alpha)
    }

    fn paint(&self) -> Paint<'_> {
        Paint::new(Source::sprite(Image::new(&self.bytes, self.layout()).unwrap(), 0, 0).unwrap())
    }

    /// Draws on this row by both paths, and expects the premultiplied colour `want(i)` in pixel `i`.
    fn check(&self, what: &str, paint: &Paint, coverage: Coverage, want: impl Fn(usize) -> Rgba) {
        let stored = |i| match (self.alpha, want(i)) {
            (Alpha::Opaque, [r, g, b, _]) => [r, g, b, 1.0],
            (Alpha::Straight, [r, g, b, a]) => [r / a, g / a, b / a, a],
            (_, color) => color,
        };
        let wanted: Vec<_> = (0..COUNT).map(stored).collect();
        let [integer, float] = [true, false].map(|allowed| {
            draw(&self.bytes, self.layout(), |blitter, surface| {
                blitter.integer_path(allowed).blit(surface, paint, SPAN, coverage).unwrap();
            })
        });
        let exact = encode(&wanted, self.format);
        for (got, want) in [(&integer, &exact), (&float, &exact), (&integer, &float)] {
            let size = self.format.size() as usize;
            for (i, (got, want)) in got.chunks(size).zip(want.chunks(size)).enumerate() {
                // Straight colour means nothing without alpha.
                let is_void = self.alpha == Alpha::Straight && wanted[i][3] < 1e-3;
                let Row { format, alpha, .. } = self;
                assert!(
                    is_void || is_within_a_step(*format, got, want),
                    "{what} on {alpha:?} {format}, pixel {i}: {got:?}, not {want:?}"
                );
            }
        }
    }
}

fn decode(bytes: &[u8], format: Format) -> Vec<Rgba> {
    let floats = convert(bytes, format, FLOATS);
    floats.chunks(16).map(|pixel| bytemuck::pod_read_unaligned::<[f32; 4]>(pixel).map(f64::from)).collect()
}

fn encode(colors: &[Rgba], format: Format) -> Vec<u8> {
    let floats: Vec<_> = colors.iter().map(|color| color.map(|x| x as f32)).collect();
    convert(bytemuck::cast_slice(&floats), FLOATS, format)
}

/// A float's steps get ever smaller toward zero, so there a step counts as 0.00002 at least.
fn is_within_a_step(format: Format, x: &[u8], y: &[u8]) -> bool {
    let number = |bytes: &[u8]| bytes.iter().rev().fold(0, |sum, &byte| sum << 8 | u128::from(byte));
    format.channels().iter().all(|channel| {
        let [x, y] = [x, y]
            .map(|pixel| (number(pixel) >> channel.offset()) as u32 & u32::MAX >> (32 - channel.bits()));
        let value = |bits: u32| {
            if channel.bits() == 32 {
                f32::from_bits(bits)
            } else {
                half::f16::from_bits(bits as u16).to_f32()
            }
        };
        x.abs_diff(y) <= 1 || channel.numeric() == Numeric::Float && (value(x) - value(y)).abs() < 2e-5
    })
}

fn mix(old: Rgba, new: Rgba, coverage: Rgba) -> Rgba {
    std::array::from_fn(|i| old[i] + (new[i] - old[i]) * coverage[i])
}

const FORMATS: [Format; 13] = [
    A8_UNORM,
    G8_UNORM,
    R5G6B5_UNORM_PACK16,
    R4G4B4A4_UNORM_PACK16,
    R8G8B8A8_UNORM,
    B8G8R8A8_UNORM,
    B8G8R8_UNORM,
    A2B10G10R10_UNORM_PACK32,
    R8G8B8A8_SRGB,
    R16G16B16A16_UNORM,
    R16G16B16A16_SFLOAT,
    R32G32B32A32_SFLOAT,
    B10G11R11_UFLOAT_PACK32,
];

#[test]
fn every_mode_on_every_format() {
    let src = Row::new(1, RGBA, Alpha::Premultiplied);
    for format in FORMATS {
        let dst = Row::new(2, format, Alpha::Premultiplied);
        for &mode in BlendMode::ALL {
            let want = |i: usize| reference::blend(mode, src.colors[i], dst.colors[i]);
            dst.check(&format!("{mode:?}"), &src.paint().blend(mode), Coverage::Full, want);
        }
    }
}

#[test]
fn every_format_and_alpha_type_on_each_side() {
    let alphas = [Alpha::Premultiplied, Alpha::Straight, Alpha::Opaque];
    for (format, alpha) in FORMATS.into_iter().flat_map(|format| alphas.map(|alpha| (format, alpha))) {
        let [plain, first, second] =
            [(3, RGBA, Alpha::Premultiplied), (4, format, alpha), (5, format, alpha)]
                .map(|(seed, format, alpha)| Row::new(seed, format, alpha));
        for (src, dst) in [(&first, &plain), (&plain, &first), (&first, &second)] {
            for mode in [BlendMode::SrcOver, BlendMode::Src] {
                let want = |i: usize| reference::blend(mode, src.colors[i], dst.colors[i]);
                dst.check(
                    &format!("{mode:?} of {:?} {}", src.alpha, src.format),
                    &src.paint().blend(mode),
                    Coverage::Full,
                    want,
                );
            }
        }
    }
}

#[test]
fn every_mode_under_alpha_coverage_and_a_clip() {
    let (src, dst) =
        (Row::new(6, B8G8R8A8_UNORM, Alpha::Premultiplied), Row::new(7, RGBA, Alpha::Premultiplied));
    let (bytes, clip_bytes) = (noise(8, COUNT), noise(9, COUNT));
    let [mask, clip] = [&bytes, &clip_bytes].map(|bytes| Mask::a8(bytes, SPAN, COUNT).unwrap());
    let solid = vec![[0.6, 0.3, 0.15, 0.6]; COUNT];
    for &mode in BlendMode::ALL {
        for (paint, colors) in [(src.paint(), &src.colors), (translucent(), &solid)] {
            let want = |i: usize, alpha: f64, coverage: f64| {
                let blended = reference::blend(mode, colors[i].map(|x| x * alpha), dst.colors[i]);
                mix(dst.colors[i], blended, [coverage / 255.0; 4])
            };
            let (what, paint) = (format!("{mode:?}"), paint.blend(mode));
            dst.check(&what, &paint, Coverage::Constant(77), |i| want(i, 1.0, 77.0));
            let both = |i: usize| f64::from(bytes[i]) * f64::from(clip_bytes[i]) / 255.0;
            dst.check(&what, &paint.alpha(0.75).clip(clip), Coverage::Mask(&mask), |i| {
                want(i, 0.75, both(i))
            });
        }
    }
}

#[test]
fn lcd_coverage_mixes_each_channel_and_keeps_alpha_above_them() {
    let (src, dst) = (Row::new(10, RGBA, Alpha::Premultiplied), Row::new(11, RGBA, Alpha::Premultiplied));
    let words: Vec<_> =
        noise(12, 2 * COUNT).chunks(2).map(|pair| u16::from_le_bytes([pair[0], pair[1]])).collect();
    let mask = Mask::lcd(&words, SPAN, 2 * COUNT).unwrap();
    for mode in [BlendMode::SrcOver, BlendMode::Src, BlendMode::Multiply] {
        let want = |i: usize| {
            let [r, g, b] = [(11, 31), (5, 63), (0, 31)]
                .map(|(shift, ones)| f64::from(words[i] >> shift & ones) / f64::from(ones));
            let blended = reference::blend(mode, src.colors[i], dst.colors[i]);
            let candidates = [r, g, b].map(|a| mix(dst.colors[i], blended, [r, g, b, a]));
            candidates.into_iter().max_by(|x, y| x[3].total_cmp(&y[3])).unwrap()
        };
        dst.check("LCD", &src.paint().blend(mode), Coverage::Mask(&mask), want);
        dst.check("an LCD clip", &src.paint().blend(mode).clip(mask), Coverage::Full, want);
    }
}

#[test]
fn no_coverage_leaves_any_bits_alone() {
    let zeros = [0; COUNT];
    let mask = Mask::a8(&zeros, SPAN, COUNT).unwrap();
    for (format, alpha) in FORMATS
        .into_iter()
        .flat_map(|f| [Alpha::Premultiplied, Alpha::Straight, Alpha::Opaque].map(|alpha| (f, alpha)))
    {
        let (before, layout) =
            (noise(13, COUNT * format.size() as usize), Layout::new(format, COUNT as u32, 1));
        for paint in [
            translucent(),
            translucent().blend(BlendMode::Src),
            translucent().blend(BlendMode::Hue).dither(true),
        ] {
            let after = draw(&before, layout.alpha(alpha), |mut blitter, surface| {
                // Long runs of zero would be skipped, and short ones are blended.
                for x in (0..COUNT as i32).step_by(100) {
                    blitter.blit(surface, &paint, Rect::span(x, 0, 100), Coverage::Mask(&mask)).unwrap();
                }
            });
            assert!(before == after, "{alpha:?} {format}");
        }
    }
}

/// A mask's last block reaches past it, so this is also what keeps a draw inside its rectangle.
#[test]
fn no_coverage_leaves_any_bits_alone_in_every_mode() {
    let mask = Mask::a8(&[0; 100], Rect::span(0, 0, 100), 100).unwrap();
    let src = Row::new(18, RGBA, Alpha::Premultiplied);
    for format in [RGBA, R8G8B8A8_SRGB, R16G16B16A16_UNORM] {
        let (before, layout) = (noise(19, 100 * format.size() as usize), Layout::new(format, 100, 1));
        let after = draw(&before, layout, |mut blitter, surface| {
            for &mode in BlendMode::ALL {
                blitter.blit(surface, &src.paint().blend(mode), SPAN, Coverage::Mask(&mask)).unwrap();
            }
        });
        assert!(before == after, "{format}");
    }
}

#[test]
fn colour_above_alpha_saturates() {
    let (glow, layout) = ([[200u8, 100, 0, 0]], Layout::new(RGBA, 1, 1));
    let paint = Paint::new(Source::sprite(Image::new(&glow, layout).unwrap(), 0, 0).unwrap());
    for allowed in [true, false] {
        let lit = draw(&[[100u8, 100, 255, 255]], layout, |blitter, surface| {
            blitter.integer_path(allowed).fill(surface, &paint).unwrap()
        });
        assert_eq!(lit, [[255, 200, 255, 255]]);
    }
}

#[test]
fn the_integer_path_rounds_like_the_float_one_almost_everywhere() {
    use BlendMode::*;
    let (src, dst, layout) = (noisy_pixels(14, 4096), noisy_pixels(15, 4096), Layout::new(RGBA, 64, 64));
    let paint = Paint::new(Source::sprite(Image::new(&src, layout).unwrap(), 0, 0).unwrap()).alpha(0.731);
    for mode in
        [SrcOver, Modulate, Multiply, Screen, Overlay, Darken, Lighten, HardLight, Difference, Exclusion]
    {
        let paint = paint.clone().blend(mode);
        let [integer, float] = [true, false].map(|allowed| {
            draw(&dst, layout, |blitter, surface| {
                blitter.integer_path(allowed).fill(surface, &paint).unwrap()
            })
        });
        let differing =
            integer.as_flattened().iter().zip(float.as_flattened()).filter(|(x, y)| x != y).count();
        assert_eq!(worst_difference(&integer, &float), 1, "{mode:?}");
        assert!(differing < 4 * 4096 / 50, "{differing} channels differ in {mode:?}");
    }
}

#[test]
fn a_colour_matrix_maps_straight_colour() {
    let rows = [
        [0.0, 1.0, 0.0, 0.0, 0.1],
        [0.5, 0.5, 0.5, 0.0, 0.0],
        [0.0, 0.0, -1.0, 0.0, 0.8],
        [0.2, 0.0, 0.0, 0.9, 0.0f32],
    ];
    let (src, dst) = (Row::new(16, RGBA, Alpha::Premultiplied), Row::new(17, RGBA, Alpha::Premultiplied));
    dst.check("a matrix", &src.paint().color_matrix(rows).alpha(0.5), Coverage::Full, |i| {
        let [r, g, b, a] = src.colors[i];
        let inputs = if a > 0.0 { [r / a, g / a, b / a, a, 1.0] } else { [0.0, 0.0, 0.0, 0.0, 1.0] };
        let [r, g, b, a] =
            rows.map(|row| (0..5).map(|k| f64::from(row[k]) * inputs[k]).sum::<f64>().clamp(0.0, 1.0));
        reference::blend(BlendMode::SrcOver, [r, g, b, 1.0].map(|x| x * a * 0.5), dst.colors[i])
    });
}

#[test]
fn dither_averages_to_the_colour_between_two_steps() {
    for (format, step) in [(R5G6B5_UNORM_PACK16, 1.0 / 31.0), (G8_UNORM, 1.0 / 255.0), (R8G8B8A8_SRGB, 0.005)]
    {
        for level in [0.3, 0.31, 0.305, 0.299] {
            let paint = Paint::new(Source::solid([level, level, level, 1.0])).dither(true);
            let blank = vec![0u8; 64 * format.size() as usize];
            let pixels = draw(&blank, Layout::new(format, 8, 8), |mut blitter, surface| {
                blitter.fill(surface, &paint).unwrap()
            });
            let errors: Vec<_> =
                decode(&pixels, format).iter().map(|color| (color[0] - f64::from(level)) / step).collect();
            assert!(errors.iter().all(|error| error.abs() < 1.0), "{format} at {level}");
            assert!((errors.iter().sum::<f64>() / 64.0).abs() < 1.0 / 64.0, "{format} at {level}");
        }
    }
}
