//! Images, their views, and samplers.

use ash::vk;
use bytemuck::Pod;

use super::gpu::Gpu;
use crate::model::format::Format;
use crate::model::random::Random;
use crate::model::sampling::Level;

pub const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;
pub const COLOR: vk::ImageAspectFlags = vk::ImageAspectFlags::COLOR;
pub const DEPTH: vk::ImageAspectFlags = vk::ImageAspectFlags::DEPTH;
pub const STENCIL: vk::ImageAspectFlags = vk::ImageAspectFlags::STENCIL;

pub struct Image<'a> {
    pub handle: vk::Image,
    pub info: vk::ImageCreateInfo<'static>,
    pub format: Format,
    gpu: &'a Gpu,
}

/// One level of one layer. One size makes a 1D image, two a 2D image and three a 3D image.
///
/// If its usage is left empty, [`Gpu::image`] gives it all that the format allows.
pub fn image_info<const N: usize>(format: vk::Format, size: [u32; N]) -> vk::ImageCreateInfo<'static> {
    vk::ImageCreateInfo::default()
        .image_type([vk::ImageType::TYPE_1D, vk::ImageType::TYPE_2D, vk::ImageType::TYPE_3D][N - 1])
        .format(format)
        .extent(extent([0, 1, 2].map(|axis| size.get(axis).copied().unwrap_or(1))))
        .mip_levels(1)
        .array_layers(1)
        .samples(vk::SampleCountFlags::TYPE_1)
}

pub fn extent([width, height, depth]: [u32; 3]) -> vk::Extent3D {
    vk::Extent3D { width, height, depth }
}

pub fn offset([x, y, z]: [i32; 3]) -> vk::Offset3D {
    vk::Offset3D { x, y, z }
}

pub fn layers(
    aspect: vk::ImageAspectFlags,
    level: u32,
    layers: std::ops::Range<u32>,
) -> vk::ImageSubresourceLayers {
    vk::ImageSubresourceLayers {
        aspect_mask: aspect,
        mip_level: level,
        base_array_layer: layers.start,
        layer_count: layers.len() as u32,
    }
}

/// Each count in a set of sample counts.
pub fn each_count(counts: vk::SampleCountFlags) -> impl Iterator<Item = u32> {
    (0..7).map(|power| 1 << power).filter(move |count| counts.as_raw() & count != 0)
}

/// The usages that a format's features allow.
pub fn usages(features: vk::FormatFeatureFlags) -> vk::ImageUsageFlags {
    use vk::{FormatFeatureFlags as Feature, ImageUsageFlags as Usage};
    let allows = [
        (Feature::TRANSFER_SRC, Usage::TRANSFER_SRC),
        (Feature::TRANSFER_DST, Usage::TRANSFER_DST),
        (Feature::SAMPLED_IMAGE, Usage::SAMPLED),
        (Feature::STORAGE_IMAGE, Usage::STORAGE),
        (Feature::COLOR_ATTACHMENT, Usage::COLOR_ATTACHMENT | Usage::INPUT_ATTACHMENT),
        (Feature::DEPTH_STENCIL_ATTACHMENT, Usage::DEPTH_STENCIL_ATTACHMENT | Usage::INPUT_ATTACHMENT),
    ];
    let allowed = allows.into_iter().filter(|&(feature, _)| features.contains(feature));
    allowed.fold(Usage::empty(), |all, (_, usage)| all | usage)
}

impl Gpu {
    /// An image in the general layout. Like a buffer, it doesn't start where its memory does.
    pub fn image(&self, info: vk::ImageCreateInfo<'static>) -> Image<'_> {
        let image = self.unbound_image(info);
        let needs = unsafe { self.get_image_memory_requirements(image.handle) };
        let memory = self.memory(needs.alignment + needs.size, needs.memory_type_bits);
        unsafe { self.bind_image_memory(image.handle, memory, needs.alignment) }.unwrap();
        self.run(|cmd| image.transition(cmd, vk::ImageLayout::UNDEFINED, GENERAL));
        image
    }

    /// An image whose first level holds `texels`.
    pub fn image_of<T: Pod>(&self, info: vk::ImageCreateInfo<'static>, texels: &[T]) -> Image<'_> {
        let image = self.image(info);
        image.write(image.format.aspects(), 0, texels);
        image
    }

    pub fn unbound_image(&self, mut info: vk::ImageCreateInfo<'static>) -> Image<'_> {
        if info.usage.is_empty() {
            let properties = self.instance.format_properties(info.format);
            let is_linear = info.tiling == vk::ImageTiling::LINEAR;
            info.usage = usages(if is_linear {
                properties.linear_tiling_features
            } else {
                properties.optimal_tiling_features
            });
            if info.samples != vk::SampleCountFlags::TYPE_1 && !self.has("shader_storage_image_multisample") {
                info.usage &= !vk::ImageUsageFlags::STORAGE;
            }
        }
        self.adopt_image(self.own(unsafe { self.create_image(&info, None) }), info)
    }

    /// An image that something else made, and will destroy.
    pub fn adopt_image(&self, handle: vk::Image, info: vk::ImageCreateInfo<'static>) -> Image<'_> {
        Image { handle, info, format: Format::of(info.format), gpu: self }
    }

    pub fn view(&self, info: &vk::ImageViewCreateInfo) -> vk::ImageView {
        self.own(unsafe { self.create_image_view(info, None) })
    }

    pub fn sampler(&self, info: &vk::SamplerCreateInfo) -> vk::Sampler {
        self.own(unsafe { self.create_sampler(info, None) })
    }
}

/// A sampler with this filter in both directions, which clamps to the edge and takes the nearest level.
pub fn sampler_info(filter: vk::Filter) -> vk::SamplerCreateInfo<'static> {
    let edge = vk::SamplerAddressMode::CLAMP_TO_EDGE;
    vk::SamplerCreateInfo::default()
        .mag_filter(filter)
        .min_filter(filter)
        .address_mode_u(edge)
        .address_mode_v(edge)
        .address_mode_w(edge)
        .max_lod(vk::LOD_CLAMP_NONE)
}

impl Image<'_> {
    pub fn whole(&self) -> vk::ImageSubresourceRange {
        vk::ImageSubresourceRange::default()
            .aspect_mask(self.format.aspects())
            .level_count(vk::REMAINING_MIP_LEVELS)
            .layer_count(vk::REMAINING_ARRAY_LAYERS)
    }

    pub fn size(&self, level: u32) -> [u32; 3] {
        let vk::Extent3D { width, height, depth } = self.info.extent;
        [width, height, depth].map(|size| (size >> level).max(1))
    }

    /// Describes a view of the whole image.
    pub fn view_info(&self) -> vk::ImageViewCreateInfo<'static> {
        let view_type = match (self.info.image_type, self.info.array_layers) {
            (vk::ImageType::TYPE_1D, 1) => vk::ImageViewType::TYPE_1D,
            (vk::ImageType::TYPE_1D, _) => vk::ImageViewType::TYPE_1D_ARRAY,
            (vk::ImageType::TYPE_2D, 1) => vk::ImageViewType::TYPE_2D,
            (vk::ImageType::TYPE_2D, _) => vk::ImageViewType::TYPE_2D_ARRAY,
            _ => vk::ImageViewType::TYPE_3D,
        };
        let info = vk::ImageViewCreateInfo::default().image(self.handle).format(self.info.format);
        info.view_type(view_type).subresource_range(self.whole())
    }

    pub fn view(&self) -> vk::ImageView {
        self.gpu.view(&self.view_info())
    }

    pub fn aspect_view(&self, aspect: vk::ImageAspectFlags) -> vk::ImageView {
        self.gpu.view(&self.view_info().subresource_range(self.whole().aspect_mask(aspect)))
    }

    pub fn transition(&self, cmd: vk::CommandBuffer, from: vk::ImageLayout, to: vk::ImageLayout) {
        let barrier = vk::ImageMemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
            .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE)
            .old_layout(from)
            .new_layout(to)
            .image(self.handle)
            .subresource_range(self.whole());
        let (all, flags) = (vk::PipelineStageFlags::ALL_COMMANDS, vk::DependencyFlags::empty());
        unsafe { self.gpu.cmd_pipeline_barrier(cmd, all, all, flags, &[], &[], &[barrier]) };
    }

    /// A copy between every layer of one level and a tightly packed buffer.
    pub fn level_copy(&self, aspect: vk::ImageAspectFlags, level: u32) -> vk::BufferImageCopy {
        vk::BufferImageCopy::default()
            .image_subresource(layers(aspect, level, 0..self.info.array_layers))
            .image_extent(extent(self.size(level)))
    }

    fn level_bytes(&self, aspect: vk::ImageAspectFlags, level: u32) -> usize {
        let ([width, height, depth], side) = (self.size(level), self.format.block_side());
        let blocks = width.div_ceil(side) * height.div_ceil(side) * depth * self.info.array_layers;
        blocks as usize * self.format.aspect(aspect).size
    }

    pub fn write<T: Pod>(&self, aspect: vk::ImageAspectFlags, level: u32, texels: &[T]) {
        assert_eq!(size_of_val(texels), self.level_bytes(aspect, level));
        let (gpu, copy) = (self.gpu, [self.level_copy(aspect, level)]);
        gpu.scope(|| {
            let buffer = gpu.buffer(texels);
            gpu.run(|cmd| unsafe {
                gpu.cmd_copy_buffer_to_image(cmd, buffer.handle, self.handle, GENERAL, &copy)
            });
        });
    }

    pub fn read<T: Pod>(&self, aspect: vk::ImageAspectFlags, level: u32) -> Vec<T> {
        let (gpu, copy) = (self.gpu, [self.level_copy(aspect, level)]);
        gpu.scope(|| {
            let buffer = gpu.buffer(&vec![0xcdu8; self.level_bytes(aspect, level)]);
            gpu.run(|cmd| unsafe {
                gpu.cmd_copy_image_to_buffer(cmd, self.handle, GENERAL, buffer.handle, &copy)
            });
            buffer.read()
        })
    }

    /// The first level of a colour image, as words.
    pub fn words(&self) -> Vec<u32> {
        self.read(COLOR, 0)
    }

    /// What the first level holds, by the model of its format.
    pub fn values(&self, aspect: vk::ImageAspectFlags) -> Vec<[f64; 4]> {
        self.format.aspect(aspect).decode_all(&self.read(aspect, 0))
    }

    /// Clears a colour image to these bits, which are floats unless the format holds integers.
    pub fn clear(&self, bits: [u32; 4]) {
        let (gpu, value) = (self.gpu, vk::ClearColorValue { uint32: bits });
        gpu.run(|cmd| unsafe {
            gpu.cmd_clear_color_image(cmd, self.handle, GENERAL, &value, &[self.whole()])
        });
    }

    /// Blits the whole of its first level onto the whole of another image's.
    pub fn blit_to(&self, to: &Image, filter: vk::Filter) {
        let corners = |image: &Image| [offset([0; 3]), offset(image.size(0).map(|size| size as i32))];
        let first = layers(self.format.aspects(), 0, 0..1);
        let region = vk::ImageBlit::default().src_subresource(first).dst_subresource(first);
        let (gpu, regions) = (self.gpu, [region.src_offsets(corners(self)).dst_offsets(corners(to))]);
        gpu.run(|cmd| unsafe {
            gpu.cmd_blit_image(cmd, self.handle, GENERAL, to.handle, GENERAL, &regions, filter)
        });
    }

    /// Resolves the whole of it into a new image.
    pub fn resolved(&self) -> Self {
        let (gpu, first) = (self.gpu, layers(COLOR, 0, 0..1));
        let to = gpu.image(self.info.samples(vk::SampleCountFlags::TYPE_1));
        let region = vk::ImageResolve::default()
            .src_subresource(first)
            .dst_subresource(first)
            .extent(self.info.extent);
        gpu.run(|cmd| unsafe {
            gpu.cmd_resolve_image(cmd, self.handle, GENERAL, to.handle, GENERAL, &[region])
        });
        to
    }

    pub fn clear_depth_stencil(&self, depth: f32, stencil: u32) {
        let (gpu, value) = (self.gpu, vk::ClearDepthStencilValue { depth, stencil });
        gpu.run(|cmd| unsafe {
            gpu.cmd_clear_depth_stencil_image(cmd, self.handle, GENERAL, &value, &[self.whole()]);
        });
    }

    /// Fills a level of a colour image with random bytes, and returns what they mean. Its layers count as depth.
    pub fn randomize(&self, level: u32) -> Level {
        let [width, height, depth] = self.size(level);
        let size = [width, height, depth * self.info.array_layers];
        let bytes = Random(level.into()).bytes(self.level_bytes(COLOR, level));
        self.write(COLOR, level, &bytes);
        Level { size, texels: self.format.decode_all(&bytes) }
    }
}
