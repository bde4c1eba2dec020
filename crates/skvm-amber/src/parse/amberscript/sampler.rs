//! `SAMPLER`.

use super::parser::Parser;
use crate::error::{Line, Result};
use crate::script::image::Sampler;

impl Parser<'_> {
    pub(super) fn sampler(&mut self, line: Line) -> Result<()> {
        let tokens = &mut self.tokens;
        let name = tokens.name()?;
        let mut sampler = Sampler::default();
        while let Some(word) = tokens.next() {
            match word {
                "MAG_FILTER" => sampler.mag_filter = tokens.keyword()?,
                "MIN_FILTER" => sampler.min_filter = tokens.keyword()?,
                "ADDRESS_MODE_U" => sampler.address_modes[0] = tokens.keyword()?,
                "ADDRESS_MODE_V" => sampler.address_modes[1] = tokens.keyword()?,
                "ADDRESS_MODE_W" => sampler.address_modes[2] = tokens.keyword()?,
                "BORDER_COLOR" => sampler.border_color = tokens.keyword()?,
                "MIN_LOD" => sampler.min_lod = tokens.real()?,
                "MAX_LOD" => sampler.max_lod = tokens.real()?,
                "NORMALIZED_COORDS" => sampler.normalized = true,
                "UNNORMALIZED_COORDS" => sampler.normalized = false,
                "COMPARE" => sampler.compare = tokens.switch()?,
                "COMPARE_OP" => sampler.compare_op = tokens.keyword()?,
                _ => return Err(tokens.unexpected(word, "a sampler's setting, such as MAG_FILTER")),
            }
        }
        if !sampler.normalized {
            (sampler.min_lod, sampler.max_lod) = (0.0, 0.0);
        } else if sampler.min_lod > sampler.max_lod {
            return Err(line.error("MIN_LOD is above MAX_LOD"));
        }
        self.script.samplers.declare(name, line, sampler).map(drop)
    }
}
