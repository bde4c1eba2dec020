//! What all three libraries draw. In the translucent cases, none can skip the blend.

pub const SIDE: u32 = 512;

/// Premultiplied, with alpha last. pixman takes the first byte for blue, so its colours are swapped to match.
pub type Pixel = [u8; 4];

pub const COLOR: [f32; 4] = [0.9, 0.4, 0.2, 0.6];
pub const OPAQUE_COLOR: [f32; 4] = [COLOR[0], COLOR[1], COLOR[2], 1.0];
pub const GRADIENT_LINE: [[f32; 2]; 2] = [[20.0, 10.0], [480.0, 400.0]];
pub const STOPS: [(f32, [f32; 4]); 3] =
    [(0.0, COLOR), (0.4, [0.1, 0.8, 0.5, 0.9]), (1.0, [0.3, 0.2, 1.0, 0.4])];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Case {
    Solid,
    Sprite,
    MaskedSolid,
    Gradient,
    RotatedBilinear,
    /// Of the solid colour.
    Overlay,
    /// With the solid colour, made opaque.
    Fill,
    /// Of the sprite, which replaces what is under it.
    Copy,
}

impl Case {
    pub const TRANSLUCENT: [Case; 6] =
        [Case::Solid, Case::Sprite, Case::MaskedSolid, Case::Gradient, Case::RotatedBilinear, Case::Overlay];
    pub const OPAQUE: [Case; 2] = [Case::Fill, Case::Copy];
}

pub struct Scene {
    pub backdrop: Vec<Pixel>,
    pub image: Vec<Pixel>,
    pub mask: Vec<u8>,
}

impl Scene {
    pub fn new() -> Scene {
        Scene {
            backdrop: picture(0),
            image: picture(4),
            mask: (0..SIDE * SIDE).map(|i| (255.0 * wave(i, 8)) as u8).collect(),
        }
    }
}

/// The first two rows of a matrix that turns about the middle of the surface.
pub fn rotation(degrees: f32) -> [[f32; 3]; 2] {
    let ((sin, cos), middle) = (degrees.to_radians().sin_cos(), SIDE as f32 / 2.0);
    [[cos, -sin, middle * (1.0 - cos + sin)], [sin, cos, middle * (1.0 - sin - cos)]]
}

pub const DEGREES: f32 = 20.0;

fn picture(seed: u32) -> Vec<Pixel> {
    let pixel = |i| {
        let alpha = 0.2 + 0.7 * wave(i, seed + 3);
        [wave(i, seed), wave(i, seed + 1), wave(i, seed + 2), 1.0].map(|x| (255.0 * x * alpha) as u8)
    };
    (0..SIDE * SIDE).map(pixel).collect()
}

fn wave(index: u32, seed: u32) -> f32 {
    let (x, y, seed) = ((index % SIDE) as f32, (index / SIDE) as f32, seed as f32);
    0.5 + 0.5 * (x / (7.0 + seed) + y / (19.0 - seed) + seed).sin()
}
