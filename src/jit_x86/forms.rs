//! Every x86 instruction form that the back end emits, apart from jumps, pushes and returns.
//!
//! A row gives the mnemonic, the encoding as the Intel manual writes it, and which field holds each operand.

/// A kind of register, or the size of a memory operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Size {
    Byte,
    Word,
    Dword,
    Qword,
    Xmm,
    Ymm,
}

/// Where an operand is encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field {
    /// ModRM.reg
    Reg(Size),
    /// VEX.vvvv
    Vvvv(Size),
    /// ModRM.r/m: a register of the first size, or memory of the second.
    Rm(Size, Size),
    /// ModRM.r/m, which must be a register.
    RmRegister(Size),
    /// ModRM.r/m, which must be memory.
    Memory(Size),
    /// ModRM.r/m, as an address that isn't accessed.
    Address,
    /// ModRM.r/m, as memory with a vector of indices.
    Vsib,
    /// A register in the high nibble of a trailing byte.
    Is4,
    Imm8,
    /// A byte that is sign-extended.
    SignedImm8,
    Imm32,
}

impl Field {
    pub fn takes_general_register(self) -> bool {
        matches!(self, Reg(size) | Vvvv(size) | Rm(size, _) | RmRegister(size) if !matches!(size, Xmm | Ymm))
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Form {
    pub name: &'static str,
    /// The flags below.
    pub encoding: u16,
    pub opcode: u8,
    pub fields: &'static [Field],
    pub operands: OperandOrder,
}

/// Which operand goes in each part of the encoding. A part with none has a position past them all.
#[derive(Clone, Copy, Debug)]
pub(super) struct OperandOrder {
    pub reg: u8,
    pub vvvv: u8,
    pub rm: u8,
    /// What follows the address: an immediate, or an `Is4` register.
    pub trailer: u8,
}

impl OperandOrder {
    const fn of(fields: &[Field]) -> Self {
        let mut order = OperandOrder { reg: u8::MAX, vvvv: u8::MAX, rm: u8::MAX, trailer: u8::MAX };
        let mut position = 0;
        while position < fields.len() {
            *match fields[position] {
                Reg(_) => &mut order.reg,
                Vvvv(_) => &mut order.vvvv,
                Rm(..) | RmRegister(_) | Memory(_) | Address | Vsib => &mut order.rm,
                Is4 | Imm8 | SignedImm8 | Imm32 => &mut order.trailer,
            } = position as u8;
            position += 1;
        }
        order
    }
}

impl Form {
    pub fn has(&self, flag: u16) -> bool {
        self.encoding & flag != 0
    }

    /// The implied prefix: none, 66, F3 or F2.
    pub fn prefix(&self) -> u8 {
        (self.encoding & 3) as u8
    }

    /// The opcode map: none, 0F, 0F38 or 0F3A.
    pub fn map(&self) -> u8 {
        (self.encoding >> 2 & 3) as u8
    }

    /// What ModRM.reg holds if no operand does.
    pub fn extension(&self) -> u8 {
        (self.encoding >> 8 & 7) as u8
    }
}

const P66: u16 = 1;
const PF3: u16 = 2;
const PF2: u16 = 3;
const M0F: u16 = 1 << 2;
const M38: u16 = 2 << 2;
const M3A: u16 = 3 << 2;
pub(super) const VEX: u16 = 1 << 4;
pub(super) const L256: u16 = 1 << 5;
pub(super) const W1: u16 = 1 << 6;
pub(super) const LOCK: u16 = 1 << 7;
/// It writes `rdx`, which is not among its operands.
pub(super) const WRITES_RDX: u16 = 1 << 11;
const V128: u16 = VEX;
const V256: u16 = VEX | L256;

/// The manual's `/digit`.
const fn digit(extension: u16) -> u16 {
    extension << 8
}

use Field::*;
use Size::*;

const Y: Field = Reg(Ymm);
const YV: Field = Vvvv(Ymm);
const YM: Field = Rm(Ymm, Ymm);
const X: Field = Reg(Xmm);
const XV: Field = Vvvv(Xmm);
const XM: Field = Rm(Xmm, Xmm);
const D: Field = Reg(Dword);
const DV: Field = Vvvv(Dword);
const DM: Field = Rm(Dword, Dword);
const Q: Field = Reg(Qword);
const QM: Field = Rm(Qword, Qword);

macro_rules! forms {
    ($($constant:ident $name:literal $encoding:expr, $opcode:literal, $fields:expr;)*) => {
        $(pub(super) const $constant: &Form =
            &Form { name: $name, encoding: $encoding, opcode: $opcode, fields: &$fields, operands: OperandOrder::of(&$fields) };)*

        #[cfg(test)]
        pub(super) const ALL: &[&Form] = &[$($constant),*];
    };
}

forms! {
    VADDPS "vaddps" V256 | M0F, 0x58, [Y, YV, YM];
    VSUBPS "vsubps" V256 | M0F, 0x5C, [Y, YV, YM];
    VMULPS "vmulps" V256 | M0F, 0x59, [Y, YV, YM];
    VDIVPS "vdivps" V256 | M0F, 0x5E, [Y, YV, YM];
    VMINPS "vminps" V256 | M0F, 0x5D, [Y, YV, YM];
    VMAXPS "vmaxps" V256 | M0F, 0x5F, [Y, YV, YM];
    VSQRTPS "vsqrtps" V256 | M0F, 0x51, [Y, YM];
    VROUNDPS "vroundps" V256 | P66 | M3A, 0x08, [Y, YM, Imm8];
    VCMPPS "vcmpps" V256 | M0F, 0xC2, [Y, YV, YM, Imm8];
    VFMADD132PS "vfmadd132ps" V256 | P66 | M38, 0x98, [Y, YV, YM];
    VFMADD213PS "vfmadd213ps" V256 | P66 | M38, 0xA8, [Y, YV, YM];
    VFMADD231PS "vfmadd231ps" V256 | P66 | M38, 0xB8, [Y, YV, YM];
    VFMSUB132PS "vfmsub132ps" V256 | P66 | M38, 0x9A, [Y, YV, YM];
    VFMSUB213PS "vfmsub213ps" V256 | P66 | M38, 0xAA, [Y, YV, YM];
    VFMSUB231PS "vfmsub231ps" V256 | P66 | M38, 0xBA, [Y, YV, YM];
    VFNMADD132PS "vfnmadd132ps" V256 | P66 | M38, 0x9C, [Y, YV, YM];
    VFNMADD213PS "vfnmadd213ps" V256 | P66 | M38, 0xAC, [Y, YV, YM];
    VFNMADD231PS "vfnmadd231ps" V256 | P66 | M38, 0xBC, [Y, YV, YM];

    VADDPD "vaddpd" V256 | P66 | M0F, 0x58, [Y, YV, YM];
    VSUBPD "vsubpd" V256 | P66 | M0F, 0x5C, [Y, YV, YM];
    VMULPD "vmulpd" V256 | P66 | M0F, 0x59, [Y, YV, YM];
    VDIVPD "vdivpd" V256 | P66 | M0F, 0x5E, [Y, YV, YM];
    VSQRTPD "vsqrtpd" V256 | P66 | M0F, 0x51, [Y, YM];
    VROUNDPD "vroundpd" V256 | P66 | M3A, 0x09, [Y, YM, Imm8];
    VCMPPD "vcmppd" V256 | P66 | M0F, 0xC2, [Y, YV, YM, Imm8];
    VFMADD132PD "vfmadd132pd" V256 | P66 | M38 | W1, 0x98, [Y, YV, YM];
    VFMADD213PD "vfmadd213pd" V256 | P66 | M38 | W1, 0xA8, [Y, YV, YM];
    VFMADD231PD "vfmadd231pd" V256 | P66 | M38 | W1, 0xB8, [Y, YV, YM];

    VCVTDQ2PS "vcvtdq2ps" V256 | M0F, 0x5B, [Y, YM];
    VCVTPS2DQ "vcvtps2dq" V256 | P66 | M0F, 0x5B, [Y, YM];
    VCVTTPS2DQ "vcvttps2dq" V256 | PF3 | M0F, 0x5B, [Y, YM];
    VCVTPS2PD "vcvtps2pd" V256 | M0F, 0x5A, [Y, XM];
    VCVTPD2PS "vcvtpd2ps" V256 | P66 | M0F, 0x5A, [X, YM];
    VCVTPH2PS "vcvtph2ps" V256 | P66 | M38, 0x13, [Y, XM];
    VCVTPS2PH "vcvtps2ph" V256 | P66 | M3A, 0x1D, [XM, Y, Imm8];

    VPADDD "vpaddd" V256 | P66 | M0F, 0xFE, [Y, YV, YM];
    VPSUBD "vpsubd" V256 | P66 | M0F, 0xFA, [Y, YV, YM];
    VPMULLD "vpmulld" V256 | P66 | M38, 0x40, [Y, YV, YM];
    VPMULUDQ "vpmuludq" V256 | P66 | M0F, 0xF4, [Y, YV, YM];
    VPMINSD "vpminsd" V256 | P66 | M38, 0x39, [Y, YV, YM];
    VPMAXSD "vpmaxsd" V256 | P66 | M38, 0x3D, [Y, YV, YM];
    VPMINUD "vpminud" V256 | P66 | M38, 0x3B, [Y, YV, YM];
    VPMAXUD "vpmaxud" V256 | P66 | M38, 0x3F, [Y, YV, YM];
    VPCMPEQD "vpcmpeqd" V256 | P66 | M0F, 0x76, [Y, YV, YM];
    VPCMPGTD "vpcmpgtd" V256 | P66 | M0F, 0x66, [Y, YV, YM];
    VPSLLVD "vpsllvd" V256 | P66 | M38, 0x47, [Y, YV, YM];
    VPSRLVD "vpsrlvd" V256 | P66 | M38, 0x45, [Y, YV, YM];
    VPSRAVD "vpsravd" V256 | P66 | M38, 0x46, [Y, YV, YM];
    VPSLLD "vpslld" V256 | P66 | M0F | digit(6), 0x72, [YV, RmRegister(Ymm), Imm8];
    VPSRLD "vpsrld" V256 | P66 | M0F | digit(2), 0x72, [YV, RmRegister(Ymm), Imm8];
    VPSRAD "vpsrad" V256 | P66 | M0F | digit(4), 0x72, [YV, RmRegister(Ymm), Imm8];
    VPSRLQ "vpsrlq" V256 | P66 | M0F | digit(2), 0x73, [YV, RmRegister(Ymm), Imm8];

    VPADDW "vpaddw" V256 | P66 | M0F, 0xFD, [Y, YV, YM];
    VPSUBW "vpsubw" V256 | P66 | M0F, 0xF9, [Y, YV, YM];
    VPMULLW "vpmullw" V256 | P66 | M0F, 0xD5, [Y, YV, YM];
    VPMULHUW "vpmulhuw" V256 | P66 | M0F, 0xE4, [Y, YV, YM];
    VPADDUSW "vpaddusw" V256 | P66 | M0F, 0xDD, [Y, YV, YM];
    VPADDUSB "vpaddusb" V256 | P66 | M0F, 0xDC, [Y, YV, YM];
    VPMINUW "vpminuw" V256 | P66 | M38, 0x3A, [Y, YV, YM];
    VPMAXUW "vpmaxuw" V256 | P66 | M38, 0x3E, [Y, YV, YM];
    VPCMPEQW "vpcmpeqw" V256 | P66 | M0F, 0x75, [Y, YV, YM];
    VPCMPGTW "vpcmpgtw" V256 | P66 | M0F, 0x65, [Y, YV, YM];
    VPSLLW "vpsllw" V256 | P66 | M0F | digit(6), 0x71, [YV, RmRegister(Ymm), Imm8];
    VPSRLW "vpsrlw" V256 | P66 | M0F | digit(2), 0x71, [YV, RmRegister(Ymm), Imm8];
    VPSRAW "vpsraw" V256 | P66 | M0F | digit(4), 0x71, [YV, RmRegister(Ymm), Imm8];

    VPAND "vpand" V256 | P66 | M0F, 0xDB, [Y, YV, YM];
    VPANDN "vpandn" V256 | P66 | M0F, 0xDF, [Y, YV, YM];
    VPOR "vpor" V256 | P66 | M0F, 0xEB, [Y, YV, YM];
    VPXOR "vpxor" V256 | P66 | M0F, 0xEF, [Y, YV, YM];
    VBLENDVPS "vblendvps" V256 | P66 | M3A, 0x4A, [Y, YV, YM, Is4];
    VPBLENDD "vpblendd" V256 | P66 | M3A, 0x02, [Y, YV, YM, Imm8];
    VTESTPS "vtestps" V256 | P66 | M38, 0x0E, [Y, YM];
    VMOVMSKPS "vmovmskps" V256 | M0F, 0x50, [D, RmRegister(Ymm)];

    VPSHUFB "vpshufb" V256 | P66 | M38, 0x00, [Y, YV, YM];
    VSHUFPS "vshufps" V256 | M0F, 0xC6, [Y, YV, YM, Imm8];
    VUNPCKLPS "vunpcklps" V256 | M0F, 0x14, [Y, YV, YM];
    VUNPCKHPS "vunpckhps" V256 | M0F, 0x15, [Y, YV, YM];
    VPERMD "vpermd" V256 | P66 | M38, 0x36, [Y, YV, YM];
    VPERMQ "vpermq" V256 | P66 | M3A | W1, 0x00, [Y, YM, Imm8];
    VINSERTF128 "vinsertf128" V256 | P66 | M3A, 0x18, [Y, YV, XM, Imm8];
    VEXTRACTF128 "vextractf128" V256 | P66 | M3A, 0x19, [XM, Y, Imm8];
    VPBROADCASTD "vpbroadcastd" V256 | P66 | M38, 0x58, [Y, Rm(Xmm, Dword)];
    VPMOVZXBD "vpmovzxbd" V256 | P66 | M38, 0x31, [Y, Rm(Xmm, Qword)];
    VPMOVZXWD "vpmovzxwd" V256 | P66 | M38, 0x33, [Y, XM];
    VPMOVZXDQ "vpmovzxdq" V256 | P66 | M38, 0x35, [Y, XM];
    VPINSRB "vpinsrb" V128 | P66 | M3A, 0x20, [X, XV, Memory(Byte), Imm8];
    VPINSRW "vpinsrw" V128 | P66 | M0F, 0xC4, [X, XV, Memory(Word), Imm8];
    VPINSRD "vpinsrd" V128 | P66 | M3A, 0x22, [X, XV, Memory(Dword), Imm8];

    VMOVUPS "vmovups" V256 | M0F, 0x10, [Y, YM];
    VMOVUPS_STORE "vmovups" V256 | M0F, 0x11, [Memory(Ymm), Y];
    VMOVUPS_128 "vmovups" V128 | M0F, 0x10, [X, Memory(Xmm)];
    VMOVUPS_128_STORE "vmovups" V128 | M0F, 0x11, [Memory(Xmm), X];
    VMOVQ "vmovq" V128 | PF3 | M0F, 0x7E, [X, Memory(Qword)];
    VMOVQ_STORE "vmovq" V128 | P66 | M0F, 0xD6, [Memory(Qword), X];
    VMOVHPS "vmovhps" V128 | M0F, 0x16, [X, XV, Memory(Qword)];
    VMOVD "vmovd" V128 | P66 | M0F, 0x6E, [X, DM];
    VMOVD_STORE "vmovd" V128 | P66 | M0F, 0x7E, [DM, X];
    VPMASKMOVD "vpmaskmovd" V256 | P66 | M38, 0x8C, [Y, YV, Memory(Ymm)];
    VPMASKMOVD_STORE "vpmaskmovd" V256 | P66 | M38, 0x8E, [Memory(Ymm), YV, Y];
    VPGATHERDD "vpgatherdd" V256 | P66 | M38, 0x90, [Y, Vsib, YV];
    VZEROUPPER "vzeroupper" V128 | M0F, 0x77, [];

    MOV "mov" 0, 0x8B, [D, DM];
    MOV_STORE "mov" 0, 0x89, [Memory(Dword), D];
    MOV_STORE_WORD "mov" P66, 0x89, [Memory(Word), Reg(Word)];
    MOV_STORE_BYTE "mov" 0, 0x88, [Memory(Byte), Reg(Byte)];
    MOV_64 "mov" W1, 0x8B, [Q, Memory(Qword)];
    MOV_64_STORE "mov" W1, 0x89, [Memory(Qword), Q];
    MOVSXD "movsxd" W1, 0x63, [Q, DM];
    MOVZX_BYTE "movzx" M0F, 0xB6, [D, Memory(Byte)];
    MOVZX_WORD "movzx" M0F, 0xB7, [D, Memory(Word)];
    PREFETCHT0 "prefetcht0" M0F | digit(1), 0x18, [Memory(Byte)];
    LEA "lea" 0, 0x8D, [D, Address];
    LEA_64 "lea" W1, 0x8D, [Q, Address];

    ADD "add" 0, 0x03, [D, DM];
    SUB "sub" 0, 0x2B, [D, DM];
    AND "and" 0, 0x23, [D, DM];
    OR "or" 0, 0x0B, [D, DM];
    XOR "xor" 0, 0x33, [D, DM];
    CMP "cmp" 0, 0x3B, [D, DM];
    IMUL "imul" M0F, 0xAF, [D, DM];
    ADD_IMM "add" digit(0), 0x81, [DM, Imm32];
    AND_IMM "and" digit(4), 0x81, [DM, Imm32];
    OR_IMM "or" digit(1), 0x81, [DM, Imm32];
    XOR_IMM "xor" digit(6), 0x81, [DM, Imm32];
    CMP_IMM "cmp" digit(7), 0x81, [DM, Imm32];
    IMUL_IMM "imul" 0, 0x69, [D, DM, Imm32];
    ADD_IMM8 "add" digit(0), 0x83, [DM, SignedImm8];
    CMP_IMM8 "cmp" digit(7), 0x83, [DM, SignedImm8];
    CMP_BYTE "cmp" digit(7), 0x80, [Memory(Byte), Imm8];
    SHL "shl" digit(4), 0xC1, [DM, Imm8];
    SHR "shr" digit(5), 0xC1, [DM, Imm8];
    SAR "sar" digit(7), 0xC1, [DM, Imm8];
    SHLX "shlx" V128 | P66 | M38, 0xF7, [D, DM, DV];
    SHRX "shrx" V128 | PF2 | M38, 0xF7, [D, DM, DV];
    SARX "sarx" V128 | PF3 | M38, 0xF7, [D, DM, DV];
    ANDN "andn" V128 | M38, 0xF2, [D, DV, DM];
    BLSR "blsr" V128 | M38 | digit(1), 0xF3, [DV, DM];
    TZCNT "tzcnt" PF3 | M0F, 0xBC, [D, DM];
    MUL "mul" WRITES_RDX | digit(4), 0xF7, [DM];
    DIV "div" WRITES_RDX | digit(6), 0xF7, [DM];
    CMOVE "cmove" M0F, 0x44, [D, DM];
    CMOVA "cmova" M0F, 0x47, [D, DM];
    CMOVBE "cmovbe" M0F, 0x46, [D, DM];
    CMOVG "cmovg" M0F, 0x4F, [D, DM];
    CMOVLE "cmovle" M0F, 0x4E, [D, DM];

    ADD_64 "add" W1, 0x03, [Q, QM];
    AND_64 "and" W1, 0x23, [Q, QM];
    OR_64 "or" W1, 0x0B, [Q, QM];
    XOR_64 "xor" W1, 0x33, [Q, QM];
    CMOVA_64 "cmova" W1 | M0F, 0x47, [Q, QM];
    CMOVBE_64 "cmovbe" W1 | M0F, 0x46, [Q, QM];
    CMOVG_64 "cmovg" W1 | M0F, 0x4F, [Q, QM];
    CMOVLE_64 "cmovle" W1 | M0F, 0x4E, [Q, QM];
    CMP_64 "cmp" W1, 0x3B, [Q, QM];
    ADD_64_IMM "add" W1 | digit(0), 0x81, [QM, Imm32];
    CMP_64_IMM "cmp" W1 | digit(7), 0x81, [QM, Imm32];
    IMUL_64_IMM "imul" W1, 0x69, [Q, QM, Imm32];

    ADD_STORE "add" 0, 0x01, [Memory(Dword), D];
    XCHG "xchg" 0, 0x87, [Memory(Dword), D];
    LOCK_XADD "lock xadd" LOCK | M0F, 0xC1, [Memory(Dword), D];
    LOCK_CMPXCHG "lock cmpxchg" LOCK | M0F, 0xB1, [Memory(Dword), D];
    CMPXCHG "cmpxchg" M0F, 0xB1, [Memory(Dword), D];
    ADD_64_STORE "add" W1, 0x01, [Memory(Qword), Q];
    XCHG_64 "xchg" W1, 0x87, [Memory(Qword), Q];
    LOCK_XADD_64 "lock xadd" LOCK | W1 | M0F, 0xC1, [Memory(Qword), Q];
    LOCK_CMPXCHG_64 "lock cmpxchg" LOCK | W1 | M0F, 0xB1, [Memory(Qword), Q];
    CMPXCHG_64 "cmpxchg" W1 | M0F, 0xB1, [Memory(Qword), Q];
    JMP_INDIRECT "jmp" digit(4), 0xFF, [Memory(Qword)];
}
