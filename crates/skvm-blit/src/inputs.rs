//! What every stage of a program can read: the pixel's position, the uniforms, and planes of pixels.

pub(crate) mod lanes;

use skvm::{Builder, F32, Memory, Place, U32};

use lanes::Lanes;

pub(crate) struct Inputs<'b> {
    pub b: &'b Builder,
    pub lanes: Lanes<'b>,
    pub uniforms: Memory<'b>,
}

impl<'b> Inputs<'b> {
    /// The floats at a byte offset in the uniforms.
    pub fn floats<const N: usize>(&self, offset: usize) -> [F32<'b>; N] {
        load_floats(self.uniforms.at(0), offset)
    }

    /// The word at a byte offset in the uniforms.
    pub fn word(&self, offset: usize) -> U32<'b> {
        self.uniforms.at(offset as u32).load32()
    }

    /// The pixel's centre.
    pub fn center(&self) -> [F32<'b>; 2] {
        self.lanes.pixel.map(|coordinate| coordinate.as_i32().to_f32() + 0.5)
    }
}

pub(crate) fn load_floats<const N: usize>(place: Place<'_>, offset: usize) -> [F32<'_>; N] {
    place.offset(offset as u32).load_words().map(U32::as_f32)
}
