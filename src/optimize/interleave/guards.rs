//! Finds the guards that a trip can fail by starting over, one subgroup at a time.
//!
//! `speculate` leaves a fast version and a general one. If its guards come before any effect, then the interleaved code
//! needs only the fast version, and a trip that fails them goes to the remainder, which has both:
//!
//! ```text
//! if the trip is whole and aligned, and all its subgroups pass the guards {
//!     the fast version, interleaved
//! } else {
//!     if this subgroup passes the guards { the fast version } else { the general one }
//! }
//! ```
//!
//! So the general version isn't copied, and only the subgroups that are really at an edge run it.

use super::Body;
use super::differences::Differences;
use super::regions::Span;
use crate::ir::{Flow, Label, Machine, Op, Table, Test, Val};

/// A general version, which the interleaved code leaves out.
#[derive(Clone, Copy)]
pub(super) struct GeneralVersion {
    /// What its guards break to.
    pub label: Label,
    /// From the fast version's break over it, to the `End` where the two meet.
    pub span: Span,
}

/// Those that can be left out, in order.
pub(super) fn find(body: Body<'_>, differences: &Differences<'_>) -> Vec<GeneralVersion> {
    let code = body.code;
    let is_greatest = |val: Val| matches!(code[val].op, Op::Machine(Machine::Greatest));
    let mut guarded = Vec::new();
    let mut starts_over_until = code.instructions.next_id();
    for (position, instruction) in code.iter().skip(body.start.index()) {
        match instruction.op {
            Op::Flow(Flow::Break(label, _)) if instruction.operands().any(is_greatest) => guarded.push(label),
            Op::Flow(Flow::Break(..) | Flow::End(_)) => {}
            op if op.effect().is_observable() => {
                starts_over_until = position;
                break;
            }
            _ => {}
        }
    }
    if guarded.is_empty() {
        return Vec::new();
    }

    let blocks = Blocks::find(body, differences);
    guarded.sort_unstable_by_key(|&label| blocks.ends[label]);
    let (mut found, mut searched_until) = (Vec::new(), body.start);
    for label in guarded {
        let Breaks { last, are_shared, .. } = blocks.breaks[label];
        if blocks.ends[label] > searched_until && are_shared && last < starts_over_until {
            let Some(span) = blocks.other_side(body, label) else { continue };
            searched_until = span.last;
            if blocks.is_self_contained(body, span) {
                found.push(GeneralVersion { label, span });
            }
        }
    }
    found
}

/// The breaks to a block.
#[derive(Clone, Copy)]
struct Breaks {
    first: Val,
    last: Val,
    /// A trip's subgroups take each of them together.
    are_shared: bool,
}

struct Blocks {
    ends: Table<Label, Val>,
    breaks: Table<Label, Breaks>,
}

impl Blocks {
    fn find(Body { code, .. }: Body<'_>, differences: &Differences<'_>) -> Self {
        let mut breaks =
            Table::filled(code.label_count, Breaks { first: Val::NONE, last: Val(0), are_shared: true });
        for (position, instruction) in code.iter() {
            if let Op::Flow(Flow::Break(label, _)) = instruction.op {
                let Breaks { first, are_shared, .. } = breaks[label];
                let is_shared = !differences.differs[position] && !differences.is_serial(position);
                breaks[label] = Breaks {
                    first: first.min(position),
                    last: position,
                    are_shared: are_shared && is_shared,
                };
            }
        }
        Blocks { ends: code.region_ends(), breaks }
    }

    /// What the code that falls towards `label` jumps over, if that is the only break to there and defines every phi.
    fn other_side(&self, Body { code, .. }: Body<'_>, label: Label) -> Option<Span> {
        let first = Val(self.ends[label].0 - 1);
        let Op::Flow(Flow::Break(done, Test::Always)) = code[first].op else { return None };
        let (Breaks { first: earliest, last: latest, .. }, last) = (self.breaks[done], self.ends[done]);
        let defines_every_phi = code.phis(last).all(|phi| code.inputs(phi)[0].is_some());
        (done != label && earliest == latest && defines_every_phi).then_some(Span { first, last })
    }

    /// Whether no break enters or leaves the code between the span's two `End`s.
    fn is_self_contained(&self, Body { code, .. }: Body<'_>, span: Span) -> bool {
        (span.first.0 + 2..span.last.0).all(|position| match code[Val(position)].op {
            Op::Flow(Flow::Break(label, _)) => self.ends[label] < span.last,
            Op::Flow(Flow::End(label)) => self.breaks[label].first > span.first,
            _ => true,
        })
    }
}
