//! Turns a switch that only picks constants into loads from a table.
//!
//! Requires: what `simplify` leaves.
//! Leaves: the same. No value is renumbered.
//!
//! A switch here is any block with no effects, whose breaks stay inside it and compare one *selector* with constants.
//! So a chain of `if`s counts too. Its table is filled by running the block for each value of the selector.

use std::borrow::Cow;
use std::collections::HashMap;

use ahash::RandomState;

use super::remarks::Remarks;
use crate::ir::LaneOp::{AddI32, EqI32, LeU32, MinU32};
use crate::ir::{
    Access, Class, Code, Effect, Flow, Instruction, Label, Logical, MemoryDecl, MemoryKind, Op, Signature,
    Table, Test, Val, Width,
};

/// Fewer comparisons cost less than a gather.
const MIN_CASES: i64 = 5;

/// Each entry is found by running the block, so this also bounds the time that takes.
const MAX_ENTRIES: i64 = 256;

/// A table has at most this many entries for each comparison that it replaces.
const MAX_SPARSENESS: i64 = 8;

/// A test that passes if `selector` is from `low` to `high`, read as signed.
#[derive(Clone, Copy)]
struct Cases {
    selector: Val,
    low: i64,
    high: i64,
    count: i64,
}

/// What a block contains.
#[derive(Clone, Copy, Default)]
struct Contents {
    cases: Option<Cases>,
    /// The end of the outermost block that it breaks to.
    reach: Val,
    /// Something that a table can't stand for.
    has_obstacle: bool,
}

impl Contents {
    fn add(&mut self, other: Contents) {
        self.reach = self.reach.max(other.reach);
        self.has_obstacle |= other.has_obstacle;
        if let (Some(own), Some(more)) = (&mut self.cases, other.cases) {
            self.has_obstacle |= own.selector != more.selector;
            (own.low, own.high) = (own.low.min(more.low), own.high.max(more.high));
            own.count += more.count;
        } else {
            self.cases = self.cases.or(other.cases);
        }
    }
}

struct Switch {
    label: Label,
    start: Val,
    cases: Cases,
}

pub(super) fn run(code: &mut Cow<'_, Code>, signature: &mut Cow<'_, Signature>, remarks: &mut Remarks) {
    let is_case = |(_, instruction): &(Val, &Instruction)| {
        matches!(instruction.op, Op::Flow(Flow::Break(_, Test::Mask(_))))
            && case(code, instruction.args[0]).is_some()
    };
    if code.label_count == 0 || code.iter().filter(is_case).count() < MIN_CASES as usize {
        return;
    }
    let ends = code.region_ends();
    for switch in find(code, &ends) {
        if let Some(tables) = tabulate(code, &ends, &switch) {
            remarks.add(|| format!("block {} becomes a table of {} entries", switch.label, switch.entries()));
            replace(code.to_mut(), signature.to_mut(), &switch, ends[switch.label], &tables);
        }
    }
}

impl Switch {
    /// The last entry is for every selector that has no case.
    fn entries(&self) -> i64 {
        self.cases.high - self.cases.low + 2
    }
}

/// A comparison with a constant, or the test of a range that stands before a group of them.
fn case(code: &Code, condition: Val) -> Option<Cases> {
    let (value, span) = code.with_constant(condition, LeU32).unzip();
    let (selector, low) = match value {
        Some(value) => {
            code.with_constant(value, AddI32).map_or((value, 0), |(x, less)| (x, less.wrapping_neg()))
        }
        None => code.with_constant(condition, EqI32)?,
    };
    let low = i64::from(low.cast_signed());
    Some(Cases { selector, low, high: low + i64::from(span.unwrap_or(0)), count: 1 })
}

/// The outermost blocks that are switches worth a table.
fn find(code: &Code, ends: &Table<Label, Val>) -> Vec<Switch> {
    let mut switches: Vec<Switch> = Vec::new();
    let (mut here, mut outer) = (Contents::default(), Vec::new());
    for (position, instruction) in code.iter() {
        match instruction.op {
            Op::Flow(Flow::Block(_)) => outer.push((position, std::mem::take(&mut here))),
            Op::Flow(Flow::Break(label, test)) => {
                let cases = if test == Test::Always { None } else { case(code, instruction.args[0]) };
                here.add(Contents {
                    cases,
                    reach: ends[label],
                    has_obstacle: test != Test::Always && cases.is_none(),
                });
            }
            Op::Flow(Flow::End(label)) => {
                let (start, around) = outer.pop().expect("blocks are ended in order");
                let is_inner_phi = |input: Val| input > start && !code.inputs(input).is_empty();
                let mut inputs = code.phis(position).flat_map(|phi| code.inputs(phi));
                here.has_obstacle |=
                    inputs.any(|&input| code.constant_bits(input).is_none() && !is_inner_phi(input));
                if let Some(cases) = here.cases.filter(|_| !here.has_obstacle && here.reach <= position) {
                    let switch = Switch { label, start, cases };
                    if cases.count >= MIN_CASES
                        && switch.entries() <= MAX_ENTRIES.min(MAX_SPARSENESS * cases.count)
                    {
                        while switches.pop_if(|inner| inner.start > start).is_some() {}
                        switches.push(switch);
                    }
                }
                here.add(around);
            }
            Op::Flow(Flow::Phi { .. } | Flow::Nop) => {}
            op => here.has_obstacle |= !matches!(op.effect(), Effect::Pure | Effect::Reads(_)),
        }
    }
    switches
}

/// A table for each of the switch's phis.
fn tabulate(code: &Code, ends: &Table<Label, Val>, switch: &Switch) -> Option<Vec<Vec<u8>>> {
    let end = ends[switch.label];
    // Which of its block's edges each break and each fall-through is.
    let mut edges: HashMap<Val, usize, RandomState> = HashMap::default();
    let mut counts: HashMap<Label, usize, RandomState> = HashMap::default();
    for position in (switch.start.0..=end.0).map(Val) {
        match code[position].op {
            Op::Flow(Flow::Break(label, _) | Flow::End(label)) => {
                let count = counts.entry(label).or_default();
                edges.insert(position, std::mem::replace(count, *count + 1));
            }
            // A phi before the first break to the end could be used after it.
            Op::Flow(Flow::Phi { .. }) if !counts.contains_key(&switch.label) => return None,
            _ => {}
        }
    }

    let mut tables = vec![Vec::new(); code.phis(end).count()];
    let mut phis: HashMap<Val, u32, RandomState> = HashMap::default();
    for selector in switch.cases.low..switch.cases.low + switch.entries() {
        let mut position = switch.start;
        while position <= end {
            let Instruction { op, args: [condition, ..] } = code[position];
            let passes =
                || case(code, condition).is_some_and(|case| (case.low..=case.high).contains(&selector));
            match op {
                Op::Flow(Flow::Break(_, Test::Mask(wanted))) if passes() != wanted => {}
                Op::Flow(Flow::Break(label, _) | Flow::End(label)) => {
                    for phi in code.phis(ends[label]) {
                        let input = code.inputs(phi)[edges[&position]];
                        phis.insert(phi, code.constant_bits(input).or_else(|| phis.get(&input).copied())?);
                    }
                    position = ends[label];
                }
                _ => {}
            }
            position.0 += 1;
        }
        for (table, phi) in tables.iter_mut().zip(code.phis(end)) {
            table.extend(phis[&phi].to_le_bytes());
        }
    }
    Some(tables)
}

/// The block's control flow goes, and the last few places that it took compute the index.
fn replace(code: &mut Code, signature: &mut Signature, switch: &Switch, end: Val, tables: &[Vec<u8>]) {
    let phis: Vec<Val> = code.phis(end).collect();
    let constant = |bits: i64| Instruction::new(Op::Const(Class::Vector, bits as u32), &[]);
    let mut places = Vec::new();
    for position in (switch.start.0..=end.0).map(Val) {
        match code[position].op {
            Op::Flow(Flow::Phi { .. }) => code.instructions[position] = constant(0),
            Op::Flow(_) => {
                code.instructions[position] = Instruction::new(Flow::Nop, &[]);
                places.push(position);
            }
            _ => {}
        }
    }
    let &[shift, shifted, last, index] = places.last_chunk().expect("a switch has several breaks");
    code.instructions[shift] = constant(-switch.cases.low);
    code.instructions[shifted] =
        Instruction::new(Op::Lane(Class::Vector, AddI32), &[switch.cases.selector, shift]);
    code.instructions[last] = constant(switch.entries() - 1);
    code.instructions[index] = Instruction::new(Op::Lane(Class::Vector, MinU32), &[shifted, last]);

    for (phi, table) in phis.into_iter().zip(tables) {
        let memory = signature.memories.push(MemoryDecl {
            kind: MemoryKind::Constants(table.as_slice().into()),
            argument: None,
            neighbours: None,
            min_size: table.len() as u32,
            alias_class: signature.memories.next_id(),
            is_written: false,
            sweep: None,
            atomic_words: 0,
        });
        let access = Access {
            memory,
            stride: 4,
            offset: 0,
            width: Width::Word,
            in_bounds: false,
            is_guarded: false,
            prefetch_lines: 0,
        };
        code.instructions[phi] = Instruction::new(Logical::Load(access), &[index]);
    }
}
