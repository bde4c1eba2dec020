//! What the two JITs share: the walk over a plan, the contract with generated code, and its pages.

mod pages;

use std::mem::offset_of;
use std::sync::atomic::AtomicBool;

use super::requirement::Requirement;
use super::{Action, Backend, Fallback, Launch, Layout, Loc, Options, Plan, RegisterFile, Step, Stop};
use crate::float_mode::IeeeMode;
use crate::ir::{Class, Label, LaneOp, Machine, MemoryId, MemoryKind, PARAM_COUNT, SUBGROUP_SIZE, Test};
use crate::optimize::Target;
use pages::Pages;

/// A longer program also reads the cancel flag at each subgroup's turn, since it can run for long without a loop.
const MAX_UNPOLLED_STEPS: usize = 512;

/// Selects and encodes the instructions for each kind of step.
///
/// The code is one function. It takes the address of the scratch memory, which starts with a [`Header`], and
/// returns zero or a [`Stop`]. It is position-independent, and starts at its first byte.
pub(crate) trait Emitter {
    type Output;

    fn prologue(&mut self);
    /// Adds a line to the listing.
    fn comment(&mut self, text: &str);
    fn vector_op(&mut self, op: LaneOp, step: &Step);
    fn scalar_op(&mut self, op: LaneOp, step: &Step);
    fn machine_op(&mut self, op: Machine, step: &Step);
    fn copy(&mut self, class: Class, to: Loc, from: Loc);
    fn label(&mut self, label: Label);
    fn jump(&mut self, label: Label, test: Test, step: &Step);
    fn repeat(&mut self, label: Label);
    fn stop_if_cancelled(&mut self);
    fn first_step(&mut self);
    fn last_step(&mut self);
    fn finish(self) -> Self::Output;
}

pub(crate) struct Generated {
    pub bytes: Vec<u8>,
    /// Empty unless it was asked for.
    pub listing: String,
}

pub(crate) fn emit<E: Emitter>(mut emitter: E, plan: &Plan, wants_listing: bool) -> E::Output {
    emitter.prologue();
    plan.steps.iter().for_each(|step| emit_step(&mut emitter, plan, step, wants_listing));
    emitter.finish()
}

pub(crate) fn emit_step(emitter: &mut impl Emitter, plan: &Plan, step: &Step, wants_listing: bool) {
    if wants_listing {
        emitter.comment(&plan.describe(step));
    }
    match step.action {
        Action::Lane(Class::Vector, op) => emitter.vector_op(op, step),
        Action::Lane(Class::Scalar, op) => emitter.scalar_op(op, step),
        Action::Machine(op) => emitter.machine_op(op, step),
        Action::Move(class) => emitter.copy(class, step.result, step.args[0]),
        Action::Label(label) => emitter.label(label),
        Action::Jump(label, test) => emitter.jump(label, test, step),
        Action::Repeat(label) => emitter.repeat(label),
        Action::FirstStep => emitter.first_step(),
        Action::LastStep => emitter.last_step(),
    }
    let begins_a_turn = matches!(step.action, Action::FirstStep | Action::Machine(Machine::Barrier));
    if begins_a_turn && plan.steps.len() > MAX_UNPOLLED_STEPS {
        emitter.stop_if_cancelled();
    }
}

/// A JIT back end.
pub(crate) struct Generator {
    pub backend: Backend,
    pub target: Target,
    pub registers: RegisterFile,
    /// The flag asks for a listing.
    pub generate: fn(&Plan, bool) -> Generated,
}

impl Generator {
    pub fn for_target(target: Target) -> Result<&'static Generator, Fallback> {
        match target {
            Target::X86_64 => Ok(&crate::jit_x86::GENERATOR),
            Target::Aarch64 => Ok(&crate::jit_aarch64::GENERATOR),
            Target::Portable => Err(Fallback::OtherArchitecture),
        }
    }

    #[cfg(target_arch = "x86_64")]
    pub fn for_host() -> Result<&'static Generator, Fallback> {
        macro_rules! require {
            ($($feature:tt)*) => {$(
                if !is_x86_feature_detected!($feature) {
                    return Err(Fallback::MissingCpuFeature { feature: $feature });
                }
            )*};
        }
        require!("avx2" "fma" "f16c" "bmi1" "bmi2");
        Generator::for_target(Target::X86_64)
    }

    #[cfg(not(target_arch = "x86_64"))]
    pub fn for_host() -> Result<&'static Generator, Fallback> {
        let is_aarch64 =
            cfg!(all(target_arch = "aarch64", target_endian = "little", target_pointer_width = "64"));
        Generator::for_target(if is_aarch64 { Target::Aarch64 } else { Target::Portable })
    }
}

/// The start of a run's scratch memory.
#[repr(C)]
struct Header {
    lane_count: u32,
    whole_lanes: u32,
    params: [u32; PARAM_COUNT],
    cancel: *const AtomicBool,
    unfinished: u32,
}

/// Where a memory is. A table's entries start with the same two fields.
#[repr(C)]
struct View {
    base: *const u8,
    len: usize,
}

const _: () = assert!(size_of::<Header>() <= Layout::HEADER_SIZE as usize);
const _: () = assert!(size_of::<View>() <= Layout::VIEW_SIZE as usize);

/// Byte offsets into scratch memory, for generated code. Pointers and lengths are 64 bits, the rest 32.
pub(crate) mod offsets {
    use super::*;

    /// At least one.
    pub const LANE_COUNT: u32 = offset_of!(Header, lane_count) as u32;
    /// The lane count, rounded down to whole subgroups.
    pub const WHOLE_LANES: u32 = offset_of!(Header, whole_lanes) as u32;
    pub const PARAMS: u32 = offset_of!(Header, params) as u32;
    /// Points to a byte that is nonzero once the run is cancelled.
    pub const CANCEL: u32 = 24;
    /// How many subgroups there are. The code may count it down.
    pub const UNFINISHED: u32 = 32;

    /// How far apart a table's entries are, and where each has its length.
    pub const TABLE_STRIDE: u32 = 24;
    pub const VIEW_LENGTH: u32 = 8;

    // These are spelled out so that listings are the same on 32-bit hosts.
    #[cfg(target_pointer_width = "64")]
    const _: () = {
        assert!(
            CANCEL as usize == offset_of!(Header, cancel)
                && UNFINISHED as usize == offset_of!(Header, unfinished)
        );
        assert!(
            TABLE_STRIDE as usize == size_of::<crate::Arg>() && VIEW_LENGTH as usize == offset_of!(View, len)
        );
    };

    /// The address of an argument, a window or constants. Other memory is at its offset in the [`Layout`].
    #[inline]
    pub fn base(memory: MemoryId) -> u32 {
        Layout::HEADER_SIZE + Layout::VIEW_SIZE * memory.0
    }

    pub fn length(memory: MemoryId) -> u32 {
        base(memory) + VIEW_LENGTH
    }
}

#[cfg(target_arch = "x86_64")]
type Entry = unsafe extern "sysv64" fn(*mut u8) -> u32;
#[cfg(not(target_arch = "x86_64"))]
type Entry = unsafe extern "C" fn(*mut u8) -> u32;

/// Generated code that is ready to call.
pub(super) struct Executable {
    pub backend: Backend,
    pages: Pages,
    /// The windows and constants, which need a view though they aren't arguments.
    other_views: Vec<MemoryId>,
    /// Reading the floating-point mode takes as long as blending a few pixels, so integer programs skip it.
    has_floats: bool,
}

impl Executable {
    /// `generator` must be the host's.
    pub fn new(generator: &Generator, plan: &Plan, options: &Options) -> Result<Self, Fallback> {
        let code = (generator.generate)(plan, false).bytes;
        let pages =
            Pages::new(&code).map_err(|error| Fallback::MappingRefused { reason: error.to_string() })?;
        if let Some(name) = &options.perf_name {
            pages.add_to_perf_map(name);
        }
        let memories = &plan.signature.memories;
        let needs_view = |&id: &MemoryId| {
            matches!(memories[id].kind, MemoryKind::Window { .. } | MemoryKind::Constants(_))
        };
        Ok(Executable {
            backend: generator.backend,
            pages,
            other_views: memories.ids().filter(needs_view).collect(),
            has_floats: plan.steps.iter().any(|step| step.action.is_float()),
        })
    }

    /// # Safety
    ///
    /// `plan` must be the one that this was generated from, and the launch must meet `requirements`, which are
    /// that plan's. `scratch` must be aligned to a cell, and writable for as many bytes as the layout
    /// needs for the launch.
    #[inline(always)]
    pub unsafe fn run(
        &self,
        plan: &Plan,
        requirements: &[Requirement],
        launch: Launch<'_>,
        scratch: *mut u8,
    ) -> Result<(), Stop> {
        let Launch { lanes, params, args, cancel } = launch;

        let set_view = |memory: MemoryId, base: *const u8, len: usize| {
            // SAFETY: the layout has room for an aligned view of each of the plan's memories.
            unsafe { scratch.add(offsets::base(memory) as usize).cast::<View>().write(View { base, len }) };
        };
        for (requirement, arg) in requirements.iter().zip(args) {
            let own = requirement.size_for(lanes) as usize;
            set_view(requirement.memory, arg.base(), if own > 0 { own } else { arg.len() });
        }
        for &memory in &self.other_views {
            let bytes = if let MemoryKind::Constants(bytes) = &plan.signature.memories[memory].kind {
                &**bytes
            } else {
                &[]
            };
            set_view(memory, bytes.as_ptr(), bytes.len());
        }
        let (whole_lanes, unfinished) =
            (lanes / SUBGROUP_SIZE * SUBGROUP_SIZE, lanes.div_ceil(SUBGROUP_SIZE));

        let _mode = self.has_floats.then(IeeeMode::enter);
        // SAFETY: the layout starts with room for the header. The pages hold a function of this type for this
        // CPU, which touches only the scratch memory, the cancel flag, and the views within their lengths, and
        // writes only views that the requirements say are writable.
        let status = unsafe {
            scratch.cast::<Header>().write(Header {
                lane_count: lanes,
                whole_lanes,
                params,
                cancel,
                unfinished,
            });
            std::mem::transmute::<*const u8, Entry>(self.pages.entry())(scratch)
        };
        match status {
            0 => Ok(()),
            _ if status == Stop::Cancelled as u32 => Err(Stop::Cancelled),
            _ => Err(Stop::AssertionFailed),
        }
    }
}
