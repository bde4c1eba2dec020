//! Lines of source, to show with a message.

/// The text that a module was made from.
pub struct Listing {
    pub name: String,
    /// What glslang calls it.
    pub alias: &'static str,
    pub text: String,
    pub is_assembly: bool,
}

impl Listing {
    /// `NAME:LINE: what`, then the line, and a caret under `column`.
    pub fn point_at(&self, line: usize, column: Option<usize>, what: &str) -> String {
        let mut message = format!("{}:{line}: {what}", self.name);
        let Some(source) = self.text.lines().nth(line.wrapping_sub(1)) else { return message };
        message += &format!("\n{line:5} | {source}");
        if let Some(column) = column {
            let before = source.chars().take(column.saturating_sub(1));
            message +=
                &format!("\n      | {}^", String::from_iter(before.map(|c| if c == '\t' { c } else { ' ' })));
        }
        message
    }

    /// In assembly, the line of the instruction that starts at `word` of `spirv`.
    pub fn line_of(&self, spirv: &[u8], word: usize) -> Option<usize> {
        const HEADER_WORDS: usize = 5;
        let next = |&start: &usize| {
            let length = u32::from_ne_bytes(*spirv.get(4 * start..)?.first_chunk()?) >> 16;
            Some(start + length.max(1) as usize)
        };
        let index = std::iter::successors(Some(HEADER_WORDS), next).position(|start| start == word)?;
        self.is_assembly.then(|| opcode_lines(&self.text).get(index).copied())?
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

/// With its quotes.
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
