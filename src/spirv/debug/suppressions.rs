//! Findings that the user knows of, and doesn't want reported.

use std::path::Path;
use std::str::FromStr;

use super::finding::{Finding, FindingKind};
use super::location::SourceLocation;

const KINDS: [(&str, FindingKind); 4] = [
    ("out-of-bounds", FindingKind::OutOfBounds),
    ("race", FindingKind::Race),
    ("uninitialized-read", FindingKind::UninitializedRead),
    ("divergent-barrier", FindingKind::DivergentBarrier),
];

/// Rules that each suppress one kind of [`Finding`] at one place. They are parsed from lines of `KIND:PLACE`.
///
/// `KIND` is `out-of-bounds`, `race`, `uninitialized-read`, `divergent-barrier` or `all`. `PLACE` is one of these:
///
/// - `FILE:LINE`. Folders may be left off the start of `FILE`.
/// - `FILE`, for all its lines.
/// - `SHADER`: its module's [`fingerprint`](crate::spirv::fingerprint), or a name that the caller has for it.
/// - `SHADER@WORD`: the instruction at that word, for a module that has no lines.
/// - `*`, for everywhere.
///
/// A `#` at the start of a line, or after white space, starts a comment.
///
/// ```
/// use skvm::spirv::Suppressions;
///
/// assert!("out-of-bounds:scan.wgsl:12  # select() discards it".parse::<Suppressions>().is_ok());
/// assert_eq!("race:*\nrace".parse::<Suppressions>().unwrap_err().line(), 2);
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Suppressions(Vec<Rule>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Rule {
    /// `None` is every kind.
    kind: Option<FindingKind>,
    place: Place,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Place {
    Everywhere,
    Named(String),
    Line { file: String, line: u32 },
    Word { shader: String, word: usize },
}

/// A line that is not a suppression. It displays as the line's text and what is wrong with it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{text}` is not a suppression: {reason}")]
pub struct SuppressionError {
    line: usize,
    text: String,
    reason: &'static str,
}

impl SuppressionError {
    /// The number of the line, from 1.
    pub fn line(&self) -> usize {
        self.line
    }
}

impl Suppressions {
    /// Whether a rule suppresses `finding`, in a shader that goes by `names`. For a race, either side will do.
    pub fn covers(&self, finding: &Finding, names: &[&str]) -> bool {
        let rules = self.0.iter().filter(|rule| rule.kind.is_none_or(|kind| kind == finding.kind));
        rules.map(|rule| &rule.place).any(|place| {
            place.has_shader(names) || finding.parties.iter().any(|party| place.has(&party.location, names))
        })
    }

    /// Whether a rule suppresses everything in a shader that goes by `names`, which then needn't be sanitized.
    pub fn covers_shader(&self, names: &[&str]) -> bool {
        self.0.iter().any(|rule| rule.kind.is_none() && rule.place.has_shader(names))
    }
}

impl Place {
    fn has_shader(&self, names: &[&str]) -> bool {
        match self {
            Place::Everywhere => true,
            Place::Named(name) => names.contains(&name.as_str()),
            Place::Line { .. } | Place::Word { .. } => false,
        }
    }

    fn has(&self, location: &SourceLocation, names: &[&str]) -> bool {
        let line_in = |file: &str| {
            let (own, line) = location.file_and_line()?;
            Path::new(own).ends_with(file.trim_start_matches("./")).then_some(line)
        };
        match self {
            Place::Everywhere => true,
            Place::Named(name) => *name == location.module || line_in(name).is_some(),
            Place::Line { file, line } => line_in(file) == Some(*line),
            Place::Word { shader, word } => {
                *word == location.word() && (*shader == location.module || names.contains(&shader.as_str()))
            }
        }
    }
}

impl FromStr for Suppressions {
    type Err = SuppressionError;

    fn from_str(text: &str) -> Result<Self, SuppressionError> {
        let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
        let numbered = (1..).zip(lines.map(without_comment)).filter(|(_, text)| !text.is_empty());
        let rules = numbered.map(|(line, text)| {
            rule(text).map_err(|reason| SuppressionError { line, text: text.into(), reason })
        });
        rules.collect::<Result<_, _>>().map(Suppressions)
    }
}

fn without_comment(line: &str) -> &str {
    let starts_comment = |&at: &usize| line[..at].chars().next_back().is_none_or(char::is_whitespace);
    let start = line.match_indices('#').map(|(at, _)| at).find(starts_comment);
    line[..start.unwrap_or(line.len())].trim()
}

fn rule(text: &str) -> Result<Rule, &'static str> {
    let (name, rest) = text.split_once(':').ok_or("expected KIND:PLACE, such as race:blur.wgsl:12")?;
    let kind = KINDS.iter().find(|&&(known, _)| known == name.trim()).map(|&(_, kind)| kind);
    if kind.is_none() && name.trim() != "all" {
        return Err("the kinds are out-of-bounds, race, uninitialized-read, divergent-barrier and all");
    }
    Ok(Rule { kind, place: place(rest.trim())? })
}

fn place(text: &str) -> Result<Place, &'static str> {
    if text == "*" {
        return Ok(Place::Everywhere);
    }
    if text.is_empty() {
        return Err("it has no place; `*` is everywhere");
    }
    if text.contains('*') {
        return Err("`*` must be the whole place");
    }
    if let Some((shader, word)) = text.rsplit_once('@')
        && let Ok(word) = word.parse()
    {
        return Ok(Place::Word { shader: shader.into(), word });
    }
    // A name may have colons of its own, as in `blur::main` and `C:\blur.comp`.
    let has_line = |(_, line): &(&str, &str)| line.trim().chars().next().is_none_or(|c| c.is_ascii_digit());
    let Some((file, line)) = text.rsplit_once(':').filter(has_line) else {
        return Ok(Place::Named(text.into()));
    };
    match line.trim().parse() {
        _ if file.is_empty() => Err("expected a file before the line number"),
        Ok(0) | Err(_) => Err("expected one line number, from 1, after the last `:`"),
        Ok(line) => Ok(Place::Line { file: file.trim_end().into(), line }),
    }
}

impl Finding {
    /// A line for [`Suppressions`] that covers it. It names a line of source if it can, and otherwise an instruction.
    pub fn suppression(&self) -> String {
        let (kind, _) = KINDS.iter().find(|&&(_, kind)| kind == self.kind).expect("every kind has a name");
        let location = &self.parties[0].location;
        let by_line = location.file_and_line().map(|(file, line)| format!("{kind}:{file}:{line}"));
        // A file's name may be empty, or have characters that mean something else in a suppression.
        let works = |text: &String| text.parse().is_ok_and(|rules: Suppressions| rules.covers(self, &[]));
        by_line.filter(works).unwrap_or_else(|| format!("{kind}:{}@{}", location.module, location.word()))
    }
}
