//! GLSL.std.450's packing of small vectors into one word.

use smallvec::smallvec;
use spirv::GlslStd450Op::{self, *};

use super::convert::{join, split};
use super::int::{Int, Sign};
use super::{ShaderEmitter, Words};
use crate::builder::{F32, U32};
use crate::pixel::{Format, Packed};
use crate::spirv::analyze::types::TypeId;
use crate::spirv::error::Result;
use crate::spirv::instruction::Id;

impl<'b> ShaderEmitter<'_, 'b> {
    pub(super) fn pack(&mut self, op: GlslStd450Op, vector: Id) -> Result<Words<'b>> {
        let bits = if matches!(op, PackSnorm4x8 | PackUnorm4x8) { 8 } else { 16 };
        let encode = |x: F32<'b>| match op {
            PackUnorm4x8 | PackUnorm2x16 => x.clamp(0.0, 1.0).to_unorm(bits),
            PackHalf2x16 => x.to_f16_bits(),
            _ => (x.clamp(-1.0, 1.0) * snorm_scale(bits)).round_to_i32().as_u32() & ((1 << bits) - 1),
        };
        let fields: Words<'b> = self.floats(vector)?.into_iter().map(|x| encode(x.single())).collect();
        Ok(smallvec![join(&fields, bits)])
    }

    pub(super) fn unpack(&mut self, op: GlslStd450Op, word: Id, ty: TypeId) -> Result<Words<'b>> {
        let bits = if matches!(op, UnpackSnorm4x8 | UnpackUnorm4x8) { 8 } else { 16 };
        let builder = self.builder;
        let word = self.int(word, Sign::Unsigned)?.word();
        if matches!(op, UnpackUnorm2x16 | UnpackSnorm2x16) {
            let format = if op == UnpackUnorm2x16 { Format::R16G16_UNORM } else { Format::R16G16_SNORM };
            let [x, y, ..] = Packed::from_words(format, [word; 4]).decode();
            return self.float_words(ty, [x, y].map(|bits| bits.as_f32().into()));
        }
        let decode = |field: U32<'b>| match op {
            UnpackUnorm4x8 => field.unorm_to_f32(bits),
            UnpackHalf2x16 => field.f16_bits_to_f32(),
            _ => {
                let signed = Int::extend(field, bits, Sign::Signed).word().as_i32();
                builder.f32(-1.0).max(signed.to_f32() * (builder.f32(1.0) / snorm_scale(bits)))
            }
        };
        self.float_words(ty, split(word, 32, bits).map(|field| decode(field).into()))
    }
}

fn snorm_scale(bits: u32) -> f32 {
    ((1 << (bits - 1)) - 1) as f32
}
