//! What can go wrong.

use skvm::pixel::Format;

/// Why something could not be described or drawn.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The format holds something other than unsigned-normalized, sRGB or float colour.
    #[error("cannot blit with {0}; use a UNORM, SRGB or float colour format")]
    UnsupportedFormat(Format),
    /// Rows would overlap.
    #[error("a stride of {given} bytes is less than a row of {needed}")]
    #[non_exhaustive]
    StrideTooSmall {
        /// The bytes from one row to the next.
        given: usize,
        /// The bytes in a row.
        needed: usize,
    },
    /// The memory ends before the last pixel does.
    #[error("the pixels need {needed} bytes, and the slice has {given}")]
    #[non_exhaustive]
    MemoryTooSmall {
        /// Where the last pixel ends.
        needed: u128,
        /// The size of the slice.
        given: usize,
    },
    /// A size is past a limit.
    #[error("{what} is {size}, and the limit is {limit}")]
    #[non_exhaustive]
    TooLarge {
        /// Which size.
        what: &'static str,
        /// What it is.
        size: usize,
        /// The most that it can be.
        limit: usize,
    },
    /// The thing named holds a NaN or an infinity.
    #[error("{0} is not finite")]
    NotFinite(&'static str),
    /// A transform has no inverse that floats can hold.
    #[error("the transform has no inverse")]
    SingularTransform,
    /// A source has no colours to give, for the reason named.
    #[error("{0}")]
    Degenerate(&'static str),
    /// A shader's closure misused its Builder.
    #[error("the shader is malformed: {0}")]
    Build(#[from] skvm::BuildError),
    /// A shader can't be a source, for the reason named.
    #[error("the shader cannot be a source: {0}")]
    UnsupportedShader(&'static str),
    /// A SPIR-V shader is invalid, unsupported, or not a fragment shader.
    #[cfg(feature = "spirv")]
    #[error(transparent)]
    Spirv(#[from] skvm::spirv::Error),
    /// A SPIR-V shader's bindings don't fit it.
    #[cfg(feature = "spirv")]
    #[error(transparent)]
    Bindings(#[from] skvm::spirv::DispatchError),
    /// A fragment shader reads something that a blit doesn't have.
    #[cfg(feature = "spirv")]
    #[error("the fragment shader reads {0:?}; a blit has only gl_FragCoord and a vec2 at location 0")]
    UnsupportedInput(skvm::spirv::Port),
    /// The paint's program could not be compiled.
    #[error("cannot compile the paint: {0}")]
    Compile(#[from] skvm::CompileError),
    /// A shader's arguments don't fit it, or one of its assertions failed.
    #[error("cannot run the paint: {0}")]
    Eval(skvm::EvalError),
    /// The flag given to [`Blitter::cancel_on`](crate::Blitter::cancel_on) was set.
    #[error("the draw was cancelled")]
    Cancelled,
}

impl From<skvm::EvalError> for Error {
    fn from(error: skvm::EvalError) -> Self {
        if error == skvm::EvalError::Cancelled { Error::Cancelled } else { Error::Eval(error) }
    }
}

pub(crate) fn check_finite(what: &'static str, values: &[f32]) -> Result<(), Error> {
    if values.iter().all(|x| x.is_finite()) { Ok(()) } else { Err(Error::NotFinite(what)) }
}

pub(crate) fn check_limit(what: &'static str, size: usize, limit: usize) -> Result<(), Error> {
    if size <= limit { Ok(()) } else { Err(Error::TooLarge { what, size, limit }) }
}
