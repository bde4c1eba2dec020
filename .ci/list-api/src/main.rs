//! Prints the public items in a file of rustdoc's JSON, one a line.

use std::collections::HashSet;
use std::error::Error;

/// Traits that the compiler implements, and that we don't promise. `Send` and `Sync` we do.
const INCIDENTAL: [&str; 5] = ["Freeze", "RefUnwindSafe", "StructuralPartialEq", "Unpin", "UnwindSafe"];

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: list-api CRATE.json")?;
    let api = public_api::Builder::from_rustdoc_json(path).omit_blanket_impls(true).build()?;
    let (mut trait_impls, mut printed) = (HashSet::new(), HashSet::new());
    for item in api.items() {
        let line = item.to_string();
        let implemented = line.strip_prefix("impl").and_then(|rest| rest.split_once(" for "));
        if implemented.is_some() {
            trait_impls.insert(item.id());
        }
        let is_incidental = implemented
            .is_some_and(|(path, _)| path.rsplit("::").next().is_some_and(|name| INCIDENTAL.contains(&name)));
        // A trait fixes its methods, so the `impl` line says it all.
        let is_trait_method =
            line.starts_with("pub fn") && item.parent_id().is_some_and(|id| trait_impls.contains(&id));
        if !is_incidental && !is_trait_method && printed.insert(line.clone()) {
            println!("{line}");
        }
    }
    Ok(())
}
