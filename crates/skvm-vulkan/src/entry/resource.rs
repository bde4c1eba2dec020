//! Creating buffers, images, their views, and samplers.

use std::sync::Arc;

use ash::vk;
use skvm::image::{Border, Dim, Sampler, Swizzle};
use skvm::pixel::Component;

use super::convert::{self, is_true};
use super::guard::{answer, create, with_device};
use super::handle::Handle;
use super::raw::{Allocator, find};
use crate::device::formats::{self, ImageFormat};
use crate::error::{Error, Result, unsupported};
use crate::objects::buffer::{self, Buffer};
use crate::objects::image::{Image, Shape};
use crate::objects::image_view::{IDENTITY, ImageView, Selection};
use crate::transfer::site::lone_component;

pub unsafe extern "system" fn create_buffer(
    device: vk::Device,
    info: *const vk::BufferCreateInfo<'_>,
    _: Allocator<'_>,
    out: *mut vk::Buffer,
) -> vk::Result {
    create(device, out, |device| {
        Buffer::new((*info).size, device.inspector.settings.sanitizes.then(Arc::default))
    })
}

pub unsafe extern "system" fn create_buffer_view(
    device: vk::Device,
    info: *const vk::BufferViewCreateInfo<'_>,
    _: Allocator<'_>,
    out: *mut vk::BufferView,
) -> vk::Result {
    let info = &*info;
    create(device, out, |_| {
        let region = info.buffer.get().range(info.offset, info.range)?;
        Ok(buffer::view(region, ImageFormat::new(info.format)?.texel)?.map(Arc::new))
    })
}

pub fn new_image(info: &vk::ImageCreateInfo<'_>) -> Result<Image> {
    let vk::ImageCreateInfo { format, image_type: ty, tiling, usage, flags, samples, .. } = *info;
    let kind = vk::PhysicalDeviceImageFormatInfo2 { format, ty, tiling, usage, flags, ..Default::default() };
    if !formats::image_limits(&kind).is_some_and(|limits| limits.sample_counts.contains(samples)) {
        return Err(Error::new(
            vk::Result::ERROR_FORMAT_NOT_SUPPORTED,
            format_args!(
                "a {ty:?} {tiling:?} image of {format:?} with usage {usage:?}, flags {flags:?} and \
                 {samples:?} samples is not supported"
            ),
        ));
    }
    Image::new(Shape {
        format: ImageFormat::new(format)?,
        extent: convert::extent(info.extent),
        level_count: info.mip_levels,
        layer_count: info.array_layers,
        samples: samples.as_raw(),
        is_volume: ty == vk::ImageType::TYPE_3D,
        is_mutable: flags.contains(vk::ImageCreateFlags::MUTABLE_FORMAT),
        may_pad_rows: tiling == vk::ImageTiling::OPTIMAL,
    })
}

pub unsafe extern "system" fn create_image(
    device: vk::Device,
    info: *const vk::ImageCreateInfo<'_>,
    _: Allocator<'_>,
    out: *mut vk::Image,
) -> vk::Result {
    create(device, out, |_| new_image(&*info).map(Arc::new))
}

pub unsafe extern "system" fn get_subresource_layout(
    _: vk::Device,
    image: vk::Image,
    subresource: *const vk::ImageSubresource,
    out: *mut vk::SubresourceLayout,
) {
    answer(|| {
        out.write(image.get().subresource_layout((*subresource).mip_level, (*subresource).array_layer))
    });
}

pub unsafe extern "system" fn create_image_view(
    device: vk::Device,
    info: *const vk::ImageViewCreateInfo<'_>,
    _: Allocator<'_>,
    out: *mut vk::ImageView,
) -> vk::Result {
    create(device, out, |_| {
        let image = (*info).image.get();
        ImageView::new(image.clone(), selection(&*info, &image.shape)?).map(Arc::new)
    })
}

fn selection(info: &vk::ImageViewCreateInfo<'_>, shape: &Shape) -> Result<Selection> {
    use vk::ImageViewType as Type;
    let dim = match info.view_type {
        Type::TYPE_1D | Type::TYPE_1D_ARRAY => Dim::D1,
        Type::TYPE_2D | Type::TYPE_2D_ARRAY => Dim::D2,
        Type::TYPE_3D => Dim::D3,
        Type::CUBE | Type::CUBE_ARRAY => Dim::Cube,
        other => return unsupported("view type", other),
    };
    let (range, format) = (info.subresource_range, ImageFormat::new(info.format)?);
    let layer_count = if shape.is_volume && dim != Dim::D3 {
        shape.extent_of(range.base_mip_level)[2]
    } else {
        shape.layer_count
    };
    let vk::ComponentMapping { r, g, b, a } = info.components;
    Ok(Selection {
        format,
        dim,
        levels: convert::range(range.base_mip_level, range.level_count, shape.level_count),
        layers: convert::range(range.base_array_layer, range.layer_count, layer_count),
        swizzle: std::array::from_fn(|index| swizzle([r, g, b, a][index]).unwrap_or(IDENTITY[index])),
        is_stencil: lone_component(format.texel, range.aspect_mask) == Some(Component::Stencil),
    })
}

/// It is `None` for the identity.
fn swizzle(swizzle: vk::ComponentSwizzle) -> Option<Swizzle> {
    Some(match swizzle {
        vk::ComponentSwizzle::ZERO => Swizzle::Zero,
        vk::ComponentSwizzle::ONE => Swizzle::One,
        vk::ComponentSwizzle::R => Swizzle::Red,
        vk::ComponentSwizzle::G => Swizzle::Green,
        vk::ComponentSwizzle::B => Swizzle::Blue,
        vk::ComponentSwizzle::A => Swizzle::Alpha,
        _ => return None,
    })
}

/// A sampler is compiled into shaders, so the fields that have no effect are left out: they would make variants.
pub unsafe extern "system" fn create_sampler(
    device: vk::Device,
    info: *const vk::SamplerCreateInfo<'_>,
    _: Allocator<'_>,
    out: *mut vk::Sampler,
) -> vk::Result {
    let info = &*info;
    create(device, out, |_| {
        let modes = [info.address_mode_u, info.address_mode_v, info.address_mode_w];
        let [u, v, w] = modes.map(convert::address_mode);
        let mut sampler = Sampler::new()
            .mag_filter(convert::filter(info.mag_filter)?)
            .min_filter(convert::filter(info.min_filter)?)
            .mipmap(convert::mipmap_mode(info.mipmap_mode)?)
            .address_by_axis([u?, v?, w?])
            .lod_bias(info.mip_lod_bias)
            .lod_range(info.min_lod, info.max_lod);
        if modes.contains(&vk::SamplerAddressMode::CLAMP_TO_BORDER) {
            sampler = sampler.border(border(info)?);
        }
        if is_true(info.anisotropy_enable) {
            sampler = sampler.anisotropy(info.max_anisotropy);
        }
        if is_true(info.compare_enable) {
            sampler = sampler.compare(convert::compare_op(info.compare_op)?);
        }
        if is_true(info.unnormalized_coordinates) {
            sampler = sampler.unnormalized();
        }
        if let Some(reduction) = find::<vk::SamplerReductionModeCreateInfo<'_>>(info.p_next) {
            sampler = sampler.reduction(convert::reduction(reduction.reduction_mode)?);
        }
        Ok(sampler)
    })
}

unsafe fn border(info: &vk::SamplerCreateInfo<'_>) -> Result<Border> {
    use vk::BorderColor as Color;
    Ok(match (info.border_color, find::<vk::SamplerCustomBorderColorCreateInfoEXT<'_>>(info.p_next)) {
        (Color::FLOAT_TRANSPARENT_BLACK | Color::INT_TRANSPARENT_BLACK, _) => Border::TransparentBlack,
        (Color::FLOAT_OPAQUE_BLACK | Color::INT_OPAQUE_BLACK, _) => Border::OpaqueBlack,
        (Color::FLOAT_OPAQUE_WHITE | Color::INT_OPAQUE_WHITE, _) => Border::OpaqueWhite,
        (Color::FLOAT_CUSTOM_EXT | Color::INT_CUSTOM_EXT, Some(custom)) => {
            Border::Custom(custom.custom_border_color.uint32)
        }
        (other, _) => return unsupported("border colour", other),
    })
}

pub unsafe extern "system" fn create_ycbcr_conversion(
    device: vk::Device,
    _: *const vk::SamplerYcbcrConversionCreateInfo<'_>,
    _: Allocator<'_>,
    _: *mut vk::SamplerYcbcrConversion,
) -> vk::Result {
    with_device(device, |_| {
        Err(Error::new(vk::Result::ERROR_FEATURE_NOT_PRESENT, "samplerYcbcrConversion is not supported"))
    })
}

/// None can be created, so the handle is null.
pub unsafe extern "system" fn destroy_ycbcr_conversion(
    _: vk::Device,
    _: vk::SamplerYcbcrConversion,
    _: Allocator<'_>,
) {
}
