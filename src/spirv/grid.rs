//! Lays a compute shader's invocations over lanes, and derives their ids from that.
//!
//! A [`Tiling`] is the contract between [`Grid`], which reads a run's parameters in the program, and
//! [`Dispatch`](super::Dispatch), which sets them.

use smallvec::smallvec;
use spirv::{BuiltIn, StorageClass};

use super::emit::{Words, lane_built_in};
use super::error::{Result, unsupported};
use super::shader::Analyzed;
use crate::{Builder, SUBGROUP_SIZE, U32};

/// What one run of the program covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tiling {
    /// A workgroup, whose id is in the parameters.
    Workgroups,
    /// A stretch of a row of the grid, across workgroups. The parameters are its first invocation's id, with
    /// `x` in multiples of `x_unit`. It suits shaders that can't tell which invocations run together.
    Rows { x_unit: u32 },
}

impl Tiling {
    pub fn of(shader: &Analyzed) -> Self {
        use BuiltIn::*;
        let is_about_subgroups = |built_in| {
            matches!(built_in, Some(SubgroupId | SubgroupLocalInvocationId))
                || built_in.is_some_and(|built_in| (SubgroupEqMask..=SubgroupLtMask).contains(&built_in))
        };
        if shader.functions.lanes_cooperate
            || shader.variables_in(StorageClass::Workgroup).next().is_some()
            || shader
                .variables_in(StorageClass::Input)
                .any(|input| is_about_subgroups(shader.built_in(input)))
        {
            return Tiling::Workgroups;
        }
        Tiling::Rows {
            x_unit: if shader.workgroup_size[0].is_multiple_of(SUBGROUP_SIZE) { SUBGROUP_SIZE } else { 1 },
        }
    }
}

/// Derives an invocation's ids, in forms that the optimizer can see to be uniform or affine.
#[derive(Clone, Copy)]
pub(super) struct Grid<'b> {
    pub builder: &'b Builder,
    pub size: [u32; 3],
    pub tiling: Tiling,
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
            // No grid is larger than the mask, which tells the optimizer so. It would hide the step of an unaligned `x`.
            (Tiling::Rows { x_unit }, 0) => {
                (param * x_unit + self.builder.lane_id()) & i32::MAX.cast_unsigned()
            }
            (Tiling::Rows { .. }, _) => param & i32::MAX.cast_unsigned(),
        }
    }

    fn workgroup_id(self, axis: usize) -> U32<'b> {
        match self.tiling {
            Tiling::Workgroups => self.builder.param(axis),
            Tiling::Rows { .. } => quotient(self.global_id(axis), self.size[axis]),
        }
    }

    fn local_id(self, axis: usize) -> U32<'b> {
        let [width, height, depth] = self.size;
        match (self.tiling, axis) {
            (Tiling::Rows { .. }, _) => remainder(self.global_id(axis), self.size[axis]),
            (_, 0) if height * depth == 1 => self.builder.lane_id(),
            (_, 0) => remainder(self.builder.lane_id(), width),
            (_, 1) => remainder(quotient(self.builder.lane_id(), width), height),
            _ => quotient(self.builder.lane_id(), width * height),
        }
    }

    fn local_index(self) -> U32<'b> {
        match self.tiling {
            Tiling::Workgroups => self.builder.lane_id(),
            Tiling::Rows { .. } => {
                (self.local_id(2) * self.size[1] + self.local_id(1)) * self.size[0] + self.local_id(0)
            }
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
