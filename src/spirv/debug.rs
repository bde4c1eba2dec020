//! Runs a shader with [instrumentation](super::instrument), for `debugPrintfEXT` and the sanitizer.
//!
//! The probes write to logs, which the host reads after each workgroup. Workgroups run one after another, so the
//! results are repeatable. A [`ComputePipeline`](super::ComputePipeline) has no probes.

pub(crate) mod finding;
mod format;
pub(crate) mod fragments;
mod host;
pub(crate) mod location;
mod logs;
mod storage;
pub(crate) mod suppressions;

use std::fmt;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};

use lru::LruCache;

use self::finding::{Finding, Message};
use self::host::Host;
use self::storage::Owned;
use super::analyze::images::ImageKey;
use super::analyze::resources::Argument;
use super::bindings::{Bindings, explain};
use super::compute::dispatch::count_workgroups;
use super::compute::grid::Tiling;
use super::compute::{MAX_VARIANTS, record_with};
use super::emit::arguments::Aliasing;
use super::error::{DispatchError, Result};
use super::instrument::plan::ProbePlan;
use super::instrument::probes::is_printf_import;
use super::limits::within;
use super::parse::module::ShaderStage;
use super::shader::Shader;
use super::stage::fragment::FragmentShader;
use crate::backend::arg::Arg;
use crate::program::{Options, Program, Runner};

/// A compute or fragment shader compiled for debugging. It runs on the calling thread, and more slowly.
///
/// A fragment shader's grid is `[width, height, 1]` pixels. It gets the inputs that
/// [`FragmentShader::emit_over_picture`] gives, and its outputs go nowhere.
///
/// ```
/// # #[cfg(feature = "wgsl")] {
/// use skvm::spirv::{Bindings, DebugPipeline, FindingKind, Source};
/// use skvm::{Arg, Options};
///
/// let text = "@group(0) @binding(0) var<storage, read_write> total: u32;
///             @compute @workgroup_size(2) fn main() { total += 1; }";
/// let pipeline = DebugPipeline::sanitizing(&Source::wgsl(text).to_shader()?, &Options::new())?;
///
/// let findings = pipeline.dispatch([1, 1, 1], Bindings::new().buffer(0, 0, Arg::write(&mut [0u32])))?;
/// assert_eq!((findings[0].kind(), findings[0].variable()), (FindingKind::Race, "total"));
/// # }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct DebugPipeline {
    shader: Shader,
    options: Options,
    /// The program takes these, the size of the grid, and then what the probes declare.
    arguments: Vec<Argument>,
    program: Program,
    plan: ProbePlan,
    /// For the dispatches whose images or samplers are not those that `shader` is specialized on.
    variants: Arc<Mutex<LruCache<ImageKey, Arc<DebugPipeline>>>>,
}

impl DebugPipeline {
    /// Compiles `shader` so that its `debugPrintfEXT` calls reach [`DebugDispatch::on_print`].
    ///
    /// # Errors
    ///
    /// If it is a vertex shader, or its code is invalid, unsupported or past a limit.
    pub fn printing(shader: &Shader, options: &Options) -> Result<Self> {
        Self::new(shader, options, false)
    }

    /// Compiles `shader` so that it prints, and also looks for each [`FindingKind`](super::FindingKind).
    ///
    /// # Errors
    ///
    /// As for [`printing`](Self::printing).
    pub fn sanitizing(shader: &Shader, options: &Options) -> Result<Self> {
        Self::new(shader, options, true)
    }

    fn new(shader: &Shader, options: &Options, sanitizes: bool) -> Result<Self> {
        let mut plan = ProbePlan::new(&shader.0, sanitizes);
        let (builder, arguments) = match shader.stage() {
            ShaderStage::Fragment => FragmentShader::new(shader)?.record_probed(&mut plan)?,
            _ => record_with(&shader.0, Aliasing::Any, Tiling::Workgroups, Some(&mut plan))?,
        };
        let program = builder.compile(options)?;
        within!(shader.0.globals.module.limits, scratch_bytes, program.scratch_size(plan.invocations()))?;
        let variants = Arc::new(Mutex::new(LruCache::sparse(MAX_VARIANTS)));
        Ok(DebugPipeline {
            shader: shader.clone(),
            options: options.clone(),
            arguments,
            program,
            plan,
            variants,
        })
    }

    fn variant(&self, bindings: &Bindings<'_>) -> std::result::Result<Arc<Self>, DispatchError> {
        let mut variants = self.variants.lock().unwrap_or_else(PoisonError::into_inner);
        let variant = variants.try_get_or_insert(self.shader.image_key(bindings)?, || {
            let compiled = Self::new(&self.shader.with_images(bindings)?, &self.options, self.plan.sanitizes);
            compiled.map(Arc::new).map_err(DispatchError::Spirv)
        });
        variant.cloned()
    }

    fn is_fragment(&self) -> bool {
        self.shader.stage() == ShaderStage::Fragment
    }

    /// The shader that it was made from.
    pub fn shader(&self) -> &Shader {
        &self.shader
    }

    /// Runs a grid of workgroups, and returns what the sanitizer found. Messages go to standard error.
    ///
    /// # Errors
    ///
    /// As for [`DebugDispatch::run`].
    pub fn dispatch(
        &self,
        groups: [u32; 3],
        bindings: &Bindings<'_>,
    ) -> std::result::Result<Vec<Finding>, DispatchError> {
        let mut dispatch = self.bind(groups, bindings);
        dispatch.run().map(|()| dispatch.findings)
    }

    /// Prepares a dispatch whose messages can be collected, and which can be cancelled.
    pub fn bind<'a>(&'a self, groups: [u32; 3], bindings: &'a Bindings<'a>) -> DebugDispatch<'a> {
        let on_print = Box::new(|message| eprintln!("{message}"));
        let on_workgroup = Box::new(|| {});
        DebugDispatch {
            pipeline: self,
            groups,
            base: [0; 3],
            bindings,
            cancel: None,
            on_print,
            on_workgroup,
            findings: Vec::new(),
        }
    }
}

/// A grid of workgroups, from [`DebugPipeline::bind`].
#[must_use = "nothing happens until it is run"]
pub struct DebugDispatch<'a> {
    pipeline: &'a DebugPipeline,
    groups: [u32; 3],
    base: [u32; 3],
    bindings: &'a Bindings<'a>,
    cancel: Option<&'a AtomicBool>,
    on_print: Box<dyn FnMut(Message) + 'a>,
    on_workgroup: Box<dyn FnMut() + 'a>,
    findings: Vec<Finding>,
}

impl<'a> DebugDispatch<'a> {
    /// Gives the first workgroup the id `base`, as [`Dispatch::starting_at`](super::Dispatch::starting_at) does.
    pub fn starting_at(self, base: [u32; 3]) -> Self {
        DebugDispatch { base, ..self }
    }

    /// Makes it stop with [`DispatchError::Cancelled`] soon after `flag` is set.
    pub fn cancel_on(self, flag: &'a AtomicBool) -> Self {
        DebugDispatch { cancel: Some(flag), ..self }
    }

    /// Sends messages to `callback` instead of standard error. They come in order of workgroup, then of the
    /// barriers passed, then of invocation.
    pub fn on_print(self, callback: impl FnMut(Message) + 'a) -> Self {
        DebugDispatch { on_print: Box::new(callback), ..self }
    }

    /// Calls `callback` after each workgroup, to show progress.
    pub fn on_workgroup(self, callback: impl FnMut() + 'a) -> Self {
        DebugDispatch { on_workgroup: Box::new(callback), ..self }
    }

    /// Runs every workgroup.
    ///
    /// # Errors
    ///
    /// If a binding that the shader uses is missing or unsuitable, the grid is too large, or it is cancelled. A
    /// [`Finding`] is not an error.
    pub fn run(&mut self) -> std::result::Result<(), DispatchError> {
        match self.pipeline.shader.0.check_images(self.bindings) {
            Ok(()) => self.run_specialized(self.pipeline),
            Err(_) => self.run_specialized(&*self.pipeline.variant(self.bindings)?),
        }
    }

    fn run_specialized(&mut self, pipeline: &DebugPipeline) -> std::result::Result<(), DispatchError> {
        let (shader, grid @ [width, height, _]) = (&*pipeline.shader.0, self.groups);
        let groups = if pipeline.is_fragment() { [width.div_ceil(2), height.div_ceil(2), 1] } else { grid };
        let explain = |error| explain(shader, &pipeline.arguments, 0, error);
        let workgroup_count = count_workgroups(pipeline.plan.workgroup_size, groups)?;
        let ends = [0, 1, 2].map(|axis| self.base[axis].saturating_add(groups[axis]));
        count_workgroups(pipeline.plan.workgroup_size, ends)?;
        let own_args = self.bindings.args(shader, &pipeline.arguments)?;
        let mut storage = Owned::new(shader, &pipeline.plan, &pipeline.arguments, &own_args);
        let memory = storage.lend();
        let args: Vec<_> = own_args.iter().copied().chain([Arg::read(&grid)]).chain(memory.args()).collect();
        let mut runner =
            self.cancel.into_iter().fold(pipeline.program.bind(&args).map_err(explain)?, Runner::cancel_on);

        let mut host = Host::new(shader, &pipeline.plan, groups, self.base, memory);
        let outcome = (0..workgroup_count).try_for_each(|workgroup| {
            let outcome = host.run_workgroup(&mut runner, workgroup, &mut self.on_print);
            (self.on_workgroup)();
            outcome
        });
        self.findings = host.into_findings();
        outcome.map_err(explain)
    }

    /// What the last run found, even if it was cancelled, in the order found.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }
}

impl Shader {
    /// Whether its module imports `debugPrintfEXT`, which only a [`DebugPipeline`] carries out.
    pub fn prints(&self) -> bool {
        self.0.globals.module.declarations().any(is_printf_import)
    }
}

impl fmt::Debug for DebugPipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DebugPipeline").field("shader", &self.shader).finish_non_exhaustive()
    }
}

impl fmt::Debug for DebugDispatch<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DebugDispatch").field("groups", &self.groups).finish_non_exhaustive()
    }
}
