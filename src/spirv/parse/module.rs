//! Splits a module into instructions, and indexes what doesn't depend on specialization.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, LazyLock, OnceLock};

use spirv::{Capability, Decoration, ExecutionModel, MAGIC_NUMBER, Op};

use super::decorations::Decorations;
use super::id_table::IdTable;
use super::support;
use crate::spirv::error::{Error, Result, invalid, unsupported};
use crate::spirv::instruction::{Id, Instruction};
use crate::spirv::limits::{Limits, within};

const HEADER_WORDS: usize = 5;

/// A parsed SPIR-V module, of version 1.0 to 1.6. Clones share it.
#[derive(Clone)]
pub struct Module(pub(crate) Arc<Parsed>);

pub(crate) struct Parsed {
    words: Vec<u32>,
    /// Each instruction's op and first word. An instruction's position is its index here.
    starts: Vec<(Op, u32)>,
    /// One more than the position that defines each id.
    definitions: IdTable<u32>,
    /// The position of the first function.
    functions_start: u32,
    entry_points: Vec<EntryPoint>,
    /// The position that names each id or member. Compiling doesn't need them.
    names: OnceLock<BTreeMap<(Id, Option<u32>), u32>>,
    pub decorations: Decorations,
    pub has_unknown_opcodes: bool,
    pub id_bound: u32,
    pub limits: Limits,
}

/// A function of a [`Module`] that can be made into a [`Shader`](crate::spirv::Shader).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EntryPoint {
    name: String,
    model: u32,
    pub(crate) function: Id,
}

/// Where in a pipeline a shader runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ShaderStage {
    /// Over a grid of workgroups.
    Compute,
    /// For each vertex.
    Vertex,
    /// For each pixel or sample.
    Fragment,
    /// Somewhere that isn't supported. A stage leaves this variant in the release that supports it.
    Other,
}

impl EntryPoint {
    /// Its name, which is `main` in most languages.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Where it runs.
    pub fn stage(&self) -> ShaderStage {
        match ExecutionModel::from_u32(self.model) {
            Some(ExecutionModel::GLCompute) => ShaderStage::Compute,
            Some(ExecutionModel::Vertex) => ShaderStage::Vertex,
            Some(ExecutionModel::Fragment) => ShaderStage::Fragment,
            _ => ShaderStage::Other,
        }
    }

    /// SPIR-V's name for its execution model.
    pub(crate) fn model_name(&self) -> String {
        support::name_or_number(ExecutionModel::from_u32(self.model), self.model)
    }
}

impl Module {
    /// Parses the contents of a `.spv` file, in either byte order, within the default [`Limits`].
    ///
    /// # Errors
    ///
    /// If it is malformed, of another version or past a limit. Faults in its code, and features that aren't
    /// supported, are found when a shader that uses them is made or compiled.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        Self::parse_with_limits(bytes, &Limits::default())
    }

    /// Parses a module that is in memory as words, within the default [`Limits`].
    ///
    /// # Errors
    ///
    /// As for [`parse`](Self::parse).
    pub fn from_words(words: &[u32]) -> Result<Self> {
        Self::parse(bytemuck::cast_slice(words))
    }

    /// Parses a module. The limits also apply to everything that is made from it.
    ///
    /// # Errors
    ///
    /// As for [`parse`](Self::parse).
    pub fn parse_with_limits(bytes: &[u8], limits: &Limits) -> Result<Self> {
        within!(limits, module_bytes, bytes.len())?;
        let words = to_words(bytes)?;
        let (major, minor, id_bound) = (words[1] >> 16, words[1] >> 8 & 0xFF, words[3]);
        if major != 1 || minor > 6 {
            unsupported!("SPIR-V {major}.{minor}; versions 1.0 to 1.6 are supported");
        }
        within!(limits, id_bound, id_bound)?;
        let mut parsed = Parsed {
            starts: split(&words)?,
            words,
            definitions: IdTable::new(id_bound),
            functions_start: 0,
            entry_points: Vec::new(),
            names: OnceLock::new(),
            decorations: Decorations::default(),
            has_unknown_opcodes: false,
            id_bound,
            limits: limits.clone(),
        };
        parsed.index()?;
        Ok(Module(Arc::new(parsed)))
    }

    /// Its entry points, in the order declared.
    pub fn entry_points(&self) -> &[EntryPoint] {
        &self.0.entry_points
    }

    /// The ids that a [`Specialization`](crate::spirv::Specialization) can set, in increasing order.
    pub fn spec_ids(&self) -> Vec<u32> {
        let mut ids: Vec<u32> = self.0.decorations.values_of(Decoration::SpecId).collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module").field("entry_points", &self.0.entry_points).finish_non_exhaustive()
    }
}

/// At least a header's worth of words, in the host's byte order.
fn to_words(bytes: &[u8]) -> Result<Vec<u32>> {
    let (words, rest) = bytes.as_chunks();
    let words: Vec<u32> = match words.first().map(|&word| u32::from_le_bytes(word)) {
        Some(MAGIC_NUMBER) => words.iter().map(|&word| u32::from_le_bytes(word)).collect(),
        Some(magic) if magic.swap_bytes() == MAGIC_NUMBER => {
            words.iter().map(|&word| u32::from_be_bytes(word)).collect()
        }
        _ => invalid!("it doesn't start with SPIR-V's magic number"),
    };
    if words.len() < HEADER_WORDS || !rest.is_empty() {
        invalid!("it is cut short, at {} bytes", bytes.len());
    }
    Ok(words)
}

fn op_of(opcode: u32) -> Op {
    Op::from_u32(opcode).unwrap_or(Op::Nop)
}

fn split(words: &[u32]) -> Result<Vec<(Op, u32)>> {
    /// The ops that most of a module is made of. Reading a table is several times as quick as `op_of`.
    static CORE_OPS: LazyLock<[Op; 256]> =
        LazyLock::new(|| std::array::from_fn(|opcode| op_of(opcode as u32)));
    let core_ops = &*CORE_OPS;
    let mut starts = Vec::with_capacity(words.len() / 3);
    let mut offset = HEADER_WORDS;
    while let Some(first) = words.get(offset) {
        let (length, opcode) = ((first >> 16) as usize, first & 0xFFFF);
        if length == 0 || length > words.len() - offset {
            let left = words.len() - offset;
            return Err(Error::invalid(format_args!("an instruction of {length} words, with {left} left"))
                .at_word(offset));
        }
        starts.push((core_ops.get(opcode as usize).copied().unwrap_or_else(|| op_of(opcode)), offset as u32));
        offset += length;
    }
    Ok(starts)
}

impl Parsed {
    fn index(&mut self) -> Result<()> {
        let functions_start = self.starts.iter().position(|&(op, _)| op == Op::Function);
        self.functions_start = functions_start.unwrap_or(self.starts.len()) as u32;
        for position in self.positions() {
            let instruction = self.instruction(position);
            let (is_unknown, result) = (instruction.is_unknown(), instruction.result());
            // An unsupported op is assumed to have a result in word 2. If word 1 is no type, that was a wrong guess.
            let is_doubtful = result == Some(instruction.id(2))
                && position >= self.functions_start
                && instruction.op != Op::Label
                && !self.definition(instruction.id(1)).is_some_and(|ty| ty.op.is_type());
            if let Some(id) = result.filter(|_| !is_doubtful) {
                self.definitions.update(id, |definition| *definition = position + 1);
            }
            self.has_unknown_opcodes |= is_unknown;
        }
        self.decorations = Decorations::collect(self.declarations(), &self.limits)?;
        let declared = self.declarations_of([Op::EntryPoint]);
        self.entry_points = declared
            .map(|entry| EntryPoint { name: entry.string(3), model: entry.word(1), function: entry.id(2) })
            .collect();
        Ok(())
    }

    pub fn positions(&self) -> Range<u32> {
        0..self.starts.len() as u32
    }

    pub fn words(&self) -> &[u32] {
        &self.words
    }

    pub fn word_count(&self) -> usize {
        self.words.len()
    }

    #[inline]
    pub fn op(&self, position: u32) -> Op {
        self.starts[position as usize].0
    }

    #[inline]
    pub fn instruction(&self, position: u32) -> Instruction<'_> {
        let (op, offset) = self.starts[position as usize];
        let offset = offset as usize;
        Instruction { op, offset, words: &self.words[offset..][..(self.words[offset] >> 16) as usize] }
    }

    /// Everything before the first function.
    pub fn declarations(&self) -> impl Iterator<Item = Instruction<'_>> {
        (0..self.functions_start).map(|position| self.instruction(position))
    }

    /// Those of them that have one of `ops`.
    #[inline]
    pub fn declarations_of<const N: usize>(&self, ops: [Op; N]) -> impl Iterator<Item = Instruction<'_>> {
        let starts = (0..).zip(&self.starts[..self.functions_start as usize]);
        starts.filter(move |(_, (op, _))| ops.contains(op)).map(|(position, _)| self.instruction(position))
    }

    #[inline]
    pub fn position_of(&self, id: Id) -> Option<u32> {
        self.definitions.get(id).checked_sub(1)
    }

    #[inline]
    pub fn definition(&self, id: Id) -> Option<Instruction<'_>> {
        self.position_of(id).map(|position| self.instruction(position))
    }

    /// The instruction that starts at this word.
    pub fn instruction_at_word(&self, word: usize) -> Option<Instruction<'_>> {
        let position = self.starts.binary_search_by_key(&word, |&(_, offset)| offset as usize).ok()?;
        Some(self.instruction(position as u32))
    }

    /// The instructions of the function at `position`, from its `OpFunction` on.
    pub fn function(&self, position: u32) -> impl Iterator<Item = Instruction<'_>> {
        let instructions = (position..self.positions().end).map(|position| self.instruction(position));
        instructions.take_while(|instruction| instruction.op != Op::FunctionEnd)
    }

    pub fn declares(&self, capability: Capability) -> bool {
        self.declarations_of([Op::Capability]).any(|instruction| instruction.word(1) == capability as u32)
    }

    pub fn execution_modes(&self, entry_point: &EntryPoint) -> impl Iterator<Item = Instruction<'_>> {
        let function = entry_point.function;
        self.declarations_of([Op::ExecutionMode, Op::ExecutionModeId])
            .filter(move |mode| mode.id(1) == function)
    }

    /// The name of `id`, or of one of its members. It is empty if the module doesn't give one.
    pub fn name(&self, id: Id, member: Option<u32>) -> String {
        let names = self.names.get_or_init(|| {
            let entry = |position| match self.instruction(position) {
                name @ Instruction { op: Op::Name, .. } => Some(((name.id(1), None), position)),
                name @ Instruction { op: Op::MemberName, .. } => {
                    Some(((name.id(1), Some(name.word(2))), position))
                }
                _ => None,
            };
            (0..self.functions_start).filter_map(entry).collect()
        });
        let first_word = if member.is_some() { 3 } else { 2 };
        names
            .get(&(id, member))
            .map(|&position| self.instruction(position).string(first_word))
            .unwrap_or_default()
    }
}
