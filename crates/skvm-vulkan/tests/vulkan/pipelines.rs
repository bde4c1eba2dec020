//! Making pipelines: specialization, caches, derivatives and feedback.

use ash::vk;

use crate::harness::buffer::Buffer;
use crate::harness::canvas::{Canvas, Layout};
use crate::harness::compute::COMPUTE;
use crate::harness::descriptor::{Set, binding, storage};
use crate::harness::geometry::{BLUE, GREEN, RED, everywhere, rect};
use crate::harness::gpu::Gpu;
use crate::harness::render_pass::{Subpass, attachment};
use crate::harness::shader::{Shader, spirv};
use crate::harness::state::{GRAPHICS, State, Target};

const STAGE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;

/// What the shader `report` writes with no specialization.
const DEFAULTS: [u32; 4] = [0, 5, 1.5f32.to_bits(), 14];

/// A shader that reports its constants, and somewhere for it to write.
struct Reporter<'a> {
    gpu: &'a Gpu,
    shader: Shader,
    output: Buffer<'a>,
    set: Set,
}

impl<'a> Reporter<'a> {
    fn new(gpu: &'a Gpu) -> Self {
        let output = gpu.zeros(4);
        Reporter { gpu, shader: spirv("specialization", "report"), set: gpu.set(&[storage(&output)]), output }
    }

    fn info(&self) -> vk::ComputePipelineCreateInfo<'_> {
        let stage = self.shader.stage(self.gpu, STAGE);
        vk::ComputePipelineCreateInfo::default().stage(stage).layout(self.set.pipeline_layout)
    }

    fn run(&self, pipeline: vk::Pipeline) -> Vec<u32> {
        self.output.write_at(0, &[99u32; 4]);
        self.gpu.run(|cmd| unsafe {
            self.gpu.cmd_bind_pipeline(cmd, COMPUTE, pipeline);
            self.gpu.bind_set(cmd, COMPUTE, &self.set);
            self.gpu.cmd_dispatch(cmd, 1, 1, 1);
        });
        self.output.words()
    }

    fn run_each(&self, cache: vk::PipelineCache, infos: &[vk::ComputePipelineCreateInfo]) -> Vec<Vec<u32>> {
        let pipelines = unsafe { self.gpu.create_compute_pipelines(cache, infos, None) }.unwrap();
        pipelines.into_iter().map(|pipeline| self.run(self.gpu.own(Ok(pipeline)))).collect()
    }
}

fn cache(gpu: &Gpu, data: &[u8]) -> vk::PipelineCache {
    gpu.own(unsafe {
        gpu.create_pipeline_cache(&vk::PipelineCacheCreateInfo::default().initial_data(data), None)
    })
}

#[test]
fn constants_are_specialized_by_id() {
    let gpu = Gpu::new();
    let reporter = Reporter::new(&gpu);
    let entry = |constant_id, offset| vk::SpecializationMapEntry { constant_id, offset, size: 4 };
    // The entries are in no order, one isn't aligned, and one names a constant that the shader lacks.
    let entries = [entry(12, 9), entry(77, 0), entry(10, 0), entry(11, 4)];
    let data = [&vk::TRUE.to_ne_bytes()[..], &(-3i32).to_ne_bytes(), &[0], &0.25f32.to_ne_bytes()].concat();
    let specializations = [&entries[..], &entries[3..]]
        .map(|entries| vk::SpecializationInfo::default().map_entries(entries).data(&data));

    let plain = reporter.info();
    let [all, one] =
        specializations.each_ref().map(|info| plain.stage(plain.stage.specialization_info(info)));
    let (number, derived) = (-3i32 as u32, -10i32 as u32);
    assert_eq!(
        reporter.run_each(cache(&gpu, &[]), &[all, plain, one]),
        [[1, number, 0.25f32.to_bits(), derived], DEFAULTS, [0, number, 1.5f32.to_bits(), derived]]
    );
}

#[test]
fn a_pipeline_outlives_its_module_its_cache_and_its_layouts() {
    let gpu = Gpu::with(&["VK_KHR_maintenance4", "maintenance4"]);
    let reporter = Reporter::new(&gpu);
    let pipeline = gpu.scope(|| {
        let layout =
            gpu.pipeline_layout(&[gpu.set_layout(&[binding(0, vk::DescriptorType::STORAGE_BUFFER, 1)])]);
        unsafe { gpu.create_compute_pipelines(cache(&gpu, &[]), &[reporter.info().layout(layout)], None) }
            .unwrap()[0]
    });
    assert_eq!(reporter.run(gpu.own(Ok(pipeline))), DEFAULTS);
}

#[test]
fn a_cache_starts_with_the_standard_header() {
    let gpu = Gpu::new();
    let (empty, properties) = (cache(&gpu, &[]), gpu.instance.properties);
    let data = unsafe { gpu.get_pipeline_cache_data(empty) }.unwrap();
    let words = [32, 1, properties.vendor_id, properties.device_id].map(u32::to_le_bytes);
    assert_eq!(data[..32], [words.as_flattened(), &properties.pipeline_cache_uuid].concat());

    // With no room for the header, nothing is written.
    let (mut size, mut short) = (31, [0xaau8; 32]);
    let result = unsafe {
        (gpu.fp_v1_0().get_pipeline_cache_data)(gpu.handle(), empty, &mut size, short.as_mut_ptr().cast())
    };
    assert_eq!((result, size, short), (vk::Result::INCOMPLETE, 0, [0xaa; 32]));
}

#[test]
fn a_cache_can_be_saved_merged_or_from_another_device() {
    let gpu = Gpu::new();
    let (reporter, first) = (Reporter::new(&gpu), cache(&gpu, &[]));
    assert_eq!(reporter.run_each(first, &[reporter.info()]), [DEFAULTS]);

    let mut data = unsafe { gpu.get_pipeline_cache_data(first) }.unwrap();
    let (saved, merged) = (cache(&gpu, &data), cache(&gpu, &[]));
    unsafe { gpu.merge_pipeline_caches(merged, &[first, saved]) }.unwrap();
    data[16] ^= 1;
    for cache in [saved, merged, cache(&gpu, &data)] {
        assert_eq!(reporter.run_each(cache, &[reporter.info()]), [DEFAULTS]);
        let canvas = Canvas::new(&gpu, Layout::plain());
        let pipeline = gpu.own(canvas.state().try_pipeline(&gpu, cache, |_| ()));
        canvas.render(|cmd| {
            unsafe { gpu.cmd_bind_pipeline(cmd, GRAPHICS, pipeline) };
            gpu.draw_vertices(cmd, &everywhere(GREEN));
        });
        canvas.assert_pixels(|_, _| GREEN);
    }
}

#[test]
fn derivatives_and_unoptimized_pipelines_are_ordinary() {
    use vk::PipelineCreateFlags as Flags;
    let gpu = Gpu::new();
    let reporter = Reporter::new(&gpu);
    let flags = [Flags::ALLOW_DERIVATIVES, Flags::DERIVATIVE, Flags::DISABLE_OPTIMIZATION];
    let infos = flags.map(|flags| reporter.info().flags(flags).base_pipeline_index(0));
    assert_eq!(reporter.run_each(vk::PipelineCache::null(), &infos), [DEFAULTS; 3]);
}

#[test]
fn a_pipeline_that_may_not_be_compiled_is_null_or_works() {
    use vk::PipelineCreateFlags as Flags;
    let gpu = Gpu::with(&["VK_EXT_pipeline_creation_cache_control", "pipeline_creation_cache_control"]);
    let reporter = Reporter::new(&gpu);
    let info =
        vk::PipelineCacheCreateInfo::default().flags(vk::PipelineCacheCreateFlags::EXTERNALLY_SYNCHRONIZED);
    let cache = gpu.own(unsafe { gpu.create_pipeline_cache(&info, None) });

    for stops_early in [false, true] {
        let stop = if stops_early { Flags::EARLY_RETURN_ON_FAILURE } else { Flags::empty() };
        let infos = [reporter.info().flags(Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED | stop), reporter.info()];
        let pipelines = unsafe { gpu.create_compute_pipelines(cache, &infos, None) }.unwrap_or_else(
            |(pipelines, result)| {
                assert_eq!(result, vk::Result::PIPELINE_COMPILE_REQUIRED);
                assert_eq!([0, 1].map(|index| pipelines[index] == vk::Pipeline::null()), [true, stops_early]);
                pipelines.into_iter().filter(|&pipeline| pipeline != vk::Pipeline::null()).collect()
            },
        );
        for pipeline in pipelines {
            assert_eq!(reporter.run(gpu.own(Ok(pipeline))), DEFAULTS);
        }
    }
}

#[test]
fn feedback_is_written() {
    let gpu = Gpu::with(&["VK_EXT_pipeline_creation_feedback"]);
    let reporter = Reporter::new(&gpu);
    let unwritten =
        vk::PipelineCreationFeedback { flags: vk::PipelineCreationFeedbackFlags::from_raw(!0), duration: !0 };
    let (mut whole, mut stages) = (unwritten, [unwritten]);
    let mut feedback = vk::PipelineCreationFeedbackCreateInfo::default()
        .pipeline_creation_feedback(&mut whole)
        .pipeline_stage_creation_feedbacks(&mut stages);
    assert_eq!(
        reporter.run_each(vk::PipelineCache::null(), &[reporter.info().push_next(&mut feedback)]),
        [DEFAULTS]
    );
    // With no cache and no base pipeline, the only flag that can be set is the one that says it is valid.
    for feedback in [whole, stages[0]] {
        assert!(vk::PipelineCreationFeedbackFlags::VALID.contains(feedback.flags), "{feedback:?}");
    }
}

#[test]
fn state_that_has_no_effect_may_be_absent() {
    let gpu = Gpu::new();
    let canvas = Canvas::new(&gpu, Layout::plain());
    let mut state = canvas.state();
    let without_depth = state.try_pipeline(&gpu, vk::PipelineCache::null(), |info| {
        info.p_depth_stencil_state = std::ptr::null();
        info.p_dynamic_state = std::ptr::null();
    });
    state.raster.rasterizer_discard_enable = vk::TRUE;
    state.fragment = None;
    let without_rasterizing = state.try_pipeline(&gpu, vk::PipelineCache::null(), |info| {
        info.p_viewport_state = std::ptr::null();
        info.p_depth_stencil_state = std::ptr::null();
        info.p_color_blend_state = std::ptr::null();
    });
    canvas.render(|cmd| {
        for (pipeline, color) in [(without_depth, GREEN), (without_rasterizing, RED)] {
            unsafe { gpu.cmd_bind_pipeline(cmd, GRAPHICS, gpu.own(pipeline)) };
            gpu.draw_vertices(cmd, &everywhere(color));
        }
    });
    canvas.assert_pixels(|_, _| GREEN);
}

#[test]
fn a_pipeline_works_in_any_compatible_render_pass() {
    let gpu = Gpu::new();
    let canvas = Canvas::new(&gpu, Layout::plain());
    let pipeline = gpu.scope(|| {
        let cleared = attachment(&canvas.colors[0]).load_op(vk::AttachmentLoadOp::CLEAR);
        let other = gpu.pass(&[(&canvas.colors[0], cleared)], &[Subpass::drawing(&[0])]);
        let state = State { target: Target::Subpass(other.handle, 0), ..canvas.state() };
        state.try_pipeline(&gpu, vk::PipelineCache::null(), |_| ())
    });
    canvas.render(|cmd| {
        unsafe { gpu.cmd_bind_pipeline(cmd, GRAPHICS, gpu.own(pipeline)) };
        gpu.draw_vertices(cmd, &rect([1, 0, 3, 1], BLUE));
    });
    canvas.assert_picture(".BB.....");
}
