//! Compute pipelines, and evaluating an expression in one.

use ash::prelude::VkResult;
use ash::vk;

use super::descriptor::{Descriptor, Set, sampled, sampler, storage};
use super::gpu::Gpu;
use super::image::Image;
use super::shader::{Shader, wgsl};
use crate::model::format::Kind;

pub const COMPUTE: vk::PipelineBindPoint = vk::PipelineBindPoint::COMPUTE;

impl Gpu {
    pub fn compute_pipeline(&self, shader: &Shader, layout: vk::PipelineLayout) -> vk::Pipeline {
        let specialization = shader.specialization();
        let stage = shader.stage(self, vk::ShaderStageFlags::COMPUTE).specialization_info(&specialization);
        self.own(
            self.try_compute_pipeline(vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout)),
        )
    }

    pub fn try_compute_pipeline(&self, info: vk::ComputePipelineCreateInfo) -> VkResult<vk::Pipeline> {
        let made = unsafe { self.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) };
        made.map(|pipelines| pipelines[0]).map_err(|(_, error)| error)
    }

    /// Makes a pipeline, and binds it and the set.
    pub fn bind_compute(&self, cmd: vk::CommandBuffer, shader: &Shader, set: &Set) {
        unsafe { self.cmd_bind_pipeline(cmd, COMPUTE, self.compute_pipeline(shader, set.pipeline_layout)) };
        self.bind_set(cmd, COMPUTE, set);
    }

    /// Runs a row of workgroups.
    #[track_caller]
    pub fn dispatch_set(&self, shader: &Shader, set: &Set, groups: usize) {
        self.run(|cmd| {
            self.bind_compute(cmd, shader, set);
            unsafe { self.cmd_dispatch(cmd, groups as u32, 1, 1) };
        });
    }

    #[track_caller]
    pub fn dispatch(&self, shader: &Shader, descriptors: &[Descriptor], groups: usize) {
        self.dispatch_set(shader, &self.set(descriptors), groups);
    }

    /// The words that one workgroup leaves in a buffer of zeros at binding 0. The other descriptors follow it.
    #[track_caller]
    pub fn output(&self, shader: &Shader, words: usize, others: &[Descriptor]) -> Vec<u32> {
        let output = self.zeros(words);
        self.dispatch(shader, &[&[storage(&output)], others].concat(), 1);
        output.words()
    }

    /// Evaluates a WGSL expression of four components at each point `p`.
    ///
    /// It can use the texture `t`, which is of the WGSL type `texture`, and the sampler `s`.
    pub fn look_up(
        &self,
        (texture, view): (&str, vk::ImageView),
        filter: Option<vk::Sampler>,
        expression: &str,
        points: &[[f32; 4]],
    ) -> Vec<[f64; 4]> {
        let sampler_type = if expression.contains("Compare") { "sampler_comparison" } else { "sampler" };
        let shader = wgsl(&format!(
            "@group(0) @binding(0) var<storage, read_write> values: array<vec4u>;
             @group(0) @binding(1) var t: {texture};
             @group(0) @binding(2) var s: {sampler_type};
             @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {{
                 let p = bitcast<vec4f>(values[id.x]);
                 values[id.x] = bitcast<vec4u>({expression});
             }}"
        ));
        let kind = Kind::ALL.into_iter().find(|kind| texture.contains(kind.wgsl())).unwrap_or(Kind::Float);
        self.scope(|| {
            let values = self.buffer(points);
            let mut descriptors = vec![storage(&values), sampled(view)];
            descriptors.extend(filter.map(sampler));
            self.dispatch(&shader, &descriptors, points.len());
            values.read().into_iter().map(|bits| kind.values(bits)).collect()
        })
    }

    /// What a shader fetches from each sample of each texel, in the first level and layer of a 2D image.
    pub fn fetch_all(&self, image: &Image, aspect: vk::ImageAspectFlags) -> Vec<[f64; 4]> {
        let ([width, height, _], samples) = (image.size(0), image.info.samples.as_raw());
        let point = |index: u32| {
            [index / samples % width, index / samples / width, index % samples, 0].map(|n| n as f32)
        };
        let points = Vec::from_iter((0..width * height * samples).map(point));
        let shape = if samples > 1 { "multisampled_2d" } else { "2d" };
        let texture = format!("texture_{shape}<{}>", image.format.aspect(aspect).kind().wgsl());
        self.look_up(
            (&texture, image.aspect_view(aspect)),
            None,
            "textureLoad(t, vec2i(p.xy), i32(p.z))",
            &points,
        )
    }
}
