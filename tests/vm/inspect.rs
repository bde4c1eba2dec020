//! The public view of optimized code is enough to write a back end on.

use skvm::{Arg, Builder, Immediate, Optimized, Target};

use crate::support::{programs, repeat};

/// Runs one lane of a program whose only argument is a word for each lane, and whose lanes don't diverge.
fn run_lane(optimized: &Optimized, param: u32, word: &mut u32) {
    let code = optimized.instructions();
    let find = |name: &str, label: &[Immediate]| {
        code.iter().position(|other| other.op().name() == name && other.immediates() == label).unwrap()
    };
    let (mut values, mut position) = (vec![0u32; code.len()], 0);
    while let Some(instruction) = code.get(position) {
        let (op, immediates) = (instruction.op(), instruction.immediates());
        let mut operands: Vec<u32> =
            instruction.operands().into_iter().flatten().map(|i| values[i]).collect();
        if let [Immediate::Bits(bits)] = immediates[..] {
            operands.push(bits);
        }
        // The `loop` or `end` to go on from, and by which of its edges.
        let mut jump = None;
        match (op.name().trim_start_matches("scalar_"), &operands[..]) {
            ("splat" | "scalar" | "broadcast", &[x]) => values[position] = x,
            ("param", [0]) => values[position] = param,
            ("load32", []) => values[position] = *word,
            ("store32", &[x]) => *word = x,
            ("add_i32", &[x, y]) => values[position] = x.wrapping_add(y),
            ("mul_i32", &[x, y]) => values[position] = x.wrapping_mul(y),
            ("block" | "phi", []) => {}
            ("loop", []) => jump = Some((position, 0)),
            ("repeat", []) => jump = Some((find("loop", &immediates), 1)),
            ("break if eq_i32", &[x, y]) => jump = (x == y).then(|| (find("end", &immediates), 0)),
            _ => panic!("`{instruction}` is new to this back end:\n{optimized}"),
        }
        if let Some((marker, edge)) = jump {
            let inputs = (marker + 1..).map(|phi| optimized.phi_inputs(phi));
            let taken: Vec<_> = inputs.map_while(|inputs| Some(values[(*inputs.get(edge)?)?])).collect();
            values[marker + 1..][..taken.len()].copy_from_slice(&taken);
            position = marker;
        }
        position += 1;
    }
}

#[test]
fn a_back_end_of_ones_own_agrees_with_ours() {
    let b = Builder::new();
    let io = b.varying(4);
    let (x, left) = (b.var(io.load32()), b.var(b.param(0)));
    b.loop_(|exit| {
        x.set(x.get() * 31 + left.get());
        left.set(left.get() * 3 + 1);
        exit.break_if(left.get().eq(121));
    });
    io.store32(x.get());

    let optimized = b.optimize(Target::Portable).unwrap();
    let mut ours = [5, 60, 700];
    let mut theirs = ours;
    ours.iter_mut().for_each(|word| run_lane(&optimized, 1, word));
    programs(&b)[0].eval_with_params(3, [1, 0, 0, 0], &[Arg::write(&mut theirs)]).unwrap();
    assert_eq!(ours, theirs);
}

#[test]
fn an_instruction_prints_as_its_line_of_the_listing() {
    let b = Builder::new();
    let (io, table, array) = (b.varying(8), b.constants(&[1; 64]), b.private_memory(9));
    repeat(&b, io.load32(), |i| array.scatter32(i, table.gather16(i + b.lane_id())));
    io.offset(4).store32(array.gather32(b.buffer().at(4).atomic(skvm::AtomicOp::Add, 1)));
    for target in [Target::X86_64, Target::Aarch64, Target::Portable] {
        let optimized = b.optimize(target).unwrap();
        let listing = optimized.to_string();
        for (position, (line, instruction)) in
            listing.lines().skip(1).zip(optimized.instructions()).enumerate()
        {
            let inputs = optimized.phi_inputs(position).into_iter();
            let inputs: String =
                inputs.map(|input| input.map_or(" _".into(), |i| format!(" v{i}"))).collect();
            assert_eq!(line.chars().skip(2).collect::<String>(), format!("{instruction}{inputs}"));
        }
        assert_eq!(optimized.phi_inputs(usize::MAX), []);
    }
}

#[test]
fn an_access_shows_its_address() {
    use Immediate::*;
    let b = Builder::new();
    let (_, data) = (b.uniforms(0), b.buffer());
    data.index(b.lane_id() * 3, 12).offset(6).store16(b.varying(2).offset(1).load8());
    let optimized = b.optimize(Target::Portable).unwrap();
    let code = optimized.instructions();
    let find = |name| code.iter().find(|instruction| instruction.op().name() == name).unwrap();

    assert_eq!(find("load8").immediates(), [Argument(2), Stride(2), Offset(1)]);
    assert_eq!(find("store16").immediates(), [Argument(1), Stride(12), Offset(6), Step(3)]);
    let [Some(index), Some(_mask), Some(value)] = find("store16").operands()[..] else {
        panic!("{optimized}")
    };
    assert!(code[index].is_scalar() && !code[value].is_scalar());
}
