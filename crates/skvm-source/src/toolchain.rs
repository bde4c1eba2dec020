//! The three tools, and their settings.

use std::path::Path;
use std::sync::atomic::AtomicBool;

use crate::includes::Mirror;
use crate::process::{Invocation, Tool};
use crate::{Error, TargetEnv};

const GLSLANG: Tool = Tool { names: &["glslang", "glslangValidator"], package: "glslang-tools" };
const ASSEMBLER: Tool = Tool { names: &["spirv-as"], package: "spirv-tools" };
const OPTIMIZER: Tool = Tool { names: &["spirv-opt"], package: "spirv-tools" };

/// The file name that debug information gives to the GLSL that was passed in.
pub const MAIN_FILE: &str = "stdin";

/// What a GLSL shader is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// A compute shader.
    Compute,
    /// A vertex shader.
    Vertex,
    /// A fragment shader.
    Fragment,
}

/// Settings for the tools. By default they make SPIR-V 1.0 without debug information.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Toolchain<'a> {
    target_env: TargetEnv,
    line_numbers: bool,
    include_directory: Option<&'a Path>,
    cache: Option<&'a Path>,
    cancel: Option<&'a AtomicBool>,
}

impl<'a> Toolchain<'a> {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the version of SPIR-V to make.
    pub fn target_env(self, target_env: TargetEnv) -> Self {
        Toolchain { target_env, ..self }
    }

    /// Records the source line of each instruction made from GLSL.
    pub fn line_numbers(self) -> Self {
        Toolchain { line_numbers: true, ..self }
    }

    /// Looks in `directory` for the files that GLSL includes.
    pub fn include_from(self, directory: &'a Path) -> Self {
        Toolchain { include_directory: Some(directory), ..self }
    }

    /// Keeps results in `directory`, and reuses them while the input, the settings and the tool stay the same.
    pub fn cache_in(self, directory: &'a Path) -> Self {
        Toolchain { cache: Some(directory), ..self }
    }

    /// Stops the tool once `flag` is true.
    pub fn cancel_on(self, flag: &'a AtomicBool) -> Self {
        Toolchain { cancel: Some(flag), ..self }
    }

    /// Compiles Vulkan GLSL, without optimizing it.
    ///
    /// # Errors
    /// If glslang is missing or rejects the text.
    pub fn compile_glsl(&self, text: &str, stage: Stage) -> Result<Vec<u8>, Error> {
        const RECONVERGENCE: &str = "GL_EXT_maximal_reconvergence";
        let stage = match stage {
            Stage::Compute => "comp",
            Stage::Vertex => "vert",
            Stage::Fragment => "frag",
        };
        let mut flags = Vec::from(["--stdin", "-S", stage, "-V"].map(String::from));
        flags.extend(self.target_env.glslang_flags());
        flags.extend(self.line_numbers.then(|| "-g".to_owned()));
        let mirror = self.include_directory.map_or(Ok(None), |directory| Mirror::of(text, directory));
        let mirror = mirror.map_err(|cause| Error::Io { tool: GLSLANG.names[0], cause })?;
        let directory = mirror.as_ref().map(|mirror| mirror.directory.as_path());
        let searched = if directory.is_some() { Some(Path::new("")) } else { self.include_directory };
        flags.extend(searched.map(|directory| format!("-I{}", directory.join(".").display())));
        // The cache can't see into included files.
        let cache = self.cache.filter(|_| !text.contains("include"));
        let run = |text: &str| {
            Invocation { cache, directory, ..self.invocation(&GLSLANG, flags.clone(), text.as_bytes()) }.run()
        };
        match run(text) {
            // Older releases don't know the extension, which asks only for what skvm always does.
            Err(Error::Rejected { diagnostic, .. }) if diagnostic.message.ends_with(RECONVERGENCE) => {
                let is_kept = |line: &&str| !(line.contains("#extension") && line.contains(RECONVERGENCE));
                let lines = text.lines().map(|line| Some(line).filter(is_kept).unwrap_or_default());
                run(&Vec::from_iter(lines).join("\n").replace("[[maximally_reconverges]]", ""))
            }
            compiled => compiled,
        }
    }

    /// Assembles SPIR-V assembly.
    ///
    /// # Errors
    /// If `spirv-as` is missing or rejects the text.
    pub fn assemble(&self, text: &str) -> Result<Vec<u8>, Error> {
        let flags = vec!["--target-env".to_owned(), self.target_env.to_string(), "-".to_owned()];
        self.invocation(&ASSEMBLER, flags, text.as_bytes()).run()
    }

    /// Runs `passes`, such as `-O` or `--merge-return`, over a module.
    ///
    /// # Errors
    /// If a flag names no pass, or `spirv-opt` is missing or rejects the module.
    pub fn optimize(&self, spirv: &[u8], passes: &[impl AsRef<str>]) -> Result<Vec<u8>, Error> {
        let mut flags: Vec<_> = passes.iter().map(|pass| pass.as_ref().to_owned()).collect();
        // Its other short flags name files.
        if let Some(flag) =
            flags.iter().find(|flag| !flag.starts_with("--") && *flag != "-O" && *flag != "-Os")
        {
            return Err(Error::NotAPass(flag.clone()));
        }
        flags.extend(["--skip-validation", "-"].map(String::from));
        self.invocation(&OPTIMIZER, flags, spirv).run()
    }

    fn invocation<'i>(&'i self, tool: &'i Tool, flags: Vec<String>, input: &'i [u8]) -> Invocation<'i> {
        Invocation { tool, flags, input, directory: None, cache: self.cache, cancel: self.cancel }
    }
}
