//! The vertex program: attribute fetch, the vertex shader, the viewport and the outcode, for a vertex in each lane.

use std::mem::offset_of;

use skvm::pixel::Texel;
use skvm::spirv::{Outputs, Port, VertexShader};
use skvm::{Builder, F32, Mask, Memory, Place, U32};

use crate::error::Error;
use crate::grid::{GUARD_BAND, SUBPIXELS};
use crate::layout::uniforms::{DrawUniforms, DynamicStride, Uniforms};
use crate::layout::vertex::{self, VertexLayout, outcode};
use crate::state::{Attribute, DrawKey, State};

/// Below this `w`, which is 2⁹⁶, a product with the guard band or any sensible viewport can't overflow.
const MAX_W: f32 = (1u128 << 96) as f32;

/// Whether a run must be whole subgroups, which is faster, with a vertex repeated to fill the last one.
pub(crate) fn fills_subgroups(shader: &VertexShader) -> bool {
    !shader.writes_memory()
}

/// The arguments are the draw's uniforms, the records, the vertex indices, the attributes' strides if they are
/// dynamic, a buffer for each attribute, and the shader's resources. The parameters are the first record, and the instance.
pub(crate) fn record(
    b: &Builder,
    shader: &VertexShader,
    attributes: &[(u32, Attribute)],
    state: &State,
    key: DrawKey,
    layout: &VertexLayout,
) -> Result<(), Error> {
    if fills_subgroups(shader) {
        b.require_whole_subgroups();
    }
    let uniforms = Uniforms::declare(b);
    let position = b.param(0) + b.lane_id();
    let instance = b.param(1);
    let record = b.buffer().index(position, layout.bytes());
    let vertex = b.uniforms(0).gather32(position) + uniforms.word(offset_of!(DrawUniforms, index_offset));
    let base_instance = uniforms.word(offset_of!(DrawUniforms, base_instance));
    let stride_bytes = size_of::<DynamicStride>() as u32;
    let strides = key.has_dynamic_strides.then(|| b.uniforms(attributes.len() as u32 * stride_bytes));
    let attributes = Vec::from_iter((0..).zip(attributes).map(|(i, &(location, attribute))| {
        let index = match attribute.divisor {
            None => vertex,
            Some(0) => base_instance,
            Some(1) => instance,
            Some(divisor) => base_instance + (instance - base_instance) / divisor,
        };
        let stride = strides.map(|strides| strides.at(i * stride_bytes));
        (location, fetch(attribute, b.uniforms(0), index, stride))
    }));

    let outputs = shader.emit(&shader.declare(b), &|port| match port {
        Port::Location { location, component } => {
            let texel = attributes.iter().find(|(at, _)| *at == location);
            texel.map_or(b.u32(0), |(_, texel)| texel[component as usize])
        }
        Port::VertexIndex => vertex,
        Port::InstanceIndex => instance,
        Port::BaseVertex => uniforms.word(offset_of!(DrawUniforms, base_vertex)),
        Port::BaseInstance => base_instance,
        Port::DrawIndex => uniforms.word(offset_of!(DrawUniforms, draw_index)),
        Port::ViewIndex => uniforms.word(offset_of!(DrawUniforms, view_index)),
        _ => b.u32(0),
    })?;
    store(record, &outputs, uniforms, layout, state);
    Ok(())
}

/// Loads an attribute, with its own stride unless there is a [`DynamicStride`] at `stride`.
fn fetch<'b>(
    attribute: Attribute,
    buffer: Memory<'b>,
    index: U32<'b>,
    stride: Option<Place<'b>>,
) -> Texel<'b> {
    let element = match stride {
        None => buffer.index(index, attribute.stride),
        Some(stride) => {
            let field = |offset: usize| stride.offset(offset as u32).load32();
            let index = index.min(field(offset_of!(DynamicStride, max_index)));
            buffer.index(index * field(offset_of!(DynamicStride, bytes)), 1)
        }
    };
    attribute.format.load(element.offset(attribute.offset))
}

fn store<'b>(
    record: Place<'b>,
    outputs: &Outputs<'b>,
    uniforms: Uniforms<'b>,
    layout: &VertexLayout,
    state: &State,
) {
    let b = uniforms.builder();
    let output = |port| outputs.get(port).unwrap_or(b.u32(0));
    let mut position = [0, 1, 2, 3].map(|i| output(Port::Position(i)).as_f32());
    if state.negative_one_to_one {
        position[2] = position[2].mul_add(0.5, position[3] * 0.5);
    }
    // The viewport is applied before the division by w, so that the guard band can be tested without dividing.
    let mut window = position;
    for axis in 0..2 {
        let [scale, offset] = uniforms.viewport(axis);
        window[axis] = position[axis].mul_add(scale, position[3] * offset);
    }
    let distances = layout.ports().filter_map(|(port, _)| match port {
        Port::ClipDistance(i) => Some((outcode::FIRST_CLIP_DISTANCE + i as usize, output(port).as_f32())),
        Port::CullDistance(i) => Some((outcode::FIRST_CULL_DISTANCE + i as usize, output(port).as_f32())),
        _ => None,
    });

    let mut words = vec![b.u32(0); layout.words()];
    let [x, y, depth, inverse_w] = project(window, uniforms);
    words[vertex::POINT..][..2].copy_from_slice(&[x, y]);
    (words[vertex::DEPTH], words[vertex::INVERSE_W]) = (depth, inverse_w);
    words[vertex::POSITION..][..4].copy_from_slice(&position.map(F32::as_u32));
    let planes = classify(window, distances, state.clips_depth());
    words[vertex::OUTCODE] = planes | is_extreme(position, planes).as_u32() & outcode::EXTREME;
    words[vertex::POINT_SIZE] = output(Port::PointSize);
    for (port, word) in layout.ports() {
        words[word] = output(port);
    }
    record.store_words(&words);
}

/// The snapped x and y, the depth, and one over `w`.
fn project<'b>([x, y, z, w]: [F32<'b>; 4], uniforms: Uniforms<'b>) -> [U32<'b>; 4] {
    let inverse_w = 1.0 / w;
    let snap =
        |x: F32<'b>| ((x * inverse_w).clamp(GUARD_BAND[0], GUARD_BAND[1]) * SUBPIXELS as f32).round_to_i32();
    let [scale, offset] = uniforms.viewport(2);
    [snap(x).as_u32(), snap(y).as_u32(), (z / w).mul_add(scale, offset).as_u32(), inverse_w.as_u32()]
}

/// A bit for each plane that a vertex is outside.
fn classify<'b>(
    position: [F32<'b>; 4],
    distances: impl Iterator<Item = (usize, F32<'b>)>,
    clips_depth: bool,
) -> U32<'b> {
    let [x, y, z, w] = position;
    let [low, high] = GUARD_BAND.map(|limit| w * limit);
    let sides =
        [x.lt(low), x.gt(high), y.lt(low), y.gt(high), z.lt(0.0) & clips_depth, z.gt(w) & clips_depth];
    let planes =
        sides.into_iter().enumerate().chain(distances.map(|(bit, distance)| (bit, distance.lt(0.0))));
    planes.fold(w.builder().u32(0), |code, (bit, is_outside)| code | is_outside.as_u32() & (1u32 << bit))
}

/// Whether a vertex is not finite, has a huge `w`, or is at the eye, from where any primitive is seen edge on.
fn is_extreme<'b>([x, y, z, w]: [F32<'b>; 4], planes: U32<'b>) -> Mask<'b> {
    let is_in_range = x.is_finite() & y.is_finite() & z.is_finite() & w.abs().lt(MAX_W);
    !is_in_range | w.lt(f32::MIN_POSITIVE) & (planes & outcode::PLANES).eq(0)
}
