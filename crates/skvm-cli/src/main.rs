//! The `skvm` command.
//!
//! Link-time optimization runs at this package's level, which must be the highest for the interpreter's loops to
//! be vectorized. The command's own code is in another package so that it can be built for size.

fn main() -> std::process::ExitCode {
    skvm_commands::main()
}
