//! Scripts that need no tools. Those that do are in `tests/scripts`, which CI runs with `skvm amber`.

mod buffers;
mod compute;
mod expectations;
mod files;
mod syntax;
mod vkscript;

use skvm_amber::{Error, Options, Script};

/// Runs `body`, whose first line is line 2.
fn run(body: &str) -> Result<(), Error> {
    Script::parse(format!("#!amber\n{body}"))?.run(&Options::new()).result()
}

#[track_caller]
fn passes(body: &str) {
    assert_eq!(run(body), Ok(()));
}

#[track_caller]
fn fails(body: &str, message: &str) {
    let error = run(body).unwrap_err();
    assert_eq!((error.to_string().as_str(), error.is_unsupported()), (message, false));
}

#[track_caller]
fn skips(body: &str, message: &str) {
    let error = run(body).unwrap_err();
    assert_eq!((error.to_string().as_str(), error.is_unsupported()), (message, true));
}
