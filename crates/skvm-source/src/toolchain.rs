//! The three tools, and their settings.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use crate::error::Error;
use crate::includes;
use crate::process::{Invocation, OUTPUT_FLAGS, Tool};
use crate::target_env::TargetEnv;
use crate::text::decode_text;

const GLSLANG: Tool = Tool { names: &["glslang", "glslangValidator"], package: "glslang-tools" };
const ASSEMBLER: Tool = Tool { names: &["spirv-as"], package: "spirv-tools" };
const OPTIMIZER: Tool = Tool { names: &["spirv-opt"], package: "spirv-tools" };

/// Whether glslang is on `PATH`.
pub fn has_glslang() -> bool {
    GLSLANG.find().is_some()
}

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
    search_path: &'a [PathBuf],
    defines: &'a [(String, String)],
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

    /// Sets the directory of the GLSL file, where its `#include "name"` looks first.
    pub fn include_from(self, directory: &'a Path) -> Self {
        Toolchain { include_directory: Some(directory), ..self }
    }

    /// Sets the other directories in which to look for included files, as `-I` does.
    pub fn search_path(self, search_path: &'a [PathBuf]) -> Self {
        Toolchain { search_path, ..self }
    }

    /// Sets the name and the value of each macro to define in GLSL, as `-D` does.
    pub fn defines(self, defines: &'a [(String, String)]) -> Self {
        Toolchain { defines, ..self }
    }

    /// Keeps results in `directory`, and reuses them while the input, the settings and the tool stay the same.
    pub fn cache_in(self, directory: &'a Path) -> Self {
        Toolchain { cache: Some(directory), ..self }
    }

    /// Kills the tool, and any process that it started, once `flag` is true.
    pub fn cancel_on(self, flag: &'a AtomicBool) -> Self {
        Toolchain { cancel: Some(flag), ..self }
    }

    /// Compiles Vulkan GLSL, without optimizing it.
    ///
    /// # Errors
    /// If glslang is missing or rejects the text.
    pub fn compile_glsl(&self, text: &str, stage: Stage) -> Result<Vec<u8>, Error> {
        const RECONVERGENCE: &str = "GL_EXT_maximal_reconvergence";
        let mut flags = vec!["-V".to_owned()];
        flags.extend(self.target_env.glslang_flags());
        if self.line_numbers {
            flags.push("-g".to_owned());
        }
        flags.extend(OUTPUT_FLAGS.map(String::from));
        let run = |text: &str| self.run_glslang(text, stage, &flags);
        match run(text) {
            // Older releases of glslang lack this extension. skvm always reconverges, so it can be dropped.
            Err(Error::Rejected { diagnostic, .. }) if diagnostic.message.ends_with(RECONVERGENCE) => {
                let is_kept = |line: &&str| !(line.contains("#extension") && line.contains(RECONVERGENCE));
                let lines = text.lines().map(|line| Some(line).filter(is_kept).unwrap_or_default());
                run(&Vec::from_iter(lines).join("\n").replace("[[maximally_reconverges]]", ""))
            }
            compiled => compiled,
        }
    }

    /// Expands the macros, conditions and `#include`s of GLSL. Each token keeps its line number.
    ///
    /// # Errors
    /// If glslang is missing or rejects the text.
    pub fn preprocess_glsl(&self, text: &str, stage: Stage) -> Result<String, Error> {
        let output = self.run_glslang(text, stage, &["-E".to_owned()])?;
        Ok(decode_text(&output))
    }

    fn run_glslang(&self, text: &str, stage: Stage, last_flags: &[String]) -> Result<Vec<u8>, Error> {
        let stage = match stage {
            Stage::Compute => "comp",
            Stage::Vertex => "vert",
            Stage::Fragment => "frag",
        };
        let mut flags = Vec::from(["--stdin", "-S", stage, "-I."].map(String::from));
        flags.extend(self.defines.iter().map(|(name, value)| format!("-D{name}={value}")));
        flags.extend_from_slice(last_flags);
        let resolved = includes::resolve(text, self.include_directory, self.search_path);
        Invocation { files: &resolved.copies, ..self.invocation(&GLSLANG, flags, resolved.text.as_bytes()) }
            .run()
    }

    /// Assembles SPIR-V assembly.
    ///
    /// # Errors
    /// If `spirv-as` is missing or rejects the text.
    pub fn assemble(&self, text: &str) -> Result<Vec<u8>, Error> {
        let mut flags = vec!["--target-env".to_owned(), self.target_env.to_string(), "-".to_owned()];
        flags.extend(OUTPUT_FLAGS.map(String::from));
        self.invocation(&ASSEMBLER, flags, text.as_bytes()).run()
    }

    /// Runs `passes`, such as `-O` or `--merge-return`, over a module.
    ///
    /// # Errors
    /// If a flag names no pass, or `spirv-opt` is missing or rejects the module.
    pub fn optimize(&self, spirv: &[u8], passes: &[impl AsRef<str>]) -> Result<Vec<u8>, Error> {
        let mut flags: Vec<_> = passes.iter().map(|pass| pass.as_ref().to_owned()).collect();
        // The other short flags of spirv-opt read or write files, which a script must not choose.
        if let Some(flag) =
            flags.iter().find(|flag| !flag.starts_with("--") && *flag != "-O" && *flag != "-Os")
        {
            return Err(Error::NotAPass(flag.clone()));
        }
        flags.extend(["--skip-validation", "-"].map(String::from));
        flags.extend(OUTPUT_FLAGS.map(String::from));
        self.invocation(&OPTIMIZER, flags, spirv).run()
    }

    fn invocation<'i>(&'i self, tool: &'i Tool, flags: Vec<String>, input: &'i [u8]) -> Invocation<'i> {
        Invocation { tool, flags, input, files: &[], cache: self.cache, cancel: self.cancel }
    }
}
