//! From a script's shader sources to the shaders of each pipeline.

use skvm::spirv::{self, ErrorKind, Module, ShaderStage, SpecValue, Specialization};
use skvm_source::Toolchain;

use super::files::{read_bytes, read_text};
use crate::error::{Error, Line, Result};
use crate::limits::SOURCE_FILE_BYTES;
use crate::options::Options;
use crate::script::Script;
use crate::script::pipeline::{Attached, Pipeline};
use crate::script::shader::{Language, Shader, ShaderSource, Stage};
use crate::script::table::Id;

/// For each pipeline, its shaders. They are all made before anything runs, so that a mistake in a source fails
/// the script even if no command uses it.
pub(super) struct Shaders(Vec<Vec<(Stage, spirv::Shader)>>);

impl Shaders {
    pub fn new(script: &Script, options: &Options<'_>) -> Result<Shaders> {
        let compiler = Compiler { script, options };
        let binaries = script.shaders.ids().map(|id| compiler.compile(id)).collect::<Result<Vec<_>>>()?;
        let attach = |attached: &Attached| {
            Ok((attached.stage, compiler.attach(attached, &binaries[attached.shader.index()])?))
        };
        let pipelines =
            script.pipelines.ids().map(|id| script.pipelines[id].shaders.iter().map(attach).collect());
        pipelines.collect::<Result<_>>().map(Shaders)
    }

    pub fn of(&self, pipeline: Id<Pipeline>) -> &[(Stage, spirv::Shader)] {
        &self.0[pipeline.index()]
    }

    pub fn get(&self, pipeline: Id<Pipeline>, stage: Stage) -> Option<&spirv::Shader> {
        self.of(pipeline).iter().find(|(attached, _)| *attached == stage).map(|(_, shader)| shader)
    }
}

/// Unsupported SPIR-V skips the script. Any other error fails it.
pub(super) fn spirv_error(line: Line, error: &spirv::Error) -> Error {
    match error.kind() {
        ErrorKind::Unsupported(_) | ErrorKind::LimitExceeded { .. } => line.unsupported(error),
        _ => line.error(error),
    }
}

struct Compiler<'a> {
    script: &'a Script,
    options: &'a Options<'a>,
}

impl Compiler<'_> {
    fn toolchain(&self) -> Toolchain<'_> {
        let tools = Toolchain::new().cancel_on(self.options.cancel);
        self.options.cache.map_or(tools, |directory| tools.cache_in(directory))
    }

    fn compile(&self, id: Id<Shader>) -> Result<Vec<u8>> {
        let shader = &self.script.shaders[id];
        let line = self.script.shaders.line(id);
        self.options.check_cancel(line)?;
        let text = match &shader.source {
            ShaderSource::Inline { text, .. } => text.clone(),
            ShaderSource::File(name) if shader.language == Language::Binary => {
                return read_bytes(self.options.directory, name, SOURCE_FILE_BYTES, line);
            }
            ShaderSource::File(name) => read_text(self.options.directory, name, line)?,
        };
        let target_env = shader.target_env.or(self.options.target_env).unwrap_or(self.script.target_env);
        let tools = self.toolchain().target_env(target_env);
        let compiled = match (shader.language, shader.stage) {
            (Language::Hex, _) => return decode_hex(&text).map_err(|why| line.error(why)),
            (Language::Binary, _) => unreachable!("the parser takes SPIRV-BIN only from a file"),
            (Language::Assembly, _) => tools.assemble(&text),
            (Language::Glsl, Stage::Vertex) => tools.compile_glsl(&text, skvm_source::Stage::Vertex),
            (Language::Glsl, Stage::Fragment) => tools.compile_glsl(&text, skvm_source::Stage::Fragment),
            (Language::Glsl, _) => tools.compile_glsl(&text, skvm_source::Stage::Compute),
        };
        compiled.map_err(|error| tool_error(line, &shader.source, &error))
    }

    fn attach(&self, attached: &Attached, binary: &[u8]) -> Result<spirv::Shader> {
        let line = self.script.shaders.line(attached.shader);
        self.options.check_cancel(line)?;
        let passes = attached.passes.iter().map(String::as_str).chain(self.options.optimize.then_some("-O"));
        let module = match passes.collect::<Vec<_>>().as_slice() {
            [] => Module::parse(binary),
            passes => {
                Module::parse(&self.toolchain().optimize(binary, passes).map_err(|why| line.error(why))?)
            }
        };
        specialize(&module.map_err(|error| spirv_error(line, &error))?, attached, line)
    }
}

fn specialize(module: &Module, attached: &Attached, line: Line) -> Result<spirv::Shader> {
    let stage = match attached.stage {
        Stage::Vertex => ShaderStage::Vertex,
        Stage::Fragment => ShaderStage::Fragment,
        Stage::Compute | Stage::Multi => ShaderStage::Compute,
    };
    let name = &attached.entry_point;
    let entry_point =
        module.entry_points().iter().find(|entry| entry.name() == name && entry.stage() == stage);
    let entry_point =
        entry_point.ok_or_else(|| line.error(format!("no {stage:?} entry point is called `{name}`")))?;
    let constants = attached.specialization.iter();
    let constants =
        constants.fold(Specialization::new(), |all, &(id, bits)| all.set(id, SpecValue::Bits(bits.into())));
    spirv::Shader::for_entry_point(module, entry_point, &constants).map_err(|error| spirv_error(line, &error))
}

fn tool_error(declaration: Line, source: &ShaderSource, error: &skvm_source::Error) -> Error {
    let line = match error {
        skvm_source::Error::Rejected { diagnostic, .. } => diagnostic.line,
        _ => None,
    };
    match (source, line) {
        (ShaderSource::Inline { after, .. }, Some(line)) => Line(after.0.saturating_add(line)).error(error),
        (ShaderSource::File(name), Some(line)) => declaration.error(format!("{name}:{line}: {error}")),
        (_, None) => declaration.error(error),
    }
}

/// Reads bytes such as `0x03 02 23 07`.
fn decode_hex(text: &str) -> Result<Vec<u8>, String> {
    let byte = |word: &str| {
        u8::from_str_radix(word.trim_start_matches("0x"), 16)
            .map_err(|_| format!("`{word}` is not a byte in hex"))
    };
    text.split_whitespace().map(byte).collect()
}
