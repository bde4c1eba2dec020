//! Layouts, bounds, descriptor arrays, workgroup memory, atomics and pointers.

use skvm::spirv::{AddressTable, Bindings, DebugPipeline, FindingKind, Shader, Specialization};
use skvm::{Arg, Options};

use crate::harness::{
    Case, Run, bits, check_buffers, check_cases, each_layout, each_pipeline, in_order, module,
};

fn float_words(floats: impl IntoIterator<Item = i32>) -> Vec<u32> {
    floats.into_iter().map(|x| (x as f32).to_bits()).collect()
}

#[test]
fn matrix_layout_belongs_to_the_member() {
    // Each float starts as its own position, so what is loaded says where it came from.
    let loaded = [
        &[0, 1, 2, 4, 5, 6][..],
        &[8, 12, 16, 9, 13, 17],
        &[32, 36, 40, 33, 37, 41],
        &[4, 5, 6, 9, 13, 17, 32, 36, 40],
        &[6, 12, 41],
    ];
    let stored = [
        [8, 12, 16, 3],
        [9, 13, 17, 7],
        [8, -1, 10, 11],
        [12, -2, 14, 15],
        [16, -3, 18, 19],
        [0, 4, 22, 23],
        [1, 5, 26, 27],
        [2, 6, 30, 31],
        [32, 33, 34, 35],
        [-4, 37, 38, 39],
        [40, 41, 42, 43],
    ];
    let (before, after) = ([vec![1], vec![0; 30]].concat(), [vec![1], float_words(loaded.concat())].concat());
    check_buffers(
        "memory/matrix_layouts",
        1,
        &[&float_words(0..44), &before],
        &[&float_words(stored.concat()), &after],
    );
}

#[test]
fn std140_std430_scalar_and_narrow_layouts() {
    each_pipeline("memory/block_layouts", &Specialization::new(), |pipeline| {
        let wide = |x: f64| [x.to_bits() as u32, (x.to_bits() >> 32) as u32];
        let narrow = [&[0x4433_2211, 0x4200_1111][..], &wide(0.1)].concat();
        let mut buffers = [(0..32).collect(), vec![99; 24], vec![99; 20], narrow];
        let push = [1u8, 0, 5, 0];
        pipeline.dispatch([1; 3], in_order(&mut buffers).push_constants(&push)).unwrap();

        let aligned =
            [[0, 99, 99, 99, 4, 5, 6, 8, 12, 99, 99, 99], [16, 99, 99, 99, 20, 21, 22, 24, 28, 99, 99, 99]];
        assert_eq!(buffers[1], aligned.concat());
        assert_eq!(buffers[2], [&[3][..], &[99; 6], &[16, 20, 21, 22, 24, 28], &[99; 7]].concat());
        assert_eq!(buffers[3], [&[0x4433_1211, 0x3E00_FFFB][..], &wide(1.1)].concat());
    });
}

#[test]
fn the_shaders_own_arrays_hold_each_index_to_its_range() {
    let indices = [0, 1, 2, 3, 0x4000_0000, 0x5555_5556, 0x8000_0000, !0];
    let cases: Vec<Case> = indices.iter().flat_map(|&i| indices.map(|j| [i, j, 0, 0])).collect();
    check_cases("memory/robustness", &cases, |[i, j, ..], put| {
        put.uint(if i < 3 { 11 * (i + 1) } else { 0 });
        put.uint(if i < 2 && j == 1 { 5 + i } else { 0 });
        let first = [if i == 0 { 9 } else { 1 }, if i == 1 { 9 } else { 2 }];
        put.uints(first).uint(3).uint(first.get(j as usize).copied().unwrap_or(0));
        let element = if i < 2 && j < 3 { 3 * i + j + 1 } else { 0 };
        put.uints([element, element, 21 - element, 21 - element]);
    });
}

#[test]
fn no_index_wraps_back_into_a_buffer() {
    let in_range = [[1, 2, 0, 0], [0, 0, 0, 0]];
    let out_of_range = [
        [1, 3],
        [2, 0],
        [0x1000_0000, 1],
        [0x4000_0000, 1],
        [0, 0x4000_0001],
        [1, !0],
        [!0, 5],
        [1 << 31, 1 << 31],
    ];
    let indices: Vec<u32> =
        in_range.into_iter().chain(out_of_range.map(|[i, j]| [i, j, 0, 0])).flatten().collect();
    let (rows, changed) = ([50, 1, 2, 3, 4, 5, 6, 7], [50, 1101, 2, 3, 4, 5, 6, 1107]);
    let results = [&[7, 7, 1, 1][..], &[0; 16]].concat();
    check_buffers("memory/buffer_bounds", 10, &[&indices, &[9; 20], &rows], &[&indices, &results, &changed]);
}

#[test]
fn descriptor_arrays_mean_the_same_at_any_size() {
    for (name, declared) in [("one", 1), ("switch", 3), ("table", 20), ("runtime", 22)] {
        let cases: Vec<Case> =
            [2, 0, 19, 1, 2, 3, 21, 22, !0].into_iter().zip(0..).map(|(x, i)| [x, i % 3, 0, 0]).collect();
        // Buffer `k` has `k % 2 + 2` items, and its words start as `100 × k` and up.
        let initial =
            |k: u32| -> Vec<u32> { [0, 0].into_iter().chain(100 * k..100 * k + 4 * (k % 2 + 2)).collect() };
        each_layout(&format!("memory/descriptors_{name}"), &Specialization::new(), |run| {
            let mut buffers: Vec<Vec<u32>> = (0..22).map(initial).collect();
            let mut bindings = Bindings::new();
            bindings.buffer_array(
                1,
                2,
                &buffers.iter_mut().map(|buffer| Arg::write(buffer)).collect::<Vec<_>>(),
            );
            run.check(&cases, bindings, |[k, item, ..], _, put| {
                let length = if k < declared { k % 2 + 2 } else { 0 };
                put.uints([0, 2, 3].map(|word| if item < length { 100 * k + 4 * item + word } else { 0 }));
                put.uints([length, if item < 2 { 4 * item } else { 0 }]);
            });
            for (k, buffer) in (0..).zip(buffers) {
                let visits = cases
                    .iter()
                    .filter(|case| case[0] == k && k < declared)
                    .fold(0, |bits, case| bits | 1 << case[1]);
                assert_eq!(buffer[..2], [visits, if visits == 0 { 0 } else { 500 + k }], "buffer {k}");
                assert_eq!(buffer[2..], initial(k)[2..]);
            }
        });
    }
}

#[test]
fn a_descriptor_index_survives_several_access_chains() {
    each_pipeline("memory/descriptor_chains", &Specialization::new(), |pipeline| {
        let (mut first, mut second) = ([10, 0], [20, 0]);
        let mut bindings = Bindings::new();
        bindings.buffer_array(0, 0, &[Arg::write(&mut first), Arg::write(&mut second)]);
        pipeline.dispatch([1; 3], &bindings).unwrap();
        assert_eq!((first, second), ([10, 10], [20, 20]));
    });
}

#[test]
fn workgroup_memory_is_one_workgroups_and_loads_stay_between_their_barriers() {
    each_pipeline("memory/workgroups", &Specialization::new(), |pipeline| {
        for threads in [1, 3] {
            let check = || {
                Run { pipeline, lanes_per_case: 1 }.check(
                    &[[0; 4]; 24 * 40],
                    Bindings::new(),
                    |_, id, put| {
                        let neighbour = (id - id % 24 + (id + 9) % 24) as u32;
                        put.uints([0, 0, neighbour, neighbour + 1000, 1, 123]);
                    },
                );
            };
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(check);
        }
    });
}

#[test]
fn workgroup_blocks_alias_each_other() {
    check_cases(
        "memory/workgroup_blocks",
        &[[0x1122_3344, 0, 0, 0], [0xFFEE_DDCC, 0, 0, 0]],
        |[x, ..], put| {
            put.uints([x >> 16 & 0xFF, x & 0xFFFF_00FF | 0xAB00]);
        },
    );
}

#[test]
fn atomics_lose_no_update() {
    let ids = 0..200u32;
    let before = [&[0, !0, 0, !0, 0, 0, 0, 0, 0, 0, 0, 0][..], &bits([0.0, 9.0, -9.0]), &[0; 200]].concat();
    let odd_bits = ids.fold(0, |bits, id| bits ^ (id * id));
    let totals = [200, 0, !0, 0x300, 0xFF, odd_bits, 77, 1, 42, (20..40).sum(), -5i32 as u32, 194];
    check_buffers(
        "memory/atomics",
        10,
        &[&before],
        &[&[&totals[..], &bits([9950.0, -196.0, 199.0]), &[1; 200]].concat()],
    );
}

#[test]
fn atomics_on_64_bits_lose_no_update() {
    let signed = |high: i64| (high << 32).cast_unsigned();
    let totals = [
        (0, 200 * 0xFFFF_FFFF),
        (!0, 1 << 32 | 200),
        (0, 199 << 56 | 1),
        (!0, !0 << 40),
        (0, (1 << 40) - 1),
        (0, (0..200).fold(0, |bits, id| bits ^ (id * id) << 24)),
        (0, 77 << 32),
        (0, 3 << 32),
        (0, 9 << 33),
        (0, ((0..200).sum::<u64>() << 28) + 200),
        (0, signed(-5)),
        (0, signed(194)),
    ];
    let (before, after): (Vec<u64>, Vec<u64>) = totals.into_iter().chain([(0, 1 << 40); 200]).unzip();
    each_pipeline("memory/atomics64", &Specialization::new(), |pipeline| {
        let mut buffer = before.clone();
        let whole = Arg::write(&mut buffer);
        let mut bindings = Bindings::new();
        bindings.buffer(0, 1, whole);
        let refusal = pipeline.dispatch([10, 1, 1], bindings.buffer(0, 0, whole.slice(4..).unwrap()));
        assert!(refusal.unwrap_err().to_string().contains("isn't aligned to 8 bytes"));
        pipeline.dispatch([10, 1, 1], bindings.buffer(0, 0, whole)).unwrap();
        assert_eq!(buffer, after);
    });
}

#[test]
fn the_sanitizer_watches_both_words_of_a_64_bit_atomic() {
    for (races, expected) in [(false, None), (true, Some(FindingKind::Race))] {
        let constants = Specialization::new().set(0, races);
        let shader = Shader::specialized(&module("memory/atomics64"), None, &constants).unwrap();
        let pipeline = DebugPipeline::sanitizing(&shader, &Options::new()).unwrap();
        let mut buffer = [0u64; 52];
        let whole = Arg::write(&mut buffer);
        let findings = pipeline.dispatch([2, 1, 1], Bindings::new().buffer(0, 0, whole).buffer(0, 1, whole));
        assert_eq!(findings.unwrap().first().map(|finding| finding.kind()), expected);
    }
}

#[test]
fn one_buffer_can_be_bound_twice_and_at_an_offset() {
    each_pipeline("memory/aliases", &Specialization::new(), |pipeline| {
        let run = |source: std::ops::Range<usize>, target: std::ops::Range<usize>| {
            let mut words = [1, 2, 3, 4];
            let whole = Arg::write(&mut words);
            let mut bindings = Bindings::new();
            bindings.buffer(0, 0, whole.slice(source).unwrap()).buffer(0, 1, whole.slice(target).unwrap());
            pipeline.dispatch([1; 3], &bindings).unwrap();
            words
        };
        assert_eq!(run(0..8, 8..16), [1, 2, 3, 20]);
        assert_eq!(run(0..8, 4..16), [1, 3, 30, 4], "the second load follows the store");
        assert_eq!(run(0..4, 8..12), [1, 2, 1, 4], "each binding ends where its slice does");
    });
}

#[test]
fn addresses_reach_only_the_buffers_that_were_passed() {
    // Nodes are an address, a value and a count of visits. The list is a[0] → b[0] → a[1].
    let cases = [
        [0, 1, 0, 0],
        [0, 2, 2, 0],
        [16, 1, 1, 0],
        [0, 0, 0, 0],
        [0, 3, 0, 0],
        [32, 1, 0, 0],
        [!15, 1, 5, 0],
    ];
    each_layout("memory/addresses", &Specialization::new(), |run| {
        let (mut a, mut b) = ([0, 2, 1, 0, 0, 0, 3, 0], [16, 1, 2, 0]);
        let mut bindings = Bindings::new();
        assert_eq!(
            [bindings.addressable(Arg::write(&mut a)), bindings.addressable(Arg::write(&mut b))],
            [1 << 32, 2 << 32]
        );
        run.check(&cases, bindings, |case @ [low, high, ..], _, put| {
            match cases.iter().position(|&other| other == case) {
                Some(0) => put.uints([123, 0, 3]),
                Some(1) => put.uints([23, 2, 0]),
                Some(2) => put.uints([3, 0, 0]),
                // A carry takes the next node to the start of `b`.
                Some(6) => put.uints([0, 0, 2]),
                _ => put.uints([0, 0, 0]),
            };
            put.long((u64::from(high) << 32 | u64::from(low)).wrapping_sub(16));
        });
        assert_eq!((a[3], b[3], a[7]), (1, 5, 7));
    });
}

#[test]
fn an_address_table_is_shared_and_may_overlap_a_binding() {
    each_pipeline("memory/address_aliases", &Specialization::new(), |pipeline| {
        let (mut apart, mut shared, mut extra) = ([0u32; 2], [0u32, 5, 0], [0u32; 2]);
        let (source, unused) = (Arg::write(&mut shared), Arg::read::<u8>(&[]));
        let table: AddressTable<'_> = [Arg::write(&mut apart), unused, source].into_iter().collect();
        let run = |bindings: &Bindings<'_>, address: u64| {
            let mut bindings = bindings.clone();
            pipeline.dispatch([1; 3], bindings.buffer(0, 0, source).push_constants(&address))
        };
        let mut bindings = Bindings::new();
        bindings.address_table(&table);
        for address in [0, 1, 3].map(AddressTable::address) {
            run(&bindings, address).unwrap();
        }
        run(&bindings, AddressTable::address(2) + 4).unwrap();
        let address = bindings.addressable(Arg::write(&mut extra));
        assert_eq!(address, AddressTable::address(3));
        run(&bindings, address).unwrap();

        let read_only: AddressTable<'_> = [Arg::read(&[0u32])].into_iter().collect();
        let error = run(Bindings::new().address_table(&read_only), 0).unwrap_err();
        assert_eq!(error.to_string(), "an addressable buffer: the shader writes it, but it is read-only");
        drop(bindings);
        drop(table);
        assert_eq!((apart, shared, extra), ([6, 50], [0, 6, 60], [7, 60]));
    });
}

#[test]
fn an_address_table_is_held_to_what_the_shader_needs() {
    each_pipeline("memory/addresses", &Specialization::new(), |pipeline| {
        let mut words = [0u32; 4];
        let aligned = Arg::write(&mut words);
        let outcome = |second: Arg<'_>| {
            let table: AddressTable<'_> = [aligned, second].into_iter().collect();
            let mut bindings = Bindings::new();
            bindings.buffer(0, 0, Arg::read::<u8>(&[])).buffer(0, 1, Arg::read::<u8>(&[]));
            pipeline.dispatch([1; 3], bindings.address_table(&table)).map_err(|error| error.to_string())
        };
        assert_eq!(outcome(aligned.slice(4..).unwrap()), Ok(()));
        assert!(outcome(aligned.slice(2..).unwrap()).unwrap_err().contains("aligned"));
        assert!(outcome(Arg::table(&[])).unwrap_err().contains("it is a table"));
    });
}

#[test]
fn indices_of_any_width_are_signed_and_pointers_subtract() {
    let words = Vec::from_iter(1..=1u32 << 16);
    let cases =
        [[5, 0, 1, 4], [0xFF, 0, 9, 2], [0xFFFF, 0, 0, 0], [0x8000, 0, 0, 70], [5, 1, 0, 1], [!0, !0, 3, 3]];
    each_layout("memory/indices", &Specialization::new(), |run| {
        let mut bindings = Bindings::new();
        bindings.buffer(0, 2, Arg::read(&words)).buffer(0, 3, Arg::read(&words));
        run.check(&cases, bindings, |[x, y, z, w], _, put| {
            let indices = [(x as i8).into(), (x as i16).into(), i64::from(y as i32) << 32 | i64::from(x)];
            put.uints(indices.map(|index| if (0..1 << 16).contains(&index) { index as u32 + 1 } else { 0 }));
            let distance = w as i32 - z as i32;
            put.int(distance).int(if y == 0 { distance } else { -8 });
        });
    });
}

#[test]
fn variable_pointers() {
    let cases: Vec<Case> = (0..2).flat_map(|side| [0, 1, 3, 12].map(|steps| [side, steps, 0, 0])).collect();
    each_layout("memory/variable_pointers", &Specialization::new(), |run| {
        let (mut left, mut right) = ([10, 11, 12, 13, 0, 0, 0, 0, 0], [20, 21, 22, 23, 24, 0, 0, 0, 0, 0]);
        let mut bindings = Bindings::new();
        bindings.buffer(0, 2, Arg::write(&mut left)).buffer(0, 3, Arg::write(&mut right));
        run.check(&[&cases[..], &[[2, 0, 0, 0]]].concat(), bindings, |[side, steps, ..], _, put| {
            put.uints(match (side, steps) {
                (2, _) | (_, 12) => [0, 0],
                (0, 0) => [10, 0],
                _ => [10 + 11 * side + steps, 9 + 11 * side + steps],
            });
            put.uint(steps).bools([steps == 0, side != 2]).uint(if steps == 0 { 0 } else { 100 });
        });
        assert_eq!((left[8], right[9]), (12, 12));
    });
}

#[test]
fn copies_between_layouts() {
    each_layout("memory/copies", &Specialization::new(), |run| {
        let mut data: Vec<u32> = (50..62).collect();
        let mut bindings = Bindings::new();
        bindings.buffer(0, 2, Arg::write(&mut data));
        run.check(&[[0; 4], [1; 4]], bindings, |[x, ..], _, put| {
            put.uints([0, 52 + 2 * x]);
        });
        assert_eq!(data, [50, 51, 52, 53, 54, 55, 4, 54, 50, 10, 100, 8]);
    });
}
