//! From an instruction to its line of source.

use std::fmt;

use spirv::Op;

use crate::spirv::analyze::globals::Globals;
use crate::spirv::instruction::{Id, Instruction};
use crate::spirv::parse::fingerprint::fingerprint;

/// `DebugLine`, in `NonSemantic.Shader.DebugInfo.100`.
const DEBUG_LINE: u32 = 103;

/// Where an instruction is. It displays as `FILE:LINE`, or without debug information as `word N`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLocation {
    pub(super) source: Option<(String, u32)>,
    text: Option<String>,
    /// Its module's [`fingerprint`].
    pub(super) module: String,
    word: usize,
}

impl SourceLocation {
    /// The source file and the line in it, from 1, if the module has debug information.
    pub fn file_and_line(&self) -> Option<(&str, u32)> {
        self.source.as_ref().map(|(file, line)| (file.as_str(), *line))
    }

    /// That line of the source, if the module has its text in an `OpSource`.
    pub fn text(&self) -> Option<&str> {
        self.text.as_deref()
    }

    /// Where the instruction starts, in words from the start of the module.
    pub fn word(&self) -> usize {
        self.word
    }

    /// Compilers mark only changes of line, so the last mark in the function holds.
    pub(super) fn of(globals: &Globals, word: usize) -> Self {
        let module = &globals.module;
        let before = module.positions().rev().map(|position| module.instruction(position));
        let mut in_function =
            before.skip_while(|mark| mark.offset > word).take_while(|mark| mark.op != Op::FunctionEnd);
        let source = in_function.find_map(|mark| marked_line(globals, mark));
        let text = source.as_ref().and_then(|(file, line)| embedded_line(globals, file, *line));
        SourceLocation { source, text, module: fingerprint(bytemuck::cast_slice(module.words())), word }
    }

    pub(super) fn is_same_line(&self, other: &Self) -> bool {
        self.source == other.source && (self.source.is_some() || self.word == other.word)
    }
}

fn marked_line(globals: &Globals, mark: Instruction<'_>) -> Option<(String, u32)> {
    let string = |id: Id| globals.module.definition(id).map(|definition| definition.string(2));
    match mark.op {
        Op::Line => Some((string(mark.id(1))?, mark.word(2))),
        Op::ExtInst
            if mark.word(4) == DEBUG_LINE
                && string(mark.id(3))?.starts_with("NonSemantic.Shader.DebugInfo") =>
        {
            let file = string(globals.module.definition(mark.id(5))?.id(5))?;
            Some((file, globals.integer_constant(mark.id(6)).ok()? as u32))
        }
        _ => None,
    }
}

fn embedded_line(globals: &Globals, file: &str, line: u32) -> Option<String> {
    let module = &globals.module;
    let is_file = |source: &Instruction<'_>| {
        source.op == Op::Source && module.definition(source.id(3)).is_some_and(|name| name.string(2) == file)
    };
    let mut parts = module.declarations().skip_while(|source| !is_file(source));
    let mut text = parts.next()?.string(4);
    text.extend(parts.take_while(|part| part.op == Op::SourceContinued).map(|part| part.string(1)));
    // glslang puts lines of its own before the source, and ends them so. Any other `#line` renumbers the text.
    let text = text.split_once("\n#line 1\n").map_or(text.as_str(), |(_, source)| source);
    let found = text.lines().nth(line.checked_sub(1)? as usize)?;
    (!text.contains("#line")).then(|| found.to_owned())
}

impl fmt::Display for SourceLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.source {
            Some((file, line)) => write!(f, "{file}:{line}"),
            None => write!(f, "word {}", self.word),
        }
    }
}
