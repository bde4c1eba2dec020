//! Images at run time: a checked layout, with its memory.

use super::array::case_of;
use super::descriptor::{self, Words};
use super::layout::byte_size;
use super::{ImageError, ImageKind, ImageLayout};
use crate::Arg;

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
        Ok(ImageView { kind: layout.kind(), descriptor: descriptor::encode(layout, &levels), texels })
    }

    /// What a program that uses it is specialized on.
    pub fn kind(&self) -> ImageKind {
        self.kind
    }

    /// The two arguments that [`Image::new`](super::Image::new) declares.
    pub fn args(&self) -> [Arg<'_>; 2] {
        [Arg::read(&self.descriptor), self.texels]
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
        [Arg::read(self.descriptors.as_flattened()), Arg::table(&self.texels)]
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
