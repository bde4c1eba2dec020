//! Storage allocation: copy propagation, promotion to registers or private memory, as each variable's use allows.
//!
//! | Variable | Storage |
//! |---|---|
//! | Stored once, before every use | None: it is a name for that value |
//! | Without arrays | A Builder variable for each word |
//! | An array that only ever holds one constant | The program's constants |
//! | Any other array | Private memory |

use std::collections::BTreeMap;

use spirv::StorageClass;

use super::arguments::Arguments;
use super::cells::Cell;
use super::pointer::{Pointer, VariableStorage};
use super::{ShaderEmitter, Words};
use crate::builder::{BufferTable, Memory, U32};
use crate::spirv::analyze::Analyzed;
use crate::spirv::analyze::globals::Variable;
use crate::spirv::analyze::layout::TypeLayout;
use crate::spirv::analyze::resources::BindingCount;
use crate::spirv::analyze::volatile::VolatileVariables;
use crate::spirv::error::{Result, invalid, unsupported};
use crate::spirv::instruction::{Id, Instruction};
use crate::spirv::limits::{cost, within};

/// An array of more words than this has the same memory in every call of its function. A smaller one has its own,
/// so that it can live in registers in the calls where its indices are constant.
const LARGEST_UNSHARED_ARRAY: u32 = 64;

#[derive(Default)]
pub(super) struct Variables<'b> {
    /// What [`VariableStorage::Buffers`] indexes.
    pub buffers: Vec<Memory<'b>>,
    pub addressable: Option<BufferTable<'b>>,
    /// The variables that a variable pointer can point into.
    pub pointees: Vec<Pointer<'b>>,
    /// All the workgroup variables that are blocks, which alias each other.
    pub workgroup_blocks: Option<Memory<'b>>,
    pub volatile: VolatileVariables,
    /// By the id of the constant, or of the large array, that it holds.
    reusable: BTreeMap<Id, Memory<'b>>,
    private_bytes: u64,
    workgroup_bytes: u64,
}

impl<'b> ShaderEmitter<'_, 'b> {
    pub(super) fn declare_globals(&mut self, shader: &Analyzed, arguments: &Arguments<'b>) -> Result<()> {
        self.variables.buffers.clone_from(&arguments.buffers);
        self.variables.addressable = arguments.addressable;
        self.variables.volatile = VolatileVariables::find(&shader.globals);
        for (resource, &storage) in shader.resources.iter().zip(&arguments.resources) {
            let pointer = Pointer {
                is_read_only: resource.is_read_only,
                awaits_element: resource.count != BindingCount::One,
                ..Pointer::to_variable(&resource.variable, storage, true)
            };
            self.define_variable(&resource.variable, pointer)?;
        }
        self.declare_workgroup_blocks(shader)?;
        for variable in shader.variables() {
            self.declare_global(variable, arguments)
                .map_err(|error| shader.globals.blame(error, variable.id))?;
        }
        Ok(())
    }

    fn declare_global(&mut self, variable: &Variable, arguments: &Arguments<'b>) -> Result<()> {
        use StorageClass::*;
        match (variable.class, arguments.push_constants) {
            (Uniform | StorageBuffer | UniformConstant, _) => Ok(()),
            (PushConstant, Some(storage)) => {
                let pointer = Pointer { is_read_only: true, ..Pointer::to_variable(variable, storage, true) };
                self.define_variable(variable, pointer)
            }
            (Workgroup, _) => self.declare_shared(variable),
            (Private | Input | Output, _) => self.declare_own(variable),
            (class, _) => invalid!("a variable outside a function can't be in storage class {class:?}"),
        }
    }

    pub(super) fn declare_local(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let variable = self.globals.variable(instruction)?;
        if variable.class != StorageClass::Function {
            invalid!("a variable in a function can't be in storage class {:?}", variable.class);
        }
        self.declare_own(&variable)
    }

    fn define_variable(&mut self, variable: &Variable, pointer: Pointer<'b>) -> Result<()> {
        let can_be_chosen = matches!(variable.class, StorageClass::StorageBuffer | StorageClass::Workgroup);
        if can_be_chosen && self.functions.usage.get(variable.id).is_written() {
            self.variables.pointees.push(pointer);
        }
        self.spend(cost::POINTER)?;
        self.define_pointer(variable.id, variable.pointer_type, pointer)
    }

    fn workgroup_memory(&mut self, size: u32) -> Result<Memory<'b>> {
        self.variables.workgroup_bytes += u64::from(size);
        within!(self.globals.module.limits, workgroup_bytes, self.variables.workgroup_bytes)?;
        Ok(self.builder.workgroup_memory(size))
    }

    fn declare_workgroup_blocks(&mut self, shader: &Analyzed) -> Result<()> {
        let mut size = None;
        for variable in shader.variables_in(StorageClass::Workgroup) {
            if self.globals.is_block(variable.pointee) {
                let own_size =
                    self.block_size(variable).map_err(|error| self.globals.blame(error, variable.id))?;
                size = size.max(Some(own_size));
            }
        }
        self.variables.workgroup_blocks = size.map(|size| self.workgroup_memory(size)).transpose()?;
        Ok(())
    }

    fn block_size(&mut self, block: &Variable) -> Result<u32> {
        let size = TypeLayout::new(block.pointee, true).size(self.types)?;
        within!(self.globals.module.limits, workgroup_bytes, size)?;
        self.spend(self.types[block.pointee].parts.into())?;
        Ok(size)
    }

    fn declare_shared(&mut self, variable: &Variable) -> Result<()> {
        if variable.initializer.is_some_and(|initializer| !self.is_null(initializer)) {
            unsupported!("a workgroup variable whose initializer isn't null");
        }
        let is_block = self.globals.is_block(variable.pointee);
        let memory = match self.variables.workgroup_blocks {
            Some(memory) if is_block => memory,
            _ => self.workgroup_memory(TypeLayout::new(variable.pointee, false).size(self.types)?)?,
        };
        self.define_variable(
            variable,
            Pointer::to_variable(variable, VariableStorage::Memory(memory), is_block),
        )
    }

    fn is_null(&self, id: Id) -> bool {
        matches!(self.globals.constant(id), Some((_, None)))
    }

    /// Declares a variable that each invocation has for itself.
    fn declare_own(&mut self, variable: &Variable) -> Result<()> {
        let storage = self.own_storage(variable)?;
        let pointer = Pointer::to_variable(variable, storage, false);
        self.define_variable(variable, pointer)?;
        match variable.initializer {
            // Storage starts as zeros, but a function can be called again.
            Some(null) if self.is_null(null) && variable.class != StorageClass::Function => Ok(()),
            Some(initializer) => self.store_value(&pointer, initializer),
            None => Ok(()),
        }
    }

    fn own_storage(&mut self, variable: &Variable) -> Result<VariableStorage<'b>> {
        let (ty, usage) = (&self.types[variable.pointee], self.functions.usage.get(variable.id));
        let is_local = variable.class == StorageClass::Function;
        let sole_value = usage.sole_value().filter(|_| !(is_local && usage.escapes));
        if ty.has_array && (is_local || variable.class == StorageClass::Private) {
            return match sole_value.and_then(|id| Some((id, self.globals.constant(id)?))) {
                Some((id, (constant_type, Some(words)))) if constant_type == variable.pointee => {
                    let declare = || self.builder.constants(bytemuck::cast_slice(words));
                    Ok(VariableStorage::Constant(*self.variables.reusable.entry(id).or_insert_with(declare)))
                }
                _ => self.private_memory(variable.id, ty.words).map(VariableStorage::Memory),
            };
        }
        self.spend(ty.parts.into())?;
        let mut first = self.values.cells.len();
        if variable.class == StorageClass::Input || is_local && (sole_value.is_some() || usage.uses == 0) {
            self.values.cells.extend(self.zeros(ty.words).map(Cell::Known));
        } else {
            first = self.new_variable_cells(ty.words);
        }
        Ok(VariableStorage::Cells { first: first as u32, count: ty.words })
    }

    fn private_memory(&mut self, variable: Id, words: u32) -> Result<Memory<'b>> {
        if let Some(&memory) = self.variables.reusable.get(&variable) {
            return Ok(memory);
        }
        self.variables.private_bytes += 4 * u64::from(words);
        within!(self.globals.module.limits, private_bytes, self.variables.private_bytes)?;
        let memory = self.builder.private_memory(words);
        self.clear_for_fragment(memory, words);
        if words > LARGEST_UNSHARED_ARRAY {
            self.variables.reusable.insert(variable, memory);
        }
        Ok(memory)
    }

    /// Gives an `Input` variable its value, before [`run`](Self::run). It is zero past the end of `words`.
    pub fn set_input(&mut self, variable: &Variable, words: &[U32<'b>]) -> Result<()> {
        let (cells, has_bool) = (self.cells_of(variable)?, self.types[variable.pointee].has_bool);
        for (cell, &word) in self.values.cells[cells].iter_mut().zip(words) {
            cell.set(if has_bool { word.ne(0).as_u32() } else { word });
        }
        Ok(())
    }

    /// The words of an `Output` variable, after [`run`](Self::run).
    pub fn output(&mut self, variable: &Variable) -> Result<Words<'b>> {
        let cells = self.cells_of(variable)?;
        Ok(self.values.cells[cells].iter().map(|cell| cell.get()).collect())
    }

    /// Where an `Input` or `Output` variable's words are in [`Values::cells`](super::values::Values).
    pub(super) fn cells_of(&mut self, variable: &Variable) -> Result<std::ops::Range<usize>> {
        match self.pointer(variable.id)?.storage {
            VariableStorage::Cells { first, count } => Ok(first as usize..(first + count) as usize),
            _ => invalid!("{} is defined twice", variable.id),
        }
    }
}
