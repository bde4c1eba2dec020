//! Images at run time: a checked layout, with its memory.

use super::array::case_of;
use super::descriptor::{self, Words};
use super::layout::{ImageError, ImageKind, ImageLayout, byte_size};
use crate::backend::arg::Arg;

/// The caller's memory, seen as an image.
#[derive(Clone, Debug)]
pub struct ImageView<'a> {
    kind: ImageKind,
    descriptor: Words,
    texels: Arg<'a>,
}

impl<'a> ImageView<'a> {
    /// Checks that the layout is sound and that `texels` holds it. To be written, `texels` must be writable.
    ///
    /// # Errors
    ///
    /// If the layout is unsound, or `texels` is too short.
    pub fn new(layout: &ImageLayout, texels: Arg<'a>) -> Result<Self, ImageError> {
        let levels = layout.all_levels()?;
        let (needed, given) = (byte_size(&levels), texels.len());
        let texels = texels.slice(0..needed).ok_or(ImageError::MemoryTooSmall { needed, given })?;
        Ok(ImageView::of(layout.kind(), descriptor::encode(layout, &levels), texels))
    }

    fn of(kind: ImageKind, mut descriptor: Words, texels: Arg<'a>) -> Self {
        // It has the first case, so that it can serve as an array of one.
        descriptor::set_case(&mut descriptor, 1);
        ImageView { kind, descriptor, texels }
    }

    /// A view of no image, as Vulkan's null descriptors are. Reads, atomics and queries give zeros, and writes
    /// are dropped.
    ///
    /// It has a [kind](Self::kind) of its own, which suits any image that a shader declares.
    pub fn null() -> Self {
        ImageView::of(ImageKind::NULL, bytemuck::Zeroable::zeroed(), Arg::read::<u8>(&[]))
    }

    /// What a program that uses it is specialized on.
    pub fn kind(&self) -> ImageKind {
        self.kind
    }

    /// The two arguments that [`Image::new`](super::Image::new) declares.
    pub fn args(&self) -> [Arg<'_>; 2] {
        [Arg::read(&self.descriptor), self.texels]
    }

    /// As [`ImageViews::kinds`], for an array of only this view.
    #[cfg(feature = "spirv")]
    pub(crate) fn kinds(&self) -> &[ImageKind] {
        std::slice::from_ref(&self.kind)
    }

    /// As [`ImageViews::args`], for an array of only this view.
    #[cfg(feature = "spirv")]
    pub(crate) fn array_args(&self) -> [Arg<'_>; 2] {
        [Arg::read(&self.descriptor), Arg::table(std::slice::from_ref(&self.texels))]
    }
}

/// Views that a program picks from by index. Collect them from an iterator.
#[derive(Clone, Debug, Default)]
pub struct ImageViews<'a> {
    kinds: Vec<ImageKind>,
    descriptors: Vec<Words>,
    texels: Vec<Arg<'a>>,
}

impl ImageViews<'_> {
    /// The distinct kinds among them, in the order that they first appear.
    pub fn kinds(&self) -> &[ImageKind] {
        &self.kinds
    }

    /// The two arguments that [`Image::new`](super::Image::new) declares, for the first view.
    #[cfg(feature = "spirv")]
    pub(crate) fn first_args(&self) -> [Arg<'_>; 2] {
        [self.args()[0], self.texels.first().copied().unwrap_or(Arg::read::<u8>(&[]))]
    }

    /// The two arguments that [`ImageArray::new`](super::ImageArray::new) declares.
    pub fn args(&self) -> [Arg<'_>; 2] {
        [Arg::read(&self.descriptors), Arg::table(&self.texels)]
    }
}

impl<'a> FromIterator<ImageView<'a>> for ImageViews<'a> {
    fn from_iter<T: IntoIterator<Item = ImageView<'a>>>(views: T) -> Self {
        let mut kinds = Vec::new();
        let parts = views.into_iter().map(|mut view| {
            descriptor::set_case(&mut view.descriptor, case_of(view.kind, &mut kinds));
            (view.descriptor, view.texels)
        });
        let (descriptors, texels) = parts.collect();
        ImageViews { kinds, descriptors, texels }
    }
}
