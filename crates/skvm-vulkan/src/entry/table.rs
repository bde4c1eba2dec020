//! Every command, by name. A row doesn't compile unless its function has the type that Vulkan gives the command.

use std::collections::HashMap;
use std::sync::LazyLock;

use ash::vk::{
    self, API_VERSION_1_0 as V1_0, API_VERSION_1_1 as V1_1, API_VERSION_1_2 as V1_2, API_VERSION_1_3 as V1_3,
};

use super::commands::{barrier, bind, copy, draw, queries, render, state, write};
use super::guard::destroy;
#[cfg(x11)]
use super::x11;
use super::{
    command_buffer, debug, descriptor, device, graphics_pipeline, instance, memory, physical_device,
    pipeline, private_data, query, render_pass, resource, submit, surface, swapchain, sync,
};

/// What a command's first argument is, or belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Global,
    Instance,
    PhysicalDevice,
    Device,
}

/// What makes a command available under one of its names.
#[derive(Clone, Copy)]
pub enum Provider {
    Version(u32),
    Extension(&'static str),
}

#[derive(Clone, Copy)]
pub struct Command {
    pub level: Level,
    pub provider: Provider,
    pub function: vk::PFN_vkVoidFunction,
}

pub fn find(name: &str) -> Option<Command> {
    static COMMANDS: LazyLock<HashMap<String, Command>> = LazyLock::new(|| {
        let mut commands = HashMap::new();
        for Group { level, version, extension, rows } in groups() {
            for (name, function) in rows {
                let command = |provider| Command { level, provider, function };
                if let Some(version) = version {
                    commands.insert(name.to_owned(), command(Provider::Version(version)));
                }
                if let Some(extension) = extension {
                    // A promoted command also has its old name, which ends in the extension's `KHR` or `EXT`.
                    let suffix = if version.is_some() { &extension[3..6] } else { "" };
                    commands.insert(format!("{name}{suffix}"), command(Provider::Extension(extension)));
                }
            }
        }
        commands
    });
    COMMANDS.get(name).copied()
}

/// Commands that came with a version of Vulkan, with an extension, or first with one and then with the other.
struct Group {
    level: Level,
    version: Option<u32>,
    extension: Option<&'static str>,
    rows: Vec<(&'static str, vk::PFN_vkVoidFunction)>,
}

/// Checks that a function has the type of a command, and then forgets its type.
macro_rules! erase {
    ($type:ident, $function:expr) => {{
        let function: vk::$type = $function;
        Some(std::mem::transmute::<vk::$type, unsafe extern "system" fn()>(function))
    }};
}

pub(super) use erase;

/// A command is named after its type, unless the row says otherwise.
macro_rules! name {
    ($type:ident) => {
        &stringify!($type)["PFN_".len()..]
    };
    ($type:ident $name:literal) => {
        $name
    };
}

macro_rules! groups {
    ($(
        $(#[$condition:meta])?
        $level:ident, $version:expr, $extension:expr => {
            $($type:ident $(as $name:literal)?: $function:expr,)*
        }
    )*) => {
        fn groups() -> Vec<Group> {
            // SAFETY: whoever looks a command up by its name casts it back to that command's type.
            unsafe {
                vec![$($(#[$condition])? Group {
                    level: Level::$level,
                    version: $version,
                    extension: $extension,
                    rows: vec![$((name!($type $($name)?), erase!($type, $function))),*],
                }),*]
            }
        }
    };
}

groups! {
    Global, Some(V1_0), None => {
        PFN_vkEnumerateInstanceVersion: instance::enumerate_version,
        PFN_vkEnumerateInstanceLayerProperties: instance::enumerate_layers,
        PFN_vkEnumerateInstanceExtensionProperties: instance::enumerate_extensions,
        PFN_vkCreateInstance: instance::create,
    }
    Instance, Some(V1_0), None => {
        PFN_vkDestroyInstance: instance::destroy,
        PFN_vkEnumeratePhysicalDevices: instance::enumerate_physical_devices,
    }
    Instance, Some(V1_1), Some("VK_KHR_device_group_creation") => {
        PFN_vkEnumeratePhysicalDeviceGroups: instance::enumerate_physical_device_groups,
    }
    Instance, None, Some("VK_EXT_debug_utils") => {
        PFN_vkCreateDebugUtilsMessengerEXT: debug::create_messenger,
        PFN_vkDestroyDebugUtilsMessengerEXT: debug::destroy_messenger,
        PFN_vkSubmitDebugUtilsMessageEXT: debug::submit_message,
    }
    PhysicalDevice, Some(V1_0), None => {
        PFN_vkCreateDevice: device::create,
        PFN_vkEnumerateDeviceExtensionProperties: physical_device::enumerate_extensions,
        PFN_vkEnumerateDeviceLayerProperties: physical_device::enumerate_layers,
        PFN_vkGetPhysicalDeviceFeatures: physical_device::get_features,
        PFN_vkGetPhysicalDeviceProperties: physical_device::get_properties,
        PFN_vkGetPhysicalDeviceQueueFamilyProperties: physical_device::get_queue_families,
        PFN_vkGetPhysicalDeviceMemoryProperties: physical_device::get_memory,
        PFN_vkGetPhysicalDeviceFormatProperties: physical_device::get_format,
        PFN_vkGetPhysicalDeviceImageFormatProperties: physical_device::get_image_format,
        PFN_vkGetPhysicalDeviceSparseImageFormatProperties: physical_device::get_sparse_formats,
    }
    PhysicalDevice, Some(V1_1), Some("VK_KHR_get_physical_device_properties2") => {
        PFN_vkGetPhysicalDeviceFeatures2: physical_device::get_features2,
        PFN_vkGetPhysicalDeviceProperties2: physical_device::get_properties2,
        PFN_vkGetPhysicalDeviceQueueFamilyProperties2: physical_device::get_queue_families2,
        PFN_vkGetPhysicalDeviceMemoryProperties2: physical_device::get_memory2,
        PFN_vkGetPhysicalDeviceFormatProperties2: physical_device::get_format2,
        PFN_vkGetPhysicalDeviceImageFormatProperties2: physical_device::get_image_format2,
        PFN_vkGetPhysicalDeviceSparseImageFormatProperties2: physical_device::get_sparse_formats2,
    }
    PhysicalDevice, Some(V1_1), Some("VK_KHR_external_memory_capabilities") => {
        PFN_vkGetPhysicalDeviceExternalBufferProperties: physical_device::get_external_buffer,
    }
    PhysicalDevice, Some(V1_1), Some("VK_KHR_external_fence_capabilities") => {
        PFN_vkGetPhysicalDeviceExternalFenceProperties: physical_device::get_external_fence,
    }
    PhysicalDevice, Some(V1_1), Some("VK_KHR_external_semaphore_capabilities") => {
        PFN_vkGetPhysicalDeviceExternalSemaphoreProperties: physical_device::get_external_semaphore,
    }
    PhysicalDevice, Some(V1_3), Some("VK_EXT_tooling_info") => {
        PFN_vkGetPhysicalDeviceToolProperties: physical_device::enumerate_tools,
    }
    Device, Some(V1_0), None => {
        PFN_vkDestroyDevice: device::destroy,
        PFN_vkGetDeviceQueue: device::get_queue,
        PFN_vkDeviceWaitIdle: device::wait_idle,
        PFN_vkQueueSubmit: submit::submit,
        PFN_vkQueueWaitIdle: submit::wait_idle,
        PFN_vkQueueBindSparse: submit::bind_sparse,

        PFN_vkAllocateMemory: memory::allocate,
        PFN_vkFreeMemory: destroy,
        PFN_vkMapMemory: memory::map,
        PFN_vkUnmapMemory: memory::unmap,
        PFN_vkFlushMappedMemoryRanges: memory::flush,
        PFN_vkInvalidateMappedMemoryRanges: memory::flush,
        PFN_vkGetDeviceMemoryCommitment: memory::get_commitment,
        PFN_vkBindBufferMemory: memory::bind_buffer,
        PFN_vkBindImageMemory: memory::bind_image,
        PFN_vkGetBufferMemoryRequirements: memory::get_buffer_requirements,
        PFN_vkGetImageMemoryRequirements: memory::get_image_requirements,
        PFN_vkGetImageSparseMemoryRequirements: memory::get_sparse_requirements,

        PFN_vkCreateBuffer: resource::create_buffer,
        PFN_vkDestroyBuffer: destroy,
        PFN_vkCreateBufferView: resource::create_buffer_view,
        PFN_vkDestroyBufferView: destroy,
        PFN_vkCreateImage: resource::create_image,
        PFN_vkDestroyImage: destroy,
        PFN_vkGetImageSubresourceLayout: resource::get_subresource_layout,
        PFN_vkCreateImageView: resource::create_image_view,
        PFN_vkDestroyImageView: destroy,
        PFN_vkCreateSampler: resource::create_sampler,
        PFN_vkDestroySampler: destroy,

        PFN_vkCreateDescriptorSetLayout: descriptor::create_set_layout,
        PFN_vkDestroyDescriptorSetLayout: destroy,
        PFN_vkCreatePipelineLayout: descriptor::create_pipeline_layout,
        PFN_vkDestroyPipelineLayout: destroy,
        PFN_vkCreateDescriptorPool: descriptor::create_pool,
        PFN_vkDestroyDescriptorPool: destroy,
        PFN_vkResetDescriptorPool: descriptor::reset_pool,
        PFN_vkAllocateDescriptorSets: descriptor::allocate_sets,
        PFN_vkFreeDescriptorSets: descriptor::free_sets,
        PFN_vkUpdateDescriptorSets: descriptor::update_sets,

        PFN_vkCreateShaderModule: pipeline::create_shader_module,
        PFN_vkDestroyShaderModule: destroy,
        PFN_vkCreatePipelineCache: pipeline::create_cache,
        PFN_vkDestroyPipelineCache: destroy,
        PFN_vkGetPipelineCacheData: pipeline::get_cache_data,
        PFN_vkMergePipelineCaches: pipeline::merge_caches,
        PFN_vkCreateComputePipelines: pipeline::create_compute,
        PFN_vkCreateGraphicsPipelines: graphics_pipeline::create,
        PFN_vkDestroyPipeline: destroy,
        PFN_vkCreateRenderPass: render_pass::create_render_pass,
        PFN_vkDestroyRenderPass: destroy,
        PFN_vkGetRenderAreaGranularity: render_pass::get_granularity,
        PFN_vkCreateFramebuffer: render_pass::create_framebuffer,
        PFN_vkDestroyFramebuffer: destroy,

        PFN_vkCreateFence: sync::create_fence,
        PFN_vkDestroyFence: destroy,
        PFN_vkResetFences: sync::reset_fences,
        PFN_vkGetFenceStatus: sync::get_fence_status,
        PFN_vkWaitForFences: sync::wait_for_fences,
        PFN_vkCreateSemaphore: sync::create_semaphore,
        PFN_vkDestroySemaphore: destroy,
        PFN_vkCreateEvent: sync::create_event,
        PFN_vkDestroyEvent: destroy,
        PFN_vkGetEventStatus: sync::get_event_status,
        PFN_vkSetEvent: sync::set_event::<true>,
        PFN_vkResetEvent: sync::set_event::<false>,
        PFN_vkCreateQueryPool: query::create_pool,
        PFN_vkDestroyQueryPool: destroy,
        PFN_vkGetQueryPoolResults: query::get_results,

        PFN_vkCreateCommandPool: command_buffer::create_pool,
        PFN_vkDestroyCommandPool: destroy,
        PFN_vkResetCommandPool: command_buffer::reset_pool,
        PFN_vkAllocateCommandBuffers: command_buffer::allocate,
        PFN_vkFreeCommandBuffers: command_buffer::free,
        PFN_vkBeginCommandBuffer: command_buffer::begin,
        PFN_vkEndCommandBuffer: command_buffer::end,
        PFN_vkResetCommandBuffer: command_buffer::reset,
        PFN_vkCmdExecuteCommands: command_buffer::execute_commands,

        PFN_vkCmdBindPipeline: bind::pipeline,
        PFN_vkCmdBindDescriptorSets: bind::descriptor_sets,
        PFN_vkCmdPushConstants: bind::push_constants,
        PFN_vkCmdBindIndexBuffer: bind::index_buffer,
        PFN_vkCmdBindVertexBuffers: bind::vertex_buffers,
        PFN_vkCmdSetViewport: state::viewports,
        PFN_vkCmdSetScissor: state::scissors,
        PFN_vkCmdSetLineWidth: state::line_width,
        PFN_vkCmdSetDepthBias: state::depth_bias,
        PFN_vkCmdSetBlendConstants: state::blend_constants,
        PFN_vkCmdSetDepthBounds: state::depth_bounds,
        PFN_vkCmdSetStencilCompareMask: state::stencil_compare_mask,
        PFN_vkCmdSetStencilWriteMask: state::stencil_write_mask,
        PFN_vkCmdSetStencilReference: state::stencil_reference,

        PFN_vkCmdBeginRenderPass: render::begin_render_pass,
        PFN_vkCmdNextSubpass: render::next_subpass,
        PFN_vkCmdEndRenderPass: render::end_render_pass,
        PFN_vkCmdClearAttachments: render::clear_attachments,
        PFN_vkCmdDraw: draw::draw,
        PFN_vkCmdDrawIndexed: draw::draw_indexed,
        PFN_vkCmdDrawIndirect: draw::draw_indirect::<false>,
        PFN_vkCmdDrawIndexedIndirect: draw::draw_indirect::<true>,
        PFN_vkCmdDispatch: draw::dispatch,
        PFN_vkCmdDispatchIndirect: draw::dispatch_indirect,

        PFN_vkCmdCopyBuffer: copy::copy_buffer,
        PFN_vkCmdCopyImage: copy::copy_image,
        PFN_vkCmdCopyBufferToImage: copy::copy_buffer_to_image,
        PFN_vkCmdCopyImageToBuffer: copy::copy_image_to_buffer,
        PFN_vkCmdBlitImage: copy::blit,
        PFN_vkCmdResolveImage: copy::resolve,
        PFN_vkCmdFillBuffer: write::fill_buffer,
        PFN_vkCmdUpdateBuffer: write::update_buffer,
        PFN_vkCmdClearColorImage: write::clear_color,
        PFN_vkCmdClearDepthStencilImage: write::clear_depth_stencil,

        PFN_vkCmdPipelineBarrier: barrier::barrier,
        PFN_vkCmdSetEvent: barrier::set_event::<true, _>,
        PFN_vkCmdResetEvent: barrier::set_event::<false, _>,
        PFN_vkCmdWaitEvents: barrier::wait_events,
        PFN_vkCmdResetQueryPool: queries::reset,
        PFN_vkCmdBeginQuery: queries::begin,
        PFN_vkCmdEndQuery: queries::end,
        PFN_vkCmdWriteTimestamp: queries::write_timestamp,
        PFN_vkCmdCopyQueryPoolResults: queries::copy_results,
    }
    Device, Some(V1_1), None => {
        PFN_vkGetDeviceQueue2: device::get_queue2,
        PFN_vkCreateSamplerYcbcrConversion: resource::create_ycbcr_conversion,
        PFN_vkDestroySamplerYcbcrConversion: resource::destroy_ycbcr_conversion,
    }
    Device, Some(V1_1), Some("VK_KHR_bind_memory2") => {
        PFN_vkBindBufferMemory2: memory::bind_buffers,
        PFN_vkBindImageMemory2: memory::bind_images,
    }
    Device, Some(V1_1), Some("VK_KHR_descriptor_update_template") => {
        PFN_vkCreateDescriptorUpdateTemplate: descriptor::create_template,
        PFN_vkDestroyDescriptorUpdateTemplate: destroy,
        PFN_vkUpdateDescriptorSetWithTemplate: descriptor::update_with_template,
    }
    Device, Some(V1_1), Some("VK_KHR_device_group") => {
        PFN_vkGetDeviceGroupPeerMemoryFeatures: device::get_peer_memory_features,
        PFN_vkCmdSetDeviceMask: command_buffer::set_device_mask,
        PFN_vkCmdDispatchBase: draw::dispatch_base,
    }
    Device, Some(V1_1), Some("VK_KHR_get_memory_requirements2") => {
        PFN_vkGetBufferMemoryRequirements2: memory::get_buffer_requirements2,
        PFN_vkGetImageMemoryRequirements2: memory::get_image_requirements2,
        PFN_vkGetImageSparseMemoryRequirements2: memory::get_sparse_requirements2,
    }
    Device, Some(V1_1), Some("VK_KHR_maintenance1") => {
        PFN_vkTrimCommandPool: command_buffer::trim_pool,
    }
    Device, Some(V1_1), Some("VK_KHR_maintenance3") => {
        PFN_vkGetDescriptorSetLayoutSupport: descriptor::get_layout_support,
    }
    Device, Some(V1_2), Some("VK_EXT_host_query_reset") => {
        PFN_vkResetQueryPool: query::reset,
    }
    Device, Some(V1_2), Some("VK_KHR_buffer_device_address") => {
        PFN_vkGetBufferDeviceAddress: memory::get_buffer_address,
        PFN_vkGetBufferOpaqueCaptureAddress: memory::get_buffer_capture_address,
        PFN_vkGetDeviceMemoryOpaqueCaptureAddress: memory::get_memory_capture_address,
    }
    Device, Some(V1_2), Some("VK_KHR_create_renderpass2") => {
        PFN_vkCreateRenderPass2: render_pass::create_render_pass2,
        PFN_vkCmdBeginRenderPass2: render::begin_render_pass2,
        PFN_vkCmdNextSubpass2: render::next_subpass2,
        PFN_vkCmdEndRenderPass2: render::end_render_pass2,
    }
    Device, Some(V1_2), Some("VK_KHR_draw_indirect_count") => {
        PFN_vkCmdDrawIndirectCount: draw::draw_indirect_count::<false>,
        PFN_vkCmdDrawIndexedIndirectCount: draw::draw_indirect_count::<true>,
    }
    Device, Some(V1_2), Some("VK_KHR_timeline_semaphore") => {
        PFN_vkGetSemaphoreCounterValue: sync::get_semaphore_value,
        PFN_vkSignalSemaphore: sync::signal_semaphore,
        PFN_vkWaitSemaphores: sync::wait_for_semaphores,
    }
    Device, Some(V1_3), Some("VK_EXT_extended_dynamic_state") => {
        PFN_vkCmdBindVertexBuffers2: bind::vertex_buffers2,
        PFN_vkCmdSetPrimitiveTopology: state::topology,
        PFN_vkCmdSetViewportWithCount: state::viewports_with_count,
        PFN_vkCmdSetScissorWithCount: state::scissors_with_count,
        PFN_vkCmdSetCullMode: state::cull,
        PFN_vkCmdSetFrontFace: state::front_face,
        PFN_vkCmdSetDepthTestEnable: state::depth_test,
        PFN_vkCmdSetDepthWriteEnable: state::depth_write,
        PFN_vkCmdSetDepthCompareOp: state::depth_compare,
        PFN_vkCmdSetDepthBoundsTestEnable: state::depth_bounds_test,
        PFN_vkCmdSetStencilTestEnable: state::stencil_test,
        PFN_vkCmdSetStencilOp: state::stencil_op,
    }
    Device, Some(V1_3), Some("VK_EXT_extended_dynamic_state2") => {
        PFN_vkCmdSetPrimitiveRestartEnable: state::primitive_restart,
        PFN_vkCmdSetRasterizerDiscardEnable: state::rasterizer_discard,
        PFN_vkCmdSetDepthBiasEnable: state::depth_bias_enable,
    }
    Device, Some(V1_3), Some("VK_EXT_private_data") => {
        PFN_vkCreatePrivateDataSlot: private_data::create_slot,
        PFN_vkDestroyPrivateDataSlot: destroy,
        PFN_vkSetPrivateData: private_data::set,
        PFN_vkGetPrivateData: private_data::get,
    }
    Device, Some(V1_3), Some("VK_KHR_copy_commands2") => {
        PFN_vkCmdCopyBuffer2: copy::copy_buffer2,
        PFN_vkCmdCopyImage2: copy::copy_image2,
        PFN_vkCmdCopyBufferToImage2: copy::copy_buffer_to_image2,
        PFN_vkCmdCopyImageToBuffer2: copy::copy_image_to_buffer2,
        PFN_vkCmdBlitImage2: copy::blit2,
        PFN_vkCmdResolveImage2: copy::resolve2,
    }
    Device, Some(V1_3), Some("VK_KHR_dynamic_rendering") => {
        PFN_vkCmdBeginRendering: render::begin_rendering,
        PFN_vkCmdEndRendering: render::end_rendering,
    }
    Device, Some(V1_3), Some("VK_KHR_maintenance4") => {
        PFN_vkGetDeviceBufferMemoryRequirements: memory::get_device_buffer_requirements,
        PFN_vkGetDeviceImageMemoryRequirements: memory::get_device_image_requirements,
        PFN_vkGetDeviceImageSparseMemoryRequirements: memory::get_device_sparse_requirements,
    }
    Device, Some(V1_3), Some("VK_KHR_synchronization2") => {
        PFN_vkQueueSubmit2: submit::submit2,
        PFN_vkCmdPipelineBarrier2: barrier::barrier2,
        PFN_vkCmdSetEvent2: barrier::set_event2,
        PFN_vkCmdResetEvent2: barrier::set_event::<false, _>,
        PFN_vkCmdWaitEvents2: barrier::wait_events2,
        PFN_vkCmdWriteTimestamp2: queries::write_timestamp,
    }
    Device, None, Some("VK_EXT_debug_utils") => {
        PFN_vkSetDebugUtilsObjectNameEXT: debug::name_object,
        PFN_vkSetDebugUtilsObjectTagEXT: debug::tag_object,
        PFN_vkQueueBeginDebugUtilsLabelEXT: debug::add_label,
        PFN_vkQueueInsertDebugUtilsLabelEXT: debug::add_label,
        PFN_vkQueueEndDebugUtilsLabelEXT: debug::end_label,
        PFN_vkCmdBeginDebugUtilsLabelEXT: debug::add_label,
        PFN_vkCmdInsertDebugUtilsLabelEXT: debug::add_label,
        PFN_vkCmdEndDebugUtilsLabelEXT: debug::end_label,
    }
    Device, None, Some("VK_EXT_extended_dynamic_state2") => {
        PFN_vkCmdSetLogicOpEXT: state::logic_op,
        PFN_vkCmdSetPatchControlPointsEXT: state::patch_control_points,
    }
    Device, None, Some("VK_EXT_line_rasterization") => {
        PFN_vkCmdSetLineStippleKHR as "vkCmdSetLineStippleEXT": state::line_stipple,
    }
    Device, None, Some("VK_KHR_push_descriptor") => {
        PFN_vkCmdPushDescriptorSetKHR: bind::push_descriptors,
        PFN_vkCmdPushDescriptorSetWithTemplateKHR: bind::push_descriptors_with_template,
    }
    Instance, None, Some("VK_KHR_surface") => {
        PFN_vkDestroySurfaceKHR: surface::destroy,
    }
    PhysicalDevice, None, Some("VK_KHR_surface") => {
        PFN_vkGetPhysicalDeviceSurfaceSupportKHR: surface::get_support,
        PFN_vkGetPhysicalDeviceSurfaceCapabilitiesKHR: surface::get_capabilities,
        PFN_vkGetPhysicalDeviceSurfaceFormatsKHR: surface::get_formats,
        PFN_vkGetPhysicalDeviceSurfacePresentModesKHR: surface::get_present_modes,
        PFN_vkGetPhysicalDevicePresentRectanglesKHR: surface::get_present_rectangles,
    }
    Device, None, Some("VK_KHR_surface") => {
        PFN_vkGetDeviceGroupPresentCapabilitiesKHR: surface::get_group_capabilities,
        PFN_vkGetDeviceGroupSurfacePresentModesKHR: surface::get_group_present_modes,
    }
    PhysicalDevice, None, Some("VK_KHR_get_surface_capabilities2") => {
        PFN_vkGetPhysicalDeviceSurfaceCapabilities2KHR: surface::get_capabilities2,
        PFN_vkGetPhysicalDeviceSurfaceFormats2KHR: surface::get_formats2,
    }
    Instance, None, Some("VK_EXT_headless_surface") => {
        PFN_vkCreateHeadlessSurfaceEXT: surface::create_headless,
    }
    #[cfg(x11)]
    Instance, None, Some("VK_KHR_xcb_surface") => {
        PFN_vkCreateXcbSurfaceKHR: x11::create_xcb_surface,
    }
    #[cfg(x11)]
    PhysicalDevice, None, Some("VK_KHR_xcb_surface") => {
        PFN_vkGetPhysicalDeviceXcbPresentationSupportKHR: x11::get_xcb_support,
    }
    #[cfg(x11)]
    Instance, None, Some("VK_KHR_xlib_surface") => {
        PFN_vkCreateXlibSurfaceKHR: x11::create_xlib_surface,
    }
    #[cfg(x11)]
    PhysicalDevice, None, Some("VK_KHR_xlib_surface") => {
        PFN_vkGetPhysicalDeviceXlibPresentationSupportKHR: x11::get_xlib_support,
    }
    Device, None, Some("VK_KHR_swapchain") => {
        PFN_vkCreateSwapchainKHR: swapchain::create,
        PFN_vkDestroySwapchainKHR: destroy,
        PFN_vkGetSwapchainImagesKHR: swapchain::get_images,
        PFN_vkAcquireNextImageKHR: swapchain::acquire,
        PFN_vkAcquireNextImage2KHR: swapchain::acquire2,
        PFN_vkQueuePresentKHR: swapchain::present,
    }
}
