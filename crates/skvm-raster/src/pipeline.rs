//! A pair of shaders with the fixed-function state around them, and the programs compiled from both.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, PoisonError};

use lru::LruCache;
use skvm::Options;
use skvm::image::CompareOp;
use skvm::spirv::{Bindings, ImageKey, Shader};

use crate::blend::{Blend, LogicOp};
use crate::depth_stencil::Stencil;
use crate::error::Error;
use crate::layout::tile::Formats;
use crate::programs::{Programs, Shaders};
use crate::state::{
    Attribute, Cull, DrawKey, LineMode, PolygonMode, ProvokingVertex, State, Topology, Winding,
};

/// A frame that uses more variants of one pipeline compiles them all again. This is far more than the materials of a
/// scene give, and only bounds the memory of a program that never stops making new ones.
const MAX_VARIANTS: NonZeroUsize = NonZeroUsize::new(1024).unwrap();

/// A draw is compared with this many variants, each in a tenth of the time that it takes to make and hash its key.
const RECENT_VARIANTS: usize = 8;

/// Shaders, and the state that is compiled with them.
///
/// A pipeline compiles a variant for each combination of attachment formats, sample count, image formats,
/// samplers and depth and stencil tests, and keeps the 1,024 that it used last. So make it once, and use it in every
/// frame.
///
/// By default it draws triangle lists with no culling, tests or blending.
#[derive(Debug)]
#[must_use]
pub struct Pipeline {
    pub(crate) shaders: Shaders,
    pub(crate) state: State,
    pub(crate) variants: Variants,
}

impl Pipeline {
    /// Joins two shaders. A fragment input that the vertex shader doesn't write is zero.
    ///
    /// # Errors
    ///
    /// If either shader is for another stage, or its interface is unsupported.
    pub fn new(vertex: &Shader, fragment: &Shader) -> Result<Self, Error> {
        Ok(Self::of(Shaders::new(vertex, Some(fragment))?))
    }

    /// Draws only depth and stencil, as for a shadow map.
    ///
    /// # Errors
    ///
    /// If the shader is for another stage, or its interface is unsupported.
    pub fn without_fragment_shader(vertex: &Shader) -> Result<Self, Error> {
        Ok(Self::of(Shaders::new(vertex, None)?))
    }

    fn of(shaders: Shaders) -> Self {
        Pipeline { shaders, state: State::default(), variants: Variants::new() }
    }

    /// Feeds a location of the vertex shader. Every location that it reads needs one.
    pub fn attribute(self, location: u32, attribute: Attribute) -> Self {
        self.with(|state| _ = state.attributes.insert(location, attribute))
    }

    /// Sets how vertices make primitives.
    pub fn topology(self, topology: Topology) -> Self {
        self.with(|state| state.primitives.topology = topology)
    }

    /// Makes an index of all ones start a new list, strip or fan.
    pub fn primitive_restart(self, enabled: bool) -> Self {
        self.with(|state| state.primitives.primitive_restart = enabled)
    }

    /// Chooses the vertex that gives flat inputs their values.
    pub fn provoking_vertex(self, vertex: ProvokingVertex) -> Self {
        self.with(|state| state.primitives.provoking_vertex = vertex)
    }

    /// Runs the vertex shader for its effects on memory, and draws nothing.
    pub fn rasterizer_discard(self, enabled: bool) -> Self {
        self.with(|state| state.primitives.rasterizer_discard = enabled)
    }

    /// Culls triangles by the way that they face.
    pub fn cull(self, cull: Cull) -> Self {
        self.with(|state| state.primitives.cull = cull)
    }

    /// Says which triangles face the front.
    pub fn front_face(self, winding: Winding) -> Self {
        self.with(|state| state.primitives.front_face = winding)
    }

    /// Sets what is drawn of a triangle.
    pub fn polygon_mode(self, mode: PolygonMode) -> Self {
        self.with(|state| state.primitives.polygon_mode = mode)
    }

    /// Sets which samples a line covers.
    pub fn line_mode(self, mode: LineMode) -> Self {
        self.with(|state| state.line_mode = mode)
    }

    /// Puts the near plane at `z = -w`, as OpenGL does, and not at `z = 0`.
    pub fn negative_one_to_one(self, enabled: bool) -> Self {
        self.with(|state| state.negative_one_to_one = enabled)
    }

    /// Says whether primitives are clipped at the near and far planes. By default they are, unless depth is
    /// [clamped](Self::depth_clamp).
    pub fn depth_clip(self, enabled: bool) -> Self {
        self.with(|state| state.depth_clip = Some(enabled))
    }

    /// Clamps depth to the viewport's range before it is tested. This also turns off clipping at the near and far
    /// planes, unless [`depth_clip`](Self::depth_clip) is set.
    pub fn depth_clamp(self, enabled: bool) -> Self {
        self.with(|state| state.depth_clamp = enabled)
    }

    /// Keeps a sample only if its depth compares this way with the attachment's.
    pub fn depth_test(self, compare: CompareOp) -> Self {
        self.with(|state| state.tests.depth_test = Some(compare))
    }

    /// Stores the depth of the samples that pass. As in Vulkan, it does nothing without a depth test.
    pub fn depth_write(self, enabled: bool) -> Self {
        self.with(|state| state.tests.depth_write = enabled)
    }

    /// Turns on the stencil test. Points and lines face the front.
    pub fn stencil(self, front: Stencil, back: Stencil) -> Self {
        self.with(|state| state.tests.stencil = Some([front, back]))
    }

    /// Blends into the colour attachment at `location`, unless it holds integers.
    pub fn blend(self, location: u32, blend: Blend) -> Self {
        self.with(|state| _ = state.blends.insert(location, blend))
    }

    /// Combines the bits of each colour with those in its attachment, and turns off all blending. Float and sRGB
    /// attachments receive the colour unchanged.
    pub fn logic_op(self, op: LogicOp) -> Self {
        self.with(|state| state.logic_op = Some(op))
    }

    /// Says whether red, green, blue and alpha are written to the colour attachment at `location`.
    pub fn write_mask(self, location: u32, rgba: [bool; 4]) -> Self {
        self.with(|state| _ = state.write_masks.insert(location, rgba))
    }

    /// Runs the fragment shader for each sample, even if nothing in it asks for that.
    pub fn sample_shading(self, enabled: bool) -> Self {
        self.with(|state| state.sample_shading = enabled)
    }

    /// Draws only on the samples that have their bit set.
    pub fn sample_mask(self, mask: u32) -> Self {
        self.with(|state| state.masked_samples = !mask)
    }

    /// Draws on a share of a pixel's samples, in proportion to the alpha at location 0.
    pub fn alpha_to_coverage(self, enabled: bool) -> Self {
        self.with(|state| state.alpha_to_coverage = enabled)
    }

    /// Replaces the alpha of every colour with one, after [alpha to coverage](Self::alpha_to_coverage) has read
    /// it. Integer attachments are not affected.
    pub fn alpha_to_one(self, enabled: bool) -> Self {
        self.with(|state| state.alpha_to_one = enabled)
    }

    /// Whether either shader can write to a buffer or an image.
    pub fn writes_memory(&self) -> bool {
        self.shaders.vertex.writes_memory()
            || self.shaders.fragment.iter().any(|fragment| fragment.writes_memory())
    }

    /// The variant for these bindings and formats, which is compiled if the pipeline doesn't have it yet.
    pub(crate) fn programs(
        &self,
        options: &Options,
        draw: usize,
        key: DrawKey,
        bindings: &Bindings<'_>,
        formats: &Formats,
    ) -> Result<Arc<Programs>, Error> {
        let mut variants = self.variants.0.lock().unwrap_or_else(PoisonError::into_inner);
        let recent = variants.iter().take(RECENT_VARIANTS).find(|(variant, programs)| {
            (variant.key, &variant.formats, &variant.options) == (key, formats, options)
                && programs.shaders.suit(bindings)
        });
        if let Some((_, programs)) = recent {
            return Ok(programs.clone());
        }
        let blame = |error| Error::Bindings { draw, error };
        let images = self.shaders.each(|shader| shader.image_key(bindings).map_err(blame))?;
        let variant = Variant { options: options.clone(), formats: formats.clone(), key, images };
        let programs = variants.try_get_or_insert(variant, || {
            let (vertex, fragment) =
                self.shaders.each(|shader| shader.with_images(bindings).map_err(blame))?;
            let shaders = Shaders::new(&vertex, fragment.as_ref())?;
            Programs::new(shaders, &self.state, key, formats, options).map(Arc::new)
        });
        programs.cloned()
    }

    fn with(mut self, change: impl FnOnce(&mut State)) -> Self {
        change(&mut self.state);
        Pipeline { variants: Variants::new(), ..self }
    }
}

/// What a pipeline's programs depend on outside it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Variant {
    options: Options,
    formats: Formats,
    key: DrawKey,
    images: (ImageKey, Option<ImageKey>),
}

/// The variants that a pipeline used last.
#[derive(Debug)]
pub(crate) struct Variants(Mutex<LruCache<Variant, Arc<Programs>>>);

impl Variants {
    pub fn new() -> Self {
        Variants(Mutex::new(LruCache::sparse(MAX_VARIANTS)))
    }
}

#[cfg(test)]
mod tests {
    use skvm::pixel::Format;
    use skvm::spirv::Module;

    use super::*;
    use crate::grid::Samples;

    #[test]
    fn a_pipeline_keeps_only_the_variants_that_it_used_last() {
        let module = Module::parse(include_bytes!("../tests/raster/shaders/plain.vert.spv")).unwrap();
        let pipeline = Pipeline::without_fragment_shader(&Shader::new(&module).unwrap()).unwrap();
        let attribute = Attribute::new(Format::R8_UNORM);
        let pipeline = pipeline.attribute(0, attribute).attribute(1, attribute);
        let capacity = RECENT_VARIANTS + 2;
        pipeline.variants.0.lock().unwrap().resize(capacity.try_into().unwrap());
        let variant = |number: usize| {
            let colors = vec![(number as u32, Format::R8_UNORM)];
            let formats = Formats { samples: Samples::One, colors, depth_stencil: None };
            let programs =
                pipeline.programs(&Options::new(), 0, DrawKey::default(), &Bindings::new(), &formats);
            Arc::downgrade(&programs.unwrap())
        };
        let [first, second] = [0, 1].map(variant);
        (2..capacity).chain([0, capacity]).for_each(|number| _ = variant(number));
        assert_eq!([first.strong_count(), second.strong_count()], [1, 0]);
    }
}
