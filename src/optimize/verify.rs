//! The IR verifier. It checks, in debug builds, the invariants that every pass must keep:
//!
//! - An operand has a value, and its definition dominates the use, unless it is invariant over the run,
//!   which `schedule` hoists. Nothing defined in a loop is used after it.
//! - Arithmetic has as many operands as its op takes, all of its own class.
//! - A break goes forward, and loops nest.
//! - A phi follows an `End` or a `Loop`, has an input of its own class for each edge, and each dominates its edge.

use super::pass::Pass;
use crate::ir::{Code, Flow, Instruction, Label, Machine, Op, Printed, Signature, Table, Test, Val};

pub(super) fn verify(pass: Pass, code: &Code, signature: &Signature) {
    if !cfg!(debug_assertions) {
        return;
    }
    let mut verifier = Verifier {
        code,
        signature,
        ends: code.region_ends(),
        blocks: Table::filled(code.label_count, (0, Val::NONE)),
        loops: Vec::new(),
        is_invariant: Table::filled(code.len(), false),
        is_visible: Table::filled(code.len(), false),
        in_scope: Vec::new(),
        falls_through: true,
    };
    for (val, instruction) in code.iter() {
        if let Err(problem) = verifier.check(val, instruction) {
            panic!("after {pass}: at {val}, `{}` {problem}", Printed::value(code, signature, val));
        }
    }
}

struct Verifier<'a> {
    code: &'a Code,
    signature: &'a Signature,
    ends: Table<Label, Val>,
    /// For each block, the breaks seen so far, and where values stop dominating its end.
    blocks: Table<Label, (usize, Val)>,
    loops: Vec<(Label, Val)>,
    is_invariant: Table<Val, bool>,
    is_visible: Table<Val, bool>,
    in_scope: Vec<Val>,
    falls_through: bool,
}

type Check = Result<(), String>;

fn require(holds: bool, problem: &str) -> Check {
    if holds { Ok(()) } else { Err(problem.into()) }
}

impl Verifier<'_> {
    fn check(&mut self, val: Val, instruction: &Instruction) -> Check {
        instruction.operands().try_for_each(|operand| self.check_operand(operand))?;
        match instruction.op {
            Op::Lane(class, op) => {
                require(instruction.operands().count() == op.arity(), "has the wrong number of operands")?;
                let in_class = |operand: Val| self.code[operand].op.class() == Some(class);
                require(instruction.operands().all(in_class), "has an operand of the other class")?;
            }
            Op::Flow(flow) => self.check_flow(val, flow)?,
            _ => {}
        }
        self.is_invariant[val] = self.signature.is_invariant(instruction.op)
            && instruction.operands().all(|operand| self.is_invariant[operand]);
        self.is_visible[val] = true;
        self.in_scope.push(val);
        Ok(())
    }

    fn check_operand(&self, operand: Val) -> Check {
        let op = self.code[operand].op;
        if !self.is_visible[operand] && !self.is_invariant[operand] {
            return Err(format!("reads {operand}, whose definition doesn't dominate it"));
        }
        require(op.class().is_some() || matches!(op, Op::Machine(Machine::ReadRecord(..))), "reads an effect")
    }

    fn check_flow(&mut self, position: Val, flow: Flow) -> Check {
        match flow {
            Flow::Break(label, test) => {
                let end = self.ends[label];
                require(end.is_some() && end > position, "doesn't go forward")?;
                let (edge, scope_start) = self.blocks[label];
                let outermost_left = self.loops.partition_point(|&(outer, _)| self.ends[outer] > end);
                let hidden_from = self.loops.get(outermost_left).map_or(position, |&(_, start)| start);
                self.blocks[label] = (edge + 1, scope_start.min(hidden_from));
                self.falls_through = test != Test::Always;
                self.check_edge(end, edge)
            }
            Flow::End(label) => {
                let (breaks, scope_start) = self.blocks[label];
                if self.falls_through {
                    self.check_edge(position, breaks)?;
                }
                let edges = breaks + usize::from(std::mem::replace(&mut self.falls_through, true));
                self.hide_from(scope_start);
                require(
                    self.code.phis(position).all(|phi| self.code.inputs(phi).len() == edges),
                    "has a phi with too many inputs",
                )
            }
            Flow::Loop(label) => {
                self.loops.push((label, position));
                self.check_edge(position, 0)
            }
            Flow::Repeat(label) => {
                let (_, start) =
                    self.loops.pop_if(|open| open.0 == label).ok_or("isn't the innermost loop's")?;
                self.check_edge(start, 1)?;
                self.hide_from(start);
                self.falls_through = false;
                Ok(())
            }
            Flow::Phi { .. } => {
                let before =
                    self.code.instructions.get(Val(position.0.wrapping_sub(1))).map(|before| before.op);
                require(
                    matches!(before, Some(Op::Flow(Flow::End(_) | Flow::Loop(_) | Flow::Phi { .. }))),
                    "follows no join",
                )
            }
            Flow::Block(_) | Flow::Nop => Ok(()),
        }
    }

    fn check_edge(&self, marker: Val, edge: usize) -> Check {
        self.code.phis(marker).try_for_each(|phi| {
            let &input =
                self.code.inputs(phi).get(edge).ok_or(format!("is an edge that {phi} has no input for"))?;
            if !input.is_some() || self.code[input].op == Op::Undefined {
                return Ok(());
            }
            self.check_operand(input)?;
            require(self.code[input].op.class() == self.code[phi].op.class(), "brings a phi the other class")
        })
    }

    fn hide_from(&mut self, start: Val) {
        while let Some(val) = self.in_scope.pop_if(|val| *val >= start) {
            self.is_visible[val] = false;
        }
    }
}
