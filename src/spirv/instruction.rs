//! One instruction as a view of its words, and the little of SPIR-V's grammar that analyses need.

use std::fmt;

use spirv::Op;

/// A name in a module. Zero names nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Id(pub u32);

impl Id {
    pub const NONE: Id = Id(0);
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "%{}", self.0)
    }
}

/// Words are numbered as in the specification: word 0 has the opcode.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Instruction<'m> {
    /// `Nop` if the opcode [is unknown](Self::is_unknown).
    pub op: Op,
    /// Where it starts in the module.
    pub offset: usize,
    pub words: &'m [u32],
}

impl<'m> Instruction<'m> {
    pub fn opcode(self) -> u32 {
        self.word(0) & 0xFFFF
    }

    /// Whether its opcode is newer than the `spirv` crate's grammar.
    pub fn is_unknown(self) -> bool {
        self.op == Op::Nop && self.opcode() != Op::Nop as u32
    }

    /// Word `i`, or zero if the instruction is too short. Since zero is no id, a missing id is an undefined one.
    #[inline]
    pub fn word(self, i: usize) -> u32 {
        self.words.get(i).copied().unwrap_or(0)
    }

    #[inline]
    pub fn id(self, i: usize) -> Id {
        Id(self.word(i))
    }

    #[inline]
    pub fn words_from(self, i: usize) -> &'m [u32] {
        self.words.get(i..).unwrap_or_default()
    }

    #[inline]
    pub fn ids_from(self, i: usize) -> impl ExactSizeIterator<Item = Id> + Clone + use<'m> {
        self.words_from(i).iter().map(|&word| Id(word))
    }

    /// The same without its first `count` words, which lines up an op's operands with those of a plainer one.
    pub fn shifted(self, count: usize) -> Self {
        Instruction { words: self.words_from(count), ..self }
    }

    /// The string that starts at word `i`.
    pub fn string(self, i: usize) -> String {
        let bytes = self.words_from(i).iter().flat_map(|word| word.to_le_bytes());
        String::from_utf8(bytes.take_while(|&byte| byte != 0).collect())
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
    }

    /// The id that it defines. Ops that aren't supported are taken to have the usual form.
    #[inline]
    pub fn result(self) -> Option<Id> {
        use Op::*;
        match self.op {
            Nop
            | SourceContinued
            | Source
            | SourceExtension
            | Name
            | MemberName
            | Line
            | NoLine
            | ModuleProcessed
            | Extension
            | MemoryModel
            | EntryPoint
            | ExecutionMode
            | ExecutionModeId
            | Capability
            | TypeForwardPointer
            | FunctionEnd
            | Decorate
            | DecorateId
            | DecorateString
            | MemberDecorate
            | MemberDecorateString
            | GroupDecorate
            | GroupMemberDecorate
            | Store
            | CopyMemory
            | CopyMemorySized
            | ImageWrite
            | AtomicStore
            | ControlBarrier
            | MemoryBarrier
            | LoopMerge
            | SelectionMerge
            | Branch
            | BranchConditional
            | Switch
            | Kill
            | TerminateInvocation
            | DemoteToHelperInvocation
            | Return
            | ReturnValue
            | Unreachable
            | AssumeTrueKHR
            | LifetimeStart
            | LifetimeStop
            | BeginInvocationInterlockEXT
            | EndInvocationInterlockEXT
            | ControlBarrierArriveINTEL
            | ControlBarrierWaitINTEL
            | MemberDecorateIdEXT
            | EmitVertex
            | EndPrimitive => None,
            Label | String | ExtInstImport | DecorationGroup => Some(self.id(1)),
            op if op.is_type() => Some(self.id(1)),
            _ => Some(self.id(2)),
        }
    }

    /// The values that an instruction in a block reads, leaving out literals, which could be mistaken for ids.
    #[inline]
    pub fn operands(self) -> impl Iterator<Item = Id> + use<'m> {
        use Op::*;
        const END: usize = usize::MAX;
        let (words, literal) = match without_residency(self.op) {
            Line | Phi => (0..0, 0),
            Store | CopyMemory => (1..3, 0),
            Load | CompositeExtract | ArrayLength => (3..4, 0),
            CompositeInsert | VectorShuffle => (3..5, 0),
            Variable | FunctionCall => (4..END, 0),
            ExtInst | ExtInstWithForwardRefsKHR => (5..END, 0),
            ImageWrite => (1..END, 4),
            ImageSampleImplicitLod
            | ImageSampleExplicitLod
            | ImageSampleProjImplicitLod
            | ImageSampleProjExplicitLod
            | ImageFetch
            | ImageRead => (3..END, 5),
            ImageSampleDrefImplicitLod
            | ImageSampleDrefExplicitLod
            | ImageSampleProjDrefImplicitLod
            | ImageSampleProjDrefExplicitLod
            | ImageGather
            | ImageDrefGather => (3..END, 6),
            op if op == GroupNonUniformBallotBitCount || is_group_arithmetic(op) => (3..END, 4),
            _ if self.result().is_some() => (3..END, 0),
            _ => (1..END, 0),
        };
        (words.start..words.end.min(self.words.len())).filter(move |&i| i != literal).map(move |i| self.id(i))
    }
}

pub(crate) fn is_group_arithmetic(op: Op) -> bool {
    (Op::GroupNonUniformIAdd..=Op::GroupNonUniformLogicalXor).contains(&op)
}

/// Whether the lanes of a subgroup see each other through `op`.
pub(crate) fn is_subgroup_op(op: Op) -> bool {
    use Op::*;
    (GroupNonUniformElect..=GroupNonUniformQuadSwap).contains(&op)
        || (SubgroupAllKHR..=SubgroupReadInvocationKHR).contains(&op)
        || matches!(op, SubgroupBallotKHR | SubgroupFirstInvocationKHR)
        || matches!(op, GroupNonUniformQuadAllKHR | GroupNonUniformQuadAnyKHR)
}

/// Whether `op` reads the other lanes of a quad, as a derivative.
pub(crate) fn is_derivative(op: Op) -> bool {
    (Op::DPdx..=Op::FwidthCoarse).contains(&op)
}

/// Whether `op` takes its level of detail from the other lanes of a quad.
pub(crate) fn has_implicit_level(op: Op) -> bool {
    use Op::*;
    matches!(
        without_residency(op),
        ImageSampleImplicitLod
            | ImageSampleDrefImplicitLod
            | ImageSampleProjImplicitLod
            | ImageSampleProjDrefImplicitLod
            | ImageQueryLod
    )
}

/// For a sparse image op, the plain op with the same operands. Any other op is returned as it is.
#[inline]
pub(crate) fn without_residency(op: Op) -> Op {
    use Op::*;
    match op {
        ImageSparseSampleImplicitLod => ImageSampleImplicitLod,
        ImageSparseSampleExplicitLod => ImageSampleExplicitLod,
        ImageSparseSampleDrefImplicitLod => ImageSampleDrefImplicitLod,
        ImageSparseSampleDrefExplicitLod => ImageSampleDrefExplicitLod,
        ImageSparseFetch => ImageFetch,
        ImageSparseGather => ImageGather,
        ImageSparseDrefGather => ImageDrefGather,
        ImageSparseRead => ImageRead,
        op => op,
    }
}

/// Whether `op` is an atomic that both reads and writes.
pub(crate) fn is_atomic_update(op: Op) -> bool {
    use Op::*;
    (AtomicExchange..=AtomicXor).contains(&op) || matches!(op, AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT)
}
