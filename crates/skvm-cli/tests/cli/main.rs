//! The command as a user runs it. `PATH` is empty, so nothing here needs glslang.

mod data;
mod dump;
mod endings;
mod outputs;
mod pictures;
mod races;
mod sanitizer;
mod shadertoy;
mod sources;
mod tools;
#[cfg(target_os = "linux")]
mod vulkan;
#[cfg(windows)]
mod vulkan_on_windows;
mod wgsl;

use std::path::PathBuf;
use std::process::Command;

/// Lets later children receive signals that this process was started ignoring, as a background job is. A child
/// inherits an ignored signal, but not a handler.
#[cfg(unix)]
fn stop_ignoring_signals() {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        let always = std::sync::Arc::new(true.into());
        signal_hook::flag::register_conditional_default(signal, always).unwrap();
    }
}

/// A scratch directory to run the command in.
struct Folder(tempfile::TempDir);

#[derive(Debug)]
struct Outcome {
    code: i32,
    out: String,
    err: String,
}

impl Folder {
    fn with(name: &str, contents: impl AsRef<[u8]>) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        folder.write(name, contents);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// Arguments are split at spaces; `␣` is a space within one.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_skvm"));
        command.args(arguments.split(' ').map(|word| word.replace('␣', " ")));
        command.current_dir(&self.0).env("PATH", "");
        command
    }

    fn skvm(&self, arguments: &str) -> Outcome {
        let output = self.command(arguments).output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Outcome { code: output.status.code().unwrap(), out, err }
    }

    #[track_caller]
    fn succeeds(&self, arguments: &str) -> String {
        let outcome = self.skvm(arguments);
        assert_eq!((outcome.code, outcome.err.as_str()), (0, ""));
        outcome.out
    }

    /// As `succeeds`, for GLSL.
    #[track_caller]
    fn warns_of_naga(&self, arguments: &str) -> String {
        let outcome = self.skvm(arguments);
        let has_warning =
            ["warning: ", "`&&`", "glslang-tools"].iter().all(|part| outcome.err.contains(part));
        assert!(outcome.code == 0 && has_warning, "{outcome:?}");
        outcome.out
    }

    #[track_caller]
    fn exits(&self, code: i32, arguments: &str, message: &str) {
        let outcome = self.skvm(arguments);
        assert!(outcome.code == code && outcome.err.contains(message), "{outcome:?}");
    }

    #[track_caller]
    fn fails(&self, arguments: &str, message: &str) {
        self.exits(1, arguments, message);
    }
}
