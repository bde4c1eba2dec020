//! The fragment program: interpolation, the fragment shader, late tests, blending and the stores, for each entry of a list.
//!
//! A shader is mostly one chain of dependent instructions, with loads that miss the cache. So each entry has a subgroup
//! of its own, which lets the optimizer interleave several. They reach the tile in order, since they may share pixels.

use std::mem::offset_of;

use skvm::pixel::{Color, Component, Format, Numeric, Packed, Texel};
use skvm::spirv::{
    self, FragmentDebugger, FragmentProbes, FragmentShader, Outputs, Port, Resources, SamplePoint,
};
use skvm::{Builder, F32, Mask, Place, SUBGROUP_SIZE, U32};

use super::depth_stencil::Tests;
use super::early_tests::Schedule;
use super::interpolate::{Interpolator, Invocation};
use crate::blend::{Blend, LogicOp, Operands};
use crate::error::Error;
use crate::layout::list::{Covered, List};
use crate::layout::setup;
use crate::layout::tile::{Formats, SiteTexels, TileMemory, VECTOR_BYTES, zip_words};
use crate::layout::uniforms::{DrawUniforms, Uniforms};
use crate::layout::vertex::VertexLayout;
use crate::state::{DrawKey, Probing, State};

/// The lanes to run for a list of this length. The entries just past its end have no samples.
pub(crate) fn lane_count(schedule: Schedule, length: u32) -> u32 {
    SUBGROUP_SIZE * if schedule.is_sequential { 1 } else { length.next_multiple_of(4) }
}

/// The arguments are the draw's uniforms, the records, the list of covered blocks, the tile, a word for each lane
/// to add its samples to if they are counted, the shader's resources, and what its probes take if it has any.
/// The parameters are the tile's first pixel.
pub(crate) fn record(
    b: &Builder,
    shader: &FragmentShader,
    schedule: Schedule,
    state: &State,
    key: DrawKey,
    layout: &VertexLayout,
    formats: &Formats,
) -> Result<Option<FragmentDebugger>, Error> {
    if schedule.is_sequential {
        b.require_lane_count(SUBGROUP_SIZE);
    } else {
        b.require_subgroups_in_fours();
    }
    let samples = formats.samples;
    let uniforms = Uniforms::declare(b);
    let records = b.uniforms(setup::all_bytes(layout, samples));
    let list = List::declare(b, samples, key.pairs_quads);
    let tile = TileMemory::declare(b, formats);
    let counts = key.counts_samples.then(|| b.buffer_with_min_size(VECTOR_BYTES).index(b.subgroup_lane(), 4));
    let declared = Declared::new(b, shader, key.probing);

    let mut result = Ok(());
    let mut shade = |Covered { site, samples: covered, live }| {
        let colors = formats.colors.iter().enumerate();
        let fragments = Fragments {
            state,
            uniforms,
            interpolator: Interpolator::new(records, layout, uniforms, samples, site),
            colors: colors.map(|(index, &(location, _))| (location, tile.texels(index, site))).collect(),
            tests: schedule.late.map(|tests| (tests, tile.texels(formats.colors.len(), site))),
            counts,
        };
        let [coverage, live] = [covered, live].map(|masks| {
            Vec::from_iter(masks.into_iter().enumerate().map(|(sample, mask)| mask & state.draws_on(sample)))
        });
        result = fragments.shade(shader, &declared, coverage, live);
    };
    if schedule.is_sequential {
        list.for_each(|_, entry| shade(entry));
    } else {
        shade(list.padded_entry(b.lane_id() / SUBGROUP_SIZE));
    }
    result?;
    Ok(declared.finish())
}

/// A shader's arguments.
enum Declared<'b> {
    Plain(Box<Resources<'b>>),
    Probed(Box<FragmentProbes<'b>>),
}

impl<'b> Declared<'b> {
    fn new(b: &'b Builder, shader: &FragmentShader, probing: Option<Probing>) -> Self {
        match probing {
            None => Declared::Plain(shader.declare(b).into()),
            Some(Probing::Printing) => Declared::Probed(FragmentProbes::printing(shader, b).into()),
            Some(Probing::Sanitizing) => Declared::Probed(FragmentProbes::sanitizing(shader, b).into()),
        }
    }

    fn emit(
        &self,
        shader: &FragmentShader,
        is_covered: Mask<'b>,
        input: &dyn Fn(Port, SamplePoint<'b>) -> U32<'b>,
    ) -> Result<Outputs<'b>, spirv::Error> {
        match self {
            Declared::Plain(resources) => shader.emit(resources, is_covered, input),
            Declared::Probed(probes) => probes.emit(is_covered, input),
        }
    }

    fn finish(self) -> Option<FragmentDebugger> {
        match self {
            Declared::Plain(_) => None,
            Declared::Probed(probes) => Some(probes.finish()),
        }
    }
}

/// The fragments of one entry of the list.
struct Fragments<'a, 'b> {
    state: &'a State,
    uniforms: Uniforms<'b>,
    interpolator: Interpolator<'b>,
    /// Each colour attachment, with its location.
    colors: Vec<(u32, SiteTexels<'b>)>,
    /// The tests that come after the shader.
    tests: Option<(Tests, SiteTexels<'b>)>,
    /// How many samples have passed in each lane, for an occlusion query.
    counts: Option<Place<'b>>,
}

/// A shader's colour for one attachment, made as ready as it can be without reading the tile.
enum Source<'b> {
    Encoded(Packed<'b>),
    /// The colour, the second source and the blend constant, within the format's range.
    ToBlend(Blend, [Color<'b>; 3]),
}

impl<'b> Fragments<'_, 'b> {
    fn shade(
        &self,
        shader: &FragmentShader,
        declared: &Declared<'b>,
        coverage: Vec<Mask<'b>>,
        live: Vec<Mask<'b>>,
    ) -> Result<(), Error> {
        let b = self.uniforms.builder();
        let any = |masks: &[Mask<'b>]| masks.iter().fold(b.mask(false), |any, &mask| any | mask);
        let is_per_sample = shader.is_per_sample() || self.state.sample_shading;
        let invocations = if is_per_sample { (0..coverage.len()).map(Some).collect() } else { vec![None] };
        for sample in invocations {
            let invocation = Invocation { coverage: &coverage, sample };
            let input = |port, point| self.interpolator.input(port, point, &invocation);
            let outputs = declared.emit(shader, any(&live[invocation.samples()]), &input)?;
            let sources = self
                .colors
                .iter()
                .map(|&(location, texels)| self.source(location, texels.format(), &outputs));
            let sources = Vec::from_iter(sources);
            b.in_order(|| {
                for sample in invocation.samples() {
                    let kept = live[sample] & self.is_kept(&outputs, sample, coverage.len());
                    let kept = self.test(sample, kept, outputs.get(Port::FragDepth).map(U32::as_f32));
                    self.count(if shader.forces_early_tests() { live[sample] } else { kept });
                    for (&(location, texels), source) in self.colors.iter().zip(&sources) {
                        if let Some(source) = source {
                            self.write(location, texels, sample, kept, source);
                        }
                    }
                }
            });
        }
        Ok(())
    }

    /// Adds samples to the occlusion query, if there is one.
    fn count(&self, passed: Mask<'b>) {
        if let Some(counts) = self.counts {
            // A mask that is true is -1.
            counts.store32(counts.load32() - passed.as_u32());
        }
    }

    /// Whether the shader leaves a sample covered.
    fn is_kept(&self, outputs: &Outputs<'b>, sample: usize, samples: usize) -> Mask<'b> {
        let mut kept = !outputs.is_discarded();
        if let Some(mask) = outputs.get(Port::SampleMask) {
            kept &= (mask & (1u32 << sample)).ne(0);
        }
        if self.state.alpha_to_coverage
            && let Some(alpha) = outputs.get(Port::Location { location: 0, component: 3 })
        {
            kept &= alpha.as_f32().gt((sample as f32 + 0.5) / samples as f32);
        }
        kept
    }

    /// The lanes where a covered sample passes the late tests.
    fn test(&self, sample: usize, covered: Mask<'b>, depth: Option<F32<'b>>) -> Mask<'b> {
        let Some((tests, texels)) = self.tests else { return covered };
        let depth = depth.unwrap_or_else(|| self.interpolator.depth(sample));
        tests.run(
            texels,
            sample,
            covered,
            &tests.candidate(depth, self.interpolator.is_back_facing(), self.uniforms),
        )
    }

    /// What goes to a colour attachment, unless the shader has no output for it.
    fn source(&self, location: u32, format: Format, outputs: &Outputs<'b>) -> Option<Source<'b>> {
        let texel = self.output(outputs, format, |component| Port::Location { location, component })?;
        let can_blend = !format.is_integer() && self.state.logic_op.is_none();
        let Some(&blend) = self.state.blends.get(&location).filter(|_| can_blend) else {
            return Some(Source::Encoded(format.encode(texel)));
        };
        let second = self.output(outputs, format, Port::SecondColor).unwrap_or(texel);
        let constant =
            [0, 4, 8, 12].map(|i| self.uniforms.word(offset_of!(DrawUniforms, blend_constant) + i));
        Some(Source::ToBlend(blend, [texel, second, constant].map(|x| format.clamp(Color::from_texel(x)))))
    }

    /// Blends and stores a sample of one colour attachment.
    fn write(
        &self,
        location: u32,
        texels: SiteTexels<'b>,
        sample: usize,
        kept: Mask<'b>,
        source: &Source<'b>,
    ) {
        let (format, old) = (texels.format(), texels.load(sample));
        let mut new = match *source {
            Source::Encoded(packed) => packed,
            Source::ToBlend(blend, [source, second_source, constant]) => {
                let destination = match format.numeric() == Numeric::Srgb && blend.hides_under_opaque() {
                    true => decode_where(kept & source.a.lt(1.0), old),
                    false => Color::from_texel(old.decode()),
                };
                format.encode(
                    blend
                        .apply(&Operands { format, source, second_source, destination, constant })
                        .to_texel(),
                )
            }
        };
        if let Some(op) = self.state.logic_op
            && LogicOp::applies_to(format)
        {
            new = zip_words(format, [new, old], |[source, destination]| op.apply(source, destination));
        }
        let [red, green, blue, alpha] = self.state.write_masks.get(&location).copied().unwrap_or([true; 4]);
        let is_written = |component| match component {
            Component::Green => green,
            Component::Blue => blue,
            Component::Alpha => alpha,
            _ => red,
        };
        texels.store_where(sample, kept, new.merge(old, is_written));
    }

    /// A colour, if the shader has any of its components. The others are 0, 0, 0 and 1.
    fn output(&self, outputs: &Outputs<'b>, format: Format, port: impl Fn(u32) -> Port) -> Option<Texel<'b>> {
        let mut components = [0, 1, 2, 3].map(|component| outputs.get(port(component)));
        if components.iter().all(Option::is_none) {
            return None;
        }
        if self.state.alpha_to_one && !format.is_integer() {
            components[3] = None;
        }
        let defaults = [0, 0, 0, if format.is_integer() { 1 } else { 1f32.to_bits() }];
        let component = |i: usize| components[i].unwrap_or(self.uniforms.builder().u32(defaults[i]));
        Some(std::array::from_fn(component))
    }
}

/// The texel's colour in the lanes where it `shows`, and zeros in the others. Decoding sRGB is worth a branch.
fn decode_where<'b>(shows: Mask<'b>, texel: Packed<'b>) -> Color<'b> {
    let b = shows.builder();
    let color = [(); 4].map(|()| b.var(b.u32(0)));
    b.if_(shows, || color.iter().zip(texel.decode()).for_each(|(var, value)| var.set(value)));
    Color::from_texel(color.map(|var| var.get()))
}
