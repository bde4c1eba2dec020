//! Source text in, and WGSL's own rules.

use crate::Folder;

const DOUBLE: &str = "@group(0) @binding(0) var<storage, read_write> v: array<i32>;
@compute @workgroup_size(2)
fn main(@builtin(global_invocation_id) id: vec3u) { v[id.x] *= 2; }
";

#[test]
fn line_ends_marks_tabs_and_names_change_nothing() {
    for text in [DOUBLE.replace('\n', "\r\n"), DOUBLE.replace(' ', "\t"), format!("\u{feff}{DOUBLE}")] {
        let folder = Folder::with("my a=b.WGSL", text);
        assert_eq!(
            folder.succeeds("run my␣a=b.WGSL --buffer v=1,-2 --print v --out v=x=y␣z"),
            "v = [2, -4]\n"
        );
        assert_eq!(folder.read("x=y z"), [2, 0, 0, 0, 252, 255, 255, 255]);
    }
}

#[test]
fn a_folder_of_scripts_may_be_untidy_too() {
    let script = "\u{feff}#!amber\r\nBUFFER\tb DATA_TYPE uint32 DATA 7 END\r\nEXPECT b IDX 0 EQ 7\r\n";
    let folder = Folder::with("my a=b.AMBER", script);
    assert!(folder.succeeds("amber .").ends_with("my a=b.AMBER\n1 passed, 0 failed, 0 skipped\n"));
}

#[test]
fn an_error_shows_its_line_with_a_caret() {
    let folder = Folder::with("s.wgsl", DOUBLE.replace("*= 2", "*= two"));
    for part in ["s.wgsl:3: ", "v[id.x] *= two;", "^^^"] {
        folder.fails("run s.wgsl", part);
    }
    let checked = folder.skvm("check s.wgsl");
    assert!(
        checked.code == 1 && checked.out.starts_with("error s.wgsl: ") && checked.out.lines().count() == 1
    );
}

#[test]
fn wgsl_defines_division_shifts_and_workgroup_memory() {
    let text = "@group(0) @binding(0) var<storage, read_write> v: array<i32, 8>;
        var<workgroup> fresh: i32;
        @compute @workgroup_size(1) fn main() {
            let x = v[0]; let zero = v[1]; let least = v[2]; let minus_one = v[3];
            v = array(x / zero, x % zero, least / minus_one, least % minus_one, i32(u32(x) / u32(zero)),
                      i32(u32(x) % u32(zero)), x << u32(zero + 33), fresh);
            fresh = 9;
        }";
    let printed =
        Folder::with("s.wgsl", text).succeeds("run s.wgsl --buffer v=-7,0,-2147483648,-1,0,0,0,1 --print v");
    assert_eq!(printed, "v = [-7, 0, -2147483648, 0, -7, 0, -14, 0]\n");
}

#[test]
fn overrides_go_by_name_or_id() {
    let text = format!("enable subgroups;\n@id(4) override k: i32;\n{}", DOUBLE.replace("*= 2", "*= k"));
    let folder = Folder::with("s.wgsl", text);
    assert_eq!(folder.succeeds("run s.wgsl --spec k=3 --buffer v=1,2 --print v"), "v = [3, 6]\n");
    assert_eq!(folder.succeeds("run s.wgsl --spec 4=5 --buffer v=1,2 --print v"), "v = [5, 10]\n");
    folder.fails("run s.wgsl --buffer v=1,2", "Missing value");
    folder.fails("run s.wgsl --spec k=2.7", "`k` is an integer, which can't hold 2.7");
    folder.fails("run s.wgsl --spec k=3000000000", "`k` is i32, which can't hold 3000000000");
    folder.fails("run s.wgsl --spec j=2", "no override is called `j`; there are [\"k\"]");
    assert_eq!(folder.succeeds("check s.wgsl"), "ok s.wgsl\n");
    assert!(folder.succeeds("dump s.wgsl --tier interface").contains("StorageBuffer v"));
}

#[test]
fn glsl_without_glslang_runs_with_a_warning_or_names_what_is_missing() {
    let text = "#version 450\nlayout(local_size_x = 1) in;\nlayout(binding = 0) buffer B { uint n; };\nvoid main() { n += 1u; }";
    assert_eq!(
        Folder::with("s.comp", text).warns_of_naga("run s.comp --buffer 0:0=4 --print 0:0"),
        "0:0 = 5\n"
    );
    let for_glslc = text.replace("1u", "STEP").replace("450", "450\n#pragma shader_stage(compute)");
    let printed = Folder::with("s.glsl", for_glslc).warns_of_naga("run s.glsl -DSTEP=3u --set n=4 --print n");
    assert_eq!(printed, "n = 7\n");
    Folder::with("s.comp", text.replace("n += 1u", "subgroupAdd(n)"))
        .fails("run s.comp", "glslang is not on PATH");
    Folder::with("s.spvasm", "").fails("run s.spvasm", "spirv-as is not on PATH");
}

#[test]
fn wrong_usage_exits_with_two() {
    assert_eq!(Folder::with("s.wgsl", DOUBLE).skvm("run s.wgsl --groups 1,2,3,4").code, 2);
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        assert!(Folder::with("s.wgsl", "").succeeds(&format!("completions {shell}")).contains("sanitize"));
    }
}

#[test]
fn repeats_start_from_the_initial_contents() {
    let printed =
        Folder::with("s.wgsl", DOUBLE).succeeds("run s.wgsl --buffer v=1,2 --repeat 3 --print v --time");
    assert!(printed.starts_with("v = [2, 4]\n{\"compile_ms\": "), "{printed}");
}

#[test]
fn check_searches_folders_and_gives_each_shader_the_constants_that_it_has() {
    let folder = Folder::with("a.wgsl", DOUBLE);
    std::fs::create_dir(folder.path("sub")).unwrap();
    folder.fails("check sub", "sub has no shaders");
    folder.write("sub/b.wgsl", format!("override k = 0; {}", DOUBLE.replace("*= 2", "/= k")));
    folder.write("sub/header.glsl", "float helper();");
    folder.write("notes.txt", "");
    let names = |printed: String| printed.replace(std::path::MAIN_SEPARATOR, "/");
    assert_eq!(names(folder.succeeds("check . --spec k=2")), "ok ./a.wgsl\nok ./sub/b.wgsl\n");
    let by_default = folder.skvm("check .");
    assert!(by_default.code == 1 && names(by_default.out).contains("error ./sub/b.wgsl"));
    folder
        .fails("check . --spec k=2 --spec j=2", "no shader has a specialization constant or an override `j`");
}
