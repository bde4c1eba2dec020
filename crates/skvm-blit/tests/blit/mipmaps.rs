//! Images that are drawn small.

use skvm_blit::{Alpha, Error, Filter, Format, Image, Layout, Mipmaps, Paint, Source, Tile, Transform};

use crate::{FLOATS, RGBA, convert, draw, noisy_pixels, render, worst_difference};

const FILTERS: [Filter; 3] = [Filter::Nearest, Filter::Bilinear, Filter::Bicubic];

fn on_bytes(source: Source, transform: Transform) -> Vec<[u8; 4]> {
    let paint = Paint::new(source.transform(transform).unwrap());
    draw(&[[0; 4]; 64], Layout::new(RGBA, 8, 8), |mut blitter, surface| {
        blitter.fill(surface, &paint).unwrap()
    })
}

#[test]
fn stripes_that_are_a_quarter_white_come_out_so() {
    let stripes = [[0, 0, 0, 255], [0, 0, 0, 255], [255; 4], [0, 0, 0, 255]].repeat(4 * 16);
    let image = Image::new::<[u8; 4]>(&stripes, Layout::new(RGBA, 16, 16)).unwrap();
    let aliased = Source::image(image, Filter::Nearest, [Tile::Repeat; 2]).unwrap();
    assert_eq!(on_bytes(aliased, Transform::scale(0.25, 0.25)), [[255; 4]; 64]);

    let mipmaps = Mipmaps::new(image).unwrap();
    for filter in FILTERS {
        for tile in [Tile::Pad, Tile::Repeat, Tile::Reflect] {
            for scale in [0.25, 0.17, 0.03, 1e-6] {
                let transform = Transform::scale(scale, scale).then(Transform::rotate(25.0));
                let pixels = on_bytes(Source::mipmapped(&mipmaps, filter, [tile; 2]), transform);
                assert_eq!(pixels, [[64, 64, 64, 255]; 64], "{filter:?}, {tile:?}, at {scale}");
            }
        }
    }
}

#[test]
fn an_image_that_is_not_shrunk_is_drawn_as_without_them() {
    let pixels = noisy_pixels(1, 7 * 5);
    let image = Image::new(&pixels, Layout::new(RGBA, 5, 5).row_stride(28)).unwrap();
    let (mipmaps, tiles) = (Mipmaps::new(image).unwrap(), [Tile::Pad, Tile::Decal]);
    for filter in FILTERS {
        for transform in [Transform::translate(1.0, 2.0), Transform::scale(1.7, 1.2)] {
            let plain = on_bytes(Source::image(image, filter, tiles).unwrap(), transform);
            assert_eq!(on_bytes(Source::mipmapped(&mipmaps, filter, tiles), transform), plain);
        }
    }
}

/// Each level is drawn as an image of its own, and the two are mixed by the level of detail in `f64`.
#[test]
fn a_pixel_mixes_the_two_levels_nearest_to_its_size() {
    const SIDE: u32 = 8;
    let bytes = convert(noisy_pixels(2, 32 * 16).as_flattened(), RGBA, FLOATS);
    let mut levels =
        vec![(32, 16, Vec::<[f32; 4]>::from_iter(bytes.chunks(16).map(bytemuck::pod_read_unaligned)))];
    for _ in 0..4 {
        let (width, height, pixels) = levels.last().unwrap();
        let average = |i: usize| {
            let corner = i / (width / 2) * 2 * width + i % (width / 2) * 2;
            [0, 1, 2, 3]
                .map(|c| [0, 1, *width, width + 1].iter().map(|at| pixels[corner + at][c] / 4.0).sum())
        };
        levels.push((width / 2, height / 2, (0..width * height / 4).map(average).collect()));
    }
    let image = |level: usize| {
        let (width, height, pixels) = &levels[level];
        Image::new(pixels, Layout::new(FLOATS, *width as u32, *height as u32)).unwrap()
    };
    let (mipmaps, tiles) = (Mipmaps::new(image(0)).unwrap(), [Tile::Repeat, Tile::Pad]);

    // The transform's inverse takes (x, y) to (3x, 1.5y) / (1 − tilt × y).
    for tilt in [0.0, 0.06] {
        let tilted = Transform::from_rows([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, tilt, 1.0]]);
        let transform = Transform::scale(1.0 / 3.0, 1.0 / 1.5).then(tilted);
        let source = Source::mipmapped(&mipmaps, Filter::Bilinear, tiles);
        let got = render(&Paint::new(source.clone().transform(transform).unwrap()), SIDE);
        let alone = [0, 1, 2, 3].map(|level| {
            let (source, size) = (Source::image(image(level), Filter::Bilinear, tiles), (1 << level) as f32);
            let source = source.unwrap().transform(Transform::scale(size, size).then(transform));
            render(&Paint::new(source.unwrap()), SIDE)
        });
        for (i, got) in got.iter().enumerate() {
            let [x, y] = [i % SIDE as usize, i / SIDE as usize].map(|n| n as f64 + 0.5);
            let w = 1.0 - f64::from(tilt) * y;
            let detail = (3.0 / w).max((3.0 * x * f64::from(tilt)).hypot(1.5) / (w * w)).log2();
            let [finer, coarser] = [0, 1].map(|next| alone[detail as usize + next][i].map(f64::from));
            for c in 0..4 {
                let want = finer[c] + (coarser[c] - finer[c]) * detail.fract();
                assert!((f64::from(got[c]) - want).abs() < 1e-4, "tilt {tilt}, at {x}, {y}");
            }
        }

        let rounded = Vec::from_iter(got.iter().map(|color| color.map(|x| (x * 255.0).round() as u8)));
        let pixels = noisy_pixels(2, 32 * 16);
        let of_bytes = Mipmaps::new(Image::new(&pixels, Layout::new(RGBA, 32, 16)).unwrap()).unwrap();
        let bytes = on_bytes(Source::mipmapped(&of_bytes, Filter::Bilinear, tiles), transform);
        assert!(worst_difference(&bytes, &rounded) <= 1, "tilt {tilt}, on bytes");
    }
}

#[test]
fn a_transparent_pixel_of_straight_alpha_adds_no_colour() {
    let pixels = [[200u8, 0, 0, 255], [0, 255, 0, 0]];
    let image = Image::new(&pixels, Layout::new(RGBA, 2, 1).alpha(Alpha::Straight)).unwrap();
    let mipmaps = Mipmaps::new(image).unwrap();
    let source = Source::mipmapped(&mipmaps, Filter::Bilinear, [Tile::Pad; 2]);
    assert_eq!(on_bytes(source, Transform::scale(0.5, 0.5)), [[100, 0, 0, 128]; 64]);
}

#[test]
fn any_format_and_size_has_them_but_an_empty_image() {
    for format in [Format::A8_UNORM, Format::B8G8R8_UNORM, Format::R5G6B5_UNORM_PACK16, Format::R8G8B8A8_SRGB]
    {
        for (width, height) in [(1, 1), (7, 3), (1, 70)] {
            let white = vec![255u8; (width * height * format.size()) as usize];
            let mipmaps =
                Mipmaps::new(Image::new(&white, Layout::new(format, width, height)).unwrap()).unwrap();
            let source = Source::mipmapped(&mipmaps, Filter::Bilinear, [Tile::Pad; 2]);
            let want = if format == Format::A8_UNORM { [0, 0, 0, 255] } else { [255; 4] };
            assert_eq!(on_bytes(source, Transform::scale(0.3, 0.3)), [want; 64], "{width}×{height} {format}");
        }
    }
    let empty = Image::new::<u8>(&[], Layout::new(RGBA, 0, 4)).unwrap();
    assert!(matches!(Mipmaps::new(empty), Err(Error::Degenerate(_))));
}
