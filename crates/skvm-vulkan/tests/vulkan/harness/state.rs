//! All the state of a draw, which goes into a pipeline or is set by commands.

use ash::prelude::VkResult;
use ash::vk::{self, DynamicState as Dynamic, PrimitiveTopology as Topology};

use super::descriptor::Set;
use super::geometry::{Vertex, area};
use super::gpu::Gpu;
use super::shader::{Shader, wgsl};

pub const GRAPHICS: vk::PipelineBindPoint = vk::PipelineBindPoint::GRAPHICS;

#[derive(Clone, Debug)]
pub struct State {
    pub vertex: Shader,
    pub fragment: Option<Shader>,
    pub set: Set,
    pub vertex_bindings: Vec<vk::VertexInputBindingDescription>,
    pub attributes: Vec<vk::VertexInputAttributeDescription>,
    pub assembly: vk::PipelineInputAssemblyStateCreateInfo<'static>,
    pub viewport: vk::Viewport,
    pub scissor: vk::Rect2D,
    pub raster: vk::PipelineRasterizationStateCreateInfo<'static>,
    pub multisample: vk::PipelineMultisampleStateCreateInfo<'static>,
    pub sample_mask: u32,
    pub depth_stencil: vk::PipelineDepthStencilStateCreateInfo<'static>,
    pub blend: Vec<vk::PipelineColorBlendAttachmentState>,
    pub blend_constants: [f32; 4],
    pub logic_op: Option<vk::LogicOp>,
    pub divisors: Vec<vk::VertexInputBindingDivisorDescriptionKHR>,
    pub depth_clip: Option<bool>,
    pub depth_from_minus_one: bool,
    pub last_vertex_provokes: bool,
    pub line_mode: Option<vk::LineRasterizationModeKHR>,
    pub dynamic: Vec<Dynamic>,
    pub target: Target,
}

/// What a pipeline draws into.
#[derive(Clone, Debug)]
pub enum Target {
    Subpass(vk::RenderPass, u32),
    Rendering { colors: Vec<vk::Format>, depth: vk::Format, stencil: vk::Format, view_mask: u32 },
}

/// A vertex shader that passes on the position and the colour of a [`Vertex`].
const PASS_THROUGH: &str = "
    struct Vertex { @builtin(position) position: vec4f, @location(0) color: vec4f }
    @vertex fn main(@location(0) position: vec4f, @location(1) color: vec4f) -> Vertex {
        return Vertex(position, color);
    }";

/// A fragment shader with one output: a WGSL expression of `color` and `position`.
pub fn shade(expression: &str) -> Option<Shader> {
    Some(wgsl(&format!(
        "@fragment fn main(@location(0) color: vec4f, @builtin(position) position: vec4f) -> @location(0) vec4f {{
             return {expression};
         }}"
    )))
}

pub fn attribute(
    location: u32,
    binding: u32,
    format: vk::Format,
    offset: u32,
) -> vk::VertexInputAttributeDescription {
    vk::VertexInputAttributeDescription { location, binding, format, offset }
}

pub fn vertex_binding(binding: u32, stride: u32) -> vk::VertexInputBindingDescription {
    vk::VertexInputBindingDescription { binding, stride, input_rate: vk::VertexInputRate::VERTEX }
}

pub fn viewport([x, y, width, height]: [f32; 4]) -> vk::Viewport {
    vk::Viewport { x, y, width, height, min_depth: 0.0, max_depth: 1.0 }
}

pub fn no_blending() -> vk::PipelineColorBlendAttachmentState {
    vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA)
}

/// Blending that treats colour and alpha alike.
pub fn blending(
    source: vk::BlendFactor,
    op: vk::BlendOp,
    destination: vk::BlendFactor,
) -> vk::PipelineColorBlendAttachmentState {
    let color =
        no_blending().src_color_blend_factor(source).color_blend_op(op).dst_color_blend_factor(destination);
    color
        .src_alpha_blend_factor(source)
        .alpha_blend_op(op)
        .dst_alpha_blend_factor(destination)
        .blend_enable(true)
}

impl State {
    /// Draws a list of triangles in their vertices' colours, into one attachment, with every test off.
    pub fn new(gpu: &Gpu, target: Target, [width, height]: [u32; 2]) -> Self {
        let vec4 = vk::Format::R32G32B32A32_SFLOAT;
        State {
            vertex: wgsl(PASS_THROUGH),
            fragment: shade("color"),
            set: gpu.set(&[]),
            vertex_bindings: vec![vertex_binding(0, size_of::<Vertex>() as u32)],
            attributes: vec![attribute(0, 0, vec4, 0), attribute(1, 0, vec4, 16)],
            assembly: vk::PipelineInputAssemblyStateCreateInfo::default().topology(Topology::TRIANGLE_LIST),
            viewport: viewport([0.0, 0.0, width as f32, height as f32]),
            scissor: area([0, 0, width, height]),
            raster: vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0),
            multisample: vk::PipelineMultisampleStateCreateInfo::default()
                .rasterization_samples(vk::SampleCountFlags::TYPE_1),
            sample_mask: u32::MAX,
            depth_stencil: vk::PipelineDepthStencilStateCreateInfo::default().max_depth_bounds(1.0),
            blend: vec![no_blending()],
            blend_constants: [0.0; 4],
            logic_op: None,
            divisors: Vec::new(),
            depth_clip: None,
            depth_from_minus_one: false,
            last_vertex_provokes: false,
            line_mode: None,
            dynamic: Vec::new(),
            target,
        }
    }

    /// Turns on the depth test, and depth writes.
    pub fn test_depth(&mut self, op: vk::CompareOp) {
        self.depth_stencil =
            self.depth_stencil.depth_test_enable(true).depth_write_enable(true).depth_compare_op(op);
    }

    pub fn test_stencil(&mut self, both_faces: vk::StencilOpState) {
        self.depth_stencil = self.depth_stencil.stencil_test_enable(true).front(both_faces).back(both_faces);
    }

    #[track_caller]
    pub fn pipeline(&self, gpu: &Gpu) -> vk::Pipeline {
        gpu.own(self.try_pipeline(gpu, vk::PipelineCache::null(), |_| ()))
    }

    /// Makes a pipeline, after `edit` has changed its description.
    pub fn try_pipeline(
        &self,
        gpu: &Gpu,
        cache: vk::PipelineCache,
        edit: impl FnOnce(&mut vk::GraphicsPipelineCreateInfo),
    ) -> VkResult<vk::Pipeline> {
        let shaders = Vec::from_iter(std::iter::once(&self.vertex).chain(&self.fragment));
        let specializations = Vec::from_iter(shaders.iter().map(|shader| shader.specialization()));
        let stages = Vec::from_iter((0..shaders.len()).map(|index| {
            let stage = [vk::ShaderStageFlags::VERTEX, vk::ShaderStageFlags::FRAGMENT][index];
            shaders[index].stage(gpu, stage).specialization_info(&specializations[index])
        }));
        let mut input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&self.vertex_bindings)
            .vertex_attribute_descriptions(&self.attributes);
        let (viewports, scissors, sample_mask) = ([self.viewport], [self.scissor], [self.sample_mask]);
        let mut viewport = vk::PipelineViewportStateCreateInfo::default();
        if !self.dynamic.contains(&Dynamic::VIEWPORT_WITH_COUNT) {
            viewport = viewport.viewports(&viewports).scissors(&scissors);
        }
        let multisample = self.multisample.sample_mask(&sample_mask);
        let blend = vk::PipelineColorBlendStateCreateInfo::default()
            .attachments(&self.blend)
            .blend_constants(self.blend_constants)
            .logic_op_enable(self.logic_op.is_some())
            .logic_op(self.logic_op.unwrap_or_default());
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&self.dynamic);

        // An extension's structure is chained only if it says something.
        let mut raster = self.raster;
        let (mut divisors, mut clip, mut control, mut provoking, mut lines, mut rendering);
        if !self.divisors.is_empty() {
            divisors = vk::PipelineVertexInputDivisorStateCreateInfoKHR::default()
                .vertex_binding_divisors(&self.divisors);
            input = input.push_next(&mut divisors);
        }
        if let Some(enable) = self.depth_clip {
            clip = vk::PipelineRasterizationDepthClipStateCreateInfoEXT::default().depth_clip_enable(enable);
            raster = raster.push_next(&mut clip);
        }
        if self.depth_from_minus_one {
            control = vk::PipelineViewportDepthClipControlCreateInfoEXT::default().negative_one_to_one(true);
            viewport = viewport.push_next(&mut control);
        }
        if self.last_vertex_provokes {
            provoking = vk::PipelineRasterizationProvokingVertexStateCreateInfoEXT::default()
                .provoking_vertex_mode(vk::ProvokingVertexModeEXT::LAST_VERTEX);
            raster = raster.push_next(&mut provoking);
        }
        if let Some(mode) = self.line_mode {
            lines = vk::PipelineRasterizationLineStateCreateInfoKHR::default().line_rasterization_mode(mode);
            raster = raster.push_next(&mut lines);
        }

        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .vertex_input_state(&input)
            .input_assembly_state(&self.assembly)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&multisample)
            .depth_stencil_state(&self.depth_stencil)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(self.set.pipeline_layout);
        let mut info = match &self.target {
            &Target::Subpass(render_pass, subpass) => info.render_pass(render_pass).subpass(subpass),
            Target::Rendering { colors, depth, stencil, view_mask } => {
                rendering = vk::PipelineRenderingCreateInfo::default()
                    .color_attachment_formats(colors)
                    .depth_attachment_format(*depth)
                    .stencil_attachment_format(*stencil)
                    .view_mask(*view_mask);
                info.push_next(&mut rendering)
            }
        };
        edit(&mut info);
        let made = unsafe { gpu.create_graphics_pipelines(cache, &[info], None) };
        made.map(|pipelines| pipelines[0]).map_err(|(_, error)| error)
    }

    /// Makes a pipeline, and binds it and the descriptor set.
    #[track_caller]
    pub fn bind(&self, gpu: &Gpu, cmd: vk::CommandBuffer) {
        unsafe { gpu.cmd_bind_pipeline(cmd, GRAPHICS, self.pipeline(gpu)) };
        gpu.bind_set(cmd, GRAPHICS, &self.set);
    }

    #[track_caller]
    pub fn draw(&self, gpu: &Gpu, cmd: vk::CommandBuffer, vertices: &[Vertex]) {
        self.bind(gpu, cmd);
        gpu.draw_vertices(cmd, vertices);
    }
}

impl Gpu {
    pub fn bind_vertices(&self, cmd: vk::CommandBuffer, vertices: &[Vertex]) {
        unsafe { self.cmd_bind_vertex_buffers(cmd, 0, &[self.buffer(vertices).handle], &[0]) };
    }

    pub fn draw_vertices(&self, cmd: vk::CommandBuffer, vertices: &[Vertex]) {
        self.bind_vertices(cmd, vertices);
        unsafe { self.cmd_draw(cmd, vertices.len() as u32, 1, 0, 0) };
    }
}
