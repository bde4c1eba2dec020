//! Each feature of sampling, with values worked out on paper.

use skvm::image::AddressMode::*;
use skvm::image::Filter::{Linear, Nearest};
use skvm::image::{Border, CompareOp, Dim, FilterReduction, ImageLayout, Lookup, Sampler, Swizzle};
use skvm::pixel::Format;

use crate::{assert_near, floats, probe, reds};

const SQUARE: [f32; 4] = [1.0, 2.0, 4.0, 8.0];

fn square(format: Format) -> ImageLayout {
    ImageLayout::new(format, Dim::D2, [2, 2, 1])
}

fn sample_square<T: bytemuck::Pod>(
    layout: ImageLayout,
    texels: &[T],
    sampler: Sampler,
    at: &[[f32; 2]],
) -> Vec<[u32; 4]> {
    probe(&layout, texels, at, |image, at| image.sample(&sampler, Lookup::at(at)))
}

/// An image of 16×16 whose texels each hold the number of their level.
pub fn pyramid(dim: Dim) -> (ImageLayout, Vec<f32>) {
    let layout = ImageLayout::new(Format::R32_SFLOAT, dim, [16, 16, 1]).levels(5);
    let texels = (0..5).flat_map(|i| vec![i as f32; layout.level(i).unwrap().bytes().len() / 4]).collect();
    (layout, texels)
}

fn trilinear() -> Sampler {
    Sampler::new().filter(Linear).mipmap(Linear)
}

#[test]
fn address_modes() {
    let layout = ImageLayout::new(Format::R32_SFLOAT, Dim::D1, [4, 1, 1]);
    // The centres of texels -6, -2, -1, 4, 5 and 9.
    let at = [-6.0, -2.0, -1.0, 4.0, 5.0, 9.0].map(|x| [(x + 0.5) / 4.0]);
    for (mode, want) in [
        (Repeat, [4.0, 4.0, 8.0, 1.0, 2.0, 2.0]),
        (MirroredRepeat, [4.0, 2.0, 1.0, 8.0, 4.0, 2.0]),
        (ClampToEdge, [1.0, 1.0, 1.0, 8.0, 8.0, 8.0]),
        (ClampToBorder, [0.0; 6]),
        (MirrorClampToEdge, [8.0, 2.0, 1.0, 8.0, 8.0, 8.0]),
    ] {
        for filter in [Nearest, Linear] {
            let sampler = Sampler::new().filter(filter).address(mode);
            assert_eq!(
                reds(probe(&layout, &SQUARE, &at, |image, at| image.sample(&sampler, Lookup::at(at)))),
                want
            );
        }
    }
}

#[test]
fn borders_take_the_images_format() {
    let outside = |format, border| {
        sample_square(
            square(format),
            &[7u32; 16],
            Sampler::new().address(ClampToBorder).border(border),
            &[[2.0, 0.5]],
        )
    };
    assert_eq!(floats(outside(Format::B8G8R8A8_SRGB, Border::TransparentBlack)), [[0.0; 4]]);
    assert_eq!(floats(outside(Format::R16G16B16A16_SFLOAT, Border::OpaqueBlack)), [[0.0, 0.0, 0.0, 1.0]]);
    assert_eq!(floats(outside(Format::R8G8_SNORM, Border::OpaqueWhite)), [[1.0, 1.0, 0.0, 1.0]]);
    assert_eq!(outside(Format::R8G8B8A8_SINT, Border::OpaqueWhite), [[1; 4]]);
    assert_eq!(outside(Format::R32G32B32A32_UINT, Border::Custom([5, 6, 7, 8])), [[5, 6, 7, 8]]);
}

#[test]
fn reductions_ignore_texels_with_no_weight() {
    let at = [[0.5, 0.5], [0.75, 0.375], [0.25, 0.25]];
    for (reduction, want) in [
        (FilterReduction::Average, [3.75, 3.5, 1.0]),
        (FilterReduction::Min, [1.0, 2.0, 1.0]),
        (FilterReduction::Max, [8.0, 8.0, 1.0]),
    ] {
        assert_eq!(
            reds(sample_square(square(Format::R32_SFLOAT), &SQUARE, trilinear().reduction(reduction), &at)),
            want
        );
    }
}

#[test]
fn unnormalized_coordinates_count_texels() {
    let sampler = trilinear().address(ClampToEdge).unnormalized();
    let at = [[0.5, 1.5], [1.0, 0.5], [300.0, 300.0]];
    assert_eq!(reds(sample_square(square(Format::R32_SFLOAT), &SQUARE, sampler, &at)), [4.0, 1.5, 8.0]);
}

#[test]
fn flat_bytes_filter_to_exactly_what_a_fetch_gives() {
    let at: Vec<_> = (0..50).map(|i| [i as f32 * 0.037, i as f32 * 0.011]).collect();
    let sample =
        |sampler| sample_square(square(Format::R8G8B8A8_UNORM), &[[255u8, 0, 1, 77]; 4], sampler, &at);
    assert_eq!(sample(trilinear()), sample(Sampler::new()));
    assert_eq!(floats(sample(trilinear()))[9][..2], [1.0, 0.0]);
}

#[test]
fn flat_floats_filter_to_exactly_what_a_fetch_gives() {
    let at: Vec<_> = (0..400).map(|i| [i as f32 * 0.003_71, i as f32 * 0.011_3]).collect();
    // Mantissas that are all ones, just over a power of two, and exactly one; and an infinity.
    let (halves, singles) =
        ([0x3BFFu16, 0xBC01, 0x0400, 0x7C00], [0x3F7F_FFFFu32, 0xBF80_0001, 1, 0x7F80_0000]);
    for mode in [Repeat, ClampToEdge] {
        let [filtered, nearest] = [trilinear(), Sampler::new()].map(|sampler| {
            [
                sample_square(square(Format::R16G16B16A16_SFLOAT), &[halves; 4], sampler.address(mode), &at),
                sample_square(square(Format::R32G32B32A32_SFLOAT), &[singles; 4], sampler.address(mode), &at),
            ]
        });
        assert_eq!(filtered, nearest);
    }
}

#[test]
fn what_follows_a_row_in_memory_has_no_effect() {
    let (layout, texels) = (square(Format::R32_SFLOAT).row_stride(12), [1.0, 2.0, f32::NAN, 4.0, 8.0]);
    let at = [[0.75, 0.25], [0.9, 0.5], [7.0, 7.0]];
    assert_eq!(reds(sample_square(layout, &texels, trilinear().address(ClampToEdge), &at)), [2.0, 5.0, 8.0]);
}

#[test]
fn the_logarithm_is_as_close_as_documented() {
    let (layout, texels) = pyramid(Dim::D2);
    let lengths: Vec<_> = (-640..640).map(|i| [(i as f32 / 64.0).exp2()]).collect();
    let got = reds(probe(&layout, &texels, &lengths, |image, [length]| {
        let (long, zero) = (length / 16.0, length.builder().f32(0.0));
        let lookup = Lookup::at([zero; 2]).gradients([long, zero], [zero; 2]);
        [image.level_of_detail(&trilinear(), lookup)[1].as_u32(); 4]
    }));
    let want: Vec<_> = (-640..640).map(|i| i as f32 / 64.0).collect();
    assert_near(&got, &want, 0.004);
    assert!(got.iter().step_by(64).eq(want.iter().step_by(64)), "powers of two are exact");
}

#[test]
fn each_lane_can_read_any_of_sixteen_levels() {
    let layout = ImageLayout::new(Format::R32_SFLOAT, Dim::D1, [1 << 15, 1, 1]).levels(16);
    let texels: Vec<_> = (0..16).flat_map(|level| vec![level as f32; 1 << (15 - level)]).collect();
    let levels = [15.0, 0.5, 7.5, 8.0, 14.25, 6.75, 8.5, 3.0];
    let got = probe(&layout, &texels, &levels.map(|level| [0.3, level]), |image, [u, level]| {
        image.sample(&trilinear(), Lookup::at([u]).level(level))
    });
    assert_eq!(reds(got), levels);
}

#[test]
fn srgb_filters_as_documented() {
    let texels: Vec<[u8; 4]> = (0..=255).map(|x| [x, 255 - x, x / 16, x]).collect();
    let exact = |x: usize, component: usize| match f64::from(texels[x.min(255)][component]) / 255.0 {
        alpha if component == 3 => alpha,
        dark @ ..=0.04045 => dark / 12.92,
        light => ((light + 0.055) / 1.055).powf(2.4),
    };
    let layout = ImageLayout::new(Format::R8G8B8A8_SRGB, Dim::D2, [256, 1, 1]);
    let past_centres = |by: f32| Vec::from_iter((0..256).map(|x| [(x as f32 + 0.5 + by) / 256.0, 0.5]));
    let sample = |sampler: Sampler, by| {
        sample_square(layout.clone(), &texels, sampler.address(ClampToEdge), &past_centres(by))
    };
    for weight in [0.0, 1.0 / 1024.0, 0.375] {
        for (x, texel) in floats(sample(trilinear(), weight)).into_iter().enumerate() {
            for (component, got) in texel.map(f64::from).into_iter().enumerate() {
                let [left, right] = [x, x + 1].map(|x| exact(x, component));
                let want = left + (right - left) * f64::from(weight);
                assert!((got - want).abs() <= 2e-5 * want, "{got} is not {want}, {weight} past texel {x}");
            }
        }
    }
    let fetched = sample(Sampler::new(), 0.0);
    assert_eq!(floats(fetched.clone())[255], [1.0, 0.0, f32::from_bits(fetched[15][0]), 1.0]);
    for rounding in [-1e-4, 0.0, 1e-4] {
        assert_eq!(sample(trilinear(), rounding), fetched);
    }
}

#[test]
fn srgb_is_decoded_before_filtering_and_integers_are_not_filtered() {
    let texels = [0u8, 255, 0, 255];
    assert_eq!(reds(sample_square(square(Format::R8_SRGB), &texels, trilinear(), &[[0.5, 0.5]])), [0.5]);
    assert_eq!(sample_square(square(Format::R8_UINT), &texels, trilinear(), &[[0.6, 0.5]]), [[255, 0, 0, 1]]);
}

#[test]
fn swizzles_and_stencil_views() {
    let layout =
        square(Format::R8G8_UINT).swizzle([Swizzle::Green, Swizzle::One, Swizzle::Red, Swizzle::Zero]);
    assert_eq!(sample_square(layout, &[[3u8, 4]; 4], Sampler::new(), &[[0.0; 2]]), [[4, 1, 3, 0]]);
    let (layout, texels) = (square(Format::D24_UNORM_S8_UINT), [0x2AFF_FFFFu32; 4]);
    assert_eq!(reds(sample_square(layout.clone(), &texels, trilinear(), &[[0.0; 2]])), [1.0]);
    assert_eq!(sample_square(layout.stencil(), &texels, trilinear(), &[[0.0; 2]]), [[42, 0, 0, 1]]);
}

#[test]
fn depth_is_compared_before_filtering() {
    use CompareOp::*;
    for (compare, want) in [
        (Never, 0.0),
        (Less, 0.5),
        (Equal, 0.25),
        (LessOrEqual, 0.75),
        (Greater, 0.25),
        (NotEqual, 0.75),
        (GreaterOrEqual, 0.5),
        (Always, 1.0),
    ] {
        let got = probe(&square(Format::D32_SFLOAT), &SQUARE, &[[0.5, 2.0]], |image, [u, depth]| {
            image.sample(&trilinear().compare(compare), Lookup::at([u, u]).compare(depth))
        });
        assert_eq!(reds(got), [want], "{compare:?}");
    }
    // A fixed-point format clamps the reference, so 2 is no farther than the farthest depth.
    let got = probe(&square(Format::D16_UNORM), &[u16::MAX; 4], &[[0.5, 2.0]], |image, [u, depth]| {
        image.sample(&Sampler::new(), Lookup::at([u, u]).compare(depth))
    });
    assert_eq!(reds(got), [1.0]);
}

#[test]
fn gathers_go_round_from_the_bottom_left() {
    let (layout, texels) = (square(Format::R32G32_SFLOAT), SQUARE.map(|x| [x, -x]));
    let sampler = Sampler::new();
    let green =
        probe(&layout, &texels, &[[0.5; 2], [0.0; 2]], |image, at| image.gather(&sampler, Lookup::at(at), 1));
    assert_eq!(floats(green), [[-4.0, -8.0, -2.0, -1.0], [-2.0, -1.0, -4.0, -8.0]]);
    let tested = probe(&layout, &texels, &[[0.5, 3.0]], |image, [u, depth]| {
        image.gather(&sampler, Lookup::at([u, u]).compare(depth), 0)
    });
    assert_eq!(floats(tested), [[1.0, 1.0, 0.0, 0.0]]);
}

#[test]
fn the_longer_gradient_picks_the_level() {
    let (layout, texels) = pyramid(Dim::D2);
    // In texels: 4 along x; 3 and 4, which make 5; and too short and too long for any level.
    let gradients =
        [[4.0, 0.0, 0.0, 1.0], [1.0, 0.0, 3.0, -4.0], [0.0; 4], [1e30; 4]].map(|g| g.map(|x| x / 16.0));
    let levels = |sampler: Sampler| {
        reds(probe(&layout, &texels, &gradients, |image, [a, b, c, d]| {
            image.sample(&sampler, Lookup::at([a, b]).gradients([a, b], [c, d]))
        }))
    };
    assert_near(&levels(trilinear()), &[2.0, 2.322, 0.0, 4.0], 0.004);
    assert_eq!(levels(trilinear().mipmap(Nearest).lod_bias(0.25)), [2.0, 3.0, 0.0, 4.0]);
    assert_near(&levels(trilinear().lod_range(0.5, 2.25)), &[2.0, 2.25, 0.5, 2.25], 0.0);
}

#[test]
fn bias_comes_before_the_limits() {
    let (layout, texels) = pyramid(Dim::D2);
    let inputs = [[1.0, 0.5, 0.0], [1.0, -3.0, 0.25], [9.0, 0.0, 0.0]];
    let got = probe(&layout, &texels, &inputs, |image, [level, bias, min]| {
        let (sampler, lookup) =
            (trilinear().lod_bias(1.0), Lookup::at([min, min]).level(level).bias(bias).min_level(min));
        let [read, lambda] = image.level_of_detail(&sampler, lookup);
        [image.sample(&sampler, lookup)[0], read.as_u32(), lambda.as_u32(), min.as_u32()]
    });
    assert_eq!(floats(got), [[2.5, 2.5, 2.5, 0.0], [0.25, 0.25, -1.0, 0.25], [4.0, 4.0, 10.0, 0.0]]);
}

#[test]
fn quads_give_implicit_levels() {
    let (layout, texels) = pyramid(Dim::D2);
    let quad = |dx: f32, dy: f32| [[0.5, 0.5], [0.5 + dx, 0.5], [0.5, 0.5 + dy], [0.5 + dx, 0.5 + dy]];
    // The last lane has no neighbours, so it magnifies.
    let at = [&quad(0.125, 0.0625)[..], &quad(0.0, -0.5), &[[0.5, 0.5]]].concat();
    let got =
        probe(&layout, &texels, &at, |image, at| image.sample(&trilinear(), Lookup::at(at).implicit_level()));
    assert_eq!(reds(got), [1.0, 1.0, 1.0, 1.0, 3.0, 3.0, 3.0, 3.0, 0.0]);
}

#[test]
fn cube_gradients_are_measured_on_the_face() {
    let (layout, texels) = pyramid(Dim::Cube);
    // At a distance of 2 a face is 4 wide, so a step of 1 is 4 texels. A step along the ray goes nowhere.
    // Halfway to the edge, a step of 1 outward moves the point as a step of a half inward would.
    let inputs =
        [[0.0, -2.0, 0.0, 0.0, 0.0, 1.0], [1.0, 0.5, 2.0, 2.0, 1.0, 4.0], [-2.0, 1.0, 0.0, -1.0, 0.0, 0.0]];
    let got = probe(&layout, &texels, &inputs, |image, [x, y, z, dx, dy, dz]| {
        image.sample(&trilinear(), Lookup::at([x, y, z]).gradients([dx, dy, dz], [dx, dy, dz]))
    });
    assert_eq!(reds(got), [2.0, 0.0, 1.0]);
}

#[test]
fn cubes_are_seamless() {
    let layout = ImageLayout::new(Format::R32_SFLOAT, Dim::Cube, [2, 2, 1]);
    let texels = [1.0f32, 2.0, 4.0, 8.0, 16.0, 32.0].map(|face| [face; 4]);
    let at = [[3.0, 0.0, 0.0], [0.0, 0.0, -0.1], [1.0, 1.0, 0.0], [0.0, -1.0, 1.0], [-1.0, -1.0, -1.0]];
    let got = probe(&layout, &texels, &at, |image, at| image.sample(&trilinear(), Lookup::at(at)));
    assert_near(&reds(got), &[1.0, 32.0, 2.5, 12.0, 14.0], 1e-5);
}

#[test]
fn anisotropy_averages_along_the_long_axis_of_a_finer_level() {
    let (layout, mut texels) = pyramid(Dim::D2);
    texels[..256].iter_mut().zip(0..).for_each(|(texel, i)| *texel = ((i % 16) * (i % 16)) as f32);
    let sample = |most: f32| {
        // Four texels by one, around x = 8.5: lookups at 7.3, 8.1, 8.9 and 9.7.
        reds(probe(&layout, &texels, &[[8.5 / 16.0, 0.25, 0.0625, 0.0]], |image, [u, long, short, zero]| {
            image.sample(
                &Sampler::new().anisotropy(most),
                Lookup::at([u, u]).gradients([zero, short], [long, zero]),
            )
        }))
    };
    assert_near(&sample(16.0), &[(49.0 + 64.0 + 64.0 + 81.0) / 4.0], 1e-4);
    assert_eq!((sample(2.0), sample(1.0)), (vec![1.0], vec![2.0]));
}

#[test]
fn wild_operands_read_some_texel() {
    let wild = [f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, -1e-30, 0.0, 3e9];
    let inputs: Vec<_> = wild.iter().flat_map(|&x| wild.map(|y| [x, y])).collect();
    for (dim, depth) in [(Dim::D2, 1), (Dim::D3, 5), (Dim::Cube, 1)] {
        let layout = ImageLayout::new(Format::R8G8B8A8_UNORM, dim, [5, 5, depth]).levels(3);
        let white = vec![255u8; layout.byte_size().unwrap()];
        for mode in [Repeat, MirroredRepeat, ClampToEdge, ClampToBorder, MirrorClampToEdge] {
            for sampler in
                [Sampler::new(), trilinear(), trilinear().anisotropy(8.0), trilinear().unnormalized()]
            {
                let got = probe(&layout, &white, &inputs, |image, [x, y]| {
                    let lookup =
                        Lookup::at([x, y, y]).layer(y).gradients([x, y, x], [y, y, x]).bias(x).min_level(y);
                    image.sample(&sampler.address(mode).border(Border::OpaqueWhite), lookup)
                });
                assert_eq!(floats(got), [[1.0; 4]; 64], "{dim:?}, {mode:?}, {sampler:?}");
            }
        }
    }
}

#[test]
fn an_infinity_stays_out_of_lookups_that_do_not_read_it() {
    let (layout, texels) =
        (square(Format::R32_SFLOAT).levels(2), [1.0, f32::INFINITY, 2.0, 3.0, f32::INFINITY]);
    // The first lane takes the nearest texel of the first level. The second needs both levels.
    let got = probe(&layout, &texels, &[[0.4, 0.0], [0.75, 0.5]], |image, [u, level]| {
        image
            .sample(&trilinear().mag_filter(Nearest), Lookup::at([u, u]).level(level))
            .map(|x| x.min(f32::INFINITY.to_bits()))
    });
    assert_eq!(reds(got)[0], 1.0);
}

#[test]
fn an_infinite_texel_counts_only_where_it_has_weight() {
    const INFINITY: f32 = f32::INFINITY;
    let (layout, texels) =
        (square(Format::R32_SFLOAT).levels(2), [1.0, INFINITY, INFINITY, INFINITY, INFINITY]);
    // The finite centre, an infinite one, halfway between them and across the edge, and toward the second level.
    let at = [[0.25, 0.0], [0.75, 0.0], [0.5, 0.0], [0.0, 0.0], [0.25, 0.5]];
    let got = probe(&layout, &texels, &at, |image, [u, level]| {
        image.sample(&trilinear(), Lookup::at([u, u]).level(level))
    });
    assert_eq!(reds(got), [1.0, INFINITY, INFINITY, INFINITY, INFINITY]);

    let extremes = [f32::MIN, f32::MAX, f32::MIN, f32::MAX];
    assert_eq!(reds(sample_square(square(Format::R32_SFLOAT), &extremes, trilinear(), &[[0.5; 2]])), [0.0]);
}

#[test]
fn an_infinite_row_or_plane_counts_only_where_it_has_weight() {
    const ONE: u16 = 0x3C00;
    const INFINITY: u16 = 0x7C00;
    // Only the first row of the first plane is finite.
    let texels = [ONE, ONE, INFINITY, INFINITY, INFINITY, INFINITY, INFINITY, INFINITY].map(|x| [x; 2]);
    let layout = ImageLayout::new(Format::R16G16_SFLOAT, Dim::D3, [2, 2, 2]);
    let at = [[0.25, 0.25], [0.75, 0.25], [0.25, 0.75], [0.75, 0.75], [0.26, 0.25], [0.25, 0.26]];
    for mode in [Repeat, MirroredRepeat, ClampToEdge, ClampToBorder, MirrorClampToEdge] {
        let got = reds(probe(&layout, &texels, &at, |image, [v, w]| {
            image.sample(&trilinear().address(mode), Lookup::at([v.builder().f32(0.5), v, w]))
        }));
        assert_eq!((got[0], &got[1..]), (1.0, &[f32::INFINITY; 5][..]), "{mode:?}");
    }
}

#[test]
fn one_unlike_texel_shows_in_flat_srgb() {
    for (unlike, share) in [0.5625, 0.1875, 0.1875, 0.0625].into_iter().enumerate() {
        for component in 0..4 {
            let mut texels = [[0u8; 4]; 4];
            texels[unlike][component] = 255;
            let got =
                floats(sample_square(square(Format::R8G8B8A8_SRGB), &texels, trilinear(), &[[0.375; 2]]));
            assert_near(&got[0], &[0, 1, 2, 3].map(|i| if i == component { share } else { 0.0 }), 1e-6);
        }
    }
    let sample =
        |sampler| sample_square(square(Format::R8G8B8A8_SRGB), &[[200u8, 3, 77, 9]; 4], sampler, &[[0.4; 2]]);
    assert_eq!(sample(trilinear()), sample(Sampler::new()));
}
