//! Random lookups against Vulkan's formulas, evaluated one texel at a time in double precision.

use skvm::image::AddressMode::{self, *};
use skvm::image::{Border, Dim, Filter, ImageLayout, Lookup, Sampler};
use skvm::pixel::Format;

use crate::{floats, probe};

struct Random(u64);

impl Random {
    fn below(&mut self, limit: u32) -> u32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as u32 % limit
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len() as u32) as usize]
    }

    /// A multiple of 1/1024 within `range` of zero, so that products with sizes are exact.
    fn around_zero(&mut self, range: f32) -> f32 {
        self.below((2048.0 * range) as u32) as f32 / 1024.0 - range
    }
}

/// A format, the bytes in each channel, and which component each channel is.
const FORMATS: [(Format, usize, &[usize]); 9] = [
    (Format::R8_UNORM, 1, &[0]),
    (Format::R8G8_UNORM, 1, &[0, 1]),
    (Format::R8G8B8_UNORM, 1, &[0, 1, 2]),
    (Format::R8G8B8A8_UNORM, 1, &[0, 1, 2, 3]),
    (Format::B8G8R8A8_UNORM, 1, &[2, 1, 0, 3]),
    (Format::R16_UNORM, 2, &[0]),
    (Format::R16G16B16A16_UNORM, 2, &[0, 1, 2, 3]),
    (Format::R32_SFLOAT, 4, &[0]),
    (Format::R32G32_SFLOAT, 4, &[0, 1]),
];

#[derive(Debug)]
struct Case {
    format: (Format, usize, &'static [usize]),
    dim: Dim,
    layout: ImageLayout,
    elements: u32,
    levels: u32,
    modes: [AddressMode; 3],
    /// Whether magnifying, minifying and choosing a level are linear.
    is_linear: [bool; 3],
    offset: [i32; 3],
}

impl Case {
    fn new(dim: Dim, random: &mut Random) -> Self {
        let format = random.pick(&FORMATS);
        let [w, h, d] = [(); 3].map(|()| random.pick(&[1, 2, 5, 16, 37]));
        let (size, faces) = match dim {
            Dim::D1 => ([w, 1, 1], 1),
            Dim::D2 => ([w, h, 1], 1),
            Dim::D3 => ([w, h, d], 1),
            _ => ([w, w, 1], 6),
        };
        let elements = if dim == Dim::D3 { 1 } else { 1 + random.below(3) };
        let levels = 1 + random.below(size.into_iter().max().unwrap_or(1u32).ilog2() + 1);
        let row_stride = (w * format.0.size() + 8 * random.below(3)) as usize;
        let layout = ImageLayout::new(format.0, dim, size)
            .layers(faces * elements)
            .levels(levels)
            .row_stride(row_stride);
        let modes = [(); 3]
            .map(|()| random.pick(&[Repeat, MirroredRepeat, ClampToEdge, ClampToBorder, MirrorClampToEdge]));
        let offset = [(); 3].map(|()| random.pick(&[0, 0, 0, 0, 1, -8, 7]));
        Case {
            format,
            dim,
            layout,
            elements,
            levels,
            modes,
            is_linear: [(); 3].map(|()| random.below(4) > 0),
            offset,
        }
    }

    fn sampler(&self) -> Sampler {
        let [mag, min, mipmap] =
            self.is_linear.map(|linear| if linear { Filter::Linear } else { Filter::Nearest });
        Sampler::new()
            .mag_filter(mag)
            .min_filter(min)
            .mipmap(mipmap)
            .address_by_axis(self.modes)
            .border(Border::OpaqueWhite)
    }

    /// A component of the texel at `position`, or of the border.
    fn texel(&self, bytes: &[u8], level: u32, position: Option<[i32; 3]>, component: usize) -> f64 {
        let (format, width, components) = self.format;
        let Some(channel) = components.iter().position(|&c| c == component) else {
            return f64::from(component == 3);
        };
        let Some([x, y, plane]) = position.map(|position| position.map(|x| x as usize)) else { return 1.0 };
        let level = self.layout.level(level).unwrap();
        let start = level.bytes().start
            + plane * level.plane_stride()
            + y * level.row_stride()
            + x * format.size() as usize;
        let value = bytes[start + channel * width..][..width]
            .iter()
            .rev()
            .fold(0, |value, &byte| value << 8 | u32::from(byte));
        if width == 4 {
            f32::from_bits(value).into()
        } else {
            f64::from(value) / f64::from((1 << (8 * width)) - 1)
        }
    }

    fn sample(&self, bytes: &[u8], [u, v, w, layer, lambda]: [f64; 5], component: usize) -> f64 {
        let layer = layer.round_ties_even().clamp(0.0, f64::from(self.elements - 1)) as i32;
        let is_linear = self.is_linear[usize::from(lambda > 0.0)];
        let level = lambda.clamp(0.0, f64::from(self.levels - 1));
        let levels =
            if self.is_linear[2] { either_side(level) } else { vec![((level + 0.5).ceil() as i32 - 1, 1.0)] };
        weighted(&levels, |level| {
            let size = self.layout.level(level as u32).unwrap().size().map(|size| size as i32);
            let taps = |x: f64, axis: usize| {
                let x = x * f64::from(size[axis]);
                if is_linear { either_side(x - 0.5) } else { vec![(x.floor() as i32, 1.0)] }
            };
            let texel = |position| self.texel(bytes, level as u32, position, component);
            if self.dim == Dim::Cube {
                let (face, [s, t]) = project([u, v, w]);
                let on_cube = |[x, y, face]: [i32; 3]| texel(Some([x, y, 6 * layer + face]));
                return weighted(&taps(t, 1), |y| {
                    weighted(&taps(s, 0), |x| cube_texel([x, y, face], size[0], &on_cube))
                });
            }
            let wrap = |x: i32, axis: usize| wrap(x + self.offset[axis], size[axis], self.modes[axis]);
            let row = |y: Option<i32>, plane: Option<i32>| {
                weighted(&taps(u, 0), |x| texel((|| Some([wrap(x, 0)?, y?, plane?]))()))
            };
            let plane = |plane| weighted(&taps(v, 1), |y| row(wrap(y, 1), plane));
            match self.dim {
                Dim::D1 => row(Some(0), Some(layer)),
                Dim::D2 => plane(Some(layer)),
                _ => weighted(&taps(w, 2), |z| plane(wrap(z, 2))),
            }
        })
    }
}

fn either_side(x: f64) -> Vec<(i32, f64)> {
    let (floor, fraction) = (x.floor() as i32, x - x.floor());
    vec![(floor, 1.0 - fraction), (floor + 1, fraction)]
}

fn weighted(taps: &[(i32, f64)], value: impl Fn(i32) -> f64) -> f64 {
    taps.iter().filter(|tap| tap.1 > 0.0).map(|&(index, weight)| weight * value(index)).sum()
}

fn wrap(i: i32, size: i32, mode: AddressMode) -> Option<i32> {
    let mirror = |n: i32| if n >= 0 { n } else { -(1 + n) };
    match mode {
        Repeat => Some(i.rem_euclid(size)),
        MirroredRepeat => Some(size - 1 - mirror(i.rem_euclid(2 * size) - size)),
        ClampToEdge => Some(i.clamp(0, size - 1)),
        MirrorClampToEdge => Some(mirror(i).min(size - 1)),
        _ => (0..size).contains(&i).then_some(i),
    }
}

/// Vulkan's table of cube faces.
fn project([x, y, z]: [f64; 3]) -> (i32, [f64; 2]) {
    let faces = [(x, -z, -y), (-x, z, -y), (y, x, z), (-y, x, -z), (z, x, -y), (-z, -x, -y)];
    let (face, (major, s, t)) = (0..).zip(faces).max_by(|a, b| a.1.0.total_cmp(&b.1.0)).unwrap();
    (face, [s, t].map(|x| (0.5 * x / major + 0.5).min(1.0 - 1e-12)))
}

/// A texel that may be off its face, found by looking toward where its centre would be.
fn cube_texel([x, y, face]: [i32; 3], size: i32, texel: &dyn Fn([i32; 3]) -> f64) -> f64 {
    let (inner_x, inner_y) = (x.clamp(0, size - 1), y.clamp(0, size - 1));
    if x != inner_x && y != inner_y {
        let meeting = [[inner_x, inner_y, face], [x, inner_y, face], [inner_x, y, face]];
        return meeting.into_iter().map(|at| cube_texel(at, size, texel)).sum::<f64>() / 3.0;
    }
    let [s, t] = [x, y].map(|x| (f64::from(2 * x + 1) / f64::from(size) - 1.0).clamp(-1.000_001, 1.000_001));
    let directions = [[1.0, -t, -s], [-1.0, -t, s], [s, 1.0, t], [s, -1.0, -t], [s, -t, 1.0], [-s, -t, -1.0]];
    let (face, [s, t]) = project(directions[face as usize]);
    texel([(s * f64::from(size)) as i32, (t * f64::from(size)) as i32, face])
}

/// Subgroups that stay together, as pixels do, and subgroups that scatter.
fn lookups(random: &mut Random) -> Vec<[f32; 5]> {
    let mut lookups = Vec::new();
    for spread in [1.0 / 64.0, 1.0 / 64.0, 2.0].repeat(6) {
        let centre = [0.75, 0.75, 0.75, 2.0, 3.0].map(|range| 0.5 + random.around_zero(range));
        lookups.extend((0..8).map(|_| centre.map(|x| x + random.around_zero(spread))));
    }
    lookups.truncate(lookups.len() - 3);
    lookups
}

fn check_random_cases(dim: Dim) {
    let mut random = Random(dim as u64);
    for _ in 0..60 {
        let case = Case::new(dim, &mut random);
        let size = case.layout.byte_size().unwrap();
        let bytes: Vec<u8> = match case.format {
            (_, 4, _) => (0..size / 4).flat_map(|_| random.around_zero(1.0).to_le_bytes()).collect(),
            _ => (0..size).map(|_| random.below(256) as u8).collect(),
        };
        let inputs = lookups(&mut random);
        let results = probe(&case.layout, &bytes, &inputs, |image, [u, v, w, layer, level]| {
            let offset = case.offset.map(|x| u.builder().i32(x));
            image.sample(&case.sampler(), Lookup::at([u, v, w]).layer(layer).level(level).offset(offset))
        });
        for (input, got) in inputs.into_iter().zip(floats(results)) {
            let want = [0, 1, 2, 3].map(|component| case.sample(&bytes, input.map(f64::from), component));
            let is_near = got.iter().zip(want).all(|(&got, want)| (f64::from(got) - want).abs() < 1e-4);
            assert!(is_near, "{input:?} gave {got:?}, not {want:?}, in {case:?}");
        }
    }
}

#[test]
fn rows() {
    check_random_cases(Dim::D1);
}

#[test]
fn planes() {
    check_random_cases(Dim::D2);
}

#[test]
fn volumes() {
    check_random_cases(Dim::D3);
}

#[test]
fn cubes() {
    check_random_cases(Dim::Cube);
}
