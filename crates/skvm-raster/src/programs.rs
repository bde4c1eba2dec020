//! Compiles the programs that a pass needs, and remembers them.

use std::collections::HashMap;
use std::sync::{Arc, PoisonError};

use skvm::spirv::{Bindings, FragmentShader, ImageKey, Shader, VertexShader};
use skvm::{Builder, Options, Program};

use crate::geometry::vertices::Layout;
use crate::tile::memory::Formats;
use crate::tile::transfer::{self, Transfer};
use crate::{Attribute, Error, Pipeline, Samples, geometry, tile};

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
pub(crate) struct Variant {
    options: Options,
    formats: Formats,
    images: (ImageKey, Option<ImageKey>),
}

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
    fixed: HashMap<Fixed, Program>,
}

impl Compiler {
    pub fn new(options: Options) -> Self {
        Compiler { options, fixed: HashMap::new() }
    }

    pub fn fixed(&mut self, which: Fixed) -> Result<Program, Error> {
        if let Some(program) = self.fixed.get(&which) {
            return Ok(program.clone());
        }
        let program = self.compile(|b| {
            match &which {
                Fixed::Project => geometry::shade::record_projection(b),
                &Fixed::Coverage { samples, splits_blocks } => {
                    tile::coverage::record(b, samples, splits_blocks)
                }
                Fixed::Start(formats, transfers) => transfer::record_start(b, formats, transfers),
                Fixed::Finish(formats, transfers) => transfer::record_finish(b, formats, transfers),
            }
            Ok(())
        })?;
        self.fixed.insert(which, program.clone());
        Ok(program)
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
        let mut variants = pipeline.variants.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(programs) = variants.get(&variant) {
            return Ok(Arc::clone(programs));
        }
        let (vertex, fragment) =
            pipeline.shaders.each(|shader| shader.with_images(bindings).map_err(blame))?;
        let (shaders, state) = (Shaders::new(&vertex, fragment.as_ref())?, &pipeline.state);
        let layout = Layout::link(&shaders.vertex, shaders.fragment.as_ref());
        let attributes = state.attributes_for(&shaders.vertex)?;
        let programs = Arc::new(Programs {
            vertex: self.compile(|b| {
                geometry::shade::record(b, &shaders.vertex, &attributes, state.depth_clamp, &layout)
            })?,
            setup: self.compile(|b| {
                tile::setup::record(b, &layout, formats.samples);
                Ok(())
            })?,
            shade: self
                .compile(|b| tile::shade::record(b, shaders.fragment.as_ref(), state, &layout, formats))?,
            shaders,
            attributes,
            layout,
        });
        variants.insert(variant, Arc::clone(&programs));
        Ok(programs)
    }

    fn compile(&self, record: impl FnOnce(&Builder) -> Result<(), Error>) -> Result<Program, Error> {
        let b = Builder::with_capacity(1024);
        record(&b)?;
        Ok(b.compile(&self.options)?)
    }
}
