//! Splits a file into instructions and indexes them. Nothing here depends on an entry point.

pub(crate) mod decorations;
pub(crate) mod fingerprint;
pub(crate) mod id_table;
pub(crate) mod module;
pub(crate) mod support;
