//! A program's hash, which is the same on every run and every host.

use std::hash::{Hash, Hasher};

use super::Builder;

impl Builder {
    /// A key for caches of compiled programs.
    ///
    /// Builders that recorded the same instructions and arguments have the same hash, in any process on any
    /// host that runs this version of the crate. It is not cryptographic.
    pub fn hash(&self) -> u64 {
        let state = self.state.borrow();
        let mut hasher = FixedHasher(0);
        (state.error.is_some(), &state.graph.signature).hash(&mut hasher);
        for instruction in state.graph.code.instructions.values() {
            instruction.op.hash(&mut hasher);
            instruction.operands().for_each(|operand| operand.hash(&mut hasher));
        }
        hasher.finish()
    }
}

/// Takes integers by value, so that neither byte order nor pointer width shows.
struct FixedHasher(u64);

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
