//! Shader modules, pipeline caches, and creating pipelines of either kind.

use std::ffi::c_void;
use std::sync::Arc;
use std::time::Instant;

use ash::vk;
use skvm::spirv::{self, Module, Shader, ShaderStage, SpecValue, Specialization};

use super::guard::{create, with_device};
use super::handle::Handle;
use super::owners::Device;
use super::raw::{Allocator, array, bytes, find, string};
use crate::device::properties::{DEVICE_ID, UUID, VENDOR_ID};
use crate::error::{Error, Result, unsupported};
use crate::inspect::inspection::{Inspection, NamedShader};
use crate::inspect::name::Name;
use crate::objects::pipeline::{BindingUse, ComputePipeline, Pipeline, ShaderModule};

pub unsafe extern "system" fn create_shader_module(
    device: vk::Device,
    info: *const vk::ShaderModuleCreateInfo<'_>,
    _: Allocator<'_>,
    out: *mut vk::ShaderModule,
) -> vk::Result {
    create(device, out, |device| {
        let spirv = bytes((*info).p_code.cast(), (*info).code_size);
        let fingerprint = device.inspector.add_module(spirv);
        Ok(ShaderModule {
            parsed: Module::parse(spirv).map_err(Error::from),
            name: Name::default(),
            fingerprint,
        })
    })
}

/// The entry point of a stage, with its specialization constants.
pub unsafe fn shader(info: &vk::PipelineShaderStageCreateInfo<'_>) -> Result<Shader> {
    let stage = match info.stage {
        vk::ShaderStageFlags::VERTEX => ShaderStage::Vertex,
        vk::ShaderStageFlags::FRAGMENT => ShaderStage::Fragment,
        vk::ShaderStageFlags::COMPUTE => ShaderStage::Compute,
        other => return unsupported("shader stage", other),
    };
    let (module, name) = (info.module.get().parsed.as_ref().map_err(Error::clone)?, string(info.p_name));
    // Entry points of different stages may share a name.
    let entry_point =
        module.entry_points().iter().find(|entry| entry.name() == name && entry.stage() == stage);
    let entry_point = entry_point.ok_or_else(|| {
        Error::refused(format_args!("the module has no {stage:?} entry point named `{name}`"))
    })?;
    let constants = info.p_specialization_info.as_ref().map(|info| specialization(info)).unwrap_or_default();
    Ok(Shader::for_entry_point(module, entry_point, &constants)?)
}

/// What sanitizes a pipeline's `shaders` and lets them print, if they need it. They were made from `stages`.
pub unsafe fn inspection(
    device: &Device,
    stages: &[vk::PipelineShaderStageCreateInfo<'_>],
    shaders: &[&Shader],
) -> Option<Box<Inspection>> {
    if !shaders.iter().any(|shader| Inspection::is_needed(&device.inspector, shader)) {
        return None;
    }
    let named = shaders.iter().filter_map(|&shader| {
        let is_fragment = shader.stage() == ShaderStage::Fragment;
        let info =
            stages.iter().find(|info| (info.stage == vk::ShaderStageFlags::FRAGMENT) == is_fragment)?;
        let ShaderModule { name, fingerprint, .. } = info.module.get();
        Some(NamedShader {
            shader: shader.clone(),
            entry_point: string(info.p_name).into(),
            module_name: name.get(),
            fingerprint: fingerprint.clone(),
        })
    });
    Some(Box::new(Inspection::new(device.inspector.clone(), device.config.options.clone(), named.collect())))
}

unsafe fn specialization(info: &vk::SpecializationInfo<'_>) -> Specialization {
    let data = bytes(info.p_data, info.data_size);
    array(info.p_map_entries, info.map_entry_count).iter().fold(Specialization::new(), |constants, entry| {
        let mut bits = [0; 8];
        bits.iter_mut().zip(&data[entry.offset as usize..][..entry.size]).for_each(|(to, from)| *to = *from);
        constants.set(entry.constant_id, SpecValue::Bits(u64::from_le_bytes(bits)))
    })
}

/// Creates each pipeline that it can. Those that fail are null, and the first error is returned.
pub unsafe fn create_each<Info>(
    device: vk::Device,
    infos: &[Info],
    out: *mut vk::Pipeline,
    flags_and_chain: impl Fn(&Info) -> (vk::PipelineCreateFlags, *const c_void),
    build: impl Fn(&Device, &Info) -> Result<Pipeline>,
) -> vk::Result {
    (0..infos.len()).for_each(|index| out.add(index).write(vk::Pipeline::null()));
    let mut outcome = vk::Result::SUCCESS;
    for (index, info) in infos.iter().enumerate() {
        let ((flags, next), start) = (flags_and_chain(info), Instant::now());
        let code = create(device, out.add(index), |device| {
            // Nothing is cached, so every pipeline needs compiling.
            if flags.contains(vk::PipelineCreateFlags::FAIL_ON_PIPELINE_COMPILE_REQUIRED) {
                return Err(vk::Result::PIPELINE_COMPILE_REQUIRED.into());
            }
            build(device, info)
        });
        if let Some(feedback) = find(next) {
            give_feedback(feedback, code, start);
        }
        if code != vk::Result::SUCCESS {
            // An error outranks `VK_PIPELINE_COMPILE_REQUIRED`, which is positive.
            if outcome.as_raw() >= 0 {
                outcome = code;
            }
            if flags.contains(vk::PipelineCreateFlags::EARLY_RETURN_ON_FAILURE) {
                break;
            }
        }
    }
    outcome
}

/// Only the whole pipeline is timed, and not its stages.
unsafe fn give_feedback(to: &vk::PipelineCreationFeedbackCreateInfo<'_>, code: vk::Result, start: Instant) {
    let mut whole = vk::PipelineCreationFeedback::default();
    if code == vk::Result::SUCCESS {
        whole =
            whole.flags(vk::PipelineCreationFeedbackFlags::VALID).duration(start.elapsed().as_nanos() as u64);
    }
    to.p_pipeline_creation_feedback.write(whole);
    for stage in 0..to.pipeline_stage_creation_feedback_count as usize {
        to.p_pipeline_stage_creation_feedbacks.add(stage).write(Default::default());
    }
}

pub unsafe extern "system" fn create_compute(
    device: vk::Device,
    _: vk::PipelineCache,
    count: u32,
    infos: *const vk::ComputePipelineCreateInfo<'_>,
    _: Allocator<'_>,
    out: *mut vk::Pipeline,
) -> vk::Result {
    let build = |device: &Device, info: &vk::ComputePipelineCreateInfo<'_>| {
        let shader = shader(&info.stage)?;
        let compiled = spirv::ComputePipeline::with_options(&shader, &device.config.options)?;
        let inspection = inspection(device, &[info.stage], &[&shader]);
        Ok(Pipeline::Compute(Arc::new(ComputePipeline {
            compiled,
            inspection,
            uses: BindingUse::list([&shader]),
        })))
    };
    create_each(device, array(infos, count), out, |info| (info.flags, info.p_next), build)
}

pub unsafe extern "system" fn create_cache(
    device: vk::Device,
    _: *const vk::PipelineCacheCreateInfo<'_>,
    _: Allocator<'_>,
    out: *mut vk::PipelineCache,
) -> vk::Result {
    create(device, out, |_| Ok(()))
}

/// The data is a `VkPipelineCacheHeaderVersionOne`, and nothing else.
pub unsafe extern "system" fn get_cache_data(
    device: vk::Device,
    _: vk::PipelineCache,
    size: *mut usize,
    out: *mut c_void,
) -> vk::Result {
    with_device(device, |_| {
        let header_size = size_of::<vk::PipelineCacheHeaderVersionOne>();
        let words =
            [header_size as u32, vk::PipelineCacheHeaderVersion::ONE.as_raw() as u32, VENDOR_ID, DEVICE_ID];
        let header = [words.map(u32::to_le_bytes).as_flattened(), &UUID].concat();
        if !out.is_null() {
            if *size < header_size {
                size.write(0);
                return Err(vk::Result::INCOMPLETE.into());
            }
            out.cast::<u8>().copy_from(header.as_ptr(), header.len());
        }
        size.write(header_size);
        Ok(())
    })
}

pub unsafe extern "system" fn merge_caches(
    _: vk::Device,
    _: vk::PipelineCache,
    _: u32,
    _: *const vk::PipelineCache,
) -> vk::Result {
    vk::Result::SUCCESS
}
