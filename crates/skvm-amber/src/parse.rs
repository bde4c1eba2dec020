//! Reads a script. Each submodule adds the methods for one family of statements to [`Parser`].

mod bind;
mod buffer;
mod command;
mod graphics;
mod pipeline;
mod requirement;
mod sampler;
mod shader;
mod tokens;
mod types;

use crate::error::{Line, Result};
use crate::limits::COPIED_BYTES;
use crate::number::Number;
use crate::script::{Script, Table};
use tokens::Tokens;
use types::Struct;

struct Parser<'a> {
    tokens: Tokens<'a>,
    script: Script,
    structs: Table<Struct>,
    virtual_files: Table<&'a str>,
    copied_bytes: usize,
}

impl Script {
    /// Reads a script. It touches no files and runs no tools.
    ///
    /// # Errors
    /// If the script is malformed, or uses a part of the language that we can't run, such as ray tracing.
    pub fn parse(text: impl AsRef<[u8]>) -> Result<Script> {
        let text = skvm_source::decode_text(text.as_ref());
        if !text.trim_start().starts_with("#!amber") {
            return Err(Line(1).error("an AmberScript file starts with `#!amber`"));
        }
        let (script, structs, virtual_files) = Default::default();
        let mut parser =
            Parser { tokens: Tokens::new(&text), script, structs, virtual_files, copied_bytes: 0 };
        while let Some(word) = parser.tokens.next_on_any_line() {
            parser.statement(word)?;
            parser.tokens.end_statement()?;
        }
        Ok(parser.script)
    }
}

impl Parser<'_> {
    fn statement(&mut self, word: &str) -> Result<()> {
        let line = self.tokens.line();
        match word {
            "DEVICE_FEATURE" | "DEVICE_PROPERTY" => self.feature(line)?,
            "DEVICE_EXTENSION" | "INSTANCE_EXTENSION" => self.extension(line)?,
            // We wait on no fence.
            "SET" => _ = self.tokens.require("ENGINE_DATA")?.require("fence_timeout_ms")?.unsigned()?,
            "VIRTUAL_FILE" => self.virtual_file(line)?,
            "SHADER" => self.shader(line)?,
            "STRUCT" => self.struct_type(line)?,
            "BUFFER" | "IMAGE" => self.buffer(line)?,
            "SAMPLER" => self.sampler(line)?,
            "PIPELINE" => self.pipeline(line)?,
            "DERIVE_PIPELINE" => self.derived_pipeline(line)?,
            "ACCELERATION_STRUCTURE" => return Err(line.unsupported("ray tracing")),
            "DEBUG" => return Err(line.unsupported("debugger scripts")),
            _ => {
                let command = if word == "REPEAT" { self.repeat(line)? } else { self.command(word)? };
                self.script.commands.push((line, command));
            }
        }
        Ok(())
    }

    /// Accounts for copying or searching something that was declared earlier.
    fn spend(&mut self, bytes: usize) -> Result<()> {
        self.copied_bytes += bytes;
        if self.copied_bytes > COPIED_BYTES {
            let what = format!("types, pipelines and virtual files that expand to over {COPIED_BYTES} bytes");
            return Err(self.tokens.line().unsupported(what));
        }
        Ok(())
    }

    /// Refuses the next word by name if it is one of `words`.
    fn refuse(&self, words: &[&str], what: &str) -> Result<()> {
        match self.tokens.peek() {
            Some(word) if words.contains(&word) => {
                Err(self.tokens.line().unsupported(format!("{word} {what}")))
            }
            _ => Ok(()),
        }
    }
}

/// The numbers of a text file, with `#` comments.
pub(crate) fn numbers(text: &str) -> Result<Vec<Number>> {
    let mut tokens = Tokens::new(text);
    let mut numbers = Vec::new();
    while let Some(word) = tokens.next_on_any_line() {
        numbers.push(Number::parse(word).ok_or_else(|| tokens.unexpected(word, "a number"))?);
    }
    Ok(numbers)
}
