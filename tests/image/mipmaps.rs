//! Generated levels, against the definition of a box filter in `f64`.

use skvm::image::{Dim, ImageError, ImageLayout, generate_mipmaps};
use skvm::pixel::Format;

/// How much of texel `new` of a halved axis lies over texel `old`.
fn overlap(old: u32, new: u32, length: u32) -> f64 {
    let (old, new, ratio) =
        (f64::from(old), f64::from(new), f64::from(length) / f64::from((length / 2).max(1)));
    ((old + 1.0).min((new + 1.0) * ratio) - old.max(new * ratio)).max(0.0) / ratio
}

fn positions([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..width * height * depth).map(move |i| [i % width, i / width % height, i / (width * height)])
}

#[test]
fn a_texel_is_the_average_of_what_it_covers() {
    for (dim, size, layers) in [
        (Dim::D1, [37, 1, 1], 2),
        (Dim::D2, [20, 7, 1], 3),
        (Dim::D2, [1, 9, 1], 1),
        (Dim::D2, [1, 1, 1], 1),
        (Dim::Cube, [6, 6, 1], 6),
        (Dim::D3, [5, 4, 11], 1),
    ] {
        let layout = ImageLayout::new(Format::R32_SFLOAT, dim, size).layers(layers);
        let layout = layout.row_stride(4 * size[0] as usize + 8).mipmapped();
        let before = Vec::from_iter((0..layout.byte_size().unwrap() / 4).map(|i| (i * i % 97) as f32));
        let mut texels = before.clone();
        generate_mipmaps(&layout, &mut texels).unwrap();

        let levels = Vec::from_iter((0..).map_while(|level| layout.level(level).ok()));
        assert_eq!(levels.last().unwrap().size(), [1; 3]);
        assert_eq!(texels[..levels[0].bytes().end / 4], before[..levels[0].bytes().end / 4]);
        for (level, layer) in (1..levels.len()).flat_map(|level| (0..layers).map(move |layer| (level, layer)))
        {
            let texel = |level: usize, [x, y, z]: [u32; 3]| {
                let level = levels[level];
                let row = (layer + z) as usize * level.plane_stride() + y as usize * level.row_stride();
                f64::from(texels[(level.bytes().start + row) / 4 + x as usize])
            };
            let large = levels[level - 1].size();
            for new in positions(levels[level].size()) {
                let weight =
                    |old: [u32; 3]| (0..3).map(|i| overlap(old[i], new[i], large[i])).product::<f64>();
                let want: f64 = positions(large).map(|old| weight(old) * texel(level - 1, old)).sum();
                assert!((texel(level, new) - want).abs() < 1e-4, "{size:?}, level {level}, at {new:?}");
            }
        }
    }
}

#[test]
fn srgb_is_averaged_as_light_and_alpha_as_it_is() {
    let layout = ImageLayout::new(Format::R8G8B8A8_SRGB, Dim::D2, [2, 1, 1]).mipmapped();
    let mut texels = [[255u8, 0, 77, 200], [0, 0, 77, 0], [9; 4]];
    generate_mipmaps(&layout, &mut texels).unwrap();
    assert_eq!(texels[2], [188, 0, 77, 100]);
}

#[test]
fn an_infinite_texel_reaches_only_those_that_cover_it() {
    let layout = ImageLayout::new(Format::R32_SFLOAT, Dim::D1, [4, 1, 1]).levels(2);
    let mut texels = [1.0, 3.0, f32::INFINITY, 0.0, 0.0, 0.0];
    generate_mipmaps(&layout, &mut texels).unwrap();
    assert_eq!(texels[4..], [2.0, f32::INFINITY]);
}

#[test]
fn what_cannot_be_averaged_or_does_not_fit_is_refused() {
    let generate = |format, width, texels: &mut [u32]| {
        generate_mipmaps(&ImageLayout::new(format, Dim::D2, [width, 1, 1]).mipmapped(), texels)
    };
    for format in [Format::R32_UINT, Format::D24_UNORM_S8_UINT] {
        assert!(generate(format, 2, &mut [0; 3]).unwrap_err().to_string().contains(format.name()));
    }
    assert!(matches!(generate(Format::R32_SFLOAT, 0, &mut []), Err(ImageError::Shape { .. })));
    let short = generate(Format::R32_SFLOAT, 2, &mut [0; 2]);
    assert!(matches!(short, Err(ImageError::MemoryTooSmall { needed: 12, given: 8, .. })));
}
