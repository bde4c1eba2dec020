//! Descriptor set layouts.
//!
//! A set keeps the descriptors of all its bindings in one array, in order of binding number. An update that runs
//! off the end of a binding therefore goes on into the next, as Vulkan requires.

use std::ops::Range;

use ash::vk;
use skvm::image::Sampler;

use crate::error::{Error, Result};

/// A binding, as the application describes it.
pub struct Declaration {
    pub number: u32,
    pub ty: vk::DescriptorType,
    /// Of descriptors, or of an inline uniform block's bytes.
    pub count: u32,
    pub immutable_samplers: Vec<Sampler>,
}

#[derive(PartialEq)]
pub struct Binding {
    pub number: u32,
    pub ty: vk::DescriptorType,
    /// Its part of the set's descriptors, or of the set's inline bytes.
    pub range: Range<usize>,
    /// Its part of the set's dynamic offsets, which is empty unless it is a dynamic buffer.
    pub dynamic_offsets: Range<usize>,
    pub immutable_samplers: Vec<Sampler>,
}

#[derive(Default)]
pub struct SetLayout {
    pub bindings: Vec<Binding>,
    pub descriptor_count: usize,
    pub inline_bytes: usize,
    pub dynamic_offset_count: usize,
}

impl SetLayout {
    pub fn new(mut declarations: Vec<Declaration>) -> Self {
        use vk::DescriptorType as Type;
        declarations.sort_unstable_by_key(|declaration| declaration.number);
        let mut layout = SetLayout::default();
        for Declaration { number, ty, count, immutable_samplers } in declarations {
            let range = match ty {
                Type::INLINE_UNIFORM_BLOCK => take(&mut layout.inline_bytes, count),
                _ => take(&mut layout.descriptor_count, count),
            };
            let dynamic_offsets = match ty {
                Type::UNIFORM_BUFFER_DYNAMIC | Type::STORAGE_BUFFER_DYNAMIC => {
                    take(&mut layout.dynamic_offset_count, count)
                }
                _ => 0..0,
            };
            layout.bindings.push(Binding { number, ty, range, dynamic_offsets, immutable_samplers });
        }
        layout
    }

    /// Whether the two were defined identically, so that one's sets suit the other.
    pub fn is_like(&self, other: &SetLayout) -> bool {
        std::ptr::eq(self, other) || self.bindings == other.bindings
    }

    pub fn find(&self, number: u32) -> Option<&Binding> {
        let index = self.bindings.binary_search_by_key(&number, |binding| binding.number).ok()?;
        Some(&self.bindings[index])
    }

    pub fn binding(&self, number: u32) -> Result<&Binding> {
        self.find(number).ok_or_else(|| Error::refused(format_args!("the set has no binding {number}")))
    }
}

/// The next `count` numbers.
fn take(next: &mut usize, count: u32) -> Range<usize> {
    let start = *next;
    *next += count as usize;
    start..*next
}
