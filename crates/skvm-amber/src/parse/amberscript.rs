//! Parses AmberScript.

mod bind;
mod buffer;
mod command;
mod graphics;
mod parser;
mod pipeline;
mod sampler;
mod shader;
mod types;

use super::requirement;
use crate::error::Result;
use crate::script::Script;
use parser::Parser;

pub(super) fn parse(text: &str) -> Result<Script> {
    let mut parser = Parser::new(text);
    while let Some(word) = parser.tokens.next_on_any_line() {
        parser.statement(word)?;
        parser.tokens.end_statement()?;
    }
    Ok(parser.script)
}

impl Parser<'_> {
    fn statement(&mut self, word: &str) -> Result<()> {
        let line = self.tokens.line();
        match word {
            "DEVICE_FEATURE" | "DEVICE_PROPERTY" => requirement::feature(&mut self.tokens, &mut self.script)?,
            "DEVICE_EXTENSION" | "INSTANCE_EXTENSION" => {
                requirement::extension(&mut self.tokens, &mut self.script)?
            }
            // Commands run synchronously, so there is no fence to time out.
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
}
