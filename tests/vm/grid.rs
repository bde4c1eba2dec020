//! Programs that run over a rectangle and load their neighbours.

use std::sync::atomic::AtomicBool;

use skvm::{Arg, Builder, Edge, EvalError, Grid, Mistake, Place, Routine, Target, U32};

use crate::dice::Dice;
use crate::random::guard_pages::GuardedBytes;
use crate::support::programs;

/// A load of `bytes` bytes, `offset` into a neighbour.
#[derive(Clone, Copy, Debug)]
struct Tap {
    dx: i32,
    dy: i32,
    edge: Edge,
    offset: u32,
    bytes: u32,
}

impl Tap {
    fn random(dice: &mut Dice, element_size: u32) -> Self {
        let mut distance = || {
            let reach = dice.weighted(&[(8, 1), (4, 9), (1, 70), (1, 1 << 30)]);
            let near = dice.between(0, 2 * reach).wrapping_sub(reach).cast_signed();
            dice.weighted(&[(30, near), (1, i32::MIN), (1, i32::MAX)])
        };
        let (dx, dy) = (distance(), distance() / 2 % 1000);
        let bytes = 1 << dice.pick(&[0, 1, 2, 2, 2]).min(element_size.ilog2());
        let edge = dice.weighted(&[(2, Edge::Clamp), (1, Edge::Wrap)]);
        Tap { dx, dy, edge, offset: bytes * dice.below(element_size / bytes), bytes }
    }

    fn record(self, src: Place<'_>) -> U32<'_> {
        let place = src.offset(self.offset).neighbour(self.dx, self.dy, self.edge);
        match self.bytes {
            1 => place.load8(),
            2 => place.load16(),
            _ => place.load32(),
        }
    }

    fn read(self, src: &Image<'_>, x: u32, y: u32) -> u32 {
        let moved = |from: u32, by: i32, count: u32| {
            let (to, count) = (i64::from(from) + i64::from(by), i64::from(count));
            (if self.edge == Edge::Wrap { to.rem_euclid(count) } else { to.clamp(0, count - 1) }) as u32
        };
        let (x, y) = (moved(x, self.dx, src.width), moved(y, self.dy, src.height));
        let start = (y * src.stride + x * src.element_size + self.offset) as usize;
        src.bytes[start..][..self.bytes as usize]
            .iter()
            .rev()
            .fold(0, |bits, &byte| bits << 8 | u32::from(byte))
    }
}

struct Image<'a> {
    bytes: &'a [u8],
    width: u32,
    height: u32,
    element_size: u32,
    stride: u32,
}

#[test]
fn random_stencils_read_their_neighbours_and_nothing_outside() {
    const UNTOUCHED: u32 = 0xDEAD_BEEF;
    let (mut dice, mut pages) = (Dice(1), GuardedBytes::new());
    for _ in 0..150 {
        let element_size = dice.pick(&[1, 2, 3, 4, 4, 8, 12, 16]);
        let taps: Vec<_> = (0..dice.between(1, 9)).map(|_| Tap::random(&mut dice, element_size)).collect();
        let unit = dice.weighted(&[(7, 1), (2, 8), (1, 32)]);

        let b = Builder::new();
        match unit {
            8 => b.require_whole_subgroups(),
            32 => b.require_subgroups_in_fours(),
            _ => {}
        }
        let (src, seed, dst) = (b.varying(element_size), b.uniforms(4).at(0).load32(), b.varying(4));
        let start = [b.grid_position(), b.grid_size()].concat().into_iter().fold(seed, |sum, x| sum * 31 + x);
        // It adds to what is there, so a lane that ran twice would show.
        dst.store32(dst.load32() + taps.iter().fold(start, |sum, tap| sum * 31 + tap.record(src)));
        let programs = programs(&b);

        for at_end in [false, true] {
            let (width, height) = (unit * dice.between(1, 96 / unit), dice.pick(&[1, 2, 3, 5, 18]));
            let (stride, dst_stride) = (width * element_size + dice.below(3), width + dice.below(2));
            let bytes =
                pages.beside_guard((stride * (height - 1) + width * element_size) as usize, 1, at_end);
            bytes.fill_with(|| dice.bits() as u8);
            let mut part =
                |count: u32| if at_end { 0..count } else { dice.below(count)..dice.between(1, count + 1) };
            let (columns, rows) = (part(width / unit), part(height));
            let columns = unit * columns.start..unit * columns.end;

            let image = Image { bytes, width, height, element_size, stride };
            let expected = (0..dst_stride * height).map(|i| {
                let (x, y) = (i % dst_stride, i / dst_stride);
                let terms =
                    [x, y, width, height].into_iter().chain(taps.iter().map(|tap| tap.read(&image, x, y)));
                let runs = x < width && columns.contains(&x) && rows.contains(&y);
                let sum =
                    if runs { terms.fold(7u32, |sum, x| sum.wrapping_mul(31).wrapping_add(x)) } else { 0 };
                UNTOUCHED.wrapping_add(sum)
            });
            let expected: Vec<_> = expected.collect();

            let grid = Grid::new(width, height)
                .row_stride(0, stride as usize)
                .row_stride(2, 4 * dst_stride as usize);
            let grid = grid.tile(columns, rows);
            for program in &programs {
                let mut dst = vec![UNTOUCHED; expected.len()];
                let src = if dice.percent(50) { Arg::read(bytes) } else { Arg::write(bytes) };
                program
                    .bind(&[src, Arg::read(&[7u32]), Arg::write(&mut dst)])
                    .unwrap()
                    .run_grid(&grid)
                    .unwrap();
                assert_eq!(
                    dst,
                    expected,
                    "{taps:?} of {element_size} bytes, {grid:?}, {:?}",
                    program.backend()
                );
            }
        }
    }
}

/// Copies the byte from above and to the left.
fn shift(edge: Edge) -> Builder {
    let b = Builder::new();
    let (src, dst) = (b.varying(1), b.varying(1));
    dst.store8(src.neighbour(-1, -1, edge).load8());
    b
}

#[test]
fn threads_can_each_run_a_tile() {
    for program in programs(&shift(Edge::Wrap)) {
        let (src, mut dst) = ([[1u8, 2, 3], [4, 5, 6], [7, 8, 9]], [[0u8; 3]; 3]);
        let (args, grid) = ([Arg::read(&src), Arg::write(&mut dst)], Grid::new(3, 3));
        std::thread::scope(|scope| {
            for tile in [grid.tile(.., ..1), grid.tile(..=1, 1..), grid.tile(2.., ..).tile(.., 1..100)] {
                let (program, args) = (&program, &args);
                scope.spawn(move || program.bind(args).unwrap().run_grid(&tile).unwrap());
            }
        });
        assert_eq!(dst, [[9, 7, 8], [3, 1, 2], [6, 4, 5]]);
    }
}

#[test]
fn a_routine_keeps_its_neighbours() {
    let left = Routine::record(|b, []| [b.varying(1).neighbour(-1, 0, Edge::Wrap).load8()]).unwrap();
    let b = Builder::new();
    b.varying(1).store8(left.replay(&b, [])[0]);
    for program in programs(&b) {
        let mut dst = [0u8; 3];
        program
            .bind(&[Arg::write(&mut dst), Arg::read(&[1u8, 2, 3])])
            .unwrap()
            .run_grid(&Grid::new(3, 1))
            .unwrap();
        assert_eq!(dst, [3, 1, 2]);
    }
}

#[test]
fn the_edge_is_part_of_the_program() {
    let (clamped, wrapped) = (shift(Edge::Clamp), shift(Edge::Wrap));
    assert!(clamped != wrapped && clamped.hash() != wrapped.hash());
    assert!(wrapped.to_string().contains("load8 arg(0)[-8,-1,wrap]"), "{wrapped}");
}

#[test]
fn only_an_element_that_is_not_written_has_neighbours() {
    fn left(place: Place<'_>) -> Place<'_> {
        place.neighbour(-1, 0, Edge::Clamp)
    }
    let mistakes = [
        ("own element", (|b| _ = left(b.buffer().at(0))) as fn(&Builder)),
        ("own element", |b| _ = left(left(b.varying(1)))),
        ("past the lane's element", |b| _ = left(b.varying(2)).load32()),
        ("2 GiB", |b| _ = left(b.varying(1 << 30)).load32()),
        ("can't be written", |b| left(b.varying(1)).store8(b.u32(0))),
        ("can't be written", |b| {
            let io = b.varying(1);
            io.store8(left(io).load8());
        }),
        ("can't be written", |b| {
            let io = b.varying(1);
            io.store8(b.u32(0));
            _ = left(io);
        }),
    ];
    for (words, record) in mistakes {
        let b = Builder::new();
        record(&b);
        let error = b.optimize(Target::Portable).expect_err(words);
        assert!(
            matches!(error.mistake(), Mistake::BadAccess { reason, .. } if reason.contains(words)),
            "{error}"
        );
    }
}

#[test]
fn a_filter_cannot_write_its_image_through_a_buffer_or_a_table() {
    let b = Builder::new();
    let (src, buffer, table) = (b.varying(4), b.buffer(), b.buffer_table());
    let (left, [x, _]) = (src.neighbour(-1, 0, Edge::Clamp).load32(), b.grid_position());
    buffer.scatter32(x, left);
    table.with(b.u32(0), |entry| entry.scatter32(x, left));
    let program = b.done().unwrap();

    let mut words = [1u32, 2, 3, 0, 0, 0];
    let all = Arg::write(&mut words);
    let after = all.slice(12..).unwrap();
    let run = |buffer, entry| {
        program.bind(&[all, buffer, Arg::table(&[entry])]).unwrap().run_grid(&Grid::new(3, 1))
    };
    assert!(matches!(run(all, after), Err(EvalError::Overlap { written: 1, read: 0, .. })));
    assert!(matches!(run(after, all), Err(EvalError::Overlap { written: 2, read: 0, .. })));
    run(after, after).unwrap();
    assert_eq!(words, [1, 2, 3, 1, 1, 2]);
}

#[test]
fn arguments_that_do_not_fit_the_grid_are_refused_before_anything_is_stored() {
    for program in programs(&shift(Edge::Clamp)) {
        let (src, mut dst) = ([1u8; 12], [0u8; 12]);
        let args = [Arg::read(&src), Arg::write(&mut dst)];
        let refusal = |args: &[Arg<'_>], grid: Grid| {
            program.bind(args).unwrap().run_grid(&grid).unwrap_err().to_string()
        };
        let grid = || Grid::new(4, 3);
        assert_eq!(refusal(&args, Grid::new(4, 4).tile(.., ..1)), "argument 0 has 12 bytes, and needs 16");
        assert_eq!(refusal(&args, grid().row_stride(1, 5)), "argument 1 has 12 bytes, and needs 14");
        assert!(refusal(&args, grid().row_stride(1, usize::MAX)).starts_with("argument 1 has 12 bytes"));
        assert!(refusal(&args, Grid::new(u32::MAX, u32::MAX)).starts_with("argument 0 has 12 bytes"));
        assert_eq!(
            refusal(&args, grid().row_stride(0, 3)),
            "argument 0 has a row stride of 3 bytes, and a row takes 4"
        );
        assert_eq!(
            refusal(&args, grid().row_stride(2, 4)),
            "argument 2 must be varying, to have a row stride"
        );
        assert_eq!(
            refusal(&[args[1]; 2], grid()),
            "argument 1 is written, and overlaps argument 0, whose neighbours are read"
        );
        assert!(matches!(program.eval(1, &args), Err(EvalError::NoGrid { .. })));
        assert!(matches!(program.eval(1, &[args[1]; 3]), Err(EvalError::ArgumentCount { expected: 2, .. })));

        let cancel = AtomicBool::new(true);
        assert_eq!(
            program.bind(&args).unwrap().cancel_on(&cancel).run_grid(&grid()),
            Err(EvalError::Cancelled)
        );
        for empty in [Grid::new(0, u32::MAX), Grid::new(u32::MAX, 0), grid().tile(9.., ..)] {
            program.bind(&args).unwrap().run_grid(&empty).unwrap();
        }
        assert_eq!(dst, [0; 12]);
    }
}
