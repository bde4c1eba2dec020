//! Reads a `VkGraphicsPipelineCreateInfo`.
//!
//! State that can be dynamic goes into a [`DynamicState`], whether or not this pipeline leaves it so. The rest goes
//! into the rasterizer's `Pipeline`. A value that is dynamic is ignored here, and may be garbage.

use std::sync::Arc;

use ash::vk;
use skvm::pixel::Format;
use skvm::spirv::{FragmentShader, Port, Shader, VertexShader};
use skvm_raster::{Attribute, Blend, Samples};

use super::convert::{self, is_true};
use super::handle::Handle;
use super::owners::Device;
use super::pipeline::{create_each, inspection, shader};
use super::raw::{Allocator, array, find};
use crate::device::formats::ImageFormat;
use crate::device::limits::MAX_VERTEX_BUFFERS;
use crate::error::{Error, Result};
use crate::objects::dynamic_state::{DepthBias, DynamicFields, DynamicState};
use crate::objects::pipeline::{BindingUse, GraphicsPipeline, Pipeline};

type Info<'a> = vk::GraphicsPipelineCreateInfo<'a>;
type Raster = skvm_raster::Pipeline;

pub unsafe extern "system" fn create(
    device: vk::Device,
    _: vk::PipelineCache,
    count: u32,
    infos: *const Info<'_>,
    _: Allocator<'_>,
    out: *mut vk::Pipeline,
) -> vk::Result {
    let build = |device: &_, info: &Info<'_>| Ok(Pipeline::Graphics(Arc::new(build(device, info)?)));
    create_each(device, array(infos, count), out, |info| (info.flags, info.p_next), build)
}

unsafe fn build(device: &Device, info: &Info<'_>) -> Result<GraphicsPipeline> {
    let states =
        info.p_dynamic_state.as_ref().map(|info| array(info.p_dynamic_states, info.dynamic_state_count));
    let dynamic = DynamicFields::new(states.unwrap_or_default())?;
    let mut fixed = DynamicState::default();

    let (vertex, fragment) = shaders(info)?;
    let mut raster = match &fragment {
        Some(fragment) => Raster::new(vertex.shader(), fragment)?,
        None => Raster::without_fragment_shader(vertex.shader())?,
    };
    let vertex_buffer_count;
    (raster, vertex_buffer_count) = vertex_input(raster, &*info.p_vertex_input_state, &vertex)?;
    input_assembly(&*info.p_input_assembly_state, &dynamic, &mut fixed)?;
    raster = rasterization(raster, &*info.p_rasterization_state, &dynamic, &mut fixed)?;

    // The later stages' pointers are ignored if nothing reaches them, or if they have no attachment.
    let mut samples = Samples::One;
    if dynamic.rasterizer_discard || !fixed.rasterizer_discard {
        let (has_color, has_depth_stencil) = attachments(info);
        if let Some(state) = info.p_viewport_state.as_ref() {
            raster = viewport(raster, state, &dynamic, &mut fixed);
        }
        if let Some(state) = info.p_multisample_state.as_ref() {
            samples = convert::samples(state.rasterization_samples)?;
            raster = multisample(raster, state, samples);
        }
        if has_depth_stencil && let Some(state) = info.p_depth_stencil_state.as_ref() {
            depth_stencil(state, &dynamic, &mut fixed)?;
        }
        if has_color && let Some(state) = info.p_color_blend_state.as_ref() {
            fixed.blend_constant = state.blend_constants;
            raster = color_blend(raster, state)?;
        }
    }
    let shaders = Vec::from_iter([vertex.shader()].into_iter().chain(&fragment));
    let inspection = inspection(device, array(info.p_stages, info.stage_count), &shaders);
    let uses = BindingUse::list(shaders);
    Ok(GraphicsPipeline { raster, inspection, uses, samples, vertex_buffer_count, fixed, dynamic })
}

/// The shaders are compiled at the first draw. They are translated here too, so that one that skvm can't run is
/// refused now and doesn't lose the device later.
unsafe fn shaders(info: &Info<'_>) -> Result<(VertexShader, Option<Shader>)> {
    let (mut vertex, mut fragment) = (None, None);
    for stage in array(info.p_stages, info.stage_count) {
        let shader = shader(stage)?;
        if stage.stage == vk::ShaderStageFlags::FRAGMENT {
            FragmentShader::new(&shader)?.record()?;
            fragment = Some(shader);
        } else {
            vertex.insert(VertexShader::new(&shader)?).record()?;
        }
    }
    Ok((vertex.ok_or_else(|| Error::refused("a graphics pipeline has no vertex shader"))?, fragment))
}

/// Whether it draws on colour, and whether on depth or stencil.
unsafe fn attachments(info: &Info<'_>) -> (bool, bool) {
    if let Some(render_pass) = info.render_pass.optional() {
        let subpass = &render_pass.subpasses[info.subpass as usize];
        return (subpass.colors.iter().any(Option::is_some), subpass.depth.or(subpass.stencil).is_some());
    }
    find::<vk::PipelineRenderingCreateInfo<'_>>(info.p_next).map_or((false, false), |formats| {
        let depth_stencil = [formats.depth_attachment_format, formats.stencil_attachment_format];
        (formats.color_attachment_count > 0, depth_stencil != [vk::Format::UNDEFINED; 2])
    })
}

/// Also returns how many vertex buffers the attributes reach.
unsafe fn vertex_input(
    mut raster: Raster,
    state: &vk::PipelineVertexInputStateCreateInfo<'_>,
    vertex: &VertexShader,
) -> Result<(Raster, usize)> {
    let bindings = array(state.p_vertex_binding_descriptions, state.vertex_binding_description_count);
    let attributes = array(state.p_vertex_attribute_descriptions, state.vertex_attribute_description_count);
    let divisors = find::<vk::PipelineVertexInputDivisorStateCreateInfoKHR<'_>>(state.p_next)
        .map_or(&[][..], |info| array(info.p_vertex_binding_divisors, info.vertex_binding_divisor_count));

    let mut buffer_count = 0;
    for port in vertex.inputs() {
        let &Port::Location { location, .. } = port else { continue };
        let described =
            attributes.iter().find(|attribute| attribute.location == location).and_then(|attribute| {
                Some((attribute, bindings.iter().find(|binding| binding.binding == attribute.binding)?))
            });
        let (attribute, buffer) = match described {
            Some((attribute, binding)) => (self::attribute(attribute, binding, divisors)?, binding.binding),
            // An input with no attribute reads zeros, from a buffer that can't be bound.
            None => (Attribute::new(Format::R32G32B32A32_UINT), MAX_VERTEX_BUFFERS),
        };
        raster = raster.attribute(location, attribute.buffer(buffer as usize));
        buffer_count = buffer_count.max(buffer as usize + 1);
    }
    Ok((raster, buffer_count))
}

fn attribute(
    description: &vk::VertexInputAttributeDescription,
    binding: &vk::VertexInputBindingDescription,
    divisors: &[vk::VertexInputBindingDivisorDescriptionKHR],
) -> Result<Attribute> {
    let attribute = Attribute::new(ImageFormat::new(description.format)?.texel)
        .offset(description.offset)
        .stride(binding.stride);
    if binding.input_rate == vk::VertexInputRate::VERTEX {
        return Ok(attribute);
    }
    let divisor = divisors.iter().find(|divisor| divisor.binding == binding.binding);
    Ok(attribute.per_instance().divisor(divisor.map_or(1, |divisor| divisor.divisor)))
}

fn input_assembly(
    state: &vk::PipelineInputAssemblyStateCreateInfo<'_>,
    dynamic: &DynamicFields,
    fixed: &mut DynamicState,
) -> Result {
    if !dynamic.topology {
        fixed.topology = convert::topology(state.topology)?;
    }
    fixed.primitive_restart = is_true(state.primitive_restart_enable);
    Ok(())
}

unsafe fn rasterization(
    mut raster: Raster,
    state: &vk::PipelineRasterizationStateCreateInfo<'_>,
    dynamic: &DynamicFields,
    fixed: &mut DynamicState,
) -> Result<Raster> {
    if !dynamic.cull {
        fixed.cull = convert::cull(state.cull_mode)?;
    }
    if !dynamic.front_face {
        fixed.front_face = convert::front_face(state.front_face)?;
    }
    fixed.rasterizer_discard = is_true(state.rasterizer_discard_enable);
    fixed.line_width = state.line_width;
    fixed.has_depth_bias = is_true(state.depth_bias_enable);
    fixed.depth_bias = DepthBias {
        constant: state.depth_bias_constant_factor,
        slope: state.depth_bias_slope_factor,
        clamp: state.depth_bias_clamp,
    };

    if let Some(clip) = find::<vk::PipelineRasterizationDepthClipStateCreateInfoEXT<'_>>(state.p_next) {
        raster = raster.depth_clip(is_true(clip.depth_clip_enable));
    }
    if let Some(lines) = find::<vk::PipelineRasterizationLineStateCreateInfoKHR<'_>>(state.p_next) {
        raster = raster.line_mode(convert::line_mode(lines.line_rasterization_mode)?);
    }
    if let Some(provoking) =
        find::<vk::PipelineRasterizationProvokingVertexStateCreateInfoEXT<'_>>(state.p_next)
    {
        raster = raster.provoking_vertex(convert::provoking_vertex(provoking.provoking_vertex_mode)?);
    }
    Ok(raster
        .depth_clamp(is_true(state.depth_clamp_enable))
        .polygon_mode(convert::polygon_mode(state.polygon_mode)?))
}

unsafe fn viewport(
    raster: Raster,
    state: &vk::PipelineViewportStateCreateInfo<'_>,
    dynamic: &DynamicFields,
    fixed: &mut DynamicState,
) -> Raster {
    if !dynamic.viewport
        && let [viewport, ..] = array(state.p_viewports, state.viewport_count)
    {
        fixed.viewport = convert::viewport(viewport);
    }
    if !dynamic.scissor
        && let [scissor, ..] = array(state.p_scissors, state.scissor_count)
    {
        fixed.scissor = *scissor;
    }
    let control = find::<vk::PipelineViewportDepthClipControlCreateInfoEXT<'_>>(state.p_next);
    raster.negative_one_to_one(control.is_some_and(|control| is_true(control.negative_one_to_one)))
}

unsafe fn multisample(
    raster: Raster,
    state: &vk::PipelineMultisampleStateCreateInfo<'_>,
    samples: Samples,
) -> Raster {
    let shaded_samples = state.min_sample_shading * samples.count() as f32;
    raster
        .sample_shading(is_true(state.sample_shading_enable) && shaded_samples > 1.0)
        .sample_mask(state.p_sample_mask.as_ref().copied().unwrap_or(u32::MAX))
        .alpha_to_coverage(is_true(state.alpha_to_coverage_enable))
        .alpha_to_one(is_true(state.alpha_to_one_enable))
}

fn depth_stencil(
    state: &vk::PipelineDepthStencilStateCreateInfo<'_>,
    dynamic: &DynamicFields,
    fixed: &mut DynamicState,
) -> Result {
    fixed.has_depth_test = is_true(state.depth_test_enable);
    fixed.depth_write = is_true(state.depth_write_enable);
    if !dynamic.depth_compare && (fixed.has_depth_test || dynamic.has_depth_test) {
        fixed.depth_compare = convert::compare_op(state.depth_compare_op)?;
    }
    let faces = [state.front, state.back];
    fixed.has_stencil_test = is_true(state.stencil_test_enable);
    fixed.stencil_compare_mask = faces.map(|face| face.compare_mask as u8);
    fixed.stencil_write_mask = faces.map(|face| face.write_mask as u8);
    fixed.stencil_reference = faces.map(|face| face.reference as u8);
    if !dynamic.stencil && (fixed.has_stencil_test || dynamic.has_stencil_test) {
        let [front, back] = faces
            .map(|face| convert::stencil(face.fail_op, face.pass_op, face.depth_fail_op, face.compare_op));
        fixed.stencil = [front?, back?];
    }
    Ok(())
}

unsafe fn color_blend(
    mut raster: Raster,
    state: &vk::PipelineColorBlendStateCreateInfo<'_>,
) -> Result<Raster> {
    use vk::ColorComponentFlags as Channel;
    if is_true(state.logic_op_enable) {
        raster = raster.logic_op(convert::logic_op(state.logic_op)?);
    }
    for (location, attachment) in (0..).zip(array(state.p_attachments, state.attachment_count)) {
        let channels = [Channel::R, Channel::G, Channel::B, Channel::A];
        raster = raster
            .write_mask(location, channels.map(|channel| attachment.color_write_mask.contains(channel)));
        if is_true(attachment.blend_enable) {
            raster = raster.blend(location, blend(attachment)?);
        }
    }
    Ok(raster)
}

fn blend(state: &vk::PipelineColorBlendAttachmentState) -> Result<Blend> {
    let color = Blend::new(
        convert::blend_factor(state.src_color_blend_factor)?,
        convert::blend_op(state.color_blend_op)?,
        convert::blend_factor(state.dst_color_blend_factor)?,
    );
    Ok(color.alpha(
        convert::blend_factor(state.src_alpha_blend_factor)?,
        convert::blend_op(state.alpha_blend_op)?,
        convert::blend_factor(state.dst_alpha_blend_factor)?,
    ))
}
