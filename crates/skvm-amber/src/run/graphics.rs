//! Clears and draws. Each is a render pass of its own.

mod attachments;
mod state;
mod step;
mod vertices;

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use skvm::Arg;
use skvm_raster::{self as raster, Draw, Indices, Pass, Renderer, Viewport};

use super::bindings::Resources;
use super::buffers::Buffers;
use super::context::Context;
use crate::error::{Line, Result};
use crate::script::graphics::{DrawArray, Graphics, GraphicsCommand};
use crate::script::pipeline::Pipeline;
use crate::script::table::Id;
use attachments::ClearValues;
use state::VertexSource;
use step::GraphicsStep;

/// The state that lasts between graphics commands. The maps are keyed by the index of a pipeline.
pub(super) struct Drawing {
    renderer: Renderer,
    clear_values: HashMap<usize, ClearValues>,
    compiled: HashMap<(usize, VertexSource), raster::Pipeline>,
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
        let step = GraphicsStep { context, line, id, graphics: &pipeline.graphics };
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
                let resources = step.resources(buffers)?;
                step.render(&mut self.renderer, &step.pass(&resources, Some(*clear))?)?;
            }
            GraphicsCommand::DrawRect { space, origin, size } => {
                let corners = [[0.0, 1.0], [0.0, 0.0], [1.0, 1.0], [1.0, 0.0]]
                    .map(|at| step.position(space, origin, size, at));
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
        step: &GraphicsStep<'_>,
        buffers: &mut Buffers,
        topology: raster::Topology,
        positions: &[[f32; 2]],
    ) -> Result<()> {
        let compiled = compiled(&mut self.compiled, step, VertexSource::Generated(topology))?;
        let resources = step.resources(buffers)?;
        let draw = Draw::new(compiled, 0..positions.len() as u32);
        step.draw(&mut self.renderer, &resources, draw, vec![Arg::read(positions)])
    }

    fn draw_array(&mut self, step: &GraphicsStep<'_>, buffers: &mut Buffers, array: DrawArray) -> Result<()> {
        let compiled =
            compiled(&mut self.compiled, step, VertexSource::VertexData(step.topology(array.topology)?))?;
        let count = step.vertex_count(buffers, array);
        let indices = match step.graphics.index_data {
            Some(id) if array.indexed => Some(step.indices(buffers, id, count)?),
            _ => None,
        };
        let draw = match &indices {
            // Amber takes an indexed draw's START_IDX as its base vertex.
            Some(indices) => {
                Draw::indexed(compiled, Indices::U32(indices)).base_vertex(array.first.cast_signed())
            }
            None => Draw::new(compiled, array.first..array.first.saturating_add(count)),
        };
        let draw =
            draw.instances(array.first_instance..array.first_instance.saturating_add(array.instance_count));
        let resources = step.resources(buffers)?;
        let vertex_buffers =
            step.graphics.vertex_data.iter().map(|data| resources.arg(data.buffer)).collect();
        step.draw(&mut self.renderer, &resources, draw, vertex_buffers)
    }
}

fn compiled<'c>(
    all: &'c mut HashMap<(usize, VertexSource), raster::Pipeline>,
    step: &GraphicsStep<'_>,
    source: VertexSource,
) -> Result<&'c raster::Pipeline> {
    Ok(match all.entry((step.id.index(), source)) {
        Entry::Occupied(entry) => entry.into_mut(),
        Entry::Vacant(entry) => entry.insert(state::pipeline(step, source)?),
    })
}

impl GraphicsStep<'_> {
    fn draw<'a>(
        &self,
        renderer: &mut Renderer,
        resources: &'a Resources<'_>,
        draw: Draw<'a>,
        mut vertex_buffers: Vec<Arg<'a>>,
    ) -> Result<()> {
        let Graphics { viewport, line_width, depth, stencil: [front, back], .. } = *self.graphics;
        let bindings = resources.bindings()?;
        vertex_buffers.insert(state::EMPTY_BUFFER, Arg::read::<u8>(&[]));
        let mut draw = draw
            .vertex_buffers(&vertex_buffers)
            .bindings(&bindings)
            .line_width(line_width)
            .stencil_reference(front.reference, back.reference);
        if let Some(viewport) = viewport {
            let [near, far] = viewport.depth_range;
            draw = draw.viewport(Viewport::new(viewport.origin, viewport.size).depth_range(near, far));
        }
        if let Some([constant, clamp, slope]) = depth.bias {
            draw = draw.depth_bias(constant, slope, clamp);
        }
        self.render(renderer, &self.pass(resources, None)?.draw(draw))
    }

    fn render(&self, renderer: &mut Renderer, pass: &Pass<'_>) -> Result<()> {
        renderer.render_until(pass, self.context.options.cancel).map_err(|error| self.raster_error(error))
    }
}
