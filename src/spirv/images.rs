//! What a shader declares of its images, and the kinds and samplers that it is specialized on.

use std::sync::Arc;

use spirv::Op;

use super::error::{Result, invalid, unsupported};
use super::globals::Globals;
use super::instruction::Id;
use super::resources::Resource;
use super::shader::Analyzed;
use super::types::{Scalar, TypeId};
use super::{BindingCount, BindingKind, Bindings, DispatchError, Shader};
use crate::image::{Dim, Filter, ImageKind, ImageLayout, Sampler};
use crate::pixel::Format;

/// An `OpTypeImage`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct ImageType {
    pub dim: Dim,
    pub is_arrayed: bool,
    pub is_input_attachment: bool,
    is_multisampled: bool,
    is_depth: bool,
    component: Scalar,
    format: Option<Format>,
}

impl ImageType {
    /// Reads the type of an image, or of the image in a sampled image.
    pub fn new(globals: &Globals, ty: TypeId) -> Result<Self> {
        let definition = |id: Id| globals.module.definition(id);
        let declared = definition(globals.types[ty].id);
        let image = declared
            .and_then(|ty| if ty.op == Op::TypeSampledImage { definition(ty.id(2)) } else { Some(ty) });
        let Some(image) = image.filter(|image| image.op == Op::TypeImage) else {
            invalid!("type {} is not an image", globals.types[ty].id)
        };
        let declared_dim = spirv::Dim::from_u32(image.word(3));
        let dim = match declared_dim {
            Some(spirv::Dim::Dim1D | spirv::Dim::DimBuffer) => Dim::D1,
            Some(spirv::Dim::Dim2D | spirv::Dim::DimSubpassData) => Dim::D2,
            Some(spirv::Dim::Dim3D) => Dim::D3,
            Some(spirv::Dim::DimCube) => Dim::Cube,
            Some(dim) => unsupported!("images of {dim:?}"),
            None => unsupported!("images of dimensionality {}", image.word(3)),
        };
        let component = match globals.types[globals.ty(image.id(2))?].scalar {
            None | Some(Scalar::Bool) => invalid!("an image must be made of numbers"),
            Some(scalar) if scalar.bits() > 32 => unsupported!("images of {scalar}"),
            Some(scalar) => scalar,
        };
        Ok(ImageType {
            dim,
            is_arrayed: image.word(5) == 1,
            is_input_attachment: declared_dim == Some(spirv::Dim::DimSubpassData),
            is_multisampled: image.word(6) == 1,
            is_depth: image.word(4) == 1,
            component,
            format: Format::from_spirv(image.word(8)),
        })
    }

    /// Whether a value of this type can have come from a variable of the other.
    pub fn is_like(self, other: Self) -> bool {
        // Compilers from HLSL decide on depth only when they combine an image with a sampler.
        ImageType { is_depth: other.is_depth, ..self } == other
    }

    pub fn takes_atomics(self) -> bool {
        matches!(self.format, Some(Format::R32_UINT | Format::R32_SINT | Format::R32_SFLOAT))
    }

    /// Why the shader can't use an image of this kind, if it can't.
    pub fn mismatch(self, kind: ImageKind) -> Option<&'static str> {
        let is_integer = matches!(self.component, Scalar::Int { .. });
        Some(match (is_integer, kind.is_integer()) {
            _ if self.dim != kind.dim() => "the image's `Dim` is not the one that the shader declares",
            (true, false) => "the shader takes integers, but the image's format has floats",
            (false, true) => "the shader takes floats, but the image's format has integers",
            _ if self.format.is_some_and(|format| format.size() != kind.format().size()) => {
                "the image's texels are not the size of the format that the shader declares"
            }
            _ => return None,
        })
    }

    fn ordinary_kind(self, binding: BindingKind) -> ImageKind {
        let format = self.format.unwrap_or(match self.component {
            Scalar::Int { is_signed: true, .. } => Format::R32_SINT,
            Scalar::Int { .. } => Format::R32_UINT,
            _ if self.is_depth => Format::D32_SFLOAT,
            _ => Format::R8G8B8A8_UNORM,
        });
        let is_texture = matches!(binding, BindingKind::SampledImage | BindingKind::CombinedImageSampler);
        let (levels, samples) = if self.is_multisampled { (1, 4) } else { (1 + u32::from(is_texture), 1) };
        ImageLayout::new(format, self.dim, [1; 3]).levels(levels).samples(samples).kind()
    }
}

/// What the code for one descriptor is specialized on. Both lists are empty for a buffer.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct ImageState {
    pub ty: Option<ImageType>,
    /// The distinct ones, however many elements there are.
    pub kinds: Vec<ImageKind>,
    pub samplers: Vec<Sampler>,
    /// An argument says which sampler each element has. Otherwise one serves them all.
    pub has_sampler_cases: bool,
}

impl ImageState {
    fn assumed(globals: &Globals, resource: &Resource) -> Result<Self> {
        let has_image = !resource.is_buffer() && resource.kind != BindingKind::Sampler;
        let ty = has_image.then(|| ImageType::new(globals, resource.element)).transpose()?;
        let trilinear = Sampler::new().filter(Filter::Linear).mipmap(Filter::Linear);
        Ok(ImageState {
            ty,
            kinds: Vec::from_iter(ty.map(|ty| ty.ordinary_kind(resource.kind))),
            samplers: if takes_samplers(resource) { vec![trilinear] } else { Vec::new() },
            has_sampler_cases: false,
        })
    }
}

fn takes_samplers(resource: &Resource) -> bool {
    matches!(resource.kind, BindingKind::Sampler | BindingKind::CombinedImageSampler)
}

/// What a resource takes from `bindings`, as the fields of an [`ImageState`].
fn bound<'a>(
    shader: &Analyzed,
    index: usize,
    bindings: &'a Bindings<'_>,
) -> std::result::Result<(&'a [ImageKind], &'a [Sampler], bool), DispatchError> {
    let (resource, ty) = (&shader.resources[index], shader.images.0[index].ty);
    let unsuitable = |reason| resource.unsuitable(&shader.globals, reason);
    let kinds = if ty.is_some() { bindings.images_at(shader, resource)?.kinds() } else { &[] };
    let (samplers, sampler_count) = match bindings.samplers_at(resource) {
        _ if !takes_samplers(resource) => (&[][..], 0),
        Some(samplers) => (&samplers.distinct[..], samplers.cases.len()),
        None if ty.is_some() => return Err(unsuitable("an image is bound, but no sampler")),
        None => return Err(resource.missing(&shader.globals)),
    };
    // Bindless shaders declare one array under several types, so there an element of another type is no mistake.
    if resource.count != BindingCount::One {
        return Ok((kinds, samplers, sampler_count > 1));
    }
    let reason =
        ty.and_then(|ty| kinds.first().map_or(Some("an empty array is bound"), |&kind| ty.mismatch(kind)));
    reason.map_or(Ok(()), |reason| Err(unsuitable(reason)))?;
    Ok((&kinds[..kinds.len().min(1)], &samplers[..samplers.len().min(1)], false))
}

/// The [kinds](ImageKind) of image and the samplers that a shader takes from some [`Bindings`].
///
/// Code that was compiled for one key serves all bindings with an equal key.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ImageKey(pub(super) Vec<ImageState>);

impl ImageKey {
    /// What a shader is taken to use until it is told: mipmapped RGBA8 textures, filtered trilinearly.
    pub(super) fn assumed(shader: &Analyzed) -> Result<Self> {
        let states = shader.resources.iter().map(|resource| {
            ImageState::assumed(&shader.globals, resource)
                .map_err(|error| shader.globals.module.blame(error, resource.variable.id))
        });
        states.collect::<Result<_>>().map(ImageKey)
    }
}

impl Analyzed {
    /// Checks that it is specialized on the images and samplers in `bindings`.
    pub fn check_images(&self, bindings: &Bindings<'_>) -> std::result::Result<(), DispatchError> {
        for (index, state) in self.images.0.iter().enumerate() {
            if bound(self, index, bindings)?
                != (&state.kinds[..], &state.samplers[..], state.has_sampler_cases)
            {
                let reason =
                    "the shader is specialized on other images or samplers: see `Shader::with_images`";
                return Err(self.resources[index].unsuitable(&self.globals, reason));
            }
        }
        Ok(())
    }
}

impl Shader {
    /// The same shader, specialized on the [kinds](ImageKind) of image and the samplers in `bindings`.
    ///
    /// Until then a shader assumes ordinary ones. Pipelines do this for themselves when they first meet others,
    /// so call it only to compile ahead of time, or to emit a shader into a Builder of your own.
    ///
    /// # Errors
    ///
    /// If an image or a sampler that the shader uses is missing or unsuitable.
    pub fn with_images(&self, bindings: &Bindings<'_>) -> std::result::Result<Shader, DispatchError> {
        Ok(Shader(Arc::new(Analyzed { images: self.image_key(bindings)?, ..Analyzed::clone(&self.0) })))
    }

    /// What [`with_images`](Self::with_images) would specialize on, as a key for a cache of programs.
    ///
    /// # Errors
    ///
    /// As for [`with_images`](Self::with_images).
    pub fn image_key(&self, bindings: &Bindings<'_>) -> std::result::Result<ImageKey, DispatchError> {
        let states = self.0.images.0.iter().enumerate().map(|(index, state)| {
            let (kinds, samplers, has_sampler_cases) = bound(&self.0, index, bindings)?;
            Ok(ImageState {
                ty: state.ty,
                kinds: kinds.to_vec(),
                samplers: samplers.to_vec(),
                has_sampler_cases,
            })
        });
        states.collect::<std::result::Result<_, _>>().map(ImageKey)
    }
}
