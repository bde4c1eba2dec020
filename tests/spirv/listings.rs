//! Files that must stay true: the golden dump of a descriptor switch, and the manual's list of features.

use std::collections::BTreeSet;

use skvm::spirv::{ComputePipeline, Shader, supports_capability, supports_extension};
use skvm::{Target, Tier};
use spirv::Capability;

use crate::harness::module;

/// `UPDATE_EXPECTED=1` rewrites the file.
#[test]
fn a_computed_descriptor_index_is_a_switch() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/resources/descriptor_switch.expected");
    let builder =
        ComputePipeline::record(&Shader::new(&module("memory/descriptor_chains")).unwrap()).unwrap();
    let dump =
        [Tier::Builder, Tier::Optimized].map(|tier| builder.dump(tier, Target::Portable).unwrap()).join("\n");
    if std::env::var_os("UPDATE_EXPECTED").is_some() {
        std::fs::write(path, &dump).unwrap();
    }
    similar_asserts::assert_eq!(dump, std::fs::read_to_string(path).unwrap());
}

/// The names in backticks under a heading of the manual.
fn listed_under(heading: &str) -> BTreeSet<String> {
    let (_, section) = include_str!("../../docs/spirv.md").split_once(&format!("### {heading}\n")).unwrap();
    let section = section.split("\n#").next().unwrap();
    section.split('`').skip(1).step_by(2).map(str::to_owned).collect()
}

#[test]
fn the_manual_lists_exactly_what_is_supported() {
    let capabilities =
        (0..1 << 16).filter_map(Capability::from_u32).map(|capability| format!("{capability:?}"));
    let (supported, refused): (BTreeSet<_>, BTreeSet<_>) =
        capabilities.partition(|name| supports_capability(name));
    assert_eq!(listed_under("Supported capabilities"), supported);

    let in_source =
        include_str!("../../src/spirv/parse/support.rs").split('"').filter(|name| name.starts_with("SPV_"));
    assert_eq!(
        listed_under("Supported extensions"),
        in_source.filter(|name| supports_extension(name)).map(str::to_owned).collect()
    );

    for name in listed_under("Refused") {
        assert!(refused.contains(&name) || name.starts_with("SPV_") && !supports_extension(&name), "{name}");
    }
}
