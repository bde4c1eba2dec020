//! What a shader reads and writes, as a caller sees it.

use std::fmt;

use spirv::{Decoration, StorageClass};

use super::data_type::{DataType, debug_as_display};
use crate::image::ImageKind;
use crate::pixel::Format;
use crate::spirv::analyze::Analyzed;
use crate::spirv::analyze::globals::Variable;
use crate::spirv::analyze::images::ImageState;
use crate::spirv::analyze::layout::TypeLayout;
use crate::spirv::analyze::resources::{BindingCount, BindingKind, Resource};
use crate::spirv::parse::module::ShaderStage;

/// What a [`Shader`](crate::spirv::Shader) reads and writes. What its entry point never uses is left out.
///
/// ```
/// use skvm::spirv::{Module, Shader};
///
/// # let bytes = &std::fs::read("tests/spirv/shaders/api/saxpy.spv").unwrap();
/// let shader = Shader::new(&Module::parse(bytes)?)?;
/// let y = shader.interface().binding("Y").unwrap();
/// assert_eq!((y.set(), y.binding(), y.is_written()), (0, 1, true));
/// assert_eq!(y.ty().field("y").unwrap().ty().stride(), Some(4));
/// # Ok::<(), skvm::spirv::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Interface<'a>(pub(crate) &'a Analyzed);

/// A descriptor, or an array of them.
#[derive(Clone, Copy)]
pub struct Binding<'a> {
    shader: &'a Analyzed,
    resource: &'a Resource,
}

/// An input or an output.
#[derive(Clone, Copy)]
pub struct StageVariable<'a> {
    shader: &'a Analyzed,
    variable: &'a Variable,
}

impl<'a> Interface<'a> {
    /// The invocations in a workgroup, along each axis. Outside the compute stage they are all 1.
    pub fn workgroup_size(self) -> [u32; 3] {
        self.0.modes.workgroup_size
    }

    /// The descriptors, in order of set and binding.
    pub fn bindings(self) -> impl ExactSizeIterator<Item = Binding<'a>> {
        self.0.resources.iter().map(move |resource| Binding { shader: self.0, resource })
    }

    /// The descriptor whose variable or block has this name.
    pub fn binding(self, name: &str) -> Option<Binding<'a>> {
        Some(Binding { shader: self.0, resource: self.0.resource_named(name)? })
    }

    /// The block of push constants.
    pub fn push_constants(self) -> Option<DataType<'a>> {
        let variable = self.0.variables_in(StorageClass::PushConstant).next()?;
        Some(DataType::new(&self.0.globals, TypeLayout::new(variable.pointee, true)))
    }

    /// The name of the variable that holds the push constants. It is empty if that has none, or there are none.
    pub fn push_constants_name(self) -> String {
        self.variables(StorageClass::PushConstant).next().map(StageVariable::name).unwrap_or_default()
    }

    /// The inputs, built-in ones included.
    pub fn inputs(self) -> impl Iterator<Item = StageVariable<'a>> {
        self.variables(StorageClass::Input)
    }

    /// The outputs, built-in ones included.
    pub fn outputs(self) -> impl Iterator<Item = StageVariable<'a>> {
        self.variables(StorageClass::Output)
    }

    fn variables(self, class: StorageClass) -> impl Iterator<Item = StageVariable<'a>> {
        self.0.variables_in(class).map(move |variable| StageVariable { shader: self.0, variable })
    }
}

impl<'a> Binding<'a> {
    /// Its descriptor set.
    pub fn set(self) -> u32 {
        self.resource.set
    }

    /// Its number in that set.
    pub fn binding(self) -> u32 {
        self.resource.binding
    }

    /// The name of its variable, or else of its block. It is empty if the module has been stripped.
    pub fn name(self) -> String {
        self.resource.name(&self.shader.globals)
    }

    /// What it takes.
    pub fn kind(self) -> BindingKind {
        self.resource.kind
    }

    /// How many of those it takes.
    pub fn count(self) -> BindingCount {
        self.resource.count
    }

    /// Whether it is a buffer that the shader may write, and so needs [`Arg::write`](crate::Arg::write).
    pub fn is_written(self) -> bool {
        self.resource.is_buffer() && self.shader.may_write(self.resource)
    }

    /// For an image, the kind that the shader is specialized on. Until [`with_images`](crate::spirv::Shader::with_images),
    /// that has the format which the shader declares, or else an ordinary one.
    pub fn image_kind(self) -> Option<ImageKind> {
        self.image_state()?.kinds.first().copied()
    }

    /// For an image, the format that the shader declares, if it declares one.
    pub fn declared_format(self) -> Option<Format> {
        self.image_state()?.ty?.format
    }

    fn image_state(self) -> Option<&'a ImageState> {
        Some(&self.shader.images.0[self.shader.resource_index(self.resource.variable.id)?])
    }

    /// The type of one descriptor: for a buffer, its block.
    pub fn ty(self) -> DataType<'a> {
        DataType::new(&self.shader.globals, TypeLayout::new(self.resource.element, true))
    }
}

impl<'a> StageVariable<'a> {
    /// Its name, which is empty if the module has been stripped.
    pub fn name(self) -> String {
        self.shader.globals.module.name(self.variable.id, None)
    }

    /// Its `Location`, if it has one.
    pub fn location(self) -> Option<u32> {
        self.shader.globals.module.decorations.get(self.variable.id, Decoration::Location)
    }

    /// SPIR-V's name for the built-in that it is, such as `GlobalInvocationId`.
    pub fn built_in(self) -> Option<String> {
        self.shader.built_in(self.variable).map(|built_in| format!("{built_in:?}"))
    }

    /// Its type.
    pub fn ty(self) -> DataType<'a> {
        DataType::new(&self.shader.globals, TypeLayout::new(self.variable.pointee, false))
    }
}

/// Lists everything, with the offsets of the blocks' fields.
impl fmt::Display for Interface<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (entry_point, [x, y, z]) = (&self.0.entry_point, self.workgroup_size());
        write!(f, "{:?} shader `{}`", entry_point.stage(), entry_point.name())?;
        if entry_point.stage() == ShaderStage::Compute {
            write!(f, ", in workgroups of {x}×{y}×{z}")?;
        }
        writeln!(f)?;
        self.inputs().try_for_each(|input| writeln!(f, "  input {input}"))?;
        self.outputs().try_for_each(|output| writeln!(f, "  output {output}"))?;
        let fields = |f: &mut fmt::Formatter<'_>, block: DataType<'_>| {
            block.fields().try_for_each(|field| writeln!(f, "    {field}"))
        };
        for binding in self.bindings() {
            writeln!(f, "  {binding}")?;
            fields(f, binding.ty())?;
        }
        self.push_constants()
            .map_or(Ok(()), |block| writeln!(f, "  push constants").and_then(|()| fields(f, block)))
    }
}

impl fmt::Display for Binding<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{} {:?} {}", self.set(), self.binding(), self.kind(), self.name())?;
        match self.count() {
            BindingCount::One => {}
            BindingCount::Array(length) => write!(f, "[{length}]")?,
            BindingCount::Runtime => write!(f, "[]")?,
        }
        f.write_str(if self.is_written() { ", written" } else { "" })
    }
}

impl fmt::Display for StageVariable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.built_in().unwrap_or_else(|| self.name()), self.ty())?;
        self.location().map_or(Ok(()), |location| write!(f, " at location {location}"))
    }
}

debug_as_display!(Interface, Binding, StageVariable);
