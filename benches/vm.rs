//! How fast the VM blends pixels and compiles programs.

mod common;

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use skvm::{BackendChoice, Options, Target};

use self::common::scaling::{SHAPES, SIZES};
use self::common::{Algorithm, DESTINATION, PIXEL_COUNTS, SOURCE};

fn src_over(criterion: &mut Criterion) {
    for algorithm in Algorithm::ALL {
        let mut group = criterion.benchmark_group(format!("src_over/{algorithm:?}"));
        for (name, blit) in algorithm.blitters() {
            for n in PIXEL_COUNTS {
                let (src, mut dst) = (vec![SOURCE; n], vec![DESTINATION; n]);
                group.throughput(Throughput::Elements(n as u64));
                group.bench_function(BenchmarkId::new(&name, n), |timer| {
                    timer.iter(|| blit(&src, black_box(&mut dst)))
                });
            }
        }
    }
}

/// Each back end's time includes optimizing.
fn compile_by_tier(criterion: &mut Criterion) {
    for algorithm in Algorithm::ALL {
        let mut group = criterion.benchmark_group(format!("compile/{algorithm:?}"));
        let b = algorithm.record();
        group.bench_function("record", |timer| timer.iter(|| algorithm.record()));
        group.bench_function("hash", |timer| timer.iter(|| black_box(&b).hash()));
        group.bench_function("optimize", |timer| timer.iter(|| b.optimize(Target::X86_64).unwrap()));
        for backend in BackendChoice::available() {
            let options = Options::new().backend(backend);
            group.bench_function(format!("{backend:?}"), |timer| timer.iter(|| b.compile(&options).unwrap()));
        }
    }
}

fn compile_by_size(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("scaling");
    for shape in SHAPES {
        for size in SIZES {
            group.throughput(Throughput::Elements(shape.record(size).instruction_count() as u64));
            group.bench_function(BenchmarkId::new(shape.name, size), |timer| {
                timer.iter(|| shape.record(size).done().unwrap())
            });
        }
    }
}

criterion_group!(benches, src_over, compile_by_tier, compile_by_size);
criterion_main!(benches);
