//! Command pools, and primary and secondary command buffers.

use ash::vk::{self, CommandBufferLevel as Level, CommandBufferUsageFlags as Usage};

use crate::harness::buffer::Buffer;
use crate::harness::canvas::{Canvas, Layout};
use crate::harness::compute::COMPUTE;
use crate::harness::descriptor::storage;
use crate::harness::geometry::{BLUE, GREEN, RED, area, rect};
use crate::harness::gpu::Gpu;
use crate::harness::image::COLOR;
use crate::harness::render_pass::{Subpass, attachment, clear_color};
use crate::harness::shader::wgsl;

/// Appends a digit to a decimal number, so that the number tells what ran, and in what order.
fn append_digit(gpu: &Gpu, cmd: vk::CommandBuffer, number: &Buffer, digit: u32) {
    let shader = wgsl(
        "@group(0) @binding(0) var<storage, read_write> number: u32;
         var<immediate> digit: u32;
         @compute @workgroup_size(1) fn main() { number = number * 10 + digit; }",
    );
    let set = gpu.set(&[storage(number)]);
    gpu.bind_compute(cmd, &shader, &set);
    gpu.push(cmd, set.pipeline_layout, 0, &[digit]);
    unsafe { gpu.cmd_dispatch(cmd, 1, 1, 1) };
    gpu.barrier(cmd);
}

#[test]
fn buffers_run_in_the_order_of_submission_and_can_run_again() {
    let gpu = Gpu::new();
    let number = gpu.zeros(1);
    let [one, two, three] = [1, 2, 3].map(|digit| {
        let cmd = gpu.command_buffer(gpu.pool, Level::PRIMARY);
        gpu.record_into(cmd, Usage::SIMULTANEOUS_USE, |cmd| append_digit(&gpu, cmd, &number, digit));
        cmd
    });
    let batches = [&[three, one, one][..], &[], &[two]].map(|commands| commands.to_vec());
    let submits = batches.each_ref().map(|commands| vk::SubmitInfo::default().command_buffers(commands));
    unsafe { gpu.queue_submit(gpu.queue, &submits, vk::Fence::null()) }.unwrap();
    gpu.submit_and_wait(&[three, two]).unwrap();
    assert_eq!(number.words(), [311_232]);
}

#[test]
fn each_kind_of_reset_forgets_the_commands() {
    let gpu = Gpu::with(&["VK_KHR_maintenance1"]);
    let number = gpu.zeros(1);
    let pool = gpu.command_pool(
        vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER | vk::CommandPoolCreateFlags::TRANSIENT,
    );
    let cmd = gpu.command_buffer(pool, Level::PRIMARY);
    for digit in 1..=5 {
        gpu.record_into(cmd, Usage::empty(), |cmd| append_digit(&gpu, cmd, &number, 9));
        unsafe {
            match digit {
                1 => gpu.reset_command_buffer(cmd, vk::CommandBufferResetFlags::empty()).unwrap(),
                2 => gpu.reset_command_buffer(cmd, vk::CommandBufferResetFlags::RELEASE_RESOURCES).unwrap(),
                3 => gpu.reset_command_pool(pool, vk::CommandPoolResetFlags::empty()).unwrap(),
                4 => gpu.reset_command_pool(pool, vk::CommandPoolResetFlags::RELEASE_RESOURCES).unwrap(),
                _ => println!("Beginning again is a reset too."),
            }
        }
        gpu.record_into(cmd, Usage::ONE_TIME_SUBMIT, |cmd| append_digit(&gpu, cmd, &number, digit));
        unsafe { gpu.trim_command_pool(pool, vk::CommandPoolTrimFlags::empty()) };
        gpu.submit_and_wait(&[cmd]).unwrap();
    }
    assert_eq!(number.words(), [12345]);
}

#[test]
fn recording_runs_nothing_and_reads_no_memory() {
    let gpu = Gpu::new();
    let (from, to) = (gpu.buffer(&[1u32]), gpu.zeros(1));
    let cmd = gpu.record(|cmd| unsafe {
        gpu.cmd_copy_buffer(cmd, from.handle, to.handle, &[vk::BufferCopy::default().size(4)])
    });
    assert_eq!(to.words(), [0]);
    for word in [2u32, 3] {
        from.write_at(0, &[word]);
        gpu.submit_and_wait(&[cmd]).unwrap();
        assert_eq!(to.words(), [word]);
    }
}

#[test]
fn secondary_buffers_run_where_they_are_executed() {
    let gpu = Gpu::new();
    let number = gpu.zeros(1);
    let [two, three] = [2, 3].map(|digit| {
        gpu.record_secondary(Usage::SIMULTANEOUS_USE, &Default::default(), |cmd| {
            append_digit(&gpu, cmd, &number, digit)
        })
    });
    gpu.run(|cmd| unsafe {
        append_digit(&gpu, cmd, &number, 1);
        gpu.cmd_execute_commands(cmd, &[three, two, three]);
        append_digit(&gpu, cmd, &number, 4);
        gpu.cmd_execute_commands(cmd, &[two]);
    });
    assert_eq!(number.words(), [132_342]);
}

#[test]
fn secondary_buffers_draw_in_the_subpass_that_they_continue() {
    let gpu = Gpu::new();
    let canvas = Canvas::new(&gpu, Layout::plain());
    let pass = gpu.pass(
        &[(&canvas.colors[0], attachment(&canvas.colors[0]))],
        &[0, 0].map(|index| Subpass::drawing(&[index])),
    );
    let inheritance = vk::CommandBufferInheritanceInfo::default().render_pass(pass.handle).subpass(1);
    let draw = gpu.record_secondary(Usage::RENDER_PASS_CONTINUE, &inheritance, |cmd| {
        pass.state(&gpu, 1).draw(&gpu, cmd, &rect([2, 0, 6, 1], GREEN));
    });
    let clear = gpu.record_secondary(
        Usage::RENDER_PASS_CONTINUE,
        &inheritance.framebuffer(pass.framebuffer),
        |cmd| {
            let blue = vk::ClearAttachment {
                aspect_mask: COLOR,
                color_attachment: 0,
                clear_value: clear_color(BLUE),
            };
            unsafe {
                gpu.cmd_clear_attachments(
                    cmd,
                    &[blue],
                    &[vk::ClearRect::default().rect(area([4, 0, 7, 1])).layer_count(1)],
                )
            };
        },
    );
    pass.run(&gpu, &[], |cmd| unsafe {
        pass.state(&gpu, 0).draw(&gpu, cmd, &rect([0, 0, 4, 1], RED));
        gpu.cmd_next_subpass(cmd, vk::SubpassContents::SECONDARY_COMMAND_BUFFERS);
        gpu.cmd_execute_commands(cmd, &[draw, clear]);
    });
    canvas.assert_picture("RRGGBBB.");
}

#[test]
fn threads_make_objects_and_record_at_once() {
    const THREADS: u32 = 4;
    const ROUNDS: u32 = 200;
    let gpu = Gpu::new();
    let sums = gpu.zeros(THREADS as usize);
    let set = gpu.set(&[storage(&sums)]);
    let shader = wgsl(
        "@group(0) @binding(0) var<storage, read_write> sums: array<atomic<u32>>;
         var<immediate> push: vec2u;
         @compute @workgroup_size(1) fn main() { atomicAdd(&sums[push.x], push.y); }",
    );
    let module = shader.stage(&gpu, vk::ShaderStageFlags::COMPUTE).module;
    let (device, shared_cache, start) = (
        &*gpu,
        gpu.own(unsafe { gpu.create_pipeline_cache(&Default::default(), None) }),
        std::sync::Barrier::new(THREADS as usize),
    );

    let record = |thread: u32| unsafe {
        start.wait();
        let stage = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE);
        let info = vk::ComputePipelineCreateInfo::default().stage(stage.module(module).name(c"main"));
        let pipeline = device
            .create_compute_pipelines(shared_cache, &[info.layout(set.pipeline_layout)], None)
            .unwrap()[0];
        let pool = device.create_command_pool(&Default::default(), None).unwrap();
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        let cmd = device.allocate_command_buffers(&info).unwrap()[0];
        device.begin_command_buffer(cmd, &Default::default()).unwrap();
        device.cmd_bind_pipeline(cmd, COMPUTE, pipeline);
        for round in 1..=ROUNDS {
            device.destroy_fence(device.create_fence(&Default::default(), None).unwrap(), None);
            device.cmd_bind_descriptor_sets(cmd, COMPUTE, set.pipeline_layout, 0, &[set.handle], &[]);
            let push = [thread, round * (thread + 1)];
            device.cmd_push_constants(
                cmd,
                set.pipeline_layout,
                vk::ShaderStageFlags::ALL,
                0,
                bytemuck::cast_slice(&push),
            );
            device.cmd_dispatch(cmd, 1, 1, 1);
        }
        device.end_command_buffer(cmd).unwrap();
        (pipeline, pool, cmd)
    };
    let recorded = std::thread::scope(|scope| {
        let threads = Vec::from_iter((0..THREADS).map(|thread| scope.spawn(move || record(thread))));
        Vec::from_iter(threads.into_iter().map(|thread| thread.join().unwrap()))
    });

    let mut commands = Vec::new();
    for (pipeline, pool, cmd) in recorded {
        gpu.own(Ok(pipeline));
        gpu.own(Ok(pool));
        commands.push(cmd);
    }
    commands.push(gpu.record(|_| ()));
    gpu.submit_and_wait(&commands).unwrap();
    assert_eq!(sums.words(), [1, 2, 3, 4].map(|factor| factor * ROUNDS * (ROUNDS + 1) / 2));
}
