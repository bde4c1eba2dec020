use skvm::pixel::Format::{self, *};
use skvm::pixel::{Channel, Component, Numeric, Packed};
use skvm::{Arg, Builder};

use crate::{noise, reference, run};

/// Not a multiple of eight, so that the last pixels end a partial subgroup.
const PIXELS: usize = 1021;

fn decode(format: Format, bytes: &[u8]) -> Vec<[u32; 4]> {
    let b = Builder::new();
    // NaNs differ among CPUs.
    let canonical = |x| skvm::U32::as_f32(x).is_nan().select(b.u32(f32::NAN.to_bits()), x);
    let texel = format.gather(b.buffer(), b.lane_id());
    b.varying(16).store_words(&if format.is_integer() { texel } else { texel.map(canonical) });
    let lanes = bytes.len() / format.size() as usize;
    run(&b, lanes, &[Arg::read(bytes)], &vec![[0; 4]; lanes])
}

fn encode(format: Format, texels: &[[u32; 4]]) -> Vec<u128> {
    let (b, size) = (Builder::new(), format.size() as usize);
    let texel = b.varying(16).load_words();
    format.store(b.varying(format.size()), texel);
    pixels(format, &run(&b, texels.len(), &[Arg::read(texels)], &vec![0xAA; texels.len() * size]))
}

fn pixels(format: Format, bytes: &[u8]) -> Vec<u128> {
    let number = |bytes: &[u8]| bytes.iter().rev().fold(0, |sum, &byte| sum << 8 | u128::from(byte));
    bytes.chunks(format.size() as usize).map(number).collect()
}

/// All zeros, all ones, then noise.
fn random_bytes(format: Format) -> Vec<u8> {
    let size = format.size() as usize;
    let ends = [vec![0; size], vec![0xFF; size]].concat();
    ends.into_iter().chain(noise().map(|bits| (bits >> 24) as u8)).take(PIXELS * size).collect()
}

fn field(channel: Channel, pixel: u128) -> u32 {
    (pixel >> channel.offset()) as u32 & u32::MAX >> (32 - channel.bits())
}

/// The channels that a texel shows, and where.
fn slots(format: Format) -> impl Iterator<Item = (usize, Channel)> {
    format.channels().iter().filter_map(move |&channel| match channel.component() {
        Component::Green => Some((1, channel)),
        Component::Blue => Some((2, channel)),
        Component::Alpha => Some((3, channel)),
        Component::Exponent => None,
        Component::Stencil if format != S8_UINT => None,
        _ => Some((0, channel)),
    })
}

/// What a channel of `pixel` stands for, by Vulkan's conversion formulas.
fn value(format: Format, channel: Channel, pixel: u128) -> f64 {
    let (bits, width) = (field(channel, pixel), channel.bits());
    let (unsigned, span) = (f64::from(bits), 2f64.powi(width as i32));
    let signed = if unsigned < span / 2.0 { unsigned } else { unsigned - span };
    match channel.numeric() {
        Numeric::Unorm => unsigned / (span - 1.0),
        Numeric::Srgb => reference::srgb_to_linear(unsigned / (span - 1.0)),
        Numeric::Snorm => (signed / (span / 2.0 - 1.0)).max(-1.0),
        Numeric::Uint | Numeric::Uscaled => unsigned,
        Numeric::Sint | Numeric::Sscaled => signed,
        Numeric::Float if width == 32 => f32::from_bits(bits).into(),
        Numeric::Float => small_float(bits & 0x7FFF, 10).copysign(signed),
        _ if format == E5B9G9R9_UFLOAT_PACK32 => unsigned * 2f64.powi((pixel >> 27) as i32 - 24),
        _ => small_float(bits, width - 5),
    }
}

fn small_float(bits: u32, mantissa_bits: u32) -> f64 {
    let fraction = f64::from(bits % (1 << mantissa_bits)) / f64::from(1 << mantissa_bits);
    match bits >> mantissa_bits {
        0 => fraction * 2f64.powi(-14),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        exponent => (1.0 + fraction) * 2f64.powi(exponent as i32 - 15),
    }
}

fn number(format: Format, bits: u32) -> f64 {
    match format.numeric() {
        Numeric::Uint => bits.into(),
        Numeric::Sint => bits.cast_signed().into(),
        _ => f32::from_bits(bits).into(),
    }
}

fn same(x: f64, y: f64) -> bool {
    x == y || x.is_nan() && y.is_nan()
}

#[test]
fn every_format_decodes_to_its_values() {
    for &format in Format::ALL {
        let bytes = random_bytes(format);
        let tolerance = if format.is_srgb() { 2e-5 } else { 1.2e-7 };
        for (pixel, texel) in pixels(format, &bytes).into_iter().zip(decode(format, &bytes)) {
            let mut want = [0.0, 0.0, 0.0, 1.0];
            slots(format).for_each(|(slot, channel)| want[slot] = value(format, channel, pixel));
            if format == G8_UNORM {
                want = [want[0], want[0], want[0], 1.0];
            }
            for (got, want) in texel.map(|bits| number(format, bits)).into_iter().zip(want) {
                let slack = if want.fract() == 0.0 { 0.0 } else { tolerance * want.abs() };
                assert!(
                    same(got, want) || (got - want).abs() <= slack,
                    "{format} {pixel:X}: {got}, not {want}"
                );
            }
        }
    }
}

/// Every value of each width, in each place that a word can have it.
#[test]
fn normalized_channels_decode_to_the_nearest_float_or_within_an_ulp_up_to_8_bits() {
    let mut seen = std::collections::HashSet::new();
    for &format in Format::ALL {
        for (slot, channel) in slots(format) {
            let (numeric, bits) = (channel.numeric(), channel.bits());
            if !matches!(numeric, Numeric::Unorm | Numeric::Snorm)
                || !seen.insert((numeric, bits, channel.offset() % 32))
            {
                continue;
            }
            // The 24-bit depths have a test of their own.
            if bits <= 16 {
                let pixels = Vec::from_iter((0..1u128 << bits).map(|code| code << channel.offset()));
                let size = format.size() as usize;
                let bytes = Vec::from_iter(
                    pixels.iter().flat_map(|pixel| pixel.to_le_bytes().into_iter().take(size)),
                );
                for (&pixel, texel) in pixels.iter().zip(decode(format, &bytes)) {
                    let want = value(format, channel, pixel) as f32;
                    let ulps = u32::from(bits <= 8 && want.fract() != 0.0);
                    assert!(texel[slot].abs_diff(want.to_bits()) <= ulps, "{format} {pixel:X}");
                }
            }
        }
    }
}

/// The program compares with its own division, since 2²⁴ results would take too long to check here.
#[test]
fn every_24_bit_depth_decodes_to_the_nearest_float() {
    let b = Builder::new();
    let code = b.lane_id();
    let depth = Packed::from_words(X8_D24_UNORM_PACK32, [code; 4]).decode()[0];
    let wrong = b.buffer().at(0);
    b.if_(depth.ne((code.to_f32() / 16_777_215.0).as_u32()), || wrong.store32(code));
    let mut wrong = [u32::MAX];
    b.done().unwrap().eval(1 << 24, &[Arg::write(&mut wrong)]).unwrap();
    assert_eq!(wrong, [u32::MAX]);
}

#[test]
fn every_format_round_trips() {
    for &format in Format::ALL {
        let bytes = random_bytes(format);
        for (old, new) in pixels(format, &bytes).into_iter().zip(encode(format, &decode(format, &bytes))) {
            let kept = slots(format).all(|(_, c)| same(value(format, c, old), value(format, c, new)));
            assert!(kept, "{format}: {old:X} became {new:X}");
        }
    }
}

#[test]
fn every_format_encodes_to_the_nearest_that_it_holds() {
    // The shared exponent and grey couple their channels, and have known values below.
    for &format in Format::ALL.iter().filter(|format| ![E5B9G9R9_UFLOAT_PACK32, G8_UNORM].contains(format)) {
        let mut inputs = noise().map(|bits| match format.is_integer() {
            true => (bits.cast_signed() >> (bits % 32)).cast_unsigned(),
            false => (bits.cast_signed() as f32 * 2f32.powi((bits % 36) as i32 - 52)).to_bits(),
        });
        let texels: Vec<_> = (0..PIXELS).map(|_| [(); 4].map(|()| inputs.next().unwrap())).collect();
        for (texel, pixel) in texels.iter().zip(encode(format, &texels)) {
            for (slot, channel) in slots(format) {
                let want = number(format, texel[slot]);
                let error = |pixel| (value(format, channel, pixel) - want).abs();
                let ones = (1u128 << channel.bits()) - 1;
                let rivals = [1, ones].map(|step| ((pixel >> channel.offset()) + step) << channel.offset());
                // sRGB rounds along its curve, and 24 bits leave a float none to spare.
                let slack = if format.is_srgb() { 1.2e-4 } else { 1.2e-7 * want.abs().min(1.0) };
                let is_beaten = rivals.iter().any(|&rival| error(rival) + slack < error(pixel));
                assert!(error(pixel).is_finite() && !is_beaten, "{format}: {want} became {pixel:X}");
            }
        }
    }
}

#[test]
fn known_pixels() {
    let (nan, infinity) = (f32::NAN, f32::INFINITY);
    for (format, color, pixel) in [
        (R8G8B8A8_UNORM, [1.0, 0.2, 0.0, 0.4], 0x6600_33FF),
        (R8G8B8A8_UNORM, [nan, -infinity, infinity, 2.0], 0xFFFF_0000),
        (R8G8B8A8_SNORM, [nan, -infinity, infinity, -0.0], 0x007F_8100),
        (B8G8R8A8_UNORM, [1.0, 0.2, 0.0, 0.4], 0x66FF_3300),
        (A8B8G8R8_UNORM_PACK32, [1.0, 0.2, 0.0, 0.4], 0x6600_33FF),
        (B8G8R8A8_SRGB, [0.5, 0.0, 1.0, 0.4], 0x66BC_00FF),
        (B8G8R8_UNORM, [1.0, 0.2, 0.0, 0.4], 0xFF_3300),
        (R5G6B5_UNORM_PACK16, [1.0, 1.0 / 63.0, 0.0, 0.0], 0xF820),
        (R4G4B4A4_UNORM_PACK16, [1.0, 0.2, 0.0, 0.4], 0xF306),
        (A1R5G5B5_UNORM_PACK16, [0.0, 1.0, 0.0, 0.6], 0x83E0),
        (A2R10G10B10_UNORM_PACK32, [1.0, 0.0, 0.0, 0.7], 0xBFF0_0000),
        (A2B10G10R10_SNORM_PACK32, [1.0, 0.0, 0.0, -1.0], 0xC000_01FF),
        (R16G16B16_SFLOAT, [1.0, -2.0, 1e9, 0.0], 0x7C00_C000_3C00),
        (B10G11R11_UFLOAT_PACK32, [1.0, -1.0, 1e9, 0.0], 0x3DF << 22 | 0x3C0),
        (B10G11R11_UFLOAT_PACK32, [infinity, -infinity, -0.0, 0.0], 0x7C0),
        (E5B9G9R9_UFLOAT_PACK32, [1.0, 0.5, nan, 0.0], 16 << 27 | 128 << 9 | 256),
        (E5B9G9R9_UFLOAT_PACK32, [0.9995, -1.0, 0.3, 0.0], 16 << 27 | 77 << 18 | 256),
        (E5B9G9R9_UFLOAT_PACK32, [infinity, 100.0, 0.0, 0.0], 31 << 27 | 1 << 9 | 511),
        (A8_UNORM, [1.0, 1.0, 1.0, 0.2], 0x33),
        (G8_UNORM, [0.0, 1.0, 0.0, 0.0], 182),
        (X8_D24_UNORM_PACK32, [1.0; 4], 0x00FF_FFFF),
        (D32_SFLOAT_S8_UINT, [1.0; 4], 0x3F80_0000),
    ] {
        assert_eq!(encode(format, &[color.map(f32::to_bits)]), [pixel], "{format} of {color:?}");
    }
}

#[test]
fn fields_and_write_masks_leave_other_channels_alone() {
    for (format, component, old, want) in [
        (D24_UNORM_S8_UINT, Component::Stencil, 0xFF12_3456, 0x0012_3456),
        (D24_UNORM_S8_UINT, Component::Depth, 0x12FF_FFFF, 0x1200_0000),
        (D16_UNORM_S8_UINT, Component::Stencil, 0x0041_1234, 0x0042_1234),
        (B8G8R8A8_UNORM, Component::Red, 0x1122_3344, 0x1123_3344),
        (R16G16_UINT, Component::Blue, 0x1122_3344, 0x1122_3344u32),
    ] {
        let b = Builder::new();
        let place = b.varying(4);
        let pixel = format.load_packed(place);
        assert_eq!(pixel.field(Component::Gray).constant(), Some(0));
        let all = format.channels().iter().map(|channel| channel.component());
        let incremented = all.fold(pixel, |pixel, c| pixel.with_field(c, pixel.field(c) + 1));
        incremented.merge(pixel, |written| written == component).store(place);
        assert_eq!(run(&b, 1, &[], &[old]), [want], "{format}");
    }
}

#[test]
fn lookups() {
    assert!(Format::ALL.iter().all(|&format| Format::from_name(format.name()) == Some(format)));
    assert_eq!(Format::from_name("VK_FORMAT_D16_UNORM"), Some(D16_UNORM));
    assert_eq!(Format::from_name("BC1_RGB_UNORM_BLOCK"), None);
    assert_eq!(
        [44, 97, 129].map(Format::from_vulkan),
        [B8G8R8A8_UNORM, R16G16B16A16_SFLOAT, D24_UNORM_S8_UINT].map(Some)
    );
    assert_eq!([0, 110, u32::MAX].map(Format::from_vulkan), [None; 3]);
    assert_eq!([B8G8R8A8_UNORM, G8_UNORM].map(Format::to_vulkan), [Some(44), None]);
    assert_eq!(
        [4, 8, 24, 34, 39].map(Format::from_spirv),
        [R8G8B8A8_UNORM, B10G11R11_UFLOAT_PACK32, R32_SINT, A2B10G10R10_UINT_PACK32, R8_UINT].map(Some)
    );
    assert_eq!([0, 40].map(Format::from_spirv), [None; 2]);
    assert_eq!(
        [R4G4_UNORM_PACK8, R16G16B16_UINT, D16_UNORM_S8_UINT, D32_SFLOAT_S8_UINT].map(Format::size),
        [1, 6, 4, 8]
    );
}
