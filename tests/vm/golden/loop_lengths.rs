//! Keeps the table of instruction counts in `docs/platforms.md` true.

use skvm::{Builder, Target, Tier};

use super::programs::{control_flow, straight_line};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/platforms.md");
const HEADING: &str = "| Program | Steps | AVX2 | NEON |\n|---|--:|--:|--:|\n";

/// The steps and the instructions from the top of the lane loop to the branch back there.
fn lane_loop(b: &Builder, target: Target) -> (usize, usize) {
    let listing = b.dump(Tier::Assembly, target).unwrap();
    let mut lines = listing.lines().map(str::trim).skip_while(|line| !line.ends_with(" loop:"));
    let top = lines.find(|line| line.starts_with(".L")).unwrap().trim_end_matches(':');
    let body = lines.take_while(|line| line.split(' ').next_back() != Some(top));
    let (steps, instructions): (Vec<_>, Vec<_>) =
        body.filter(|line| !line.ends_with(':')).partition(|line| line.starts_with(['#', '/']));
    (steps.len(), instructions.len() + 1)
}

#[test]
fn the_documented_instruction_counts_are_todays() {
    // With barriers there is no one loop, and an interleaved one has more than eight lanes.
    let has_a_row = |(title, b): &(String, Builder)| {
        let is_interleaved = b.dump_remarks(Target::X86_64).unwrap().contains("subgroups are interleaved");
        !title.is_empty() && !title.contains("barrier") && !is_interleaved
    };
    let programs = straight_line().into_iter().chain(control_flow()).filter(has_a_row);
    let rows = programs.map(|(title, b)| {
        let [(steps, avx2), (_, neon)] =
            [Target::X86_64, Target::Aarch64].map(|target| lane_loop(&b, target));
        format!("| {title} | {steps} | {avx2} | {neon} |\n")
    });
    let page = std::fs::read_to_string(PAGE).unwrap().replace("\r\n", "\n");
    let (before, _) = page.split_once(HEADING).expect("the page ends with the table");
    let actual = format!("{before}{HEADING}{}", rows.collect::<String>());
    if std::env::var_os("UPDATE_EXPECTED").is_some() {
        return std::fs::write(PAGE, &actual).unwrap();
    }
    similar_asserts::assert_eq!(expected: page, actual: actual, "set UPDATE_EXPECTED=1 to accept the change");
}
