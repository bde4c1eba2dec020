//! Maps a compute shader's invocations to lanes, and computes their built-in ids.
//!
//! A [`Tiling`] is the contract between [`Grid`], which reads a run's parameters in the program, and
//! [`Dispatch`](crate::spirv::Dispatch), which sets them.

use smallvec::smallvec;
use spirv::{BuiltIn, StorageClass};

use crate::builder::{Builder, U32};
use crate::ir::SUBGROUP_SIZE;
use crate::spirv::analyze::Analyzed;
use crate::spirv::analyze::effects::Effects;
use crate::spirv::emit::Words;
use crate::spirv::emit::subgroup::lane_built_in;
use crate::spirv::error::{Result, unsupported};

/// What one run of the program covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tiling {
    /// A workgroup, whose id is in the parameters.
    Workgroups,
    /// A stretch of a row of the grid, across workgroups. The parameters are its first invocation's id, with
    /// `x` in multiples of `x_unit`. It suits shaders that can't tell which invocations run together.
    Rows { x_unit: u32 },
    /// As `Rows`, but [`TILE_HEIGHT`] of them, with `x` in subgroups and `y` in tiles. Consecutive subgroups lie one above another, so
    /// those that are interleaved cover a tile. Its invocations branch more alike than a long row's do.
    Tiles,
}

pub(crate) const TILE_HEIGHT: u32 = 4;

impl Tiling {
    pub fn of(shader: &Analyzed) -> Self {
        use BuiltIn::*;
        let is_about_subgroups = |built_in| {
            matches!(built_in, Some(SubgroupId | SubgroupLocalInvocationId))
                || built_in.is_some_and(|built_in| (SubgroupEqMask..=SubgroupLtMask).contains(&built_in))
        };
        let inputs = || shader.variables_in(StorageClass::Input).map(|input| shader.built_in(input));
        if shader.functions.lanes_cooperate
            || shader.modes.has_quads
            || shader.variables_in(StorageClass::Workgroup).next().is_some()
            || inputs().any(is_about_subgroups)
        {
            return Tiling::Workgroups;
        }
        let [width, height, depth] = shader.modes.workgroup_size;
        if width.is_multiple_of(SUBGROUP_SIZE) {
            // Where a loop's trips depend on the data, that is nearly always by way of a comparison of floats.
            let may_diverge = |effects: Effects| effects.loops && effects.compares_floats;
            if height.is_multiple_of(TILE_HEIGHT) && may_diverge(Effects::of(shader)) {
                return Tiling::Tiles;
            }
        } else if (width * height * depth).is_multiple_of(SUBGROUP_SIZE)
            && inputs().any(|built_in| built_in == Some(WorkgroupId))
            && Effects::of(shader).loops
        {
            // In a row a subgroup would straddle workgroups, and all that depends on their id would diverge.
            return Tiling::Workgroups;
        }
        // A larger unit spares interleaved subgroups a remainder, and shows their ids to be next to each other.
        let mut units = [4, 2, 1].into_iter().map(|subgroups| subgroups * SUBGROUP_SIZE);
        let x_unit = units.find(|&unit| width.is_multiple_of(unit));
        Tiling::Rows { x_unit: x_unit.unwrap_or(1) }
    }

    /// Whether workgroups share a subgroup, or one starts before the previous one has ended.
    pub fn mixes_workgroups(self, shader: &Analyzed) -> bool {
        let [width, height, depth] = shader.modes.workgroup_size;
        self != Tiling::Workgroups && !(width.is_multiple_of(SUBGROUP_SIZE) && height == 1 && depth == 1)
    }
}

/// Derives an invocation's ids, in forms that the optimizer can see to be uniform or affine.
#[derive(Clone, Copy)]
pub(crate) struct Grid<'b> {
    pub builder: &'b Builder,
    pub size: [u32; 3],
    pub tiling: Tiling,
    /// Each four lanes are a 2×2 square of local ids. Otherwise lanes are in order of local index.
    pub is_in_quads: bool,
}

impl<'b> Grid<'b> {
    pub fn built_in(self, built_in: Option<BuiltIn>) -> Result<Words<'b>> {
        use BuiltIn::*;
        let b = self.builder;
        let Some(built_in) = built_in else {
            unsupported!("an input to a compute shader that isn't a built-in")
        };
        Ok(match built_in {
            GlobalInvocationId => (0..3).map(|axis| self.global_id(axis)).collect(),
            WorkgroupId => (0..3).map(|axis| self.workgroup_id(axis)).collect(),
            LocalInvocationId => (0..3).map(|axis| self.local_id(axis)).collect(),
            LocalInvocationIndex => smallvec![self.local_index()],
            WorkgroupSize => self.size.iter().map(|&size| b.u32(size)).collect(),
            NumSubgroups => smallvec![b.u32(self.size.iter().product::<u32>().div_ceil(SUBGROUP_SIZE))],
            SubgroupId => smallvec![b.lane_id() / SUBGROUP_SIZE],
            _ => match lane_built_in(b, built_in) {
                Some(word) => smallvec![word],
                None => unsupported!("the built-in {built_in:?} in a compute shader"),
            },
        })
    }

    fn global_id(self, axis: usize) -> U32<'b> {
        let param = self.builder.param(axis);
        match (self.tiling, axis) {
            (Tiling::Workgroups, _) => self.workgroup_id(axis) * self.size[axis] + self.local_id(axis),
            (Tiling::Rows { x_unit: 1 }, 0) => param + self.builder.lane_id(),
            // The mask changes no id, but gives the optimizer a bound. An unaligned `x` has none, as it would no
            // longer look affine.
            (Tiling::Rows { x_unit }, 0) => {
                (param * x_unit + self.builder.lane_id()) & i32::MAX.cast_unsigned()
            }
            (Tiling::Tiles, 0) => {
                let lane = self.builder.lane_id();
                let column = param + lane / (TILE_HEIGHT * SUBGROUP_SIZE);
                (column & (i32::MAX.cast_unsigned() / SUBGROUP_SIZE)) * SUBGROUP_SIZE + lane % SUBGROUP_SIZE
            }
            (Tiling::Tiles, 1) => {
                let row = self.builder.lane_id() / SUBGROUP_SIZE % TILE_HEIGHT;
                (param & (i32::MAX.cast_unsigned() / TILE_HEIGHT)) * TILE_HEIGHT + row
            }
            (Tiling::Rows { .. } | Tiling::Tiles, _) => param & i32::MAX.cast_unsigned(),
        }
    }

    fn workgroup_id(self, axis: usize) -> U32<'b> {
        match self.tiling {
            Tiling::Workgroups => self.builder.param(axis),
            Tiling::Rows { .. } | Tiling::Tiles => quotient(self.global_id(axis), self.size[axis]),
        }
    }

    fn local_id(self, axis: usize) -> U32<'b> {
        let [width, height, depth] = self.size;
        let lane_bit = |bit: u32| self.builder.lane_id() >> bit & 1;
        match (self.tiling, axis) {
            (_, 0) if self.is_in_quads => remainder(self.builder.lane_id() / 4, width / 2) * 2 + lane_bit(0),
            (_, 1) if self.is_in_quads => {
                remainder(quotient(self.builder.lane_id(), 2 * width), height / 2) * 2 + lane_bit(1)
            }
            (Tiling::Rows { .. } | Tiling::Tiles, _) => remainder(self.global_id(axis), self.size[axis]),
            (_, 0) if height * depth == 1 => self.builder.lane_id(),
            (_, 0) => remainder(self.builder.lane_id(), width),
            (_, 1) => remainder(quotient(self.builder.lane_id(), width), height),
            _ => quotient(self.builder.lane_id(), width * height),
        }
    }

    fn local_index(self) -> U32<'b> {
        match self.tiling {
            Tiling::Workgroups if !self.is_in_quads => self.builder.lane_id(),
            _ => (self.local_id(2) * self.size[1] + self.local_id(1)) * self.size[0] + self.local_id(0),
        }
    }
}

/// Divides by the subgroup size first where it can, after which `x` is the same across a subgroup.
fn quotient(x: U32<'_>, divisor: u32) -> U32<'_> {
    if divisor.is_multiple_of(SUBGROUP_SIZE) {
        x / SUBGROUP_SIZE / (divisor / SUBGROUP_SIZE)
    } else {
        x / divisor
    }
}

/// The `min`s change nothing, but give the result a bound that saves range checks.
fn remainder(x: U32<'_>, divisor: u32) -> U32<'_> {
    if divisor.is_power_of_two() || !divisor.is_multiple_of(SUBGROUP_SIZE) {
        return (x % divisor).min(divisor - 1);
    }
    let subgroups = divisor / SUBGROUP_SIZE;
    (x / SUBGROUP_SIZE % subgroups).min(subgroups - 1) * SUBGROUP_SIZE + x % SUBGROUP_SIZE
}
