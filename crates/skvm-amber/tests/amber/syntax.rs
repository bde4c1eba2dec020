//! Text as people save it, mistakes, and what is refused.

use skvm_amber::{Options, Script};

use crate::{fails, passes, skips};

#[test]
fn line_ends_marks_and_tabs_change_nothing() {
    let clean = "#!amber\nBUFFER b DATA_TYPE int32 \\\n DATA 1 # one\n 2 END\nEXPECT b IDX 4 EQ 3";
    let utf16 = "\u{feff}".encode_utf16().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let texts =
        [clean.into(), clean.replace('\n', "\r\n"), clean.replace(' ', "\t"), format!("\u{feff}{clean}")];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        let error = Script::parse(bytes).unwrap().run(&Options::new()).result().unwrap_err();
        assert_eq!(error.to_string(), "line 5: `b` has 2 at byte 4 (element 1); expected 3");
    }
}

#[test]
fn mistakes_give_their_line() {
    for (text, line) in [("", 1), ("# Only a comment\n\n", 1), ("# No mark\nSAMPLER a", 2)] {
        let error = Script::parse(text).unwrap_err();
        assert!(
            error.to_string().starts_with(&format!("line {line}: an AmberScript file starts with `#!amber`"))
        );
    }
    fails("\nRUN p 1 1 1", "line 3: expected the name of a pipeline declared above, found `p`");
    fails("SHADER compute s GLSL\nvoid APPEND_ENDS() {}\n", "line 2: this block has no END");
    fails("SHADER compute s GLSL\n\nEND\nSAMPLER a\nSAMPLER a", "line 6: `a` was declared on line 5");
    fails("SAMPLER a MAG_FILTER cubic", "line 2: expected one of nearest, linear, found `cubic`");
    fails(
        "DEVICE_FEATURE shaderInt46",
        "line 2: expected a feature such as shaderInt64 or Float16Int8Features.shaderInt8, found `shaderInt46`",
    );
    fails("PIPELINE compute p\nEND", "line 2: `p` has no Compute shader attached");
    fails("BUFFER b DATA_TYPE int8 SIZE 1 FILL 1 2", "line 2: expected the end of the line, found `2`");
}

#[test]
fn what_cannot_be_honoured_is_skipped_by_name() {
    skips("SHADER geometry s GLSL\nEND", "line 2: geometry shaders");
    skips("SHADER compute s HLSL\nEND", "line 2: HLSL shaders");
    skips("DEVICE_EXTENSION VK_EXT_depth_range_unrestricted", "line 2: VK_EXT_depth_range_unrestricted");
    skips("DEVICE_FEATURE RayQueryFeaturesKHR.rayQuery", "line 2: RayQueryFeaturesKHR.rayQuery");
    passes("DEVICE_FEATURE shaderInt64\nSET ENGINE_DATA fence_timeout_ms 10");
}

#[test]
fn short_scripts_that_expand_without_end_are_skipped() {
    let each = |count, line: &dyn Fn(u32) -> String| String::from_iter((0..count).map(|n| line(n) + "\n"));
    let pipeline = "SHADER compute s GLSL\nEND\nSAMPLER a\nPIPELINE compute p\nATTACH s\n";
    let samplers = " a".repeat(10_000);
    for script in [
        each(1000, &|n| format!("BUFFER b{n} DATA_TYPE uint8[65536]")),
        each(1000, &|n| format!("STRUCT s{n}\nuint8[4096] member\nEND")),
        format!("VIRTUAL_FILE f\n{}\nEND\n", " ".repeat(100_000))
            + &each(1000, &|n| format!("SHADER compute s{n} GLSL VIRTUAL_FILE f")),
        pipeline.to_owned() + &each(10_000, &|n| format!("BIND SAMPLER a DESCRIPTOR_SET 0 BINDING {n}")),
        format!("{pipeline}BIND SAMPLER_ARRAY{samplers} DESCRIPTOR_SET 0 BINDING 0\nEND\n")
            + &each(1000, &|n| format!("DERIVE_PIPELINE p{n} FROM p\nEND")),
    ] {
        let error = Script::parse(format!("#!amber\n{script}")).unwrap_err();
        assert!(error.is_unsupported() && error.to_string().ends_with("over 67108864 bytes"), "{error}");
    }
}
