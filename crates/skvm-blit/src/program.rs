//! Records the program that draws a span or a list of blocks: source, effects, blend, coverage and store, fused.
//!
//! Recording reads only a [`Key`], so a cached program is right for every draw that has the same key.
//!
//! The arguments are the surface, the [`Uniforms`](key::Uniforms), the mask and the clip if there are any, and then
//! the source's arguments. For blocks, their [`Places`](crate::blocks::Places) come first. The parameters are a span's
//! x, y and width, and a constant coverage.

mod dither;
mod fixed;
mod float;
pub(crate) mod key;
mod pipeline;

use skvm::Builder;

use crate::inputs::lanes::Lanes;
use crate::source::shader::Shader;
use key::{CoverageKind, Key};
use pipeline::Pipeline;

/// `shader` is required if the key's source is a shader.
pub(crate) fn record(key: Key, shader: Option<&Shader>, allows_fixed_point: bool) -> Builder {
    let b = Builder::with_capacity(256);
    let draw = |lanes| {
        let mut pipeline = Pipeline::new(&b, lanes, key, shader);
        if allows_fixed_point && pipeline.has_fixed_form() {
            pipeline.record_fixed();
        } else {
            pipeline.record_float();
        }
    };
    match key.coverage {
        CoverageKind::FullRuns => Lanes::for_each_block(&b, draw),
        CoverageKind::Blocks(_) => draw(Lanes::blocks(&b)),
        _ if key.source.uses_quads() => draw(Lanes::quads(&b)),
        _ => draw(Lanes::span(&b)),
    }
    b
}
