//! Control flow, each case both divergent and uniform.

use crate::harness::{Case, check_cases};

fn singles(values: impl IntoIterator<Item = u32>) -> Vec<Case> {
    values.into_iter().map(|x| [x, 0, 0, 0]).collect()
}

#[test]
fn each_jump_out_of_a_switch_lands_where_it_says() {
    // The digits of a script, from the right, each add a digit to the trace: 0 leaves the loop with an 8, 1 continues
    // with a 1, 2 falls through for a 6, 3 breaks with a 5, and the rest go straight to the merge block for a 4.
    let traces = [
        (0, 8, 0),
        (1, 18, 0),
        (2, 68, 0),
        (3, 58, 0),
        (9, 48, 0),
        (4321, 16548, 0),
        (7031, 158, 70),
        (1122, 66118, 0),
    ];
    check_cases("flow/jumps_out_of_a_switch", &singles(traces.map(|(script, ..)| script)), |[x, ..], put| {
        let &(_, trace, rest) = traces.iter().find(|(script, ..)| *script == x).unwrap();
        put.uints([trace, rest]);
    });
}

#[test]
fn nothing_runs_after_an_inlined_return() {
    check_cases("flow/inlined_return", &singles(0..5), |[x, ..], put| {
        put.uints([&[100][..], &[101], &[8, 20], &[8, 30], &[8, 40]][x as usize].iter().copied());
    });
}

#[test]
fn phis_take_their_values_at_once() {
    let cases: Vec<Case> = (0..12).map(|trips| [trips, 10, 20, 30]).collect();
    check_cases("flow/phis_read_each_other", &cases, |case @ [trips, ..], put| {
        put.uints([[10, 20], [20, 10]][trips as usize % 2]);
        put.uints([[10, 20, 30], [20, 30, 10], [30, 10, 20]][trips as usize % 3]);
        put.uints(case.map(|x| x * (trips % 5 + 1)));
    });
}

#[test]
fn values_reach_wherever_they_dominate() {
    let cases = [[0, 0, 1, 0], [1, 1, 0, 0], [3, 0, 2, 0], [9, 1, 3, 0], [4, 1, 0, 0]];
    check_cases("flow/dominance", &cases, |[x, y, z, _], put| {
        let root = (0..).find(|i| i * i >= x).unwrap();
        put.uints([root * root, cases[root as usize][0], if y == 0 { 10 } else { 100 }]);
        put.uints((z != 0).then_some(z + 100));
    });
}

#[test]
fn long_loops_count_to_a_million() {
    check_cases("flow/long_loops", &[[1000, 1000, 0, 0], [3, 0, 0, 0]], |[x, y, ..], put| {
        put.uints([x * y; 2]);
    });
}

#[test]
fn calls_loops_and_switches() {
    // The prime factors but 3 as pairs of digits, how many there are in all, and the switch's score.
    // Then the swapped pair and the counter: an even one stops at once, and an odd one climbs by twos to 9.
    let expected = [
        (0, [0, 0, 50], [5, 0, 1]),
        (1, [0, 0, 110], [1, 5, 9]),
        (2, [2, 1, 111], [5, 2, 3]),
        (4, [202, 2, 100], [5, 4, 5]),
        (5, [5, 1, 7], [5, 5, 9]),
        (7, [7, 1, 7], [5, 7, 9]),
        (9, [0, 2, 110], [5, 9, 11]),
        (462, [20711, 4, 110], [5, 462, 463]),
    ];
    check_cases("flow/calls", &singles(expected.map(|(x, ..)| x)), |[x, ..], put| {
        let &(_, results, swapped) = expected.iter().find(|(case, ..)| *case == x).unwrap();
        put.uints(results).uints(swapped);
        put.uints((x > 4).then_some(9));
    });
}

#[test]
fn narrow_and_wide_phis_keep_their_neighbours() {
    let cases: Vec<Case> = (0..6).map(|trips| [trips, 0x1122_3344, 0, 0]).collect();
    check_cases("flow/narrow_phis", &cases, |[trips, ..], put| {
        let (evens, odds) = (trips.div_ceil(2), trips / 2);
        put.uint(0x1122_0044 | ((0x33 + 200 * evens) % 256) << 8).float(1.0 + 0.5 * evens as f32).float(2.0);
        put.long(0xFFFF_FFFE + u64::from(odds)).double(3f64.powi(odds as i32)).bools([trips == 3]);
    });
}
