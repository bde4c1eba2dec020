//! The fragment stage: the ports that it may have, what a renderer must know of it, and how it is recorded.

use std::sync::Arc;

use spirv::{BuiltIn, ExecutionMode};

use super::{Outputs, Resources, Stage, is_lane_built_in, read};
use crate::backend::arg::Arg;
use crate::builder::{Builder, Mask, U32};
use crate::program::EvalError;
use crate::spirv::analyze::effects::Effects;
use crate::spirv::analyze::ports::{Interpolation, Link, Port, SamplePoint, Word};
use crate::spirv::analyze::resources::Argument;
use crate::spirv::bindings::Bindings;
use crate::spirv::emit::fragment::Fragment;
use crate::spirv::error::{DispatchError, Result, invalid};
use crate::spirv::instruction::Id;
use crate::spirv::instrument::probes::Probes;
use crate::spirv::parse::module::ShaderStage;
use crate::spirv::shader::Shader;

/// A fragment shader, which can be emitted into any number of Builders, with a pixel or a sample in each lane.
///
/// The renderer supplies the inputs, and does what it likes with the outputs, all in one program. Clones share it.
///
/// ```
/// use skvm::spirv::{FragmentShader, Module, Port, Shader};
/// use skvm::{Arg, Builder};
///
/// // `color = vec4(gl_FragCoord.x / 4)`
/// # let bytes = &std::fs::read("tests/spirv/shaders/api/ramp.spv").unwrap();
/// let shader = FragmentShader::new(&Shader::new(&Module::parse(bytes)?)?)?;
///
/// let b = Builder::new();
/// let gray = b.varying(1);
/// let outputs = shader.emit(&shader.declare(&b), b.mask(true), &|port, _| match port {
///     Port::FragCoord(0) => (b.lane_id().to_f32() + 0.5).as_u32(),
///     _ => b.u32(0),
/// })?;
/// let red = outputs.get(Port::Location { location: 0, component: 0 }).ok_or("no colour")?;
/// gray.store8(red.as_f32().to_unorm(8));
///
/// let mut row = [0u8; 4];
/// b.done()?.eval(4, &[Arg::write(&mut row)])?;
/// assert_eq!(row, [32, 96, 159, 223]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct FragmentShader {
    stage: Arc<Stage>,
    effects: Effects,
}

impl FragmentShader {
    /// Works out its ports, and refuses any that a fragment shader can't have.
    ///
    /// # Errors
    ///
    /// If it is for another stage, or has such a port.
    pub fn new(shader: &Shader) -> Result<Self> {
        use Port::*;
        let stage = Stage::new(shader, ShaderStage::Fragment)?;
        stage.check(&stage.inputs, |link| match link {
            Link::Port(port) => !matches!(
                port,
                SecondColor(_)
                    | Position(_)
                    | PointSize
                    | VertexIndex
                    | InstanceIndex
                    | BaseVertex
                    | BaseInstance
                    | DrawIndex
                    | FragDepth
            ),
            Link::Internal(BuiltIn::HelperInvocation, 0) | Link::Nothing => true,
            Link::Internal(..) => is_lane_built_in(link),
        })?;
        stage.check(&stage.outputs, |link| {
            matches!(
                link,
                Link::Port(Location { .. } | SecondColor(_) | FragDepth | SampleMask) | Link::Nothing
            )
        })?;
        Ok(FragmentShader { stage: Arc::new(stage), effects: Effects::of(&shader.0) })
    }

    /// The shader that it was made from.
    pub fn shader(&self) -> &Shader {
        &self.stage.shader
    }

    /// The ports that it may read, in order.
    pub fn inputs(&self) -> &[Port] {
        &self.stage.inputs.ports
    }

    /// The ports that it may write, in order.
    pub fn outputs(&self) -> &[Port] {
        &self.stage.outputs.ports
    }

    /// How one of its inputs is interpolated, if it has a location.
    pub fn interpolation(&self, port: Port) -> Option<Interpolation> {
        let word = self.stage.inputs.words().find(|word| word.port() == Some(port))?;
        matches!(port, Port::Location { .. }).then_some(word.qualifiers.interpolation)
    }

    /// Whether it can kill or demote a lane.
    pub fn can_discard(&self) -> bool {
        self.effects.discards()
    }

    /// Whether it can write to a buffer or an image. If so, it must run even for samples that fail a test.
    pub fn writes_memory(&self) -> bool {
        self.effects.writes_memory
    }

    /// Whether it needs each four lanes to be a 2×2 quad, in which bit 0 is x and bit 1 is y.
    pub fn uses_quads(&self) -> bool {
        self.effects.uses_quads()
    }

    /// Whether it has to run once for each sample.
    pub fn is_per_sample(&self) -> bool {
        let is_about_sample =
            |word: &Word| matches!(word.port(), Some(Port::SampleId | Port::SamplePosition(_)));
        self.stage.inputs.words().any(|word| word.qualifiers.is_per_sample || is_about_sample(word))
    }

    /// Whether it asks for the depth and stencil tests to come first, whatever it does.
    pub fn forces_early_tests(&self) -> bool {
        let shader = &self.stage.shader.0;
        let mut modes = shader.globals.module.execution_modes(&shader.entry_point);
        modes.any(|mode| mode.word(2) == ExecutionMode::EarlyFragmentTests as u32)
    }

    /// Declares its descriptors and push constants as the next arguments of `builder`.
    pub fn declare<'b>(&self, builder: &'b Builder) -> Resources<'b> {
        self.stage.declare(builder)
    }

    /// What to pass for the arguments that [`declare`](Self::declare) made.
    ///
    /// # Errors
    ///
    /// If a binding that the shader uses is missing or unsuitable, or it isn't [specialized](Shader::with_images)
    /// on these images.
    pub fn args<'a>(&self, bindings: &'a Bindings<'_>) -> std::result::Result<Vec<Arg<'a>>, DispatchError> {
        self.stage.args(bindings)
    }

    /// Names the binding that a program refused, given the position of the first argument that
    /// [`declare`](Self::declare) made.
    pub fn explain(&self, error: EvalError, first_argument: usize) -> DispatchError {
        self.stage.explain(error, first_argument)
    }

    /// Records the shader on the Builder that `resources` belongs to. Nothing carries over from another call.
    ///
    /// `input` gives each of its [`inputs`](Self::inputs). The lanes that are not `is_covered` are helpers: they
    /// write to no buffer or image, and their outputs mean nothing.
    ///
    /// # Errors
    ///
    /// If its code is invalid, unsupported or past a limit. The Builder is then of no further use.
    pub fn emit<'b>(
        &self,
        resources: &Resources<'b>,
        is_covered: Mask<'b>,
        input: &dyn Fn(Port, SamplePoint<'b>) -> U32<'b>,
    ) -> Result<Outputs<'b>> {
        self.emit_probed(resources, is_covered, input, None)
    }

    /// What each argument that [`declare`](Self::declare) makes carries.
    pub(crate) fn arguments(&self) -> &[Argument] {
        &self.stage.arguments
    }

    /// As [`emit`](Self::emit), and shows each instruction to the `probes`.
    pub(crate) fn emit_probed<'b>(
        &self,
        resources: &Resources<'b>,
        is_covered: Mask<'b>,
        input: &dyn Fn(Port, SamplePoint<'b>) -> U32<'b>,
        probes: Option<&mut Probes<'b>>,
    ) -> Result<Outputs<'b>> {
        let b = resources.builder;
        let interpolate = |id: Id, point| {
            let Some((_, words)) = self.stage.inputs.variables.iter().find(|(variable, _)| variable.id == id)
            else {
                invalid!("{id} is not an input")
            };
            Ok(read(b, words, &|port, _| input(port, point)))
        };
        let (is_helper, is_discarded) = (b.var((!is_covered).as_u32()), b.var(b.mask(false)));
        let fragment = Fragment {
            exit: None,
            killed_lanes_linger: self.effects.killed_lanes_linger(),
            is_helper,
            is_discarded,
            interpolate: &interpolate,
            input,
        };
        let mut emitter = self.stage.prolog(resources, Some(fragment), |port, word| {
            input(port, if word.qualifiers.is_centroid { SamplePoint::Centroid } else { SamplePoint::Own })
        })?;
        for (variable, words) in &self.stage.inputs.variables {
            let is_helper = |word: &Word| matches!(word.link, Link::Internal(BuiltIn::HelperInvocation, _));
            words.iter().position(is_helper).map_or(Ok(()), |word| emitter.track_helpers(variable, word))?;
        }
        // Uncovered lanes are masked off only where they could prolong a loop, since masking has a small cost.
        let is_idle = !is_covered & (self.effects.loops && !self.effects.uses_quads());
        emitter.probes = probes;
        emitter.run_fragment(is_idle)?;
        self.stage.epilog(&mut emitter, is_discarded.get())
    }

    /// Records it as a whole program, to be checked or [dumped](Builder::dump).
    ///
    /// The arguments are the words of each lane's inputs, those of its outputs, and then the resources.
    ///
    /// # Errors
    ///
    /// As for [`emit`](Self::emit).
    pub fn record(&self) -> Result<Builder> {
        self.stage.record(|resources, input| {
            self.emit(resources, resources.builder.mask(true), &|port, _| input(port))
        })
    }
}
