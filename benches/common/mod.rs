//! The programs that the benchmarks time.

#[cfg(target_arch = "x86_64")]
mod avx2;
pub mod scaling;
#[allow(dead_code, reason = "the tests use more of its formats")]
#[path = "../../tests/vm/src_over.rs"]
mod src_over;

use skvm::{Arg, BackendChoice, Builder, Options};

use self::src_over::Format::Rgba8888;

/// Seven is the worst case for a tail.
pub const PIXEL_COUNTS: [usize; 8] = [1, 4, 7, 16, 64, 256, 1024, 4096];

pub const SOURCE: u32 = 0x7F12_3456;
pub const DESTINATION: u32 = 0xFF98_7654;

/// Blends a row of source pixels over a row of destination pixels.
pub type Blitter = Box<dyn Fn(&[u32], &mut [u32])>;

/// A way to compute source-over.
#[derive(Clone, Copy, Debug)]
pub enum Algorithm {
    Float,
    I32,
    Swar,
}

impl Algorithm {
    pub const ALL: [Algorithm; 3] = [Algorithm::Float, Algorithm::I32, Algorithm::Swar];

    pub fn record(self) -> Builder {
        match self {
            Algorithm::Float => src_over::float(Rgba8888, Rgba8888),
            Algorithm::I32 => src_over::i32(),
            Algorithm::Swar => src_over::swar(),
        }
    }

    /// Each back end, then AVX2 intrinsics where the CPU has them. All are checked to give the same pixels.
    pub fn blitters(self) -> Vec<(String, Blitter)> {
        let compiled = |backend| -> (String, Blitter) {
            let program = self.record().compile(&Options::new().backend(backend)).unwrap();
            let blit = move |src: &[u32], dst: &mut [u32]| {
                program.eval(dst.len(), &[Arg::read(src), Arg::write(dst)]).unwrap();
            };
            (format!("{backend:?}"), Box::new(blit))
        };
        let blitters = BackendChoice::available().into_iter().map(compiled);
        #[cfg(target_arch = "x86_64")]
        let blitters = blitters.chain(avx2::blitter(self).map(|blit| ("Intrinsics".into(), blit)));
        let blitters: Vec<_> = blitters.collect();

        let row = |blit: &Blitter| {
            let mut dst = [DESTINATION; 15];
            blit(&std::array::from_fn::<_, 15, _>(|i| SOURCE + 0x0801_0203 * i as u32), &mut dst);
            dst
        };
        blitters.iter().for_each(|(name, blit)| assert_eq!(row(blit), row(&blitters[0].1), "{name}"));
        blitters
    }
}
