//! The program that tests depth and stencil before the fragment shader, and takes the hidden blocks off the list.
//!
//! On its own it needs no branch, whereas the fragment program would mispredict one at the edge of each hidden
//! region. It is also all that a draw needs if it writes only depth and stencil.

use skvm::spirv::{FragmentShader, Port};
use skvm::{Builder, SUBGROUP_SIZE};

use super::depth_stencil::Tests;
use super::interpolate::Interpolator;
use crate::layout::list::{Covered, List};
use crate::layout::setup;
use crate::layout::tile::{Formats, TileMemory, VECTOR_BYTES};
use crate::layout::uniforms::Uniforms;
use crate::layout::vertex::VertexLayout;
use crate::state::{DrawKey, State};

/// When a draw's tests and its shader run.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Schedule {
    /// Before the shader, which is early Z. If there are late tests too, these only skip what would fail those.
    pub early: Option<Tests>,
    /// After the shader.
    pub late: Option<Tests>,
    /// Whether there is a fragment shader that has any effect.
    pub shades: bool,
    /// Whether shading changes only colours. If so it can wait until later triangles have been tested, and be
    /// skipped where they hide it.
    pub can_wait: bool,
    /// Whether it can wait, and also replaces every colour of every sample that passes the early tests.
    pub is_opaque: bool,
    /// Whether one subgroup shades every block in turn. Probes need that, and it keeps a shader's own stores in the
    /// same order on every back end.
    pub is_sequential: bool,
}

impl Schedule {
    /// Early tests if the shader asks for them. Otherwise, the earliest that give the same results as late ones.
    pub fn new(shader: Option<&FragmentShader>, state: &State, key: DrawKey, formats: &Formats) -> Self {
        let tests = formats.depth_stencil.and_then(|format| Tests::new(key, format));
        let Some(shader) = shader else {
            return Schedule {
                early: tests,
                late: None,
                shades: false,
                can_wait: true,
                is_opaque: false,
                is_sequential: false,
            };
        };
        let writes = |port| shader.outputs().contains(&port);
        let loses_samples = shader.can_discard() || writes(Port::SampleMask) || state.alpha_to_coverage;
        let must_run_first = writes(Port::FragDepth) || shader.writes_memory();
        let (early, late) = match tests {
            _ if shader.forces_early_tests() => (tests, None),
            _ if must_run_first => (None, tests),
            Some(all) if loses_samples && all.writes() => (all.conservative(), tests),
            _ => (tests, None),
        };
        let has_output = |location| (0..4).any(|component| writes(Port::Location { location, component }));
        let channels = |location| state.write_masks.get(&location).copied().unwrap_or([true; 4]);
        let locations = || formats.colors.iter().map(|&(location, _)| location);
        let writes_color =
            locations().any(|location| has_output(location) && channels(location) != [false; 4]);
        let replaces_colors = state.logic_op.is_none()
            && locations().all(|location| {
                has_output(location)
                    && channels(location) == [true; 4]
                    && !state.blends.contains_key(&location)
            });

        let has_side_effects = shader.writes_memory() || key.probing.is_some();
        let shades = writes_color || loses_samples || must_run_first || has_side_effects;
        let can_wait = !shades || late.is_none() && !has_side_effects && !key.counts_samples;
        let keeps_samples =
            !loses_samples && (0..formats.samples.count() as usize).all(|sample| state.draws_on(sample));
        Schedule {
            early,
            late,
            shades,
            can_wait,
            is_sequential: has_side_effects,
            is_opaque: shades && can_wait && replaces_colors && keeps_samples,
        }
    }

    /// Whether the draw needs this program.
    pub fn has_program(self, key: DrawKey) -> bool {
        self.early.is_some() || !self.shades && key.counts_samples
    }
}

/// The arguments are the draw's uniforms, the records, the list, the tile, and a word for each lane. If nothing is
/// shaded, it adds to those words the samples that pass.
pub(crate) fn record(
    b: &Builder,
    schedule: Schedule,
    state: &State,
    key: DrawKey,
    layout: &VertexLayout,
    formats: &Formats,
) {
    b.require_lane_count(SUBGROUP_SIZE);
    let samples = formats.samples;
    let uniforms = Uniforms::declare(b);
    let records = b.uniforms(setup::all_bytes(layout, samples));
    let list = List::declare_writable(b, samples);
    let tile = TileMemory::declare(b, formats);
    let counts = b.buffer_with_min_size(VECTOR_BYTES).index(b.lane_id(), 4);
    let count = (key.counts_samples && !schedule.shades).then(|| b.var(counts.load32()));

    list.for_each(|index, Covered { site, samples: covered, .. }| {
        let interpolator = Interpolator::new(records, layout, uniforms, samples, site);
        let live = Vec::from_iter(covered.into_iter().enumerate().map(|(sample, covered)| {
            let covered = covered & state.draws_on(sample);
            schedule.early.map_or(covered, |tests| {
                let texels = tile.texels(formats.colors.len(), site);
                let candidate =
                    tests.candidate(interpolator.depth(sample), interpolator.is_back_facing(), uniforms);
                tests.run(texels, sample, covered, &candidate)
            })
        }));
        if schedule.shades {
            list.set_live(index, &live);
        }
        if let Some(count) = count {
            // A mask that is true is -1.
            count.set(live.iter().fold(count.get(), |count, mask| count - mask.as_u32()));
        }
    });
    if schedule.shades {
        list.retain_live();
    }
    if let Some(count) = count {
        counts.store32(count.get());
    }
}
