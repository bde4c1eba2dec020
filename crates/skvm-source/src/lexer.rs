//! Splits GLSL into tokens, finely enough to find its directives, names and brackets.

/// A name, a number, a string, or one other character.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token<'a> {
    /// Its characters.
    pub text: &'a str,
    /// The offset of its first byte.
    pub start: usize,
    /// If it is part of a preprocessor directive, its position there. The `#` is at 0.
    pub position_in_directive: Option<usize>,
}

impl Token<'_> {
    /// The offset just past its last byte.
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// Whether it is an identifier or a keyword.
    pub fn is_name(&self) -> bool {
        self.text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
    }
}

/// The tokens of `text`, without comments and white space.
pub fn tokenize(text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let (mut start, mut is_line_start, mut position_in_directive) = (0, true, None);
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        if first == '\n' {
            (is_line_start, position_in_directive) = (true, None);
            start += 1;
        } else if let Some(length) = blank_length(rest, first) {
            start += length;
        } else {
            if first == '#' && is_line_start {
                position_in_directive = Some(0);
            }
            let length = token_length(rest, first);
            tokens.push(Token { text: &rest[..length], start, position_in_directive });
            position_in_directive = position_in_directive.map(|position| position + 1);
            is_line_start = false;
            start += length;
        }
    }
    tokens
}

/// The tokens of each directive called `name`, from its `#` to the end of its line.
pub fn directives<'t, 'a>(tokens: &'t [Token<'a>], name: &'t str) -> impl Iterator<Item = &'t [Token<'a>]> {
    tokens
        .chunk_by(|_, next| next.position_in_directive.is_some_and(|position| position > 0))
        .filter(move |directive| directive.get(1).is_some_and(|token| token.text == name))
}

/// The length of the comment, line continuation or white space that `text` starts with.
fn blank_length(text: &str, first: char) -> Option<usize> {
    if text.starts_with("//") {
        let mut line_ends = text.match_indices('\n').map(|(end, _)| end);
        Some(line_ends.find(|&end| !text[..end].ends_with('\\')).unwrap_or(text.len()))
    } else if let Some(comment) = text.strip_prefix("/*") {
        Some(comment.find("*/").map_or(text.len(), |end| end + 4))
    } else if text.starts_with("\\\n") {
        Some(2)
    } else {
        first.is_whitespace().then(|| first.len_utf8())
    }
}

fn token_length(text: &str, first: char) -> usize {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let end = match first {
        '0'..='9' => text.find(|c| !is_in_name(c) && c != '.'),
        '"' => string_length(text),
        _ if is_in_name(first) => text.find(|c| !is_in_name(c)),
        _ => Some(first.len_utf8()),
    };
    end.unwrap_or(text.len())
}

/// Includes the quotes. An unclosed string ends with its line.
fn string_length(text: &str) -> Option<usize> {
    let mut is_escaped = false;
    for (offset, byte) in text.bytes().enumerate().skip(1) {
        match byte {
            b'\n' => return Some(offset),
            b'"' if !is_escaped => return Some(offset + 1),
            _ => is_escaped = byte == b'\\' && !is_escaped,
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn directives_are_found_outside_comments_and_across_continuations() {
        let text = "// #if a \\\n#if b\n/* \n#if c */ # if \\\n d // e\nf # if g\n#if 1.e3f \"h // \\\"\"";
        let tokens = tokenize(text);
        let spelled = |directive: &[Token<'_>]| Vec::from_iter(directive.iter().map(|x| x.text)).join(" ");
        let found = Vec::from_iter(directives(&tokens, "if").map(spelled));
        assert_eq!(found, ["# if d", "# if 1.e3f \"h // \\\"\""]);
    }
}
