//! `skvm vulkan` on Windows, with an empty file in place of the driver.

use std::fs;
use std::process::Command;

#[test]
fn the_program_gets_a_manifest_that_names_the_dll_and_gives_its_status() {
    let folder = tempfile::tempdir().unwrap();
    let [command, library] = ["skvm.exe", "skvm_vulkan.dll"].map(|name| folder.path().join(name));
    fs::copy(env!("CARGO_BIN_EXE_skvm"), &command).unwrap();
    fs::write(&library, "").unwrap();

    for flags in [&[][..], &["--sanitize"]] {
        let program = ["--", "cmd", "/c", "echo %VK_DRIVER_FILES%& exit 7"];
        let output = Command::new(&command).arg("vulkan").args(flags).args(program).output().unwrap();
        assert_eq!(output.status.code(), Some(7), "{output:?}");
        let path = str::from_utf8(&output.stdout).unwrap().trim_end();
        let manifest: serde_json::Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        // Windows has no variable that moves the cache folder.
        fs::remove_file(path).unwrap();
        assert_eq!(manifest["ICD"]["library_path"], library.canonicalize().unwrap().to_str().unwrap());
    }
}
