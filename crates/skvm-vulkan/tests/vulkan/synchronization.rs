//! Fences, semaphores, events and barriers.

use ash::prelude::VkResult;
use ash::vk::{self, PipelineStageFlags as Stage, PipelineStageFlags2 as Stage2};

use crate::harness::buffer::Buffer;
use crate::harness::canvas::RGBA8;
use crate::harness::commands::{PATIENCE, memory_barrier};
use crate::harness::gpu::Gpu;
use crate::harness::image::{COLOR, GENERAL, image_info};

/// Nanoseconds for a wait that must time out.
const MOMENT: u64 = 2_000_000;
const TIMEOUT: VkResult<()> = Err(vk::Result::TIMEOUT);

fn event(gpu: &Gpu) -> vk::Event {
    gpu.own(unsafe { gpu.create_event(&Default::default(), None) })
}

fn semaphore(gpu: &Gpu) -> vk::Semaphore {
    gpu.own(unsafe { gpu.create_semaphore(&Default::default(), None) })
}

fn timeline(gpu: &Gpu, value: u64) -> vk::Semaphore {
    let mut ty = vk::SemaphoreTypeCreateInfo::default()
        .semaphore_type(vk::SemaphoreType::TIMELINE)
        .initial_value(value);
    gpu.own(unsafe { gpu.create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut ty), None) })
}

fn signal(device: &ash::Device, semaphore: vk::Semaphore, value: u64) {
    unsafe { device.signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(semaphore).value(value)) }
        .unwrap();
}

fn wait_for(device: &ash::Device, semaphore: vk::Semaphore, value: u64, timeout: u64) -> VkResult<()> {
    unsafe {
        device.wait_semaphores(
            &vk::SemaphoreWaitInfo::default().semaphores(&[semaphore]).values(&[value]),
            timeout,
        )
    }
}

/// Copies one word of a buffer to the next.
fn pass_on(gpu: &Gpu, cmd: vk::CommandBuffer, buffer: &Buffer, index: u64) {
    let region = vk::BufferCopy { src_offset: 4 * index, dst_offset: 4 * index + 4, size: 4 };
    unsafe { gpu.cmd_copy_buffer(cmd, buffer.handle, buffer.handle, &[region]) };
}

#[test]
fn a_fence_is_signalled_by_a_submission_and_cleared_by_a_reset() {
    let gpu = Gpu::new();
    let info = vk::FenceCreateInfo::default().flags(vk::FenceCreateFlags::SIGNALED);
    let fences = [gpu.own(unsafe { gpu.create_fence(&info, None) }), gpu.fence()];
    let states = || fences.map(|fence| unsafe { gpu.get_fence_status(fence) }.unwrap());
    unsafe {
        assert_eq!(states(), [true, false]);
        gpu.queue_submit(gpu.queue, &[], fences[1]).unwrap();
        gpu.wait_for_fences(&fences, true, u64::MAX).unwrap();
        assert_eq!(states(), [true, true]);
        gpu.reset_fences(&fences).unwrap();
        assert_eq!(states(), [false, false]);
        gpu.queue_submit(gpu.queue, &[vk::SubmitInfo::default()], fences[0]).unwrap();
        gpu.device_wait_idle().unwrap();
        assert_eq!(states(), [true, false]);
    }
}

#[test]
fn a_wait_is_for_all_fences_or_for_any() {
    let gpu = Gpu::new();
    let fences = [gpu.fence(), gpu.fence()];
    unsafe {
        assert_eq!(gpu.wait_for_fences(&fences, false, 0), TIMEOUT);
        assert_eq!(gpu.wait_for_fences(&fences, false, MOMENT), TIMEOUT);
        gpu.queue_submit(gpu.queue, &[], fences[1]).unwrap();
        assert_eq!(gpu.wait_for_fences(&fences, false, PATIENCE), Ok(()));
        assert_eq!(gpu.wait_for_fences(&fences, true, MOMENT), TIMEOUT);
        assert_eq!(gpu.wait_for_fences(&fences[1..], true, 0), Ok(()));
    }
}

#[test]
fn binary_semaphores_chain_batches_and_can_be_used_again() {
    let gpu = Gpu::new();
    let (words, link) = (gpu.buffer(&[7u32, 0, 0, 0]), [semaphore(&gpu)]);
    let commands = [0, 1, 2].map(|index| [gpu.record(|cmd| pass_on(&gpu, cmd, &words, index))]);
    let [first, second, third] =
        commands.each_ref().map(|commands| vk::SubmitInfo::default().command_buffers(commands));
    let [second, third] =
        [second, third].map(|batch| batch.wait_semaphores(&link).wait_dst_stage_mask(&[Stage::TRANSFER]));
    unsafe {
        gpu.queue_submit(
            gpu.queue,
            &[first.signal_semaphores(&link), second.signal_semaphores(&link)],
            vk::Fence::null(),
        )
        .unwrap();
        gpu.queue_submit(gpu.queue, &[third], vk::Fence::null()).unwrap();
        gpu.queue_wait_idle(gpu.queue).unwrap();
    }
    assert_eq!(words.words(), [7; 4]);
}

#[test]
fn the_host_and_the_device_both_set_and_reset_events() {
    let gpu = Gpu::new();
    let event = event(&gpu);
    let is_set = || unsafe { gpu.get_event_status(event) }.unwrap();
    assert!(!is_set());
    unsafe { gpu.set_event(event) }.unwrap();
    assert!(is_set());
    gpu.run(|cmd| unsafe { gpu.cmd_reset_event(cmd, event, Stage::TRANSFER) });
    assert!(!is_set());
    gpu.run(|cmd| unsafe { gpu.cmd_set_event(cmd, event, Stage::TRANSFER) });
    assert!(is_set());
    unsafe { gpu.reset_event(event) }.unwrap();
    assert!(!is_set());
}

#[test]
fn commands_wait_for_events() {
    let gpu = Gpu::new();
    let (words, events) = (gpu.buffer(&[7u32, 0, 0]), [event(&gpu), event(&gpu)]);
    unsafe { gpu.set_event(events[0]) }.unwrap();
    gpu.run(|cmd| unsafe {
        pass_on(&gpu, cmd, &words, 0);
        gpu.cmd_set_event(cmd, events[1], Stage::TRANSFER);
        gpu.cmd_wait_events(
            cmd,
            &events,
            Stage::HOST | Stage::TRANSFER,
            Stage::TRANSFER,
            &[memory_barrier()],
            &[],
            &[],
        );
        pass_on(&gpu, cmd, &words, 1);
    });
    assert_eq!(words.words(), [7; 3]);
}

#[test]
fn barriers_keep_an_image_through_each_layout() {
    use vk::ImageLayout as Layout;
    let gpu = Gpu::new();
    let texels = Vec::from_iter(0..64u32);
    let image = gpu.image_of(image_info(RGBA8, [8, 8]), &texels);
    let (buffer, copy) = (gpu.zeros(128), image.level_copy(COLOR, 0));
    let layouts = [
        GENERAL,
        Layout::COLOR_ATTACHMENT_OPTIMAL,
        Layout::SHADER_READ_ONLY_OPTIMAL,
        Layout::TRANSFER_DST_OPTIMAL,
        Layout::TRANSFER_SRC_OPTIMAL,
    ];
    gpu.run(|cmd| unsafe {
        layouts.windows(2).for_each(|pair| image.transition(cmd, pair[0], pair[1]));
        gpu.cmd_copy_image_to_buffer(cmd, image.handle, Layout::TRANSFER_SRC_OPTIMAL, buffer.handle, &[copy]);
        let written = vk::BufferMemoryBarrier::default().buffer(buffer.handle).size(256);
        let written = written
            .src_access_mask(vk::AccessFlags::TRANSFER_WRITE)
            .dst_access_mask(vk::AccessFlags::TRANSFER_READ);
        gpu.cmd_pipeline_barrier(
            cmd,
            Stage::TRANSFER,
            Stage::TRANSFER,
            Default::default(),
            &[],
            &[written],
            &[],
        );
        gpu.cmd_copy_buffer(
            cmd,
            buffer.handle,
            buffer.handle,
            &[vk::BufferCopy { src_offset: 0, dst_offset: 256, size: 256 }],
        );
    });
    assert_eq!(buffer.words(), texels.repeat(2));
}

#[test]
fn the_host_signals_and_waits_for_timelines() {
    let gpu = Gpu::with(&["VK_KHR_timeline_semaphore", "timeline_semaphore"]);
    let semaphores = [timeline(&gpu, 5), timeline(&gpu, 0)];
    let both = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&[6, 2]);
    let (wait, any) =
        (|info, timeout| unsafe { gpu.wait_semaphores(&info, timeout) }, vk::SemaphoreWaitFlags::ANY);
    assert_eq!(wait_for(&gpu, semaphores[0], 5, 0), Ok(()));
    assert_eq!(wait(both.flags(any), MOMENT), TIMEOUT);
    signal(&gpu, semaphores[1], 3);
    assert_eq!([wait(both.flags(any), 0), wait(both, MOMENT)], [Ok(()), TIMEOUT]);

    let limits = gpu.instance.extended_properties::<vk::PhysicalDeviceTimelineSemaphoreProperties>();
    let furthest = limits.max_timeline_semaphore_value_difference.saturating_add(5);
    let device = &*gpu;
    std::thread::scope(|scope| {
        scope.spawn(|| signal(device, semaphores[0], furthest));
        assert_eq!(wait(both, PATIENCE), Ok(()));
    });
    assert_eq!(
        semaphores.map(|semaphore| unsafe { gpu.get_semaphore_counter_value(semaphore) }),
        [Ok(furthest), Ok(3)]
    );
}

#[test]
fn a_submission_waits_for_a_signal_that_comes_later() {
    let gpu = Gpu::with(&["VK_KHR_timeline_semaphore", "timeline_semaphore"]);
    let (words, semaphores, fence) = (gpu.zeros(2), [timeline(&gpu, 0)], gpu.fence());
    let commands = [gpu.record(|cmd| pass_on(&gpu, cmd, &words, 0))];
    let mut values =
        vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(&[2]).signal_semaphore_values(&[10]);
    let submit = vk::SubmitInfo::default()
        .wait_semaphores(&semaphores)
        .wait_dst_stage_mask(&[Stage::ALL_COMMANDS])
        .command_buffers(&commands)
        .signal_semaphores(&semaphores);
    unsafe { gpu.queue_submit(gpu.queue, &[submit.push_next(&mut values)], fence) }.unwrap();

    signal(&gpu, semaphores[0], 1);
    assert_eq!(unsafe { gpu.wait_for_fences(&[fence], true, MOMENT) }, TIMEOUT);
    words.write_at(0, &[7u32]);
    signal(&gpu, semaphores[0], 3);
    assert_eq!(wait_for(&gpu, semaphores[0], 10, PATIENCE), Ok(()));
    assert_eq!(words.words(), [7, 7]);
}

#[test]
fn a_poll_returns_while_the_queue_is_held_up_and_sees_it_finish() {
    let gpu = Gpu::with(&["VK_KHR_timeline_semaphore", "timeline_semaphore"]);
    let (semaphores, fence) = ([timeline(&gpu, 0)], gpu.fence());
    let mut values = vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(&[1]);
    let submit =
        vk::SubmitInfo::default().wait_semaphores(&semaphores).wait_dst_stage_mask(&[Stage::ALL_COMMANDS]);
    let poll = || unsafe { (gpu.get_fence_status(fence), gpu.wait_for_fences(&[fence], true, 0)) };
    unsafe { gpu.queue_submit(gpu.queue, &[submit.push_next(&mut values)], fence) }.unwrap();
    assert_eq!(poll(), (Ok(false), TIMEOUT));

    signal(&gpu, semaphores[0], 1);
    let deadline = std::time::Instant::now() + std::time::Duration::from_nanos(PATIENCE);
    while poll() != (Ok(true), Ok(())) {
        assert!(std::time::Instant::now() < deadline, "the fence was never signalled");
    }
}

#[test]
fn the_second_forms_of_barriers_events_and_submissions() {
    let gpu = Gpu::with(&["VK_KHR_synchronization2", "synchronization2", "timeline_semaphore"]);
    let (words, events) = (gpu.buffer(&[7u32, 0, 0, 0]), [event(&gpu), event(&gpu)]);
    let barriers = [vk::MemoryBarrier2::default()
        .src_stage_mask(Stage2::COPY)
        .src_access_mask(vk::AccessFlags2::TRANSFER_WRITE)
        .dst_stage_mask(Stage2::COPY)
        .dst_access_mask(vk::AccessFlags2::TRANSFER_READ)];
    let dependency = vk::DependencyInfo::default().memory_barriers(&barriers);
    let cmd = gpu.record(|cmd| unsafe {
        pass_on(&gpu, cmd, &words, 0);
        gpu.cmd_pipeline_barrier2(cmd, &dependency);
        pass_on(&gpu, cmd, &words, 1);
        events.iter().for_each(|&event| gpu.cmd_set_event2(cmd, event, &dependency));
        gpu.cmd_wait_events2(cmd, &events, &[dependency; 2]);
        pass_on(&gpu, cmd, &words, 2);
        gpu.cmd_reset_event2(cmd, events[0], Stage2::ALL_COMMANDS);
    });

    let (binary, counter, fence) = (semaphore(&gpu), timeline(&gpu, 0), gpu.fence());
    let at = |semaphore, value| {
        [vk::SemaphoreSubmitInfo::default()
            .semaphore(semaphore)
            .value(value)
            .stage_mask(Stage2::ALL_COMMANDS)]
    };
    let (start, link, end) = (at(counter, 1), at(binary, 0), at(counter, 2));
    let commands = [vk::CommandBufferSubmitInfo::default().command_buffer(cmd)];
    let first = vk::SubmitInfo2::default().signal_semaphore_infos(&link);
    let second = vk::SubmitInfo2::default().wait_semaphore_infos(&link);
    let third = vk::SubmitInfo2::default().wait_semaphore_infos(&start).command_buffer_infos(&commands);
    unsafe {
        gpu.queue_submit2(gpu.queue, &[first, second, third.signal_semaphore_infos(&end)], fence).unwrap();
        assert_eq!(wait_for(&gpu, counter, 2, MOMENT), TIMEOUT);
        signal(&gpu, counter, 1);
        gpu.wait_for_fences(&[fence], true, PATIENCE).unwrap();
        assert_eq!(gpu.get_semaphore_counter_value(counter), Ok(2));
        assert_eq!(events.map(|event| gpu.get_event_status(event)), [Ok(false), Ok(true)]);
    }
    assert_eq!(words.words(), [7; 4]);
}
