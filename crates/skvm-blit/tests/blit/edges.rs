//! Exactly the pixels asked for are drawn, and no other byte is touched.

use skvm_blit::{
    Blitter, Coverage, Filter, Format, Image, Layout, Mask, Paint, Rect, Source, Surface, Tile, Transform,
};

use crate::{RGBA, STOPS, draw, noisy_pixels};

const GUARD: u8 = 0xA5;

fn white() -> Paint<'static> {
    Paint::new(Source::solid([1.0; 4]))
}

/// The indices of the pixels of an 8×4 surface that `body` changes.
fn touched(body: impl Fn(Blitter, &mut Surface)) -> Vec<usize> {
    let pixels = draw(&[0u32; 32], Layout::new(RGBA, 8, 4), body);
    (0..32).filter(|&i| pixels[i] != 0).collect()
}

#[test]
fn a_shape_as_large_as_the_surface_stays_inside_it() {
    let shifts = [-0.51, -0.5, -0.49, 0.0, 0.49, 0.5, 0.51];
    for (format, width) in [
        (RGBA, 13),
        (RGBA, 16),
        (Format::A8_UNORM, 9),
        (Format::B8G8R8_UNORM, 7),
        (Format::R5G6B5_UNORM_PACK16, 17),
    ] {
        let (row, height) = ((width * format.size()) as usize, 3);
        let mut blitter = Blitter::new();
        for (dx, dy) in shifts.into_iter().flat_map(|dx| shifts.map(|dy| (dx, dy))) {
            let path = format!("M{dx},{dy} h{width} v{height} h-{width} z");
            let (bytes, at) = zeno::Mask::new(path.as_str()).render();
            let mask =
                Mask::a8(&bytes, Rect::new(at.left, at.top, at.width, at.height), at.width as usize).unwrap();
            let mut fill = |pixels: &mut [u8], stride| {
                let mut surface =
                    Surface::new(pixels, Layout::new(format, width, height).row_stride(stride)).unwrap();
                blitter.blit(&mut surface, &white(), mask.bounds(), Coverage::Mask(&mask)).unwrap();
            };

            let mut exact = vec![GUARD; 3 * row];
            fill(&mut exact, row);
            let last_pixel = &exact[exact.len() - format.size() as usize..];
            assert!(last_pixel.iter().any(|&byte| byte != GUARD), "{format} shifted by {dx}, {dy}");

            // The odd gap also leaves rows unaligned.
            let gap = [GUARD; 67];
            let want =
                [&gap, &exact[..row], &gap, &exact[row..2 * row], &gap, &exact[2 * row..], &gap].concat();
            let mut guarded = vec![GUARD; want.len()];
            fill(&mut guarded[gap.len()..], row + gap.len());
            assert_eq!(guarded, want, "{format} shifted by {dx}, {dy}");
        }
    }
}

#[test]
fn rectangles_are_cut_to_the_surface() {
    let (min, max) = (i32::MIN, i32::MAX);
    for (rect, want) in [
        (Rect::new(2, 1, 0, 2), vec![]),
        (Rect::new(2, 1, 2, 0), vec![]),
        (Rect::new(8, 0, 5, 5), vec![]),
        (Rect::new(-5, -5, 5, 50), vec![]),
        (Rect::new(max, max, u32::MAX, u32::MAX), vec![]),
        (Rect::new(min, min, 1 << 31, u32::MAX), vec![]),
        (Rect::new(-1, -1, 3, 2), vec![0, 1]),
        (Rect::span(6, 3, u32::MAX), vec![30, 31]),
        (Rect::new(min, min, u32::MAX, u32::MAX), (0..32).collect()),
    ] {
        assert_eq!(
            touched(|mut blitter, surface| blitter.blit(surface, &white(), rect, Coverage::Full).unwrap()),
            want,
            "{rect:?}"
        );
    }
}

#[test]
fn masks_keep_their_place_and_end_at_their_bounds() {
    let mask = Mask::a8(&[9, 9, 9, 0, 7, 9, 9, 0, 9, 7, 9, 9, 9, 9], Rect::new(-1, 1, 4, 3), 5).unwrap();
    let clip = Mask::a8(&[255; 16], Rect::new(1, -1, 4, 4), 4).unwrap();
    let through = |paint: Paint| {
        touched(|mut blitter, surface| {
            blitter.blit(surface, &paint, surface.bounds(), Coverage::Mask(&mask)).unwrap()
        })
    };
    assert_eq!(through(white()), [8, 9, 16, 18, 24, 25, 26]);
    assert_eq!(through(white().clip(clip)), [9, 18]);
}

#[test]
fn a_pixel_is_the_same_whatever_rectangle_it_is_drawn_in() {
    let (pixels, before, layout) =
        (noisy_pixels(1, 16 * 3), noisy_pixels(2, 40 * 6), Layout::new(RGBA, 40, 6));
    let image = Image::new(&pixels, Layout::new(RGBA, 16, 3)).unwrap();
    let shifted = Source::image(image, Filter::Bilinear, [Tile::Repeat; 2])
        .unwrap()
        .transform(Transform::translate(9.0, 2.0));
    for paint in [
        Paint::new(Source::sprite(image, 3, -1).unwrap()),
        Paint::new(shifted.unwrap()).alpha(0.7),
        Paint::new(Source::radial([7.3, 2.1], 9.0, &STOPS, Tile::Reflect).unwrap()).dither(true),
    ] {
        let [whole, in_pieces] = [40, 3].map(|width| {
            draw(&before, layout, |mut blitter, surface| {
                for (x, y) in (0..40).step_by(width).flat_map(|x| (0..6).step_by(width).map(move |y| (x, y)))
                {
                    blitter
                        .blit(surface, &paint, Rect::new(x, y, width as u32, width as u32), Coverage::Full)
                        .unwrap();
                }
            })
        });
        assert_eq!(whole, in_pieces);
        assert_ne!(whole, before);
    }
}
