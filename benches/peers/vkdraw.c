// Draws a scene on the first Vulkan device: the one that skvm-raster's `scenes` example exported to this folder.
// A scene with a texture is blended. One without is culled and depth-tested.
#include "device.h"

enum { VERTEX_BYTES = 32, PROBE_SIDE = 16 };

static const VkFormat COLOR = VK_FORMAT_R8G8B8A8_UNORM, DEPTH = VK_FORMAT_D32_SFLOAT;
static const VkShaderStageFlags BOTH_STAGES = VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT;

typedef struct { VkImage handle; VkImageView view; } Image;

static struct { VkExtent2D size; VkSampleCountFlagBits samples; } settings;
static Bytes vertex_code, fragment_code, vertices, indices, camera, texture;

static VkBuffer vertex_buffer, index_buffer;
static Image picture;
static VkRenderPass pass;
static VkFramebuffer framebuffer;
static VkPipelineLayout layout;
static VkDescriptorSet descriptors;

static void read_scene(void) {
    Bytes bytes = read_source("settings");
    if (bytes.size != sizeof settings) DIE("the settings should be a width, a height and a sample count");
    memcpy(&settings, bytes.data, sizeof settings);
    vertex_code = read_source("vertex.spv");
    fragment_code = read_source("fragment.spv");
    vertices = read_source("vertices");
    indices = read_source("indices");
    camera = read_source("camera");
    texture = read_source("texture");
}

static Image create_image(VkFormat format, VkExtent2D size, uint32_t levels, uint32_t samples, VkImageUsageFlags usage) {
    Image image;
    VK(vkCreateImage(device, &(VkImageCreateInfo){INFO(IMAGE_CREATE), .imageType = VK_IMAGE_TYPE_2D, .format = format,
        .extent = {size.width, size.height, 1}, .mipLevels = levels, .arrayLayers = 1, .samples = samples, .usage = usage},
        NULL, &image.handle));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, image.handle, &needs);
    VK(vkBindImageMemory(device, image.handle, allocate(needs), 0));
    VkImageAspectFlags aspect = format == DEPTH ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT;
    VK(vkCreateImageView(device, &(VkImageViewCreateInfo){INFO(IMAGE_VIEW_CREATE), .image = image.handle,
        .viewType = VK_IMAGE_VIEW_TYPE_2D, .format = format, .subresourceRange = {aspect, 0, levels, 0, 1}}, NULL, &image.view));
    return image;
}

static VkBufferImageCopy whole_level(VkDeviceSize offset, uint32_t level, VkExtent2D size) {
    return (VkBufferImageCopy){.bufferOffset = offset, .imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, level, 0, 1},
        .imageExtent = {size.width, size.height, 1}};
}

// The file holds a square and all its smaller levels.
static VkImageView upload_texture(void) {
    uint32_t levels = 1;
    while ((size_t)4 << 2 * levels <= texture.size) levels++;
    uint32_t side = 1u << (levels - 1);
    Image image = create_image(COLOR, (VkExtent2D){side, side}, levels, 1, VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT);
    VkBuffer staging = create_buffer(texture, VK_BUFFER_USAGE_TRANSFER_SRC_BIT, &(void *){NULL});
    begin_commands();
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, NULL, 0, NULL, 1,
        &(VkImageMemoryBarrier){.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER, .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
            .newLayout = VK_IMAGE_LAYOUT_GENERAL, .image = image.handle, .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, levels, 0, 1}});
    for (uint32_t level = 0, offset = 0; level < levels; level++, offset += 4 * side * side, side /= 2) {
        VkBufferImageCopy copy = whole_level(offset, level, (VkExtent2D){side, side});
        vkCmdCopyBufferToImage(commands, staging, image.handle, VK_IMAGE_LAYOUT_GENERAL, 1, &copy);
    }
    submit_ms();
    return image.view;
}

static void bind_resources(void) {
    vertex_buffer = create_buffer(vertices, VK_BUFFER_USAGE_VERTEX_BUFFER_BIT, &(void *){NULL});
    index_buffer = create_buffer(indices, VK_BUFFER_USAGE_INDEX_BUFFER_BIT, &(void *){NULL});
    const VkDescriptorType type = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    VkDescriptorSetLayoutBinding binding = {0, type, 1, VK_SHADER_STAGE_FRAGMENT_BIT, NULL};
    create_layout(&binding, 1, (VkPushConstantRange){BOTH_STAGES, 0, camera.size}, &layout, &descriptors);
    if (!texture.size) return;

    VkSampler sampler;
    VK(vkCreateSampler(device, &(VkSamplerCreateInfo){INFO(SAMPLER_CREATE), .magFilter = VK_FILTER_LINEAR,
        .minFilter = VK_FILTER_LINEAR, .mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR, .maxLod = VK_LOD_CLAMP_NONE}, NULL, &sampler));
    VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, .dstSet = descriptors, .descriptorCount = 1,
        .descriptorType = type, .pImageInfo = &(VkDescriptorImageInfo){sampler, upload_texture(), VK_IMAGE_LAYOUT_GENERAL}};
    vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
}

// Only the picture is stored, so a driver is free to keep depth and samples wherever it likes.
static void create_framebuffer(void) {
    VkAttachmentDescription descriptions[3];
    VkAttachmentReference references[3];
    VkImageView views[3];
    const uint32_t is_resolved = settings.samples > 1, count = 1 + is_resolved + !texture.size;
    for (uint32_t i = 0; i < count; i++) {
        const int is_picture = i == 0, is_depth = i > is_resolved;
        descriptions[i] = (VkAttachmentDescription){.format = is_depth ? DEPTH : COLOR, .samples = is_picture ? 1 : settings.samples,
            .loadOp = is_picture && is_resolved ? VK_ATTACHMENT_LOAD_OP_DONT_CARE : VK_ATTACHMENT_LOAD_OP_CLEAR,
            .storeOp = is_picture ? VK_ATTACHMENT_STORE_OP_STORE : VK_ATTACHMENT_STORE_OP_DONT_CARE,
            .finalLayout = VK_IMAGE_LAYOUT_GENERAL};
        references[i] = (VkAttachmentReference){i, VK_IMAGE_LAYOUT_GENERAL};
        Image image = create_image(descriptions[i].format, settings.size, 1, descriptions[i].samples,
            (is_depth ? VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT : VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT) |
            (is_picture ? VK_IMAGE_USAGE_TRANSFER_SRC_BIT : VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT));
        views[i] = image.view;
        if (is_picture) picture = image;
    }
    VkSubpassDescription subpass = {.colorAttachmentCount = 1, .pColorAttachments = &references[is_resolved],
        .pResolveAttachments = is_resolved ? &references[0] : NULL, .pDepthStencilAttachment = texture.size ? NULL : &references[count - 1]};
    VK(vkCreateRenderPass(device, &(VkRenderPassCreateInfo){INFO(RENDER_PASS_CREATE), .attachmentCount = count,
        .pAttachments = descriptions, .subpassCount = 1, .pSubpasses = &subpass}, NULL, &pass));
    VK(vkCreateFramebuffer(device, &(VkFramebufferCreateInfo){INFO(FRAMEBUFFER_CREATE), .renderPass = pass, .attachmentCount = count,
        .pAttachments = views, .width = settings.size.width, .height = settings.size.height, .layers = 1}, NULL, &framebuffer));
}

static VkPipeline create_pipeline(void) {
    const VkBool32 blends = texture.size > 0;
    VkPipelineShaderStageCreateInfo stages[] = {
        create_stage(VK_SHADER_STAGE_VERTEX_BIT, vertex_code), create_stage(VK_SHADER_STAGE_FRAGMENT_BIT, fragment_code)};
    VkVertexInputAttributeDescription attributes[] = {
        {0, 0, VK_FORMAT_R32G32B32_SFLOAT, 0}, {1, 0, VK_FORMAT_R32G32B32_SFLOAT, 12}, {2, 0, VK_FORMAT_R32G32_SFLOAT, 24}};
    VkPipelineColorBlendAttachmentState blend = {blends, VK_BLEND_FACTOR_SRC_ALPHA, VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
        VK_BLEND_OP_ADD, VK_BLEND_FACTOR_ONE, VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA, VK_BLEND_OP_ADD, 0xF};
    VkGraphicsPipelineCreateInfo info = {INFO(GRAPHICS_PIPELINE_CREATE), .stageCount = 2, .pStages = stages,
        .pVertexInputState = &(VkPipelineVertexInputStateCreateInfo){INFO(PIPELINE_VERTEX_INPUT_STATE_CREATE),
            .vertexBindingDescriptionCount = 1, .pVertexBindingDescriptions = &(VkVertexInputBindingDescription){.stride = VERTEX_BYTES},
            .vertexAttributeDescriptionCount = 3, .pVertexAttributeDescriptions = attributes},
        .pInputAssemblyState = &(VkPipelineInputAssemblyStateCreateInfo){INFO(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE),
            .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST},
        .pViewportState = &(VkPipelineViewportStateCreateInfo){INFO(PIPELINE_VIEWPORT_STATE_CREATE), .viewportCount = 1,
            .pViewports = &(VkViewport){0, 0, settings.size.width, settings.size.height, 0, 1}, .scissorCount = 1},
        .pRasterizationState = &(VkPipelineRasterizationStateCreateInfo){INFO(PIPELINE_RASTERIZATION_STATE_CREATE),
            .cullMode = blends ? VK_CULL_MODE_NONE : VK_CULL_MODE_BACK_BIT, .lineWidth = 1},
        .pMultisampleState = &(VkPipelineMultisampleStateCreateInfo){INFO(PIPELINE_MULTISAMPLE_STATE_CREATE),
            .rasterizationSamples = settings.samples},
        .pDepthStencilState = &(VkPipelineDepthStencilStateCreateInfo){INFO(PIPELINE_DEPTH_STENCIL_STATE_CREATE),
            .depthTestEnable = !blends, .depthWriteEnable = !blends, .depthCompareOp = VK_COMPARE_OP_LESS},
        .pColorBlendState = &(VkPipelineColorBlendStateCreateInfo){INFO(PIPELINE_COLOR_BLEND_STATE_CREATE),
            .attachmentCount = 1, .pAttachments = &blend},
        .pDynamicState = &(VkPipelineDynamicStateCreateInfo){INFO(PIPELINE_DYNAMIC_STATE_CREATE),
            .dynamicStateCount = 1, .pDynamicStates = &(VkDynamicState){VK_DYNAMIC_STATE_SCISSOR}},
        .layout = layout, .renderPass = pass};
    VkPipeline pipeline;
    VK(vkCreateGraphicsPipelines(device, NULL, 1, &info, NULL, &pipeline));
    return pipeline;
}

// With no pipeline, it only clears.
static double frame_ms(VkPipeline pipeline, VkRect2D area, uint32_t index_count) {
    const VkClearValue black = {.color.float32 = {0, 0, 0, 1}}, far = {.depthStencil.depth = 1};
    const VkClearValue clears[] = {black, settings.samples > 1 ? black : far, far};
    begin_commands();
    vkCmdBeginRenderPass(commands, &(VkRenderPassBeginInfo){INFO(RENDER_PASS_BEGIN), .renderPass = pass, .framebuffer = framebuffer,
        .renderArea = {.extent = settings.size}, .clearValueCount = 3, .pClearValues = clears}, VK_SUBPASS_CONTENTS_INLINE);
    if (pipeline) {
        vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
        vkCmdSetScissor(commands, 0, 1, &area);
        if (texture.size) vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, layout, 0, 1, &descriptors, 0, NULL);
        vkCmdPushConstants(commands, layout, BOTH_STAGES, 0, camera.size, camera.data);
        vkCmdBindVertexBuffers(commands, 0, 1, &vertex_buffer, &(VkDeviceSize){0});
        vkCmdBindIndexBuffer(commands, index_buffer, 0, VK_INDEX_TYPE_UINT32);
        vkCmdDrawIndexed(commands, index_count, 1, 0, 0, 0);
    }
    vkCmdEndRenderPass(commands);
    return submit_ms();
}

// Both peers generate code at the first draw, so the extra time of a small first draw counts too.
// They also keep code for as long as the device lives, so each compile has a new one.
static double compile_ms(VkPipeline *pipeline) {
    open_device();
    bind_resources();
    create_framebuffer();
    const VkRect2D middle = {{settings.size.width / 2, settings.size.height / 2}, {PROBE_SIDE, PROBE_SIDE}};
    const uint32_t index_count = min(indices.size / 4, 3000);
    frame_ms(NULL, middle, 0);
    double start = now_ms();
    *pipeline = create_pipeline();
    double eager = now_ms() - start;
    double first = frame_ms(*pipeline, middle, index_count), second = frame_ms(*pipeline, middle, index_count);
    return eager + first - min(first, second);
}

static void write_picture(const char *path) {
    Bytes pixels = {.size = 4 * settings.size.width * settings.size.height};
    VkBuffer buffer = create_buffer((Bytes){calloc(pixels.size, 1), pixels.size}, VK_BUFFER_USAGE_TRANSFER_DST_BIT, &pixels.data);
    VkBufferImageCopy copy = whole_level(0, 0, settings.size);
    begin_commands();
    vkCmdCopyImageToBuffer(commands, picture.handle, VK_IMAGE_LAYOUT_GENERAL, buffer, 1, &copy);
    submit_ms();
    write_file(path, pixels);
}

int main(int argc, char **argv) {
    const int repeat = argc == 3 ? atoi(argv[1]) : 0;
    if (repeat < 1) DIE("usage: vkdraw FRAMES OUTPUT");
    read_scene();

    VkPipeline pipeline;
    double compile = 1e30, run = 1e30;
    for (int i = 0; i < repeat && i < MAX_COMPILES; i++) compile = min(compile, compile_ms(&pipeline));
    for (int i = 0; i < repeat; i++) run = min(run, frame_ms(pipeline, (VkRect2D){.extent = settings.size}, indices.size / 4));
    write_picture(argv[2]);
    print_times(compile, run);
    return 0;
}
