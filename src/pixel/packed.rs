//! Moves whole pixels between memory, their stored bits and their values.

use super::codec::{encode_shared_exponent, shared_exponent_unit};
use super::color::{Color, Texel};
use super::format::Format;
use super::layout::{Channel, Component, Numeric};
use crate::builder::{Memory, Place, U32};

/// A pixel as it is stored.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Packed<'b> {
    format: Format,
    words: [U32<'b>; 4],
}

impl Format {
    /// Loads and decodes a pixel.
    #[track_caller]
    pub fn load(self, place: Place<'_>) -> Texel<'_> {
        self.load_packed(place).decode()
    }

    /// Loads and decodes pixel `index` of an array.
    #[track_caller]
    pub fn gather<'b>(self, pixels: Memory<'b>, index: U32<'b>) -> Texel<'b> {
        self.load(pixels.index(index, self.size()))
    }

    /// [Encodes](Self::encode) and stores a pixel.
    #[track_caller]
    pub fn store<'b>(self, place: Place<'b>, texel: Texel<'b>) {
        self.encode(texel).store(place);
    }

    /// Loads a pixel as floats. An integer format's values are converted.
    #[track_caller]
    pub fn load_color(self, place: Place<'_>) -> Color<'_> {
        let texel = self.load(place);
        match self.numeric() {
            Numeric::Uint => Color::from_array(texel.map(U32::to_f32)),
            Numeric::Sint => Color::from_array(texel.map(|x| x.as_i32().to_f32())),
            _ => Color::from_texel(texel),
        }
    }

    /// Stores a pixel from floats. An integer format takes them as Rust's `as` does.
    #[track_caller]
    pub fn store_color<'b>(self, place: Place<'b>, color: Color<'b>) {
        let _call = place.builder().blame_caller();
        let texel = match self.numeric() {
            Numeric::Uint => color.to_array().map(|x| x.saturate_to_u32()),
            Numeric::Sint => color.to_array().map(|x| x.saturate_to_i32().as_u32()),
            _ => color.to_texel(),
        };
        self.store(place, texel);
    }

    /// Limits a colour to a normalized format's range, as Vulkan does before blending, and makes a NaN zero.
    /// Other formats leave the colour unchanged.
    #[track_caller]
    pub fn clamp(self, color: Color<'_>) -> Color<'_> {
        let _call = color.a.builder().blame_caller();
        match self.numeric() {
            Numeric::Unorm | Numeric::Srgb => color.map(|x| x.clamp(0.0, 1.0)),
            // Clamping alone would make a NaN -1.
            Numeric::Snorm => color.map(|x| x.eq(x).select(x, 0.0).clamp(-1.0, 1.0)),
            _ => color,
        }
    }

    /// Loads a pixel's bits, and no byte beyond it.
    #[track_caller]
    pub fn load_packed(self, place: Place<'_>) -> Packed<'_> {
        let _call = place.builder().blame_caller();
        let load = |offset: u32| {
            let place = place.offset(offset);
            match self.size() - offset {
                1 => place.load8(),
                2 => place.load16(),
                3 => place.load16().pack(place.offset(2).load8(), 16),
                _ => place.load32(),
            }
        };
        let mut words = [load(0); 4];
        for (i, word) in (0..).zip(&mut words).take(self.word_count()).skip(1) {
            *word = load(4 * i);
        }
        Packed { format: self, words }
    }

    /// The nearest pixel to `texel`. Values out of range are clamped, and fixed point takes NaN as zero.
    ///
    /// Padding is zero, and so is the stencil of a format that also has depth.
    #[track_caller]
    pub fn encode(self, texel: Texel<'_>) -> Packed<'_> {
        let _call = texel[0].builder().blame_caller();
        let color = Color::from_texel(texel);
        let shared = self.has(Component::Exponent).then(|| encode_shared_exponent(color.rgb()));
        let mut words = [texel[0].builder().u32(0); 4];
        // The lowest field of a word needs no shift, so each of the others can be packed onto it.
        let mut channels: smallvec::SmallVec<[Channel; 4]> = self.channels().into();
        channels.sort_by_key(|channel| channel.offset());
        for channel in channels {
            let field = match (self.slot(channel), shared) {
                (Some(slot), Some((mantissas, _))) => mantissas[slot],
                (None, Some((_, exponent))) => exponent,
                _ if channel.component() == Component::Gray => channel.encode(color.luma().as_u32()),
                (Some(slot), None) => channel.encode(texel[slot]),
                (None, None) => continue,
            };
            words[channel.word()] = words[channel.word()].pack(field, channel.shift());
        }
        Packed { format: self, words }
    }

    fn word_count(self) -> usize {
        self.size().div_ceil(4) as usize
    }

    /// Where a channel appears in a texel.
    fn slot(self, channel: Channel) -> Option<usize> {
        match channel.component() {
            Component::Red | Component::Gray | Component::Depth => Some(0),
            Component::Green => Some(1),
            Component::Blue => Some(2),
            Component::Alpha => Some(3),
            Component::Stencil => (!self.has(Component::Depth)).then_some(0),
            Component::Exponent => None,
        }
    }
}

impl<'b> Packed<'b> {
    /// A pixel from its words, lowest first. Bits beyond the format's size are ignored.
    pub fn from_words(format: Format, words: [U32<'b>; 4]) -> Self {
        Packed { format, words }
    }

    /// Its words, lowest first: as many as it takes to hold the format.
    pub fn words(&self) -> &[U32<'b>] {
        &self.words[..self.format.word_count()]
    }

    /// Its values.
    #[track_caller]
    pub fn decode(self) -> Texel<'b> {
        let _call = self.words[0].builder().blame_caller();
        let (b, format) = (self.words[0].builder(), self.format);
        let one = if format.is_integer() { 1 } else { 1f32.to_bits() };
        let mut texel = [0, 0, 0, one].map(|bits| b.u32(bits));
        let unit =
            format.has(Component::Exponent).then(|| shared_exponent_unit(self.field(Component::Exponent)));
        for &channel in format.channels() {
            let Some(slot) = format.slot(channel) else { continue };
            let word = self.words[channel.word()];
            texel[slot] = match unit {
                Some(unit) => (channel.unsigned(word).to_f32() * unit).as_u32(),
                None => channel.decode(word),
            };
            if channel.component() == Component::Gray {
                (texel[1], texel[2]) = (texel[0], texel[0]);
            }
        }
        texel
    }

    /// Stores it, and no byte beyond it.
    #[track_caller]
    pub fn store(self, place: Place<'b>) {
        for (offset, &word) in (0..).step_by(4).zip(self.words()) {
            let place = place.offset(offset);
            match self.format.size() - offset {
                1 => place.store8(word),
                2 => place.store16(word),
                3 => {
                    place.store16(word);
                    place.offset(2).store8(word >> 16);
                }
                _ => place.store32(word),
            }
        }
    }

    /// A channel's stored bits, as an unsigned integer. It is zero if the format has no such channel.
    #[track_caller]
    pub fn field(self, component: Component) -> U32<'b> {
        let _call = self.words[0].builder().blame_caller();
        match self.format.channel(component) {
            Some(channel) => channel.unsigned(self.words[channel.word()]),
            None => self.words[0].builder().u32(0),
        }
    }

    /// Replaces a channel with the low bits of `field`, if the format has it.
    #[track_caller]
    pub fn with_field(mut self, component: Component, field: U32<'b>) -> Self {
        let _call = field.builder().blame_caller();
        if let Some(channel) = self.format.channel(component) {
            let word = &mut self.words[channel.word()];
            let field = if channel.shift() + channel.bits() == 32 { field } else { field & channel.ones() };
            *word = word.bit_clear(channel.mask()).pack(field, channel.shift());
        }
        self
    }

    /// Applies a write mask: this pixel's channels where `is_written`, and those of `old` elsewhere.
    #[track_caller]
    pub fn merge(mut self, old: Packed<'b>, is_written: impl Fn(Component) -> bool) -> Self {
        let _call = self.words[0].builder().blame_caller();
        let mut kept = [0; 4];
        for channel in self.format.channels().iter().filter(|channel| !is_written(channel.component())) {
            kept[channel.word()] |= channel.mask();
        }
        for ((word, old), kept) in self.words.iter_mut().zip(old.words).zip(kept) {
            *word = word.builder().u32(kept).select_bits(old, *word);
        }
        self
    }
}
