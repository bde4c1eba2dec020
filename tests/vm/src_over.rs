//! Source-over blending, written several ways. Argument 0 is the source, and argument 1 the destination.
//!
//! The golden dumps and the benchmarks both use these programs.

use skvm::{Builder, F32, Place, U32};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    A8,
    G8,
    Rgba8888,
}

impl Format {
    fn declare(self, b: &Builder) -> Place<'_> {
        b.varying(if self == Format::Rgba8888 { 4 } else { 1 })
    }

    fn load<'b>(self, b: &'b Builder, pixel: Place<'b>) -> [F32<'b>; 4] {
        match self {
            Format::A8 => [b.f32(0.0), b.f32(0.0), b.f32(0.0), pixel.load8().unorm_to_f32(8)],
            Format::G8 => {
                let gray = pixel.load8().unorm_to_f32(8);
                [gray, gray, gray, b.f32(1.0)]
            }
            Format::Rgba8888 => unpack(pixel.load32()).map(|channel| channel.unorm_to_f32(8)),
        }
    }

    fn store<'b>(self, pixel: Place<'b>, color: [F32<'b>; 4]) {
        let [red, green, blue, alpha] = color;
        match self {
            Format::A8 => pixel.store8(alpha.to_unorm(8)),
            Format::G8 => pixel.store8(red.mul_add(0.2126, green.mul_add(0.7152, blue * 0.0722)).to_unorm(8)),
            Format::Rgba8888 => pixel.store32(pack(color.map(|channel| channel.to_unorm(8)))),
        }
    }
}

pub fn unpack(pixel: U32<'_>) -> [U32<'_>; 4] {
    [0, 8, 16, 24].map(|shift| pixel.extract(shift, 0xFF))
}

pub fn pack([red, green, blue, alpha]: [U32<'_>; 4]) -> U32<'_> {
    red.pack(green, 8).pack(blue.pack(alpha, 8), 16)
}

pub fn float(src_format: Format, dst_format: Format) -> Builder {
    let b = Builder::new();
    let (src, dst) = (src_format.declare(&b), dst_format.declare(&b));
    let (s, d) = (src_format.load(&b, src), dst_format.load(&b, dst));
    let transparency = 1.0 - s[3];
    dst_format.store(dst, std::array::from_fn(|i| d[i].mul_add(transparency, s[i])));
    b
}

/// A program that replaces each 32-bit destination pixel by `blend(source, destination)`.
pub fn on_words(blend: impl for<'b> Fn(U32<'b>, U32<'b>) -> U32<'b>) -> Builder {
    let b = Builder::new();
    let (src, dst) = (b.varying(4), b.varying(4));
    dst.store32(blend(src.load32(), dst.load32()));
    b
}

/// A channel in each lane, with 32-bit multiplies.
pub fn naive_i32() -> Builder {
    on_words(|src, dst| {
        let (s, d) = (unpack(src), unpack(dst));
        pack(std::array::from_fn(|i| s[i] + ((d[i] * (256 - s[3])) >> 8)))
    })
}

/// A channel in each lane, with 16-bit multiplies and byte shuffles.
pub fn i32() -> Builder {
    on_words(|src, dst| {
        let [s, d] = [src, dst].map(|pixel| [pixel & 0xFF, pixel.bytes(2), pixel.bytes(3), pixel >> 24]);
        pack(std::array::from_fn(|i| s[i] + ((d[i].as_i16x2() * (256 - s[3]).as_i16x2()).as_u32() >> 8)))
    })
}

/// Two channels in each lane.
pub fn swar() -> Builder {
    on_words(|src, dst| {
        const LOW_BYTES: u32 = 0x00FF_00FF;
        let transparency = 256 - src.bytes(0x0404).as_i16x2();
        let red_blue = ((dst & LOW_BYTES).as_i16x2() * transparency) >> 8;
        let green_alpha = (dst.as_i16x2() >> 8) * transparency;
        src + (red_blue.as_u32() | green_alpha.as_u32().bit_clear(LOW_BYTES))
    })
}
