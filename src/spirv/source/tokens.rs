//! Splits WGSL into words and punctuation, for the edits that are made before naga parses it.

use std::ops::Range;

/// A run of letters, digits and underscores, or one other character.
#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn bytes(self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }
}

/// The tokens of `text`, without comments and white space.
pub(super) fn tokenize(text: &str) -> Vec<Token<'_>> {
    const LINE_BREAKS: [char; 7] = ['\n', '\x0b', '\x0c', '\r', '\u{85}', '\u{2028}', '\u{2029}'];
    const DIRECTION_MARKS: [char; 2] = ['\u{200e}', '\u{200f}'];
    let (mut tokens, mut start) = (Vec::new(), 0);
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        start += if rest.starts_with("//") {
            rest.find(LINE_BREAKS).unwrap_or(rest.len())
        } else if rest.starts_with("/*") {
            block_comment_length(rest.as_bytes())
        } else if first.is_whitespace() || DIRECTION_MARKS.contains(&first) {
            first.len_utf8()
        } else {
            let length = rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()).max(first.len_utf8());
            tokens.push(Token { text: &rest[..length], start });
            length
        };
    }
    tokens
}

pub(super) fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// WGSL's block comments nest.
fn block_comment_length(text: &[u8]) -> usize {
    let (mut depth, mut length) = (1, 2);
    while depth > 0 && length < text.len() {
        let (change, step) = match text[length..] {
            [b'/', b'*', ..] => (1, 2),
            [b'*', b'/', ..] => (-1, 2),
            _ => (0, 1),
        };
        depth += change;
        length += step;
    }
    length
}
