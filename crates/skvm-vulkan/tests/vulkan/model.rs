//! What the specification says that formats hold. It shares no code with the driver or with skvm.

pub mod blocks;
pub mod format;
pub mod random;
pub mod sampling;
