//! `probe` and `tolerance`.

use super::parser::Parser;
use super::types::{data_type, values};
use crate::error::Result;
use crate::layout::Packing;
use crate::script::command::{Command, Comparator, Expectation, Pixels, Tolerance, Values};
use crate::tokens::Tokens;

impl Parser<'_> {
    pub(super) fn tolerance(&mut self) -> Result<()> {
        let first = tolerance(&mut self.tokens)?;
        let mut tolerances = [first; 4];
        if self.tokens.peek().is_some() {
            for later in &mut tolerances[1..] {
                *later = tolerance(&mut self.tokens)?;
            }
        }
        self.tolerances = Some(tolerances);
        Ok(())
    }

    pub(super) fn probe_ssbo(&mut self) -> Result<Command> {
        let layout = data_type(&mut self.tokens, Packing::Std430)?;
        let slot = self.slot()?;
        let buffer = self.typed_buffer(slot, &layout)?;
        let offset = self.tokens.unsigned()? as usize;
        let (comparator, tolerance) =
            self.tokens.take("one of ==, ~=, !=, <, <=, >, >=", |word| match word {
                "==" => Some((Comparator::Equal, None)),
                // Amber uses the first tolerance for every component.
                "~=" => Some((Comparator::Equal, self.tolerances.map(|[first, ..]| first))),
                "!=" => Some((Comparator::NotEqual, None)),
                "<" => Some((Comparator::Less, None)),
                "<=" => Some((Comparator::LessOrEqual, None)),
                ">" => Some((Comparator::Greater, None)),
                ">=" => Some((Comparator::GreaterOrEqual, None)),
                _ => None,
            })?;
        let values = values(&mut self.tokens, &layout)?;
        let values = Values { offset, layout: Some(layout), comparator, tolerance, values };
        Ok(Command::Expect { buffer, expectation: Expectation::Values(values) })
    }

    /// The coordinates of a `relative` probe are fractions of the framebuffer's size.
    pub(super) fn probe_pixels(&mut self, is_relative: bool) -> Result<Command> {
        let tokens = &mut self.tokens;
        let is_all = tokens.eat("all");
        let is_rect = !is_all && tokens.eat("rect");
        let channels =
            tokens.take("rgb or rgba", |word| matches!(word, "rgb" | "rgba").then_some(word.len()))?;

        let whole = self.graphics.framebuffer_size;
        let scale = if is_relative { whole.map(|side| side as f32) } else { [1.0; 2] };
        let to_pixels = |pair: &[f32]| [0, 1].map(|axis| (pair[axis] * scale[axis]) as u32);
        let (origin, size) = if is_all {
            ([0, 0], whole)
        } else {
            let region = tuple(tokens, if is_rect { 4 } else { 2 })?;
            if !region.iter().all(|&coordinate| coordinate >= 0.0) {
                return Err(tokens.line().error("a probe's position and size can't be negative"));
            }
            (to_pixels(&region[..2]), if is_rect { to_pixels(&region[2..]) } else { [1, 1] })
        };

        let color = tuple(tokens, channels)?.into_iter().map(f64::from).collect();
        let tolerances = self.tolerances.unwrap_or(Pixels::DEFAULT_TOLERANCES);
        let pixels = Pixels { origin, size, color, tolerances };
        Ok(Command::Expect { buffer: self.framebuffer, expectation: Expectation::Pixels(pixels) })
    }
}

/// A blank can come before the percent sign.
fn tolerance(tokens: &mut Tokens<'_>) -> Result<Tolerance> {
    Ok(match tokens.take("a tolerance", Tolerance::parse)? {
        Tolerance::Absolute(number) if tokens.eat("%") => Tolerance::Percent(number),
        tolerance => tolerance,
    })
}

/// `count` numbers, with or without parentheses around them.
fn tuple(tokens: &mut Tokens<'_>, count: usize) -> Result<Vec<f32>> {
    let is_parenthesized = tokens.eat("(");
    let numbers = (0..count).map(|_| tokens.real()).collect::<Result<_>>()?;
    if is_parenthesized {
        tokens.require(")")?;
    }
    Ok(numbers)
}
