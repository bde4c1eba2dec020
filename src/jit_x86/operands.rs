//! What x86 instructions take: registers, addresses, immediates and conditions.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Gpr(pub u8);

pub(super) const RDX: Gpr = Gpr(2);

/// A vector register, at whatever width the form takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Ymm(pub u8);

/// `base + index × scale + displacement`. The index is never `rsp`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Mem {
    pub base: Option<Gpr>,
    /// A register's number, and a scale of 1, 2, 4 or 8.
    pub index: Option<(u8, u8)>,
    pub displacement: i32,
}

impl Gpr {
    pub fn at(self, offset: u32) -> Mem {
        Mem { base: Some(self), index: None, displacement: offset.cast_signed() }
    }
}

impl Mem {
    pub fn plus(self, bytes: i32) -> Mem {
        Mem { displacement: self.displacement + bytes, ..self }
    }

    pub fn indexed(self, register: u8, scale: u32) -> Mem {
        Mem { index: Some((register, scale as u8)), ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub(super) enum Operand {
    Register(u8),
    Memory(Mem),
    /// A vector in the constant pool.
    Pool(u32),
    Immediate(i32),
}

macro_rules! operand_from {
    ($($type:ty => $convert:expr;)*) => {$(
        impl From<$type> for Operand {
            fn from(value: $type) -> Operand {
                $convert(value)
            }
        }
    )*};
}

operand_from! {
    Gpr => |Gpr(number)| Operand::Register(number);
    Ymm => |Ymm(number)| Operand::Register(number);
    Mem => Operand::Memory;
    i32 => Operand::Immediate;
    u32 => |bits: u32| Operand::Immediate(bits.cast_signed());
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Condition {
    Always,
    Equal,
    NotEqual,
    Below,
    AboveOrEqual,
    Above,
    BelowOrEqual,
    Greater,
    LessOrEqual,
}
