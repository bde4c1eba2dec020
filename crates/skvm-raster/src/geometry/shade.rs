//! The vertex program: attribute fetch, the vertex shader, the viewport and the outcode, for a vertex in each lane.

use std::mem::offset_of;

use skvm::pixel::Texel;
use skvm::spirv::{Outputs, Port, VertexShader};
use skvm::{Builder, F32, Mask, Memory, Place, U32};

use super::vertices::{self, Layout, outcode};
use crate::grid::{GUARD_BAND, SUBPIXELS};
use crate::pipeline::State;
use crate::uniforms::{DrawUniforms, Uniforms};
use crate::{Attribute, Error};

/// The arguments are the draw's uniforms, the records, the vertex indices, a buffer for each attribute, and the
/// shader's resources. The parameters are the first record, and the instance.
pub(crate) fn record(
    b: &Builder,
    shader: &VertexShader,
    attributes: &[(u32, Attribute)],
    depth_clamp: bool,
    layout: &Layout,
) -> Result<(), Error> {
    let uniforms = Uniforms::declare(b);
    let (position, instance) = (b.param(0) + b.lane_id(), b.param(1));
    let record = b.buffer().index(position, layout.bytes());
    let vertex = b.uniforms(0).gather32(position) + uniforms.word(offset_of!(DrawUniforms, index_offset));
    let attributes = Vec::from_iter(
        attributes.iter().map(|&(at, attribute)| (at, fetch(attribute, b.uniforms(0), vertex, instance))),
    );

    let outputs = shader.emit(&shader.declare(b), &|port| match port {
        Port::Location { location, component } => {
            let texel = attributes.iter().find(|(at, _)| *at == location);
            texel.map_or(b.u32(0), |(_, texel)| texel[component as usize])
        }
        Port::VertexIndex => vertex,
        Port::InstanceIndex => instance,
        Port::BaseVertex => uniforms.word(offset_of!(DrawUniforms, base_vertex)),
        Port::BaseInstance => uniforms.word(offset_of!(DrawUniforms, base_instance)),
        Port::DrawIndex => uniforms.word(offset_of!(DrawUniforms, draw_index)),
        Port::ViewIndex => uniforms.word(offset_of!(DrawUniforms, view_index)),
        _ => b.u32(0),
    })?;
    store(record, &outputs, uniforms, layout, depth_clamp);
    Ok(())
}

/// Gives the clipper's new vertices their place in the window.
///
/// The arguments are the draw's uniforms and the records, and the parameter is the size of a record.
pub(crate) fn record_projection(b: &Builder) {
    let uniforms = Uniforms::declare(b);
    let record = b.buffer().index(b.lane_id() * b.param(0), 1);
    let position = word(record, vertices::POSITION).load_words().map(U32::as_f32);
    word(record, vertices::POINT).store_words(&project(position, uniforms));
    word(record, vertices::OUTCODE).store32(is_invalid(position, b.u32(0)).as_u32() & outcode::INVALID);
}

fn word(record: Place<'_>, word: usize) -> Place<'_> {
    record.offset(4 * word as u32)
}

fn fetch<'b>(attribute: Attribute, buffer: Memory<'b>, vertex: U32<'b>, instance: U32<'b>) -> Texel<'b> {
    let index = if attribute.is_per_instance { instance } else { vertex };
    attribute.format.load(buffer.index(index, attribute.stride).offset(attribute.offset))
}

fn store<'b>(
    record: Place<'b>,
    outputs: &Outputs<'b>,
    uniforms: Uniforms<'b>,
    layout: &Layout,
    depth_clamp: bool,
) {
    let b = uniforms.builder();
    let output = |port| outputs.get(port).unwrap_or(b.u32(0));
    let mut position = [0, 1, 2, 3].map(|i| output(Port::Position(i)).as_f32());
    for axis in 0..2 {
        let [scale, offset] = uniforms.viewport(axis);
        position[axis] = position[axis].mul_add(scale, position[3] * offset);
    }
    let distances = layout.ports().filter_map(|(port, _)| match port {
        Port::ClipDistance(i) => Some((outcode::FIRST_CLIP_DISTANCE + i as usize, output(port).as_f32())),
        Port::CullDistance(i) => Some((outcode::FIRST_CULL_DISTANCE + i as usize, output(port).as_f32())),
        _ => None,
    });

    let mut words = vec![b.u32(0); layout.words()];
    words[vertices::POINT..][..4].copy_from_slice(&project(position, uniforms));
    words[vertices::POSITION..][..4].copy_from_slice(&position.map(F32::as_u32));
    words[vertices::OUTCODE] = classify(position, distances, depth_clamp);
    words[vertices::POINT_SIZE] = output(Port::PointSize);
    layout.ports().for_each(|(port, word)| words[word] = output(port));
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

fn classify<'b>(
    position: [F32<'b>; 4],
    distances: impl Iterator<Item = (usize, F32<'b>)>,
    depth_clamp: bool,
) -> U32<'b> {
    let [x, y, z, w] = position;
    let [low, high] = GUARD_BAND.map(|limit| w * limit);
    let sides =
        [x.lt(low), x.gt(high), y.lt(low), y.gt(high), z.lt(0.0) & !depth_clamp, z.gt(w) & !depth_clamp];
    let planes =
        sides.into_iter().enumerate().chain(distances.map(|(bit, distance)| (bit, distance.lt(0.0))));
    let code =
        planes.fold(w.builder().u32(0), |code, (bit, is_outside)| code | is_outside.as_u32() & (1u32 << bit));
    code | is_invalid(position, code).as_u32() & outcode::INVALID
}

/// Whether a vertex is not finite, or is at the eye, from where any primitive is seen edge on.
fn is_invalid<'b>([x, y, z, w]: [F32<'b>; 4], code: U32<'b>) -> Mask<'b> {
    let is_finite = x.is_finite() & y.is_finite() & z.is_finite() & w.is_finite();
    !is_finite | w.lt(f32::MIN_POSITIVE) & (code & outcode::PLANES).eq(0)
}

impl State {
    /// The locations that the vertex shader reads, in order, with their attributes.
    pub fn attributes_for(&self, shader: &VertexShader) -> Result<Vec<(u32, Attribute)>, Error> {
        let mut locations = Vec::from_iter(shader.inputs().iter().filter_map(|port| match *port {
            Port::Location { location, .. } => Some(location),
            _ => None,
        }));
        locations.dedup();
        let find = |location| self.attributes.get(&location).ok_or(Error::MissingAttribute { location });
        locations.into_iter().map(|location| Ok((location, *find(location)?))).collect()
    }
}
