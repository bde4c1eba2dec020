//! Encodes x86 instructions, and keeps the labels and the constant pool.
//!
//! One encoder of our own is driven by the table of forms, because dynasm 5.1 silently miscompiles several AVX2
//! instructions.

use std::collections::HashMap;
use std::hash::{Hash, Hasher};

use dynasmrt::components::LabelRegistry;
use dynasmrt::{AssemblyOffset, DynamicLabel};

use super::forms::{Field, Form, L256, LOCK, MOV, MOV_64, Size, VEX, W1, WRITES_RDX};
use super::listing::{self, Listing};
use super::operands::{Condition, Gpr, Mem, Operand, RDX};
use crate::backend::emitter::Generated;
use crate::ir::Lanes;

/// A guess at the bytes of code for each jump, and for each read of the pool. One that is high only costs a reallocation.
const BYTES_PER_REFERENCE: usize = 32;

pub(super) struct Assembler {
    code: Vec<u8>,
    labels: LabelRegistry,
    pool: Vec<Lanes>,
    pool_indices: HashMap<PoolKey, u32, ahash::RandomState>,
    references: Vec<Reference>,
    /// Where `rdx` was loaded from, while it is sure to hold the same. See [`Self::load_rdx`].
    rdx_source: Option<Mem>,
    pub listing: Listing,
}

#[derive(PartialEq, Eq)]
struct PoolKey(Lanes);

impl Hash for PoolKey {
    /// Nearly all constants are one word repeated or an arithmetic series, so two lanes tell them apart.
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write_u64(u64::from(self.0[0]) << 32 | u64::from(self.0[1]));
    }
}

/// A 32-bit displacement from the next instruction, which is filled in at the end.
struct Reference {
    displacement_at: usize,
    next_instruction: usize,
    target: Target,
}

enum Target {
    Label(DynamicLabel),
    Pool(u32),
}

/// Up to eight bytes of an instruction, the first of which is lowest.
#[derive(Clone, Copy, Default)]
struct Bytes {
    bits: u64,
    len: usize,
}

impl Bytes {
    #[inline]
    fn push(&mut self, byte: u8) {
        self.bits |= u64::from(byte) << (8 * self.len);
        self.len += 1;
    }

    #[inline]
    fn push_i32(&mut self, value: i32) {
        self.bits |= u64::from(value.cast_unsigned()) << (8 * self.len);
        self.len += 4;
    }
}

impl Assembler {
    pub fn new(expected_size: usize, wants_listing: bool) -> Self {
        let references = expected_size / BYTES_PER_REFERENCE;
        Assembler {
            code: Vec::with_capacity(expected_size),
            labels: LabelRegistry::with_capacity(0, 0, references),
            pool: Vec::with_capacity(references / 4),
            pool_indices: HashMap::with_capacity_and_hasher(references / 4, Default::default()),
            references: Vec::with_capacity(references),
            rdx_source: None,
            listing: Listing::new(wants_listing),
        }
    }

    pub fn constant(&mut self, lanes: Lanes) -> Operand {
        Operand::Pool(*self.pool_indices.entry(PoolKey(lanes)).or_insert_with(|| {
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
        let register = |position: u8| match *operand(position)? {
            Operand::Register(number) => Some(number),
            _ => unreachable!("an operand must be a register"),
        };
        let (reg, rm) = (register(order.reg).unwrap_or(form.extension()), operand(order.rm));
        let (address, high_bits) = rm.map_or((Bytes::default(), 0), |rm| modrm(reg, rm));
        let high_bits = high_bits | (reg >> 3) << 2;
        if form.has(VEX) {
            self.put(vex_opcode(form, high_bits, register(order.vvvv).unwrap_or(0)));
        } else {
            let needs_rex =
                reg >= 4 && form.fields.get(usize::from(order.reg)) == Some(&Field::Reg(Size::Byte));
            self.put(legacy_opcode(form, high_bits, needs_rex));
        }
        self.put(address);
        let after_address = self.code.len();
        match operand(order.trailer) {
            None => {}
            Some(&Operand::Immediate(value)) if form.fields.last() == Some(&Field::Imm32) => {
                self.code.extend_from_slice(&value.to_le_bytes())
            }
            Some(&Operand::Immediate(value)) => self.code.push(value as u8),
            Some(_) => self.code.extend(register(order.trailer).map(|number| number << 4)),
        }
        if let Some(&Operand::Pool(index)) = rm {
            self.refer(after_address - 4, Target::Pool(index));
        }
    }

    /// Writing all eight bytes and taking some back is quicker than a copy of unknown length.
    #[inline(always)]
    fn put(&mut self, Bytes { bits, len }: Bytes) {
        let end = self.code.len() + len;
        self.code.extend_from_slice(&bits.to_le_bytes());
        self.code.truncate(end);
    }

    /// Notes a displacement in the instruction that has just been written.
    fn refer(&mut self, displacement_at: usize, target: Target) {
        self.references.push(Reference { displacement_at, next_instruction: self.code.len(), target });
    }

    /// An instruction that ends with a label's displacement.
    #[inline]
    fn with_label(&mut self, opcode: &[u8], label: DynamicLabel) {
        self.code.extend_from_slice(opcode);
        self.code.extend_from_slice(&[0; 4]);
        self.refer(self.code.len() - 4, Target::Label(label));
    }

    pub fn move_immediate(&mut self, to: Gpr, bits: u32) {
        self.listing.line(|| listing::instruction(MOV, &[to.into(), bits.into()]));
        self.opcode_plus_register(0xB8, to);
        self.code.extend_from_slice(&bits.to_le_bytes());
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
            self.code.push(0x41);
        }
        self.code.push(opcode + number % 8);
    }

    pub fn ret(&mut self) {
        self.listing.line(|| "ret".into());
        self.code.push(0xC3);
    }

    pub fn new_label(&mut self) -> DynamicLabel {
        self.labels.new_dynamic_label()
    }

    pub fn bind(&mut self, label: DynamicLabel) {
        self.rdx_source = None;
        self.listing.heading(|| format!(".L{}:", label.get_id()));
        self.labels.define_dynamic(label, AssemblyOffset(self.code.len())).expect("a label is bound once");
    }

    /// A new label, here.
    pub fn here(&mut self) -> DynamicLabel {
        let label = self.new_label();
        self.bind(label);
        label
    }

    /// Every jump has a 32-bit displacement, so none can be out of range.
    pub fn jump(&mut self, condition: Condition, label: DynamicLabel) {
        let (mnemonic, opcode) = match condition {
            Condition::Always => ("jmp", None),
            Condition::Below => ("jb", Some(0x82)),
            Condition::AboveOrEqual => ("jae", Some(0x83)),
            Condition::Equal => ("je", Some(0x84)),
            Condition::NotEqual => ("jne", Some(0x85)),
            Condition::BelowOrEqual => ("jbe", Some(0x86)),
            Condition::Above => ("ja", Some(0x87)),
            Condition::LessOrEqual => ("jle", Some(0x8E)),
            Condition::Greater => ("jg", Some(0x8F)),
        };
        self.listing.line(|| format!("{mnemonic} .L{}", label.get_id()));
        match opcode {
            None => self.with_label(&[0xE9], label),
            Some(opcode) => self.with_label(&[0x0F, opcode], label),
        }
    }

    /// Puts a label's address in `rax`.
    pub fn address_of(&mut self, label: DynamicLabel) {
        self.listing.line(|| format!("lea rax, [rip+.L{}]", label.get_id()));
        self.with_label(&[0x48, 0x8D, 0x05], label);
    }

    pub fn finish(mut self) -> Generated {
        let mut bytes = self.code;
        let pool_start = bytes.len().next_multiple_of(size_of::<Lanes>());
        for Reference { displacement_at, next_instruction, target } in self.references {
            let target = match target {
                Target::Label(label) => self.labels.resolve_dynamic(label).expect("every label is bound").0,
                Target::Pool(index) => pool_start + size_of::<Lanes>() * index as usize,
            };
            let displacement =
                i32::try_from(target as i64 - next_instruction as i64).expect("the code is under 2 GiB");
            bytes[displacement_at..][..4].copy_from_slice(&displacement.to_le_bytes());
        }
        if !self.pool.is_empty() {
            bytes.resize(pool_start, 0);
            for lanes in &self.pool {
                bytes.extend_from_slice(lanes.map(u32::to_le_bytes).as_flattened());
            }
            self.listing.pool(&self.pool);
        }
        Generated { bytes, listing: self.listing.into_text() }
    }
}

#[inline(never)]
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

/// The VEX prefix and the opcode.
#[inline]
fn vex_opcode(form: &Form, high_bits: u8, vvvv: u8) -> Bytes {
    let mut out = Bytes::default();
    let tail = (!vvvv & 0xF) << 3 | u8::from(form.has(L256)) << 2 | form.prefix();
    if high_bits & 3 == 0 && form.map() == 1 && !form.has(W1) {
        out.push(0xC5);
        out.push((!high_bits & 4) << 5 | tail);
    } else {
        out.push(0xC4);
        out.push(!high_bits << 5 | form.map());
        out.push(u8::from(form.has(W1)) << 7 | tail);
    }
    out.push(form.opcode);
    out
}

/// The prefixes and the opcode of a form without VEX.
#[inline]
fn legacy_opcode(form: &Form, high_bits: u8, needs_rex: bool) -> Bytes {
    let mut out = Bytes::default();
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
    out.push(form.opcode);
    out
}

/// ModRM with its SIB byte and displacement, and the high bits of the index and the base, which go in the prefix.
#[inline]
fn modrm(reg: u8, rm: &Operand) -> (Bytes, u8) {
    /// In place of a base this means that a SIB byte follows, and in place of an index that there is none.
    const ESCAPE: u8 = 4;
    /// With no displacement, this base means none at all, or `rip` if there is no SIB byte.
    const NO_BASE: u8 = 5;
    let byte = |high: u8, middle: u8, low: u8| high << 6 | (middle & 7) << 3 | low & 7;
    let mut out = Bytes::default();
    let Mem { base, index, displacement } = match *rm {
        Operand::Register(number) => {
            out.push(byte(3, reg, number));
            return (out, number >> 3);
        }
        Operand::Memory(mem) => mem,
        Operand::Immediate(_) => unreachable!("an immediate is no register or address"),
        Operand::Pool(_) => {
            out.push(byte(0, reg, NO_BASE));
            out.push_i32(0);
            return (out, 0);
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
    (out, index.map_or(0, |(index, _)| index >> 3) << 1 | base.map_or(0, |base| base.0 >> 3))
}
