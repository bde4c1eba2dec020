//! Descriptor sets.

use std::sync::{Arc, Mutex};

use ash::vk;
use skvm::image::Sampler;

use super::image_view::ImageView;
use super::memory::{Region, Texels};
use super::set_layout::SetLayout;
use crate::error::Result;
use crate::inspect::name::Name;
use crate::lock::lock;

/// What a descriptor points to.
#[derive(Clone, Default)]
pub enum Resource {
    /// A null descriptor, or one that was never written. It reads as zero.
    #[default]
    Null,
    /// `range` bytes, at the start of `rest` or at a dynamic offset into it.
    Buffer {
        rest: Region,
        range: u64,
        name: Option<Arc<Name>>,
    },
    Image(Arc<ImageView>),
    TexelBuffer(Arc<Texels>),
}

#[derive(Clone, Default)]
pub struct Descriptor {
    pub resource: Resource,
    pub sampler: Sampler,
}

/// An element of a binding. In an inline uniform block, it is a byte.
#[derive(Clone, Copy)]
pub struct Element {
    pub binding: u32,
    pub index: u32,
}

/// What a set holds at one time.
#[derive(Clone)]
pub struct Contents {
    pub layout: Arc<SetLayout>,
    pub descriptors: Vec<Descriptor>,
    pub inline_bytes: Vec<u8>,
}

impl Contents {
    pub fn new(layout: Arc<SetLayout>) -> Self {
        let mut descriptors = vec![Descriptor::default(); layout.descriptor_count];
        for binding in &layout.bindings {
            for (index, &sampler) in binding.range.clone().zip(&binding.immutable_samplers) {
                descriptors[index].sampler = sampler;
            }
        }
        Contents { descriptors, inline_bytes: vec![0; layout.inline_bytes], layout }
    }

    fn position(&self, element: Element) -> Result<usize> {
        Ok(self.layout.binding(element.binding)?.range.start + element.index as usize)
    }

    pub fn descriptors_mut(&mut self, first: Element, count: usize) -> Result<&mut [Descriptor]> {
        let start = self.position(first)?;
        Ok(&mut self.descriptors[start..][..count])
    }

    pub fn write_inline(&mut self, first: Element, bytes: &[u8]) -> Result {
        let start = self.position(first)?;
        self.inline_bytes[start..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    /// Whether an update that starts at `first` leaves the samplers alone.
    pub fn has_immutable_samplers(&self, first: Element) -> Result<bool> {
        Ok(!self.layout.binding(first.binding)?.immutable_samplers.is_empty())
    }

    pub fn copy_from(&mut self, to: Element, source: &Contents, from: Element, count: usize) -> Result {
        let start = source.position(from)?;
        if self.layout.binding(to.binding)?.ty == vk::DescriptorType::INLINE_UNIFORM_BLOCK {
            return self.write_inline(to, &source.inline_bytes[start..][..count]);
        }
        let keeps_samplers = self.has_immutable_samplers(to)?;
        for (target, source) in self.descriptors_mut(to, count)?.iter_mut().zip(&source.descriptors[start..])
        {
            target.resource = source.resource.clone();
            if !keeps_samplers {
                target.sampler = source.sampler;
            }
        }
        Ok(())
    }
}

/// Binding a set takes a snapshot of it, so the queue reads descriptors without a lock. An update copies the
/// contents only if a command buffer still holds such a snapshot.
pub struct DescriptorSet(Mutex<Arc<Contents>>);

impl DescriptorSet {
    pub fn new(layout: Arc<SetLayout>) -> Self {
        DescriptorSet(Mutex::new(Arc::new(Contents::new(layout))))
    }

    pub fn snapshot(&self) -> Arc<Contents> {
        lock(&self.0).clone()
    }

    pub fn update(&self, change: impl FnOnce(&mut Contents) -> Result) -> Result {
        change(Arc::make_mut(&mut lock(&self.0)))
    }
}
