//! Splits a script into words. A statement ends with its line, unless a backslash continues it.

use crate::error::{Error, Line, Result};
use crate::format::Format;
use crate::number::{Kind, Number, ScalarField};
use crate::script::keyword::Keyword;
use crate::script::table::{Id, Table};

#[derive(Clone, Copy)]
pub(crate) struct Tokens<'a> {
    rest: &'a str,
    line: usize,
    /// Characters that are words by themselves, even with no blanks around them.
    punctuation: &'static [char],
}

impl<'a> Tokens<'a> {
    pub fn new(text: &'a str) -> Self {
        Tokens { rest: text, line: 1, punctuation: &[] }
    }

    /// Tokens of VkScript, in which `(`, `)` and `|` are words. `text` starts on the line `first`.
    pub fn with_punctuation(text: &'a str, first: Line) -> Self {
        Tokens { rest: text, line: first.0, punctuation: &['(', ')', '|'] }
    }

    pub fn line(&self) -> Line {
        Line(self.line)
    }

    /// The next word of this statement.
    pub fn next(&mut self) -> Option<&'a str> {
        self.skip_blanks();
        let ends_word = |c| is_blank(c) || matches!(c, '\n' | '#') || self.punctuation.contains(&c);
        let length = if self.rest.starts_with(self.punctuation) {
            1
        } else {
            self.rest.find(ends_word).unwrap_or(self.rest.len())
        };
        let word = &self.rest[..length];
        let word = word.strip_suffix('\\').filter(|word| !word.is_empty()).unwrap_or(word);
        self.rest = &self.rest[word.len()..];
        (!word.is_empty()).then_some(word)
    }

    pub fn peek(&self) -> Option<&'a str> {
        let mut ahead = *self;
        ahead.next()
    }

    /// The next word, on whatever line it is.
    pub fn next_on_any_line(&mut self) -> Option<&'a str> {
        if self.skip_to_word() { self.next() } else { None }
    }

    /// Moves to the next line that has a word, unless this one does. Returns false at the end of the text.
    pub fn skip_to_word(&mut self) -> bool {
        loop {
            self.skip_blanks();
            if self.peek().is_some() {
                return true;
            } else if self.skip_line().is_none() {
                return false;
            }
        }
    }

    /// The next word of the block that `opening` began, or none at its `END`.
    pub fn next_in_block(&mut self, opening: Line) -> Result<Option<&'a str>> {
        let word = self.next_on_any_line().ok_or_else(|| unclosed(opening))?;
        Ok((word != "END").then_some(word))
    }

    pub fn end_statement(&self) -> Result<()> {
        let mut ahead = *self;
        if ahead.peek().is_some() { Err(ahead.expected("the end of the line")) } else { Ok(()) }
    }

    /// The text of the following lines, unchanged, up to the word `END`.
    pub fn verbatim_block(&mut self) -> Result<&'a str> {
        let opening = self.line();
        self.end_statement()?;
        self.skip_line().ok_or_else(|| unclosed(opening))?;
        let text = self.rest;
        let in_name = |c: char| c.is_alphanumeric() || c == '_';
        let stands_alone =
            |&at: &usize| !text[..at].ends_with(in_name) && !text[at + 3..].starts_with(in_name);
        let end = text.match_indices("END").map(|(at, _)| at).find(stands_alone);
        let block = &text[..end.ok_or_else(|| unclosed(opening))?];
        self.rest = &text[block.len() + 3..];
        self.line += block.matches('\n').count();
        Ok(block)
    }

    /// Takes the next word if `read` returns a value for it.
    pub fn take_if<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let value = read(self.peek()?)?;
        self.next();
        Some(value)
    }

    /// Takes the next word, which `read` must recognize as `what`.
    pub fn take<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> Result<T> {
        self.take_if(read).ok_or_else(|| self.expected(what))
    }

    pub fn eat(&mut self, keyword: &str) -> bool {
        self.take_if(|word| (word == keyword).then_some(())).is_some()
    }

    pub fn require(&mut self, keyword: &str) -> Result<&mut Self> {
        if self.eat(keyword) { Ok(self) } else { Err(self.expected(keyword)) }
    }

    pub fn name(&mut self) -> Result<&'a str> {
        self.take("a name", Some)
    }

    /// Takes a name that is declared in `table`.
    pub fn declared<T>(&mut self, what: &str, table: &Table<T>) -> Result<Id<T>> {
        self.take(&format!("the name of a {what} declared above"), |name| table.find(name))
    }

    pub fn keyword<K: Keyword>(&mut self) -> Result<K> {
        let found = self.take_if(|word| K::WORDS.iter().find(|(known, _)| *known == word));
        found.map(|&(_, keyword)| keyword).ok_or_else(|| {
            let words: Vec<_> = K::WORDS.iter().map(|&(word, _)| word).collect();
            self.expected(&format!("one of {}", words.join(", ")))
        })
    }

    pub fn switch(&mut self) -> Result<bool> {
        self.take("on or off", |word| matches!(word, "on" | "off").then(|| word == "on"))
    }

    pub fn number(&mut self) -> Result<Number> {
        self.take("a number", Number::parse)
    }

    /// A number of the kind that `field` holds.
    pub fn value_for(&mut self, field: ScalarField) -> Result<Number> {
        let what = if field.kind == Kind::Float { "a number" } else { "an integer" };
        self.take(what, |word| Number::parse(word).filter(|&value| field.accepts(value)))
    }

    /// A 32-bit stencil value or mask, of which Vulkan uses the low 8 bits.
    pub fn stencil_value(&mut self) -> Result<u8> {
        Ok(self.unsigned()? as u8)
    }

    pub fn format(&mut self) -> Result<Format> {
        self.take("a format such as R8G8B8A8_UNORM", Format::parse)
    }

    pub fn real(&mut self) -> Result<f32> {
        Ok(self.number()?.to_f64() as f32)
    }

    pub fn unsigned(&mut self) -> Result<u32> {
        self.take("an integer from 0 to 4294967295", integer)
    }

    pub fn positive(&mut self) -> Result<u32> {
        self.take("an integer from 1 to 4294967295", |word| integer(word).filter(|&value| value > 0))
    }

    pub fn byte(&mut self) -> Result<u8> {
        self.take("an integer from 0 to 255", integer)
    }

    /// If the next word is `keyword`, takes it and calls `read`.
    pub fn option<T>(&mut self, keyword: &str, read: fn(&mut Self) -> Result<T>) -> Result<Option<T>> {
        self.eat(keyword).then(|| read(self)).transpose()
    }

    pub fn several<T: Copy + Default, const N: usize>(
        &mut self,
        read: fn(&mut Self) -> Result<T>,
    ) -> Result<[T; N]> {
        let mut values = [T::default(); N];
        for value in &mut values {
            *value = read(self)?;
        }
        Ok(values)
    }

    /// The error for when the next word isn't `what`.
    pub fn expected(&mut self, what: &str) -> Error {
        match self.next() {
            Some(word) => self.unexpected(word, what),
            None => self.line().error(format!("expected {what}, found the end of the line")),
        }
    }

    /// The error for when `word`, which was just taken, isn't `what`.
    pub fn unexpected(&self, word: &str, what: &str) -> Error {
        self.line().error(format!("expected {what}, found {}", quoted(word)))
    }

    fn skip_blanks(&mut self) {
        loop {
            self.rest = self.rest.trim_start_matches(is_blank);
            let after_backslash = self.rest.strip_prefix('\\').map(|rest| rest.trim_start_matches(is_blank));
            let Some(next_line) = after_backslash.and_then(|rest| rest.strip_prefix('\n')) else { return };
            self.rest = next_line;
            self.line += 1;
        }
    }

    fn skip_line(&mut self) -> Option<()> {
        self.rest = self.rest.split_once('\n')?.1;
        self.line += 1;
        Some(())
    }
}

pub(crate) fn integer<T: TryFrom<i128>>(word: &str) -> Option<T> {
    match Number::parse(word)? {
        Number::Integer(value) => value.try_into().ok(),
        Number::Real(_) => None,
    }
}

/// The numbers of a text file, with `#` comments.
pub(crate) fn numbers(text: &str) -> Result<Vec<Number>> {
    let mut tokens = Tokens::new(text);
    let mut numbers = Vec::new();
    while tokens.skip_to_word() {
        numbers.push(tokens.number()?);
    }
    Ok(numbers)
}

/// The start of some text from the script, escaped and in backticks, for a message.
pub(crate) fn quoted(text: &str) -> String {
    let shown: String = text.chars().take(60).flat_map(char::escape_debug).collect();
    format!("`{shown}`")
}

fn is_blank(c: char) -> bool {
    c != '\n' && (c.is_whitespace() || c == ',')
}

fn unclosed(opening: Line) -> Error {
    opening.error("this block has no END")
}
