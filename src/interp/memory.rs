//! The interpreter's loads, stores and atomics. It checks every one, whatever the optimizer has proved.

use super::{DISCARD, Decoded, Run, ramp};
use crate::ir::{Access, AtomicOp, LANES, Lanes, MemoryId, MemoryKind, Spread, Width};
use crate::program::{Arg, load_from, load_lanes_from};

/// A memory, found.
enum Storage<'a> {
    Scratch(&'a mut [u8]),
    Lent(Arg<'a>),
}

impl Storage<'_> {
    #[inline(always)]
    fn load(&self, address: u64, width: Width) -> u32 {
        match self {
            Storage::Scratch(bytes) => load_from(bytes, address, width),
            Storage::Lent(arg) => arg.load(address, width),
        }
    }

    #[inline(always)]
    fn load_lanes(&self, address: u64) -> Option<Lanes> {
        match self {
            Storage::Scratch(bytes) => load_lanes_from(bytes, address),
            Storage::Lent(arg) => arg.load_lanes(address),
        }
    }

    #[inline(always)]
    fn store(&mut self, address: u64, width: Width, value: u32) {
        match self {
            Storage::Scratch(bytes) => {
                store_to(bytes, address, &value.to_le_bytes()[..width.bytes() as usize]).unwrap_or_default()
            }
            Storage::Lent(arg) => arg.store(address, width, value),
        }
    }

    #[inline(always)]
    fn store_lanes(&mut self, address: u64, values: Lanes) -> Option<()> {
        match self {
            Storage::Scratch(bytes) => store_to(bytes, address, bytemuck::bytes_of(&values.map(u32::to_le))),
            Storage::Lent(arg) => arg.store_lanes(address, values),
        }
    }

    fn update(&mut self, address: u64, update: impl Fn(u32) -> Option<u32>) -> u32 {
        if let Storage::Lent(arg) = self {
            return arg.update(address, update);
        }
        let old = self.load(address, Width::Word);
        update(old).into_iter().for_each(|new| self.store(address, Width::Word, new));
        old
    }
}

#[inline(always)]
fn store_to(bytes: &mut [u8], address: u64, value: &[u8]) -> Option<()> {
    bytes.get_mut(usize::try_from(address).ok()?..)?.get_mut(..value.len())?.copy_from_slice(value);
    Some(())
}

/// Each lane's address.
#[derive(Clone, Copy)]
struct Addresses {
    access: Access,
    indices: Lanes,
    /// The bytes between lanes at the same index.
    interleave: u64,
    /// The bytes between lanes, if that is the same for all.
    pitch: Option<i64>,
}

impl Addresses {
    #[inline(always)]
    fn of(self, lane: usize) -> u64 {
        self.access.address(self.indices[lane]) + self.interleave * lane as u64
    }

    #[inline(always)]
    fn are_consecutive_words(self) -> bool {
        self.pitch == Some(4) && self.access.width == Width::Word
    }
}

impl Run<'_> {
    #[inline(always)]
    fn storage(&mut self, id: MemoryId) -> Storage<'_> {
        let memories = &self.plan.signature.memories;
        let (memory, offset) = (&memories[id], self.plan.layout.offsets[id] as usize);
        let argument =
            |id: MemoryId| memories[id].argument.map(|position| self.launch.args[position as usize]);
        let size = memory.min_size as usize;
        let lent = match memory.kind {
            MemoryKind::Workgroup => return Storage::Scratch(&mut self.scratch[offset..][..size]),
            MemoryKind::Private => {
                return Storage::Scratch(&mut self.scratch[self.frame + offset..][..size * LANES]);
            }
            MemoryKind::Constants(ref bytes) => Some(Arg::read(bytes)),
            MemoryKind::Uniforms | MemoryKind::Buffer | MemoryKind::Table => argument(id),
            MemoryKind::Varying { element_size } => {
                argument(id).and_then(|arg| arg.slice(..self.launch.lanes as usize * element_size as usize))
            }
            MemoryKind::Window { table } => {
                let index = self.cells[self.interpreter.frame_cells.end + id.index()][0];
                argument(table)
                    .and_then(Arg::entries)
                    .and_then(|entries| entries.get(index as usize).copied())
            }
        };
        Storage::Lent(lent.unwrap_or(Arg::read::<u8>(&[])))
    }

    #[inline(always)]
    fn addresses(&self, access: Access, spread: Spread, operand: Lanes) -> Addresses {
        let is_private = self.plan.signature.memories[access.memory].kind == MemoryKind::Private;
        let interleave = if is_private { 4 } else { 0 };
        let (indices, step) = match spread {
            Spread::Own => (ramp(self.first_lane, 1), Some(1)),
            Spread::Step(step) => (ramp(operand[0], i32::from(step).cast_unsigned()), Some(step.into())),
            Spread::LikelyConsecutive => (operand, (operand == ramp(operand[0], 1)).then_some(1)),
            Spread::Any => (operand, None),
        };
        let pitch = step.map(|step: i64| step * i64::from(access.stride) + interleave);
        Addresses { access, indices, interleave: interleave as u64, pitch }
    }

    pub(super) fn length(&mut self, memory: MemoryId) -> u32 {
        match self.storage(memory) {
            Storage::Scratch(bytes) => bytes.len() as u32,
            Storage::Lent(arg) => arg.len() as u32,
        }
    }

    #[inline(always)]
    pub(super) fn read(&mut self, access: Access, spread: Spread, index: Lanes) -> Lanes {
        let addresses = self.addresses(access, spread, index);
        let storage = self.storage(access.memory);
        if addresses.pitch == Some(0) {
            return [storage.load(addresses.of(0), access.width); LANES];
        }
        if let Some(words) =
            addresses.are_consecutive_words().then(|| storage.load_lanes(addresses.of(0))).flatten()
        {
            return words;
        }
        let mut words = [0; LANES];
        for (lane, word) in words.iter_mut().enumerate() {
            *word = storage.load(addresses.of(lane), access.width);
        }
        words
    }

    #[inline(always)]
    pub(super) fn read_record(&mut self, access: Access, spread: Spread, step: &Decoded) -> Lanes {
        let index = self.operand(step, 0);
        for (word, &field) in (0..).zip(&step.args[2..]).filter(|&(_, &field)| field != DISCARD) {
            self.cells[field as usize] =
                self.read(Access { offset: access.offset + 4 * word, ..access }, spread, index);
        }
        index
    }

    #[inline(always)]
    pub(super) fn write(&mut self, access: Access, spread: Spread, step: &Decoded) -> Lanes {
        let (index, mask) = (self.operand(step, 0), self.operand(step, 1));
        for (word, &field) in (0..).zip(&step.args[2..]).take_while(|&(_, &field)| field != DISCARD) {
            let addresses =
                self.addresses(Access { offset: access.offset + 4 * word, ..access }, spread, index);
            let values = self.cells[field as usize];
            let mut storage = self.storage(access.memory);
            let is_whole = addresses.are_consecutive_words() && mask == [!0; LANES];
            if !is_whole || storage.store_lanes(addresses.of(0), values).is_none() {
                for lane in (0..LANES).filter(|&lane| mask[lane] != 0) {
                    storage.store(addresses.of(lane), access.width, values[lane]);
                }
            }
        }
        index
    }

    pub(super) fn atomic(&mut self, op: AtomicOp, access: Access, step: &Decoded) -> Lanes {
        let [index, mask, values, expected] = [0, 1, 2, 3].map(|i| self.operand(step, i));
        let mut storage = self.storage(access.memory);
        std::array::from_fn(|lane| {
            let update = |old: u32| match (op, op.arithmetic()) {
                (_, Some(op)) => Some(op.eval_one([old, values[lane], 0])),
                (AtomicOp::Exchange, _) => Some(values[lane]),
                (AtomicOp::CompareExchange, _) if old == expected[lane] => Some(values[lane]),
                _ => None,
            };
            if mask[lane] != 0 { storage.update(access.address(index[lane]), update) } else { 0 }
        })
    }
}
