//! The vertex stage: the ports that it may have, and how it is recorded between them.

use std::sync::Arc;

use super::{Outputs, Resources, Stage, is_lane_built_in};
use crate::backend::arg::Arg;
use crate::builder::{Builder, U32};
use crate::program::EvalError;
use crate::spirv::analyze::effects::Effects;
use crate::spirv::analyze::ports::{Link, Port};
use crate::spirv::bindings::Bindings;
use crate::spirv::error::{DispatchError, Result};
use crate::spirv::parse::module::ShaderStage;
use crate::spirv::shader::Shader;

/// A vertex shader, which can be emitted into any number of Builders, with a vertex in each lane.
///
/// It is used as a [`FragmentShader`](super::fragment::FragmentShader) is. Clones share it.
#[derive(Clone, Debug)]
pub struct VertexShader(Arc<Vertex>);

#[derive(Debug)]
struct Vertex {
    stage: Stage,
    writes_memory: bool,
}

impl VertexShader {
    /// Works out its ports, and refuses any that a vertex shader can't have.
    ///
    /// # Errors
    ///
    /// If it is for another stage, or has such a port.
    pub fn new(shader: &Shader) -> Result<Self> {
        use Port::*;
        let stage = Stage::new(shader, ShaderStage::Vertex)?;
        stage.check(&stage.inputs, |link| match link {
            Link::Port(port) => {
                matches!(
                    port,
                    Location { .. }
                        | VertexIndex
                        | InstanceIndex
                        | BaseVertex
                        | BaseInstance
                        | DrawIndex
                        | ViewIndex
                )
            }
            _ => is_lane_built_in(link),
        })?;
        stage.check(&stage.outputs, |link| {
            matches!(
                link,
                Link::Port(Location { .. } | Position(_) | PointSize | ClipDistance(_) | CullDistance(_))
                    | Link::Nothing
            )
        })?;
        Ok(VertexShader(Arc::new(Vertex { stage, writes_memory: Effects::of(&shader.0).writes_memory })))
    }

    /// The shader that it was made from.
    pub fn shader(&self) -> &Shader {
        &self.0.stage.shader
    }

    /// The ports that it may read, in order.
    pub fn inputs(&self) -> &[Port] {
        &self.0.stage.inputs.ports
    }

    /// The ports that it may write, in order.
    pub fn outputs(&self) -> &[Port] {
        &self.0.stage.outputs.ports
    }

    /// Whether it can write to a buffer or an image. If not, shading a vertex twice does no harm.
    pub fn writes_memory(&self) -> bool {
        self.0.writes_memory
    }

    /// Declares its descriptors and push constants as the next arguments of `builder`.
    pub fn declare<'b>(&self, builder: &'b Builder) -> Resources<'b> {
        self.0.stage.declare(builder)
    }

    /// What to pass for the arguments that [`declare`](Self::declare) made.
    ///
    /// # Errors
    ///
    /// If a binding that the shader uses is missing or unsuitable, or it isn't [specialized](Shader::with_images)
    /// on these images.
    pub fn args<'a>(&self, bindings: &'a Bindings<'_>) -> std::result::Result<Vec<Arg<'a>>, DispatchError> {
        self.0.stage.args(bindings)
    }

    /// Names the binding that a program refused, given the position of the first argument that
    /// [`declare`](Self::declare) made.
    pub fn explain(&self, error: EvalError, first_argument: usize) -> DispatchError {
        self.0.stage.explain(error, first_argument)
    }

    /// Records the shader on the Builder that `resources` belongs to. `input` gives each of its [`inputs`](Self::inputs).
    ///
    /// # Errors
    ///
    /// If its code is invalid, unsupported or past a limit. The Builder is then of no further use.
    pub fn emit<'b>(
        &self,
        resources: &Resources<'b>,
        input: &dyn Fn(Port) -> U32<'b>,
    ) -> Result<Outputs<'b>> {
        let mut emitter = self.0.stage.prolog(resources, None, |port, _| input(port))?;
        emitter.run()?;
        self.0.stage.epilog(&mut emitter, resources.builder.mask(false))
    }

    /// Records it as a whole program, to be checked or [dumped](Builder::dump).
    ///
    /// The arguments are the words of each lane's inputs, those of its outputs, and then the resources.
    ///
    /// # Errors
    ///
    /// As for [`emit`](Self::emit).
    pub fn record(&self) -> Result<Builder> {
        self.0.stage.record(|resources, input| self.emit(resources, input))
    }
}
