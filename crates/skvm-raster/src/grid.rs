//! How the framebuffer is divided: into tiles, blocks, pixels, samples and subpixels.

use std::ops::Range;

use skvm::{Builder, SUBGROUP_SIZE, U32};

/// The most pixels that a side of a framebuffer can have.
pub const MAX_SIZE: u32 = 1 << 14;

/// The largest point, and the widest line, in pixels.
pub const MAX_POINT_SIZE: f32 = 1024.0;

/// Vertices snap to this many steps in a pixel.
pub(crate) const SUBPIXELS: i32 = 1 << SUBPIXEL_BITS;
pub(crate) const SUBPIXEL_BITS: i32 = 8;

/// The guard band, in pixels. Only what crosses it is clipped in x and y, and the scissor removes the rest of what
/// is outside the viewport. A wider band would clip less often, but would need more bits.
///
/// Even with a point's radius added, two snapped positions differ by less than 2²³, so a float holds the
/// difference exactly. Both limits are powers of two, so testing a vertex against them is exact too.
pub(crate) const GUARD_BAND: [f32; 2] = [-(MAX_SIZE as f32) / 2.0, MAX_SIZE as f32];

/// The side of a tile, in pixels. A thread draws one tile at a time, in memory of its own.
///
/// A larger tile would set up each triangle fewer times. At this size, colour and depth take 32 KiB and so fit
/// the first-level cache, and a small framebuffer still has tiles for every thread.
pub(crate) const TILE_SIZE: u32 = 64;

/// A subgroup shades a block: two 2×2 quads side by side.
pub(crate) const BLOCK_SIZE: [u32; 2] = [4, 2];
pub(crate) const BLOCKS_ACROSS: u32 = TILE_SIZE / BLOCK_SIZE[0];
pub(crate) const BLOCKS_IN_TILE: u32 = TILE_SIZE * TILE_SIZE / SUBGROUP_SIZE;

/// Where in its block each lane's pixel is.
pub(crate) const LANE_PIXELS: [[u32; 8]; 2] = [[0, 1, 0, 1, 2, 3, 2, 3], [0, 0, 1, 1, 0, 0, 1, 1]];

/// A rectangle of pixels, as its columns and its rows.
#[derive(Clone, Debug)]
pub(crate) struct Rect(pub [Range<u32>; 2]);

impl Rect {
    pub const EVERYWHERE: Rect = Rect([0..u32::MAX, 0..u32::MAX]);

    pub fn start(&self) -> [u32; 2] {
        [self.0[0].start, self.0[1].start]
    }

    pub fn end(&self) -> [u32; 2] {
        [self.0[0].end, self.0[1].end]
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().any(Range::is_empty)
    }

    /// The pixels that are in both. Even if there are none, no range starts after its end.
    pub fn intersect(&self, other: &Rect) -> Rect {
        Rect([0, 1].map(|axis| {
            let end = self.0[axis].end.min(other.0[axis].end);
            self.0[axis].start.max(other.0[axis].start).min(end)..end
        }))
    }

    /// The tile whose top left pixel is `origin`.
    pub fn tile(origin: [u32; 2]) -> Rect {
        Rect(origin.map(|start| start..start + TILE_SIZE))
    }
}

/// The size of a framebuffer, and the number of samples in each of its pixels.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Grid {
    pub size: [u32; 2],
    pub samples: Samples,
}

impl Grid {
    pub fn bounds(self) -> Rect {
        Rect(self.size.map(|side| 0..side))
    }

    pub fn columns(self) -> u32 {
        self.size[0].div_ceil(TILE_SIZE)
    }

    pub fn tile_count(self) -> usize {
        (self.columns() * self.size[1].div_ceil(TILE_SIZE)) as usize
    }

    /// The top left pixel of a tile.
    pub fn origin(self, tile: usize) -> [u32; 2] {
        [tile as u32 % self.columns(), tile as u32 / self.columns()].map(|tiles| tiles * TILE_SIZE)
    }

    /// The tiles that a rectangle touches. It must be inside the framebuffer, and not empty.
    pub fn tiles_in(self, rect: &Rect) -> impl Iterator<Item = u32> {
        let [columns, rows] =
            rect.0.clone().map(|pixels| pixels.start / TILE_SIZE..pixels.end.div_ceil(TILE_SIZE));
        rows.flat_map(move |row| columns.clone().map(move |column| row * self.columns() + column))
    }
}

/// How many samples a pixel has. They lie at Vulkan's standard locations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Samples {
    /// One, at the centre.
    #[default]
    One,
    /// Two.
    Two,
    /// Four, on a rotated grid.
    Four,
    /// Eight.
    Eight,
}

impl Samples {
    /// The pattern with this many samples, if there is one.
    pub fn from_count(count: u32) -> Option<Self> {
        [Self::One, Self::Two, Self::Four, Self::Eight].into_iter().find(|samples| samples.count() == count)
    }

    /// How many samples there are.
    pub fn count(self) -> u32 {
        self.locations().len() as u32
    }

    /// Where each sample is, in subpixels from the top left of its pixel.
    pub(crate) fn locations(self) -> &'static [[i32; 2]] {
        match self {
            Samples::One => &[[128, 128]],
            Samples::Two => &[[192, 192], [64, 64]],
            Samples::Four => &[[96, 32], [224, 96], [32, 160], [160, 224]],
            Samples::Eight => {
                &[[144, 80], [112, 176], [208, 144], [80, 48], [48, 208], [16, 112], [176, 240], [240, 16]]
            }
        }
    }

    /// Where a sample is, in pixels from the centre of its pixel.
    pub(crate) fn offset(self, sample: usize) -> [f32; 2] {
        self.locations()[sample].map(|x| x as f32 / SUBPIXELS as f32 - 0.5)
    }

    /// How close a sample comes to the border of its pixel, in subpixels.
    pub(crate) fn margin(self) -> i32 {
        self.locations().as_flattened().iter().map(|&x| x.min(SUBPIXELS - x)).min().unwrap_or(0)
    }
}

/// A constant for each lane of a subgroup.
pub(crate) fn per_lane(b: &Builder, values: [u32; 8]) -> U32<'_> {
    b.constants(bytemuck::cast_slice(&values)).gather32(b.subgroup_lane())
}

/// Records `body` for `start`, `start + 1` and so on, stopping short of `end`.
pub(crate) fn count_up<'b>(start: U32<'b>, end: U32<'b>, body: impl FnOnce(U32<'b>)) {
    let b = start.builder();
    let counter = b.var(start);
    b.loop_(|exit| {
        let i = counter.get();
        exit.break_if(i.ge(end));
        body(i);
        counter.set(i + 1);
    });
}

/// Records `body` for as many subgroups as `count` items fill, with the number of each one's first item.
pub(crate) fn for_each_subgroup<'b>(count: U32<'b>, body: impl FnOnce(U32<'b>)) {
    let subgroups = (count + (SUBGROUP_SIZE - 1)) / SUBGROUP_SIZE;
    count_up(count.builder().u32(0), subgroups, |subgroup| body(subgroup * SUBGROUP_SIZE));
}
