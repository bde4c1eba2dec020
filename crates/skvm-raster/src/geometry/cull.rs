//! Runs the program that culls filled triangles, and bins or clips those that it leaves.

use bytemuck::Zeroable;
use skvm::{Arg, EvalError, SUBGROUP_SIZE};

use super::batch::Span;
use super::primitive::Primitives;
use crate::layout::cull::{CLIPPER, CullUniforms, HEADER_WORDS, SEVERAL_TILES};
use crate::layout::triangle::Triangle;
use crate::state::{PrimitiveState, ProvokingVertex, Winding};

/// The memory that the program works in.
#[derive(Debug, Default)]
pub(crate) struct Culler {
    ids: Vec<u32>,
    triangles: Vec<Triangle>,
    destinations: Vec<u32>,
}

impl Culler {
    /// Takes the three corners of each primitive in `spans`. The bins must be empty.
    pub fn add_triangles(
        &mut self,
        corners: &mut Vec<u32>,
        spans: &[Span],
        primitives: &mut Primitives<'_>,
    ) -> Result<(), EvalError> {
        let count = self.run(corners, spans, primitives)?;
        primitives.bins.triangles.extend_from_slice(&self.triangles[..count]);
        for (index, (triangle, &destination)) in
            (0..).zip(self.triangles[..count].iter().zip(&self.destinations[HEADER_WORDS..]))
        {
            match destination {
                ..SEVERAL_TILES => primitives.binner.touch(destination, index),
                SEVERAL_TILES => primitives.binner.touch_all(triangle, index, primitives.vertices),
                CLIPPER => {
                    primitives.pass.check_cancel()?;
                    primitives.add(triangle.corners, triangle.primitive_id);
                }
            }
        }
        Ok(())
    }

    /// Returns how many triangles are left.
    fn run(
        &mut self,
        corners: &mut Vec<u32>,
        spans: &[Span],
        primitives: &Primitives<'_>,
    ) -> Result<usize, EvalError> {
        let count = corners.len() / 3;
        // The program's accesses are fastest if they are in bounds even for the lanes that have no triangle.
        let room = count + SUBGROUP_SIZE as usize;
        corners.resize(3 * room, 0);
        self.ids.clear();
        spans.iter().for_each(|span| self.ids.extend(span.primitive_ids()));
        self.ids.resize(room, 0);
        if self.triangles.len() < room {
            self.triangles.resize(room, Triangle::zeroed());
            self.destinations.resize(HEADER_WORDS + room, 0);
        }
        let uniforms = [uniforms(primitives)];
        let args = [
            Arg::read(&uniforms),
            Arg::read(corners),
            Arg::read(&self.ids),
            Arg::read(primitives.vertices.records()),
            Arg::write(&mut self.triangles),
            Arg::write(&mut self.destinations),
        ];
        primitives.draw.cull.eval_with_params(SUBGROUP_SIZE as usize, [count as u32, 0, 0, 0], &args)?;
        Ok(self.destinations[0] as usize)
    }
}

fn uniforms(&Primitives { draw, pass, sample_margin, .. }: &Primitives<'_>) -> CullUniforms {
    let PrimitiveState { front_face, cull, provoking_vertex, .. } = draw.source.primitives;
    let truth = |is_true: bool| if is_true { !0 } else { 0 };
    let is_back_facing = [Winding::Clockwise, Winding::CounterClockwise].map(|winding| winding != front_face);
    CullUniforms {
        vertex_words: draw.programs().layout.words() as u32,
        tile_columns: pass.grid.columns(),
        scissor: [draw.scissor.start, draw.scissor.end.map(|end| end - 1)],
        sample_margin,
        last_vertex_provokes: truth(provoking_vertex == ProvokingVertex::Last),
        is_culled: is_back_facing.map(|is_back| truth(cull.removes(is_back))),
        flags: is_back_facing.map(|is_back| truth(is_back) & Triangle::BACK_FACING),
        bias: draw.bias.unwrap_or(Zeroable::zeroed()),
    }
}
