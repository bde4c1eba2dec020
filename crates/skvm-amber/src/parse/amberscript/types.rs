//! `STRUCT`, and the names of data types.

use super::parser::{Parser, Struct};
use crate::error::{Line, Result};
use crate::layout::{ElementLayout, Packing};

/// Where a member goes, if not where the packing would put it.
#[derive(Clone, Copy, Default)]
struct Placement {
    offset: Option<usize>,
    array_stride: Option<usize>,
    matrix_stride: Option<usize>,
}

impl Parser<'_> {
    pub(super) fn struct_type(&mut self, opening: Line) -> Result<()> {
        let name = self.tokens.name()?;
        let stride = self.tokens.option("STRIDE", |tokens| Ok(tokens.positive()? as usize))?;
        self.tokens.end_statement()?;
        let packings = [Packing::Std140, Packing::Std430];
        let mut layouts = packings.map(ElementLayout::empty_struct);
        while let Some(type_name) = self.tokens.next_in_block(opening)? {
            let line = self.tokens.line();
            self.tokens.name()?;
            let placement = self.placement()?;
            for (layout, packing) in layouts.iter_mut().zip(packings) {
                let member = self.named_type(type_name, packing, placement).map_err(|why| line.error(why))?;
                self.charge(member.clone_bytes())?;
                layout.add_member(&member, placement.offset).map_err(|why| line.error(why))?;
            }
        }
        for layout in &mut layouts {
            layout.end_struct(stride).map_err(|why| opening.error(why))?;
        }
        let [std140, std430] = layouts;
        self.structs.declare(name, opening, Struct { std140, std430 }).map(drop)
    }

    /// A type's name, and perhaps its packing.
    pub(super) fn data_type(&mut self) -> Result<ElementLayout> {
        let name = self.tokens.take("a type", Some)?;
        let std140 = !self.tokens.eat("STD430") && self.tokens.eat("STD140");
        let packing = if std140 { Packing::Std140 } else { Packing::Std430 };
        let layout = self.named_type(name, packing, Placement::default());
        let layout = layout.map_err(|why| self.tokens.line().error(why))?;
        self.charge(layout.clone_bytes()).map(|()| layout)
    }

    fn placement(&mut self) -> Result<Placement> {
        let mut placement = Placement::default();
        while let Some(word) = self.tokens.next() {
            let setting = match word {
                "OFFSET" => &mut placement.offset,
                "ARRAY_STRIDE" => &mut placement.array_stride,
                "MATRIX_STRIDE" => &mut placement.matrix_stride,
                _ => return Err(self.tokens.unexpected(word, "OFFSET, ARRAY_STRIDE or MATRIX_STRIDE")),
            };
            *setting = Some(self.tokens.unsigned()? as usize);
        }
        Ok(placement)
    }

    fn named_type(
        &self,
        name: &str,
        packing: Packing,
        placement: Placement,
    ) -> Result<ElementLayout, String> {
        let unknown = || format!("`{name}` is not a type, a format or a struct declared above");
        let array = name.strip_suffix(']').and_then(|name| name.split_once('['));
        let element_name = array.map_or(name, |(element, _)| element);
        let element = match (self.structs.find(element_name), packing) {
            (Some(id), Packing::Std140) => self.structs[id].std140.clone(),
            (Some(id), Packing::Std430) => self.structs[id].std430.clone(),
            (None, _) => ElementLayout::of_builtin(element_name, packing, placement.matrix_stride)
                .ok_or_else(unknown)?,
        };
        let length = match array {
            None => return Ok(element),
            // `T[]` makes the whole buffer an array, so an element has the layout of an array of one.
            Some((_, "")) => 1,
            Some((_, length)) => length.parse().map_err(|_| unknown())?,
        };
        element.array(length, packing, placement.array_stride)
    }
}
