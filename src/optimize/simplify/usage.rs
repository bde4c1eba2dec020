//! Finds how long each variable is live, and which variables each loop carries.

use crate::ir::{Code, Flow, Label, Logical, MemoryId, Op, Signature, Table, Val, Variable};

pub(super) fn variable_of(op: Op) -> Option<Variable> {
    match op {
        Op::Logical(Logical::Declare(variable) | Logical::Get(variable) | Logical::Set(variable)) => {
            Some(variable)
        }
        _ => None,
    }
}

/// The variable that `val` gets, if it is a `Get`.
pub(super) fn read_by(source: &Code, val: Val) -> Option<Variable> {
    if let Op::Logical(Logical::Get(variable)) = source[val].op { Some(variable) } else { None }
}

/// Liveness of the variables, which prunes phis. Each word of a promoted array counts as a variable.
pub(super) struct Usage {
    /// Nothing reads the variable after this position, even by going round a loop.
    pub live_until: Table<Variable, Val>,
    /// The variables that each loop carries from one trip to the next.
    pub carried: Table<Label, Vec<Variable>>,
    /// The words of each promoted array.
    pub arrays: Table<MemoryId, Option<std::ops::Range<u32>>>,
}

impl Usage {
    pub fn find(
        source: &Code,
        signature: &Signature,
        ends: &Table<Label, Val>,
        promoted: &[MemoryId],
    ) -> Self {
        let variables = source.iter().filter_map(|(_, instruction)| variable_of(instruction.op));
        let mut count = variables.max().map_or(0, |last| last.0 + 1);
        let mut arrays = Table::filled(signature.memories.len(), None);
        for &id in promoted {
            let words = signature.memories[id].min_size / 4;
            arrays[id] = Some(count..count + words);
            count += words;
        }
        let live_until = Table::filled(count as usize, Val(0));
        let mut usage = Usage { live_until, carried: Table::filled(source.label_count, Vec::new()), arrays };
        let declarations = usage.find_reads(source, ends);
        usage.find_carried(source, &declarations);
        usage
    }

    /// The variables that an instruction may touch.
    fn touched(&self, op: Op) -> impl Iterator<Item = Variable> + use<> {
        let range = match (op, variable_of(op)) {
            (Op::Logical(Logical::Load(access) | Logical::Store(access)), _) => {
                let words = self.arrays[access.memory].clone().unwrap_or_default();
                let first = words.start + access.offset / 4;
                first..if access.stride == 0 { words.end.min(first + 1) } else { words.end }
            }
            (_, Some(variable)) => variable.0..variable.0 + 1,
            _ => 0..0,
        };
        range.map(Variable)
    }

    /// Returns where each variable is declared, and inside how many loops.
    fn find_reads(&mut self, source: &Code, ends: &Table<Label, Val>) -> Table<Variable, (Val, usize)> {
        let mut declarations = Table::filled(self.live_until.len(), (Val(0), 0));
        let mut loop_ends = Vec::new();
        for (position, instruction) in source.iter() {
            match instruction.op {
                Op::Flow(Flow::Loop(label)) => loop_ends.push(ends[label]),
                Op::Flow(Flow::Repeat(_)) => {
                    loop_ends.pop();
                }
                Op::Logical(Logical::Declare(variable)) => {
                    declarations[variable] = (position, loop_ends.len())
                }
                Op::Logical(Logical::Get(_) | Logical::Load(_)) => {
                    for variable in self.touched(instruction.op) {
                        let outermost_loop = loop_ends.get(declarations[variable].1);
                        self.live_until[variable] = outermost_loop.copied().unwrap_or(position);
                    }
                }
                _ => {}
            }
        }
        declarations
    }

    fn find_carried(&mut self, source: &Code, declarations: &Table<Variable, (Val, usize)>) {
        let mut loops: Vec<(Val, Vec<Variable>)> = Vec::new();
        for (position, instruction) in source.iter() {
            match (instruction.op, loops.last_mut()) {
                (Op::Flow(Flow::Loop(_)), _) => loops.push((position, Vec::new())),
                (Op::Logical(Logical::Set(_) | Logical::Store(_)), Some((_, changed))) => {
                    changed.extend(self.touched(instruction.op));
                }
                (Op::Flow(Flow::Repeat(label)), _) => {
                    let (start, mut changed) = loops.pop().unwrap_or_default();
                    changed.retain(|&variable| {
                        declarations[variable].0 <= start && self.live_until[variable] > start
                    });
                    changed.sort_unstable();
                    changed.dedup();
                    if let Some((_, outer)) = loops.last_mut() {
                        outer.extend(&changed);
                    }
                    self.carried[label] = changed;
                }
                _ => {}
            }
        }
    }
}
