//! Block-compressed formats, by the Khronos Data Format Specification.
//!
//! BC1 to BC5 are complete. Of BC6H it knows the mode with one region and untransformed endpoints, and of BC7
//! modes 4, 5 and 6, which have one subset.

use super::format::{Format, half_to_f64, srgb_to_linear};
use super::random::Random;

type Texels = [[f64; 4]; 16];

/// Random blocks in the modes that [`decode`] knows.
pub fn blocks(format: &Format, count: usize, seed: u64) -> Vec<u8> {
    let mut bytes = Random(seed).bytes(count * format.size);
    for (index, block) in bytes.chunks_mut(format.size).enumerate() {
        match &format.name[..3] {
            "BC6" => block[0] = block[0] & !0x1f | 0b00011,
            "BC7" => block[0] = (block[0] | 1) << (4 + index % 3),
            _ => {}
        }
    }
    bytes
}

/// The texels of an image, row by row.
pub fn decode_image(format: &Format, bytes: &[u8], [width, height]: [u32; 2]) -> Vec<[f64; 4]> {
    let blocks = Vec::from_iter(bytes.chunks(format.size).map(|block| decode(format, block)));
    let texel =
        |x: u32, y: u32| blocks[(y / 4 * width.div_ceil(4) + x / 4) as usize][(y % 4 * 4 + x % 4) as usize];
    (0..width * height).map(|index| texel(index % width, index / width)).collect()
}

#[track_caller]
pub fn assert_decoded(format: &Format, found: &[[f64; 4]], wanted: &[[f64; 4]]) {
    assert_eq!(found.len(), wanted.len());
    for (index, (found, wanted)) in found.iter().zip(wanted).enumerate() {
        let is_near = (0..4).all(|i| (found[i] - wanted[i]).abs() <= tolerance(format, wanted[i]));
        assert!(is_near, "{}: texel {index} is {found:?}, not {wanted:?}", format.name);
    }
}

/// How far a decoder may be from [`decode`], which works exactly where decoders commonly round to 8 bits.
fn tolerance(format: &Format, value: f64) -> f64 {
    let steps = match &format.name[..3] {
        "BC6" => return value.abs() / 1000.0,
        "BC7" => 0.5,
        _ => 2.0,
    };
    // The sRGB curve is at most 2.3 times as steep as a line, and a signed channel's steps are twice as wide.
    let is_coarse = format.name.contains("SRGB") || format.name.contains("SNORM");
    steps / 255.0 * if is_coarse { 2.3 } else { 1.0 }
}

fn decode(format: &Format, block: &[u8]) -> Texels {
    let name = format.name.as_str();
    let is_signed = name.contains("SNORM") || name.contains("SFLOAT");
    let with = |mut texels: Texels, component: usize, values: [f64; 16]| {
        texels.iter_mut().zip(values).for_each(|(texel, value)| texel[component] = value);
        texels
    };
    let red = || with([[0.0, 0.0, 0.0, 1.0]; 16], 0, ramp(block, is_signed));
    let texels = match &name[..3] {
        "BC1" if name.contains("RGBA") => colors(block, true),
        "BC1" => with(colors(block, true), 3, [1.0; 16]),
        "BC2" => {
            let mut bits = Bits::new(block);
            with(colors(&block[8..], false), 3, std::array::from_fn(|_| bits.unorm(4)))
        }
        "BC3" => with(colors(&block[8..], false), 3, ramp(block, false)),
        "BC4" => red(),
        "BC5" => with(red(), 1, ramp(&block[8..], is_signed)),
        "BC6" => bc6h(block, is_signed),
        _ => bc7(block),
    };
    let linear = |[r, g, b, a]: [f64; 4]| [srgb_to_linear(r), srgb_to_linear(g), srgb_to_linear(b), a];
    if name.contains("SRGB") { texels.map(linear) } else { texels }
}

/// Reads fields from the lowest bit of a block upward.
struct Bits(u128);

impl Bits {
    fn new(block: &[u8]) -> Self {
        Bits(block.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte)))
    }

    fn take(&mut self, count: u32) -> u32 {
        let field = self.0 as u32 & ((1 << count) - 1);
        self.0 >>= count;
        field
    }

    fn unorm(&mut self, count: u32) -> f64 {
        f64::from(self.take(count)) / f64::from((1 << count) - 1)
    }

    /// The weights out of 64 of BC6H and BC7. The first index is a bit shorter than the others.
    fn weights(&mut self, count: u32) -> [u32; 16] {
        let last = (1 << count) - 1;
        std::array::from_fn(|texel| (self.take(count - u32::from(texel == 0)) * 64 + last / 2) / last)
    }
}

fn mix(from: f64, to: f64, weight: f64) -> f64 {
    from + (to - from) * weight
}

/// The colours of BC1, BC2 and BC3. Only BC1 has the mode with three colours and transparent black.
fn colors(block: &[u8], is_bc1: bool) -> Texels {
    let has_four = !is_bc1 || Bits::new(block).take(16) > Bits::new(&block[2..]).take(16);
    let mut bits = Bits::new(block);
    let [first, second] = [(); 2].map(|()| {
        let [b, g, r] = [5, 6, 5].map(|count| bits.unorm(count));
        [r, g, b, 1.0]
    });
    let between = |weight| [0, 1, 2, 3].map(|i| mix(first[i], second[i], weight));
    let rest = if has_four { [between(1.0 / 3.0), between(2.0 / 3.0)] } else { [between(0.5), [0.0; 4]] };
    std::array::from_fn(|_| [first, second, rest[0], rest[1]][bits.take(2) as usize])
}

/// A channel of BC4 and BC5, or the alpha of BC3.
fn ramp(block: &[u8], is_signed: bool) -> [f64; 16] {
    let value = |byte: u8| if is_signed { f64::from(byte as i8) / 127.0 } else { f64::from(byte) / 255.0 };
    let has_eight = value(block[0]) > value(block[1]);
    let (first, second) = (value(block[0]).max(-1.0), value(block[1]).max(-1.0));
    let mut bits = Bits::new(&block[2..]);
    std::array::from_fn(|_| match bits.take(3) {
        0 => first,
        1 => second,
        index if has_eight => mix(first, second, f64::from(index - 1) / 7.0),
        6 => -f64::from(is_signed),
        7 => 1.0,
        index => mix(first, second, f64::from(index - 1) / 5.0),
    })
}

fn interpolate(from: i32, to: i32, weight: u32) -> i32 {
    (from * (64 - weight as i32) + to * weight as i32 + 32) >> 6
}

fn bc6h(block: &[u8], is_signed: bool) -> Texels {
    let mut bits = Bits::new(block);
    assert_eq!(bits.take(5), 0b00011);
    let unquantize = |field: u32| {
        let (value, greatest, full) =
            if is_signed { ((field << 22) as i32 >> 22, 511, 0x7fff) } else { (field as i32, 1023, 0xffff) };
        value.signum() * if value.abs() >= greatest { full } else { value.abs() * 64 + 32 }
    };
    let [first, second] = [(); 2].map(|()| [(); 3].map(|()| unquantize(bits.take(10))));
    let finish = |value: i32| {
        let magnitude = (value.unsigned_abs() * 31) >> if is_signed { 5 } else { 6 };
        half_to_f64(magnitude) * f64::from(value.signum())
    };
    bits.weights(4).map(|weight| {
        let [r, g, b] = [0, 1, 2].map(|i| finish(interpolate(first[i], second[i], weight)));
        [r, g, b, 1.0]
    })
}

fn bc7(block: &[u8]) -> Texels {
    let mode = block[0].trailing_zeros();
    let mut bits = Bits::new(block);
    bits.take(mode + 1);
    let rotation = if mode == 6 { 0 } else { bits.take(2) as usize };
    let swaps_weights = mode == 4 && bits.take(1) == 1;
    let mut widths = [[5, 5, 5, 6], [7, 7, 7, 8], [7; 4]][mode as usize - 4];
    let mut ends = widths.map(|count| [bits.take(count), bits.take(count)]);
    if mode == 6 {
        let low_bits = [bits.take(1), bits.take(1)];
        ends = ends.map(|pair| [0, 1].map(|end| pair[end] << 1 | low_bits[end]));
        widths = [8; 4];
    }
    let widen =
        |i: usize, end: usize| (ends[i][end] << (8 - widths[i]) | ends[i][end] >> (2 * widths[i] - 8)) as i32;

    let first = bits.weights(if mode == 6 { 4 } else { 2 });
    let second = if mode == 6 { first } else { bits.weights(if mode == 4 { 3 } else { 2 }) };
    let (color, alpha) = if swaps_weights { (second, first) } else { (first, second) };
    std::array::from_fn(|texel| {
        let weight = |i| if i == 3 { alpha[texel] } else { color[texel] };
        let mut value =
            [0, 1, 2, 3].map(|i| f64::from(interpolate(widen(i, 0), widen(i, 1), weight(i))) / 255.0);
        if rotation > 0 {
            value.swap(rotation - 1, 3);
        }
        value
    })
}
