//! An array of numbers with a shape.

use super::scalar::Scalar;

/// Numbers of one type, packed, with the last axis changing fastest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array {
    pub scalar: Scalar,
    pub shape: Vec<usize>,
    pub bytes: Vec<u8>,
}
