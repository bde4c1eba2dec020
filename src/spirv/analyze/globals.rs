//! Specialization: the module's types, constants and global variables, once every constant has its value.

use std::collections::BTreeMap;
use std::sync::Arc;

use spirv::{Decoration, Op, Scope, StorageClass};

use super::types::{Kind, Scalar, TypeId, Types};
use crate::spirv::error::{Error, ErrorKind, Result, invalid, unsupported};
use crate::spirv::instruction::{Id, Instruction};
use crate::spirv::limits::within;
use crate::spirv::parse::id_table::IdTable;
use crate::spirv::parse::module::Parsed;
use crate::spirv::parse::support;
use crate::spirv::specialization::{SpecValue, Specialization};

pub(crate) struct Globals {
    pub module: Arc<Parsed>,
    pub types: Types,
    pub variables: Vec<Variable>,
    /// The module can make pointers from addresses.
    pub has_addresses: bool,
    pub(super) specialization: Specialization,
    /// The ids that depend on something unsupported, each with the error for an entry point that uses it.
    pub(super) refusals: BTreeMap<Id, Error>,
    by_id: IdTable<Global>,
    constant_words: Vec<u32>,
    /// The size of the constants so far: see [`Limits::expanded_size`](crate::spirv::Limits).
    constant_parts: u64,
}

#[derive(Clone, Copy, Debug, Default)]
enum Global {
    #[default]
    Undeclared,
    Type(TypeId),
    /// Its words start at this index.
    Constant(TypeId, u32),
    /// A null or undefined constant, which takes no room until it is used.
    Zero(TypeId),
    InstructionSet(InstructionSet),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum InstructionSet {
    Glsl,
    /// It can be ignored without changing what the shader computes.
    NonSemantic,
}

/// An `OpVariable`, in a function or outside.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Variable {
    pub id: Id,
    pub class: StorageClass,
    pub pointer_type: TypeId,
    pub pointee: TypeId,
    pub initializer: Option<Id>,
}

/// A constant's type, and its words unless they are all zero.
pub(crate) type Constant<'a> = (TypeId, Option<&'a [u32]>);

/// Evaluates an `OpSpecConstantOp` to its words, given what is declared before it.
pub(crate) type Fold<'a> = &'a mut dyn FnMut(&Globals, Instruction<'_>) -> Result<Vec<u32>>;

impl Globals {
    pub fn new(module: &Arc<Parsed>, specialization: &Specialization, fold: Fold<'_>) -> Result<Self> {
        let mut globals = Globals {
            module: Arc::clone(module),
            types: Types::new(),
            variables: Vec::new(),
            has_addresses: false,
            specialization: specialization.clone(),
            refusals: BTreeMap::new(),
            by_id: IdTable::new(module.id_bound),
            constant_words: Vec::with_capacity(64),
            constant_parts: 0,
        };
        globals.refuse_unsupported_decorations();
        for instruction in module.declarations() {
            let declared = match instruction.op {
                _ if instruction.is_unknown() => {
                    Err(Error::unsupported(format_args!("opcode {}", instruction.opcode())))
                }
                Op::SpecConstantOp => {
                    fold(&globals, instruction).and_then(|words| globals.declare_constant(instruction, words))
                }
                _ => globals.declare(instruction),
            };
            if let Err(error) = declared {
                globals.defer(instruction, error.at(instruction)).map_err(|error| globals.explain(error))?;
            }
        }
        Ok(globals)
    }

    #[inline]
    pub fn ty(&self, id: Id) -> Result<TypeId> {
        let Global::Type(ty) = self.by_id.get(id) else {
            self.check_supported(id)?;
            invalid!("{id} is not a type")
        };
        Ok(ty)
    }

    #[inline]
    pub fn constant(&self, id: Id) -> Option<Constant<'_>> {
        match self.by_id.get(id) {
            Global::Constant(ty, start) => {
                Some((ty, Some(&self.constant_words[start as usize..][..self.types[ty].words as usize])))
            }
            Global::Zero(ty) => Some((ty, None)),
            _ => None,
        }
    }

    /// The value of an integer constant, read as unsigned.
    pub fn integer_constant(&self, id: Id) -> Result<u64> {
        match self.constant(id) {
            Some((ty, words)) if matches!(self.types[ty].kind, Kind::Scalar(Scalar::Int { .. })) => {
                Ok(words.unwrap_or_default().iter().rfold(0, |bits, &word| bits << 32 | u64::from(word)))
            }
            _ => {
                self.check_supported(id)?;
                invalid!("{id} is not an integer constant")
            }
        }
    }

    pub fn instruction_set(&self, id: Id) -> Result<InstructionSet> {
        let Global::InstructionSet(set) = self.by_id.get(id) else {
            self.check_supported(id)?;
            invalid!("{id} is not an instruction set")
        };
        Ok(set)
    }

    /// The storage class and pointee of a pointer type.
    #[inline]
    pub fn pointee(&self, ty: TypeId) -> Result<(StorageClass, TypeId)> {
        let Kind::Pointer { class, pointee, .. } = self.types[ty].kind else {
            invalid!("type {} is not a pointer", self.types[ty].id)
        };
        Ok((class, self.ty(pointee)?))
    }

    pub fn variable(&self, instruction: Instruction<'_>) -> Result<Variable> {
        let pointer_type = self.ty(instruction.id(1))?;
        let (class, pointee) = self.pointee(pointer_type)?;
        let initializer = instruction.ids_from(4).next();
        Ok(Variable { id: instruction.id(2), class, pointer_type, pointee, initializer })
    }

    /// The variable with this id, in a function or outside.
    pub fn variable_with_id(&self, id: Id) -> Option<Variable> {
        self.variable(self.module.definition(id).filter(|definition| definition.op == Op::Variable)?).ok()
    }

    /// Whether `ty` is decorated `Block`.
    pub fn is_block(&self, ty: TypeId) -> bool {
        self.module.decorations.has(self.types[ty].id, Decoration::Block)
    }

    /// Whether `instruction` makes the subgroups of a workgroup wait for each other.
    pub fn is_workgroup_barrier(&self, instruction: Instruction<'_>) -> bool {
        instruction.op == Op::ControlBarrier
            && self.integer_constant(instruction.id(1)).is_ok_and(|scope| scope < Scope::Subgroup as u64)
    }

    pub(super) fn is_declared(&self, id: Id) -> bool {
        !matches!(self.by_id.get(id), Global::Undeclared)
    }

    fn define(&mut self, id: Id, global: Global) -> Result<()> {
        self.check_supported(id)?;
        let entry = self.by_id.entry(id)?;
        if !matches!(entry, Global::Undeclared) {
            invalid!("{id} is defined twice");
        }
        *entry = global;
        Ok(())
    }

    fn declare(&mut self, instruction: Instruction<'_>) -> Result<()> {
        use Op::*;
        match instruction.op {
            MemoryModel => {
                self.has_addresses = instruction.word(1) != spirv::AddressingModel::Logical as u32;
                support::check_memory_model(instruction)
            }
            ExtInstImport => {
                self.define(instruction.id(1), Global::InstructionSet(instruction_set(instruction)?))
            }
            // An `OpTypeForwardPointer` has declared it.
            TypePointer if matches!(self.by_id.get(instruction.id(1)), Global::Type(_)) => Ok(()),
            op if op.is_type() => {
                let ty = self.declare_type(instruction)?;
                self.define(instruction.id(1), Global::Type(ty))
            }
            ConstantNull | Undef => self.define(instruction.id(2), Global::Zero(self.ty(instruction.id(1))?)),
            ConstantTrue | ConstantFalse | Constant | SpecConstantTrue | SpecConstantFalse | SpecConstant => {
                self.declare_scalar(instruction)
            }
            ConstantComposite
            | SpecConstantComposite
            | ConstantCompositeReplicateEXT
            | SpecConstantCompositeReplicateEXT => self.declare_composite(instruction),
            Variable => {
                let variable = self.variable(instruction)?;
                self.check_supported(variable.id)?;
                self.check_supported(variable.initializer.unwrap_or(Id::NONE))?;
                self.variables.push(variable);
                Ok(())
            }
            ExtInst | ExtInstWithForwardRefsKHR => self.instruction_set(instruction.id(3)).map(drop),
            Nop | Capability | Extension | EntryPoint | ExecutionMode | ExecutionModeId => Ok(()),
            op if op.is_debug() || op.is_annotation() => Ok(()),
            op => unsupported!("Op{op:?} outside a function"),
        }
    }

    fn declare_scalar(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let Kind::Scalar(scalar) = self.types[self.ty(instruction.id(1))?].kind else {
            invalid!("the constant's type is not a scalar")
        };
        let default = match instruction.op {
            Op::ConstantTrue | Op::SpecConstantTrue => 1,
            _ => u64::from(instruction.word(4)) << 32 | u64::from(instruction.word(3)),
        };
        let is_fixed = matches!(instruction.op, Op::Constant | Op::ConstantTrue | Op::ConstantFalse);
        let spec_id =
            if is_fixed { None } else { self.module.decorations.get(instruction.id(2), Decoration::SpecId) };
        let given = spec_id.and_then(|id| self.specialization.get(id)).unwrap_or(SpecValue::Bits(default));
        let bits = to_bits(given, scalar).ok_or_else(|| ErrorKind::Specialization {
            spec_id: spec_id.unwrap_or_default(),
            expected: scalar.to_string(),
            given,
        })?;
        self.declare_constant(instruction, (0..scalar.words()).map(|i| (bits >> (32 * i)) as u32))
    }

    fn declare_composite(&mut self, instruction: Instruction<'_>) -> Result<()> {
        let ty = self.ty(instruction.id(1))?;
        let start = self.constant_words.len();
        self.make_room_for(ty)?;
        let count = self.types.elements(ty).map_or(self.types.members(ty).len() as u32, |(_, count)| count);
        let is_replicated = matches!(
            instruction.op,
            Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT
        );
        for index in 0..count {
            let (expected, _) = self.types.part(ty, index)?;
            let part = instruction.id(if is_replicated { 3 } else { 3 + index as usize });
            let words = self.types[expected].words as usize;
            match self.by_id.get(part) {
                Global::Constant(found, start) if self.is_interchangeable(found, expected) => {
                    self.constant_words.extend_from_within(start as usize..start as usize + words);
                }
                Global::Zero(_) => self.constant_words.extend(std::iter::repeat_n(0, words)),
                _ => {
                    self.check_supported(part)?;
                    invalid!("part {index}, {part}, is not a constant of type {}", self.types[expected].id)
                }
            }
        }
        self.finish_constant(instruction, start)
    }

    fn declare_constant(
        &mut self,
        instruction: Instruction<'_>,
        words: impl IntoIterator<Item = u32>,
    ) -> Result<()> {
        self.make_room_for(self.ty(instruction.id(1))?)?;
        let start = self.constant_words.len();
        self.constant_words.extend(words);
        self.finish_constant(instruction, start)
    }

    fn make_room_for(&mut self, constant: TypeId) -> Result<()> {
        self.constant_parts += u64::from(self.types[constant].parts);
        within!(self.module.limits, expanded_size, self.constant_parts)
    }

    fn finish_constant(&mut self, instruction: Instruction<'_>, start: usize) -> Result<()> {
        let ty = self.ty(instruction.id(1))?;
        if self.constant_words.len() - start != self.types[ty].words as usize {
            invalid!("the constant doesn't have the size of its type");
        }
        self.define(instruction.id(2), Global::Constant(ty, start as u32))
    }

    /// Whether the words of one type are a well-formed value of the other. Only a boolean has malformed values.
    #[inline]
    pub fn is_interchangeable(&self, from: TypeId, to: TypeId) -> bool {
        from == to || {
            let (from, to) = (&self.types[from], &self.types[to]);
            from.words == to.words && (!to.has_bool || from.scalar == Some(Scalar::Bool))
        }
    }
}

fn instruction_set(import: Instruction<'_>) -> Result<InstructionSet> {
    match import.string(2).as_str() {
        "GLSL.std.450" => Ok(InstructionSet::Glsl),
        "DebugInfo" | "OpenCL.DebugInfo.100" => Ok(InstructionSet::NonSemantic),
        name if name.starts_with("NonSemantic.") => Ok(InstructionSet::NonSemantic),
        name => unsupported!("instruction set {name}"),
    }
}

/// The bits of `value` as a `scalar`, if that can hold it. True is all ones.
fn to_bits(value: SpecValue, scalar: Scalar) -> Option<u64> {
    let all_ones = u64::MAX >> (64 - scalar.bits());
    let bits = match (value, scalar) {
        (SpecValue::Bool(x), Scalar::Bool) => all_ones * u64::from(x),
        (SpecValue::Bits(x), Scalar::Bool) => all_ones * u64::from(x != 0),
        (SpecValue::Int(x @ (0 | 1)), Scalar::Bool) => all_ones * x as u64,
        (SpecValue::Bits(x), _) => x,
        (SpecValue::Int(x), Scalar::Int { bits, .. }) if (-1 << (bits - 1)..1 << bits).contains(&x) => {
            x as u64
        }
        (SpecValue::Int(x), Scalar::Float { .. }) => return to_bits(SpecValue::Float(x as f64), scalar),
        (SpecValue::Float(x), Scalar::Float { bits }) => {
            let (rounded, is_finite) = match bits {
                16 => (half::f16::from_f64(x).to_bits().into(), half::f16::from_f64(x).is_finite()),
                32 => ((x as f32).to_bits().into(), (x as f32).is_finite()),
                _ => (x.to_bits(), x.is_finite()),
            };
            if x.is_finite() && !is_finite {
                return None;
            }
            rounded
        }
        _ => return None,
    };
    Some(bits & all_ones)
}
