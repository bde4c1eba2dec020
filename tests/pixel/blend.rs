use skvm::pixel::{BlendMode, Color};
use skvm::{Arg, Builder};

use crate::{FLOATS, noise, reference, run};

/// Premultiplied colours, many of them on the edges where the formulas branch.
fn colors(skip: usize, opaque: bool) -> Vec<[f32; 4]> {
    let mut values = noise().skip(skip).map(|bits| match bits % 12 {
        edge @ 0..=4 => edge as f32 / 4.0,
        _ => (bits >> 24) as f32 / 255.0,
    });
    let mut color = |index| {
        let [r, g, b, a] = std::array::from_fn(|_| values.next().unwrap());
        let a = if opaque { 1.0 } else { a };
        if index % 7 == 0 { [r * a, r * a, r * a, a] } else { [r * a, g * a, b * a, a] }
    };
    (skip..skip + 3000).map(&mut color).collect()
}

fn record(mode: BlendMode, opaque: [bool; 2]) -> Builder {
    let b = Builder::new();
    let [src, dst] = opaque.map(|opaque| {
        let color = FLOATS.load_color(b.varying(16));
        if opaque { Color { a: b.f32(1.0), ..color } } else { color }
    });
    FLOATS.store_color(b.varying(16), mode.apply(src, dst));
    b
}

#[test]
fn every_mode_matches_the_specification() {
    for opaque in [[false, false], [true, false], [false, true], [true, true]] {
        let (srcs, dsts) = (colors(0, opaque[0]), colors(20_001, opaque[1]));
        for &mode in BlendMode::ALL {
            let results =
                run(&record(mode, opaque), srcs.len(), &[Arg::read(&srcs), Arg::read(&dsts)], &srcs);
            for ((src, dst), got) in srcs.iter().zip(&dsts).zip(results) {
                let want = reference::blend(mode, src.map(f64::from), dst.map(f64::from));
                let is_close = (0..4).all(|i| (f64::from(got[i]) - want[i]).abs() < 1e-5);
                assert!(is_close, "{mode:?} of {src:?} onto {dst:?}: {got:?}, not {want:?}");
            }
        }
    }
}

#[test]
fn an_opaque_source_over_anything_is_a_copy() {
    let optimized =
        |mode| record(mode, [true, false]).optimize(skvm::Target::Portable).unwrap().instructions().len();
    assert_eq!(optimized(BlendMode::SrcOver), optimized(BlendMode::Src));
}

#[test]
fn an_opaque_destination_stays_constantly_opaque() {
    let b = Builder::new();
    let [src, dst] = [(); 2].map(|()| FLOATS.load_color(b.varying(16)));
    for mode in
        [BlendMode::SrcOver, BlendMode::DstOver, BlendMode::SrcAtop, BlendMode::Overlay, BlendMode::Hue]
    {
        assert_eq!(mode.apply(src, Color { a: b.f32(1.0), ..dst }).a.constant(), Some(1.0), "{mode:?}");
    }
}
