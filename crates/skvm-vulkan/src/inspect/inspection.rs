//! Runs one pipeline's shader with probes, and words what they find.

use std::fmt::{Display, Write};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use skvm::Options;
use skvm::spirv::{Bindings, DebugPipeline, DispatchError, Finding, Shader, ShaderStage};
use skvm_raster::DebugLog;

use super::inspector::{Event, Inspector};
use super::name::Name;
use crate::error::Result;
use crate::settings::Printf;

/// One of a pipeline's shaders, and what it is called.
pub struct NamedShader {
    pub shader: Shader,
    pub entry_point: String,
    pub module_name: Option<String>,
    pub fingerprint: Option<String>,
}

/// Describes the named buffer or image at a set, a binding and an array element.
pub type ResourceNamer<'a> = &'a dyn Fn((u32, u32, u32)) -> Option<String>;

pub struct Inspection {
    /// The pipeline's.
    pub name: Name,
    inspector: Arc<Inspector>,
    options: Options,
    vertex: Option<NamedShader>,
    /// The compute or fragment shader.
    probed: Option<NamedShader>,
    /// It is chosen when the pipeline first runs, since the application names a pipeline only after creating it.
    tool: OnceLock<Option<Tool>>,
    /// The shader couldn't run with probes, and now runs without them.
    is_abandoned: AtomicBool,
}

enum Tool {
    Compute(Box<DebugPipeline>),
    Fragment(DebugLog),
}

impl Inspection {
    /// Whether a pipeline that has `shader` needs one.
    pub fn is_needed(inspector: &Inspector, shader: &Shader) -> bool {
        inspector.settings.sanitizes || prints(inspector, shader)
    }

    pub fn new(inspector: Arc<Inspector>, options: Options, mut shaders: Vec<NamedShader>) -> Self {
        let vertex = shaders.iter().position(|named| named.shader.stage() == ShaderStage::Vertex);
        Inspection {
            name: Name::default(),
            inspector,
            options,
            vertex: vertex.map(|index| shaders.remove(index)),
            probed: shaders.pop(),
            tool: OnceLock::new(),
            is_abandoned: AtomicBool::new(false),
        }
    }

    /// Runs a dispatch with probes. If it returns false, nothing has run, and the caller must run it without.
    pub fn dispatch(
        &self,
        [base, groups]: [[u32; 3]; 2],
        bindings: &Bindings<'_>,
        cancel: &AtomicBool,
        namer: ResourceNamer<'_>,
    ) -> Result<bool> {
        let Some(Tool::Compute(pipeline)) = self.tool() else { return Ok(false) };
        let dispatch = pipeline.bind(groups, bindings).starting_at(base).cancel_on(cancel);
        let mut dispatch = dispatch.on_print(|message| self.inspector.print(&message));
        let outcome = dispatch.run();
        self.report_findings(dispatch.findings(), namer);
        match outcome {
            Ok(()) => Ok(true),
            Err(error @ DispatchError::Cancelled) => Err(error.into()),
            Err(error) => {
                self.abandon(error);
                Ok(false)
            }
        }
    }

    /// The log to give to its draws, if its fragment shader has probes.
    pub fn fragment_log(&self) -> Option<&DebugLog> {
        match self.tool()? {
            Tool::Fragment(log) => Some(log),
            Tool::Compute(_) => None,
        }
    }

    /// Empties the log of its draws.
    pub fn report_draws(&self, namer: ResourceNamer<'_>) {
        if let Some(log) = self.fragment_log() {
            log.take_messages().iter().for_each(|message| self.inspector.print(message));
            self.report_findings(&log.take_findings(), namer);
        }
    }

    /// Says why the shader can't have probes. From now on it runs without them.
    pub fn abandon(&self, reason: impl Display) {
        self.is_abandoned.store(true, Relaxed);
        let Some(named) = &self.probed else { return };
        let shader = self.describe(named);
        match named.fingerprint.as_ref().filter(|_| self.sanitizes(named)) {
            Some(fingerprint) => self.inspector.report(Event::Unchecked, named.identity(), || {
                format!("error: can't sanitize {shader}: {reason}\n  suppress with: all:{fingerprint}")
            }),
            None => self
                .inspector
                .report(Event::Note, &shader, || format!("note: {shader} can't print: {reason}")),
        }
    }

    fn tool(&self) -> Option<&Tool> {
        let tool = self.tool.get_or_init(|| {
            self.vertex.iter().for_each(|named| self.note_vertex_shader(named));
            self.choose_tool(self.probed.as_ref()?).map_err(|error| self.abandon(error)).ok()?
        });
        tool.as_ref().filter(|_| !self.is_abandoned.load(Relaxed))
    }

    fn choose_tool(&self, named: &NamedShader) -> Result<Option<Tool>, skvm::spirv::Error> {
        let (shader, sanitizes) = (&named.shader, self.sanitizes(named));
        let tool = match (shader.stage(), sanitizes) {
            (_, false) if !prints(&self.inspector, shader) => return Ok(None),
            (ShaderStage::Fragment, true) => Tool::Fragment(DebugLog::sanitizing()),
            (ShaderStage::Fragment, false) => Tool::Fragment(DebugLog::printing()),
            (_, true) => Tool::Compute(DebugPipeline::sanitizing(shader, &self.options)?.into()),
            (_, false) => Tool::Compute(DebugPipeline::printing(shader, &self.options)?.into()),
        };
        if sanitizes {
            self.inspector.report(Event::Sanitized, named.identity(), String::new);
        }
        Ok(Some(tool))
    }

    fn note_vertex_shader(&self, named: &NamedShader) {
        if self.sanitizes(named) {
            const NOTE: &str = "note: vertex shaders are not sanitized";
            self.inspector.report(Event::Note, NOTE, || NOTE.into());
        }
        if prints(&self.inspector, &named.shader) {
            let text = || {
                format!("note: {} can't print: only compute and fragment shaders do", self.describe(named))
            };
            self.inspector.report(Event::Note, named.identity(), text);
        }
    }

    fn sanitizes(&self, named: &NamedShader) -> bool {
        let settings = &self.inspector.settings;
        settings.sanitizes && !self.with_names(named, |names| settings.suppressions.covers_shader(names))
    }

    /// Calls `ask` with the names by which a suppression can refer to a shader.
    fn with_names(&self, named: &NamedShader, ask: impl FnOnce(&[&str]) -> bool) -> bool {
        let names = [&self.name.get(), &named.module_name, &named.fingerprint];
        ask(&Vec::from_iter(names.into_iter().flatten().map(String::as_str)))
    }

    fn report_findings(&self, findings: &[Finding], namer: ResourceNamer<'_>) {
        let Some(named) = &self.probed else { return };
        for finding in findings {
            // In another frame, the same mistake may have other indices, and a race's sides may be swapped.
            let mut places =
                Vec::from_iter(finding.parties().iter().map(|party| party.location().to_string()));
            places.sort();
            let identity = (named.identity(), finding.kind(), finding.variable().split('[').next(), places);
            if self.with_names(named, |names| self.inspector.settings.suppressions.covers(finding, names)) {
                self.inspector.report(Event::Suppressed, identity, String::new);
            } else {
                self.inspector.report(Event::Finding, identity, || self.explain(finding, named, namer));
            }
        }
    }

    fn explain(&self, finding: &Finding, named: &NamedShader, namer: ResourceNamer<'_>) -> String {
        let mut text = format!("error: {}", finding.summary());
        if finding.count() > 1 {
            _ = write!(text, " ({} times)", finding.count());
        }
        for party in finding.parties() {
            let location = party.location();
            _ = write!(text, "\n  {location}: {party}");
            if let Some(((_, line), source)) = location.file_and_line().zip(location.text()) {
                _ = write!(text, "\n{line:5} | {source}");
            }
        }
        _ = write!(text, "\n  in {}", self.describe(named));
        if let Some(descriptor @ (set, binding, _)) = finding.descriptor()
            && let Some(resource) = namer(descriptor)
        {
            _ = write!(text, "\n  with {resource} at set {set}, binding {binding}");
        }
        text + "\n  suppress with: " + &finding.suppression()
    }

    /// For example: compute shader `main` of module "scan" (0123456789abcdef), pipeline "first pass".
    fn describe(&self, named: &NamedShader) -> String {
        let stage = format!("{:?}", named.shader.stage()).to_lowercase();
        let module = match (&named.module_name, &named.fingerprint) {
            (Some(name), Some(fingerprint)) => format!(" of module \"{name}\" ({fingerprint})"),
            (Some(name), None) => format!(" of module \"{name}\""),
            (None, Some(fingerprint)) => format!(" of module {fingerprint}"),
            (None, None) => String::new(),
        };
        let pipeline = self.name.get().map(|name| format!(", pipeline \"{name}\"")).unwrap_or_default();
        format!("{stage} shader `{}`{module}{pipeline}", named.entry_point)
    }
}

impl NamedShader {
    /// It is the same in every pipeline that has this shader.
    fn identity(&self) -> (Option<&String>, &str, ShaderStage) {
        (self.fingerprint.as_ref().or(self.module_name.as_ref()), &self.entry_point, self.shader.stage())
    }
}

fn prints(inspector: &Inspector, shader: &Shader) -> bool {
    inspector.settings.printf != Printf::Off && shader.prints()
}
