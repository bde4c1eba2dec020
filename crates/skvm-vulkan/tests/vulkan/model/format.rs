//! A format's layout and meaning, read from its name as the specification's chapter on formats says to.

use ash::vk;

use super::random::Random;

/// The type in which a shader sees a format.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Float,
    Uint,
    Sint,
}

impl Kind {
    pub const ALL: [Kind; 3] = [Kind::Float, Kind::Uint, Kind::Sint];

    pub fn wgsl(self) -> &'static str {
        ["f32", "u32", "i32"][self as usize]
    }

    pub fn values(self, bits: [u32; 4]) -> [f64; 4] {
        bits.map(|bits| match self {
            Kind::Float => f32::from_bits(bits).into(),
            Kind::Uint => bits.into(),
            Kind::Sint => (bits as i32).into(),
        })
    }

    pub fn bits(self, values: [f64; 4]) -> [u32; 4] {
        values.map(|value| match self {
            Kind::Float => (value as f32).to_bits(),
            Kind::Uint => value as u32,
            Kind::Sint => value as i32 as u32,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Numeric {
    Unorm,
    Snorm,
    Uscaled,
    Sscaled,
    Uint,
    Sint,
    Ufloat,
    Sfloat,
    Srgb,
}

#[derive(Clone, Copy, Debug)]
pub struct Channel {
    /// R, G, B, A, D for depth, S for stencil, E for a shared exponent, or X for padding.
    pub letter: char,
    pub shift: u32,
    pub bits: u32,
    pub numeric: Numeric,
}

#[derive(Clone, Debug)]
pub struct Format {
    pub raw: vk::Format,
    pub name: String,
    /// The bytes in a texel, or in a compressed block.
    pub size: usize,
    /// A compressed format has none.
    pub channels: Vec<Channel>,
}

impl Format {
    /// Every format that the model knows: those of Vulkan 1.0 up to BC7, less the 64-bit ones, and the later 4444.
    pub fn all() -> impl Iterator<Item = Format> {
        let core = (1..=vk::Format::BC7_SRGB_BLOCK.as_raw()).map(vk::Format::from_raw);
        let all = core.chain([vk::Format::A4R4G4B4_UNORM_PACK16, vk::Format::A4B4G4R4_UNORM_PACK16]);
        all.map(Format::of).filter(|format| !format.name.starts_with("R64"))
    }

    pub fn of(raw: vk::Format) -> Format {
        let name = format!("{raw:?}");
        if name.starts_with("BC") {
            let size = if name.starts_with("BC1") || name.starts_with("BC4") { 8 } else { 16 };
            return Format { raw, name, size, channels: Vec::new() };
        }

        // A numeric format applies to the components that are named just before it.
        let (mut channels, mut pending) = (Vec::new(), String::new());
        for word in name.split('_').filter(|word| !word.starts_with("PACK")) {
            match numeric(word) {
                Some(numeric) => channels.extend(components(&std::mem::take(&mut pending), numeric)),
                None => pending += word,
            }
        }
        // A packed format names its components from the highest bits down, and any other from the first byte up.
        if name.contains("PACK") {
            channels.reverse();
        }
        let mut total = 0;
        for channel in &mut channels {
            channel.shift = total;
            total += channel.bits;
        }
        Format { raw, name, size: total as usize / 8, channels }
    }

    pub fn is_compressed(&self) -> bool {
        self.channels.is_empty()
    }

    pub fn block_side(&self) -> u32 {
        if self.is_compressed() { 4 } else { 1 }
    }

    fn channel(&self, letter: char) -> Option<&Channel> {
        self.channels.iter().find(|channel| channel.letter == letter)
    }

    pub fn each_aspect(&self) -> Vec<vk::ImageAspectFlags> {
        let named = [('D', vk::ImageAspectFlags::DEPTH), ('S', vk::ImageAspectFlags::STENCIL)];
        let found = Vec::from_iter(
            named.iter().filter_map(|&(letter, aspect)| self.channel(letter).and(Some(aspect))),
        );
        if found.is_empty() { vec![vk::ImageAspectFlags::COLOR] } else { found }
    }

    pub fn aspects(&self) -> vk::ImageAspectFlags {
        self.each_aspect().into_iter().fold(vk::ImageAspectFlags::empty(), |all, aspect| all | aspect)
    }

    pub fn is_color(&self) -> bool {
        self.aspects() == vk::ImageAspectFlags::COLOR
    }

    /// The format in which one aspect is copied to and from a buffer.
    pub fn aspect(&self, aspect: vk::ImageAspectFlags) -> Format {
        Format::of(match (aspect, self.channel('D').map(|depth| depth.bits)) {
            (vk::ImageAspectFlags::COLOR, _) => return self.clone(),
            (vk::ImageAspectFlags::STENCIL, _) => vk::Format::S8_UINT,
            (_, Some(16)) => vk::Format::D16_UNORM,
            (_, Some(24)) => vk::Format::X8_D24_UNORM_PACK32,
            _ => vk::Format::D32_SFLOAT,
        })
    }

    pub fn kind(&self) -> Kind {
        match self.channels.first().map(|channel| channel.numeric) {
            Some(Numeric::Uint) => Kind::Uint,
            Some(Numeric::Sint) => Kind::Sint,
            _ => Kind::Float,
        }
    }

    /// The channel that a shader sees as each of its four components.
    pub fn components(&self) -> [Option<&Channel>; 4] {
        ["RDS", "G", "B", "A"].map(|letters| letters.chars().find_map(|letter| self.channel(letter)))
    }

    /// What a shader reads from a texel. Missing components are 0, 0, 0 and 1.
    pub fn decode(&self, texel: &[u8]) -> [f64; 4] {
        let bits = texel.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
        let field = |channel: &Channel| (bits >> channel.shift) as u32 & channel.mask();
        let value = |channel: &Channel| match self.channel('E') {
            Some(exponent) => f64::from(field(channel)) * 2f64.powi(field(exponent) as i32 - 15 - 9),
            None => channel.decode(field(channel)),
        };
        let components = self.components();
        [0, 1, 2, 3].map(|index| components[index].map_or(f64::from(index == 3), value))
    }

    pub fn decode_all(&self, texels: &[u8]) -> Vec<[f64; 4]> {
        texels.chunks(self.size).map(|texel| self.decode(texel)).collect()
    }

    /// Texels that hold ordinary numbers. The first have each channel at an end of its range, and the rest are random.
    pub fn texels(&self, count: usize, seed: u64) -> Vec<u8> {
        let mut random = Random(seed);
        let mut texels = Vec::new();
        for index in 0..count {
            let mut bits = 0u128;
            for channel in self.channels.iter().filter(|channel| channel.letter != 'X') {
                let top = channel.mask() / 2;
                let mut field = [0, channel.mask(), top, top + 1].get(index).copied();
                while !field.is_some_and(|field| self.channel('E').is_some() || channel.is_ordinary(field)) {
                    field = Some(random.word() & channel.mask());
                }
                bits |= u128::from(field.unwrap()) << channel.shift;
            }
            texels.extend(&bits.to_le_bytes()[..self.size]);
        }
        texels
    }

    /// Checks texels that a shader read. They may be off by `steps` of their channel, or of 8 bits if that is finer.
    #[track_caller]
    pub fn assert_read(&self, found: &[[f64; 4]], wanted: &[[f64; 4]], steps: f64) {
        self.assert_within(found, wanted, |channel, value| steps * channel.step(value, channel.bits.max(8)));
    }

    /// Checks what an image holds once `written` has been stored in it, to within `steps` of each channel.
    #[track_caller]
    pub fn assert_stored(&self, found: &[[f64; 4]], written: &[[f64; 4]], steps: f64) {
        let components = self.components();
        let kept = |values: &[f64; 4]| {
            [0, 1, 2, 3].map(|i| components[i].map_or(f64::from(i == 3), |channel| channel.clamp(values[i])))
        };
        let wanted = Vec::from_iter(written.iter().map(kept));
        self.assert_within(found, &wanted, |channel, value| steps * channel.step(value, channel.bits));
    }

    #[track_caller]
    fn assert_within(
        &self,
        found: &[[f64; 4]],
        wanted: &[[f64; 4]],
        tolerance: impl Fn(&Channel, f64) -> f64,
    ) {
        assert_eq!(found.len(), wanted.len());
        // Vulkan defines only the first component of a depth or a stencil.
        let components = &self.components()[..if self.is_color() { 4 } else { 1 }];
        for (index, (found, wanted)) in found.iter().zip(wanted).enumerate() {
            for (i, channel) in components.iter().enumerate() {
                let allowed = channel.map_or(0.0, |channel| tolerance(channel, wanted[i]));
                let is_near = (found[i] - wanted[i]).abs() <= allowed;
                assert!(is_near, "{}: texel {index} is {found:?}, not {wanted:?}", self.name);
            }
        }
    }
}

impl Channel {
    fn mask(&self) -> u32 {
        u32::MAX >> (32 - self.bits)
    }

    fn is_signed(&self) -> bool {
        matches!(self.numeric, Numeric::Snorm | Numeric::Sscaled | Numeric::Sint | Numeric::Sfloat)
    }

    pub fn is_float(&self) -> bool {
        matches!(self.numeric, Numeric::Ufloat | Numeric::Sfloat)
    }

    fn mantissa_bits(&self) -> u32 {
        match self.bits {
            32 => 23,
            16 => 10,
            9 => 8,
            bits => bits - 5,
        }
    }

    fn decode(&self, field: u32) -> f64 {
        let (unsigned, signed) =
            (f64::from(field), f64::from((field << (32 - self.bits)) as i32 >> (32 - self.bits)));
        match self.numeric {
            Numeric::Uint | Numeric::Uscaled => unsigned,
            Numeric::Sint | Numeric::Sscaled => signed,
            Numeric::Unorm => unsigned / f64::from(self.mask()),
            Numeric::Snorm => (signed / f64::from(self.mask() / 2)).max(-1.0),
            Numeric::Srgb => srgb_to_linear(unsigned / f64::from(self.mask())),
            Numeric::Sfloat if self.bits == 32 => f32::from_bits(field).into(),
            Numeric::Sfloat => half_to_f64(field),
            Numeric::Ufloat => small_float(field, self.mantissa_bits()),
        }
    }

    /// Whether every driver must keep this value: no NaN, infinity, denormal, negative zero or depth beyond 0 to 1.
    fn is_ordinary(&self, field: u32) -> bool {
        let (low, high) = if self.letter == 'D' { (1e-3, 1.0) } else { (1e-3, 1e3) };
        let value = if self.letter == 'D' { self.decode(field) } else { self.decode(field).abs() };
        !self.is_float() || field == 0 || (low..=high).contains(&value)
    }

    /// Limits a value to the range of a fixed-point or unsigned channel.
    pub fn clamp(&self, value: f64) -> f64 {
        match self.numeric {
            Numeric::Sfloat => value,
            Numeric::Ufloat => value.max(0.0),
            _ if self.is_signed() => {
                value.clamp(self.decode(self.mask() / 2 + 1), self.decode(self.mask() / 2))
            }
            _ => value.clamp(0.0, self.decode(self.mask())),
        }
    }

    /// The gap between the numbers near `value` that the channel can hold, given `bits` if it is fixed-point.
    ///
    /// Integers must be exact. No gap is finer than what a few operations on 32-bit floats can keep.
    fn step(&self, value: f64, bits: u32) -> f64 {
        let unit = 1.0 / (2f64.powi(bits as i32 - i32::from(self.is_signed())) - 1.0);
        match self.numeric {
            Numeric::Uint | Numeric::Sint => 0.0,
            Numeric::Uscaled | Numeric::Sscaled => 1.0,
            Numeric::Unorm | Numeric::Snorm => unit.max(2f64.powi(-22)),
            Numeric::Srgb => srgb_to_linear(linear_to_srgb(value) + unit) - value,
            Numeric::Ufloat | Numeric::Sfloat => {
                value.abs().max(2f64.powi(-14)) / 2f64.powi(self.mantissa_bits().min(20) as i32)
            }
        }
    }
}

fn numeric(word: &str) -> Option<Numeric> {
    use Numeric::*;
    let all = [Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Ufloat, Sfloat, Srgb];
    all.into_iter().find(|numeric| format!("{numeric:?}").eq_ignore_ascii_case(word))
}

/// The channels of a name such as `R5G6B5`.
fn components(name: &str, numeric: Numeric) -> Vec<Channel> {
    let widths = name.split(char::is_alphabetic).skip(1).map(|digits| digits.parse().unwrap());
    let channel = |(letter, bits)| {
        let is_linear_alpha = numeric == Numeric::Srgb && letter == 'A';
        Channel { letter, shift: 0, bits, numeric: if is_linear_alpha { Numeric::Unorm } else { numeric } }
    };
    name.chars().filter(|letter| letter.is_alphabetic()).zip(widths).map(channel).collect()
}

/// An unsigned float with five bits of exponent.
fn small_float(field: u32, mantissa_bits: u32) -> f64 {
    let fraction = f64::from(field % (1 << mantissa_bits)) / f64::from(1 << mantissa_bits);
    match field >> mantissa_bits {
        0 => fraction * 2f64.powi(-14),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        exponent => (1.0 + fraction) * 2f64.powi(exponent as i32 - 15),
    }
}

pub fn half_to_f64(bits: u32) -> f64 {
    small_float(bits & 0x7fff, 10) * if bits & 0x8000 == 0 { 1.0 } else { -1.0 }
}

pub fn srgb_to_linear(value: f64) -> f64 {
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

fn linear_to_srgb(value: f64) -> f64 {
    if value <= 0.003_130_8 { value * 12.92 } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 }
}
