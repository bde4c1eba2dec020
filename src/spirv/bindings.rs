//! The memory that a caller lends to a shader, and how it becomes a program's arguments.

pub(crate) mod address_table;
mod ranges;
mod slots;

use std::sync::Arc;

use bytemuck::NoUninit;
use smallvec::SmallVec;

use self::address_table::AddressTable;
use self::ranges::AddressRanges;
use self::slots::{Buffers, Images, Samplers, Slot, Slots};
use super::analyze::Analyzed;
use super::analyze::images::{ImageKey, ImageState, takes_samplers};
use super::analyze::resources::{Argument, BindingCount, Resource};
use super::error::DispatchError;
use super::shader::Shader;
use crate::backend::arg::Arg;
use crate::image::sampler::SamplerKind;
use crate::image::{ImageKind, ImageView, Sampler};
use crate::program::EvalError;

/// The buffers, images, samplers and push constants for a dispatch. What the shader doesn't use is ignored.
///
/// A shader reads zeros outside a buffer, and its writes there are dropped. To bind a part of a buffer, as with a
/// dynamic offset, use [`Arg::slice`]. One buffer can be bound in several places.
#[derive(Clone, Debug, Default)]
pub struct Bindings<'a> {
    slots: Slots<'a>,
    mismatched_images_are_null: bool,
    push_constants: Option<Arg<'a>>,
    /// Empty if there is an `address_table`.
    addressable: Vec<Arg<'a>>,
    address_table: Option<&'a AddressTable<'a>>,
}

pub(crate) type Args<'a> = SmallVec<[Arg<'a>; 8]>;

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
        self.slots.insert(set, binding, Slot::Buffers(Buffers::new(buffers)));
        self
    }

    /// Binds a sampled or storage image, a texel buffer or an input attachment.
    ///
    /// A combined image sampler takes this and a [`sampler`](Self::sampler) at the same binding.
    pub fn image(&mut self, set: u32, binding: u32, image: &ImageView<'a>) -> &mut Self {
        self.image_array(set, binding, std::slice::from_ref(image))
    }

    /// As [`image`](Self::image), but borrows the view and doesn't copy it. That is quicker, for bindings that
    /// are made for each draw.
    pub fn image_ref(&mut self, set: u32, binding: u32, image: &'a ImageView<'a>) -> &mut Self {
        self.slots.insert(set, binding, Slot::Images(Images::Borrowed(image)));
        self
    }

    /// Binds an array of images, which may be of different kinds. If the shader's is longer, the rest read as zero.
    pub fn image_array(&mut self, set: u32, binding: u32, images: &[ImageView<'a>]) -> &mut Self {
        self.slots.insert(set, binding, Slot::Images(Images::Owned(images.iter().cloned().collect())));
        self
    }

    /// Makes an image that doesn't suit the shader's declaration act as a [null](ImageView::null) one, instead of
    /// being an error. Vulkan allows such a binding as long as no invocation reaches it.
    pub fn mismatched_images_are_null(&mut self) -> &mut Self {
        self.mismatched_images_are_null = true;
        self
    }

    /// Binds a sampler. If the shader has an array there, it serves every element.
    pub fn sampler(&mut self, set: u32, binding: u32, sampler: Sampler) -> &mut Self {
        self.sampler_array(set, binding, &[sampler])
    }

    /// Binds a sampler for each element of an array.
    pub fn sampler_array(&mut self, set: u32, binding: u32, samplers: &[Sampler]) -> &mut Self {
        self.slots.insert(set, binding, Slot::Samplers(Samplers::new(samplers)));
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
    ///
    /// Each dispatch checks these buffers again, which an [`address_table`](Self::address_table) avoids.
    pub fn addressable(&mut self, buffer: Arg<'a>) -> u64 {
        if let Some(table) = self.address_table.take() {
            self.addressable.extend(table.arg().entries().unwrap_or_default());
        }
        self.addressable.push(buffer);
        AddressTable::address(self.addressable.len() as u32 - 1)
    }

    /// Lets physical storage buffer pointers reach the buffers of `table`, in place of any that they could before.
    pub fn address_table(&mut self, table: &'a AddressTable<'a>) -> &mut Self {
        self.addressable.clear();
        self.address_table = Some(table);
        self
    }

    fn bound_to(&self, shader: &Analyzed, resource: usize) -> Result<&[Arg<'a>], DispatchError> {
        let resource = &shader.resources[resource];
        self.slots.buffers(resource.set, resource.binding).ok_or_else(|| resource.missing(&shader.globals))
    }

    fn images_at(&self, shader: &Analyzed, resource: &Resource) -> Result<&Images<'a>, DispatchError> {
        self.slots.images(resource.set, resource.binding).ok_or_else(|| resource.missing(&shader.globals))
    }

    fn samplers_at(&self, resource: &Resource) -> Option<&Samplers> {
        self.slots.samplers(resource.set, resource.binding)
    }

    /// What to pass for each of a shader's arguments.
    pub(crate) fn args(&self, shader: &Analyzed, arguments: &[Argument]) -> Result<Args<'_>, DispatchError> {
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
                let is_single = resource.count == BindingCount::One;
                Ok(if is_single { images.first_args() } else { images.array_args() }[part])
            }
            Argument::SamplerCases { resource } | Argument::SamplerNumbers { resource } => {
                let resource = &shader.resources[resource];
                let samplers = self.samplers_at(resource).ok_or_else(|| resource.missing(&shader.globals))?;
                let is_cases = matches!(argument, Argument::SamplerCases { .. });
                Ok(Arg::read(if is_cases { samplers.cases() } else { samplers.numbers().as_flattened() }))
            }
            Argument::PushConstants => self.push_constants.ok_or(DispatchError::MissingPushConstants),
            Argument::Addressable => {
                Ok(self.address_table.map_or_else(|| Arg::table(&self.addressable), AddressTable::arg))
            }
        };
        arguments.iter().map(to_arg).collect()
    }

    /// Whether a buffer that the shader takes to be invariant overlaps memory that it may write.
    /// `args` are what [`args`](Self::args) gave for `arguments`.
    pub(crate) fn has_hidden_alias(
        &self,
        shader: &Analyzed,
        arguments: &[Argument],
        args: &[Arg<'_>],
    ) -> bool {
        let (mut invariant, mut written, mut table) = (Args::new(), Args::new(), None);
        for (&argument, arg) in arguments.iter().zip(args) {
            let may_be_written = match argument {
                Argument::Buffer { resource, .. } if shader.resources[resource].is_invariant => {
                    if arg.can_change() {
                        invariant.push(*arg);
                    }
                    false
                }
                Argument::Buffer { resource, .. }
                | Argument::Table { resource }
                | Argument::Image { resource, .. } => shader.may_write(&shader.resources[resource]),
                Argument::Addressable => {
                    table = self.address_table;
                    table.is_none()
                }
                Argument::SamplerCases { .. } | Argument::SamplerNumbers { .. } | Argument::PushConstants => {
                    false
                }
            };
            if may_be_written {
                written.extend_from_slice(arg.entries().unwrap_or(std::slice::from_ref(arg)));
            }
        }
        if invariant.is_empty() {
            return false;
        }
        let written = AddressRanges::of_writable(written.into_iter());
        invariant.into_iter().any(|buffer| {
            written.overlaps(buffer) || table.is_some_and(|table| table.writable.overlaps(buffer))
        })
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

/// Names the binding that an error about an argument concerns. The shader's `arguments` start at `first`.
#[cold]
pub(crate) fn explain(
    shader: &Analyzed,
    arguments: &[Argument],
    first: usize,
    cause: EvalError,
) -> DispatchError {
    use EvalError::{Misaligned, ReadOnly, TooLong, WrongKind};
    let (argument, reason) = match cause {
        ReadOnly { argument } => (argument, "the shader writes it, but it is read-only"),
        Misaligned { argument, alignment: 8 } => {
            (argument, "the shader uses 64-bit atomics on it, but it isn't aligned to 8 bytes")
        }
        Misaligned { argument, .. } => {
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

/// What a resource takes from `bindings`, as the fields of an [`ImageState`].
fn bound<'a>(
    shader: &Analyzed,
    index: usize,
    bindings: &'a Bindings<'_>,
) -> Result<(&'a [ImageKind], &'a [SamplerKind], bool), DispatchError> {
    let (resource, ty) = (&shader.resources[index], shader.images.0[index].ty);
    let unsuitable = |reason| resource.unsuitable(&shader.globals, reason);
    let kinds = if ty.is_some() { bindings.images_at(shader, resource)?.kinds() } else { &[] };
    let (samplers, sampler_count) = match bindings.samplers_at(resource) {
        _ if !takes_samplers(resource) => (&[][..], 0),
        Some(samplers) => (samplers.distinct(), samplers.cases().len()),
        None if ty.is_some() => return Err(unsuitable("an image is bound, but no sampler")),
        None => return Err(resource.missing(&shader.globals)),
    };
    // Bindless shaders declare one array under several types, so there an element of another type is no mistake.
    if resource.count != BindingCount::One {
        return Ok((kinds, samplers, sampler_count > 1));
    }
    let mismatch = match (ty, kinds.first()) {
        (None, _) => None,
        (Some(_), None) => return Err(unsuitable("an empty array is bound")),
        (Some(ty), Some(&kind)) => ty.mismatch(kind),
    };
    let kinds = match mismatch {
        None => &kinds[..kinds.len().min(1)],
        Some(_) if bindings.mismatched_images_are_null => &[ImageKind::NULL],
        Some(reason) => return Err(unsuitable(reason)),
    };
    Ok((kinds, &samplers[..samplers.len().min(1)], false))
}

impl Analyzed {
    /// The first resource whose images or samplers in `bindings` are not those that it is specialized on.
    fn first_mismatch(&self, bindings: &Bindings<'_>) -> Result<Option<&Resource>, DispatchError> {
        for (index, (resource, state)) in self.resources.iter().zip(&self.images.0).enumerate() {
            let specialized = (&state.kinds[..], &state.samplers[..], state.has_sampler_cases);
            if !resource.is_buffer() && bound(self, index, bindings)? != specialized {
                return Ok(Some(resource));
            }
        }
        Ok(None)
    }

    /// Checks that it is specialized on the images and samplers in `bindings`.
    pub fn check_images(&self, bindings: &Bindings<'_>) -> Result<(), DispatchError> {
        let reason = "the shader is specialized on other images or samplers: see `Shader::with_images`";
        self.first_mismatch(bindings)?
            .map_or(Ok(()), |resource| Err(resource.unsuitable(&self.globals, reason)))
    }
}

impl Shader {
    /// The same shader, specialized on the [kinds](ImageKind) of image and of sampler in `bindings`.
    ///
    /// Until then a shader assumes ordinary ones. Pipelines do this for themselves when they first meet others,
    /// so call it only to compile ahead of time, or to emit a shader into a Builder of your own.
    ///
    /// # Errors
    ///
    /// If an image or a sampler that the shader uses is missing or unsuitable.
    pub fn with_images(&self, bindings: &Bindings<'_>) -> Result<Shader, DispatchError> {
        let mut specialized = Analyzed::clone(&self.0);
        specialized.images = self.image_key(bindings)?;
        Ok(Shader(Arc::new(specialized)))
    }

    /// Whether it is already specialized on the images and samplers in `bindings`, which is much quicker to ask
    /// than to make and compare an [`image_key`](Self::image_key). It is false if one is missing or unsuitable.
    pub fn suits(&self, bindings: &Bindings<'_>) -> bool {
        matches!(self.0.first_mismatch(bindings), Ok(None))
    }

    /// What [`with_images`](Self::with_images) would specialize on, as a key for a cache of programs.
    ///
    /// # Errors
    ///
    /// As for [`with_images`](Self::with_images).
    pub fn image_key(&self, bindings: &Bindings<'_>) -> Result<ImageKey, DispatchError> {
        let states = self.0.images.0.iter().enumerate().map(|(index, state)| {
            let (kinds, samplers, has_sampler_cases) = bound(&self.0, index, bindings)?;
            Ok(ImageState {
                ty: state.ty,
                kinds: kinds.to_vec(),
                samplers: samplers.to_vec(),
                has_sampler_cases,
            })
        });
        states.collect::<Result<_, _>>().map(ImageKey)
    }
}
