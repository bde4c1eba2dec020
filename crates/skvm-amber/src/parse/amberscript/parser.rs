//! The parser's state. Each sibling module adds the methods for one family of statements.

use crate::error::Result;
use crate::layout::ElementLayout;
use crate::limits::CopyBudget;
use crate::script::Script;
use crate::script::table::Table;
use crate::tokens::Tokens;

pub(super) struct Parser<'a> {
    pub tokens: Tokens<'a>,
    pub script: Script,
    pub structs: Table<Struct>,
    pub virtual_files: Table<&'a str>,
    budget: CopyBudget,
}

/// A struct's layout under each packing, since every buffer chooses its own.
pub(super) struct Struct {
    pub std140: ElementLayout,
    pub std430: ElementLayout,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str) -> Self {
        Parser {
            tokens: Tokens::new(text),
            script: Script::default(),
            structs: Table::default(),
            virtual_files: Table::default(),
            budget: CopyBudget::default(),
        }
    }

    /// Counts the bytes of an earlier declaration that the current statement copies or searches.
    pub fn charge(&mut self, bytes: usize) -> Result<()> {
        self.budget.charge(bytes, self.tokens.line())
    }

    /// Refuses the next word by name if it is one of `words`.
    pub fn refuse(&self, words: &[&str], what: &str) -> Result<()> {
        match self.tokens.peek() {
            Some(word) if words.contains(&word) => {
                Err(self.tokens.line().unsupported(format!("{word} {what}")))
            }
            _ => Ok(()),
        }
    }
}
