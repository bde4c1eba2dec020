//! The buffers and images that a shader runs on: filled from the command line, and read back afterwards.

mod image;
mod target;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use skvm::Arg;
use skvm::image::{AddressMode, Filter, Sampler};
use skvm::spirv::{BindingKind, Bindings, Interface};

use crate::commands::assignment;
use crate::data::{Data, layout, npy, picture, print};
use crate::files;
use image::Image;
use target::{Slot, Target};

const DATA_HELP: &str = "\
Fill a binding, or a member or element of one.

NAME is SET:BINDING, the name of a variable, block or member, or a path such as lights[2].color.

DATA is one of:
  1,2.5,3          numbers, which take their types from the shader
  f32:1,2,3        numbers of one type (u8 … u64, i8 … i64, f16, f32, f64)
  zeros:BYTES      zeros, as many bytes as this
  zeros:WxH        zeros, as many elements as this
  FILE.npy         a NumPy array
  FILE.png         a picture
  FILE             raw bytes, padding included";

/// The arguments that fill a shader's memory.
#[derive(clap::Args)]
#[command(next_help_heading = "Input")]
pub struct Inputs {
    /// Fill a binding or a member, from a file, from numbers or with zeros:BYTES
    #[arg(long = "buffer", visible_aliases = ["set", "image", "texture"], value_name = "NAME=DATA", value_parser = assignment)]
    #[arg(long_help = DATA_HELP)]
    assignments: Vec<(String, String)>,
    /// Fill the push constants
    #[arg(long, value_name = "DATA", allow_hyphen_values = true)]
    push: Option<String>,
    /// How every sampler filters
    #[arg(long, default_value = "linear")]
    filter: Filtering,
    /// What every sampler does past the edge of its texture
    #[arg(long, default_value = "repeat")]
    wrap: Wrapping,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Filtering {
    Linear,
    Nearest,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Wrapping {
    Repeat,
    Mirror,
    Clamp,
}

impl Inputs {
    fn sampler(&self) -> Sampler {
        let filter = match self.filter {
            Filtering::Linear => Filter::Linear,
            Filtering::Nearest => Filter::Nearest,
        };
        Sampler::new().filter(filter).address(match self.wrap {
            Wrapping::Repeat => AddressMode::Repeat,
            Wrapping::Mirror => AddressMode::MirroredRepeat,
            Wrapping::Clamp => AddressMode::ClampToEdge,
        })
    }
}

#[derive(Clone, Default)]
struct Buffer {
    bytes: Vec<u8>,
    /// The axes that the data came with.
    shape: Vec<usize>,
}

#[derive(Clone)]
pub struct Memory<'a> {
    interface: Interface<'a>,
    buffers: BTreeMap<Slot, Buffer>,
    images: BTreeMap<Slot, Image>,
    sampler: Sampler,
}

impl<'a> Memory<'a> {
    pub fn new(interface: Interface<'a>, inputs: &Inputs) -> Result<Self> {
        Self::with_defaults(interface, &[], inputs)
    }

    /// First fills those of `defaults` that the shader has, with a type that fits.
    pub fn with_defaults(
        interface: Interface<'a>,
        defaults: &[(&str, String)],
        inputs: &Inputs,
    ) -> Result<Self> {
        let (buffers, images) = Default::default();
        let mut memory = Memory { interface, buffers, images, sampler: inputs.sampler() };
        defaults.iter().for_each(|(name, source)| _ = memory.fill(name, source));
        let push = inputs.push.iter().map(|source| ("push", source));
        for (name, source) in
            push.chain(inputs.assignments.iter().map(|(name, source)| (name.as_str(), source)))
        {
            memory.fill(name, source).with_context(|| format!("can't fill `{name}`"))?;
        }
        Ok(memory)
    }

    /// Turns the textures bottom up, and gives their sizes to the shader if it asks.
    pub fn prepare_for_shadertoy(&mut self) {
        let mut sizes = Vec::new();
        for (&slot, image) in &mut self.images {
            image.flip();
            if let Slot::Descriptor { binding, .. } = slot {
                sizes.push((
                    format!("iChannelResolution[{binding}]"),
                    format!("{},{},1", image.size[0], image.size[1]),
                ));
            }
        }
        sizes.iter().for_each(|(name, size)| _ = self.fill(name, size));
    }

    fn fill(&mut self, name: &str, source: &str) -> Result<()> {
        let (target, data) = (Target::find(self.interface, name)?, Data::read(source)?);
        if let Some((binding, kind)) =
            target.binding.and_then(|binding| Some((binding, binding.image_kind()?)))
        {
            let is_storage =
                matches!(binding.kind(), BindingKind::StorageImage | BindingKind::StorageTexelBuffer);
            self.images.insert(target.slot, Image::new(data, kind, !is_storage)?);
            return Ok(());
        }
        let buffer = self.buffers.entry(target.slot).or_default();
        match (target.part, target.block) {
            (None, _) => buffer.bytes.clear(),
            (Some(_), block) => {
                let size = block.map_or(0, layout::fixed_size).min(files::SIZE_LIMIT);
                buffer.bytes.resize(buffer.bytes.len().max(size), 0);
            }
        }
        if target.part.is_none() || data.shape().len() > 1 {
            buffer.shape = data.shape();
        }
        match target.typed() {
            Some((offset, ty)) => data.store(ty, &mut buffer.bytes, offset)?,
            None => buffer.bytes = data.into_bytes(),
        }
        Ok(())
    }

    /// Goes back to the contents of `initial`, of which this is a clone, keeping its pages.
    pub fn reset(&mut self, initial: &Self) {
        for (buffer, initial) in self.buffers.values_mut().zip(initial.buffers.values()) {
            buffer.bytes.copy_from_slice(&initial.bytes);
        }
        for (image, initial) in self.images.values_mut().zip(initial.images.values()) {
            image.bytes.copy_from_slice(&initial.bytes);
        }
    }

    pub fn bindings(&mut self) -> Result<Bindings<'_>> {
        let mut bindings = Bindings::new();
        let (mut buffers, mut images) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
        for (&slot, buffer) in &mut self.buffers {
            let Slot::Descriptor { set, binding, element } = slot else {
                bindings.push_constants(buffer.bytes.as_slice());
                continue;
            };
            let array = buffers.entry((set, binding)).or_default();
            array.resize(element, Arg::write::<u8>(&mut []));
            array.push(Arg::write(&mut buffer.bytes));
        }
        for (&slot, image) in &mut self.images {
            let Slot::Descriptor { set, binding, element } = slot else { continue };
            let array = images.entry((set, binding)).or_default();
            ensure!(
                array.len() == element,
                "{set}:{binding}[{}] has no image, and a later element has",
                array.len()
            );
            array.push(image.view()?);
        }
        buffers.iter().for_each(|(&(set, binding), array)| _ = bindings.buffer_array(set, binding, array));
        images.iter().for_each(|(&(set, binding), array)| _ = bindings.image_array(set, binding, array));
        for binding in self.interface.bindings() {
            if matches!(binding.kind(), BindingKind::Sampler | BindingKind::CombinedImageSampler) {
                bindings.sampler(binding.set(), binding.binding(), self.sampler);
            }
        }
        Ok(bindings)
    }

    /// Fails if `name` can't be read back, which is better known before a long run.
    pub fn check_name(&self, name: &str) -> Result<()> {
        self.image(name).map_or_else(|| self.find(name).map(drop), |_| Ok(()))
    }

    fn image(&self, name: &str) -> Option<&Image> {
        self.images.get(&Target::find(self.interface, name).ok()?.slot)
    }

    fn find(&self, name: &str) -> Result<(Target<'a>, &Buffer)> {
        let target = Target::find(self.interface, name)?;
        let buffer = self.buffers.get(&target.slot);
        Ok((
            target,
            buffer
                .with_context(|| format!("nothing is bound to `{name}`; add --buffer {name}=zeros:BYTES"))?,
        ))
    }

    /// The file that holds `name`, in the format that the extension of `path` asks for.
    pub fn encode(&self, name: &str, path: &Path) -> Result<Vec<u8>> {
        if let Some(image) = self.image(name) {
            return match files::extension(path).as_str() {
                "npy" => Ok(npy::encode(&image.to_array()?)),
                "png" => image.to_png(),
                _ => Ok(image.bytes.clone()),
            };
        }
        let (target, buffer) = self.find(name)?;
        let array = || {
            let (offset, ty) = target.typed().context("the shader doesn't use it, so it has no type")?;
            layout::load_array(ty, &buffer.bytes, offset, &buffer.shape)
        };
        match (files::extension(path).as_str(), target.part) {
            ("npy", _) => Ok(npy::encode(&array()?)),
            ("png", _) => picture::encode_array(&array()?),
            (_, Some((offset, ty))) => Ok(layout::bytes_of(ty, &buffer.bytes, offset).to_vec()),
            (_, None) => Ok(buffer.bytes.clone()),
        }
    }

    pub fn print(&self, out: &mut dyn Write, name: &str) -> Result<()> {
        if let Some(image) = self.image(name) {
            return Ok(print::print_array(out, name, &image.to_array()?)?);
        }
        let (target, buffer) = self.find(name)?;
        let (offset, ty) =
            target.typed().with_context(|| format!("the shader doesn't use `{name}`, so it has no type"))?;
        Ok(print::print(out, name, ty, &buffer.bytes, offset)?)
    }
}
