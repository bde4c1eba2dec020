//! Copies, blits and resolves. Each region becomes a command of its own.

use std::ops::Range;
use std::sync::Arc;

use ash::vk;

use crate::entry::convert;
use crate::entry::guard::record;
use crate::entry::handle::Handle;
use crate::entry::raw::array;
use crate::error::Result;
use crate::objects::buffer::Buffer;
use crate::objects::image::Image;
use crate::record::command::Command;
use crate::transfer::blit::{Blit, BlitBox};
use crate::transfer::copy::ImageCopy;
use crate::transfer::resolve::Resolve;
use crate::transfer::site::{BufferSite, ImageSite, Site};

/// The `…2` form of each region, which has the same fields and a chain.
macro_rules! upgraded {
    ($regions:ident, $count:ident, $new:ident { $($field:ident),* }) => {
        array($regions, $count)
            .iter()
            .map(|old| vk::$new { $($field: old.$field,)* ..Default::default() })
            .collect::<Vec<_>>()
    };
}

unsafe fn record_each<R>(buffer: vk::CommandBuffer, regions: &[R], command: impl Fn(&R) -> Result<Command>) {
    record(buffer, |recorder| {
        regions.iter().try_for_each(|region| command(region).map(|command| recorder.push(command)))
    });
}

fn layers(image: &Image, subresource: vk::ImageSubresourceLayers) -> Range<u32> {
    convert::range(subresource.base_array_layer, subresource.layer_count, image.shape.layer_count)
}

fn site(image: &Arc<Image>, subresource: vk::ImageSubresourceLayers, offset: vk::Offset3D) -> ImageSite {
    let [x, y, z] = image.shape.format.to_blocks(convert::offset(offset));
    let plane = z + subresource.base_array_layer * image.shape.samples;
    ImageSite { image: image.clone(), level: subresource.mip_level, origin: [x, y, plane] }
}

/// Columns and rows of blocks, and planes. A copy between a volume and layers gives its depth in both ways.
fn size(image: &Image, subresource: vk::ImageSubresourceLayers, extent: vk::Extent3D) -> [u32; 3] {
    let [width, height, depth] = image.shape.format.to_blocks(convert::extent(extent));
    let layers = layers(image, subresource).len() as u32;
    [width, height, if image.shape.is_volume { depth } else { layers * image.shape.samples }]
}

pub unsafe extern "system" fn copy_buffer(
    buffer: vk::CommandBuffer,
    from: vk::Buffer,
    to: vk::Buffer,
    count: u32,
    regions: *const vk::BufferCopy,
) {
    let regions = upgraded!(regions, count, BufferCopy2 { src_offset, dst_offset, size });
    copy_buffer2(buffer, &vk::CopyBufferInfo2::default().src_buffer(from).dst_buffer(to).regions(&regions));
}

pub unsafe extern "system" fn copy_buffer2(buffer: vk::CommandBuffer, info: *const vk::CopyBufferInfo2<'_>) {
    let info = &*info;
    record_each(buffer, array(info.p_regions, info.region_count), |region| {
        Ok(Command::CopyBuffer {
            from: info.src_buffer.get().at(region.src_offset)?.exactly(0, region.size)?,
            to: info.dst_buffer.get().at(region.dst_offset)?.exactly(0, region.size)?,
        })
    });
}

pub unsafe extern "system" fn copy_image(
    buffer: vk::CommandBuffer,
    from: vk::Image,
    _: vk::ImageLayout,
    to: vk::Image,
    _: vk::ImageLayout,
    count: u32,
    regions: *const vk::ImageCopy,
) {
    let regions = upgraded!(
        regions,
        count,
        ImageCopy2 { src_subresource, src_offset, dst_subresource, dst_offset, extent }
    );
    copy_image2(buffer, &vk::CopyImageInfo2::default().src_image(from).dst_image(to).regions(&regions));
}

pub unsafe extern "system" fn copy_image2(buffer: vk::CommandBuffer, info: *const vk::CopyImageInfo2<'_>) {
    let info = &*info;
    record_each(buffer, array(info.p_regions, info.region_count), |region| {
        Ok(Command::CopyImage(Box::new(ImageCopy {
            from: Site::Image(site(info.src_image.get(), region.src_subresource, region.src_offset)),
            to: Site::Image(site(info.dst_image.get(), region.dst_subresource, region.dst_offset)),
            size: size(info.src_image.get(), region.src_subresource, region.extent),
            aspects: region.src_subresource.aspect_mask,
        })))
    });
}

unsafe fn upgrade_buffer_image<'a>(
    regions: *const vk::BufferImageCopy,
    count: u32,
) -> Vec<vk::BufferImageCopy2<'a>> {
    upgraded!(
        regions,
        count,
        BufferImageCopy2 {
            buffer_offset,
            buffer_row_length,
            buffer_image_height,
            image_subresource,
            image_offset,
            image_extent
        }
    )
}

/// A copy from `buffer` to `image`.
fn upload(buffer: &Buffer, image: &Arc<Image>, region: &vk::BufferImageCopy2<'_>) -> Result<ImageCopy> {
    let (subresource, extent) = (region.image_subresource, region.image_extent);
    // A length of zero means that the rows or the planes are packed.
    let plane_size =
        [region.buffer_row_length.max(extent.width), region.buffer_image_height.max(extent.height)];
    // The image must have one sample, but Zink 22.3 reads back multisampled depth and stencil. It gets the first.
    let [width, height, planes] = size(image, subresource, extent);
    let size = [width, height, planes / image.shape.samples];
    Ok(ImageCopy {
        from: Site::Buffer(BufferSite::new(
            buffer.at(region.buffer_offset)?,
            image,
            subresource.aspect_mask,
            plane_size,
        )),
        to: Site::Image(site(image, subresource, region.image_offset)),
        size,
        aspects: subresource.aspect_mask,
    })
}

pub unsafe extern "system" fn copy_buffer_to_image(
    buffer: vk::CommandBuffer,
    from: vk::Buffer,
    to: vk::Image,
    _: vk::ImageLayout,
    count: u32,
    regions: *const vk::BufferImageCopy,
) {
    let regions = upgrade_buffer_image(regions, count);
    copy_buffer_to_image2(
        buffer,
        &vk::CopyBufferToImageInfo2::default().src_buffer(from).dst_image(to).regions(&regions),
    );
}

pub unsafe extern "system" fn copy_buffer_to_image2(
    buffer: vk::CommandBuffer,
    info: *const vk::CopyBufferToImageInfo2<'_>,
) {
    let info = &*info;
    record_each(buffer, array(info.p_regions, info.region_count), |region| {
        Ok(Command::CopyImage(Box::new(upload(info.src_buffer.get(), info.dst_image.get(), region)?)))
    });
}

pub unsafe extern "system" fn copy_image_to_buffer(
    buffer: vk::CommandBuffer,
    from: vk::Image,
    _: vk::ImageLayout,
    to: vk::Buffer,
    count: u32,
    regions: *const vk::BufferImageCopy,
) {
    let regions = upgrade_buffer_image(regions, count);
    copy_image_to_buffer2(
        buffer,
        &vk::CopyImageToBufferInfo2::default().src_image(from).dst_buffer(to).regions(&regions),
    );
}

pub unsafe extern "system" fn copy_image_to_buffer2(
    buffer: vk::CommandBuffer,
    info: *const vk::CopyImageToBufferInfo2<'_>,
) {
    let info = &*info;
    record_each(buffer, array(info.p_regions, info.region_count), |region| {
        let ImageCopy { from, to, size, aspects } =
            upload(info.dst_buffer.get(), info.src_image.get(), region)?;
        Ok(Command::CopyImage(Box::new(ImageCopy { from: to, to: from, size, aspects })))
    });
}

pub unsafe extern "system" fn blit(
    buffer: vk::CommandBuffer,
    from: vk::Image,
    _: vk::ImageLayout,
    to: vk::Image,
    _: vk::ImageLayout,
    count: u32,
    regions: *const vk::ImageBlit,
    filter: vk::Filter,
) {
    let regions =
        upgraded!(regions, count, ImageBlit2 { src_subresource, src_offsets, dst_subresource, dst_offsets });
    blit2(
        buffer,
        &vk::BlitImageInfo2::default().src_image(from).dst_image(to).regions(&regions).filter(filter),
    );
}

pub unsafe extern "system" fn blit2(buffer: vk::CommandBuffer, info: *const vk::BlitImageInfo2<'_>) {
    let info = &*info;
    let blit_box =
        |image: vk::Image, subresource: vk::ImageSubresourceLayers, corners: [vk::Offset3D; 2]| BlitBox {
            image: image.get().clone(),
            level: subresource.mip_level,
            layers: layers(image.get(), subresource),
            corners: corners.map(convert::offset),
        };
    record_each(buffer, array(info.p_regions, info.region_count), |region| {
        Ok(Command::Blit(Box::new(Blit {
            from: blit_box(info.src_image, region.src_subresource, region.src_offsets),
            to: blit_box(info.dst_image, region.dst_subresource, region.dst_offsets),
            aspects: region.src_subresource.aspect_mask,
            filter: convert::filter(info.filter)?,
        })))
    });
}

pub unsafe extern "system" fn resolve(
    buffer: vk::CommandBuffer,
    from: vk::Image,
    _: vk::ImageLayout,
    to: vk::Image,
    _: vk::ImageLayout,
    count: u32,
    regions: *const vk::ImageResolve,
) {
    let regions = upgraded!(
        regions,
        count,
        ImageResolve2 { src_subresource, src_offset, dst_subresource, dst_offset, extent }
    );
    resolve2(buffer, &vk::ResolveImageInfo2::default().src_image(from).dst_image(to).regions(&regions));
}

pub unsafe extern "system" fn resolve2(buffer: vk::CommandBuffer, info: *const vk::ResolveImageInfo2<'_>) {
    let info = &*info;
    record_each(buffer, array(info.p_regions, info.region_count), |region| {
        Ok(Command::Resolve(Resolve {
            from: site(info.src_image.get(), region.src_subresource, region.src_offset),
            to: site(info.dst_image.get(), region.dst_subresource, region.dst_offset),
            size: size(info.dst_image.get(), region.dst_subresource, region.extent),
        }))
    });
}
