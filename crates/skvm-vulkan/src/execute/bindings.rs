//! Turns descriptor sets and push constants into skvm's `Bindings`.

use std::sync::LazyLock;

use skvm::Arg;
use skvm::image::ImageView;
use skvm::spirv::{BindingKind, Bindings};

use crate::error::Result;
use crate::objects::descriptor_set::{Descriptor, Resource};
use crate::objects::image_view;
use crate::objects::memory::Addressable;
use crate::objects::pipeline::BindingUse;
use crate::record::state::Resources;
use crate::transfer::decode::decode_view;

/// What is bound at one binding. All of it is empty if nothing is, and then it reads as zero.
#[derive(Default)]
struct Bound<'a> {
    descriptors: &'a [Descriptor],
    dynamic_offsets: &'a [u32],
    inline_bytes: &'a [u8],
}

impl<'a> Bound<'a> {
    fn at(resources: &'a Resources, set: u32, binding: u32) -> Self {
        let Some(Some(set)) = resources.sets.get(set as usize) else { return Bound::default() };
        let Some(binding) = set.contents.layout.find(binding) else { return Bound::default() };
        if binding.ty == ash::vk::DescriptorType::INLINE_UNIFORM_BLOCK {
            return Bound {
                inline_bytes: &set.contents.inline_bytes[binding.range.clone()],
                ..Bound::default()
            };
        }
        Bound {
            descriptors: &set.contents.descriptors[binding.range.clone()],
            dynamic_offsets: &set.dynamic_offsets[binding.dynamic_offsets.clone()],
            inline_bytes: &[],
        }
    }

    fn buffer(&self, element: usize) -> Arg<'a> {
        match self.descriptors.get(element) {
            Some(Descriptor { resource: Resource::Buffer { rest, range, .. }, .. }) => {
                let offset = self.dynamic_offsets.get(element).copied().unwrap_or(0);
                rest.span().clamped(offset.into(), *range).arg()
            }
            _ => Arg::read(self.inline_bytes),
        }
    }

    fn image(&self, element: usize) -> &'a ImageView<'a> {
        static NULL: LazyLock<ImageView<'_>> = LazyLock::new(ImageView::null);
        match self.descriptors.get(element).map(|descriptor| &descriptor.resource) {
            Some(Resource::Image(view)) => view.texels.view(),
            Some(Resource::TexelBuffer(texels)) => texels.view(),
            _ => &NULL,
        }
    }

    fn sampler(&self, element: usize) -> skvm::image::Sampler {
        self.descriptors.get(element).map(|descriptor| descriptor.sampler).unwrap_or_default()
    }

    /// What `get` gives for each element of an array, or `None` if it isn't one.
    fn array<T>(&self, get: impl Fn(&Self, usize) -> T) -> Option<Vec<T>> {
        let length = self.descriptors.len();
        (length > 1).then(|| (0..length).map(|element| get(self, element)).collect())
    }
}

pub fn bindings<'a>(
    uses: &[BindingUse],
    resources: &'a Resources,
    addresses: &'a Addressable,
) -> Bindings<'a> {
    let mut bindings = Bindings::new();
    bindings.push_constants(&resources.push_constants[..]);
    bindings.address_table(addresses.table());
    // Vulkan lets a binding have the wrong type of image, so long as the shader doesn't access it.
    bindings.mismatched_images_are_null();
    for &BindingUse { set, binding, kind } in uses {
        let bound = Bound::at(resources, set, binding);
        if matches!(kind, BindingKind::UniformBuffer | BindingKind::StorageBuffer) {
            match bound.array(Bound::buffer) {
                Some(buffers) => bindings.buffer_array(set, binding, &buffers),
                None => bindings.buffer(set, binding, bound.buffer(0)),
            };
        } else if kind != BindingKind::Sampler {
            match bound.array(|bound, element| bound.image(element).clone()) {
                Some(images) => bindings.image_array(set, binding, &images),
                None => bindings.image_ref(set, binding, bound.image(0)),
            };
        }
        if matches!(kind, BindingKind::Sampler | BindingKind::CombinedImageSampler) {
            match bound.array(Bound::sampler) {
                Some(samplers) => bindings.sampler_array(set, binding, &samplers),
                None => bindings.sampler(set, binding, bound.sampler(0)),
            };
        }
    }
    bindings
}

/// Every image that the shaders can use.
pub fn images<'a>(
    uses: &'a [BindingUse],
    resources: &'a Resources,
) -> impl Iterator<Item = &'a image_view::ImageView> {
    let descriptors = uses.iter().flat_map(|used| Bound::at(resources, used.set, used.binding).descriptors);
    descriptors.filter_map(|descriptor| {
        if let Resource::Image(view) = &descriptor.resource { Some(&**view) } else { None }
    })
}

/// Decodes the compressed images whose blocks the shaders may have written.
pub fn decode_written(uses: &[BindingUse], resources: &Resources) -> Result {
    let written = uses.iter().filter(|used| used.kind == BindingKind::StorageImage);
    for descriptor in written.flat_map(|used| Bound::at(resources, used.set, used.binding).descriptors) {
        if let Resource::Image(view) = &descriptor.resource {
            decode_view(view)?;
        }
    }
    Ok(())
}

/// Says which buffer or image is at a set, a binding and an array element, if the application has named it.
pub fn resource_name(resources: &Resources, (set, binding, element): (u32, u32, u32)) -> Option<String> {
    match &Bound::at(resources, set, binding).descriptors.get(element as usize)?.resource {
        Resource::Buffer { name, .. } => Some(format!("buffer \"{}\"", name.as_ref()?.get()?)),
        Resource::Image(view) => Some(format!("image \"{}\"", view.image.name.get()?)),
        Resource::Null | Resource::TexelBuffer(_) => None,
    }
}
