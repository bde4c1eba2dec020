//! A short name for the contents of a module.

use std::hash::Hasher;

use crate::builder::hash::FixedHasher;

/// Sixteen hexadecimal digits that tell one SPIR-V file from another, and are the same on every host.
///
/// [`Suppressions`](crate::spirv::Suppressions) use them to name a module that has no debug information. The file
/// needn't be valid. The hash is not cryptographic.
pub fn fingerprint(spirv: &[u8]) -> String {
    let mut hasher = FixedHasher(spirv.len() as u64);
    hasher.write(spirv);
    format!("{:016x}", hasher.finish())
}
