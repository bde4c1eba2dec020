//! WGSL and a subset of GLSL, translated to SPIR-V by naga.

mod directives;
pub(super) mod error;
mod lines;
mod matrices;
mod overrides;
mod pointers;
mod stack;
mod tokens;
mod walk;
mod words;

use std::borrow::Cow;

use naga::back::PipelineConstants;
use naga::back::pipeline_constants::{PipelineConstantError, process_overrides};
use naga::back::spv;
use naga::valid::{ModuleInfo, ValidationFlags, Validator};

use self::error::{SourceError, with_causes};
use super::parse::module::Module;
#[cfg(feature = "glsl")]
use super::parse::module::ShaderStage;
use super::shader::Shader;
use super::specialization::Specialization;

/// The text of a shader, with the entry point and the override values to translate it for.
///
/// The SPIR-V always has names and line numbers, for reflection and for [`DebugPipeline`](super::DebugPipeline).
/// naga does the translating, on a thread called `naga`. If it panics there, the result is an error.
///
/// ```
/// use skvm::Arg;
/// use skvm::spirv::{Bindings, ComputePipeline, Source};
///
/// let text = "
///     override factor: f32;
///     @group(0) @binding(0) var<storage, read_write> values: array<f32>;
///     @compute @workgroup_size(3)
///     fn main(@builtin(global_invocation_id) id: vec3u) { values[id.x] *= factor; }";
/// let pipeline = ComputePipeline::new(&Source::wgsl(text).set("factor", 2.0).to_shader()?)?;
///
/// let mut values = [1.0f32, 2.0, 3.0];
/// pipeline.dispatch([1, 1, 1], Bindings::new().buffer(0, 0, Arg::write(&mut values)))?;
/// assert_eq!(values, [2.0, 4.0, 6.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Source<'a> {
    text: &'a str,
    language: Language,
    file_name: &'a str,
    entry_point: Option<&'a str>,
    overrides: Vec<(&'a str, f64)>,
    fallback: Option<f64>,
    #[cfg(feature = "glsl")]
    defines: Vec<(&'a str, &'a str)>,
}

#[derive(Clone, Copy, Debug)]
enum Language {
    Wgsl,
    #[cfg(feature = "glsl")]
    Glsl(ShaderStage),
}

impl<'a> Source<'a> {
    /// A shader in WGSL.
    pub fn wgsl(text: &'a str) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        Source {
            text,
            language: Language::Wgsl,
            file_name: "shader",
            entry_point: None,
            overrides: Vec::new(),
            fallback: None,
            #[cfg(feature = "glsl")]
            defines: Vec::new(),
        }
    }

    /// A shader in the part of Vulkan GLSL that naga reads, which lacks `#include`, most atomics, subgroup
    /// operations and combined samplers.
    ///
    /// **naga translates some valid GLSL wrongly, with no error:**
    ///
    /// - `&&` and `||` always evaluate their right side.
    /// - A global variable loses an initializer that isn't constant.
    /// - The left side of `a[i++] += x` is evaluated twice.
    /// - `continue` in a `do` loop skips the loop's test.
    ///
    /// Where that matters, compile with glslang and pass its output to [`Module::parse`]. glslang comes with the
    /// Vulkan SDK, as `glslang-tools` on Debian and Ubuntu, and as `glslang` in Homebrew.
    #[cfg(feature = "glsl")]
    pub fn glsl(text: &'a str, stage: ShaderStage) -> Self {
        Source { language: Language::Glsl(stage), ..Self::wgsl(text) }
    }

    /// Defines a GLSL macro, as `-D name=value` does. WGSL has no macros, and ignores it.
    #[cfg(feature = "glsl")]
    pub fn define(mut self, name: &'a str, value: &'a str) -> Self {
        self.defines.push((name, value));
        self
    }

    /// Sets the name that errors and findings give to this text.
    pub fn file_name(self, file_name: &'a str) -> Self {
        Source { file_name, ..self }
    }

    /// Keeps only this entry point, so that the overrides of the others need no values.
    pub fn entry_point(self, name: &'a str) -> Self {
        Source { entry_point: Some(name), ..self }
    }

    /// Gives a value to the override with this name, or with this id in decimal. A boolean is 0 or 1.
    pub fn set(mut self, name: &'a str, value: impl Into<f64>) -> Self {
        self.overrides.push((name, value.into()));
        self
    }

    /// Gives a value to every override that has no default and isn't [`set`](Self::set).
    pub fn set_missing(self, value: impl Into<f64>) -> Self {
        Source { fallback: Some(value.into()), ..self }
    }

    /// Every name and id that [`set`](Self::set) accepts.
    ///
    /// # Errors
    ///
    /// If the text can't be parsed.
    pub fn override_names(&self) -> Result<Vec<String>, SourceError> {
        stack::run(self.stack_size()?, || Ok(overrides::names_and_ids(&self.parse()?)))
    }

    /// Translates it, and picks the entry point.
    ///
    /// # Errors
    ///
    /// As for [`to_spirv`](Self::to_spirv) and [`Shader::new`].
    pub fn to_shader(&self) -> Result<Shader, SourceError> {
        let words = self.to_spirv()?;
        let shader = Module::from_words(&words)
            .and_then(|module| Shader::specialized(&module, self.entry_point, &Specialization::new()));
        shader.map_err(|error| {
            let line = error.word().and_then(|word| words::line_at(&words, word));
            SourceError::at_line(error, self.text, line)
        })
    }

    /// Translates it. The result isn't meant for a GPU: it relies on skvm for WGSL's rules about bounds and
    /// division, and uses pointer arguments and matrix strides that Vulkan doesn't allow by default.
    ///
    /// # Errors
    ///
    /// If the text has a mistake or is beyond naga, the entry point is absent, or an override is unknown or lacks
    /// a value.
    pub fn to_spirv(&self) -> Result<Vec<u32>, SourceError> {
        stack::run(self.stack_size()?, || {
            let mut module = self.parse()?;
            lines::split_statements(&mut module, self.text);
            let info = self.validate(&module)?;
            let (module, info) = self.apply_overrides(module, info)?;
            self.write(module, info)
        })
    }

    fn stack_size(&self) -> Result<usize, SourceError> {
        match self.language {
            Language::Wgsl => {
                let tokens = tokens::tokenize(self.text);
                stack::size_for(tokens.iter().map(|token| (token.text, token.start)), self.text)
            }
            #[cfg(feature = "glsl")]
            Language::Glsl(_) => stack::size_for_glsl(self.text, &self.defines),
        }
    }

    fn parse(&self) -> Result<naga::Module, SourceError> {
        let Source { text, file_name, .. } = *self;
        match self.language {
            Language::Wgsl => naga::front::wgsl::parse_str(&directives::hide_refused_extensions(text))
                .map_err(|error| {
                    SourceError::new(&error.emit_to_string_with_path(text, file_name), error.location(text))
                }),
            #[cfg(feature = "glsl")]
            Language::Glsl(stage) => {
                let stage = match stage {
                    ShaderStage::Compute => naga::ShaderStage::Compute,
                    ShaderStage::Vertex => naga::ShaderStage::Vertex,
                    ShaderStage::Fragment => naga::ShaderStage::Fragment,
                    ShaderStage::Other => {
                        return Err(SourceError::unlocated("this stage is unsupported"));
                    }
                };
                let defines = self.defines.iter().map(|&(name, value)| (name.into(), value.into())).collect();
                let options = naga::front::glsl::Options { stage, defines };
                naga::front::glsl::Frontend::default().parse(&options, text).map_err(|errors| {
                    let location = errors.errors.first().and_then(|error| error.location(text));
                    SourceError::new(&errors.emit_to_string_with_path(text, file_name), location)
                })
            }
        }
    }

    fn validate(&self, module: &naga::Module) -> Result<ModuleInfo, SourceError> {
        let info = Validator::new(ValidationFlags::all(), spv::supported_capabilities()).validate(module);
        info.map_err(|error| SourceError::invalid(&error, self.text, self.file_name))
    }

    /// Replaces each override with its value, and drops the entry points that weren't chosen.
    fn apply_overrides(
        &self,
        module: naga::Module,
        info: ModuleInfo,
    ) -> Result<(naga::Module, ModuleInfo), SourceError> {
        let values = overrides::values(&module, &self.overrides, self.fallback)?;
        let chosen = module.entry_points.iter().find(|entry| Some(entry.name.as_str()) == self.entry_point);
        let chosen = chosen.map(|entry| (entry.stage, entry.name.as_str()));
        match process_overrides(&module, &info, chosen, &values) {
            Ok((Cow::Owned(module), info)) => Ok((module, info.into_owned())),
            Ok((Cow::Borrowed(_), _)) => Ok((module, info)),
            Err(error) => Err(self.override_error(&error, &module, &values)),
        }
    }

    fn override_error(
        &self,
        error: &PipelineConstantError,
        module: &naga::Module,
        values: &PipelineConstants,
    ) -> SourceError {
        let line = match (error, self.language) {
            (PipelineConstantError::ValidationError(invalid), _) => {
                return SourceError::invalid(invalid, self.text, self.file_name);
            }
            (PipelineConstantError::MissingValue(key), _) => overrides::line_of(module, key, self.text),
            (_, Language::Wgsl) => {
                overrides::line_at_fault(module, values, &directives::hide_refused_extensions(self.text))
            }
            #[cfg(feature = "glsl")]
            (_, Language::Glsl(_)) => None,
        };
        SourceError::at_line(with_causes(error), self.text, line)
    }

    /// Writes SPIR-V, working around two limits of naga's writer.
    fn write(&self, mut module: naga::Module, mut info: ModuleInfo) -> Result<Vec<u32>, SourceError> {
        let has_placeholders = pointers::insert_placeholders(&mut module);
        let disguised = matrices::disguise_uniforms(&mut module);
        if has_placeholders || !disguised.is_empty() {
            // This only brings `info` up to date. A placeholder for a private pointer wouldn't pass the checks.
            let mut validator = Validator::new(ValidationFlags::empty(), spv::supported_capabilities());
            info =
                validator.validate(&module).map_err(|error| SourceError::unlocated(with_causes(&error)))?;
        }
        let mut words = spv::write_vec(&module, &info, &self.writer_options(), None)
            .map_err(|error| SourceError::unlocated(with_causes(&error)))?;
        if has_placeholders {
            words = pointers::remove_placeholders(&words);
        }
        if !disguised.is_empty() {
            words = matrices::restore_uniforms(&words, &disguised);
        }
        Ok(words)
    }

    fn writer_options(&self) -> spv::Options<'a> {
        // Our workgroup memory is always zeroed; the initializer tells the sanitizer that the shader may rely on it.
        let (language, zero_initialize_workgroup_memory) = match self.language {
            Language::Wgsl => (spv::SourceLanguage::WGSL, spv::ZeroInitializeWorkgroupMemoryMode::Native),
            #[cfg(feature = "glsl")]
            Language::Glsl(_) => (spv::SourceLanguage::GLSL, spv::ZeroInitializeWorkgroupMemoryMode::None),
        };
        spv::Options {
            lang_version: (1, 3),
            flags: spv::WriterFlags::DEBUG
                | spv::WriterFlags::LABEL_VARYINGS
                | spv::WriterFlags::CLAMP_FRAG_DEPTH,
            debug_info: Some(spv::DebugInfo { source_code: self.text, file_name: self.file_name, language }),
            zero_initialize_workgroup_memory,
            // A cancel flag ends endless loops, and our division is already WGSL's.
            force_loop_bounding: false,
            emit_int_div_checks: false,
            ..Default::default()
        }
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/testing-shaders.md")]
struct TestingShaders;
