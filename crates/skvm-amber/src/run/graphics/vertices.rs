//! The topologies, indices and generated positions that draws take.

use skvm_raster as raster;

use super::step::GraphicsStep;
use crate::error::Result;
use crate::limits::LISTED_VERTICES;
use crate::run::buffers::Buffers;
use crate::script::buffer::Buffer;
use crate::script::graphics::{DrawArray, Space, Topology};
use crate::script::table::Id;

impl GraphicsStep<'_> {
    pub(super) fn topology(&self, topology: Topology) -> Result<raster::Topology> {
        Ok(match topology {
            Topology::PointList => raster::Topology::PointList,
            Topology::LineList => raster::Topology::LineList,
            Topology::LineStrip => raster::Topology::LineStrip,
            Topology::TriangleList => raster::Topology::TriangleList,
            Topology::TriangleStrip => raster::Topology::TriangleStrip,
            Topology::TriangleFan => raster::Topology::TriangleFan,
            _ => return Err(self.line.unsupported(format!("the topology {topology:?}"))),
        })
    }

    /// How many vertices or indices a draw takes.
    pub(super) fn vertex_count(&self, buffers: &Buffers, array: DrawArray) -> u32 {
        array.count.unwrap_or_else(|| {
            let first_vertex_buffer = self.graphics.vertex_data.first().map(|data| data.buffer);
            let id = if array.indexed { self.graphics.index_data } else { first_vertex_buffer };
            let id = id.expect("the parser requires a count or a buffer");
            let elements = buffers[id].len() / self.context.script.buffers[id].layout.stride();
            u32::try_from(elements).unwrap_or(u32::MAX).saturating_sub(array.first)
        })
    }

    /// The first `count` elements of a buffer, widened. That never changes a restart index, because only VkScript has
    /// primitive restart, and its indices have 32 bits.
    pub(super) fn indices(&self, buffers: &Buffers, id: Id<Buffer>, count: u32) -> Result<Vec<u32>> {
        let width = match self.context.script.buffers[id].layout.fields.first().map(|field| field.bits) {
            Some(bits @ (8 | 16 | 32)) => bits as usize / 8,
            _ => return Err(self.line.error("indices must have 8, 16 or 32 bits")),
        };
        let all = buffers[id].chunks_exact(width);
        if all.len() < count as usize {
            return Err(self
                .line
                .error(format!("the draw takes {count} indices, and there are {}", all.len())));
        }
        self.check_listed(count.into())?;
        Ok(self
            .context
            .options
            .until_cancelled(all.take(count as usize))
            .map(|bytes| bytes.iter().rfold(0, |index, &byte| index << 8 | u32::from(byte)))
            .collect())
    }

    /// The point in clip space that is `at` times `size` from `origin`.
    pub(super) fn position(&self, space: Space, origin: [f32; 2], size: [f32; 2], at: [f32; 2]) -> [f32; 2] {
        let whole = self.graphics.framebuffer_size.map(|side| side as f32);
        [0, 1].map(|i| match space {
            Space::Pixels => (origin[i] / whole[i] * 2.0 - 1.0) + size[i] / whole[i] * 2.0 * at[i],
            Space::Clip => origin[i] + size[i] * at[i],
        })
    }

    /// Two triangles for each cell, in the order that Amber draws them.
    pub(super) fn grid(
        &self,
        origin: [f32; 2],
        size: [f32; 2],
        [columns, rows]: [u32; 2],
    ) -> Result<Vec<[f32; 2]>> {
        self.check_listed((u64::from(columns) * u64::from(rows)).saturating_mul(6))?;
        let cell = |cell: u32| {
            [[1, 1], [0, 1], [0, 0], [1, 1], [0, 0], [1, 0]].map(|[right, down]| {
                let at = [
                    (cell % columns + right) as f32 / columns as f32,
                    (cell / columns + down) as f32 / rows as f32,
                ];
                self.position(Space::Pixels, origin, size, at)
            })
        };
        Ok(self.context.options.until_cancelled(0..columns * rows).flat_map(cell).collect())
    }

    fn check_listed(&self, vertices: u64) -> Result<()> {
        if vertices > LISTED_VERTICES {
            return Err(self
                .line
                .unsupported(format!("a grid or an indexed draw of over {LISTED_VERTICES} vertices")));
        }
        Ok(())
    }
}
