//! The optimizer's and the allocator's output for a set of small programs, compared with a committed file.
//!
//! `UPDATE_EXPECTED=1 cargo test --test vm golden` rewrites the file.

mod loop_lengths;
mod programs;

use skvm::{Builder, Target, Tier};

use self::programs::{boolean_phi, control_flow, function, hoisting, straight_line, target_specific};

const EXPECTED_PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/resources/SkVMTest.expected");

fn dumps(title: &str, b: &Builder) -> String {
    let [optimized, program] =
        [Tier::Optimized, Tier::Program].map(|tier| b.dump(tier, Target::X86_64).unwrap());
    let heading = if title.is_empty() { String::new() } else { format!("{title}\n") };
    format!("{heading}{optimized}\n{program}\n")
}

#[test]
fn dumps_match_the_expected_file() {
    let mut actual = String::new();
    for (title, b) in straight_line().iter().chain(&control_flow()) {
        actual += &dumps(title, b);
    }
    for (title, b) in target_specific() {
        for target in [Target::X86_64, Target::Aarch64] {
            actual += &format!("{title}, on {target:?}\n{}\n", b.optimize(target).unwrap());
        }
    }
    if std::env::var_os("UPDATE_EXPECTED").is_some() {
        std::fs::write(EXPECTED_PATH, &actual).unwrap();
    }
    let expected = std::fs::read_to_string(EXPECTED_PATH).unwrap().replace("\r\n", "\n");
    similar_asserts::assert_eq!(expected: expected, actual: actual, "set UPDATE_EXPECTED=1 to accept the change");
}

#[test]
fn no_program_takes_more_values_than_it_did_in_skia() {
    // The second and third have one more than Skia's, which dropped an addition of zero and so could lose the
    // sign of a zero.
    let limits = [12, 17 + 1, 36 + 1, 9, 16, 36, 13, 31, 48, 32, 28, 14, 6, 22];
    let count = |(_, b): &(String, Builder)| b.optimize(Target::X86_64).unwrap().instructions().len();
    let counts: Vec<_> = straight_line().iter().map(count).collect();
    assert_eq!(counts.len(), limits.len());
    assert!(counts.iter().zip(limits).all(|(&count, limit)| count <= limit), "{counts:?} exceed {limits:?}");
}

#[test]
fn a_sum_of_uniforms_is_hoisted_and_outlives_its_operands() {
    let optimized = hoisting().optimize(Target::X86_64).unwrap();
    let facts: Vec<_> =
        optimized.instructions().iter().map(|i| (i.death(), i.can_hoist(), i.used_in_loop())).collect();
    let (uniform, sum, load, product) =
        ((2, true, false), (4, true, true), (4, false, true), (5, false, true));
    assert_eq!(facts, [uniform, uniform, sum, load, product, (5, false, false)]);

    let program = hoisting().dump(Tier::Program, Target::X86_64).unwrap();
    assert!(program.starts_with("2 registers"), "{program}");
}

#[test]
fn the_targets_specialize_differently() {
    for (title, b) in target_specific() {
        let [x86, aarch64] =
            [Target::X86_64, Target::Aarch64].map(|target| b.dump(Tier::Optimized, target).unwrap());
        assert_ne!(x86, aarch64, "{title}");
    }
}

#[test]
fn a_boolean_phi_needs_a_select_only_if_neither_side_is_constant() {
    for side in [Some(false), Some(true), None] {
        let listing = function(|b, x| boolean_phi(b, x, side)).dump(Tier::Optimized, Target::X86_64).unwrap();
        assert_eq!(listing.contains("select"), side.is_none(), "{listing}");
    }
}
