//! Buffers and images, and their initial contents.

use super::image::Shape;
use crate::format::Format;
use crate::layout::ElementLayout;
use crate::number::Number;

/// A buffer or an image.
#[derive(Clone, Debug)]
pub(crate) struct Buffer {
    pub layout: ElementLayout,
    pub shape: Shape,
    pub contents: Contents,
}

impl Buffer {
    /// A buffer with no elements yet.
    pub fn empty(layout: ElementLayout) -> Buffer {
        Buffer { layout, shape: Shape::UNSIZED, contents: Contents::Zero }
    }

    /// A buffer with as many elements as `values` fill.
    pub fn with_data(layout: ElementLayout, values: Vec<Number>) -> Buffer {
        let elements = u32::try_from(values.len() / layout.fields.len()).unwrap_or(u32::MAX);
        let shape = Shape { size: [elements, 1, 1], ..Shape::UNSIZED };
        Buffer { layout, shape, contents: Contents::Data(values) }
    }

    /// The colour attachment of a pipeline that names none. The pipeline sets its size.
    pub fn default_framebuffer() -> Buffer {
        Buffer::empty(ElementLayout::of_texel(Format::parse("B8G8R8A8_UNORM").expect("it is a format")))
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Contents {
    Zero,
    Data(Vec<Number>),
    Fill(Number),
    Series { start: Number, step: Number },
    BinaryFile(String),
    TextFile(String),
}
