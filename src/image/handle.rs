//! A program's handle on an image: the two arguments that it takes, and the queries of its size.

use super::descriptor::{self, Descriptor};
use super::layout::{ImageKind, Swizzle, unit};
use crate::builder::{Builder, Memory, Place, U32};
use crate::ir::Sweep;
use crate::pixel::{Component, Packed, Texel};

/// An image that a program reads or writes.
#[derive(Clone, Copy, Debug)]
pub struct Image<'b> {
    pub(super) kind: ImageKind,
    pub(super) descriptor: Descriptor<'b>,
    pub(super) texels: Memory<'b>,
}

impl<'b> Image<'b> {
    /// Declares the next two arguments, which [`ImageView::args`](super::ImageView::args) supplies.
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
    #[track_caller]
    pub fn size(&self, level: U32<'b>) -> [U32<'b>; 3] {
        let _call = self.builder().blame_caller();
        let size = self.descriptor.grid(level, self.kind.format).size;
        size.map(|size| level.lt(self.descriptor.levels()).select(size, 0))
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

    /// Hints that a rasterizer samples it, quad by quad.
    #[cfg_attr(not(feature = "spirv"), expect(dead_code))]
    pub(crate) fn expect_quads(&self) {
        match (self.kind.dim.axes(), self.kind.has_levels) {
            // With one level it is most often upright on the screen, and with more it may lie at any angle.
            (2, false) => self.texels.expect_sweep(Sweep::AlongRows),
            (2, true) => self.texels.expect_sweep(Sweep::BelowQuads),
            _ => {}
        }
    }

    pub(super) fn builder(&self) -> &'b Builder {
        self.descriptor.builder()
    }

    /// Where a [`Grid`](descriptor::Grid)'s address is.
    pub(super) fn place(&self, address: U32<'b>) -> Place<'b> {
        self.texels.index(address, unit(self.kind.format))
    }

    /// The values that the view takes from a stored texel, before the swizzle.
    pub(super) fn decode(&self, packed: Packed<'b>) -> Texel<'b> {
        if !self.kind.is_stencil {
            return packed.decode();
        }
        let [zero, one] = [0, 1].map(|x| self.builder().u32(x));
        [packed.field(Component::Stencil), zero, zero, one]
    }

    pub(super) fn swizzled(&self, texel: Texel<'b>) -> Texel<'b> {
        self.kind.swizzle.map(|source| match source {
            Swizzle::Red | Swizzle::Green | Swizzle::Blue | Swizzle::Alpha => texel[source as usize],
            Swizzle::Zero => self.builder().u32(0),
            Swizzle::One => self.builder().u32(self.kind.one()),
        })
    }
}
