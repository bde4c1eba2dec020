//! Shaders: WGSL where it can say what a test needs, and committed SPIR-V where it can't.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::fmt;
use std::sync::{Arc, Mutex};

use ash::vk;
use skvm::spirv::Source;

use super::gpu::Gpu;

// A module needs the features of all its entry points.

/// What `images.spv` needs.
pub const OPTIONAL_IMAGE_INSTRUCTIONS: &[&str] =
    &["shader_image_gather_extended", "shader_resource_min_lod", "shader_storage_image_multisample"];

/// What `stages.spv` needs.
pub const OPTIONAL_STAGE_INSTRUCTIONS: &[&str] = &[
    "sample_rate_shading",
    "shader_clip_distance",
    "shader_cull_distance",
    "shader_demote_to_helper_invocation",
    "shader_draw_parameters",
    "shader_terminate_invocation",
];

#[derive(Clone)]
pub struct Shader {
    pub code: Arc<[u32]>,
    pub entry_point: CString,
    constants: Vec<u32>,
}

/// The shader whose entry point is `main`.
#[track_caller]
pub fn wgsl(text: &str) -> Shader {
    let code = cached(text, || Source::wgsl(text).to_spirv().unwrap());
    Shader { code, entry_point: c"main".to_owned(), constants: Vec::new() }
}

/// An entry point of `shaders/{module}.spv`.
pub fn spirv(module: &str, entry_point: &str) -> Shader {
    let path = format!("{}/tests/vulkan/shaders/{module}.spv", env!("CARGO_MANIFEST_DIR"));
    let code = cached(&path, || ash::util::read_spv(&mut std::fs::File::open(&path).unwrap()).unwrap());
    Shader { code, entry_point: CString::new(entry_point).unwrap(), constants: Vec::new() }
}

fn cached(key: &str, make: impl FnOnce() -> Vec<u32>) -> Arc<[u32]> {
    static CACHE: Mutex<BTreeMap<String, Arc<[u32]>>> = Mutex::new(BTreeMap::new());
    let found = CACHE.lock().unwrap().get(key).cloned();
    found.unwrap_or_else(|| {
        let code = make().into();
        CACHE.lock().unwrap().entry(key.to_owned()).or_insert(code).clone()
    })
}

impl Shader {
    /// Gives 32-bit values to the specialization constants, from id 0 upward.
    pub fn specialized(self, constants: &[u32]) -> Shader {
        Shader { constants: constants.to_vec(), ..self }
    }

    pub fn specialization(&self) -> vk::SpecializationInfo<'_> {
        const fn entry(id: u32) -> vk::SpecializationMapEntry {
            vk::SpecializationMapEntry { constant_id: id, offset: 4 * id, size: 4 }
        }
        static ENTRIES: [vk::SpecializationMapEntry; 4] = [entry(0), entry(1), entry(2), entry(3)];
        let info = vk::SpecializationInfo::default().map_entries(&ENTRIES[..self.constants.len()]);
        info.data(bytemuck::cast_slice(&self.constants))
    }

    /// Makes a module of it, and describes a stage that has no specialization.
    pub fn stage(&self, gpu: &Gpu, stage: vk::ShaderStageFlags) -> vk::PipelineShaderStageCreateInfo<'_> {
        let info = vk::ShaderModuleCreateInfo::default().code(&self.code);
        let module = gpu.own(unsafe { gpu.create_shader_module(&info, None) });
        vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(&self.entry_point)
    }
}

/// Identifies it, since the cache keeps each module at one address.
impl fmt::Debug for Shader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} of {:p} with {:?}", self.entry_point, self.code, self.constants)
    }
}
