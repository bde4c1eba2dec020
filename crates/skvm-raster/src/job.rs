//! A pass and its draws once they are checked and compiled: all that the threads read.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use skvm::pixel::Format;
use skvm::spirv::Bindings;
use skvm::{Arg, EvalError, Program};

use crate::grid::{BLOCK_SIZE, Grid};
use crate::programs::{Compiler, Fixed, Programs, Shaders};
use crate::tile::memory::Formats;
use crate::tile::transfer::TransferUniforms;
use crate::uniforms::DrawUniforms;
use crate::{Attribute, Draw, Error, Pass, PolygonMode, Viewport};

/// A pass.
pub(crate) struct Work<'a> {
    pub grid: Grid,
    pub jobs: Vec<Job<'a>>,
    pub project: Program,
    pub start: Program,
    pub finish: Program,
    pub transfer_uniforms: Vec<TransferUniforms>,
    pub attachment_args: Vec<Arg<'a>>,
    /// The size of a tile's memory.
    pub tile_vectors: u32,
    /// Whether even a tile that nothing is drawn on has to be started and finished.
    pub changes_every_tile: bool,
    pub cancel: &'a AtomicBool,
}

impl<'a> Work<'a> {
    #[inline]
    pub fn check_cancel(&self) -> Result<(), EvalError> {
        if self.cancel.load(Ordering::Relaxed) { Err(EvalError::Cancelled) } else { Ok(()) }
    }

    pub fn new(pass: &'a Pass<'a>, compiler: &mut Compiler, cancel: &'a AtomicBool) -> Result<Self, Error> {
        let (formats, transfer_uniforms) = pass.describe()?;
        let transfers = Vec::from_iter(pass.attachments().map(|attachment| attachment.transfer()));
        let jobs = pass
            .draws
            .iter()
            .enumerate()
            .map(|(index, draw)| Job::new(index, draw, pass.grid, &formats, compiler));
        Ok(Work {
            grid: pass.grid,
            jobs: jobs.collect::<Result<_, _>>()?,
            project: compiler.fixed(Fixed::Project)?,
            tile_vectors: formats.vectors(),
            changes_every_tile: transfers
                .iter()
                .any(|transfer| transfer.clears && transfer.stores || transfer.resolves),
            start: compiler.fixed(Fixed::Start(formats.clone(), transfers.clone()))?,
            finish: compiler.fixed(Fixed::Finish(formats, transfers))?,
            transfer_uniforms,
            attachment_args: pass.attachments().flat_map(|attachment| attachment.args()).collect(),
            cancel,
        })
    }
}

/// A draw.
pub(crate) struct Job<'a> {
    pub draw: &'a Draw<'a>,
    pub programs: Arc<Programs>,
    pub coverage: Program,
    uniforms: DrawUniforms,
    /// The buffer of each attribute.
    attributes: Vec<Arg<'a>>,
    vertex_resources: Vec<Arg<'a>>,
    fragment_resources: Vec<Arg<'a>>,
    /// The pixels inside the framebuffer, the viewport and the draw's own scissor.
    pub scissor: Range<[i32; 2]>,
    pub sample_margin: i32,
    /// Its triangles are filled, and have no depth bias.
    pub is_plain: bool,
    pub depth_format: Option<Format>,
}

impl<'a> Job<'a> {
    fn new(
        index: usize,
        draw: &'a Draw<'a>,
        grid: Grid,
        formats: &Formats,
        compiler: &mut Compiler,
    ) -> Result<Self, Error> {
        let viewport = draw.viewport.unwrap_or(Viewport::new([0.0; 2], grid.size.map(|side| side as f32)));
        if ![viewport.origin, viewport.size, viewport.depth_range]
            .as_flattened()
            .iter()
            .all(|x| x.is_finite())
        {
            return Err(Error::Viewport { draw: index });
        }
        let scissor = scissor(draw, viewport, grid);
        let splits = |axis: usize| (scissor.start[axis] | scissor.end[axis]) % BLOCK_SIZE[axis] as i32 != 0;
        static NOTHING: LazyLock<Bindings<'_>> = LazyLock::new(Bindings::new);
        let bindings = draw.bindings.unwrap_or(&NOTHING);
        let programs = compiler.programs(index, draw.pipeline, bindings, formats)?;
        let Shaders { vertex, fragment } = &programs.shaders;
        let blame = |error| Error::Bindings { draw: index, error };
        Ok(Job {
            draw,
            attributes: attribute_buffers(index, draw, &programs)?,
            vertex_resources: vertex.args(bindings).map_err(blame)?,
            fragment_resources: fragment
                .as_ref()
                .map_or(Ok(Vec::new()), |shader| shader.args(bindings))
                .map_err(blame)?,
            programs,
            coverage: compiler
                .fixed(Fixed::Coverage { samples: grid.samples, splits_blocks: splits(0) || splits(1) })?,
            uniforms: DrawUniforms::new(draw, viewport),
            scissor,
            sample_margin: grid.samples.margin(),
            is_plain: draw.pipeline.state.polygon_mode == PolygonMode::Fill && draw.depth_bias.is_none(),
            depth_format: formats.depth_stencil,
        })
    }

    /// The vertex program's arguments.
    pub fn vertex_args<'s>(&'s self, records: Arg<'s>, indices: Arg<'s>) -> Vec<Arg<'s>> {
        [&[self.uniforms(), records, indices][..], &self.attributes, &self.vertex_resources].concat()
    }

    /// The shading program's arguments.
    pub fn shade_args<'s>(&'s self, records: Arg<'s>, list: Arg<'s>, tile: Arg<'s>) -> Vec<Arg<'s>> {
        [&[self.uniforms(), records, list, tile][..], &self.fragment_resources].concat()
    }

    /// Asks the programs whether they take the caller's memory, with `stand_in` for all of the renderer's.
    pub fn check(&self, draw: usize, stand_in: Arg<'_>) -> Result<(), Error> {
        let (Programs { shaders, vertex, shade, .. }, blame) =
            (&*self.programs, |error| Error::Bindings { draw, error });
        let args = self.vertex_args(stand_in, stand_in);
        let first = args.len() - self.vertex_resources.len();
        vertex.bind(&args).map_err(|error| blame(shaders.vertex.explain(error, first)))?;
        if let Some(fragment) = &shaders.fragment {
            let args = self.shade_args(stand_in, stand_in, stand_in);
            let first = args.len() - self.fragment_resources.len();
            shade.bind(&args).map_err(|error| blame(fragment.explain(error, first)))?;
        }
        Ok(())
    }

    pub fn uniforms(&self) -> Arg<'_> {
        Arg::read(std::slice::from_ref(&self.uniforms))
    }
}

fn scissor(draw: &Draw<'_>, viewport: Viewport, grid: Grid) -> Range<[i32; 2]> {
    let [(left, right), (top, bottom)] = [0, 1].map(|axis| {
        let sides = [viewport.origin[axis], viewport.origin[axis] + viewport.size[axis]];
        let [from, to] = sides.map(|side| (side - 0.5).ceil() as u32);
        let end = from.max(to).min(draw.scissor[axis].end).min(grid.size[axis]);
        (from.min(to).max(draw.scissor[axis].start).min(end) as i32, end as i32)
    });
    [left, top]..[right, bottom]
}

fn attribute_buffers<'a>(index: usize, draw: &Draw<'a>, programs: &Programs) -> Result<Vec<Arg<'a>>, Error> {
    let buffer = |&(_, Attribute { buffer, .. })| {
        draw.vertex_buffers.get(buffer).copied().ok_or(Error::MissingVertexBuffer { draw: index, buffer })
    };
    programs.attributes.iter().map(buffer).collect()
}
