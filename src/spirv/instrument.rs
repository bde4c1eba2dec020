//! Instrumentation for `debugPrintfEXT` and the sanitizer, recorded on the same Builder as the shader.
//!
//! The emitter shows each instruction to [`Probes`](probes::Probes), which record checks. What those find goes to
//! a log, which [`debug`](super::debug) reads after each workgroup.

pub(crate) mod clock;
pub(crate) mod conflicts;
mod phases;
pub(crate) mod plan;
pub(crate) mod probes;
pub(crate) mod races;
pub(crate) mod site;
