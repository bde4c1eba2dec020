//! The source of a module, for messages that show a line of it.
#![cfg_attr(not(feature = "source"), expect(dead_code))]

use std::path::Path;

use super::words::instructions;

/// The files that were joined to make the text which a compiler was given. Line numbers are those of that text.
#[derive(Clone)]
pub struct Listing {
    /// The name and the text of each. The last is the one that the user named.
    files: Vec<(String, String)>,
    /// How many lines of ours come before the first file.
    generated_lines: usize,
    is_assembly: bool,
}

impl Listing {
    pub fn of_file(path: &Path, text: &str) -> Listing {
        let files = vec![(path.display().to_string(), text.to_owned())];
        Listing { files, generated_lines: 0, is_assembly: false }
    }

    pub fn of_assembly(path: &Path, text: &str) -> Listing {
        Listing { is_assembly: true, ..Listing::of_file(path, text) }
    }

    pub fn preceded_by(mut self, path: &Path, text: &str) -> Listing {
        self.files.insert(0, (path.display().to_string(), text.to_owned()));
        self
    }

    pub fn after_generated_lines(self, generated_lines: usize) -> Listing {
        Listing { generated_lines, ..self }
    }

    pub fn is_assembly(&self) -> bool {
        self.is_assembly
    }

    /// The name of the file that the user named.
    pub fn name(&self) -> &str {
        &self.files[self.files.len() - 1].0
    }

    pub fn joined_text(&self) -> String {
        self.files.iter().flat_map(|(_, text)| text.lines()).flat_map(|line| [line, "\n"]).collect()
    }

    /// The name of the file that has `line`, its number there, and its text. A line of ours counts as the nearest
    /// line of a file: an unclosed brace, for example, is noticed in the code that follows the source.
    pub fn find(&self, line: usize) -> (&str, usize, &str) {
        let lines = self.files.iter().flat_map(|(name, text)| {
            text.lines().enumerate().map(move |(index, line)| (name.as_str(), index + 1, line))
        });
        lines.take(line.saturating_sub(self.generated_lines).max(1)).last().unwrap_or((self.name(), 1, ""))
    }

    pub fn text_of_line(&self, line: usize) -> &str {
        self.find(line).2
    }

    /// `NAME:LINE: what`, then the line, and a caret under `column`.
    pub fn point_at(&self, line: usize, column: Option<usize>, what: &str) -> String {
        let (name, line, source) = self.find(line);
        let mut message = format!("{name}:{line}: {what}\n{line:5} | {source}");
        if let Some(column) = column {
            let before = source.chars().take(column.saturating_sub(1));
            message +=
                &format!("\n      | {}^", String::from_iter(before.map(|c| if c == '\t' { c } else { ' ' })));
        }
        message
    }

    /// The line of the instruction that starts at `word` of `spirv`, unless that is unknown or in an included file.
    pub fn line_of(&self, spirv: &[u8], word: usize) -> Option<usize> {
        const OP_STRING: u32 = 7;
        const OP_LINE: u32 = 8;
        const OP_FUNCTION_END: u32 = 56;
        if self.is_assembly {
            let index = instructions(spirv).position(|instruction| instruction.start == word)?;
            return opcode_lines(&self.files[0].1).get(index).copied();
        }
        // glslang and naga both name the text that they were given in their first `OpString`.
        let file = instructions(spirv).find(|instruction| instruction.opcode() == OP_STRING)?.word(1);
        let marker = instructions(spirv)
            .take_while(|instruction| instruction.start < word)
            .filter(|instruction| matches!(instruction.opcode(), OP_LINE | OP_FUNCTION_END))
            .last()?;
        (marker.opcode() == OP_LINE && marker.word(1) == file).then(|| marker.word(2) as usize)
    }
}

/// The line of each word that is `Op` and then a capital, outside comments and strings.
fn opcode_lines(text: &str) -> Vec<usize> {
    let (mut lines, mut line, mut rest) = (Vec::new(), 1, text);
    while let Some(first) = rest.chars().next() {
        let length = match first {
            ';' => rest.find('\n'),
            '"' => string_length(rest),
            _ if first.is_whitespace() => Some(first.len_utf8()),
            _ => rest.find(|c: char| c.is_whitespace() || c == ';' || c == '"'),
        };
        let token;
        (token, rest) = rest.split_at(length.unwrap_or(rest.len()));
        if token.strip_prefix("Op").is_some_and(|name| name.starts_with(char::is_uppercase)) {
            lines.push(line);
        }
        line += token.matches('\n').count();
    }
    lines
}

/// The length of the string that `text` starts with, including its quotes.
fn string_length(text: &str) -> Option<usize> {
    let mut is_escaped = true;
    let is_end = |byte| {
        let is_end = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        is_end
    };
    text.bytes().position(is_end).map(|end| end + 1)
}

#[cfg(test)]
mod tests {
    #[test]
    fn opcodes_are_counted_outside_comments_and_strings() {
        let text = "; OpNop \"\n%1 = OpString \"a\\\" OpNop;\n\\\\\"\nOpSource OpenCL_C 1;OpNop\n\n%OpA = OpTypeVoid OpNop";
        assert_eq!(super::opcode_lines(text), [2, 4, 6, 6]);
    }
}
