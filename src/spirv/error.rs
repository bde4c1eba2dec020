//! Why a module is refused, and why a dispatch fails.

use std::fmt;

use spirv::Op;

use super::instruction::{Id, Instruction};
use super::specialization::SpecValue;
use crate::program::{CompileError, EvalError};

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Why a module can't be parsed or compiled, and the instruction at fault if there is one.
#[derive(Clone, PartialEq)]
pub struct Error(Box<Details>);

#[derive(Clone, PartialEq)]
struct Details {
    kind: ErrorKind,
    location: Option<Location>,
    /// What else in the module is likely to be the cause.
    note: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
struct Location {
    word: usize,
    op: Option<Op>,
    id: Option<Id>,
}

/// What is wrong with a module.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// It breaks a rule of SPIR-V or of Vulkan.
    #[error("invalid SPIR-V: {0}")]
    Invalid(String),
    /// It needs a feature that isn't implemented.
    #[error("unsupported: {0}")]
    Unsupported(String),
    /// It is past one of its [`Limits`](super::Limits).
    #[error("over the limit `{name}`, which is {limit}")]
    #[non_exhaustive]
    LimitExceeded {
        /// The field of [`Limits`](super::Limits).
        name: &'static str,
        /// Its value.
        limit: u32,
    },
    /// The entry point is absent, ambiguous or of the wrong stage.
    #[error("{0}")]
    EntryPoint(String),
    /// A specialization constant was given a value that its type can't hold.
    #[error("specialization constant {spec_id} is {expected}, which can't hold {given}")]
    #[non_exhaustive]
    Specialization {
        /// Its `SpecId`.
        spec_id: u32,
        /// Its type.
        expected: String,
        /// The value.
        given: SpecValue,
    },
    /// The program that it was translated to can't be compiled.
    #[error(transparent)]
    Compile(CompileError),
}

impl Error {
    /// What is wrong.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// Where the instruction at fault starts, in words from the start of the module.
    pub fn word(&self) -> Option<usize> {
        self.0.location.map(|location| location.word)
    }

    /// The id that the instruction at fault defines.
    pub fn id(&self) -> Option<u32> {
        Some(self.0.location?.id?.0)
    }

    #[cold]
    pub(crate) fn invalid(why: impl fmt::Display) -> Self {
        ErrorKind::Invalid(why.to_string()).into()
    }

    #[cold]
    pub(crate) fn unsupported(what: impl fmt::Display) -> Self {
        ErrorKind::Unsupported(what.to_string()).into()
    }

    /// Blames `instruction`, unless another has been blamed already.
    #[cold]
    pub(crate) fn at(mut self, instruction: Instruction<'_>) -> Self {
        if instruction.is_unknown() {
            return self.at_word(instruction.offset);
        }
        let (word, op, id) = (instruction.offset, Some(instruction.op), instruction.result());
        self.0.location.get_or_insert(Location { word, op, id });
        self
    }

    #[cold]
    pub(crate) fn at_word(mut self, word: usize) -> Self {
        self.0.location.get_or_insert(Location { word, op: None, id: None });
        self
    }

    pub(crate) fn with_note(mut self, note: String) -> Self {
        self.0.note = Some(note);
        self
    }
}

/// Returns [`ErrorKind::Invalid`], with a message that is formatted only then.
macro_rules! invalid {
    ($($message:tt)*) => {
        return Err($crate::spirv::error::Error::invalid(format_args!($($message)*)))
    };
}
pub(crate) use invalid;

/// Returns [`ErrorKind::Unsupported`].
macro_rules! unsupported {
    ($($message:tt)*) => {
        return Err($crate::spirv::error::Error::unsupported(format_args!($($message)*)))
    };
}
pub(crate) use unsupported;

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Self {
        Error(Box::new(Details { kind, location: None, note: None }))
    }
}

impl From<CompileError> for Error {
    fn from(error: CompileError) -> Self {
        ErrorKind::Compile(error).into()
    }
}

/// As it displays, so that `unwrap` says what is wrong and where.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.location {
            Some(Location { word, op: Some(op), id: Some(id) }) => {
                write!(f, "word {word}, {id} = Op{op:?}: ")?
            }
            Some(Location { word, op: Some(op), id: None }) => write!(f, "word {word}, Op{op:?}: ")?,
            Some(Location { word, .. }) => write!(f, "word {word}: ")?,
            None => {}
        }
        self.kind().fmt(f)?;
        if let Some(note) = &self.0.note {
            write!(f, "; {note}")?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

/// Why a shader didn't run, or didn't finish.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum DispatchError {
    /// The shader uses a binding that wasn't given.
    #[error("the shader uses set {set}, binding {binding}{}, but nothing is bound there", quoted(name))]
    #[non_exhaustive]
    MissingBinding {
        /// Its descriptor set.
        set: u32,
        /// Its number in that set.
        binding: u32,
        /// Its name in the shader, which may be empty.
        name: String,
    },
    /// What is bound doesn't suit the shader's use of it.
    #[error("set {set}, binding {binding}{}: {reason}", quoted(name))]
    #[non_exhaustive]
    UnsuitableBinding {
        /// Its descriptor set.
        set: u32,
        /// Its number in that set.
        binding: u32,
        /// Its name in the shader, which may be empty.
        name: String,
        /// What is wrong with it.
        reason: &'static str,
    },
    /// A buffer given to [`Bindings::addressable`](super::Bindings::addressable) doesn't suit the shader.
    #[error("an addressable buffer: {reason}")]
    #[non_exhaustive]
    UnsuitableAddressable {
        /// What is wrong with it.
        reason: &'static str,
    },
    /// The bindings overlap or have other kinds of image, and the program for that can't be compiled.
    #[error(transparent)]
    Spirv(Error),
    /// The shader reads push constants, and none were given.
    #[error("the shader reads push constants, but none were given")]
    MissingPushConstants,
    /// The invocations can't be numbered.
    #[error(
        "{groups:?} workgroups are too many: each axis takes under 2³¹ invocations, and the grid under 2⁶⁴ workgroups"
    )]
    #[non_exhaustive]
    GridTooLarge {
        /// The workgroups asked for.
        groups: [u32; 3],
    },
    /// The cancel flag was set. Some invocations may have run, in whole or in part.
    #[error("the dispatch was cancelled")]
    Cancelled,
    /// The program failed for another reason.
    #[error(transparent)]
    Eval(EvalError),
}

impl From<EvalError> for DispatchError {
    fn from(error: EvalError) -> Self {
        match error {
            EvalError::Cancelled => DispatchError::Cancelled,
            error => DispatchError::Eval(error),
        }
    }
}

fn quoted(name: &str) -> String {
    if name.is_empty() { String::new() } else { format!(" (`{name}`)") }
}
