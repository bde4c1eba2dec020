//! Runs naga on a thread of its own, so that neither a panic nor deep recursion in it ends the process.
//!
//! naga recurses once for each operator in a chain such as `a + b + c`, and for much else. A stack overflow can't
//! be caught, so the depth is bounded from the tokens beforehand, and the thread gets a stack to match.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{io, thread};

use super::error::SourceError;
use super::tokens::is_in_word;

/// The name by which a panic hook can tell that a panic will become an error.
const THREAD_NAME: &str = "naga";

/// A deeper source is refused. This keeps the stack that it can ask for near 1 GiB.
const MAX_DEPTH: usize = 1 << 14;

// These sizes cover an unoptimized build. They reserve address space, and only the pages in use take memory.
const BASE_BYTES: usize = 16 << 20;
const BYTES_PER_LEVEL: usize = 64 << 10;
const BYTES_PER_STATEMENT: usize = 4 << 10;

/// Calls `work` with a stack of this size.
pub(super) fn run<T: Send>(
    stack_bytes: usize,
    work: impl Fn() -> Result<T, SourceError> + Sync,
) -> Result<T, SourceError> {
    let builder = thread::Builder::new().name(THREAD_NAME.to_owned()).stack_size(stack_bytes);
    let outcome = thread::scope(|scope| match builder.spawn_scoped(scope, &work) {
        Ok(thread) => thread.join(),
        // WebAssembly has no threads.
        Err(cause) if cause.kind() == io::ErrorKind::Unsupported => catch_unwind(AssertUnwindSafe(&work)),
        Err(cause) => Ok(Err(SourceError::unlocated(format!("can't start a thread for naga: {cause}")))),
    });
    outcome.unwrap_or_else(|payload| {
        Err(SourceError::unlocated(format!("naga failed on this source: {}", panic_message(&*payload))))
    })
}

fn panic_message(payload: &(dyn Any + Send)) -> &str {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    formatted.or(payload.downcast_ref::<&str>().copied()).unwrap_or("it gave no reason")
}

/// A pair of brackets that is still open.
#[derive(Clone, Copy, Default)]
struct Brackets {
    /// The depth at which each statement or list item inside them starts.
    base: usize,
    /// The greatest depth of those that have ended.
    peak: usize,
}

/// The stack that naga may need for these tokens of `text`. Each comes with its offset.
///
/// An operator or an opening bracket adds a level until its statement or list item ends. Statements count too,
/// because a declaration can refer to the one before it.
pub(super) fn size_for<'a>(
    tokens: impl Iterator<Item = (&'a str, usize)>,
    text: &str,
) -> Result<usize, SourceError> {
    let (mut enclosing, mut innermost) = (Vec::new(), Brackets::default());
    let (mut depth, mut deepest, mut statements) = (0, 0, 0usize);
    let mut tokens = tokens.peekable();
    while let Some((token, offset)) = tokens.next() {
        match token {
            "(" | "[" | "{" => {
                depth += 1;
                enclosing.push(std::mem::replace(&mut innermost, Brackets { base: depth, peak: depth }));
            }
            ")" | "]" | "}" => {
                depth = if token == "}" { innermost.base } else { depth.max(innermost.peak) };
                innermost = enclosing.pop().unwrap_or_default();
            }
            "," | ";" => {}
            _ if token == "do" || !token.starts_with(is_in_word) => depth += 1,
            _ => {}
        }
        if matches!(token, "," | ";" | "}") && tokens.peek().is_none_or(|&(next, _)| next != "else") {
            statements += usize::from(token != ",");
            innermost.peak = innermost.peak.max(depth);
            depth = innermost.base;
        }
        deepest = deepest.max(depth);
        if depth > MAX_DEPTH {
            let line = text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
            return Err(too_deep().on_line(line as u32));
        }
    }
    Ok(bytes_for(deepest, statements))
}

/// The stack that naga may need for GLSL, whose macros must be expanded to tell.
#[cfg(feature = "glsl")]
pub(super) fn size_for_glsl(text: &str, defines: &[(&str, &str)]) -> Result<usize, SourceError> {
    use pp_rs::token::{Punct, TokenValue};

    /// Macros that expand to more tokens than this are refused.
    const MAX_TOKENS: usize = 1 << 22;

    let preprocessor_bytes = size_for_preprocessor(text)?;
    let parser_bytes = run(preprocessor_bytes, || {
        let mut preprocessor = pp_rs::pp::Preprocessor::new(text);
        for (name, value) in defines {
            let malformed =
                |_| SourceError::unlocated(format!("the value of the macro `{name}` is malformed"));
            preprocessor.add_define(name, value).map_err(malformed)?;
        }
        // naga reports the preprocessor's errors.
        let tokens = preprocessor.by_ref().take(MAX_TOKENS).flatten().map(|token| {
            let spelling = match token.value {
                TokenValue::Punct(Punct::LeftParen | Punct::LeftBracket) => "(",
                TokenValue::Punct(Punct::RightParen | Punct::RightBracket) => ")",
                TokenValue::Punct(Punct::LeftBrace) => "{",
                TokenValue::Punct(Punct::RightBrace) => "}",
                TokenValue::Punct(Punct::Comma) => ",",
                TokenValue::Punct(Punct::Semicolon) => ";",
                TokenValue::Punct(_) => "+",
                TokenValue::Ident(word) if word == "do" => "do",
                TokenValue::Ident(word) if word == "else" => "else",
                _ => "word",
            };
            (spelling, token.location.start as usize)
        });
        let bytes = size_for(tokens, text)?;
        match preprocessor.next() {
            Some(Ok(_)) => {
                Err(SourceError::unlocated(format!("it expands to more than {MAX_TOKENS} tokens")))
            }
            _ => Ok(bytes),
        }
    })?;
    Ok(parser_bytes.saturating_add(preprocessor_bytes))
}

/// The preprocessor recurses for each operator of an `#if`, each nested call and each macro that uses another.
#[cfg(feature = "glsl")]
fn size_for_preprocessor(text: &str) -> Result<usize, SourceError> {
    let (mut deepest_condition, mut nesting, mut deepest_nesting) = (0, 0usize, 0);
    for line in text.replace("\\\r\n", "").replace("\\\n", "").lines() {
        if line.contains('#') && line.contains("if") {
            deepest_condition = deepest_condition.max(line.matches(['(', '!', '~', '+', '-']).count());
        }
        for bracket in line.matches(['(', ')']) {
            nesting = if bracket == "(" { nesting + 1 } else { nesting.saturating_sub(1) };
            deepest_nesting = deepest_nesting.max(nesting);
        }
    }
    let depth = deepest_condition.max(deepest_nesting);
    if depth > MAX_DEPTH {
        return Err(too_deep());
    }
    Ok(bytes_for(depth, text.matches('#').count()))
}

fn bytes_for(depth: usize, statements: usize) -> usize {
    statements.saturating_mul(BYTES_PER_STATEMENT).saturating_add(BASE_BYTES + depth * BYTES_PER_LEVEL)
}

fn too_deep() -> SourceError {
    SourceError::unlocated(format!(
        "a statement nests or chains more than {MAX_DEPTH} operators and brackets"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error_with_its_message() {
        let error = run::<()>(BASE_BYTES, || panic!("expression {} is not cached", 7)).unwrap_err();
        assert_eq!(error.to_string(), "naga failed on this source: expression 7 is not cached");
    }
}
