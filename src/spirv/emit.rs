//! Translates a shader onto a [`Builder`], inlining every call and scalarizing every composite.
//!
//! An [`ShaderEmitter`] lives for one recording. This file sends each instruction to the file for its family of ops.
//! Those are built on:
//!
//! | Files | Job |
//! |---|---|
//! | `flow` | Drives the recording, by following each function's structured steps |
//! | `values`, `cells` | What each id stands for, and the words that change or outlive their region |
//! | `int`, `float` | A number of any width; the ops on them are in `int_ops` and `float_ops` |
//! | `arguments`, `variables` | Where each variable is kept |
//! | `pointer`, `access` | Addresses, and the loads and stores through them |
//!
//! Requires: nothing of the module's validity. Each operand's type and size is checked where it is read.
//! Keeps: the work within [`Limits::expanded_size`](super::Limits), by [spending](ShaderEmitter::spend) as it goes.

mod access;
pub(crate) mod arguments;
mod atomic;
mod cells;
mod composite;
pub(crate) mod constant;
mod convert;
mod derivative;
mod float;
mod float_ops;
mod flow;
pub(crate) mod fragment;
mod glsl;
mod image;
mod image_binding;
mod image_operands;
mod int;
mod int_ops;
mod linear;
mod pack;
mod pointer;
mod pointer_ops;
mod probe;
pub(crate) mod subgroup;
mod values;
mod variables;

use std::rc::Rc;

use smallvec::SmallVec;
use spirv::Op;

use self::arguments::Arguments;
use self::flow::CallStack;
use self::fragment::Fragment;
use self::image::is_image_op;
use self::image_binding::ImageBindings;
use self::values::Values;
use self::variables::Variables;
use super::analyze::Analyzed;
use super::analyze::globals::{Globals, InstructionSet};
use super::analyze::modes::Modes;
use super::analyze::types::{TypeId, Types};
use super::analyze::usage::Functions;
use super::error::{Result, invalid, unsupported};
use super::instruction::{Instruction, is_atomic_update, is_derivative, is_subgroup_op};
use super::instrument::probes::Probes;
use super::limits::{cost, within};
use crate::builder::{Builder, U32};

/// A value on its way to or from the [`Values`], flattened as `types` describes.
pub(crate) type Words<'b> = SmallVec<[U32<'b>; 4]>;

pub(crate) struct ShaderEmitter<'s, 'b> {
    builder: &'b Builder,
    globals: &'s Globals,
    types: &'s Types,
    functions: &'s Functions,
    values: Values<'b>,
    variables: Variables<'b>,
    image_bindings: Rc<ImageBindings<'b>>,
    flow: CallStack<'s, 'b>,
    fragment: Option<Fragment<'s, 'b>>,
    pub probes: Option<&'s mut Probes<'b>>,
    modes: Modes,
    /// Some instructions are decorated `NoContraction`.
    has_exact_instructions: bool,
    /// The work done so far, apart from the instructions recorded. See [`Limits::expanded_size`](super::Limits).
    spent: u64,
    /// How many instructions the Builder had to begin with.
    first_instruction: usize,
}

impl<'s, 'b> ShaderEmitter<'s, 'b> {
    /// Declares the shader's variables. `arguments` must come from the same shader and Builder.
    pub fn new(
        shader: &'s Analyzed,
        builder: &'b Builder,
        arguments: &Arguments<'b>,
        fragment: Option<Fragment<'s, 'b>>,
    ) -> Result<Self> {
        let module = &shader.globals.module;
        let mut emitter = ShaderEmitter {
            fragment,
            image_bindings: Rc::clone(&arguments.images),
            modes: shader.modes,
            has_exact_instructions: module.decorations.any(spirv::Decoration::NoContraction),
            ..ShaderEmitter::bare(&shader.globals, &shader.functions, builder, Values::new(module.id_bound))
        };
        emitter.declare_globals(shader, arguments)?;
        Ok(emitter)
    }

    /// An emitter with no variables, which fuses nothing.
    fn bare(
        globals: &'s Globals,
        functions: &'s Functions,
        builder: &'b Builder,
        values: Values<'b>,
    ) -> Self {
        ShaderEmitter {
            builder,
            globals,
            types: &globals.types,
            functions,
            values,
            variables: Variables::default(),
            image_bindings: Rc::default(),
            flow: CallStack::default(),
            fragment: None,
            probes: None,
            modes: Modes::exact(),
            has_exact_instructions: false,
            spent: 0,
            first_instruction: builder.instruction_count(),
        }
    }

    /// Accounts for work that is about to be done.
    #[inline]
    fn spend(&mut self, work: u64) -> Result<()> {
        self.spent = self.spent.saturating_add(work);
        self.check_size()
    }

    /// Refuses a shader that has grown past its limit.
    #[inline]
    fn check_size(&self) -> Result<()> {
        within!(self.globals.module.limits, expanded_size, self.expanded_size())
    }

    fn expanded_size(&self) -> u64 {
        let recorded = (self.builder.instruction_count() - self.first_instruction) as u64;
        self.spent.saturating_add(cost::INSTRUCTION * recorded)
    }

    /// Whether to go on recording, where [`check_size`](Self::check_size) can't be called until afterwards.
    fn has_room(&self) -> bool {
        self.expanded_size() <= self.globals.module.limits.expanded_size.into()
    }

    /// The type of an instruction's result, whose size is charged for.
    #[inline]
    fn result_type(&mut self, instruction: Instruction<'_>) -> Result<TypeId> {
        let ty = self.globals.ty(instruction.id(1))?;
        self.spend(self.types[ty].parts.into())?;
        Ok(ty)
    }

    /// Records any instruction that can be in the body of a block.
    fn instruction(&mut self, instruction: Instruction<'s>) -> Result<()> {
        use Op::*;
        if self.probes.is_some() && self.probe(instruction)?.is_break() {
            return Ok(());
        }
        match instruction.op {
            Load => self.load_op(instruction),
            Store => self.store_op(instruction),
            CopyMemory => self.copy_memory(instruction),
            Variable => self.declare_local(instruction),
            AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain => {
                self.access_chain(instruction)
            }
            Phi => self.phi(instruction),
            FunctionCall => self.call(instruction),
            CopyObject | ExpectKHR => self.copy(instruction.id(2), instruction.id(3)),
            CompositeExtract => self.extract(instruction),
            ImageWrite => self.write_image(instruction),
            AtomicStore => self.atomic_store(instruction),
            ControlBarrier | MemoryBarrier => self.barrier(instruction),
            Kill | TerminateInvocation | DemoteToHelperInvocation => self.discard(instruction.op),
            Nop | Line | NoLine | AssumeTrueKHR => Ok(()),
            ExtInst | ExtInstWithForwardRefsKHR
                if self.globals.instruction_set(instruction.id(3))? == InstructionSet::NonSemantic =>
            {
                Ok(())
            }
            op if instruction.result().is_none() => unsupported!("Op{op:?}"),
            _ => {
                let ty = self.result_type(instruction)?;
                let words = self.expression(instruction, ty)?;
                self.define(instruction.id(2), ty, &words)
            }
        }
    }

    /// The result of an op that computes a value.
    fn expression(&mut self, instruction: Instruction<'_>, ty: TypeId) -> Result<Words<'b>> {
        use Op::*;
        match instruction.op {
            Undef => Ok(self.zeros(self.types[ty].words).collect()),
            CompositeConstruct
            | CompositeConstructReplicateEXT
            | CompositeInsert
            | CopyLogical
            | VectorShuffle
            | VectorExtractDynamic
            | VectorInsertDynamic
            | Select => self.composite(instruction, ty),
            Any | All | LogicalEqual | LogicalNotEqual | LogicalOr | LogicalAnd | LogicalNot => {
                self.logic(instruction)
            }
            op if (IEqual..=SLessThanEqual).contains(&op) => self.compare_integers(instruction),
            op if (FOrdEqual..=FUnordGreaterThanEqual).contains(&op) => self.compare_floats(instruction),
            IsNan | IsInf => self.classify_floats(instruction),
            ImageSparseTexelsResident => Ok(Words::from_slice(&[self.builder.mask(true).as_u32()])),
            IsHelperInvocationEXT => self.is_helper(),
            PtrEqual | PtrNotEqual => self.compare_pointers(instruction),
            op if is_subgroup_op(op) => self.subgroup(instruction, ty),
            // The rest make numbers. Generated code assumes that a boolean is all ones or all zeros.
            op if self.types[ty].has_bool => invalid!("Op{op:?} can't make a boolean"),
            _ => self.number(instruction, ty),
        }
    }

    fn number(&mut self, instruction: Instruction<'_>, ty: TypeId) -> Result<Words<'b>> {
        use Op::*;
        match instruction.op {
            FNegate | FAdd | FSub | FMul | FDiv | FRem | FMod | VectorTimesScalar | MatrixTimesScalar
            | FmaKHR => self.float_arithmetic(instruction, ty),
            Dot | OuterProduct | VectorTimesMatrix | MatrixTimesVector | MatrixTimesMatrix | Transpose => {
                self.linear_algebra(instruction, ty)
            }
            SNegate | Not | IAdd | ISub | IMul | UDiv | SDiv | UMod | SRem | SMod | ShiftRightLogical
            | ShiftRightArithmetic | ShiftLeftLogical | BitwiseOr | BitwiseXor | BitwiseAnd | BitReverse
            | BitCount => self.integer_arithmetic(instruction, ty),
            IAddCarry | ISubBorrow | UMulExtended | SMulExtended => self.extended_arithmetic(instruction, ty),
            BitFieldInsert | BitFieldSExtract | BitFieldUExtract => self.bit_field(instruction, ty),
            op if (SDot..=SUDotAccSat).contains(&op) => self.integer_dot(instruction, ty),
            ConvertFToU | ConvertFToS | ConvertSToF | ConvertUToF | UConvert | SConvert | FConvert
            | QuantizeToF16 => self.convert(instruction, ty),
            Bitcast | ConvertPtrToU | ConvertUToPtr => self.bitcast(instruction, ty),
            op if is_image_op(op) => self.image_op(instruction, ty),
            op if is_derivative(op) => self.derivative(instruction, ty),
            ExtInst => self.glsl(instruction, ty),
            ArrayLength => self.array_length(instruction),
            PtrDiff => self.pointer_difference(instruction, ty),
            op if op == AtomicLoad || is_atomic_update(op) => self.atomic(instruction),
            op => unsupported!("Op{op:?}"),
        }
    }
}
