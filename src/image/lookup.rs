//! The operands of a sampling operation.

use crate::builder::{F32, I32};

/// Where to sample, and at what level of detail: by default, zero.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Lookup<'b> {
    pub(super) coordinates: [F32<'b>; 3],
    pub(super) layer: Option<F32<'b>>,
    pub(super) detail: Detail<'b>,
    pub(super) bias: Option<F32<'b>>,
    pub(super) min_level: Option<F32<'b>>,
    pub(super) offset: [I32<'b>; 3],
    pub(super) reference: Option<F32<'b>>,
}

/// What decides the level of detail.
#[derive(Clone, Copy, Debug)]
pub(super) enum Detail<'b> {
    Level(F32<'b>),
    /// How the coordinates change from one pixel to the next, along x and along y.
    Gradients([[F32<'b>; 3]; 2]),
}

/// Up to three values, then zeros.
pub(super) fn padded<T: Copy, const N: usize>(values: [T; N], zero: T) -> [T; 3] {
    const { assert!(1 <= N && N <= 3, "an image has one, two or three coordinates") };
    std::array::from_fn(|axis| values.get(axis).copied().unwrap_or(zero))
}

impl<'b> Lookup<'b> {
    /// A lookup at one, two or three coordinates, which span the image from 0 to 1; for a cube, in a direction.
    pub fn at<const N: usize>(coordinates: [F32<'b>; N]) -> Self {
        let b = coordinates[0].builder();
        Lookup {
            coordinates: padded(coordinates, b.f32(0.0)),
            layer: None,
            detail: Detail::Level(b.f32(0.0)),
            bias: None,
            min_level: None,
            offset: [b.i32(0); 3],
            reference: None,
        }
    }

    /// Picks the nearest layer, or cube, that exists.
    pub fn layer(self, layer: F32<'b>) -> Self {
        Lookup { layer: Some(layer), ..self }
    }

    /// Gives the level of detail.
    pub fn level(self, level: F32<'b>) -> Self {
        Lookup { detail: Detail::Level(level), ..self }
    }

    /// Derives the level of detail from how the coordinates change along the screen's x and y.
    pub fn gradients<const N: usize>(self, along_x: [F32<'b>; N], along_y: [F32<'b>; N]) -> Self {
        let zero = along_x[0].builder().f32(0.0);
        Lookup { detail: Detail::Gradients([padded(along_x, zero), padded(along_y, zero)]), ..self }
    }

    /// Takes the gradients from neighbouring lanes. Each four are a 2×2 quad, in which bit 0 is x and bit 1 is y.
    ///
    /// Toward a lane that is inactive here, the gradient is zero.
    #[track_caller]
    pub fn implicit_level(self) -> Self {
        let _call = self.coordinates[0].builder().blame_caller();
        let b = self.coordinates[0].builder();
        // Only lengths and directions matter, so both lanes of a pair may subtract themselves from the other.
        let toward = |bit: u32| {
            let neighbour = b.subgroup_lane() ^ bit;
            let is_active = b.shuffle(b.mask(true), neighbour);
            self.coordinates.map(|x| match x.constant() {
                Some(_) => b.f32(0.0),
                None => is_active.select(b.shuffle(x, neighbour) - x, 0.0),
            })
        };
        self.gradients(toward(1), toward(2))
    }

    /// Adds to the level of detail.
    pub fn bias(self, bias: F32<'b>) -> Self {
        Lookup { bias: Some(bias), ..self }
    }

    /// Keeps the level of detail at or above `level`.
    pub fn min_level(self, level: F32<'b>) -> Self {
        Lookup { min_level: Some(level), ..self }
    }

    /// Moves by whole texels of whichever level is read, up to 64 each way. Cubes ignore it.
    pub fn offset<const N: usize>(self, offset: [I32<'b>; N]) -> Self {
        Lookup { offset: padded(offset, offset[0].builder().i32(0)), ..self }
    }

    /// Replaces each texel, before filtering, with 1 if `reference` passes the sampler's test against it, or 0.
    pub fn compare(self, reference: F32<'b>) -> Self {
        Lookup { reference: Some(reference), ..self }
    }
}
