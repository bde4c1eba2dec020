//! Reflection: the public views of what [`analyze`](super::analyze) found.

pub(crate) mod data_type;
pub(crate) mod interface;
