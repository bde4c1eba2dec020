//! Gives local variables the zero that WebGL promises, each time that their declaration is reached.
//!
//! In SPIR-V a variable is declared once for its function, so one that is declared in a loop would keep its value
//! from the last pass. Here `float a, b = 1.;` becomes `float zero, a = zero, b = 1.;`. Nothing writes `zero`, and
//! skvm starts every variable as zero, so this works for any type without spelling out a value of it.

use std::collections::HashSet;

use skvm_source::{Token, tokenize};

use super::names::VALUE_TYPES;

/// Each token stays on its line.
pub fn initialize_locals(text: &str) -> String {
    let mut tokens = tokenize(text);
    tokens.retain(|token| token.position_in_directive.is_none());
    let (mut edited, mut copied) = (String::new(), 0);
    for (index, Local { declarator, repeatable_type }) in
        uninitialized_locals(&tokens).into_iter().enumerate()
    {
        let (start, end) = (declarator[0].start, declarator[declarator.len() - 1].end());
        let zero = format!("shadertoy_zero{index}");
        let lengths = Vec::from_iter(declarator[1..].iter().map(|token| token.text)).concat();
        // naga applies an array's length to the rest of its list too, so an array's `zero` ends its statement.
        let separator = match repeatable_type {
            Some(ty) if !lengths.is_empty() => format!("; {ty}"),
            _ => ",".to_owned(),
        };
        edited +=
            &format!("{}{zero}{lengths}{separator} {} = {zero}", &text[copied..start], &text[start..end]);
        copied = end;
    }
    edited + &text[copied..]
}

/// A local variable with no initializer.
struct Local<'t, 'a> {
    /// Its name and any array lengths.
    declarator: &'t [Token<'a>],
    /// Its type, if that is one word and its statement can be split in two, which that of a `for` can't.
    repeatable_type: Option<&'a str>,
}

fn uninitialized_locals<'t, 'a>(tokens: &'t [Token<'a>]) -> Vec<Local<'t, 'a>> {
    let text_at = |index: usize| tokens.get(index).map_or("", |token| token.text);
    let mut types: HashSet<&str> = VALUE_TYPES.split_whitespace().collect();
    let (mut found, mut index, mut function_end) = (Vec::new(), 0, 0);
    while index < tokens.len() {
        let is_local = index < function_end;
        index = match text_at(index) {
            ")" if !is_local && text_at(index + 1) == "{" => {
                function_end = after_brackets(tokens, index + 1);
                index + 1
            }
            "struct" => {
                let is_named = text_at(index + 1) != "{";
                if is_named {
                    types.insert(text_at(index + 1));
                }
                let end = after_brackets(tokens, index + 1 + usize::from(is_named));
                if is_local { read_declarators(tokens, end, None, &mut found) } else { end }
            }
            name if is_local && types.contains(name) => {
                let is_repeatable =
                    matches!(text_at(index - 1), "{" | "}" | ";") && text_at(index + 1) != "[";
                let first = after_lengths(tokens, index + 1);
                read_declarators(tokens, first, is_repeatable.then_some(name), &mut found)
            }
            _ => index + 1,
        };
    }
    found
}

/// Reads a list such as `a, b[2] = c`, if one starts at `index`. Returns where it ends.
fn read_declarators<'t, 'a>(
    tokens: &'t [Token<'a>],
    mut index: usize,
    repeatable_type: Option<&'a str>,
    uninitialized: &mut Vec<Local<'t, 'a>>,
) -> usize {
    let text_at = |index: usize| tokens.get(index).map_or("", |token| token.text);
    while tokens.get(index).is_some_and(Token::is_name) {
        let mut end = after_lengths(tokens, index + 1);
        match text_at(end) {
            "," | ";" => uninitialized.push(Local { declarator: &tokens[index..end], repeatable_type }),
            "=" => {
                while !matches!(text_at(end), "," | ";" | ")" | "") {
                    end = after_brackets(tokens, end);
                }
            }
            _ => {}
        }
        if text_at(end) != "," {
            return end;
        }
        index = end + 1;
    }
    index
}

/// Skips any `[…]` at `index`.
fn after_lengths(tokens: &[Token<'_>], mut index: usize) -> usize {
    while tokens.get(index).is_some_and(|token| token.text == "[") {
        index = after_brackets(tokens, index);
    }
    index
}

/// Skips the token at `index`, and if that opens brackets, everything up to their end.
fn after_brackets(tokens: &[Token<'_>], index: usize) -> usize {
    let mut depth = 0;
    for (position, token) in tokens.iter().enumerate().skip(index) {
        match token.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
        if depth <= 0 {
            return position + 1;
        }
    }
    tokens.len()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_locals_with_no_initializer_change() {
        let text = "float g; struct S { int m, n; }; S f(float p, int q) { \
                    for (highp float i, j = max(p, g), k[2];;) { S[3] s; struct T { int u; } t; x = float(q), y; } }";
        let expected = "float g; struct S { int m, n; }; S f(float p, int q) { \
                        for (highp float Z0, i = Z0, j = max(p, g), Z1[2], k[2] = Z1;;) { S[3] Z2, s = Z2; \
                        struct T { int u; } Z3, t = Z3; x = float(q), y; } }";
        assert_eq!(super::initialize_locals(text).replace("shadertoy_zero", "Z"), expected);
    }
}
