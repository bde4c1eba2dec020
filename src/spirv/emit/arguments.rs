//! Declares the program arguments through which a shader reaches the caller's memory.

use std::rc::Rc;

use spirv::StorageClass;

use super::image_binding::ImageBindings;
use super::pointer::VariableStorage;
use crate::builder::{BufferTable, Builder, Memory};
use crate::spirv::analyze::Analyzed;
use crate::spirv::analyze::resources::{Argument, Resource};

/// Which buffers may overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Aliasing {
    /// A read-only one overlaps nothing that is written, unless a decoration says so.
    AsDeclared,
    Any,
}

/// A shader's arguments on one Builder. Any number of emitters can share them.
#[derive(Default)]
pub(crate) struct Arguments<'b> {
    /// What each argument carries, in the order declared.
    pub list: Vec<Argument>,
    /// Where each of the shader's resources is.
    pub(super) resources: Vec<VariableStorage<'b>>,
    /// What [`VariableStorage::Buffers`] indexes.
    pub(super) buffers: Vec<Memory<'b>>,
    pub(super) images: Rc<ImageBindings<'b>>,
    pub(super) push_constants: Option<VariableStorage<'b>>,
    pub(super) addressable: Option<BufferTable<'b>>,
}

impl<'b> Arguments<'b> {
    pub fn declare(shader: &Analyzed, builder: &'b Builder, aliasing: Aliasing) -> Self {
        let mut arguments = Arguments::default();
        let mut images = ImageBindings::default();
        for (index, (resource, state)) in shader.resources.iter().zip(&shader.images.0).enumerate() {
            images.declare(builder, resource, state);
            if state.ty.is_some() {
                arguments.list.extend([0, 1].map(|part| Argument::Image { resource: index, part }));
            }
            if state.has_sampler_cases {
                arguments.list.push(Argument::SamplerCases { resource: index });
            }
            if state.has_sampler_numbers() {
                arguments.list.push(Argument::SamplerNumbers { resource: index });
            }
            let is_invariant = resource.is_invariant && aliasing == Aliasing::AsDeclared;
            let storage = arguments.declare_resource(builder, index, &Resource { is_invariant, ..*resource });
            arguments.resources.push(storage);
        }
        arguments.images = Rc::new(images);
        if shader.variables_in(StorageClass::PushConstant).next().is_some() {
            arguments.list.push(Argument::PushConstants);
            arguments.push_constants = Some(VariableStorage::Memory(builder.uniforms(0)));
        }
        if shader.globals.has_addresses {
            arguments.list.push(Argument::Addressable);
            arguments.addressable = Some(builder.buffer_table());
        }
        arguments
    }

    fn declare_resource(
        &mut self,
        builder: &'b Builder,
        index: usize,
        resource: &Resource,
    ) -> VariableStorage<'b> {
        if !resource.is_buffer() {
            return VariableStorage::Opaque;
        }
        let Some(count) = resource.switch_cases() else {
            self.list.push(Argument::Table { resource: index });
            return VariableStorage::Table(builder.buffer_table());
        };
        let first = self.buffers.len() as u32;
        for element in 0..count {
            self.list.push(Argument::Buffer { resource: index, element });
            self.buffers.push(if resource.is_invariant { builder.uniforms(0) } else { builder.buffer() });
        }
        VariableStorage::Buffers { first, count }
    }
}
