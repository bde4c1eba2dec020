//! Render passes and framebuffers, and the dynamic rendering that each subpass amounts to.

use std::sync::Arc;

use ash::vk;

use super::image_view::ImageView;

/// Every view, as a view mask.
pub const ALL_VIEWS: u32 = u32::MAX;

/// What `vkCmdBeginRendering` says, and what a subpass is translated to.
pub struct Rendering {
    pub area: vk::Rect2D,
    pub layer_count: u32,
    /// Zero, unless it is multiview.
    pub view_mask: u32,
    /// By location.
    pub colors: Vec<Option<Target>>,
    pub depth: Option<Target>,
    /// If there is depth too, both have the same view.
    pub stencil: Option<Target>,
}

/// An attachment, or one aspect of it.
pub struct Target {
    pub view: Arc<ImageView>,
    /// The bits of a colour. A depth or a stencil value is the first word.
    pub clear_value: [u32; 4],
    /// A mask of the views that start from `clear_value`, and not from what the image holds.
    pub cleared_views: u32,
    /// Whether anything will read what is drawn.
    pub is_stored: bool,
    pub resolve: Option<Arc<ImageView>>,
}

pub struct Framebuffer {
    /// It is empty if the framebuffer is imageless.
    pub views: Vec<Arc<ImageView>>,
    pub layer_count: u32,
}

/// What happens to one aspect of an attachment at the ends of a render pass.
#[derive(Clone, Copy)]
pub struct Operations {
    pub is_cleared: bool,
    pub is_stored: bool,
}

pub struct Attachment {
    pub aspects: vk::ImageAspectFlags,
    pub color_or_depth: Operations,
    pub stencil: Operations,
}

/// An attachment that a subpass draws on, and the one that it resolves to. Both are indices.
#[derive(Clone, Copy)]
pub struct Output {
    pub attachment: usize,
    pub resolve: Option<usize>,
}

pub struct Subpass {
    pub view_mask: u32,
    pub inputs: Vec<usize>,
    pub colors: Vec<Option<Output>>,
    pub depth: Option<Output>,
    pub stencil: Option<Output>,
}

impl Subpass {
    fn outputs(&self) -> impl Iterator<Item = Output> {
        self.colors.iter().copied().chain([self.depth, self.stencil]).flatten()
    }

    fn uses(&self, attachment: usize) -> bool {
        self.inputs.contains(&attachment)
            || self
                .outputs()
                .any(|output| output.attachment == attachment || output.resolve == Some(attachment))
    }

    /// Whether its shaders can read an attachment that it draws on.
    pub fn has_feedback(&self) -> bool {
        self.outputs().any(|output| self.inputs.contains(&output.attachment))
    }
}

/// Its dependencies aren't kept, because each subpass ends before the next begins.
pub struct RenderPass {
    pub attachments: Vec<Attachment>,
    pub subpasses: Vec<Subpass>,
}

/// What `vkCmdBeginRenderPass` says.
pub struct RenderPassInstance {
    pub render_pass: Arc<RenderPass>,
    pub views: Vec<Arc<ImageView>>,
    pub layer_count: u32,
    pub area: vk::Rect2D,
    /// The bits of each `VkClearValue`.
    pub clear_values: Vec<[u32; 4]>,
}

impl RenderPassInstance {
    pub fn rendering(&self, index: usize) -> Rendering {
        let subpass = &self.render_pass.subpasses[index];
        let target = |output: Option<Output>, is_stencil| Some(self.target(index, output?, is_stencil));
        Rendering {
            area: self.area,
            layer_count: self.layer_count,
            view_mask: subpass.view_mask,
            colors: subpass.colors.iter().map(|&color| target(color, false)).collect(),
            depth: target(subpass.depth, false),
            stencil: target(subpass.stencil, true),
        }
    }

    /// A rendering that only clears what a subpass resolves depth or stencil to, if that needs clearing. It
    /// matters where one aspect is resolved and the other isn't.
    pub fn resolve_clear(&self, index: usize) -> Option<Rendering> {
        let subpass = &self.render_pass.subpasses[index];
        let attachment = [subpass.depth, subpass.stencil].into_iter().find_map(|output| output?.resolve)?;
        let aspect = |aspect, is_stencil| {
            let target = self.target(index, Output { attachment, resolve: None }, is_stencil);
            let is_present = self.render_pass.attachments[attachment].aspects.contains(aspect);
            (is_present && target.cleared_views != 0).then_some(Target { is_stored: true, ..target })
        };
        let (depth, stencil) =
            (aspect(vk::ImageAspectFlags::DEPTH, false), aspect(vk::ImageAspectFlags::STENCIL, true));
        (depth.is_some() || stencil.is_some()).then(|| Rendering {
            colors: Vec::new(),
            depth,
            stencil,
            ..self.rendering(index)
        })
    }

    /// Each view of an attachment is cleared by the first subpass that uses it, and kept until the last.
    fn target(&self, subpass: usize, Output { attachment, resolve }: Output, is_stencil: bool) -> Target {
        let RenderPass { attachments, subpasses } = &*self.render_pass;
        let earlier = subpasses[..subpass].iter().filter(|earlier| earlier.uses(attachment));
        let used_views = earlier.fold(0, |views, earlier| match earlier.view_mask {
            0 => ALL_VIEWS,
            mask => views | mask,
        });
        let is_used_later = subpasses[subpass + 1..].iter().any(|later| later.uses(attachment));

        let clear_value = self.clear_values.get(attachment).copied().unwrap_or_default();
        let (operations, clear_value) = match is_stencil {
            true => (attachments[attachment].stencil, [clear_value[1], 0, 0, 0]),
            false => (attachments[attachment].color_or_depth, clear_value),
        };
        Target {
            view: self.views[attachment].clone(),
            clear_value,
            cleared_views: if operations.is_cleared { !used_views } else { 0 },
            is_stored: operations.is_stored || is_used_later,
            resolve: resolve.map(|resolve| self.views[resolve].clone()),
        }
    }
}
