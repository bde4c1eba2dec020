//! What the lanes of a grid can reach through one varying memory, and where that is for a span of columns.

use std::ops::Range;

use crate::backend::arg::Arg;
use crate::ir::{Edge, MemoryDecl, Neighbours};
use crate::program::grid::{Grid, Plane};

/// Windows share a strip if they start no more than this many rows and columns apart.
const MAX_SHARING_DISTANCE: i64 = 16;

/// The elements of a plane that a lane can reach through one memory, relative to its own.
#[derive(Clone, Copy)]
pub(super) struct Window<'a> {
    /// Its position among the arguments of a launch.
    pub slot: usize,
    /// The position of the argument that it looks into.
    argument: usize,
    plane: Plane<'a>,
    edge: Edge,
    dy: i64,
    /// Where the memory starts, and the leftmost and rightmost elements that are read.
    pub first: i64,
    leftmost: i64,
    pub rightmost: i64,
}

impl<'a> Window<'a> {
    pub fn own(argument: usize, plane: Plane<'a>) -> Self {
        Window {
            slot: argument,
            argument,
            plane,
            edge: Edge::Clamp,
            dy: 0,
            first: 0,
            leftmost: 0,
            rightmost: 0,
        }
    }

    pub fn neighbours(slot: usize, plane: Plane<'a>, decl: &MemoryDecl, row: Neighbours) -> Self {
        let [dy, first, leftmost] = [row.dy, row.first, row.leftmost].map(i64::from);
        let rightmost = first + (decl.min_size as usize).div_ceil(plane.element_size.max(1)) as i64;
        Window {
            slot,
            argument: row.argument as usize,
            plane,
            edge: row.edge,
            dy,
            first,
            leftmost,
            rightmost,
        }
    }

    /// The columns that the memory covers when these lanes run. They may lie outside the grid.
    fn columns(&self, lanes: &Range<u32>) -> Range<i64> {
        i64::from(lanes.start) + self.first..i64::from(lanes.end) + self.rightmost
    }

    fn bytes(&self, elements: i64) -> usize {
        elements as usize * self.plane.element_size
    }

    /// Where in the plane a row starts, or the one that stands for it.
    #[inline(always)]
    fn row_start(&self, row: i64, height: u32) -> usize {
        inside(row, height, self.edge) * self.plane.row_stride
    }
}

/// The column or row that stands for `index`, among `count`.
#[inline(always)]
fn inside(index: i64, count: u32, edge: Edge) -> usize {
    let count = i64::from(count);
    let index = match edge {
        _ if (0..count).contains(&index) => index,
        Edge::Clamp => index.clamp(0, count - 1),
        Edge::Wrap => index.rem_euclid(count),
    };
    index as usize
}

/// The memory behind each window, for the lanes of some columns.
pub(super) struct Views<'a> {
    pub list: Vec<View<'a>>,
    strips: Vec<Strip<'a>>,
    height: u32,
}

/// `size` bytes of each row, from `offset` on, in the window's plane or else in a strip.
pub(super) struct View<'a> {
    pub window: Window<'a>,
    strip: Option<usize>,
    offset: usize,
    size: usize,
}

impl<'a> Views<'a> {
    pub fn new(windows: &[Window<'a>], lanes: &Range<u32>, grid: &Grid) -> Self {
        let mut strips = Vec::<Strip<'_>>::new();
        let mut strip_for = |window: &Window<'a>| {
            let columns = window.columns(lanes);
            if columns.start >= 0 && columns.end <= grid.width.into() {
                return None;
            }
            strips.iter_mut().position(|strip| strip.try_to_cover(window)).or_else(|| {
                strips.push(Strip::new(*window));
                Some(strips.len() - 1)
            })
        };
        let chosen: Vec<_> = windows.iter().map(&mut strip_for).collect();
        strips.iter_mut().for_each(|strip| strip.plan(lanes, grid.width));

        let view = |(&window, strip): (&Window<'a>, Option<usize>)| {
            let Range { start, end } = window.columns(lanes);
            let origin = strip.map_or(0, |strip| strips[strip].hull.columns(lanes).start);
            View { window, strip, offset: window.bytes(start - origin), size: window.bytes(end - start) }
        };
        let list = windows.iter().zip(chosen).map(view).collect();
        Views { list, strips, height: grid.height }
    }

    /// Copies what the lanes of these rows need at the edges.
    pub fn fill(&mut self, rows: &Range<u32>) {
        self.strips.iter_mut().for_each(|strip| strip.fill(rows, self.height));
    }

    /// The memory of `view` for row `y`, which must be among those that were last filled.
    #[inline(always)]
    pub fn arg(&self, view: &View<'a>, y: u32) -> Arg<'_> {
        let row = i64::from(y) + view.window.dy;
        let (bytes, row_start) = match view.strip.map(|strip| &self.strips[strip]) {
            None => (view.window.plane.bytes, view.window.row_start(row, self.height)),
            Some(strip) => (Arg::read(&strip.bytes), (row - strip.top) as usize * strip.row_size),
        };
        let start = row_start + view.offset;
        bytes.slice(start..start + view.size).expect("a plane covers its grid, and a strip its windows")
    }
}

/// A copy of a few columns of a plane, in which those beyond the edge are filled in.
struct Strip<'a> {
    /// Covers the columns of all the windows that share it, and has the row of the highest.
    hull: Window<'a>,
    /// The row of the lowest.
    last_dy: i64,
    /// How each row is copied.
    pieces: Vec<Piece>,
    row_size: usize,
    /// The rows that it holds now, of which the first may be above the grid.
    top: i64,
    bytes: Vec<u8>,
}

/// Bytes of a row of a plane, and where they go in a row of a strip.
struct Piece {
    from: usize,
    to: Range<usize>,
}

impl<'a> Strip<'a> {
    fn new(window: Window<'a>) -> Self {
        Strip { hull: window, last_dy: window.dy, pieces: Vec::new(), row_size: 0, top: 0, bytes: Vec::new() }
    }

    /// Grows to cover `window` too, if that is near.
    fn try_to_cover(&mut self, window: &Window<'_>) -> bool {
        let hull = &mut self.hull;
        let distance = (hull.dy - window.dy).abs().max((hull.first - window.first).abs());
        if (hull.argument, hull.edge) != (window.argument, window.edge) || distance > MAX_SHARING_DISTANCE {
            return false;
        }
        hull.first = hull.first.min(window.first);
        hull.leftmost = hull.leftmost.min(window.leftmost);
        hull.rightmost = hull.rightmost.max(window.rightmost);
        hull.dy = hull.dy.min(window.dy);
        self.last_dy = self.last_dy.max(window.dy);
        true
    }

    fn plan(&mut self, lanes: &Range<u32>, width: u32) {
        let (hull, element_size) = (&self.hull, self.hull.plane.element_size);
        let Range { start, end } = hull.columns(lanes);
        self.row_size = hull.bytes(end - start);
        for column in i64::from(lanes.start) + hull.leftmost..end {
            let (from, to) = (inside(column, width, hull.edge) * element_size, hull.bytes(column - start));
            match self.pieces.last_mut() {
                Some(last) if last.from + last.to.len() == from => last.to.end += element_size,
                _ => self.pieces.push(Piece { from, to: to..to + element_size }),
            }
        }
    }

    fn fill(&mut self, lanes: &Range<u32>, height: u32) {
        let rows = i64::from(lanes.start) + self.hull.dy..i64::from(lanes.end) + self.last_dy;
        self.top = rows.start;
        self.bytes.resize(self.row_size * (rows.end - rows.start) as usize, 0);
        for (row, copy) in rows.zip(self.bytes.chunks_exact_mut(self.row_size.max(1))) {
            let row_start = self.hull.row_start(row, height);
            for Piece { from, to } in &self.pieces {
                self.hull.plane.bytes.copy_to(row_start + from, &mut copy[to.clone()]);
            }
        }
    }
}
