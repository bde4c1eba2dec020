//! One entry point, specialized and analyzed, ready to be emitted any number of times.

use std::cell::LazyCell;
use std::fmt;
use std::sync::Arc;

use super::analyze::Analyzed;
use super::analyze::globals::Globals;
use super::emit::constant::ConstantFolder;
use super::error::{ErrorKind, Result, unsupported};
use super::parse::module::{EntryPoint, Module, ShaderStage};
use super::reflect::interface::Interface;
use super::specialization::Specialization;
use crate::builder::Builder;

/// An entry point of a [`Module`], with its specialization constants fixed. Clones share it.
#[derive(Clone)]
pub struct Shader(pub(crate) Arc<Analyzed>);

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
        let all: Vec<_> =
            all.iter().map(|entry| format!("`{}` ({})", entry.name(), entry.model_name())).collect();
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
            unsupported!("the {} stage", entry_point.model_name());
        }
        // Most modules have no `OpSpecConstantOp`, and need no Builder.
        let builder = LazyCell::new(Builder::new);
        let mut folder = None;
        let globals = Globals::new(&module.0, specialization, &mut |globals, instruction| {
            folder
                .get_or_insert_with(|| ConstantFolder::new(&builder, module.0.id_bound))
                .fold(globals, instruction)
        })?;
        let globals = Arc::new(globals);
        Ok(Shader(Arc::new(
            Analyzed::new(Arc::clone(&globals), entry_point).map_err(|error| globals.explain(error))?,
        )))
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
