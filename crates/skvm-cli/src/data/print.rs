//! Shows a buffer by its type.

use std::io::{self, Write};

use skvm::spirv::DataType;

use super::array::Array;
use super::layout::{Elements, scalar_of, unwrapped};

/// The value that `--print` shows.
pub enum Value<'a> {
    /// A type, in a buffer at an offset.
    Typed(DataType<'a>, &'a [u8], usize),
    Array(Array),
}

impl Value<'_> {
    pub fn print(&self, out: &mut dyn Write, name: &str) -> io::Result<()> {
        match *self {
            Value::Typed(ty, buffer, offset) => print(out, name, ty, buffer, offset),
            Value::Array(ref array) => print_array(out, name, array),
        }
    }
}

/// Writes `name = value`. A struct, or an array of structs, takes a line for each part.
fn print(out: &mut dyn Write, name: &str, ty: DataType<'_>, buffer: &[u8], offset: usize) -> io::Result<()> {
    let (inner_offset, ty) = unwrapped(ty);
    let offset = offset + inner_offset;
    if ty.fields().next().is_some() {
        return ty.fields().enumerate().try_for_each(|(index, field)| {
            print(
                out,
                &format!("{name}.{}", label(index, field.name())),
                field.ty(),
                buffer,
                offset + field.offset() as usize,
            )
        });
    }
    match Elements::of(ty) {
        Some(elements) if elements.ty.fields().next().is_some() => (0..elements.count(offset, buffer.len()))
            .try_for_each(|index| {
                line(out, &format!("{name}[{index}]"), elements.ty, buffer, offset + index * elements.stride)
            }),
        _ => line(out, name, ty, buffer, offset),
    }
}

/// Writes `name = value`, with brackets for each axis.
fn print_array(out: &mut dyn Write, name: &str, array: &Array) -> io::Result<()> {
    let numbers = array.bytes.chunks(array.scalar.bytes).map(|bytes| array.scalar.format(bytes)).collect();
    let group = |items: Vec<String>, &length: &usize| {
        items.chunks(length.max(1)).map(|items| format!("[{}]", items.join(", "))).collect()
    };
    writeln!(out, "{name} = {}", array.shape.iter().rev().fold(numbers, group).concat())
}

fn line(out: &mut dyn Write, name: &str, ty: DataType<'_>, buffer: &[u8], offset: usize) -> io::Result<()> {
    write!(out, "{name} = ")?;
    value(out, ty, buffer, offset)?;
    writeln!(out)
}

fn value(out: &mut dyn Write, ty: DataType<'_>, buffer: &[u8], offset: usize) -> io::Result<()> {
    let separator = |index| if index == 0 { "" } else { ", " };
    if let Some(scalar) = scalar_of(ty) {
        let text = buffer.get(offset..offset + scalar.bytes).map(|bytes| scalar.format(bytes));
        write!(out, "{}", text.as_deref().unwrap_or("?"))
    } else if let Some(elements) = Elements::of(ty) {
        write!(out, "[")?;
        for index in 0..elements.count(offset, buffer.len()) {
            write!(out, "{}", separator(index))?;
            value(out, elements.ty, buffer, offset + index * elements.stride)?;
        }
        write!(out, "]")
    } else {
        write!(out, "{{")?;
        for (index, field) in ty.fields().enumerate() {
            write!(out, "{}{}: ", separator(index), label(index, field.name()))?;
            value(out, field.ty(), buffer, offset + field.offset() as usize)?;
        }
        write!(out, "}}")
    }
}

/// A member of a stripped module goes by its position.
pub fn label(index: usize, name: String) -> String {
    if name.is_empty() { index.to_string() } else { name }
}
