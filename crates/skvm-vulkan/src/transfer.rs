//! Copies, clears, blits, resolves and block decoding.
//!
//! Bytes that only move are copied a row at a time, or all at once where rows adjoin. Whatever converts texels is a
//! Builder program, so it rounds exactly as shaders and attachments do.

pub mod blit;
pub mod clear;
pub mod copy;
pub mod decode;
pub mod programs;
pub mod resolve;
pub mod site;
