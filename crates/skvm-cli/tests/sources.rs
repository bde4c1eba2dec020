//! No mutation of a source makes the code that rewrites it panic, move a line, or break what compiled before.

#![expect(dead_code, reason = "the command uses more of these modules")]

#[path = "../../skvm-source/src/includes.rs"]
mod includes;
#[path = "../../skvm-source/src/lexer.rs"]
mod lexer;
#[path = "../src/shader/shadertoy/names.rs"]
mod names;
#[path = "../../skvm-source/src/text.rs"]
mod text;
#[path = "../src/shader/shadertoy/zeroing.rs"]
mod zeroing;

#[path = "../src/shader"]
mod shader {
    pub mod words;
}

use std::path::{Path, PathBuf};

use skvm::spirv::{Module, ShaderStage, Source};
use skvm_fuzz::text::mutant;
use skvm_fuzz::{Fuzzer, corpus};

use crate::text::decode_text;

/// A local variable in each place where one can be declared.
const LOCALS: &str = "#define TWICE(x) ((x) + \\
    (x))
struct S { float m; int n[2]; };
float g, h[2];
float f(float p, int q) { float b = p, c, a[2]; S s, t[3]; a[1] += b; return a[1] + c + s.m + t[q].m; }
void main() {
    highp vec2 u, v = vec2(1, 2); /* vec3 w; */
    for (int i, j = 2; i < j; i++) { mat2 m; float[2] k; u += TWICE(m[0]) + k[i]; }
    if (u.x > 0.) { int n; g = f(v.y, n); } else { uint o; }
    switch (int(g)) { case 0: bool z; break; default: break; }
    do { const float e = 1.; vec4 r, l [ 2 ] ; h[0] = r.x + e; } while (false); // float y;
}";

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn glsl_files() -> Vec<Vec<u8>> {
    let folders = ["crates/skvm-cli/tests/glslang", "examples/shaders"].map(in_repository);
    ["glsl", "comp"].map(|extension| corpus(&folders, extension)).concat()
}

fn line_count(text: &str) -> usize {
    text.split('\n').count()
}

#[test]
fn rewriting_for_shadertoy_keeps_every_line() {
    let seeds = [glsl_files(), vec![LOCALS.into()]].concat();
    Fuzzer { inputs: 2000, least_accepted: 0.05, mebibytes: 256 }.run(
        |random| mutant(&seeds, random),
        |input, _| {
            let source = decode_text(input);
            let hidden = names::hide(&source);
            assert_eq!(names::restore(&hidden), names::restore(&source));
            let initialized = zeroing::initialize_locals(&hidden);
            assert_eq!(line_count(&initialized), line_count(&source));
            initialized != hidden
        },
    );
}

#[test]
fn what_compiles_still_does_with_its_locals_zeroed() {
    let compile = |text: &str| Source::glsl(text, ShaderStage::Fragment).to_spirv();
    compile(LOCALS).unwrap();
    Fuzzer { inputs: 300, least_accepted: 0.02, mebibytes: 3072 }.run(
        |random| mutant(&[LOCALS], random),
        |input, _| {
            let source = decode_text(input);
            compile(&source).map(|_| compile(&zeroing::initialize_locals(&source)).unwrap()).is_ok()
        },
    );
}

#[test]
fn resolving_includes_keeps_the_lines_after_the_version() {
    let (seeds, folder) = (glsl_files(), in_repository("crates/skvm-cli/tests/glslang"));
    Fuzzer { inputs: 1000, least_accepted: 0.02, mebibytes: 256 }.run(
        |random| mutant(&seeds, random),
        |input, _| {
            let source = decode_text(input);
            let resolved = includes::resolve(&source, Some(&folder), &[folder.join("library")]);
            // It adds an `#extension` and a `#line`, and moves what follows the version to a line of its own.
            assert!(resolved.text == source || line_count(&resolved.text) == line_count(&source) + 3);
            !resolved.copies.is_empty()
        },
    );
}

#[test]
fn wgsl_becomes_spirv_or_names_one_of_its_lines() {
    let seeds = corpus(&["benches/programs", "examples/shaders", "tests/engine"].map(in_repository), "wgsl");
    Fuzzer { inputs: 200, least_accepted: 0.02, mebibytes: 3072 }.run(
        |random| mutant(&seeds, random),
        |input, _| {
            let source = decode_text(input);
            let words = Source::wgsl(&source).set_missing(1).to_spirv().inspect_err(|error| {
                assert!(error.line().is_none_or(|line| (1..=line_count(&source)).contains(&(line as usize))));
            });
            words.map(|words| Module::from_words(&words).unwrap()).is_ok()
        },
    );
}
