//! Finds the JIT for a target or for the host. No other file names the JITs.

use super::options::Fallback;
use crate::backend::emitter::Generator;
use crate::optimize::Target;

pub(super) const GENERATORS: [&Generator; 2] = [&crate::jit_x86::GENERATOR, &crate::jit_aarch64::GENERATOR];

pub(super) fn generator_for(target: Target) -> Result<&'static Generator, Fallback> {
    GENERATORS.into_iter().find(|generator| generator.target == target).ok_or(Fallback::OtherArchitecture)
}

#[cfg(target_arch = "x86_64")]
pub(crate) fn host_generator() -> Result<&'static Generator, Fallback> {
    macro_rules! require {
            ($($feature:tt)*) => {$(
                if !is_x86_feature_detected!($feature) {
                    return Err(Fallback::MissingCpuFeature { feature: $feature });
                }
            )*};
        }
    require!("avx2" "fma" "f16c" "bmi1" "bmi2");
    generator_for(Target::X86_64)
}

#[cfg(not(target_arch = "x86_64"))]
pub(crate) fn host_generator() -> Result<&'static Generator, Fallback> {
    let is_aarch64 =
        cfg!(all(target_arch = "aarch64", target_endian = "little", target_pointer_width = "64"));
    generator_for(if is_aarch64 { Target::Aarch64 } else { Target::Portable })
}
