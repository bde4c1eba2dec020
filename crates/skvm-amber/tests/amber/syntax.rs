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
    assert_eq!(
        Script::parse("[test]").unwrap_err().to_string(),
        "line 1: an AmberScript file starts with `#!amber`"
    );
    fails("\nRUN p 1 1 1", "line 3: expected the name of a pipeline declared above, found `p`");
    fails("SHADER compute s GLSL\nvoid APPEND_ENDS() {}\n", "line 2: this block has no END");
    fails("SHADER compute s GLSL\n\nEND\nSAMPLER a\nSAMPLER a", "line 6: `a` was declared on line 5");
    fails("SAMPLER a MAG_FILTER cubic", "line 2: expected one of nearest, linear, found `cubic`");
    fails("PIPELINE compute p\nEND", "line 2: `p` has no Compute shader attached");
    fails("BUFFER b DATA_TYPE int8 SIZE 1 FILL 1 2", "line 2: expected the end of the line, found `2`");
}

#[test]
fn what_cannot_be_honoured_is_skipped_by_name() {
    skips("SHADER geometry s GLSL\nEND", "line 2: geometry shaders");
    skips("SHADER compute s HLSL\nEND", "line 2: HLSL shaders");
    skips("DEVICE_EXTENSION VK_EXT_depth_range_unrestricted", "line 2: VK_EXT_depth_range_unrestricted");
    passes("DEVICE_FEATURE shaderInt64\nSET ENGINE_DATA fence_timeout_ms 10");
}
