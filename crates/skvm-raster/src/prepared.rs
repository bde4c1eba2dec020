//! A pass and its draws once they are checked and compiled: everything that the threads read while they draw.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use skvm::pixel::Component;
use skvm::spirv::Bindings;
use skvm::{Arg, EvalError, Program};
use smallvec::SmallVec;

use crate::debug::Session;
use crate::depth_stencil::BiasTerms;
use crate::draw::{Draw, Viewport};
use crate::error::Error;
use crate::grid::{BLOCK_SIZE, Grid, Rect, TILE_SIZE};
use crate::indices::IndexBuffer;
use crate::layout::tile::Formats;
use crate::layout::transfer::{Aspects, ClearValue, TransferUniforms};
use crate::layout::triangle::Triangle;
use crate::layout::uniforms::{DrawUniforms, DynamicStride};
use crate::pass::{Clear, ClearRect, Pass};
use crate::programs::{Compiler, FixedFunction, Programs, Shaders};
use crate::state::{Attribute, DrawKey};

/// The arguments of one run of a program.
pub(crate) type Args<'a> = SmallVec<[Arg<'a>; 24]>;

/// A pass that is ready to draw.
pub(crate) struct PassState<'a> {
    pub grid: Grid,
    /// The part of the render area that is inside the framebuffer.
    pub area: Rect,
    pub draws: Vec<DrawState<'a>>,
    pub clears: Vec<ClearState>,
    /// What the draws' shaders take from their bindings.
    resources: Vec<Arg<'a>>,
    pub start: Program,
    pub finish: Program,
    pub transfer_uniforms: Vec<TransferUniforms>,
    pub attachment_args: Vec<Arg<'a>>,
    /// The size of a tile's memory.
    pub tile_vectors: u32,
    /// Whether even a tile that nothing is drawn on has to be started and finished.
    pub changes_every_tile: bool,
    /// Whether any draw has a debug session.
    pub has_probes: bool,
    pub cancel: &'a AtomicBool,
}

impl<'a> PassState<'a> {
    #[inline]
    pub fn check_cancel(&self) -> Result<(), EvalError> {
        if self.cancel.load(Ordering::Relaxed) { Err(EvalError::Cancelled) } else { Ok(()) }
    }

    pub fn new(pass: &'a Pass<'a>, compiler: &mut Compiler, cancel: &'a AtomicBool) -> Result<Self, Error> {
        let (formats, transfer_uniforms) = pass.describe()?;
        let transfers = Vec::from_iter(pass.attachments().map(|attachment| attachment.transfer()));
        let area = pass.visible_area();
        let (mut draws, mut resources) = (Vec::<DrawState<'a>>::with_capacity(pass.draws.len()), Vec::new());
        for (index, draw) in pass.draws.iter().enumerate() {
            let key = draw.key(pass.grid);
            let shading = match draws.last() {
                Some(previous) if previous.shades_like(draw, key) => previous.shading.clone(),
                _ => Shading::new(index, draw, key, &formats, compiler, &mut resources)?,
            };
            let mut state = DrawState::new(index, draw, shading, pass.grid, &area, &formats, compiler)?;
            state.session = state.debug_session(index, draws.last())?;
            draws.push(state);
        }
        let mut clears = Vec::new();
        for clear in &pass.clears {
            clears.extend(ClearState::new(clear, &area, &formats, compiler)?);
        }
        let splits_tiles = area.start().iter().any(|start| start % TILE_SIZE != 0);
        Ok(PassState {
            grid: pass.grid,
            area,
            has_probes: draws.iter().any(|draw| draw.session.is_some()),
            draws,
            clears,
            resources,
            tile_vectors: formats.vectors(),
            changes_every_tile: transfers.iter().any(|transfer| transfer.changes_undrawn_pixels()),
            start: compiler.fixed(FixedFunction::Start(formats.clone(), transfers.clone()))?,
            finish: compiler.fixed(FixedFunction::Finish { formats, transfers, splits_tiles })?,
            transfer_uniforms,
            attachment_args: pass.attachments().flat_map(|attachment| attachment.args()).collect(),
            cancel,
        })
    }
}

/// A clear between two draws that is ready to run.
pub(crate) struct ClearState {
    pub program: Program,
    pub value: ClearValue,
    /// It is inside the render area, and not empty.
    pub rect: Rect,
    /// How many draws come before it.
    pub position: usize,
}

impl ClearState {
    /// Returns `None` if there is nothing to clear.
    fn new(
        clear: &ClearRect,
        area: &Rect,
        formats: &Formats,
        compiler: &mut Compiler,
    ) -> Result<Option<Self>, Error> {
        let aspect = |component| {
            formats.depth_stencil.map(|format| (formats.colors.len(), Aspects::of(format, component)))
        };
        let (target, value) = match clear.clear {
            Clear::Color { location, bits } => {
                let attachment = formats.colors.iter().position(|&(at, _)| at == location);
                (attachment.map(|attachment| (attachment, Aspects::All)), bits)
            }
            Clear::Depth(depth) => (aspect(Component::Depth), [depth.to_bits(), 0, 0, 0]),
            Clear::Stencil(stencil) => (aspect(Component::Stencil), [0, stencil.into(), 0, 0]),
        };
        let rect = clear.rect.intersect(area);
        let Some((attachment, aspects)) = target else { return Ok(None) };
        if aspects == Aspects::None || rect.is_empty() {
            return Ok(None);
        }
        let program =
            compiler.fixed(FixedFunction::Clear { formats: formats.clone(), attachment, aspects })?;
        Ok(Some(ClearState { program, value, rect, position: clear.position }))
    }
}

/// A draw's programs, and what they take from its bindings. Draws in a row often share it.
#[derive(Clone)]
pub(crate) struct Shading {
    pub programs: Arc<Programs>,
    key: DrawKey,
    /// The vertex shader's part of [`PassState::resources`], and the fragment shader's.
    resources: [Range<usize>; 2],
}

impl Shading {
    /// Appends the shaders' arguments to `resources`.
    fn new<'a>(
        index: usize,
        draw: &Draw<'a>,
        key: DrawKey,
        formats: &Formats,
        compiler: &Compiler,
        resources: &mut Vec<Arg<'a>>,
    ) -> Result<Self, Error> {
        let bindings = bindings_of(draw);
        let programs = draw.pipeline.programs(&compiler.options, index, key, bindings, formats)?;
        let Shaders { vertex, fragment, .. } = &programs.shaders;
        let blame = |error| Error::Bindings { draw: index, error };
        let start = resources.len();
        resources.extend(vertex.args(bindings).map_err(blame)?);
        let middle = resources.len();
        if let Some(fragment) = fragment {
            resources.extend(fragment.args(bindings).map_err(blame)?);
        }
        Ok(Shading { programs, key, resources: [start..middle, middle..resources.len()] })
    }
}

/// A draw that is ready to run.
pub(crate) struct DrawState<'a> {
    pub source: &'a Draw<'a>,
    shading: Shading,
    pub cull: Program,
    pub coverage: Program,
    pub indices: Option<IndexBuffer<'a>>,
    pub uniforms: DrawUniforms,
    /// The pixels inside the render area, the viewport and the draw's own scissor.
    pub scissor: Range<[i32; 2]>,
    pub bias: Option<BiasTerms>,
    /// It is there if its fragment shader has probes.
    pub session: Option<Arc<Session<'a>>>,
}

impl<'a> DrawState<'a> {
    fn new(
        index: usize,
        draw: &'a Draw<'a>,
        shading: Shading,
        grid: Grid,
        area: &Rect,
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
        let mut buffers = shading.programs.attributes.iter().map(|(_, attribute)| attribute.buffer);
        if let Some(buffer) = buffers.find(|&buffer| buffer >= draw.vertex_buffers.len()) {
            return Err(Error::MissingVertexBuffer { draw: index, buffer });
        }
        let indices = match draw.indices {
            Some((bytes, index_type)) => Some(IndexBuffer::new(
                bytes,
                index_type,
                compiler.for_draw(FixedFunction::Indices(index_type))?,
            )),
            None => None,
        };
        let scissor = scissor(viewport, &draw.scissor.intersect(area));
        let splits_blocks =
            (0..2).any(|axis| (scissor.start[axis] | scissor.end[axis]) % BLOCK_SIZE[axis] as i32 != 0);
        let bias = draw.depth_bias.zip(formats.depth_stencil).map(|(bias, format)| bias.terms(format));
        Ok(DrawState {
            cull: compiler.for_draw(FixedFunction::Cull { has_bias: bias.is_some() })?,
            coverage: compiler.for_draw(FixedFunction::Coverage { samples: grid.samples, splits_blocks })?,
            source: draw,
            shading,
            indices,
            uniforms: draw_uniforms(draw, viewport),
            scissor,
            bias,
            session: None,
        })
    }

    pub fn programs(&self) -> &Programs {
        &self.shading.programs
    }

    /// Roughly how many bytes its batches will hold, if it is a closed mesh: that has a vertex for two triangles.
    pub fn likely_bytes(&self) -> u64 {
        let for_two = u64::from(self.programs().layout.bytes()) + size_of::<Triangle>() as u64;
        self.source.primitive_count().saturating_mul(for_two) / 2
    }

    pub fn pairs_quads(&self) -> bool {
        self.shading.key.pairs_quads
    }

    fn shades_like(&self, other: &Draw<'_>, key: DrawKey) -> bool {
        std::ptr::eq(self.source.pipeline, other.pipeline)
            && std::ptr::eq(bindings_of(self.source), bindings_of(other))
            && self.shading.key == key
    }

    /// Goes on with the session of the `previous` draw if it can, and otherwise starts one.
    fn debug_session(&self, draw: usize, previous: Option<&Self>) -> Result<Option<Arc<Session<'a>>>, Error> {
        let (Some(debugger), Some(log)) = (&self.programs().debugger, self.source.debug_log) else {
            return Ok(None);
        };
        let bindings = bindings_of(self.source);
        if let Some(previous) = previous
            && previous.shades_like(self.source, self.shading.key)
            && previous.source.debug_log.is_some_and(|other| std::ptr::eq(other, log))
        {
            return Ok(previous.session.clone());
        }
        let fragments = debugger.start(bindings).map_err(|error| Error::Bindings { draw, error })?;
        Ok(Some(Arc::new(Session::new(fragments, log))))
    }

    /// Calls `run` with the vertex program's arguments.
    pub fn with_vertex_args<T>(
        &self,
        [records, indices]: [Arg<'_>; 2],
        pass: &PassState<'_>,
        run: impl FnOnce(&[Arg<'_>]) -> T,
    ) -> T {
        let attributes = || self.programs().attributes.iter().map(|&(_, attribute)| attribute);
        let mut strides = SmallVec::<[DynamicStride; 16]>::new();
        let mut args = Args::from_slice(&[self.uniforms_arg(), records, indices]);
        if self.shading.key.has_dynamic_strides {
            let own =
                |Attribute { buffer, stride, .. }| *self.source.vertex_strides.get(buffer).unwrap_or(&stride);
            strides.extend(attributes().map(own).map(DynamicStride::new));
            args.push(Arg::read(&strides));
        }
        args.extend(attributes().map(|attribute| self.source.vertex_buffers[attribute.buffer]));
        args.extend_from_slice(&pass.resources[self.shading.resources[0].clone()]);
        run(&args)
    }

    /// The fragment program's arguments. It takes `counts` only if the draw counts samples.
    #[inline(always)]
    pub fn shade_args<'s>(
        &'s self,
        [records, list, tile, counts]: [Arg<'s>; 4],
        pass: &'s PassState<'_>,
    ) -> Args<'s> {
        let mut args = Args::from_slice(&[self.uniforms_arg(), records, list, tile]);
        args.extend(self.shading.key.counts_samples.then_some(counts));
        args.extend_from_slice(&pass.resources[self.shading.resources[1].clone()]);
        args
    }

    /// Checks that the programs accept the caller's memory, by binding it with `stand_in` in place of each of the
    /// renderer's own buffers.
    pub fn check(&self, draw: usize, stand_in: Arg<'_>, pass: &PassState<'_>) -> Result<(), Error> {
        let Programs { shaders, vertex, shade, .. } = self.programs();
        let [vertex_resources, fragment_resources] = self.shading.resources.each_ref().map(Range::len);
        let blame = |error| Error::Bindings { draw, error };
        self.with_vertex_args([stand_in; 2], pass, |args| {
            let first = args.len() - vertex_resources;
            vertex.bind(args).map(drop).map_err(|error| blame(shaders.vertex.explain(error, first)))
        })?;
        if let (Some(fragment), Some(shade)) = (&shaders.fragment, shade) {
            let args = self.shade_args([stand_in; 4], pass);
            let bound = match &self.session {
                None => shade.bind(&args).map(drop),
                Some(session) => session.run(&args, |args| shade.bind(args).map(drop)),
            };
            bound.map_err(|error| blame(fragment.explain(error, args.len() - fragment_resources)))?;
        }
        Ok(())
    }

    pub fn uniforms_arg(&self) -> Arg<'_> {
        Arg::read(std::slice::from_ref(&self.uniforms))
    }
}

fn bindings_of<'a>(draw: &Draw<'a>) -> &'a Bindings<'a> {
    static NOTHING: LazyLock<Bindings<'_>> = LazyLock::new(Bindings::new);
    draw.bindings.unwrap_or(&NOTHING)
}

/// The pixels of `limit` whose centres are inside the viewport.
fn scissor(viewport: Viewport, limit: &Rect) -> Range<[i32; 2]> {
    let inside = Rect([0, 1].map(|axis| {
        let sides = [viewport.origin[axis], viewport.origin[axis] + viewport.size[axis]];
        let [from, to] = sides.map(|side| (side - 0.5).ceil() as u32);
        from.min(to)..from.max(to)
    }));
    let scissor = inside.intersect(limit);
    scissor.start().map(u32::cast_signed)..scissor.end().map(u32::cast_signed)
}

fn draw_uniforms(
    draw: &Draw<'_>,
    Viewport { origin, size, depth_range: [near, far] }: Viewport,
) -> DrawUniforms {
    let [x, y] = [0, 1].map(|axis| [size[axis] / 2.0, origin[axis] + size[axis] / 2.0]);
    let index_offset = draw.indices.map(|_| draw.base_vertex.cast_unsigned());
    let [stencil_compare_masks, stencil_write_masks] = draw.stencil_masks().map(|masks| masks.map(u32::from));
    DrawUniforms {
        viewport: [x, y, [far - near, near]],
        depth_limits: if draw.pipeline.state.depth_clamp {
            [near.min(far), near.max(far)]
        } else {
            [0.0, 1.0]
        },
        blend_constant: draw.blend_constant,
        stencil_references: draw.stencil_references.map(u32::from),
        stencil_compare_masks,
        stencil_write_masks,
        index_offset: index_offset.unwrap_or(0),
        base_vertex: index_offset.unwrap_or(draw.elements.start),
        base_instance: draw.instances.start,
        draw_index: draw.draw_index,
        view_index: draw.view_index,
    }
}
