//! Beginning and ending render passes and dynamic rendering, and clearing their attachments.

use std::sync::Arc;

use ash::vk::{self, ImageAspectFlags as Aspect};
use skvm_raster::Clear;

use crate::entry::convert::clear_value;
use crate::entry::guard::record;
use crate::entry::handle::Handle;
use crate::entry::raw::{array, find};
use crate::entry::render_pass::operations;
use crate::objects::render_pass::{ALL_VIEWS, Attachment, RenderPassInstance, Rendering, Target};
use crate::record::command::Command;

pub unsafe extern "system" fn begin_render_pass2(
    buffer: vk::CommandBuffer,
    info: *const vk::RenderPassBeginInfo<'_>,
    subpass: *const vk::SubpassBeginInfo<'_>,
) {
    begin_render_pass(buffer, info, (*subpass).contents);
}

pub unsafe extern "system" fn begin_render_pass(
    buffer: vk::CommandBuffer,
    info: *const vk::RenderPassBeginInfo<'_>,
    _: vk::SubpassContents,
) {
    let info = &*info;
    record(buffer, |recorder| {
        let (render_pass, framebuffer) = (info.render_pass.get(), info.framebuffer.get());
        let mut views = framebuffer.views.clone();
        if let Some(imageless) = find::<vk::RenderPassAttachmentBeginInfo<'_>>(info.p_next) {
            views.extend(
                array(imageless.p_attachments, imageless.attachment_count)
                    .iter()
                    .map(|view| view.get().clone()),
            );
        }
        // The values of attachments that aren't cleared are ignored.
        let value = |(attachment, value): (&Attachment, _)| {
            let is_cleared = attachment.color_or_depth.is_cleared || attachment.stencil.is_cleared;
            if is_cleared { clear_value(value, attachment.aspects) } else { [0; 4] }
        };
        let values = array(info.p_clear_values, info.clear_value_count);
        recorder.begin_render_pass(RenderPassInstance {
            render_pass: render_pass.clone(),
            views,
            layer_count: framebuffer.layer_count,
            area: info.render_area,
            clear_values: render_pass.attachments.iter().zip(values).map(value).collect(),
        });
        Ok(())
    });
}

pub unsafe extern "system" fn next_subpass(buffer: vk::CommandBuffer, _: vk::SubpassContents) {
    record(buffer, |recorder| recorder.next_subpass());
}

pub unsafe extern "system" fn next_subpass2(
    buffer: vk::CommandBuffer,
    _: *const vk::SubpassBeginInfo<'_>,
    _: *const vk::SubpassEndInfo<'_>,
) {
    record(buffer, |recorder| recorder.next_subpass());
}

pub unsafe extern "system" fn end_render_pass(buffer: vk::CommandBuffer) {
    record(buffer, |recorder| recorder.end_render_pass());
}

pub unsafe extern "system" fn end_render_pass2(buffer: vk::CommandBuffer, _: *const vk::SubpassEndInfo<'_>) {
    record(buffer, |recorder| recorder.end_render_pass());
}

pub unsafe extern "system" fn begin_rendering(buffer: vk::CommandBuffer, info: *const vk::RenderingInfo<'_>) {
    let info = &*info;
    record(buffer, |recorder| {
        let colors = array(info.p_color_attachments, info.color_attachment_count);
        recorder.push(Command::BeginRendering(Arc::new(Rendering {
            area: info.render_area,
            layer_count: info.layer_count,
            view_mask: info.view_mask,
            colors: colors.iter().map(|color| target(color, Aspect::COLOR, info.flags)).collect(),
            depth: info
                .p_depth_attachment
                .as_ref()
                .and_then(|depth| target(depth, Aspect::DEPTH, info.flags)),
            stencil: info
                .p_stencil_attachment
                .as_ref()
                .and_then(|stencil| target(stencil, Aspect::STENCIL, info.flags)),
        })));
        Ok(())
    });
}

/// A rendering that is suspended stores everything, and the one that resumes it loads everything.
unsafe fn target(
    info: &vk::RenderingAttachmentInfo<'_>,
    aspect: Aspect,
    flags: vk::RenderingFlags,
) -> Option<Target> {
    let view = info.image_view.optional()?.clone();
    let operations = operations(info.load_op, info.store_op);
    let is_cleared = operations.is_cleared && !flags.contains(vk::RenderingFlags::RESUMING);
    let is_suspended = flags.contains(vk::RenderingFlags::SUSPENDING);
    let clear_value = match aspect {
        _ if !is_cleared => [0; 4],
        Aspect::STENCIL => [info.clear_value.depth_stencil.stencil, 0, 0, 0],
        _ => clear_value(&info.clear_value, aspect),
    };
    // With no mode, the view to resolve to is ignored.
    let resolves = !info.resolve_mode.is_empty() && !is_suspended;
    Some(Target {
        view,
        clear_value,
        cleared_views: if is_cleared { ALL_VIEWS } else { 0 },
        is_stored: operations.is_stored || is_suspended,
        resolve: if resolves { info.resolve_image_view.optional().cloned() } else { None },
    })
}

pub unsafe extern "system" fn end_rendering(buffer: vk::CommandBuffer) {
    record(buffer, |recorder| {
        recorder.push(Command::EndRendering);
        Ok(())
    });
}

pub unsafe extern "system" fn clear_attachments(
    buffer: vk::CommandBuffer,
    count: u32,
    attachments: *const vk::ClearAttachment,
    rect_count: u32,
    rects: *const vk::ClearRect,
) {
    record(buffer, |recorder| {
        for attachment in array(attachments, count) {
            let bits = clear_value(&attachment.clear_value, attachment.aspect_mask);
            let clears = [
                (Aspect::COLOR, Clear::Color { location: attachment.color_attachment, bits }),
                (Aspect::DEPTH, Clear::Depth(f32::from_bits(bits[0]))),
                (Aspect::STENCIL, Clear::Stencil(bits[1] as u8)),
            ];
            for (_, clear) in
                clears.into_iter().filter(|&(aspect, _)| attachment.aspect_mask.contains(aspect))
            {
                for &vk::ClearRect { rect, base_array_layer, layer_count } in array(rects, rect_count) {
                    let layers = base_array_layer..base_array_layer + layer_count;
                    recorder.push(Command::ClearAttachment { clear, rect, layers });
                }
            }
        }
        Ok(())
    });
}
