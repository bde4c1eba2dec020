//! One entry point, specialized and analyzed, ready to be emitted any number of times.

use std::fmt;
use std::sync::Arc;

use spirv::{BuiltIn, Decoration, ExecutionMode, StorageClass};

use super::error::{ErrorKind, Result, invalid, unsupported};
use super::globals::{Globals, Variable};
use super::instruction::{Id, Instruction};
use super::limits::within;
use super::resources::Resource;
use super::usage::Functions;
use super::{EntryPoint, ImageKey, Interface, Module, ShaderStage, Specialization};

/// An entry point of a [`Module`], with its specialization constants fixed. Clones share it.
#[derive(Clone)]
pub struct Shader(pub(super) Arc<Analyzed>);

#[derive(Clone)]
pub(super) struct Analyzed {
    pub entry_point: EntryPoint,
    pub globals: Arc<Globals>,
    pub functions: Arc<Functions>,
    /// The descriptors that it uses, by set and binding.
    pub resources: Vec<Resource>,
    /// What each of those is specialized on.
    pub images: ImageKey,
    /// `[1, 1, 1]` outside the compute stage.
    pub workgroup_size: [u32; 3],
    /// Floats must be computed as written, with nothing fused or approximated that needn't be.
    pub is_exact: bool,
}

impl Shader {
    /// The module's only entry point, with every specialization constant at its default.
    ///
    /// # Errors
    ///
    /// If the module has no entry point or several, or that one is invalid, unsupported or past a limit.
    pub fn new(module: &Module) -> Result<Self> {
        Self::specialized(module, None, &Specialization::new())
    }

    /// The entry point with this name, or the only one if `name` is `None`.
    ///
    /// # Errors
    ///
    /// If that doesn't pick out one entry point, and as for [`for_entry_point`](Self::for_entry_point).
    pub fn specialized(module: &Module, name: Option<&str>, specialization: &Specialization) -> Result<Self> {
        let all = module.entry_points();
        let mut matching =
            all.iter().filter(|entry_point| name.is_none_or(|name| name == entry_point.name()));
        let problem = match (matching.next(), matching.next(), name) {
            (Some(entry_point), None, _) => {
                return Self::for_entry_point(module, entry_point, specialization);
            }
            _ if all.is_empty() => {
                return Err(ErrorKind::EntryPoint("the module has no entry point".into()).into());
            }
            (None, _, Some(name)) => format!("no entry point is named `{name}`"),
            _ => "several entry points match".into(),
        };
        let all: Vec<_> = all.iter().map(|entry| format!("`{}` ({:?})", entry.name(), entry.model)).collect();
        Err(ErrorKind::EntryPoint(format!("{problem}; the module has {}", all.join(", "))).into())
    }

    /// One of [`Module::entry_points`]. Shaders of different stages can share a name, and this tells them apart.
    ///
    /// # Errors
    ///
    /// If it is invalid, unsupported or past a limit, or a value doesn't fit its constant.
    pub fn for_entry_point(
        module: &Module,
        entry_point: &EntryPoint,
        specialization: &Specialization,
    ) -> Result<Self> {
        if !module.entry_points().contains(entry_point) {
            return Err(ErrorKind::EntryPoint("the entry point belongs to another module".into()).into());
        }
        if entry_point.stage() == ShaderStage::Other {
            unsupported!("the {:?} stage", entry_point.model);
        }
        let globals = Globals::new(&module.0, specialization)?;
        let mut shader = Analyzed {
            entry_point: entry_point.clone(),
            functions: Arc::new(Functions::new(&globals, entry_point.function)?),
            globals: Arc::new(globals),
            images: ImageKey::default(),
            resources: Vec::new(),
            workgroup_size: [0; 3],
            is_exact: [Decoration::Invariant, Decoration::FPFastMathMode]
                .into_iter()
                .any(|kind| module.0.decorations.any(kind)),
        };
        for mode in module.0.execution_modes(entry_point) {
            shader.apply_execution_mode(mode).map_err(|error| error.at(mode))?;
        }
        shader.settle_workgroup_size()?;
        shader.resources = Resource::list(&shader)?;
        shader.images = ImageKey::assumed(&shader)?;
        Ok(Shader(Arc::new(shader)))
    }

    /// Where it runs.
    pub fn stage(&self) -> ShaderStage {
        self.0.entry_point.stage()
    }

    /// What it reads and writes.
    pub fn interface(&self) -> Interface<'_> {
        Interface(&self.0)
    }
}

impl fmt::Debug for Shader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Shader").field("entry_point", &self.0.entry_point).finish_non_exhaustive()
    }
}

impl Analyzed {
    /// The module's variables that the entry point uses.
    pub fn variables(&self) -> impl Iterator<Item = &Variable> {
        self.globals.variables.iter().filter(|variable| self.functions.usage.get(variable.id).uses > 0)
    }

    pub fn variables_in(&self, class: StorageClass) -> impl Iterator<Item = &Variable> {
        self.variables().filter(move |variable| variable.class == class)
    }

    /// Which of the [`resources`](Self::resources) a variable is.
    pub fn resource_index(&self, variable: Id) -> Option<usize> {
        self.resources.iter().position(|resource| resource.variable.id == variable)
    }

    pub fn built_in(&self, variable: &Variable) -> Option<BuiltIn> {
        self.globals.module.decorations.get(variable.id, Decoration::BuiltIn).and_then(BuiltIn::from_u32)
    }

    fn apply_execution_mode(&mut self, instruction: Instruction<'_>) -> Result<()> {
        use ExecutionMode::*;
        match ExecutionMode::from_u32(instruction.word(2)) {
            Some(LocalSize) => self.workgroup_size = [3, 4, 5].map(|word| instruction.word(word)),
            Some(LocalSizeId) => {
                for (axis, size) in self.workgroup_size.iter_mut().enumerate() {
                    *size = self
                        .globals
                        .integer_constant(instruction.id(3 + axis))?
                        .try_into()
                        .unwrap_or(u32::MAX);
                }
            }
            Some(
                SignedZeroInfNanPreserve
                | RoundingModeRTE
                | DenormPreserve
                | ContractionOff
                | FPFastMathDefault,
            ) => self.is_exact = true,
            Some(
                LocalSizeHint | LocalSizeHintId | SubgroupUniformControlFlowKHR | MaximallyReconvergesKHR,
            ) => {}
            // These are for whoever draws with the shader.
            Some(
                OriginUpperLeft | EarlyFragmentTests | DepthReplacing | DepthGreater | DepthLess
                | DepthUnchanged,
            ) => {}
            Some(mode) => unsupported!("execution mode {mode:?}"),
            None => unsupported!("execution mode {}", instruction.word(2)),
        }
        Ok(())
    }

    /// A constant decorated `WorkgroupSize` overrides the execution mode.
    fn settle_workgroup_size(&mut self) -> Result<()> {
        let module = &self.globals.module;
        let constant = module.decorations.find(Decoration::BuiltIn, BuiltIn::WorkgroupSize as u32);
        if self.entry_point.stage() != ShaderStage::Compute {
            self.workgroup_size = [1; 3];
        } else if let Some((_, Some(&[x, y, z]))) = constant.and_then(|id| self.globals.constant(id)) {
            self.workgroup_size = [x, y, z];
        }
        let invocations =
            self.workgroup_size.iter().fold(1u64, |product, &size| product.saturating_mul(size.into()));
        if invocations == 0 {
            invalid!("the workgroup size is missing or zero: {:?}", self.workgroup_size);
        }
        within!(module.limits, workgroup_invocations, invocations)
    }
}
