//! Clears and draws. Each is a render pass of its own.

mod attachments;
mod state;
mod vertices;

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use skvm::Arg;
use skvm_raster::{self as raster, Draw, Indices, Pass, Renderer, Viewport};

use super::Context;
use super::bindings::Lent;
use super::buffers::Buffers;
use crate::error::{Error, Line, Result};
use crate::script::Id;
use crate::script::graphics::{DrawArray, Graphics, GraphicsCommand};
use crate::script::pipeline::Pipeline;

/// What graphics commands leave for later ones, by the index of their pipeline.
pub(super) struct Drawing {
    renderer: Renderer,
    clear_values: HashMap<usize, ClearValues>,
    compiled: HashMap<(usize, Source), raster::Pipeline>,
}

#[derive(Clone, Copy)]
struct ClearValues {
    color: [f32; 4],
    depth: f32,
    stencil: u8,
}

/// Where a draw's primitives come from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    VertexData(raster::Topology),
    /// Positions of two floats at location 0, in place of the pipeline's vertex data.
    Generated(raster::Topology),
}

/// One command on one pipeline.
struct Step<'a> {
    context: &'a Context<'a>,
    line: Line,
    id: Id<Pipeline>,
    graphics: &'a Graphics,
}

impl Drawing {
    pub fn new(options: &skvm::Options) -> Self {
        Drawing {
            renderer: Renderer::with_options(options),
            clear_values: HashMap::new(),
            compiled: HashMap::new(),
        }
    }

    pub fn command(
        &mut self,
        context: &Context<'_>,
        buffers: &mut Buffers,
        line: Line,
        id: Id<Pipeline>,
        command: GraphicsCommand,
    ) -> Result<()> {
        let pipeline = &context.script.pipelines[id];
        let step = Step { context, line, id, graphics: &pipeline.graphics };
        let clear = self.clear_values.entry(id.index()).or_insert(ClearValues {
            color: [0.0; 4],
            depth: 1.0,
            stencil: 0,
        });
        match command {
            GraphicsCommand::SetClearColor(color) => clear.color = color,
            GraphicsCommand::SetClearDepth(depth) => clear.depth = depth,
            GraphicsCommand::SetClearStencil(stencil) => clear.stencil = stencil,
            GraphicsCommand::Clear => {
                let lent = step.lend(buffers)?;
                step.render(&mut self.renderer, &step.pass(&lent, Some(*clear))?)?;
            }
            GraphicsCommand::DrawRect { origin, size } => {
                let corners = [[0.0, 1.0], [0.0, 0.0], [1.0, 1.0], [1.0, 0.0]]
                    .map(|at| step.position(origin, size, at));
                self.draw_generated(&step, buffers, raster::Topology::TriangleStrip, &corners)?;
            }
            GraphicsCommand::DrawGrid { origin, size, cells } => {
                self.draw_generated(
                    &step,
                    buffers,
                    raster::Topology::TriangleList,
                    &step.grid(origin, size, cells)?,
                )?;
            }
            GraphicsCommand::DrawArray(array) => self.draw_array(&step, buffers, array)?,
        }
        Ok(())
    }

    fn draw_generated(
        &mut self,
        step: &Step<'_>,
        buffers: &mut Buffers,
        topology: raster::Topology,
        positions: &[[f32; 2]],
    ) -> Result<()> {
        let compiled = compiled(&mut self.compiled, step, Source::Generated(topology))?;
        let lent = step.lend(buffers)?;
        let draw = Draw::new(compiled, 0..positions.len() as u32);
        step.draw(&mut self.renderer, &lent, draw, vec![Arg::read(positions)])
    }

    fn draw_array(&mut self, step: &Step<'_>, buffers: &mut Buffers, array: DrawArray) -> Result<()> {
        let compiled =
            compiled(&mut self.compiled, step, Source::VertexData(step.topology(array.topology)?))?;
        let indices = step
            .graphics
            .index_data
            .filter(|_| array.indexed)
            .map(|id| step.indices(buffers, id, array.count))
            .transpose()?;
        let draw = match &indices {
            // Amber takes an indexed draw's START_IDX as its base vertex.
            Some(indices) => {
                Draw::indexed(compiled, Indices::U32(indices)).base_vertex(array.first.cast_signed())
            }
            None => Draw::new(compiled, array.first..array.first.saturating_add(array.count)),
        };
        let draw =
            draw.instances(array.first_instance..array.first_instance.saturating_add(array.instance_count));
        let lent = step.lend(buffers)?;
        let vertex_buffers = step.graphics.vertex_data.iter().map(|data| lent.arg(data.buffer)).collect();
        step.draw(&mut self.renderer, &lent, draw, vertex_buffers)
    }
}

fn compiled<'c>(
    all: &'c mut HashMap<(usize, Source), raster::Pipeline>,
    step: &Step<'_>,
    source: Source,
) -> Result<&'c raster::Pipeline> {
    Ok(match all.entry((step.id.index(), source)) {
        Entry::Occupied(entry) => entry.into_mut(),
        Entry::Vacant(entry) => entry.insert(state::pipeline(step, source)?),
    })
}

impl Step<'_> {
    fn lend<'a>(&'a self, buffers: &'a mut Buffers) -> Result<Lent<'a>> {
        Lent::new(self.context, buffers, self.id, self.line)
    }

    fn draw<'a>(
        &self,
        renderer: &mut Renderer,
        lent: &'a Lent<'_>,
        draw: Draw<'a>,
        mut vertex_buffers: Vec<Arg<'a>>,
    ) -> Result<()> {
        let Graphics { viewport, depth, stencil: [front, back], .. } = *self.graphics;
        let bindings = lent.bindings()?;
        vertex_buffers.insert(state::EMPTY_BUFFER, Arg::read::<u8>(&[]));
        let mut draw = draw
            .vertex_buffers(&vertex_buffers)
            .bindings(&bindings)
            .stencil_reference(front.reference, back.reference);
        if let Some(viewport) = viewport {
            let [near, far] = viewport.depth_range;
            draw = draw.viewport(Viewport::new(viewport.origin, viewport.size).depth_range(near, far));
        }
        if let Some([constant, clamp, slope]) = depth.bias {
            draw = draw.depth_bias(constant, slope, clamp);
        }
        self.render(renderer, &self.pass(lent, None)?.draw(draw))
    }

    fn render(&self, renderer: &mut Renderer, pass: &Pass<'_>) -> Result<()> {
        renderer.render_until(pass, self.context.options.cancel).map_err(|error| self.blame(error))
    }

    fn blame(&self, error: raster::Error) -> Error {
        match error {
            raster::Error::Spirv(error) => super::shaders::spirv_error(self.line, &error),
            raster::Error::Size { .. } => self.line.unsupported(error),
            _ => self.line.error(error),
        }
    }
}
