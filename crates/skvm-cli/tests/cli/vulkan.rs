//! `skvm vulkan`, with an empty file in place of the driver. The tests of `skvm-wgpu` run it with the real one.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, Output};

/// A folder with the command, the driver and a cache. Its name needs escaping in JSON.
struct Installation(tempfile::TempDir);

impl Installation {
    fn new() -> Installation {
        let folder = tempfile::Builder::new().prefix("a \"b\" \\ é").tempdir_in(env!("CARGO_TARGET_TMPDIR"));
        let installation = Installation(folder.unwrap());
        fs::hard_link(env!("CARGO_BIN_EXE_skvm"), installation.path("skvm")).unwrap();
        fs::write(installation.path("libskvm_vulkan.so"), "").unwrap();
        installation
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(self.path("skvm"));
        command.arg("vulkan").args(arguments).env_clear().env("XDG_CACHE_HOME", self.path("cache"));
        command
    }

    fn run(&self, arguments: &[&str]) -> Output {
        self.command(arguments).output().unwrap()
    }
}

#[track_caller]
fn stdout(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
}

#[track_caller]
fn assert_exits(output: Output, code: i32, message: &str) {
    let has_message = String::from_utf8_lossy(&output.stderr).contains(message);
    assert!(output.status.code() == Some(code) && has_message && output.stdout.is_empty(), "{output:?}");
}

#[test]
fn the_manifest_is_private_stable_and_names_the_library() {
    let skvm = Installation::new();
    let path = stdout(&mut skvm.command(&["--print-manifest"]));
    let text = fs::read_to_string(&path).unwrap();
    let manifest: serde_json::Value = serde_json::from_str(&text).unwrap();
    assert_eq!(manifest["ICD"]["library_path"], skvm.path("libskvm_vulkan.so").to_str().unwrap());
    for private in [PathBuf::from(&path), skvm.path("cache/skvm")] {
        assert_eq!(fs::metadata(private).unwrap().permissions().mode() & 0o077, 0);
    }

    fs::write(&path, "damaged").unwrap();
    assert_eq!(stdout(&mut skvm.command(&["--print-manifest"])), path);
    assert_eq!(fs::read_to_string(&path).unwrap(), text);
    assert_eq!(skvm.path("cache/skvm").read_dir().unwrap().count(), 1);

    let other = Installation::new();
    assert_ne!(stdout(other.command(&["--print-manifest"]).env("XDG_CACHE_HOME", skvm.path("cache"))), path);
    assert_eq!(fs::read_to_string(&path).unwrap(), text);
}

#[test]
fn the_program_sees_only_this_driver() {
    let skvm = Installation::new();
    let manifest = stdout(&mut skvm.command(&["--print-manifest"]));
    let variables = |flags: &[&str]| {
        let mut command = skvm.command(&[flags, &["--", "/usr/bin/env"]].concat());
        command.env("VK_DRIVER_FILES", "other.json").env("VK_ADD_DRIVER_FILES", "more.json");
        command.env("WGPU_BACKEND", "gl").env("SKVM_VULKAN_THREADS", "7");
        let mut lines = Vec::from_iter(stdout(&mut command).lines().map(str::to_owned));
        lines.retain(|line| !line.starts_with("XDG_"));
        lines.sort();
        lines.join("\n")
    };
    let always = format!(
        "VK_DRIVER_FILES={manifest}\nVK_ICD_FILENAMES={manifest}\nWGPU_ALLOW_UNDERLYING_NONCOMPLIANT_ADAPTER=1\n\
         WGPU_BACKEND=vulkan\nWGPU_BACKEND_TYPE=Vulkan"
    );
    assert_eq!(variables(&[]), format!("SKVM_VULKAN_THREADS=7\n{always}"));
    assert_eq!(
        variables(&["--api", "1.1", "--threads", "2", "--time-limit", "0.5"]),
        format!("SKVM_VULKAN_API=1.1\nSKVM_VULKAN_THREADS=2\nSKVM_VULKAN_TIME_LIMIT=0.5\n{always}")
    );
}

#[test]
fn arguments_and_endings_are_passed_on() {
    let skvm = Installation::new();
    let echo = ["/bin/sh", "-c", "printf '[%s]' \"$@\"", "sh", "--threads", "", "a b", "--"];
    assert_eq!(stdout(&mut skvm.command(&echo)), "[--threads][][a b][--]");
    assert_exits(skvm.run(&["--", "/bin/sh", "-c", "echo oops >&2; exit 42"]), 42, "oops");
    assert_eq!(skvm.run(&["--", "/bin/sh", "-c", "kill -TERM $$"]).status.signal(), Some(15));
    assert_exits(skvm.run(&["--", "./absent"]), 127, "can't run ./absent");
    assert_exits(skvm.run(&["--", skvm.path("libskvm_vulkan.so").to_str().unwrap()]), 126, "can't run");
}

#[test]
fn wrong_usage_runs_nothing() {
    let skvm = Installation::new();
    assert_exits(skvm.run(&[]), 2, "COMMAND");
    assert_exits(skvm.run(&["--api", "2.0", "--", "/usr/bin/env"]), 2, "1.1");
    assert_exits(skvm.run(&["--time-limit", "0", "--", "/usr/bin/env"]), 2, "positive");
    assert_exits(skvm.run(&["--print-manifest", "--", "/usr/bin/env"]), 2, "cannot be used with");
}

#[test]
fn what_is_missing_is_explained() {
    let skvm = Installation::new();
    fs::write(skvm.path("cache"), "not a folder").unwrap();
    assert_exits(skvm.run(&["--print-manifest"]), 1, "XDG_CACHE_HOME");
    fs::remove_file(skvm.path("libskvm_vulkan.so")).unwrap();
    assert_exits(skvm.run(&["--", "/usr/bin/env"]), 1, "cargo build --release -p skvm-vulkan");
}

/// Runs a script under `--sanitize`. Its function `report` adds a record to the file of reports, as the driver does.
fn sanitize(skvm: &Installation, flags: &[&str], script: &str) -> (Option<i32>, String) {
    let script = format!("report() {{ printf '%s\\0' \"$1\" >> \"$SKVM_VULKAN_REPORTS\"; }}; {script}");
    let output = skvm.run(&[&["--sanitize"], flags, &["--", "/bin/sh", "-c", &script]].concat());
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[test]
fn findings_are_shown_once_and_fail_the_command() {
    let skvm = Installation::new();
    let check = |script: &str, code: i32, expected: &str| {
        let found = sanitize(&skvm, &[], &format!("report 'sanitized 1 '; {script}"));
        assert_eq!(found, (Some(code), expected.to_owned()), "{script}");
    };
    let finding = "report 'finding 2 error: a race\n  here'";
    let shown = "error: a race\n  here\nskvm: 1 finding in 1 shader\n";
    check("report 'suppressed 2 '", 0, "skvm: 0 findings in 1 shader; 1 suppressed\n");
    check("report 'note 2 note: this'", 0, "note: this\nskvm: 0 findings in 1 shader\n");
    check(&format!("{finding}; ({finding})"), 1, shown);
    check(&format!("{finding}; exit 42"), 42, shown);
    check(&format!("{finding}; kill -KILL $$"), 137, shown);
    check(
        "report 'unchecked 2 too big'",
        1,
        "too big\nskvm: 0 findings in 1 shader; 1 shader couldn't be sanitized\n",
    );
    // This process reports only once the program has ended and been collected.
    check(&format!("(while kill -0 $$ 2>&-; do :; done; /bin/sleep 0.1; {finding}) &"), 1, shown);
}

#[test]
fn sanitizing_nothing_gets_a_warning() {
    let skvm = Installation::new();
    let (code, output) = sanitize(&skvm, &[], "");
    assert!(code == Some(0) && output.contains("warning: no shader was sanitized"), "{output}");
    assert_exits(skvm.run(&["--sanitize", "--", "./absent"]), 127, "can't run ./absent");
}

#[test]
fn a_sanitized_program_is_passed_sigterm() {
    // The script signals the command, and exits with 7 only if the signal comes back.
    let script = "trap 'exit 7' TERM; kill -TERM $PPID; while kill -0 $PPID; do /bin/sleep 0.05; done";
    assert_eq!(sanitize(&Installation::new(), &[], script).0, Some(7));
}

#[test]
fn the_debugging_flags_reach_the_driver() {
    let skvm = Installation::new();
    let [known, shaders] = ["known", "new/shaders"].map(|name| skvm.path(name).to_str().unwrap().to_owned());
    fs::write(&known, "all:blur\n").unwrap();
    let flags =
        ["--suppress", "race:*", "--suppressions", &known, "--printf", "off", "--dump-shaders", &shaders];
    let script = r#"/bin/cat "$SKVM_VULKAN_SUPPRESSIONS"
        printf '%s\n' "$SKVM_VULKAN_SANITIZE $WGPU_DEBUG $SKVM_VULKAN_PRINTF $SKVM_VULKAN_DUMP_SHADERS""#;
    let (_, output) = sanitize(&skvm, &flags, script);
    assert!(output.starts_with(&format!("race:*\nall:blur\n1 true off {shaders}\n")), "{output}");
    assert!(skvm.path("new/shaders").is_dir());

    assert_exits(skvm.run(&["--dump-shaders", &known, "--", "/usr/bin/env"]), 1, "can't create the folder");
    fs::write(&known, "blur\n").unwrap();
    assert_exits(skvm.run(&["--sanitize", "--suppressions", &known, "--", "/usr/bin/env"]), 1, "known:1: ");
}
