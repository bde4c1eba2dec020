//! What the programs that clear, load and store a tile are told about each attachment.

use bytemuck::{Pod, Zeroable};
use skvm::Place;
use skvm::pixel::{Component, Format, Packed};

/// A part of an attachment's texels. Only a format with both depth and stencil has parts other than `None` and
/// `All`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Aspects {
    None,
    Depth,
    Stencil,
    All,
}

impl Aspects {
    /// The part of `format` that is `component`, which must be depth or stencil.
    pub fn of(format: Format, component: Component) -> Self {
        if !format.has(component) {
            Aspects::None
        } else if format.channels().len() == 1 {
            Aspects::All
        } else if component == Component::Depth {
            Aspects::Depth
        } else {
            Aspects::Stencil
        }
    }

    pub fn union(self, other: Self) -> Self {
        match (self, other) {
            (Aspects::None, aspects) | (aspects, Aspects::None) => aspects,
            _ if self == other => self,
            _ => Aspects::All,
        }
    }

    pub fn complement(self) -> Self {
        match self {
            Aspects::None => Aspects::All,
            Aspects::Depth => Aspects::Stencil,
            Aspects::Stencil => Aspects::Depth,
            Aspects::All => Aspects::None,
        }
    }

    /// A texel with these aspects of `chosen`, and the rest of `other`.
    pub fn select<'b>(self, chosen: Packed<'b>, other: Packed<'b>) -> Packed<'b> {
        match self {
            Aspects::None => other,
            Aspects::Depth => other.merge(chosen, |component| component != Component::Depth),
            Aspects::Stencil => other.merge(chosen, |component| component != Component::Stencil),
            Aspects::All => chosen,
        }
    }
}

/// What happens to an attachment at the start and the end of a pass. What isn't cleared is loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Transfer {
    pub clears: Aspects,
    pub stores: Aspects,
    pub resolves: bool,
}

impl Transfer {
    /// Whether the caller's memory can change even where nothing is drawn.
    pub fn changes_undrawn_pixels(self) -> bool {
        let unchanged = self.clears.complement().union(self.stores.complement());
        self.resolves || unchanged != Aspects::All
    }
}

/// The four words of a colour as a shader would write it, or a depth and then a stencil value.
pub(crate) type ClearValue = [u32; 4];

/// Loads a [`ClearValue`] and encodes it.
pub(crate) fn clear_texel(format: Format, value: Place<'_>) -> Packed<'_> {
    let value = value.load_words();
    format.encode(value).with_field(Component::Stencil, value[1])
}

/// An attachment's part of the uniforms. Strides are in bytes.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct TransferUniforms {
    pub clear_value: ClearValue,
    pub row_stride: u32,
    pub sample_stride: u32,
    pub resolve_row_stride: u32,
    /// The first pixel of the render area.
    pub area_start: [u32; 2],
}
