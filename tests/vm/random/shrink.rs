//! Makes a failing case smaller, one edit at a time, for as long as it still fails.
//!
//! An edit need not keep the program free of races or endless loops, since the oracle notices both.

use std::collections::HashSet;

use proptest::strategy::ValueTree;

use super::tree::{Action, Builtin, Case, Expr, LaneRule, Name, Statement, Term};
use crate::ops::Type;

pub struct Shrinker {
    /// The smallest case that is known to fail.
    failing: Case,
    candidate: Case,
    next_edit: usize,
    has_progressed: bool,
}

impl Shrinker {
    pub fn new(case: Case) -> Self {
        Shrinker { failing: case.clone(), candidate: case, next_edit: 0, has_progressed: false }
    }

    /// Finds the next candidate. Goes round again until a whole round has changed nothing.
    fn advance(&mut self) -> bool {
        loop {
            self.candidate = self.failing.clone();
            if (Editor { to_skip: self.next_edit }).case(&mut self.candidate) {
                if defines_what_it_uses(&self.candidate) {
                    return true;
                }
                self.next_edit += 1;
            } else if std::mem::take(&mut self.has_progressed) {
                self.next_edit = 0;
            } else {
                return false;
            }
        }
    }
}

impl ValueTree for Shrinker {
    type Value = Case;

    fn current(&self) -> Case {
        self.candidate.clone()
    }

    fn simplify(&mut self) -> bool {
        self.failing = self.candidate.clone();
        self.has_progressed = true;
        self.advance()
    }

    fn complicate(&mut self) -> bool {
        self.next_edit += 1;
        self.advance()
    }
}

/// Walks the possible edits in a fixed order and makes one. Each method returns whether it did.
struct Editor {
    to_skip: usize,
}

impl Editor {
    fn offer(&mut self, edit: impl FnOnce()) -> bool {
        let is_chosen = self.to_skip == 0;
        if is_chosen {
            edit();
        }
        self.to_skip = self.to_skip.saturating_sub(1);
        is_chosen
    }

    fn case(&mut self, case: &mut Case) -> bool {
        case.runs.len() > 1 && self.remove_one(&mut case.runs)
            || self.statements(&mut case.body)
            || self.operands_within(&mut case.body)
            || self.remove_one(&mut case.memories)
            || case.style.is_replayed && self.offer(|| case.style.is_replayed = false)
            || case.style.has_no_varyings && self.offer(|| case.style.has_no_varyings = false)
            || case.lane_rule != LaneRule::Any && self.offer(|| case.lane_rule = LaneRule::Any)
            || case.lane_rule == LaneRule::Any
                && case.runs.iter_mut().any(|run| {
                    [1, 2, 8, 9, 16]
                        .into_iter()
                        .any(|lanes| lanes < run.lanes && self.offer(|| run.lanes = lanes))
                })
    }

    fn remove_one<T>(&mut self, items: &mut Vec<T>) -> bool {
        (0..items.len()).any(|i| self.offer(|| drop(items.remove(i))))
    }

    /// Works from the end, since later statements keep earlier ones from being removed.
    fn statements(&mut self, list: &mut Vec<Statement>) -> bool {
        list.len() > 4 && self.offer(|| list.truncate(list.len() / 2))
            || (0..list.len()).rev().any(|i| {
                self.offer(|| drop(list.remove(i)))
                    || list[i].bodies.len() > 1 && self.offer(|| list[i].bodies.truncate(1))
                    || (0..list[i].bodies.len()).any(|side| {
                        self.offer(|| {
                            let body = std::mem::take(&mut list[i].bodies[side]);
                            list.splice(i..=i, body);
                        })
                    })
                    || list[i].bodies.iter_mut().any(|body| self.statements(body))
            })
    }

    fn operands_within(&mut self, list: &mut [Statement]) -> bool {
        list.iter_mut().rev().any(|statement| {
            statement.operands.iter_mut().any(|operand| self.expr(operand))
                || statement.bodies.iter_mut().any(|body| self.operands_within(body))
        })
    }

    fn expr(&mut self, expr: &mut Expr) -> bool {
        simpler_than(expr).into_iter().any(|simpler| self.offer(|| *expr = simpler))
            || expr.operands.iter_mut().any(|operand| self.expr(operand))
    }
}

fn simpler_than(expr: &Expr) -> Vec<Expr> {
    let one = match expr.ty {
        Type::Float => 1f32.to_bits().into(),
        Type::Double => 1f64.to_bits(),
        _ => 1,
    };
    let mut simpler = vec![Expr::constant(expr.ty, 0), Expr::constant(expr.ty, one)];
    match expr.term {
        Term::Constant(0) => simpler.clear(),
        Term::Constant(bits) if bits == one => simpler.truncate(1),
        Term::Constant(_) | Term::Builtin(_) => {}
        _ if expr.ty == Type::Word => simpler.extend([Builtin::LaneId, Builtin::Param(0)].map(Expr::builtin)),
        _ => {}
    }
    let grandchildren = expr.operands.iter().flat_map(|operand| &operand.operands);
    simpler.extend(expr.operands.iter().chain(grandchildren).filter(|part| part.ty == expr.ty).cloned());
    simpler
}

/// No edit moves a use out of its definition's region, so it is enough that the definition remains.
fn defines_what_it_uses(case: &Case) -> bool {
    let mut defined = case.memories.iter().map(|(name, _)| *name).collect();
    statements_are_closed(&case.body, &mut defined)
}

fn statements_are_closed(list: &[Statement], defined: &mut HashSet<Name>) -> bool {
    list.iter().all(|statement| {
        let (defines, uses) = match statement.action {
            Action::Let(name) | Action::Declare(name) | Action::Global(name, _) => (Some(name), None),
            Action::Block(label) | Action::Loop(label) => (Some(label), None),
            Action::Set(name) | Action::BreakIf(name) => (None, Some(name)),
            Action::Store(access) => (None, Some(access.memory)),
            Action::Atomic { access, result, .. } => {
                defined.extend(result.into_iter().flatten());
                (None, Some(access.memory))
            }
            Action::With { table, window } => (Some(window), Some(table)),
            Action::If | Action::InOrder | Action::Barrier | Action::Fence | Action::Assert => (None, None),
        };
        defined.extend(defines);
        uses.is_none_or(|name| defined.contains(&name))
            && statement.operands.iter().all(|operand| expr_is_closed(operand, defined))
            && statement.bodies.iter().all(|body| statements_are_closed(body, defined))
    })
}

fn expr_is_closed(expr: &Expr, defined: &HashSet<Name>) -> bool {
    let is_defined = match expr.term {
        Term::Value(name) | Term::Get(name) | Term::Size(name) => defined.contains(&name),
        Term::Load(access) => defined.contains(&access.memory),
        _ => true,
    };
    is_defined && expr.operands.iter().all(|operand| expr_is_closed(operand, defined))
}
