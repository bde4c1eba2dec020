//! Seeded random choices, which lean toward the values where arithmetic changes its behaviour.

/// Integers at the edge of a byte, a half, a shift count, a float's precision or the sign.
#[rustfmt::skip]
pub const EDGE_WORDS: &[u32] = &[
    0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 33, 0x7F, 0x80, 0xFF, 0x100, 0x7FFF, 0x8000, 0xFFFF, 0x1_0000,
    0x1_0001, 0x00FF_00FF, 0x0100_0001, 0x7FFF_8000, 0x7FFF_FFFF, 0x8000_0000, 0x8000_0001, 0x8000_7FFF,
    0xFF00_FF00, 0xFFFF_0000, 0xFFFF_FF7F, 0xFFFF_FFF8, 0xFFFF_FFFE, 0xFFFF_FFFF, 0x1234_5678,
];

/// Zeros, ties, denormals, and the ends of the ranges of `f16`, `i32`, `u32` and `f32`.
#[rustfmt::skip]
pub const EDGE_FLOATS: &[f32] = &[
    0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.0, 2.5, -2.5, 3.0, 0.1, 0.499_999_97, 1.000_000_1, 255.0,
    1e-45, -1e-40, f32::MIN_POSITIVE, 2.980_232_2e-8, 5.960_464_5e-8, 6.1e-5, 1.000_488_3, 65_504.0, 65_520.0,
    8_388_607.5, 16_777_216.0, 2_147_483_520.0, 2_147_483_648.0, -2_147_483_648.0, -2_147_483_904.0,
    4_294_967_040.0, 4_294_967_296.0, 8.507_059e37, 1.701_411_8e38, f32::MAX, f32::MIN, f32::INFINITY,
    f32::NEG_INFINITY, f32::NAN, -f32::NAN,
];

/// Zeros, ties, denormals, and the ends of the ranges of `f32` and `f64`.
#[rustfmt::skip]
pub const EDGE_DOUBLES: &[f64] = &[
    0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.5, -3.0, 0.1, 1.000_000_059_604_644_8, 1.0 + f64::EPSILON, 1e-40,
    5e-324, f64::MIN_POSITIVE, 4_503_599_627_370_495.5, 1e39, f64::MAX, f64::INFINITY, f64::NEG_INFINITY,
    f64::NAN,
];

/// A stream of choices that is the same on every host.
pub struct Dice(pub u64);

impl Dice {
    /// SplitMix64.
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let x = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let x = (x ^ x >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        x ^ x >> 31
    }

    /// A number below `bound`, or zero if there is none.
    pub fn below(&mut self, bound: u32) -> u32 {
        (self.bits() % u64::from(bound.max(1))) as u32
    }

    pub fn between(&mut self, low: u32, high: u32) -> u32 {
        low + self.below(high - low + 1)
    }

    pub fn percent(&mut self, chance: u32) -> bool {
        self.below(100) < chance
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize].clone()
    }

    pub fn weighted<T: Clone>(&mut self, choices: &[(u32, T)]) -> T {
        let mut roll = self.below(choices.iter().map(|(weight, _)| weight).sum());
        for (weight, choice) in choices {
            match roll.checked_sub(*weight) {
                Some(rest) => roll = rest,
                None => return choice.clone(),
            }
        }
        panic!("every weight is zero")
    }

    pub fn word(&mut self) -> u32 {
        match self.below(10) {
            0 => self.pick(&[0, 1, u32::MAX, 1 << 31]),
            1 | 2 => self.below(12),
            3 | 4 => self.pick(EDGE_WORDS),
            5 => 1 << self.below(32),
            6 => u32::MAX >> self.below(32),
            7 => self.bits() as u32 >> self.below(32),
            _ => self.bits() as u32,
        }
    }

    pub fn float(&mut self) -> f32 {
        match self.below(10) {
            0 | 1 => self.pick(&[0.0, -0.0, 1.0, -1.0]),
            2 | 3 => self.pick(EDGE_FLOATS),
            4 => f32::from_bits(self.below(512) << 23),
            5 => f32::from_bits(self.bits() as u32),
            _ => (self.below(2000) as f32 - 1000.0) / self.pick(&[2.0, 7.0, 1000.0]),
        }
    }

    pub fn double(&mut self) -> f64 {
        match self.below(4) {
            0 => self.pick(EDGE_DOUBLES),
            1 => f64::from_bits(self.bits()),
            _ => f64::from(self.float()) / 3.0,
        }
    }
}
