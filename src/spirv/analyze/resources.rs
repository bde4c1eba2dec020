//! The descriptors that a shader uses, and the program arguments that carry them.

use spirv::{Decoration, Dim, StorageClass};

use super::globals::{Globals, Variable};
use super::types::{Kind, TypeId};
use super::usage::Functions;
use crate::spirv::error::{DispatchError, Result, invalid, unsupported};
use crate::spirv::limits::within;

/// An array of up to this many descriptors is a switch, with an argument for each. A longer one is a table.
const LONGEST_SWITCH: u32 = 8;

/// What a [`Binding`](crate::spirv::Binding) takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BindingKind {
    /// A buffer that the shader can only read.
    UniformBuffer,
    /// A buffer that it may write too.
    StorageBuffer,
    /// An image to be read through a sampler.
    SampledImage,
    /// An image to be read and written by coordinates.
    StorageImage,
    /// A way to filter an image.
    Sampler,
    /// An image together with its sampler.
    CombinedImageSampler,
    /// A read-only buffer of formatted texels.
    UniformTexelBuffer,
    /// A writable buffer of formatted texels.
    StorageTexelBuffer,
    /// An attachment, read at the fragment's own position.
    InputAttachment,
}

/// How many descriptors a [`Binding`](crate::spirv::Binding) has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BindingCount {
    /// It is not an array.
    One,
    /// An array of this length.
    Array(u32),
    /// An array of as many as are bound.
    Runtime,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Resource {
    pub variable: Variable,
    pub set: u32,
    pub binding: u32,
    pub kind: BindingKind,
    pub count: BindingCount,
    /// The type of one descriptor.
    pub element: TypeId,
    pub is_read_only: bool,
    /// Nothing can change it during a dispatch, so its loads can be hoisted.
    pub is_invariant: bool,
}

/// What a program's argument carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Argument {
    /// One descriptor of the resource with this index.
    Buffer {
        resource: usize,
        element: u32,
    },
    /// All its descriptors.
    Table {
        resource: usize,
    },
    /// One of the two arguments that its image, or its array of images, takes.
    Image {
        resource: usize,
        part: usize,
    },
    /// Which kind of sampler each of its elements has.
    SamplerCases {
        resource: usize,
    },
    /// The biases, limits and border colours of its samplers.
    SamplerNumbers {
        resource: usize,
    },
    PushConstants,
    /// The buffers that physical pointers can reach.
    Addressable,
}

impl Resource {
    pub fn list(globals: &Globals, functions: &Functions) -> Result<Vec<Resource>> {
        use StorageClass::{StorageBuffer, Uniform, UniformConstant};
        let module = &globals.module;
        let (mut resources, mut members_read) = (Vec::new(), 0);
        for &variable in functions
            .variables(globals)
            .filter(|v| matches!(v.class, Uniform | StorageBuffer | UniformConstant))
        {
            let mut resource =
                Resource::new(globals, variable).map_err(|error| globals.blame(error, variable.id))?;
            let usage = functions.usage.get(variable.id);
            resource.is_invariant &= !usage.is_written() && !usage.has_volatile_read;
            resources.push(resource);
            within!(module.limits, bindings, resources.len())?;
            members_read += globals.types.members(resource.element).len();
            within!(module.limits, expanded_size, members_read)?;
        }
        resources.sort_by_key(|resource| (resource.set, resource.binding));
        for aliases in resources.chunk_by_mut(|x, y| (x.set, x.binding) == (y.set, y.binding)) {
            let is_invariant = aliases.iter().all(|alias| alias.is_invariant);
            aliases.iter_mut().for_each(|alias| alias.is_invariant = is_invariant);
        }
        Ok(resources)
    }

    fn new(globals: &Globals, variable: Variable) -> Result<Self> {
        let decorations = &globals.module.decorations;
        let (element, count) = match globals.types[variable.pointee].kind {
            Kind::Array { element, length, .. } => {
                (element, length.map_or(BindingCount::Runtime, BindingCount::Array))
            }
            _ => (variable.pointee, BindingCount::One),
        };
        let kind = binding_kind(globals, variable.class, element)?;
        let Some(binding) = decorations.get(variable.id, Decoration::Binding) else {
            invalid!("a descriptor has no Binding decoration")
        };
        let set = decorations.get(variable.id, Decoration::DescriptorSet).unwrap_or(0);

        let (block, members) = (globals.types[element].id, 0..globals.types.members(element).len() as u32);
        let on_members =
            |kind| members.clone().map(move |index| decorations.of_member(block, index, kind).is_some());
        let is_read_only = kind == BindingKind::UniformBuffer
            || decorations.has(variable.id, Decoration::NonWritable)
            || !members.is_empty() && on_members(Decoration::NonWritable).all(|has| has);
        let may_change = |kind| decorations.has(variable.id, kind) || on_members(kind).any(|has| has);
        let is_invariant = is_read_only
            && ![Decoration::Aliased, Decoration::Volatile, Decoration::Coherent].into_iter().any(may_change);
        Ok(Resource { variable, set, binding, kind, count, element, is_read_only, is_invariant })
    }

    /// The name of its variable, or else of its block.
    pub fn name(&self, globals: &Globals) -> String {
        match globals.module.name(self.variable.id, None) {
            name if name.is_empty() => globals.module.name(globals.types[self.element].id, None),
            name => name,
        }
    }

    pub fn missing(&self, globals: &Globals) -> DispatchError {
        DispatchError::MissingBinding { set: self.set, binding: self.binding, name: self.name(globals) }
    }

    pub fn unsuitable(&self, globals: &Globals, reason: &'static str) -> DispatchError {
        DispatchError::UnsuitableBinding {
            set: self.set,
            binding: self.binding,
            name: self.name(globals),
            reason,
        }
    }

    pub fn is_buffer(&self) -> bool {
        matches!(self.kind, BindingKind::UniformBuffer | BindingKind::StorageBuffer)
    }

    /// How many descriptors it has, if they are few enough to be an argument each.
    pub fn switch_cases(&self) -> Option<u32> {
        match self.count {
            BindingCount::One => Some(1),
            BindingCount::Array(length) => (length <= LONGEST_SWITCH).then_some(length),
            BindingCount::Runtime => None,
        }
    }
}

fn binding_kind(globals: &Globals, class: StorageClass, element: TypeId) -> Result<BindingKind> {
    use BindingKind::*;
    let (module, ty) = (&globals.module, &globals.types[element]);
    let is_opaque = class == StorageClass::UniformConstant;
    let Some(declaration) = module.definition(ty.id) else { invalid!("{} is undefined", ty.id) };
    let dimensions = |image| module.definition(image).and_then(|image| Dim::from_u32(image.word(3)));
    Ok(match (&ty.kind, is_opaque) {
        (Kind::Array { .. }, _) => unsupported!("an array of arrays of descriptors"),
        (_, false) if class == StorageClass::StorageBuffer => StorageBuffer,
        (_, false) if module.decorations.has(ty.id, Decoration::BufferBlock) => StorageBuffer,
        (_, false) => UniformBuffer,
        (Kind::Sampler, _) => Sampler,
        (Kind::SampledImage, _) if dimensions(declaration.id(2)) == Some(Dim::DimBuffer) => {
            UniformTexelBuffer
        }
        (Kind::SampledImage, _) => CombinedImageSampler,
        (Kind::Image, _) => match (dimensions(ty.id), declaration.word(7) == 2) {
            (Some(Dim::DimSubpassData), _) => InputAttachment,
            (Some(Dim::DimBuffer), true) => StorageTexelBuffer,
            (Some(Dim::DimBuffer), false) => UniformTexelBuffer,
            (_, true) => StorageImage,
            (_, false) => SampledImage,
        },
        _ => unsupported!("a uniform outside a block, as OpenGL has them"),
    })
}
