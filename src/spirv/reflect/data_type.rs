//! Types and their layouts, as a caller sees them.

use std::fmt;

use crate::spirv::analyze::globals::Globals;
use crate::spirv::analyze::layout::TypeLayout;
use crate::spirv::analyze::types::{Kind, Scalar};

/// A type in a shader's [`Interface`](crate::spirv::Interface), with its layout if it is in a buffer.
#[derive(Clone, Copy)]
pub struct DataType<'a> {
    globals: &'a Globals,
    layout: TypeLayout,
}

/// What sort of type a [`DataType`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DataKind {
    /// A boolean.
    Bool,
    /// A signed integer of this many bits.
    Int(u32),
    /// An unsigned integer of this many bits.
    Uint(u32),
    /// A float of this many bits.
    Float(u32),
    /// A vector of this many components.
    Vector(u32),
    /// A matrix of this many columns.
    Matrix(u32),
    /// An array of this length.
    Array(u32),
    /// An array that runs to the end of its buffer.
    RuntimeArray,
    /// A struct, or a block.
    Struct,
    /// A pointer, which in a buffer is a 64-bit address.
    Pointer,
    /// An image or a sampler.
    Opaque,
}

/// A member of a struct.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    parent: DataType<'a>,
    index: u32,
    layout: TypeLayout,
    offset: u32,
}

impl<'a> DataType<'a> {
    pub(crate) fn new(globals: &'a Globals, layout: TypeLayout) -> Self {
        DataType { globals, layout }
    }

    /// What sort of type it is.
    pub fn kind(self) -> DataKind {
        match self.globals.types[self.layout.ty].kind {
            Kind::Scalar(Scalar::Bool) => DataKind::Bool,
            Kind::Scalar(Scalar::Int { bits, is_signed: true }) => DataKind::Int(bits),
            Kind::Scalar(Scalar::Int { bits, is_signed: false }) => DataKind::Uint(bits),
            Kind::Scalar(Scalar::Float { bits }) => DataKind::Float(bits),
            Kind::Vector { count, .. } => DataKind::Vector(count),
            Kind::Matrix { count, .. } => DataKind::Matrix(count),
            Kind::Array { length, .. } => length.map_or(DataKind::RuntimeArray, DataKind::Array),
            Kind::Struct { .. } => DataKind::Struct,
            Kind::Pointer { .. } => DataKind::Pointer,
            _ => DataKind::Opaque,
        }
    }

    /// The name that the module gives it, which only structs usually have.
    pub fn name(self) -> String {
        self.globals.module.name(self.globals.types[self.layout.ty].id, None)
    }

    /// The bytes that it spans, with a runtime array as empty. There are none if the module gives no layout.
    pub fn size(self) -> Option<u32> {
        self.layout.size(&self.globals.types).ok()
    }

    /// A vector's component, a matrix's column, or an array's element.
    pub fn element(self) -> Option<DataType<'a>> {
        Some(DataType { layout: self.layout.elements(&self.globals.types).ok()?.layout, ..self })
    }

    /// The bytes from one [`element`](Self::element) to the next. In a row-major matrix, the columns are the
    /// ones that are adjacent.
    pub fn stride(self) -> Option<u32> {
        Some(self.layout.elements(&self.globals.types).ok()?.stride)
    }

    /// A struct's members. Other types have none.
    pub fn fields(self) -> impl Iterator<Item = Field<'a>> {
        let types = &self.globals.types;
        (0..types.members(self.layout.ty).len() as u32).filter_map(move |index| {
            let (layout, offset) = self.layout.member(types, index).ok()?;
            Some(Field { parent: self, index, layout, offset })
        })
    }

    /// The member with this name.
    pub fn field(self, name: &str) -> Option<Field<'a>> {
        self.fields().find(|field| field.name() == name)
    }
}

impl<'a> Field<'a> {
    /// Its name, which is empty if the module has been stripped.
    pub fn name(self) -> String {
        let DataType { globals, layout } = self.parent;
        globals.module.name(globals.types[layout.ty].id, Some(self.index))
    }

    /// Where it starts in its struct, in bytes.
    pub fn offset(self) -> u32 {
        self.offset
    }

    /// Its type.
    pub fn ty(self) -> DataType<'a> {
        DataType { layout: self.layout, ..self.parent }
    }
}

impl fmt::Display for DataType<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let element = || self.element().map_or_else(|| "?".into(), |element| element.to_string());
        match (self.kind(), self.globals.types[self.layout.ty].scalar) {
            (DataKind::Vector(count), _) => write!(f, "vec{count}<{}>", element()),
            (DataKind::Matrix(count), _) => write!(f, "mat{count}<{}>", element()),
            (DataKind::Array(length), _) => write!(f, "[{}; {length}]", element()),
            (DataKind::RuntimeArray, _) => write!(f, "[{}]", element()),
            (DataKind::Struct, _) => write!(f, "struct {}", self.name()),
            (DataKind::Pointer, _) => f.write_str("pointer"),
            (_, Some(scalar)) => scalar.fmt(f),
            (_, None) => f.write_str("opaque"),
        }
    }
}

impl fmt::Display for Field<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "+{} {}: {}", self.offset, self.name(), self.ty())?;
        let is_array = matches!(self.ty().kind(), DataKind::Array(_) | DataKind::RuntimeArray);
        self.ty().stride().filter(|_| is_array).map_or(Ok(()), |stride| write!(f, ", stride {stride}"))
    }
}

/// These types are views of a whole shader, which is too much to print.
macro_rules! debug_as_display {
    ($($view:ident),*) => {$(
        impl fmt::Debug for $view<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    )*};
}
pub(crate) use debug_as_display;

debug_as_display!(DataType, Field);
