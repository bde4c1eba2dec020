//! Looking into an application's shaders: the sanitizer, `debugPrintfEXT`, and saving modules.
//!
//! A pipeline has an [`Inspection`](inspection::Inspection) only if its shaders are sanitized or print. Other
//! pipelines run no code from here.

pub mod dump;
pub mod inspection;
pub mod inspector;
pub mod name;
