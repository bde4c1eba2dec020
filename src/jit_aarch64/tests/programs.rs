//! Whole programs: their listings, the registers that they use, and the reaches that only huge ones need.

use std::collections::BTreeSet;

use super::super::{GENERATOR, generate_within};
use super::*;
use crate::{AtomicOp, Builder, math};

/// Has loops, a barrier, slow paths, an assertion, constants, and `crowd` values of each class live at once.
fn busy_program(crowd: u32) -> Builder {
    let b = Builder::new();
    let (io, words, shared) = (b.varying(8), b.buffer(), b.workgroup_memory(256));
    let [x, y] = io.load_words();
    b.assert_true(b.lane_id().lt(100));
    let _ = shared.index(x & 7, 4).atomic(AtomicOp::Add, y);
    b.barrier();

    let (sum, trips) = (b.var(shared.gather32(y)), b.var(x & 3));
    b.loop_(|exit| {
        exit.break_if(trips.get().eq(0));
        let indices: Vec<_> = (0..crowd).map(|i| words.at(4 * i).load32() + b.lane_id()).collect();
        let values: Vec<_> = indices.iter().map(|&index| words.gather32(index) ^ sum.get()).collect();
        for (&index, &value) in indices.iter().zip(&values).rev() {
            sum.set(sum.get() * 31 + value + words.index(index, 12).load16());
        }
        trips.set(trips.get() - 1);
    });
    io.store_words(&[sum.get(), math::sin(x.as_i32().to_f32()).as_u32()]);
    b
}

fn generated(builder: &Builder, reach: BranchReach) -> Generated {
    generate_within(reach, &builder.plan(GENERATOR.target, &GENERATOR.registers).unwrap(), true).unwrap()
}

#[test]
fn the_callers_registers_are_saved_and_the_platforms_are_never_touched() {
    let mut most_saved = 0;
    for crowd in 0..20 {
        let listing = generated(&busy_program(crowd), BranchReach::Anywhere).listing;
        let registers = |keep: &dyn Fn(&str) -> bool| -> BTreeSet<(bool, u8)> {
            let words = instructions(&listing)
                .filter(|line| keep(line))
                .flat_map(|line| line.split([' ', ',', '.', '[', ']', '{']));
            let named = words.filter(|word| word.starts_with(['x', 'w', 'v', 'q', 'd', 's', 'h']));
            named.filter_map(|word| Some((word.starts_with(['x', 'w']), word[1..].parse().ok()?))).collect()
        };
        let saved = registers(&|line| line.ends_with("[sp, #-16]!"));
        assert_eq!(saved, registers(&|line| line.ends_with("[sp], #16")));
        for register @ (is_general, number) in registers(&|_| true) {
            let is_callers = if is_general { number >= 18 } else { (8..16).contains(&number) };
            assert!(!is_callers || saved.contains(&register), "{register:?} in\n{listing}");
            assert!(!is_general || !matches!(number, 18 | 29..), "x{number} in\n{listing}");
        }
        most_saved = most_saved.max(saved.len());
    }
    assert_eq!(most_saved, 18, "no program was crowded enough to use every register");
}

#[cfg(target_arch = "aarch64")]
#[test]
fn code_of_every_reach_runs() {
    use crate::backend::emitter::Generator;
    use crate::{Arg, BackendChoice, EvalError, Options, Program};

    let run = |program: &Program| {
        let (mut io, words): (Vec<u32>, Vec<u32>) =
            ((0..240).map(|i| i * 7 % 23).collect(), (0..40).collect());
        program.eval(21, &[Arg::write(&mut io), Arg::read(&words)]).unwrap();
        let result = io.clone();
        assert_eq!(
            program.eval(120, &[Arg::write(&mut io), Arg::read(&words)]),
            Err(EvalError::AssertionFailed)
        );
        result
    };
    let builder = busy_program(16);
    let expected = run(&builder.compile(&Options::new().backend(BackendChoice::Interpreter)).unwrap());
    for generator in [
        Generator {
            generate: |plan, _| generate_within(BranchReach::Far, plan, false).unwrap(),
            ..GENERATOR
        },
        Generator {
            generate: |plan, _| generate_within(BranchReach::Anywhere, plan, false).unwrap(),
            ..GENERATOR
        },
    ] {
        assert_eq!(run(&builder.jitted_by(&generator, &Options::new()).unwrap()), expected);
    }
}

#[test]
#[ignore = "needs aarch64-linux-gnu-as"]
fn listings_of_every_reach_assemble_to_the_code() {
    for reach in BranchReach::ALL {
        let code = generated(&busy_program(30), reach);
        assert_bytes(&code, &assemble("reach", &code.listing));
    }
}

#[cfg(feature = "spirv")]
#[test]
#[ignore = "needs aarch64-linux-gnu-as"]
fn listings_of_the_test_shaders_assemble_to_the_code() {
    use crate::spirv::{ComputePipeline, Module, Shader};

    let entries =
        |folder: &std::path::Path| std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let folders = entries(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/spirv/shaders").as_ref());
    let modules =
        folders.flat_map(|folder| entries(&folder)).filter(|path| path.extension() == Some("spv".as_ref()));
    // Some aren't compute shaders, and some are there to be refused.
    let record =
        |path| ComputePipeline::record(&Shader::new(&Module::parse(&std::fs::read(path).unwrap())?)?);
    let listings = modules.flat_map(record).map(|builder| generated(&builder, BranchReach::Near));
    let count = listings.inspect(|code| assert_bytes(code, &assemble("shader", &code.listing))).count();
    assert!(count >= 20, "only {count} shaders were checked");
}
