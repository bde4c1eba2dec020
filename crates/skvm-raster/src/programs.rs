//! Compiles the programs that a pass needs, and remembers them.

use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, PoisonError};

use lru::LruCache;
use skvm::spirv::{Bindings, FragmentShader, ImageKey, Shader, VertexShader};
use skvm::{Builder, Options, Program};

use crate::geometry::vertices::Layout;
use crate::pipeline::State;
use crate::tile::memory::Formats;
use crate::tile::transfer::{self, Transfer};
use crate::{Attribute, Error, Pipeline, Samples, geometry, tile};

const MAX_VARIANTS: NonZeroUsize = NonZeroUsize::new(64).unwrap();
const MAX_FIXED_PROGRAMS: NonZeroUsize = NonZeroUsize::new(256).unwrap();

#[derive(Debug)]
pub(crate) struct Shaders {
    pub vertex: VertexShader,
    pub fragment: Option<FragmentShader>,
}

impl Shaders {
    pub fn new(vertex: &Shader, fragment: Option<&Shader>) -> Result<Self, Error> {
        Ok(Shaders {
            vertex: VertexShader::new(vertex)?,
            fragment: fragment.map(FragmentShader::new).transpose()?,
        })
    }

    /// What `ask` says of each of them.
    fn each<T>(&self, ask: impl Fn(&Shader) -> Result<T, Error>) -> Result<(T, Option<T>), Error> {
        let fragment = self.fragment.as_ref().map(|fragment| ask(fragment.shader()));
        Ok((ask(self.vertex.shader())?, fragment.transpose()?))
    }
}

/// The programs that depend on a pipeline's shaders.
#[derive(Debug)]
pub(crate) struct Programs {
    /// Specialized on the variant's images.
    pub shaders: Shaders,
    /// The locations that the vertex shader reads, with their attributes.
    pub attributes: Vec<(u32, Attribute)>,
    pub layout: Layout,
    pub vertex: Program,
    pub setup: Program,
    pub shade: Program,
}

/// What they depend on outside the pipeline.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Variant {
    options: Options,
    formats: Formats,
    images: (ImageKey, Option<ImageKey>),
}

/// Those that a pipeline used last.
#[derive(Debug)]
pub(crate) struct Variants(Mutex<LruCache<Variant, Arc<Programs>>>);

/// A program that depends on no shader.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Fixed {
    Project,
    Coverage { samples: Samples, splits_blocks: bool },
    Start(Formats, Vec<Transfer>),
    Finish(Formats, Vec<Transfer>),
}

#[derive(Debug)]
pub(crate) struct Compiler {
    options: Options,
    fixed: LruCache<Fixed, Program>,
}

impl Compiler {
    pub fn new(options: Options) -> Self {
        Compiler { options, fixed: LruCache::sparse(MAX_FIXED_PROGRAMS) }
    }

    pub fn fixed(&mut self, which: Fixed) -> Result<Program, Error> {
        let record = |b: &Builder| {
            which.record(b);
            Ok(())
        };
        self.fixed.try_get_or_insert_ref(&which, || compile(&self.options, record)).cloned()
    }

    pub fn programs(
        &self,
        draw: usize,
        pipeline: &Pipeline,
        bindings: &Bindings<'_>,
        formats: &Formats,
    ) -> Result<Arc<Programs>, Error> {
        let blame = |error| Error::Bindings { draw, error };
        let images = pipeline.shaders.each(|shader| shader.image_key(bindings).map_err(blame))?;
        let variant = Variant { options: self.options.clone(), formats: formats.clone(), images };
        let mut variants = pipeline.variants.0.lock().unwrap_or_else(PoisonError::into_inner);
        let programs = variants.try_get_or_insert(variant, || {
            let (vertex, fragment) =
                pipeline.shaders.each(|shader| shader.with_images(bindings).map_err(blame))?;
            let shaders = Shaders::new(&vertex, fragment.as_ref())?;
            Programs::new(shaders, &pipeline.state, formats, &self.options).map(Arc::new)
        });
        programs.cloned()
    }
}

impl Variants {
    pub fn new() -> Self {
        Variants(Mutex::new(LruCache::sparse(MAX_VARIANTS)))
    }
}

impl Programs {
    fn new(shaders: Shaders, state: &State, formats: &Formats, options: &Options) -> Result<Self, Error> {
        let Shaders { vertex, fragment } = &shaders;
        let layout = Layout::link(vertex, fragment.as_ref());
        let attributes = state.attributes_for(vertex)?;
        Ok(Programs {
            vertex: compile(options, |b| {
                geometry::shade::record(b, vertex, &attributes, state.depth_clamp, &layout)
            })?,
            setup: compile(options, |b| {
                tile::setup::record(b, &layout, formats.samples);
                Ok(())
            })?,
            shade: compile(options, |b| tile::shade::record(b, fragment.as_ref(), state, &layout, formats))?,
            shaders,
            attributes,
            layout,
        })
    }
}

impl Fixed {
    fn record(&self, b: &Builder) {
        match self {
            Fixed::Project => geometry::shade::record_projection(b),
            &Fixed::Coverage { samples, splits_blocks } => tile::coverage::record(b, samples, splits_blocks),
            Fixed::Start(formats, transfers) => transfer::record_start(b, formats, transfers),
            Fixed::Finish(formats, transfers) => transfer::record_finish(b, formats, transfers),
        }
    }
}

fn compile(options: &Options, record: impl FnOnce(&Builder) -> Result<(), Error>) -> Result<Program, Error> {
    let b = Builder::with_capacity(1024);
    record(&b)?;
    Ok(b.compile(options)?)
}

#[cfg(test)]
mod tests {
    use skvm::pixel::Format;
    use skvm::spirv::Module;

    use super::*;

    #[test]
    fn a_pipeline_keeps_only_the_variants_that_it_used_last() {
        let module = Module::parse(include_bytes!("../tests/raster/shaders/plain.vert.spv")).unwrap();
        let pipeline = Pipeline::without_fragment_shader(&Shader::new(&module).unwrap()).unwrap();
        let attribute = Attribute::new(Format::R8_UNORM);
        let pipeline = pipeline.attribute(0, attribute).attribute(1, attribute);
        let variant = |number: usize| {
            let colors = vec![(number as u32, Format::R8_UNORM)];
            let formats = Formats { samples: Samples::One, colors, depth_stencil: None };
            let programs = Compiler::new(Options::new()).programs(0, &pipeline, &Bindings::new(), &formats);
            Arc::downgrade(&programs.unwrap())
        };
        let [first, second] = [0, 1].map(variant);
        (2..MAX_VARIANTS.get()).chain([0, MAX_VARIANTS.get()]).for_each(|number| _ = variant(number));
        assert_eq!([first.strong_count(), second.strong_count()], [1, 0]);
    }
}
