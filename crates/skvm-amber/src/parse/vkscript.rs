//! Parses VkScript, Amber's older language, which comes from VkRunner.
//!
//! A VkScript has one pipeline, whose state its commands change. A [`Script`] has immutable pipelines, so the parser
//! declares a new one for each draw or dispatch that follows a change.

mod buffers;
mod commands;
mod parser;
mod probes;
mod sections;
mod state;
mod types;
mod vertices;

use super::requirement;
use crate::error::{Line, Result};
use crate::script::Script;
use crate::script::shader::{Language, Shader, ShaderSource, Stage};
use crate::tokens::Tokens;
use parser::Parser;
use sections::{Section, SectionKind};

pub(super) fn parse(text: &str) -> Result<Script> {
    let mut sections = sections::split(text)?;
    // Commands depend on all the other sections, wherever those are in the file.
    sections.sort_by_key(|section| section.kind == SectionKind::Test);
    let mut parser = Parser::new()?;
    for section in &sections {
        parser.section(section)?;
    }
    parser.finish()
}

impl<'a> Parser<'a> {
    fn section(&mut self, section: &Section<'a>) -> Result<()> {
        let &Section { kind, header, body } = section;
        self.tokens = Tokens::with_punctuation(body, Line(header.0 + 1));
        match kind {
            SectionKind::Comment => Ok(()),
            SectionKind::Require => self.each_statement(Self::requirement),
            SectionKind::Passthrough => self.shader(header, Shader::passthrough(header)),
            SectionKind::Shader(stage, language) => self.shader(header, inline(stage, language, section)),
            SectionKind::VertexData => self.vertex_data(header),
            SectionKind::Indices => self.indices(header),
            SectionKind::Test => self.each_statement(Self::command),
        }
    }

    fn each_statement(&mut self, statement: fn(&mut Self) -> Result<()>) -> Result<()> {
        while self.tokens.skip_to_word() {
            statement(self)?;
            self.tokens.end_statement()?;
        }
        Ok(())
    }

    fn requirement(&mut self) -> Result<()> {
        let line = self.tokens.line();
        if self.tokens.eat("framebuffer") {
            let format = self.tokens.format()?;
            self.set_framebuffer_format(format);
        } else if self.tokens.eat("depthstencil") {
            let format = self.tokens.format()?;
            self.add_depth_stencil(line, format)?;
        } else if self.tokens.eat("fbsize") {
            self.graphics.framebuffer_size = self.tokens.several(Tokens::positive)?;
        } else if self.tokens.eat("fence_timeout") {
            // Commands run synchronously, so there is no fence to time out.
            self.tokens.unsigned()?;
        } else if self.tokens.peek().is_some_and(|word| word.starts_with("VK_")) {
            requirement::extension(&mut self.tokens, &mut self.script)?;
        } else {
            requirement::feature(&mut self.tokens, &mut self.script)?;
        }
        Ok(())
    }
}

fn inline(stage: Stage, language: Language, section: &Section<'_>) -> Shader {
    let source = ShaderSource::Inline { after: section.header, text: section.body.to_owned() };
    Shader { stage, language, target_env: None, source }
}
