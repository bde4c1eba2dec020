//! Splits a VkScript at its headers, which are the lines that start with `[`.

use crate::error::{Line, Result};
use crate::script::shader::{Language, Stage};
use crate::tokens::{Tokens, quoted};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum SectionKind {
    Comment,
    Require,
    Shader(Stage, Language),
    Passthrough,
    VertexData,
    Indices,
    Test,
}

pub(super) struct Section<'a> {
    pub kind: SectionKind,
    pub header: Line,
    /// The lines after the header.
    pub body: &'a str,
}

pub(super) fn split(text: &str) -> Result<Vec<Section<'_>>> {
    let starts =
        text.match_indices('[').map(|(at, _)| at).filter(|&at| at == 0 || text[..at].ends_with('\n'));
    let bounds: Vec<usize> = starts.chain([text.len()]).collect();

    // Only comments can come before the first header.
    let preamble = &text[..bounds[0]];
    let mut tokens = Tokens::new(preamble);
    if tokens.skip_to_word() || bounds.len() == 1 {
        let message = "an AmberScript file starts with `#!amber`, and a VkScript file with a section such as \
            `[require]` at the start of a line";
        return Err(if tokens.peek().is_some() { tokens.line() } else { Line(1) }.error(message));
    }

    let mut header = Line(1 + preamble.matches('\n').count());
    let mut sections = Vec::new();
    for range in bounds.windows(2) {
        let section = &text[range[0]..range[1]];
        let (first_line, body) = section.split_once('\n').unwrap_or((section, ""));
        sections.push(Section { kind: kind(first_line, header)?, header, body });
        header.0 += section.matches('\n').count();
    }
    Ok(sections)
}

fn kind(header: &str, line: Line) -> Result<SectionKind> {
    let header = header.split_once('#').map_or(header, |(before_comment, _)| before_comment).trim_end();
    let unknown = || {
        line.error(format!(
            "expected a section such as `[compute shader]` or `[test]`, found {}",
            quoted(header)
        ))
    };
    let name = header[1..].strip_suffix(']').ok_or_else(unknown)?;
    let words: Vec<&str> = name.split_whitespace().collect();
    let (stage, language) = match words[..] {
        ["comment"] => return Ok(SectionKind::Comment),
        ["require"] => return Ok(SectionKind::Require),
        ["vertex", "shader", "passthrough"] => return Ok(SectionKind::Passthrough),
        ["vertex", "data"] => return Ok(SectionKind::VertexData),
        ["indices"] => return Ok(SectionKind::Indices),
        ["test"] => return Ok(SectionKind::Test),
        [ref stage @ .., "shader"] => (stage, Language::Glsl),
        [ref stage @ .., "shader", "spirv"] => (stage, Language::Assembly),
        [ref stage @ .., "shader", "spirv", "hex"] => (stage, Language::Hex),
        _ => return Err(unknown()),
    };
    match stage {
        ["compute"] => Ok(SectionKind::Shader(Stage::Compute, language)),
        ["vertex"] => Ok(SectionKind::Shader(Stage::Vertex, language)),
        ["fragment"] => Ok(SectionKind::Shader(Stage::Fragment, language)),
        ["geometry"] | ["tessellation", "control" | "evaluation"] => {
            Err(line.unsupported(format!("{} shaders", stage.join(" "))))
        }
        _ => Err(unknown()),
    }
}
