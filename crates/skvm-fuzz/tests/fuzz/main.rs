//! No input makes a parser panic, and no module that compiles accesses memory outside its bindings.

mod amber;
mod cancel;
#[cfg(target_os = "linux")]
mod findings;
mod memory;
mod runaways;
mod spirv;

#[path = "../../../../tests/vm/random/guard_pages.rs"]
mod guard_pages;

use std::path::{Path, PathBuf};

/// A path from the root of the repository.
fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}
