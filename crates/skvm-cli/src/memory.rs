//! The buffers and images that a shader runs on: filled from the command line, and read back afterwards.

mod buffer;
mod image;
pub mod inputs;
mod names;
mod target;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail, ensure};
use skvm::Arg;
use skvm::image::Sampler;
use skvm::spirv::{BindingKind, Bindings, DataType, Interface};

use crate::data::print::Value;
use crate::data::{Data, layout, npy, picture};
use crate::files::{self, FileFormat};
use buffer::Buffer;
use image::Image;
use inputs::Inputs;
use names::Names;
use target::{Slot, Target};

#[derive(Clone)]
pub struct Memory<'a> {
    interface: Interface<'a>,
    names: Names<'a>,
    buffers: BTreeMap<Slot, Buffer>,
    images: BTreeMap<Slot, Image>,
    sampler: Sampler,
}

impl<'a> Memory<'a> {
    pub fn new(interface: Interface<'a>, inputs: &Inputs) -> Result<Self> {
        Self::with_defaults(interface, &[], inputs, false)
    }

    /// Each of `defaults` is the name of a uniform and the values to try for it. If the shader has that uniform, it
    /// gets the first value that fits its type, before `inputs` are applied. If none fits, `inputs` must fill it.
    pub fn with_defaults(
        interface: Interface<'a>,
        defaults: &[(&str, Vec<String>)],
        inputs: &Inputs,
        is_shadertoy: bool,
    ) -> Result<Self> {
        let (buffers, images) = Default::default();
        let (names, sampler) = (Names::new(interface), inputs.sampler(is_shadertoy));
        let mut memory = Memory { interface, names, buffers, images, sampler };
        let mut unfilled = Vec::new();
        for (name, forms) in defaults {
            for target in memory.names.all_called(name).to_vec() {
                if !forms.iter().any(|form| memory.fill(target, Data::numbers(form)).is_ok()) {
                    unfilled.push((name, &forms[0], target));
                }
            }
        }
        if let Some(source) = &inputs.push {
            let target = memory.names.of_slot(Slot::PushConstants);
            Data::read(source)
                .and_then(|data| memory.fill(target, data))
                .context("can't fill the push constants")?;
            unfilled.retain(|&(.., other)| !target.overlaps(other));
        }
        for (name, source) in &inputs.assignments {
            let target = memory.assign(name, source).with_context(|| format!("can't fill `{name}`"))?;
            unfilled.retain(|&(.., other)| !target.overlaps(other));
        }
        if let Some((name, form, _)) = unfilled.first() {
            bail!("`{name}` has a type that can't hold {form}; give it a value with --set {name}=DATA");
        }
        if is_shadertoy {
            memory.prepare_channels();
        }
        if inputs.wants_mipmaps(is_shadertoy) {
            memory.images.values_mut().try_for_each(Image::add_mipmaps)?;
        }
        memory.buffers.values_mut().for_each(Buffer::align);
        Ok(memory)
    }

    /// Turns Shadertoy's textures bottom up, gives the shader their sizes, and fills the channels that have none.
    fn prepare_channels(&mut self) {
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
        // This fails only if the shader has no such element.
        sizes.iter().for_each(|(name, size)| _ = self.assign(name, size));
        for binding in self.interface.bindings().filter(|binding| binding.name().starts_with("iChannel")) {
            if let Some(kind) = binding.image_kind() {
                self.images
                    .entry(Target::of_binding(binding).slot)
                    .or_insert_with(|| Image::empty(kind.dim()));
            }
        }
    }

    /// Gives a float format to each storage image that declares none and will be read back as numbers. One that
    /// will also be written as raw bytes keeps its format.
    pub fn prepare_outputs(&mut self, as_numbers: &[&str], as_bytes: &[&str]) -> Result<()> {
        let find_all =
            |names: &[&str]| Vec::from_iter(names.iter().filter_map(|name| self.names.find(name).ok()));
        let (targets, raw_targets) = (find_all(as_numbers), find_all(as_bytes));
        let raw_slots = BTreeSet::from_iter(raw_targets.iter().map(|target| target.slot));
        for target in targets.iter().filter(|target| !raw_slots.contains(&target.slot)) {
            let has_no_format = target.binding.is_some_and(|binding| binding.declared_format().is_none());
            if let Some(image) = self.images.get_mut(&target.slot).filter(|_| has_no_format) {
                image.widen_to_floats()?;
            }
        }
        Ok(())
    }

    fn assign(&mut self, name: &str, source: &str) -> Result<Target<'a>> {
        let target = self.names.find(name)?;
        self.fill(target, Data::read(source)?).map(|()| target)
    }

    fn fill(&mut self, target: Target<'a>, data: Data) -> Result<()> {
        if let Some((binding, kind)) =
            target.binding.and_then(|binding| Some((binding, binding.image_kind()?)))
        {
            self.images.insert(target.slot, Image::new(data, binding, kind)?);
            return Ok(());
        }
        let Some((offset, ty)) = target.typed() else {
            self.buffers.remove(&target.slot);
            self.buffers.extend(data.into_bytes().map(|bytes| (target.slot, Buffer::new(bytes))));
            return Ok(());
        };
        let buffer = self.buffers.entry(target.slot).or_default();
        match (target.part, target.block) {
            (None, _) => buffer.resizable().clear(),
            (Some(_), block) => {
                let size = block.map_or(0, layout::fixed_size).min(files::SIZE_LIMIT);
                let size = size.max(buffer.bytes().len());
                buffer.resizable().resize(size, 0);
            }
        }
        if target.part.is_none() || data.shape().len() > 1 {
            buffer.shape = data.shape();
        }
        data.store(ty, buffer.resizable(), offset)
    }

    /// Copies back the contents of `initial`, of which this is a clone. Nothing is reallocated, so a timed run
    /// takes no page faults.
    pub fn reset(&mut self, initial: &Self) {
        for (buffer, initial) in self.buffers.values_mut().zip(initial.buffers.values()) {
            buffer.bytes_mut().copy_from_slice(initial.bytes());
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
                bindings.push_constants(buffer.bytes());
                continue;
            };
            let array = buffers.entry((set, binding)).or_default();
            array.resize(element, Arg::write::<u8>(&mut []));
            array.push(Arg::write(buffer.bytes_mut()));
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

    /// Fails if `name` can't be read back, so that the mistake is reported before a long run.
    pub fn check_name(&self, name: &str, needs_type: bool) -> Result<()> {
        match self.image(name) {
            Some(_) => Ok(()),
            None if needs_type => self.find_typed(name).map(drop),
            None => self.find(name).map(drop),
        }
    }

    fn image(&self, name: &str) -> Option<&Image> {
        self.images.get(&self.names.find(name).ok()?.slot)
    }

    fn find(&self, name: &str) -> Result<(Target<'a>, &Buffer)> {
        let target = self.names.find(name)?;
        match (self.buffers.get(&target.slot), target.block) {
            (Some(buffer), _) => Ok((target, buffer)),
            (None, Some(_)) => bail!("nothing is bound to `{name}`; add --buffer {name}=zeros:BYTES"),
            (None, None) => bail!(untyped(name)),
        }
    }

    /// Its type, and its offset in its buffer.
    fn find_typed(&self, name: &str) -> Result<(DataType<'a>, usize, &Buffer)> {
        let (target, buffer) = self.find(name)?;
        let (offset, ty) = target.typed().with_context(|| untyped(name))?;
        Ok((ty, offset, buffer))
    }

    /// The contents of a file that holds `name`.
    pub fn encode(&self, name: &str, format: FileFormat) -> Result<Vec<u8>> {
        let array = || {
            let (ty, offset, buffer) = self.find_typed(name)?;
            layout::load_array(ty, buffer.bytes(), offset, &buffer.shape)
        };
        match (format, self.image(name)) {
            (FileFormat::Npy, Some(image)) => Ok(npy::encode(&image.to_array()?)),
            (FileFormat::Npy, None) => Ok(npy::encode(&array()?)),
            (FileFormat::Png, Some(image)) => image.to_png(),
            (FileFormat::Png, None) => picture::encode_array(&array()?),
            (FileFormat::Raw, Some(image)) => Ok(image.first_level().to_vec()),
            (FileFormat::Raw, None) => {
                let (target, buffer) = self.find(name)?;
                let bytes = buffer.bytes();
                Ok(target.part.map_or(bytes, |(offset, ty)| layout::bytes_of(ty, bytes, offset)).to_vec())
            }
        }
    }

    pub fn value(&self, name: &str) -> Result<Value<'_>> {
        match self.image(name) {
            Some(image) => image.to_array().map(Value::Array),
            None => {
                self.find_typed(name).map(|(ty, offset, buffer)| Value::Typed(ty, buffer.bytes(), offset))
            }
        }
    }
}

fn untyped(name: &str) -> String {
    format!("the shader doesn't use `{name}`, so it has no type")
}
