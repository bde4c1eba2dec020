//! Gradients and images against their definitions, evaluated in `f64`.

use skvm_blit::{Blitter, Filter, Image, Layout, Paint, Source, Stop, Surface, Tile, Transform};

use crate::{RGBA, STOPS, draw, noise, noisy_pixels, render, worst_difference};

const SIDE: u32 = 29;
const TILES: [Tile; 4] = [Tile::Pad, Tile::Repeat, Tile::Reflect, Tile::Decal];

type Map = fn(f64, f64) -> [f64; 2];

/// Each with its inverse, which was worked out apart from `Transform`.
fn transforms() -> [(Transform, Map); 4] {
    let perspective = Transform::from_rows([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.01, -0.02, 1.0]]);
    [
        (Transform::IDENTITY, |x, y| [x, y]),
        (Transform::translate(5.0, -2.0), |x, y| [x - 5.0, y + 2.0]),
        (
            Transform::scale(2.5, 1.25).then(Transform::rotate(30.0)).then(Transform::translate(9.0, 3.0)),
            |x, y| {
                let (x, y, cos) = (x - 9.0, y - 3.0, 0.75f64.sqrt());
                [(x * cos + y * 0.5) / 2.5, (y * cos - x * 0.5) / 1.25]
            },
        ),
        (perspective, |x, y| [x, y].map(|v| v / (1.0 - 0.01 * x + 0.02 * y))),
    ]
}

/// Checks a source under each transform, on floats and on bytes.
fn check(what: &str, source: &Source, want: impl Fn(f64, f64) -> [f64; 4]) {
    for (transform, inverse) in transforms() {
        let paint = Paint::new(source.clone().transform(transform).unwrap());
        let floats = render(&paint, SIDE);
        for (i, got) in (0..).zip(&floats) {
            let [x, y] = inverse(f64::from(i % SIDE) + 0.5, f64::from(i / SIDE) + 0.5);
            // The point is rounded to floats. That can move it across an edge, or a little way up a steep slope.
            let nudges = [0.0, 1e-6, 1e-4].map(|d| [(d, d), (-d, d), (d, -d), (-d, -d)]);
            let is_close = nudges.as_flattened().iter().any(|(dx, dy)| {
                want(x + dx, y + dy).iter().zip(got).all(|(want, &got)| (want - f64::from(got)).abs() < 5e-4)
            });
            assert!(is_close, "{what} under {transform:?}, at {x}, {y}: {got:?}, not {:?}", want(x, y));
        }
        let blank = vec![[0u8; 4]; floats.len()];
        let bytes = draw(&blank, Layout::new(RGBA, SIDE, SIDE), |mut blitter, surface| {
            blitter.fill(surface, &paint).unwrap()
        });
        let rounded: Vec<_> = floats.iter().map(|color| color.map(|x| (x * 255.0).round() as u8)).collect();
        assert!(worst_difference(&bytes, &rounded) <= 1, "{what} under {transform:?}, on bytes");
    }
}

fn gradient(stops: &[Stop], tile: Tile, t: f64) -> [f64; 4] {
    let t = match tile {
        Tile::Repeat => t.rem_euclid(1.0),
        Tile::Reflect => 1.0 - (t.rem_euclid(2.0) - 1.0).abs(),
        Tile::Decal if !(0.0..=1.0).contains(&t) => return [0.0; 4],
        _ => t,
    };
    let passed = stops.iter().take_while(|stop| f64::from(stop.position) <= t).count();
    let (from, to) = (stops[passed.max(1) - 1], stops[passed.min(stops.len() - 1)]);
    let share = if from == to {
        0.0
    } else {
        (t - f64::from(from.position)) / f64::from(to.position - from.position)
    };
    let [r, g, b, a] =
        [0, 1, 2, 3].map(|i| f64::from(from.color[i]) * (1.0 - share) + f64::from(to.color[i]) * share);
    [r * a, g * a, b * a, a]
}

#[test]
fn linear_radial_and_sweep_gradients() {
    let opaque = STOPS.map(|Stop { position, color: [r, g, b, _], .. }| Stop::new(position, [r, g, b, 1.0]));
    for (tile, stops) in TILES.into_iter().flat_map(|tile| [(tile, STOPS), (tile, opaque)]) {
        let color = |t| gradient(&stops, tile, t);
        let linear = Source::linear([4.0, 2.0], [10.0, 10.0], &stops, tile).unwrap();
        check("linear", &linear, |x, y| color(((x - 4.0) * 6.0 + (y - 2.0) * 8.0) / 100.0));
        let radial = Source::radial([8.0, 6.0], 7.0, &stops, tile).unwrap();
        check("radial", &radial, |x, y| color((x - 8.0).hypot(y - 6.0) / 7.0));
        let sweep = Source::sweep([8.0, 6.0], [40.0, 170.0], &stops, tile).unwrap();
        check("sweep", &sweep, |x, y| {
            color(((y - 6.0).atan2(x - 8.0).to_degrees().rem_euclid(360.0) - 40.0) / 130.0)
        });
    }
}

#[test]
fn a_gradient_can_interpolate_premultiplied_colour() {
    let many =
        Vec::from_iter((0..20u8).map(|i| Stop::new(f32::from(i) / 19.0, STOPS[usize::from(i % 3)].color)));
    for (stops, tile) in
        [(&STOPS[..], Tile::Pad), (&STOPS, Tile::Decal), (&STOPS[..1], Tile::Pad), (&many, Tile::Repeat)]
    {
        let source = Source::linear([2.0, 0.0], [26.0, 0.0], stops, tile).unwrap();
        // Each channel, premultiplied, is an opaque gradient of its own.
        let channels = [0, 1, 2, 3].map(|i| {
            let level = |color: [f32; 4]| if i == 3 { color[3] } else { color[i] * color[3] };
            Vec::from_iter(
                stops.iter().map(|stop| Stop::new(stop.position, [level(stop.color), 0.0, 0.0, 1.0])),
            )
        });
        check("premultiplied", &source.interpolate_premultiplied().interpolate_premultiplied(), |x, _| {
            channels.each_ref().map(|stops| gradient(stops, tile, (x - 2.0) / 24.0)[0])
        });
    }
}

#[test]
fn conical_gradients_of_every_kind() {
    for (what, start, end) in [
        ("nested", ([9.0, 8.0], 2.0), ([11.0, 9.0], 9.0)),
        ("shrinking", ([11.0, 9.0], 9.0), ([9.0, 8.0], 2.0)),
        ("concentric", ([9.0, 8.0], 2.0), ([9.0, 8.0], 6.0)),
        ("apart", ([4.0, 5.0], 1.0), ([14.0, 9.0], 4.0)),
        ("touching", ([6.0, 5.0], 0.0), ([9.0, 9.0], 5.0)),
        ("touching and shrinking", ([9.0, 9.0], 5.0), ([6.0, 5.0], 0.0)),
        ("apart and shrinking", ([14.0, 9.0], 4.0), ([4.0, 5.0], 1.0)),
        ("overlapping", ([8.0, 9.0], 4.0), ([11.0, 7.0], 5.0)),
        ("nearly touching", ([6.0, 5.0], 1.0), ([9.0, 9.0], 6.01)),
        ("a strip", ([4.0, 5.0], 3.0), ([14.0, 9.0], 3.0f32)),
    ] {
        let [x0, y0, r0, x1, y1, r1] =
            [start.0[0], start.0[1], start.1, end.0[0], end.0[1], end.1].map(f64::from);
        for tile in [Tile::Pad, Tile::Reflect] {
            check(what, &Source::conical(start, end, &STOPS, tile).unwrap(), |x, y| {
                let (x, y, dx, dy, dr) = (x - x0, y - y0, x1 - x0, y1 - y0, r1 - r0);
                let (a, b, c) =
                    (dx * dx + dy * dy - dr * dr, x * dx + y * dy + r0 * dr, x * x + y * y - r0 * r0);
                let roots = [1.0, -1.0].map(|sign| {
                    if a == 0.0 { c / (2.0 * b) } else { (b + sign * (b * b - a * c).sqrt()) / a }
                });
                let t = roots.into_iter().filter(|t| r0 + t * dr >= 0.0).reduce(f64::max);
                t.map_or([0.0; 4], |t| gradient(&STOPS, tile, t))
            });
        }
    }
}

const RED_TO_BLUE: [Stop; 2] = [Stop::new(0.0, [1.0, 0.0, 0.0, 1.0]), Stop::new(1.0, [0.0, 0.0, 1.0, 1.0])];

type Circle = ([f32; 2], f32);

/// The pixels of a 17×17 conical gradient, whose middle one has its centre at (8.5, 8.5).
fn conical_pixels(blitter: &mut Blitter, start: Circle, end: Circle, tile: Tile) -> [[[u8; 4]; 17]; 17] {
    let mut pixels = [[[0; 4]; 17]; 17];
    let mut surface = Surface::new(pixels.as_flattened_mut(), Layout::new(RGBA, 17, 17)).unwrap();
    blitter
        .fill(&mut surface, &Paint::new(Source::conical(start, end, &RED_TO_BLUE, tile).unwrap()))
        .unwrap();
    pixels
}

#[test]
fn nested_circles_leave_no_hole_at_the_focal_point() {
    let blitter = &mut Blitter::new();
    let small = (0..12).flat_map(|inner| (21..33).map(move |outer| [inner as f32, outer as f32]));
    for radii in small.chain([[17221.0, 21273.0], [0.1, 0.7], [3e-20, 7e-20], [1e30, 3e30]]) {
        // Each centre is as far from the focal point as its radius times `lean`.
        for lean in [[0.0, 0.0], [0.5, 0.0], [-0.25, 0.625], [0.59, -0.79]] {
            let [inner, outer] = radii.map(|radius| (lean.map(|lean: f32| 8.5 + lean * radius), radius));
            for (start, end, inmost) in [(inner, outer, [255, 0, 0, 255]), (outer, inner, [0, 0, 255, 255])] {
                let pixels = conical_pixels(blitter, start, end, Tile::Pad);
                assert!(pixels.as_flattened().iter().all(|pixel| pixel[3] == 255), "{start:?} to {end:?}");
                // Beside a centre of 8.5, the tiniest radii are below the precision of a float.
                if radii[1] > 1e-3 {
                    assert_eq!(pixels[8][8], inmost, "{start:?} to {end:?}");
                }
            }
        }
    }
}

#[test]
fn a_decal_that_ends_in_a_point_draws_that_point() {
    let blitter = &mut Blitter::new();
    let point = ([8.5, 8.5], 0.0);
    for radius in (7..90).map(|tenths| tenths as f32 * 0.3) {
        for center in [[8.5, 8.5], [9.5, 8.5], [7.3, 9.1]] {
            let circle = (center, radius);
            assert_eq!(
                conical_pixels(blitter, point, circle, Tile::Decal)[8][8],
                [255, 0, 0, 255],
                "{circle:?}"
            );
            assert_eq!(
                conical_pixels(blitter, circle, point, Tile::Decal)[8][8],
                [0, 0, 255, 255],
                "{circle:?}"
            );
        }
    }
}

#[test]
fn a_cone_has_no_hole_along_its_axis() {
    let blitter = &mut Blitter::new();
    for (near, far) in [(1.0, 30.0), (1000.0, 1300.0), (17221.0, 21273.0)] {
        // The apex is at x = 0.25, and the radius is 0.3 of the distance from it.
        let [start, end] = [near, far].map(|distance: f32| ([0.25 + distance, 8.5], 0.3 * distance));
        for (start, end) in [(start, end), (end, start)] {
            let pixels = conical_pixels(blitter, start, end, Tile::Pad);
            assert_eq!(pixels[8].map(|pixel| pixel[3]), [255; 17], "{start:?} to {end:?}");
            assert_eq!(pixels[0].map(|pixel| pixel[3]), [0; 17], "{start:?} to {end:?}");
        }
    }
}

#[test]
fn any_number_of_stops_with_hard_edges() {
    for count in [1, 2, 5, 17, 18, 33, 34, 200] {
        let bytes = noise(count as u64, 5 * count);
        let stop = |bytes: &[u8]| {
            Stop::new(f32::from(bytes[0] / 8) / 31.0, [1, 2, 3, 4].map(|i| f32::from(bytes[i]) / 255.0))
        };
        let mut stops: Vec<_> = bytes.chunks(5).map(stop).collect();
        stops.sort_by(|x, y| x.position.total_cmp(&y.position));
        let source = Source::linear([2.0, 0.0], [18.0, 0.0], &stops, Tile::Pad).unwrap();
        check(&format!("{count} stops"), &source, |x, _| gradient(&stops, Tile::Pad, (x - 2.0) / 16.0));
    }
}

#[test]
fn unsorted_stops_are_raised_and_a_hard_edge_takes_the_later_colour() {
    let [red, green, blue] = [[1.0, 0.0, 0.0, 1.0], [0.0, 1.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0]];
    let stops = [Stop::new(-3.0, red), Stop::new(0.5, red), Stop::new(0.2, green), Stop::new(7.0, blue)];
    let source = Source::linear([0.5, 0.0], [4.5, 0.0], &stops, Tile::Pad).unwrap();
    assert_eq!(render(&Paint::new(source), 5)[..5], [red, red, green, [0.0, 0.5, 0.5, 1.0], blue]);
}

/// The pixel that an index names, and its weight for a point.
fn taps(filter: Filter, tile: Tile, size: i64, position: f64) -> impl Iterator<Item = (usize, f64)> {
    (-2..=2).filter_map(move |offset| {
        let i = position.floor() as i64 + offset;
        let d = (i as f64 + 0.5 - position).abs();
        let weight = match filter {
            Filter::Nearest => f64::from(offset == 0),
            Filter::Bilinear => (1.0 - d).max(0.0),
            _ if d < 1.0 => (7.0 * d.powi(3) - 12.0 * d * d + 16.0 / 3.0) / 6.0,
            _ if d < 2.0 => (-7.0 / 3.0 * d.powi(3) + 12.0 * d * d - 20.0 * d + 32.0 / 3.0) / 6.0,
            _ => 0.0,
        };
        let i = match tile {
            Tile::Pad => i.clamp(0, size - 1),
            Tile::Repeat => i.rem_euclid(size),
            Tile::Reflect => i.rem_euclid(2 * size).min((-1 - i).rem_euclid(2 * size)),
            _ => (0..size).contains(&i).then_some(i)?,
        };
        Some((i as usize, weight))
    })
}

#[test]
fn images_with_every_filter_and_tile() {
    for (width, height) in [(7, 5), (1, 2), (40, 40)] {
        let stride = width as usize + 3;
        let pixels = noisy_pixels(1, stride * (height as usize - 1) + width as usize);
        let image = Image::new(&pixels, Layout::new(RGBA, width, height).row_stride(4 * stride)).unwrap();
        for filter in [Filter::Nearest, Filter::Bilinear, Filter::Bicubic] {
            for tiles in [[0, 0], [1, 2], [2, 3], [3, 0], [0, 1]].map(|pair| pair.map(|i| TILES[i])) {
                check(
                    &format!("{width}×{height} {filter:?} {tiles:?}"),
                    &Source::image(image, filter, tiles).unwrap(),
                    |x, y| {
                        let mut sum = [0.0; 4];
                        for (row, row_weight) in taps(filter, tiles[1], height.into(), y) {
                            for (column, weight) in taps(filter, tiles[0], width.into(), x) {
                                (0..4).for_each(|i| {
                                    sum[i] += f64::from(pixels[row * stride + column][i]) / 255.0
                                        * weight
                                        * row_weight
                                });
                            }
                        }
                        sum.map(|x| x.min(sum[3]).clamp(0.0, 1.0))
                    },
                );
            }
        }
    }
}
