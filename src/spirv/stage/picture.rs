//! A full-screen pass: a fragment shader over a whole picture, with no vertices and no rasterizer.

use super::fragment::FragmentShader;
use super::{Outputs, Resources};
use crate::builder::{Builder, U32};
use crate::spirv::analyze::ports::Port;
use crate::spirv::analyze::resources::Argument;
use crate::spirv::error::Result;
use crate::spirv::instrument::plan::ProbePlan;
use crate::spirv::instrument::probes::Probes;

impl FragmentShader {
    /// Records it as [`emit`](Self::emit) does, for the `pixel` of a picture that it covers. A pixel beyond
    /// `size` is a helper.
    ///
    /// The input at location 0 runs from (0, 0) at the picture's first corner to (1, 1). Other locations and the
    /// depth are zero.
    ///
    /// # Errors
    ///
    /// As for [`emit`](Self::emit).
    pub fn emit_over_picture<'b>(
        &self,
        resources: &Resources<'b>,
        pixel: [U32<'b>; 2],
        size: [U32<'b>; 2],
    ) -> Result<Outputs<'b>> {
        self.cover(resources, pixel, size, None)
    }

    /// A program with probes, whose run is the quad that its parameters name. It takes the arguments that are
    /// returned, and then the picture's size.
    pub(crate) fn record_probed(&self, plan: &mut ProbePlan) -> Result<(Builder, Vec<Argument>)> {
        let b = Builder::new();
        b.require_lane_count(plan.invocations());
        let (resources, size) = (self.declare(&b), b.uniforms(8).at(0).load_words());
        let pixel = [0, 1].map(|axis| b.param(axis) * 2 + (b.lane_id() >> axis as u32 & 1));
        let mut probes = Probes::new(&self.shader().0, &b, plan.clone());
        self.cover(&resources, pixel, size, Some(&mut probes))?;
        *plan = probes.finish();
        let arguments = resources.arguments.list.clone();
        drop(resources);
        Ok((b, arguments))
    }

    fn cover<'b>(
        &self,
        resources: &Resources<'b>,
        [x, y]: [U32<'b>; 2],
        size: [U32<'b>; 2],
        probes: Option<&mut Probes<'b>>,
    ) -> Result<Outputs<'b>> {
        let (b, center) = (resources.builder, [x, y].map(|coordinate| coordinate.to_f32() + 0.5));
        let input = |port, _| match port {
            Port::FragCoord(axis @ (0 | 1)) => center[axis as usize].as_u32(),
            Port::Location { location: 0, component: axis @ (0 | 1) } => {
                (center[axis as usize] / size[axis as usize].to_f32()).as_u32()
            }
            Port::FragCoord(3) => b.f32(1.0).as_u32(),
            Port::SamplePosition(_) => b.f32(0.5).as_u32(),
            Port::FrontFacing | Port::SampleMask => b.u32(1),
            _ => b.u32(0),
        };
        self.emit_probed(resources, x.lt(size[0]) & y.lt(size[1]), &input, probes)
    }
}
