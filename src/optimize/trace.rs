//! Watches the passes: verifies the code after each, and keeps the listing and the remarks that were asked for.

use std::fmt::Write;

use super::pass::Pass;
use super::remarks::Remarks;
use super::scalarize::Demand;
use super::shapes::{self, Shapes};
use super::verify::verify;
use crate::ir::{Class, Code, Flow, Op, Printed, Signature, Table, Val};

/// What is known about the code after a pass.
#[derive(Clone, Copy)]
pub(super) enum Facts<'a> {
    /// Logical code that hasn't been analyzed yet.
    Logical,
    Shapes(&'a Shapes),
    Demand(&'a Shapes, &'a Table<Val, Demand>),
    /// Lowered code. Once it is scheduled, its lane loop has a start.
    Machine {
        loop_start: Option<Val>,
    },
}

pub(super) struct Trace {
    /// Those of the pass that is running.
    pub remarks: Remarks,
    /// The pass to list the code after.
    wanted: Option<Pass>,
    pub listing: Option<String>,
    /// A line for each remark of the passes so far.
    pub log: String,
}

impl Trace {
    pub fn silent() -> Self {
        Trace { remarks: Remarks::new(false), wanted: None, listing: None, log: String::new() }
    }

    pub fn recording(wanted: Option<Pass>) -> Self {
        Trace { remarks: Remarks::new(true), wanted, ..Trace::silent() }
    }

    pub fn after(&mut self, pass: Pass, code: &Code, signature: &Signature, facts: Facts<'_>) {
        if !matches!(pass, Pass::Shapes | Pass::Scalarize) {
            verify(pass, code, signature);
        }
        let remarks: String =
            self.remarks.take().iter().map(|remark| format!("{pass}: {remark}\n")).collect();
        if self.wanted == Some(pass) {
            self.listing = Some(format!(
                "{} values after {pass}:\n{}{remarks}",
                code.len(),
                list(code, signature, facts)
            ));
        }
        self.log += &remarks;
    }
}

#[cold]
fn list(code: &Code, signature: &Signature, facts: Facts<'_>) -> String {
    match facts {
        // A program that is too large to analyze can still be listed.
        Facts::Logical => match shapes::analyze(code, signature) {
            Ok(shapes) => list(code, signature, Facts::Shapes(&shapes)),
            Err(_) => lines(code, signature, None, |_| String::new()),
        },
        Facts::Shapes(shapes) => lines(code, signature, None, |val| logical_note(code, shapes, val)),
        Facts::Demand(shapes, demand) => lines(code, signature, None, |val| {
            let note = logical_note(code, shapes, val);
            match demand[val] {
                Demand::Dead if !note.is_empty() => format!("{note}, dead"),
                Demand::Scalar => format!("{note}, scalar"),
                _ => note,
            }
        }),
        Facts::Machine { loop_start } => {
            let shapes = shapes::machine::analyze(code, signature);
            lines(code, signature, loop_start, |val| match code[val].op.class() {
                Some(Class::Vector) => shapes[val].to_string(),
                Some(Class::Scalar) => "scalar".into(),
                None => String::new(),
            })
        }
    }
}

fn logical_note(code: &Code, shapes: &Shapes, val: Val) -> String {
    match code[val].op {
        Op::Flow(Flow::Break(..)) if shapes.edges[val].is_partial => "partial".into(),
        Op::Flow(Flow::Block(label)) if shapes.regions[label].is_divergent => "divergent".into(),
        op if op.class().is_some() => shapes.values[val].to_string(),
        _ => String::new(),
    }
}

fn lines(
    code: &Code,
    signature: &Signature,
    loop_start: Option<Val>,
    note: impl Fn(Val) -> String,
) -> String {
    let mut text = String::new();
    for val in code.instructions.ids() {
        if loop_start == Some(val) {
            text += "lane loop:\n";
        }
        let instruction = Printed::value(code, signature, val).to_string();
        let note = note(val);
        // Writing to a string can't fail.
        let _ = if note.is_empty() {
            writeln!(text, "  {instruction}")
        } else {
            writeln!(text, "  {instruction:<44} ; {note}")
        };
    }
    text
}
