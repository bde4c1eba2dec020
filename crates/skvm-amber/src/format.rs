//! Vulkan's image formats, read from their names.
//!
//! Expectations decode texels here and not with `skvm::pixel`. Otherwise a mistake in that module would affect both
//! the result and its check, and go unnoticed.

use crate::number::{Kind, ScalarField};

/// How a channel's number maps to its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scale {
    None,
    Normalized,
    Srgb,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Channel {
    /// One of `RGBADSX`.
    pub name: char,
    pub field: ScalarField,
    pub scale: Scale,
}

impl Channel {
    /// The value that a shader would read from `texel`.
    pub fn value(&self, texel: &[u8]) -> f64 {
        let number = self.field.read(texel).to_f64();
        let magnitude_bits = self.field.bits - u32::from(self.field.kind == Kind::Signed);
        let unit = (number / ((1u128 << magnitude_bits) - 1) as f64).max(-1.0);
        match self.scale {
            Scale::None => number,
            Scale::Srgb if self.name != 'A' && unit <= 0.04045 => unit / 12.92,
            Scale::Srgb if self.name != 'A' => libm::pow((unit + 0.055) / 1.055, 2.4),
            Scale::Normalized | Scale::Srgb => unit,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Format {
    /// Vulkan's name, without `VK_FORMAT_`.
    pub name: String,
    pub channels: Vec<Channel>,
    /// Whether the channels share one integer, the first in its highest bits.
    pub packed: bool,
}

impl Format {
    /// Reads a name such as `R8G8_SNORM`, `D24_UNORM_S8_UINT` or `R5G6B5_UNORM_PACK16`.
    pub fn parse(name: &str) -> Option<Format> {
        let (body, pack_bits) = match name.split_once("_PACK") {
            Some((body, bits @ ("8" | "16" | "32"))) => (body, bits.parse::<usize>().ok()),
            _ => (name, None),
        };
        let mut channels = Vec::new();
        // Channels whose numeric format comes later in the name.
        let mut untyped = Vec::new();
        let mut bit_offset = 0;
        for part in body.split('_') {
            let Some((kind, scale)) = numeric_format(part) else {
                untyped.extend(channel_widths(part)?);
                continue;
            };
            for (name, bits) in untyped.drain(..) {
                channels.push(Channel { name, field: ScalarField { kind, bits, bit_offset }, scale });
                bit_offset += bits as usize;
            }
        }
        if let Some(pack_bits) = pack_bits {
            if bit_offset != pack_bits {
                return None;
            }
            for Channel { field, .. } in &mut channels {
                field.bit_offset = pack_bits - field.bit_offset - field.bits as usize;
            }
        }
        let packed = pack_bits.is_some();
        let valid = untyped.is_empty()
            && (1..=4).contains(&channels.len())
            && channels.iter().all(|channel| is_readable(channel.field, packed));
        valid.then(|| Format { name: name.to_owned(), channels, packed })
    }

    /// A texel as 8-bit RGBA, for a picture. Depth is shown as grey.
    pub fn to_rgba8(&self, texel: &[u8]) -> [u8; 4] {
        let mut rgba = [0, 0, 0, u8::MAX];
        for &channel in &self.channels {
            let scale = if channel.scale == Scale::Srgb { Scale::Normalized } else { channel.scale };
            let byte = (Channel { scale, ..channel }.value(texel) * 255.0).round() as u8;
            match "RGBA".find(channel.name) {
                Some(index) => rgba[index] = byte,
                None if channel.name == 'D' => rgba[..3].fill(byte),
                None => {}
            }
        }
        rgba
    }

    /// The format of `count` numbers like `field`, in RGBA order.
    pub fn of_vector(field: ScalarField, count: usize) -> Option<Format> {
        let channels: String =
            "RGBA".chars().take(count).map(|name| format!("{name}{}", field.bits)).collect();
        let numeric = match field.kind {
            Kind::Unsigned => "UINT",
            Kind::Signed => "SINT",
            Kind::Float => "SFLOAT",
        };
        Format::parse(&format!("{channels}_{numeric}"))
    }

    pub fn texel_bytes(&self) -> usize {
        let bytes = self.channels.iter().map(|channel| channel.field.bits as usize).sum::<usize>() / 8;
        // Stencil beside depth is padded, as it is in the library's attachments.
        if self.channels.iter().any(|channel| channel.name == 'S') {
            bytes.next_power_of_two()
        } else {
            bytes
        }
    }

    /// The numbers that a script gives for one texel.
    pub fn fields(&self) -> Vec<ScalarField> {
        if self.packed {
            vec![ScalarField::new(Kind::Unsigned, 8 * self.texel_bytes() as u32)]
        } else {
            self.channels.iter().map(|channel| channel.field).collect()
        }
    }
}

fn numeric_format(word: &str) -> Option<(Kind, Scale)> {
    Some(match word {
        "UNORM" => (Kind::Unsigned, Scale::Normalized),
        "SNORM" => (Kind::Signed, Scale::Normalized),
        "SRGB" => (Kind::Unsigned, Scale::Srgb),
        "UINT" | "USCALED" => (Kind::Unsigned, Scale::None),
        "SINT" | "SSCALED" => (Kind::Signed, Scale::None),
        "UFLOAT" | "SFLOAT" => (Kind::Float, Scale::None),
        _ => return None,
    })
}

/// `R5G6B5` is `[('R', 5), ('G', 6), ('B', 5)]`.
fn channel_widths(part: &str) -> Option<Vec<(char, u32)>> {
    let is_name = |c| "RGBADSX".contains(c);
    let widths = part.strip_prefix(is_name)?.split(is_name);
    let names = part.chars().filter(|&c| is_name(c));
    names.zip(widths).map(|(name, bits)| Some((name, bits.parse::<u8>().ok()?.into()))).collect()
}

fn is_readable(field: ScalarField, packed: bool) -> bool {
    match (field.kind, packed) {
        (Kind::Float, true) => matches!(field.bits, 10 | 11),
        (Kind::Float, false) => matches!(field.bits, 16 | 32 | 64),
        (_, true) => field.bits > 0,
        (_, false) => matches!(field.bits, 8 | 16 | 24 | 32 | 64),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode(name: &str, texel: &[u8]) -> Vec<(char, f64)> {
        let format = Format::parse(name).unwrap();
        assert_eq!(format.texel_bytes(), texel.len());
        format.channels.iter().map(|channel| (channel.name, channel.value(texel))).collect()
    }

    #[test]
    fn texels_decode_as_the_name_says() {
        assert_eq!(decode("R8G8_SNORM", &[0x80, 0x7f]), [('R', -1.0), ('G', 1.0)]);
        assert_eq!(decode("R5G6B5_UNORM_PACK16", &[0x00, 0xf8]), [('R', 1.0), ('G', 0.0), ('B', 0.0)]);
        assert_eq!(decode("D24_UNORM_S8_UINT", &[255, 255, 255, 7]), [('D', 1.0), ('S', 7.0)]);
        let texel = (0x200u32 << 22 | 0x380 << 11 | 0x3c0).to_le_bytes();
        assert_eq!(decode("B10G11R11_UFLOAT_PACK32", &texel), [('B', 2.0), ('G', 0.5), ('R', 1.0)]);
        assert!((decode("R8_SRGB", &[188])[0].1 - 0.5029).abs() < 1e-4);
    }

    #[test]
    fn other_names_are_refused() {
        for name in ["", "R8", "UNORM", "R7_UINT", "R8_SFLOAT", "R8G8_UNORM_PACK32", "R0_UINT", "RG8_UINT"] {
            assert_eq!(Format::parse(name), None, "{name}");
        }
    }
}
