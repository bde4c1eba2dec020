//! Times the blitter beside tiny-skia and pixman, and checks that all three draw the same.
//!
//! It links to pixman, which Debian has as `libpixman-1-dev`.

mod ours;
mod pixman;
mod scene;
mod skia;

use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use scene::{Case, Pixel, SIDE, Scene};
use skvm_blit::Rect;

/// Draws one case into each rectangle in turn, with a call to its library for each.
type Painter<'a> = Box<dyn FnMut(&mut [Pixel], &[Rect]) + 'a>;

const NAMES: [&str; 3] = ["skvm-blit", "tiny-skia", "pixman"];
/// The peers round to 8 bits at each stage, and pixman's bilinear weights have 7.
const TOLERANCE: u8 = 2;
const TIME_PER_ROW: Duration = Duration::from_millis(400);

fn main() -> ExitCode {
    // `cargo test --all-targets` runs this too, without the flag.
    if !std::env::args().any(|arg| arg == "--bench") {
        return ExitCode::SUCCESS;
    }
    if cfg!(all(target_arch = "x86_64", not(target_feature = "avx2"))) {
        return rerun_with_avx2();
    }
    let scene = Scene::new();
    compare_compile_times(&scene);

    println!(
        "\n{:<34}{:>11}{:>11}{:>11}{:>8}{:>12}",
        "ns a pixel", NAMES[0], NAMES[1], NAMES[2], "lead", "difference"
    );
    let whole = vec![Rect::new(0, 0, SIDE, SIDE)];
    // Eight to a row, apart, and at every alignment.
    let spans = (0..4096).map(|i| Rect::span(i % 8 * 64 + i * 7 % 47, i / 8, 16)).collect();
    let mut leads = Vec::new();
    for (shape, rects) in [("512×512", whole), ("16-pixel spans", spans)] {
        leads.extend(Case::ALL.map(|case| compare(&scene, case, shape, &rects)));
    }
    let mean = (leads.iter().map(|lead| lead.ln()).sum::<f64>() / leads.len() as f64).exp();
    println!("lead {mean:.2}, worst {:.2}", leads.into_iter().fold(f64::INFINITY, f64::min));
    ExitCode::SUCCESS
}

/// tiny-skia chooses its instructions when it is compiled, and Cargo can't set those for one dependency.
fn rerun_with_avx2() -> ExitCode {
    let status = Command::new(env!("CARGO"))
        .args(["bench", "--package", "skvm-blit", "--bench", "peers", "--target-dir"])
        .arg(concat!(env!("CARGO_TARGET_TMPDIR"), "/avx2"))
        .env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-cpu=x86-64-v3")
        .status();
    if status.expect("cargo runs").success() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Prints a row, and returns the faster peer's time over ours.
fn compare(scene: &Scene, case: Case, shape: &str, rects: &[Rect]) -> f64 {
    let mut painters = [ours::painter(scene, case), skia::painter(scene, case), pixman::painter(scene, case)];
    let [want, pictures @ ..] = painters.each_mut().map(|paint| {
        let mut pixels = scene.backdrop.clone();
        paint(&mut pixels, rects);
        pixels
    });
    assert!(want != scene.backdrop, "{case:?} drew nothing");
    let differences = pictures.map(|picture| {
        picture.as_flattened().iter().zip(want.as_flattened()).map(|(x, y)| x.abs_diff(*y)).max().unwrap_or(0)
    });
    assert!(differences.iter().all(|&steps| steps <= TOLERANCE), "{case:?} differs by {differences:?}");

    let mut pixels = scene.backdrop.clone();
    let area: u32 = rects.iter().map(|rect| rect.width * rect.height).sum();
    let [ours, skia, pixman] = best_times(|i| {
        pixels.copy_from_slice(&scene.backdrop);
        time(|| painters[i](&mut pixels, rects))
    })
    .map(|seconds| seconds * 1e9 / f64::from(area));
    let (title, lead) = (format!("{case:?}, {shape}"), skia.min(pixman) / ours);
    println!(
        "{title:<34}{ours:>11.3}{skia:>11.3}{pixman:>11.3}{lead:>8.2}{:>12}",
        format!("{differences:?}")
    );
    lead
}

fn compare_compile_times(scene: &Scene) {
    let mut pixels = scene.backdrop.clone();
    let mut yardstick = skia::painter(scene, Case::Gradient);
    println!("{:<34}{:>11}{:>22}", "µs", "new paint", "tiny-skia, 128×128");
    for case in Case::ALL {
        let [compile, fill] = best_times(|i| {
            let (mut fresh, rect) = (ours::painter(scene, case), Rect::span(0, 0, 1));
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

/// The least time of each of `N` contestants, in seconds. They take turns, so all meet the same noise.
fn best_times<const N: usize>(mut contestant: impl FnMut(usize) -> Duration) -> [f64; N] {
    let (start, mut best) = (Instant::now(), [Duration::MAX; N]);
    while start.elapsed() < TIME_PER_ROW {
        // The first of a turn's runs warms the caches.
        (0..3 * N).for_each(|run| best[run / 3] = best[run / 3].min(contestant(run / 3)));
    }
    best.map(|time| time.as_secs_f64())
}

fn time(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}
