//! Compiles a compute shader, choosing how its invocations are laid over lanes.

use std::fmt;
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use lru::LruCache;
use smallvec::smallvec;
use spirv::{BuiltIn, StorageClass};

use super::bindings::{explain, has_hidden_alias};
use super::debug::{Plan, Probes};
use super::emit::{Aliasing, Arguments, Emitter, Words};
use super::error::{ErrorKind, Result, unsupported};
use super::limits::within;
use super::resources::Argument;
use super::shader::Analyzed;
use super::{Bindings, Dispatch, DispatchError, ImageKey, Shader, ShaderStage};
use crate::{Builder, Options, Program, SUBGROUP_SIZE, U32};

const MAX_VARIANTS: NonZeroUsize = NonZeroUsize::new(64).unwrap();

/// A compiled compute shader. Clones share it, and any number of threads can dispatch it at once.
///
/// The [module's documentation](super) has an example.
#[derive(Clone)]
pub struct ComputePipeline(Arc<Compiled>);

struct Compiled {
    shader: Shader,
    options: Options,
    tiling: Tiling,
    /// The program takes these, and then the number of workgroups.
    arguments: Vec<Argument>,
    program: Program,
    /// For the dispatches that write to a read-only buffer through another binding.
    aliased_program: OnceLock<Result<Program>>,
    /// For the dispatches whose images or samplers are not those that `shader` is specialized on.
    variants: Mutex<LruCache<ImageKey, ComputePipeline>>,
}

/// What one run of the program covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tiling {
    /// A workgroup, whose id is in the parameters.
    Workgroups,
    /// A stretch of a row of the grid, across workgroups. The parameters are its first invocation's id, with
    /// `x` in multiples of `x_unit`. It suits shaders that can't tell which invocations run together.
    Rows { x_unit: u32 },
}

impl Tiling {
    fn of(shader: &Analyzed) -> Self {
        use BuiltIn::*;
        let is_about_subgroups = |built_in| {
            matches!(built_in, Some(SubgroupId | SubgroupLocalInvocationId))
                || built_in.is_some_and(|built_in| (SubgroupEqMask..=SubgroupLtMask).contains(&built_in))
        };
        if shader.functions.lanes_cooperate
            || shader.variables_in(StorageClass::Workgroup).next().is_some()
            || shader
                .variables_in(StorageClass::Input)
                .any(|input| is_about_subgroups(shader.built_in(input)))
        {
            return Tiling::Workgroups;
        }
        Tiling::Rows {
            x_unit: if shader.workgroup_size[0].is_multiple_of(SUBGROUP_SIZE) { SUBGROUP_SIZE } else { 1 },
        }
    }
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
        let (program, arguments) = compile(&shader.0, Aliasing::AsDeclared, options)?;
        Ok(ComputePipeline(Arc::new(Compiled {
            shader: shader.clone(),
            options: options.clone(),
            tiling: Tiling::of(&shader.0),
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
        if self.0.shader.0.check_images(bindings).is_ok() {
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
        let Compiled { shader: Shader(shader), options, tiling, arguments, program, aliased_program, .. } =
            &*self.0;
        let args = bindings.args(shader, arguments)?;
        let program = if has_hidden_alias(shader, arguments, &args) {
            aliased_program
                .get_or_init(|| Ok(compile(shader, Aliasing::Any, options)?.0))
                .as_ref()
                .map_err(|error| DispatchError::Spirv(error.clone()))?
        } else {
            program
        };
        let dispatch = Dispatch::new(program.clone(), args, *tiling, shader.workgroup_size, groups)?;
        dispatch.check().map_err(|error| explain(shader, arguments, 0, error))?;
        Ok(dispatch)
    }
}

impl fmt::Debug for ComputePipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ComputePipeline").field("shader", &self.0.shader).finish_non_exhaustive()
    }
}

fn compile(shader: &Analyzed, aliasing: Aliasing, options: &Options) -> Result<(Program, Vec<Argument>)> {
    let (builder, arguments) = record(shader, aliasing)?;
    let program = builder.compile(options)?;
    within!(
        shader.globals.module.limits,
        scratch_bytes,
        program.scratch_size(shader.workgroup_size.iter().product())
    )?;
    Ok((program, arguments))
}

fn record(shader: &Analyzed, aliasing: Aliasing) -> Result<(Builder, Vec<Argument>)> {
    record_with(shader, aliasing, Tiling::of(shader), None)
}

/// With a `plan`, it records probes too, and fills the plan in.
pub(super) fn record_with(
    shader: &Analyzed,
    aliasing: Aliasing,
    tiling: Tiling,
    plan: Option<&mut Plan>,
) -> Result<(Builder, Vec<Argument>)> {
    if shader.entry_point.stage() != ShaderStage::Compute {
        let (name, stage) = (shader.entry_point.name(), shader.entry_point.model);
        return Err(
            ErrorKind::EntryPoint(format!("`{name}` is a {stage:?} shader, not a compute shader")).into()
        );
    }
    // A small shader grows as its loops and vectors are split up. A large one mostly shrinks.
    let words = shader.globals.module.word_count();
    let builder = Builder::with_capacity((words / 2).min(1 << 14).max(words / 4));
    let grid = Grid { builder: &builder, size: shader.workgroup_size, tiling };
    match grid.tiling {
        Tiling::Workgroups => builder.require_lane_count(grid.size.iter().product()),
        Tiling::Rows { x_unit: SUBGROUP_SIZE } => builder.require_whole_subgroups(),
        Tiling::Rows { .. } => {}
    }
    let arguments = Arguments::declare(shader, &builder, aliasing);
    let group_counts = builder.uniforms(12);

    let mut emitter = Emitter::new(shader, &builder, &arguments, None)?;
    emitter.probes = plan.map(|plan| Probes::new(shader, &builder, plan));
    for input in shader.variables_in(StorageClass::Input) {
        let words = match shader.built_in(input) {
            Some(BuiltIn::NumWorkgroups) => Ok(Words::from_slice(&group_counts.at(0).load_words::<3>())),
            built_in => grid.built_in(built_in),
        };
        let outcome = words.and_then(|words| emitter.set_input(input, &words));
        outcome.map_err(|error| shader.globals.module.blame(error, input.id))?;
    }
    emitter.run()?;
    emitter.probes.iter_mut().for_each(|probes| probes.finish());
    drop(emitter);
    let list = arguments.list;
    Ok((builder, list))
}

/// Derives an invocation's ids, in forms that the optimizer can see to be uniform or affine.
#[derive(Clone, Copy)]
struct Grid<'b> {
    builder: &'b Builder,
    size: [u32; 3],
    tiling: Tiling,
}

impl<'b> Grid<'b> {
    fn built_in(self, built_in: Option<BuiltIn>) -> Result<Words<'b>> {
        use BuiltIn::*;
        let b = self.builder;
        let Some(built_in) = built_in else {
            unsupported!("an input to a compute shader that isn't a built-in")
        };
        Ok(match built_in {
            GlobalInvocationId => (0..3).map(|axis| self.global_id(axis)).collect(),
            WorkgroupId => (0..3).map(|axis| self.workgroup_id(axis)).collect(),
            LocalInvocationId => (0..3).map(|axis| self.local_id(axis)).collect(),
            LocalInvocationIndex => smallvec![self.local_index()],
            WorkgroupSize => self.size.iter().map(|&size| b.u32(size)).collect(),
            NumSubgroups => smallvec![b.u32(self.size.iter().product::<u32>().div_ceil(SUBGROUP_SIZE))],
            SubgroupId => smallvec![b.lane_id() / SUBGROUP_SIZE],
            _ => match lane_built_in(b, built_in) {
                Some(word) => smallvec![word],
                None => unsupported!("the built-in {built_in:?} in a compute shader"),
            },
        })
    }

    fn global_id(self, axis: usize) -> U32<'b> {
        let param = self.builder.param(axis);
        match (self.tiling, axis) {
            (Tiling::Workgroups, _) => self.workgroup_id(axis) * self.size[axis] + self.local_id(axis),
            (Tiling::Rows { x_unit: 1 }, 0) => param + self.builder.lane_id(),
            // No grid is larger than the mask, which tells the optimizer so. It would hide the step of an unaligned `x`.
            (Tiling::Rows { x_unit }, 0) => {
                (param * x_unit + self.builder.lane_id()) & i32::MAX.cast_unsigned()
            }
            (Tiling::Rows { .. }, _) => param & i32::MAX.cast_unsigned(),
        }
    }

    fn workgroup_id(self, axis: usize) -> U32<'b> {
        match self.tiling {
            Tiling::Workgroups => self.builder.param(axis),
            Tiling::Rows { .. } => quotient(self.global_id(axis), self.size[axis]),
        }
    }

    fn local_id(self, axis: usize) -> U32<'b> {
        let [width, height, depth] = self.size;
        match (self.tiling, axis) {
            (Tiling::Rows { .. }, _) => remainder(self.global_id(axis), self.size[axis]),
            (_, 0) if height * depth == 1 => self.builder.lane_id(),
            (_, 0) => remainder(self.builder.lane_id(), width),
            (_, 1) => remainder(quotient(self.builder.lane_id(), width), height),
            _ => quotient(self.builder.lane_id(), width * height),
        }
    }

    fn local_index(self) -> U32<'b> {
        match self.tiling {
            Tiling::Workgroups => self.builder.lane_id(),
            Tiling::Rows { .. } => {
                (self.local_id(2) * self.size[1] + self.local_id(1)) * self.size[0] + self.local_id(0)
            }
        }
    }
}

/// The first word of a built-in that means the same in every stage. Its other words are zero.
pub(super) fn lane_built_in(b: &Builder, built_in: BuiltIn) -> Option<U32<'_>> {
    use BuiltIn::*;
    let below = || (b.u32(1) << b.subgroup_lane()) - 1;
    let all_lanes = (1 << SUBGROUP_SIZE) - 1;
    Some(match built_in {
        SubgroupSize => b.u32(SUBGROUP_SIZE),
        SubgroupLocalInvocationId => b.subgroup_lane(),
        SubgroupEqMask => below() + 1,
        SubgroupLtMask => below(),
        SubgroupLeMask => below() * 2 + 1,
        SubgroupGeMask => below() ^ all_lanes,
        SubgroupGtMask => (below() * 2 + 1) ^ all_lanes,
        DeviceIndex => b.u32(0),
        _ => return None,
    })
}

/// Divides by the subgroup size first where it can, after which `x` is the same across a subgroup.
fn quotient(x: U32<'_>, divisor: u32) -> U32<'_> {
    if divisor.is_multiple_of(SUBGROUP_SIZE) {
        x / SUBGROUP_SIZE / (divisor / SUBGROUP_SIZE)
    } else {
        x / divisor
    }
}

/// The `min`s change nothing, but give the result a bound that saves range checks.
fn remainder(x: U32<'_>, divisor: u32) -> U32<'_> {
    if divisor.is_power_of_two() || !divisor.is_multiple_of(SUBGROUP_SIZE) {
        return (x % divisor).min(divisor - 1);
    }
    let subgroups = divisor / SUBGROUP_SIZE;
    (x / SUBGROUP_SIZE % subgroups).min(subgroups - 1) * SUBGROUP_SIZE + x % SUBGROUP_SIZE
}
