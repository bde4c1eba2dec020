//! Generated code in executable memory, and the call into it.

mod pages;

use super::options::{Fallback, Options};
use super::requirement::Requirement;
use crate::backend::Backend;
use crate::backend::abi::{Launch, Stop};
use crate::backend::emitter::Generator;
use crate::backend::header::{Header, View, offsets};
use crate::backend::plan::Plan;
use crate::float_mode::IeeeMode;
use crate::ir::{MemoryId, MemoryKind, SUBGROUP_SIZE};
use pages::Pages;

#[cfg(target_arch = "x86_64")]
type GeneratedFunction = unsafe extern "sysv64" fn(*mut u8) -> u32;
#[cfg(not(target_arch = "x86_64"))]
type GeneratedFunction = unsafe extern "C" fn(*mut u8) -> u32;

/// Generated code that is ready to call.
pub(super) struct Executable {
    pub backend: Backend,
    pages: Pages,
    /// The table entries and constants, which need a view though they aren't arguments.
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
            matches!(memories[id].kind, MemoryKind::TableEntry { .. } | MemoryKind::Constants(_))
        };
        Ok(Executable {
            backend: generator.backend,
            pages,
            other_views: memories.ids().filter(needs_view).collect(),
            has_floats: plan.steps.iter().any(|step| step.action.is_float()),
        })
    }

    /// Without `SETS_FLOAT_MODE`, the caller has entered [`IeeeMode`].
    ///
    /// # Safety
    ///
    /// `plan` must be the one that this was generated from, and the launch must meet `requirements`, which are
    /// that plan's. `scratch` must be aligned to a cell, and writable for as many bytes as the layout
    /// needs for the launch.
    #[inline(always)]
    pub unsafe fn run<const SETS_FLOAT_MODE: bool>(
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
            (lanes / SUBGROUP_SIZE * SUBGROUP_SIZE, plan.layout.frame_count(lanes));

        let _mode = (SETS_FLOAT_MODE && self.has_floats).then(IeeeMode::enter);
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
            std::mem::transmute::<*const u8, GeneratedFunction>(self.pages.entry())(scratch)
        };
        match status {
            0 => Ok(()),
            _ if status == Stop::Cancelled as u32 => Err(Stop::Cancelled),
            _ => Err(Stop::AssertionFailed),
        }
    }
}
