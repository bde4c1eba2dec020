//! Textures and storage images over the caller's memory, by Vulkan's texel rules.
//!
//! A program is specialized on an [`ImageKind`] and a [`Sampler`]. Sizes, strides and offsets reach it at run
//! time, from an [`ImageView`], so one program serves every image of its kind. `docs/images.md` has the rules.
//!
//! ```
//! use skvm::image::{Dim, Filter, Image, ImageLayout, ImageView, Lookup, Sampler};
//! use skvm::{Arg, Builder, pixel::Format};
//!
//! let texels = [0.0f32, 10.0, 20.0, 30.0];
//! let view = ImageView::new(&ImageLayout::new(Format::R32_SFLOAT, Dim::D2, [2, 2, 1]), Arg::read(&texels))?;
//!
//! let b = Builder::new();
//! let (image, io) = (Image::new(&b, view.kind()), b.varying(4));
//! let lookup = Lookup::at([io.load32().as_f32(), b.f32(0.25)]);
//! let [red, ..] = image.sample(&Sampler::new().filter(Filter::Linear), lookup);
//! io.store32(red);
//!
//! let mut data = [0.25f32, 0.5, 0.75];
//! let [descriptor, memory] = view.args();
//! b.done()?.eval(3, &[descriptor, memory, Arg::write(&mut data)])?;
//! assert_eq!(data, [0.0, 5.0, 10.0]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod access;
mod array;
mod axis;
mod branch;
mod cube;
mod descriptor;
mod footprint;
mod layout;
mod lod;
mod lookup;
mod mixer;
mod sample;
mod sampler;
mod view;

pub use access::Position;
pub use array::ImageArray;
#[cfg(feature = "spirv")]
pub(crate) use array::{case_of, numbered, switch};
pub use layout::{Dim, ImageError, ImageKind, ImageLayout, Level, Swizzle};
pub use lookup::Lookup;
pub use sampler::{AddressMode, Border, CompareOp, Filter, FilterReduction, Sampler};
pub use view::{ImageView, ImageViews};

use crate::pixel::{Component, Packed, Texel};
use crate::{Builder, Memory, Place, U32};
use descriptor::{Descriptor, Levels};

/// An image that a program reads or writes.
#[derive(Clone, Copy, Debug)]
pub struct Image<'b> {
    kind: ImageKind,
    descriptor: Descriptor<'b>,
    texels: Memory<'b>,
}

impl<'b> Image<'b> {
    /// Declares the next two arguments, which [`ImageView::args`] supplies.
    ///
    /// A view of another kind gives meaningless texels, but nothing outside its memory is touched.
    pub fn new(builder: &'b Builder, kind: ImageKind) -> Self {
        let descriptor = Descriptor::new(builder.uniforms(descriptor::SIZE), builder.u32(0));
        Image { kind, descriptor, texels: builder.buffer() }
    }

    /// What it is specialized on.
    pub fn kind(&self) -> ImageKind {
        self.kind
    }

    /// The width, height and depth of a level that it has.
    pub fn size(&self, level: U32<'b>) -> [U32<'b>; 3] {
        self.descriptor.grid(Levels::new(level), self.kind.format).size
    }

    /// How many layers it has; for a cube image, how many cubes.
    pub fn layer_count(&self) -> U32<'b> {
        self.descriptor.layers() / self.kind.dim.faces()
    }

    /// How many levels it has.
    pub fn level_count(&self) -> U32<'b> {
        if self.kind.has_levels { self.descriptor.levels() } else { self.builder().u32(1) }
    }

    /// How many samples each texel has.
    pub fn sample_count(&self) -> U32<'b> {
        if self.kind.has_samples { self.descriptor.samples() } else { self.builder().u32(1) }
    }

    fn builder(&self) -> &'b Builder {
        self.descriptor.builder()
    }

    /// Where a [`Grid`](descriptor::Grid)'s address is.
    fn place(&self, address: U32<'b>) -> Place<'b> {
        self.texels.index(address, layout::unit(self.kind.format))
    }

    /// The values that the view takes from a stored texel, before the swizzle.
    fn decode(&self, packed: Packed<'b>) -> Texel<'b> {
        if !self.kind.is_stencil {
            return packed.decode();
        }
        let [zero, one] = [0, 1].map(|x| self.builder().u32(x));
        [packed.field(Component::Stencil), zero, zero, one]
    }

    fn swizzled(&self, texel: Texel<'b>) -> Texel<'b> {
        self.kind.swizzle.map(|source| match source {
            Swizzle::Red | Swizzle::Green | Swizzle::Blue | Swizzle::Alpha => texel[source as usize],
            Swizzle::Zero => self.builder().u32(0),
            Swizzle::One => self.builder().u32(self.kind.one()),
        })
    }
}
