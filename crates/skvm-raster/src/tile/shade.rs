//! The shading program: interpolation, the fragment shader, the tests, blending and the stores, in one loop.

use std::mem::offset_of;

use skvm::pixel::{Color, Component, Texel};
use skvm::spirv::{FragmentShader, Outputs, Port, Resources};
use skvm::{Block, Builder, F32, Mask, SUBGROUP_SIZE};

use super::coverage::{self, Covered};
use super::interpolate::{Interpolator, Invocation};
use super::memory::{Formats, Texels, TileMemory};
use super::record::{self, Record};
use crate::Error;
use crate::blend::Operands;
use crate::depth_stencil::{Candidate, Tests};
use crate::geometry::vertices::Layout;
use crate::pipeline::State;
use crate::uniforms::{DrawUniforms, Uniforms};

/// The arguments are the draw's uniforms, the records, the list of covered blocks, the tile, and the shader's
/// resources. The parameters are the tile's first pixel.
pub(crate) fn record(
    b: &Builder,
    shader: Option<&FragmentShader>,
    state: &State,
    layout: &Layout,
    formats: &Formats,
) -> Result<(), Error> {
    b.require_lane_count(SUBGROUP_SIZE);
    let samples = formats.samples;
    let uniforms = Uniforms::declare(b);
    let records = b.uniforms(record::all_bytes(layout, samples));
    let list = b.uniforms(coverage::list_bytes(samples));
    let tile = TileMemory::declare(b, formats);
    let shader = shader.map(|shader| (shader, shader.declare(b)));

    let mut result = Ok(());
    coverage::for_each_covered(b, list, samples, |Covered { block, triangle, samples: covered }| {
        let mut attachments = tile.attachments(block);
        let fragments = Fragments {
            state,
            uniforms,
            interpolator: Interpolator::new(Record::new(records, triangle), layout, uniforms, samples, block),
            colors: formats.colors.iter().map(|&(location, _)| location).zip(&mut attachments).collect(),
            tests: attachments.next().and_then(|texels| Some((Tests::new(state, texels.format)?, texels))),
        };
        let is_allowed = |sample: u32| state.masked_samples >> sample & 1 == 0;
        let coverage =
            Vec::from_iter((0..).zip(covered).map(|(sample, covered)| covered & is_allowed(sample)));
        match &shader {
            Some((shader, resources)) => {
                b.block(|skip| result = fragments.shade(shader, resources, coverage, skip))
            }
            None => _ = fragments.test_all(&coverage, true),
        }
    });
    result
}

/// The fragments of one triangle in one block.
struct Fragments<'a, 'b> {
    state: &'a State,
    uniforms: Uniforms<'b>,
    interpolator: Interpolator<'b>,
    /// Each colour attachment, with its location.
    colors: Vec<(u32, Texels<'b>)>,
    tests: Option<(Tests, Texels<'b>)>,
}

/// When the stencil and depth tests run.
#[derive(Clone, Copy, PartialEq)]
enum Order {
    BeforeShader,
    /// After it, since it can discard. But a block that is sure to fail is not shaded.
    AfterRehearsal,
    AfterShader,
}

impl<'b> Fragments<'_, 'b> {
    /// The earliest order that the shader asks for, or that nobody can tell from testing last.
    fn order(&self, shader: &FragmentShader) -> Order {
        let Some((tests, _)) = self.tests else { return Order::AfterShader };
        let writes = |port| shader.outputs().contains(&port);
        let loses_samples = shader.can_discard() || writes(Port::SampleMask) || self.state.alpha_to_coverage;
        if shader.forces_early_tests() {
            Order::BeforeShader
        } else if writes(Port::FragDepth) || shader.writes_memory() {
            Order::AfterShader
        } else if !(loses_samples && tests.writes()) {
            Order::BeforeShader
        } else if tests.writes_on_failure() {
            Order::AfterShader
        } else {
            Order::AfterRehearsal
        }
    }

    fn shade(
        &self,
        shader: &FragmentShader,
        resources: &Resources<'b>,
        coverage: Vec<Mask<'b>>,
        skip: Block<'b>,
    ) -> Result<(), Error> {
        let (b, order) = (self.uniforms.builder(), self.order(shader));
        let any = |masks: &[Mask<'b>]| masks.iter().fold(b.mask(false), |any, &mask| any | mask);
        let mut live = coverage.clone();
        if order != Order::AfterShader {
            let passed = self.test_all(&coverage, order == Order::BeforeShader);
            skip.break_if(b.ballot(any(&passed)).eq(0));
            live = passed;
        }

        let is_per_sample = shader.is_per_sample() || self.state.sample_shading;
        let invocations = if is_per_sample { (0..coverage.len()).map(Some).collect() } else { vec![None] };
        for sample in invocations {
            let invocation = Invocation { coverage: &coverage, sample };
            let input = |port, point| self.interpolator.input(port, point, &invocation);
            let outputs = shader.emit(resources, any(&live[invocation.samples()]), &input)?;
            for sample in invocation.samples() {
                let mut kept = live[sample] & self.is_kept(&outputs, sample, coverage.len());
                if order != Order::BeforeShader {
                    kept = self.test(
                        sample,
                        kept,
                        outputs.get(Port::FragDepth).map(|depth| depth.as_f32()),
                        true,
                    );
                }
                self.colors
                    .iter()
                    .for_each(|&(location, texels)| self.write(location, texels, sample, kept, &outputs));
            }
        }
        Ok(())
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

    fn test_all(&self, coverage: &[Mask<'b>], writes: bool) -> Vec<Mask<'b>> {
        coverage
            .iter()
            .enumerate()
            .map(|(sample, &covered)| self.test(sample, covered, None, writes))
            .collect()
    }

    /// The lanes where a covered sample passes the stencil and depth tests.
    fn test(&self, sample: usize, covered: Mask<'b>, depth: Option<F32<'b>>, writes: bool) -> Mask<'b> {
        let Some((tests, texels)) = self.tests else { return covered };
        let candidate = Candidate {
            depth: self.uniforms.clamp_depth(depth.unwrap_or_else(|| self.interpolator.depth(sample))),
            is_back_facing: self.interpolator.is_back_facing(),
            references: [0, 4]
                .map(|face| self.uniforms.word(offset_of!(DrawUniforms, stencil_references) + face)),
        };
        let (passes, new) = tests.apply(texels.load(sample), covered, &candidate);
        if writes && tests.writes() {
            texels.store(sample, new);
        }
        passes
    }

    /// Blends and stores a sample of one colour attachment, unless the shader has no output for it.
    fn write(&self, location: u32, texels: Texels<'b>, sample: usize, kept: Mask<'b>, outputs: &Outputs<'b>) {
        let (format, old) = (texels.format, texels.load(sample));
        let Some(mut texel) =
            self.output(outputs, texels, |component| Port::Location { location, component })
        else {
            return;
        };
        if let Some(blend) = self.state.blends.get(&location).filter(|_| !format.is_integer()) {
            let second = self.output(outputs, texels, Port::SecondColor).unwrap_or(texel);
            let constant =
                [0, 4, 8, 12].map(|i| self.uniforms.word(offset_of!(DrawUniforms, blend_constant) + i));
            let [source, second_source, constant] =
                [texel, second, constant].map(|x| format.clamp(Color::from_texel(x)));
            let destination = Color::from_texel(old.decode());
            texel = blend.apply(&Operands { source, second_source, destination, constant }).to_texel();
        }
        let [red, green, blue, alpha] = self.state.write_masks.get(&location).copied().unwrap_or([true; 4]);
        let is_written = |component| match component {
            Component::Green => green,
            Component::Blue => blue,
            Component::Alpha => alpha,
            _ => red,
        };
        texels.store_where(sample, kept, format.encode(texel).merge(old, is_written));
    }

    /// A colour, if the shader has any of its components. The others are 0, 0, 0 and 1.
    fn output(
        &self,
        outputs: &Outputs<'b>,
        texels: Texels<'b>,
        port: impl Fn(u32) -> Port,
    ) -> Option<Texel<'b>> {
        let components = [0, 1, 2, 3].map(|component| outputs.get(port(component)));
        let defaults = [0, 0, 0, if texels.format.is_integer() { 1 } else { 1f32.to_bits() }];
        let component = |i: usize| components[i].unwrap_or(self.uniforms.builder().u32(defaults[i]));
        components.iter().any(Option::is_some).then(|| std::array::from_fn(component))
    }
}
