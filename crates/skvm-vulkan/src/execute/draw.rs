//! Turns a recorded draw into the rasterizer's.

use std::ops::Range;

use ash::vk;
use skvm::Arg;
use skvm::spirv::Bindings;
use skvm_raster::{DebugLog, IndexType};
use smallvec::SmallVec;

use crate::objects::memory::{Region, Span};
use crate::objects::render_pass::Rendering;
use crate::record::command::{Draw, DrawRange, DrawSource};
use crate::record::state::DrawState;

/// A value for each vertex buffer of a draw.
type PerBuffer<T> = SmallVec<[T; 8]>;

/// The columns and the rows of a rectangle.
pub fn columns_and_rows(vk::Rect2D { offset, extent }: vk::Rect2D) -> (Range<u32>, Range<u32>) {
    let range = |start: i32, length: u32| start.max(0) as u32..length.saturating_add_signed(start);
    (range(offset.x, extent.width), range(offset.y, extent.height))
}

/// The rasterizer's draws for one command, which has one for each record if it is indirect.
///
/// Indirect records are read now. Whatever wrote them ended before this pass began.
pub fn raster_draws<'a>(
    draw: &'a Draw,
    rendering: &'a Rendering,
    bindings: &'a Bindings<'a>,
    view: u32,
) -> impl Iterator<Item = skvm_raster::Draw<'a>> {
    let count = match &draw.source {
        DrawSource::Direct(_) => 1,
        DrawSource::Indirect { max_count, count: None, .. } => *max_count,
        DrawSource::Indirect { max_count, count: Some(count), .. } => {
            count.span().read::<u32>(0).min(*max_count)
        }
    };
    (0..count).filter_map(move |index| {
        let range = match &draw.source {
            DrawSource::Direct(range) => *range,
            DrawSource::Indirect { records, stride, .. } => {
                read_record(records.span().skip(index as usize * *stride as usize), draw.is_indexed)
            }
        };
        (range.count > 0 && range.instance_count > 0).then(|| {
            let raster = with_state(with_vertices(draw, range), draw, rendering);
            raster.bindings(bindings).draw_index(index).view_index(view)
        })
    })
}

/// Where its fragment shader reports, if that has probes.
pub fn debug_log(draw: &Draw) -> Option<&DebugLog> {
    draw.pipeline.inspection.as_ref()?.fragment_log()
}

/// Reads a `VkDrawIndexedIndirectCommand` or a `VkDrawIndirectCommand`.
fn read_record(record: Span<'_>, is_indexed: bool) -> DrawRange {
    let [count, instance_count, first] = record.read(0);
    let (base_vertex, first_instance) =
        if is_indexed { (record.read(12), record.read(16)) } else { (0, record.read(12)) };
    DrawRange { count, first, instance_count, first_instance, base_vertex }
}

fn arg(region: Option<&Region>) -> Arg<'_> {
    region.map_or(Arg::read::<u8>(&[]), |region| region.span().arg())
}

fn with_vertices(draw: &Draw, range: DrawRange) -> skvm_raster::Draw<'_> {
    let (pipeline, DrawState { vertex_buffers, index_buffer, .. }) = (&*draw.pipeline, &*draw.state);
    let elements = range.first..range.first.saturating_add(range.count);
    let raster = match (draw.is_indexed, index_buffer) {
        (false, _) => skvm_raster::Draw::new(&pipeline.raster, elements),
        (true, buffer) => {
            let (region, index_type) = buffer
                .as_ref()
                .map_or((None, IndexType::U32), |(region, index_type)| (Some(region), *index_type));
            skvm_raster::Draw::from_index_buffer(&pipeline.raster, arg(region), index_type, elements)
                .base_vertex(range.base_vertex)
        }
    };
    let buffers = (0..pipeline.vertex_buffer_count)
        .map(|binding| arg(vertex_buffers.get(binding).and_then(|buffer| buffer.region.as_ref())));
    let raster = raster
        .instances(range.first_instance..range.first_instance.saturating_add(range.instance_count))
        .vertex_buffers(&PerBuffer::from_iter(buffers));
    if pipeline.dynamic.vertex_strides {
        return raster
            .vertex_strides(&PerBuffer::from_iter(vertex_buffers.iter().map(|buffer| buffer.stride)));
    }
    raster
}

fn with_state<'a>(
    raster: skvm_raster::Draw<'a>,
    draw: &'a Draw,
    rendering: &Rendering,
) -> skvm_raster::Draw<'a> {
    let state = &draw.state.dynamic;
    let (columns, rows) = columns_and_rows(state.scissor);
    // An image may have an aspect that the rendering doesn't attach.
    let has_depth_test = state.has_depth_test && rendering.depth.is_some();
    let has_stencil_test = state.has_stencil_test && rendering.stencil.is_some();
    let mut raster = raster
        .topology(state.topology)
        .primitive_restart(state.primitive_restart)
        .viewport(state.viewport)
        .scissor(columns, rows)
        .rasterizer_discard(state.rasterizer_discard)
        .cull(state.cull)
        .front_face(state.front_face)
        .line_width(state.line_width)
        .depth_test(has_depth_test.then_some(state.depth_compare))
        .depth_write(has_depth_test && state.depth_write)
        .stencil(has_stencil_test.then_some(state.stencil))
        .stencil_compare_mask(state.stencil_compare_mask[0], state.stencil_compare_mask[1])
        .stencil_write_mask(state.stencil_write_mask[0], state.stencil_write_mask[1])
        .stencil_reference(state.stencil_reference[0], state.stencil_reference[1])
        .blend_constant(state.blend_constant);
    if state.has_depth_bias {
        raster = raster.depth_bias(state.depth_bias.constant, state.depth_bias.slope, state.depth_bias.clamp);
    }
    if let Some(log) = debug_log(draw) {
        raster = raster.debug(log);
    }
    if let Some(query) = &draw.query {
        raster = raster.count_samples(&query.slots()[0].value);
    }
    raster
}
