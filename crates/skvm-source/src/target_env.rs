//! Which version of SPIR-V to produce.

use std::fmt;
use std::str::FromStr;

/// A version of SPIR-V. It parses from the names that the tools use, such as `spv1.3` and `vulkan1.1`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TargetEnv {
    minor: u8,
}

impl TargetEnv {
    /// SPIR-V 1.0, the default.
    pub const SPV_1_0: TargetEnv = TargetEnv { minor: 0 };
    /// SPIR-V 1.1.
    pub const SPV_1_1: TargetEnv = TargetEnv { minor: 1 };
    /// SPIR-V 1.2.
    pub const SPV_1_2: TargetEnv = TargetEnv { minor: 2 };
    /// SPIR-V 1.3, the first with subgroup operations.
    pub const SPV_1_3: TargetEnv = TargetEnv { minor: 3 };
    /// SPIR-V 1.4.
    pub const SPV_1_4: TargetEnv = TargetEnv { minor: 4 };
    /// SPIR-V 1.5.
    pub const SPV_1_5: TargetEnv = TargetEnv { minor: 5 };
    /// SPIR-V 1.6, the latest.
    pub const SPV_1_6: TargetEnv = TargetEnv { minor: 6 };

    pub(crate) fn glslang_flags(self) -> [String; 4] {
        let vulkan = match self.minor {
            0..=2 => "vulkan1.0",
            3 | 4 => "vulkan1.1",
            5 => "vulkan1.2",
            _ => "vulkan1.3",
        };
        ["--target-env", vulkan, "--target-env", &format!("spirv1.{}", self.minor)].map(String::from)
    }
}

/// A name that [`TargetEnv`] doesn't know.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a target; use spv1.0 to spv1.6, or vulkan1.0 to vulkan1.4")]
pub struct ParseTargetEnvError(String);

impl FromStr for TargetEnv {
    type Err = ParseTargetEnvError;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let minor = match name {
            "vulkan1.0" => Some(0),
            "vulkan1.1" => Some(3),
            "vulkan1.1spv1.4" => Some(4),
            "vulkan1.2" => Some(5),
            "vulkan1.3" | "vulkan1.4" => Some(6),
            _ => name.strip_prefix("spv1.").and_then(|minor| minor.parse().ok()).filter(|&minor| minor <= 6),
        };
        minor.map(|minor| TargetEnv { minor }).ok_or_else(|| ParseTargetEnvError(name.to_owned()))
    }
}

impl fmt::Display for TargetEnv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "spv1.{}", self.minor)
    }
}
