//! One graphics command in progress. Each sibling module adds the methods for one part of it.

use skvm_raster as raster;

use crate::error::{Error, Line, Result};
use crate::run::bindings::Resources;
use crate::run::buffers::Buffers;
use crate::run::context::Context;
use crate::run::shaders::spirv_error;
use crate::script::graphics::Graphics;
use crate::script::pipeline::Pipeline;
use crate::script::table::Id;

/// One command on one pipeline.
pub(super) struct GraphicsStep<'a> {
    pub context: &'a Context<'a>,
    pub line: Line,
    pub id: Id<Pipeline>,
    pub graphics: &'a Graphics,
}

impl GraphicsStep<'_> {
    pub fn resources<'a>(&'a self, buffers: &'a mut Buffers) -> Result<Resources<'a>> {
        Resources::new(self.context, buffers, self.id, self.line)
    }

    pub fn raster_error(&self, error: raster::Error) -> Error {
        match error {
            raster::Error::Spirv(error) => spirv_error(self.line, &error),
            raster::Error::Size { .. } => self.line.unsupported(error),
            _ => self.line.error(error),
        }
    }
}
