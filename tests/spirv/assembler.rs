//! Writes modules word by word, for those that are too large or too wrong to keep as files.

use skvm::spirv::{ComputePipeline, Error, Limits, Module, Shader};
use spirv::{Capability, ExecutionMode, ExecutionModel, MemoryModel, Op, StorageClass};

/// Ids that every module has.
pub const MAIN: u32 = 1;
pub const VOID: u32 = 2;
pub const BOOL: u32 = 3;
pub const UINT: u32 = 4;
pub const FUNCTION_TYPE: u32 = 5;
pub const ONE: u32 = 6;
pub const TRUE: u32 = 7;

pub struct Assembler {
    pub words: Vec<u32>,
}

impl Assembler {
    const BOUND: usize = 3;

    /// A compute shader, up to its own declarations.
    pub fn new() -> Self {
        let mut module = Assembler { words: vec![spirv::MAGIC_NUMBER, 0x0001_0400, 0, TRUE + 1, 0] };
        module.op(Op::Capability, &[Capability::Shader as u32]);
        module.op(Op::MemoryModel, &[0, MemoryModel::GLSL450 as u32]);
        module.op(Op::EntryPoint, &[ExecutionModel::GLCompute as u32, MAIN, u32::from_le_bytes(*b"main"), 0]);
        module.op(Op::ExecutionMode, &[MAIN, ExecutionMode::LocalSize as u32, 1, 1, 1]);
        module.op(Op::TypeVoid, &[VOID]).op(Op::TypeBool, &[BOOL]).op(Op::TypeInt, &[UINT, 32, 0]);
        module.op(Op::TypeFunction, &[FUNCTION_TYPE, VOID]);
        module.op(Op::Constant, &[UINT, ONE, 1]).op(Op::ConstantTrue, &[BOOL, TRUE]);
        module
    }

    pub fn with_workgroup_width(mut self, width: u32) -> Self {
        self.op(Op::ExecutionMode, &[MAIN, ExecutionMode::LocalSize as u32, width, 1, 1]);
        self
    }

    pub fn op(&mut self, op: Op, operands: &[u32]) -> &mut Self {
        self.words.push((operands.len() as u32 + 1) << 16 | op as u32);
        self.words.extend(operands);
        self
    }

    pub fn id(&mut self) -> u32 {
        self.words[Self::BOUND] += 1;
        self.words[Self::BOUND] - 1
    }

    pub fn ty(&mut self, op: Op, operands: &[u32]) -> u32 {
        let id = self.id();
        self.op(op, &[&[id], operands].concat());
        id
    }

    pub fn value(&mut self, op: Op, ty: u32, operands: &[u32]) -> u32 {
        let id = self.id();
        self.op(op, &[&[ty, id], operands].concat());
        id
    }

    pub fn array(&mut self, element: u32, length: u32) -> u32 {
        let length = self.value(Op::Constant, UINT, &[length]);
        self.ty(Op::TypeArray, &[element, length])
    }

    pub fn variable(&mut self, class: StorageClass, ty: u32) -> u32 {
        let pointer = self.ty(Op::TypePointer, &[class as u32, ty]);
        self.value(Op::Variable, pointer, &[class as u32])
    }

    /// A function that returns at the end of `body`, which gets the label of the first block.
    pub fn function(&mut self, id: u32, body: impl FnOnce(&mut Self, u32)) -> &mut Self {
        let label = self.begin_function(id);
        body(self, label);
        self.end_function()
    }

    pub fn begin_function(&mut self, id: u32) -> u32 {
        self.op(Op::Function, &[VOID, id, 0, FUNCTION_TYPE]).ty(Op::Label, &[])
    }

    pub fn end_function(&mut self) -> &mut Self {
        self.op(Op::Return, &[]).op(Op::FunctionEnd, &[])
    }

    pub fn shader_within(&self, limits: &Limits) -> Result<Shader, Error> {
        Shader::new(&Module::parse_with_limits(bytemuck::cast_slice(&self.words), limits)?)
    }

    pub fn compile_within(&self, limits: &Limits) -> Result<ComputePipeline, Error> {
        ComputePipeline::new(&self.shader_within(limits)?)
    }

    pub fn compile(&self) -> Result<ComputePipeline, Error> {
        self.compile_within(&Limits::default())
    }
}
