//! The values of a fragment shader's inputs, for the pixels of one subgroup.

use std::mem::offset_of;

use skvm::spirv::{Port, SamplePoint};
use skvm::{Builder, F32, Mask, Memory, U32};

use crate::grid::Samples;
use crate::layout::setup::{self, Record};
use crate::layout::site::Site;
use crate::layout::uniforms::{DrawUniforms, Uniforms};
use crate::layout::vertex::VertexLayout;

type Offset<'b> = [F32<'b>; 2];

#[derive(Clone, Copy)]
pub(crate) struct Interpolator<'b> {
    record: Record<'b>,
    layout: &'b VertexLayout,
    uniforms: Uniforms<'b>,
    samples: Samples,
    /// Each lane's pixel, from the tile's first.
    pixel: Offset<'b>,
}

/// One run of the fragment shader.
pub(crate) struct Invocation<'a, 'b> {
    /// Which samples the primitive covers.
    pub coverage: &'a [Mask<'b>],
    /// The only sample that it shades, if it doesn't shade them all.
    pub sample: Option<usize>,
}

impl<'b> Interpolator<'b> {
    pub fn new(
        records: Memory<'b>,
        layout: &'b VertexLayout,
        uniforms: Uniforms<'b>,
        samples: Samples,
        site: Site<'b>,
    ) -> Self {
        Interpolator { record: Record::at(records, site), layout, uniforms, samples, pixel: site.pixel() }
    }

    pub fn is_back_facing(self) -> Mask<'b> {
        self.record.word(setup::IS_BACK_FACING).ne(0)
    }

    /// A sample's depth, before it is clamped.
    pub fn depth(self, sample: usize) -> F32<'b> {
        self.depth_at(self.sample_offset(sample))
    }

    pub fn input(self, port: Port, point: SamplePoint<'b>, invocation: &Invocation<'_, 'b>) -> U32<'b> {
        let b = self.builder();
        let own_offset = invocation.sample.map_or([b.f32(0.0); 2], |sample| self.sample_offset(sample));
        match port {
            Port::FragCoord(axis @ (0 | 1)) => {
                let axis = axis as usize;
                (self.pixel[axis] + (b.param(axis).as_i32().to_f32() + (own_offset[axis] + 0.5))).as_u32()
            }
            Port::FragCoord(2) => self.depth_at(own_offset).as_u32(),
            Port::FragCoord(_) => self.plane(setup::INVERSE_W, self.position(own_offset)).as_u32(),
            Port::FrontFacing => (!self.is_back_facing()).as_u32(),
            Port::PrimitiveId => self.record.word(setup::PRIMITIVE_ID),
            Port::SampleId => b.u32(invocation.sample.unwrap_or(0) as u32),
            Port::SamplePosition(axis) => (own_offset[axis as usize] + 0.5).as_u32(),
            Port::SampleMask => invocation.sample_mask(b),
            Port::ViewIndex => self.uniforms.word(offset_of!(DrawUniforms, view_index)),
            _ => match self.layout.ports().find(|&(linked, _)| linked == port) {
                Some((_, word)) => self.varying(word, self.offset_of(point, own_offset, invocation.coverage)),
                None => b.u32(0),
            },
        }
    }

    fn builder(self) -> &'b Builder {
        self.uniforms.builder()
    }

    fn varying(self, word: usize, offset: Offset<'b>) -> U32<'b> {
        let field = setup::input(word, self.layout, self.samples);
        if self.layout.flat.contains(&word) {
            return self.record.word(field);
        }
        let position = self.position(offset);
        let weights = |first: usize| [first, first + 2].map(|slopes| self.slope(slopes, position));
        let [second, third] = if self.layout.linear.contains(&word) {
            weights(setup::LINEAR_WEIGHTS)
        } else {
            let w = 1.0 / self.plane(setup::INVERSE_W, position);
            weights(setup::PERSPECTIVE_WEIGHTS).map(|weight| weight * w)
        };
        self.plane(field, [second, third]).as_u32()
    }

    /// Where a point is, from the centre of its pixel.
    fn offset_of(self, point: SamplePoint<'b>, own: Offset<'b>, coverage: &[Mask<'b>]) -> Offset<'b> {
        let b = self.builder();
        let centre = [b.f32(0.0); 2];
        let first_sample_where = |is_chosen: &dyn Fn(usize) -> Mask<'b>| {
            (0..coverage.len()).rfold(centre, |otherwise, sample| {
                [0, 1].map(|axis| is_chosen(sample).select(self.sample_offset(sample)[axis], otherwise[axis]))
            })
        };
        match point {
            SamplePoint::Centroid => {
                let is_whole = coverage.iter().fold(b.mask(true), |all, &covered| all & covered);
                first_sample_where(&|sample| coverage[sample].as_u32().bit_clear(is_whole.as_u32()).ne(0))
            }
            SamplePoint::Sample(index) => first_sample_where(&|sample| index.eq(sample as u32)),
            SamplePoint::Offset(offset) => offset,
            _ => own,
        }
    }

    fn sample_offset(self, sample: usize) -> Offset<'b> {
        self.samples.offset(sample).map(|x| self.builder().f32(x))
    }

    /// Where a point is, from the triangle's first vertex.
    fn position(self, offset: Offset<'b>) -> Offset<'b> {
        [0, 1].map(|axis| {
            let centre = self.pixel[axis] - self.record.float(setup::ORIGIN + axis);
            if offset[axis].constant() == Some(0.0) { centre } else { centre + offset[axis] }
        })
    }

    /// The depth at an offset from the pixel's centre. The centre's depth is computed once for all the samples.
    fn depth_at(self, offset: Offset<'b>) -> F32<'b> {
        let centre = self.plane(setup::DEPTH, self.position([self.builder().f32(0.0); 2]));
        if offset.map(F32::constant) == [Some(0.0); 2] {
            centre
        } else {
            self.add_slope(centre, setup::DEPTH + 1, offset)
        }
    }

    fn plane(self, field: usize, at: Offset<'b>) -> F32<'b> {
        self.add_slope(self.record.float(field), field + 1, at)
    }

    fn add_slope(self, start: F32<'b>, slopes: usize, [x, y]: Offset<'b>) -> F32<'b> {
        y.mul_add(self.record.float(slopes + 1), x.mul_add(self.record.float(slopes), start))
    }

    fn slope(self, slopes: usize, [x, y]: Offset<'b>) -> F32<'b> {
        y.mul_add(self.record.float(slopes + 1), x * self.record.float(slopes))
    }
}

impl<'b> Invocation<'_, 'b> {
    /// The samples that it shades.
    pub fn samples(&self) -> std::ops::Range<usize> {
        self.sample.map_or(0..self.coverage.len(), |sample| sample..sample + 1)
    }

    fn sample_mask(&self, b: &'b Builder) -> U32<'b> {
        self.samples().fold(b.u32(0), |mask, sample| mask | self.coverage[sample].as_u32() & (1u32 << sample))
    }
}
