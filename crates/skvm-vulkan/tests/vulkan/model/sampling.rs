//! Texel filtering, by the specification's chapter on sampling.

use ash::vk::{self, SamplerAddressMode as Mode};

/// One level of an image.
pub struct Level {
    pub size: [u32; 3],
    pub texels: Vec<[f64; 4]>,
}

/// Where a coordinate lands in a row of texels, or `None` for the border.
fn wrap(coordinate: i64, size: i64, mode: Mode) -> Option<i64> {
    let mirror = |n: i64| if n >= 0 { n } else { -(1 + n) };
    match mode {
        Mode::REPEAT => Some(coordinate.rem_euclid(size)),
        Mode::MIRRORED_REPEAT => Some(size - 1 - mirror(coordinate.rem_euclid(2 * size) - size)),
        Mode::CLAMP_TO_EDGE => Some(coordinate.clamp(0, size - 1)),
        Mode::MIRROR_CLAMP_TO_EDGE => Some(mirror(coordinate).min(size - 1)),
        _ => (0..size).contains(&coordinate).then_some(coordinate),
    }
}

impl Level {
    /// The texels that a filter reads around a point given in texels, with their weights.
    pub fn footprint(
        &self,
        point: &[f64],
        filter: vk::Filter,
        modes: [Mode; 3],
    ) -> Vec<(Option<[f64; 4]>, f64)> {
        let (mut taps, mut stride) = (vec![(Some(0), 1.0)], 1);
        for (axis, &coordinate) in point.iter().enumerate() {
            let (size, below) = (i64::from(self.size[axis]), (coordinate - 0.5).floor());
            let along = match filter {
                vk::Filter::NEAREST => vec![(coordinate.floor(), 1.0)],
                _ => vec![(below, below + 1.5 - coordinate), (below + 1.0, coordinate - 0.5 - below)],
            };
            let mut next = Vec::new();
            for &(index, weight) in &taps {
                for &(position, share) in &along {
                    let step = wrap(position as i64, size, modes[axis]);
                    next.push((index.zip(step).map(|(index, step)| index + step * stride), weight * share));
                }
            }
            (taps, stride) = (next, stride * size);
        }
        taps.into_iter()
            .map(|(index, weight)| (index.map(|index| self.texels[index as usize]), weight))
            .collect()
    }

    pub fn filter(&self, point: &[f64], filter: vk::Filter, modes: [Mode; 3], border: [f64; 4]) -> [f64; 4] {
        let taps = self.footprint(point, filter, modes);
        [0, 1, 2, 3].map(|i| taps.iter().map(|(texel, weight)| texel.unwrap_or(border)[i] * weight).sum())
    }

    pub fn filter_clamped(&self, point: &[f64], filter: vk::Filter) -> [f64; 4] {
        self.filter(point, filter, [Mode::CLAMP_TO_EDGE; 3], [0.0; 4])
    }
}

pub fn compare<T: PartialOrd>(op: vk::CompareOp, reference: T, stored: T) -> bool {
    match op {
        vk::CompareOp::NEVER => false,
        vk::CompareOp::LESS => reference < stored,
        vk::CompareOp::EQUAL => reference == stored,
        vk::CompareOp::LESS_OR_EQUAL => reference <= stored,
        vk::CompareOp::GREATER => reference > stored,
        vk::CompareOp::NOT_EQUAL => reference != stored,
        vk::CompareOp::GREATER_OR_EQUAL => reference >= stored,
        _ => true,
    }
}

pub fn compare_ops() -> impl Iterator<Item = vk::CompareOp> {
    (0..8).map(vk::CompareOp::from_raw)
}

#[track_caller]
pub fn assert_near(found: &[[f64; 4]], wanted: &[[f64; 4]], tolerance: f64) {
    assert_eq!(found.len(), wanted.len());
    for (index, (found, wanted)) in found.iter().zip(wanted).enumerate() {
        let is_near = (0..4).all(|i| (found[i] - wanted[i]).abs() <= tolerance);
        assert!(is_near, "value {index} is {found:?}, not {wanted:?}");
    }
}
