//! x86 code as text, in the GNU assembler's Intel syntax.

use std::fmt::Write;

use super::forms::{Field, Form, Size};
use super::operands::{Mem, Operand};
use crate::ir::Lanes;

/// Collects lines, or drops them without making them.
pub(super) struct Listing(Option<String>);

impl Listing {
    pub fn new(is_wanted: bool) -> Self {
        Listing(is_wanted.then(|| ".intel_syntax noprefix\n".into()))
    }

    #[inline]
    pub fn heading(&mut self, make: impl FnOnce() -> String) {
        if let Some(text) = &mut self.0 {
            append(text, make);
        }
    }

    #[inline]
    pub fn line(&mut self, make: impl FnOnce() -> String) {
        self.heading(|| format!("    {}", make()));
    }

    pub fn pool(&mut self, pool: &[Lanes]) {
        self.line(|| format!(".balign {}, 0", size_of::<Lanes>()));
        for (index, lanes) in pool.iter().enumerate() {
            self.heading(|| match lanes {
                [first, rest @ ..] if rest.iter().all(|word| word == first) => {
                    format!(".C{index}: .fill 8, 4, {first:#x}")
                }
                _ => format!(".C{index}: .long {}", lanes.map(|word| format!("{word:#x}")).join(", ")),
            });
        }
    }

    pub fn into_text(self) -> String {
        self.0.unwrap_or_default()
    }
}

#[cold]
#[inline(never)]
fn append(text: &mut String, make: impl FnOnce() -> String) {
    *text += &(make() + "\n");
}

pub(super) fn instruction(form: &Form, operands: &[Operand]) -> String {
    let operands: Vec<_> =
        form.fields.iter().zip(operands).map(|(&field, &value)| operand(field, value)).collect();
    format!("{} {}", form.name, operands.join(", ")).trim_end().into()
}

fn operand(field: Field, operand: Operand) -> String {
    let (register_size, memory_size) = match field {
        Field::Reg(size) | Field::Vvvv(size) | Field::RmRegister(size) => (size, None),
        Field::Rm(register, memory) => (register, Some(memory)),
        Field::Memory(size) => (size, Some(size)),
        Field::Vsib => (Size::Ymm, Some(Size::Dword)),
        Field::Is4 | Field::Address | Field::Imm8 | Field::SignedImm8 | Field::Imm32 => (Size::Ymm, None),
    };
    let pointer = match memory_size {
        None => String::new(),
        Some(size @ (Size::Xmm | Size::Ymm)) => format!("{size:?}word ptr ").to_lowercase(),
        Some(size) => format!("{size:?} ptr ").to_lowercase(),
    };
    match operand {
        Operand::Register(number) => register(register_size, number),
        Operand::Memory(mem) => format!("{pointer}[{}]", address(mem, field == Field::Vsib)),
        Operand::Pool(index) => format!("{pointer}[rip+.C{index}]"),
        Operand::Immediate(value) => value.to_string(),
    }
}

fn address(mem: Mem, has_vector_index: bool) -> String {
    let mut text = mem.base.map(|base| register(Size::Qword, base.0)).unwrap_or_default();
    if let Some((index, scale)) = mem.index {
        let index = register(if has_vector_index { Size::Ymm } else { Size::Qword }, index);
        let _ = write!(text, "{}{index}*{scale}", if text.is_empty() { "" } else { "+" });
    }
    if mem.displacement != 0 {
        let _ = write!(text, "{:+}", mem.displacement);
    }
    text
}

pub(super) fn register(size: Size, number: u8) -> String {
    let old_name = ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"].get(usize::from(number));
    match (size, old_name) {
        (Size::Xmm, _) => format!("xmm{number}"),
        (Size::Ymm, _) => format!("ymm{number}"),
        (Size::Qword, Some(name)) => format!("r{name}"),
        (Size::Dword, Some(name)) => format!("e{name}"),
        (Size::Word, Some(name)) => (*name).into(),
        (Size::Byte, Some(name)) => format!("{}l", name.trim_end_matches('x')),
        (Size::Qword, None) => format!("r{number}"),
        (Size::Dword, None) => format!("r{number}d"),
        (Size::Word, None) => format!("r{number}w"),
        (Size::Byte, None) => format!("r{number}b"),
    }
}
