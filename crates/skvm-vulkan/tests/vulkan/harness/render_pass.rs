//! Render passes and framebuffers.

use ash::vk;

use super::geometry::area;
use super::gpu::Gpu;
use super::image::{GENERAL, Image};
use super::state::{State, Target};

pub const UNUSED: u32 = vk::ATTACHMENT_UNUSED;

/// The attachments that a subpass uses, by index.
#[derive(Clone, Default)]
pub struct Subpass {
    pub inputs: Vec<u32>,
    pub colors: Vec<u32>,
    pub resolves: Vec<u32>,
    pub depth_stencil: Option<u32>,
    pub preserved: Vec<u32>,
    pub view_mask: u32,
}

impl Subpass {
    pub fn drawing(colors: &[u32]) -> Self {
        Subpass { colors: colors.to_vec(), ..Subpass::default() }
    }
}

/// An attachment that is loaded and stored.
pub fn attachment(image: &Image) -> vk::AttachmentDescription {
    let description =
        vk::AttachmentDescription::default().format(image.info.format).samples(image.info.samples);
    description.initial_layout(GENERAL).final_layout(GENERAL)
}

pub fn clear_color(float32: [f32; 4]) -> vk::ClearValue {
    vk::ClearValue { color: vk::ClearColorValue { float32 } }
}

pub fn clear_depth_stencil(depth: f32, stencil: u32) -> vk::ClearValue {
    vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth, stencil } }
}

/// A render pass with a framebuffer.
#[derive(Clone, Copy)]
pub struct Pass {
    pub handle: vk::RenderPass,
    pub framebuffer: vk::Framebuffer,
    pub size: [u32; 2],
}

impl Gpu {
    /// A render pass in which each subpass depends on all that came before.
    pub fn render_pass(
        &self,
        attachments: &[vk::AttachmentDescription],
        subpasses: &[Subpass],
    ) -> vk::RenderPass {
        let dependency = |src_subpass, dst_subpass| vk::SubpassDependency {
            src_subpass,
            dst_subpass,
            src_stage_mask: vk::PipelineStageFlags::ALL_GRAPHICS,
            dst_stage_mask: vk::PipelineStageFlags::ALL_GRAPHICS,
            src_access_mask: vk::AccessFlags::MEMORY_WRITE,
            dst_access_mask: vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE,
            dependency_flags: vk::DependencyFlags::BY_REGION,
        };
        let dependencies = Vec::from_iter((1..subpasses.len() as u32).map(|next| dependency(next - 1, next)));
        self.render_pass_with(attachments, subpasses, &dependencies)
    }

    pub fn render_pass_with(
        &self,
        attachments: &[vk::AttachmentDescription],
        subpasses: &[Subpass],
        dependencies: &[vk::SubpassDependency],
    ) -> vk::RenderPass {
        let refer = |indices: &[u32]| {
            Vec::from_iter(
                indices.iter().map(|&attachment| vk::AttachmentReference { attachment, layout: GENERAL }),
            )
        };
        let references = Vec::from_iter(subpasses.iter().map(|subpass| {
            [&subpass.inputs, &subpass.colors, &subpass.resolves, subpass.depth_stencil.as_slice()].map(refer)
        }));
        let mut descriptions = Vec::new();
        for (subpass, [inputs, colors, resolves, depth_stencil]) in subpasses.iter().zip(&references) {
            let mut description = vk::SubpassDescription::default()
                .input_attachments(inputs)
                .color_attachments(colors)
                .preserve_attachments(&subpass.preserved);
            if !resolves.is_empty() {
                description = description.resolve_attachments(resolves);
            }
            if let [reference] = depth_stencil.as_slice() {
                description = description.depth_stencil_attachment(reference);
            }
            descriptions.push(description);
        }

        let view_masks = Vec::from_iter(subpasses.iter().map(|subpass| subpass.view_mask));
        let mut multiview = vk::RenderPassMultiviewCreateInfo::default().view_masks(&view_masks);
        let mut info = vk::RenderPassCreateInfo::default()
            .attachments(attachments)
            .subpasses(&descriptions)
            .dependencies(dependencies);
        if view_masks[0] != 0 {
            info = info.push_next(&mut multiview);
        }
        self.own(unsafe { self.create_render_pass(&info, None) })
    }

    pub fn framebuffer(
        &self,
        handle: vk::RenderPass,
        views: &[vk::ImageView],
        [width, height, layers]: [u32; 3],
    ) -> Pass {
        let info = vk::FramebufferCreateInfo::default().render_pass(handle).attachments(views);
        let info = info.width(width).height(height).layers(layers);
        Pass {
            handle,
            framebuffer: self.own(unsafe { self.create_framebuffer(&info, None) }),
            size: [width, height],
        }
    }

    /// A pass over the whole of the first layer of these images.
    pub fn pass(&self, attachments: &[(&Image, vk::AttachmentDescription)], subpasses: &[Subpass]) -> Pass {
        let (views, descriptions): (Vec<_>, Vec<_>) =
            attachments.iter().map(|(image, description)| (image.view(), *description)).unzip();
        let [width, height, _] = attachments[0].0.size(0);
        self.framebuffer(self.render_pass(&descriptions, subpasses), &views, [width, height, 1])
    }
}

impl Pass {
    pub fn state(&self, gpu: &Gpu, subpass: u32) -> State {
        State::new(gpu, Target::Subpass(self.handle, subpass), self.size)
    }

    pub fn begin_info(&self) -> vk::RenderPassBeginInfo<'static> {
        let info = vk::RenderPassBeginInfo::default().render_pass(self.handle).framebuffer(self.framebuffer);
        info.render_area(area([0, 0, self.size[0], self.size[1]]))
    }

    /// Runs the pass, with these commands inside it.
    #[track_caller]
    pub fn run(&self, gpu: &Gpu, clears: &[vk::ClearValue], record: impl FnOnce(vk::CommandBuffer)) {
        gpu.run(|cmd| gpu.in_pass(cmd, &self.begin_info().clear_values(clears), || record(cmd)));
    }
}

impl Gpu {
    pub fn in_pass(&self, cmd: vk::CommandBuffer, begin: &vk::RenderPassBeginInfo, record: impl FnOnce()) {
        unsafe { self.cmd_begin_render_pass(cmd, begin, vk::SubpassContents::INLINE) };
        record();
        unsafe { self.cmd_end_render_pass(cmd) };
    }
}
