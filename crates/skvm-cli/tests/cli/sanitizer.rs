//! Planted mistakes are reported at their lines, and correct shaders aren't reported.

use crate::Folder;

/// A body starts on line 7.
const HEAD: &str = "enable wgpu_debug_printf;
@group(0) @binding(0) var<storage, read_write> data: array<u32>;
var<workgroup> tile: array<u32, 16>;
var<workgroup> count: atomic<u32>;
@compute @workgroup_size(16)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) i: u32) {
";

/// Runs two workgroups, on each back end, which must agree.
fn sanitize(name: &str, text: &str) -> (i32, String) {
    let folder = Folder::with(name, text);
    let run = |flags| folder.skvm(&format!("run {name} --groups 2 --buffer 0:0=zeros:128 --sanitize{flags}"));
    let (best, interpreted) = (run(""), run(" --backend interp"));
    assert_eq!((&best.out, &best.err), (&interpreted.out, &interpreted.err));
    (best.code, best.out + &best.err)
}

fn wgsl(body: &str) -> (i32, String) {
    sanitize("s.wgsl", &format!("{HEAD}{body}\n}}"))
}

/// Checks the first finding's summary and lines.
#[track_caller]
fn reports((code, report): (i32, String), summary: &str, lines: &[u32]) {
    let first = report.split("error: ").nth(1).unwrap_or_default();
    let found: Vec<u32> =
        first.lines().filter_map(|line| line.strip_prefix("  s.")?.split(':').nth(1)?.parse().ok()).collect();
    assert!(code == 1 && first.starts_with(summary) && found == lines, "{report}");
}

const REDUCTION: &str = "tile[i] = data[id.x];
    workgroupBarrier();
    for (var step = 8u; step > 0; step /= 2) {
        if i < step {
            let other = tile[i + step];
            tile[i] += other;
        }
        workgroupBarrier(); // Between steps.
    }
    if i == 0 { data[id.x] = tile[0]; }";

#[test]
fn correct_shaders_are_left_alone() {
    for body in [
        REDUCTION,
        "atomicAdd(&count, 1); workgroupBarrier(); data[id.x] = atomicLoad(&count) + tile[3];",
        "if id.x > 0 && id.x < arrayLength(&data) { data[id.x] += data[0]; }",
        "data[id.x] = i; storageBarrier(); tile[i] = data[id.x ^ 15];",
    ] {
        assert_eq!(wgsl(body), (0, String::new()), "{body}");
    }
}

#[test]
fn a_report_names_both_sides_and_counts_repeats() {
    let expected = "\
error: data race on `data[0]` (16 times)
  s.wgsl:7: written by invocation (1, 0, 0) in workgroup (0, 0, 0)
    7 | data[id.x / 2] = i;
  s.wgsl:7: written by invocation (0, 0, 0) in workgroup (0, 0, 0)
    7 | data[id.x / 2] = i;
";
    assert_eq!(wgsl("data[id.x / 2] = i;"), (1, expected.into()));
}

#[test]
fn races_in_workgroup_memory() {
    reports(wgsl(&REDUCTION.replace("workgroupBarrier(); //", "//")), "data race on `tile[4]`", &[12, 11]);
    reports(wgsl("tile[i] = 1;\ndata[id.x] = tile[7 - i % 8];"), "data race on `tile[7]`", &[7, 8]);
    reports(wgsl("let x = tile[0];\nif i == 15 { tile[0] = x; }"), "data race on `tile[0]`", &[7, 8]);
    reports(
        wgsl("if i == 6 || i == 7 { let x = tile[0];\nif i == 7 { tile[0] = x; } }"),
        "data race on `tile[0]`",
        &[7, 8],
    );
}

#[test]
fn races_between_workgroups() {
    reports(wgsl("data[i] = 1;"), "data race on `data[0]` (16 times)", &[7, 7]);
    reports(
        wgsl("if id.x == 0 { data[0] = 1; }\nstorageBarrier();\ntile[i] = data[0];"),
        "data race on `data[0]`",
        &[7, 9],
    );
    reports(
        wgsl("tile[i] = data[0];\nstorageBarrier();\nif id.x == 31 { data[0] = 1; }"),
        "data race on `data[0]`",
        &[7, 9],
    );
}

#[test]
fn indices_out_of_bounds() {
    reports(wgsl("\ndata[id.x + 1] = 1;"), "`data[32]` is out of bounds: the length is 32", &[8]);
    reports(
        wgsl("data[id.x] = tile[i32(i) - 1];"),
        "`tile[-1]` is out of bounds: the length is 16 (2 times)",
        &[7],
    );
    reports(
        wgsl("var own: array<u32, 4>;\nown[i % 5] = 1;\ndata[id.x] = own[0];"),
        "`own[4]` is out of bounds",
        &[8],
    );
}

#[test]
fn indices_into_values() {
    for value in ["vec4u(id, 1)", "array(1u, 2u, 3u, 4u)"] {
        let summary = "`(unnamed)[4]` is out of bounds: the length is 4";
        reports(wgsl(&format!("let value = {value};\ndata[id.x] = value[i];")), summary, &[8]);
    }
}

#[test]
fn a_statement_over_several_lines_is_reported_at_the_right_one() {
    reports(wgsl("data[id.x] =\ntile[i] +\ntile[i + 1];"), "`tile[16]` is out of bounds", &[9]);
}

#[test]
fn a_divergent_barrier_is_one_finding() {
    for condition in ["i < 3", "i < 8", "i >= 8", "i >= 12"] {
        let body = format!(
            "if data[id.x] == 0 && {condition} {{ workgroupBarrier(); }}
            tile[i] = 1;
            workgroupBarrier();
            let x = tile[15 - i];
            workgroupBarrier();
            tile[i] = x;"
        );
        let (code, report) = wgsl(&body);
        assert_eq!(report.matches("error: ").count(), 1, "{report}");
        reports((code, report), "only some invocations reach a barrier", &[7, 7, 9]);
    }
}

#[test]
fn barriers_that_only_some_reach() {
    let summary = "only some invocations reach a barrier";
    reports(wgsl("if data[id.x] + i < 8 {\nworkgroupBarrier(); }"), summary, &[8, 8]);
    reports(wgsl("if data[id.x] + i == 3 { return; }\n\nworkgroupBarrier();"), summary, &[9, 9]);
}

#[test]
fn unwritten_workgroup_memory_in_glsl() {
    let text = "#version 450
        layout(local_size_x = 4) in;
        layout(binding = 0) buffer Data { uint data[]; };
        shared uint tile[4];
        void main() {
            if (gl_GlobalInvocationID.x != 6u) tile[gl_LocalInvocationIndex] = 1u;
            barrier();
            data[gl_GlobalInvocationID.x] = tile[3u - gl_LocalInvocationIndex];
        }";
    reports(sanitize("s.comp", text), "`tile[2]` is read before anything writes it\n", &[8]);
}

#[test]
fn messages_come_in_order_of_workgroup_barrier_and_invocation() {
    let body = r#"if i == 9 { debugPrintf("late %u", i); }
        if i == 2 { debugPrintf("early %.1f %d", f32(i), -1); }
        workgroupBarrier();
        if id.x == 0 { debugPrintf("after"); }"#;
    let expected = "(2, 0, 0) early 2.0 -1\n(9, 0, 0) late 9\n(0, 0, 0) after\n(18, 0, 0) early 2.0 -1\n(25, 0, 0) late 9\n";
    let folder = Folder::with("s.wgsl", format!("{HEAD}{body}}}"));
    assert_eq!(folder.succeeds("run s.wgsl --groups 2"), expected);
    assert_eq!(folder.succeeds("run s.wgsl --groups 2 --repeat 3"), expected);
}

/// Line 7 reads out of bounds, and line 8 races with line 9.
const TWO_MISTAKES: &str = "let before = select(0, tile[i - 1], i > 0); workgroupBarrier();
    tile[i] = before;
    data[id.x] = tile[15 - i]; }";

/// Whether the read, and whether the race, are still reported.
#[track_caller]
fn remaining(folder: &Folder, arguments: &str) -> [bool; 2] {
    let outcome = folder.skvm(&format!("run {arguments} --buffer 0:0=zeros:64 --sanitize"));
    let found = ["is out of bounds", "data race"].map(|summary| outcome.err.contains(summary));
    assert_eq!(outcome.code, i32::from(found.contains(&true)), "{outcome:?}");
    found
}

#[test]
fn a_suppression_covers_only_its_kind_and_place() {
    let folder = Folder::with("s.wgsl", format!("{HEAD}{TWO_MISTAKES}"));
    for (rule, expected) in [
        ("out-of-bounds:s.wgsl:7", [false, true]),
        ("out-of-bounds:s.wgsl:8", [true, true]),
        ("out-of-bounds:other.wgsl:7", [true, true]),
        ("race:s.wgsl:7", [true, true]),
        ("race:s.wgsl:8", [true, false]),
        ("race:./s.wgsl:9", [true, false]),
        ("race:*", [true, false]),
        ("all:wgsl", [true, true]),
        ("all:s.wgsl", [false, false]),
    ] {
        assert_eq!(remaining(&folder, &format!("s.wgsl --suppress {rule}")), expected, "{rule}");
    }
    folder.write("known", "\u{feff}# Known.\r\n\r\nrace:s.wgsl:8  # It is harmless.\r\n");
    let both = "s.wgsl --suppress out-of-bounds:s.wgsl --suppressions known";
    assert_eq!(remaining(&folder, both), [false, false]);
}

#[test]
fn a_module_without_lines_is_suppressed_by_word() {
    const OP_LINE: u32 = 8;
    let words = skvm::spirv::Source::wgsl(&format!("{HEAD}{TWO_MISTAKES}")).to_spirv().unwrap();
    let (mut stripped, mut rest) = (words[..5].to_vec(), &words[5..]);
    while let Some(&first) = rest.first() {
        let instruction = rest.split_off(..first as usize >> 16).unwrap();
        if first & 0xffff != OP_LINE {
            stripped.extend(instruction);
        }
    }
    let bytes = Vec::from_iter(stripped.into_iter().flat_map(u32::to_le_bytes));
    let folder = Folder::with("s.spv", &bytes);

    let report = folder.skvm("run s.spv --buffer 0:0=zeros:64 --sanitize").err;
    let word: u32 = report.split("  word ").nth(1).unwrap().split(':').next().unwrap().parse().unwrap();
    for shader in ["s.spv", &skvm::spirv::fingerprint(&bytes)] {
        assert_eq!(remaining(&folder, &format!("./s.spv --suppress all:{shader}@{word}")), [false, true]);
        assert_eq!(remaining(&folder, &format!("s.spv --suppress all:{shader}@{}", word + 1)), [true, true]);
    }
    assert_eq!(remaining(&folder, &format!("s.spv --suppress all:other.spv@{word}")), [true, true]);
}

#[test]
fn a_bad_suppression_is_explained() {
    let folder = Folder::with("s.wgsl", format!("{HEAD}}}"));
    for (rule, message) in [
        ("race", "expected KIND:PLACE"),
        ("races:s.wgsl", "the kinds are"),
        ("race:", "it has no place"),
        ("race:*.wgsl", "the whole place"),
        ("race:s.wgsl:7-9", "expected one line number"),
    ] {
        folder.exits(2, &format!("run s.wgsl --sanitize --suppress {rule}"), message);
    }
    folder.exits(2, "run s.wgsl --suppress race:*", "--sanitize");
    folder.write("known", "race:*\nrace\n");
    folder.fails("run s.wgsl --sanitize --suppressions known", "known:2: `race` is not a suppression");
    folder.fails("run s.wgsl --sanitize --suppressions absent", "can't read absent");
}
