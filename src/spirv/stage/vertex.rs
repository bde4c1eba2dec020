//! The vertex stage: the ports that it may have, and how it is recorded between them.

use std::sync::Arc;

use super::{Link, Outputs, Port, Resources, Stage, is_lane_built_in};
use crate::spirv::error::Result;
use crate::spirv::{Bindings, DispatchError, Shader, ShaderStage};
use crate::{Arg, Builder, EvalError, U32};

/// A vertex shader, which can be emitted into any number of Builders, with a vertex in each lane.
///
/// It is used as a [`FragmentShader`](super::FragmentShader) is. Clones share it.
#[derive(Clone, Debug)]
pub struct VertexShader(Arc<Stage>);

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
        Ok(VertexShader(Arc::new(stage)))
    }

    /// The shader that it was made from.
    pub fn shader(&self) -> &Shader {
        &self.0.shader
    }

    /// The ports that it may read, in order.
    pub fn inputs(&self) -> &[Port] {
        &self.0.inputs.ports
    }

    /// The ports that it may write, in order.
    pub fn outputs(&self) -> &[Port] {
        &self.0.outputs.ports
    }

    /// Declares its descriptors and push constants as the next arguments of `builder`.
    pub fn declare<'b>(&self, builder: &'b Builder) -> Resources<'b> {
        self.0.declare(builder)
    }

    /// What to pass for the arguments that [`declare`](Self::declare) made.
    ///
    /// # Errors
    ///
    /// If a binding that the shader uses is missing or unsuitable, or it isn't [specialized](Shader::with_images)
    /// on these images.
    pub fn args<'a>(&self, bindings: &'a Bindings<'_>) -> std::result::Result<Vec<Arg<'a>>, DispatchError> {
        self.0.args(bindings)
    }

    /// Names the binding that a program refused, given the position of the first argument that
    /// [`declare`](Self::declare) made.
    pub fn explain(&self, error: EvalError, first_argument: usize) -> DispatchError {
        self.0.explain(error, first_argument)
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
        let mut emitter = self.0.prolog(resources, None, |port, _| input(port))?;
        emitter.run()?;
        self.0.epilog(&mut emitter, resources.builder.mask(false))
    }

    /// Records it as a whole program, to be checked or [dumped](Builder::dump).
    ///
    /// The arguments are the words of each lane's inputs, those of its outputs, and then the resources.
    ///
    /// # Errors
    ///
    /// As for [`emit`](Self::emit).
    pub fn record(&self) -> Result<Builder> {
        self.0.record(|resources, input| self.emit(resources, input))
    }
}
