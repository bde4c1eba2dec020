//! VkScript, with shaders given in hex.

use skvm_amber::{Error, Options, Script};

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:#04x} ")).collect()
}

fn run(text: &str) -> Result<(), Error> {
    Script::parse(text)?.run(&Options::new()).result()
}

/// Runs `commands`, whose first line is line 4. The shader adds the push constant to each word at binding 0.
fn compute(commands: &str) -> Result<(), Error> {
    run(&format!(
        "[compute shader spirv hex]\n{}\n[test]\n{commands}",
        hex(include_bytes!("accumulate.comp.spv"))
    ))
}

/// Runs `commands`, whose first line is line 13, on a cleared 8×8 framebuffer. They draw white at a depth of 0.5,
/// unless they change the uniforms.
fn draw(commands: &str) -> Result<(), Error> {
    run(&format!(
        "[require]\nfbsize 8 8\ndepthstencil D32_SFLOAT_S8_UINT\n\
         [vertex shader spirv hex]\n{}\n[fragment shader spirv hex]\n{}\n\
         [test]\nuniform float 0 0.5\nuniform ubo 1 vec4 0 1 1 1 1\nclear\n\n{commands}",
        hex(include_bytes!("paint.vert.spv")),
        hex(include_bytes!("paint.frag.spv")),
    ))
}

#[track_caller]
fn fails(outcome: Result<(), Error>, message: &str) {
    let error = outcome.unwrap_err();
    assert_eq!((error.to_string().as_str(), error.is_unsupported()), (message, false));
}

#[track_caller]
fn skips(outcome: Result<(), Error>, message: &str) {
    let error = outcome.unwrap_err();
    assert_eq!((error.to_string().as_str(), error.is_unsupported()), (message, true));
}

/// The bytes of a buffer after `commands`.
fn bytes(commands: &str, name: &str) -> Vec<u8> {
    let script = Script::parse(format!("[test]\n{commands}")).unwrap();
    let report = script.run(&Options::new());
    report.result().unwrap();
    report.buffer(name).unwrap().to_vec()
}

fn floats(commands: &str, name: &str) -> Vec<f32> {
    bytes(commands, name).as_chunks().0.iter().copied().map(f32::from_le_bytes).collect()
}

#[test]
fn writes_and_dispatches_happen_in_order() {
    let commands = "ssbo 0 subdata uint 0 1 2 3 4\nuniform uint 0 10\ncompute 2 1 1\n\
        ssbo 0:0 subdata uint 4 0\nuniform uint 0 100\ncompute 1 1 1\n";
    compute(&format!("{commands}probe ssbo uint 0 0 == 111 100 13 14")).unwrap();
    fails(
        compute(&format!("{commands}probe ssbo uvec2 0:0 8 == 13 15")),
        "line 10: `0:0` has 14 at byte 12 (element 1); expected 15",
    );
}

#[test]
fn a_size_counts_elements_of_the_first_type_used() {
    assert_eq!(bytes("ssbo 2:1 3", "2:1").len(), 3);
    assert_eq!(bytes("ssbo 2:1 3\nprobe ssbo ivec2 2:1 16 == 0 0", "2:1").len(), 24);
    assert_eq!(floats("ssbo 1 2\nssbo 1 subdata float 0 7", "0:1"), [7.0, 0.0]);
    assert_eq!(floats("ssbo 1 2\nssbo 1 subdata float 8 7", "0:1"), [0.0, 0.0, 7.0]);
}

#[test]
fn storage_is_std430_and_uniform_buffers_are_std140() {
    assert_eq!(floats("ssbo 0 subdata mat2 0 1 2 3 4", "0:0"), [1.0, 2.0, 3.0, 4.0]);
    assert_eq!(floats("uniform mat2 0 1 2 3 4", "push_constants"), [1.0, 2.0, 3.0, 4.0]);
    assert_eq!(floats("uniform ubo 0 mat2 0 1 2 3 4", "0:0"), [1.0, 2.0, 0.0, 0.0, 3.0, 4.0, 0.0, 0.0]);
    assert_eq!(floats("ssbo 0 subdata float 12 9\nssbo 0 subdata vec3 0 1 2 3", "0:0"), [1.0, 2.0, 3.0, 9.0]);
    for (name, count, size) in [
        ("int8_t", 1, 1),
        ("u16vec3", 3, 8),
        ("i64vec2", 2, 16),
        ("vec", 4, 16),
        ("dmat3x2", 6, 48),
        ("mat2x3", 6, 32),
    ] {
        assert_eq!(
            bytes(&format!("ssbo 0 subdata {name} 0{}", " 1".repeat(count)), "0:0").len(),
            size,
            "{name}"
        );
    }
}

#[test]
fn each_comparison_accepts_and_rejects() {
    for (holds, does_not) in [
        ("== 2", "== 2.05"),
        ("~= 2.05", "~= 2.2"),
        ("!= 3", "!= 2"),
        ("< 3", "< 2"),
        ("<= 2", "<= 1"),
        ("> 1", "> 2"),
        (">= 2", ">= 3"),
    ] {
        for tolerance in ["0.1", "5%", "5 %", "0.1, 9, 9, 9"] {
            let probe = |comparison| {
                run(&format!(
                    "[test]\ntolerance {tolerance}\nssbo 0 subdata float 0 2\nprobe ssbo float 0 0 {comparison}"
                ))
            };
            assert_eq!(
                (probe(holds).is_ok(), probe(does_not).is_ok()),
                (true, false),
                "{holds}, {tolerance}"
            );
        }
    }
}

#[test]
fn each_form_of_probe_sees_its_own_pixels() {
    let rect = "draw rect ortho 2 4 4 2\n";
    for (inside, outside) in [
        ("probe rgba (2, 4) (1, 1, 1, 1)", "probe rgba (1, 4) (1, 1, 1, 1)"),
        ("probe rgb 5 5 1 1 1", "probe rgb 5 6 1 1 1"),
        ("probe rect rgb (2,4,4,2)(1,1,1)", "probe rect rgb (2,4,5,2)(1,1,1)"),
        ("relative probe rgb (0.25, 0.5) (1, 1, 1)", "relative probe rgb (0.25, 0.49) (1, 1, 1)"),
        (
            "relative probe rect rgb (.25, .5, .5, .25) (1, 1, 1)",
            "relative probe rect rgb (.25, .5, .5, .5) (1, 1, 1)",
        ),
        ("clear color 0 1 0 0.2\nclear\nprobe all rgba 0 1 0 0.2", "probe all rgb 0 0 0"),
        ("tolerance 0 0 0.2 0\nprobe rgb 2 4 1 1 0.9", "tolerance 0 0 0.2 0\nprobe rgb 2 4 1 0.9 1"),
    ] {
        draw(&format!("{rect}{inside}")).unwrap();
        let error = draw(&format!("{rect}{outside}")).unwrap_err();
        assert!(error.to_string().contains("`framebuffer` has"), "{outside}: {error}");
    }
}

#[test]
fn state_applies_to_later_draws_only() {
    const WHITE: &str = "1 1 1 1";
    const NOTHING: &str = "0 0 0 0";
    let less = "depthTestEnable true\ndepthCompareOp VK_COMPARE_OP_LESS\nclear depth 0.5\nclear";
    let equal = "stencilTestEnable TRUE\nback.compareOp VK_COMPARE_OP_EQUAL\nclear stencil 3\nclear";
    let halve = "clear color .4 .4 .4 .4\nclear\nsrcColorBlendFactor VK_BLEND_FACTOR_DST_COLOR";
    for (state, color) in [
        ("cullMode VK_CULL_MODE_BACK_BIT", NOTHING),
        ("cullMode VK_CULL_MODE_FRONT_BIT", WHITE),
        ("cullMode VK_CULL_MODE_FRONT_BIT|VK_CULL_MODE_BACK_BIT", NOTHING),
        ("cullMode VK_CULL_MODE_BACK_BIT\nfrontFace VK_FRONT_FACE_CLOCKWISE", WHITE),
        ("rasterizerDiscardEnable true", NOTHING),
        ("colorWriteMask VK_COLOR_COMPONENT_G_BIT | VK_COLOR_COMPONENT_A_BIT", "0 1 0 1"),
        (less, NOTHING),
        (&format!("{less}\ndepthBiasConstantFactor -8"), NOTHING),
        (&format!("{less}\ndepthBiasConstantFactor -8\ndepthBiasEnable true"), WHITE),
        ("uniform float 0 2", NOTHING),
        ("uniform float 0 2\ndepthClampEnable true", WHITE),
        (&format!("{equal}\nback.reference 2"), NOTHING),
        (&format!("{equal}\nback.reference 2\nback.compareMask 0xfffffffe"), WHITE),
        (halve, WHITE),
        (&format!("{halve}\nlogicOp VK_LOGIC_OP_XOR"), WHITE),
        (&format!("{halve}\nlogicOp VK_LOGIC_OP_XOR\nlogicOpEnable true"), ".6 .6 .6 .6"),
        (&format!("{halve}\nblendEnable true"), ".4 .4 .4 1"),
    ] {
        let before = "draw rect -1 -1 2 2\nprobe all rgba 1 1 1 1\nclear";
        let outcome = draw(&format!("{before}\n{state}\ndraw rect -1 -1 2 2\nprobe all rgba {color}"));
        assert_eq!(outcome, Ok(()), "{state}");
    }
}

#[test]
fn arrays_come_from_sections_anywhere_in_the_file() {
    let left_half = "probe rect rgb (0, 0, 4, 8) (1, 1, 1)\nprobe rect rgb (4, 0, 4, 8) (0, 0, 0)";
    for data in [
        "0/R32G32_SFLOAT\n9 9\n-1 -1\n-1 1 # a comment\n\n0 -1\n0 1",
        "5/R5G6B5_UNORM_PACK16 0/half/vec2\n0x1 9 9\n0x2 -1 -1\n0x3 -1 1\n0x4 0 -1\n0x5 0 1",
        "0/R8G8_SNORM\n9 9\n-127 -127\n-127 127\n0 -127\n0 127",
    ] {
        for commands in [
            "draw arrays TRIANGLE_STRIP 1 4",
            "draw arrays instanced GL_TRIANGLE_STRIP 1 4 2",
            "primitiveRestartEnable true\ndraw arrays indexed TRIANGLE_STRIP 1 7",
        ] {
            let script =
                format!("{commands}\n{left_half}\n[indices]\n0 1 2 4294967295\n1 2 3\n[vertex data]\n{data}");
            assert_eq!(draw(&script), Ok(()), "{script}");
        }
    }
}

#[test]
fn line_ends_marks_and_tabs_change_nothing() {
    let clean = "# A licence\n\n[comment]\nAny text\n[test] # here\nssbo 0 subdata int 0 1 \\\n 2\nprobe ssbo int 0 4 == 3";
    for text in
        [clean.into(), clean.replace('\n', "\r\n"), clean.replace(' ', "\t"), format!("\u{feff}{clean}")]
    {
        fails(run(&text), "line 8: `0:0` has 2 at byte 4 (element 1); expected 3");
    }
}

#[test]
fn mistakes_give_their_line() {
    fails(
        run("[test]\n\n[tests]"),
        "line 3: expected a section such as `[compute shader]` or `[test]`, found `[tests]`",
    );
    fails(run("[compute shader]\n[compute shader]"), "line 2: `[compute shader]` was declared on line 1");
    fails(run("[test]\ncompute 1 1 1"), "line 2: this command needs a [compute shader] section");
    fails(
        run("[vertex data]\n0/R8G8_UNORM\n1 2\n3"),
        "line 4: expected an integer, found the end of the line",
    );
    fails(compute("probe ssbo int 3 0 == 1"), "line 4: no command above makes a buffer at 0:3");
    fails(compute("ssbo 0 subdata ivec2 0 1 2 3"), "line 4: expected an integer, found the end of the line");
    fails(compute("ssbo 0 subdata int 0 1.5"), "line 4: expected an integer, found `1.5`");
    fails(compute("ssbo 0 4\nuniform ubo 0 int 0 1"), "line 5: line 4 made 0:0 a StorageBuffer");
    fails(
        compute("compute entrypoint other\ncompute 1 1 1"),
        "line 1: no Compute entry point is called `other`",
    );
    fails(draw("probe rgb (1, 1 (0, 0, 0)"), "line 13: expected ), found `(`");
    fails(draw("probe rgb -1 1 0 0 0"), "line 13: a probe's position and size can't be negative");
    fails(draw("probe rgb 8 1 0 0 0"), "line 13: `framebuffer` is 8×8; expected pixels up to (8, 1)");
    fails(draw("depthCompareOp LESS"), "line 13: expected a name such as VK_COMPARE_OP_NEVER, found `LESS`");
}

#[test]
fn a_shader_that_never_runs_must_still_be_valid() {
    assert_eq!(compute(""), Ok(()));
    assert_eq!(run("[compute shader spirv hex]\n01 02 03 04").unwrap_err().line(), 1);
}

#[test]
fn what_cannot_be_honoured_is_skipped_by_name() {
    skips(run("[tessellation control shader spirv]"), "line 1: tessellation control shaders");
    skips(run("[require]\nVK_EXT_depth_range_unrestricted"), "line 2: VK_EXT_depth_range_unrestricted");
    skips(draw("depthBoundsTestEnable true\ndraw rect 0 0 1 1"), "line 14: the depth bounds test");
    skips(draw("draw rect patch 0 0 1 1"), "line 13: the topology PatchList");
    skips(
        draw("colorBlendOp VK_BLEND_OP_XOR_EXT"),
        "line 13: the advanced blend operation VK_BLEND_OP_XOR_EXT",
    );
    skips(compute("ssbo 0 subdata int 4000000000 1"), "line 4: buffers of more than 1073741824 bytes in all");
}
