//! Walks the SPIR-V that naga has written, which is known to be well formed.

use spirv::Op;

pub(super) const HEADER_WORDS: usize = 5;

/// The word of the header that is greater than every id.
pub(super) const BOUND_WORD: usize = 3;

/// The opcode and all the words of each instruction.
pub(super) fn instructions(module: &[u32]) -> impl Iterator<Item = (Op, &[u32])> {
    let mut rest = &module[HEADER_WORDS..];
    std::iter::from_fn(move || {
        let first = *rest.first()?;
        let words = rest.split_off(..(first >> 16) as usize).expect("naga writes whole instructions");
        Some((Op::from_u32(first & 0xffff).unwrap_or(Op::Nop), words))
    })
}

/// The source line of the instruction that starts at `word`, if it is in a function.
pub(super) fn line_at(module: &[u32], word: usize) -> Option<u32> {
    let (mut start, mut line) = (HEADER_WORDS, None);
    for (op, words) in instructions(module) {
        match op {
            _ if start >= word => break,
            Op::Line => line = Some(words[2]),
            Op::FunctionEnd => line = None,
            _ => {}
        }
        start += words.len();
    }
    line
}
