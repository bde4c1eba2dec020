//! Cuts a grid of workgroups into runs, and shares them among threads by guided self-scheduling.

use std::ops::Range;
use std::sync::atomic::AtomicBool;

use super::grid::{TILE_HEIGHT, Tiling};
use crate::backend::arg::Arg;
use crate::ir::SUBGROUP_SIZE;
use crate::program::{EvalError, Program, Runner};
use crate::spirv::bindings::Args;
use crate::spirv::error::DispatchError;

/// The cancel flag is read at least once in this many lanes. It is a multiple of every tiling's unit.
const LONGEST_RUN: u32 = 4096;

/// A grid of workgroups with its bindings checked, from [`ComputePipeline::bind`](crate::spirv::ComputePipeline::bind).
///
/// Workgroups are numbered with `x` changing fastest. Threads can share a `Dispatch`, and run a range each.
/// A shader may wait for lower workgroups, so start ranges in increasing order.
#[derive(Debug)]
#[must_use = "nothing happens until it is run"]
pub struct Dispatch<'a> {
    program: Program,
    args: Args<'a>,
    tiling: Tiling,
    size: [u32; 3],
    groups: [u32; 3],
    /// The id of the first workgroup.
    base: [u32; 3],
    workgroup_count: u64,
    cancel: Option<&'a AtomicBool>,
}

pub(crate) fn count_workgroups(size: [u32; 3], groups: [u32; 3]) -> Result<u64, DispatchError> {
    let count = groups.iter().try_fold(1u64, |count, &length| count.checked_mul(length.into()));
    count.filter(|_| ids_fit(size, groups)).ok_or(DispatchError::GridTooLarge { groups })
}

/// Whether each axis has under 2³¹ invocations, which the program assumes.
fn ids_fit(size: [u32; 3], groups: [u32; 3]) -> bool {
    (0..3).all(|axis| i32::try_from(u64::from(groups[axis]) * u64::from(size[axis])).is_ok())
}

impl<'a> Dispatch<'a> {
    pub(crate) fn new(
        program: Program,
        args: Args<'a>,
        tiling: Tiling,
        size: [u32; 3],
        groups: [u32; 3],
    ) -> Result<Self, DispatchError> {
        let workgroup_count = count_workgroups(size, groups)?;
        Ok(Dispatch { program, args, tiling, size, groups, base: [0; 3], workgroup_count, cancel: None })
    }

    /// Gives the first workgroup the id `base` instead of zero, as `vkCmdDispatchBase` does.
    ///
    /// `WorkgroupId` and `GlobalInvocationId` move with it. `NumWorkgroups` and the numbers that
    /// [`run_range`](Self::run_range) takes stay the same.
    ///
    /// # Errors
    ///
    /// If the grid, measured from id zero, is too large.
    pub fn starting_at(self, base: [u32; 3]) -> Result<Self, DispatchError> {
        let ends = [0, 1, 2].map(|axis| base[axis].saturating_add(self.groups[axis]));
        if !ids_fit(self.size, ends) {
            return Err(DispatchError::GridTooLarge { groups: ends });
        }
        Ok(Dispatch { base, ..self })
    }

    /// Makes it stop with [`DispatchError::Cancelled`] soon after `flag` is set, even from an endless loop.
    pub fn cancel_on(self, flag: &'a AtomicBool) -> Self {
        Dispatch { cancel: Some(flag), ..self }
    }

    /// How many workgroups the grid has.
    pub fn workgroup_count(&self) -> u64 {
        self.workgroup_count
    }

    /// Runs every workgroup, on the current rayon pool. Without the `rayon` feature, it uses this thread.
    ///
    /// # Errors
    ///
    /// If it is cancelled.
    pub fn run(&self) -> Result<(), DispatchError> {
        #[cfg(feature = "rayon")]
        if self.workgroup_count > 1 && rayon::current_num_threads() > 1 {
            return self.run_in_parallel(rayon::current_num_threads() as u64);
        }
        self.run_range(0..self.workgroup_count)
    }

    /// Runs some of the workgroups, on this thread. Numbers past the end of the grid are ignored.
    ///
    /// # Errors
    ///
    /// If it is cancelled.
    pub fn run_range(&self, workgroups: Range<u64>) -> Result<(), DispatchError> {
        let workgroups = workgroups.start..workgroups.end.min(self.workgroup_count);
        if workgroups.is_empty() {
            return Ok(());
        }
        Ok(self.with_runner(|runner| self.run_on(runner, workgroups))?)
    }

    /// Each thread takes a share of what is left, so that shares shrink and the threads end together.
    ///
    /// Shares are taken in order and started at once, so the lowest unfinished workgroup is always running. That
    /// lets a workgroup wait for a lower one.
    #[cfg(feature = "rayon")]
    fn run_in_parallel(&self, threads: u64) -> Result<(), DispatchError> {
        use std::sync::OnceLock;
        use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

        let (next, failure) = (AtomicU64::new(0), OnceLock::new());
        let share_end = |start: u64| start + (self.workgroup_count - start).div_ceil(4 * threads);
        let take_share = || {
            let is_wanted = |start| start < self.workgroup_count && failure.get().is_none();
            let start = next
                .fetch_update(Relaxed, Relaxed, |start| is_wanted(start).then(|| share_end(start)))
                .ok()?;
            Some(start..share_end(start))
        };
        let work = || {
            let run_shares = |runner: &mut Runner<'_>| {
                std::iter::from_fn(take_share).try_for_each(|share| self.run_on(runner, share))
            };
            if let Err(error) = self.with_runner(run_shares) {
                failure.get_or_init(|| error);
            }
        };
        rayon::in_place_scope(|scope| {
            (1..threads.min(self.workgroup_count)).for_each(|_| scope.spawn(|_| work()));
            work();
        });
        failure.into_inner().map_or(Ok(()), |error| Err(error.into()))
    }

    /// Whether the program accepts the arguments.
    pub(crate) fn check(&self) -> Result<(), EvalError> {
        self.with_runner(|_| Ok(()))
    }

    fn with_runner(
        &self,
        body: impl FnOnce(&mut Runner<'_>) -> Result<(), EvalError>,
    ) -> Result<(), EvalError> {
        let mut args = Args::from_slice(&self.args);
        args.push(Arg::read(&self.groups));
        let runner = self.program.bind(&args)?;
        body(&mut self.cancel.into_iter().fold(runner, Runner::cancel_on))
    }

    fn run_on(&self, runner: &mut Runner<'_>, workgroups: Range<u64>) -> Result<(), EvalError> {
        let [columns, rows, _] = self.groups.map(u64::from);
        let [base_x, base_y, base_z] = self.base;
        let mut next = workgroups.start;
        while next < workgroups.end {
            let (row, first) = (next / columns, next % columns);
            let count = (columns - first).min(workgroups.end - next);
            self.run_row(
                runner,
                base_x + first as u32..base_x + (first + count) as u32,
                base_y + (row % rows) as u32,
                base_z + (row / rows) as u32,
            )?;
            next += count;
        }
        Ok(())
    }

    /// Runs workgroups that are side by side.
    fn run_row(&self, runner: &mut Runner<'_>, mut xs: Range<u32>, y: u32, z: u32) -> Result<(), EvalError> {
        let [width, height, depth] = self.size;
        let (x_unit, rows) = match self.tiling {
            Tiling::Workgroups => {
                return xs.try_for_each(|x| runner.run(width * height * depth, [x, y, z, 0]));
            }
            Tiling::Rows { x_unit } => (x_unit, 1),
            Tiling::Tiles => (SUBGROUP_SIZE, TILE_HEIGHT),
        };
        let (end, longest) = (xs.end * width, LONGEST_RUN / rows);
        for z in z * depth..(z + 1) * depth {
            for y in y * height / rows..(y + 1) * height / rows {
                for x in (xs.start * width..end).step_by(longest as usize) {
                    runner.run((end - x).min(longest) * rows, [x / x_unit, y, z, 0])?;
                }
            }
        }
        Ok(())
    }
}
