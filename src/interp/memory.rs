//! The interpreter's loads, stores and atomics. It checks every one, whatever the optimizer has proved.

use super::run::{Run, ramp};
use super::{Cell, DISCARD, Decoded};
use crate::ir::{Access, AtomicOp, LANES, Lanes, MemoryId, MemoryKind, Spread, Width};
use crate::program::{Arg, Storage};

/// Each lane's address.
#[derive(Clone, Copy)]
enum Addresses {
    Same(u64),
    /// The first of eight words. If they are all in bounds, their indices can't have wrapped.
    Consecutive(u64),
    Scattered,
}

/// An access and its indices.
#[derive(Clone, Copy)]
struct Site {
    access: Access,
    indices: Lanes,
    /// The bytes between lanes at the same index.
    interleave: u64,
    addresses: Addresses,
}

impl Site {
    #[inline(always)]
    fn address(&self, lane: usize) -> u64 {
        self.access.address(self.indices[lane]) + self.interleave * lane as u64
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
                argument(id).and_then(|arg| arg.slice(..self.launch.lanes as usize * element_size as usize))
            }
            MemoryKind::Window { table } => {
                let index = self.aim(id)[0] as usize;
                argument(table).and_then(Arg::entries).and_then(|entries| entries.get(index).copied())
            }
        };
        Found::Lent(lent.unwrap_or(Arg::read::<u8>(&[])))
    }

    #[inline(always)]
    fn site(&self, access: Access, spread: Spread, step: &Decoded) -> Site {
        let is_private = self.plan.signature.memories[access.memory].is_private();
        let (operand, interleave) = (self.operand(step, 0), if is_private { 4 } else { 0 });
        let (first, step) = match spread {
            Spread::Own => (self.first_lane(), 1),
            Spread::Step(step) => (operand[0], step),
            Spread::Likely(step) if operand == ramp(operand[0], step.into()) => (operand[0], step.into()),
            Spread::Likely(_) | Spread::Any => {
                return Site { access, indices: operand, interleave, addresses: Addresses::Scattered };
            }
        };
        let addresses = match (i64::from(step) * i64::from(access.stride) + interleave as i64, access.width) {
            (0, _) => Addresses::Same(access.address(first)),
            (4, Width::Word) => Addresses::Consecutive(access.address(first)),
            _ => Addresses::Scattered,
        };
        Site { access, indices: ramp(first, i32::from(step).cast_unsigned()), interleave, addresses }
    }

    pub(super) fn length(&mut self, memory: MemoryId) -> u32 {
        match self.find(memory) {
            Found::Scratch(range) => range.len() as u32,
            Found::Lent(arg) => arg.len() as u32,
        }
    }

    /// Reads consecutive words into `results`.
    #[inline(always)]
    pub(super) fn read(&mut self, access: Access, spread: Spread, step: &Decoded, results: &[Cell]) {
        let (site, found) = (self.site(access, spread, step), self.find(access.memory));
        for (field, &result) in
            [0, 4, 8, 12].into_iter().zip(results).filter(|&(_, &result)| result != DISCARD)
        {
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
    pub(super) fn write(&mut self, access: Access, spread: Spread, step: &Decoded) {
        let (site, found) = (self.site(access, spread, step), self.find(access.memory));
        for (field, &values) in
            [0, 4, 8, 12].into_iter().zip(&step.args[2..]).take_while(|&(_, &values)| values != DISCARD)
        {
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
        let updated = |lane: usize, old: u32| match (op, op.arithmetic()) {
            (AtomicOp::Add, _) => Some(old.wrapping_add(values[lane])),
            (_, Some(op)) => Some(op.eval_one([old, values[lane], 0])),
            (AtomicOp::Exchange, _) => Some(values[lane]),
            (AtomicOp::CompareExchange, _) if old == expected[lane] => Some(values[lane]),
            _ => None,
        };
        let (found, mut results) = (self.find(access.memory), [0; LANES]);
        for lane in (0..LANES).filter(|&lane| mask[lane] != 0) {
            let (address, update) = (access.address(index[lane]), |old| updated(lane, old));
            results[lane] = match found {
                Found::Scratch(ref range) => self.scratch[range.clone()].update(address, update),
                Found::Lent(mut arg) => arg.update(address, update),
            };
        }
        results
    }
}
