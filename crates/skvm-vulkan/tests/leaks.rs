//! Creating and destroying objects and devices gives back all memory, mappings and threads, and changing
//! dynamic state leaves no code behind.
//!
//! It measures the whole process, so it is a binary of its own with one test.

#![expect(clippy::undocumented_unsafe_blocks, reason = "each is a valid use of Vulkan")]

#[expect(dead_code, reason = "the other tests use the rest")]
#[path = "vulkan"]
mod shared {
    pub mod harness;
    pub mod model;
}

use ash::vk;
use peak_alloc::PeakAlloc;
use shared::{harness, model};
use skvm_vulkan::Settings;

use crate::harness::canvas::{Canvas, DEPTH_STENCIL, Layout, RGBA8};
use crate::harness::descriptor::{binding, sampled, storage};
use crate::harness::dynamic_state::{made_dynamic, set_dynamic};
use crate::harness::geometry::{GREEN, area, everywhere};
use crate::harness::gpu::Gpu;
use crate::harness::image::{COLOR, image_info, sampler_info};
use crate::harness::instance::{Instance, Messages, messenger_info};
use crate::harness::render_pass::{Subpass, attachment};
use crate::harness::shader::wgsl;
use crate::harness::state::{GRAPHICS, State, blending, viewport};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

const INCREMENT: &str = "
    @group(0) @binding(0) var<storage, read_write> word: u32;
    @compute @workgroup_size(1) fn main() { word++; }";

/// A number from the process's status. Only Linux has that, so elsewhere only the heap is checked.
fn status(name: &str) -> usize {
    if !cfg!(target_os = "linux") {
        return 0;
    }
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(name)).unwrap();
    line.split_whitespace().next().unwrap().parse().unwrap()
}

/// The number of threads, once those that have been joined have left the kernel's count too.
fn threads_when_at_most(wanted: usize) -> usize {
    for _ in 0..1000 {
        if status("Threads:") <= wanted {
            break;
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    status("Threads:")
}

/// Checks that `count` more rounds take nothing that the first few didn't.
fn check(name: &str, count: usize, round: impl Fn()) {
    let threads = status("Threads:");
    (0..count / 10).for_each(|_| round());
    let (heap, kilobytes) = (HEAP.current_usage(), status("VmData:"));
    (0..count).for_each(|_| round());
    assert!(threads_when_at_most(threads) <= threads, "{name} leaks threads");
    // A leak takes at least a word of the heap in each round, or a page of mappings.
    let (heap, kilobytes) =
        (HEAP.current_usage().saturating_sub(heap), status("VmData:").saturating_sub(kilobytes));
    assert!(heap < 4 * count, "{name} leaks {heap} bytes");
    assert!(kilobytes < (2 * count).max(8192), "{name} leaks {kilobytes} KiB of mappings");
}

fn check_objects() {
    let gpu = Gpu::linked(&["private_data", "texture_compression_bc"]);
    let check = |name, round: &dyn Fn()| check(name, 10_000, || gpu.scope(round));
    let (buffer, canvas) = (gpu.zeros(4), Canvas::new(&gpu, Layout::plain()));
    let (image, set, state) = (&canvas.colors[0], gpu.set(&[storage(&buffer)]), canvas.state());
    let (view, shader, messages) = (image.view(), wgsl(INCREMENT), Messages::default());
    let slot = gpu.own(unsafe { gpu.create_private_data_slot(&Default::default(), None) });

    check("memory, a buffer and its view", &|| _ = gpu.zeros(4).view(vk::Format::R32_UINT, 0, 4));
    check("an image and its view", &|| _ = gpu.image(image_info(RGBA8, [4, 4])).view());
    check("a compressed image", &|| {
        _ = gpu.image(image_info(vk::Format::BC1_RGB_UNORM_BLOCK, [4, 4])).view()
    });
    check("a sampler", &|| _ = gpu.sampler(&sampler_info(vk::Filter::LINEAR)));
    check("a descriptor set, its pool and its layouts", &|| _ = gpu.set(&[storage(&buffer), sampled(view)]));
    check("a render pass and its framebuffer", &|| {
        _ = gpu.pass(&[(image, attachment(image))], &[Subpass::drawing(&[0])])
    });
    check("a command pool and a buffer left in it", &|| {
        let cmd = gpu.command_buffer(gpu.command_pool(Default::default()), vk::CommandBufferLevel::PRIMARY);
        gpu.record_into(cmd, Default::default(), |cmd| unsafe {
            gpu.cmd_update_buffer(cmd, buffer.handle, 0, &[0; 16])
        });
    });
    check("a submission", &|| gpu.run(|cmd| unsafe { gpu.cmd_fill_buffer(cmd, buffer.handle, 0, 4, 0) }));
    check("a fence with private data, a semaphore, an event, a query pool and a cache", &|| unsafe {
        gpu.set_private_data(gpu.fence(), slot, 1).unwrap();
        gpu.own(gpu.create_semaphore(&Default::default(), None));
        gpu.own(gpu.create_event(&Default::default(), None));
        gpu.own(gpu.create_query_pool(&vk::QueryPoolCreateInfo::default().query_count(4), None));
        gpu.own(gpu.create_pipeline_cache(&Default::default(), None));
        gpu.own(gpu.create_private_data_slot(&Default::default(), None));
    });
    check("a template", &|| {
        let layout = gpu.set_layout(&[binding(0, vk::DescriptorType::SAMPLER, 1)]);
        let entries = [vk::DescriptorUpdateTemplateEntry::default().descriptor_count(1)];
        let info = vk::DescriptorUpdateTemplateCreateInfo::default().descriptor_update_entries(&entries);
        gpu.own(unsafe { gpu.create_descriptor_update_template(&info.descriptor_set_layout(layout), None) });
    });
    check("a messenger", &|| unsafe {
        let utils = &gpu.instance.debug_utils;
        utils.destroy_debug_utils_messenger(
            utils.create_debug_utils_messenger(&messenger_info(&messages), None).unwrap(),
            None,
        );
    });
    check("a shader module and a compute pipeline", &|| {
        _ = gpu.compute_pipeline(&shader, set.pipeline_layout)
    });
    check("a surface, a swapchain and the one that it retired", &|| {
        let surface = gpu.headless_surface();
        let info = surface.swapchain_info([1, 1]);
        let old = surface.swapchain(&info).unwrap();
        let new = surface.swapchain(&info.old_swapchain(old.handle)).unwrap();
        new.present(new.acquire().unwrap()).unwrap();
    });
    check("a graphics pipeline", &|| _ = state.pipeline(&gpu));
}

/// Makes a device, and has it compile and run something of each kind.
fn use_a_device() {
    let gpu = Gpu::linked(&[]);
    assert_eq!(gpu.output(&wgsl(INCREMENT), 1, &[]), [1]);
    let canvas = Canvas::new(&gpu, Layout::plain());
    canvas.draw(&canvas.state(), &everywhere(GREEN));
    assert_eq!(canvas.colors[0].read::<u32>(COLOR, 0), [0xff00_ff00; 64]);
}

/// Changes of dynamic state that no compiled code depends on.
const FREE_CHANGES: [fn(&mut State); 13] = [
    |state| state.viewport = viewport([1.0, 1.0, 6.0, 6.0]),
    |state| state.scissor = area([1, 1, 7, 7]),
    |state| state.assembly.topology = vk::PrimitiveTopology::TRIANGLE_FAN,
    |state| state.assembly.primitive_restart_enable = vk::TRUE,
    |state| state.raster.line_width = 2.0,
    |state| state.raster = state.raster.depth_bias_enable(true).depth_bias_slope_factor(2.0),
    |state| state.blend_constants = [0.5; 4],
    |state| state.depth_stencil.front.compare_mask = 0x0f,
    |state| state.depth_stencil.front.write_mask = 0x0f,
    |state| state.depth_stencil.front.reference = 3,
    |state| state.raster.cull_mode = vk::CullModeFlags::BACK,
    |state| state.raster.front_face = vk::FrontFace::CLOCKWISE,
    |state| state.raster.rasterizer_discard_enable = vk::TRUE,
];

/// A pipeline keeps each variant that it compiles, so the heap shows whether a draw compiled one.
fn check_that_dynamic_state_compiles_nothing() {
    let gpu = Gpu::on(Instance::linked(&Settings::new().threads(1)), &[]);
    let canvas = Canvas::new(&gpu, Layout::with_depth(DEPTH_STENCIL));
    let mut first = canvas.state();
    first.blend = vec![blending(vk::BlendFactor::CONSTANT_COLOR, vk::BlendOp::ADD, vk::BlendFactor::ONE)];
    first.test_depth(vk::CompareOp::LESS);
    first.test_stencil(vk::StencilOpState::default().compare_op(vk::CompareOp::ALWAYS));

    let growth = |pipeline, changes: &[fn(&mut State)]| {
        let (mut state, before) = (first.clone(), HEAP.current_usage());
        for change in changes {
            change(&mut state);
            gpu.scope(|| {
                canvas.render(|cmd| {
                    unsafe { gpu.cmd_bind_pipeline(cmd, GRAPHICS, pipeline) };
                    set_dynamic(&gpu, cmd, &state);
                    gpu.draw_vertices(cmd, &everywhere(GREEN));
                })
            });
        }
        HEAP.current_usage().saturating_sub(before)
    };
    // Another pipeline goes first, to allocate what all pipelines share.
    let [other, pipeline] = [(); 2].map(|()| made_dynamic(&gpu, &first).pipeline(&gpu));
    growth(other, &FREE_CHANGES);
    growth(pipeline, &[|_| ()]);
    let free = growth(pipeline, &FREE_CHANGES);
    let variant = growth(pipeline, &[|state| state.test_depth(vk::CompareOp::GREATER)]);
    assert!(free < variant / 4, "dynamic state took {free} bytes, and a variant takes {variant}");
}

#[test]
fn nothing_is_left_behind() {
    check_that_dynamic_state_compiles_nothing();
    check("a device", 100, use_a_device);
    check_objects();
}
