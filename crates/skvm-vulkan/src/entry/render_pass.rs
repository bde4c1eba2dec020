//! Creating render passes, in both of their forms, and framebuffers.

use std::sync::Arc;

use ash::vk;

use super::guard::create;
use super::handle::Handle;
use super::raw::{Allocator, array, find};
use crate::device::formats::ImageFormat;
use crate::error::Result;
use crate::objects::render_pass::{Attachment, Framebuffer, Operations, Output, RenderPass, Subpass};

/// What may be left undefined is loaded, so that a picture never depends on which pass drew before.
pub fn operations(load: vk::AttachmentLoadOp, store: vk::AttachmentStoreOp) -> Operations {
    Operations {
        is_cleared: load == vk::AttachmentLoadOp::CLEAR,
        is_stored: store == vk::AttachmentStoreOp::STORE,
    }
}

fn index(attachment: u32) -> Option<usize> {
    (attachment != vk::ATTACHMENT_UNUSED).then_some(attachment as usize)
}

/// What both forms say of an attachment, in fields of the same names.
macro_rules! attachments {
    ($info:ident) => {
        array($info.p_attachments, $info.attachment_count)
            .iter()
            .map(|attachment| {
                Ok(Attachment {
                    aspects: ImageFormat::new(attachment.format)?.aspects(),
                    color_or_depth: operations(attachment.load_op, attachment.store_op),
                    stencil: operations(attachment.stencil_load_op, attachment.stencil_store_op),
                })
            })
            .collect::<Result<Vec<_>>>()
    };
}

/// What both forms say of a subpass.
macro_rules! subpass {
    ($description:ident, $view_mask:expr, $attachments:ident) => {{
        let indices =
            |first: *const _, count| Vec::from_iter(array(first, count).iter().map(Reference::index));
        subpass(
            $view_mask,
            indices($description.p_input_attachments, $description.input_attachment_count),
            indices($description.p_color_attachments, $description.color_attachment_count),
            indices($description.p_resolve_attachments, $description.color_attachment_count),
            $description.p_depth_stencil_attachment.as_ref().and_then(Reference::index),
            &$attachments,
        )
    }};
}

trait Reference {
    fn index(&self) -> Option<usize>;
}

impl Reference for vk::AttachmentReference {
    fn index(&self) -> Option<usize> {
        index(self.attachment)
    }
}

impl Reference for vk::AttachmentReference2<'_> {
    fn index(&self) -> Option<usize> {
        index(self.attachment)
    }
}

fn subpass(
    view_mask: u32,
    inputs: Vec<Option<usize>>,
    colors: Vec<Option<usize>>,
    resolves: Vec<Option<usize>>,
    depth_stencil: Option<usize>,
    attachments: &[Attachment],
) -> Subpass {
    let colors = colors.into_iter().enumerate().map(|(location, attachment)| {
        Some(Output { attachment: attachment?, resolve: resolves.get(location).copied().flatten() })
    });
    let aspect = |aspect| {
        let attachment = depth_stencil.filter(|&index| attachments[index].aspects.contains(aspect))?;
        Some(Output { attachment, resolve: None })
    };
    Subpass {
        view_mask,
        inputs: inputs.into_iter().flatten().collect(),
        colors: colors.collect(),
        depth: aspect(vk::ImageAspectFlags::DEPTH),
        stencil: aspect(vk::ImageAspectFlags::STENCIL),
    }
}

pub unsafe extern "system" fn create_render_pass(
    device: vk::Device,
    info: *const vk::RenderPassCreateInfo<'_>,
    _: Allocator<'_>,
    out: *mut vk::RenderPass,
) -> vk::Result {
    let info = &*info;
    create(device, out, |_| {
        let attachments = attachments!(info)?;
        let view_masks = find::<vk::RenderPassMultiviewCreateInfo<'_>>(info.p_next)
            .map_or(&[][..], |multiview| array(multiview.p_view_masks, multiview.subpass_count));
        let subpasses =
            array(info.p_subpasses, info.subpass_count).iter().enumerate().map(|(index, description)| {
                subpass!(description, view_masks.get(index).copied().unwrap_or(0), attachments)
            });
        Ok(Arc::new(RenderPass { subpasses: subpasses.collect(), attachments }))
    })
}

pub unsafe extern "system" fn create_render_pass2(
    device: vk::Device,
    info: *const vk::RenderPassCreateInfo2<'_>,
    _: Allocator<'_>,
    out: *mut vk::RenderPass,
) -> vk::Result {
    let info = &*info;
    create(device, out, |_| {
        let attachments = attachments!(info)?;
        let subpasses = array(info.p_subpasses, info.subpass_count).iter().map(|description| {
            let mut subpass = subpass!(description, description.view_mask, attachments);
            if let Some(resolve) = find(description.p_next) {
                add_depth_stencil_resolve(&mut subpass, resolve, &attachments);
            }
            subpass
        });
        Ok(Arc::new(RenderPass { subpasses: subpasses.collect(), attachments }))
    })
}

unsafe fn add_depth_stencil_resolve(
    subpass: &mut Subpass,
    info: &vk::SubpassDescriptionDepthStencilResolve<'_>,
    attachments: &[Attachment],
) {
    let target = info.p_depth_stencil_resolve_attachment.as_ref().and_then(Reference::index);
    for (output, mode, aspect) in [
        (&mut subpass.depth, info.depth_resolve_mode, vk::ImageAspectFlags::DEPTH),
        (&mut subpass.stencil, info.stencil_resolve_mode, vk::ImageAspectFlags::STENCIL),
    ] {
        if let Some(output) = output {
            output.resolve =
                target.filter(|&index| !mode.is_empty() && attachments[index].aspects.contains(aspect));
        }
    }
}

pub unsafe extern "system" fn get_granularity(_: vk::Device, _: vk::RenderPass, out: *mut vk::Extent2D) {
    out.write(vk::Extent2D { width: 1, height: 1 });
}

pub unsafe extern "system" fn create_framebuffer(
    device: vk::Device,
    info: *const vk::FramebufferCreateInfo<'_>,
    _: Allocator<'_>,
    out: *mut vk::Framebuffer,
) -> vk::Result {
    let info = &*info;
    create(device, out, |_| {
        // An imageless framebuffer's pointer is ignored.
        let is_imageless = info.flags.contains(vk::FramebufferCreateFlags::IMAGELESS);
        let views = if is_imageless { &[] } else { array(info.p_attachments, info.attachment_count) };
        Ok(Framebuffer {
            views: views.iter().map(|view| view.get().clone()).collect(),
            layer_count: info.layers,
        })
    })
}
