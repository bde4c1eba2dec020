//! What the host must know about the probes in a program.

use spirv::Op;

use super::site::Site;
use crate::ir::SUBGROUP_SIZE;
use crate::spirv::analyze::Analyzed;
use crate::spirv::parse::module::ShaderStage;

/// The [`Probes`](super::probes::Probes) fill in the sites and the counts as they are recorded.
#[derive(Clone, Debug, Default)]
pub(crate) struct ProbePlan {
    pub sanitizes: bool,
    /// A fragment shader runs in workgroups of one 2×2 quad.
    pub workgroup_size: [u32; 3],
    /// How many bytes of the shader's memory one cell of shadow memory stands for.
    pub cell_bytes: u32,
    /// A site's number is one more than its index, so that zero is none.
    pub sites: Vec<Site>,
    /// How many of the sites, from the first, can be the earlier side of a race.
    pub conflict_sites: u32,
    /// The cells that workgroup variables take. Those of buffers follow.
    pub workgroup_cells: u32,
    /// How many arguments have a word for each cell.
    pub shadow_planes: usize,
    /// Whether a renderer chooses the pixels, so that the program has to log which pixel has each stamp.
    pub logs_pixels: bool,
}

impl ProbePlan {
    pub fn new(shader: &Analyzed, sanitizes: bool) -> Self {
        let numbers =
            shader.globals.module.declarations().filter(|ty| matches!(ty.op, Op::TypeInt | Op::TypeFloat));
        let is_fragment = shader.entry_point.stage() == ShaderStage::Fragment;
        ProbePlan {
            sanitizes,
            workgroup_size: if is_fragment { [2, 2, 1] } else { shader.modes.workgroup_size },
            cell_bytes: numbers.fold(4, |bytes, ty| bytes.min(ty.word(2) / 8)).max(1),
            ..ProbePlan::default()
        }
    }

    /// How many invocations a workgroup has.
    pub fn invocations(&self) -> u32 {
        self.workgroup_size.iter().product()
    }

    /// How many stamps an epoch has. Whole subgroups keep the stamps of one subgroup together.
    pub fn epoch_length(&self) -> u32 {
        self.invocations().next_multiple_of(SUBGROUP_SIZE)
    }
}
