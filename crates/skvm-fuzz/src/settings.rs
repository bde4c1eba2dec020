//! The `SKVM_FUZZ_…` environment variables.

/// The integer in the variable `name`, if that is set.
pub(crate) fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|value| value.parse().unwrap_or_else(|_| panic!("{name} is no integer")))
}
