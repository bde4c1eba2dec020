//! Turns a site into x86 addresses, and encodes its bounds check along the way.

use super::forms::*;
use super::operands::{Condition, Gpr, Mem, Operand, Ymm};
use super::vector::{iota, register};
use super::{FIRST_LANE, FRAME, RAX, RDX, SCRATCH, T0, T1, X86};
use crate::backend::emitter::{Guard, LaneEmitter, LaneLimit, StagingCell, SubgroupEmitter};
use crate::backend::header::{HeaderField, offsets};
use crate::backend::layout::ScratchLayout;
use crate::backend::plan::{Loc, Plan};
use crate::backend::spacing::known_step;
use crate::backend::transfer::{AccessForm, AccessPath, AccessSite, BoundsCheck};
use crate::ir::{Access, Addressing, LANES, Lanes, MemoryId, MemoryKind, SIGN_BIT};

/// Offsets and spans that go in a displacement are below this, so that adding a few of them can't overflow.
pub(super) const MAX_DISPLACEMENT: u32 = 1 << 28;

/// Where each lane's bytes are.
#[derive(Clone, Copy)]
pub(super) enum LaneAddresses {
    /// Lane 0's address, and the bytes from each lane to the next.
    Evenly(Mem, i32),
    /// Each lane's offset from `base` is a word of `indices`, in units of `scale` bytes.
    Staged { base: Mem, indices: Mem, scale: u32 },
}

impl X86<'_> {
    pub(super) fn staged(&self, cell: StagingCell) -> Mem {
        SCRATCH.at(self.plan.layout.staging_cell(cell.0))
    }

    /// The start of a memory. If its address has to be loaded, that goes in `rdx`.
    fn base(&mut self, memory: MemoryId) -> Mem {
        let offset = self.plan.layout.offsets[memory];
        match self.plan.signature.memories[memory].kind {
            MemoryKind::Workgroup => SCRATCH.at(offset),
            MemoryKind::Private => self.in_frame(offset),
            _ => match self.pinned_pointer(HeaderField::base(memory)) {
                Some(register) => register.at(0),
                None => {
                    self.asm.load_rdx(SCRATCH.at(offsets::base(memory)));
                    RDX.at(0)
                }
            },
        }
    }

    /// The address at index zero, with no index register. It may use `rdx`.
    pub(super) fn first_element(&mut self, access: Access) -> Mem {
        let base = self.base(access.memory);
        if access.offset < MAX_DISPLACEMENT {
            return base.plus(access.offset.cast_signed());
        }
        // At 2 GiB or more every lane is out of bounds, and the address isn't used.
        emit!(self, LEA_64, RDX, base);
        emit!(self, ADD_64_IMM, RDX, access.offset % SIGN_BIT);
        RDX.at(0)
    }

    fn length(&self, memory: MemoryId) -> Operand {
        let fixed = self.plan.signature.memories[memory].fixed_size();
        fixed.map_or(SCRATCH.at(offsets::length(memory)).into(), Operand::from)
    }

    /// Lane 0's address, for a form with a pitch.
    pub(super) fn first_address(&mut self, site: AccessSite, guard: Guard) -> Mem {
        let guard = match guard {
            None => None,
            Some((BoundsCheck::WholeSubgroup, outside)) => {
                self.branch_on_first_lane(false, LaneLimit::Field(HeaderField::WHOLE_LANES), outside);
                None
            }
            Some((BoundsCheck::FirstLane { min_index: 0, end }, outside)) => Some((end, outside)),
            Some((check, _)) => unreachable!("{check:?} for lanes that go evenly upward"),
        };
        let index = match (site.addressing, site.index) {
            (Addressing::PerLane, _) => Some(FIRST_LANE),
            (_, Loc::Absent) => None,
            (_, Loc::Vector(indices)) => {
                emit!(self, VMOVD_STORE, RAX, Ymm(indices));
                Some(RAX)
            }
            (_, index) => Some(self.scalar_register(index, RAX)),
        };
        self.address(site.access, index, guard)
    }

    /// The address at `index`, by way of `rax` and `rdx`. The guard requires `index × stride + end ≤ length`.
    pub(super) fn address(&mut self, access: Access, index: Option<Gpr>, guard: Guard<u32>) -> Mem {
        let Access { memory, stride, offset, .. } = access;
        let index = index.map(|index| {
            if matches!(stride, 1 | 2 | 4 | 8) {
                return (index.0, stride as u8);
            }
            emit!(self, IMUL_64_IMM, RAX, index, stride);
            (RAX.0, 1)
        });
        let Some((end, outside)) = guard else { return Mem { index, ..self.first_element(access) } };
        let fixed_size = self.plan.signature.memories[memory].fixed_size();
        if end > fixed_size.unwrap_or(SIGN_BIT - 1) {
            // The memory can't be that long, so what follows is never reached.
            self.asm.jump(Condition::Always, outside);
            return RAX.at(0);
        }
        if let Some(size) = fixed_size {
            if let Some((index, scale)) = index {
                emit!(self, CMP_64_IMM, Gpr(index), (size - end) / u32::from(scale));
                self.asm.jump(Condition::Above, outside);
            }
            return Mem { index, ..self.first_element(access) };
        }

        // `rax` is where the bytes end, which serves both the comparison and the address.
        match index {
            Some((index, 1)) => emit!(self, LEA_64, RAX, Gpr(index).at(end)),
            Some(_) => emit!(self, LEA_64, RAX, Mem { base: None, index, displacement: end.cast_signed() }),
            None => self.asm.move_immediate(RAX, end),
        }
        emit!(self, CMP_64, RAX, self.length(memory));
        self.asm.jump(Condition::Above, outside);
        self.base(memory).indexed(RAX.0, 1).plus(-(end - offset).cast_signed())
    }

    /// Gets ready to access each lane in turn, for a strided or a scattered form.
    pub(super) fn lane_addresses(
        &mut self,
        site: AccessSite,
        form: AccessForm,
        guard: Guard,
    ) -> LaneAddresses {
        if let AccessForm::Strided { pitch } = form {
            return LaneAddresses::Evenly(self.first_address(site, guard), pitch as i32);
        }
        let count = guard.and_then(|(check, _)| site.count_for(check));
        let staged = self.staged(StagingCell::INDICES);
        let (indices, scale) = if !is_scaled_by_address(site) || guard.is_some() && count.is_none() {
            self.byte_offsets(site);
            emit!(self, VMOVUPS_STORE, staged, T0);
            (staged, 1)
        } else if let Some(slot) = self.spilled_indices(site) {
            (slot, site.access.stride)
        } else {
            self.stage_indices(site);
            (staged, site.access.stride)
        };
        match (guard, count) {
            (None, _) => {}
            (Some((_, outside)), Some(count)) => {
                // An index is at least the count if that is the lesser of the two.
                let (count, indices) = (register(count), self.vector(site.index));
                emit!(self, VPMINUD, T1, count, indices);
                emit!(self, VPCMPEQD, T1, T1, count);
                self.jump_on_lanes(Loc::Vector(T1.0), true, outside);
            }
            (Some((BoundsCheck::EveryLane { end }, outside)), None) => {
                self.lanes_inside(site.access.memory, end);
                self.unless_all_signs(T1, outside);
            }
            (Some((check, _)), None) => unreachable!("{check:?} for scattered lanes"),
        }
        LaneAddresses::Staged { base: self.first_element(site.access), indices, scale }
    }

    /// The slot that has a vector of indices, if no register does. Lanes can be read from there without waiting for a
    /// store.
    fn spilled_indices(&self, site: AccessSite) -> Option<Mem> {
        match (site.addressing, site.index) {
            (Addressing::Gather, Loc::Shared(offset)) => Some(SCRATCH.at(offset)),
            (Addressing::Gather, Loc::Frame(offset)) => Some(self.in_frame(offset)),
            _ => None,
        }
    }

    /// The addresses for one store to scratch memory, where a lane that is inactive or out of bounds gets the sink's.
    pub(super) fn addresses_or_sink(&mut self, site: AccessSite, mask: Ymm) -> LaneAddresses {
        self.byte_offsets(site);
        self.lanes_inside(site.access.memory, site.end(site.access.width.bytes().into()));
        emit!(self, VPAND, T1, T1, mask);
        emit!(self, VPSRAD, T1, T1, 31);
        // `sink + ((address - sink) & mask)`
        let (base, sink, sink_to_first) = sink(self.plan, site.access);
        emit!(self, VPADDD, T0, T0, self.constant([sink_to_first; LANES]));
        emit!(self, VPAND, T0, T0, T1);
        emit!(self, VPADDD, T0, T0, self.constant([sink; LANES]));
        emit!(self, VMOVUPS_STORE, self.staged(StagingCell::INDICES), T0);
        LaneAddresses::Staged { base: base.at(0), indices: self.staged(StagingCell::INDICES), scale: 1 }
    }

    /// Puts each lane's `index × stride` in `T0`, or at least 2³¹ where the product is that large.
    pub(super) fn byte_offsets(&mut self, site: AccessSite) {
        let Access { stride, in_bounds, .. } = site.access;
        let mut indices = self.indices(site);
        if !in_bounds {
            emit!(self, VPMINUD, T0, indices, self.constant([saturated_index(stride); LANES]));
            indices = T0;
        }
        if stride.is_power_of_two() {
            emit!(self, VPSLLD, T0, indices, stride.ilog2());
        } else {
            emit!(self, VPMULLD, T0, indices, self.constant([stride; LANES]));
        }
        if site.interleave > 0 {
            emit!(self, VPADDD, T0, T0, self.iota(site.interleave));
        }
    }

    /// Given the byte offsets in `T0`, sets the sign in `T1` of each lane for which `offset + end ≤ length`.
    pub(super) fn lanes_inside(&mut self, memory: MemoryId, end: u32) {
        // `T1` is the least offset that is out of bounds, as an `i32`.
        let constant = bound_constant(self.plan, memory, end);
        if self.plan.signature.memories[memory].fixed_size().is_some() {
            self.load_vector(T1, Loc::Const(constant));
        } else {
            emit!(self, VPBROADCASTD, T1, self.length(memory));
            emit!(self, VPSUBD, T1, T1, self.constant([constant; LANES]));
        }
        emit!(self, VPCMPGTD, T1, T1, T0);
        // An offset of 2³¹ or more has passed the signed comparison.
        emit!(self, VPANDN, T1, T0, T1);
    }

    /// It may use `rax`.
    pub(super) fn lane_address(&mut self, addresses: LaneAddresses, lane: usize) -> Mem {
        match addresses {
            LaneAddresses::Evenly(first, pitch) => first.plus(lane as i32 * pitch),
            LaneAddresses::Staged { base, indices, scale } => {
                emit!(self, MOV, RAX, indices.plus(4 * lane as i32));
                base.indexed(RAX.0, scale)
            }
        }
    }

    /// A register with each lane's index, which may be `T0`.
    pub(super) fn indices(&mut self, site: AccessSite) -> Ymm {
        match (site.addressing, site.index) {
            (_, Loc::Vector(_)) | (Addressing::Gather, _) => return self.vector_register(site.index, T0),
            (Addressing::PerLane, _) => {
                emit!(self, VMOVD, T0, FIRST_LANE);
                emit!(self, VPBROADCASTD, T0, T0);
            }
            (_, Loc::Absent) => self.splat(T0, Loc::Const(0)),
            (_, first) => self.splat(T0, first),
        }
        let step = known_step(site.addressing).expect("a scalar index has a step");
        emit!(self, VPADDD, T0, T0, self.iota(i32::from(step).cast_unsigned()));
        T0
    }

    /// Puts in `T0` the lanes that are part of the run.
    pub(super) fn lanes_in_run(&mut self) {
        emit!(self, MOV, RAX, SCRATCH.at(offsets::LANE_COUNT));
        emit!(self, SUB, RAX, FIRST_LANE);
        emit!(self, VMOVD, T0, RAX);
        emit!(self, VPBROADCASTD, T0, T0);
        emit!(self, VPCMPGTD, T0, T0, self.iota(1));
    }

    /// Copies one of a table's views to `entry`'s. An index beyond the table gives an empty view.
    pub(super) fn select_buffer(&mut self, entry: MemoryId, index: Loc) {
        let MemoryKind::TableEntry { table } = self.plan.signature.memories[entry].kind else {
            unreachable!("{entry} is no table entry");
        };
        let done = self.asm.new_label();
        self.load_vector(T0, Loc::Const(0));
        self.load_scalar(RAX, index);
        emit!(self, CMP_64, RAX, self.length(table));
        self.asm.jump(Condition::AboveOrEqual, done);
        emit!(self, IMUL_64_IMM, RAX, RAX, offsets::TABLE_STRIDE);
        emit!(self, ADD_64, RAX, SCRATCH.at(offsets::base(table)));
        emit!(self, VMOVUPS_128, T0, RAX.at(0));
        self.asm.bind(done);
        emit!(self, VMOVUPS_128_STORE, SCRATCH.at(offsets::base(entry)), T0);
    }
}

/// Visits the constants that the addresses of a scattered or a sink path are made with.
pub(super) fn for_each_constant(plan: &Plan, path: &AccessPath, mut visit: impl FnMut(Lanes)) {
    let site @ AccessSite { access, .. } = path.transfer.site;
    if let (Some(step), false) = (known_step(site.addressing), matches!(site.index, Loc::Vector(_))) {
        visit(iota(i32::from(step).cast_unsigned()));
    }
    match path.check.filter(|&check| site.count_for(check).is_none()) {
        Some(BoundsCheck::EveryLane { end }) => visit([bound_constant(plan, access.memory, end); LANES]),
        _ if path.form == AccessForm::Sink => {
            let (_, sink, sink_to_first) = sink(plan, access);
            let bound = bound_constant(plan, access.memory, site.end(access.width.bytes().into()));
            for bits in [bound, sink, sink_to_first] {
                visit([bits; LANES]);
            }
        }
        _ if is_scaled_by_address(site) => return,
        _ => {}
    }
    if !access.in_bounds {
        visit([saturated_index(access.stride); LANES]);
    }
    if !access.stride.is_power_of_two() {
        visit([access.stride; LANES]);
    }
    if site.interleave > 0 {
        visit(iota(site.interleave));
    }
}

/// Whether an address can scale the index by itself.
fn is_scaled_by_address(site: AccessSite) -> bool {
    matches!(site.access.stride, 1 | 2 | 4 | 8) && site.interleave == 0
}

/// The least index whose offset is 2³¹ or more. That offset still fits 32 bits, and is out of bounds.
fn saturated_index(stride: u32) -> u32 {
    SIGN_BIT.div_ceil(stride.max(1))
}

/// The least offset that is out of bounds if the memory's size is fixed, and otherwise how far that is below its
/// length.
fn bound_constant(plan: &Plan, memory: MemoryId, end: u32) -> u32 {
    let last_byte = (end - 1).min(SIGN_BIT);
    plan.signature.memories[memory].fixed_size().map_or(last_byte, |size| size.wrapping_sub(last_byte))
}

/// The register that an access to scratch memory is addressed from, the sink's offset from that, and the distance
/// from the sink to the element at index zero.
fn sink(plan: &Plan, access: Access) -> (Gpr, u32, u32) {
    let layout = &plan.layout;
    let is_private = plan.signature.memories[access.memory].is_private();
    let (base, frame) =
        if is_private && layout.has_barriers() { (FRAME, 0) } else { (SCRATCH, layout.first_frame) };
    let start = layout.offsets[access.memory] + if is_private { frame } else { 0 };
    let sink = frame + ScratchLayout::SINK;
    (base, sink, start.wrapping_add(access.offset).wrapping_sub(sink))
}
