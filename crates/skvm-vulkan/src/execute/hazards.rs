//! Finds the barriers of a rendering that order nothing, so that they needn't end a pass.
//!
//! Within a pass, draws already reach the attachments in order. A barrier matters only if a shader writes memory, or
//! if one after it reads an attachment.

use super::bindings::images;
use crate::objects::render_pass::Rendering;
use crate::record::command::{Command, Draw};

/// Positions among a rendering's commands.
pub struct Hazards {
    /// The first draw that writes memory, which later draws may read.
    first_writer: Option<usize>,
    /// The last draw that writes memory, which earlier ones may read, or that reads an attachment.
    last_dependent: Option<usize>,
}

impl Hazards {
    pub fn find(rendering: &Rendering, commands: &[Command]) -> Self {
        let writes = |command: &Command| matches!(command, Command::Draw(draw) if draw.pipeline.raster.writes_memory());
        let reads =
            |command: &Command| matches!(command, Command::Draw(draw) if reads_attachment(draw, rendering));
        Hazards {
            first_writer: commands.iter().position(writes),
            last_dependent: commands.iter().rposition(|command| writes(command) || reads(command)),
        }
    }

    /// Whether a barrier at this position has anything to order.
    pub fn needs_barrier(&self, position: usize) -> bool {
        self.first_writer.is_some_and(|first| first < position)
            || self.last_dependent.is_some_and(|last| position < last)
    }
}

/// Images can alias, so it compares their memory.
fn reads_attachment(draw: &Draw, Rendering { colors, depth, stencil, .. }: &Rendering) -> bool {
    images(&draw.pipeline.uses, &draw.resources).any(|image| {
        colors
            .iter()
            .chain([depth, stencil])
            .flatten()
            .any(|target| target.view.texels.overlaps(&image.texels))
    })
}
