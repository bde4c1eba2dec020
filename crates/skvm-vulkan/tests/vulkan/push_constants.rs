//! Push constants.

use ash::vk;

use crate::harness::canvas::{Canvas, Layout, RGBA32F};
use crate::harness::descriptor::storage;
use crate::harness::geometry::{BLUE, GREEN, RED, WHITE, rect};
use crate::harness::gpu::Gpu;
use crate::harness::shader::{Shader, wgsl};

/// Appends the sum of the first and the last word of the push constants to a list.
fn append_sum(size: u32) -> Shader {
    wgsl(&format!(
        "struct List {{ count: u32, items: array<u32> }}
         struct Push {{ @size({}) first: u32, last: u32 }}
         @group(0) @binding(0) var<storage, read_write> list: List;
         var<immediate> push: Push;
         @compute @workgroup_size(1) fn main() {{
             list.items[list.count] = push.first + push.last;
             list.count++;
         }}",
        size - 4
    ))
}

#[test]
fn each_dispatch_sees_the_bytes_pushed_before_it() {
    let gpu = Gpu::new();
    let size = gpu.limits.max_push_constants_size;
    let list = gpu.zeros(4);
    let set = gpu.set(&[storage(&list)]);
    gpu.run(|cmd| {
        let dispatch = || {
            unsafe { gpu.cmd_dispatch(cmd, 1, 1, 1) };
            gpu.barrier(cmd);
        };
        // They may be pushed before there is a pipeline.
        gpu.push(cmd, set.pipeline_layout, 0, &vec![1u32; size as usize / 4]);
        gpu.bind_compute(cmd, &append_sum(size), &set);
        dispatch();
        gpu.push(cmd, set.pipeline_layout, size - 4, &[20u32]);
        dispatch();
        gpu.push(cmd, set.pipeline_layout, 0, &[300u32]);
        dispatch();
    });
    assert_eq!(list.words(), [3, 2, 21, 320]);
}

#[test]
fn each_stage_has_its_own_range() {
    let gpu = Gpu::new();
    let canvas = Canvas::new(&gpu, Layout::color(RGBA32F));
    let (vertex, fragment) = (vk::ShaderStageFlags::VERTEX, vk::ShaderStageFlags::FRAGMENT);
    let ranges = [
        vk::PushConstantRange { stage_flags: vertex, offset: 0, size: 16 },
        vk::PushConstantRange { stage_flags: fragment, offset: 0, size: 32 },
    ];
    let mut state = canvas.state();
    let layouts = [state.set.layout];
    let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts).push_constant_ranges(&ranges);
    let layout = gpu.own(unsafe { gpu.create_pipeline_layout(&info, None) });
    state.set.pipeline_layout = layout;
    state.attributes.truncate(1);
    state.vertex = wgsl(
        "var<immediate> shift: vec4f;
         @vertex fn main(@location(0) position: vec4f) -> @builtin(position) vec4f { return position + shift; }",
    );
    state.fragment = Some(wgsl(
        "struct Push { shift: vec4f, color: vec4f }
         var<immediate> push: Push;
         @fragment fn main() -> @location(0) vec4f { return push.color; }",
    ));
    canvas.render(|cmd| {
        canvas.bind(cmd, &state);
        for (shift, color) in [(0.0f32, RED), (0.5, GREEN), (1.5, BLUE)] {
            unsafe {
                gpu.cmd_push_constants(
                    cmd,
                    layout,
                    vertex | fragment,
                    0,
                    bytemuck::cast_slice(&[shift, 0.0, 0.0, 0.0]),
                );
                gpu.cmd_push_constants(cmd, layout, fragment, 16, bytemuck::cast_slice(&color));
            }
            gpu.draw_vertices(cmd, &rect([0, 0, 2, 1], WHITE));
        }
    });
    canvas.assert_picture("RRGG..BB");
}
