//! A rectangle of lanes, and how the arguments are laid out over it.

use std::ops::{Bound, Range, RangeBounds};

use smallvec::SmallVec;

use super::eval_error::EvalError;
use crate::backend::arg::Arg;
use crate::ir::{MemoryDecl, MemoryKind, Signature};

/// A rectangle with a lane for each column of each row, which [`Runner::run_grid`](crate::Runner::run_grid) runs a
/// program on.
///
/// Each [`varying`](crate::Builder::varying) argument is then an image of that size, whose rows are packed unless
/// it has a [`row_stride`](Self::row_stride). The program can load the [neighbours](crate::Place::neighbour) of its
/// lane's element, and ask for its [position](crate::Builder::grid_position).
///
/// ```
/// use skvm::{Arg, Builder, Edge, Grid};
///
/// // Add the pixel on the left to the pixel below.
/// let b = Builder::new();
/// let (src, dst) = (b.varying(1), b.varying(1));
/// dst.store8(src.neighbour(-1, 0, Edge::Clamp).load8() + src.neighbour(0, 1, Edge::Wrap).load8());
/// let program = b.done()?;
///
/// let (src, mut dst) = ([[1u8, 2, 3], [10, 20, 30]], [[0u8; 4]; 2]);
/// let grid = Grid::new(3, 2).row_stride(1, 4);
/// program.bind(&[Arg::read(&src), Arg::write(&mut dst)])?.run_grid(&grid)?;
/// assert_eq!(dst, [[11, 21, 32, 0], [11, 12, 23, 0]]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Grid {
    pub(super) width: u32,
    pub(super) height: u32,
    /// The part that runs.
    pub(super) columns: Range<u32>,
    pub(super) rows: Range<u32>,
    /// Arguments and their strides. The last for an argument holds.
    row_strides: SmallVec<[(usize, usize); 4]>,
}

/// A varying argument that is known to cover its grid.
#[derive(Clone, Copy)]
pub(super) struct Plane<'a> {
    /// From the first element to the end of the last.
    pub bytes: Arg<'a>,
    pub element_size: usize,
    pub row_stride: usize,
}

impl Grid {
    /// A grid of `width` columns and `height` rows.
    pub fn new(width: u32, height: u32) -> Self {
        Grid { width, height, columns: 0..width, rows: 0..height, row_strides: SmallVec::new() }
    }

    /// Sets how many bytes apart the rows are in the varying argument at this position.
    #[must_use]
    pub fn row_stride(mut self, argument: usize, bytes: usize) -> Self {
        self.row_strides.push((argument, bytes));
        self
    }

    /// The same grid, of which only the lanes in these columns and rows run. Ranges may reach outside it.
    ///
    /// Positions and edges stay those of the whole grid, so threads that share the arguments can each run a tile.
    #[must_use]
    pub fn tile(&self, columns: impl RangeBounds<u32>, rows: impl RangeBounds<u32>) -> Self {
        Grid { columns: intersect(&self.columns, columns), rows: intersect(&self.rows, rows), ..self.clone() }
    }

    /// Each argument as a plane, if it is varying.
    pub(super) fn planes<'a>(
        &self,
        signature: &Signature,
        args: &[Arg<'a>],
    ) -> Result<Vec<Option<Plane<'a>>>, EvalError> {
        let decls = || signature.memories.values().filter(|decl| decl.argument.is_some());
        let plane = |(argument, (decl, &arg)): (usize, (&MemoryDecl, _))| match decl.kind {
            MemoryKind::Varying { element_size } => self.plane(argument, arg, element_size).map(Some),
            _ => Ok(None),
        };
        let planes: Vec<_> = decls().zip(args).enumerate().map(plane).collect::<Result<_, _>>()?;
        for &(argument, _) in &self.row_strides {
            if !matches!(planes.get(argument), Some(Some(_))) {
                return Err(EvalError::WrongKind { argument, expected: "varying, to have a row stride" });
            }
        }
        for read in signature.neighbours().map(|(_, row)| row.argument as usize) {
            let image = planes[read].expect("only a varying argument has neighbours");
            let writes_image = |(argument, decl): (usize, &MemoryDecl)| {
                let reach = planes[argument].map_or(args[argument], |plane| plane.bytes);
                let buffers = reach.entries().unwrap_or(std::slice::from_ref(&reach));
                decl.is_written && buffers.iter().any(|&buffer| image.overlaps(buffer))
            };
            if let Some(written) = decls().enumerate().position(writes_image) {
                return Err(EvalError::Overlap { written, read });
            }
        }
        Ok(planes)
    }

    fn plane<'a>(&self, argument: usize, arg: Arg<'a>, element_size: u32) -> Result<Plane<'a>, EvalError> {
        let row_size = u64::from(self.width) * u64::from(element_size);
        let given = self.row_strides.iter().rfind(|&&(position, _)| position == argument);
        let stride = given.map_or(row_size, |&(_, bytes)| bytes as u64);
        if stride < row_size {
            return Err(EvalError::RowStride { argument, needed: row_size, given: stride as usize });
        }
        let needed = match self.height.checked_sub(1) {
            Some(last) if row_size > 0 => stride.saturating_mul(last.into()).saturating_add(row_size),
            _ => 0,
        };
        let bytes = usize::try_from(needed).ok().and_then(|needed| arg.slice(..needed));
        let bytes = bytes.ok_or(EvalError::TooShort { argument, needed, given: arg.len() })?;
        // Elements of no size all lie at the start.
        let row_stride = if row_size == 0 { 0 } else { stride as usize };
        Ok(Plane { bytes, element_size: element_size as usize, row_stride })
    }
}

impl Plane<'_> {
    fn overlaps(self, other: Arg<'_>) -> bool {
        let [ours, theirs] = [self.bytes, other].map(|arg| arg.base().addr()..arg.base().addr() + arg.len());
        ours.start.max(theirs.start) < ours.end.min(theirs.end)
    }
}

fn intersect(whole: &Range<u32>, part: impl RangeBounds<u32>) -> Range<u32> {
    let start = match part.start_bound() {
        Bound::Included(&start) => start,
        Bound::Excluded(&before) => before.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match part.end_bound() {
        Bound::Included(&last) => last.saturating_add(1),
        Bound::Excluded(&end) => end,
        Bound::Unbounded => u32::MAX,
    };
    start.max(whole.start)..end.min(whole.end)
}
