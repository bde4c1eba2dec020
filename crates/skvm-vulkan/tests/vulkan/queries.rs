//! Occlusion and timestamp queries.

use std::time::Duration;

use ash::vk::{self, QueryControlFlags as Control, QueryResultFlags as Flags};

use crate::harness::canvas::{Canvas, DEPTH_STENCIL, Layout, RGBA8};
use crate::harness::geometry::{GREEN, RED, area, everywhere, rect, rect_at};
use crate::harness::gpu::Gpu;
use crate::harness::image::{GENERAL, image_info};
use crate::harness::render_pass::{Subpass, attachment};
use crate::harness::shader::wgsl;

fn pool(gpu: &Gpu, ty: vk::QueryType, count: u32) -> vk::QueryPool {
    let info = vk::QueryPoolCreateInfo::default().query_type(ty).query_count(count);
    let pool = gpu.own(unsafe { gpu.create_query_pool(&info, None) });
    gpu.run(|cmd| unsafe { gpu.cmd_reset_query_pool(cmd, pool, 0, count) });
    pool
}

fn results<const N: usize>(gpu: &Gpu, pool: vk::QueryPool) -> [u64; N] {
    let mut results = [u64::MAX; N];
    unsafe { gpu.get_query_pool_results(pool, 0, &mut results, Flags::TYPE_64 | Flags::WAIT) }.unwrap();
    results
}

fn in_query(gpu: &Gpu, cmd: vk::CommandBuffer, pool: vk::QueryPool, index: u32, record: impl FnOnce()) {
    unsafe { gpu.cmd_begin_query(cmd, pool, index, Control::PRECISE) };
    record();
    unsafe { gpu.cmd_end_query(cmd, pool, index) };
}

/// Four queries, of which the third is unavailable, and the others counted 6, 0 and 20.
fn counted(gpu: &Gpu) -> vk::QueryPool {
    let (canvas, pool) = (Canvas::new(gpu, Layout::plain()), pool(gpu, vk::QueryType::OCCLUSION, 4));
    canvas.render(|cmd| {
        for (index, edges) in [(0, [0, 0, 3, 2]), (1, [4, 4, 4, 4]), (3, [1, 1, 6, 5])] {
            in_query(gpu, cmd, pool, index, || canvas.record_draw(cmd, &canvas.state(), &rect(edges, RED)));
        }
    });
    pool
}

#[test]
fn a_query_counts_the_samples_that_pass_every_test() {
    let gpu = Gpu::with(&["occlusion_query_precise"]);
    for samples in [1, 4] {
        let canvas = Canvas::new(&gpu, Layout { samples, ..Layout::with_depth(DEPTH_STENCIL) });
        let (pool, plain) = (pool(&gpu, vk::QueryType::OCCLUSION, 7), canvas.state());
        let mut states = [(); 7].map(|()| plain.clone());
        states[1].scissor = area([0, 0, 3, 5]);
        states[2].test_depth(vk::CompareOp::LESS);
        states[3].test_stencil(vk::StencilOpState::default().compare_op(vk::CompareOp::NEVER));
        states[4].fragment = Some(wgsl(
            "@fragment fn main(@location(0) color: vec4f, @builtin(position) position: vec4f) -> @location(0) vec4f {
                 if position.x > 1 { discard; }
                 return color;
             }",
        ));
        states[5].sample_mask = 1;
        states[6].fragment = None;
        states[6].blend[0].color_write_mask = vk::ColorComponentFlags::empty();
        canvas.render(|cmd| {
            canvas.record_draw(cmd, &states[2], &rect_at([0, 0, 8, 6], 0.25, RED));
            for (index, state) in (0..).zip(&states) {
                in_query(&gpu, cmd, pool, index, || canvas.record_draw(cmd, state, &everywhere(GREEN)));
            }
        });
        let samples = u64::from(samples);
        assert_eq!(
            results(&gpu, pool),
            [64 * samples, 15 * samples, 16 * samples, 0, 8 * samples, 64, 64 * samples]
        );
    }
}

#[test]
fn a_query_adds_up_draws_and_passes_but_not_clears() {
    let gpu = Gpu::with(&["occlusion_query_precise"]);
    let (canvas, pool) = (Canvas::new(&gpu, Layout::plain()), pool(&gpu, vk::QueryType::OCCLUSION, 1));
    let draw = |cmd, edges| canvas.record_draw(cmd, &canvas.state(), &rect(edges, RED));
    gpu.run(|cmd| {
        in_query(&gpu, cmd, pool, 0, || {
            canvas
                .in_pass(cmd, || [[0, 0, 2, 2], [0, 0, 3, 1]].into_iter().for_each(|edges| draw(cmd, edges)));
            gpu.barrier(cmd);
            let clear = vk::ClearColorValue::default();
            unsafe {
                gpu.cmd_clear_color_image(
                    cmd,
                    canvas.colors[0].handle,
                    GENERAL,
                    &clear,
                    &[canvas.colors[0].whole()],
                )
            };
            gpu.barrier(cmd);
            canvas.in_pass(cmd, || draw(cmd, [0, 0, 8, 5]));
        });
        gpu.barrier(cmd);
        canvas.in_pass(cmd, || draw(cmd, [0, 0, 8, 8]));
    });
    assert_eq!(results(&gpu, pool), [47]);
}

#[test]
fn an_imprecise_query_tells_some_from_none() {
    let gpu = Gpu::new();
    let (canvas, pool) = (Canvas::new(&gpu, Layout::plain()), pool(&gpu, vk::QueryType::OCCLUSION, 2));
    canvas.render(|cmd| {
        for index in 0..2 {
            unsafe { gpu.cmd_begin_query(cmd, pool, index, Control::empty()) };
            canvas.record_draw(cmd, &canvas.state(), &rect([0, 0, index, 1], RED));
            unsafe { gpu.cmd_end_query(cmd, pool, index) };
        }
    });
    assert_eq!(results(&gpu, pool).map(|count| count > 0), [false, true]);
}

#[test]
fn the_host_reads_results_in_each_form() {
    let gpu = Gpu::with(&["occlusion_query_precise"]);
    let pool = counted(&gpu);
    let not_ready = Err(vk::Result::NOT_READY);
    unsafe {
        let mut narrow = [99u32; 4];
        assert_eq!(
            (gpu.get_query_pool_results(pool, 0, &mut narrow, Flags::empty()), narrow),
            (not_ready, [6, 0, 99, 20])
        );
        let mut strided = [[99u32; 3]; 2];
        let result =
            gpu.get_query_pool_results(pool, 0, &mut strided, Flags::WITH_AVAILABILITY | Flags::WAIT);
        assert_eq!(
            (result, strided.map(|[count, available, gap]| [count, available.min(1), gap])),
            (Ok(()), [[6, 1, 99], [0, 1, 99]])
        );
        let mut wide = [[99u64; 2]; 2];
        let result =
            gpu.get_query_pool_results(pool, 2, &mut wide, Flags::WITH_AVAILABILITY | Flags::TYPE_64);
        assert_eq!(
            (result, wide.map(|[count, available]| [count, available.min(1)])),
            (not_ready, [[99, 0], [20, 1]])
        );
    }
}

#[test]
fn the_device_copies_results_in_each_form() {
    let gpu = Gpu::with(&["occlusion_query_precise"]);
    let (pool, narrow, wide) = (counted(&gpu), gpu.buffer(&[99u32; 7]), gpu.buffer(&[99u64; 3]));
    gpu.run(|cmd| unsafe {
        gpu.cmd_copy_query_pool_results(cmd, pool, 0, 2, narrow.handle, 4, 12, Flags::WAIT);
        gpu.cmd_copy_query_pool_results(
            cmd,
            pool,
            3,
            1,
            wide.handle,
            8,
            16,
            Flags::WITH_AVAILABILITY | Flags::TYPE_64,
        );
    });
    assert_eq!(narrow.words(), [99, 6, 99, 99, 0, 99, 99]);
    let wide = wide.read::<u64>();
    assert_eq!(wide[..2], [99, 20]);
    assert!(![0, 99].contains(&wide[2]), "the query is available");
}

#[test]
fn the_device_copies_no_result_of_an_unavailable_query() {
    let gpu = Gpu::with(&["occlusion_query_precise"]);
    let (pool, words) = (counted(&gpu), gpu.buffer(&[99u32; 3]));
    gpu.run(|cmd| unsafe {
        gpu.cmd_copy_query_pool_results(cmd, pool, 2, 1, words.handle, 0, 12, Flags::WITH_AVAILABILITY)
    });
    assert_eq!(words.words(), [99, 0, 99]);
}

#[test]
fn a_reset_makes_only_its_own_queries_unavailable() {
    let gpu = Gpu::with(&["VK_EXT_host_query_reset", "host_query_reset", "occlusion_query_precise"]);
    let (pool, canvas) = (counted(&gpu), Canvas::new(&gpu, Layout::plain()));
    let available = || {
        let mut results = [[0u32; 2]; 4];
        let _ = unsafe { gpu.get_query_pool_results(pool, 0, &mut results, Flags::WITH_AVAILABILITY) };
        results.map(|[count, available]| (available != 0).then_some(count))
    };
    gpu.run(|cmd| unsafe { gpu.cmd_reset_query_pool(cmd, pool, 1, 2) });
    assert_eq!(available(), [Some(6), None, None, Some(20)]);
    unsafe { gpu.reset_query_pool(pool, 3, 1) };
    assert_eq!(available(), [Some(6), None, None, None]);
    canvas.render(|cmd| {
        in_query(&gpu, cmd, pool, 3, || canvas.record_draw(cmd, &canvas.state(), &rect([0, 0, 1, 1], RED)))
    });
    assert_eq!(available(), [Some(6), None, None, Some(1)]);
}

#[test]
fn a_secondary_buffer_counts_toward_the_query_that_it_inherits() {
    let gpu = Gpu::with(&["inherited_queries", "occlusion_query_precise"]);
    let (canvas, pool) = (Canvas::new(&gpu, Layout::plain()), pool(&gpu, vk::QueryType::OCCLUSION, 1));
    let inheritance = vk::CommandBufferInheritanceInfo::default().render_pass(canvas.pass.handle);
    let inheritance = inheritance.occlusion_query_enable(true).query_flags(Control::PRECISE);
    let secondary =
        gpu.record_secondary(vk::CommandBufferUsageFlags::RENDER_PASS_CONTINUE, &inheritance, |cmd| {
            canvas.record_draw(cmd, &canvas.state(), &rect([0, 0, 5, 3], RED));
        });
    gpu.run(|cmd| {
        in_query(&gpu, cmd, pool, 0, || unsafe {
            gpu.cmd_begin_render_pass(
                cmd,
                &canvas.pass.begin_info(),
                vk::SubpassContents::SECONDARY_COMMAND_BUFFERS,
            );
            gpu.cmd_execute_commands(cmd, &[secondary]);
            gpu.cmd_end_render_pass(cmd);
        });
    });
    assert_eq!(results(&gpu, pool), [15]);
}

#[test]
fn with_several_views_a_query_takes_a_slot_for_each() {
    let gpu = Gpu::with(&["multiview", "occlusion_query_precise"]);
    let image = gpu.image(image_info(RGBA8, [8, 8]).array_layers(3));
    let pass =
        gpu.pass(&[(&image, attachment(&image))], &[Subpass { view_mask: 0b101, ..Subpass::drawing(&[0]) }]);
    let (counts, times) = (pool(&gpu, vk::QueryType::OCCLUSION, 2), pool(&gpu, vk::QueryType::TIMESTAMP, 2));
    pass.run(&gpu, &[], |cmd| {
        in_query(&gpu, cmd, counts, 0, || pass.state(&gpu, 0).draw(&gpu, cmd, &rect([0, 0, 5, 1], RED)));
        unsafe { gpu.cmd_write_timestamp(cmd, vk::PipelineStageFlags::BOTTOM_OF_PIPE, times, 0) };
    });
    let mut found = [0u64; 2];
    assert_eq!(unsafe { gpu.get_query_pool_results(times, 0, &mut found, Flags::TYPE_64) }, Ok(()));
    assert_eq!(unsafe { gpu.get_query_pool_results(counts, 0, &mut found, Flags::TYPE_64) }, Ok(()));
    assert_eq!(found.iter().sum::<u64>(), 10);
}

#[test]
fn timestamps_never_go_back_and_keep_up_with_the_clock() {
    let gpu = Gpu::with(&["synchronization2"]);
    assert_eq!(gpu.limits.timestamp_compute_and_graphics, vk::TRUE);
    let (canvas, pool) = (Canvas::new(&gpu, Layout::plain()), pool(&gpu, vk::QueryType::TIMESTAMP, 4));
    let (end, pause, started) =
        (vk::PipelineStageFlags::BOTTOM_OF_PIPE, Duration::from_millis(20), std::time::Instant::now());
    gpu.run(|cmd| unsafe {
        gpu.cmd_write_timestamp(cmd, end, pool, 0);
        canvas.in_pass(cmd, || {
            canvas.record_draw(cmd, &canvas.state(), &everywhere(RED));
            gpu.cmd_write_timestamp(cmd, end, pool, 1);
        });
        gpu.cmd_write_timestamp(cmd, end, pool, 2);
    });
    std::thread::sleep(pause);
    gpu.run(|cmd| unsafe { gpu.cmd_write_timestamp2(cmd, vk::PipelineStageFlags2::ALL_COMMANDS, pool, 3) });

    // However slow the machine is, the last two lie around the pause and inside the whole.
    let (times, whole) = (results::<4>(&gpu, pool), started.elapsed());
    assert!(times.is_sorted(), "{times:?}");
    let between =
        Duration::from_secs_f64((times[3] - times[2]) as f64 * f64::from(gpu.limits.timestamp_period) / 1e9);
    assert!((pause / 2..=whole * 2).contains(&between), "{between:?}");
}
