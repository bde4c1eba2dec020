//! Resolves `#include` as glslc does.
//!
//! glslang needs an `#extension` line before it includes anything, doesn't search for `<name>`, and reads only
//! plain UTF-8. So it is given a decoded copy of each included file under a numbered name, and each `#include` is
//! rewritten to that name. A `#line` at the top of each copy restores the file's own name in messages and debug
//! information. Conditions and include guards are still glslang's job.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::lexer::{Token, directives, tokenize};
use crate::text::decode_text;

/// A source whose `#include`s name copies.
pub(crate) struct Resolved {
    pub text: String,
    /// The name and the text of each copy.
    pub copies: Vec<(String, String)>,
}

/// A file that some `#include` names, whether or not an `#if` hides that line.
#[derive(Clone)]
struct Included {
    path: PathBuf,
    /// Where its own `#include "name"` looks first: its directory, then those of the files that included it.
    local_directories: Vec<PathBuf>,
}

struct Resolver<'a> {
    search_path: &'a [PathBuf],
    files: Vec<Included>,
    /// The index in `files` of each canonical path.
    indices: HashMap<PathBuf, usize>,
}

/// `"name"` is looked for in `directory`, which holds the source, then in `search_path`, then in the working
/// directory. `<name>` is looked for only in `search_path`.
pub(crate) fn resolve(text: &str, directory: Option<&Path>, search_path: &[PathBuf]) -> Resolved {
    let tokens = tokenize(text);
    let version = directives(&tokens, "version").next();
    let (Some(version), Some(_)) = (version, directives(&tokens, "include").next()) else {
        return Resolved { text: text.to_owned(), copies: Vec::new() };
    };
    // Before version 330, `#line N` numbers the directive's own line and not the next one.
    let is_old = version.get(2).is_some_and(|number| matches!(number.text, "140" | "150"));
    let line_directive = |next_line: usize| format!("#line {}", next_line - usize::from(is_old));

    let version_end = version[version.len() - 1].end();
    let (head, body) = text.split_at(version_end);
    // The two extensions that add `#include` exclude each other.
    let has_other = tokens.iter().any(|token| token.text == "GL_ARB_shading_language_include");
    let extension = if has_other { "" } else { "#extension GL_GOOGLE_include_directive : enable" };
    let line = line_directive(head.matches('\n').count() + 1);

    let mut resolver = Resolver { search_path, files: Vec::new(), indices: HashMap::new() };
    let directory = directory.map(|path| if path.as_os_str().is_empty() { Path::new(".") } else { path });
    let body = resolver.rewrite(body, &Vec::from_iter(directory.map(Path::to_owned)));
    let mut copies = Vec::new();
    while let Some(Included { path, local_directories }) = resolver.files.get(copies.len()).cloned() {
        let text = match fs::read(&path) {
            Ok(bytes) => resolver.rewrite(&decode_text(&bytes), &local_directories),
            Err(cause) => format!("#error this file is unreadable: {}", cause.kind()),
        };
        let name = path.display().to_string().replace(['"', '\n'], "?");
        copies.push((copy_name(copies.len()), format!("{} \"{name}\"\n{text}\n", line_directive(1))));
    }
    Resolved { text: format!("{head}\n{extension}\n{line}\n{body}"), copies }
}

fn copy_name(index: usize) -> String {
    format!("included-{index}")
}

impl Resolver<'_> {
    /// Renames each included file that exists. glslang reports the others, unless an `#if` hides them.
    fn rewrite(&mut self, text: &str, local_directories: &[PathBuf]) -> String {
        let (mut rewritten, mut copied) = (String::new(), 0);
        let tokens = tokenize(text);
        for directive in directives(&tokens, "include") {
            let Some(quoted) = quoted_name(text, directive) else { continue };
            if let Some(index) = self.find(quoted, local_directories) {
                rewritten += &format!("{}\"{}\"", &text[copied..directive[2].start], copy_name(index));
                copied = directive[2].start + quoted.len();
            }
        }
        rewritten + &text[copied..]
    }

    /// The index in `files` of the file that `"name"` or `<name>` refers to.
    fn find(&mut self, quoted: &str, local_directories: &[PathBuf]) -> Option<usize> {
        // glslang takes Windows's separator on every system.
        let name = quoted[1..quoted.len() - 1].replace('\\', "/");
        let directories = match quoted.starts_with('"') {
            true => [local_directories, self.search_path, &[PathBuf::from(".")]].concat(),
            false => self.search_path.to_vec(),
        };
        let path = directories.iter().map(|directory| directory.join(&name)).find(|path| path.is_file())?;
        let own_directory = path.parent()?.to_owned();
        let index = self.indices.entry(fs::canonicalize(&path).ok()?).or_insert_with(|| {
            let local_directories = [&[own_directory], local_directories].concat();
            self.files.push(Included { path, local_directories });
            self.files.len() - 1
        });
        Some(*index)
    }
}

/// The `"name"` or `<name>` of an `#include`.
fn quoted_name<'a>(text: &'a str, directive: &[Token<'_>]) -> Option<&'a str> {
    let line = text[directive.get(2)?.start..].lines().next()?;
    let closer = match line.chars().next()? {
        '"' => '"',
        '<' => '>',
        _ => return None,
    };
    Some(&line[..line[1..].find(closer)? + 2])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_file_is_decoded_and_copied_once() {
        let root = tempfile::tempdir().unwrap();
        let library = root.path().join("library");
        fs::create_dir(&library).unwrap();
        fs::write(library.join("a.h"), "\u{feff}#include \"b.h\"\r\n").unwrap();
        fs::write(library.join("b.h"), "#include <a.h>").unwrap();
        fs::write(root.path().join("b.h"), "the includer's own directory comes first").unwrap();

        let text = "// #include <b.h>\n#version 450 // note\n#include <a.h>\n#include \"absent.h\"";
        let resolved = resolve(text, Some(root.path()), std::slice::from_ref(&library));
        let expected = "// #include <b.h>\n#version 450\n#extension GL_GOOGLE_include_directive : enable\n\
                        #line 2\n // note\n#include \"included-0\"\n#include \"absent.h\"";
        assert_eq!(resolved.text, expected);
        let line = |name| format!("#line 1 \"{}\"", library.join(name).display());
        let copies = [
            ("included-0".into(), format!("{}\n#include \"included-1\"\n\n", line("a.h"))),
            ("included-1".into(), format!("{}\n#include \"included-0\"\n", line("b.h"))),
        ];
        assert_eq!(resolved.copies, copies);
    }
}
