//! Compiles the programs that a pass needs, and remembers them.

use std::num::NonZeroUsize;

use lru::LruCache;
use skvm::spirv::{Bindings, FragmentDebugger, FragmentShader, Interpolation, Port, Shader, VertexShader};
use skvm::{Builder, Options, Program};

use crate::error::Error;
use crate::grid::Samples;
use crate::kernels;
use crate::kernels::early_tests::Schedule;
use crate::kernels::transfer;
use crate::layout::tile::Formats;
use crate::layout::transfer::{Aspects, Transfer};
use crate::layout::vertex::VertexLayout;
use crate::state::{Attribute, DrawKey, IndexType, State};

/// Enough for every pass of a large frame, so that none is compiled twice. Each program takes a page or two.
const MAX_FIXED_PROGRAMS: NonZeroUsize = NonZeroUsize::new(256).unwrap();

#[derive(Debug)]
pub(crate) struct Shaders {
    pub vertex: VertexShader,
    pub fragment: Option<FragmentShader>,
    /// Flat inputs rule it out, because what they index would no longer be uniform.
    pub can_pair_quads: bool,
}

impl Shaders {
    pub fn new(vertex: &Shader, fragment: Option<&Shader>) -> Result<Self, Error> {
        let (vertex, fragment) = (VertexShader::new(vertex)?, fragment.map(FragmentShader::new).transpose()?);
        let can_pair_quads = fragment.as_ref().is_some_and(|shader| {
            let is_flat = |&port: &Port| {
                port == Port::PrimitiveId || shader.interpolation(port) == Some(Interpolation::Flat)
            };
            !shader.inputs().iter().any(is_flat)
        });
        Ok(Shaders { vertex, fragment, can_pair_quads })
    }

    /// Whether both are specialized on the images and samplers in `bindings`.
    pub fn suit(&self, bindings: &Bindings<'_>) -> bool {
        self.vertex.shader().suits(bindings)
            && self.fragment.iter().all(|fragment| fragment.shader().suits(bindings))
    }

    /// Applies `ask` to the vertex shader, and to the fragment shader if there is one.
    pub fn each<T>(&self, ask: impl Fn(&Shader) -> Result<T, Error>) -> Result<(T, Option<T>), Error> {
        let fragment = self.fragment.as_ref().map(|fragment| ask(fragment.shader()));
        Ok((ask(self.vertex.shader())?, fragment.transpose()?))
    }
}

/// The programs that depend on a pipeline's shaders.
#[derive(Debug)]
pub(crate) struct Programs {
    /// Specialized on the variant's images.
    pub shaders: Shaders,
    /// The locations that the vertex shader reads, with their attributes.
    pub attributes: Vec<(u32, Attribute)>,
    pub layout: VertexLayout,
    pub schedule: Schedule,
    pub vertex: Program,
    pub setup: Program,
    pub early_tests: Option<Program>,
    /// It is there if the draw has a fragment shader with some effect.
    pub shade: Option<Program>,
    /// It is there if `shade` has probes.
    pub debugger: Option<FragmentDebugger>,
}

/// A program that depends on no shader.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum FixedFunction {
    Indices(IndexType),
    Cull { has_bias: bool },
    Coverage { samples: Samples, splits_blocks: bool },
    Start(Formats, Vec<Transfer>),
    Finish { formats: Formats, transfers: Vec<Transfer>, splits_tiles: bool },
    Clear { formats: Formats, attachment: usize, aspects: Aspects },
}

/// The options of a renderer, and its cache of fixed-function programs.
#[derive(Debug)]
pub(crate) struct Compiler {
    pub options: Options,
    fixed: LruCache<FixedFunction, Program>,
    /// The programs that each draw asks for. There are only 13, so they are found without hashing.
    for_draws: Vec<(FixedFunction, Program)>,
}

impl Compiler {
    pub fn new(options: Options) -> Self {
        Compiler { options, fixed: LruCache::sparse(MAX_FIXED_PROGRAMS), for_draws: Vec::new() }
    }

    /// As [`fixed`](Self::fixed), for a program that depends on no attachment.
    pub fn for_draw(&mut self, which: FixedFunction) -> Result<Program, Error> {
        if let Some((_, program)) = self.for_draws.iter().find(|(own, _)| *own == which) {
            return Ok(program.clone());
        }
        let program = self.fixed(which.clone())?;
        self.for_draws.push((which, program.clone()));
        Ok(program)
    }

    pub fn fixed(&mut self, which: FixedFunction) -> Result<Program, Error> {
        let record = |b: &Builder| {
            which.record(b);
            Ok(())
        };
        self.fixed.try_get_or_insert_ref(&which, || compile(&self.options, record)).cloned()
    }
}

impl Programs {
    pub fn new(
        shaders: Shaders,
        state: &State,
        key: DrawKey,
        formats: &Formats,
        options: &Options,
    ) -> Result<Self, Error> {
        let Shaders { vertex, fragment, .. } = &shaders;
        let schedule = Schedule::new(fragment.as_ref(), state, key, formats);
        let fragment = fragment.as_ref().filter(|_| schedule.shades);
        let layout = VertexLayout::link(vertex, fragment);
        let attributes = state.attributes_for(vertex)?;
        let early_tests = |b: &Builder| {
            kernels::early_tests::record(b, schedule, state, key, &layout, formats);
            Ok(())
        };
        let mut debugger = None;
        let shade = |shader| {
            compile(options, |b| {
                debugger = kernels::fragment::record(b, shader, schedule, state, key, &layout, formats)?;
                Ok(())
            })
        };
        Ok(Programs {
            vertex: compile(options, |b| {
                kernels::vertex::record(b, vertex, &attributes, state, key, &layout)
            })?,
            setup: compile(options, |b| {
                kernels::setup::record(b, &layout, formats.samples, state.line_mode);
                Ok(())
            })?,
            early_tests: schedule.has_program(key).then(|| compile(options, early_tests)).transpose()?,
            shade: fragment.map(shade).transpose()?,
            debugger,
            shaders,
            attributes,
            layout,
            schedule,
        })
    }
}

impl FixedFunction {
    fn record(&self, b: &Builder) {
        match self {
            &FixedFunction::Cull { has_bias } => kernels::cull::record(b, has_bias),
            &FixedFunction::Coverage { samples, splits_blocks } => {
                kernels::coverage::record(b, samples, splits_blocks)
            }
            FixedFunction::Start(formats, transfers) => transfer::record_start(b, formats, transfers),
            FixedFunction::Finish { formats, transfers, splits_tiles } => {
                transfer::record_finish(b, formats, transfers, *splits_tiles)
            }
            FixedFunction::Clear { formats, attachment, aspects } => {
                kernels::clear::record(b, formats, *attachment, *aspects)
            }
            &FixedFunction::Indices(index_type) => kernels::indices::record(b, index_type),
        }
    }
}

fn compile(options: &Options, record: impl FnOnce(&Builder) -> Result<(), Error>) -> Result<Program, Error> {
    let b = Builder::with_capacity(1024);
    record(&b)?;
    Ok(b.compile(options)?)
}
