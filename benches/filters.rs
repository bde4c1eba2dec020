//! Times a separable Gaussian blur and a chain of 3×3 filters, beside the same algorithms in Rust that is compiled
//! for AVX2 and FMA, or for NEON. Both must give the same bits.
//!
//! `cargo bench --bench filters`

use std::hint::black_box;
use std::time::Instant;

use bytemuck::Pod;
use skvm::{Arg, Builder, Edge, F32, Grid, Place, Program};

type Kernel<const W: usize, const H: usize> = [[f32; W]; H];

const SMOOTH: Kernel<3, 3> = [[0.0625, 0.125, 0.0625], [0.125, 0.25, 0.125], [0.0625, 0.125, 0.0625]];
const SHARPEN: Kernel<3, 3> = [[0.0, -1.0, 0.0], [-1.0, 5.0, -1.0], [0.0, -1.0, 0.0]];
const EMBOSS: Kernel<3, 3> = [[-2.0, -1.0, 0.0], [-1.0, 1.0, 1.0], [0.0, 1.0, 2.0]];

const BLUR_TAPS: usize = 13;
const SIZES: [[usize; 2]; 2] = [[1920, 1080], [500, 500]];
const ROUNDS: usize = 25;

fn main() {
    println!("{:<28}{:>10}{:>10}{:>14}", "ns a pixel", "skvm", "Rust", "skvm / Rust");
    for size in SIZES {
        compare::<u32, 4>("RGBA8", size);
        compare::<f32, 1>("f32", size);
    }
}

fn compare<P: Pixel<N>, const N: usize>(format: &str, [width, height]: [usize; 2]) {
    let noise = |i: usize| P::encode(std::array::from_fn(|c| ((i * N + c) * 7919 % 256) as f32));
    let src: Vec<P> = (0..width * height).map(noise).collect();
    let grid = Grid::new(width as u32, height as u32);
    let run = |program: &Program, src: &[P], dst: &mut [P]| {
        program.bind(&[Arg::read(src), Arg::write(dst)]).unwrap().run_grid(&grid).unwrap();
    };

    let weights = gaussian(black_box(2.0));
    let (across, down) = (compile::<P, N, _, _>(&[weights]), compile::<P, N, _, _>(&weights.map(|w| [w])));
    let ours = |between: &mut [P], dst: &mut [P]| {
        run(&across, &src, between);
        run(&down, between, dst);
    };
    let theirs = |between: &mut [P], dst: &mut [P]| {
        vectorized(
            #[inline(always)]
            || convolve(&[weights], width, &src, between),
        );
        vectorized(
            #[inline(always)]
            || convolve(&weights.map(|w| [w]), width, between, dst),
        );
    };
    race(&format!("blur, {format}, {width}×{height}"), src.len(), [&ours, &theirs]);

    let [smooth, sharpen, emboss] = [SMOOTH, SHARPEN, EMBOSS].map(|kernel| compile::<P, N, _, _>(&kernel));
    let ours = |between: &mut [P], dst: &mut [P]| {
        run(&smooth, &src, dst);
        run(&sharpen, dst, between);
        run(&emboss, between, dst);
    };
    let theirs = |between: &mut [P], dst: &mut [P]| {
        vectorized(
            #[inline(always)]
            || convolve(&SMOOTH, width, &src, dst),
        );
        vectorized(
            #[inline(always)]
            || convolve(&SHARPEN, width, dst, between),
        );
        vectorized(
            #[inline(always)]
            || convolve(&EMBOSS, width, between, dst),
        );
    };
    race(&format!("chain, {format}, {width}×{height}"), src.len(), [&ours, &theirs]);
}

/// Fills its second image, by way of its first.
type Filter<'a, P> = &'a dyn Fn(&mut [P], &mut [P]);

/// Prints the best of several timings of each, which take turns on the same memory.
fn race<P: Pod>(title: &str, pixels: usize, filters: [Filter<'_, P>; 2]) {
    let (mut between, mut dst) = (vec![P::zeroed(); pixels], vec![P::zeroed(); pixels]);
    let [ours, theirs] = filters.map(|filter| {
        dst.fill(P::zeroed());
        filter(&mut between, &mut dst);
        bytemuck::cast_slice::<P, u8>(&dst).to_vec()
    });
    assert!(ours == theirs, "the pictures of {title} differ");

    let mut best = [f64::INFINITY; 2];
    for i in (0..2).cycle().take(2 * ROUNDS) {
        let start = Instant::now();
        filters[i](&mut between, black_box(&mut dst));
        best[i] = best[i].min(start.elapsed().as_secs_f64() * 1e9 / pixels as f64);
    }
    println!("{title:<28}{:>10.2}{:>10.2}{:>14.2}", best[0], best[1], best[0] / best[1]);
}

fn gaussian(sigma: f32) -> [f32; BLUR_TAPS] {
    let bell = std::array::from_fn(|i| (-0.5 * ((i as f32 - (BLUR_TAPS / 2) as f32) / sigma).powi(2)).exp());
    bell.map(|weight: f32| weight / bell.iter().sum::<f32>())
}

/// A pixel of `N` channels, in Rust and on the Builder.
trait Pixel<const N: usize>: Pod {
    fn decode(self) -> [f32; N];
    fn encode(channels: [f32; N]) -> Self;
    fn load(place: Place<'_>) -> [F32<'_>; N];
    fn store<'b>(place: Place<'b>, channels: [F32<'b>; N]);
}

impl Pixel<1> for f32 {
    #[inline(always)]
    fn decode(self) -> [f32; 1] {
        [self]
    }

    #[inline(always)]
    fn encode([grey]: [f32; 1]) -> Self {
        grey
    }

    fn load(place: Place<'_>) -> [F32<'_>; 1] {
        [place.load32().as_f32()]
    }

    fn store<'b>(place: Place<'b>, [grey]: [F32<'b>; 1]) {
        place.store32(grey);
    }
}

impl Pixel<4> for u32 {
    #[inline(always)]
    fn decode(self) -> [f32; 4] {
        [(self & 0xFF) as f32, (self >> 8 & 0xFF) as f32, (self >> 16 & 0xFF) as f32, (self >> 24) as f32]
    }

    #[inline(always)]
    fn encode([r, g, b, a]: [f32; 4]) -> Self {
        // Adding 2²³ rounds to an integer, in the low bits. A cast would saturate, which keeps a loop from vectorizing.
        let byte = |x: f32| (x.clamp(0.0, 255.0) + 8_388_608.0).to_bits();
        byte(r) & 0xFF | byte(g) << 8 | byte(b) << 16 | byte(a) << 24
    }

    fn load(place: Place<'_>) -> [F32<'_>; 4] {
        [0, 8, 16, 24].map(|shift| place.load32().extract(shift, 0xFF).to_f32())
    }

    fn store<'b>(place: Place<'b>, channels: [F32<'b>; 4]) {
        let [r, g, b, a] = channels.map(|x| x.clamp(0.0, 255.0).round_to_i32().as_u32());
        place.store32(r.pack(g, 8).pack(b, 16).pack(a, 24));
    }
}

fn compile<P: Pixel<N>, const N: usize, const W: usize, const H: usize>(kernel: &Kernel<W, H>) -> Program {
    let b = Builder::new();
    let (src, dst) = (b.varying(size_of::<P>() as u32), b.varying(size_of::<P>() as u32));
    let mut sums = [b.f32(-0.0); N];
    for (dy, row) in (-(H as i32 / 2)..).zip(kernel) {
        for (dx, &weight) in (-(W as i32 / 2)..).zip(row).filter(|&(_, &weight)| weight != 0.0) {
            let channels = P::load(src.neighbour(dx, dy, Edge::Clamp));
            sums = std::array::from_fn(|c| channels[c].mul_add(weight, sums[c]));
        }
    }
    P::store(dst, sums);
    b.done().unwrap()
}

/// The middle of each row has no clamps and no bounds checks, so that the compiler vectorizes it.
#[inline(always)]
fn convolve<P: Pixel<N>, const N: usize, const W: usize, const H: usize>(
    kernel: &Kernel<W, H>,
    width: usize,
    src: &[P],
    dst: &mut [P],
) {
    let (height, margin) = (src.len() / width, W / 2);
    let clamped = |index: usize, back: usize, count: usize| index.saturating_sub(back).min(count - 1);
    for (y, dst) in dst.chunks_exact_mut(width).enumerate() {
        let rows: [&[P]; H] = std::array::from_fn(|j| &src[clamped(y + j, H / 2, height) * width..][..width]);
        for x in (0..margin).chain(width - margin..width) {
            dst[x] = weighted_sum(
                kernel,
                #[inline(always)]
                |i, j| rows[j][clamped(x + i, margin, width)],
            );
        }
        for (x, dst) in dst[margin..width - margin].iter_mut().enumerate() {
            // SAFETY: `x` is below `width - 2 × margin`, and `i` is at most `2 × margin`.
            *dst = weighted_sum(
                kernel,
                #[inline(always)]
                |i, j| unsafe { *rows[j].get_unchecked(x + i) },
            );
        }
    }
}

#[inline(always)]
fn weighted_sum<P: Pixel<N>, const N: usize, const W: usize, const H: usize>(
    kernel: &Kernel<W, H>,
    pixel: impl Fn(usize, usize) -> P,
) -> P {
    let mut sums = [-0.0; N];
    // The compiler vectorizes the loop over pixels only if the taps are unrolled, and won't unroll so many itself.
    macro_rules! taps {
        ($($tap:literal)*) => {$(
            let (i, j) = ($tap % W, $tap / W);
            // The 3×3 kernels are constants, so their zeros are skipped while compiling. The blur has none.
            if j < H && (W != H || kernel[j][i] != 0.0) {
                let channels = pixel(i, j).decode();
                for c in 0..N {
                    sums[c] = channels[c].mul_add(kernel[j][i], sums[c]);
                }
            }
        )*};
    }
    const { assert!(W * H <= 13) };
    taps!(0 1 2 3 4 5 6 7 8 9 10 11 12);
    P::encode(sums)
}

/// Calls `job`, compiled with AVX2 and FMA on x86.
#[inline(never)]
fn vectorized(job: impl FnOnce()) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
        #[target_feature(enable = "avx2,fma")]
        fn with_avx2(job: impl FnOnce()) {
            job();
        }
        // SAFETY: the CPU has those features.
        return unsafe { with_avx2(job) };
    }
    job();
}
