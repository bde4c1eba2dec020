//! The `[test]` section's draws, dispatches, clears and entry points.

use super::parser::Parser;
use crate::error::Result;
use crate::script::command::Command;
use crate::script::graphics::{DrawArray, GraphicsCommand, Space, Topology};
use crate::script::shader::Stage;
use crate::tokens::Tokens;

const GL_TOPOLOGIES: &[(&str, Topology)] = &[
    ("GL_POINTS", Topology::PointList),
    ("GL_LINES", Topology::LineList),
    ("GL_LINE_STRIP", Topology::LineStrip),
    ("GL_TRIANGLES", Topology::TriangleList),
    ("GL_TRIANGLE_STRIP", Topology::TriangleStrip),
    ("GL_TRIANGLE_FAN", Topology::TriangleFan),
    ("GL_LINES_ADJACENCY", Topology::LineListWithAdjacency),
    ("GL_LINE_STRIP_ADJACENCY", Topology::LineStripWithAdjacency),
    ("GL_TRIANGLES_ADJACENCY", Topology::TriangleListWithAdjacency),
    ("GL_TRIANGLE_STRIP_ADJACENCY", Topology::TriangleStripWithAdjacency),
    ("GL_PATCHES", Topology::PatchList),
];

impl Parser<'_> {
    pub(super) fn command(&mut self) -> Result<()> {
        let line = self.tokens.line();
        let command = match self.tokens.take("a command", Some)? {
            "compute" if self.tokens.peek() == Some("entrypoint") => return self.entry_point(Stage::Compute),
            "vertex" => return self.entry_point(Stage::Vertex),
            "fragment" => return self.entry_point(Stage::Fragment),
            stage @ ("geometry" | "tessellation") => return Err(line.unsupported(format!("{stage} shaders"))),
            "tolerance" => return self.tolerance(),
            "compute" => Command::Dispatch {
                pipeline: self.pipeline_for_dispatch()?,
                groups: self.tokens.several(Tokens::unsigned)?,
            },
            "draw" => self.draw()?,
            "clear" => self.clear()?,
            "ssbo" => match self.ssbo()? {
                Some(write) => write,
                None => return Ok(()),
            },
            "uniform" => self.uniform()?,
            "probe" if self.tokens.eat("ssbo") => self.probe_ssbo()?,
            "probe" => self.probe_pixels(false)?,
            "relative" => {
                self.tokens.require("probe")?;
                self.probe_pixels(true)?
            }
            word => return self.pipeline_state(word),
        };
        self.script.commands.push((line, command));
        Ok(())
    }

    fn entry_point(&mut self, stage: Stage) -> Result<()> {
        let name = self.tokens.require("entrypoint")?.name()?;
        self.attached(stage)?.entry_point = name.to_owned();
        match stage {
            Stage::Compute => self.compute_pipeline = None,
            _ => self.graphics_pipeline = None,
        }
        Ok(())
    }

    fn clear(&mut self) -> Result<Command> {
        let tokens = &mut self.tokens;
        let command = if tokens.eat("color") {
            GraphicsCommand::SetClearColor(tokens.several(Tokens::real)?)
        } else if tokens.eat("depth") {
            GraphicsCommand::SetClearDepth(tokens.real()?)
        } else if tokens.eat("stencil") {
            GraphicsCommand::SetClearStencil(tokens.stencil_value()?)
        } else {
            GraphicsCommand::Clear
        };
        Ok(Command::Graphics { pipeline: self.pipeline_for_clear()?, command })
    }

    fn draw(&mut self) -> Result<Command> {
        let line = self.tokens.line();
        let command = if self.tokens.eat("rect") {
            self.draw_rect()?
        } else if self.tokens.eat("arrays") {
            GraphicsCommand::DrawArray(self.draw_arrays()?)
        } else {
            return Err(self.tokens.expected("rect or arrays"));
        };
        if self.optional.depth_bounds_test_enable {
            return Err(line.unsupported("the depth bounds test"));
        }
        Ok(Command::Graphics { pipeline: self.pipeline_for_draw()?, command })
    }

    fn draw_rect(&mut self) -> Result<GraphicsCommand> {
        let tokens = &mut self.tokens;
        if self.graphics.vertex_data.len() > 1 {
            return Err(tokens
                .line()
                .error("`draw rect` feeds only location 0, and [vertex data] has more columns"));
        }
        let space = if tokens.eat("ortho") { Space::Pixels } else { Space::Clip };
        if tokens.eat("patch") {
            return Err(tokens.line().unsupported("the topology PatchList"));
        }
        Ok(GraphicsCommand::DrawRect {
            space,
            origin: tokens.several(Tokens::real)?,
            size: tokens.several(Tokens::real)?,
        })
    }

    fn draw_arrays(&mut self) -> Result<DrawArray> {
        let tokens = &mut self.tokens;
        let (mut indexed, mut instanced) = (false, false);
        let topology = loop {
            if tokens.eat("indexed") {
                indexed = true;
            } else if tokens.eat("instanced") {
                instanced = true;
            } else {
                let gl = tokens.take_if(|word| GL_TOPOLOGIES.iter().find(|(name, _)| *name == word));
                break gl.map_or_else(|| tokens.keyword(), |&(_, topology)| Ok(topology))?;
            }
        };
        if indexed && self.graphics.index_data.is_none() {
            return Err(tokens.line().error("an indexed draw needs an [indices] section"));
        }
        let [first, count] = tokens.several(Tokens::unsigned)?;
        let instance_count = if instanced && tokens.peek().is_some() { tokens.unsigned()? } else { 1 };
        Ok(DrawArray { topology, indexed, first, count: Some(count), first_instance: 0, instance_count })
    }
}
