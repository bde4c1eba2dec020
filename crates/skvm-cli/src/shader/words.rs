//! Walks the SPIR-V that a compiler on this machine has just written.

pub const HEADER_BYTES: usize = 20;

/// One instruction.
pub struct Instruction<'a> {
    /// The index in the module of its first word.
    pub start: usize,
    pub bytes: &'a [u8],
}

impl Instruction<'_> {
    pub fn opcode(&self) -> u32 {
        self.word(0) & 0xffff
    }

    /// Zero if it has no such word.
    pub fn word(&self, index: usize) -> u32 {
        self.bytes.as_chunks().0.get(index).copied().map_or(0, u32::from_ne_bytes)
    }
}

pub fn instructions(spirv: &[u8]) -> impl Iterator<Item = Instruction<'_>> {
    let mut offset = HEADER_BYTES;
    std::iter::from_fn(move || {
        let rest = spirv.get(offset..)?;
        let length = 4 * (u32::from_ne_bytes(*rest.first_chunk()?) >> 16).max(1) as usize;
        let instruction = Instruction { start: offset / 4, bytes: rest.get(..length)? };
        offset += length;
        Some(instruction)
    })
}
