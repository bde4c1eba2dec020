//! How to run a script.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use skvm::BackendChoice;
use skvm_source::TargetEnv;

use crate::error::{Line, Result};

/// Settings for [`Script::run`](crate::Script::run).
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Options<'a> {
    pub(crate) backend: BackendChoice,
    pub(crate) target_env: Option<TargetEnv>,
    pub(crate) optimize: bool,
    pub(crate) directory: &'a Path,
    pub(crate) cache: Option<&'a Path>,
    pub(crate) cancel: &'a AtomicBool,
}

impl<'a> Options<'a> {
    /// The best back end, unoptimized shaders, files from the working directory, and no cache.
    pub fn new() -> Self {
        static NEVER: AtomicBool = AtomicBool::new(false);
        Options {
            backend: BackendChoice::Auto,
            target_env: None,
            optimize: false,
            directory: Path::new(""),
            cache: None,
            cancel: &NEVER,
        }
    }

    /// Chooses what runs the shaders.
    pub fn backend(self, backend: BackendChoice) -> Self {
        Options { backend, ..self }
    }

    /// Sets the version of SPIR-V for shaders with no `TARGET_ENV`. Otherwise it is the oldest that has the
    /// features which the script declares.
    pub fn target_env(self, target_env: TargetEnv) -> Self {
        Options { target_env: Some(target_env), ..self }
    }

    /// Whether to put every shader through `spirv-opt -O`.
    pub fn optimize(self, optimize: bool) -> Self {
        Options { optimize, ..self }
    }

    /// Sets the directory that the script's file names start from.
    pub fn directory(self, directory: &'a Path) -> Self {
        Options { directory, ..self }
    }

    /// Keeps the SPIR-V that the tools make in `directory`, for later runs.
    pub fn cache_in(self, directory: &'a Path) -> Self {
        Options { cache: Some(directory), ..self }
    }

    /// Fails the script soon after `flag` becomes true.
    pub fn cancel_on(self, flag: &'a AtomicBool) -> Self {
        Options { cancel: flag, ..self }
    }

    /// Ends `items` early on a cancel, after which [`check_cancel`](Self::check_cancel) must be called.
    pub(crate) fn until_cancelled<I: Iterator>(
        &self,
        items: I,
    ) -> impl Iterator<Item = I::Item> + use<'a, I> {
        let cancel = self.cancel;
        items.take_while(move |_| !cancel.load(Ordering::Relaxed))
    }

    pub(crate) fn check_cancel(&self, line: Line) -> Result<()> {
        if self.cancel.load(Ordering::Relaxed) { Err(line.error("cancelled")) } else { Ok(()) }
    }

    pub(crate) fn vm(&self) -> skvm::Options {
        skvm::Options::new().backend(self.backend)
    }
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self::new()
    }
}
