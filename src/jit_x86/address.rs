//! Turns an access and its index into an x86 address, checking its bounds in 64 bits.

use super::assembler::{Condition, Gpr, Mem, Operand, Ymm};
use super::forms::*;
use super::{FIRST_LANE, RAX, RDX, SCRATCH, SlowPath, T0, T1, X86};
use crate::ir::{Access, LANES, MemoryId, MemoryKind, SIGN_BIT, Spread};
use crate::program::jit::offsets;
use crate::program::{CELL, Layout, Loc};

/// A fast path's displacements are below this, so that adding a few of them can't overflow.
const MAX_DISPLACEMENT: u32 = 1 << 28;

/// An access, with its index.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub access: Access,
    pub spread: Spread,
    /// It stays a vector when a likely step is confirmed.
    pub index: Loc,
}

/// Where a fast path finds each lane's bytes.
#[derive(Clone, Copy)]
pub(super) enum LaneAddresses {
    /// Lane 0's address, and the bytes from each lane to the next.
    Evenly(Mem, u32),
    /// Each lane's offset from this address is in the first staging cell, in units of this many bytes.
    Staged(Mem, u32),
}

impl X86<'_> {
    pub(super) fn is_private(&self, memory: MemoryId) -> bool {
        self.plan.signature.memories[memory].is_private()
    }

    /// The bytes from each lane to the next, if they go evenly upward.
    pub(super) fn pitch(&self, Site { access, spread, .. }: Site) -> Option<u32> {
        let step = match spread {
            Spread::Step(0) if self.is_private(access.memory) => return Some(4),
            Spread::Own => 1,
            Spread::Step(step) => u32::try_from(step).ok()?,
            Spread::Any | Spread::Likely(_) => return None,
        };
        step.checked_mul(access.stride).filter(|&pitch| pitch < MAX_DISPLACEMENT / LANES as u32)
    }

    /// A cell of the staging area. Indices go in the first.
    pub(super) fn staged(&self, cell: usize) -> Mem {
        SCRATCH.at(self.plan.layout.staging + CELL * cell as u32)
    }

    /// The start of a memory. If its address has to be loaded, that goes in `rdx`.
    pub(super) fn base(&mut self, memory: MemoryId) -> Mem {
        let offset = self.plan.layout.offsets[memory];
        match self.plan.signature.memories[memory].kind {
            MemoryKind::Workgroup => SCRATCH.at(offset),
            MemoryKind::Private => self.in_frame(offset),
            _ => {
                if let Some(register) = self.resident_base(memory) {
                    return register.at(0);
                }
                if self.base_in_rdx.replace(memory) != Some(memory) {
                    emit!(self, MOV_64, RDX, SCRATCH.at(offsets::base(memory)));
                }
                RDX.at(0)
            }
        }
    }

    fn size(&self, memory: MemoryId) -> Operand {
        let fixed = self.plan.signature.memories[memory].fixed_size();
        fixed.map_or(SCRATCH.at(offsets::length(memory)).into(), Operand::from)
    }

    /// Puts in each lane of `T1` the memory's size less `bytes`, as an `i32`.
    fn room_after(&mut self, memory: MemoryId, bytes: u32) {
        match self.plan.signature.memories[memory].fixed_size() {
            Some(size) => self.load_vector(T1, Loc::Const(size.wrapping_sub(bytes))),
            None => {
                emit!(self, VPBROADCASTD, T1, self.size(memory));
                emit!(self, VPSUBD, T1, T1, self.constant([bytes; LANES]));
            }
        }
    }

    /// Takes `slow` unless the lanes' indices count up by `step`, and returns the site with that known.
    pub(super) fn confirm_step(&mut self, site: Site, step: u8, slow: &mut SlowPath) -> Site {
        let mut firsts = super::vector::register(site.index);
        emit!(self, VPBROADCASTD, T0, firsts);
        if step != 0 {
            emit!(self, VPSUBD, T1, firsts, self.ramp(step.into()));
            firsts = T1;
        }
        emit!(self, VPCMPEQD, T0, T0, firsts);
        self.unless_all_lanes(T0, slow);
        Site { spread: Spread::Step(step.into()), ..site }
    }

    /// Lane 0's address. Takes `slow` unless the `span` bytes from there are in bounds.
    pub(super) fn first_address(
        &mut self,
        Site { access, spread, index }: Site,
        span: u32,
        slow: &mut SlowPath,
    ) -> Mem {
        let mut is_checked = !access.in_bounds;
        let index = match (spread, index) {
            (Spread::Own, _) => {
                // A whole subgroup's elements are in bounds, and the test for that is shorter.
                let stays_in_subgroup =
                    u64::from(access.offset + span) <= LANES as u64 * u64::from(access.stride);
                if stays_in_subgroup && std::mem::take(&mut is_checked) && !self.is_whole_subgroup {
                    emit!(self, CMP, FIRST_LANE, SCRATCH.at(offsets::WHOLE_LANES));
                    slow.take_if(&mut self.asm, Condition::AboveOrEqual);
                }
                Some(FIRST_LANE)
            }
            (_, Loc::Absent) => None,
            (_, Loc::Vector(indices)) => {
                emit!(self, VMOVD_STORE, RAX, Ymm(indices));
                Some(RAX)
            }
            _ => Some(self.scalar_register(index, RAX)),
        };
        self.address(access, index, span, is_checked.then_some(slow))
    }

    /// The address at `index`, by way of `rax` and `rdx`. Takes `slow`, if given, unless `span` bytes fit there.
    pub(super) fn address(
        &mut self,
        access: Access,
        index: Option<Gpr>,
        span: u32,
        slow: Option<&mut SlowPath>,
    ) -> Mem {
        let Access { memory, stride, offset, .. } = access;
        let scaled = |this: &mut Self, index: Gpr| {
            if matches!(stride, 1 | 2 | 4 | 8) {
                return (index.0, stride as u8);
            }
            emit!(this, IMUL_64_IMM, RAX, index, stride);
            (RAX.0, 1)
        };
        let index = index.map(|index| scaled(self, index));
        if slow.is_none() && offset < MAX_DISPLACEMENT {
            return Mem { index, ..self.base(memory) }.plus(offset.cast_signed());
        }

        // Nothing ends beyond the largest displacement, since no memory is that long.
        let end = i32::try_from(offset + span).ok();
        match index {
            Some((index, 1)) => emit!(self, LEA_64, RAX, Gpr(index).at(end.unwrap_or(0).cast_unsigned())),
            Some(_) => emit!(self, LEA_64, RAX, Mem { base: None, index, displacement: end.unwrap_or(0) }),
            None => self.asm.move_immediate(RAX, offset + span),
        }
        if let Some(slow) = slow {
            let size = self.size(memory);
            emit!(self, if let Operand::Immediate(_) = size { CMP_64_IMM } else { CMP_64 }, RAX, size);
            slow.take_if(&mut self.asm, if end.is_some() { Condition::Above } else { Condition::Always });
        }
        self.base(memory).indexed(RAX.0, 1).plus(-span.cast_signed())
    }

    /// Gets ready to access `size` bytes for each lane in turn. Takes `slow` unless they are all in bounds.
    pub(super) fn lane_addresses(&mut self, site: Site, size: u32, slow: &mut SlowPath) -> LaneAddresses {
        if let Some(pitch) = self.pitch(site) {
            return LaneAddresses::Evenly(
                self.first_address(site, (LANES as u32 - 1) * pitch + size, slow),
                pitch,
            );
        }
        let Access { memory, stride, offset, in_bounds, .. } = site.access;
        if offset >= MAX_DISPLACEMENT {
            slow.take_if(&mut self.asm, Condition::Always);
        }
        let scale = if in_bounds && matches!(stride, 1 | 2 | 4 | 8) && !self.is_private(memory) {
            self.stage_indices(site);
            stride
        } else {
            self.byte_offsets(site);
            emit!(self, VMOVUPS_STORE, self.staged(0), T0);
            1
        };
        if !in_bounds {
            self.lanes_inside(site.access, size);
            self.unless_all_lanes(T1, slow);
        }
        LaneAddresses::Staged(self.base(memory).plus((offset % MAX_DISPLACEMENT).cast_signed()), scale)
    }

    /// Like [`Self::lane_addresses`] for one store to scratch memory, but with no branch: a lane that is inactive
    /// or out of bounds gets the address of the sink.
    pub(super) fn addresses_or_sink(&mut self, site: Site, mask: Ymm) -> LaneAddresses {
        let Access { memory, offset, width, .. } = site.access;
        self.byte_offsets(site);
        self.lanes_inside(site.access, width.bytes());
        emit!(self, VPAND, T1, T1, mask);
        emit!(self, VPSRAD, T1, T1, 31);
        let start = self.base(memory);
        let layout = &self.plan.layout;
        let sink = Layout::SINK + if start.base == Some(SCRATCH) { layout.first_frame } else { 0 };
        let from_sink = start.displacement.cast_unsigned().wrapping_add(offset).wrapping_sub(sink);
        emit!(self, VPADDD, T0, T0, self.constant([from_sink; LANES]));
        emit!(self, VPAND, T0, T0, T1);
        emit!(self, VPADDD, T0, T0, self.constant([sink; LANES]));
        emit!(self, VMOVUPS_STORE, self.staged(0), T0);
        LaneAddresses::Staged(Mem { displacement: 0, ..start }, 1)
    }

    /// Puts each lane's `index × stride` in `T0`, or at least 2³¹ where the product is that large.
    pub(super) fn byte_offsets(&mut self, site: Site) {
        let Access { memory, stride, in_bounds, .. } = site.access;
        let mut indices = self.indices(site);
        if !in_bounds {
            emit!(self, VPMINUD, T0, indices, self.constant([SIGN_BIT.div_ceil(stride.max(1)); LANES]));
            indices = T0;
        }
        if stride.is_power_of_two() {
            emit!(self, VPSLLD, T0, indices, stride.ilog2());
        } else {
            emit!(self, VPMULLD, T0, indices, self.constant([stride; LANES]));
        }
        if self.is_private(memory) {
            emit!(self, VPADDD, T0, T0, self.ramp(4));
        }
    }

    /// Given the byte offsets in `T0`, sets the sign in `T1` of each lane that has `size` bytes in bounds.
    ///
    /// A `Gather` comes with this mask already made, so that the optimizer can hoist and share its parts.
    pub(super) fn lanes_inside(&mut self, access: Access, size: u32) {
        self.room_after(access.memory, (access.offset + size - 1).min(SIGN_BIT));
        emit!(self, VPCMPGTD, T1, T1, T0);
        emit!(self, VPANDN, T1, T0, T1);
    }

    /// It may use `rax`.
    pub(super) fn lane_address(&mut self, addresses: LaneAddresses, lane: usize) -> Mem {
        match addresses {
            LaneAddresses::Evenly(first, pitch) => first.plus(lane as i32 * pitch.cast_signed()),
            LaneAddresses::Staged(base, scale) => {
                emit!(self, MOV, RAX, self.staged(0).plus(4 * lane as i32));
                base.indexed(RAX.0, scale)
            }
        }
    }

    /// Puts each lane's index in the first staging cell.
    pub(super) fn stage_indices(&mut self, site: Site) {
        emit!(self, VMOVUPS_STORE, self.staged(0), self.indices(site));
    }

    /// A register with each lane's index, which may be `T0`.
    fn indices(&mut self, Site { spread, index, .. }: Site) -> Ymm {
        let step = match (spread, index) {
            (_, Loc::Vector(indices)) => return Ymm(indices),
            (Spread::Any | Spread::Likely(_), _) => unreachable!("indices in {index}"),
            (Spread::Own, _) => {
                emit!(self, VMOVD, T0, FIRST_LANE);
                emit!(self, VPBROADCASTD, T0, T0);
                1
            }
            (Spread::Step(step), _) => {
                self.splat(T0, if index == Loc::Absent { Loc::Const(0) } else { index });
                i32::from(step).cast_unsigned()
            }
        };
        emit!(self, VPADDD, T0, T0, self.ramp(step));
        T0
    }

    /// Puts in `T0` the lanes that are part of the run.
    pub(super) fn lanes_in_run(&mut self) {
        emit!(self, MOV, RAX, SCRATCH.at(offsets::LANE_COUNT));
        emit!(self, SUB, RAX, FIRST_LANE);
        emit!(self, VMOVD, T0, RAX);
        emit!(self, VPBROADCASTD, T0, T0);
        emit!(self, VPCMPGTD, T0, T0, self.ramp(1));
    }

    pub(super) fn aim(&mut self, window: MemoryId, index: Loc) {
        let MemoryKind::Window { table } = self.plan.signature.memories[window].kind else {
            unreachable!("{window} is no window");
        };
        let fast = |this: &mut Self, slow: &mut SlowPath| {
            this.load_scalar(RAX, index);
            emit!(this, CMP_64, RAX, this.size(table));
            slow.take_if(&mut this.asm, Condition::AboveOrEqual);
            emit!(this, IMUL_64_IMM, RAX, RAX, offsets::TABLE_STRIDE);
            emit!(this, ADD_64, RAX, SCRATCH.at(offsets::base(table)));
            emit!(this, VMOVUPS_128, T0, RAX.at(0));
        };
        self.with_slow_path(fast, |this| this.load_vector(T0, Loc::Const(0)));
        emit!(self, VMOVUPS_128_STORE, SCRATCH.at(offsets::base(window)), T0);
    }
}
