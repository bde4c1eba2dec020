//! The vertex and fragment stages, which a renderer emits into a Builder of its own.
//!
//! Both have a prolog, which asks the renderer for each input, and an epilog, which collects the outputs. What the
//! renderer doesn't use of either is dead code.

pub(crate) mod fragment;
mod picture;
pub(crate) mod vertex;

use spirv::StorageClass;

use super::analyze::ports::{Link, Port, Side, Word};
use super::analyze::resources::{Argument, BindingKind};
use super::bindings::{Bindings, explain};
use super::emit::ShaderEmitter;
use super::emit::arguments::{Aliasing, Arguments};
use super::emit::fragment::Fragment;
use super::emit::subgroup::lane_built_in;
use super::error::{DispatchError, Error, ErrorKind, Result};
use super::parse::module::ShaderStage;
use super::shader::Shader;
use crate::backend::arg::Arg;
use crate::builder::{Builder, Mask, U32};
use crate::program::EvalError;

/// A shader's descriptors and push constants, declared as arguments of a Builder.
pub struct Resources<'b> {
    builder: &'b Builder,
    shader: Shader,
    arguments: Arguments<'b>,
}

impl std::fmt::Debug for Resources<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Resources").field("shader", &self.shader).finish_non_exhaustive()
    }
}

/// What an emitted shader wrote.
#[derive(Clone, Debug)]
pub struct Outputs<'b> {
    values: Vec<(Port, U32<'b>)>,
    is_discarded: Mask<'b>,
}

impl<'b> Outputs<'b> {
    /// The value of one of the shader's outputs. It is zero in a lane that didn't write it.
    pub fn get(&self, port: Port) -> Option<U32<'b>> {
        self.values.iter().find(|&&(own, _)| own == port).map(|&(_, value)| value)
    }

    /// The lanes that were killed or demoted, whose outputs mean nothing.
    pub fn is_discarded(&self) -> Mask<'b> {
        self.is_discarded
    }
}

/// What the two stages have in common.
#[derive(Debug)]
struct Stage {
    shader: Shader,
    inputs: Side,
    outputs: Side,
    arguments: Vec<Argument>,
}

impl Stage {
    fn new(shader: &Shader, stage: ShaderStage) -> Result<Self> {
        if shader.stage() != stage {
            let (name, actual) = (shader.0.entry_point.name(), shader.stage());
            return Err(ErrorKind::EntryPoint(format!(
                "`{name}` is a {actual:?} shader, not a {stage:?} shader"
            ))
            .into());
        }
        let analyzed = &*shader.0;
        if let Some(variable) = analyzed.variables_in(StorageClass::Workgroup).next() {
            return Err(analyzed
                .globals
                .blame(Error::invalid("workgroup memory outside a compute shader"), variable.id));
        }
        let mut inputs = Side::new(analyzed, StorageClass::Input)?;
        if analyzed.resources.iter().any(|resource| resource.kind == BindingKind::InputAttachment) {
            inputs.ports.extend([Port::FragCoord(0), Port::FragCoord(1), Port::ViewIndex]);
            inputs.ports.sort_unstable();
            inputs.ports.dedup();
        }
        Ok(Stage {
            inputs,
            outputs: Side::new(analyzed, StorageClass::Output)?,
            arguments: Arguments::declare(analyzed, &Builder::with_capacity(0), Aliasing::AsDeclared).list,
            shader: shader.clone(),
        })
    }

    /// Refuses a variable with a word that is neither a port that `is_allowed`, nor known to the emitter.
    fn check(&self, side: &Side, is_allowed: impl Fn(Link) -> bool) -> Result<()> {
        for (variable, words) in &side.variables {
            let what = match words.iter().map(|word| word.link).find(|&link| !is_allowed(link)) {
                Some(Link::Port(port)) => format!("{port:?}"),
                Some(Link::Internal(built_in, _)) => format!("the built-in {built_in:?}"),
                Some(Link::Nothing) | None => continue,
            };
            let (class, stage) = (variable.class, self.shader.stage());
            let error = Error::unsupported(format_args!("{what} as an {class:?} of a {stage:?} shader"));
            return Err(self.shader.0.globals.blame(error, variable.id));
        }
        Ok(())
    }

    fn declare<'b>(&self, builder: &'b Builder) -> Resources<'b> {
        let arguments = Arguments::declare(&self.shader.0, builder, Aliasing::AsDeclared);
        Resources { builder, shader: self.shader.clone(), arguments }
    }

    fn args<'a>(&self, bindings: &'a Bindings<'_>) -> std::result::Result<Vec<Arg<'a>>, DispatchError> {
        self.shader.0.check_images(bindings)?;
        Ok(bindings.args(&self.shader.0, &self.arguments)?.into_vec())
    }

    fn explain(&self, error: EvalError, first_argument: usize) -> DispatchError {
        explain(&self.shader.0, &self.arguments, first_argument, error)
    }

    fn prolog<'s, 'b>(
        &'s self,
        resources: &Resources<'b>,
        fragment: Option<Fragment<'s, 'b>>,
        input: impl Fn(Port, &Word) -> U32<'b>,
    ) -> Result<ShaderEmitter<'s, 'b>> {
        if !std::sync::Arc::ptr_eq(&resources.shader.0, &self.shader.0) {
            return Err(ErrorKind::EntryPoint("the resources were declared for another shader".into()).into());
        }
        let mut emitter =
            ShaderEmitter::new(&self.shader.0, resources.builder, &resources.arguments, fragment)?;
        for (variable, words) in &self.inputs.variables {
            emitter.set_input(variable, &read(resources.builder, words, &input))?;
        }
        Ok(emitter)
    }

    fn epilog<'b>(&self, emitter: &mut ShaderEmitter<'_, 'b>, is_discarded: Mask<'b>) -> Result<Outputs<'b>> {
        let mut values = Vec::with_capacity(self.outputs.ports.len());
        for (variable, words) in &self.outputs.variables {
            let pairs = words.iter().zip(emitter.output(variable)?);
            values.extend(pairs.filter_map(|(word, value)| Some((word.port()?, word.widen(value)))));
        }
        Ok(Outputs { values, is_discarded })
    }

    /// A program that loads each input from a varying argument, and stores each output to another.
    fn record(
        &self,
        emit: impl for<'b> FnOnce(&Resources<'b>, &dyn Fn(Port) -> U32<'b>) -> Result<Outputs<'b>>,
    ) -> Result<Builder> {
        let b = Builder::new();
        b.require_whole_subgroups();
        let [inputs, outputs] =
            [&self.inputs, &self.outputs].map(|side| b.varying(4 * side.ports.len().max(1) as u32));
        let offset = |port| 4 * self.inputs.ports.binary_search(&port).unwrap_or(0) as u32;
        let written = emit(&self.declare(&b), &|port| inputs.offset(offset(port)).load32())?;
        let words = Vec::from_iter(self.outputs.ports.iter().filter_map(|&port| written.get(port)));
        b.if_(!written.is_discarded, || outputs.store_words(&words));
        Ok(b)
    }
}

/// The words of an `Input` variable.
fn read<'b>(b: &'b Builder, words: &[Word], input: &impl Fn(Port, &Word) -> U32<'b>) -> Vec<U32<'b>> {
    let value = |word: &Word| match word.link {
        Link::Port(port) => Some(word.narrow(input(port, word))),
        Link::Internal(built_in, 0) => lane_built_in(b, built_in),
        Link::Internal(..) | Link::Nothing => None,
    };
    words.iter().map(|word| value(word).unwrap_or(b.u32(0))).collect()
}

/// Whether the emitter has a value for this in any stage.
fn is_lane_built_in(link: Link) -> bool {
    matches!(link, Link::Internal(built_in, _) if lane_built_in(&Builder::with_capacity(8), built_in).is_some())
}
