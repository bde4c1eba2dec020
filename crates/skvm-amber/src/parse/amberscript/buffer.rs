//! `BUFFER` and `IMAGE`, which differ only in the options that they usually have.

use super::parser::Parser;
use crate::error::{Line, Result};
use crate::layout::ElementLayout;
use crate::number::Number;
use crate::script::buffer::{Buffer, Contents};
use crate::script::image::Shape;

impl Parser<'_> {
    pub(super) fn buffer(&mut self, line: Line) -> Result<()> {
        let name = self.tokens.name()?;
        let layout = if self.tokens.eat("FORMAT") {
            ElementLayout::of_texel(self.tokens.format()?)
        } else if self.tokens.eat("DATA_TYPE") {
            self.data_type()?
        } else {
            return Err(self.tokens.expected("DATA_TYPE or FORMAT"));
        };
        let mut shape = self.shape()?;
        let contents = self.contents(line, &layout, shape.texels())?;
        if let Contents::Data(values) = &contents {
            let (given, per_element) = (values.len(), layout.fields.len());
            if shape.texels() == 0 {
                shape.size[0] = given.div_ceil(per_element).try_into().unwrap_or(u32::MAX);
            }
            let wanted = shape.texels().saturating_mul(per_element);
            if given != wanted {
                return Err(
                    line.error(format!("{given} values for {} elements of {per_element}", shape.texels()))
                );
            }
        }
        self.script.buffers.declare(name, line, Buffer { layout, shape, contents }).map(drop)
    }

    fn shape(&mut self) -> Result<Shape> {
        let mut shape = Shape::UNSIZED;
        loop {
            let dimensions = ["DIM_1D", "DIM_2D", "DIM_3D"].iter().position(|word| self.tokens.eat(word));
            if let Some(index) = dimensions {
                shape.dimensions = index as u32 + 1;
            }
            let setting = match self.tokens.peek() {
                Some("SIZE" | "WIDTH") => &mut shape.size[0],
                Some("HEIGHT") => &mut shape.size[1],
                Some("DEPTH") => &mut shape.size[2],
                Some("MIP_LEVELS") => &mut shape.mip_levels,
                Some("SAMPLES") => &mut shape.samples,
                _ => break,
            };
            self.tokens.next();
            *setting = self.tokens.positive()?;
        }
        if !shape.samples.is_power_of_two() || shape.samples > 64 {
            return Err(self.tokens.line().error("SAMPLES is 1, 2, 4, 8, 16, 32 or 64"));
        } else if shape.mip_levels > 32 {
            return Err(self.tokens.line().error("MIP_LEVELS is at most 32"));
        }
        Ok(shape)
    }

    fn contents(&mut self, line: Line, layout: &ElementLayout, elements: usize) -> Result<Contents> {
        Ok(match self.tokens.next() {
            None => Contents::Zero,
            Some("DATA") => Contents::Data(self.data(line, layout)?),
            Some("FILE") => self.file()?,
            Some(word @ ("FILL" | "SERIES_FROM")) if elements == 0 => {
                return Err(self.tokens.unexpected(word, "SIZE or WIDTH"));
            }
            Some("FILL") => Contents::Fill(self.value_for_all(layout)?),
            Some("SERIES_FROM") => {
                let start = self.value_for_all(layout)?;
                self.tokens.require("INC_BY")?;
                Contents::Series { start, step: self.value_for_all(layout)? }
            }
            Some(word) => return Err(self.tokens.unexpected(word, "DATA, FILL, SERIES_FROM or FILE")),
        })
    }

    fn data(&mut self, opening: Line, layout: &ElementLayout) -> Result<Vec<Number>> {
        let mut values = Vec::new();
        for field in layout.fields.iter().cycle() {
            let Some(word) = self.tokens.next_in_block(opening)? else { break };
            values.push(match Number::parse(word) {
                Some(value) if field.accepts(value) => value,
                Some(_) => return Err(self.tokens.unexpected(word, "an integer")),
                None => return Err(self.tokens.unexpected(word, "a number or END")),
            });
        }
        Ok(values)
    }

    fn value_for_all(&mut self, layout: &ElementLayout) -> Result<Number> {
        let value = self.tokens.number()?;
        if layout.fields.iter().all(|field| field.accepts(value)) {
            Ok(value)
        } else {
            Err(self.tokens.line().error(format!("expected an integer, found {}", value.to_f64())))
        }
    }

    fn file(&mut self) -> Result<Contents> {
        let contents = match self.tokens.name()? {
            "BINARY" => Contents::BinaryFile,
            "TEXT" => Contents::TextFile,
            _ => return Err(self.tokens.line().unsupported("buffers read from PNG files")),
        };
        Ok(contents(self.tokens.name()?.trim_matches('"').to_owned()))
    }
}
