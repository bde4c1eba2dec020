//! Where each channel of a format lies, read from the format's name while the crate compiles.

/// What a channel holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Component {
    /// Red.
    Red,
    /// Green.
    Green,
    /// Blue.
    Blue,
    /// Alpha.
    Alpha,
    /// Loads as red, green and blue, and stores their Rec. 709 luma.
    Gray,
    /// Depth.
    Depth,
    /// Stencil.
    Stencil,
    /// An exponent that the other channels share.
    Exponent,
}

/// How a channel's bits stand for a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Numeric {
    /// Even steps from 0 to 1.
    Unorm,
    /// Even steps from −1 to 1.
    Snorm,
    /// An unsigned integer, which loads as a float.
    Uscaled,
    /// A signed integer, which loads as a float.
    Sscaled,
    /// An unsigned integer.
    Uint,
    /// A signed integer.
    Sint,
    /// An IEEE float of 16 or 32 bits.
    Float,
    /// A float with no sign, or a mantissa beside a shared exponent.
    Ufloat,
    /// Steps from 0 to 1 along the sRGB curve. Alpha beside it is [`Unorm`](Self::Unorm).
    Srgb,
}

/// One field of a pixel. None straddles two 32-bit words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Channel {
    component: Component,
    numeric: Numeric,
    offset: u8,
    bits: u8,
}

impl Channel {
    /// What it holds.
    #[inline]
    pub fn component(self) -> Component {
        self.component
    }

    /// How it holds it.
    #[inline]
    pub fn numeric(self) -> Numeric {
        self.numeric
    }

    /// Its lowest bit, with the pixel read as one little-endian number.
    #[inline]
    pub fn offset(self) -> u32 {
        self.offset.into()
    }

    /// Its width.
    #[inline]
    pub fn bits(self) -> u32 {
        self.bits.into()
    }

    /// Which of the pixel's words it is in.
    pub(super) fn word(self) -> usize {
        usize::from(self.offset / 32)
    }

    /// Its lowest bit within that word.
    pub(super) fn shift(self) -> u32 {
        self.offset() % 32
    }

    /// All ones, as wide as it is.
    pub(super) fn ones(self) -> u32 {
        u32::MAX >> (32 - self.bits())
    }

    /// Its bits within its word.
    pub(super) fn mask(self) -> u32 {
        self.ones() << self.shift()
    }
}

pub(super) struct Layout {
    pub name: &'static str,
    pub size: u32,
    pub numeric: Numeric,
    channels: [Channel; 4],
    count: usize,
}

impl Layout {
    #[inline]
    pub fn channels(&self) -> &[Channel] {
        &self.channels[..self.count]
    }

    /// A name lists fields, such as `R5G6B5`, then their numeric format. They run up from bit 0, or down from
    /// the top if the name ends in `PACK` and a size.
    pub const fn parse(name: &'static str) -> Layout {
        let blank = Channel { component: Component::Red, numeric: Numeric::Unorm, offset: 0, bits: 0 };
        let mut layout = Layout { name, size: 0, numeric: Numeric::Unorm, channels: [blank; 4], count: 0 };
        let (mut rest, mut total_bits) = (name.as_bytes(), 0);
        while let [letter, after @ ..] = rest {
            let bits;
            (bits, rest) = leading_number(after);
            if bits > 0 && !matches!(letter, b'X' | b'K') {
                layout.push(*letter, total_bits, bits, next_numeric(rest));
            }
            if *letter == b'K' {
                layout.reverse(bits);
            } else {
                total_bits += bits;
            }
        }
        layout.size = total_bits as u32 / 8;
        layout.numeric = next_numeric(name.as_bytes());
        match (layout.count, layout.channels[0].component) {
            (1, Component::Green) => layout.channels[0].component = Component::Gray,
            (_, Component::Depth) => layout.size = layout.size.next_power_of_two(),
            _ => {}
        }
        layout
    }

    const fn push(&mut self, letter: u8, offset: u8, bits: u8, numeric: Numeric) {
        let (component, numeric) = match (letter, numeric) {
            (b'R', _) => (Component::Red, numeric),
            (b'G', _) => (Component::Green, numeric),
            (b'B', _) => (Component::Blue, numeric),
            (b'A', Numeric::Srgb) => (Component::Alpha, Numeric::Unorm),
            (b'A', _) => (Component::Alpha, numeric),
            (b'D', _) => (Component::Depth, numeric),
            (b'S', _) => (Component::Stencil, numeric),
            (b'E', _) => (Component::Exponent, Numeric::Uint),
            _ => panic!("a format's name has an unknown component"),
        };
        self.channels[self.count] = Channel { component, numeric, offset, bits };
        self.count += 1;
    }

    const fn reverse(&mut self, total_bits: u8) {
        let mut i = 0;
        while i < self.count {
            let channel = &mut self.channels[i];
            channel.offset = total_bits - channel.offset - channel.bits;
            i += 1;
        }
    }
}

/// The number that `text` starts with, or zero, and what follows it.
const fn leading_number(mut text: &[u8]) -> (u8, &[u8]) {
    let mut number = 0;
    while let [digit @ b'0'..=b'9', rest @ ..] = text {
        (number, text) = (10 * number + (*digit - b'0'), rest);
    }
    (number, text)
}

/// The first numeric format that `text` names.
const fn next_numeric(text: &[u8]) -> Numeric {
    match text {
        [b'_', b'U', b'N', ..] => Numeric::Unorm,
        [b'_', b'S', b'N', ..] => Numeric::Snorm,
        [b'_', b'U', b'S', ..] => Numeric::Uscaled,
        [b'_', b'S', b'S', ..] => Numeric::Sscaled,
        [b'_', b'U', b'I', ..] => Numeric::Uint,
        [b'_', b'S', b'I', ..] => Numeric::Sint,
        [b'_', b'U', b'F', ..] => Numeric::Ufloat,
        [b'_', b'S', b'F', ..] => Numeric::Float,
        [b'_', b'S', b'R', ..] => Numeric::Srgb,
        [_, rest @ ..] => next_numeric(rest),
        [] => panic!("a format's name lacks a numeric format"),
    }
}
