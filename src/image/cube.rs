//! Cube maps: face selection, and seamless filtering across edges.

use crate::builder::{F32, I32, Mask, U32};
use crate::ir::SIGN_BIT;

/// The face that each lane's direction points at.
pub(super) struct Face<'b> {
    direction: [F32<'b>; 3],
    is_y: Mask<'b>,
    is_z: Mask<'b>,
    /// The sign bit of the longest component.
    sign: U32<'b>,
}

impl<'b> Face<'b> {
    /// On a tie z wins, and then y.
    pub fn toward(direction: [F32<'b>; 3]) -> Self {
        let [x, y, z] = direction.map(F32::abs);
        let is_z = z.ge(x.max(y));
        let is_y = y.ge(x) & !is_z;
        // A comparison, because the sign of a NaN differs between CPUs.
        let is_negative = is_z.select(direction[2], is_y.select(direction[1], direction[0])).lt(0.0);
        Face { direction, is_y, is_z, sign: is_negative.as_u32() & SIGN_BIT }
    }

    /// Its layer within the cube.
    pub fn index(&self) -> U32<'b> {
        self.is_z.as_u32() & 4 | self.is_y.as_u32() & 2 | self.sign >> 31
    }

    /// A vector's components along the face's [`AXES`].
    fn components(&self, [x, y, z]: [F32<'b>; 3]) -> [F32<'b>; 3] {
        let signed = |x: F32<'b>| (x.as_u32() ^ self.sign).as_f32();
        [
            self.is_y.select(x, signed(self.is_z.select(x, -z))),
            self.is_y.select(signed(z), -y),
            signed(self.is_z.select(z, self.is_y.select(y, x))),
        ]
    }

    /// Where the direction meets it: two coordinates from 0 up to 1, and a zero.
    pub fn coordinates(&self) -> [F32<'b>; 3] {
        let [s, t, out] = self.components(self.direction);
        let coordinate = |x: F32<'b>| x.mul_add(0.5 / out, 0.5).clamp(0.0, 1f32.next_down());
        [coordinate(s), coordinate(t), s.builder().f32(0.0)]
    }

    /// How those coordinates change when the direction does, by the quotient rule.
    pub fn gradient(&self, change: [F32<'b>; 3]) -> [F32<'b>; 3] {
        let ([s, t, out], [ds, dt, dout]) = (self.components(self.direction), self.components(change));
        let scale = 0.5 / out;
        let growth = dout * (scale + scale);
        [s.mul_add(-growth, ds) * scale, t.mul_add(-growth, dt) * scale, s.builder().f32(0.0)]
    }
}

/// Where each face's columns, rows and normal point: ±1 is ±x, ±2 is ±y and ±3 is ±z.
const AXES: [[i8; 3]; 6] = [[-3, -2, 1], [3, -2, -1], [1, 3, 2], [1, -3, -2], [1, -2, 3], [-1, -2, -3]];

// A crossing is a byte: the face beyond an edge, and how that edge lies on it.
const FACE: u32 = 7;
const IS_A_ROW: u32 = 8;
const IS_LAST: u32 = 16;
const IS_REVERSED: u32 = 32;

/// The crossing for each face's left, right, top and bottom edge.
fn crossings() -> [u8; 24] {
    std::array::from_fn(|i| {
        let (from, across, side) = (AXES[i / 4], i / 2 % 2, if i % 2 == 0 { -1 } else { 1 });
        let normal = side * from[across];
        let face = 2 * (normal.unsigned_abs() - 1) + u8::from(normal < 0);
        let to = AXES[usize::from(face)];
        // The axis of the new face that points back at the old one.
        let back = usize::from(to[1].abs() == from[2].abs());
        let flags = [
            (IS_A_ROW, back == 1),
            (IS_LAST, to[back] == from[2]),
            (IS_REVERSED, to[1 - back] != from[1 - across]),
        ];
        flags.into_iter().fold(face, |crossing, (flag, is_set)| crossing | (flag as u8 * u8::from(is_set)))
    })
}

/// The column, row and face of each texel, which may be one step off `face`.
///
/// There is no texel beyond a corner, so a position there gives the face's own corner texel.
pub(super) fn across_edges<'b>(texels: [[I32<'b>; 2]; 4], face: U32<'b>, size: U32<'b>) -> [[U32<'b>; 3]; 4] {
    let crossings = face.builder().constants(&crossings());
    let last = size.as_i32() - 1;
    texels.map(|[x, y]| {
        let (off_x, off_y) = (x.as_u32().ge(size), y.as_u32().ge(size));
        let (across, along) = (off_x.select(x, y), off_x.select(y, x));
        let edge = off_y.as_u32() & 2 | across.gt(0).as_u32() & 1;
        let crossing = crossings.gather8(face * 4 + edge);
        let has = |flag: u32| (crossing & flag).eq(flag);
        let (across, along) = (has(IS_LAST).select(last, 0), has(IS_REVERSED).select(last - along, along));
        let crosses = off_x ^ off_y;
        [
            crosses.select(has(IS_A_ROW).select(along, across), x.clamp(0, last)).as_u32(),
            crosses.select(has(IS_A_ROW).select(across, along), y.clamp(0, last)).as_u32(),
            crosses.select(crossing & FACE, face),
        ]
    })
}
