//! A shader can't hurt its host, whether or not the application asked for robustness.

use std::time::Duration;

use ash::prelude::VkResult;
use ash::vk;
use skvm_vulkan::Settings;

use crate::harness::buffer::Buffer;
use crate::harness::canvas::{Canvas, Layout, RGBA8};
use crate::harness::commands::PATIENCE;
use crate::harness::descriptor::storage;
use crate::harness::geometry::{GREEN, RED, everywhere, rect};
use crate::harness::gpu::Gpu;
use crate::harness::image::image_info;
use crate::harness::instance::Instance;
use crate::harness::out_of_bounds::{check_attributes, check_buffers, check_images};
use crate::harness::render_pass::{Subpass, attachment};
use crate::harness::shader::{spirv, wgsl};
use crate::harness::state::State;

const LOST: VkResult<()> = Err(vk::Result::ERROR_DEVICE_LOST);

/// Loops for as long as the word at binding 0 is zero.
const ENDLESS: &str = "
    @group(0) @binding(0) var<storage> word: u32;
    fn endless() -> f32 {
        var count = 0.0;
        while word == 0 { count += 1; }
        return count;
    }";

#[test]
fn buffers_end_at_their_range() {
    check_buffers(&Gpu::linked(&[]));
}

#[test]
fn vertex_buffers_end_at_their_size() {
    check_attributes(&Gpu::linked(&[]));
}

#[test]
fn images_end_at_their_view() {
    check_images(&Gpu::linked(&[]));
}

#[test]
fn wild_indices_and_counts_draw_nothing() {
    let gpu = Gpu::linked(&[]);
    let canvas = Canvas::new(&gpu, Layout::plain());
    let indices = gpu.buffer(&[0u32, 1, 2, 3, 4, 5, 1 << 20, u32::MAX, 1 << 31]);
    // These start past the end of the indices, or run past it.
    let records =
        gpu.buffer(&[[300u32, 1, 1 << 30, 0, 0], [300, 1, u32::MAX, 0, 0], [300, 1, 6, 1 << 30, 0]]);
    canvas.render(|cmd| unsafe {
        canvas.bind(cmd, &canvas.state());
        gpu.bind_vertices(cmd, &rect([0, 0, 2, 1], GREEN));
        gpu.cmd_bind_index_buffer(cmd, indices.handle, 0, vk::IndexType::UINT32);
        gpu.cmd_draw_indexed(cmd, 9, 1, 0, 0, 0);
        gpu.cmd_draw(cmd, 300, 1, 6, 0);
        (0..3).for_each(|index| gpu.cmd_draw_indexed_indirect(cmd, records.handle, 20 * index, 1, 20));
    });
    canvas.assert_picture("GG......");
}

#[test]
fn a_stray_address_reads_zero_and_writes_nothing() {
    let gpu = Gpu::linked(&["buffer_device_address"]);
    let (output, of_the_host) = (gpu.zeros(3), [7u64; 2]);
    let set = gpu.set(&[storage(&output)]);
    for address in [0, 8, of_the_host.as_ptr().expose_provenance() as u64, u64::MAX - 7] {
        output.write_at(0, &[9u32; 3]);
        gpu.run(|cmd| {
            gpu.bind_compute(cmd, &spirv("addresses", "follow_list"), &set);
            gpu.push(cmd, set.pipeline_layout, 0, &[address]);
            unsafe { gpu.cmd_dispatch(cmd, 1, 1, 1) };
        });
        assert_eq!(output.words(), [0; 3]);
    }
    assert_eq!(unsafe { std::ptr::read_volatile(&of_the_host) }, [7; 2]);
}

/// Submits commands that never end. The device must be lost, say why, stay lost, and let itself be destroyed.
fn check_time_limit(record: impl Fn(&Gpu, &Buffer) -> vk::CommandBuffer) {
    for interpreter in [false, true] {
        let settings =
            Settings::new().time_limit(Duration::from_millis(100)).interpreter(interpreter).threads(1);
        let gpu = Gpu::on(Instance::linked(&settings), &[]);
        let (fences, commands) = ([gpu.fence(), gpu.fence()], [record(&gpu, &gpu.zeros(1))]);
        unsafe {
            gpu.queue_submit(gpu.queue, &[vk::SubmitInfo::default().command_buffers(&commands)], fences[0])
                .unwrap();
            assert_eq!(gpu.wait_for_fences(&fences, true, PATIENCE), LOST);
            assert_eq!([gpu.queue_wait_idle(gpu.queue), gpu.device_wait_idle()], [LOST; 2]);
            assert_eq!(gpu.queue_submit(gpu.queue, &[], fences[1]), LOST);
        }
        let messages = gpu.instance.take_messages();
        assert!(messages.concat().contains("time limit"), "{messages:?}");
    }
}

#[test]
fn an_endless_dispatch_loses_the_device() {
    let shader = wgsl(&format!(
        "{ENDLESS}
         @group(0) @binding(1) var<storage, read_write> result: f32;
         @compute @workgroup_size(8) fn main() {{ result = endless(); }}"
    ));
    check_time_limit(|gpu, word| {
        gpu.record(|cmd| {
            gpu.bind_compute(cmd, &shader, &gpu.set(&[storage(word), storage(&gpu.zeros(1))]));
            unsafe { gpu.cmd_dispatch(cmd, 65535, 65535, 1) };
        })
    });
}

#[test]
fn an_endless_draw_loses_the_device() {
    let fragment = Some(wgsl(&format!(
        "{ENDLESS} @fragment fn main() -> @location(0) vec4f {{ return vec4(endless()); }}"
    )));
    check_time_limit(|gpu, word| {
        let image = gpu.unbound_image(image_info(RGBA8, [8, 8]));
        let needs = unsafe { gpu.get_image_memory_requirements(image.handle) };
        unsafe { gpu.bind_image_memory(image.handle, gpu.memory(needs.size, needs.memory_type_bits), 0) }
            .unwrap();
        let pass = gpu.pass(
            &[(&image, attachment(&image).initial_layout(vk::ImageLayout::UNDEFINED))],
            &[Subpass::drawing(&[0])],
        );
        let state =
            State { fragment: fragment.clone(), set: gpu.set(&[storage(word)]), ..pass.state(gpu, 0) };
        gpu.record(|cmd| gpu.in_pass(cmd, &pass.begin_info(), || state.draw(gpu, cmd, &everywhere(RED))))
    });
}
