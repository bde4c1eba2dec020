//! Bad input is an error or draws something defined.

use skvm_blit::{
    Blitter, Error, Filter, Format, Image, Layout, Mask, Paint, Rect, Source, Stop, Surface, Tile, Transform,
};

use crate::{FLOATS, RGBA, STOPS, render, translucent};

const NAN: f32 = f32::NAN;

#[test]
fn short_strides_and_slices() {
    let layout = Layout::new(RGBA, 3, 2);
    assert!(matches!(
        Surface::new(&mut [0u8; 99], layout.row_stride(11)),
        Err(Error::StrideTooSmall { given: 11, needed: 12, .. })
    ));
    assert!(matches!(
        Surface::new(&mut [0u8; 24], layout.row_stride(13)),
        Err(Error::MemoryTooSmall { needed: 25, given: 24, .. })
    ));
    assert!(matches!(
        Image::new(&[0u32; 5], layout),
        Err(Error::MemoryTooSmall { needed: 24, given: 20, .. })
    ));
    assert!(matches!(
        Image::new(&[0u32; 6], layout.row_stride(usize::MAX)),
        Err(Error::MemoryTooSmall { .. })
    ));
    assert!(matches!(Image::new(&[0u32; 6], Layout::new(RGBA, u32::MAX, 0)), Err(Error::TooLarge { .. })));
    assert!(matches!(Mask::a8(&[0; 6], Rect::new(0, 0, 3, 2), 2), Err(Error::StrideTooSmall { .. })));
    assert!(matches!(Mask::lcd(&[0; 5], Rect::new(0, 0, 3, 2), 6), Err(Error::MemoryTooSmall { .. })));
}

#[test]
fn formats_that_hold_no_colour_are_refused_by_name() {
    for format in [Format::D16_UNORM, Format::R8_UINT, Format::R8_SNORM] {
        let error = Surface::new(&mut [0u8; 8], Layout::new(format, 1, 1)).unwrap_err();
        assert!(error.to_string().contains(format.name()), "{error}");
    }
}

#[test]
fn an_empty_surface_compiles_nothing_and_an_empty_image_is_no_source() {
    let (mut blitter, mut nothing) = (Blitter::new(), [0u32; 0]);
    let mut surface = Surface::new(&mut nothing, Layout::new(RGBA, 0, 5).row_stride(40)).unwrap();
    blitter.fill(&mut surface, &translucent()).unwrap();
    assert_eq!(blitter.compilations(), 0);
    assert!(matches!(Source::sprite(surface.as_image(), 0, 0), Err(Error::Degenerate(_))));
}

#[test]
fn transforms_without_an_inverse() {
    let transformed =
        |transform| Source::radial([0.0; 2], 1.0, &STOPS, Tile::Pad).unwrap().transform(transform);
    let collinear = Transform::from_rows([[1.0, 2.0, 0.0], [2.0, 4.0, 0.0], [0.0, 0.0, 1.0]]);
    for transform in [Transform::scale(0.0, 1.0), Transform::scale(1e-40, 1.0), collinear] {
        assert!(matches!(transformed(transform), Err(Error::SingularTransform)));
    }
    for transform in [Transform::translate(NAN, 0.0), Transform::rotate(f32::INFINITY)] {
        assert!(matches!(transformed(transform), Err(Error::NotFinite(_))));
    }
}

#[test]
fn gradients_without_a_shape() {
    let (p, q, pad) = ([1.0, 2.0], [3.0, 4.0], Tile::Pad);
    for result in [
        Source::linear(p, p, &STOPS, pad),
        Source::linear(p, q, &[], pad),
        Source::radial(p, 0.0, &STOPS, pad),
        Source::conical((p, 1.0), (p, 1.0), &STOPS, pad),
        Source::conical((p, -1.0), (q, 1.0), &STOPS, pad),
        Source::sweep(p, [90.0, 90.0], &STOPS, pad),
    ] {
        assert!(matches!(result, Err(Error::Degenerate(_))), "{result:?}");
    }
    for result in [
        Source::linear(p, [NAN, 0.0], &STOPS, pad),
        Source::linear(p, q, &[Stop::new(NAN, [1.0; 4])], pad),
        Source::linear(p, q, &[Stop::new(0.0, [NAN; 4])], pad),
        Source::radial(p, f32::INFINITY, &STOPS, pad),
        Source::conical(([NAN; 2], 1.0), (q, 2.0), &STOPS, pad),
        Source::sweep(p, [0.0, NAN], &STOPS, pad),
    ] {
        assert!(matches!(result, Err(Error::NotFinite(_))), "{result:?}");
    }
}

#[test]
fn nan_in_a_paint_counts_as_zero() {
    assert_eq!(render(&Paint::new(Source::solid([NAN, 1.0, 0.5, f32::INFINITY])), 1), [[0.0, 1.0, 0.5, 1.0]]);
    assert_eq!(render(&translucent().alpha(NAN), 1), [[0.0; 4]]);
    assert_eq!(render(&translucent().color_matrix([[NAN, NAN, NAN, NAN, 1.0]; 4]), 1), [[1.0; 4]]);
}

#[test]
fn points_at_infinity_still_take_one_of_the_source_s_colours() {
    // This is its own inverse, and the centres of column 2 are on its horizon.
    let horizon = Transform::from_rows([[2.5, 0.0, 0.0], [0.0, 2.5, 0.0], [1.0, 0.0, -2.5]]);
    let image = Image::new(&[u32::MAX; 6], Layout::new(RGBA, 3, 2)).unwrap();
    let stops = [Stop::new(0.0, [1.0; 4]), Stop::new(1.0, [1.0; 4])];
    for transform in [horizon, Transform::scale(1e-38, 1e-30)] {
        for tile in [Tile::Pad, Tile::Repeat, Tile::Reflect] {
            let images = [Filter::Nearest, Filter::Bilinear, Filter::Bicubic]
                .map(|filter| Source::image(image, filter, [tile; 2]));
            for source in images.into_iter().chain([Source::radial([0.0; 2], 1.0, &stops, tile)]) {
                let pixels = render(&Paint::new(source.unwrap().transform(transform).unwrap()), 6);
                assert!(pixels.as_flattened().iter().all(|x| (x - 1.0).abs() < 1e-5), "{tile:?}: {pixels:?}");
            }
        }
    }
}

#[test]
fn an_infinite_pixel_reaches_no_further_than_its_weight() {
    let (bright, grey) = ([f32::INFINITY, 0.0, 0.0, 1.0], [0.5, 0.5, 0.5, 1.0]);
    let pixels = [grey, grey, grey, bright];
    let image = Image::new(&pixels, Layout::new(FLOATS, 2, 2)).unwrap();
    // A mirror image has the same centres, but is not drawn as a sprite.
    let mirror = Transform::scale(-1.0, 1.0).then(Transform::translate(2.0, 0.0));
    for filter in [Filter::Nearest, Filter::Bilinear] {
        for (tile, beyond) in [(Tile::Decal, [0.0; 4]), (Tile::Pad, grey)] {
            let source =
                Source::image(image, filter, [tile, Tile::Decal]).unwrap().transform(mirror).unwrap();
            let want = [[grey, grey, beyond], [bright, grey, beyond], [[0.0; 4]; 3]];
            assert_eq!(render(&Paint::new(source), 3), want.as_flattened(), "{filter:?}, {tile:?}");
        }
    }
}
