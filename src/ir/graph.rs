//! Value numbering: a growing list of instructions that returns an existing value instead of repeating it.
//!
//! The hash table is scoped by dominance, so it finds only values that are available at the end of the list.
//! Loads are numbered too, until something may have written their memory, which eliminates redundant loads.
//!
//! Most instructions are the first to read their newest operand. Those are noted on that operand, which is still in
//! the cache, and only the others go in the table.
//!
//! The Builder and each pass that rewrites a program record through a `Graph`, so they all share this, and the
//! rules in `fold`.

use std::hash::{BuildHasher, Hash, Hasher};

use super::bounds::{Bounds, all_bits_up_to};
use super::code::Code;
use super::instruction::{Instruction, Val};
use super::memory::{Addressing, MemoryId, MemoryKind, Signature};
use super::op::{Class, Effect, Logical, Machine, Op};
use super::table::Table;

#[derive(Clone, Copy, Debug)]
struct Facts {
    /// Its definition dominates the end of the list.
    visible: bool,
    /// It will be moved to the top of the program, so it stays visible for good.
    is_hoistable: bool,
    /// The first numbered instruction that has it as its newest operand, or the latest that is equal to that one.
    first_user: Val,
}

#[derive(Clone, Copy, Debug)]
struct Bucket {
    hash: u32,
    val: Val,
}

const EMPTY: Bucket = Bucket { hash: 0, val: Val::NONE };

/// A larger table would miss the cache, so it waits until it is needed.
const MAX_FIRST_BUCKETS: usize = 1 << 13;

/// The table is never iterated, so its keys don't affect the code.
const HASHER: ahash::RandomState = ahash::RandomState::with_seeds(1, 2, 3, 4);

#[derive(Clone, Debug)]
pub(crate) struct Graph {
    pub code: Code,
    pub signature: Signature,
    /// Makes every value that is invariant over a run hoistable, not only constants. `schedule` must then run
    /// next, to move them to where they dominate their uses.
    pub hoists_invariants: bool,
    facts: Table<Val, Facts>,
    /// No lane's bits, read as unsigned, are higher.
    maxes: Table<Val, u32>,
    /// The visible values that aren't hoistable, oldest first.
    in_scope: Vec<Val>,
    /// Open addressing. The length is a power of two, and at least twice `occupied`.
    buckets: Vec<Bucket>,
    occupied: usize,
    /// For each alias class, the position before which its loads are stale.
    fresh_from: Vec<Val>,
    /// Likewise for all but private memory.
    shared_fresh_from: Val,
    /// Likewise for all mutable memory.
    mutable_fresh_from: Val,
}

impl Graph {
    pub fn new(signature: Signature, expected_len: usize) -> Self {
        Graph {
            code: Code::with_capacity(expected_len),
            signature,
            hoists_invariants: false,
            facts: Table::with_capacity(expected_len),
            maxes: Table::with_capacity(expected_len),
            in_scope: Vec::with_capacity(expected_len),
            buckets: vec![EMPTY; expected_len.min(MAX_FIRST_BUCKETS).next_power_of_two()],
            occupied: 0,
            fresh_from: Vec::new(),
            shared_fresh_from: Val(0),
            mutable_fresh_from: Val(0),
        }
    }

    /// The position of the next instruction.
    pub fn position(&self) -> Val {
        self.code.instructions.next_id()
    }

    /// An unsigned upper bound, which holds in inactive lanes too.
    #[inline]
    pub fn max(&self, val: Val) -> u32 {
        self.maxes[val]
    }

    /// Every bit that may be set in `val`.
    #[inline]
    pub fn possible_bits(&self, val: Val) -> u32 {
        all_bits_up_to(self.max(val))
    }

    /// Gives a value a bound that holds only in its active lanes. That is enough for folding logical code, where
    /// nothing sees an inactive lane. Lowering finds its bounds afresh.
    pub fn bound_active_lanes(&mut self, val: Val, max: u32) {
        self.maxes[val] = self.maxes[val].min(max);
    }

    #[inline]
    pub fn is_visible(&self, val: Val) -> bool {
        self.facts[val].visible
    }

    #[inline(never)]
    pub fn constant(&mut self, class: Class, bits: u32) -> Val {
        self.intern(Instruction::new(Op::Const(class, bits), &[]))
    }

    /// Records an instruction as it is, unless an equal one can stand for it. [`Graph::push`] folds first.
    pub fn record(&mut self, instruction: Instruction) -> Val {
        let next = Val(self.position().0 + 1);
        match instruction.op.effect() {
            Effect::Pure | Effect::Reads(_) => return self.intern(instruction),
            Effect::Pinned | Effect::Ordered => {}
            Effect::Writes(memory) => {
                self.fresh_from.resize(self.signature.memories.len(), Val(0));
                self.fresh_from[self.signature.memories[memory].alias_class.index()] = next;
            }
            Effect::Synchronizes => self.shared_fresh_from = next,
        }
        self.append(instruction, false)
    }

    /// Makes all earlier loads of mutable memory stale. A loop starts with this, since its stores aren't known yet.
    pub fn forget_loads(&mut self) {
        self.mutable_fresh_from = self.position();
    }

    /// Hides the values from `start` on, which don't dominate what follows.
    pub fn close_scope(&mut self, start: Val) {
        while let Some(val) = self.in_scope.pop_if(|val| *val >= start) {
            self.facts[val].visible = false;
        }
    }

    /// The visible value that a pure `instruction` computes, which is recorded if there is none.
    ///
    /// It is inlined into the few callers, since most know what kind of op they have.
    #[inline(always)]
    pub fn intern(&mut self, instruction: Instruction) -> Val {
        let next = self.position();
        // An absent operand is -1.
        let [x, y, z, ..] = instruction.args;
        let newest = Val(x.0.cast_signed().max(y.0.cast_signed()).max(z.0.cast_signed()).cast_unsigned());
        let first_user = self.facts.get(newest).map(|facts| facts.first_user);
        if let Some(user) = first_user.filter(|&user| !user.is_some() || self.code[user] == instruction) {
            if user.is_some() && self.is_reusable(user) {
                return user;
            }
            self.facts[newest].first_user = next;
        } else if let Some(equal) = self.find_or_enter(&instruction, next) {
            return equal;
        }
        self.append(instruction, self.is_hoistable(&instruction))
    }

    /// A reusable value in the table that is equal to `instruction`. If there is none, it enters `new` as that.
    #[inline(always)]
    fn find_or_enter(&mut self, instruction: &Instruction, new: Val) -> Option<Val> {
        let hash = hash(instruction);
        let mask = self.buckets.len() - 1;
        let mut index = hash as usize & mask;
        loop {
            let bucket = self.buckets[index];
            if !bucket.val.is_some() {
                self.occupied += 1;
                break;
            }
            if bucket.hash == hash && self.code[bucket.val] == *instruction {
                if self.is_reusable(bucket.val) {
                    return Some(bucket.val);
                }
                break;
            }
            index = (index + 1) & mask;
        }
        self.buckets[index] = Bucket { hash, val: new };
        if 2 * self.occupied > mask {
            self.grow();
        }
        None
    }

    #[inline]
    fn is_reusable(&self, val: Val) -> bool {
        let facts = self.facts[val];
        facts.is_hoistable
            || facts.visible
                && match self.code[val].op.effect() {
                    Effect::Reads(memory) => val >= self.loads_fresh_from(memory),
                    _ => true,
                }
    }

    fn loads_fresh_from(&self, memory: MemoryId) -> Val {
        let memory = &self.signature.memories[memory];
        if !memory.is_mutable() {
            return Val(0);
        }
        let own = self.fresh_from.get(memory.alias_class.index()).copied().unwrap_or_default();
        // A varying isn't shared itself, but the caller may bind the same bytes as a buffer.
        let shared = if memory.is_private() { Val(0) } else { self.shared_fresh_from };
        own.max(shared).max(self.mutable_fresh_from)
    }

    #[inline(always)]
    fn is_hoistable(&self, instruction: &Instruction) -> bool {
        match instruction.op {
            Op::Const(..) | Op::Undefined => true,
            op => {
                let mut is_hoistable = self.hoists_invariants;
                if is_hoistable {
                    instruction.for_each_operand(|_, arg| is_hoistable &= self.facts[arg].is_hoistable);
                }
                is_hoistable && self.signature.is_invariant(op)
            }
        }
    }

    #[inline(always)]
    fn append(&mut self, instruction: Instruction, is_hoistable: bool) -> Val {
        self.maxes.push(
            Bounds { code: &self.code, signature: &self.signature, maxes: &self.maxes }.of(&instruction),
        );
        self.facts.push(Facts { visible: true, is_hoistable, first_user: Val::NONE });
        let val = self.code.instructions.push(instruction);
        if !is_hoistable {
            self.in_scope.push(val);
        }
        val
    }

    #[cold]
    fn grow(&mut self) {
        let mut buckets = vec![EMPTY; 4 * self.buckets.len()];
        let mask = buckets.len() - 1;
        for &bucket in self.buckets.iter().filter(|bucket| bucket.val.is_some()) {
            let mut index = bucket.hash as usize & mask;
            while buckets[index].val.is_some() {
                index = (index + 1) & mask;
            }
            buckets[index] = bucket;
        }
        self.buckets = buckets;
    }
}

impl Signature {
    /// Whether `op` gives the same result throughout a run, provided that its operands do.
    #[inline]
    pub fn is_invariant(&self, op: Op) -> bool {
        match op {
            Op::Logical(Logical::LaneId) | Op::Machine(Machine::FirstLane) => false,
            Op::Machine(
                Machine::Read(_, Addressing::PerLane) | Machine::ReadRecord(_, Addressing::PerLane),
            ) => false,
            Op::Logical(Logical::Length(memory)) | Op::Machine(Machine::Length(memory)) => {
                !matches!(self.memories[memory].kind, MemoryKind::TableEntry { .. })
            }
            _ => match op.effect() {
                Effect::Pure => true,
                Effect::Reads(memory) => !self.memories[memory].is_mutable() && !op.is_guarded(),
                _ => false,
            },
        }
    }
}

#[inline(always)]
fn hash(instruction: &Instruction) -> u32 {
    let mut hasher = HASHER.build_hasher();
    let [x, y, z, ..] = instruction.args;
    let (x, y, z) = (u64::from(x.0), u64::from(y.0), u64::from(z.0));
    match instruction.op {
        // The common cases take one round of the hash function.
        Op::Const(class, bits) => hasher.write_u64(u64::from(bits) << 8 | class as u64),
        Op::Lane(_, op) => hasher.write_u128(u128::from(x << 32 | y) << 64 | u128::from(z << 8 | op as u64)),
        op => (op, x << 32 | y, z).hash(&mut hasher),
    }
    hasher.finish() as u32
}
