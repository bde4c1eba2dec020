//! Output through links and to files that are already open.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::symlink;

use crate::Folder;

/// Writes `abcd`.
const RUN: &str = "run s.wgsl --set v=0x64636261 --out v=";

fn folder() -> Folder {
    let text = "@group(0) @binding(0) var<storage, read_write> v: u32;
        @compute @workgroup_size(1) fn main() { v |= 0; }";
    Folder::with("s.wgsl", text)
}

#[test]
fn a_dash_is_standard_output() {
    let folder = folder();
    assert_eq!(folder.succeeds(&format!("{RUN}- --out v=-")), "abcdabcd");
    folder.write("f.wgsl", "@fragment fn main() -> @location(0) vec4f { return vec4f(1); }");
    let picture = folder.command("render f.wgsl --size 1x1 -o -").output().unwrap().stdout;
    assert_eq!(crate::pictures::decode(picture), [255; 4]);
    assert!(!folder.path("-").exists());
}

#[test]
fn links_are_followed_even_if_they_dangle() {
    let folder = folder();
    fs::create_dir(folder.path("sub")).unwrap();
    symlink("sub/second", folder.path("first")).unwrap();
    symlink("target", folder.path("sub/second")).unwrap();
    for _ in 0..2 {
        folder.succeeds(&format!("{RUN}first"));
        assert_eq!(folder.read("sub/target"), b"abcd");
        assert!(folder.path("first").is_symlink() && folder.path("sub/second").is_symlink());
    }
    fs::remove_file(folder.path("sub/target")).unwrap();
    folder.fails(&format!("{RUN}first --out v=sub/../sub/target"), "is named as two outputs");

    symlink("loop", folder.path("loop")).unwrap();
    folder.fails(&format!("{RUN}loop"), "its symbolic links form a loop");
    symlink("absent/file", folder.path("astray")).unwrap();
    folder.fails(&format!("{RUN}astray"), "its directory doesn't exist");
    assert!(folder.path("loop").is_symlink() && folder.path("astray").is_symlink());
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_that_is_already_open_is_appended_to() {
    use std::io::Write;

    let folder = folder();
    for descriptor in 0..3 {
        let link = format!("link{descriptor}");
        symlink(format!("/proc/self/fd/{descriptor}"), folder.path(&link)).unwrap();
        let mut log = fs::File::create(folder.path("log")).unwrap();
        write!(log, "<").unwrap();
        for _ in 0..2 {
            let (mut command, open) = (folder.command(&format!("{RUN}{link}")), log.try_clone().unwrap());
            match descriptor {
                0 => command.stdin(open),
                1 => command.stdout(open),
                _ => command.stderr(open),
            };
            assert!(command.status().unwrap().success());
        }
        write!(log, ">").unwrap();
        assert_eq!(folder.read("log"), b"<abcdabcd>");
        assert!(folder.path(&link).is_symlink());
    }
    assert_eq!(folder.succeeds(&format!("{RUN}link1")), "abcd");
}
