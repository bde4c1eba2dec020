//! Runs that fail, time out, are interrupted or lose their reader. None of them harms a file.

use crate::Folder;

/// The second workgroup loops for as long as `v[0]` is zero.
const COMPUTE: &str = r#"enable wgpu_debug_printf;
    @group(0) @binding(0) var<storage, read_write> v: array<u32>;
    @compute @workgroup_size(1) fn main(@builtin(workgroup_id) id: vec3u) {
        debugPrintf("started");
        while id.x == 1 && v[0] == 0 { v[1] += 1; }
    }"#;

const RUN: &str = "run s.wgsl --groups 2 --out v=old.bin --out v=new.bin";

fn folder() -> Folder {
    let folder = Folder::with("s.wgsl", COMPUTE);
    folder.write("old.bin", "old");
    folder
}

#[track_caller]
fn is_untouched(folder: &Folder) {
    assert_eq!(folder.read("old.bin"), b"old");
    assert_eq!(std::fs::read_dir(&folder.0).unwrap().count(), 2);
}

#[test]
fn outputs_are_written_together_or_not_at_all() {
    let folder = folder();
    // The long name and the slash fail only when the others are already in place.
    for last in ["absent/b", ".", "flat.png", "old.bin", "b/", &"b".repeat(300)] {
        folder.fails(&format!("{RUN} --buffer v=1,0 --out v={last}"), last);
        is_untouched(&folder);
    }
    folder.succeeds(&format!("{RUN} --buffer v=1"));
    assert_eq!([folder.read("old.bin"), folder.read("new.bin")], [[1, 0, 0, 0]; 2]);
    assert_eq!(std::fs::read_dir(&folder.0).unwrap().count(), 3);
}

#[test]
fn a_run_times_out() {
    let (folder, message) = (folder(), "was cancelled");
    let run = format!("{RUN} --buffer v=0,0 --timeout 0.05");
    folder.fails(&run, message);
    folder.write("s.wgsl", COMPUTE.replace("debugPrintf", "//"));
    for flags in ["--backend interp", "--threads 2", "--sanitize"] {
        folder.fails(&format!("{run} {flags}"), message);
    }
    is_untouched(&folder);
}

#[test]
fn a_render_times_out() {
    let text = "@fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {
        var x = at.x; while x > 0 { x += 1; } return vec4f(x); }";
    let folder = Folder::with("s.wgsl", text);
    folder.write("old.png", "old");
    for flags in ["", " --backend interp", " --sanitize"] {
        folder.fails(&format!("render s.wgsl -o old.png --timeout 0.05{flags}"), "was cancelled");
    }
    assert_eq!(folder.read("old.png"), b"old");
}

#[test]
#[cfg(unix)]
fn an_interrupt_ends_the_run() {
    use std::io::{BufRead, BufReader};
    use std::os::unix::process::ExitStatusExt;
    use std::process::Stdio;

    crate::stop_ignoring_signals();
    let folder = folder();
    let mut child =
        folder.command(&format!("{RUN} --buffer v=0,0 --timeout 60")).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    let signal = rustix::process::Signal::INT;
    rustix::process::kill_process(rustix::process::Pid::from_child(&child), signal).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(signal.as_raw()));
    is_untouched(&folder);
}

#[test]
fn closed_output_streams_cause_no_panic() {
    let folder = folder();
    folder.write("bad.wgsl", "fn");
    let closed = || std::io::pipe().unwrap().1;
    for (arguments, code) in [
        ("run s.wgsl --buffer v=1 --print v --out v=new.bin", 0),
        ("run s.wgsl --buffer v=zeros:0 --groups 2 --sanitize --timeout 0.05", 1),
        ("run bad.wgsl", 1),
        ("check bad.wgsl", 1),
        ("dump s.wgsl", 1),
        ("completions bash", 1),
        ("run", 2),
    ] {
        let status = folder.command(arguments).stdout(closed()).stderr(closed()).status().unwrap();
        assert_eq!(status.code(), Some(code), "{arguments}");
    }
    assert_eq!(folder.read("new.bin"), [1, 0, 0, 0]);
}
