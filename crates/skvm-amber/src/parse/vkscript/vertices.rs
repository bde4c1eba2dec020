//! The `[vertex data]` and `[indices]` sections.

use super::parser::Parser;
use crate::error::{Line, Result};
use crate::format::Format;
use crate::layout::{ElementLayout, Packing};
use crate::number::{Kind, Number, ScalarField};
use crate::script::buffer::Buffer;
use crate::script::graphics::{InputRate, VertexData};
use crate::tokens::integer;

/// One attribute, which gets a buffer of its own.
struct Column {
    location: u32,
    format: Format,
    fields: Vec<ScalarField>,
    values: Vec<Number>,
}

impl Parser<'_> {
    /// A row of column headers, and then a row for each vertex.
    pub(super) fn vertex_data(&mut self, header: Line) -> Result<()> {
        let tokens = &mut self.tokens;
        let mut columns = Vec::new();
        tokens.skip_to_word();
        while tokens.peek().is_some() {
            columns.push(tokens.take("a column such as 0/R32G32_SFLOAT or 0/float/vec2", column)?);
        }
        while tokens.skip_to_word() {
            for Column { fields, values, .. } in &mut columns {
                for &field in fields.iter() {
                    values.push(tokens.value_for(field)?);
                }
            }
            tokens.end_statement()?;
        }
        for Column { location, format, values, .. } in columns {
            let layout = ElementLayout::of_texel(format.clone());
            let stride = layout.stride() as u32;
            let name = format!("location {location}");
            let buffer = self.script.buffers.declare(&name, header, Buffer::with_data(layout, values))?;
            let rate = InputRate::Vertex;
            self.graphics.vertex_data.push(VertexData { buffer, location, rate, format, offset: 0, stride });
        }
        Ok(())
    }

    pub(super) fn indices(&mut self, header: Line) -> Result<()> {
        let mut indices = Vec::new();
        while self.tokens.skip_to_word() {
            indices.push(Number::Integer(self.tokens.unsigned()?.into()));
        }
        let layout = ElementLayout::of_builtin("uint32", Packing::Std430, None).expect("uint32 is a type");
        let buffer = Buffer::with_data(layout, indices);
        self.graphics.index_data = Some(self.script.buffers.declare("indices", header, buffer)?);
        Ok(())
    }
}

/// Parses `LOCATION/FORMAT` or `LOCATION/GL_TYPE/GLSL_TYPE`.
fn column(header: &str) -> Option<Column> {
    let (location, name) = header.split_once('/')?;
    let format = match name.split_once('/') {
        None => Format::parse(name)?,
        Some((gl_type, glsl_type)) => Format::of_vector(gl_field(gl_type)?, components(glsl_type)?)?,
    };
    Some(Column { location: integer(location)?, fields: format.fields(), format, values: Vec::new() })
}

fn gl_field(name: &str) -> Option<ScalarField> {
    let (kind, bits) = match name {
        "byte" => (Kind::Signed, 8),
        "ubyte" => (Kind::Unsigned, 8),
        "short" => (Kind::Signed, 16),
        "ushort" => (Kind::Unsigned, 16),
        "int" => (Kind::Signed, 32),
        "uint" => (Kind::Unsigned, 32),
        "half" => (Kind::Float, 16),
        "float" => (Kind::Float, 32),
        "double" => (Kind::Float, 64),
        _ => return None,
    };
    Some(ScalarField::new(kind, bits))
}

fn components(glsl_type: &str) -> Option<usize> {
    match glsl_type.split_once("vec") {
        None if matches!(glsl_type, "float" | "double" | "int" | "uint") => Some(1),
        Some(("" | "d" | "i" | "u", count @ ("2" | "3" | "4"))) => count.parse().ok(),
        _ => None,
    }
}
