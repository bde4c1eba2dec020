use skvm::Builder;
use skvm::pixel::{Color, Hsla, linear_to_srgb, srgb_to_linear};

use crate::{FLOATS, map_colors, noise, reference};

fn assert_close(got: &[[f32; 4]], want: &[[f32; 4]]) {
    for (got, want) in got.iter().zip(want) {
        assert!((0..4).all(|i| (got[i] - want[i]).abs() < 1e-5), "{got:?}, not {want:?}");
    }
}

#[test]
fn premultiply_and_unpremultiply_vanish_at_alpha_one() {
    let added = |alpha: Option<f32>, f: fn(Color) -> Color| {
        let b = Builder::new();
        let color = FLOATS.load_color(b.varying(16));
        let color = Color { a: alpha.map_or(color.a, |a| b.f32(a)), ..color };
        let _ = f(color);
        b.to_string().matches("_f32").count()
    };
    assert_eq!(added(Some(1.0), |color| color.premultiply()), 0);
    assert_eq!(added(Some(1.0), |color| color.unpremultiply()), 0);
    assert_eq!(added(None, |color| color.premultiply()), 3);
    assert_eq!(added(None, |color| color.unpremultiply()), 5);
}

#[test]
fn unpremultiply_undoes_premultiply_unless_alpha_is_too_small() {
    let colors = [[0.2, 0.4, 1.0, 0.5], [0.2, 0.4, 1.0, 0.0], [0.2, 0.4, 1.0, 1e-40]];
    assert_close(
        &map_colors(&colors, |color| color.premultiply()),
        &[[0.1, 0.2, 0.5, 0.5], [0.0; 4], [0.0; 4]],
    );
    assert_close(
        &map_colors(&colors, |color| color.premultiply().unpremultiply()),
        &[colors[0], [0.0; 4], [0.0; 4]],
    );
}

#[test]
fn an_alpha_is_too_small_whatever_its_sign() {
    let colors = [-0.0, -1e-40, f32::NAN].map(|alpha| [0.0, 0.4, -1.0, alpha]);
    let straight = map_colors(&colors, |color| Color { a: color.r, ..color.unpremultiply() });
    assert_eq!(straight, [[0.0; 4]; 3]);
}

#[test]
fn hsl_of_known_colours() {
    let (rgb, hsl): (Vec<_>, Vec<_>) = [
        ([1.0, 0.0, 0.0, 1.0], [0.0, 1.0, 0.5, 1.0]),
        ([0.0, 0.5, 0.0, 0.3], [1.0 / 3.0, 1.0, 0.25, 0.3]),
        ([0.4, 0.2, 0.6, 1.0], [0.75, 0.5, 0.4, 1.0]),
        ([1.0, 0.5, 0.75, 1.0], [11.0 / 12.0, 1.0, 0.75, 1.0]),
        ([1.0, 1.0, 1.0, 1.0], [0.0, 0.0, 1.0, 1.0]),
        ([0.0, 0.0, 0.0, 1.0], [0.0, 0.0, 0.0, 1.0]),
    ]
    .into_iter()
    .unzip();
    let converted = map_colors(&rgb, |color| {
        let Hsla { h, s, l, a } = color.to_hsla();
        Color::from_array([h, s, l, a])
    });
    assert_close(&converted, &hsl);
    assert_close(
        &map_colors(&hsl, |Color { r, g, b, a }| Hsla { h: r - 2.0, s: g, l: b, a }.to_color()),
        &rgb,
    );
}

#[test]
fn hsl_round_trips() {
    let colors: Vec<_> =
        noise().take(2000).map(|bits| bits.to_le_bytes().map(|x| f32::from(x) / 255.0)).collect();
    assert_close(&map_colors(&colors, |color| color.to_hsla().to_color()), &colors);
}

#[test]
fn srgb_curves_are_as_close_as_documented() {
    let ramp: Vec<_> = (0..=20_000).map(|i| [i as f32 / 20_000.0; 4]).collect();
    let results = map_colors(&ramp, |x| Color { g: srgb_to_linear(x.r), b: linear_to_srgb(x.r), ..x });
    for [x, linear, srgb, _] in results.iter().map(|result| result.map(f64::from)) {
        assert!((linear - reference::srgb_to_linear(x)).abs() <= 2e-5 * linear, "{x} decodes to {linear}");
        assert!((srgb - reference::linear_to_srgb(x)).abs() <= 3e-5, "{x} encodes to {srgb}");
    }
    assert_eq!([results[0], results[20_000]], [[0.0; 4], [1.0; 4]]);
}
