//! However a mask or a list of spans is split up and drawn, each pixel gets the bits that it would get alone.

use skvm::pixel::Color;
use skvm_blit::{
    Alpha, BlendMode, Coverage, Filter, Format, Image, Layout, Mask, Paint, Rect, Shader, Source, Span, Tile,
};

use crate::{FLOATS, RGBA, STOPS, convert, draw, noise, noisy_pixels, translucent};

const WIDTH: u32 = 333;
const HEIGHT: u32 = 7;

/// Seeded runs of 0, of 255 and of noise, some short and some long.
fn ragged(seed: u64, count: usize) -> Vec<u8> {
    let mut bytes = noise(seed, count);
    let mut rest = &mut bytes[..];
    for choice in noise(seed + 1, count).chunks_exact(3) {
        let length = usize::from(choice[0]) >> (choice[1] % 3 * 2);
        let Some((run, after)) = std::mem::take(&mut rest).split_at_mut_checked(length) else { break };
        if let Some(&level) = [0, 255].get(usize::from(choice[2] % 3)) {
            run.fill(level);
        }
        rest = after;
    }
    bytes
}

/// Noise, with an odd gap after each row.
fn backdrop(format: Format, alpha: Alpha) -> (Vec<u8>, Layout) {
    let row = (WIDTH * format.size()) as usize;
    let pixels = convert(&noise(1, 4 * (WIDTH * HEIGHT) as usize), RGBA, format);
    let bytes = Vec::from_iter(pixels.chunks(row)).join(&[0xA5; 5][..]);
    (bytes, Layout::new(format, WIDTH, HEIGHT).alpha(alpha).row_stride(row + 5))
}

fn pixels_of(rect: Rect) -> impl Iterator<Item = (usize, Rect)> {
    let pixel =
        move |i: u32| Rect::span(rect.x + (i % rect.width) as i32, rect.y + (i / rect.width) as i32, 1);
    (0..rect.width * rect.height).map(pixel).enumerate()
}

/// Calls `check` with each kind of source and stage on bytes, and with a few paints on each kind of surface.
fn for_each_paint(check: impl Fn(&str, &Paint, &[u8], Layout)) {
    let (pixels, clip_bytes) = (noisy_pixels(2, 290 * 5), ragged(3, 300 * 6));
    let image = Image::new(&pixels, Layout::new(RGBA, 290, 5)).unwrap();
    let clip = Mask::a8(&clip_bytes, Rect::new(-3, 1, 300, 6), 300).unwrap();
    let sprite = Paint::new(Source::sprite(image, 21, -1).unwrap());
    let shader = Shader::new(|_, x, y| Color::from_array([(x * y * 0.01).fract(); 4])).unwrap();
    let (before, layout) = backdrop(RGBA, Alpha::Premultiplied);
    for (what, paint) in [
        ("opaque", Paint::new(Source::solid([0.3, 0.5, 0.9, 1.0]))),
        ("a sprite", sprite.clone()),
        ("a copy", sprite.clone().blend(BlendMode::Src)),
        ("a clipped sprite", sprite.clone().alpha(0.7).clip(clip)),
        ("an image", Paint::new(Source::image(image, Filter::Bicubic, [Tile::Repeat; 2]).unwrap())),
        (
            "dither",
            Paint::new(Source::radial([90.0, 2.0], 70.0, &STOPS, Tile::Reflect).unwrap()).dither(true),
        ),
        ("a shader", Paint::new(Source::shader(&shader, &[]))),
    ] {
        check(what, &paint, &before, layout);
    }
    for (format, alpha) in [
        (RGBA, Alpha::Straight),
        (RGBA, Alpha::Opaque),
        (Format::A8_UNORM, Alpha::Premultiplied),
        (Format::B8G8R8_UNORM, Alpha::Opaque),
        (Format::R5G6B5_UNORM_PACK16, Alpha::Opaque),
        (Format::R8G8B8A8_SRGB, Alpha::Premultiplied),
        (FLOATS, Alpha::Premultiplied),
    ] {
        let (before, layout) = backdrop(format, alpha);
        let pixels = convert(&noise(4, 4 * 300 * 5), RGBA, format);
        let image = Image::new(&pixels, Layout::new(format, 300, 5).alpha(alpha)).unwrap();
        let copy = Paint::new(Source::sprite(image, 2, 1).unwrap()).blend(BlendMode::Src);
        check(&format!("a copy on {alpha:?} {format}"), &copy, &before, layout);
        check(&format!("a colour on {alpha:?} {format}"), &translucent(), &before, layout);
    }
}

fn check_mask(what: &str, paint: &Paint, before: &[u8], layout: Layout, bounds: Rect) {
    let bytes = ragged(bounds.width.into(), (bounds.width * bounds.height) as usize);
    let mask = Mask::a8(&bytes, bounds, bounds.width as usize).unwrap();
    let whole = draw(before, layout, |mut blitter, surface| {
        blitter.blit(surface, paint, bounds, Coverage::Mask(&mask)).unwrap()
    });
    let singly = draw(before, layout, |mut blitter, surface| {
        let mut bound = blitter.bind(surface, paint);
        pixels_of(bounds).for_each(|(i, pixel)| bound.blit(pixel, Coverage::Constant(bytes[i])).unwrap());
    });
    assert!(whole == singly, "{what}, in {bounds:?}");
}

#[test]
fn a_mask_draws_what_its_pixels_would_one_by_one() {
    for_each_paint(|what, paint, before, layout| {
        let bounds = Rect::new(-2, -1, WIDTH + 9, HEIGHT + 1);
        let bytes = ragged(5, (bounds.width * bounds.height) as usize);
        let mask = Mask::a8(&bytes, bounds, bounds.width as usize).unwrap();
        let [whole, singly] =
            [vec![bounds], pixels_of(bounds).map(|(_, pixel)| pixel).collect()].map(|rects| {
                draw(before, layout, |mut blitter, surface| {
                    let mut bound = blitter.bind(surface, paint);
                    rects.iter().for_each(|&rect| bound.blit(rect, Coverage::Mask(&mask)).unwrap());
                })
            });
        assert!(whole == singly && whole != before, "{what}");
    });
}

#[test]
fn in_every_mode_a_mask_is_its_constants_and_255_is_full_coverage() {
    let (before, layout) = backdrop(RGBA, Alpha::Premultiplied);
    let pixels = noisy_pixels(6, (WIDTH * HEIGHT) as usize);
    let [sprite, opaque] = [Alpha::Premultiplied, Alpha::Opaque].map(|alpha| {
        let image = Image::new(&pixels, Layout::new(RGBA, WIDTH, HEIGHT).alpha(alpha)).unwrap();
        Paint::new(Source::sprite(image, 0, 0).unwrap())
    });
    for &mode in BlendMode::ALL {
        for paint in [&sprite, &opaque] {
            check_mask(
                &format!("{mode:?}"),
                &paint.clone().blend(mode),
                &before,
                layout,
                Rect::new(3, 1, 299, 3),
            );
        }
    }
}

#[test]
fn a_small_mask_of_any_width_stays_inside_itself_and_the_surface() {
    let (before, layout) = backdrop(RGBA, Alpha::Premultiplied);
    let paint = translucent().blend(BlendMode::Src);
    for width in [1, 5, 8, 13, 33] {
        for x in [-1, 40, (WIDTH - width) as i32 - 2] {
            check_mask("a glyph", &paint, &before, layout, Rect::new(x, 1, width, HEIGHT - 1));
        }
    }
}

#[test]
fn more_blocks_than_one_list_holds_are_all_drawn() {
    let bytes = Vec::from_iter((0..40 * 200).map(|i| (i % 251) as u8));
    let spans = Vec::from_iter((0..).zip(&bytes).map(|(i, &level)| Span::new(i % 40, i / 40, 1, level)));
    let (layout, white) = (Layout::new(Format::A8_UNORM, 40, 200), Paint::new(Source::solid([1.0; 4])));
    let mask = Mask::a8(&bytes, Rect::new(0, 0, 40, 200), 40).unwrap();
    let masked = draw(&[0u8; 40 * 200], layout, |mut blitter, surface| {
        blitter.blit(surface, &white, mask.bounds(), Coverage::Mask(&mask)).unwrap()
    });
    let listed = draw(&[0u8; 40 * 200], layout, |mut blitter, surface| {
        blitter.bind(surface, &white).blit_spans(&spans).unwrap()
    });
    assert!(masked == bytes && listed == bytes);
}

#[test]
fn long_rows_are_drawn_whether_they_are_dense_or_sparse() {
    let bytes = [noise(10, 600 * 40), ragged(11, 600 * 30), vec![255; 600 * 3]].concat();
    let mask = Mask::a8(&bytes, Rect::new(0, 0, 600, 73), 600).unwrap();
    let white = Paint::new(Source::solid([1.0; 4]));
    let pixels =
        draw(&vec![0u8; bytes.len()], Layout::new(Format::A8_UNORM, 600, 73), |mut blitter, surface| {
            blitter.blit(surface, &white, mask.bounds(), Coverage::Mask(&mask)).unwrap()
        });
    assert!(pixels == bytes);
}

#[test]
fn an_lcd_mask_draws_what_its_pixels_would_one_by_one() {
    let (before, layout) = backdrop(RGBA, Alpha::Premultiplied);
    for bounds in [Rect::new(1, 0, 330, 6), Rect::new(7, 1, 11, 5)] {
        let bytes = ragged(7, 2 * (bounds.width * bounds.height) as usize);
        let words = Vec::from_iter(bytes.chunks(2).map(|pair| u16::from_le_bytes([pair[0], pair[1]])));
        let mask = Mask::lcd(&words, bounds, 2 * bounds.width as usize).unwrap();
        let [whole, singly] =
            [vec![bounds], pixels_of(bounds).map(|(_, pixel)| pixel).collect()].map(|rects| {
                draw(&before, layout, |mut blitter, surface| {
                    for &rect in &rects {
                        blitter.blit(surface, &translucent(), rect, Coverage::Mask(&mask)).unwrap();
                    }
                })
            });
        assert!(whole == singly && whole != before, "{bounds:?}");
    }
}

#[test]
fn a_list_of_spans_draws_what_they_would_one_by_one_in_any_order() {
    // A rasterizer's spans, top down and bottom up, and then some that overlap at random or lie far away.
    let (mut spans, stride) = (Vec::new(), WIDTH as i32 + 6);
    let mut at = 0;
    for run in ragged(8, (stride * HEIGHT as i32) as usize).chunk_by(|x, y| x == y) {
        spans.push(Span::new(at % stride - 3, at / stride, run.len() as u32, run[0]));
        at += run.len() as i32;
    }
    let mut upward = spans.clone();
    upward.sort_by_key(|span| -span.y);
    spans.extend(upward);
    let random = |n: &[u8]| Span::new(i32::from(n[0] / 4), i32::from(n[1] % 3), u32::from(n[2] / 4), n[3]);
    spans.extend(noise(9, 4 * 60).chunks(4).map(random));
    spans.extend([Span::new(i32::MIN, 6, u32::MAX, 9), Span::new(i32::MAX, i32::MAX, u32::MAX, 9)]);

    for_each_paint(|what, paint, before, layout| {
        let listed = draw(before, layout, |mut blitter, surface| {
            blitter.bind(surface, paint).blit_spans(&spans).unwrap()
        });
        let singly = draw(before, layout, |mut blitter, surface| {
            for &Span { x, y, width, coverage, .. } in &spans {
                blitter.blit(surface, paint, Rect::span(x, y, width), Coverage::Constant(coverage)).unwrap();
            }
        });
        assert!(listed == singly && listed != before, "{what}");
    });
}

#[test]
fn a_shader_is_not_run_for_an_empty_run_or_outside_the_draw() {
    let shader = Shader::new(|b, x, _| {
        b.assert_true(x.gt(64.0) & x.lt(67.0));
        Color::splat(b, [1.0; 4])
    });
    let paint = Paint::new(Source::shader(&shader.unwrap(), &[]));
    let bytes = [[0; 64].as_slice(), &[9; 3]].concat().repeat(3);
    let mask = Mask::a8(&bytes, Rect::new(0, 0, 67, 3), 67).unwrap();
    let pixels = draw(&[0u8; 80 * 4], Layout::new(Format::A8_UNORM, 80, 4), |mut blitter, surface| {
        let mut bound = blitter.bind(surface, &paint);
        bound.blit(mask.bounds(), Coverage::Mask(&mask)).unwrap();
        bound.blit_spans(&[Span::new(64, 3, 3, 9)]).unwrap();
    });
    assert_eq!(pixels, [[0; 64].as_slice(), &[9; 3], &[0; 13]].concat().repeat(4));
}
