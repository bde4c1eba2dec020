//! Turns text into a [`Script`].

mod amberscript;
mod requirement;
mod vkscript;

use crate::error::Result;
use crate::script::Script;

impl Script {
    /// Reads a script: AmberScript if it starts with `#!amber`, and otherwise VkScript. It touches no files and runs
    /// no tools.
    ///
    /// # Errors
    /// If the script is malformed, or uses a part of the language that is unsupported, such as ray tracing.
    pub fn parse(text: impl AsRef<[u8]>) -> Result<Script> {
        let text = skvm_source::decode_text(text.as_ref());
        if text.trim_start().starts_with("#!amber") {
            amberscript::parse(&text)
        } else {
            vkscript::parse(&text)
        }
    }
}
