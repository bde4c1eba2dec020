//! Ops between lanes. In a case, `x` is the lane's value, and the lane takes part unless `y` is zero.

use skvm::spirv::{Bindings, Specialization};

use crate::harness::{Case, Results, Run, each_pipeline};

const VALUES: [i32; 32] = [
    3, -4, 5, 2, -1, 6, 7, -8, 1, 3, 5, 7, 9, 11, 13, 15, -2, 4, 0, 8, 2, -6, 4, 2, 9, -7, 5, -3, 1, 2, -4, 6,
];
const TAKES_PART: [u32; 4] = [0b1111_1111, 0b0110_1100, 0b1000_0001, 0b0001_0000];

/// An identity, and the op that it is the identity of.
type Monoid<T> = (T, fn(T, T) -> T);

/// `expect` gets the values of a subgroup, the lanes in it that take part, and one lane's position in the workgroup.
fn check_subgroups(name: &str, expect: impl Fn([u32; 8], &[usize], usize, &mut Results)) {
    let cases: Vec<Case> =
        (0..32).map(|i| [VALUES[i] as u32, TAKES_PART[i / 8] >> (i % 8) & 1, 0, 0]).collect();
    each_pipeline(name, &Specialization::new(), |pipeline| {
        Run { pipeline, lanes_per_case: 1 }.check(&cases, Bindings::new(), |_, id, put| {
            let subgroup = &cases[id - id % 8..][..8];
            let active: Vec<usize> = (0..8).filter(|&lane| subgroup[lane][1] != 0).collect();
            expect(std::array::from_fn(|lane| subgroup[lane][0]), &active, id % 16, put);
        });
    });
}

fn ballot(lanes: &[usize]) -> u32 {
    lanes.iter().map(|lane| 1 << lane).sum()
}

#[test]
fn built_ins_votes_and_ballots() {
    check_subgroups("subgroup/votes", |values, active, position, put| {
        let lane = position % 8;
        let lanes_where =
            |test: &dyn Fn(usize) -> bool| ballot(&(0..8).filter(|&other| test(other)).collect::<Vec<_>>());
        put.uints([8, 2, position as u32 / 8, lane as u32]).uints([1 << lane, 0, 0, 0]);
        put.uints([lanes_where(&|other| other < lane), lanes_where(&|other| other <= lane)]);
        put.uints([lanes_where(&|other| other > lane), lanes_where(&|other| other >= lane), 0, 0, 0]);
        if active.contains(&lane) {
            let odd: Vec<usize> = active.iter().copied().filter(|&lane| values[lane] % 2 == 1).collect();
            put.bools([lane == active[0], odd == active, !odd.is_empty(), true, true]);
            put.uints([ballot(&odd), 0, 0, 0]).bools([odd.contains(&lane), odd.contains(&2)]);
            put.uints([8, lane + 1, lane].map(|end| odd.iter().filter(|&&other| other < end).count() as u32));
            put.uints([active[0] as u32, active[active.len() - 1] as u32, values[active[0]]]);
        }
        put.uint(0xFF);
    });
}

#[test]
fn shuffles_and_quads() {
    check_subgroups("subgroup/shuffles", |values, _, position, put| {
        let lane = position % 8;
        put.uints([values[5], values[7 - lane], values[7 - lane].wrapping_add(1), values[lane ^ 3]]);
        put.uints([lane.wrapping_sub(2), lane + 3].map(|source| values.get(source).copied().unwrap_or(0)));
        put.uints([lane / 4 * 4 + 2, lane ^ 1, lane ^ 2, lane ^ 3].map(|source| values[source]));
        put.long(u64::from(values[lane ^ 4]) << 20).uint(values[lane ^ 1] % 2);
    });
}

#[test]
fn rotation_and_the_older_extensions() {
    check_subgroups("subgroup/extensions", |values, active, position, put| {
        let lane = position % 8;
        put.uints([(lane + 3) % 8, lane / 4 * 4 + (lane + 3) % 4, 0, 2].map(|source| values[source]));
        put.uint(ballot(active)).bools([active.len() == 8, true, active.len() == 8]);
    });
}

#[test]
fn reductions_and_scans_at_every_width() {
    check_subgroups("subgroup/reductions", |values, active, position, put| {
        let lane = position % 8;
        if !active.contains(&lane) {
            return;
        }
        let scopes: [Vec<i128>; 4] =
            [0..8, 0..lane + 1, 0..lane, lane / 4 * 4..lane / 4 * 4 + 4].map(|scope| {
                active
                    .iter()
                    .filter(|other| scope.contains(other))
                    .map(|&other| (values[other] as i32).into())
                    .collect()
            });
        let bitwise: [Monoid<i128>; 3] = [(!0, |x, y| x & y), (0, |x, y| x | y), (0, |x, y| x ^ y)];

        for (bits, is_signed) in [(8, true), (32, true), (32, false), (64, true), (64, false)] {
            let least: i128 = if is_signed { -1 << (bits - 1) } else { 0 };
            let wrap = |x: i128| x.wrapping_sub(least).rem_euclid(1 << bits) + least;
            let arithmetic: [Monoid<i128>; 4] = [
                (0, |x, y| x + y),
                (1, i128::wrapping_mul),
                (wrap(least - 1), i128::min),
                (least, i128::max),
            ];
            for (identity, combine) in arithmetic.into_iter().chain(bitwise) {
                for scope in &scopes {
                    put.long(wrap(scope.iter().copied().map(wrap).fold(identity, combine)) as u64);
                }
            }
        }
        let on_floats: [Monoid<f64>; 4] = [
            (0.0, |x, y| x + y),
            (1.0, |x, y| x * y),
            (f64::INFINITY, f64::min),
            (f64::NEG_INFINITY, f64::max),
        ];
        for (identity, combine) in [on_floats; 2].concat() {
            for scope in &scopes {
                put.double(scope.iter().map(|&x| x as f64).fold(identity, combine));
            }
        }
        for (identity, combine) in bitwise {
            put.bools(scopes.iter().map(|scope| scope.iter().copied().fold(identity, combine) < 0));
        }
    });
}
