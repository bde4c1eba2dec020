//! `RUN`, `CLEAR`, `COPY`, `EXPECT` and `REPEAT`.

use super::parser::Parser;
use crate::error::{Line, Result};
use crate::number::Number;
use crate::script::buffer::Buffer;
use crate::script::command::{Command, Comparator, Expectation, Pixels, Tolerance, Values};
use crate::script::graphics::{DrawArray, GraphicsCommand, Space};
use crate::script::pipeline::{Pipeline, PipelineKind};
use crate::script::table::Id;
use crate::tokens::{Tokens, integer};

impl Parser<'_> {
    pub(super) fn repeat(&mut self, opening: Line) -> Result<Command> {
        let count = self.tokens.positive()?;
        let mut body = Vec::new();
        while let Some(word) = self.tokens.next_in_block(opening)? {
            body.push((self.tokens.line(), self.command(word)?));
            self.tokens.end_statement()?;
        }
        Ok(Command::Repeat { count, body })
    }

    pub(super) fn command(&mut self, word: &str) -> Result<Command> {
        match word {
            "RUN" => self.run(),
            "CLEAR" | "CLEAR_COLOR" | "CLEAR_DEPTH" | "CLEAR_STENCIL" => self.clear(word),
            "COPY" => self.copy(),
            "EXPECT" => Ok(Command::Expect { buffer: self.buffer_name()?, expectation: self.expectation()? }),
            _ => Err(self.tokens.unexpected(word, "a command")),
        }
    }

    fn buffer_name(&mut self) -> Result<Id<Buffer>> {
        self.tokens.declared("buffer", &self.script.buffers)
    }

    fn run(&mut self) -> Result<Command> {
        self.tokens.eat("TIMED_EXECUTION");
        let pipeline = self.tokens.declared("pipeline", &self.script.pipelines)?;
        if self.script.pipelines[pipeline].kind == PipelineKind::Compute {
            return Ok(Command::Dispatch { pipeline, groups: self.tokens.several(Tokens::unsigned)? });
        }
        let tokens = &mut self.tokens;
        let command = if tokens.eat("DRAW_RECT") {
            let (origin, size) = rectangle(tokens)?;
            GraphicsCommand::DrawRect { space: Space::Pixels, origin, size }
        } else if tokens.eat("DRAW_GRID") {
            let (origin, size) = rectangle(tokens)?;
            GraphicsCommand::DrawGrid {
                origin,
                size,
                cells: tokens.require("CELLS")?.several(Tokens::positive)?,
            }
        } else if tokens.eat("DRAW_ARRAY") {
            GraphicsCommand::DrawArray(self.draw_array(pipeline)?)
        } else {
            return Err(tokens.expected("DRAW_RECT, DRAW_GRID or DRAW_ARRAY"));
        };
        Ok(Command::Graphics { pipeline, command })
    }

    fn draw_array(&mut self, pipeline: Id<Pipeline>) -> Result<DrawArray> {
        let tokens = &mut self.tokens;
        let graphics = &self.script.pipelines[pipeline].graphics;
        let topology = tokens.require("AS")?.keyword()?;
        let mut draw = DrawArray {
            topology,
            indexed: false,
            first: 0,
            count: None,
            first_instance: 0,
            instance_count: 1,
        };
        while let Some(word) = tokens.next() {
            match word {
                "INDEXED" => draw.indexed = true,
                "START_IDX" => draw.first = tokens.unsigned()?,
                "COUNT" => draw.count = Some(tokens.positive()?),
                "START_INSTANCE" => draw.first_instance = tokens.unsigned()?,
                "INSTANCE_COUNT" => draw.instance_count = tokens.positive()?,
                _ => return Err(tokens.unexpected(word, "INDEXED, START_IDX, COUNT or an instance setting")),
            }
        }
        if draw.indexed && graphics.index_data.is_none() {
            return Err(tokens.line().error("INDEXED needs INDEX_DATA"));
        } else if !draw.indexed && draw.count.is_none() && graphics.vertex_data.is_empty() {
            return Err(tokens.line().error("a draw with no VERTEX_DATA needs a COUNT"));
        }
        Ok(draw)
    }

    fn clear(&mut self, word: &str) -> Result<Command> {
        let tokens = &mut self.tokens;
        let pipelines = &self.script.pipelines;
        let pipeline = tokens.take("the name of a graphics pipeline", |name| {
            pipelines.find(name).filter(|&id| pipelines[id].kind == PipelineKind::Graphics)
        })?;
        let command = match word {
            "CLEAR_COLOR" => {
                GraphicsCommand::SetClearColor(tokens.several(Tokens::byte)?.map(|c| f32::from(c) / 255.0))
            }
            "CLEAR_DEPTH" => GraphicsCommand::SetClearDepth(tokens.real()?),
            "CLEAR_STENCIL" => GraphicsCommand::SetClearStencil(tokens.byte()?),
            _ => GraphicsCommand::Clear,
        };
        Ok(Command::Graphics { pipeline, command })
    }

    fn copy(&mut self) -> Result<Command> {
        let from = self.buffer_name()?;
        self.tokens.require("TO")?;
        let to = self.buffer_name()?;
        let buffers = &mut self.script.buffers;
        let is_unsized = buffers[to].shape.texels() == 0;
        if is_unsized {
            buffers[to].shape.size = buffers[from].shape.size;
        }
        let resizes = is_unsized && buffers[to].layout.stride() == buffers[from].layout.stride();
        Ok(Command::Copy { from, to, resizes })
    }

    fn expectation(&mut self) -> Result<Expectation> {
        let limit = |tokens: &mut Tokens<'_>| tokens.require("TOLERANCE")?.number().map(Number::to_f64);
        if self.tokens.eat("EQ_BUFFER") {
            Ok(Expectation::EqualTo(self.buffer_name()?))
        } else if self.tokens.eat("RMSE_BUFFER") {
            Ok(Expectation::RmseWithin { other: self.buffer_name()?, limit: limit(&mut self.tokens)? })
        } else if self.tokens.eat("EQ_HISTOGRAM_EMD_BUFFER") {
            Ok(Expectation::HistogramWithin { other: self.buffer_name()?, limit: limit(&mut self.tokens)? })
        } else {
            let x = self.tokens.require("IDX")?.unsigned()?;
            match self.tokens.take_if(integer) {
                Some(y) => pixels(&mut self.tokens, [x, y]).map(Expectation::Pixels),
                None => values(&mut self.tokens, x as usize).map(Expectation::Values),
            }
        }
    }
}

fn rectangle(tokens: &mut Tokens<'_>) -> Result<([f32; 2], [f32; 2])> {
    Ok((tokens.require("POS")?.several(Tokens::real)?, tokens.require("SIZE")?.several(Tokens::real)?))
}

fn values(tokens: &mut Tokens<'_>, offset: usize) -> Result<Values> {
    let tolerance = tokens.option("TOLERANCE", tolerances)?.map(|[first, ..]| first);
    let comparator = match tolerance {
        Some(_) => tokens.require("EQ").map(|_| Comparator::Equal)?,
        None => tokens.keyword()?,
    };
    let mut values = vec![tokens.number()?];
    while tokens.peek().is_some() {
        values.push(tokens.number()?);
    }
    Ok(Values { offset, layout: None, comparator, tolerance, values })
}

fn pixels(tokens: &mut Tokens<'_>, origin: [u32; 2]) -> Result<Pixels> {
    let size = tokens.option("SIZE", |tokens| tokens.several(Tokens::positive))?.unwrap_or([1, 1]);
    let channels = if tokens.eat("EQ_RGB") { 3 } else { tokens.require("EQ_RGBA").map(|_| 4)? };
    let color = (0..channels).map(|_| Ok(f64::from(tokens.byte()?) / 255.0)).collect::<Result<_>>()?;
    let tolerances = tokens.option("TOLERANCE", tolerances)?.unwrap_or(Pixels::DEFAULT_TOLERANCES);
    Ok(Pixels { origin, size, color, tolerances })
}

/// Parses one to four tolerances. Unless there are four, the first applies to every channel.
fn tolerances(tokens: &mut Tokens<'_>) -> Result<[Tolerance; 4]> {
    let first = tokens.take("a tolerance", Tolerance::parse)?;
    Ok(match [(); 3].map(|()| tokens.take_if(Tolerance::parse)) {
        [Some(green), Some(blue), Some(alpha)] => [first, green, blue, alpha],
        _ => [first; 4],
    })
}
