//! The command as a user runs it. `PATH` is empty, so nothing here needs glslang.

mod data;
mod endings;
mod pictures;
mod races;
mod sanitizer;
mod sources;

use std::path::PathBuf;
use std::process::Command;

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
