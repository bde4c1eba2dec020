//! What a shader declares of its images, and the kinds and samplers that it is specialized on.

use spirv::Op;

use super::globals::Globals;
use super::resources::{BindingKind, Resource};
use super::types::{Scalar, TypeId};
use crate::image::sampler::SamplerKind;
use crate::image::{Dim, Filter, ImageKind, ImageLayout, Sampler};
use crate::pixel::Format;
use crate::spirv::error::{Result, invalid, unsupported};
use crate::spirv::instruction::Id;

/// An `OpTypeImage`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ImageType {
    pub dim: Dim,
    pub is_arrayed: bool,
    pub is_input_attachment: bool,
    is_multisampled: bool,
    is_depth: bool,
    component: Scalar,
    pub format: Option<Format>,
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
            _ if kind.is_null => return None,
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
pub(crate) struct ImageState {
    pub ty: Option<ImageType>,
    /// The distinct ones, however many elements there are.
    pub kinds: Vec<ImageKind>,
    pub samplers: Vec<SamplerKind>,
    /// An argument says which kind of sampler each element has. Otherwise one serves them all.
    pub has_sampler_cases: bool,
}

impl ImageState {
    /// Whether an argument has its samplers' numbers.
    pub fn has_sampler_numbers(&self) -> bool {
        self.samplers.iter().any(|sampler| sampler.has_numbers())
    }

    fn assumed(globals: &Globals, resource: &Resource) -> Result<Self> {
        let has_image = !resource.is_buffer() && resource.kind != BindingKind::Sampler;
        let ty = has_image.then(|| ImageType::new(globals, resource.element)).transpose()?;
        let trilinear = Sampler::new().filter(Filter::Linear).mipmap(Filter::Linear);
        Ok(ImageState {
            ty,
            kinds: Vec::from_iter(ty.map(|ty| ty.ordinary_kind(resource.kind))),
            samplers: if takes_samplers(resource) { vec![trilinear.kind] } else { Vec::new() },
            has_sampler_cases: false,
        })
    }
}

pub(crate) fn takes_samplers(resource: &Resource) -> bool {
    matches!(resource.kind, BindingKind::Sampler | BindingKind::CombinedImageSampler)
}

/// The [kinds](ImageKind) of image and of sampler that a shader takes from some [`Bindings`](crate::spirv::Bindings).
///
/// Code that was compiled for one key serves all bindings with an equal key. A sampler's bias, limits, anisotropy
/// and custom border colour count only as being there or not.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ImageKey(pub(crate) Vec<ImageState>);

impl ImageKey {
    /// What a shader is taken to use until it is told: mipmapped RGBA8 textures, filtered trilinearly.
    pub(crate) fn assumed(globals: &Globals, resources: &[Resource]) -> Result<Self> {
        let states = resources.iter().map(|resource| {
            ImageState::assumed(globals, resource).map_err(|error| globals.blame(error, resource.variable.id))
        });
        states.collect::<Result<_>>().map(ImageKey)
    }
}
