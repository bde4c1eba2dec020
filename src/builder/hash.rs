//! A program's hash, which is the same on every run and every host, and the equality that goes with it.
//!
//! Both look at a program's effects, in order. An effect is known by its op and its operands, and so is each operand
//! in turn, as in a Merkle tree. So a value that no effect needs doesn't count, and nor does where one was recorded.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};

use super::{BuildError, Builder};
use crate::ir::{Graph, Logical, MAX_OPERANDS, Op, Table, Val};

impl Builder {
    /// A key for caches of compiled programs.
    ///
    /// [Equal](#impl-PartialEq-for-Builder) Builders have the same hash, in any process on any host that runs this
    /// version of the crate. It is not cryptographic, so confirm a hit with `==`.
    pub fn hash(&self) -> u64 {
        let state = self.state.borrow();
        let start = fixed_hash((state.error.is_some(), &state.graph.signature));
        effects(&state.graph, fixed_hash).into_iter().fold(start, |hash, effect| fixed_hash((hash, effect)))
    }
}

/// Builders are equal if they declare the same memory, and do the same to it with values that are computed alike.
/// What was folded away or never used doesn't count. A program from one gives the results of the other.
///
/// ```
/// use skvm::Builder;
///
/// let (a, b) = (Builder::new(), Builder::new());
/// a.varying(4).store32(a.lane_id() + 3);
/// b.varying(4).store32((b.lane_id() + 1) * 1 + 2);
/// assert!(a == b && a.hash() == b.hash());
/// ```
impl PartialEq for Builder {
    fn eq(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.state.borrow(), other.state.borrow());
        let mut numbers = HashMap::<Node, u64, ahash::RandomState>::default();
        let mut number = |node| {
            let unused = numbers.len() as u64;
            *numbers.entry(node).or_insert(unused)
        };
        ours.error.as_ref().map(BuildError::mistake) == theirs.error.as_ref().map(BuildError::mistake)
            && ours.graph.signature == theirs.graph.signature
            && effects(&ours.graph, &mut number) == effects(&theirs.graph, &mut number)
    }
}

impl Eq for Builder {}

/// All that decides what an instruction does.
#[derive(PartialEq, Eq)]
struct Node {
    op: Op,
    /// How many effects come before it, if that can matter.
    epoch: Option<usize>,
    operands: [Option<u64>; MAX_OPERANDS],
}

impl Hash for Node {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.op.hash(hasher);
        self.epoch.iter().for_each(|epoch| epoch.hash(hasher));
        self.operands.iter().flatten().for_each(|operand| operand.hash(hasher));
    }
}

/// Gives each instruction a name, and lists those of the effects.
fn effects(graph: &Graph, mut name: impl FnMut(Node) -> u64) -> Vec<u64> {
    let mut names = Table::<Val, u64>::with_capacity(graph.code.len());
    let mut effects = Vec::new();
    for (val, instruction) in graph.code.iter() {
        let op = instruction.op;
        let mut operands = instruction.args.map(|arg| names.get(arg).copied());
        let commutes = match op {
            Op::Lane(_, op) => op.commutes(),
            Op::Logical(Logical::Wide(op)) => op.commutes(),
            _ => false,
        };
        if commutes {
            operands[..2].sort_unstable();
        }
        // A lane keeps its id throughout a run, though subgroups differ in theirs.
        let is_timeless = graph.signature.is_invariant(op) || op == Logical::LaneId.into();
        names.push(name(Node { op, epoch: (!is_timeless).then_some(effects.len()), operands }));
        if op.effect().is_observable() {
            effects.push(names[val]);
        }
    }
    effects
}

fn fixed_hash(value: impl Hash) -> u64 {
    let mut hasher = FixedHasher(0);
    value.hash(&mut hasher);
    hasher.finish()
}

/// Takes integers by value, so that neither byte order nor pointer width shows.
pub(crate) struct FixedHasher(pub u64);

macro_rules! widening {
    ($($method:ident: $type:ty),*) => {$(
        fn $method(&mut self, x: $type) {
            self.write_u64(x as u64);
        }
    )*};
}

impl Hasher for FixedHasher {
    widening!(write_u16: u16, write_u32: u32, write_usize: usize, write_isize: isize);

    /// One round of SplitMix64.
    fn write_u64(&mut self, x: u64) {
        let mixed = (self.0 ^ x).wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (mixed ^ mixed >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        self.0 = mixed ^ mixed >> 31;
    }

    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
