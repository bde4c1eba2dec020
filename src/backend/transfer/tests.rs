//! Models each path in plain arithmetic, to show that its bounds check covers every byte that it touches.

use super::*;
use crate::ir::MemoryId;

const INSTRUCTION_SETS: [AccessCapabilities; 2] = [
    AccessCapabilities {
        pitches: 0..=40,
        max_packed_words: 2,
        loads_whole_records: true,
        has_masked_forms: true,
    },
    AccessCapabilities {
        pitches: i64::MIN..=i64::MAX,
        max_packed_words: 4,
        loads_whole_records: false,
        has_masked_forms: false,
    },
];

/// Loads of every pattern of holes, and stores of every length, at many strides and offsets.
fn transfers() -> Vec<Transfer> {
    let mut shapes = vec![(Direction::Load, Width::Byte, 1), (Direction::Store, Width::Half, 1)];
    shapes.extend((1..16).map(|used| (Direction::Load, Width::Word, used)));
    shapes.extend([1, 3, 7, 15].map(|used| (Direction::Store, Width::Word, used)));
    let mut transfers = Vec::new();
    for (direction, width, used) in shapes {
        let fields = [0, 1, 2, 3].map(|i| if used >> i & 1 != 0 { Loc::Vector(i) } else { Loc::Absent });
        for stride in [0, 1, 2, 4, 8, 12, 16, 48, (1 << 31) - 4] {
            for (step, offset) in [(0, 0), (1, 0), (1, 20), (2, 4), (-1, 0), (-3, 16), (1, (1 << 31) - 16)] {
                let access = Access {
                    memory: MemoryId(0),
                    stride,
                    offset,
                    width,
                    in_bounds: false,
                    is_guarded: false,
                    prefetch_lines: 0,
                };
                let site = AccessSite {
                    access,
                    addressing: Addressing::Strided(step),
                    index: Loc::Scalar(0),
                    interleave: 0,
                    count: None,
                };
                transfers.push(Transfer {
                    direction,
                    site,
                    mask: Loc::Absent,
                    fields,
                    is_scratch: false,
                    reach: 0,
                });
            }
        }
    }
    transfers
}

/// The least length of memory for which the check passes.
fn least_length(path: &AccessPath, indices: [u32; 8]) -> Option<u64> {
    let (index, end) = match path.check.expect("nothing is known to be in bounds") {
        BoundsCheck::FirstLane { min_index, .. } if indices[0] < min_index => return None,
        BoundsCheck::FirstLane { end, .. } => (indices[0], end),
        BoundsCheck::EveryLane { end } => (indices.into_iter().max()?, end),
        BoundsCheck::WholeSubgroup => panic!("the memory isn't varying"),
    };
    let length = u64::from(index) * u64::from(path.transfer.site.access.stride) + u64::from(end);
    (length < 1 << 31).then_some(length)
}

/// Where the path's instructions start for a lane, and how many bytes they touch there.
fn touched(path: &AccessPath, isa: &AccessCapabilities, indices: [u32; 8], lane: usize) -> (i64, u32) {
    let AccessPath { transfer, form, .. } = path;
    let address = |lane: usize| transfer.site.access.address(indices[lane]).cast_signed();
    let is_whole = isa.loads_whole_records && transfer.is_load() && transfer.word_count() > 2;
    let bytes = if is_whole { 16 } else { transfer.wanted_bytes() };
    let (pitch, bytes) = match *form {
        AccessForm::Broadcast => (0, transfer.wanted_bytes()),
        AccessForm::Contiguous => (transfer.width().bytes().into(), transfer.width().bytes()),
        AccessForm::Packed { words } => ((4 * words).into(), 4 * words),
        AccessForm::Strided { pitch } => (pitch, bytes),
        AccessForm::Scattered => return (address(lane), bytes),
        _ => panic!("{form:?} with no mask"),
    };
    (address(0) + pitch * lane as i64, bytes)
}

#[test]
fn a_path_that_passes_its_check_touches_the_right_bytes_and_none_out_of_bounds() {
    let mut passed = 0;
    for (transfer, isa) in transfers().into_iter().flat_map(|t| INSTRUCTION_SETS.map(|isa| (t, isa))) {
        let path = transfer.inline_path(&isa);
        let step = i32::from(known_step(transfer.site.addressing).unwrap());
        for first in [0, 6, 7, 20, 21, 1 << 29, u32::MAX - 2] {
            let indices = std::array::from_fn(|lane| first.wrapping_add_signed(step * lane as i32));
            let Some(length) = least_length(&path, indices) else { continue };
            passed += 1;
            for lane in 0..8 {
                let (start, bytes) = touched(&path, &isa, indices, lane);
                assert!(start >= 0 && start as u64 + u64::from(bytes) <= length, "{:?}", path.form);
                for (asked, moved) in transfer.used_fields().zip(path.transfer.used_fields()) {
                    let address = transfer.site.access.address(indices[lane]) + u64::from(4 * asked.0);
                    assert_eq!((start as u64 + u64::from(4 * moved.0), moved.1), (address, asked.1));
                    assert!(4 * moved.0 + transfer.width().bytes() <= bytes);
                }
            }
        }
    }
    assert!(passed > 5000, "only {passed} checks passed");
}
