//! The `skvm` command.

fn main() {}
