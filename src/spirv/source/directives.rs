//! Hides from naga the `enable` and `requires` entries that it refuses although their features work.

use super::tokens::{Token, tokenize};

/// Each directive, and an extension that it may list.
const HIDDEN: [(&str, &str); 3] =
    [("enable", "subgroups"), ("requires", "subgroup_id"), ("requires", "unrestricted_pointer_parameters")];

/// Overwrites those entries with spaces, so that every other token keeps its place in messages.
pub(super) fn hide_refused_extensions(text: &str) -> String {
    let mut edited = text.to_owned();
    let mut blank = |tokens: &[Token<'_>]| {
        for token in tokens {
            edited.replace_range(token.bytes(), &" ".repeat(token.text.len()));
        }
    };
    for statement in tokenize(text).split_inclusive(|token| token.text == ";") {
        let [keyword, list @ .., Token { text: ";", .. }] = statement else { continue };
        let is_hidden = |entry: &&[Token<'_>]| match entry {
            [name] | [name, Token { text: ",", .. }] => HIDDEN.contains(&(keyword.text, name.text)),
            _ => false,
        };
        // A list may end with a comma, so each entry goes with the comma that follows it.
        let entries = || list.split_inclusive(|token| token.text == ",");
        if !list.is_empty() && entries().all(|entry| is_hidden(&entry)) {
            blank(statement);
        } else {
            entries().filter(is_hidden).for_each(&mut blank);
        }
    }
    edited
}
