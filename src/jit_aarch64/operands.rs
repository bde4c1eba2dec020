//! What instructions take. A value of any of these types can be encoded, and prints as the assembler reads it.

use std::fmt::{self, Display, Formatter};

use dynasmrt::aarch64::encode_logical_immediate_32bit;

use crate::ir::Width;

/// A NEON register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct V(pub u8);

/// A general register, of which an instruction may use only the low word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct X(pub u8);

/// The fields that name registers: destination, first and second source, and a third or a pair's second.
pub(super) fn fields([d, n, m, a]: [u8; 4]) -> u32 {
    u32::from(d) | u32::from(n) << 5 | u32::from(m) << 16 | u32::from(a) << 10
}

/// One word of a NEON register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Element {
    pub register: V,
    pub lane: u8,
}

/// An immediate from `MIN` to `MAX`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Imm<const MIN: u32, const MAX: u32>(u32);

impl<const MIN: u32, const MAX: u32> Imm<MIN, MAX> {
    pub fn new(value: u32) -> Option<Self> {
        (MIN..=MAX).contains(&value).then_some(Imm(value))
    }

    pub fn get(self) -> u32 {
        self.0
    }
}

/// An immediate that is known to fit.
pub(super) fn imm<const MIN: u32, const MAX: u32>(value: u32) -> Imm<MIN, MAX> {
    Imm::new(value).expect("an immediate fits its field")
}

/// A run of ones, rotated and repeated, which is what the logical instructions take.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bitmask {
    value: u32,
    pub bits: u32,
}

impl Bitmask {
    pub fn new(value: u32) -> Option<Self> {
        encode_logical_immediate_32bit(value).map(|bits| Bitmask { value, bits: u32::from(bits) << 10 })
    }
}

/// A word that one instruction can put in every lane.
#[derive(Clone, Copy, Debug)]
pub(super) enum Pattern {
    /// Each byte is all zeros or all ones.
    ByteMask(u32),
    Word {
        byte: u8,
        shift: u32,
    },
    InvertedWord {
        byte: u8,
        shift: u32,
    },
    Halves {
        byte: u8,
        shift: u32,
    },
    /// It has three bits of exponent and four of fraction.
    Float(f32),
}

impl Pattern {
    pub fn new(word: u32) -> Option<Self> {
        let lone_byte = |bits: u32| {
            let shift = bits.trailing_zeros() / 8 * 8 % 32;
            u8::try_from(bits >> shift).ok().map(|byte| (byte, shift))
        };
        if (word & 0x0101_0101) * 0xFF == word {
            Some(Pattern::ByteMask(word))
        } else if let Some((byte, shift)) = lone_byte(word) {
            Some(Pattern::Word { byte, shift })
        } else if let Some((byte, shift)) = lone_byte(!word) {
            Some(Pattern::InvertedWord { byte, shift })
        } else if word >> 16 == word & 0xFFFF {
            lone_byte(word >> 16).map(|(byte, shift)| Pattern::Halves { byte, shift })
        } else {
            matches!(word & 0x7E07_FFFF, 0x4000_0000 | 0x3E00_0000)
                .then(|| Pattern::Float(f32::from_bits(word)))
        }
    }

    pub fn bits(self) -> u32 {
        let (op, mode, byte): (u32, u32, u32) = match self {
            Pattern::ByteMask(word) => (1, 14, (0..4).map(|i| (word >> (8 * i) & 1) * (0x11 << i)).sum()),
            Pattern::Word { byte, shift } => (0, shift / 4, byte.into()),
            Pattern::InvertedWord { byte, shift } => (1, shift / 4, byte.into()),
            Pattern::Halves { byte, shift } => (0, 8 + shift / 4, byte.into()),
            Pattern::Float(value) => (0, 15, value.to_bits() >> 24 & 0x80 | value.to_bits() >> 19 & 0x7F),
        };
        op << 29 | mode << 12 | (byte >> 5) << 16 | (byte & 31) << 5
    }

    pub fn syntax(self, d: V) -> String {
        match self {
            Pattern::ByteMask(word) => format!("movi {d}.2d, #{:#x}", u64::from(word) * 0x1_0000_0001),
            Pattern::Word { byte, shift } => format!("movi {d}.4s, #{byte:#x}, lsl #{shift}"),
            Pattern::InvertedWord { byte, shift } => format!("mvni {d}.4s, #{byte:#x}, lsl #{shift}"),
            Pattern::Halves { byte, shift } => format!("movi {d}.8h, #{byte:#x}, lsl #{shift}"),
            Pattern::Float(value) => format!("fmov {d}.4s, #{value:?}"),
        }
    }
}

/// What the flags say of a comparison. Opposites differ in their lowest bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cond {
    Eq = 0,
    Ne = 1,
    Hs = 2,
    Lo = 3,
    Hi = 8,
    Ls = 9,
    Ge = 10,
    Lt = 11,
    Gt = 12,
    Le = 13,
}

impl Cond {
    /// Opposites are neighbours.
    pub const ALL: [Cond; 10] = {
        use Cond::*;
        [Eq, Ne, Hs, Lo, Hi, Ls, Ge, Lt, Gt, Le]
    };

    pub fn opposite(self) -> Cond {
        Cond::ALL.into_iter().find(|&other| other as u8 == self as u8 ^ 1).unwrap_or(self)
    }
}

/// A register plus any offset. [`Offset`] is the kind that an instruction takes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Address {
    pub base: X,
    pub offset: u32,
}

impl Address {
    pub fn plus(self, bytes: u32) -> Address {
        Address { offset: self.offset + bytes, ..self }
    }
}

impl X {
    pub fn plus(self, offset: u32) -> Address {
        Address { base: self, offset }
    }
}

/// A register plus fewer than `COUNT` units of `SIZE` bytes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Offset<const SIZE: u32, const COUNT: u32 = 4096>(Address);

impl<const SIZE: u32, const COUNT: u32> Offset<SIZE, COUNT> {
    pub fn new(address: Address) -> Option<Self> {
        (address.offset.is_multiple_of(SIZE) && address.offset / SIZE < COUNT).then_some(Offset(address))
    }

    /// The offset's field ends at bit 21, where a pair's has its sign.
    pub fn bits(self) -> u32 {
        let position = if COUNT == 4096 { 10 } else { 15 };
        u32::from(self.0.base.0) << 5 | (self.0.offset / SIZE) << position
    }
}

/// One to four consecutive registers, each of which has one field of some records.
#[derive(Clone, Copy, Debug)]
pub(super) struct Records {
    pub first: V,
    pub fields: u8,
    pub lanes: RecordLanes,
}

/// Which lanes of its registers a structure load or store moves.
#[derive(Clone, Copy, Debug)]
pub(super) enum RecordLanes {
    /// All four, as four records in a row.
    Each,
    /// The low bytes of this one.
    One(u8, Width),
    /// All four, from one record. Only a load can.
    Same,
}

impl Records {
    pub fn register(self, field: usize) -> V {
        V(self.first.0 + field as u8)
    }

    pub fn bits(self) -> u32 {
        let count = u32::from(self.fields - 1);
        let single = 1 << 24 | (count & 1) << 21 | (count >> 1) << 13;
        u32::from(self.first.0)
            | match self.lanes {
                RecordLanes::Each => 0x4000_0800 | [7, 8, 4, 0][count as usize] << 12,
                RecordLanes::One(lane, width) => {
                    single
                        | u32::from(lane >> 1) << 30
                        | u32::from(lane & 1) << 12
                        | width.bytes().ilog2() << 14
                }
                RecordLanes::Same => single | 0x4000_C800,
            }
    }
}

/// The register that a structure load or store takes its address from, and what it then adds to it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cursor {
    pub address: X,
    pub advance: Option<X>,
}

impl Cursor {
    pub fn bits(self) -> u32 {
        fields([0, self.address.0, 0, 0]) | self.advance.map_or(0, |by| 1 << 23 | fields([0, 0, by.0, 0]))
    }
}

impl Display for V {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "v{}", self.0)
    }
}

/// Only the number: the form says how much of it is used.
impl Display for X {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Display for Element {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}.s[{}]", self.register, self.lane)
    }
}

impl<const MIN: u32, const MAX: u32> Display for Imm<MIN, MAX> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "#{}", self.0)
    }
}

impl Display for Bitmask {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "#{:#x}", self.value)
    }
}

impl Display for Cond {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl<const SIZE: u32, const COUNT: u32> Display for Offset<SIZE, COUNT> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            Address { base, offset: 0 } => write!(f, "[x{base}]"),
            Address { base, offset } => write!(f, "[x{base}, #{offset}]"),
        }
    }
}

/// Starts with the end of the mnemonic.
impl Display for Records {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (suffix, shape, index) = match self.lanes {
            RecordLanes::Each => ("", "4s", String::new()),
            RecordLanes::Same => ("r", "4s", String::new()),
            RecordLanes::One(lane, width) => {
                let shape = ["b", "h", "s"][width.bytes().ilog2() as usize];
                ("", shape, format!("[{}]", 4 * u32::from(lane) / width.bytes()))
            }
        };
        let names: Vec<_> =
            (0..self.fields.into()).map(|i| format!("{}.{shape}", self.register(i))).collect();
        write!(f, "{}{suffix} {{{}}}{index}", self.fields, names.join(", "))
    }
}

impl Display for Cursor {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "[x{}]", self.address)?;
        self.advance.map_or(Ok(()), |by| write!(f, ", x{by}"))
    }
}
