//! Runs a program over a grid, a row at a time.
//!
//! Generated code knows nothing of rows or edges. To it, the neighbours in one row of an image are one more varying
//! argument, whose elements overlap. Where they all lie inside the image, that argument is a slice of it. At the left
//! and right edges, it is a short copy with the edge rule applied. So a row takes up to three runs:
//!
//! ```text
//! | left: copied | middle: read in place                | right: copied |
//! ```

use std::ops::Range;

use super::Runner;
use super::window::{Views, Window};
use crate::backend::arg::Arg;
use crate::float_mode::IeeeMode;
use crate::ir::{LaneCount, SUBGROUP_SIZE};
use crate::program::eval_error::EvalError;
use crate::program::grid::Grid;

/// The middles of this many rows run first, and then their edges, which are still in the cache. More rows would
/// spread the cost of starting a band, and push the first of them out.
const BAND_HEIGHT: u32 = 16;

/// The columns that one run covers, in each row.
struct Span<'a> {
    columns: Range<u32>,
    scratch_size: usize,
    views: Views<'a>,
}

impl Runner<'_> {
    /// Runs the program for each lane of `grid`, on the calling thread.
    ///
    /// A row takes one run, or up to three if the program loads neighbours, in no set order. [`lane_id`](crate::Builder::lane_id)
    /// starts again in each, and the parameters are taken: use [`grid_position`](crate::Builder::grid_position) and
    /// uniforms instead.
    ///
    /// # Errors
    ///
    /// If a varying argument doesn't cover the grid, or an argument that is written overlaps one whose neighbours are
    /// read, and then nothing has run. Otherwise as for [`run`](Self::run).
    pub fn run_grid(&mut self, grid: &Grid) -> Result<(), EvalError> {
        let signature = &self.program.plan.signature;
        let planes = grid.planes(signature, self.args)?;
        if grid.columns.is_empty() || grid.rows.is_empty() {
            return Ok(());
        }
        let own = planes.iter().enumerate().filter_map(|(slot, &plane)| Some(Window::own(slot, plane?)));
        let neighbours = (planes.len()..).zip(signature.neighbours()).map(|(slot, (decl, row))| {
            let plane = planes[row.argument as usize].expect("only a varying argument has neighbours");
            Window::neighbours(slot, plane, decl, row)
        });
        let windows: Vec<_> = own.chain(neighbours).collect();

        let unit = if let LaneCount::MultipleOf(unit) = signature.lane_count { unit } else { SUBGROUP_SIZE };
        let mut spans = Vec::new();
        for columns in split(grid, &windows, unit).into_iter().filter(|columns| !columns.is_empty()) {
            // With no arguments to measure, this checks only that the program allows so many lanes.
            let scratch_size = self.program.check_lanes(&[], columns.end - columns.start)?;
            spans.push(Span { views: Views::new(&windows, &columns, grid), columns, scratch_size });
        }
        // Reading the mode waits for earlier arithmetic, which would keep one run from overlapping the next.
        let _mode = IeeeMode::enter();
        for top in grid.rows.clone().step_by(BAND_HEIGHT as usize) {
            let band = top..top.saturating_add(BAND_HEIGHT).min(grid.rows.end);
            for span in &mut spans {
                span.views.fill(&band);
                self.run_span(grid, band.clone(), span)?;
            }
        }
        Ok(())
    }

    fn run_span(&mut self, grid: &Grid, rows: Range<u32>, span: &Span<'_>) -> Result<(), EvalError> {
        let Span { columns: Range { start, end }, scratch_size, ref views } = *span;
        let mut args = self.args.to_vec();
        args.resize(self.program.arguments.len(), Arg::read::<u8>(&[]));
        for y in rows {
            for view in &views.list {
                args[view.window.slot] = views.arg(view, y);
            }
            let params = [start, y, grid.width, grid.height];
            // SAFETY: each argument is one that `bind` checked, or a slice of one that is varying, or neighbours,
            // which are only read. A view has an element for each lane, and the window's reach beyond them.
            unsafe { self.launch::<false>(&args, end - start, params, scratch_size)? };
        }
        Ok(())
    }
}

/// The middle, left and right columns of the tile. All but the last are a multiple of `unit` wide.
fn split(grid: &Grid, windows: &[Window<'_>], unit: u32) -> [Range<u32>; 3] {
    let Range { start, end } = grid.columns;
    let left_margin = windows.iter().map(|window| -window.first).fold(0, i64::max);
    let right_margin = windows.iter().map(|window| window.rightmost).fold(0, i64::max);
    // How many of the tile's columns come before this one.
    let before = |column: i64| (column.clamp(start.into(), end.into()) - i64::from(start)) as u32;
    let count = end - start;

    let left = before(left_margin).checked_next_multiple_of(unit).map_or(count, |left| left.min(count));
    let right = match before(i64::from(grid.width) - right_margin) {
        all if all == count => all,
        some => (some - some % unit).max(left),
    };
    [start + left..start + right, start..start + left, start + right..end]
}
