//! A timeout or a signal while a tool runs. The tool is a script that starts a long `sleep`.
#![cfg(unix)]

use std::fs::{self, File, Permissions};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use crate::Folder;

const COMMANDS: [&str; 5] =
    ["run s.comp", "run s.spvasm", "render toy.glsl -o o.png", "check s.comp", "amber s.amber"];

fn start(arguments: &str) -> (Folder, Child) {
    start_after("", arguments)
}

/// Starts skvm from a shell that has run `setup`. Its tool and that tool's child hold the named pipe `alive` open for
/// as long as they live.
fn start_after(setup: &str, arguments: &str) -> (Folder, Child) {
    let folder = Folder::with("s.comp", "#version 450");
    folder.write("s.spvasm", "");
    folder.write("toy.glsl", "mainImage");
    let script =
        "#!amber\nSHADER compute s GLSL\n#version 450\nEND\nPIPELINE compute p\nATTACH s\nEND\nRUN p 1 1 1\n";
    folder.write("s.amber", script);
    fs::create_dir(folder.path("temporary")).unwrap();
    assert!(Command::new("mkfifo").arg(folder.path("alive")).status().unwrap().success());
    // A shell writes the scripts. If this process did, a child forked by another test could hold them open.
    let tool = "#!/bin/sh\nexec 3>\"$ALIVE\"\nPATH=$REAL_PATH sleep 600 &\nwait\n";
    for name in ["glslang", "spirv-as"] {
        let mut shell = Command::new("sh");
        shell.args(["-c", "printf %s \"$0\" >\"$1\"", tool]).arg(folder.path(name));
        assert!(shell.status().unwrap().success());
        fs::set_permissions(folder.path(name), Permissions::from_mode(0o755)).unwrap();
    }
    let mut command = Command::new("/bin/sh");
    command.args(["-c", &format!("{setup}\nexec \"$0\" {arguments}"), env!("CARGO_BIN_EXE_skvm")]);
    command.current_dir(&folder.0);
    command.env("PATH", folder.0.path()).env("REAL_PATH", std::env::var_os("PATH").unwrap());
    command.env("TMPDIR", folder.path("temporary")).env("ALIVE", folder.path("alive"));
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    (folder, child)
}

#[test]
fn a_signal_ends_the_tool_and_then_the_command() {
    crate::stop_ignoring_signals();
    let signals = [Signal::INT, Signal::TERM, Signal::HUP];
    for (arguments, signal) in COMMANDS.into_iter().zip(signals.into_iter().cycle()) {
        let (folder, mut child) = start(arguments);
        // This waits for the tool to open the other end.
        let mut alive = File::open(folder.path("alive")).unwrap();
        kill_process(Pid::from_child(&child), signal).unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(signal.as_raw()), "{arguments}");
        assert_eq!(alive.read(&mut [0]).unwrap(), 0);
        assert_eq!(fs::read_dir(folder.path("temporary")).unwrap().count(), 0);
    }
}

#[test]
fn an_ignored_signal_stays_ignored() {
    let (folder, mut child) = start_after("trap '' HUP", "run s.comp");
    let _alive = File::open(folder.path("alive")).unwrap();
    kill_process(Pid::from_child(&child), Signal::HUP).unwrap();
    // Of two pending signals the later one is delivered, so the first gets time to take effect.
    std::thread::sleep(Duration::from_millis(50));
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::TERM.as_raw()));
}

#[test]
fn a_timeout_ends_the_tool() {
    for arguments in COMMANDS {
        let (folder, child) = start(&format!("{arguments} --timeout 0.05"));
        let output = child.wait_with_output().unwrap();
        let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.code() == Some(1) && said.contains("timed out after 50ms"), "{said}");
        assert_eq!(fs::read_dir(folder.path("temporary")).unwrap().count(), 0);
    }
}
