//! Gives each expression its own line number.
//!
//! naga marks only statements, and one statement evaluates a whole run of expressions. They may be spread over
//! several lines, and a constant among them has the line of its declaration.

use naga::{Arena, Block, Expression, Module, Range, Span, Statement};

use super::walk::{for_each_block, functions};

/// Splits each such statement wherever the line changes.
pub(super) fn split_statements(module: &mut Module, text: &str) {
    let line_ends = &Vec::from_iter(text.match_indices('\n').map(|(end, _)| end));
    for function in functions(module) {
        let splitter = Splitter { expressions: &function.expressions, line_ends };
        for_each_block(&mut function.body, &mut |block| splitter.block(block));
    }
}

struct Splitter<'a> {
    expressions: &'a Arena<Expression>,
    line_ends: &'a [usize],
}

impl Splitter<'_> {
    fn block(&self, block: &mut Block) {
        for (statement, span) in std::mem::take(block).span_into_iter() {
            match statement {
                Statement::Emit(run) => self.emit(run, block),
                _ => block.push(statement, span),
            }
        }
    }

    fn emit(&self, run: Range<Expression>, block: &mut Block) {
        let span = |expression| self.expressions.get_span(expression);
        for part in Vec::from_iter(run)
            .chunk_by(|&x, &y| !span(y).is_defined() || self.line(span(x)) == self.line(span(y)))
        {
            block.push(Statement::Emit(Range::new_from_bounds(part[0], part[part.len() - 1])), span(part[0]));
        }
    }

    fn line(&self, span: Span) -> Option<usize> {
        span.to_range().map(|range| self.line_ends.partition_point(|&end| end < range.start))
    }
}
