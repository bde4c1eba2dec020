//! WGSL and a subset of GLSL, translated to SPIR-V by naga.

mod lines;

use std::fmt;

use naga::ScalarKind;
use naga::back::{PipelineConstants, pipeline_constants, spv};
use naga::valid::{ValidationFlags, Validator};

use super::{Module, Shader, Specialization};

/// The text of a shader, and what must be settled before it becomes SPIR-V.
///
/// The SPIR-V always has names and line numbers, for reflection and for [`DebugPipeline`](super::DebugPipeline).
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
}

#[derive(Clone, Copy, Debug)]
enum Language {
    Wgsl,
    #[cfg(feature = "glsl")]
    Glsl(super::ShaderStage),
}

/// Why a [`Source`] was refused. It displays the line at fault, with a caret.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{report}")]
pub struct SourceError {
    report: String,
    line: Option<u32>,
}

impl SourceError {
    /// The line at fault, from 1.
    pub fn line(&self) -> Option<u32> {
        self.line
    }

    fn new(report: &str, location: Option<naga::SourceLocation>) -> Self {
        let report = report.strip_prefix("error: ").unwrap_or(report).trim_end().to_owned();
        SourceError { report, line: location.map(|location| location.line_number) }
    }

    fn unlocated(cause: impl fmt::Display) -> Self {
        SourceError::new(&cause.to_string(), None)
    }
}

/// As it displays, so that `unwrap` and `?` in a test show the caret.
impl fmt::Debug for SourceError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.report)
    }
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
        }
    }

    /// A shader in the part of Vulkan GLSL that naga reads, which lacks atomics, subgroup operations and
    /// combined samplers.
    #[cfg(feature = "glsl")]
    pub fn glsl(text: &'a str, stage: super::ShaderStage) -> Self {
        Source { language: Language::Glsl(stage), ..Self::wgsl(text) }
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

    /// Translates it, and picks the entry point.
    ///
    /// # Errors
    ///
    /// As for [`to_spirv`](Self::to_spirv) and [`Shader::new`].
    pub fn to_shader(&self) -> Result<Shader, SourceError> {
        let module = Module::from_words(&self.to_spirv()?).map_err(SourceError::unlocated)?;
        Shader::specialized(&module, self.entry_point, &Specialization::new()).map_err(SourceError::unlocated)
    }

    /// Translates it. The result relies on skvm for WGSL's rules about bounds and division, so it isn't meant
    /// for a GPU.
    ///
    /// # Errors
    ///
    /// If the text has a mistake, the entry point is absent, or an override is unknown or lacks a value.
    pub fn to_spirv(&self) -> Result<Vec<u32>, SourceError> {
        let mut module = self.parse()?;
        lines::split_statements(&mut module, self.text);
        let info = Validator::new(ValidationFlags::all(), spv::supported_capabilities()).validate(&module);
        let info = info.map_err(|error| {
            SourceError::new(
                &error.emit_to_string_with_path(self.text, self.file_name),
                error.location(self.text),
            )
        })?;
        let chosen = module.entry_points.iter().find(|entry| Some(entry.name.as_str()) == self.entry_point);
        let chosen = chosen.map(|entry| (entry.stage, entry.name.as_str()));
        let (module, info) =
            pipeline_constants::process_overrides(&module, &info, chosen, &self.constants(&module)?)
                .map_err(SourceError::unlocated)?;
        spv::write_vec(&module, &info, &self.writer_options(), None).map_err(SourceError::unlocated)
    }

    fn parse(&self) -> Result<naga::Module, SourceError> {
        let Source { text, file_name, .. } = *self;
        match self.language {
            Language::Wgsl => {
                naga::front::wgsl::parse_str(&without_subgroups_directive(text)).map_err(|error| {
                    SourceError::new(&error.emit_to_string_with_path(text, file_name), error.location(text))
                })
            }
            #[cfg(feature = "glsl")]
            Language::Glsl(stage) => {
                let stage = match stage {
                    super::ShaderStage::Compute => naga::ShaderStage::Compute,
                    super::ShaderStage::Vertex => naga::ShaderStage::Vertex,
                    super::ShaderStage::Fragment => naga::ShaderStage::Fragment,
                    super::ShaderStage::Other => {
                        return Err(SourceError::unlocated("this stage is unsupported"));
                    }
                };
                naga::front::glsl::Frontend::default().parse(&stage.into(), text).map_err(|errors| {
                    let location = errors.errors.first().and_then(|error| error.location(text));
                    SourceError::new(&errors.emit_to_string_with_path(text, file_name), location)
                })
            }
        }
    }

    fn constants(&self, module: &naga::Module) -> Result<PipelineConstants, SourceError> {
        // naga knows an override that has an id only by that id.
        let key = |constant: &naga::Override| constant.id.map(|id| id.to_string()).or(constant.name.clone());
        let all = || module.overrides.iter().map(|(_, constant)| constant);
        let missing = all().filter(|constant| constant.init.is_none());
        let mut constants: PipelineConstants =
            missing.filter_map(|constant| key(constant).zip(self.fallback)).collect();
        for &(name, value) in &self.overrides {
            let is_named = |constant: &&naga::Override| {
                constant.name.as_deref() == Some(name) || key(constant).as_deref() == Some(name)
            };
            let Some(constant) = all().find(is_named) else {
                let names = Vec::from_iter(all().filter_map(|constant| constant.name.as_deref()));
                return Err(SourceError::unlocated(format!(
                    "no override is called `{name}`; there are {names:?}"
                )));
            };
            // naga would round.
            let wanted = match module.types[constant.ty].inner.scalar_kind() {
                Some(ScalarKind::Bool) if value != 0.0 && value != 1.0 => "a boolean",
                Some(ScalarKind::Sint | ScalarKind::Uint) if value.fract() != 0.0 => "an integer",
                _ => {
                    constants.extend(key(constant).map(|key| (key, value)));
                    continue;
                }
            };
            return Err(SourceError::unlocated(format!("`{name}` is {wanted}, which can't hold {value}")));
        }
        Ok(constants)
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

/// naga has the subgroup functions, but refuses the directive that WGSL requires for them. Blanks keep every
/// other token in its place.
fn without_subgroups_directive(text: &str) -> String {
    let blanked = |line: &str| {
        let mention =
            ["enable subgroups;", ", subgroups", "subgroups,"].into_iter().find(|part| line.contains(part));
        match mention.filter(|_| line.trim_start().starts_with("enable ")) {
            Some(part) => line.replacen(part, &" ".repeat(part.len()), 1),
            None => line.to_owned(),
        }
    };
    text.split_inclusive('\n').map(blanked).collect()
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/testing-shaders.md")]
struct TestingShaders;
