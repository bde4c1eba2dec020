// What vkrun and vkdraw share: the first Vulkan device.
#include "common.h"

#include <vulkan/vulkan.h>

enum { MAX_COMPILES = 3 };

#define VK(call) do { VkResult r_ = (call); if (r_) DIE("%s failed: %d", #call, r_); } while (0)
#define INFO(name) .sType = VK_STRUCTURE_TYPE_##name##_INFO

static VkPhysicalDevice physical;
static VkDevice device;
static VkQueue queue;
static VkCommandBuffer commands;

static double min(double a, double b) { return a < b ? a : b; }

static void write_file(const char *path, Bytes bytes) {
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(bytes.data, bytes.size, 1, file) != 1 || fclose(file)) DIE("can't write %s", path);
}

static void print_times(double compile, double run) {
    printf("{\"compile_ms\": %.4f, \"run_ms\": %.4f}\n", compile, run);
}

static void open_device(void) {
    VkInstance instance;
    VkApplicationInfo application = {INFO(APPLICATION), .apiVersion = VK_API_VERSION_1_1};
    VK(vkCreateInstance(&(VkInstanceCreateInfo){INFO(INSTANCE_CREATE), .pApplicationInfo = &application}, NULL, &instance));
    uint32_t count = 1;
    if (vkEnumeratePhysicalDevices(instance, &count, &physical) < 0 || !count) DIE("no Vulkan device");

    // skvm always checks bounds, so its peers do too.
    VkPhysicalDeviceFeatures features = {.robustBufferAccess = VK_TRUE};
    VkDeviceQueueCreateInfo queues = {INFO(DEVICE_QUEUE_CREATE), .queueCount = 1, .pQueuePriorities = &(float){1}};
    VK(vkCreateDevice(physical, &(VkDeviceCreateInfo){INFO(DEVICE_CREATE), .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queues, .pEnabledFeatures = &features}, NULL, &device));
    vkGetDeviceQueue(device, 0, 0, &queue);

    VkCommandPool pool;
    VK(vkCreateCommandPool(device, &(VkCommandPoolCreateInfo){INFO(COMMAND_POOL_CREATE),
        .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT}, NULL, &pool));
    VK(vkAllocateCommandBuffers(device, &(VkCommandBufferAllocateInfo){INFO(COMMAND_BUFFER_ALLOCATE),
        .commandPool = pool, .commandBufferCount = 1}, &commands));
}

// On a CPU device, memory type 0 is host-visible and coherent.
static VkDeviceMemory allocate(VkMemoryRequirements needs) {
    VkDeviceMemory memory;
    VK(vkAllocateMemory(device, &(VkMemoryAllocateInfo){INFO(MEMORY_ALLOCATE), .allocationSize = needs.size}, NULL, &memory));
    return memory;
}

static VkBuffer create_buffer(Bytes contents, VkBufferUsageFlags usage, void **mapped) {
    VkBuffer buffer;
    VK(vkCreateBuffer(device, &(VkBufferCreateInfo){INFO(BUFFER_CREATE), .size = contents.size, .usage = usage}, NULL, &buffer));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    VkDeviceMemory memory = allocate(needs);
    VK(vkBindBufferMemory(device, buffer, memory, 0));
    VK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, mapped));
    memcpy(*mapped, contents.data, contents.size);
    return buffer;
}

// One set, whose bindings all have the same type.
static void create_layout(const VkDescriptorSetLayoutBinding *bindings, uint32_t count, VkPushConstantRange push,
                          VkPipelineLayout *layout, VkDescriptorSet *descriptors) {
    VkDescriptorSetLayout set_layout;
    VK(vkCreateDescriptorSetLayout(device, &(VkDescriptorSetLayoutCreateInfo){INFO(DESCRIPTOR_SET_LAYOUT_CREATE),
        .bindingCount = count, .pBindings = bindings}, NULL, &set_layout));
    VK(vkCreatePipelineLayout(device, &(VkPipelineLayoutCreateInfo){INFO(PIPELINE_LAYOUT_CREATE), .setLayoutCount = 1,
        .pSetLayouts = &set_layout, .pushConstantRangeCount = push.size > 0, .pPushConstantRanges = &push}, NULL, layout));
    VkDescriptorPool pool;
    VK(vkCreateDescriptorPool(device, &(VkDescriptorPoolCreateInfo){INFO(DESCRIPTOR_POOL_CREATE), .maxSets = 1,
        .poolSizeCount = 1, .pPoolSizes = &(VkDescriptorPoolSize){bindings->descriptorType, count}}, NULL, &pool));
    VK(vkAllocateDescriptorSets(device, &(VkDescriptorSetAllocateInfo){INFO(DESCRIPTOR_SET_ALLOCATE),
        .descriptorPool = pool, .descriptorSetCount = 1, .pSetLayouts = &set_layout}, descriptors));
}

static VkPipelineShaderStageCreateInfo create_stage(VkShaderStageFlagBits stage, Bytes code) {
    VkShaderModule module;
    VK(vkCreateShaderModule(device, &(VkShaderModuleCreateInfo){INFO(SHADER_MODULE_CREATE),
        .codeSize = code.size, .pCode = code.data}, NULL, &module));
    return (VkPipelineShaderStageCreateInfo){INFO(PIPELINE_SHADER_STAGE_CREATE), .stage = stage, .module = module, .pName = "main"};
}

static void begin_commands(void) {
    VK(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){INFO(COMMAND_BUFFER_BEGIN)}));
}

// Runs the recorded commands, and says how long they took.
static double submit_ms(void) {
    VK(vkEndCommandBuffer(commands));
    double start = now_ms();
    VK(vkQueueSubmit(queue, 1, &(VkSubmitInfo){INFO(SUBMIT), .commandBufferCount = 1, .pCommandBuffers = &commands}, NULL));
    VK(vkQueueWaitIdle(queue));
    return now_ms() - start;
}
