//! Why a pass wasn't drawn.

use skvm::spirv::{self, DispatchError};
use skvm::{CompileError, EvalError};

use crate::grid::MAX_SIZE;

/// What went wrong. Only [`Cancelled`](Error::Cancelled) and [`Eval`](Error::Eval) can leave a pass half drawn.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The framebuffer is empty, or too large.
    #[error("a framebuffer can't be {width}×{height}; each side has from 1 to {MAX_SIZE} pixels")]
    #[non_exhaustive]
    Size {
        /// The width asked for.
        width: u32,
        /// The height asked for.
        height: u32,
    },
    /// An attachment doesn't fit its pass.
    #[error("{}: {reason}", location.map_or("depth and stencil attachment".into(), |at| format!("colour attachment {at}")))]
    #[non_exhaustive]
    Attachment {
        /// Its location, or none for depth and stencil.
        location: Option<u32>,
        /// What is wrong with it.
        reason: String,
    },
    /// The vertex shader reads a location that nothing feeds.
    #[error("the vertex shader reads location {location}, but the pipeline has no attribute for it")]
    #[non_exhaustive]
    MissingAttribute {
        /// The location.
        location: u32,
    },
    /// An attribute reads a vertex buffer that its draw doesn't have.
    #[error("draw {draw} has no vertex buffer {buffer}")]
    #[non_exhaustive]
    MissingVertexBuffer {
        /// The draw's position in its pass.
        draw: usize,
        /// The buffer's position among the vertex buffers.
        buffer: usize,
    },
    /// A draw's bindings lack something that its shaders use, or don't suit them.
    #[error("draw {draw}: {error}")]
    #[non_exhaustive]
    Bindings {
        /// The draw's position in its pass.
        draw: usize,
        /// What is wrong.
        error: DispatchError,
    },
    /// A viewport is not made of finite numbers.
    #[error("the viewport of draw {draw} is not finite")]
    #[non_exhaustive]
    Viewport {
        /// The draw's position in its pass.
        draw: usize,
    },
    /// A shader is invalid, or uses something unsupported.
    #[error(transparent)]
    Spirv(#[from] spirv::Error),
    /// A program could not be compiled.
    #[error(transparent)]
    Compile(#[from] CompileError),
    /// A program stopped, though its arguments had been checked.
    #[error(transparent)]
    Eval(EvalError),
    /// The flag given to [`Renderer::render_until`](crate::Renderer::render_until) was set.
    #[error("the pass was cancelled")]
    Cancelled,
}

impl From<EvalError> for Error {
    fn from(error: EvalError) -> Self {
        if matches!(error, EvalError::Cancelled) { Error::Cancelled } else { Error::Eval(error) }
    }
}
