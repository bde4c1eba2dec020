//! A pass and its draws once they are checked and compiled: all that the threads read.

use std::mem::offset_of;
use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock};

use bytemuck::{Pod, Zeroable};
use skvm::pixel::Format;
use skvm::spirv::Bindings;
use skvm::{Arg, Builder, F32, Memory, Program, U32};

use crate::grid::{BLOCK_SIZE, Grid};
use crate::programs::{Compiler, Fixed, Programs};
use crate::tile::memory::Formats;
use crate::tile::transfer::TransferUniforms;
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
    /// The vertex program's attributes and resources.
    pub vertex_args: Vec<Arg<'a>>,
    /// The shading program's resources.
    pub fragment_args: Vec<Arg<'a>>,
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
        let (vertex_args, fragment_args) = arguments(index, draw, bindings, &programs)?;
        Ok(Job {
            draw,
            programs,
            coverage: compiler
                .fixed(Fixed::Coverage { samples: grid.samples, splits_blocks: splits(0) || splits(1) })?,
            uniforms: DrawUniforms::new(draw, viewport),
            vertex_args,
            fragment_args,
            scissor,
            sample_margin: grid.samples.margin(),
            is_plain: draw.pipeline.state.polygon_mode == PolygonMode::Fill && draw.depth_bias.is_none(),
            depth_format: formats.depth_stencil,
        })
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

fn arguments<'a>(
    index: usize,
    draw: &Draw<'a>,
    bindings: &'a Bindings<'_>,
    programs: &Programs,
) -> Result<(Vec<Arg<'a>>, Vec<Arg<'a>>), Error> {
    let buffer = |&(_, Attribute { buffer, .. })| {
        draw.vertex_buffers.get(buffer).copied().ok_or(Error::MissingVertexBuffer { draw: index, buffer })
    };
    let mut vertex_args = programs.attributes.iter().map(buffer).collect::<Result<Vec<_>, _>>()?;
    let blame = |error| Error::Bindings { draw: index, error };
    vertex_args.extend(programs.shaders.vertex.args(bindings).map_err(blame)?);
    let fragment_args =
        programs.shaders.fragment.as_ref().map_or(Ok(Vec::new()), |shader| shader.args(bindings));
    Ok((vertex_args, fragment_args.map_err(blame)?))
}

/// The state of a draw that its programs read.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct DrawUniforms {
    /// The scale and offset of x, y and depth.
    viewport: [[f32; 2]; 3],
    /// The least and the greatest depth that a sample can have.
    depth_limits: [f32; 2],
    pub blend_constant: [f32; 4],
    pub stencil_references: [u32; 2],
    /// What is added to each index.
    pub index_offset: u32,
    pub base_vertex: u32,
    pub base_instance: u32,
    pub draw_index: u32,
    pub view_index: u32,
}

impl DrawUniforms {
    fn new(draw: &Draw<'_>, Viewport { origin, size, depth_range: [near, far] }: Viewport) -> Self {
        let [x, y] = [0, 1].map(|axis| [size[axis] / 2.0, origin[axis] + size[axis] / 2.0]);
        let index_offset = draw.indices.map(|_| draw.base_vertex.cast_unsigned());
        DrawUniforms {
            viewport: [x, y, [far - near, near]],
            depth_limits: if draw.pipeline.state.depth_clamp {
                [near.min(far), near.max(far)]
            } else {
                [0.0, 1.0]
            },
            blend_constant: draw.blend_constant,
            stencil_references: draw.stencil_references.map(u32::from),
            index_offset: index_offset.unwrap_or(0),
            base_vertex: index_offset.unwrap_or(draw.elements.start),
            base_instance: draw.instances.start,
            draw_index: draw.draw_index,
            view_index: draw.view_index,
        }
    }
}

/// A program's view of [`DrawUniforms`].
#[derive(Clone, Copy)]
pub(crate) struct Uniforms<'b>(&'b Builder, Memory<'b>);

impl<'b> Uniforms<'b> {
    pub fn declare(b: &'b Builder) -> Self {
        Uniforms(b, b.uniforms(size_of::<DrawUniforms>() as u32))
    }

    pub fn builder(self) -> &'b Builder {
        self.0
    }

    pub fn word(self, offset: usize) -> U32<'b> {
        self.1.at(offset as u32).load32()
    }

    pub fn viewport(self, axis: usize) -> [F32<'b>; 2] {
        self.pair(offset_of!(DrawUniforms, viewport) + 8 * axis)
    }

    pub fn clamp_depth(self, depth: F32<'b>) -> F32<'b> {
        let [low, high] = self.pair(offset_of!(DrawUniforms, depth_limits));
        depth.clamp(low, high)
    }

    fn pair(self, offset: usize) -> [F32<'b>; 2] {
        [offset, offset + 4].map(|offset| self.word(offset).as_f32())
    }
}
