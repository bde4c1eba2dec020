//! Encodes x86 instructions, and keeps the labels and the constant pool.
//!
//! dynasm places labels and jumps. Everything else goes through one encoder of our own, driven by the table
//! of forms, because dynasm 5.1 silently miscompiles several AVX2 instructions.

use std::collections::HashMap;

use dynasm::dynasm;
use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, VecAssembler};

use super::forms::{Field, Form, L256, LOCK, MOV, MOV_64, Size, VEX, W1, WRITES_RDX};
use super::listing::{self, Listing};
use super::operands::{Condition, Gpr, Mem, Operand, RDX};
use crate::backend::emitter::Generated;
use crate::ir::Lanes;

pub(super) struct Assembler {
    ops: VecAssembler<X64Relocation>,
    pool: Vec<Lanes>,
    pool_indices: HashMap<Lanes, u32, ahash::RandomState>,
    pool_references: Vec<PoolReference>,
    /// Where `rdx` was loaded from, while it is sure to hold the same. See [`Self::load_rdx`].
    rdx_source: Option<Mem>,
    pub listing: Listing,
}

struct PoolReference {
    displacement_at: usize,
    next_instruction: usize,
    index: u32,
}

/// One instruction's bytes.
#[derive(Default)]
struct Bytes {
    bytes: [u8; 16],
    len: usize,
}

impl Bytes {
    #[inline]
    fn push(&mut self, byte: u8) {
        self.bytes[self.len % 16] = byte;
        self.len += 1;
    }

    #[inline]
    fn push_i32(&mut self, value: i32) {
        value.to_le_bytes().into_iter().for_each(|byte| self.push(byte));
    }
}

impl Assembler {
    pub fn new(expected_size: usize, wants_listing: bool) -> Self {
        let mut ops = VecAssembler::new(0);
        ops.reserve_ops(expected_size);
        let (pool, pool_indices, pool_references) = Default::default();
        Assembler {
            ops,
            pool,
            pool_indices,
            pool_references,
            rdx_source: None,
            listing: Listing::new(wants_listing),
        }
    }

    pub fn constant(&mut self, lanes: Lanes) -> Operand {
        Operand::Pool(*self.pool_indices.entry(lanes).or_insert_with(|| {
            self.pool.push(lanes);
            self.pool.len() as u32 - 1
        }))
    }

    /// Loads `rdx` from `source`, unless it still holds that.
    ///
    /// The assembler forgets what `rdx` holds at each label, and at each instruction that has `rdx` or `source` as
    /// an operand or writes `rdx` implicitly. The registers in `source` must never change.
    pub fn load_rdx(&mut self, source: Mem) {
        if self.rdx_source != Some(source) {
            self.emit(MOV_64, &[RDX.into(), source.into()]);
            self.rdx_source = Some(source);
        }
    }

    pub fn emit(&mut self, form: &Form, operands: &[Operand]) {
        debug_assert!(fits(form, operands), "{} can't take {operands:?}", form.name);
        self.listing.line(|| listing::instruction(form, operands));
        self.rdx_source.take_if(|source| may_change_rdx_or(*source, form, operands));
        let (order, operand) = (form.operands, |position: u8| operands.get(usize::from(position)));
        let register = |position: u8, default: u8| match operand(position) {
            Some(&Operand::Register(number)) => number,
            None => default,
            Some(other) => unreachable!("{} can't take {other:?} as a register", form.name),
        };
        let (reg, rm) = (register(order.reg, form.extension()), operand(order.rm).copied());

        let mut out = Bytes::default();
        let (index, base) = match rm {
            Some(Operand::Register(number)) => (0, number),
            Some(Operand::Memory(mem)) => {
                (mem.index.map_or(0, |index| index.0), mem.base.map_or(0, |base| base.0))
            }
            _ => (0, 0),
        };
        let high_bits = (reg >> 3) << 2 | (index >> 3) << 1 | base >> 3;
        if form.has(VEX) {
            vex_prefix(&mut out, form, high_bits, register(order.vvvv, 0));
        } else {
            let needs_rex =
                reg >= 4 && form.fields.get(usize::from(order.reg)) == Some(&Field::Reg(Size::Byte));
            legacy_prefixes(&mut out, form, high_bits, needs_rex);
        }
        out.push(form.opcode);
        if let Some(rm) = rm {
            modrm(&mut out, reg, rm);
        }
        let after_modrm = out.len;
        match operand(order.trailer) {
            Some(&Operand::Immediate(value)) if form.fields.last() == Some(&Field::Imm32) => {
                out.push_i32(value)
            }
            Some(&Operand::Immediate(value)) => out.push(value as u8),
            Some(_) => out.push(register(order.trailer, 0) << 4),
            None => {}
        }
        if let Some(Operand::Pool(index)) = rm {
            let start = self.ops.offset().0;
            let (displacement_at, next_instruction) = (start + after_modrm - 4, start + out.len);
            self.pool_references.push(PoolReference { displacement_at, next_instruction, index });
        }
        self.ops.extend(&out.bytes[..out.len]);
    }

    pub fn move_immediate(&mut self, to: Gpr, bits: u32) {
        self.listing.line(|| listing::instruction(MOV, &[to.into(), bits.into()]));
        self.opcode_plus_register(0xB8, to);
        self.ops.push_u32(bits);
    }

    pub fn push(&mut self, register: Gpr) {
        self.listing.line(|| format!("push {}", listing::register(Size::Qword, register.0)));
        self.opcode_plus_register(0x50, register);
    }

    pub fn pop(&mut self, register: Gpr) {
        self.listing.line(|| format!("pop {}", listing::register(Size::Qword, register.0)));
        self.opcode_plus_register(0x58, register);
    }

    /// The manual's `+rd` encoding.
    fn opcode_plus_register(&mut self, opcode: u8, Gpr(number): Gpr) {
        if number == RDX.0 {
            self.rdx_source = None;
        }
        if number >= 8 {
            self.ops.push(0x41);
        }
        self.ops.push(opcode + number % 8);
    }

    pub fn ret(&mut self) {
        self.listing.line(|| "ret".into());
        dynasm!(self.ops; .arch x64; ret);
    }

    pub fn new_label(&mut self) -> DynamicLabel {
        self.ops.new_dynamic_label()
    }

    pub fn bind(&mut self, label: DynamicLabel) {
        self.rdx_source = None;
        self.listing.heading(|| format!(".L{}:", label.get_id()));
        dynasm!(self.ops; .arch x64; =>label);
    }

    /// A new label, here.
    pub fn here(&mut self) -> DynamicLabel {
        let label = self.new_label();
        self.bind(label);
        label
    }

    /// Every jump has a 32-bit displacement, so none can be out of range.
    pub fn jump(&mut self, condition: Condition, label: DynamicLabel) {
        macro_rules! jumps {
            ($($condition:ident $mnemonic:ident),*) => {
                match condition {$(
                    Condition::$condition => {
                        self.listing.line(|| format!("{} .L{}", stringify!($mnemonic), label.get_id()));
                        dynasm!(self.ops; .arch x64; $mnemonic =>label);
                    }
                )*}
            };
        }
        jumps!(Always jmp, Equal je, NotEqual jne, Below jb, AboveOrEqual jae, Above ja, BelowOrEqual jbe,
            Greater jg, LessOrEqual jle);
    }

    /// Puts a label's address in `rax`.
    pub fn address_of(&mut self, label: DynamicLabel) {
        self.listing.line(|| format!("lea rax, [rip+.L{}]", label.get_id()));
        dynasm!(self.ops; .arch x64; lea rax, [=>label]);
    }

    pub fn finish(mut self) -> Generated {
        let mut bytes = self.ops.finalize().expect("every label is bound, and within 2 GiB");
        let pool_start = bytes.len().next_multiple_of(size_of::<Lanes>());
        for PoolReference { displacement_at, next_instruction, index } in self.pool_references {
            let displacement = pool_start + size_of::<Lanes>() * index as usize - next_instruction;
            bytes[displacement_at..][..4].copy_from_slice(&(displacement as u32).to_le_bytes());
        }
        if !self.pool.is_empty() {
            bytes.resize(pool_start, 0);
            bytes.extend(self.pool.iter().flat_map(|lanes| lanes.map(u32::to_le_bytes)).flatten());
            self.listing.pool(&self.pool);
        }
        Generated { bytes, listing: self.listing.into_text() }
    }
}

fn may_change_rdx_or(source: Mem, form: &Form, operands: &[Operand]) -> bool {
    let is_either = |(field, &operand): (&Field, &Operand)| {
        operand == source.into() || (operand == RDX.into() && field.takes_general_register())
    };
    form.has(WRITES_RDX) || form.fields.iter().zip(operands).any(is_either)
}

fn fits(form: &Form, operands: &[Operand]) -> bool {
    use Field::*;
    let takes = |(field, operand): (&Field, &Operand)| match operand {
        Operand::Register(_) => matches!(field, Reg(_) | Vvvv(_) | Rm(..) | RmRegister(_) | Is4),
        Operand::Memory(_) | Operand::Pool(_) => matches!(field, Rm(..) | Memory(_) | Address | Vsib),
        Operand::Immediate(_) => matches!(field, Imm8 | SignedImm8 | Imm32),
    };
    form.fields.len() == operands.len() && form.fields.iter().zip(operands).all(takes)
}

#[inline]
fn vex_prefix(out: &mut Bytes, form: &Form, high_bits: u8, vvvv: u8) {
    let tail = (!vvvv & 0xF) << 3 | u8::from(form.has(L256)) << 2 | form.prefix();
    if high_bits & 3 == 0 && form.map() == 1 && !form.has(W1) {
        out.push(0xC5);
        out.push((!high_bits & 4) << 5 | tail);
    } else {
        out.push(0xC4);
        out.push(!high_bits << 5 | form.map());
        out.push(u8::from(form.has(W1)) << 7 | tail);
    }
}

#[inline]
fn legacy_prefixes(out: &mut Bytes, form: &Form, high_bits: u8, needs_rex: bool) {
    if form.has(LOCK) {
        out.push(0xF0);
    }
    if form.prefix() != 0 {
        out.push([0x66, 0xF3, 0xF2][usize::from(form.prefix() - 1)]);
    }
    let rex = u8::from(form.has(W1)) << 3 | high_bits;
    if rex != 0 || needs_rex {
        out.push(0x40 | rex);
    }
    // No form here needs the longer escapes without VEX.
    if form.map() != 0 {
        out.push(0x0F);
    }
}

#[inline]
fn modrm(out: &mut Bytes, reg: u8, rm: Operand) {
    /// In place of a base this means that a SIB byte follows, and in place of an index that there is none.
    const ESCAPE: u8 = 4;
    /// With no displacement, this base means none at all, or `rip` if there is no SIB byte.
    const NO_BASE: u8 = 5;
    let byte = |high: u8, middle: u8, low: u8| high << 6 | (middle & 7) << 3 | low & 7;
    let Mem { base, index, displacement } = match rm {
        Operand::Register(number) => return out.push(byte(3, reg, number)),
        Operand::Memory(mem) => mem,
        Operand::Immediate(_) => unreachable!("an immediate is no register or address"),
        Operand::Pool(_) => {
            out.push(byte(0, reg, NO_BASE));
            return out.push_i32(0);
        }
    };
    let low = base.map_or(NO_BASE, |base| base.0 & 7);
    let mode = match i8::try_from(displacement) {
        _ if base.is_none() => 0,
        Ok(0) if low != NO_BASE => 0,
        Ok(_) => 1,
        Err(_) => 2,
    };
    if index.is_some() || base.is_none() || low == ESCAPE {
        let (index, scale) = index.unwrap_or((ESCAPE, 1));
        out.push(byte(mode, reg, ESCAPE));
        out.push(byte(scale.ilog2() as u8, index, low));
    } else {
        out.push(byte(mode, reg, low));
    }
    if mode == 1 {
        out.push(displacement as u8);
    } else if mode == 2 || base.is_none() {
        out.push_i32(displacement);
    }
}
