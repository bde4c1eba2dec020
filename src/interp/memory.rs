//! The interpreter's loads, stores and atomics. It checks every one, whatever the optimizer has proved.
//!
//! The JITs leave out the check where an access is marked `in_bounds`, so debug builds assert that claim here.

use super::run::{Run, iota};
use super::{CellIndex, DISCARD, Decoded};
use crate::backend::arg::Arg;
use crate::backend::spacing::{interleave, known_step, pitch};
use crate::backend::storage::Storage;
use crate::ir::{Access, Addressing, AtomicOp, LANES, Lanes, MemoryId, MemoryKind, Width};

/// How the lanes' addresses are spaced.
#[derive(Clone, Copy)]
enum Addresses {
    Same(u64),
    /// The first of eight words. If they are all in bounds, their indices can't have wrapped.
    Consecutive(u64),
    Scattered,
}

/// An access, with each lane's index.
#[derive(Clone, Copy)]
struct ResolvedSite {
    access: Access,
    indices: Lanes,
    /// The bytes between lanes at the same index.
    interleave: u32,
    addresses: Addresses,
}

impl ResolvedSite {
    #[inline(always)]
    fn address(&self, lane: usize) -> u64 {
        self.access.address(self.indices[lane]) + u64::from(self.interleave) * lane as u64
    }

    /// The claim covers inactive lanes too, since loads take no mask.
    #[inline(always)]
    fn debug_assert_claim(&self, field: u64, memory: &Found<'_>) {
        let end = |lane| self.address(lane) + field + u64::from(self.access.width.bytes());
        debug_assert!(
            !self.access.in_bounds || (0..LANES).all(|lane| end(lane) <= memory.len() as u64),
            "{:?} leaves its {} bytes at indices {:?}",
            self.access,
            memory.len(),
            self.indices,
        );
    }

    #[inline(always)]
    fn read(&self, storage: &(impl Storage + ?Sized), field: u64, result: &mut Lanes) {
        let width = self.access.width;
        match self.addresses {
            Addresses::Same(address) => *result = [storage.load(address + field, width); LANES],
            Addresses::Consecutive(first) if storage.load_lanes(first + field, result) => {}
            _ => (0..LANES).for_each(|lane| result[lane] = storage.load(self.address(lane) + field, width)),
        }
    }

    #[inline(always)]
    fn write(&self, storage: &mut (impl Storage + ?Sized), field: u64, mask: &Lanes, values: &Lanes) {
        match self.addresses {
            Addresses::Consecutive(first)
                if *mask == [!0; LANES] && storage.store_lanes(first + field, values) => {}
            _ => {
                for lane in (0..LANES).filter(|&lane| mask[lane] != 0) {
                    storage.store(self.address(lane) + field, self.access.width, values[lane]);
                }
            }
        }
    }
}

/// Where a memory is.
enum Found<'a> {
    Scratch(std::ops::Range<usize>),
    Lent(Arg<'a>),
}

impl Found<'_> {
    fn len(&self) -> usize {
        match self {
            Found::Scratch(range) => range.len(),
            Found::Lent(arg) => arg.len(),
        }
    }
}

impl<'a> Run<'a> {
    #[inline(always)]
    fn find(&mut self, id: MemoryId) -> Found<'a> {
        let (memories, args) = (&self.plan.signature.memories, self.launch.args);
        let argument = |id: MemoryId| memories[id].argument.map(|position| args[position as usize]);
        let own = |frame: usize, lanes: usize| {
            let start = frame + self.plan.layout.offsets[id] as usize;
            Found::Scratch(start..start + lanes * memories[id].min_size as usize)
        };
        let lent = match memories[id].kind {
            MemoryKind::Workgroup => return own(0, 1),
            MemoryKind::Private => return own(self.frame(), LANES),
            MemoryKind::Constants(ref bytes) => Some(Arg::read(bytes)),
            MemoryKind::Uniforms | MemoryKind::Buffer | MemoryKind::Table => argument(id),
            MemoryKind::Varying { element_size } => {
                let neighbours =
                    || Some(args[self.plan.signature.launched().position(|(other, _)| other == id)?]);
                let size =
                    self.launch.lanes as usize * element_size as usize + memories[id].min_size as usize;
                argument(id).or_else(neighbours).and_then(|arg| arg.slice(..size))
            }
            MemoryKind::TableEntry { table } => {
                let index = self.selected_index(id)[0] as usize;
                argument(table).and_then(Arg::entries).and_then(|entries| entries.get(index).copied())
            }
        };
        Found::Lent(lent.unwrap_or(Arg::read::<u8>(&[])))
    }

    #[inline(always)]
    fn site(&self, access: Access, addressing: Addressing, step: &Decoded) -> ResolvedSite {
        let interleave = interleave(&self.plan.signature.memories[access.memory]);
        let operand = self.operand(step, 0);
        let first = if addressing == Addressing::PerLane { self.first_lane() } else { operand[0] };
        let index_step = match addressing {
            Addressing::SpeculatedStride(guess) if operand == iota(first, guess.into()) => Some(guess.into()),
            _ => known_step(addressing),
        };
        let Some(index_step) = index_step else {
            return ResolvedSite { access, indices: operand, interleave, addresses: Addresses::Scattered };
        };
        let addresses = match (pitch(access, index_step, interleave), access.width) {
            (0, _) => Addresses::Same(access.address(first)),
            (4, Width::Word) => Addresses::Consecutive(access.address(first)),
            _ => Addresses::Scattered,
        };
        let indices = iota(first, i32::from(index_step).cast_unsigned());
        ResolvedSite { access, indices, interleave, addresses }
    }

    pub(super) fn length(&mut self, memory: MemoryId) -> u32 {
        self.find(memory).len() as u32
    }

    /// Reads consecutive words into `results`.
    #[inline(always)]
    pub(super) fn read(
        &mut self,
        access: Access,
        addressing: Addressing,
        step: &Decoded,
        results: &[CellIndex],
    ) {
        let (site, found) = (self.site(access, addressing, step), self.find(access.memory));
        for (field, &result) in
            [0, 4, 8, 12].into_iter().zip(results).filter(|&(_, &result)| result != DISCARD)
        {
            site.debug_assert_claim(field, &found);
            let result = self.index(result);
            match found {
                Found::Scratch(ref range) => {
                    site.read(&self.scratch[range.clone()], field, &mut self.cells[result])
                }
                Found::Lent(arg) => match arg.bytes() {
                    Some(bytes) => site.read(bytes, field, &mut self.cells[result]),
                    None => site.read(&arg, field, &mut self.cells[result]),
                },
            }
        }
    }

    #[inline(always)]
    pub(super) fn write(&mut self, access: Access, addressing: Addressing, step: &Decoded) {
        let (site, found) = (self.site(access, addressing, step), self.find(access.memory));
        for (field, &values) in
            [0, 4, 8, 12].into_iter().zip(&step.args[2..]).take_while(|&(_, &values)| values != DISCARD)
        {
            site.debug_assert_claim(field, &found);
            let (mask, values) = (&self.cells[self.index(step.args[1])], &self.cells[self.index(values)]);
            match found {
                Found::Scratch(ref range) => {
                    site.write(&mut self.scratch[range.clone()], field, mask, values)
                }
                Found::Lent(mut arg) => site.write(&mut arg, field, mask, values),
            }
        }
    }

    pub(super) fn atomic(&mut self, op: AtomicOp, access: Access, step: &Decoded) -> Lanes {
        let [index, mask, values, expected] = [0, 1, 2, 3].map(|i| self.operand(step, i));
        let is_double = access.width == Width::Double;
        let integer = |words: &Lanes, lane: usize| {
            let high = if is_double { words[lane + 1] } else { 0 };
            u64::from(high) << 32 | u64::from(words[lane])
        };
        let (found, mut results) = (self.find(access.memory), [0; LANES]);
        self.site(access, Addressing::Gather, step).debug_assert_claim(0, &found);
        for lane in (0..LANES).filter(|&lane| mask[lane] != 0) {
            let address = access.address(index[lane]);
            let (value, expected) = (integer(&values, lane), integer(&expected, lane));
            let update = |old| updated(op, access.width, old, value, expected);
            let old = match found {
                Found::Scratch(ref range) => {
                    self.scratch[range.clone()].update(address, access.width, update)
                }
                Found::Lent(mut arg) => arg.update(address, access.width, update),
            };
            results[lane] = old as u32;
            if is_double {
                results[lane + 1] = (old >> 32) as u32;
            }
        }
        results
    }
}

/// What an atomic stores, if anything. Words come extended with zeros, and only the low word of the result counts.
#[inline(always)]
fn updated(op: AtomicOp, width: Width, old: u64, value: u64, expected: u64) -> Option<u64> {
    let signed = |integer: u64| (integer << (64 - width.bits())).cast_signed();
    Some(match op {
        AtomicOp::Load => return None,
        AtomicOp::CompareExchange if old != expected => return None,
        AtomicOp::Exchange | AtomicOp::CompareExchange => value,
        AtomicOp::Add => old.wrapping_add(value),
        AtomicOp::And => old & value,
        AtomicOp::Or => old | value,
        AtomicOp::Xor => old ^ value,
        AtomicOp::MinI32 => std::cmp::min_by_key(old, value, |&integer| signed(integer)),
        AtomicOp::MaxI32 => std::cmp::max_by_key(old, value, |&integer| signed(integer)),
        AtomicOp::MinU32 => old.min(value),
        AtomicOp::MaxU32 => old.max(value),
    })
}

#[cfg(all(test, debug_assertions))]
mod tests {
    use super::*;

    #[test]
    #[should_panic = "leaves its 31 bytes"]
    fn a_false_claim_to_be_in_bounds_is_caught() {
        let access = Access {
            memory: MemoryId(0),
            stride: 4,
            offset: 0,
            width: Width::Word,
            in_bounds: true,
            is_guarded: false,
            prefetch_lines: 0,
        };
        let site =
            ResolvedSite { access, indices: iota(0, 1), interleave: 0, addresses: Addresses::Scattered };
        site.debug_assert_claim(0, &Found::Scratch(0..32));
        site.debug_assert_claim(0, &Found::Scratch(0..31));
    }
}
