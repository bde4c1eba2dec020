//! Compiles a compute shader, and keeps the variants of it that different bindings need.

pub(crate) mod dispatch;
pub(crate) mod grid;

use std::fmt;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use lru::LruCache;
use spirv::{BuiltIn, StorageClass};

use self::dispatch::Dispatch;
use self::grid::{Grid, TILE_HEIGHT, Tiling};
use super::analyze::Analyzed;
use super::analyze::images::ImageKey;
use super::analyze::modes::DerivativeGroup;
use super::analyze::resources::Argument;
use super::bindings::{Bindings, explain};
use super::emit::arguments::{Aliasing, Arguments};
use super::emit::{ShaderEmitter, Words};
use super::error::{DispatchError, ErrorKind, Result};
use super::instrument::plan::ProbePlan;
use super::instrument::probes::Probes;
use super::limits::within;
use super::parse::module::ShaderStage;
use super::shader::Shader;
use crate::builder::Builder;
use crate::ir::{LaneCount, SUBGROUP_SIZE};
use crate::program::{Options, Program};

pub(crate) const MAX_VARIANTS: NonZeroUsize = NonZeroUsize::new(64).unwrap();

/// A compiled compute shader. Clones share it, and any number of threads can dispatch it at once.
///
/// The [module's documentation](super) has an example.
#[derive(Clone)]
pub struct ComputePipeline(Arc<CompiledPipeline>);

struct CompiledPipeline {
    shader: Shader,
    options: Options,
    tiling: Tiling,
    /// The program takes these, and then the number of workgroups.
    arguments: Vec<Argument>,
    program: Program,
    /// For the dispatches that write to a read-only buffer through another binding.
    aliased_program: OnceLock<Result<(Program, Tiling)>>,
    /// For the dispatches whose images or samplers are not those that `shader` is specialized on.
    variants: Mutex<LruCache<ImageKey, ComputePipeline>>,
}

impl ComputePipeline {
    /// Compiles `shader` for the best back end there is.
    ///
    /// # Errors
    ///
    /// If it is not a compute shader, or its code is invalid, unsupported or past a limit.
    pub fn new(shader: &Shader) -> Result<Self> {
        Self::with_options(shader, &Options::new())
    }

    /// Compiles `shader`.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new), and if the JIT is required where there is none.
    pub fn with_options(shader: &Shader, options: &Options) -> Result<Self> {
        let (program, arguments, tiling) = compile(&shader.0, Aliasing::AsDeclared, options)?;
        Ok(ComputePipeline(Arc::new(CompiledPipeline {
            shader: shader.clone(),
            options: options.clone(),
            tiling,
            arguments,
            program,
            aliased_program: OnceLock::new(),
            variants: Mutex::new(LruCache::sparse(MAX_VARIANTS)),
        })))
    }

    /// Records the program that [`new`](Self::new) would compile, to be [dumped](Builder::dump).
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new).
    pub fn record(shader: &Shader) -> Result<Builder> {
        Ok(record(&shader.0, Aliasing::AsDeclared)?.0)
    }

    /// The shader that it was made from.
    pub fn shader(&self) -> &Shader {
        &self.0.shader
    }

    /// The program that it runs, which can tell its back end.
    pub fn program(&self) -> &Program {
        &self.0.program
    }

    /// Runs a grid of workgroups to the end, as [`Dispatch::run`] does.
    ///
    /// # Errors
    ///
    /// As for [`bind`](Self::bind) and [`Dispatch::run`].
    pub fn dispatch(
        &self,
        groups: [u32; 3],
        bindings: &Bindings<'_>,
    ) -> std::result::Result<(), DispatchError> {
        self.bind(groups, bindings)?.run()
    }

    /// Checks the bindings for a grid of workgroups, which can then be run in parts, or be cancelled.
    ///
    /// The first time that a read-only binding overlaps a writable one, this compiles a second program, which
    /// doesn't assume that the former stays the same. It also compiles one for each new [`ImageKey`], and
    /// keeps the 64 that it used last.
    ///
    /// # Errors
    ///
    /// If a binding that the shader uses is missing or unsuitable, the grid is too large, or a new program can't be
    /// compiled.
    pub fn bind<'a>(
        &'a self,
        groups: [u32; 3],
        bindings: &'a Bindings<'_>,
    ) -> std::result::Result<Dispatch<'a>, DispatchError> {
        if self.0.shader.suits(bindings) {
            return self.bind_as_specialized(groups, bindings);
        }
        let key = self.0.shader.image_key(bindings)?;
        let mut variants = self.0.variants.lock().unwrap_or_else(PoisonError::into_inner);
        let variant = variants.try_get_or_insert(key, || {
            Self::with_options(&self.0.shader.with_images(bindings)?, &self.0.options)
                .map_err(DispatchError::Spirv)
        })?;
        variant.bind_as_specialized(groups, bindings)
    }

    fn bind_as_specialized<'a>(
        &self,
        groups: [u32; 3],
        bindings: &'a Bindings<'_>,
    ) -> std::result::Result<Dispatch<'a>, DispatchError> {
        let CompiledPipeline {
            shader: Shader(shader),
            options,
            tiling,
            arguments,
            program,
            aliased_program,
            ..
        } = &*self.0;
        let args = bindings.args(shader, arguments)?;
        let (program, tiling) = if bindings.has_hidden_alias(shader, arguments, &args) {
            let compile_aliased =
                || compile(shader, Aliasing::Any, options).map(|(program, _, tiling)| (program, tiling));
            match aliased_program.get_or_init(compile_aliased) {
                Ok((program, tiling)) => (program, tiling),
                Err(error) => return Err(DispatchError::Spirv(error.clone())),
            }
        } else {
            (program, tiling)
        };
        let dispatch = Dispatch::new(program.clone(), args, *tiling, shader.modes.workgroup_size, groups)?;
        dispatch.check().map_err(|error| explain(shader, arguments, 0, error))?;
        Ok(dispatch)
    }
}

impl fmt::Debug for ComputePipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ComputePipeline").field("shader", &self.0.shader).finish_non_exhaustive()
    }
}

fn compile(
    shader: &Analyzed,
    aliasing: Aliasing,
    options: &Options,
) -> Result<(Program, Vec<Argument>, Tiling)> {
    let (builder, arguments, tiling) = record(shader, aliasing)?;
    let program = builder.compile(options)?;
    within!(
        shader.globals.module.limits,
        scratch_bytes,
        program.scratch_size(shader.modes.workgroup_size.iter().product())
    )?;
    Ok((program, arguments, tiling))
}

fn record(shader: &Analyzed, aliasing: Aliasing) -> Result<(Builder, Vec<Argument>, Tiling)> {
    let tiling = Tiling::of(shader);
    let (builder, arguments) = record_with(shader, aliasing, tiling, None)?;
    // One workgroup can wait for another only if they run apart. That a shader can wait shows once it is recorded.
    if tiling.mixes_workgroups(shader) && builder.can_wait() {
        drop(builder);
        let (builder, arguments) = record_with(shader, aliasing, Tiling::Workgroups, None)?;
        return Ok((builder, arguments, Tiling::Workgroups));
    }
    Ok((builder, arguments, tiling))
}

/// With a `plan`, it records probes too, and fills the plan in.
pub(crate) fn record_with(
    shader: &Analyzed,
    aliasing: Aliasing,
    tiling: Tiling,
    plan: Option<&mut ProbePlan>,
) -> Result<(Builder, Vec<Argument>)> {
    if shader.entry_point.stage() != ShaderStage::Compute {
        let (name, stage) = (shader.entry_point.name(), shader.entry_point.model_name());
        return Err(
            ErrorKind::EntryPoint(format!("`{name}` is a {stage} shader, not a compute shader")).into()
        );
    }
    // A small shader grows as its loops and vectors are split up. A large one mostly shrinks.
    let words = shader.globals.module.word_count();
    let builder = Builder::with_capacity((words / 2).min(1 << 14).max(words / 4));
    let is_in_quads = shader.modes.derivative_group == Some(DerivativeGroup::Quads);
    let grid = Grid { builder: &builder, size: shader.modes.workgroup_size, tiling, is_in_quads };
    match grid.tiling {
        Tiling::Workgroups => builder.require_lane_count(grid.size.iter().product()),
        Tiling::Tiles => builder.require(LaneCount::MultipleOf(TILE_HEIGHT * SUBGROUP_SIZE)),
        Tiling::Rows { x_unit: 1 } => {}
        Tiling::Rows { x_unit } => builder.require(LaneCount::MultipleOf(x_unit)),
    }
    let arguments = Arguments::declare(shader, &builder, aliasing);
    let group_counts = builder.uniforms(12);
    let mut probes = plan.as_deref().map(|plan| Probes::new(shader, &builder, plan.clone()));

    let mut emitter = ShaderEmitter::new(shader, &builder, &arguments, None)?;
    emitter.probes = probes.as_mut();
    for input in shader.variables_in(StorageClass::Input) {
        let words = match shader.built_in(input) {
            Some(BuiltIn::NumWorkgroups) => Ok(Words::from_slice(&group_counts.at(0).load_words::<3>())),
            built_in => grid.built_in(built_in),
        };
        let outcome = words.and_then(|words| emitter.set_input(input, &words));
        outcome.map_err(|error| shader.globals.blame(error, input.id))?;
    }
    emitter.run()?;
    drop(emitter);
    if let Some((plan, probes)) = plan.zip(probes) {
        *plan = probes.finish();
    }
    let list = arguments.list;
    Ok((builder, list))
}
