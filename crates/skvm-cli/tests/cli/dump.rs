//! `skvm dump`.

use crate::Folder;

const SHADER: &str = "
@group(0) @binding(0) var<storage, read_write> v: array<u32>;
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    for (var i = 0u; i < v[0]; i++) { v[id.x] += i; }
}";

fn titles(output: &str) -> Vec<&str> {
    output.lines().filter_map(|line| line.strip_prefix("== ")?.strip_suffix(" ==")).collect()
}

#[test]
fn passes_and_remarks_are_shown_only_when_asked_for() {
    let folder = Folder::with("s.wgsl", SHADER);
    let all = folder.succeeds("dump s.wgsl --target portable");
    assert_eq!(titles(&all), ["Interface", "Builder", "Optimized", "Program", "Assembly"]);

    let chosen = folder.succeeds("dump s.wgsl --tier builder --after shapes,lower --remarks");
    assert_eq!(titles(&chosen), ["Builder", "After shapes", "After lower", "Remarks"]);
    assert!(chosen.contains("; affine, step 1"), "{chosen}");

    let remarks = folder.succeeds("dump s.wgsl --remarks");
    assert!(remarks.starts_with("simplify: loop L") && remarks.contains("is not unrolled"), "{remarks}");
}

#[test]
fn an_unknown_pass_is_refused_with_the_known_ones() {
    Folder::with("s.wgsl", SHADER).exits(2, "dump s.wgsl --after inline", "possible values: simplify, ");
}
