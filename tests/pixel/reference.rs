//! W3C's compositing and sRGB formulas in `f64`, as the specifications state them, with no shortcuts.

use skvm::pixel::BlendMode::{self, *};

type Rgb = [f64; 3];

pub fn srgb_to_linear(x: f64) -> f64 {
    if x <= 0.04045 { x / 12.92 } else { ((x + 0.055) / 1.055).powf(2.4) }
}

pub fn linear_to_srgb(x: f64) -> f64 {
    if x <= 0.0031308 { x * 12.92 } else { 1.055 * x.powf(1.0 / 2.4) - 0.055 }
}

/// Takes and gives premultiplied colours.
pub fn blend(mode: BlendMode, src: [f64; 4], dst: [f64; 4]) -> [f64; 4] {
    let (sa, da) = (src[3], dst[3]);
    let (fa, fb) = match mode {
        Clear => (0.0, 0.0),
        Src => (1.0, 0.0),
        Dst => (0.0, 1.0),
        DstOver => (1.0 - da, 1.0),
        SrcIn => (da, 0.0),
        DstIn => (0.0, sa),
        SrcOut => (1.0 - da, 0.0),
        DstOut => (0.0, 1.0 - sa),
        SrcAtop => (da, 1.0 - sa),
        DstAtop => (1.0 - da, sa),
        Xor => (1.0 - da, 1.0 - sa),
        Plus => return std::array::from_fn(|i| (src[i] + dst[i]).min(1.0)),
        Modulate => return std::array::from_fn(|i| src[i] * dst[i]),
        _ => (1.0, 1.0 - sa),
    };
    let straight = |[r, g, b, a]: [f64; 4]| [r, g, b].map(|x| if a > 0.0 { x / a } else { 0.0 });
    let (cs, cb) = (straight(src), straight(dst));
    let mixed = match mode {
        Hue => set_lum(set_sat(cs, sat(cb)), lum(cb)),
        Saturation => set_lum(set_sat(cb, sat(cs)), lum(cb)),
        Color => set_lum(cs, lum(cb)),
        Luminosity => set_lum(cb, lum(cs)),
        _ => std::array::from_fn(|i| separable(mode, cb[i], cs[i])),
    };
    let channel = |i: usize| sa * fa * ((1.0 - da) * cs[i] + da * mixed[i]) + da * fb * cb[i];
    [channel(0), channel(1), channel(2), sa * fa + da * fb]
}

fn separable(mode: BlendMode, cb: f64, cs: f64) -> f64 {
    match mode {
        Multiply => cb * cs,
        Screen => cb + cs - cb * cs,
        Overlay => separable(HardLight, cs, cb),
        Darken => cb.min(cs),
        Lighten => cb.max(cs),
        ColorDodge if cb == 0.0 => 0.0,
        ColorDodge if cs == 1.0 => 1.0,
        ColorDodge => (cb / (1.0 - cs)).min(1.0),
        ColorBurn if cb == 1.0 => 1.0,
        ColorBurn if cs == 0.0 => 0.0,
        ColorBurn => 1.0 - ((1.0 - cb) / cs).min(1.0),
        HardLight if cs <= 0.5 => separable(Multiply, cb, 2.0 * cs),
        HardLight => separable(Screen, cb, 2.0 * cs - 1.0),
        SoftLight if cs <= 0.5 => cb - (1.0 - 2.0 * cs) * cb * (1.0 - cb),
        SoftLight => {
            let d = if cb <= 0.25 { ((16.0 * cb - 12.0) * cb + 4.0) * cb } else { cb.sqrt() };
            cb + (2.0 * cs - 1.0) * (d - cb)
        }
        Difference => (cb - cs).abs(),
        Exclusion => cb + cs - 2.0 * cb * cs,
        _ => cs,
    }
}

fn least([r, g, b]: Rgb) -> f64 {
    r.min(g).min(b)
}

fn greatest([r, g, b]: Rgb) -> f64 {
    r.max(g).max(b)
}

fn lum([r, g, b]: Rgb) -> f64 {
    0.3 * r + 0.59 * g + 0.11 * b
}

fn sat(c: Rgb) -> f64 {
    greatest(c) - least(c)
}

fn set_sat(c: Rgb, s: f64) -> Rgb {
    c.map(|x| if sat(c) > 0.0 { (x - least(c)) * s / sat(c) } else { 0.0 })
}

fn set_lum(c: Rgb, l: f64) -> Rgb {
    let mut c = c.map(|x| x + l - lum(c));
    let (n, x) = (least(c), greatest(c));
    if n < 0.0 {
        c = c.map(|c| l + (c - l) * l / (l - n));
    }
    if x > 1.0 {
        c = c.map(|c| l + (c - l) * (1.0 - l) / (x - l));
    }
    c
}
