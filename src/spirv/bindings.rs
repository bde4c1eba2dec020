//! The memory that a caller lends to a shader, and how it becomes a program's arguments.

use std::collections::BTreeMap;

use bytemuck::NoUninit;
use smallvec::SmallVec;

use super::resources::{Argument, Resource};
use super::shader::Analyzed;
use super::{BindingCount, DispatchError};
use crate::image::{ImageView, ImageViews, Sampler, case_of};
use crate::{Arg, EvalError};

/// The buffers, images, samplers and push constants for a dispatch. What the shader doesn't use is ignored.
///
/// A shader reads zeros outside a buffer, and its writes there are dropped. To bind a part of a buffer, as with a
/// dynamic offset, use [`Arg::slice`]. One buffer can be bound in several places.
#[derive(Clone, Debug, Default)]
pub struct Bindings<'a> {
    /// In order of set and binding.
    buffers: Vec<((u32, u32), Descriptors<'a>)>,
    images: BTreeMap<(u32, u32), ImageViews<'a>>,
    samplers: BTreeMap<(u32, u32), Samplers>,
    push_constants: Option<Arg<'a>>,
    addressable: Vec<Arg<'a>>,
}

/// The samplers at one binding.
#[derive(Clone, Debug)]
pub(super) struct Samplers {
    pub distinct: Vec<Sampler>,
    /// Which of those each element is.
    pub cases: Vec<u32>,
}

type Descriptors<'a> = Vec<Arg<'a>>;
pub(super) type Args<'a> = SmallVec<[Arg<'a>; 8]>;

impl<'a> Bindings<'a> {
    /// Binds nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Binds a uniform or storage buffer, in place of whatever was there.
    pub fn buffer(&mut self, set: u32, binding: u32, buffer: Arg<'a>) -> &mut Self {
        self.buffer_array(set, binding, &[buffer])
    }

    /// Binds an array of buffers. If the shader's array is longer, the rest of it is empty buffers.
    pub fn buffer_array(&mut self, set: u32, binding: u32, buffers: &[Arg<'a>]) -> &mut Self {
        match self.position(set, binding) {
            Ok(index) => self.buffers[index].1 = buffers.into(),
            Err(index) => self.buffers.insert(index, ((set, binding), buffers.into())),
        }
        self
    }

    /// Binds a sampled or storage image, a texel buffer or an input attachment.
    ///
    /// A combined image sampler takes this and a [`sampler`](Self::sampler) at the same binding.
    pub fn image(&mut self, set: u32, binding: u32, image: &ImageView<'a>) -> &mut Self {
        self.image_array(set, binding, std::slice::from_ref(image))
    }

    /// Binds an array of them, which may be of different kinds. If the shader's is longer, the rest read as zero.
    pub fn image_array(&mut self, set: u32, binding: u32, images: &[ImageView<'a>]) -> &mut Self {
        self.images.insert((set, binding), images.iter().cloned().collect());
        self
    }

    /// Binds a sampler. If the shader has an array there, it serves every element.
    pub fn sampler(&mut self, set: u32, binding: u32, sampler: Sampler) -> &mut Self {
        self.sampler_array(set, binding, &[sampler])
    }

    /// Binds a sampler for each element of an array.
    pub fn sampler_array(&mut self, set: u32, binding: u32, samplers: &[Sampler]) -> &mut Self {
        let mut distinct = Vec::new();
        let cases = samplers.iter().map(|&sampler| case_of(sampler, &mut distinct)).collect();
        self.samplers.insert((set, binding), Samplers { distinct, cases });
        self
    }

    /// Gives the push constants, as a value or a slice that is laid out as the shader's block is.
    pub fn push_constants<T: Bytes + ?Sized>(&mut self, constants: &'a T) -> &mut Self {
        self.push_constants = Some(Arg::read(constants.bytes()));
        self
    }

    /// Lets physical storage buffer pointers reach `buffer`, and returns the address of its first byte.
    ///
    /// An address means something only to these `Bindings`, and any other address reads as zero. The first buffer
    /// is at `1 << 32`, the second at `2 << 32`, and so on, so buffers can be filled with addresses beforehand.
    /// If the shader writes through any such pointer, all of them must be writable.
    pub fn addressable(&mut self, buffer: Arg<'a>) -> u64 {
        self.addressable.push(buffer);
        (self.addressable.len() as u64) << 32
    }

    fn position(&self, set: u32, binding: u32) -> Result<usize, usize> {
        self.buffers.binary_search_by_key(&(set, binding), |&(key, _)| key)
    }

    fn bound_to(&self, shader: &Analyzed, resource: usize) -> Result<&[Arg<'a>], DispatchError> {
        let resource @ &Resource { set, binding, .. } = &shader.resources[resource];
        match self.position(set, binding) {
            Ok(index) => Ok(&self.buffers[index].1),
            Err(_) => Err(resource.missing(&shader.globals)),
        }
    }

    pub(super) fn images_at(
        &self,
        shader: &Analyzed,
        resource: &Resource,
    ) -> Result<&ImageViews<'a>, DispatchError> {
        self.images.get(&(resource.set, resource.binding)).ok_or_else(|| resource.missing(&shader.globals))
    }

    pub(super) fn samplers_at(&self, resource: &Resource) -> Option<&Samplers> {
        self.samplers.get(&(resource.set, resource.binding))
    }

    /// What to pass for each of a shader's arguments.
    pub(super) fn args(&self, shader: &Analyzed, arguments: &[Argument]) -> Result<Args<'_>, DispatchError> {
        let to_arg = |&argument| match argument {
            Argument::Buffer { resource, element } => Ok(self
                .bound_to(shader, resource)?
                .get(element as usize)
                .copied()
                .unwrap_or(Arg::read::<u8>(&[]))),
            Argument::Table { resource } => self.bound_to(shader, resource).map(Arg::table),
            Argument::Image { resource, part } => {
                let resource = &shader.resources[resource];
                let images = self.images_at(shader, resource)?;
                Ok(if resource.count == BindingCount::One { images.first_args() } else { images.args() }
                    [part])
            }
            Argument::SamplerCases { resource } => {
                let resource = &shader.resources[resource];
                let samplers = self.samplers_at(resource).ok_or_else(|| resource.missing(&shader.globals))?;
                Ok(Arg::read(&samplers.cases))
            }
            Argument::PushConstants => self.push_constants.ok_or(DispatchError::MissingPushConstants),
            Argument::Addressable => Ok(Arg::table(&self.addressable)),
        };
        arguments.iter().map(to_arg).collect()
    }
}

/// Plain data, or a slice of it: anything that is [`NoUninit`](bytemuck::NoUninit). It is sealed.
#[expect(private_bounds, reason = "sealed")]
pub trait Bytes: Sealed {}

trait Sealed {
    fn bytes(&self) -> &[u8];
}

impl<T: NoUninit> Bytes for T {}
impl<T: NoUninit> Bytes for [T] {}

impl<T: NoUninit> Sealed for T {
    fn bytes(&self) -> &[u8] {
        bytemuck::bytes_of(self)
    }
}

impl<T: NoUninit> Sealed for [T] {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }
}

/// Whether a buffer that the shader takes to be unchanging overlaps one that it may write.
pub(super) fn has_hidden_alias(shader: &Analyzed, arguments: &[Argument], args: &[Arg<'_>]) -> bool {
    let with_invariance = |wanted| {
        let is_invariant = |argument| matches!(argument, Argument::Buffer { resource, .. } if shader.resources[resource].is_invariant);
        let chosen =
            arguments.iter().zip(args).filter(move |&(&argument, _)| is_invariant(argument) == wanted);
        let buffers = chosen.flat_map(|(_, arg)| arg.entries().unwrap_or(std::slice::from_ref(arg)));
        buffers.filter(|arg| arg.is_writable()).map(|arg| arg.base().addr()..arg.base().addr() + arg.len())
    };
    with_invariance(true).any(|x| with_invariance(false).any(|y| x.start < y.end && y.start < x.end))
}

/// Names the binding that an error about an argument concerns. The shader's `arguments` start at `first`.
#[cold]
pub(super) fn explain(
    shader: &Analyzed,
    arguments: &[Argument],
    first: usize,
    cause: EvalError,
) -> DispatchError {
    use EvalError::{Misaligned, ReadOnly, TooLong, WrongKind};
    let (argument, reason) = match cause {
        ReadOnly { argument } => (argument, "the shader writes it, but it is read-only"),
        Misaligned { argument } => {
            (argument, "the shader uses atomics on it, but it isn't aligned to 4 bytes")
        }
        TooLong { argument, .. } => (argument, "it must be under 2 GiB"),
        WrongKind { argument, .. } => (argument, "it is a table, not a buffer"),
        _ => return cause.into(),
    };
    match argument.checked_sub(first).and_then(|argument| arguments.get(argument)) {
        Some(
            &(Argument::Buffer { resource, .. }
            | Argument::Table { resource }
            | Argument::Image { resource, .. }),
        ) => shader.resources[resource].unsuitable(&shader.globals, reason),
        Some(Argument::Addressable) => DispatchError::UnsuitableAddressable { reason },
        _ => cause.into(),
    }
}
