//! Times the blitter beside tiny-skia and pixman, and checks that all three draw the same.
//!
//! It links to pixman, which Debian has as `libpixman-1-dev`. Arguments choose among its parts: `compile`, `opaque`,
//! `frame` and `translucent`.

// `with_vello` is set by `rebuild_and_run`, and until then the code that needs vello_cpu is left out.
#![allow(unexpected_cfgs)]
#![cfg_attr(not(with_vello), allow(dead_code))]

mod frame;
mod ours;
mod pixman;
mod scene;
mod shapes;
mod skia;
mod timing;

use std::process::{Command, ExitCode};

use scene::{Case, Pixel, SIDE, Scene};
use skvm_blit::Rect;
use timing::{best_times, time};

/// Draws one case into each rectangle in turn, with a call to its library for each.
type Painter<'a> = Box<dyn FnMut(&mut [Pixel], &[Rect]) + 'a>;

/// The peers round to 8 bits at each stage, and pixman's bilinear weights have 7.
const TOLERANCE: u8 = 2;

fn main() -> ExitCode {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|arg| arg == "--bench") {
        return ExitCode::SUCCESS;
    }
    let parts = Vec::from_iter(std::env::args().skip(1).filter(|arg| !arg.starts_with('-')));
    if cfg!(not(with_vello)) {
        return rebuild_and_run(&parts);
    }
    let is_wanted = |name: &str| parts.is_empty() || parts.iter().any(|part| part == name);
    let scene = Scene::new();
    if is_wanted("compile") {
        compare_compile_times(&scene);
    }
    if is_wanted("opaque") {
        compare_all(&scene, &Case::OPAQUE);
    }
    if is_wanted("frame") {
        frame::compare();
    }
    if is_wanted("translucent") {
        let leads = compare_all(&scene, &Case::TRANSLUCENT);
        let mean = (leads.iter().map(|lead| lead.ln()).sum::<f64>() / leads.len() as f64).exp();
        println!("lead {mean:.2}, worst {:.2}", leads.into_iter().fold(f64::INFINITY, f64::min));
    }
    ExitCode::SUCCESS
}

/// tiny-skia chooses its instructions when it is compiled, and Cargo can't set those for one dependency. Nor can it
/// give a dependency to a benchmark and not to the tests, which would then wait for vello_cpu to build.
fn rebuild_and_run(parts: &[String]) -> ExitCode {
    let mut flags = vec!["--cfg=with_vello"];
    flags.extend(cfg!(target_arch = "x86_64").then_some("-Ctarget-cpu=x86-64-v3"));
    let status = Command::new(env!("CARGO"))
        .args(["bench", "--package", "skvm-blit", "--bench", "peers", "--target-dir"])
        .arg(concat!(env!("CARGO_TARGET_TMPDIR"), "/peers"))
        .arg("--")
        .args(parts)
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
        .status();
    if status.expect("cargo runs").success() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Prints a table of the cases on each shape, and returns their leads.
fn compare_all(scene: &Scene, cases: &[Case]) -> Vec<f64> {
    println!(
        "\n{:<34}{:>11}{:>11}{:>11}{:>11}{:>8}{:>12}",
        "ns a pixel", "skvm-blit", "unbound", "tiny-skia", "pixman", "lead", "difference"
    );
    let whole = vec![Rect::new(0, 0, SIDE, SIDE)];
    // Eight to a row, apart, and at every alignment.
    let spans = (0..4096).map(|i| Rect::span(i % 8 * 64 + i * 7 % 47, i / 8, 16)).collect();
    let mut leads = Vec::new();
    for (shape, rects) in [("512×512", whole), ("16-pixel spans", spans)] {
        leads.extend(cases.iter().map(|&case| compare(scene, case, shape, &rects)));
    }
    leads
}

/// Prints a row, and returns the faster peer's time over ours.
fn compare(scene: &Scene, case: Case, shape: &str, rects: &[Rect]) -> f64 {
    let [bound, unbound] = [true, false].map(|binds| ours::painter(scene, case, binds));
    let mut painters = [bound, unbound, skia::painter(scene, case), pixman::painter(scene, case)];
    let [want, same, pictures @ ..] = painters.each_mut().map(|paint| {
        let mut pixels = scene.backdrop.clone();
        paint(&mut pixels, rects);
        pixels
    });
    assert!(want != scene.backdrop && want == same, "{case:?} drew nothing, or differs when it is not bound");
    let differences = pictures.map(|picture| {
        picture.as_flattened().iter().zip(want.as_flattened()).map(|(x, y)| x.abs_diff(*y)).max().unwrap_or(0)
    });
    assert!(differences.iter().all(|&steps| steps <= TOLERANCE), "{case:?} differs by {differences:?}");

    let mut pixels = scene.backdrop.clone();
    let area: u32 = rects.iter().map(|rect| rect.width * rect.height).sum();
    let [ours, unbound, skia, pixman] = best_times(|i| {
        pixels.copy_from_slice(&scene.backdrop);
        time(|| painters[i](&mut pixels, rects))
    })
    .map(|seconds| seconds * 1e9 / f64::from(area));
    let (title, lead) = (format!("{case:?}, {shape}"), skia.min(pixman) / ours);
    println!(
        "{title:<34}{ours:>11.3}{unbound:>11.3}{skia:>11.3}{pixman:>11.3}{lead:>8.2}{:>12}",
        format!("{differences:?}")
    );
    lead
}

fn compare_compile_times(scene: &Scene) {
    let mut pixels = scene.backdrop.clone();
    let mut yardstick = skia::painter(scene, Case::Gradient);
    println!("{:<34}{:>11}{:>22}", "µs", "new paint", "tiny-skia, 128×128");
    for case in Case::TRANSLUCENT {
        let [compile, fill] = best_times(|i| {
            let (mut fresh, rect) = (ours::painter(scene, case, true), Rect::span(0, 0, 1));
            time(|| {
                if i == 0 {
                    fresh(&mut pixels, &[rect])
                } else {
                    yardstick(&mut pixels, &[Rect::new(0, 0, 128, 128)])
                }
            })
        });
        println!("{:<34}{:>11.1}{:>22.1}", format!("{case:?}"), compile * 1e6, fill * 1e6);
    }
}
